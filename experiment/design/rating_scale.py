"""What a phase's `rate` key says: which outcome is rated, and on what scale."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..validation import Strict, any_case

USUAL_POINTS = range(3, 12)
"""A scale that has this many whole numbers is shown as numbered points, unless its `style` says otherwise."""
MOST_POINTS = 21
"""More numbered points than a scale from -10 to 10 has would not fit on a screen."""
FEWEST_SLIDER_STEPS = 20

ScaleEnd = Annotated[int, Field(ge=-1000, le=1000)]


class RatingScale(Strict):
    """Asks how likely an outcome is, in place of a choice.

    Attributes
    ----------
    outcome : the outcome that is asked about. Without one, each outcome on offer is rated in turn.
    scale : the ratings that mean "certainly not" and "certainly"
    style : ``slider`` or ``points``. Ask `has_points`, which also knows the default.
    """

    outcome: str | None = None
    scale: tuple[ScaleEnd, ScaleEnd] = (0, 100)
    style: Annotated[Literal["slider", "points"] | None, any_case()] = None

    @property
    def low(self) -> int:
        """The lowest rating."""
        return self.scale[0]

    @property
    def high(self) -> int:
        """The highest rating."""
        return self.scale[1]

    @property
    def midpoint(self) -> float:
        """The middle of the scale."""
        return (self.low + self.high) / 2

    @property
    def points(self) -> range:
        """The whole numbers on the scale."""
        return range(self.low, self.high + 1)

    @property
    def has_points(self) -> bool:
        """Whether the scale is shown as numbered points, and not as a slider."""
        if self.style is None:
            return len(self.points) in USUAL_POINTS
        return self.style == "points"

    @property
    def decimals(self) -> int:
        """The decimal places of a rating. Only a slider over a short scale has any."""
        decimals = 0
        while not self.has_points and (self.high - self.low) * 10**decimals < FEWEST_SLIDER_STEPS:
            decimals += 1
        return decimals

    def at(self, share: np.ndarray | float) -> np.ndarray:
        """Give the place on the scale that is a `share` of the way from its low end to its high end.

        Examples
        --------
        >>> float(RatingScale(scale=(1, 7)).at(0.25))
        2.5
        """
        return self.low + np.asarray(share) * (self.high - self.low)

    def nearest(self, share: np.ndarray | float) -> np.ndarray:
        """Give the rating that can be made nearest to that place.

        Examples
        --------
        >>> float(RatingScale(scale=(1, 7)).nearest(0.3))
        3.0
        """
        return self.at(share).round(self.decimals) + 0.0  # adding zero turns -0.0 into 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low >= self.high:
            raise ValueError("the scale must go from low to high, as in scale = [0, 100]")
        if self.has_points and len(self.points) > MOST_POINTS:
            raise ValueError(f'{len(self.points)} points is past the limit of {MOST_POINTS}. Use style = "slider"')
        return self
