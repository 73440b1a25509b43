"""Importance sampling, which estimates each person's likelihood as a mean over the population.

Points are in the population's standard units. A quarter of them come from the population itself, which bounds
every weight. The rest come from the person's own proposal, a normal that follows the region that fits them best.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.stats import qmc

from ....experiment import Sample
from ....models.core.normal import ProbitNormal
from ....models.core.population import Population
from ..likelihood import Target

PEOPLE_AT_ONCE = 64
"""No more people than this are replayed at a time, which bounds memory."""
FROM_POPULATION = 0.25
WIDENING = 1.2
"""A person's own variance is multiplied by this, since too narrow a proposal costs far more than too wide a one."""
INERTIA = 3
"""When new points move a proposal, the old one counts as this many effective points for each parameter."""
_EDGE = 1e-12
"""Uniform draws stay this far from 0 and 1, whose probits are infinite."""


@dataclass(frozen=True)
class WeightedPoints:
    """Sampled parameter sets. The mean of exp(`log_weights`) estimates a person's likelihood.

    Attributes
    ----------
    standard : people x parameters x points, in standard units
    log_weights : people x points. For one person, both arrays lack the first axis.
    """

    standard: np.ndarray
    log_weights: np.ndarray

    def weights(self) -> np.ndarray:
        """Give the weights, scaled to sum to 1 for each person."""
        return special.softmax(self.log_weights, axis=-1)

    def effective(self) -> np.ndarray:
        """Give the effective sample size: how many equally weighted points these are worth."""
        return 1 / np.square(self.weights()).sum(axis=-1)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Give each person's weighted first and second moments."""
        weighted = self.standard * self.weights()[..., None, :]
        return weighted.sum(axis=-1), weighted @ self.standard.mT


class ImportanceSampler:
    """Draws points for a few people of one condition, and keeps each one's proposal.

    Attributes
    ----------
    row : which of the population's rows of means is theirs
    means, covariances : those of each person's proposal
    """

    def __init__(self, population: Population, sample: Sample, likelihood: str, row: int) -> None:
        self.population = population
        self.sample = sample
        self.likelihood = likelihood
        self.row = row
        self.replay = population.model.replay(sample)
        self.scored = Target(sample).scored(likelihood)
        size = population.normal.size
        self.means = np.zeros((len(sample), size))
        self.covariances = np.tile(np.eye(size), (len(sample), 1, 1))

    @property
    def step_parts(self) -> np.ndarray:
        """The parts of a step that bear on these people: their own row of means, and the covariance."""
        normal = self.population.normal
        own_means = np.arange(self.row * normal.size, (self.row + 1) * normal.size)
        covariance = np.arange(normal.means.size, normal.quantities)
        return np.concatenate([own_means, covariance])

    def take(self, people: np.ndarray) -> "ImportanceSampler":
        """Give a sampler for some of the people, with their proposals as they now are."""
        some = ImportanceSampler(self.population, self.sample.take(people), self.likelihood, self.row)
        some.means = self.means[people]
        some.covariances = self.covariances[people]
        return some

    def draw(self, count: int, rng: np.random.Generator) -> WeightedPoints:
        """Replay everyone at `count` fresh points, and move each proposal towards the weighted points."""
        normal = self.population.normal
        # Each person's Sobol points get their own random shift, so that people's errors are independent.
        sobol = qmc.Sobol(normal.size, rng=rng).random(count).T
        shifted = sobol + rng.random((len(self.sample), normal.size, 1))
        uniform = shifted - np.floor(shifted)  # many times as fast as % 1
        standard = special.ndtri(uniform.clip(_EDGE, 1 - _EDGE))
        means = self.means[..., None]
        roots = np.linalg.cholesky(WIDENING * self.covariances)
        first_own = int(count * FROM_POPULATION)
        standard[..., first_own:] = means + roots @ standard[..., first_own:]

        # The densities of the person's own normal, and then of the mixture, relative to the population's.
        in_own_units = np.linalg.inv(roots) @ (standard - means)
        log_scale = np.log(np.linalg.diagonal(roots)).sum(1, keepdims=True)
        log_own = (standard**2 - in_own_units**2).sum(axis=1) / 2 - log_scale
        log_mixture = np.logaddexp(np.log(FROM_POPULATION), np.log(1 - FROM_POPULATION) + log_own)

        values, lapse = self.population.values(normal.probits(standard, self.row))
        points = WeightedPoints(standard, self.replay.log_likelihood(values, self.scored, lapse) - log_mixture)
        self._adapt(points)
        return points

    def follow(self, new: ProbitNormal) -> None:
        """Take on a new distribution, and restate each person's proposal in its standard units.

        Where a proposal is as wide as the population, the person's data say nothing, and it moves with the
        population. Where it is narrow, their data fix it, and it stays where it was. `pinned`, which is the identity
        less the proposal's covariance, weighs the two.
        """
        old = self.population.normal
        identity = np.eye(new.size)
        variances, axes = np.linalg.eigh(self.covariances)
        pinned = (axes * (1 - variances.clip(0, 1))[:, None]) @ axes.mT
        stretch = identity + pinned @ (np.linalg.solve(new.cholesky, old.cholesky) - identity)
        shift = pinned @ np.linalg.solve(new.cholesky, (old.means - new.means)[self.row])
        self.means = (stretch @ self.means[..., None])[..., 0] + shift
        self.covariances = stretch @ self.covariances @ stretch.mT
        self.population = self.population.having(new)

    def _adapt(self, points: WeightedPoints) -> None:
        """Move each proposal's moments towards those of its points, the further the more the points are worth."""
        first, second = points.moments()
        effective = points.effective()
        rate = (effective / (effective + INERTIA * self.population.normal.size))[:, None]
        old_second = self.covariances + _outer(self.means)
        self.means = self.means + rate * (first - self.means)
        self.covariances = old_second + rate[..., None] * (second - old_second) - _outer(self.means)


def samplers_for(population: Population, samples: Sequence[Sample], likelihood: str) -> list[ImportanceSampler]:
    """Make samplers for everyone, in order. Each sample has its own means if the population has a row for each."""
    samplers = []
    for index, sample in enumerate(samples):
        row = index if len(population.normal.means) > 1 else 0
        for start in range(0, len(sample), PEOPLE_AT_ONCE):
            some = sample.take(slice(start, start + PEOPLE_AT_ONCE))
            samplers.append(ImportanceSampler(population, some, likelihood, row))
    return samplers


def _outer(rows: np.ndarray) -> np.ndarray:
    return rows[:, :, None] * rows[:, None, :]
