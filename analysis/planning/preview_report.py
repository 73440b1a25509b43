"""The screens of a study, for the researcher and the ethics committee."""

import math

import pandas as pd
import tomli_w

from ...experiment.study.folder import file_name
from ...experiment.task.desktop import preview as pace
from ...experiment.task.desktop.preview import Preview, Walkthrough
from ..report.page import Report, Screenshot, Section, report_of


@report_of.register
def preview_report(result: Preview) -> Report:
    sections, files, seen = [], {}, set()
    for number, each in enumerate(result.walkthroughs, 1):
        name = f"{number}-{file_name(each.condition.label)}"
        for place, (title, png) in enumerate(each.screens.items(), 1):
            files[f"{name}/{place:02}-{file_name(title)}.png"] = png
        new = [Screenshot(png, f"Screen: {title}.") for title, png in each.screens.items() if png not in seen]
        repeated = "Screens that an earlier condition also has are left out here." * (len(new) < len(each.screens))
        sections.append(Section(each.condition.label, [repeated, *new]))
        seen |= set(each.screens.values())
        settings = each.condition.settings.model_dump(
            mode="json", exclude={"format", "designs", "seed", "exclusion"}, exclude_none=True
        )
        files[f"{name}/settings.toml"] = (
            "# Every setting of this condition. To change one, copy it with its [section] into study.toml.\n"
            + tomli_w.dumps({key: value for key, value in settings.items() if value != {}}, multiline_strings=True)
        )
    assumptions = (
        f"The estimate is our guess, not a measurement. It allows {pace.CHOICE_S:g} s for a choice, "
        f"{pace.RATING_S:g} s for a rating, up to {pace.FEEDBACK_S:g} s for feedback, {pace.QUESTION_S} s for a "
        f"question, {pace.REST_S} s for a rest and {pace.WORDS_A_MINUTE} words a minute. Time a pilot to check it."
    )
    about = (
        "The pictures show one made-up person's random assignment, and bars are not at their true size. Beside this "
        "page, each condition has a folder with its pictures, and its settings in a form that study.toml takes."
    )
    table = pd.DataFrame(
        [(each.condition.label, *each.trials, *map(math.ceil, each.minutes)) for each in result.walkthroughs],
        columns=["condition", "fewest_trials", "most_trials", "least_minutes", "most_minutes"],
    )
    findings = [_duration(each) for each in result.walkthroughs]
    subtitle = "The screens of {}, at {} × {} pixels".format(result.study, *result.size)
    return Report(
        "preview",
        "What participants will see",
        subtitle,
        [*findings, assumptions, about],
        sections,
        {"duration": table},
        {"size": result.size},
        files=files,
        lead=len(findings),
    )


def _duration(each: Walkthrough) -> str:
    trials, minutes = (
        " to ".join(dict.fromkeys(str(math.ceil(end)) for end in pair)) for pair in (each.trials, each.minutes)
    )
    return f"{each.condition.label}: {trials} trials, in about {minutes} minute{'s' * (minutes != '1')}."
