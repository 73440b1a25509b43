"""The elementwise functions of NumPy and SciPy, each written in terms of the graph's few operations."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .graph import ARITHMETIC, ONE, ZERO, Node, apply, constant, select, where

_BELOW_ANY_LOG = -1e4
"""No positive number has so low a logarithm, so a lower one must have come from `graph.LOG_OF_ZERO`."""


def _negative(x: Node) -> Node:
    return apply("subtract", ZERO, x)


def _sign(x: Node) -> Node:
    unless_positive = select("<", x, ZERO, constant(-1), x)
    return select(">", x, ZERO, ONE, unless_positive)


def _power(base: Node, exponent: Node) -> Node:
    """Raise by logarithms, which needs a base that is not negative, unless the exponent is a whole constant."""
    if exponent.op == "constant" and exponent.detail % 1 == 0:
        return _whole_power(base, int(exponent.detail))
    return apply("exp2", apply("multiply", exponent, apply("log2", base)))


def _whole_power(base: Node, exponent: int) -> Node:
    if exponent < 0:
        return apply("divide", ONE, _whole_power(base, -exponent))
    if exponent == 0:
        return ONE
    root = _whole_power(base, exponent // 2)
    square = apply("multiply", root, root)
    return apply("multiply", square, base) if exponent % 2 else square


def _exp(x: Node) -> Node:
    return apply("exp2", apply("multiply", x, constant(1 / np.log(2))))


def _log(x: Node, base: float = np.e) -> Node:
    logarithm = apply("multiply", apply("log2", x), constant(1 / np.log2(base)))
    return select("<", logarithm, constant(_BELOW_ANY_LOG), constant(-np.inf), logarithm)


def _log1p(x: Node) -> Node:
    """Give log(1 + x). Adding 1 rounds away the last digits of a small x, so the result is corrected for those."""
    total = apply("add", x, ONE)
    rounded_x = apply("subtract", total, ONE)
    corrected = apply("multiply", _log(total), apply("divide", x, rounded_x))
    return select("==", total, ONE, x, corrected)


def _tanh(x: Node) -> Node:
    denominator = apply("add", _exp(apply("add", x, x)), ONE)
    return apply("subtract", ONE, apply("divide", constant(2), denominator))


def _expit(x: Node) -> Node:
    return apply("divide", ONE, apply("add", _exp(_negative(x)), ONE))


def _and(a: Node, b: Node) -> Node:
    return where(a, where(b, ONE, ZERO), ZERO)


def _or(a: Node, b: Node) -> Node:
    return where(a, ONE, where(b, ONE, ZERO))


def _not(a: Node) -> Node:
    return where(a, ZERO, ONE)


BITWISE: dict[str, Callable[..., Node]] = {"bitwise_and": _and, "bitwise_or": _or, "invert": _not}
"""The operators & | and ~, which compile only between truth values."""
GIVING_TRUTH: dict[str, Callable[..., Node]] = {
    "less": partial(select, "<"),
    "less_equal": partial(select, "<="),
    "greater": partial(select, ">"),
    "greater_equal": partial(select, ">="),
    "equal": partial(select, "=="),
    "not_equal": partial(select, "!="),
    "logical_and": _and,
    "logical_or": _or,
    "logical_not": _not,
    **BITWISE,
}
ELEMENTWISE: dict[str, Callable[..., Node]] = {
    **{name: partial(apply, name) for name in ARITHMETIC},
    **GIVING_TRUTH,
    "negative": _negative,
    "positive": lambda x: x,
    "square": lambda x: apply("multiply", x, x),
    "sign": _sign,
    "power": _power,
    "exp": _exp,
    "log": _log,
    "log2": partial(_log, base=2),
    "log10": partial(_log, base=10),
    "log1p": _log1p,
    "tanh": _tanh,
    "expit": _expit,
}
"""Each function that compiles, by the name of its ufunc."""
