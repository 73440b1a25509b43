"""The feedback on each trial. It comes from the files or from the design, and is never guessed from responses."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from ...design.schema import Design
from ...errors import InputError
from ...tables.cells import parse, refuse
from ...wording import first_few
from .codes import as_one_column, spelling
from .import_log import ImportLog
from .mapping import UNKNOWN, ImportMapping
from .placeholders import BLANK
from .translating import read_flag, read_outcomes

_NOT_SCORED = -1
_LOG_ODDS_OF_FALSE_ALARM = 10
"""Counts that differ only by chance pass `differ_beyond_chance` less than once in e to this power, or 22,000, times."""
_LARGE_EFFECT = 0.2
"""A chi-square divided by its number of trials. Feedback of 75:25 for some people and 25:75 for others gives 0.25."""


def logged_feedback(
    trials: pd.DataFrame, cells: pd.DataFrame, mapping: ImportMapping, design: Design | None
) -> pd.Series:
    """Read the feedback of these trials from the mapping's `correct` or `accuracy` column.

    It is "" where none was logged, and "?" where the accuracy does not tell which outcome came.
    """
    cells = cells.loc[trials.index]
    if not mapping.columns.correct:
        return _from_accuracy(trials, _read_accuracy(cells, mapping), design)
    feedback = pd.Series(read_outcomes(cells, mapping.columns.correct, mapping, design), trials.index, object)
    if mapping.columns.accuracy:
        _check_accuracy_agrees(trials, feedback, _read_accuracy(cells, mapping))
    return feedback


def with_feedback(
    trials: pd.DataFrame, cells: pd.DataFrame, mapping: ImportMapping, design: Design, log: ImportLog
) -> pd.DataFrame:
    """Add the column `correct`, if the files log feedback. If they do not, the design will supply it.

    Labs often log an expected answer on test trials that gave no feedback. Those answers are not stored.
    """
    if not mapping.columns.correct and not mapping.columns.accuracy:
        return trials
    planned = _planned_outcomes(trials, design)
    tests = [phase.name.casefold() for phase in design.phases if phase.is_test]
    can_have_feedback = planned != ""
    if mapping.columns.correct:
        can_have_feedback |= ~trials["phase"].str.casefold().isin(tests)
    taught = trials.loc[can_have_feedback]
    feedback = pd.Series("", trials.index, object)
    if not taught.empty:
        feedback[can_have_feedback] = logged_feedback(taught, cells, mapping, design)
    _remark_on_ignored_answers(trials.loc[~can_have_feedback], cells, mapping, log)
    check_same_feedback(trials.assign(correct=feedback), only_if_certain=True)

    untold = feedback == UNKNOWN
    if (untold & (planned == UNKNOWN)).any():
        refuse(
            trials,
            (untold & (planned == UNKNOWN)).to_numpy().argmax(),
            "this item can end in several outcomes, and its accuracy does not tell which came. Name the column that "
            "holds the feedback as correct, or leave such rows out with [rows]",
        )
    contradicted = untold & (planned.str.casefold() == trials["response"].str.casefold())
    if "watched" in trials:
        contradicted &= trials["watched"] != "1"
    if contradicted.any():
        cause = f"this response is scored as wrong, but it is what {design.name} teaches here"
        refuse(trials, contradicted.to_numpy().argmax(), cause)
    return trials.assign(correct=feedback.mask(untold, planned))


def check_same_feedback(trials: pd.DataFrame, only_if_certain: bool = False) -> None:
    """Refuse an item whose feedback differs between people, which one design would describe as a matter of chance.

    With `only_if_certain`, it is refused only if each person always had the same outcome for it.
    """
    taught = trials.loc[~trials["correct"].isin(["", UNKNOWN])]
    keys = [key for key in ("group", "phase", "item") if key in taught]
    varies = taught.groupby(keys)["correct"].transform("nunique") > 1
    for _, rows in taught.loc[varies].groupby(keys):
        counts = rows.groupby(["participant", "correct"]).size().unstack(fill_value=0)
        is_certain = ((counts > 0).sum(axis=1) == 1).all()
        if only_if_certain and not is_certain:
            continue
        if differ_beyond_chance(counts.to_numpy(), _LARGE_EFFECT):
            raise _swapped_feedback(rows["item"].iloc[0], rows["phase"].iloc[0], counts, is_certain)


def differ_beyond_chance(counts: np.ndarray, smallest_effect: float = 0) -> bool:
    """Tell whether the rows of a table of counts differ in their shares, by far more than chance would give.

    Pearson's chi-square is compared with Laurent and Massart's (2000) bound on its tail. `smallest_effect` is the
    least chi-square for each count that matters.
    """
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chi_square = ((counts - expected) ** 2 / expected).sum()
    degrees = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    bound = degrees + 2 * math.sqrt(degrees * _LOG_ODDS_OF_FALSE_ALARM) + 2 * _LOG_ODDS_OF_FALSE_ALARM
    return bool(chi_square > max(bound, smallest_effect * counts.sum()))


def _swapped_feedback(item: str, phase: str, counts: pd.DataFrame, is_certain: bool) -> InputError:
    usual = counts.idxmax(axis=1)
    how_often = "always" if is_certain else "mostly"
    sides = []
    for outcome, people in usual.groupby(usual):
        sides.append(f"{how_often} {outcome} for {first_few(list(map(str, people.index)), 3)}")
    message = f"In {phase}, the feedback for {item} differs between people: it is {', and '.join(sides)}."
    if is_certain:
        message += " Within each person, it is certain."
    return InputError(
        f"{message} The labels look swapped, as by counterbalancing. Give [responses] or [cues] a table for each value "
        "of the column that tells the versions apart, as docs/importing.md shows. If these are groups with different "
        "designs, name the group column."
    )


def _read_accuracy(cells: pd.DataFrame, mapping: ImportMapping) -> np.ndarray:
    # In missing, 0 or 1 is the code of a response. As an accuracy, it is a score.
    not_scored = {*BLANK, *map(spelling, mapping.missing)} - {"0", "1"}

    def read(cell: str) -> int:
        return _NOT_SCORED if spelling(cell) in not_scored else read_flag(cell)

    return parse(*as_one_column(cells, mapping.columns.accuracy), read)


def _from_accuracy(trials: pd.DataFrame, accuracy: np.ndarray, design: Design | None) -> pd.Series:
    """A right response is the feedback. A wrong one tells it only if one other outcome was on offer."""
    responses = trials["response"]
    feedback = pd.Series(UNKNOWN, trials.index, object)
    answered = responses != ""
    feedback[answered & (accuracy == _NOT_SCORED)] = ""
    feedback = feedback.mask(answered & (accuracy == 1), responses)
    for phase in trials["phase"].unique():
        offered = _offered(phase, design) if design else responses.loc[answered].unique()
        if len(offered) == 2:
            wrong = (trials["phase"] == phase) & (accuracy == 0)
            for chosen, other in (offered, offered[::-1]):
                feedback[wrong & (responses.str.casefold() == chosen.casefold())] = other
    if "watched" in trials:
        feedback[trials["watched"] == "1"] = UNKNOWN  # a key that was pressed while watching is no response
    return feedback


def _offered(phase_name: str, design: Design) -> Sequence[str]:
    for phase in design.phases:
        if phase.name.casefold() == phase_name.casefold():
            return design.offered(phase)
    return ()


def _check_accuracy_agrees(trials: pd.DataFrame, feedback: pd.Series, accuracy: np.ndarray) -> None:
    scored = (feedback != "") & (trials["response"] != "") & (accuracy != _NOT_SCORED)
    disagrees = scored & ((trials["response"] == feedback) != (accuracy == 1))
    if disagrees.any():
        cause = "the accuracy does not agree with the response and the feedback. Keep one of correct and accuracy"
        refuse(trials, disagrees.to_numpy().argmax(), cause)


def _planned_outcomes(trials: pd.DataFrame, design: Design) -> pd.Series:
    """Give the outcome that the design has for each trial: "" for no feedback, and "?" if it has several."""
    planned: dict[tuple[str, str], str] = {}
    for phase in design.phases:
        for item in phase.items:
            key = (phase.name.casefold(), design.spell(item.cues))
            planned[key] = UNKNOWN if key in planned else item.outcome or ""
    outcomes = np.full(len(trials), "", object)
    for (phase, item), rows in trials.groupby(["phase", "item"]).indices.items():  # pyright: ignore
        with suppress(ValueError):  # an item that the design lacks is refused later, with its row
            outcomes[rows] = planned.get((phase.casefold(), design.spell(item)), "")
    return pd.Series(outcomes, trials.index, object)


def _remark_on_ignored_answers(
    trials: pd.DataFrame, cells: pd.DataFrame, mapping: ImportMapping, log: ImportLog
) -> None:
    if not mapping.columns.correct:
        return
    no_answer = {*BLANK, *map(spelling, mapping.missing)}
    no_answer |= {spelling(code) for code, name in mapping.responses.items() if name == ""}
    answers = cells.loc[trials.index, list(mapping.columns.correct)].to_numpy()
    if any(spelling(answer) not in no_answer for answer in set(answers.flat)):
        log.remarks.append("The answers logged on test trials were not taken as feedback, since the design gives none.")
