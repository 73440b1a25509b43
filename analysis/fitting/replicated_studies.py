"""Replications of a study, in which people from a fitted population answer the real participants' own trials."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from ...experiment import Sample, derive_seed, stream
from ...experiment.trials.response_kinds import draw_choices
from ...models.core.choice_probabilities import FLOOR
from ...models.core.population import Population
from .likelihood import Target

MOST_REPEATED = 0.5
"""The chance that two replications share a simulated person is taken to be no higher than this."""


class ReplicatedStudy(NamedTuple):
    """One replication.

    Attributes
    ----------
    responses : people x trials, missing where the participants' are
    diverged : the share of its people whose learning diverged
    evidence : people x stages, each simulated person's log likelihood of the participant's training before that
        stage. A new stage begins after each block of a phase whose length differs between participants.
    """

    responses: np.ndarray
    diverged: float
    evidence: np.ndarray


def simulate_studies(
    population: Population, sample: Sample, count: int, seed: int
) -> tuple[Iterable[ReplicatedStudy], float]:
    """Simulate `count` replications.

    Where training ran to a criterion, those who trained longest are poor learners, and no random draw. So after each
    block of it, the people who stand in for a participant are resampled by how well they fit that person's training
    so far. Some are then repeated, and that makes the replications too alike.

    Returns
    -------
    The replications, and the factor by which the SD of their statistics must be widened to allow for that.
    """
    stages = _stages(sample)
    rng = stream(seed)
    studies = _draw_studies(population, sample, stages, count, seed, rng)
    if not stages.any():
        return studies, 1.0

    studies = list(studies)
    responses = np.array([study.responses for study in studies])
    weights = special.softmax([study.evidence for study in studies], axis=0)
    for person, own_stages in enumerate(stages):
        for stage in range(1, own_stages.max() + 1):
            picks = rng.choice(count, count, p=weights[:, person, stage])
            in_stage = own_stages == stage
            responses[:, person, in_stage] = responses[picks, person][:, in_stage]
    matched = [study._replace(responses=responses[index]) for index, study in enumerate(studies)]
    repeated = min(np.square(weights[..., -1]).sum(axis=0).mean(), MOST_REPEATED)
    return matched, float(np.sqrt((1 + repeated) / (1 - repeated)))


def _draw_studies(
    population: Population, sample: Sample, stages: np.ndarray, count: int, seed: int, rng: np.random.Generator
) -> Iterator[ReplicatedStudy]:
    shown = sample.slots >= 0
    replay = population.bind(sample)
    answered = Target(sample).scored("all-trials")[shown]

    # Each response in a phase of uneven length is evidence for the stages after its own.
    is_evidence = answered & uneven_phases(sample)[sample.phases[shown]]
    real_responses = sample.responses[shown][is_evidence]
    columns = stages.max() + 2
    person = np.nonzero(shown)[0]
    cells = (person * columns + stages[shown] + 1)[is_evidence]

    for number in range(count):
        values, lapse = population.draw(len(sample), derive_seed(seed, number))
        probabilities, diverged = replay(values, lapse)
        responses = np.full(shown.shape, -1, np.int8)
        responses[shown] = np.where(answered, draw_choices(probabilities, rng), -1)
        log_likelihoods = np.log(probabilities[is_evidence, real_responses].clip(FLOOR))
        by_stage = np.bincount(cells, log_likelihoods, len(sample) * columns).reshape(-1, columns)
        yield ReplicatedStudy(responses, float(diverged.mean()), by_stage.cumsum(axis=1))


def uneven_phases(sample: Sample) -> np.ndarray:
    """Mark the training phases that lasted longer for some people than for others. The last entry is for padding."""
    phase_of_trial = sample.phases
    uneven = []
    for index, phase in enumerate(sample.design.phases):
        lengths = (phase_of_trial == index).sum(axis=1)
        uneven.append(not phase.is_test and np.ptp(lengths) > 0)
    return np.array([*uneven, False])


def _stages(sample: Sample) -> np.ndarray:
    """Count, for each trial, the person's blocks of uneven training that had ended before it."""
    phases = sample.phases
    ends_block = (np.diff(phases) != 0) | (np.diff(sample.blocks) != 0)
    ends_stage = ends_block & uneven_phases(sample)[phases[:, :-1]]
    return np.pad(ends_stage.cumsum(axis=1), ((0, 0), (1, 0)))
