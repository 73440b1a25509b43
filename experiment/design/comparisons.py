"""A design's planned comparisons, as its file states them. docs/designs.md gives the meaning of each key."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from ..validation import Strict, any_case
from .phases import Label

CORRECT = "correct"
"""As a choice, this stands for whichever outcome the item has been taught with."""

CHOICE = "choice"
WEIGHTED_CHOICE = "weighted_choice"
ACCURACY = "accuracy"
RATING = "rating"
RT_MS = "rt_ms"
CONFIDENCE = "confidence"
MeasureName = Literal["choice", "weighted_choice", "accuracy", "rating", "rt_ms", "confidence"]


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

    The score is the share of `choice` responses among `choice` and `against` responses, on the trials of `item`. On
    rated items it is the mean rating, and `measure` can ask for another score. `phase`, `blocks` and `condition`
    narrow down which trials count.
    """

    item: Names = ()
    choice: Choices = ()
    against: Choices = ()
    phase: Names = ()
    blocks: tuple[int, int] | None = None
    condition: str = ""
    measure: Annotated[MeasureName | None, any_case()] = None

    def __hash__(self) -> int:
        return hash(self.model_dump_json())  # `choice` may be a dict, which cannot be hashed

    @property
    def items(self) -> tuple[str, ...]:
        """The items that it is about. A `choice` that is given item by item names them too."""
        if not self.item and isinstance(self.choice, dict):
            return tuple(self.choice)
        return self.item

    @property
    def stated(self) -> dict[str, Any]:
        """Those keys of a side that it gives."""
        return self.model_dump(include=set(ComparisonSide.model_fields), exclude_defaults=True)

    def changed_by(self, changes: "ComparisonSide") -> "ComparisonSide":
        """Make the side that has the keys which `changes` gives, and takes all the others from this one."""
        keys = self.stated | changes.stated
        keys["item"] = changes.items or self.items
        return ComparisonSide.model_validate(keys)


class OtherDifference(ComparisonSide):
    """A second difference, which gives only the keys in which it differs from a comparison's own."""

    versus: ComparisonSide | None = None

    __hash__ = ComparisonSide.__hash__


class RivalTheories(Strict):
    """The theories that predict each direction of a comparison, as they are to be named in a sentence."""

    above: Label
    below: Label


class PlannedComparison(ComparisonSide):
    """The prediction that a score is above chance, or above the score of `versus`.

    With `versus_difference`, it is the prediction that this difference is larger than another one. With `theories`,
    it favours neither direction, and each direction is one theory's prediction.
    """

    name: Label
    chance: float | None = None
    versus: ComparisonSide | None = None
    versus_difference: OtherDifference | None = None
    theories: RivalTheories | None = None

    __hash__ = ComparisonSide.__hash__

    @property
    def first(self) -> ComparisonSide:
        """The side that is predicted to be higher."""
        return ComparisonSide.model_validate(self.stated)

    @property
    def second(self) -> ComparisonSide | None:
        """The side that is predicted to be lower. It takes any key that `versus` leaves out from the first side."""
        if self.versus is None:
            return None
        return self.changed_by(self.versus)

    @property
    def sides(self) -> tuple[ComparisonSide, ...]:
        """Its one, two or four sides. With four, what is tested is (first - second) - (third - fourth)."""
        if self.versus is None:
            return (self.first,)
        own = (self.first, self.changed_by(self.versus))
        other = self.versus_difference
        if other is None:
            return own
        third = self.changed_by(other)
        fourth = third.changed_by(self.versus)
        if other.versus:
            fourth = fourth.changed_by(other.versus)
        return (*own, third, fourth)

    @property
    def weights(self) -> tuple[int, ...]:
        """The sign with which each of the `sides` enters what is tested."""
        return (1, -1, -1, 1)[: len(self.sides)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.items:
            raise ValueError(f"the comparison {self.name} needs an item")
        if self.versus and self.chance is not None:
            raise ValueError(f"the comparison {self.name} can have chance or versus, but not both")
        if self.versus and not self.versus.stated:
            raise ValueError(f"the versus of the comparison {self.name} needs another item, phase or condition")
        if any(side.measure != self.measure for side in self.sides):
            raise ValueError(f"the comparison {self.name} can have only one measure. Give it once, beside the name")
        if self.measure in (RT_MS, CONFIDENCE) and not self.versus and self.chance is None:
            raise ValueError(f"the comparison {self.name} needs versus, since {self.measure} has no chance level")
        if self.versus_difference:
            self._check_other_difference()
        return self

    def _check_other_difference(self) -> None:
        if not self.versus:
            raise ValueError(f"the comparison {self.name} needs versus, to have a difference for versus_difference")
        spelt_out = {side.changed_by(side) for side in self.sides}
        if len(spelt_out) < len(self.sides):
            raise ValueError(
                f"the comparison {self.name} needs four different sides. In versus_difference, give another "
                'condition or phase, or both items, as in { item = "H", versus = { item = "F" } }'
            )
