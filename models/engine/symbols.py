"""Stand-ins for NumPy arrays, which note what is done to them. What they cannot note raises `NotCompiled`."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..core.quantities import CUE
from . import graph
from .elementwise import BITWISE, ELEMENTWISE, GIVING_TRUTH
from .graph import ONE, ZERO, Node
from .shapes import NamedAxis, NotCompiled, Shape, broadcast, kinds_of, lined_up, with_distinct_names

ARRAY_FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}
"""For each of NumPy's functions that compiles and is not elementwise, what is called in its place.

`array_functions` fills this in.
"""
CUE_COUNT: ContextVar[int | None] = ContextVar("cue_count", default=None)
"""The number of cues while a model is being recorded, by which ``np.eye(n)`` is known to be cues x cues."""


class Symbol(NDArrayOperatorsMixin):
    """A stand-in for an array. Its methods mean what they do in NumPy.

    Attributes
    ----------
    node : how its values are worked out
    axes : its shape
    is_boolean : whether NumPy would hold truth values here. The graph holds those as 0 and 1.
    """

    def __init__(self, node: Node, axes: Shape = (), is_boolean: bool = False) -> None:
        self.node = node
        self.axes = axes
        self.is_boolean = is_boolean

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        """NumPy calls this for every operator and elementwise function."""
        name = ufunc.__name__
        if method != "__call__":
            raise NotCompiled(f"np.{name}.{method}")
        if options or (name not in ELEMENTWISE and name != "matmul"):
            raise NotCompiled(f"np.{name}")
        result = _apply_ufunc(name, [as_symbol(value) for value in inputs])
        if out is None:
            return result
        (target,) = out
        if isinstance(target, Symbol) and not target.axes:  # NumPy's scalars never change in place
            return result
        target[...] = result
        return target

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        """NumPy calls this for its other functions."""
        if function not in ARRAY_FUNCTIONS:
            raise NotCompiled(f"np.{function.__name__}")
        return ARRAY_FUNCTIONS[function](as_symbol(args[0]), *args[1:], **options)

    def __getitem__(self, index: Any) -> "Symbol":
        remaining = list(self.axes)
        axes = []
        for part in index if isinstance(index, tuple) else (index,):
            if part is None:
                axes.append(None)
            elif isinstance(part, slice) and part == slice(None):
                axes.append(remaining.pop(0))
            else:
                raise NotCompiled("an index other than : or None")
        return _SymbolView(self, (*axes, *remaining))

    def __setitem__(self, index: Any, value: Any) -> None:
        if index is not Ellipsis and self[index].axes != self.axes:
            raise NotCompiled("assignment to a part of an array")
        if isinstance(value, np.ndarray) and value.shape == self._lengths() and np.all(value == value.flat[0]):
            value = value.flat[0]  # such as np.zeros((cues, outcomes))
        value = as_symbol(value)
        if kinds_of(broadcast([self.axes, value.axes])) != kinds_of(self.axes):
            raise NotCompiled("assignment to a part of an array")
        self.node = lined_up(value.node, value.axes, self.axes)

    def __bool__(self) -> bool:
        raise NotCompiled("a choice by if, and, or, max or min; np.where and np.maximum compile")

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, *args: Any, **options: Any) -> np.ndarray:
        raise NotCompiled("conversion to an ordinary array")

    @property
    def T(self) -> "Symbol":
        return _SymbolView(self, self.axes[::-1])

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @property
    def shape(self) -> tuple[int, ...]:
        lengths = self._lengths()
        if lengths is None:
            raise NotCompiled("the length of an axis in which people differ; .size and np.zeros_like compile")
        return lengths

    @property
    def size(self) -> Any:
        lengths = self._lengths()
        return Symbol(ONE, self.axes).sum() if lengths is None else math.prod(lengths)

    def copy(self) -> "Symbol":
        return Symbol(self.node, self.axes, self.is_boolean)

    def astype(self, kind: type) -> "Symbol":
        if kind is not float:
            raise NotCompiled("astype, other than to float")
        return Symbol(self.node, self.axes)

    def dot(self, other: Any) -> "Symbol":
        other = as_symbol(other)
        return self @ other if self.ndim and other.ndim else self * other

    def sum(self, axis: int | None = None, *, keepdims: bool = False) -> "Symbol":
        return self._reduced("add", axis, keepdims)

    def prod(self, axis: int | None = None, *, keepdims: bool = False) -> "Symbol":
        return self._reduced("multiply", axis, keepdims)

    def max(self, axis: int | None = None, *, keepdims: bool = False) -> "Symbol":
        return self._reduced("maximum", axis, keepdims)

    def min(self, axis: int | None = None, *, keepdims: bool = False) -> "Symbol":
        return self._reduced("minimum", axis, keepdims)

    def mean(self, axis: int | None = None, *, keepdims: bool = False) -> "Symbol":
        count = Symbol(ONE, self.axes).sum(axis, keepdims=keepdims)
        return self.sum(axis, keepdims=keepdims) / count

    def any(self, axis: int | None = None, *, keepdims: bool = False) -> "Symbol":
        return (self != 0).sum(axis, keepdims=keepdims) > 0

    def all(self, axis: int | None = None, *, keepdims: bool = False) -> "Symbol":
        return (self == 0).sum(axis, keepdims=keepdims) == 0

    def clip(self, min: Any = None, max: Any = None) -> Any:
        raised: Any = self.copy() if min is None else np.maximum(self, min)
        return raised if max is None else np.minimum(raised, max)

    def _lengths(self) -> tuple[int, ...] | None:
        lengths = []
        for axis in self.axes:
            length = axis.length if axis else 1
            if length is None:
                return None
            lengths.append(length)
        return tuple(lengths)

    def _reduced(self, op: str, position: int | None, keepdims: bool) -> "Symbol":
        positions = range(self.ndim)
        reduced = positions if position is None else [positions[position]]
        node = self.node
        remaining = []
        for at, axis in enumerate(self.axes):
            if at not in reduced:
                remaining.append(axis)
                continue
            if keepdims:
                remaining.append(None)
            if axis and axis.in_use:
                node = graph.where(axis.in_use, node, graph.constant(graph.NEUTRAL[op]))
            if axis:
                node = graph.reduce(op, node, axis.name)
        return Symbol(node, tuple(remaining), self.is_boolean and op in ("maximum", "minimum"))


class _SymbolView(Symbol):
    """The same numbers in another shape. As in NumPy, a change to one changes the other."""

    def __init__(self, base: Symbol, axes: Shape) -> None:
        self.base = base if base.axes else base.copy()
        self.axes = axes
        self.is_boolean = base.is_boolean

    @property
    def node(self) -> Node:
        return self.base.node

    @node.setter
    def node(self, node: Node) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        self.base.node = node


def as_symbol(value: Any) -> Symbol:
    """Make a stand-in for a number, or for a cues x cues matrix with one value on its diagonal and one off it."""
    if isinstance(value, Symbol):
        return value
    if isinstance(value, float | int) or not np.ndim(value):
        return Symbol(graph.constant(float(value)), is_boolean=isinstance(value, bool | np.bool_))
    count = CUE_COUNT.get()
    if count and isinstance(value, np.ndarray) and value.shape == (count, count) and value.dtype != bool:
        diagonal = value.flat[0]
        elsewhere = value.flat[value.size - 2]
        if np.array_equal(value, np.where(np.eye(count), diagonal, elsewhere)):
            identity = identity_matrix(NamedAxis(CUE, count))
            return elementwise(graph.where, [identity, as_symbol(diagonal), as_symbol(elsewhere)], is_boolean=False)
    raise NotCompiled("an array that does not come from the trial or the model's state")


def identity_matrix(cues: NamedAxis) -> Symbol:
    """Make the cues x cues matrix that has 1 on its diagonal."""
    row = graph.source("fixed", "cue_numbers", (CUE,))
    column = graph.rename(row, {CUE: graph.CUE_AXES[1]})
    return Symbol(graph.select("==", row, column, ONE, ZERO), with_distinct_names([cues, cues]))


def elementwise(make_node: Callable[..., Node], args: list[Symbol], is_boolean: bool) -> Symbol:
    """Broadcast the arguments against each other, and combine their nodes with `make_node`."""
    shape = broadcast([arg.axes for arg in args])
    nodes = [lined_up(arg.node, arg.axes, shape) for arg in args]
    return Symbol(make_node(*nodes), shape, is_boolean)


def _apply_ufunc(name: str, args: list[Symbol]) -> Symbol:
    all_boolean = all(arg.is_boolean for arg in args)
    if all_boolean and name in ("add", "matmul"):
        raise NotCompiled("+ or @ between truth values")
    if not all_boolean and name in BITWISE:
        raise NotCompiled("& | or ~ between numbers")
    if name == "matmul":
        return _matrix_product(*args)
    stays_boolean = all_boolean and name in ("multiply", "maximum", "minimum")
    return elementwise(ELEMENTWISE[name], args, name in GIVING_TRUTH or stays_boolean)


def _matrix_product(a: Symbol, b: Symbol) -> Symbol:
    if a.ndim not in (1, 2) or b.ndim not in (1, 2):
        raise NotCompiled("@ on anything but vectors and matrices")
    if b.ndim == 1:
        return (a * b).sum(axis=-1)
    columns = a[:, None] if a.ndim == 1 else a[:, :, None]
    return (columns * b).sum(axis=-2)
