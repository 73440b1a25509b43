"""A table's columns as plain arrays.

Each step on a DataFrame has a fixed cost in pandas, which is more than a model needs for a whole session. So the trial
table is checked in this form.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from .tabular import respelt_headings


@dataclass(frozen=True, eq=False)
class ColumnArrays:
    """Some of a table's rows. A column is taken from the table only when it is asked for, as ``cells[heading]``.

    Attributes
    ----------
    headings : those of the table's columns, as they are now spelt
    rows : the positions of the rows in the table
    replaced : columns that were added, or that take the place of the table's own
    """

    table: pd.DataFrame
    headings: list[Any]
    rows: np.ndarray
    replaced: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Take all of a table's rows."""
        table = table.copy(deep=False)
        table.attrs = {}  # pandas would copy them with every column
        return cls(table, table.columns.tolist(), np.arange(len(table)))

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, heading: str) -> bool:
        return heading in self.replaced or heading in self.headings

    def __getitem__(self, heading: str) -> Any:
        if heading in self.replaced:
            return self.replaced[heading]
        if self.headings.count(heading) > 1:
            raise InputError(f"The table has two columns named {heading!r}. Keep one, or rename the other.")
        column = self.table[self.table.columns[self.headings.index(heading)]]
        return column.values if self._is_whole_table else column.values[self.rows]

    @cached_property
    def _is_whole_table(self) -> bool:
        return np.array_equal(self.rows, np.arange(len(self.table)))

    def respelt(self, names: Iterable[str]) -> Self:
        """Give each heading that matches one of `names` exactly that spelling."""
        return replace(self, headings=respelt_headings(self.headings, names))

    def assign(self, **columns: np.ndarray) -> Self:
        """Add or replace some columns."""
        return replace(self, replaced=self.replaced | columns)

    def take(self, rows: np.ndarray | slice) -> Self:
        """Select some rows, by their positions among these."""
        replaced = {heading: values[rows] for heading, values in self.replaced.items()}
        return replace(self, rows=self.rows[rows], replaced=replaced)

    def without(self, headings: set[str]) -> pd.DataFrame:
        """Give the table's other columns as they stand. The index is each row's position in the table."""
        kept = [position for position, heading in enumerate(self.headings) if heading not in headings]
        others = self.table.iloc[:, kept].iloc[self.rows]
        return others.set_axis(self.rows).set_axis([self.headings[position] for position in kept], axis=1)
