"""NumPy's broadcasting, for arrays whose axes have names.

NumPy lines up axes by their position, and the graph by their name. This file translates between the two.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.quantities import CUE
from . import graph
from .graph import CUE_AXES, Node


class NotCompiled(Exception):
    """A step uses something that the compiler does not know. It may well be valid NumPy."""


class NamedAxis(NamedTuple):
    """One axis of a stand-in for an array.

    Attributes
    ----------
    name : its name in the graph
    length : None if the compiled code has to serve any length
    in_use : where people differ in its length, this is 1 at a person's own entries
    """

    name: str
    length: int | None = None
    in_use: Node | None = None

    @property
    def kind(self) -> str:
        """What it ranges over."""
        return CUE if self.name in CUE_AXES else self.name


Shape = tuple[NamedAxis | None, ...]
"""None stands for an axis of length one."""


def broadcast(shapes: Sequence[Shape]) -> Shape:
    """Give the shape of an elementwise operation's result."""
    combined: list[NamedAxis | None] = [None] * max(map(len, shapes))
    for shape in shapes:
        for position, axis in enumerate(shape, start=len(combined) - len(shape)):
            other = combined[position]
            if axis and other and axis.kind != other.kind:
                raise NotCompiled(f"an array over {other.kind}s lined up with one over {axis.kind}s")
            combined[position] = other or axis
    return with_distinct_names(combined)


def with_distinct_names(axes: Sequence[NamedAxis | None]) -> Shape:
    """Name the axes over cues from left to right. No other kind of axis can come twice."""
    named = []
    taken = set()
    for axis in axes:
        if axis:
            candidates = CUE_AXES if axis.kind == CUE else (axis.name,)
            free = [name for name in candidates if name not in taken]
            if not free:
                raise NotCompiled(f"an array with too many axes over {axis.kind}s")
            if axis.name != free[0]:
                axis = axis._replace(name=free[0])
            taken.add(axis.name)
        named.append(axis)
    return tuple(named)


def lined_up(node: Node, shape: Shape, target: Shape) -> Node:
    """Give the node of an array of this `shape`, with the names of the axes that it meets in `target`."""
    if not shape or shape == target:
        return node
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return graph.rename(node, {own.name: other.name for own, other in pairs if own and other})


def kinds_of(shape: Shape) -> list[str | None]:
    """List what each axis ranges over."""
    return [axis.kind if axis else None for axis in shape]
