"""A design's phases: their items, how many trials of them there are, and the criterion that can end one early."""

from typing import Annotated, Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field, model_validator

from ..validation import Proportion, Strict
from .rating_scale import RatingScale

TEST = "test"
"""A phase with this name is a test, unless it says otherwise."""

ROUNDING = 1e-9
"""A share that misses its limit by less than this has missed it only by rounding."""

Label = Annotated[str, Field(pattern=r"^\S(.*\S)?$")]
"""A name on one line, with no space at either end."""

BLOCK = "block"
TYPE = "type"
PHASE = "phase"
RATED = "rated"
TRIAL_FACTORS = (BLOCK, TYPE, PHASE, RATED)
"""The factors that every design has, beside those that its items name."""


def _as_text(value: Any) -> Any:
    """Let a file give a factor's level as a number, or as true or false."""
    return str(value).lower() if isinstance(value, int | float) else value


Level = Annotated[Label, BeforeValidator(_as_text)]


class Item(Strict):
    """One kind of trial, which comes `count` times in a block.

    It gives feedback if it has an `outcome`. In training, an outcome of "" says that it has none on purpose. Test
    items of one `type` are analysed together. `common` and `rare` name the outcomes that a test item sets against
    each other, where its cues do not settle that. `factors` gives its level of each factor of the analysis.
    """

    cues: str
    outcome: str | None = None
    count: int = Field(default=1, ge=1, le=10**9)
    type: Label | None = None
    common: str | None = None
    rare: str | None = None
    factors: dict[Label, Level] = Field(default={}, max_length=20)

    def __hash__(self) -> int:
        return hash((self.cues, self.outcome, self.count))  # `factors` is a dict, which cannot be hashed


class Criterion(Strict):
    """A phase ends once this accuracy has been reached in this many consecutive blocks."""

    accuracy: Proportion = Field(gt=0)
    blocks: int = Field(default=1, ge=1)

    def met_after(self, accuracies: ArrayLike) -> np.ndarray:
        """Return the number of blocks after which the criterion was first met, or 0 if it never was.

        `accuracies` come from `block_accuracy`, with blocks on the last axis. They may be many participants'.

        Examples
        --------
        >>> int(Criterion(accuracy=0.9, blocks=2).met_after([1.0, 0.5, 0.9, 1.0, 1.0]))
        4
        """
        reached = np.asarray(accuracies) >= self.accuracy - ROUNDING
        if reached.shape[-1] < self.blocks:
            return np.zeros(reached.shape[:-1], int)
        met = sliding_window_view(reached, self.blocks, axis=-1).all(axis=-1)
        return np.where(met.any(axis=-1), met.argmax(axis=-1) + self.blocks, 0)


def block_accuracy(right: ArrayLike, has_feedback: ArrayLike) -> np.ndarray:
    """Return the share of right answers among a block's trials with feedback. The trials are on the last axis.

    A trial with no response counts as wrong.
    """
    has_feedback = np.asarray(has_feedback)
    return (right & has_feedback).sum(axis=-1) / has_feedback.sum(axis=-1).clip(min=1)


class SampledBlock(Strict):
    """A block whose trials are drawn independently, with the items' counts as weights.

    With `within`, a block is drawn again until each outcome's rate, and each cue's rate given each outcome, is
    that near to what the weights imply.
    """

    trials: int = Field(ge=1)
    within: Proportion | None = Field(default=None, gt=0)


class Phase(Strict):
    """A stretch of blocks that all hold the same items. docs/designs.md gives the meaning of each key."""

    name: Label
    blocks: int = Field(default=1, ge=1)
    until: Criterion | None = None
    draw: SampledBlock | None = None
    outcomes: tuple[Label, ...] | None = Field(default=None, min_length=1)
    watch: bool = False
    rate: RatingScale | None = None
    announce: bool = False
    test: bool | None = None
    items: tuple[Item, ...] = Field(min_length=1)

    @property
    def is_test(self) -> bool:
        """Whether the phase is a test. Without a `test` key, this follows from its name and its items."""
        if self.test is not None:
            return self.test
        name = self.name.casefold()
        if name == TEST:
            return True
        if self.watch:
            return False
        lacks_outcome = [item.outcome is None for item in self.items]
        if TEST in name:
            return any(lacks_outcome)
        return all(lacks_outcome)

    @property
    def response(self) -> str:
        """The kind of response that its trials ask for: ``choice``, ``rating``, or ``none`` if they are watched."""
        if self.watch:
            return "none"
        return "rating" if self.rate else "choice"

    @property
    def total_count(self) -> int:
        """The sum of its items' counts."""
        return sum(item.count for item in self.items)

    @property
    def block_size(self) -> int:
        """The number of items shown in one block. For its rows in the trial table, see `Design.rows_in_block`."""
        return self.draw.trials if self.draw else self.total_count

    @model_validator(mode="after")
    def _check(self) -> Self:
        has_feedback = any(item.outcome for item in self.items)
        if self.watch and self.is_test:
            raise ValueError(f"{self.name} is a test, so it cannot be watched")
        if self.watch and self.rate:
            raise ValueError(f"{self.name} is only watched, so it cannot ask for ratings. Take out watch or rate")
        if self.rate and self.rate.outcome and self.outcomes and self.rate.outcome not in self.outcomes:
            raise ValueError(f"{self.name} rates {self.rate.outcome}, which is not among the outcomes that it offers")
        if self.until and (self.response != "choice" or not has_feedback):
            raise ValueError(f"{self.name} needs choices and feedback to have a criterion")
        if self.until and self.until.blocks > self.blocks:
            raise ValueError(f"{self.name} has too few blocks for its criterion. Set blocks to the most allowed")
        if self.outcomes and len(self.outcomes) < 2 and not self.watch:
            raise ValueError(f"{self.name} must offer at least two outcomes")
        needs_outcomes = has_feedback and not self.is_test
        for item in self.items:
            self._check_item(item, needs_outcomes)
        return self

    def _check_item(self, item: Item, needs_outcome: bool) -> None:
        if needs_outcome and item.outcome is None:
            raise ValueError(
                f'{self.name} item {item.cues} needs an outcome. Write outcome = "" to show it with none, or '
                "give the phase test = true"
            )
        if item.outcome and self.outcomes and item.outcome not in self.outcomes:
            raise ValueError(f"{self.name} teaches {item.outcome}, which is not among the outcomes that it offers")
        names_only_one = (item.common is None) != (item.rare is None)
        names_one_twice = item.rare and item.rare == item.common
        if names_only_one or names_one_twice:
            raise ValueError(f"item {item.cues} needs both common and rare, and they must differ")
