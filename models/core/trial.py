"""What a `Learner` sees of one trial."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

Array = Any
"""A NumPy array or, while a model is being compiled, a stand-in for one."""


class TrialReader(Protocol):
    """Gives a trial's arrays, either as they are (`PlainReader`) or as stand-ins (`SymbolReader`)."""

    bars: bool
    graded: bool

    def read(self, name: str) -> Array:
        """Give one of `trial_arrays.FIELDS`."""

    def cues(self) -> Array:
        """Give `Trial.cues`."""

    def by_dimension(self, values: Array) -> Array:
        """Do the work of `Trial.by_dimension`."""

    def shaped(self, value: Array, axes: tuple[str, ...]) -> Array:
        """Give a copy of a value, broadcast to these axes."""


class Trial:
    """One trial, before its feedback.

    Attributes
    ----------
    bars : whether the cues are bars
    graded : whether `cues` may be other than 0 and 1
    """

    def __init__(self, reader: TrialReader) -> None:
        self._reader = reader
        self.bars = reader.bars
        self.graded = reader.graded

    @cached_property
    def cues(self) -> Array:
        """Each cue's input, after any encoding. A model's context cue comes last."""
        return self._reader.cues()

    @property
    def is_context(self) -> Array:
        """Over cues: 1 at the context cue."""
        return self._reader.read("is_context")

    @property
    def dimensions(self) -> Array:
        """How many cues the design has, before any encoding."""
        return self._reader.read("dimensions")

    @property
    def offered(self) -> Array:
        """Over outcomes: 1 where it can be chosen."""
        return self._reader.read("offered")

    @property
    def base_rates(self) -> Array:
        """Each outcome's share of this person's whole training."""
        return self._reader.read("base_rates")

    @property
    def announced(self) -> Array:
        """1 on the first trial of a training phase that people are told is new."""
        return self._reader.read("announced")

    @property
    def exemplars(self) -> Array:
        """Exemplars x cues: every pattern that comes with feedback in this person's session."""
        return self._reader.read("exemplars")

    @property
    def exemplar_outcomes(self) -> Array:
        """Exemplars x outcomes: 1 at the outcome that each first comes with."""
        first_outcomes = self._reader.read("exemplar_outcomes")
        return (first_outcomes[:, None] == self._reader.read("outcome_numbers")).astype(float)

    @property
    def recruited(self) -> Array:
        """Over exemplars: 1 from its first trial with feedback on."""
        return (self._reader.read("exemplar_numbers") < self._reader.read("exemplars_met")).astype(float)

    @property
    def subsets(self) -> Array:
        """Subsets x exemplars: 1 at the members of each subset of the exemplars."""
        return self._reader.read("subsets")

    def by_dimension(self, values: Array) -> Array:
        """Give, for each cue, the sum of `values` over all the nodes of the same bar."""
        return self._reader.by_dimension(values)


class Feedback(Trial):
    """One trial, with its feedback."""

    @cached_property
    def teacher(self) -> Array:
        """Over outcomes: 1 at the correct one."""
        return (self._reader.read("outcome_numbers") == self._reader.read("feedback")).astype(float)

    @property
    def exemplar(self) -> Array:
        """Over exemplars: 1 at this trial's."""
        return (self._reader.read("exemplar_numbers") == self._reader.read("exemplar")).astype(float)

    def error(self, output: Array, humble: float | None = None) -> Array:
        """Give teacher minus output, and zero for an outcome that is not offered.

        A `humble` teacher asks for at least 1 from the correct outcome, and at most this value from the others.
        """
        if humble is None:
            return (self.teacher - output) * self.offered
        shortfall = np.maximum(1 - output, 0)
        excess = np.minimum(humble - output, 0)
        return np.where(self.teacher, shortfall, excess) * self.offered
