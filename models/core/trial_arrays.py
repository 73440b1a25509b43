"""The arrays behind a `Trial`, for all the people and trials of a sample."""

from functools import cached_property
from typing import Any

import numpy as np

from ...experiment import InputError
from .exemplar_memory import ExemplarKind, ExemplarMemory
from .inputs import ModelInputs
from .quantities import CUE, DIMENSION, EXEMPLAR, OUTCOME, SUBSET

MOST_IN_SUBSETS = 12
FIELDS = {
    "cues": ("trial", (CUE,)),
    "heights": ("trial", (DIMENSION,)),
    "feedback": ("trial", ()),
    "offered": ("trial", (OUTCOME,)),
    "announced": ("trial", ()),
    "exemplar": ("trial", ()),
    "exemplars_met": ("trial", ()),
    "base_rates": ("person", (OUTCOME,)),
    "exemplars": ("person", (EXEMPLAR, CUE)),
    "exemplar_outcomes": ("person", (EXEMPLAR,)),
    "exemplar_count": ("person", ()),
    "subset_count": ("person", ()),
    "positions": ("fixed", (CUE,)),
    "is_context": ("fixed", (CUE,)),
    "dimensions": ("fixed", ()),
    "cue_numbers": ("fixed", (CUE,)),
    "outcome_numbers": ("fixed", (OUTCOME,)),
    "exemplar_numbers": ("fixed", (EXEMPLAR,)),
    "subset_numbers": ("fixed", (SUBSET,)),
    "subsets": ("fixed", (SUBSET, EXEMPLAR)),
}
"""For each field, what it varies with, and its own axes.

Before those axes, a ``trial`` field has people x trials, and a ``person`` field has people.
"""


class TrialArrays:
    """Gives each of the `FIELDS` by name, as floats. A field is made when it is first asked for.

    Attributes
    ----------
    dimension_of : for each of the model's inputs, the design's cue that it belongs to
    """

    def __init__(self, inputs: ModelInputs, context_cue: bool, exemplars: ExemplarKind) -> None:
        self.inputs = inputs
        self.context_cue = context_cue
        self._exemplar_kind: ExemplarKind = exemplars
        self._made: dict[str, np.ndarray] = {}
        # The context cue belongs to none. It is given the last, so that reading at its index is safe.
        numbers = np.arange(self.length(CUE), dtype=np.int64).clip(max=inputs.cues - 1)
        self.dimension_of = numbers // inputs.nodes_a_cue

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._made:
            self._made.setdefault(name, np.asarray(self._make(name), float, order="C"))
        return self._made[name]

    @cached_property
    def memory(self) -> ExemplarMemory:
        """Each person's exemplars."""
        return ExemplarMemory(self.inputs, self._exemplar_kind)

    @cached_property
    def exemplar_counts_differ(self) -> bool:
        """Whether people differ in their number of exemplars."""
        return bool(np.ptp(self["exemplar_count"]))

    def length(self, axis: str, person: int | None = None) -> int:
        """Give an axis's length for one person, or else its greatest length."""
        if axis == OUTCOME:
            return self.inputs.outcomes
        if axis == CUE:
            return self.inputs.cues + 1 if self.context_cue else self.inputs.cues
        if axis == DIMENSION:
            return self.inputs.cues // self.inputs.nodes_a_cue
        exemplars = self.memory.size if person is None else max(int(self.memory.counts[person]), 1)
        if axis == EXEMPLAR:
            return exemplars
        if exemplars > MOST_IN_SUBSETS:
            raise InputError(
                f"This model weighs every subset of the training patterns, so it takes at most {MOST_IN_SUBSETS} "
                f"of them. These trials have {exemplars}. Leave out the model, or this design."
            )
        return 2**exemplars

    def _make(self, name: str) -> Any:
        inputs = self.inputs
        makers = {
            "cues": self._cues,
            "heights": lambda: inputs.values,
            "feedback": lambda: inputs.feedback,
            "offered": lambda: inputs.offered,
            "announced": lambda: inputs.announced,
            "exemplar": lambda: self.memory.index,
            "exemplars_met": lambda: self.memory.met,
            "base_rates": lambda: inputs.base_rates,
            "exemplars": lambda: self._with_context(self.memory.patterns),
            "exemplar_outcomes": lambda: self.memory.outcomes,
            "exemplar_count": lambda: self.memory.counts.clip(min=1),
            "subset_count": lambda: 2 ** self["exemplar_count"],
            "positions": lambda: self._with_context(np.resize(inputs.nodes, inputs.cues)),
            "is_context": lambda: self._with_context(np.zeros(inputs.cues)),
            "dimensions": lambda: self.length(DIMENSION),
            "cue_numbers": lambda: range(self.length(CUE)),
            "outcome_numbers": lambda: range(self.length(OUTCOME)),
            "exemplar_numbers": lambda: range(self.length(EXEMPLAR)),
            "subset_numbers": lambda: range(self.length(SUBSET)),
            "subsets": self._subsets,
        }
        return makers[name]()

    def _cues(self) -> np.ndarray:
        inputs = self.inputs
        if inputs.bars:
            return self._with_context(inputs.activations(inputs.values))
        return self._with_context(inputs.item_patterns).take(inputs.items, axis=0)

    def _subsets(self) -> np.ndarray:
        """A subset's members are the binary digits of its number."""
        numbers = np.arange(self.length(SUBSET))[:, None]
        return (numbers >> np.arange(self.length(EXEMPLAR))) & 1

    def _with_context(self, values: np.ndarray) -> np.ndarray:
        """Add a 1 for the context cue, if the model has one, to the last axis."""
        if not self.context_cue:
            return values
        return np.concatenate([values, np.ones((*values.shape[:-1], 1))], axis=-1)
