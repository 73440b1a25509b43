"""The search for a population, by Monte Carlo expectation-maximisation (EM) with momentum.

Each round has two steps. The E step samples parameter sets for each participant, and weighs them by how well they
explain that person's responses. Their weighted moments give the gradient of the log likelihood. In place of the
textbook update, the M step is one Newton-like step, which lets it take in the log prior, `ProbitNormal.penalty`:

    velocity = MOMENTUM * velocity + (Fisher information + the prior's curvature)^-1 @ gradient

A step is a vector of changes to the means and the covariance, in the units that `ProbitNormal` describes. A point is
one sampled parameter set.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....models.core.normal import ProbitNormal, mean_scores
from .sampling import ImportanceSampler

MOMENTUM = 0.8
"""EM crawls where people's data say little, as towards an SD near zero. This makes it five times as fast there."""
LONGEST_STEP = 0.7
"""The most that a round may move the population, where 1 would shift a mean by one SD."""
FIRST_PENALTY_PER_PERSON = 0.03
"""At first the log prior has this weight for each participant."""
ANNEALING_PART = 0.45
"""The log prior's weight falls to 1 over this part of the rounds.

That keeps the population wide while it finds its place, because a narrow one can hardly move.
"""
SHRINKING_RATE = 3
"""Steps shrink to nothing over the last third of the rounds, which averages the Monte Carlo noise away."""
SMALL_MODEL = 3
MIDDLING_MODEL = 6
"""These are numbers of parameters that vary between people."""
ROUNDS_PER_ADAPTATION = 8
"""`adapt_proposals` draws once for every so many rounds of a search."""


@dataclass(frozen=True)
class EmEffort:
    """How hard to work on a population.

    Attributes
    ----------
    searches : the number of independent searches, of which the best is kept
    rounds : the number of rounds in a search
    points : how many points each person gets in a round, for a small, a middling and a large model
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
        if parameters <= SMALL_MODEL:
            return few
        return some if parameters <= MIDDLING_MODEL else many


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
    # If people's parameters were known exactly, each person would add 1 to the Fisher information of each entry.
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
    """Estimate the gradient of a sampler's log likelihood, for the entries of a step that bear on its people."""
    first_moments, second_moments = sampler.draw(points, rng).moments()
    return len(sampler.sample) * mean_scores(first_moments.mean(axis=0), second_moments.mean(axis=0))


def adapt_proposals(samplers: Sequence[ImportanceSampler], effort: EmEffort, rng: np.random.Generator) -> None:
    """Tune the proposals of participants who were not in the search, such as held-out ones. The population stays."""
    for sampler in samplers:
        for _ in range(effort.rounds // ROUNDS_PER_ADAPTATION):
            sampler.draw(effort.points[-1], rng)
