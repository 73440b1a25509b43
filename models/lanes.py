"""Eight participants at once: the one trick that makes the kernels fast.

Inside a compiled kernel, a `Lanes` value holds one number for each of eight participants, and arithmetic on
it is a SIMD instruction. So a kernel is written for one person, as the equations are, and runs eight. No
lane affects another. A comparison gives 1 or 0 in each lane, and `where` takes the place of ``if``.

The C library's exp and log take one number at a time, so they are written out here as series.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, overload, register_jitable, register_model

WIDTH = 8
TINY = 1e-300

Lanes = Any
"""One float for each participant, or an array of such. Exists only in compiled code."""

compiled: Callable[..., Any] = njit(cache=True, nogil=True, error_model="numpy")
inlined: Callable[..., Any] = register_jitable(forceinline=True, error_model="numpy", no_cpython_wrapper=True)

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _emit(build: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """Numba's signature and code for an operation on lanes. Plain numbers are copied into every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = []
        for value, kind in zip(arguments, signature.args, strict=True):
            if kind != _LANES:
                number = context.cast(builder, value, kind, types.float64)
                first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
                value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
            vectors.append(value)
        return build(builder, *vectors)

    return _LANES(*kinds), generate


def _unary(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: _emit(build, a))


def _binary(build: Callable[..., Any], *operators: Callable[..., Any]) -> Any:
    function: Any = intrinsic(lambda _, a, b: _emit(build, a, b))
    for each in operators:
        overload(each)(lambda a, b: (lambda a, b: function(a, b)) if _LANES in (a, b) else None)
    return function


def _floats(value: float) -> Any:
    return _FLOATS([value] * WIDTH)


def _integers(value: int) -> Any:
    return _INTEGERS([value] * WIDTH)


_FUSE = ("contract",)  # lets a * b + c be one instruction
_binary(lambda code, a, b: code.fadd(a, b, flags=_FUSE), operator.add, operator.iadd)
_binary(lambda code, a, b: code.fsub(a, b, flags=_FUSE), operator.sub, operator.isub)
_binary(lambda code, a, b: code.fmul(a, b, flags=_FUSE), operator.mul, operator.imul)
_binary(lambda code, a, b: code.fdiv(a, b), operator.truediv, operator.itruediv)
_binary(lambda code, a, b: code.uitofp(code.fcmp_ordered(">", a, b), _FLOATS), operator.gt)
_binary(lambda code, a, b: code.uitofp(code.fcmp_ordered("==", a, b), _FLOATS), operator.eq)
maximum = _binary(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
minimum = _binary(lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b))
constant = _unary(lambda code, a: a)
where: Any = intrinsic(
    lambda _, condition, a, b: _emit(
        lambda code, condition, a, b: code.select(code.fcmp_ordered("!=", condition, _floats(0.0)), a, b),
        condition,
        a,
        b,
    )
)

# A float's bits are its exponent (from bit 52, offset by 1023) above its fraction. Adding _ROUND to a small
# number leaves the nearest whole number in the lowest bits.
_ROUND = 1.5 * 2.0**52
_two_to_the = _unary(
    lambda code, a: code.bitcast(
        code.shl(code.bitcast(code.fadd(a, _floats(_ROUND + 1023)), _INTEGERS), _integers(52)), _FLOATS
    )
)
_exponent = _unary(
    lambda code, a: code.fsub(
        code.bitcast(code.or_(code.lshr(code.bitcast(a, _INTEGERS), _integers(52)), _integers(1075 << 52)), _FLOATS),
        _floats(2.0**52 + 1023),
    )
)


def _polynomial(coefficients: list[float]) -> Any:
    """Lowest power first. Terms are summed in pairs (Estrin's scheme), so few steps wait on another."""

    def build(code: Any, x: Any) -> Any:
        terms = [_floats(each) for each in coefficients]
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            sums = [code.fadd(low, code.fmul(high, x, flags=_FUSE), flags=_FUSE) for low, high in pairs]
            terms, x = sums + terms[2 * len(sums) :], code.fmul(x, x)
        return terms[0]

    return _unary(build)


_exp_series = _polynomial([1 / math.factorial(n) for n in range(13)])
_atanh_series = _polynomial([2 / n for n in range(1, 18, 2)])


@inlined
def exp(x: Lanes) -> Lanes:
    """Arguments are held to +-300, so that products of results neither overflow nor go subnormal."""
    x = minimum(maximum(x, -300.0), 300.0)
    whole = (x * (1 / math.log(2)) + _ROUND) - _ROUND
    return _exp_series(x - whole * math.log(2)) * _two_to_the(whole)


@inlined
def log(x: Lanes) -> Lanes:
    """For x > 0. Zero gives a large negative number."""
    x = maximum(x, TINY)
    whole = _exponent(x * math.sqrt(2))
    rest = x * _two_to_the(0.0 - whole)
    z = (rest - 1.0) / (rest + 1.0)
    return whole * math.log(2) + z * _atanh_series(z * z)


@inlined
def power(x: Lanes, y: Lanes) -> Lanes:
    """For x >= 0. Zero to the power zero is 1, and to any other power 0."""
    return where(x > 0.0, exp(y * log(x)), y == 0.0)


@inlined
def powers(x: Lanes, scale: Lanes, y: Lanes, result: Lanes) -> None:
    """`power` of a scaled array. Two short passes keep the processor busier than one long one."""
    for i in range(len(x)):
        result[i] = y * log(x[i] * scale)
    for i in range(len(x)):
        result[i] = where(x[i] > 0.0, exp(result[i]), y == 0.0)


@inlined
def absolute(x: Lanes) -> Lanes:
    return maximum(x, 0.0 - x)


@intrinsic
def _view(_: Any, array: Any) -> Any:
    kind = types.Array(_LANES, array.ndim - 1, "C", aligned=False)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        target = context.make_array(kind)(context, builder)
        context.populate_array(
            target,
            data=builder.bitcast(source.data, _FLOATS.as_pointer()),
            shape=[builder.extract_value(source.shape, axis) for axis in range(kind.ndim)],
            strides=[builder.extract_value(source.strides, axis) for axis in range(kind.ndim)],
            itemsize=8 * WIDTH,
            meminfo=source.meminfo,
        )
        context.nrt.incref(builder, array, arguments[0])  # the view keeps its array alive
        return target._getvalue()

    return (kind(array), generate) if array.layout == "C" and array.dtype == types.float64 else None


view: Any = _view
"""A C-ordered float array whose last axis has `WIDTH` entries, as an array of lanes."""


@inlined
def zeros(*shape: int) -> Lanes:
    """An array of lanes that starts on a cache line, where loads are fastest."""
    size = WIDTH
    for length in shape:
        size *= length
    spare = np.zeros(size + WIDTH)
    start = (WIDTH - np.int64(spare.ctypes.data) // 8 % WIDTH) % WIDTH
    return view(spare[start : start + size].reshape((*shape, WIDTH)))


def pack(values: np.ndarray, fill: float = 0.0) -> np.ndarray:
    """Turn participants x ... into groups x ... x `WIDTH`, filling up the last group."""
    padded = np.full((-(-len(values) // WIDTH) * WIDTH, *values.shape[1:]), fill, float)
    padded[: len(values)] = values
    return np.ascontiguousarray(np.moveaxis(padded.reshape(-1, WIDTH, *values.shape[1:]), 1, -1))
