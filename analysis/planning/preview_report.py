"""The report that shows the screens of a study, for the researcher and the ethics committee."""

import math
from typing import Any

import pandas as pd
import tomlkit

from ...experiment.study.names import file_name
from ...experiment.task.desktop.preview import Preview, Walkthrough
from ...experiment.task.run_length import (
    CHOICE_S,
    CONFIDENCE_S,
    FEEDBACK_S,
    QUESTION_S,
    RATING_S,
    REST_S,
    WORDS_A_MINUTE,
)
from ..report.page import Report, Screenshot, Section, report_of
from .preregistration import FILE, draft_preregistration, preregistration_section

_ASSUMPTIONS = (
    f"The estimate is our guess, not a measurement. It allows {CHOICE_S:g} s for a choice, "
    f"{RATING_S:g} s for a rating, {CONFIDENCE_S:g} s for confidence, up to {FEEDBACK_S:g} s for feedback, "
    f"{QUESTION_S} s for a question, {REST_S} s for a rest and {WORDS_A_MINUTE} words a minute. "
    "Time a pilot to check it."
)
_ABOUT_THE_PICTURES = (
    "The pictures show one made-up person's random assignment, and bars are not at their true size. Beside this "
    "page, each condition has a folder with its pictures, and its settings in a form that study.toml takes."
)
_SETTINGS_HEADER = "# Every setting of this condition. To change one, copy it with its [section] into study.toml.\n"


@report_of.register
def preview_report(result: Preview) -> Report:
    """Lay out the report, with a folder of pictures and settings for each condition."""
    durations = [_duration_sentence(walkthrough) for walkthrough in result.walkthroughs]
    width, height = result.size
    draft = draft_preregistration(result.folder, result.power)
    return Report(
        command="preview",
        title="What participants will see",
        subtitle=f"The screens of {result.study}, at {width} × {height} pixels",
        findings=[*durations, _ASSUMPTIONS, _ABOUT_THE_PICTURES],
        sections=[*_sections(result), preregistration_section(draft)],
        cautions=list(draft.problems),
        tables={"duration": _duration_table(result)},
        settings={"size": result.size},
        files=_files(result) | {FILE: draft.text},
        lead=len(durations),
    )


def _sections(result: Preview) -> list[Section]:
    """Make a section for each condition, with the screens that no earlier one has."""
    sections = []
    seen: set[bytes] = set()
    for walkthrough in result.walkthroughs:
        screens = walkthrough.screens
        blocks: list[str | Screenshot] = [
            Screenshot(png, f"Screen: {title}.") for title, png in screens.items() if png not in seen
        ]
        if len(blocks) < len(screens):
            blocks.insert(0, "Screens that an earlier condition also has are left out here.")
        sections.append(Section(walkthrough.condition.label, blocks))
        seen.update(screens.values())
    return sections


def _files(result: Preview) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    for number, walkthrough in enumerate(result.walkthroughs, 1):
        folder = f"{number}-{file_name(walkthrough.condition.label)}"
        for place, (title, png) in enumerate(walkthrough.screens.items(), 1):
            files[f"{folder}/{place:02}-{file_name(title)}.png"] = png
        files[f"{folder}/settings.toml"] = _settings_text(walkthrough)
    return files


def _settings_text(walkthrough: Walkthrough) -> str:
    of_whole_study = {"format", "designs", "seed", "exclusion"}
    settings = walkthrough.condition.settings.model_dump(mode="json", exclude=of_whole_study, exclude_none=True)
    filled = {key: value for key, value in settings.items() if value != {}}
    return _SETTINGS_HEADER + tomlkit.dumps(_with_multiline_strings(filled))


def _with_multiline_strings(value: Any) -> Any:
    """Mark each text that has line breaks, such as a page of instructions, to be written over several lines."""
    if isinstance(value, dict):
        return {key: _with_multiline_strings(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_multiline_strings(member) for member in value]
    if isinstance(value, str) and "\n" in value and not value.startswith("\n") and "\r" not in value:
        return tomlkit.string(value, multiline=True)  # TOML would drop a line break at the start, and may change \r
    return value


def _duration_table(result: Preview) -> pd.DataFrame:
    rows = [
        (walkthrough.condition.label, *walkthrough.trials, *map(math.ceil, walkthrough.minutes))
        for walkthrough in result.walkthroughs
    ]
    return pd.DataFrame(rows, columns=["condition", "fewest_trials", "most_trials", "least_minutes", "most_minutes"])


def _duration_sentence(walkthrough: Walkthrough) -> str:
    trials = _whole_range(*walkthrough.trials)
    minutes = _whole_range(*walkthrough.minutes)
    unit = "minute" if minutes == "1" else "minutes"
    return f"{walkthrough.condition.label}: {trials} trials, in about {minutes} {unit}."


def _whole_range(least: float, most: float) -> str:
    if math.ceil(least) == math.ceil(most):
        return str(math.ceil(most))
    return f"{math.ceil(least)} to {math.ceil(most)}"
