"""A design's planned comparisons, as its file states them. docs/designs.md gives the meaning of each key."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ..validation import Strict
from .phases import Label

CORRECT = "correct"
"""As a choice, this stands for whichever outcome the item has been taught with."""


def _as_list(value: Any) -> Any:
    """Let a file give a single name in place of a list of names."""
    if isinstance(value, dict):
        return {key: _as_list(entry) for key, entry in value.items()}
    if isinstance(value, str):
        return [value]
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Choices = Annotated[tuple[str, ...] | dict[str, tuple[str, ...]], BeforeValidator(_as_list)]
"""Outcomes or roles: either one list for every item, or a list for each item."""


class ComparisonSide(Strict):
    """One side of a comparison, which gives each participant one score.

    The score is the share of `choice` responses among `choice` and `against` responses, on the trials of `item`.
    `phase`, `blocks` and `condition` narrow down which trials count.
    """

    item: Names = ()
    choice: Choices = ()
    against: Choices = ()
    phase: Names = ()
    blocks: tuple[int, int] | None = None
    condition: str = ""

    def __hash__(self) -> int:
        return hash(self.model_dump_json())  # `choice` may be a dict, which cannot be hashed

    @property
    def items(self) -> tuple[str, ...]:
        """The items that it is about. A `choice` that is given item by item names them too."""
        if not self.item and isinstance(self.choice, dict):
            return tuple(self.choice)
        return self.item


class PlannedComparison(ComparisonSide):
    """The prediction that a score is above chance, or above the score of `versus`."""

    name: Label
    chance: float | None = Field(default=None, gt=0, lt=1)
    versus: ComparisonSide | None = None

    __hash__ = ComparisonSide.__hash__

    @property
    def first(self) -> ComparisonSide:
        """The side that is predicted to be higher."""
        return ComparisonSide(**self.model_dump(include=set(ComparisonSide.model_fields)))

    @property
    def second(self) -> ComparisonSide | None:
        """The side that is predicted to be lower. It takes any key that `versus` leaves out from the first side."""
        if self.versus is None:
            return None
        keys = self.first.model_dump() | self.versus.model_dump(exclude_defaults=True)
        keys["item"] = self.versus.items or self.items
        return ComparisonSide.model_validate(keys)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.items or not self.choice:
            raise ValueError(f"the comparison {self.name} needs an item and a choice")
        if self.versus and self.chance:
            raise ValueError(f"the comparison {self.name} can have chance or versus, but not both")
        if self.versus and not self.versus.model_dump(exclude_defaults=True):
            raise ValueError(f"the versus of the comparison {self.name} needs another item, phase or condition")
        return self
