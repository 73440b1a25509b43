"""The search for a population, by Monte Carlo expectation-maximisation (EM) with momentum.

Each round has two steps. The E step samples parameter sets for each participant, and weighs them by how well they
explain that person's responses. The M step moves the population's means and covariance towards the weighted sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....models.core.normal import ProbitNormal, mean_scores
from .sampling import ImportanceSampler

MOMENTUM = 0.8
"""EM crawls where people's data say little, as towards an SD near zero. This makes it five times as fast there."""
LONGEST_STEP = 0.7
FIRST_PENALTY_PER_PERSON = 0.03
ANNEALING_PART = 0.45
"""The penalty's weight starts in proportion to the number of people, and falls to 1 over this part of the rounds.

That keeps the population wide while it finds its place, because a narrow one can hardly move.
"""
SHRINKING_RATE = 3
"""Steps shrink to nothing over the last third of the rounds, which averages the Monte Carlo noise away."""
ROUNDS_PER_ADAPTATION = 8
"""`adapt_proposals` draws once for every so many rounds of a search."""


@dataclass(frozen=True)
class EmEffort:
    """How hard to work on a population.

    Attributes
    ----------
    searches : the number of independent searches, of which the best is kept
    rounds : the number of rounds in a search
    points : each person's points in a round, with up to three varying parameters, with up to six, and with more
    final_draws : the least and the most draws of points for each person, when the result is assessed
    effective : a person gets more final draws until their points are worth this many
    """

    searches: int
    rounds: int
    points: tuple[int, int, int]
    final_draws: tuple[int, int]
    effective: int

    def points_for(self, parameters: int) -> int:
        few, some, many = self.points
        if parameters <= 3:
            return few
        return some if parameters <= 6 else many


THOROUGH = EmEffort(searches=2, rounds=60, points=(32, 64, 128), final_draws=(3, 24), effective=100)
QUICK = EmEffort(searches=2, rounds=36, points=(16, 32, 32), final_draws=(1, 3), effective=20)
ONCE = EmEffort(searches=1, rounds=36, points=(16, 32, 32), final_draws=(1, 3), effective=20)
"""This is for fits that are repeated many times."""


def run_em(
    samplers: Sequence[ImportanceSampler], effort: EmEffort, rng: np.random.Generator, annealed: bool = True
) -> ProbitNormal:
    """Move the samplers' population to the maximum of its penalised likelihood.

    A population that starts close to that maximum need not be `annealed`.
    """
    normal = samplers[0].population.normal
    points = effort.points_for(normal.size)
    # If parameters were known exactly, each part of a step would have one unit of information from each person.
    information = np.zeros(normal.quantities)
    for sampler in samplers:
        information[sampler.step_parts] += len(sampler.sample)
    people = sum(len(sampler.sample) for sampler in samplers)
    first_weight = max(FIRST_PENALTY_PER_PERSON * people, 1) if annealed else 1

    velocity = np.zeros(normal.quantities)
    for progress in np.arange(effort.rounds) / effort.rounds:
        penalty_weight = first_weight ** max(1 - progress / ANNEALING_PART, 0)
        penalty_gradient, penalty_curvature = normal.penalty_slopes()

        # The E step.
        gradient = penalty_weight * penalty_gradient
        for sampler in samplers:
            gradient[sampler.step_parts] += _expected_score(sampler, points, rng)

        # The M step.
        curvature = np.diag(information) + penalty_weight * penalty_curvature
        velocity = MOMENTUM * velocity + np.linalg.solve(curvature, gradient)
        velocity /= max(1, np.linalg.norm(velocity) / LONGEST_STEP)
        shrinkage = min(1, SHRINKING_RATE * (1 - progress))
        normal = normal.moved(velocity * shrinkage)
        for sampler in samplers:
            sampler.follow(normal)
    return normal


def _expected_score(sampler: ImportanceSampler, points: int, rng: np.random.Generator) -> np.ndarray:
    """Estimate the slope of the log likelihood of a sampler's people, along their parts of a step."""
    first, second = sampler.draw(points, rng).moments()
    return len(sampler.sample) * mean_scores(first.mean(axis=0), second.mean(axis=0))


def adapt_proposals(samplers: Sequence[ImportanceSampler], effort: EmEffort, rng: np.random.Generator) -> None:
    """Find the best regions of people whom no search has seen, and leave the population as it is."""
    for sampler in samplers:
        for _ in range(effort.rounds // ROUNDS_PER_ADAPTATION):
            sampler.draw(effort.points[-1], rng)
