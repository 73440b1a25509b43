"""A design's phases: their items, and how many trials of them there are."""

from typing import Annotated, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from ..files import Strict

TEST = "test"
Label = Annotated[str, Field(pattern=r"^\S(.*\S)?$")]


ROUNDING = 1e-9
"""An accuracy that misses a criterion only by rounding has reached it."""


class Item(Strict):
    """One kind of trial. It gives feedback if it has an `outcome`; in training, "" says that it has none."""

    cues: str
    outcome: str | None = None
    count: int = Field(default=1, ge=1, le=10**9)
    type: Label | None = None
    common: str | None = None
    rare: str | None = None


class Criterion(Strict):
    """A phase ends once this accuracy has been reached in this many blocks running."""

    accuracy: float = Field(gt=0, le=1)
    blocks: int = Field(default=1, ge=1)

    def met_after(self, accuracies: ArrayLike) -> np.ndarray:
        """The number of blocks after which the criterion was first met, or 0 if it never was.

        `accuracies` come from `block_accuracy`, with blocks on the last axis. They may be many people's.
        """
        reached = np.asarray(accuracies) >= self.accuracy - ROUNDING
        if reached.shape[-1] < self.blocks:
            return np.zeros(reached.shape[:-1], int)
        met = sliding_window_view(reached, self.blocks, axis=-1).all(axis=-1)
        return np.where(met.any(axis=-1), met.argmax(axis=-1) + self.blocks, 0)


def block_accuracy(right: ArrayLike, has_feedback: ArrayLike) -> np.ndarray:
    """The share of right answers among a block's trials with feedback, which are on the last axis.

    A trial with no response counts as wrong.
    """
    has_feedback = np.asarray(has_feedback)
    return (right & has_feedback).sum(axis=-1) / has_feedback.sum(axis=-1).clip(min=1)


class Draw(Strict):
    """A block of independent draws, with the items' counts as weights.

    With `within`, a block is drawn again until each outcome's rate, and each cue's rate given each outcome, is
    that near to what the weights imply.
    """

    trials: int = Field(ge=1)
    within: float | None = Field(default=None, gt=0, le=1)


class Phase(Strict):
    name: Label
    blocks: int = Field(default=1, ge=1)
    until: Criterion | None = None
    draw: Draw | None = None
    outcomes: tuple[Label, ...] | None = Field(default=None, min_length=1)
    watch: bool = False
    announce: bool = False
    test: bool | None = None
    items: tuple[Item, ...] = Field(min_length=1)

    @property
    def is_test(self) -> bool:
        if self.test is not None:
            return self.test
        name, untaught = self.name.casefold(), [item.outcome is None for item in self.items]
        return name == TEST or (not self.watch and (all(untaught) or (TEST in name and any(untaught))))

    @property
    def block_size(self) -> int:
        return self.draw.trials if self.draw else sum(item.count for item in self.items)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        taught = [item for item in self.items if item.outcome]
        if self.watch and self.is_test:
            raise ValueError(f"{self.name} is a test, so it cannot be watched")
        if self.until and (self.watch or not taught):
            raise ValueError(f"{self.name} needs choices and feedback to have a criterion")
        if self.until and self.until.blocks > self.blocks:
            raise ValueError(f"{self.name} has too few blocks for its criterion. Set blocks to the most allowed")
        if self.outcomes and len(self.outcomes) < 2 and not self.watch:
            raise ValueError(f"{self.name} must offer at least two outcomes")
        for item in self.items:
            if item.outcome is None and taught and not self.is_test:
                raise ValueError(
                    f'{self.name} item {item.cues} needs an outcome. Write outcome = "" to show it with none, or '
                    "give the phase test = true"
                )
            if item.outcome and self.outcomes and item.outcome not in self.outcomes:
                raise ValueError(f"{self.name} teaches {item.outcome}, which is not among the outcomes that it offers")
            if (item.common is None) != (item.rare is None) or (item.rare and item.rare == item.common):
                raise ValueError(f"item {item.cues} needs both common and rare, and they must differ")
        return self
