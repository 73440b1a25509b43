"""LLVM instructions that work on several learners at once, one in each lane of a vector. No lane affects another.

The C library's exp and log take one number at a time, so they are written out here as series.
"""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial

from .graph import LOG_OF_ZERO

FLOAT = ir.DoubleType()
INTEGER = ir.IntType(64)
POINTER = ir.PointerType()
Value = Any
"""The result of an LLVM instruction. Where it is an index or a length, a Python int will do too."""

_INTRINSICS = {"absolute": "fabs", "sqrt": "sqrt"}
_MAY_FUSE = ("contract",)  # lets a * b + c be one instruction

# A float's lowest 52 bits hold its fraction. The bits above hold its exponent, plus a bias.
_FRACTION_BITS = 52
_BIAS = 1023
_ROUNDER = 1.5 * 2.0**_FRACTION_BITS + _BIAS
"""Adding this to a small number leaves the nearest whole number, plus the bias, in the lowest bits."""
_BITS_OF_ROOT_HALF = 0x3FE6A09E667F3BCD
_LARGEST_Z_SQUARED = 0.02944
"""The most that z * z can be in `VectorBuilder._log2`."""


def _shortened(series: list[float], low: float, high: float, terms: int) -> list[float]:
    """Find fewer terms that are as exact between `low` and `high`, by Chebyshev's economisation."""
    chebyshev = Polynomial(series).convert([low, high], Chebyshev)
    return list(chebyshev.truncate(terms).convert(kind=Polynomial).coef)


_EXP2_TAYLOR = [math.log(2) ** n / math.factorial(n) for n in range(1, 16)]
_EXP2_SERIES = [1.0, *_shortened(_EXP2_TAYLOR, low=-0.5, high=0.5, terms=10)]
_LOG2_TAYLOR = [2 / n / math.log(2) for n in range(1, 26, 2)]
_LOG2_SERIES = _shortened(_LOG2_TAYLOR, low=0, high=_LARGEST_Z_SQUARED, terms=7)


def _integer(value: Value) -> Value:
    return INTEGER(value) if isinstance(value, int) else value


@dataclass
class _OpenLoop:
    """A loop whose body is being written. The body reads `carried`, and sets `updated` for the next pass."""

    index: Value
    carried: list[Value]
    updated: Sequence[Value] = ()
    results: list[Value] = field(default_factory=list)


class VectorBuilder(ir.IRBuilder):
    """LLVM's builder of instructions, with loops, and with the operations of `graph.ARITHMETIC` on vectors.

    Attributes
    ----------
    lanes : the length of a vector
    vector : the type of a vector of floats
    """

    def __init__(self, block: ir.Block, lanes: int) -> None:
        super().__init__(block)
        self.lanes = lanes
        self.vector = ir.VectorType(FLOAT, lanes)
        self._integer_vector = ir.VectorType(INTEGER, lanes)

    def floats(self, value: float) -> Value:
        """Make a vector that has this number in every lane."""
        return self.vector([float(value)] * self.lanes)

    def _integers(self, value: int) -> Value:
        return self._integer_vector([value] * self.lanes)

    @contextmanager
    def loop(self, end: Value) -> Iterator[Value]:
        """Write ``for index in range(end)`` around the instructions that are written inside this block."""
        with self._loop(0, end, []) as loop:
            yield loop.index

    def fold(self, first: Value, end: Value, start: Sequence[Value], body: Callable[..., list[Value]]) -> list[Value]:
        """Write ``for index in range(first, end): values = body(index, values)``, and give the last values."""
        with self._loop(first, end, start) as loop:
            loop.updated = body(loop.index, loop.carried)
        return loop.results

    def indices(self, end: Value) -> Iterator[Value]:
        """Write a loop or, if its length is known now, its passes one by one."""
        if isinstance(end, int):
            yield from range(end)
        else:
            with self.loop(end) as index:
                yield index

    @contextmanager
    def _loop(self, first: Value, end: Value, start: Sequence[Value]) -> Iterator[_OpenLoop]:
        first = _integer(first)
        end = _integer(end)
        before = self.block
        body = self.append_basic_block()
        after = self.append_basic_block()
        self.cbranch(self.icmp_signed("<", first, end), body, after)

        self.position_at_end(body)
        loop = _OpenLoop(self.phi(INTEGER), [self.phi(value.type) for value in start])
        yield loop
        next_index = self.add(loop.index, INTEGER(1))
        end_of_body = self.block
        self.cbranch(self.icmp_signed("<", next_index, end), body, after)

        # A phi takes one value or another, according to the block from which it was reached.
        self.position_at_end(after)
        loop.results = [self.phi(value.type) for value in start]
        loop.index.add_incoming(first, before)
        loop.index.add_incoming(next_index, end_of_body)
        for phis in (loop.carried, loop.results):
            for phi, initial, updated in zip(phis, start, loop.updated, strict=True):
                phi.add_incoming(initial, before)
                phi.add_incoming(updated, end_of_body)

    def flat_index(self, row: Value, width: Value, column: Value = 0) -> Value:
        """Give ``row * width + column``."""
        return self.add(self.mul(_integer(row), _integer(width)), _integer(column))

    def address(self, array: Value, index: Value, kind: Any = FLOAT) -> Value:
        """Give the address of ``array[index]``."""
        return self.gep(array, [_integer(index)], inbounds=True, source_etype=kind)

    def read(self, array: Value, index: Value, kind: Any = FLOAT) -> Value:
        """Give ``array[index]``."""
        return self.load(self.address(array, index, kind), typ=kind)

    def lesser(self, a: Value, b: Value) -> Value:
        """Give the lesser of two integers."""
        return self.select(self.icmp_signed("<", _integer(a), _integer(b)), _integer(a), _integer(b))

    def in_every_lane(self, number: Value) -> Value:
        """Make a vector of a number that is known only when the code runs."""
        in_first_lane = self.insert_element(self.vector(ir.Undefined), number, INTEGER(0))
        all_from_first = ir.VectorType(ir.IntType(32), self.lanes)(None)
        return self.shuffle_vector(in_first_lane, in_first_lane, all_from_first)

    def compare(self, test: str, a: Value, b: Value) -> Value:
        """Compare lane by lane. As in NumPy, NaN passes only the test ``!=``."""
        if test == "!=":
            return self.fcmp_unordered(test, a, b)
        return self.fcmp_ordered(test, a, b)

    def in_any_lane(self, vector: Value) -> Value:
        """Say whether any lane is not zero."""
        bits: Value = self.bitcast(self.compare("!=", vector, self.floats(0)), ir.IntType(self.lanes))
        return self.icmp_unsigned("!=", bits, bits.type(0))

    def apply(self, op: str, *args: Value) -> Value:
        """Write an operation of `graph.ARITHMETIC`."""
        simple: dict[str, Any] = {"add": self.fadd, "subtract": self.fsub, "multiply": self.fmul, "divide": self.fdiv}
        if op in simple:
            return simple[op](*args, flags=_MAY_FUSE)
        if op in ("maximum", "minimum"):
            return self._extreme(op, *args)
        if op in _INTRINSICS:
            return self.call(self._intrinsic(op), args)
        return self.call(self._series_function(op), args, cconv="fastcc")

    def _extreme(self, op: str, a: Value, b: Value) -> Value:
        """Give the maximum or minimum. As in NumPy, it is NaN if either is."""
        b_wins = self.compare("<" if op == "maximum" else ">", a, b)
        result = self.select(b_wins, b, a)
        if isinstance(b, ir.Constant):
            return result
        return self._nan_where(self.fcmp_unordered("uno", b, b), result)

    def _intrinsic(self, op: str) -> ir.Function:
        name = f"llvm.{_INTRINSICS[op]}.v{self.lanes}f64"
        if name not in self.module.globals:
            ir.Function(self.module, ir.FunctionType(self.vector, [self.vector]), name)
        return self.module.globals[name]

    def _series_function(self, op: str) -> ir.Function:
        """Give the function for exp2 or log2, and write it when it is first needed."""
        name = f"lanes_{op}"
        if name not in self.module.globals:
            function = ir.Function(self.module, ir.FunctionType(self.vector, [self.vector]), name)
            function.linkage = "internal"
            function.calling_convention = "fastcc"
            builder = VectorBuilder(function.append_basic_block(), self.lanes)
            write = builder._exp2 if op == "exp2" else builder._log2
            builder.ret(write(function.args[0]))
        return self.module.globals[name]

    def _exp2(self, x: Value) -> Value:
        """Split x into a whole number, which goes straight into the exponent's bits, and a rest for the series."""
        # At these limits the power of two comes out as exactly zero, and as infinity.
        x = self._extreme("maximum", x, self.floats(-_BIAS))
        x = self._extreme("minimum", x, self.floats(_BIAS + 1))
        rounded = self.fadd(x, self.floats(_ROUNDER))
        rest = self.fsub(x, self.fsub(rounded, self.floats(_ROUNDER)))
        exponent_bits = self.shl(self.bitcast(rounded, self._integer_vector), self._integers(_FRACTION_BITS))
        power_of_two = self.bitcast(exponent_bits, self.vector)
        return self.fmul(self._polynomial(_EXP2_SERIES, rest), power_of_two)

    def _log2(self, x: Value) -> Value:
        """Write x as rest * 2 ** exponent, with the rest between the roots of a half and of two.

        The rest's logarithm is a series in z = (rest - 1) / (rest + 1).
        """
        bits_of_one = _BIAS << _FRACTION_BITS
        moved = self.add(self.bitcast(x, self._integer_vector), self._integers(bits_of_one - _BITS_OF_ROOT_HALF))
        fraction = self.and_(moved, self._integers(2**_FRACTION_BITS - 1))
        rest = self.bitcast(self.add(fraction, self._integers(_BITS_OF_ROOT_HALF)), self.vector)
        z = self.fdiv(self.fsub(rest, self.floats(1)), self.fadd(rest, self.floats(1)))

        # Put into the fraction of 2 ** 52, the exponent's bits become a float without a conversion.
        bits_of_large = (_BIAS + _FRACTION_BITS) << _FRACTION_BITS
        exponent_bits = self.lshr(moved, self._integers(_FRACTION_BITS))
        large_exponent = self.bitcast(self.or_(exponent_bits, self._integers(bits_of_large)), self.vector)

        # These two terms are zero for any ordinary x.
        is_zero = self.compare("<", x, self.floats(sys.float_info.min))
        if_zero = self.select(is_zero, self.floats(LOG_OF_ZERO), self.floats(0))
        if_negative_or_infinite = self._nan_where(self.compare("<", x, self.floats(0)), self.fsub(x, x))

        exponent = self.fsub(large_exponent, self.floats(2.0**_FRACTION_BITS + _BIAS))
        exponent = self.fadd(exponent, self.fadd(if_zero, if_negative_or_infinite))
        return self._multiply_add(z, self._polynomial(_LOG2_SERIES, self.fmul(z, z)), exponent)

    def _nan_where(self, condition: Value, x: Value) -> Value:
        """Set all the bits of x, which makes NaN, where the condition holds."""
        return self.bitcast(
            self.or_(self.bitcast(x, self._integer_vector), self.sext(condition, self._integer_vector)), self.vector
        )

    def _multiply_add(self, a: Value, b: Value, c: Value) -> Value:
        return self.apply("add", self.apply("multiply", a, b), c)

    def _polynomial(self, coefficients: list[float], x: Value) -> Value:
        """Evaluate a polynomial whose lowest power comes first.

        The terms are paired, and the pairs summed in powers of the square, so that fewer steps wait for each other.
        """
        terms = [self.floats(coefficient) for coefficient in coefficients]
        square = self.fmul(x, x)
        pairs = [self._multiply_add(high, x, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        if len(terms) % 2:
            pairs.append(terms[-1])
        total = pairs.pop()
        for pair in reversed(pairs):
            total = self._multiply_add(total, square, pair)
        return total
