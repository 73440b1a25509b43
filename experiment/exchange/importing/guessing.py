"""Guesses for a drafted mapping, from the names that programs give to columns and from what the columns hold."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ...tables.cells import FILE
from ...tables.tabular import column_key
from .codes import BLANK, JOINERS, entries, spelling
from .mapping import ANY
from .plausibility import PLAUSIBLE_MS
from .translating import first_filled

NONE_CODES = (*BLANK, "none", "n/a", "-1", "-99", "-999", "timeout", "time_out", "timed_out", "noresponse", "missed")
_NAMES = {  # for each key, patterns from the surest down
    "participant": (
        "participant_private_id",
        "(participant|subject|subj|sub|ppt|pp)_?(id|nr|no|number|code)?",
        "id|pid|sid|prolific_p?id|worker_?id|run_id|participant_public_id",
    ),
    "group": ("group|condition|cond",),
    "phase": ("phase|ph|stage", "display|trial_part|task|blockcode|(procedure|running)(\\[\\w+\\])?"),
    "block": ("(block|blk)_?(n|nr|no|num|number)?",),
    "trial": ("(trial|trl)_?(n|nr|no|num|number)?|in_(block|phase)",),
    "item": ("item|cues|abstim|compound|symptoms|pattern",),
    "response": ("choice|chc|abresp|chosen", "response|resp|answer", "key|key_press|button_pressed"),
    "correct": ("correct_?(ans|answer|resp|response|key)?|corr_?ans|cr|feedback|outcome|category|answer|.+\\.cresp",),
    "rt": ("rt(_ms|_s)?|(reaction|response)_?time|latency", "time"),
    "rows": ("zone_type|response_type|trial_type|trial_part|task|screen|screen_name|trialcode",),
}
_PLACES = r"(cue|symptom|stim|stimulus|word)_?([1-9]|left|right|top|bottom)|(left|right)_?(cue|symptom|stim|word)"
_COMPONENT = r"(.+)\.(clicked_name|keys|resp|response)"


def guess_columns(cells: pd.DataFrame) -> tuple[dict[str, list[str]], list[str], dict[str, list[str]]]:
    """The ``[columns]`` and ``[cue_columns]`` and ``[rows]`` that a table of text suggests."""
    varied = [name for name in cells if len(_said(cells, name)) > 1]
    flags = [name for name in varied if _said(cells, name) == {"0", "1"} and not re.search("(?i)acc|corr|time", name)]
    item = _first(varied, _NAMES["item"]) or _matching(varied, _PLACES)
    flags = flags if len(flags) >= 3 and not item else []
    item = item or ([] if flags else _first(varied, ("stim|stimulus|cue", ".*(item|stim|cue).*")))
    shown = _any_filled(cells, item or flags)

    answering = [name for name in varied if 2 <= len(_said(cells.loc[shown, [name]], name) - set(NONE_CODES)) <= 40]
    response = _apart(cells.loc[shown], _matching(answering, _COMPONENT), most_first=True)
    response = response or _first(answering, (*_NAMES["response"], ".*(choice|resp).*"))
    rows = _filter(cells, shown & _any_filled(cells, response))
    trials = cells.loc[_passing(cells, rows) & shown]
    # Loops count their own trials, so the one that is running tells the phase.
    loops = _apart(trials, _matching(cells.columns, r".+\.thisn"), most_first=False)
    phase = _first([name for name in varied if len(_said(trials, name)) > 1], _NAMES["phase"])
    columns = {"phase": phase or loops, "item": item, "response": response}
    stray = _passing(cells, rows) & ~shown & ~_any_filled(cells, columns["phase"]) & _any_filled(cells, response)
    if len(item) == 1 and stray.any():
        rows[item[0]] = [ANY]
    columns["participant"] = _first([name for name in cells if _said(cells, name)], _NAMES["participant"])
    columns |= _optional_columns(trials, columns)
    return columns, flags, rows


def guess_unit(times: Iterable[str]) -> str:
    last = [each[-1].replace(",", ".") for each in map(entries, times) if each]
    numbers = [float(each) for each in last if re.fullmatch(r"\d+\.?\d*", each) and float(each)]
    return "s" if numbers and np.median(numbers) < PLAUSIBLE_MS[0] else "ms"


def cue_codes(items: Sequence[str]) -> list[str]:
    """The codes that items are made of, or the items themselves where they do not come apart."""
    items = [item for item in items if item]
    for pattern in (f"[^{re.escape(JOINERS.replace(' ', ''))}]+", r"\S+", r"[A-Za-z]+\d+", "[A-Za-z]"):
        parts = [[part.strip() for part in re.findall(pattern, item) if part.strip()] for item in items]
        whole = all(not re.sub(pattern, "", item).strip(JOINERS) for item in items)
        short = pattern != "[A-Za-z]" or all(len(item) <= 4 for item in items)
        alone = {each[0] for each in parts if len(each) == 1}
        joined = [part for each in parts if len(each) > 1 for part in each]
        # Cues recur in other company, where the pieces of a file's name or a sentence always go together.
        everywhere = set.intersection(*map(set, parts)) if parts else set()
        if whole and short and (alone & set(joined) or len(set(joined)) < len(joined)) and not everywhere:
            return sorted({part for each in parts for part in each})
    return sorted(items)


def by_person(cells: pd.DataFrame, person: list[str], codes: Iterable[str]) -> list[str]:
    """Columns that hold one of `codes` for each person, and not the same for all: the mark of counterbalancing."""
    known = set(map(spelling, codes))
    holding = [name for name in cells if len(said := _said(cells, name)) > 1 and said <= known]
    return [name for name in holding if _steady(cells, person or [FILE], name)]


def _steady(cells: pd.DataFrame, person: list[str], name: str) -> bool:
    """Whether each person has only one value in a column."""
    return not cells.loc[cells[name] != ""].drop_duplicates([*person, name]).duplicated(person).any()


def _optional_columns(trials: pd.DataFrame, columns: dict[str, list[str]]) -> dict[str, list[str]]:
    free = [name for name in trials if _said(trials, name) and not any(name in each for each in columns.values())]
    counts = [name for name in free if all(spelling(cell).isdecimal() for cell in trials[name].unique())]
    answers = {code for name in columns["response"] for code in _said(trials, name)}
    stems = [re.escape(found[1]) for name in columns["response"] if (found := re.fullmatch(_COMPONENT, _key(name)))]
    own_times = [name for stem in stems for name in _matching(free, stem + r"\.(time|rt)")]
    found = {
        "rt": own_times or _first(free, _NAMES["rt"]),
        "correct": _first([n for n in free if _names_outcomes(_said(trials, n), answers)], _NAMES["correct"]),
        "block": _first([name for name in counts if len(_said(trials, name)) > 1], _NAMES["block"]),
        "trial": _first(counts, _NAMES["trial"]),
    }
    if person := columns["participant"]:
        steady = [name for name in _matching(free, _NAMES["group"][0]) if len(_said(trials, name)) > 1]
        found["group"] = [name for name in steady if _steady(trials, person, name)][:1]
        if found["trial"] and trials.duplicated([*person, *columns["phase"], *found["block"], *found["trial"]]).any():
            found["trial"] = []
    return found


def _names_outcomes(said: set[str], answers: set[str]) -> bool:
    """A column named correct may hold the right answer, or only whether the response was right."""
    codes = said - set(NONE_CODES)
    return len(codes) > 1 and codes - {"0"} <= answers and codes != {"0", "1"}


def _filter(cells: pd.DataFrame, answered: np.ndarray) -> dict[str, list[str]]:
    """Keep the kinds of row on which an item usually has a response."""
    rows: dict[str, list[str]] = {}
    for name in _matching(cells.columns, _NAMES["rows"][0]):
        kept = _passing(cells, rows)
        kinds = cells[name].to_numpy()
        every, answering = Counter(kinds[kept]), Counter(kinds[kept & answered])
        values = [value for value, count in every.items() if 2 * answering[value] > count]
        # Gorilla's buttons that only turn a page have a response too.
        values = [value for value in values if not re.search("(?i)continue|^info$|^action$", value)]
        if 0 < len(values) < len(every):
            rows[name] = values
    return rows


def _passing(cells: pd.DataFrame, rows: dict[str, list[str]]) -> np.ndarray:
    return np.all([np.ones(len(cells), bool), *(cells[name].isin(values) for name, values in rows.items())], axis=0)


def _apart(cells: pd.DataFrame, names: list[str], most_first: bool) -> list[str]:
    """Those of the columns that are never filled in the same row, in the order in which they first are."""
    filled = {name: mask for name in names if (mask := _any_filled(cells, [name])).any()}
    taken, chosen = np.zeros(len(cells), bool), []
    for name in sorted(filled, key=lambda each: filled[each].sum(), reverse=most_first):
        if not (taken & filled[name]).any():
            taken |= filled[name]
            chosen.append(name)
    return sorted(chosen, key=lambda each: filled[each].argmax())


def _any_filled(cells: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    if not names:
        return np.ones(len(cells), bool)
    codes, distinct = pd.factorize(first_filled(cells, names))
    return np.array([spelling(cell) not in BLANK for cell in distinct], bool)[codes]


def _said(cells: pd.DataFrame, name: str) -> set[str]:
    return {spelling(entry) for cell in cells[name].unique()[:500] for entry in entries(cell)} - set(BLANK)


def _key(name: str) -> str:
    return column_key(name).removeprefix("spreadsheet:_")


def _matching(names: Iterable[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, _key(name))]


def _first(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    return [name for pattern in patterns for name in _matching(names, pattern)][:1]
