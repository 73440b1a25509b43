"""How a design shows its cues: as words, or as bars with height distributions."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..files import Strict, any_case
from .seeds import stream


class Fixed(Strict):
    distribution: Literal["fixed"]
    mm: float = Field(ge=0)

    @property
    def centre(self) -> float:
        return self.mm

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return np.full(size, self.mm)

    def __str__(self) -> str:
        return f"fixed at {self.mm:g} mm"


class Uniform(Strict):
    distribution: Literal["uniform"]
    low: float = Field(ge=0)
    high: float

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.high <= self.low:
            raise ValueError("high must be above low")
        return self

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return rng.uniform(self.low, self.high, size)

    def __str__(self) -> str:
        return f"uniform from {self.low:g} to {self.high:g} mm"


class Normal(Strict):
    distribution: Literal["normal"]
    mean: float
    sd: float = Field(gt=0)
    clip: tuple[float, float]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not 0 <= self.clip[0] < self.mean < self.clip[1]:
            raise ValueError("clip must be [lowest, highest], not below 0, with the mean between them")
        return self

    @property
    def centre(self) -> float:
        return self.mean

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return rng.normal(self.mean, self.sd, size).clip(*self.clip)

    def __str__(self) -> str:
        return f"normal (M = {self.mean:g} mm, SD = {self.sd:g}, clipped to {self.clip[0]:g}–{self.clip[1]:g})"


Distribution = Annotated[Fixed | Uniform | Normal, Field(discriminator="distribution"), any_case("distribution")]


class Words(Strict):
    """A cue is present or absent."""

    kind: Literal["words"]
    has_heights: ClassVar[bool] = False

    @property
    def height_distributions(self) -> tuple[Distribution, ...]:
        return ()

    @property
    def intermediate_heights(self) -> tuple[int, ...]:
        return ()

    def on_screen(self, present: np.ndarray) -> np.ndarray:
        return present

    def typical_values(self, fixed: np.ndarray, present: np.ndarray) -> np.ndarray:
        return fixed

    def relative_values(self, values: np.ndarray) -> np.ndarray:
        return values

    def thresholds(self, positions: Sequence[float] | None) -> np.ndarray:
        return np.empty(0)

    @property
    def tallest_mm(self) -> float:
        return 0.0

    def height_columns(self, cues: Sequence[str]) -> list[str]:
        return []

    def fixed_values(self, present: np.ndarray, test: np.ndarray) -> np.ndarray:
        return present.astype(float)

    def draw(self, fixed: np.ndarray, present: np.ndarray, slots: np.ndarray, seed: int) -> None:
        return None


class Bars(Strict):
    """Training heights come from `tall` and `short`; tests have fixed heights."""

    kind: Literal["bars"]
    tall: Distribution
    short: Distribution
    test_tall_mm: float = Field(gt=0)
    test_short_mm: float = Field(ge=0)
    has_heights: ClassVar[bool] = True

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.tall.centre <= self.short.centre or self.test_tall_mm <= self.test_short_mm:
            raise ValueError("tall bars must be taller than short bars")
        return self

    @property
    def tallest_mm(self) -> float:
        tops = [
            each.mm if isinstance(each, Fixed) else each.high if isinstance(each, Uniform) else each.clip[1]
            for each in (self.tall, self.short)
        ]
        return max(*tops, self.test_tall_mm)

    @property
    def height_distributions(self) -> tuple[Distribution, ...]:
        """The training heights of an item's own bars, and of the others."""
        return self.tall, self.short

    @property
    def intermediate_heights(self) -> tuple[int, ...]:
        """Two thirds and one third of the way from short to tall at test, in whole mm."""
        span = self.test_tall_mm - self.test_short_mm
        return tuple(round(self.test_short_mm + span * thirds / 3) for thirds in (2, 1))

    def on_screen(self, present: np.ndarray) -> np.ndarray:
        """Which cues can be seen. Every bar is drawn, whether it is tall or short."""
        return np.ones_like(present)

    def typical_values(self, fixed: np.ndarray, present: np.ndarray) -> np.ndarray:
        """The `fixed` heights, with each drawn height at the centre of its distribution."""
        centres = np.where(present, self.tall.centre, self.short.centre)
        return np.where(np.isnan(fixed), centres, fixed)

    def relative_values(self, values: np.ndarray) -> np.ndarray:
        """Heights on a scale where a tall bar at test is 1."""
        return values / self.test_tall_mm

    def thresholds(self, positions: Sequence[float] | None) -> np.ndarray:
        """The heights that a bar is compared with: the given `positions`, or else midway from short to tall at test."""
        if positions is None:
            positions = [(self.test_tall_mm + self.test_short_mm) / 2]
        return np.array(positions, float)

    def height_columns(self, cues: Sequence[str]) -> list[str]:
        return [f"height_{cue}" for cue in cues]

    def fixed_values(self, present: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Items x cues in mm, and NaN where the height is drawn. `test` says which items are in a test."""
        tall, short = (each.mm if isinstance(each, Fixed) else np.nan for each in (self.tall, self.short))
        at_test = np.where(present, self.test_tall_mm, self.test_short_mm)
        return np.where(test[:, None], at_test, np.where(present, tall, short))

    def draw(self, fixed: np.ndarray, present: np.ndarray, slots: np.ndarray, seed: int) -> np.ndarray:
        """People x trials x cues: the `fixed` heights of each trial's slot, with the others drawn."""
        heights = fixed[slots]
        for name, distribution, named in (("tall", self.tall, present), ("short", self.short, ~present)):
            drawn = np.flatnonzero((np.isnan(fixed) & named)[slots])
            values = distribution.draw(stream(seed, "heights", name), len(drawn))
            heights.put(drawn, values.round(1))  # what is logged is exactly what is shown and replayed
        return heights
