"""Parsing a column of cells, with errors that name the file, the row and the cause."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .errors import InputError
from .tabular import ROW, clean

FILE = "_file"
"""The column that holds each row's file."""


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
        index = {"": empty, "na": empty} | index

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
    if cell.casefold() in ("", "na", "nan"):
        return math.nan
    if not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", cell):
        raise ValueError(f"{cell!r} is not a plain number of 0 or more")
    return float(cell.replace(",", "."))


def whole(cell: str) -> int:
    if not re.fullmatch(r"\d{1,15}([.,]0{1,2})?", cell):
        raise ValueError(f"{cell!r} is not a whole number")
    return int(number(cell))


def durations(cells: pd.DataFrame, column: str) -> np.ndarray:
    """Numbers that can pass 1000, where a comma may be a decimal mark or may group thousands."""
    commas = [clean(cell) for cell in cells[column].dropna().unique() if isinstance(cell, str) and "," in cell]
    doubtful = bool(commas) and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}(\.\d*)?", cell) for cell in commas)

    def read(cell: str) -> float:
        if doubtful and "," in cell:
            raise ValueError(f"{cell!r} could have a decimal comma or grouped thousands. Save it without grouping")
        return number(cell)

    return parse(cells, column, read).astype(float)
