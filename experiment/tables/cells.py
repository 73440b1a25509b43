"""Parsing a column of cells, with errors that name the file, the row and the cause."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..errors import InputError
from .tabular import ROW, clean

FILE = "_file"
"""The column that holds each row's file."""
EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""A number whose mark could be decimal or could group thousands."""
_GROUPED = re.compile(r"[1-9]\d{0,2}([., \u00a0\u202f'\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def located(cells: pd.DataFrame) -> pd.DataFrame:
    """With the columns by which messages name a row, which a DataFrame that came from no file lacks."""
    return cells if FILE in cells else cells.assign(**{FILE: "The table", ROW: np.arange(len(cells)) + 1})


def place(cells: pd.DataFrame, index: int) -> str:
    return f"{cells[FILE].iloc[index]}, row {cells[ROW].iloc[index]}"


def refuse(cells: pd.DataFrame, index: int | np.integer, cause: str) -> NoReturn:
    raise InputError(f"{place(cells, int(index))}: {cause}.")


def parse(cells: pd.DataFrame, column: str, read: Callable[[str], Any]) -> np.ndarray:
    """Apply `read` once to each distinct cell. It raises ValueError, with the cause, for a bad one."""
    codes, distinct = pd.factorize(cells[column])
    values = []
    for code, cell in enumerate([*distinct, ""] if (codes < 0).any() else distinct):
        try:
            values.append(read(clean(cell)))
        except ValueError as error:
            refuse(cells, np.argmax(codes == (code if code < len(distinct) else -1)), f"{column} {error}")
    return np.array(values, dtype=object if any(isinstance(each, str) for each in values[:1]) else None)[codes]


def one_of(names: Iterable[str], empty: int | None = None) -> Callable[[str], int]:
    """Reads a name, in any letter case, as its index. An empty cell is `empty`, if that is allowed."""
    names = list(names)
    index = {name.casefold(): number for number, name in enumerate(names)}
    if empty is not None:
        index = {"": empty, "na": empty, "n/a": empty} | index

    def read(cell: str) -> int:
        if cell.casefold() not in index:
            raise ValueError(f"{cell!r} is not one of {', '.join(names)}" + ("" if empty is None else ", or empty"))
        return index[cell.casefold()]

    return read


def filled(cell: str) -> str:
    if not cell:
        raise ValueError("is empty")
    return cell


def number(cell: str) -> float:
    """A number that is not negative, with a decimal point or comma. NaN for an empty cell."""
    if cell.casefold() in ("", "na", "n/a", "nan"):
        return math.nan
    if not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", cell):
        raise ValueError(f"{cell!r} is not a plain number of 0 or more")
    return float(cell.replace(",", "."))


def whole(cell: str) -> int:
    if not (re.fullmatch(r"\d{1,15}([.,]0{1,2})?|\d([.,]\d+)?[eE]\+?0?\d", cell) and number(cell).is_integer()):
        raise ValueError(f"{cell!r} is not a whole number")
    return int(number(cell))


def durations(cells: pd.DataFrame, column: str, unit: str = "ms") -> np.ndarray:
    """Times in ms. ``1.508`` may have a decimal mark or grouped thousands, and only its own file can say which."""
    times = parse(cells, column, lambda cell: number(_ungrouped(cell))).astype(float)
    if unit == "s":  # no response takes a thousand seconds
        return (times * 1000).round(3)
    codes, distinct = pd.factorize(cells[column])
    texts = [clean(cell) if isinstance(cell, str) else "" for cell in distinct] + [""]
    doubtful = np.array([text[-4] if EITHER_WAY.fullmatch(text) else "" for text in texts])[codes]
    if not (doubtful != "").any():
        return times
    shown = np.array([_decimal_mark(text) for text in texts])[codes]
    files = pd.factorize(cells[FILE])[0]
    point, comma = (np.isin(files, files[shown == mark]) for mark in ".,")
    for row in np.flatnonzero((doubtful != "") & (point == comma)):
        text = texts[codes[row]]
        refuse(
            cells,
            row,
            f"{column} {text!r} could have a decimal mark or grouped thousands, and its file does not show which. "
            f"If it means {text[:-4]}{text[-3:]} ms, save it so, without grouping",
        )
    return np.where(doubtful == np.where(point, ",", "."), (times * 1000).round(), times)


def with_own_times(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells of one of ibre's own files. If its times still stand as ibre wrote them, their points are decimal."""
    if "rt_ms" not in cells:
        return cells
    times = cells["rt_ms"].to_numpy()
    if all(not cell or (EITHER_WAY.fullmatch(cell) and str(number(cell)) == cell) for cell in times) and any(times):
        return cells.assign(rt_ms=[number(cell) for cell in times])
    return cells


def _ungrouped(cell: str) -> str:
    """Without marks that can only group thousands."""
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1], "") if grouped and not EITHER_WAY.fullmatch(cell) else cell


def _decimal_mark(cell: str) -> str:
    """The decimal mark that a time proves its file to have, if any."""
    return "" if EITHER_WAY.fullmatch(cell) else "".join(mark for mark in ".," if mark in _ungrouped(cell))
