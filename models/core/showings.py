"""A sample as a model meets it, in which an item that is rated for each outcome is one trial, and not several."""

import numpy as np

from ...experiment import Sample
from ...experiment.trials.rating_rows import ends_showing


class Showings:
    """Maps between a sample's rows and its showings. They are the same unless some phase rates each outcome.

    A model may change whenever it sees an item, even without feedback, as the novelty model does. So it is shown the
    item once, and all the ratings of that showing come from the same probabilities.

    Attributes
    ----------
    sample : the sample with only the last row of each showing, which is the one that has its feedback
    is_row : participants x rows, false where a participant had fewer than the others
    """

    def __init__(self, rows: Sample) -> None:
        self.sample = rows
        self.is_row = rows.slots >= 0
        self._is_last: np.ndarray | None = None
        if rows.rated is not None and rows.design.rates_several_outcomes:
            slots = rows.slots[self.is_row]
            _, position = np.nonzero(self.is_row)
            items = rows.structure.first_alike[slots]
            self._is_last = np.zeros(self.is_row.shape, bool)
            self._is_last[self.is_row] = ends_showing(position > 0, items, rows.rated[self.is_row])
            self.sample = rows.keep(self._is_last)

    def of_rows(self, values: np.ndarray, padding: float) -> np.ndarray:
        """Turn participants x rows into participants x showings, by taking the last row of each."""
        if self._is_last is None:
            return values
        values = np.broadcast_to(values, (*self.is_row.shape, *np.shape(values)[2:]))
        by_showing = np.full((*self.sample.slots.shape, *values.shape[2:]), padding, values.dtype)
        by_showing[self.sample.slots >= 0] = values[self._is_last]
        return by_showing

    def to_rows(self, listed: np.ndarray) -> np.ndarray:
        """Turn a list of everyone's showings, person by person, into a list of their rows."""
        if self._is_last is None:
            return listed
        is_last = self._is_last[self.is_row]
        return listed[is_last.cumsum() - is_last]

    def row_positions(self, positions: np.ndarray) -> np.ndarray:
        """Turn places among each participant's showings into places among their rows. A place of -1 stays -1."""
        if self._is_last is None:
            return positions
        last_rows = self.of_rows(np.indices(self.is_row.shape)[1], padding=-1)
        return np.where(positions < 0, -1, np.take_along_axis(last_rows, positions, axis=1))

    @property
    def are_rows(self) -> bool:
        """Whether every showing is a single row."""
        return self._is_last is None
