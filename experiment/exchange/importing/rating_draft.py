"""Drafting the `rate` key of a phase from the ratings that people gave."""

from dataclasses import dataclass
from math import ceil, floor

import pandas as pd

from .mapping import UNKNOWN

USUAL_SCALES = ((0, 1), (1, 5), (1, 7), (1, 9), (1, 10), (0, 10), (-10, 10), (0, 100), (-100, 100))
"""A draft guesses the first of these that holds every rating."""


@dataclass(frozen=True)
class DraftedRatings:
    """What the ratings of one phase show.

    Attributes
    ----------
    outcomes : those that were rated, or only "?" if the files do not say
    lowest, highest : the most extreme ratings that anyone gave
    """

    outcomes: list[str]
    lowest: float
    highest: float

    @property
    def key(self) -> dict:
        """The value of `rate`."""
        holding = [scale for scale in USUAL_SCALES if scale[0] <= self.lowest and self.highest <= scale[1]]
        scale = list(holding[0]) if holding else [floor(self.lowest), ceil(self.highest)]
        if len(self.outcomes) > 1:
            return {"scale": scale}
        return {"outcome": self.outcomes[0], "scale": scale}

    @property
    def remark(self) -> str:
        """The comment that goes beside it."""
        return f"the scale is a guess, from ratings of {self.lowest:g} to {self.highest:g}"


def draft_ratings(rows: pd.DataFrame) -> DraftedRatings | None:
    """Describe the ratings among one phase's trials, if it has any."""
    if "rating" not in rows or rows["rating"].isna().to_numpy().all():
        return None
    outcomes = sorted(set(rows["rated"]) - {""}) if "rated" in rows else []
    return DraftedRatings(outcomes or [UNKNOWN], min(rows["rating"].dropna()), max(rows["rating"].dropna()))


def one_row_per_showing(rows: pd.DataFrame, ratings: DraftedRatings | None) -> pd.DataFrame:
    """Where a phase rates each outcome, keep one of the rows of each showing, since a design counts showings."""
    if ratings is None or len(ratings.outcomes) == 1:
        return rows
    has_feedback = rows["correct"].to_numpy() != ""
    if has_feedback.any() and not has_feedback.all():  # it was logged with only one of the ratings
        return rows.loc[has_feedback]
    return rows.loc[rows["rated"] == ratings.outcomes[0]]
