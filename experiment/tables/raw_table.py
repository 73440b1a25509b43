"""A table as its source holds it, before any cell has been given a meaning."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from .cell_text import clean, column_key, value_as_cell


@dataclass(frozen=True)
class RawTable:
    """The cells of one file or DataFrame, all as text.

    Attributes
    ----------
    source : what a message calls the table, such as its path
    header : the names of the columns
    body : rows x columns of text
    rows : what a message calls each row: its number, with its line where the two differ
    """

    source: str
    header: list[str]
    body: np.ndarray
    rows: np.ndarray

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: str) -> "RawTable":
        """Take the cells of a DataFrame. An index that has a name counts as a column."""
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        body = np.empty(frame.shape, object)
        for index in range(frame.shape[1]):
            body[:, index] = [value_as_cell(value) for value in frame.iloc[:, index].tolist()]
        return cls(source, [clean(name) for name in frame.columns], body, np.arange(len(frame)) + 1)

    def positions(self, names: Iterable[str]) -> dict[str, int]:
        """Find the position of each of `names` that the table has.

        A column may appear twice only if both copies hold the same cells.
        """
        wanted = {column_key(name): name for name in names}
        found: dict[str, int] = {}
        for index, heading in enumerate(self.header):
            name = wanted.get(column_key(heading))
            if not name:
                continue
            first = found.setdefault(name, index)
            if first != index and (self.body[:, first] != self.body[:, index]).any():
                raise InputError(f"{self.source}: the column {heading!r} appears twice. Keep one.")
        return found
