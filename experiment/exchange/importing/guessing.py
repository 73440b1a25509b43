"""Guesses for a drafted mapping, from the names that programs give to columns and from what the columns hold."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...tables.cell_text import column_key
from ...tables.cells import FILE
from .codes import entries, first_filled, is_among, is_number, spelling
from .mapping import ANY
from .placeholders import BLANK
from .plausibility import SHORTEST_MEDIAN_MS

NONE_CODES = (*BLANK, "none", "n/a", "-1", "-99", "-999", "timeout", "time_out", "timed_out", "noresponse", "missed")
"""How programs say that there was no response."""

_USUAL_NAMES = {
    "participant": (
        "participant_private_id",
        "(participant|subject|subj|sub|ppt|pp)_?(id|nr|no|number|code)?",
        "id|pid|sid|prolific_p?id|worker_?id|run_id|participant_public_id",
    ),
    "group": ("group|condition|cond",),
    "phase": ("phase|ph|stage", r"display|trial_part|task|blockcode|(procedure|running)(\[\w+\])?"),
    "block": ("(block|blk)_?(n|nr|no|num|number)?",),
    "trial": ("(trial|trl)_?(n|nr|no|num|number)?|in_(block|phase)",),
    "item": ("item|cues|abstim|compound|symptoms|pattern",),
    "response": (
        "choice|chc|abresp|chosen",
        "response|resp",
        "key|key_press|button_pressed",
        "answer",  # beside one of the others, this is the right answer
        ".*(choice|resp).*",
    ),
    "correct": (r"correct_?(ans|answer|resp|response|key)?|corr_?ans|cr|feedback|outcome|category|answer|.+\.cresp",),
    "accuracy": (r"acc|accuracy|correct|is_?correct|corr|.+\.(acc|corr)",),
    "rt": ("rt(_ms|_s)?|(reaction|response)_?time|latency", "time"),
}
"""For each key of ``[columns]``, the patterns that its column's name may match, from the surest down."""

_CUE_POSITION = r"(cue|symptom|stim|stimulus|word)_?([1-9]|left|right|top|bottom)|(left|right)_?(cue|symptom|stim|word)"
_RATING = r"(?!.*(conf|time|rt$|start|stop))(.*(rating|slider|likelihood|judge?ment).*)"
_RATED = ("rated(_outcome)?|outcome_(rated|asked)|(asked|target)_outcome",)
_ANY_STIMULUS = ("stim|stimulus|cue", ".*(item|stim|cue).*")
_NOT_A_CUE = r".*(acc|corr|time).*|.+\.(this\w+|ran)"
"""Columns of 0 and 1 that hold scores, time-outs or PsychoPy's loop counters."""
_KIND_OF_ROW = "zone_type|response_type|trial_type|trial_part|task|screen|screen_name|trialcode"
_TURNS_A_PAGE = "(?i)continue|^info$|^action$"
"""Gorilla's kinds of row for buttons that only turn a page, which have a response too."""
_COMPONENT_RESPONSE = r"(.+)\.(clicked_name|keys|resp|response)"
"""The response of one PsychoPy component or E-Prime object, whose name is the first group."""
_LOOP_COUNTER = r".+\.thisn"

_FEWEST_CUE_COLUMNS = 3
_MOST_RESPONSE_CODES = 40
_CELLS_INSPECTED = 500


@dataclass(frozen=True)
class ColumnGuesses:
    """The ``[columns]``, ``[cue_columns]`` and ``[rows]`` that a table suggests. An empty list is no guess."""

    columns: dict[str, list[str]]
    cue_columns: list[str]
    rows: dict[str, list[str]]


def guess_columns(cells: pd.DataFrame) -> ColumnGuesses:
    """Guess which columns and rows of a table of text hold the trials."""
    varied = [name for name in cells if len(_values(cells, name)) > 1]
    item, cue_columns = _guess_item(cells, varied)
    shows_item = _any_filled(cells, item or cue_columns)
    response, rating = _guess_answers(cells.loc[shows_item], varied)
    has_response = _any_filled(cells, [*response, *rating])
    rows = _guess_filter(cells, shows_item & has_response)
    passing = _passing(cells, rows)
    trials = cells.loc[passing & shows_item]
    phase = _guess_phase(trials, varied)

    is_stray_response = passing & has_response & ~shows_item & ~_any_filled(cells, phase)
    if len(item) == 1 and is_stray_response.any():
        rows[item[0]] = [ANY]
    participant = _best_named([name for name in cells if _values(cells, name)], _USUAL_NAMES["participant"])
    columns = {"participant": participant, "phase": phase, "item": item, "response": response, "rating": rating}
    if rating:
        columns["rated"] = _best_named([name for name in cells if _values(cells, name)], _RATED)
    return ColumnGuesses(columns | _guess_optional_columns(trials, columns), cue_columns, rows)


def guess_unit(times: Iterable[str]) -> str:
    """Guess seconds if the times are too short to be milliseconds."""
    numbers = []
    for cell in times:
        last = (entries(cell) or [""])[-1].replace(",", ".")
        if re.fullmatch(r"\d+\.?\d*", last) and float(last) > 0:
            numbers.append(float(last))
    return "s" if numbers and np.median(numbers) < SHORTEST_MEDIAN_MS else "ms"


def is_loop_counter(name: str) -> bool:
    """Tell whether a column counts the trials of a PsychoPy loop."""
    return bool(_matching([name], _LOOP_COUNTER))


def counterbalancing_columns(cells: pd.DataFrame, id_columns: list[str], codes: Iterable[str]) -> list[str]:
    """Find the columns that hold one of `codes` for each person, and not the same one for all.

    Small numbers stand in many columns by chance, so only codes in words are looked for.
    """
    words = {spelling(code) for code in codes if not code.isdecimal()}
    found = []
    for name in cells:
        values = _values(cells, name)
        holds_codes = len(values) > 1 and values <= words and name not in id_columns
        if holds_codes and _is_fixed_for_each_person(cells, id_columns or [FILE], name):
            found.append(name)
    return found


def _guess_item(cells: pd.DataFrame, varied: list[str]) -> tuple[list[str], list[str]]:
    """Guess the columns that name the item's cues, or else the 0/1 columns that each stand for a cue."""
    item = _best_named(varied, _USUAL_NAMES["item"]) or _matching(varied, _CUE_POSITION)
    if item:
        return item, []
    flags = [name for name in varied if _values(cells, name) == {"0", "1"} and not _matching([name], _NOT_A_CUE)]
    filled = [_any_filled(cells, [name]) for name in flags]
    are_filled_together = all((rows == filled[0]).all() for rows in filled)
    distinct_flags = {tuple(cells[name]) for name in flags}
    if len(distinct_flags) >= _FEWEST_CUE_COLUMNS and are_filled_together:
        return [], flags
    return _best_named(varied, _ANY_STIMULUS), []


def _guess_answers(trials: pd.DataFrame, varied: list[str]) -> tuple[list[str], list[str]]:
    """Guess the columns of choices and of ratings. A number that stands beside a choice is not a rating."""
    named = [
        name for name in _matching(varied, _RATING) if all(map(is_number, _values(trials, name) - set(NONE_CODES)))
    ]
    rating = _never_filled_together(trials, named, fullest_first=True)
    if rating:
        response = _guess_response(trials, [name for name in varied if name not in named])
        if not response or not (_any_filled(trials, response) & _any_filled(trials, rating)).any():
            return response, rating
    return _guess_response(trials, varied), []


def _guess_response(trials: pd.DataFrame, varied: list[str]) -> list[str]:
    candidates = [name for name in varied if 2 <= len(_values(trials, name) - set(NONE_CODES)) <= _MOST_RESPONSE_CODES]
    components = _never_filled_together(trials, _matching(candidates, _COMPONENT_RESPONSE), fullest_first=True)
    return components or _best_named(candidates, _USUAL_NAMES["response"])


def _guess_phase(trials: pd.DataFrame, varied: list[str]) -> list[str]:
    """Guess a column of phases. Failing that, the PsychoPy loop that is counting tells the phase."""
    named = _best_named([name for name in varied if len(_values(trials, name)) > 1], _USUAL_NAMES["phase"])
    return named or _never_filled_together(trials, _matching(trials.columns, _LOOP_COUNTER), fullest_first=False)


def _guess_optional_columns(trials: pd.DataFrame, columns: dict[str, list[str]]) -> dict[str, list[str]]:
    taken = {name for names in columns.values() for name in names}
    free = [name for name in trials if name not in taken and _values(trials, name)]
    varied = [name for name in free if len(_values(trials, name)) > 1]
    counters = [name for name in free if all(spelling(cell).isdecimal() for cell in trials[name].unique())]
    answers = [*columns["response"], *columns["rating"]]
    responses = {code for name in [*columns["response"], *columns.get("rated", ())] for code in _values(trials, name)}
    with_outcomes = [name for name in free if _holds_outcomes(_values(trials, name), responses)]
    with_scores = [name for name in varied if _values(trials, name) in ({"0", "1"}, {"false", "true"})]
    found = {
        "rt": _of_components(free, answers, "time|rt") or _best_named(free, _USUAL_NAMES["rt"]),
        "correct": _best_named(with_outcomes, _USUAL_NAMES["correct"]),
        "block": _best_named([name for name in counters if name in varied], _USUAL_NAMES["block"]),
        "trial": _best_named(counters, _USUAL_NAMES["trial"]),
    }
    if not found["correct"]:
        found["accuracy"] = _best_named(with_scores, _USUAL_NAMES["accuracy"])
    if person := columns["participant"]:
        fixed = [name for name in varied if _is_fixed_for_each_person(trials, person, name)]
        found["group"] = _best_named(fixed, _USUAL_NAMES["group"])
        one_trial = [*person, *columns["phase"], *found["block"], *found["trial"], *columns.get("rated", ())]
        if found["trial"] and trials.duplicated(one_trial).any():
            found["trial"] = []
    return found


def _of_components(names: list[str], response_columns: list[str], suffix: str) -> list[str]:
    """Find the columns with this `suffix` that belong to the same components as the responses."""
    found = []
    for response in response_columns:
        if component := re.fullmatch(_COMPONENT_RESPONSE, _bare_name(response)):
            found += _matching(names, rf"{re.escape(component[1])}\.({suffix})")
    return found


def _holds_outcomes(values: set[str], responses: set[str]) -> bool:
    """A column named correct may hold the right answer, or only whether the response was right."""
    codes = values - set(NONE_CODES)
    return len(codes) > 1 and codes - {"0"} <= responses and codes != {"0", "1"}


def _is_fixed_for_each_person(cells: pd.DataFrame, id_columns: list[str], name: str) -> bool:
    stated = cells.loc[cells[name] != "", [*id_columns, name]]
    return not stated.drop_duplicates().duplicated(id_columns).any()


def _guess_filter(cells: pd.DataFrame, answered: np.ndarray) -> dict[str, list[str]]:
    """Keep the kinds of row on which an item usually has a response."""
    rows: dict[str, list[str]] = {}
    for name in _matching(cells.columns, _KIND_OF_ROW):
        passing = _passing(cells, rows)
        kinds = cells[name].to_numpy()
        totals = Counter(kinds[passing])
        with_answer = Counter(kinds[passing & answered])
        kept = [kind for kind, total in totals.items() if 2 * with_answer[kind] > total]
        kept = [kind for kind in kept if not re.search(_TURNS_A_PAGE, kind)]
        if 0 < len(kept) < len(totals):
            rows[name] = kept
    return rows


def _passing(cells: pd.DataFrame, rows: dict[str, list[str]]) -> np.ndarray:
    passing = np.ones(len(cells), bool)
    for name, values in rows.items():
        passing &= cells[name].isin(values).to_numpy()
    return passing


def _never_filled_together(cells: pd.DataFrame, names: list[str], fullest_first: bool) -> list[str]:
    """Choose columns that are never filled in the same row, and list them in the order in which they first are."""
    filled = {name: _any_filled(cells, [name]) for name in names}
    covered = np.zeros(len(cells), bool)
    chosen = []
    for name in sorted(filled, key=lambda name: filled[name].sum(), reverse=fullest_first):
        if filled[name].any() and not (covered & filled[name]).any():
            covered |= filled[name]
            chosen.append(name)
    return sorted(chosen, key=lambda name: filled[name].argmax())


def _any_filled(cells: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Mark the rows in which one of these columns is filled. With no columns, every row is marked."""
    if not names:
        return np.ones(len(cells), bool)
    return ~is_among(first_filled(cells, names), BLANK)


def _values(cells: pd.DataFrame, name: str) -> set[str]:
    """Collect the spellings of what a column holds, without blanks."""
    distinct = cells[name].unique()[:_CELLS_INSPECTED]
    return {spelling(entry) for cell in distinct for entry in entries(cell)} - set(BLANK)


def _bare_name(name: str) -> str:
    return column_key(name).removeprefix("spreadsheet:_")  # Gorilla puts this before the researcher's own columns


def _matching(names: Iterable[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, _bare_name(name))]


def _best_named(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """Return a list of the first name that matches the earliest pattern, or an empty list."""
    for pattern in patterns:
        if matches := _matching(names, pattern):
            return matches[:1]
    return []
