"""The rows and columns that a mapping reads, from all its sources, as one table of text."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...tables.cells import FILE
from ...tables.tabular import MAX_ROWS, ROW, Grid, clean, column_key
from .codes import spelling
from .mapping import ANY, Rules
from .raw_files import FRAME, grids

_NOTICED = {"group": "group", "condition": "group", "block": "block"}
"""Columns that are looked at, since results depend on them, unless the mapping has the key on the right."""


@dataclass
class Account:
    """What became of the sources and their rows."""

    sources: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    empty: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def leave_out(self, count: int | np.integer, reason: str) -> None:
        if count:
            self.left_out[reason] += int(count)


def gather(sources: Sequence[Path | pd.DataFrame], rules: Rules) -> tuple[pd.DataFrame, Account]:
    """The mapping's columns in the rows that pass its filter. A column that only some files have is empty elsewhere."""
    named = rules.named_columns
    noticed = [name for name, key in _NOTICED.items() if key not in rules.columns.model_fields_set]
    names = [*named, *(name for name in noticed if name not in map(column_key, named))]
    filters = {column: _accepts(values) for column, values in rules.rows.items()}
    account, parts, seen, headings, total = Account(len(sources)), [], set(), set(), 0
    for grid in grids(sources, named):
        columns = _columns(grid, names, named)
        seen |= set(columns)
        headings |= set(grid.header)
        if len(sources) > 1 and _stopped_early(grid, columns, rules):
            account.leave_out(len(grid.body), "the file stops before its first trial")
            account.empty.append(grid.source)
            continue
        _check_essentials(grid, columns, rules)
        _spread_identity(columns, rules)
        kept = np.ones(len(grid.body), bool)
        for column, accepts in filters.items():
            passing = np.fromiter(map(accepts, columns[column]), bool, len(kept))
            for cell, count in Counter(columns[column][kept & ~passing]).items():
                account.leave_out(count, f"{column} is {clean(cell)[:40] or 'empty'}")
            kept &= passing
        if (total := total + int(kept.sum())) > MAX_ROWS:
            raise InputError(f"The files are past the limit of {MAX_ROWS:,} trials.")
        columns |= {FILE: _filled(len(kept), grid.source), ROW: grid.rows}
        parts.append({name: cells[kept] for name, cells in columns.items()})
        if not kept.any():
            account.empty.append(grid.source)
    for name in named:
        if name not in seen:
            raise InputError(f"None of the files has a column {name!r}.{_nearest(name, headings)} Check the mapping.")
    if not total:
        found = "; ".join(reason for reason, _ in account.left_out.most_common(5))
        if found:
            raise InputError(f"No row passes the mapping's [rows]. They are rows where {found}.")
        raise InputError(f"{account.empty[0]} has a header but no trials. Check that it is the right file.")
    cells = {name: _joined(parts, name) for name in names if name in seen}
    places = {name: np.concatenate([part[name] for part in parts]) for name in (FILE, ROW)}
    return pd.DataFrame(cells | places, dtype=object, copy=False).astype({ROW: places[ROW].dtype}), account


def _columns(grid: Grid, names: Sequence[str], named: Sequence[str]) -> dict[str, np.ndarray]:
    keys = [column_key(each) for each in grid.header]
    wanted = [name for name in names if name in named or keys.count(name) == 1]
    found = {column_key(name): index for name, index in grid.positions(wanted).items()}
    return {name: grid.body[:, found[column_key(name)]] for name in wanted if column_key(name) in found}


def _stopped_early(grid: Grid, columns: dict[str, np.ndarray], rules: Rules) -> bool:
    """A run that ends during the instructions leaves a few rows, without the columns of trials."""
    of_trials = (*rules.columns.item, *rules.cue_columns, *rules.columns.response)
    return len(grid.body) <= 10 and not any(name in columns for name in of_trials)


def _check_essentials(grid: Grid, columns: dict[str, np.ndarray], rules: Rules) -> None:
    if not grid.header:
        raise InputError(f"{grid.source} is empty. Check that it is the right file.")
    mapped = rules.columns
    singly = [(name,) for name in (*rules.rows, *rules.cue_columns)]
    for choices in (mapped.participant, mapped.phase, mapped.trial, mapped.item, mapped.response, *singly):
        if choices and not any(name in columns for name in choices):
            raise InputError(
                f"{grid.source} has no column {' or '.join(map(repr, choices))}.{_nearest(choices[0], grid.header)} "
                "Check the mapping, or leave the file out if it holds no trials."
            )
    if not mapped.participant and grid.source.startswith(FRAME):
        raise InputError("A DataFrame has no file name to serve as an ID. Name a participant column in the mapping.")


def _spread_identity(columns: dict[str, np.ndarray], rules: Rules) -> None:
    """One person's file may state their ID and group once, as on the row of a form."""
    for names in (rules.columns.participant, rules.columns.group):
        held = [name for name in names if name in columns]
        stated = {cell for name in held for cell in set(columns[name]) if cell.strip()}
        if len(stated) > 1:
            return
        if stated:
            columns[held[0]] = _filled(len(columns[held[0]]), stated.pop())


def _accepts(values: Sequence[str]) -> Callable[[str], bool]:
    allowed = set(map(spelling, values))
    return cache(lambda cell: spelling(clean(cell)) in allowed or (ANY in allowed and bool(clean(cell))))


def _joined(parts: list[dict[str, np.ndarray]], name: str) -> np.ndarray:
    pieces = [part.pop(name) if name in part else _filled(len(part[ROW]), "") for part in parts]
    codes, texts = pd.factorize(np.concatenate(pieces))
    return np.array([clean(text) for text in texts], object)[codes]


def _filled(length: int, text: str) -> np.ndarray:
    return np.array([text], object).repeat(length)  # np.full would copy the text for each row


def _nearest(name: str, headings: Iterable[str]) -> str:
    near = get_close_matches(name, list(headings), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""
