"""The compiler's first stage: run one trial on stand-ins for arrays, and collect what was done."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from ..core.interfaces import StepwiseModel
from ..core.learner_steps import TrialResult, first_state, run_trial
from ..core.quantities import CUE, EXEMPLAR, OUTCOME, SUBSET
from ..core.trial import Array
from ..core.trial_arrays import FIELDS, TrialArrays
from . import graph
from .array_functions import softmax_for_symbols
from .graph import Node, Program
from .shapes import NamedAxis, with_distinct_names
from .symbols import CUE_COUNT, Symbol

RESPONSE = graph.source("trial", "response", ())
"""The response to score, or -1 on a trial that is not wanted. Like `LAPSE`, it changes from call to call."""
LAPSE = graph.source("parameter", "lapse rate", ())


class SymbolReader:
    """Gives stand-ins for any trial of any person. It is a `TrialReader`.

    With `any_length`, the steps cannot learn how long an axis is, so that their code serves other designs too.
    """

    def __init__(self, arrays: TrialArrays, any_length: bool = False) -> None:
        self.arrays = arrays
        self.any_length = any_length
        self.bars = arrays.inputs.bars
        self.graded = arrays.inputs.graded
        self._axes: dict[str, NamedAxis] = {}

        # A field that never varies is given as a constant, so that the arithmetic on it drops out.
        self.constants: dict[str, Node] = {}
        if arrays.inputs.all_offered:
            self.constants["offered"] = graph.ONE
        if not arrays.inputs.any_announced:
            self.constants["announced"] = graph.ZERO
        if not arrays.context_cue:
            self.constants["is_context"] = graph.ZERO

    def read(self, name: str) -> Array:
        varies_with, axes = FIELDS[name]
        if name in self.constants:
            return self.wrap(self.constants[name], axes)
        return self.wrap(graph.source(varies_with, name, axes), axes)

    def cues(self) -> Array:
        if not len(self.arrays.inputs.nodes):
            return self.read("cues")
        heights = self.wrap(graph.spread(self.read("heights").node), (CUE,))
        active = heights > self.read("positions")
        return np.where(self.read("is_context"), 1.0, 1.0 * active)

    def by_dimension(self, values: Array) -> Array:
        values = self.shaped(values, (CUE,))
        if self.arrays.inputs.nodes_a_cue == 1:
            return values
        totals = self.wrap(graph.spread(graph.pool(values.node)), (CUE,))
        return np.where(self.read("is_context"), values, totals)

    def shaped(self, value: Array, axes: tuple[str, ...]) -> Array:
        result = self.wrap(graph.ZERO, axes)
        result[...] = value
        return result

    def wrap(self, node: Node, axes: tuple[str, ...]) -> Symbol:
        """Make a stand-in for an array with these axes."""
        return Symbol(node, with_distinct_names([self._axis(name) for name in axes]))

    def _axis(self, name: str) -> NamedAxis:
        if name in self._axes:
            return self._axes[name]
        if name in (EXEMPLAR, SUBSET) and self.arrays.exemplar_counts_differ:
            number = graph.source("fixed", f"{name}_numbers", (name,))
            count = graph.source("person", f"{name}_count", ())
            axis = NamedAxis(name, in_use=graph.select("<", number, count))
        elif self.any_length:
            axis = NamedAxis(name)
        else:
            axis = NamedAxis(name, self.arrays.length(name))
        self._axes[name] = axis
        return axis


class RecordedTrial(NamedTuple):
    """Each state before the first trial and as any trial begins, and what that trial makes of it."""

    first: dict[str, Symbol]
    before: dict[str, Symbol]
    result: TrialResult


def record_trial(model: StepwiseModel, reader: SymbolReader) -> RecordedTrial:
    """Run ``begin``, ``respond`` and ``learn`` once each, on stand-ins."""
    switched_off = model.switched_off
    parameters = {}
    for parameter in model.parameters:
        name = parameter.name
        parameters[name] = Symbol(graph.ZERO if name in switched_off else graph.source("parameter", name, ()))

    token = CUE_COUNT.set(None if reader.any_length else reader.arrays.length(CUE))
    try:
        with nullcontext() if reader.any_length else softmax_for_symbols(model):
            first = first_state(model, parameters, reader)
            before = {}
            for name, value in first.items():
                before[name] = Symbol(graph.source("state", name, _axis_names(value)), value.axes)
            return RecordedTrial(first, before, run_trial(model, parameters | before, reader, has_feedback=True))
    finally:
        CUE_COUNT.reset(token)


def record_program(model: StepwiseModel, reader: SymbolReader, quantities: Sequence[str] = ()) -> Program:
    """Record the program that gives these quantities on each trial or, if there are none, the likelihood."""
    first, before, result = record_trial(model, reader)
    has_feedback = reader.read("feedback") >= 0
    wanted = Symbol(RESPONSE) >= 0

    after_feedback = {}
    after_any_trial = {}
    for name, state in before.items():
        responded = result.after_respond[name].node
        new = graph.where(has_feedback.node, result.after_learn[name].node, responded)
        if responded != state.node:
            after_any_trial[state.node] = new
        elif new != state.node:
            after_feedback[state.node] = new

    outputs = []
    for name in quantities:
        if name in before:
            output = before[name]
        elif name in result.after_respond:
            output = result.after_respond[name]
        elif name in result.after_learn:
            output = np.where(has_feedback, result.after_learn[name], np.nan)
        else:
            output = reader.shaped(np.nan, model.axes_of(name))
        outputs.append(_output(output))

    likelihood = graph.ONE
    if not quantities:
        chosen = reader.read("outcome_numbers") == Symbol(RESPONSE)
        likelihood = graph.where(wanted.node, result.choice.likelihood(chosen, Symbol(LAPSE)).node, graph.ONE)

    return Program(
        outcomes=reader.arrays.length(OUTCOME),
        cues=reader.cues().node,
        first_values={before[name].node: value.node for name, value in first.items()},
        after_feedback=after_feedback,
        after_any_trial=after_any_trial,
        has_feedback=has_feedback.node,
        wanted=wanted.node,
        outputs=tuple(outputs),
        likelihood=likelihood,
        unusable=graph.where(result.choice.usable.node, graph.ZERO, wanted.node),
        bounded=tuple(before[name].node for name in model.bounded if name in before),
    )


def _output(array: Array) -> tuple[Node, tuple[str, ...]]:
    return array.node, _axis_names(array)


def _axis_names(array: Symbol) -> tuple[str, ...]:
    return tuple(axis.name for axis in array.axes if axis)
