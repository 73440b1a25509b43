"""Replicas of a study: people from a fitted population, on the real participants' own trials."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from ...experiment import Sample, derive_seed, stream
from ...models.core.simulation import draw_choices
from .likelihood import FLOOR
from .population.distribution import Learners
from .population.sampling import scored_trials


class Study(NamedTuple):
    """One replica.

    Attributes
    ----------
    responses : people x trials, missing where the participants' are
    diverged : the share of its people whose learning diverged
    evidence : people x stages, each one's log likelihood of the participant's training before that stage
    """

    responses: np.ndarray
    diverged: float
    evidence: np.ndarray


def simulate_studies(learners: Learners, sample: Sample, count: int, seed: int) -> tuple[Iterable[Study], float]:
    """The replicas, and the factor by which the spread of their statistics must be widened.

    Where training ran to a criterion, those who trained longest are poor learners, not a random draw. So after each
    block of it, a participant's stand-ins are resampled by how well they fit that person's training so far. Some
    are then repeated, and that makes the replicas too alike.
    """
    stages, rng = _stages(sample), stream(seed)
    studies = _draw(learners, sample, stages, count, seed, rng)
    if not stages.any():
        return studies, 1.0
    studies = list(studies)
    responses = np.array([each.responses for each in studies])
    weights = special.softmax([each.evidence for each in studies], axis=0)
    for person, own in enumerate(stages):
        for stage in range(1, own.max() + 1):
            picks = rng.choice(count, count, p=weights[:, person, stage])
            responses[:, person, own == stage] = responses[picks, person][:, own == stage]
    repeated = min(np.square(weights[..., -1]).sum(axis=0).mean(), 0.5)
    matched = [study._replace(responses=responses[index]) for index, study in enumerate(studies)]
    return matched, float(np.sqrt((1 + repeated) / (1 - repeated)))


def _draw(
    learners: Learners, sample: Sample, stages: np.ndarray, count: int, seed: int, rng: np.random.Generator
) -> Iterator[Study]:
    shown, replay, width = sample.slots >= 0, learners.bind(sample), stages.max() + 2
    answered = scored_trials(sample, False)[shown]
    telling = answered & uneven_phases(sample)[sample.phases[shown]]
    cells, chosen = (np.nonzero(shown)[0] * width + stages[shown] + 1)[telling], sample.responses[shown][telling]
    for number in range(count):
        probabilities, diverged = replay(*learners.draw(len(sample), derive_seed(seed, number)))
        responses = np.full(shown.shape, -1, np.int8)
        responses[shown] = np.where(answered, draw_choices(probabilities, rng), -1)
        evidence = np.bincount(cells, np.log(probabilities[telling, chosen].clip(FLOOR)), len(sample) * width)
        yield Study(responses, float(diverged.mean()), evidence.reshape(-1, width).cumsum(axis=1))


def uneven_phases(sample: Sample) -> np.ndarray:
    """For each phase, and last for padding: whether it is training that lasted longer for some than for others."""
    phases = sample.phases
    lengths = [(phases == index).sum(axis=1) * (not each.is_test) for index, each in enumerate(sample.design.phases)]
    return np.array([np.ptp(each) > 0 for each in lengths] + [False])


def _stages(sample: Sample) -> np.ndarray:
    """For each trial, how many of the person's blocks of uneven training had ended before it."""
    phases, blocks = sample.phases, sample.blocks
    ends = ((np.diff(phases) != 0) | (np.diff(blocks) != 0)) & uneven_phases(sample)[phases[:, :-1]]
    return np.pad(ends.cumsum(axis=1), ((0, 0), (1, 0)))
