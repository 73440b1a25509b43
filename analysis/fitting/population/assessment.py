"""A careful look at how well a population explains each participant, and at how precisely it is known."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import special

from ....models.core.normal import ProbitNormal, point_scores
from ....models.core.population import from_probit
from ..ranking import INTERVAL_ENDS
from .em import EmEffort
from .sampling import ImportanceSampler, WeightedPoints

POINTS_PER_DRAW = 256


@dataclass(frozen=True, eq=False)
class Assessment:
    """A population set against participants. Every array but `uncertainty` has a row for each person.

    Attributes
    ----------
    deviance : -2 log likelihood
    variance : its Monte Carlo variance
    effective : the effective sample size behind it
    optimism : how much higher the deviance would be expected to be, had the person been left out of the fit
    estimates : people x varying parameters x (mean, 2.5%, 97.5%), given the person's responses
    uncertainty : the sampling covariance of the population's means and then its SDs, on the probit scale
    """

    deviance: np.ndarray
    variance: np.ndarray
    effective: np.ndarray
    optimism: np.ndarray
    estimates: np.ndarray
    uncertainty: np.ndarray

    @property
    def monte_carlo_error(self) -> float:
        """The standard error of the summed deviance that comes from sampling points."""
        return math.sqrt(self.variance.sum())

    def lists(self) -> dict[str, list]:
        """Give the arrays as JSON data, which `from_lists` reads."""
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    @classmethod
    def from_lists(cls, **lists: Any) -> "Assessment":
        return cls(**{name: np.array(values) for name, values in lists.items()})


def assess(samplers: Sequence[ImportanceSampler], effort: EmEffort, rng: np.random.Generator) -> Assessment:
    """Score the population on fresh points, with more of them for the people whose weights are uneven."""
    information = _InformationMatrix(samplers[0].population.normal)
    deviances = []
    estimates = []
    for sampler in samplers:
        parts = sampler.step_parts
        for points in _final_points(sampler, effort, rng):
            deviances.append(_deviance(points))
            estimates.append(_posterior_summary(sampler, points))
            information.add_person(points, parts)
    deviance, variance, effective = np.array(deviances).T
    optimism, uncertainty = information.optimism_and_uncertainty()
    return Assessment(deviance, variance, effective, optimism, np.array(estimates), uncertainty)


def _deviance(points: WeightedPoints) -> tuple[Any, Any, Any]:
    """Give one person's deviance, its Monte Carlo variance, and the effective sample size."""
    count = len(points.log_weights)
    effective = points.effective()
    deviance = -2 * (special.logsumexp(points.log_weights) - np.log(count))
    return deviance, 4 * max(1 / effective - 1 / count, 0), effective


def _posterior_summary(sampler: ImportanceSampler, points: WeightedPoints) -> np.ndarray:
    """Give one person's varying parameters x (mean, 2.5%, 97.5%)."""
    population = sampler.population
    probits = population.normal.probits(points.standard, sampler.row)
    values = np.array([from_probit(parameter, probits[index]) for index, parameter in enumerate(population.varying)])
    weights = points.weights()
    low, high = np.quantile(values, INTERVAL_ENDS, axis=1, weights=weights, method="inverted_cdf")
    return np.column_stack([values @ weights, low, high])


class _InformationMatrix:
    """Adds up the Fisher information about a population, person by person, in the units of a step.

    There are two estimates of it. The observed curvature is noisy, and the sum of the products of people's scores is
    singular with few people. So their mean is used.
    """

    def __init__(self, normal: ProbitNormal) -> None:
        self.normal = normal
        self.scores: list[np.ndarray] = []
        self.observed = np.zeros((normal.quantities, normal.quantities))
        self.noise = np.zeros((normal.quantities, normal.quantities))

    def add_person(self, points: WeightedPoints, parts: np.ndarray) -> None:
        weights = points.weights()
        at_points = point_scores(points.standard)
        score = np.zeros(self.normal.quantities)
        score[parts] = at_points @ weights
        self.scores.append(score)

        deviations = at_points - score[parts, None]
        block = np.ix_(parts, parts)
        self.observed[block] += np.eye(len(parts)) - (deviations * weights) @ deviations.T  # Louis's (1982) identity
        self.noise[block] += (deviations * weights**2) @ deviations.T

    def optimism_and_uncertainty(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the two arrays of `Assessment` that have these names."""
        scores = np.array(self.scores)
        products = scores.T @ scores
        _, penalty_curvature = self.normal.penalty_slopes()
        curvature = (_positive_part(self.observed) + products) / 2 + penalty_curvature
        optimism = 2 * (scores * np.linalg.solve(curvature, scores.T).T).sum(axis=1)

        # Monte Carlo noise adds to both estimates, and would pass for information about what the data leave open.
        information = _positive_part((self.observed + products) / 2 - self.noise) + penalty_curvature
        slopes = self.normal.slopes()
        return optimism, slopes @ np.linalg.solve(information, slopes.T)


def _final_points(sampler: ImportanceSampler, effort: EmEffort, rng: np.random.Generator) -> Iterator[WeightedPoints]:
    """Give each person's points, drawing again for those whose effective sample size is still too small."""
    least, most = effort.final_draws
    draws: list[list[WeightedPoints]] = [[] for _ in range(len(sampler.sample))]
    waiting = np.arange(len(draws))
    for number in range(1, most + 1):
        points = sampler.draw(POINTS_PER_DRAW, rng)
        for index, person in enumerate(waiting):
            draws[person].append(WeightedPoints(points.standard[index], points.log_weights[index]))
        if number < least:
            continue
        needs_more = np.array([_joined(draws[person]).effective() < effort.effective for person in waiting])
        if not needs_more.any():
            break
        if not needs_more.all():
            sampler = sampler.take(needs_more)
            waiting = waiting[needs_more]
    return map(_joined, draws)


def _joined(draws: Sequence[WeightedPoints]) -> WeightedPoints:
    standard = np.hstack([draw.standard for draw in draws])
    return WeightedPoints(standard, np.hstack([draw.log_weights for draw in draws]))


def _positive_part(matrix: np.ndarray) -> np.ndarray:
    """Set a symmetric matrix's negative eigenvalues to zero."""
    values, axes = np.linalg.eigh(matrix)
    return (axes * values.clip(min=0)) @ axes.T
