"""Parameters, their bounds, and the scale on which they are searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...experiment import InputError

Range = tuple[float, float]
"""Low and high. Each simulated participant gets a value drawn uniformly between them."""
_OFFSET_SHARE = 1e-3


@dataclass(frozen=True)
class Parameter:
    """One of a model's parameters.

    Parameters
    ----------
    name : a word, by which the model's steps and the user know it
    low, high : its bounds, between which a fit searches
    default : its value where none is given
    scale : ``log`` searches small values as closely as large ones. It may start at zero.
    symbol : as in the paper

    Examples
    --------
    >>> rate = Parameter("learning_rate", low=0.01, high=1, default=0.2, scale="log")
    >>> rate.default
    0.2
    """

    name: str
    low: float
    high: float
    default: float
    scale: Literal["linear", "log"] = "linear"
    symbol: str = ""

    def __post_init__(self) -> None:
        has_bounds = np.isfinite([self.low, self.high]).all() and self.low < self.high
        has_scale = self.scale == "linear" or (self.scale == "log" and self.low >= 0)
        if not has_bounds or not has_scale:
            raise InputError(
                f"Parameter {self.name} needs finite bounds with low below high, and the scale 'linear' or "
                "(if low is not negative) 'log'."
            )
        self.check(self.default)

    def check(self, value: float) -> float:
        """Refuse a value that is out of bounds, and give any other as a float."""
        if not self.low <= value <= self.high:
            raise InputError(f"{self.name} = {value:g} is out of range. Use {self.low:g} to {self.high:g}.")
        return float(value)

    def to_unit(self, value: float) -> float:
        """Say where a value lies between the bounds, from 0 to 1, on the parameter's scale."""
        low, here, high = self.on_scale(np.array([self.low, value, self.high]))
        return float((here - low) / (high - low))

    def from_unit(self, position: Any) -> Any:
        """Give the value at a position from 0 to 1, or at each of an array of them. The ends are exact."""
        as_column = np.asarray(position)[..., None]
        value = Cube([self]).values(as_column)[..., 0]
        return value if value.ndim else float(value)

    def on_scale(self, values: np.ndarray) -> np.ndarray:
        """Put values on the parameter's scale, which for a log scale means taking their logarithms."""
        return values if self.scale == "linear" else np.log(values + _log_offset(self))


class Cube:
    """The unit cube in which a fit searches. Each parameter's range runs from 0 to 1 along one edge, on its scale."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.is_log = np.array([parameter.scale == "log" for parameter in parameters], bool)
        self.low = np.array([parameter.low for parameter in parameters], float)
        self.high = np.array([parameter.high for parameter in parameters], float)
        self.offset = np.array([_log_offset(parameter) for parameter in parameters], float)
        self.ratio = np.ones(len(parameters))
        np.divide(self.high + self.offset, self.low + self.offset, out=self.ratio, where=self.is_log)

    def values(self, positions: np.ndarray) -> np.ndarray:
        """Give the values at some positions, which have the parameters on their last axis. The ends are exact."""
        inside = positions.clip(0, 1)
        values = self.low + inside * (self.high - self.low)
        if self.is_log.any():
            np.copyto(values, (self.low + self.offset) * self.ratio**inside - self.offset, where=self.is_log)
        values.clip(self.low, self.high, out=values)
        np.copyto(values, self.high, where=inside == 1)
        np.copyto(values, self.low, where=inside == 0)
        return values


def _log_offset(parameter: Parameter) -> float:
    """Give what is added before taking logarithms, so that a log scale can reach zero, where a nested form lies."""
    return parameter.high * _OFFSET_SHARE if parameter.low == 0 else 0.0
