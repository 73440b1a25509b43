"""Reading a cell by a mapping's codes: a phase, a response or the cues of an item."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from unicodedata import normalize

import numpy as np
import pandas as pd

from ...tables.cells import refuse
from .mapping import Codes, held_in, telling_columns

JOINERS = "+.,;:_-&/| []()'\""
BLANK = ("", "na", "nan", "null", "undefined")
"""How programs spell a cell that they did not fill."""
Reader = Callable[[str], str]


def spelling(code: str) -> str:
    """Codes with the same spelling are one. Spreadsheets change letter case, and write 1 as 1.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", _folded(code))


def entries(cell: str) -> list[str]:
    """What a list such as ``['box1']`` holds, as PsychoPy writes clicks and keys. Any other cell is a list of one."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return [cell] if cell else []
    return [entry.strip().strip("'\"") for entry in cell[1:-1].split(",") if entry.strip()]


def decode(
    cells: pd.DataFrame, values: np.ndarray, label: str, codes: Codes, reader: Callable[[dict[str, str]], Reader]
) -> np.ndarray:
    """Each row's value, read by the codes that hold in that row. `label` names the column in a message."""
    telling = telling_columns(codes)
    columns = [values, *(cells[name].to_numpy() for name in telling)]
    kinds = np.zeros(len(values), int)
    for column in columns:
        numbers, distinct = pd.factorize(column)
        kinds = pd.factorize(kinds * len(distinct) + numbers)[0]
    reader_for = cache(lambda *told: reader(_in_force(codes, dict(zip(telling, told, strict=True)))))
    names = []
    for row in np.unique(kinds, return_index=True)[1]:
        value, *told = (column[row] for column in columns)
        try:
            names.append(reader_for(*told)(value))
        except ValueError as error:
            given = ", ".join(f"{name} is {cell!r}" for name, cell in zip(telling, told, strict=True))
            refuse(cells, row, f"{label} {error}" + (f" (in this row, {given})" if given else ""))
    return np.array(names, object)[kinds]


def name_reader(codes: Mapping[str, str], section: str, missing: Sequence[str] | None = None) -> Reader:
    """Reads one code. Given `missing`, those codes and a blank cell mean none, unless the section has them."""
    known = ({} if missing is None else dict.fromkeys(map(spelling, (*BLANK, *missing)), "")) | _spelt(codes)

    def read(cell: str) -> str:
        held = list(dict.fromkeys(entries(cell))) or [""]
        for code in (cell, held[0]) if len(held) == 1 else (cell,):
            if (name := codes.get(code, known.get(spelling(code)))) is not None:
                return name
        if len(held) > 1:
            raise ValueError(f"{cell!r} holds several answers. Add it whole to [{section}], to say which counts")
        if not cell:
            raise ValueError("is empty. If such rows are not trials, leave them out with [rows]")
        other = "or leave such rows out with [rows]" if missing is None else "or to missing if it means none"
        raise ValueError(f"{held[0]!r} is not in the mapping's [{section}]. Add it there, {other}")

    return read


def item_reader(codes: Mapping[str, str]) -> Reader:
    """Reads one code, or codes joined by punctuation or by nothing: ``A+B``, ``A.B`` or ``AB``."""
    known = _spelt(codes)
    # Where codes stand for whole items, an unknown 12 is not items 1 and 2 together.
    parts = {} if any("+" in name for name in codes.values()) else {code: cue for code, cue in known.items() if code}

    @cache
    def readings(text: str) -> tuple[tuple[str, ...], ...]:
        """Up to two ways to split the text, which is enough to know that there are several."""
        found = [
            (parts[code], *rest) for code in parts if text.startswith(code) for rest in readings(text[len(code) :])
        ]
        if text and text[0] in JOINERS:
            found = [*found, *readings(text[1:])]
        return tuple(dict.fromkeys(found))[:2] if text else ((),)

    def read(cell: str) -> str:
        if (item := codes.get(cell, known.get(spelling(cell)))) is not None:
            return item
        found = readings(_folded(cell)) if len(cell) <= 200 else ()
        if len(found) > 1:
            raise ValueError(f"{cell!r} splits in several ways into the mapping's [cues]. Add it there whole")
        if not found:
            raise ValueError(f"{cell[:200]!r} is not made of the mapping's [cues]. Add its codes there")
        return "+".join(filter(None, found[0]))

    return read


def _folded(text: str) -> str:
    return normalize("NFC", text.strip().casefold())  # macOS stores an accent apart from its letter


def _spelt(codes: Mapping[str, str]) -> dict[str, str]:
    return {spelling(code): name for code, name in codes.items()}


def _in_force(codes: Codes, told: Mapping[str, str]) -> dict[str, str]:
    """The codes for a row in which the telling columns hold `told`."""
    pairs = []
    for code, meaning in codes.items():
        if isinstance(meaning, str):
            pairs.append((code, meaning))
        else:
            tables = (table for value, table in meaning.items() if spelling(value) == spelling(told[code]))
            pairs += next(tables, {}).items()
    found: dict[str, str] = {}
    for code, name in pairs:
        own = told[held_in(code)] if held_in(code) else code
        if not (held_in(code) and spelling(own) in BLANK) and found.setdefault(own, name) != name:
            raise ValueError(f"has a code with two meanings: {own!r} is both {found[own]} and {name}")
    return found
