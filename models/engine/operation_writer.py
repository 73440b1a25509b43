"""Writing the instructions for a plan's operations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial, reduce

from ..core.quantities import CUE, DIMENSION, OUTCOME
from .graph import NEUTRAL, Node
from .kernel_plan import KernelPlan
from .vector_builder import INTEGER, Value, VectorBuilder

Position = Mapping[str, Value]
"""The index that each enclosing loop has reached."""
PerOutcome = list[Value]
"""A node's value at one position: a vector for each outcome or, if it does not vary with the outcome, one for all."""


class OperationWriter:
    """Writes the instructions that work out nodes, and that store and load their values.

    `arguments` holds the kernel's arguments: the axes' lengths by name, the tables by their loops, and the inputs by
    their nodes.
    """

    def __init__(self, builder: VectorBuilder, plan: KernelPlan, arguments: Mapping[object, Value]) -> None:
        self.builder = builder
        self.plan = plan
        self.arguments = arguments
        self.outcomes = plan.program.outcomes
        self._in_registers: dict[Node, PerOutcome] = {}
        self._present_count: Value = None

    def run_stage(self, stage: str) -> None:
        """Work out and store the nodes of one stage."""
        for node in self.plan.steps[stage]:
            if node.loops:
                self._fill(target=node, node=node, find=self._work_out)
            else:
                self._in_registers[node] = self._work_out(node, {})

    def update_states(self, new_values: Mapping[Node, Node]) -> None:
        """Overwrite each state with its new value."""
        for state, new_value in new_values.items():
            self._fill(state, new_value, self.value if new_value in self.plan.stored else self._work_out)

    def list_present_cues(self) -> None:
        """List the cues that any lane has on this trial. Loops then skip the others, wherever that changes nothing."""
        builder = self.builder

        def note_if_present(cue: Value, carried: list[Value]) -> list[Value]:
            (count,) = carried
            builder.store(cue, builder.address(self.arguments["present"], count, INTEGER))
            (activation,) = self.value(self.plan.program.cues, {CUE: cue})
            return [builder.add(count, builder.zext(builder.in_any_lane(activation), INTEGER))]

        (self._present_count,) = builder.fold(0, self.arguments[CUE], [INTEGER(0)], note_if_present)

    @contextmanager
    def loops(self, axes: Sequence[str], at_every_cue: bool = True) -> Iterator[Position]:
        """Write nested loops over these axes, around the instructions that are written inside this block."""
        with ExitStack() as stack:
            position = {}
            for axis in axes:
                if axis == CUE and not at_every_cue:
                    position[axis] = self._present_cue(stack.enter_context(self.builder.loop(self._present_count)))
                else:
                    position[axis] = stack.enter_context(self.builder.loop(self.arguments[axis]))
            yield position

    def addresses(self, node: Node, position: Position) -> list[Value]:
        """Find where a stored node's values are kept."""
        builder = self.builder
        (row,) = self.flat_indices(node.loops, position)
        row_offset = builder.mul(row, INTEGER(self.plan.table_widths[node.loops]))
        row_start = builder.address(self.arguments[node.loops], row_offset, builder.vector)
        first = self.plan.columns[node]
        return [
            builder.address(row_start, column, builder.vector) for column in range(first, first + self._count(node))
        ]

    def flat_indices(self, axes: Sequence[str], position: Position) -> list[Value]:
        """Give the position's index in an ordinary array with these axes, once for each outcome if they are one."""
        indices = []
        for outcome in range(self.outcomes if OUTCOME in axes else 1):
            along = {**position, OUTCOME: INTEGER(outcome)}
            index = along[axes[0]] if axes else INTEGER(0)
            for axis in axes[1:]:
                index = self.builder.flat_index(index, self.size([axis]), along[axis])
            indices.append(index)
        return indices

    def size(self, axes: Sequence[str]) -> Value:
        """Give the number of entries in an array with these axes."""
        lengths = [INTEGER(self.outcomes) if axis == OUTCOME else self.arguments[axis] for axis in axes]
        return reduce(self.builder.mul, lengths) if lengths else INTEGER(1)

    def value(self, node: Node, position: Position) -> PerOutcome:
        """Load a node's value if it is stored, and otherwise work it out."""
        if node in self._in_registers:
            return self._in_registers[node]
        if node in self.plan.columns:
            return [self.builder.load(address, typ=self.builder.vector) for address in self.addresses(node, position)]
        return self._work_out(node, position)

    def _fill(self, target: Node, node: Node, find: Callable[[Node, Position], PerOutcome]) -> None:
        """Store the values of `node`, which `find` gives, in the columns of `target`."""
        with self.loops(target.loops, node in self.plan.at_every_cue) as position:
            for value, address in by_outcome(find(node, position), self.addresses(target, position)):
                self.builder.store(value, address)

    def _work_out(self, node: Node, position: Position) -> PerOutcome:
        """Write the instructions for one node's own operation. What its `detail` holds depends on the operation:

        constant : the number
        fixed : the name and the axes of an array that is the same for everyone
        rename : pairs of an axis's old and new names
        reduce : the operation, such as add, and the axis that it runs over
        select : the comparison, such as ==
        """
        builder = self.builder
        match node.op:
            case "constant":
                return [builder.floats(node.detail)]
            case "fixed":
                indices = self.flat_indices(node.detail[1], position)
                return [builder.in_every_lane(builder.read(self.arguments[node], index)) for index in indices]
            case "copy":
                return self.value(node.args[0], position)
            case "rename":
                under_old_names = {old: position[new] for old, new in node.detail}
                return self.value(node.args[0], {**position, **under_old_names})
            case "spread":  # each of a bar's inputs gets the bar's value
                dimension = builder.read(self.arguments["dimension_of"], position[CUE], INTEGER)
                return self.value(node.args[0], {**position, DIMENSION: dimension})
            case "pool":
                return self._pool(node, position)
            case "reduce":
                return self._reduce(node, position)
        operands = by_outcome(*[self.value(arg, position) for arg in node.args])
        if node.op == "select":
            return [builder.select(builder.compare(node.detail, a, b), yes, no) for a, b, yes, no in operands]
        return [builder.apply(node.op, *values) for values in operands]

    def _pool(self, node: Node, position: Position) -> PerOutcome:
        """Add up the inputs that belong to one bar."""
        cues_in_dimension = self.arguments["cues_in_dimension"]
        first = self.builder.mul(position[DIMENSION], cues_in_dimension)
        end = self.builder.add(first, cues_in_dimension)
        return self._accumulate(node, "add", self.builder.floats(0), (first, end), lambda cue: {**position, CUE: cue})

    def _reduce(self, node: Node, position: Position) -> PerOutcome:
        """Take a sum, product or extreme over one axis, and skip the absent cues where the plan allows."""
        builder = self.builder
        op, axis = node.detail
        if axis == OUTCOME:
            values = self.value(node.args[0], position)
            if len(values) == 1:
                values = values * self.outcomes
            return [reduce(partial(builder.apply, op), values)]

        start = builder.floats(NEUTRAL[op])
        if axis != CUE or self.plan.needs_absent_cues(node):
            return self._accumulate(node, op, start, (0, self.arguments[axis]), lambda index: {**position, axis: index})

        if op != "add":  # the cues that are skipped count as one zero
            any_skipped = builder.icmp_signed("<", self._present_count, self.arguments[CUE])
            start = builder.select(any_skipped, builder.floats(0), start)
        present = (0, self._present_count)
        return self._accumulate(node, op, start, present, lambda index: {**position, CUE: self._present_cue(index)})

    def _accumulate(
        self, node: Node, op: str, start: Value, span: tuple[Value, Value], position_at: Callable[[Value], Position]
    ) -> PerOutcome:
        """Combine `start` with the node's argument, at the position of each index in ``range(*span)``."""

        def include(index: Value, totals: PerOutcome) -> PerOutcome:
            values = self.value(node.args[0], position_at(index))
            return [self.builder.apply(op, total, value) for total, value in by_outcome(totals, values)]

        return self.builder.fold(*span, [start] * self._count(node), include)

    def _present_cue(self, index: Value) -> Value:
        return self.builder.read(self.arguments["present"], index, INTEGER)

    def _count(self, node: Node) -> int:
        return self.outcomes if OUTCOME in node.axes else 1


def by_outcome(*lists: list[Value]) -> Iterator[tuple[Value, ...]]:
    """Zip some lists. One that has a single value gives that value for every outcome."""
    longest = max(map(len, lists))
    full = [values * longest if len(values) == 1 else values for values in lists]
    return zip(*full, strict=True)
