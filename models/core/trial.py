"""What a `Learner` sees of one trial."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

Array = Any
"""A NumPy array or, while a model is being compiled, a stand-in for one."""


class Reader(Protocol):
    """Gives a trial's fields (see `engine.fields`), as real arrays or as stand-ins."""

    bars: bool
    graded: bool

    def read(self, name: str) -> Array: ...
    def cues(self) -> Array: ...
    def by_dimension(self, values: Array) -> Array: ...
    def shaped(self, value: Array, axes: tuple[str, ...]) -> Array: ...


class Trial:
    """One trial, before its feedback.

    Attributes
    ----------
    bars : whether the cues are bars
    graded : whether `cues` may be other than 0 and 1
    """

    def __init__(self, reader: Reader) -> None:
        self._reader, self.bars, self.graded = reader, reader.bars, reader.graded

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
        return 1.0 * (self._reader.read("exemplar_outcomes")[:, None] == self._reader.read("outcome_numbers"))

    @property
    def recruited(self) -> Array:
        """Over exemplars: 1 from its first trial with feedback on."""
        return 1.0 * (self._reader.read("exemplar_numbers") < self._reader.read("exemplars_met"))

    @property
    def subsets(self) -> Array:
        """Subsets x exemplars: 1 at the members of each subset of the exemplars."""
        return self._reader.read("subsets")

    def by_dimension(self, values: Array) -> Array:
        """Over cues: the sum of `values` over all the nodes of the same bar."""
        return self._reader.by_dimension(values)


class Feedback(Trial):
    """One trial, with its feedback."""

    @cached_property
    def teacher(self) -> Array:
        """Over outcomes: 1 at the correct one."""
        return 1.0 * (self._reader.read("outcome_numbers") == self._reader.read("feedback"))

    @property
    def exemplar(self) -> Array:
        """Over exemplars: 1 at this trial's."""
        return 1.0 * (self._reader.read("exemplar_numbers") == self._reader.read("exemplar"))

    def error(self, output: Array, humble: float | None = None) -> Array:
        """Teacher minus output, and zero for an outcome that is not offered.

        A `humble` teacher asks for at least 1 from the correct outcome, and at most this value from the others.
        """
        if humble is None:
            return (self.teacher - output) * self.offered
        return np.where(self.teacher, np.maximum(1 - output, 0), np.minimum(humble - output, 0)) * self.offered
