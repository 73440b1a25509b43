"""Parsing a column of cells, with errors that name the file, the row and the cause."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar

import numpy as np
import pandas as pd

from ..errors import InputError
from .cell_text import EITHER_WAY, clean
from .column_arrays import ColumnArrays
from .tabular import ROW

Cells = pd.DataFrame | ColumnArrays
_Table = TypeVar("_Table", pd.DataFrame, ColumnArrays)

FILE = "_file"
"""The column that holds each row's file."""

_TOO_LARGE = 10**15
_NUMBER = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
_WHOLE_NUMBER = re.compile(r"\d{1,15}([.,]0{1,2})?|\d([.,]\d+)?[eE]\+?0?\d")
_GROUPED = re.compile(r"[1-9]\d{0,2}([., \u00a0\u202f'\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
"""A number with a mark between its thousands, such as 1,737.5. The first group is that mark."""


def located(cells: _Table) -> _Table:
    """Add the columns by which messages name a row, if the table came from no file and so lacks them."""
    if FILE in cells:
        return cells
    return cells.assign(**{FILE: np.full(len(cells), "The table", object), ROW: np.arange(len(cells)) + 1})


def place(cells: Cells, index: int) -> str:
    """Name the file and the row that the table's row at position `index` came from."""
    return f"{np.asarray(cells[FILE])[index]}, row {np.asarray(cells[ROW])[index]}"


def refuse(cells: Cells, index: int | np.integer, cause: str) -> NoReturn:
    """Raise the error for the table's row at position `index`."""
    raise InputError(f"{place(cells, int(index))}: {cause}.")


def parse(cells: Cells, column: str, read: Callable[[str], Any]) -> np.ndarray:
    """Read a column by calling `read` once for each distinct cell.

    For a bad cell, `read` raises ValueError with the cause, and the first row that holds the cell is refused.
    """
    codes, distinct = pd.factorize(cells[column])
    by_code = dict(enumerate(distinct))
    if (codes < 0).any():
        by_code[-1] = ""  # pandas codes NaN as -1, which indexes the last value
    values = []
    for code, cell in by_code.items():
        try:
            values.append(read(clean(cell)))
        except ValueError as error:
            refuse(cells, np.argmax(codes == code), f"{column} {error}")
    is_text = bool(values) and isinstance(values[0], str)
    return np.array(values, dtype=object if is_text else None)[codes]


def plain_numbers(cells: Cells, column: str, kind: type) -> np.ndarray | None:
    """Give a column as it stands, if it already holds numbers of this `kind` that `whole` or `number` would accept."""
    values = cells[column]
    if values.dtype != kind:
        return None
    values = np.array(values)
    return None if ((values < 0) | (values >= _TOO_LARGE)).any() else values


def one_of(names: Iterable[str], empty: int | None = None) -> Callable[[str], int]:
    """Make a reader that turns a name, in any letter case, into its index.

    An empty cell is read as `empty`, and is refused if that is None.
    """
    names = list(names)
    indices = {name.casefold(): index for index, name in enumerate(names)}
    choices = ", ".join(names)
    if empty is not None:
        indices = dict.fromkeys(("", "na", "n/a"), empty) | indices
        choices += ", or empty"

    def read(cell: str) -> int:
        if cell.casefold() not in indices:
            raise ValueError(f"{cell!r} is not one of {choices}")
        return indices[cell.casefold()]

    return read


def filled(cell: str) -> str:
    """Read any text that is not empty."""
    if not cell:
        raise ValueError("is empty")
    return cell


def number(cell: str) -> float:
    """Read a number that is not negative, with a decimal point or comma. An empty cell gives NaN."""
    if cell.casefold() in ("", "na", "n/a", "nan"):
        return math.nan
    if not _NUMBER.fullmatch(cell):
        raise ValueError(f"{cell!r} is not a plain number of 0 or more")
    return float(cell.replace(",", "."))


def whole(cell: str) -> int:
    """Read a whole number that is not negative. A spreadsheet may have written it as 12.00 or 1.20E+01."""
    if not (_WHOLE_NUMBER.fullmatch(cell) and number(cell).is_integer()):
        raise ValueError(f"{cell!r} is not a whole number")
    return int(number(cell))


def durations(cells: Cells, column: str, unit: str = "ms") -> np.ndarray:
    """Read a column of times, in `unit`, as milliseconds.

    In ``1.508`` the mark may be decimal or may group thousands. Only other times in the same file can say which.
    """
    times = parse(cells, column, lambda cell: number(_ungrouped(cell))).astype(float)
    if unit == "s":  # no response takes a thousand seconds
        return (times * 1000).round(3)
    codes, distinct = pd.factorize(cells[column])
    texts = [clean(cell) if isinstance(cell, str) else "" for cell in distinct]
    texts.append("")  # for NaN, whose code is -1
    doubtful_mark = np.array([_doubtful_mark(text) for text in texts])[codes]
    if not (doubtful_mark != "").any():
        return times

    decimal_mark = np.array([_decimal_mark(text) for text in texts])[codes]
    files = pd.factorize(cells[FILE])[0]
    file_has_point = np.isin(files, files[decimal_mark == "."])
    file_has_comma = np.isin(files, files[decimal_mark == ","])
    undecided = (doubtful_mark != "") & (file_has_point == file_has_comma)
    if undecided.any():
        row = undecided.argmax()
        text = texts[codes[row]]
        refuse(
            cells,
            row,
            f"{column} {text!r} could have a decimal mark or grouped thousands, and its file does not show which. "
            f"If it means {text.replace(_doubtful_mark(text), '')} ms, save it so, without grouping",
        )
    grouping_mark = np.where(file_has_point, ",", ".")
    return np.where(doubtful_mark == grouping_mark, (times * 1000).round(), times)


def with_own_times(cells: pd.DataFrame) -> pd.DataFrame:
    """Settle the times of one of ibre's own files. If they still stand as ibre wrote them, their points are decimal."""
    if "rt_ms" not in cells:
        return cells
    times = cells["rt_ms"].to_numpy()
    if any(times) and all(_is_doubtful_but_ours(cell) for cell in times if cell):
        return cells.assign(rt_ms=[number(cell) for cell in times])
    return cells


def _is_doubtful_but_ours(cell: str) -> bool:
    """Tell whether a time could be read either way, but is spelt exactly as Python spells that float."""
    return bool(EITHER_WAY.fullmatch(cell)) and str(number(cell)) == cell


def _ungrouped(cell: str) -> str:
    """Remove the marks that can only be grouping thousands."""
    grouped = _GROUPED.fullmatch(cell)
    if grouped and not EITHER_WAY.fullmatch(cell):
        return cell.replace(grouped[1], "")
    return cell


def _doubtful_mark(cell: str) -> str:
    """Return the mark before the last three digits, if it could be read either way."""
    return cell[-4] if EITHER_WAY.fullmatch(cell) else ""


def _decimal_mark(cell: str) -> str:
    """Return the decimal mark that a time proves its file to have, if any."""
    if EITHER_WAY.fullmatch(cell):
        return ""
    return "".join(mark for mark in ".," if mark in _ungrouped(cell))
