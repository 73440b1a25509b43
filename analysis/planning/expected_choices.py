"""The shares of test responses that simulated people are expected to give, without the noise of drawing them."""

import math
import warnings
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ...experiment import Design, Sample, draw_sample, structure_of
from ...models.core.lapses import with_lapses
from ...models.core.simulation import SimulatedPeople, take_part
from ..fitting.likelihood import predicted_shares, unanswered
from .candidates import trials_per_type

ORDERS = 48
"""The number of trial orders behind each prediction."""
PEOPLE_PER_PREDICTION = 32
"""Where people differ, this many are drawn, and each is replayed on every order."""


def expected_shares(design: Design, people: SimulatedPeople, seed: int, length: int | None = None) -> np.ndarray:
    """Give the group's shares as item types x roles. `length` cuts sessions short, as in `sessions_for`."""
    sample = sessions_for(design, length or design.length, people, seed)
    count = PEOPLE_PER_PREDICTION if people.varying_names() else 1
    values, lapse = people.draw(count, seed)
    shares = predicted_shares(people.model, unanswered(sample), values)
    when_not_lapsing = np.average(shares, axis=0, weights=1 - lapse)
    return with_lapses(when_not_lapsing, _guessing_shares(design), lapse.mean())


def sessions_for(design: Design, length: int, people: SimulatedPeople, seed: int) -> Sample:
    """Draw sessions of `length` trials, enough of them to show each test item about `ORDERS` times.

    A design that tests every candidate is cut to the length of a real session, because a model that goes on learning
    at test would drift over the whole of it. With a criterion, sessions have as much training as these people need.
    """
    sample = _schedules(design, length, seed)
    if not design.has_criterion:
        return sample
    values, lapse = people.draw(len(sample), seed)
    with warnings.catch_warnings(action="ignore"):  # a truth that diverges is part of the uncertainty
        return take_part(sample, partial(people.probabilities, values, lapse), seed)


@lru_cache(maxsize=16)
def _schedules(design: Design, length: int, seed: int) -> Sample:
    test_trials = int(trials_per_type(design).sum())
    test_trials_shown = length - (design.length - test_trials)
    sample = draw_sample(design, math.ceil(ORDERS * test_trials / test_trials_shown), seed)
    heights = None if sample.heights is None else sample.heights[:, :length].copy()
    return replace(sample, slots=sample.slots[:, :length], heights=heights, responses=sample.responses[:, :length])


def _guessing_shares(design: Design) -> np.ndarray:
    structure = structure_of(design)
    slots, outcomes = np.nonzero(structure.offered & structure.is_test[:, None])
    chances = np.zeros(structure.possible_roles().shape)
    np.add.at(chances, (structure.type[slots], structure.role[slots, outcomes]), structure.count[slots])
    return chances / chances.sum(axis=1, keepdims=True)
