"""The distributions from which a design of bars draws its training heights, in millimetres."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..validation import Strict, any_case


class HeightDistribution(Strict):
    """What every distribution of heights can do. Its `str` describes it for a Method section."""

    @property
    @abstractmethod
    def centre(self) -> float:
        """The typical height."""

    @property
    @abstractmethod
    def highest(self) -> float:
        """The greatest height that can be drawn."""

    @property
    def constant(self) -> float:
        """The height that every draw gives, or NaN if the draws vary."""
        return np.nan

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """Draw `size` heights."""


class FixedHeight(HeightDistribution):
    """The same height on every trial."""

    distribution: Literal["fixed"]
    mm: float = Field(ge=0)

    @property
    def centre(self) -> float:
        return self.mm

    @property
    def highest(self) -> float:
        return self.mm

    @property
    def constant(self) -> float:
        return self.mm

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return np.full(size, self.mm)

    def __str__(self) -> str:
        return f"fixed at {self.mm:g} mm"


class UniformHeights(HeightDistribution):
    """Heights that are spread evenly from `low` to `high`."""

    distribution: Literal["uniform"]
    low: float = Field(ge=0)
    high: float

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.high <= self.low:
            raise ValueError("high must be above low")
        return self

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    @property
    def highest(self) -> float:
        return self.high

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return rng.uniform(self.low, self.high, size)

    def __str__(self) -> str:
        return f"uniform from {self.low:g} to {self.high:g} mm"


class NormalHeights(HeightDistribution):
    """Normally distributed heights. One that falls outside `clip` is moved to the nearer end."""

    distribution: Literal["normal"]
    mean: float
    sd: float = Field(gt=0)
    clip: tuple[float, float]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        lowest, highest = self.clip
        if not 0 <= lowest < self.mean < highest:
            raise ValueError("clip must be [lowest, highest], not below 0, with the mean between them")
        return self

    @property
    def centre(self) -> float:
        return self.mean

    @property
    def highest(self) -> float:
        return self.clip[1]

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return rng.normal(self.mean, self.sd, size).clip(*self.clip)

    def __str__(self) -> str:
        lowest, highest = self.clip
        return f"normal (M = {self.mean:g} mm, SD = {self.sd:g}, clipped to {lowest:g}–{highest:g})"


Distribution = Annotated[
    FixedHeight | UniformHeights | NormalHeights, Field(discriminator="distribution"), any_case("distribution")
]
"""Any of the distributions, as a design file chooses one with its ``distribution`` key."""
