"""A design's planned analyses of variance, as its file states them. docs/designs.md gives the meaning of each key."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ..validation import Strict
from .comparisons import ACCURACY, CHOICE, CONFIDENCE, RATING, RT_MS, WEIGHTED_CHOICE, Choices, Names
from .phases import Label

NAMED_MEASURES = (ACCURACY, RATING, RT_MS, CONFIDENCE)
MOST_FACTORS = 6


class ChoiceMeasure(Strict):
    """The share of `choice` responses among `choice` and `against` responses, which may be `weighted` by confidence.

    On rated items, it is the rating of the `choice` outcome, less that of the `against` outcome.
    """

    choice: Choices = Field(min_length=1)
    against: Choices = ()
    weighted: bool = False


def _read_measure(value: Any) -> Any:
    """Say what a measure can be. Left to itself, pydantic would only say that a misspelt name is not a table."""
    if not isinstance(value, str):
        return ChoiceMeasure.model_validate(value)
    if value.lower() not in NAMED_MEASURES:
        names = ", ".join(NAMED_MEASURES)
        raise ValueError(f'{value!r} is not a measure. Use {names}, or a table like {{ choice = "R", against = "C" }}')
    return value.lower()


class PlannedAnova(Strict):
    """An analysis of variance of one measure, with factors within and between participants.

    `phase`, `item` and `blocks` narrow down which trials count. Without a `phase`, those are the tests' trials.
    """

    name: Label
    phase: Names = ()
    item: Names = ()
    blocks: tuple[int, int] | None = None
    measure: Annotated[str | ChoiceMeasure, BeforeValidator(_read_measure)]
    within: Names = ()
    between: Names = ()

    def __hash__(self) -> int:
        return hash(self.model_dump_json())  # a measure may hold a dict, which cannot be hashed

    @property
    def measure_name(self) -> str:
        """The measure's name, as a comparison would give it."""
        if isinstance(self.measure, str):
            return self.measure
        return WEIGHTED_CHOICE if self.measure.weighted else CHOICE

    @model_validator(mode="after")
    def _check(self) -> Self:
        factors = [name.casefold() for name in (*self.within, *self.between)]
        if not factors:
            raise ValueError(f"the ANOVA {self.name} needs a factor, in within or in between")
        if len(factors) > MOST_FACTORS:
            raise ValueError(f"the ANOVA {self.name} has {len(factors)} factors, and the limit is {MOST_FACTORS}")
        for name in factors:
            if factors.count(name) > 1:
                raise ValueError(f"the ANOVA {self.name} lists the factor {name} twice")
        return self
