"""How a design shows its cues: as words that are present or absent, or as bars that are tall or short."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..validation import Strict
from .heights import Distribution
from .seeds import stream


class Display(Strict):
    """What every kind of display can answer, so that other code need not ask which kind it has.

    A cue has a *value* on each trial. A word's value is 1 if it is present and 0 if not, and a bar's is its height
    in mm. Wherever a method takes `present`, it is a boolean array that says which cues an item names, with the
    cues on its last axis.
    """

    has_heights: ClassVar[bool]
    """Whether the trial table holds a height for each cue."""

    @property
    @abstractmethod
    def tallest_mm(self) -> float:
        """The greatest height that this display gives a bar, or 0 if it has no bars."""

    @property
    @abstractmethod
    def height_distributions(self) -> tuple[Distribution, ...]:
        """The distributions of training heights: first for the cues that an item names, and then for the others."""

    @property
    @abstractmethod
    def intermediate_heights(self) -> tuple[int, ...]:
        """Heights between tall and short, in whole mm, that are worth trying in a new test item."""

    @abstractmethod
    def height_columns(self, cues: Sequence[str]) -> list[str]:
        """Name the columns of the trial table that hold the cues' heights."""

    @abstractmethod
    def read_height(self, text: str) -> float | None:
        """Read the height that an item gives a cue, such as the 55 of ``PC@55``. Return None if it is not one."""

    @abstractmethod
    def on_screen(self, present: np.ndarray) -> np.ndarray:
        """Return which cues the participant can see."""

    @abstractmethod
    def fixed_values(self, present: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Return the values of items x cues, with NaN where one is drawn anew on each trial.

        `test` says which of the items are in a test.
        """

    @abstractmethod
    def typical_values(self, fixed: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Return the `fixed` values, with the centre of its distribution in place of each one that is drawn."""

    @abstractmethod
    def relative_values(self, values: np.ndarray) -> np.ndarray:
        """Put values on a scale where a cue that is present at test is 1."""

    @abstractmethod
    def thresholds(self, positions: Sequence[float] | None) -> np.ndarray:
        """Return the heights that a model compares a bar with: the given `positions`, or else this display's own."""

    @abstractmethod
    def draw(self, fixed: np.ndarray, present: np.ndarray, slots: np.ndarray, seed: int) -> np.ndarray | None:
        """Return the heights of participants x trials x cues, or None if this display has no heights.

        `slots` gives each trial's row of `fixed` and of `present`. Heights that are not fixed are drawn.
        """


class Words(Display):
    """A cue is a word or a picture, which is on the screen only if the item names it."""

    kind: Literal["words"]
    has_heights: ClassVar[bool] = False

    @property
    def tallest_mm(self) -> float:
        return 0.0

    @property
    def height_distributions(self) -> tuple[Distribution, ...]:
        return ()

    @property
    def intermediate_heights(self) -> tuple[int, ...]:
        return ()

    def height_columns(self, cues: Sequence[str]) -> list[str]:
        return []

    def read_height(self, text: str) -> None:
        return None

    def on_screen(self, present: np.ndarray) -> np.ndarray:
        return present

    def fixed_values(self, present: np.ndarray, test: np.ndarray) -> np.ndarray:
        return present.astype(float)

    def typical_values(self, fixed: np.ndarray, present: np.ndarray) -> np.ndarray:
        return fixed

    def relative_values(self, values: np.ndarray) -> np.ndarray:
        return values

    def thresholds(self, positions: Sequence[float] | None) -> np.ndarray:
        return np.empty(0)

    def draw(self, fixed: np.ndarray, present: np.ndarray, slots: np.ndarray, seed: int) -> None:
        return None


class Bars(Display):
    """Every cue is a bar on every trial. It is tall if the item names the cue, and short if not.

    In training, heights are drawn from the distributions `tall` and `short`. In a test they are fixed.
    """

    kind: Literal["bars"]
    tall: Distribution
    short: Distribution
    test_tall_mm: float = Field(gt=0)
    test_short_mm: float = Field(ge=0)
    has_heights: ClassVar[bool] = True

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.tall.centre <= self.short.centre or self.test_tall_mm <= self.test_short_mm:
            raise ValueError("tall bars must be taller than short bars")
        return self

    @property
    def tallest_mm(self) -> float:
        return max(self.tall.highest, self.short.highest, self.test_tall_mm)

    @property
    def height_distributions(self) -> tuple[Distribution, ...]:
        return self.tall, self.short

    @property
    def intermediate_heights(self) -> tuple[int, ...]:
        """The heights two thirds and one third of the way from short to tall at test."""
        span = self.test_tall_mm - self.test_short_mm
        return tuple(round(self.test_short_mm + span * thirds / 3) for thirds in (2, 1))

    def height_columns(self, cues: Sequence[str]) -> list[str]:
        return [f"height_{cue}" for cue in cues]

    def read_height(self, text: str) -> float | None:
        """A height has up to four digits and one decimal, which is as exactly as heights are logged."""
        if re.fullmatch(r"\d{1,4}(\.\d)?", text):
            return float(text)
        return None

    def on_screen(self, present: np.ndarray) -> np.ndarray:
        return np.ones_like(present)

    def fixed_values(self, present: np.ndarray, test: np.ndarray) -> np.ndarray:
        at_test = np.where(present, self.test_tall_mm, self.test_short_mm)
        in_training = np.where(present, self.tall.constant, self.short.constant)
        return np.where(test[:, None], at_test, in_training)

    def typical_values(self, fixed: np.ndarray, present: np.ndarray) -> np.ndarray:
        centres = np.where(present, self.tall.centre, self.short.centre)
        return np.where(np.isnan(fixed), centres, fixed)

    def relative_values(self, values: np.ndarray) -> np.ndarray:
        return values / self.test_tall_mm

    def thresholds(self, positions: Sequence[float] | None) -> np.ndarray:
        """This display's own threshold is midway from short to tall at test."""
        if positions is None:
            positions = [(self.test_tall_mm + self.test_short_mm) / 2]
        return np.array(positions, float)

    def draw(self, fixed: np.ndarray, present: np.ndarray, slots: np.ndarray, seed: int) -> np.ndarray:
        heights = fixed[slots]
        for name, distribution, bars in (("tall", self.tall, present), ("short", self.short, ~present)):
            to_draw = np.flatnonzero((np.isnan(fixed) & bars)[slots])
            drawn = distribution.draw(stream(seed, "heights", name), len(to_draw))
            heights.put(to_draw, drawn.round(1))  # rounded now, so that the log holds exactly what was shown
        return heights
