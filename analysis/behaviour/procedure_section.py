"""The Procedure of a Method section, from the settings that each run's record keeps."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...experiment import Dataset
from ...experiment.study.procedure import procedure_of
from ...experiment.study.settings.sections import SHAPE, is_picture
from ..report.apa import listed, one, people, titles


def procedure_paragraphs(data: Dataset) -> list[str]:
    """One paragraph if everyone had the same procedure, one more for each if not, and none if nobody was run."""
    facts = procedure_of(data)
    variants, names = facts["variants"], titles(data.designs)
    if not variants:
        return []
    text = f"Procedure. The task ran in ibre {_either(facts['ibre'])}"
    text += f" with PsychoPy {_either(facts['psychopy'])}" if facts["psychopy"] else ""
    text += f", at {_either(facts['screens'])} pixels." if facts["screens"] else "."
    if any(design.display.has_heights for design in data.designs) and facts["calibration"] == ["matched"]:
        text += " Each screen was calibrated against a bank card or ruler."
    told = [list(_sentences(defaultdict(int, each))) for each in variants]
    shared = [sentence for sentence in told[0] if all(sentence in each for each in told)]
    if facts["resumed"]:
        shared.append(f"The sessions of {people(facts['resumed'])} were interrupted and resumed.")
    paragraphs = [" ".join([text, *shared])]
    for variant, sentences in zip(variants, told, strict=True):
        if own := [sentence for sentence in sentences if sentence not in shared]:
            where = (
                f"{names.get(design, design)}" + (f", condition {name}" if name else "")
                for design, name in variant["conditions"]
            )
            paragraphs.append(" ".join([f"Procedure for {people(variant['people'])} ({'; '.join(where)}).", *own]))
    return paragraphs


def answers_sentence(data: Dataset) -> str:
    """Numbers as their mean and spread, and choices as counts. Typed text could name someone, so it is left out."""
    questions, choices = {}, defaultdict(set)
    for run in (record.run for record in data.records if record.run):
        for key, question in run.settings.questions.items():
            questions |= dict.fromkeys(question.names(key, run.outcome_names), question)
            for name in question.names(key, run.outcome_names):
                choices[name].update(question.answers)
    told = []
    for name, column in data.answers.reindex(data.participants).items():
        given, question = column.dropna().loc[lambda cells: cells != ""], questions.get(name)
        numbers = pd.Series(pd.to_numeric(given, errors="coerce")).dropna()
        if question and question.answers:  # it may have been a typed question earlier in the study
            given = given.loc[given.isin(choices[name])]
        label = str(name).replace("_", " ")
        if len(given) and (name == "colour_vision" or (question and question.answers)):
            told.append(f"{label}, {listed(f'“{answer}” ({count})' for answer, count in given.value_counts().items())}")
        elif len(numbers) > 1 and question and question.range:
            spread = f"SD = {one(numbers.to_numpy().std(ddof=1))}, from {numbers.min():g} to {numbers.max():g}"
            told.append(f"{label}, M = {one(numbers.to_numpy().mean())}, {spread}")
    return f" Their answers to questions were: {'; '.join(told)}." if told else ""


def _sentences(facts: dict[str, Any]) -> Iterator[str]:
    """A fact that an older export lacks is 0."""
    keys, names = facts["keys"], facts["outcome_names"]
    if facts["example"]:
        yield "The instructions showed an example display."
    if facts["checks"]:
        yield "The instructions were repeated until a check of understanding was passed."
    kind = "pictures" if any(map(is_picture, names)) else "names"
    given = f"{kind} ({listed(name.removeprefix(SHAPE) for name in names)})"
    if keys:
        given = "keys, which were also their names" if sorted(keys) == names else f"{given} and keys"
    yield f"Cues were given their {facts['cues']}, and outcomes their {given}, at random for each participant."
    yield "Trials were in random order within blocks, and the cues’ positions were shuffled on every trial."
    if facts["missing_cue"]:
        yield f"A missing cue was shown as “{facts['missing_cue']}”."
    if facts["watch_ms"]:
        yield f"A watched trial showed the cues and the outcome for {_time(facts['watch_ms'])}, with no response."
    how = f"pressing a key ({', '.join(keys)})" if keys else f"clicking a {'name' if kind == 'names' else 'box'}"
    limit = f"within {_time(facts['limit_ms'])}, or they were warned" if facts["limit_ms"] else "with no time limit"
    yield f"Participants answered by {how}, {limit}."
    if facts["confidence"] in ("test", "always"):
        points, least, most = facts["confidence_scale"]
        which = "test choice" if facts["confidence"] == "test" else "choice"
        yield f"After each {which} they rated their confidence from 1 (“{least}”) to {points} (“{most}”)."
    if facts["feedback_ms"] == [0]:
        yield "Feedback was set to last 0 ms, so none was shown."
    elif facts["feedback_ms"]:
        longest = _either([_time(ms) for ms in facts["feedback_ms"]])
        yield f"Feedback stayed until {'the space bar was pressed' if keys else 'a click'} or for {longest}."
    if facts["acknowledge_ms"]:
        yield f"An answer that got no feedback was acknowledged for {_time(facts['acknowledge_ms'])}."
    else:
        yield "An answer that got no feedback was not acknowledged."
    yield f"There was a blank screen of {_either([_time(ms) for ms in facts['gap_ms']])} before each trial."
    if facts["rest_every"]:
        yield f"A self-paced rest came after every {facts['rest_every']} trials."
    if facts["progress_bar"]:
        yield "A bar showed progress through the task."
    for when in ("before", "after"):
        if asked := [name.replace("_", " ") for name, time in (facts["questions"] or {}).items() if time == when]:
            yield f"{when.capitalize()} the trials, participants were asked about {listed(asked)}."


def _time(ms: float) -> str:
    return f"{ms / 1000:g} s" if ms >= 10_000 else f"{ms:g} ms"


def _either(values: list[str]) -> str:
    return " or ".join(values)
