"""Parameters, their bounds, and the scale on which they are searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...experiment import InputError

Range = tuple[float, float]
"""Low and high. Each simulated participant gets a value drawn uniformly between them."""


@dataclass(frozen=True)
class Parameter:
    """One of a model's parameters.

    Parameters
    ----------
    name : a word, by which the model's steps and ``--param`` know it
    low, high : its bounds, between which a fit searches
    default : its value where none is given
    scale : ``log`` searches small values as closely as large ones. It may start at zero.
    symbol : as in the paper
    """

    name: str
    low: float
    high: float
    default: float
    scale: Literal["linear", "log"] = "linear"
    symbol: str = ""

    def __post_init__(self) -> None:
        bounded = np.isfinite([self.low, self.high]).all() and self.low < self.high
        if not bounded or self.scale not in ("linear", "log") or (self.scale == "log" and self.low < 0):
            raise InputError(
                f"Parameter {self.name} needs finite bounds with low below high, and the scale 'linear' or "
                "(if low is not negative) 'log'."
            )
        self.check(self.default)

    def check(self, value: float) -> float:
        if not self.low <= value <= self.high:
            raise InputError(f"{self.name} = {value:g} is out of range. Use {self.low:g} to {self.high:g}.")
        return float(value)

    def to_unit(self, value: float) -> float:
        """Where a value lies between the bounds, from 0 to 1, on the parameter's scale."""
        low, here, high = self.on_scale(np.array([self.low, value, self.high]))
        return float((here - low) / (high - low))

    def from_unit(self, position: Any) -> Any:
        """The value at a position from 0 to 1, or an array of them. The ends are exact."""
        value = Cube([self]).values(np.asarray(position)[..., None])[..., 0]
        return value if value.ndim else float(value)

    def on_scale(self, values: np.ndarray) -> np.ndarray:
        return values if self.scale == "linear" else np.log(values + _offset(self))


class Cube:
    """Parameters side by side, each with its range spread from 0 to 1 on its own scale."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.logged = np.array([each.scale == "log" for each in parameters], bool)
        self.low, self.high, self.offset = np.reshape([(p.low, p.high, _offset(p)) for p in parameters], (-1, 3)).T
        self.growth = np.ones(len(parameters))
        np.divide(self.high + self.offset, self.low + self.offset, out=self.growth, where=self.logged)

    def values(self, positions: np.ndarray) -> np.ndarray:
        """The last axis is the parameters'. The ends are exact."""
        inside, low, high = positions.clip(0, 1), self.low, self.high
        logged = (low + self.offset) * self.growth**inside - self.offset
        values = np.where(self.logged, logged, low + inside * (high - low)).clip(low, high)
        return np.where(inside == 0, low, np.where(inside == 1, high, values))


def _offset(parameter: Parameter) -> float:
    """Lets a log scale reach zero, where a nested form lies."""
    return parameter.high * 1e-3 if parameter.low == 0 else 0.0
