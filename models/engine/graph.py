"""A trial's arithmetic as a graph of operations, each on single numbers that vary along named axes.

The functions that make nodes also simplify them: they work out constants, and drop what a zero or a one settles.
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np

from ..core.fingerprint import fingerprint
from ..core.quantities import CUE, DIMENSION, EXEMPLAR, SUBSET

CUE_AXES = (CUE, "second cue", "third cue")
"""The names of an array's axes over cues. A cues x cues matrix has two, and the product of two such needs three."""
LOOPED = (SUBSET, DIMENSION, *CUE_AXES, EXEMPLAR)
"""The axes that become loops, outermost first. Outcomes are few, so they are written out one by one."""

LOG_OF_ZERO = -1e300
"""This is finite, so that a power needs no special case for zero to the power zero."""

INPUTS = ("fixed", "parameter", "person", "trial", "state")
"""The kinds of node that are read and not worked out, named for what they vary with."""
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "absolute": np.absolute,
    "sqrt": np.sqrt,
    "exp2": np.exp2,
    "log2": lambda x: np.maximum(np.log2(x), LOG_OF_ZERO),
}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
NEUTRAL = {"add": 0.0, "multiply": 1.0, "maximum": -np.inf, "minimum": np.inf}
"""For each operation whose arguments can be swapped, the argument that leaves the other as it is."""
_NEUTRAL_ON_THE_RIGHT = NEUTRAL | {"subtract": 0.0, "divide": 1.0}


class Node:
    """One operation. Two nodes are equal if they compute the same thing in the same way.

    Attributes
    ----------
    op : one of `ARITHMETIC` or `INPUTS`; ``copy``; or the name of the function below that made the node
    args : the nodes that it is worked out from
    axes : those along which its value varies
    detail : whatever else defines it, such as a constant's value, or an input's name and the order of its axes
    """

    __slots__ = ("args", "axes", "detail", "key", "op")

    def __init__(self, op: str, args: tuple["Node", ...], axes: frozenset[str], detail: Any = None) -> None:
        self.op = op
        self.args = args
        self.axes = axes
        self.detail = detail
        # Comparing keys spares a walk through both graphs. A model has thousands of nodes, so this has to be quick.
        argument_keys = b"".join([arg.key for arg in args])
        self.key = blake2b(f"{op}{detail}".encode() + argument_keys, digest_size=16).digest()

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.key == other.key

    @property
    def loops(self) -> tuple[str, ...]:
        """Those of its axes that become loops, outermost first."""
        return tuple(axis for axis in LOOPED if axis in self.axes)


@lru_cache(maxsize=1024)
def constant(value: float) -> Node:
    """Make the node of a number that is known now."""
    return Node("constant", (), frozenset(), float(value) + 0.0)  # adding zero turns -0.0 into 0.0


ZERO = constant(0)
ONE = constant(1)


def source(kind: str, name: str, axes: tuple[str, ...]) -> Node:
    """Make the node of an input. `kind` is one of `INPUTS`."""
    return Node(kind, (), frozenset(axes), (name, axes))


def apply(op: str, a: Node, b: Node | None = None) -> Node:
    """Apply an operation of `ARITHMETIC` to one node or two."""
    args = (a,) if b is None else (a, b)
    if all(arg.op == "constant" for arg in args):
        with np.errstate(all="ignore"):
            return constant(ARITHMETIC[op](*[arg.detail for arg in args]))
    if b is None:
        return Node(op, args, a.axes)
    if a.op == "constant" and op in NEUTRAL:
        a, b = b, a
    if b.op == "constant" and b.detail == _NEUTRAL_ON_THE_RIGHT[op]:
        return a
    if (op == "multiply" and b == ZERO) or (op == "divide" and a == ZERO):
        return ZERO
    return Node(op, (a, b), a.axes | b.axes)


def select(test: str, a: Node, b: Node, yes: Node = ONE, no: Node = ZERO) -> Node:
    """Give `yes` where ``a test b`` holds, and `no` elsewhere. `test` is one of `COMPARISONS`."""
    if a.op == b.op == "constant":
        return yes if COMPARISONS[test](a.detail, b.detail) else no
    if yes == no:
        return yes
    return Node("select", (a, b, yes, no), a.axes | b.axes | yes.axes | no.axes, test)


def where(condition: Node, yes: Node, no: Node) -> Node:
    """Give `yes` where the condition is not zero, and `no` elsewhere."""
    is_comparison = condition.op == "select" and condition.args[2:] == (ONE, ZERO)
    if is_comparison:
        return select(condition.detail, condition.args[0], condition.args[1], yes, no)
    return select("!=", condition, ZERO, yes, no)


def reduce(op: str, node: Node, axis: str) -> Node:
    """Combine a node's values along an axis, by an operation of `NEUTRAL`."""
    if node == ZERO or (axis not in node.axes and op in ("maximum", "minimum")):
        return node
    return Node("reduce", (node,), node.axes - {axis}, (op, axis))


def pool(node: Node) -> Node:
    """Add up a node's values over the cues of each dimension."""
    return Node("pool", (node,), node.axes - {CUE} | {DIMENSION})


def spread(node: Node) -> Node:
    """Give each cue the value of its dimension."""
    return Node("spread", (node,), node.axes - {DIMENSION} | {CUE})


def rename(node: Node, new_names: Mapping[str, str]) -> Node:
    """Give the same values along other `CUE_AXES`, as when a vector is lined up with a matrix's columns."""
    renamed = {old: new for old, new in new_names.items() if old in node.axes and old != new}
    if not renamed:
        return node
    axes = frozenset(renamed.get(axis, axis) for axis in node.axes)
    return Node("rename", (node,), axes, tuple(sorted(renamed.items())))


def in_order(roots: Iterable[Node]) -> list[Node]:
    """List every node that the roots need, each after its arguments."""
    done: dict[Node, None] = {}  # a set that keeps its order
    waiting = list(roots)[::-1]
    while waiting:
        missing = [arg for arg in waiting[-1].args if arg not in done]
        if missing:
            waiting += missing[::-1]
        else:
            done[waiting.pop()] = None
    return list(done)


def where_absent(nodes: list[Node], cues: Node) -> dict[Node, Node]:
    """Find what each node comes to at a cue that is absent: its own equation, with zero for the cue."""
    absent: dict[Node, Node] = {}
    for node in nodes:
        args = [absent[arg] for arg in node.args]
        if node == cues:
            absent[node] = ZERO
        elif CUE not in node.axes or not args or node.op in ("spread", "rename"):
            absent[node] = node
        elif node.op == "select":
            absent[node] = select(node.detail, *args)
        elif node.op == "reduce":
            op, axis = node.detail
            absent[node] = reduce(op, args[0], axis)
        elif node.op == "copy":
            absent[node] = args[0]
        else:
            absent[node] = apply(node.op, *args)
    return absent


@dataclass(frozen=True)
class Program:
    """All that is computed for one learner, which is one person with one set of parameters.

    Attributes
    ----------
    outcomes : how many there are
    cues : the trial's inputs
    first_values : each state's value before the first trial
    after_feedback : the new value of each state that changes only on trials with feedback
    after_any_trial : the new value of each other state that changes
    has_feedback : 1 on a trial with feedback
    wanted : 1 on a trial whose `outputs`, `likelihood` and `unusable` are asked for
    outputs : each with the order of its axes; if there are none, the likelihood is what is wanted
    likelihood : the probability of the person's response
    unusable : 1 where the model gave no usable probabilities
    bounded : the states whose growth shows that learning has diverged
    """

    outcomes: int
    cues: Node
    first_values: dict[Node, Node]
    after_feedback: dict[Node, Node]
    after_any_trial: dict[Node, Node]
    has_feedback: Node
    wanted: Node
    outputs: tuple[tuple[Node, tuple[str, ...]], ...]
    likelihood: Node
    unusable: Node
    bounded: tuple[Node, ...]

    @property
    def key(self) -> str:
        """A digest of its operations. Compiled code is kept under this, so no edit can leave old code in use."""
        return fingerprint(_with_keys_for_nodes(vars(self)))


def _with_keys_for_nodes(part: Any) -> Any:
    if isinstance(part, dict):
        part = tuple(part.items())
    if isinstance(part, tuple):
        return [_with_keys_for_nodes(member) for member in part]
    return part.key if isinstance(part, Node) else part
