"""Drafting the Procedure of a Method section, from the settings that each run's record keeps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from ...experiment import Dataset
from ...experiment.design.schema import any_has_bars
from ...experiment.study.procedure import procedure_of
from ...experiment.study.settings.sections import SHAPE, Question, is_picture
from ..report.apa import listed, one, people
from ..report.data_summary import titles

SECONDS_FROM_MS = 10_000
"""A time this long is written in seconds."""
_RATING_SCALES = {"points": "a row of numbered points", "slider": "a slider"}

_Facts = dict[str, Any]
"""What `procedure_of` gives, or one of its variants."""


def procedure_paragraphs(data: Dataset) -> list[str]:
    """Describe what participants did.

    The first paragraph says what was the same for everyone. Each different procedure then has a paragraph for the
    rest. Data that nobody was run for, such as an import, have no paragraph.
    """
    facts = procedure_of(data)
    variants = facts["variants"]
    if not variants:
        return []
    descriptions = [_describe_variant(variant) for variant in variants]
    shared = [sentence for sentence in descriptions[0] if all(sentence in other for other in descriptions)]
    opening = ["Procedure.", *_equipment_sentences(data, facts), *shared]
    if facts["resumed"]:
        opening.append(f"The sessions of {people(facts['resumed'])} were interrupted and resumed.")
    paragraphs = [" ".join(opening)]
    for variant, sentences in zip(variants, descriptions, strict=True):
        own = [sentence for sentence in sentences if sentence not in shared]
        if own:
            paragraphs.append(" ".join([_variant_heading(data, variant), *own]))
    return paragraphs


def _equipment_sentences(data: Dataset, facts: _Facts) -> Iterator[str]:
    online = facts.get("online", 0)
    everyone_online = online == sum(variant.get("people", 0) for variant in facts["variants"]) and online > 0
    text = f"The task ran in ibre {_either(facts['ibre'])}"
    if facts["psychopy"] and not everyone_online:
        text += f" with PsychoPy {_either(facts['psychopy'])}"
    if facts["screens"]:
        text += f", at {_either(facts['screens'])} pixels"
    yield f"{text}."
    if online:
        who = "All participants" if everyone_online else f"Of the participants, {online:,}"
        yield f"{who} took part online, in a browser on their own computer."
    if online and any_has_bars(data.designs):
        yield "Online, participants calibrated their own screens, by matching a rectangle to a bank card."
    if any_has_bars(data.designs) and facts["calibration"] == ["matched"] and not everyone_online:
        yield "Each screen was calibrated against a bank card or ruler."


def _variant_heading(data: Dataset, variant: _Facts) -> str:
    design_titles = titles(data.designs)
    places = []
    for design, condition in variant["conditions"]:
        title = design_titles.get(design, design)
        places.append(f"{title}, condition {condition}" if condition else title)
    return f"Procedure for {people(variant['people'])} ({'; '.join(places)})."


def _describe_variant(variant: _Facts) -> list[str]:
    facts = defaultdict(int, variant)  # a fact that an older export lacks reads as 0, and so goes unsaid
    return [
        *_instruction_sentences(facts),
        *_stimulus_sentences(facts),
        *_response_sentences(facts),
        *_timing_sentences(facts),
        *_session_sentences(facts),
    ]


def _instruction_sentences(facts: _Facts) -> Iterator[str]:
    if facts["example"]:
        yield "The instructions showed an example display."
    if facts["checks"]:
        yield "The instructions were repeated until a check of understanding was passed."


def _outcomes_are_pictures(facts: _Facts) -> bool:
    return any(is_picture(name) for name in facts["outcome_names"])


def _stimulus_sentences(facts: _Facts) -> Iterator[str]:
    names = facts["outcome_names"]
    kind = "pictures" if _outcomes_are_pictures(facts) else "names"
    labels = f"{kind} ({listed(name.removeprefix(SHAPE) for name in names)})"
    if facts["keys"] and sorted(facts["keys"]) == names:
        labels = "keys, which were also their names"
    elif facts["keys"]:
        labels += " and keys"
    if facts["names_by_label"]:
        shown = listed(f"{label} as “{name.removeprefix(SHAPE)}”" for label, name in facts["names_by_label"].items())
        yield f"Cues were given their {facts['cues']} at random for each participant."
        yield f"Everyone saw the outcomes in the same order, and under the same {kind}: {shown}."
    else:
        yield f"Cues were given their {facts['cues']}, and outcomes their {labels}, at random for each participant."
    yield "Trials were in random order within blocks, and the cues’ positions were shuffled on every trial."
    if facts["missing_cue"]:
        yield f"A missing cue was shown as “{facts['missing_cue']}”."
    if facts["watch_ms"]:
        yield f"A watched trial showed the cues and the outcome for {_time(facts['watch_ms'])}, with no response."


def _response_sentences(facts: _Facts) -> Iterator[str]:
    if facts["keys"]:
        how = f"pressing a key ({', '.join(facts['keys'])})"
    elif _outcomes_are_pictures(facts):
        how = "clicking a box"
    else:
        how = "clicking a name"
    limit = f"within {_time(facts['limit_ms'])}, or they were warned" if facts["limit_ms"] else "with no time limit"
    if facts.get("asks_choice", True):  # an older export does not say, and always asked
        yield f"Participants answered by {how}, {limit}."
    if facts["confidence"] in ("test", "always"):
        points, least, most = facts["confidence_scale"]
        which = "test choice" if facts["confidence"] == "test" else "choice"
        yield f"After each {which} they rated their confidence from 1 (“{least}”) to {points} (“{most}”)."
    if facts["rating_labels"]:
        least, most = facts["rating_labels"]
        scales = _either(_RATING_SCALES[style] for style in facts["rating_styles"])
        yield f"Ratings were given on {scales}, with no time limit. The ends were labelled “{least}” and “{most}”."


def _timing_sentences(facts: _Facts) -> Iterator[str]:
    if facts["feedback_ms"] == [0]:
        yield "Feedback was set to last 0 ms, so none was shown."
    elif facts["feedback_ms"]:
        action = "the space bar was pressed" if facts["keys"] else "a click"
        longest = _either(_time(ms) for ms in facts["feedback_ms"])
        yield f"Feedback stayed until {action} or for {longest}."
    if facts["acknowledge_ms"]:
        yield f"An answer that got no feedback was acknowledged for {_time(facts['acknowledge_ms'])}."
    else:
        yield "An answer that got no feedback was not acknowledged."
    if facts["jitter_ms"]:
        gap = _either(f"{_time(ms)} to {_time(ms + facts['jitter_ms'])}" for ms in facts["gap_ms"])
        yield f"There was a blank screen before each trial, whose length was drawn uniformly from {gap}."
    else:
        gap = _either(_time(ms) for ms in facts["gap_ms"])
        yield f"There was a blank screen of {gap} before each trial."
    if facts["fixation_ms"]:
        yield f"A fixation cross then came for {_time(facts['fixation_ms'])}."


def _session_sentences(facts: _Facts) -> Iterator[str]:
    if facts["rest_every"]:
        yield f"A self-paced rest came after every {facts['rest_every']} trials."
    if facts["progress_bar"]:
        yield "A bar showed progress through the task."
    questions = facts["questions"] or {}
    for when in ("before", "after"):
        asked = [name.replace("_", " ") for name in questions if questions[name] == when]
        if asked:
            yield f"{when.capitalize()} the trials, participants were asked about {listed(asked)}."


def answers_sentence(data: Dataset) -> str:
    """Sum up the answers to questions: numbers as their mean and spread, and choices as counts.

    Typed text could name someone, so it is left out. The sentence starts with a space, or is empty.
    """
    versions = _question_versions(data)
    summaries = []
    for name, column in data.answers.reindex(data.participants).items():
        answers = column.loc[column.notna() & (column != "")]
        summary = _summarise_answers(str(name), answers, versions[str(name)])
        if summary:
            summaries.append(f"{str(name).replace('_', ' ')}, {summary}")
    if not summaries:
        return ""
    return f" Their answers to questions were: {'; '.join(summaries)}."


def set_answers(data: Dataset) -> pd.DataFrame:
    """Give the answers that were picked from a list, as participants x questions, with "" for any other.

    Only these may become the levels of a factor, since typed text could name someone. An imported table does not say
    how its questions were put, so there a question counts if no answer is one person's alone.
    """
    versions = _question_versions(data)
    columns = {}
    for name, answers in data.answers.items():
        choices = [choice for question in versions[str(name)] for choice in question.answers]
        if choices:
            columns[name] = answers.where(answers.isin(choices), "")
        elif name == "colour_vision" or (not versions[str(name)] and _are_shared(answers)):
            columns[name] = answers
    return pd.DataFrame(columns, index=data.answers.index)


def _are_shared(answers: pd.Series) -> bool:
    return bool((answers.loc[answers != ""].value_counts() > 1).all())


def _question_versions(data: Dataset) -> defaultdict[str, list[Question]]:
    """List each question as it was put in each run, since a question may be edited during a study."""
    versions = defaultdict(list)
    for record in data.records:
        if record.run:
            for key, question in record.run.settings.questions.items():
                for name in question.names(key, record.run.outcome_names):
                    versions[name].append(question)
    return versions


def _summarise_answers(name: str, answers: pd.Series, versions: list[Question]) -> str:
    if name == "colour_vision":  # the task's own question, which is always a choice
        return _count_choices(answers)
    if not versions:
        return ""
    if versions[-1].answers:
        # If the question was once answered by typing, those answers must not be shown.
        choices = {choice for question in versions for choice in question.answers}
        return _count_choices(answers.loc[answers.isin(list(choices))])
    numbers = pd.Series(pd.to_numeric(answers, errors="coerce")).dropna().to_numpy()
    if versions[-1].range and len(numbers) > 1:
        return (
            f"M = {one(numbers.mean())}, SD = {one(numbers.std(ddof=1))}, from {numbers.min():g} to {numbers.max():g}"
        )
    return ""


def _count_choices(answers: pd.Series) -> str:
    return listed(f"“{answer}” ({count})" for answer, count in answers.value_counts().items())


def _time(ms: float) -> str:
    return f"{ms / 1000:g} s" if ms >= SECONDS_FROM_MS else f"{ms:g} ms"


def _either(values: Iterable[str]) -> str:
    return " or ".join(values)
