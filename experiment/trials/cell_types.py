"""The types that a column of the trial table can have.

A type says how a column's cells are read into an array, how such an array is written back as cells, and which
value stands for none in a `Sample`. Which column has which type is declared in `columns.py`.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ..design.schema import Design
from ..design.structure import structure_of
from ..tables.cells import durations, filled, number, one_of, parse, plain_numbers, whole
from ..tables.column_arrays import ColumnArrays

NOT_GIVEN = -1
"""What an empty cell is read as in a column of blocks or of flags, where the design then supplies the value."""

_EMPTY = ("", "na", "n/a", "nan")


class CellType:
    """The base of all the types.

    A type overrides `read_cell` if a cell can be read by itself. It overrides `read` if it needs the design, or
    the column's other cells.
    """

    none: ClassVar[Any] = None
    """What a `Sample` holds where there is no value, as after the end of a session that is shorter than the rest."""
    number_type: ClassVar[type | None] = None
    """A DataFrame's column that already has this type need not be read cell by cell."""

    def read_cell(self, cell: str) -> Any:
        """Read one cell, or raise a ValueError that says what is wrong with it."""
        return cell

    def read(self, cells: ColumnArrays, name: str, design: Design) -> np.ndarray:
        """Read the column `name`. A bad cell is refused, with its file and row."""
        return self.read_alone(cells, name)

    def read_alone(self, cells: ColumnArrays, name: str) -> np.ndarray:
        """Read a column whose cells mean the same in any design."""
        numbers = plain_numbers(cells, name, self.number_type) if self.number_type else None
        return parse(cells, name, self.read_cell) if numbers is None else numbers

    def write(self, values: np.ndarray, design: Design) -> np.ndarray | ExtensionArray:
        """Turn a value for each trial into the column's cells, in standard spelling."""
        return values


class TextCell(CellType):
    """Anything at all. The cell is kept as it stands."""


class NameCell(CellType):
    """Text that must be filled in."""

    def read_cell(self, cell: str) -> str:
        return filled(cell)


class WholeNumberCell(CellType):
    """A whole number that must be filled in."""

    number_type = np.int64

    def read_cell(self, cell: str) -> int:
        return whole(cell)


class BlockCell(CellType):
    """A whole number, or `NOT_GIVEN`. A `Sample` counts blocks from 1, so there 0 stands for none."""

    none = 0
    number_type = np.int64

    def read_cell(self, cell: str) -> int:
        if cell.casefold() in _EMPTY:
            return NOT_GIVEN
        return whole(cell)


class FlagCell(CellType):
    """Yes or no, read as 1, 0 or `NOT_GIVEN`."""

    none = False

    def read_cell(self, cell: str) -> int:
        text = cell.casefold()
        if text in ("1", "1.0", "true"):
            return 1
        if text in ("0", "0.0", "false"):
            return 0
        if text in _EMPTY:
            return NOT_GIVEN
        raise ValueError(f"{cell!r} is not 0 or 1")

    def write(self, values: np.ndarray, design: Design) -> np.ndarray:
        return values.astype(int)


class NumberCell(CellType):
    """A number that is not negative. An empty cell is read as NaN."""

    none = np.nan
    number_type = np.float64

    def read_cell(self, cell: str) -> float:
        return number(cell)


class SignedNumberCell(NumberCell):
    """A number that may be negative, such as a rating on a scale from -3 to 3."""

    def read_cell(self, cell: str) -> float:
        try:
            return -number(cell[1:]) if cell.startswith(("-", "−")) else number(cell)
        except ValueError:
            raise ValueError(f"{cell!r} is not a plain number") from None


class HeightCell(NumberCell):
    """A bar's height in mm. An empty cell is read as NaN, but where there is no trial the height is 0."""

    none = 0


class DurationCell(NumberCell):
    """A time in ms. Only the other cells of its file can say whether the mark in ``1.508`` groups thousands."""

    def read(self, cells: ColumnArrays, name: str, design: Design) -> np.ndarray:
        return durations(cells, name)


class PhaseCell(CellType):
    """The name of one of the design's phases, read as its index."""

    none = -1

    def read(self, cells: ColumnArrays, name: str, design: Design) -> np.ndarray:
        return parse(cells, name, one_of(phase.name for phase in design.phases))

    def write(self, values: np.ndarray, design: Design) -> ExtensionArray:
        return names_at(values, [phase.name for phase in design.phases])


class ItemCell(CellType):
    """Cues joined by +, in any order, read as the first of the design's slots that shows them (see `Structure`)."""

    none = -1

    def read(self, cells: ColumnArrays, name: str, design: Design) -> np.ndarray:
        items = structure_of(design).items

        def first_slot(cell: str) -> int:
            try:
                return items.index(design.spell(cell))
            except ValueError:
                example = max(items)
                raise ValueError(f"{cell!r} is not an item of {design.name}, such as {example}") from None

        return parse(cells, name, first_slot)

    def write(self, values: np.ndarray, design: Design) -> ExtensionArray:
        return names_at(values, structure_of(design).items)


class OutcomeCell(CellType):
    """The name of one of the design's outcomes, read as its index. An empty cell is -1."""

    none = -1

    def read(self, cells: ColumnArrays, name: str, design: Design) -> np.ndarray:
        return parse(cells, name, one_of(design.outcomes, empty=self.none))

    def write(self, values: np.ndarray, design: Design) -> ExtensionArray:
        return names_at(values, [*design.outcomes, ""])


class OutcomeSetCell(CellType):
    """Outcomes joined by +, read as trials x outcomes: whether the cell names the outcome.

    An empty cell names no outcome. Where there is no trial, a `Sample` has them all, so that a model always has
    something to choose from. On the way in and out, a set is one integer with a bit for each outcome, so that each
    distinct set is read or spelt only once.
    """

    none = True

    def read(self, cells: ColumnArrays, name: str, design: Design) -> np.ndarray:
        index_of = one_of(design.outcomes)
        # An outcome's name may itself hold a +, so the design's own sets are looked up before a cell is split.
        planned = {"+".join(outcomes): outcomes for outcomes in map(design.offered, design.phases)}

        def as_bits(cell: str) -> int:
            if cell.casefold() in _EMPTY:
                return 0
            outcomes = planned.get(cell) or cell.split("+")
            indices = {index_of(outcome.strip()) for outcome in outcomes}
            return sum(2**index for index in indices)

        sets = parse(cells, name, as_bits)
        return (sets[:, None] & _outcome_bits(design)) > 0

    def write(self, values: np.ndarray, design: Design) -> ExtensionArray:
        bits = _outcome_bits(design)
        indices, distinct_sets = pd.factorize(values @ bits)
        spellings = []
        for outcome_set in distinct_sets:
            outcomes = [outcome for outcome, bit in zip(design.outcomes, bits, strict=True) if outcome_set & bit]
            spellings.append("+".join(outcomes))
        return names_at(indices, spellings)


def names_at(indices: np.ndarray, names: Sequence[str]) -> ExtensionArray:
    """Make a column of text that holds the name at each index. Index -1 is the last name."""
    return pd.array(list(names), dtype="str").take(indices % len(names))


def _outcome_bits(design: Design) -> np.ndarray:
    return 2 ** np.arange(len(design.outcomes))
