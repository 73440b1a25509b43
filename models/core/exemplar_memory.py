"""The exemplars that each person meets."""

from functools import cached_property
from typing import Literal

import numpy as np

from .inputs import ModelInputs
from .repeated_trials import number_combinations

ExemplarKind = Literal["items", "trials", "rules"]
"""What makes an exemplar. See `Learner.exemplars`."""


class ExemplarMemory:
    """Each person's exemplars: the distinct patterns on their trials with feedback, in the order first met.

    Attributes
    ----------
    counts : each person's number of exemplars
    size : the greatest such number, and at least 1
    index : people x trials, the trial's exemplar or -1
    patterns : people x exemplars x cues
    first_trials, outcomes : people x exemplars, where each first came and with what outcome, or -1
    """

    def __init__(self, inputs: ModelInputs, kind: ExemplarKind) -> None:
        taught = inputs.feedback >= 0
        people = len(taught)
        by_item = kind == "items" or not inputs.bars

        # These arrays have an entry for each trial with feedback, person by person.
        person, trial = np.nonzero(taught)
        features = [inputs.items[taught]] if by_item else list(inputs.activations(inputs.values[taught]).T)
        if kind == "rules":
            features.append(inputs.feedback[taught])
        number = number_combinations(person, features)
        is_new = np.diff(np.maximum.accumulate(number), prepend=-1) > 0

        self.counts = np.bincount(person[is_new], minlength=people)
        self.size = int(self.counts.max(initial=1))
        before_this_person = self.counts.cumsum() - self.counts
        exemplar = number - before_this_person[person]
        self.index = np.full(taught.shape, -1)
        self.index[taught] = exemplar

        first_showings = (person[is_new], trial[is_new])
        entries = (person[is_new], exemplar[is_new])
        self.first_trials = np.full((people, self.size), -1)
        self.first_trials[entries] = trial[is_new]
        self.outcomes = np.full((people, self.size), -1)
        self.outcomes[entries] = inputs.feedback[first_showings]
        self.patterns = np.zeros((people, self.size, inputs.cues))
        if by_item:
            self.patterns[entries] = inputs.item_patterns[inputs.items[first_showings]]
        else:
            self.patterns[entries] = inputs.activations(inputs.values[first_showings])

    @cached_property
    def met(self) -> np.ndarray:
        """People x trials: how many exemplars have come so far, this trial's included."""
        return np.maximum.accumulate(self.index, axis=1) + 1
