"""The compiler's second stage: decide when each operation runs, for which cues, and where its result is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..core.quantities import CUE, OUTCOME
from .graph import INPUTS, ZERO, Node, Program, in_order, where_absent

STAGES = ("start", "input", "trial", "choice", "feedback")
"""When an operation can run. ``start`` comes once for each learner, and the others on each trial, in this order.

``input`` works out the cues. ``choice`` runs only if the trial's choice is wanted, and ``feedback`` only if the trial
has some. ``trial`` holds whatever is always needed, and whatever those two share.
"""


class KernelPlan:
    """How a program will be run.

    Attributes
    ----------
    inputs : the nodes that are read from outside, and the states
    axes : those that are used
    first_values, after_feedback, after_any_trial : as in the program, with each value as a ``copy`` into its state
    stored : the nodes whose values are kept. Any other is worked out inside the loop of the node that uses it.
    steps : for each stage, its stored nodes in order
    at_every_cue : the nodes that are needed at absent cues too
    columns, table_widths : a stored array lives in a table, which has a row for each step of its loops. These give
        each array's first column, and each table's number of columns.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.first_values = _as_copies(program.first_values, "first value")
        self.after_feedback = _as_copies(program.after_feedback, "after feedback")
        self.after_any_trial = _as_copies(program.after_any_trial, "after any trial")
        self._updates = self.after_feedback | self.after_any_trial
        self._results = [*(node for node, _ in program.outputs), program.likelihood, program.unusable]
        self._always_needed = [program.cues, program.has_feedback, program.wanted, *self.after_any_trial.values()]
        roots = [*self.first_values.values(), *self._always_needed, *self._results, *self.after_feedback.values()]
        self._nodes = in_order([*self.first_values, *roots])
        self.inputs = [node for node in self._nodes if node.op in INPUTS]
        self.axes = self._axes_used()

        self._stage = self._assign_stages()
        self.stored = self._worth_storing()
        self._store_updates_that_need_old_values()
        self.steps: dict[str, list[Node]] = {stage: [] for stage in STAGES}
        for node in self._nodes:
            if node in self.stored:
                self.steps[self._stage[node]].append(node)

        self._if_absent = where_absent(self._nodes, program.cues)
        self.at_every_cue: set[Node] = set()
        self._find_what_absent_cues_need()

        self.columns: dict[Node, int] = {}
        self.table_widths: dict[tuple[str, ...], int] = defaultdict(int)
        self._free_columns: dict[frozenset[str], list[int]] = defaultdict(list)
        self._assign_columns()

    @property
    def skips_repeats(self) -> bool:
        """Whether a repeated trial can take the likelihood of the first like it. Only feedback may change the model."""
        return not self.program.outputs and not self.after_any_trial

    def needs_absent_cues(self, node: Node) -> bool:
        """Say whether working out a node takes its arguments' values at the cues that are absent."""
        if node.op == "reduce" and node.detail[1] == CUE:
            return self._if_absent[node.args[0]] != ZERO
        if node.op in ("pool", "rename"):
            return True
        return CUE in node.axes and node in self.at_every_cue

    def _reads(self, node: Node) -> Iterator[Node]:
        """Find the stored nodes and the inputs from which a node is worked out."""
        for arg in node.args:
            if arg in self.stored or arg.op in INPUTS:
                yield arg
            else:
                yield from self._reads(arg)

    def _axes_used(self) -> set[str]:
        used = set()
        for node in self._nodes:
            used |= node.axes
            if node.op == "reduce":
                used.add(node.detail[1])
        for _, axes in self.program.outputs:
            used.update(axes)
        return used

    def _assign_stages(self) -> dict[Node, str]:
        """Run each node as seldom as its uses allow."""
        for_cues = set(in_order([self.program.cues]))
        always = set(in_order(self._always_needed))
        for_choice = set(in_order(self._results))
        for_feedback = set(in_order(self.after_feedback.values()))
        varying: set[Node] = set()
        stage = {}
        for node in self._nodes:
            if node.op in ("trial", "state") or any(arg in varying for arg in node.args):
                varying.add(node)
            if node not in varying:
                stage[node] = "start"
            elif node in for_cues:
                stage[node] = "input"
            elif node in always or (node in for_choice and node in for_feedback):
                stage[node] = "trial"
            elif node in for_feedback:
                stage[node] = "feedback"
            else:
                stage[node] = "choice" if node in for_choice else "start"
        return stage

    def _worth_storing(self) -> set[Node]:
        """Store what would otherwise be worked out twice, or in the wrong stage."""
        uses = Counter(arg for node in self._nodes for arg in node.args)
        uses.update(self._results)
        stored = {self.program.cues}
        for node in self._nodes:
            # A logarithm is stored because two short loops keep the processor busier than one long one. A renamed
            # array is stored because it reads other entries than the one being written, perhaps of the same state.
            if uses[node] > 1 or not node.loops or node.op in ("log2", "rename"):
                stored.add(node)
            for arg in node.args:
                read_repeatedly = node.op == "spread" or not set(node.loops) <= arg.axes
                if read_repeatedly or self._stage[arg] != self._stage[node]:
                    stored.add(arg)
        return {node for node in stored if node.args and node.op != "copy"}

    def _store_updates_that_need_old_values(self) -> None:
        """States are overwritten one by one, so a new value that reads an earlier state is worked out beforehand."""
        overwritten: set[Node] = set()
        for state, new_value in self._updates.items():
            if not overwritten.isdisjoint(self._reads(new_value)):
                self.stored.add(new_value)
            overwritten.add(state)

    def _find_what_absent_cues_need(self) -> None:
        """Most cues are absent on most trials, and most loops can skip them. Find the nodes whose loops cannot."""
        self.at_every_cue.update(node for node in self._nodes if self._stage[node] in ("start", "input"))
        self.at_every_cue.update(self._results)
        for state, new_value in self._updates.items():
            if self._if_absent[new_value] != state:
                self.at_every_cue.add(new_value)
        for node in reversed(self._nodes):
            if self.needs_absent_cues(node):
                self.at_every_cue.update(node.args)

    def _assign_columns(self) -> None:
        """Use a column again once nothing will read it, so that the tables stay in the processor's cache."""
        steps = [node for stage in STAGES[1:] for node in self.steps[stage]]
        last_reader = {read: node for node in steps for read in self._reads(node)}
        never_freed = {self.program.cues, *self.inputs, *self.steps["start"]}
        for node in (*self._results, *self._updates.values()):
            never_freed.add(node)
            never_freed.update(self._reads(node))

        for node in (*self.inputs, *self.steps["start"]):
            self._give_columns(node)
        for node in steps:
            self._give_columns(node)
            for read in dict.fromkeys(self._reads(node)):
                if last_reader[read] == node and read.loops and read not in never_freed:
                    self._free_columns[read.axes].append(self.columns[read])

    def _give_columns(self, node: Node) -> None:
        """A fixed input is read where it lies, and a worked-out node with no loops stays in a register."""
        if self._free_columns[node.axes]:
            self.columns[node] = self._free_columns[node.axes].pop()
        elif node.op != "fixed" and (node.loops or node.op in INPUTS):
            self.columns[node] = self.table_widths[node.loops]
            self.table_widths[node.loops] += self.program.outcomes if OUTCOME in node.axes else 1


def _as_copies(values: dict[Node, Node], when: str) -> dict[Node, Node]:
    """Give each new value a node of its own, which has all its state's axes, even if two states get the same value."""
    return {state: Node("copy", (value,), state.axes, (state.detail, when)) for state, value in values.items()}
