"""Finding the trials that repeat an earlier one, so that a kernel need not work out their likelihood again.

A test shows each item many times and gives no feedback. A model that changes only with feedback gives the same
probabilities every time.
"""

import numpy as np
import pandas as pd

from ...experiment import Sample


def first_alike_trials(sample: Sample) -> np.ndarray:
    """Give each trial the position of the first that is like it, as people x trials. That may be its own position.

    Two trials are alike if one person met the same item and gave the same response, with no feedback on either trial
    or between them.
    """
    person, position = np.indices(sample.slots.shape, np.int64)
    if sample.design.display.has_heights:  # bars differ from one showing to the next
        return position

    feedback_so_far = (sample.feedback >= 0).cumsum(axis=1)
    offered = np.moveaxis(sample.offered, -1, 0)
    features = [feedback_so_far, sample.feedback, sample.slots, sample.announced, sample.responses, *offered]
    kinds = number_combinations(person.ravel(), [feature.ravel() for feature in features])
    _, first_of_kind = np.unique(kinds, return_index=True)
    return position.ravel()[first_of_kind[kinds]].reshape(position.shape)


def number_combinations(person: np.ndarray, features: list[np.ndarray]) -> np.ndarray:
    """Number each distinct combination of a person and features, from 0, in the order in which they first appear."""
    number = person
    for feature in features:
        level, levels = pd.factorize(feature)
        number, _ = pd.factorize(number * len(levels) + level)
    return number
