"""From what a model returns to the probability of each response."""

import numpy as np

from .lapses import with_lapses
from .trial import Array

FLOOR = 1e-10
"""No response is given a lower probability than this, so that a hopeless fit is large but finite."""
_LEAST_TOTAL = 1e-300
"""Dividing by a smaller total could overflow."""


class ChoiceProbabilities:
    """A model's odds, shared out among the offered outcomes, which are on the last axis.

    It takes real arrays and the compiler's stand-ins alike.

    Attributes
    ----------
    usable : false where the odds make no probabilities, because they are negative, all zero, infinite or NaN.
        There the choice is a guess.
    """

    def __init__(self, odds: Array, offered: Array) -> None:
        self.offered = offered
        self.odds = np.where(offered, odds, 0)
        total = self.odds.sum(axis=-1)
        any_negative = (self.odds < 0).any(axis=-1)
        usable_total = np.where(total < np.inf, np.where(any_negative, 0, total), 0)
        self.usable: Array = usable_total > _LEAST_TOTAL
        self._scale = 1 / total
        self._guess = 1 / offered.sum(axis=-1)

    @property
    def probabilities(self) -> Array:
        """The probability of choosing each outcome."""
        scaled = self.odds * np.expand_dims(self._scale, -1)
        guesses = self.offered * np.expand_dims(self._guess, -1)
        return np.where(np.expand_dims(self.usable, -1), scaled, guesses)

    def likelihood(self, chosen: Array, lapse: Array) -> Array:
        """Give the probability of the outcome at which `chosen` is true, for a person with this lapse rate."""
        chosen_odds = np.where(chosen, self.odds, 0).sum(axis=-1)
        probability = np.where(self.usable, chosen_odds * self._scale, self._guess)
        return np.maximum(with_lapses(probability, self._guess, lapse), FLOOR)
