"""The arrays behind a `Trial`, and the two ways to read them: as they are, and as stand-ins."""

from functools import cached_property

import numpy as np

from ...experiment import InputError
from ..core.inputs import Exemplars, Inputs, Memory
from ..core.trial import Array
from . import graph
from .graph import CUE, DIMENSION, EXEMPLAR, OUTCOME, SUBSET
from .symbols import Axis, Symbol

MOST_IN_SUBSETS = 12
FIELDS = {  # what each varies with, and its axes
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
    "outcome_numbers": ("fixed", (OUTCOME,)),
    "exemplar_numbers": ("fixed", (EXEMPLAR,)),
    "subset_numbers": ("fixed", (SUBSET,)),
    "subsets": ("fixed", (SUBSET, EXEMPLAR)),
}


class Fields(dict[str, np.ndarray]):
    """Each of the `FIELDS` as floats, made when it is first asked for."""

    def __init__(self, inputs: Inputs, context_cue: bool, exemplars: Exemplars) -> None:
        self.inputs, self.context_cue = inputs, context_cue
        self.exemplars: Exemplars = exemplars
        nodes = np.arange(self.length(CUE), dtype=np.int64).clip(max=inputs.cues - 1)  # the context has no dimension
        self.dimension_of = nodes // inputs.nodes_a_cue

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.inputs, self.exemplars)

    @cached_property
    def ragged(self) -> bool:
        """Whether people differ in their number of exemplars."""
        return bool(np.ptp(self["exemplar_count"]))

    @property
    def layout(self) -> tuple:
        """All that `SymbolReader` asks about the trials, but for whether they are `ragged`."""
        names = ("outcomes", "bars", "graded", "nodes_a_cue", "all_offered", "any_announced")
        return (len(self.inputs.nodes), *(getattr(self.inputs, name) for name in names))

    def length(self, axis: str, person: int | None = None) -> int:
        """An axis's length for one person, or its greatest."""
        if axis in (EXEMPLAR, SUBSET):
            count = self.memory.size if person is None else max(int(self.memory.counts[person]), 1)
            if axis == SUBSET and count > MOST_IN_SUBSETS:
                raise InputError(
                    f"This model weighs every subset of the training patterns, so it takes at most {MOST_IN_SUBSETS} "
                    f"of them. These trials have {count}. Leave out the model, or this design."
                )
            return count if axis == EXEMPLAR else 2**count
        if axis == OUTCOME:
            return self.inputs.outcomes
        return self.inputs.cues + self.context_cue if axis == CUE else self.inputs.cues // self.inputs.nodes_a_cue

    def __missing__(self, name: str) -> np.ndarray:
        inputs = self.inputs
        makers = {
            "cues": self._cues,
            "heights": lambda: inputs.values,
            "exemplar": lambda: self.memory.index,
            "exemplars_met": lambda: self.memory.met,
            "exemplars": lambda: self._with_context(self.memory.patterns),
            "exemplar_outcomes": lambda: self.memory.outcomes,
            "exemplar_count": lambda: self.memory.counts.clip(min=1),
            "subset_count": lambda: 2 ** self["exemplar_count"],
            "positions": lambda: self._with_context(np.resize(inputs.nodes, inputs.cues)),
            "is_context": lambda: self._with_context(np.zeros(inputs.cues)),
            "dimensions": lambda: inputs.cues // inputs.nodes_a_cue,
            "outcome_numbers": lambda: range(self.length(OUTCOME)),
            "exemplar_numbers": lambda: range(self.length(EXEMPLAR)),
            "subset_numbers": lambda: range(self.length(SUBSET)),
            "subsets": lambda: np.arange(self.length(SUBSET))[:, None] >> np.arange(self.length(EXEMPLAR)) & 1,
        }
        self[name] = np.asarray(makers[name]() if name in makers else getattr(inputs, name), float, order="C")
        return self[name]

    def _cues(self) -> np.ndarray:
        inputs = self.inputs
        if inputs.bars or inputs.items is None:
            return self._with_context(inputs.activations(inputs.values))
        return self._with_context(inputs.item_patterns).take(inputs.items, axis=0)

    def _with_context(self, values: np.ndarray) -> np.ndarray:
        if not self.context_cue:
            return values
        return np.concatenate([values, np.ones((*values.shape[:-1], 1))], axis=-1)


class PlainReader:
    """One trial of one person."""

    def __init__(self, fields: Fields, person: int, trial: int) -> None:
        self.fields, self.person, self.trial = fields, person, trial
        self.bars, self.graded = fields.inputs.bars, fields.inputs.graded

    def read(self, name: str) -> Array:
        kind, axes = FIELDS[name]
        row = {"trial": (self.person, self.trial), "person": (self.person,), "fixed": ()}[kind]
        return self.fields[name][(*row, *map(slice, self._shape(axes)))].copy()

    def cues(self) -> Array:
        return self.read("cues")

    def by_dimension(self, values: Array) -> Array:
        context, dimension = self.read("is_context"), self.fields.dimension_of
        return np.where(context, values, np.bincount(dimension, np.where(context, 0, values))[dimension])

    def shaped(self, value: Array, axes: tuple[str, ...]) -> Array:
        return np.full(self._shape(axes), value, float)[()]

    def _shape(self, axes: tuple[str, ...]) -> list[int]:
        return [self.fields.length(axis, self.person) for axis in axes]


class SymbolReader:
    """Any trial of any person."""

    def __init__(self, fields: Fields) -> None:
        self.fields, self.bars, self.graded = fields, fields.inputs.bars, fields.inputs.graded
        self._axes: dict[str, Axis] = {}

    def read(self, name: str) -> Array:
        kind, axes = FIELDS[name]
        if name == "offered" and self.fields.inputs.all_offered:
            return self.wrap(graph.ONE, axes)
        if not {"is_context": self.fields.context_cue, "announced": self.fields.inputs.any_announced}.get(name, True):
            return self.wrap(graph.ZERO, axes)
        return self.wrap(graph.source(kind, name, axes), axes)

    def cues(self) -> Array:
        if not len(self.fields.inputs.nodes):
            return self.read("cues")
        active = self.wrap(graph.spread(self.read("heights").node), (CUE,)) > self.read("positions")
        return np.where(self.read("is_context"), 1.0, 1.0 * active)

    def by_dimension(self, values: Array) -> Array:
        values = self.shaped(values, (CUE,))
        if self.fields.inputs.nodes_a_cue == 1:
            return values
        return np.where(self.read("is_context"), values, self.wrap(graph.spread(graph.pool(values.node)), (CUE,)))

    def shaped(self, value: Array, axes: tuple[str, ...]) -> Array:
        result = self.wrap(graph.ZERO, axes)
        result[...] = value
        return result

    def wrap(self, node: graph.Node, axes: tuple[str, ...]) -> Symbol:
        return Symbol(node, tuple(map(self._axis, axes)))

    def _axis(self, name: str) -> Axis:
        if name not in self._axes:
            in_use = None
            if name in (EXEMPLAR, SUBSET) and self.fields.ragged:
                numbers, count = (f"{name}_numbers", (name,)), (f"{name}_count", ())
                in_use = graph.select("<", graph.source("fixed", *numbers), graph.source("person", *count))
            self._axes[name] = Axis(name, in_use)
        return self._axes[name]
