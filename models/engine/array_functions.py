"""The functions of NumPy and SciPy that compile and are not elementwise, each written for stand-ins."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..core.outside_variables import variables_of
from ..core.quantities import CUE
from . import graph
from .graph import ONE, ZERO
from .shapes import NotCompiled, kinds_of
from .symbols import ARRAY_FUNCTIONS, Symbol, as_symbol, elementwise, identity_matrix

_SUBSTITUTING = threading.RLock()


def _where(condition: Symbol, yes: Any, no: Any) -> Symbol:
    yes = as_symbol(yes)
    no = as_symbol(no)
    return elementwise(graph.where, [condition, yes, no], yes.is_boolean and no.is_boolean)


def _outer(a: Symbol, b: Any) -> Symbol:
    if a.ndim != 1 or as_symbol(b).ndim != 1:
        raise NotCompiled("np.outer on anything but vectors")
    return a[:, None] * b


def _expand_dims(array: Symbol, axis: int) -> Symbol:
    position = range(array.ndim + 1)[axis]
    axes_before = (slice(None),) * position
    return array[(*axes_before, None)]


def _norm(array: Symbol, ord: Any = None, axis: int | None = None, keepdims: bool = False) -> Any:
    """Give the Euclidean norm, or any p-norm of vectors. The arguments are those of ``np.linalg.norm``."""
    if ord is not None and axis is None and array.ndim != 1:
        raise NotCompiled("np.linalg.norm of a matrix, with ord")
    sizes = abs(array.astype(float))
    if not isinstance(ord, Symbol):
        if ord is None or ord == 2:
            return np.sqrt((sizes * sizes).sum(axis, keepdims=keepdims))
        if ord == np.inf:
            return sizes.max(axis, keepdims=keepdims)
        if ord <= 0:
            raise NotCompiled("np.linalg.norm with an ord that is not positive")
    return (sizes**ord).sum(axis, keepdims=keepdims) ** (1 / ord)


def _on_diagonal(array: Symbol, dimensions: int) -> Symbol:
    """Give the identity matrix that fits a vector over cues, or a cues x cues matrix."""
    cues = array.axes[0] if array.axes else None
    if cues is None or kinds_of(array.axes) != [CUE] * dimensions:
        raise NotCompiled("the diagonal of a matrix that is not cues x cues")
    return identity_matrix(cues)


def _diag(array: Symbol) -> Symbol:
    if array.ndim == 1:
        return _where(_on_diagonal(array, 1), array[:, None], 0)
    return _where(_on_diagonal(array, 2), array, 0).sum(axis=1)


def _fill_diagonal(matrix: Symbol, value: Any) -> None:
    if kinds_of(as_symbol(value).axes) not in ([], [CUE]):
        raise NotCompiled("np.fill_diagonal with anything but one number, or one for each cue")
    matrix[...] = _where(_on_diagonal(matrix, 2), value, matrix)


def _softmax(x: Symbol, axis: int | None = None) -> Symbol:
    odds: Any = np.exp(x - x.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)


ARRAY_FUNCTIONS.update(
    {
        np.sum: Symbol.sum,
        np.prod: Symbol.prod,
        np.max: Symbol.max,
        np.min: Symbol.min,
        np.mean: Symbol.mean,
        np.any: Symbol.any,
        np.all: Symbol.all,
        np.copy: Symbol.copy,
        np.dot: Symbol.dot,
        np.clip: lambda array, a_min=None, a_max=None: array.clip(a_min, a_max),
        np.zeros_like: lambda array: Symbol(ZERO, array.axes, array.is_boolean),
        np.ones_like: lambda array: Symbol(ONE, array.axes, array.is_boolean),
        np.where: _where,
        np.outer: _outer,
        np.expand_dims: _expand_dims,
        np.linalg.norm: _norm,
        np.diag: _diag,
        np.fill_diagonal: _fill_diagonal,
    }
)


@contextmanager
def softmax_for_symbols(model: object) -> Iterator[None]:
    """Let a model call SciPy's ``softmax`` on stand-ins, under any name that it has for it.

    Unlike NumPy's functions, ``softmax`` does not ask its argument what to do. So for the moment it is replaced by a
    function that does. Real arrays still go to SciPy's, so other threads are not affected.
    """
    special: Any = sys.modules.get("scipy.special")
    if special is None:  # then the model cannot be using it
        yield
        return
    with _SUBSTITUTING:
        original = special.softmax
        substitute = _accepting_symbols(original)
        variables = [variable for variable in variables_of(model) if variable.value is original]
        try:
            special.softmax = substitute
            for variable in variables:
                variable.assign(substitute)
            yield
        finally:
            special.softmax = original
            for variable in variables:
                variable.assign(original)


def _accepting_symbols(original: Callable[..., Any]) -> Callable[..., Any]:
    def softmax(x: Any, axis: int | None = None) -> Any:
        return _softmax(x, axis) if isinstance(x, Symbol) else original(x, axis)

    return softmax
