"""Reading a cell by a mapping's codes, as a phase, a response or the cues of an item."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from unicodedata import normalize

import numpy as np
import pandas as pd

from ...tables.cells import FILE, refuse
from ...tables.tabular import ROW
from .mapping import Codes, column_in_braces, deciding_columns
from .placeholders import BLANK, without_zero_decimals

Reader = Callable[[str], str]
"""Turns a cell into a name, or raises ValueError with the cause."""

_JOINERS = "+.,;:_-&/| []()'\""
"""What may stand between the codes of an item's cues."""
_LONGEST_ITEM = 200

_BETWEEN_PUNCTUATION = f"[^{re.escape(_JOINERS.replace(' ', ''))}]+"
_BETWEEN_SPACES = r"\S+"
_LETTERS_AND_NUMBER = r"[A-Za-z]+\d+"
_ONE_LETTER = "[A-Za-z]"
_MOST_LETTER_CUES = 4


def spelling(code: str) -> str:
    """Return the spelling by which codes are compared. Spreadsheets change letter case, and write 1 as 1.0."""
    return without_zero_decimals(_folded(code))


def is_among(cells: np.ndarray, spellings: Collection[str]) -> np.ndarray:
    """Mark the cells whose spelling is one of `spellings`."""
    codes, distinct = pd.factorize(cells)
    return np.array([spelling(cell) in spellings for cell in distinct], bool)[codes]


def is_number(cell: str) -> bool:
    """Tell whether a cell holds a plain number, which may be negative."""
    return bool(re.fullmatch(r"[-−]?\d+([.,]\d+)?", cell))


def entries(cell: str) -> list[str]:
    """Split a list such as ``['box1']``, as PsychoPy writes clicks and keys. Any other cell is a list of one."""
    if not cell:
        return []
    if not (cell.startswith("[") and cell.endswith("]")):
        return [cell]
    return [entry.strip().strip("'\"") for entry in cell[1:-1].split(",") if entry.strip()]


def first_filled(cells: pd.DataFrame, names: Sequence[str], missing: Sequence[str] = ()) -> np.ndarray:
    """Take each row's first cell that says something, or failing that its first that is not empty."""
    says_nothing = (*BLANK, "[]", *map(spelling, missing))
    values = cells[names[0]].to_numpy()
    for name in names[1:]:
        other = cells[name].to_numpy()
        other_says_more = is_among(values, says_nothing) & ~is_among(other, says_nothing)
        values = np.where((values == "") | other_says_more, other, values)
    return values


def as_one_column(cells: pd.DataFrame, names: Sequence[str], missing: Sequence[str] = ()) -> tuple[pd.DataFrame, str]:
    """Return the first filled cells as a table for `parse`, and the name that they have in it and in messages."""
    label = " or ".join(names)
    values = pd.Series(first_filled(cells, names, missing), cells.index, object)
    return cells.loc[:, [FILE, ROW]].assign(**{label: values}), label


def decode(
    cells: pd.DataFrame, values: np.ndarray, label: str, codes: Codes, make_reader: Callable[[dict[str, str]], Reader]
) -> np.ndarray:
    """Read each row's value by the codes that hold in that row. `label` names the column in a message."""
    deciding = deciding_columns(codes)
    columns = [values, *(cells[name].to_numpy() for name in deciding)]

    # Rows that agree in all these columns are of one kind, and each kind is read only once.
    kinds = np.zeros(len(values), int)
    for column in columns:
        numbers, distinct = pd.factorize(column)
        kinds = pd.factorize(kinds * len(distinct) + numbers)[0]

    @cache
    def reader_for(*deciding_cells: str) -> Reader:
        return make_reader(_codes_in_force(codes, dict(zip(deciding, deciding_cells, strict=True))))

    names = []
    for row in np.unique(kinds, return_index=True)[1]:
        value, *deciding_cells = (column[row] for column in columns)
        try:
            names.append(reader_for(*deciding_cells)(value))
        except ValueError as error:
            cause = f"{label} {error}"
            if deciding:
                given = (f"{name} is {cell!r}" for name, cell in zip(deciding, deciding_cells, strict=True))
                cause += f" (in this row, {', '.join(given)})"
            refuse(cells, row, cause)
    return np.array(names, object)[kinds]


def name_reader(codes: Mapping[str, str], section: str, missing: Sequence[str] | None = None) -> Reader:
    """Make a reader of one code from a section of the mapping.

    If `missing` is given, its codes and a blank cell are read as "", unless the section gives them a name.
    """
    known = _by_spelling(codes)
    advice = "or leave such rows out with [rows]"
    if missing is not None:
        known = dict.fromkeys(map(spelling, (*BLANK, *missing)), "") | known
        advice = "or to missing if it means none"

    def read(cell: str) -> str:
        answers = list(dict.fromkeys(entries(cell))) or [""]
        name = codes.get(cell, known.get(spelling(cell)))
        if name is None and len(answers) == 1:
            name = codes.get(answers[0], known.get(spelling(answers[0])))
        if name is not None:
            return name
        if len(answers) > 1:
            raise ValueError(f"{cell!r} holds several answers. Add it whole to [{section}], to say which counts")
        if not cell:
            raise ValueError("is empty. If such rows are not trials, leave them out with [rows]")
        raise ValueError(f"{answers[0]!r} is not in the mapping's [{section}]. Add it there, {advice}")

    return read


def item_reader(codes: Mapping[str, str]) -> Reader:
    """Make a reader of one code, or of codes joined by punctuation or by nothing: ``A+B``, ``A.B`` or ``AB``."""
    known = _by_spelling(codes)
    cues = {code: cue for code, cue in known.items() if code}
    if any("+" in name for name in codes.values()):
        cues = {}  # where codes stand for whole items, an unknown 12 is not items 1 and 2 together

    def read(cell: str) -> str:
        item = codes.get(cell, known.get(spelling(cell)))
        if item is not None:
            return item
        found = _readings(_folded(cell), cues) if len(cell) <= _LONGEST_ITEM else []
        if len(found) > 1:
            raise ValueError(f"{cell!r} splits in several ways into the mapping's [cues]. Add it there whole")
        if not found:
            raise ValueError(f"{cell[:_LONGEST_ITEM]!r} is not made of the mapping's [cues]. Add its codes there")
        return "+".join(filter(None, found[0]))

    return read


def cue_codes(items: Sequence[str]) -> list[str]:
    """List the codes that items are made of, or the items themselves if they do not come apart.

    Examples
    --------
    >>> cue_codes(["AB", "CA", "B"])
    ['A', 'B', 'C']
    """
    items = [item for item in items if item]
    patterns = [_BETWEEN_PUNCTUATION, _BETWEEN_SPACES, _LETTERS_AND_NUMBER]
    if all(len(item) <= _MOST_LETTER_CUES for item in items):
        patterns.append(_ONE_LETTER)
    for pattern in patterns:
        if any(re.sub(pattern, "", item).strip(_JOINERS) for item in items):
            continue  # the pattern leaves a part of some item unexplained
        split_items = [_parts(pattern, item) for item in items]
        if _recur_like_cues(split_items):
            return sorted({part for parts in split_items for part in parts})
    return sorted(items)


def _readings(text: str, cues: Mapping[str, str]) -> list[tuple[str, ...]]:
    """List up to two ways to split a text into cues, which is enough to know that there are several."""
    from_position: dict[int, list[tuple[str, ...]]] = {len(text): [()]}
    for position in reversed(range(len(text))):
        found = []
        for code, cue in cues.items():
            if text.startswith(code, position):
                found += [(cue, *rest) for rest in from_position[position + len(code)]]
        if text[position] in _JOINERS:
            found += from_position[position + 1]
        from_position[position] = list(dict.fromkeys(found))[:2]
    return from_position[0]


def _parts(pattern: str, item: str) -> list[str]:
    return [part.strip() for part in re.findall(pattern, item) if part.strip()]


def _recur_like_cues(split_items: list[list[str]]) -> bool:
    """Cues recur in other company, whereas the pieces of a file's name or of a sentence always go together."""
    alone = {parts[0] for parts in split_items if len(parts) == 1}
    in_compounds = [part for parts in split_items if len(parts) > 1 for part in parts]
    recur = not alone.isdisjoint(in_compounds) or len(set(in_compounds)) < len(in_compounds)
    return recur and not set.intersection(*map(set, split_items))


def _folded(text: str) -> str:
    return normalize("NFC", text.strip().casefold())  # macOS stores an accent apart from its letter


def _by_spelling(codes: Mapping[str, str]) -> dict[str, str]:
    return {spelling(code): name for code, name in codes.items()}


def _codes_in_force(codes: Codes, row: Mapping[str, str]) -> dict[str, str]:
    """Work out the codes for one row, given its cells in the deciding columns."""
    pairs = []
    for code, meaning in codes.items():
        if isinstance(meaning, str):
            pairs.append((code, meaning))
        else:
            tables = (table for value, table in meaning.items() if spelling(value) == spelling(row[code]))
            pairs += next(tables, {}).items()
    in_force: dict[str, str] = {}
    for code, name in pairs:
        if column := column_in_braces(code):
            code = row[column]
            if spelling(code) in BLANK:
                continue
        if in_force.setdefault(code, name) != name:
            raise ValueError(f"has a code with two meanings: {code!r} is both {in_force[code]} and {name}")
    return in_force
