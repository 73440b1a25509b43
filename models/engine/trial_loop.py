"""The compiler's third stage: write the one loop over learners and trials that every compiled model runs in.

A learner is one person with one parameter set. Learners are numbered person by person and taken a vector
at a time. So with many sets the lanes share a person: they read one trial, and skip the same absent cues.
"""

import math
from collections.abc import Sequence

from llvmlite import ir

from ..core.quantities import DIVERGED, OUTCOME
from .graph import LOOPED, Node
from .kernel_plan import KernelPlan
from .operation_writer import OperationWriter, by_outcome
from .vector_builder import FLOAT, INTEGER, POINTER, Value, VectorBuilder

FUNCTION_NAME = "kernel"
NUMBERS = (*LOOPED, "cues_in_dimension", "learners", "sets", "trials", "summing")
"""The integers that the kernel's second argument lists. An axis's name stands for its length."""
_TRIALS_PER_LOG = 16
"""Likelihoods are multiplied up before a logarithm is taken. So few cannot underflow, as each has a floor."""
_FLOAT_BYTES = 8


def arrays_of(plan: KernelPlan) -> list[object]:
    """List the arrays whose addresses are in the kernel's first argument."""
    inputs = [node for node in plan.inputs if node.op != "state"]
    others = ["dimension_of", "present", "outputs", "cells", "sums", "log_likelihood", "diverged", "stop"]
    if plan.skips_repeats:
        others += ["first_alike", "trial_likelihoods"]
    return [*inputs, *plan.table_widths, *others]


def write_kernel(plan: KernelPlan, lanes: int) -> str:
    """Write the whole kernel, as the text of an LLVM module."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [POINTER, POINTER]), FUNCTION_NAME)
    builder = VectorBuilder(function.append_basic_block(), lanes)
    arrays, numbers = function.args
    arguments = {name: builder.read(arrays, index, POINTER) for index, name in enumerate(arrays_of(plan))}
    arguments |= {name: builder.read(numbers, index, INTEGER) for index, name in enumerate(NUMBERS)}
    groups = builder.sdiv(builder.add(arguments["learners"], INTEGER(lanes - 1)), INTEGER(lanes))
    with builder.loop(groups) as group:
        _LaneGroup(builder, plan, arguments, group).write_session()
    builder.ret_void()
    return str(module)


class _LaneGroup:
    """Writes the instructions for the learners that share a vector. Lanes beyond the last learner repeat it."""

    def __init__(self, builder: VectorBuilder, plan: KernelPlan, arguments: dict[object, Value], group: Value) -> None:
        self.builder = builder
        self.plan = plan
        self.program = plan.program
        self.arguments = arguments
        self.operations = OperationWriter(builder, plan, arguments)

        self.first_learner = builder.mul(group, INTEGER(builder.lanes))
        last_learner = builder.sub(arguments["learners"], INTEGER(1))
        self.lanes_in_use = builder.lesser(builder.lanes, builder.sub(arguments["learners"], self.first_learner))
        self.learners = [builder.lesser(self._learner_in(INTEGER(lane)), last_learner) for lane in range(builder.lanes)]
        self.people = [builder.sdiv(learner, arguments["sets"]) for learner in self.learners]
        self.is_one_person = builder.icmp_signed("==", self.people[0], self.people[-1])

        self.log_likelihood = builder.address(arguments["log_likelihood"], self.first_learner)
        self.diverged = builder.address(arguments["diverged"], self.first_learner)
        with builder.goto_entry_block():
            self.likelihood_product = builder.alloca(builder.vector)

    def write_session(self) -> None:
        self._read_inputs("parameter", self.learners)
        self._read_inputs("person", self.people)
        self.operations.run_stage("start")
        self.operations.update_states(self.plan.first_values)
        self.builder.store(self.builder.floats(1), self.likelihood_product)
        with self.builder.loop(self.arguments["trials"]) as trial:
            self._return_if_stopped()
            if self.plan.skips_repeats:
                self._write_trial_unless_repeated(trial)
            else:
                self._write_trial(trial)
            if not self.program.outputs:
                self._take_log_if_due(trial)
        self._add_product_to_log_likelihood()
        self._note_divergence()

    def _return_if_stopped(self) -> None:
        """Another thread sets ``stop`` when the user presses Ctrl-C."""
        builder = self.builder
        stop = builder.load_atomic(self.arguments["stop"], "monotonic", align=_FLOAT_BYTES, typ=INTEGER)
        with builder.if_then(builder.icmp_signed("!=", stop, INTEGER(0)), likely=False):
            builder.ret_void()

    def _write_trial_unless_repeated(self, trial: Value) -> None:
        """If the lanes share a person, a trial that repeats an earlier one takes its likelihood from that one."""
        builder = self.builder
        first_alike = builder.read(self.arguments["first_alike"], self._row_of(self.people[0], trial), INTEGER)
        is_repeat = builder.and_(self.is_one_person, builder.icmp_signed("<", first_alike, trial))
        with builder.if_else(is_repeat) as (repeated, new):
            with repeated:
                self._multiply_product(builder.load(self._kept_likelihood(first_alike), typ=builder.vector))
            with new:
                builder.store(builder.floats(1), self._kept_likelihood(trial))  # in case the trial is not scored
                self._write_trial(trial)

    def _write_trial(self, trial: Value) -> None:
        builder = self.builder
        operations = self.operations
        with builder.if_else(self.is_one_person) as (one_person, several_people):
            with one_person:
                self._read_inputs("trial", [self._row_of(self.people[0], trial)])
            with several_people:
                self._read_inputs("trial", [self._row_of(person, trial) for person in self.people])
        operations.run_stage("input")
        operations.list_present_cues()
        operations.run_stage("trial")

        with builder.if_then(builder.in_any_lane(self._scalar(self.program.wanted))):
            operations.run_stage("choice")
            self._add_to(self.diverged, self._scalar(self.program.unusable))
            if self.program.outputs:
                self._return_outputs(trial)
            else:
                self._score(trial)

        with builder.if_then(builder.in_any_lane(self._scalar(self.program.has_feedback))):
            operations.run_stage("feedback")
            operations.update_states(self.plan.after_feedback)
        operations.update_states(self.plan.after_any_trial)

    def _read_inputs(self, kind: str, rows: Sequence[Value]) -> None:
        """Copy the inputs of one kind into the lanes. There is a row for each lane, or one row for all."""
        builder = self.builder
        operations = self.operations
        for node in self.plan.inputs:
            if node.op != kind:
                continue
            _, axes = node.detail
            row_starts = [
                builder.address(self.arguments[node], builder.mul(row, operations.size(axes))) for row in rows
            ]
            with operations.loops(node.loops) as position:
                indices = operations.flat_indices(axes, position)
                for index, address in zip(indices, operations.addresses(node, position), strict=True):
                    vector = builder.in_every_lane(builder.read(row_starts[0], index))
                    for lane in range(1, len(rows)):
                        vector = builder.insert_element(vector, builder.read(row_starts[lane], index), INTEGER(lane))
                    builder.store(vector, address)

    def _return_outputs(self, trial: Value) -> None:
        """Lay the trial's outputs side by side in ``outputs``, and then add them up or list them in ``sums``."""
        builder = self.builder
        operations = self.operations
        count = INTEGER(0)
        for node, axes in self.program.outputs:
            with operations.loops([axis for axis in LOOPED if axis in axes]) as position:
                values = operations.value(node, position)
                for value, index in by_outcome(values, operations.flat_indices(axes, position)):
                    builder.store(
                        value, builder.address(self.arguments["outputs"], builder.add(count, index), builder.vector)
                    )
            count = builder.add(count, operations.size(axes))
        if all(axes == (OUTCOME,) for _, axes in self.program.outputs):  # a count that is known now needs no loop
            count = len(self.program.outputs) * self.program.outcomes
        with builder.if_else(builder.icmp_signed("!=", self.arguments["summing"], INTEGER(0))) as (summing, listing):
            with summing:
                self._sum_outputs(trial, count)
            with listing:
                self._list_outputs(trial, count)

    def _list_outputs(self, trial: Value, count: Value) -> None:
        """Copy each output to ``sums[cells[person, trial], output]``. There is one set, so a learner is a person."""
        builder = self.builder
        with builder.loop(self.lanes_in_use) as lane:
            row = builder.read(self.arguments["cells"], self._row_of(self._learner_in(lane), trial), INTEGER)
            with builder.if_then(builder.icmp_signed(">=", row, INTEGER(0))):
                row_start = builder.address(self.arguments["sums"], builder.flat_index(row, count))
                for output in builder.indices(count):
                    value = builder.read(self.arguments["outputs"], builder.flat_index(output, builder.lanes, lane))
                    builder.store(value, builder.address(row_start, output))

    def _sum_outputs(self, trial: Value, count: Value) -> None:
        """Add each output to ``sums[cells[person, trial, output], set]``: all lanes at once, if they share a person."""
        builder = self.builder
        all_in_use = builder.icmp_signed("==", self.lanes_in_use, INTEGER(builder.lanes))
        with builder.if_else(builder.and_(self.is_one_person, all_in_use)) as (all_at_once, one_by_one):
            with all_at_once:
                self._sum_from_lane(INTEGER(0), self.people[0], builder.vector, trial, count)
            with one_by_one, builder.loop(self.lanes_in_use) as lane:
                person = builder.sdiv(self._learner_in(lane), self.arguments["sets"])
                self._sum_from_lane(lane, person, FLOAT, trial, count)

    def _sum_from_lane(self, lane: Value, person: Value, kind: ir.Type, trial: Value, count: Value) -> None:
        """Add up the outputs of one lane or, if `kind` is a vector, of all the lanes from it on."""
        builder = self.builder
        sets = self.arguments["sets"]
        own_set = builder.sub(self._learner_in(lane), builder.mul(person, sets))
        first_cell = builder.flat_index(self._row_of(person, trial), count)
        cells = builder.address(self.arguments["cells"], first_cell, INTEGER)
        for output in builder.indices(count):
            cell = builder.read(cells, output, INTEGER)
            with builder.if_then(builder.icmp_signed(">=", cell, INTEGER(0))):
                address = builder.address(self.arguments["outputs"], builder.flat_index(output, builder.lanes, lane))
                value = builder.load(address, typ=kind, align=_FLOAT_BYTES)
                self._add_to(builder.address(self.arguments["sums"], builder.flat_index(cell, sets, own_set)), value)

    def _score(self, trial: Value) -> None:
        likelihood = self._scalar(self.program.likelihood)
        self._multiply_product(likelihood)
        if self.plan.skips_repeats:
            self.builder.store(likelihood, self._kept_likelihood(trial))

    def _kept_likelihood(self, trial: Value) -> Value:
        """Give the address at which a trial's likelihood is kept for the trials that repeat it."""
        return self.builder.address(self.arguments["trial_likelihoods"], trial, self.builder.vector)

    def _multiply_product(self, likelihood: Value) -> None:
        product = self.builder.fmul(self.builder.load(self.likelihood_product), likelihood)
        self.builder.store(product, self.likelihood_product)

    def _take_log_if_due(self, trial: Value) -> None:
        builder = self.builder
        log_is_due = builder.icmp_signed("==", builder.urem(trial, INTEGER(_TRIALS_PER_LOG)), INTEGER(0))
        with builder.if_then(log_is_due):
            self._add_product_to_log_likelihood()

    def _add_product_to_log_likelihood(self) -> None:
        log2 = self.builder.apply("log2", self.builder.load(self.likelihood_product))
        self._add_to(self.log_likelihood, self.builder.fmul(log2, self.builder.floats(math.log(2))))
        self.builder.store(self.builder.floats(1), self.likelihood_product)

    def _note_divergence(self) -> None:
        """Count the entries of the bounded states that have ended up huge, or NaN."""
        builder = self.builder
        for state in self.program.bounded:
            with self.operations.loops(state.loops) as position:
                for value in self.operations.value(state, position):
                    is_small = builder.compare("<", builder.apply("absolute", value), builder.floats(DIVERGED))
                    self._add_to(self.diverged, builder.select(is_small, builder.floats(0), builder.floats(1)))

    def _add_to(self, address: Value, value: Value) -> None:
        total = self.builder.load(address, typ=value.type, align=_FLOAT_BYTES)
        self.builder.store(self.builder.fadd(total, value), address, align=_FLOAT_BYTES)

    def _learner_in(self, lane: Value) -> Value:
        return self.builder.add(self.first_learner, lane)

    def _row_of(self, person: Value, trial: Value) -> Value:
        """Give the row of a person's trial, in an array that is people x trials x anything."""
        return self.builder.flat_index(person, self.arguments["trials"], trial)

    def _scalar(self, node: Node) -> Value:
        """Give the value of a node that has no axes."""
        return self.operations.value(node, {})[0]
