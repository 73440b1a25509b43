"""One search for the population: Monte Carlo EM with momentum, and then a careful look at where it ended."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import special

from .distribution import natural
from .normal import Normal, mean_scores, point_scores
from .sampling import Batch, Points

MOMENTUM = 0.8
"""EM crawls where people's data say little, as towards an SD near zero. This makes it five times as fast there."""
LONGEST_STEP = 0.7
HEAT, COOLING = 0.03, 0.45
"""The penalty starts at `HEAT` times the number of people, and falls to its own size over this part of the rounds.

That keeps the population wide while it finds its place: a narrow one can hardly move.
"""
LOOK = 256
"""Points drawn for a person at a time, in the final look."""


@dataclass(frozen=True)
class Effort:
    """How hard to work on a population.

    Attributes
    ----------
    searches : independent searches, of which the best is kept
    rounds : the steps of a search
    points : each person's points at each step, with up to three varying parameters, up to six, and more
    looks : the least and the most draws of `LOOK` points for a person, at the end
    effective : a person gets more draws until their points are worth this many
    """

    searches: int
    rounds: int
    points: tuple[int, int, int]
    looks: tuple[int, int]
    effective: int


THOROUGH = Effort(searches=2, rounds=60, points=(32, 64, 128), looks=(3, 24), effective=100)
QUICK = Effort(searches=2, rounds=36, points=(16, 32, 32), looks=(1, 3), effective=20)
ONCE = Effort(searches=1, rounds=36, points=(16, 32, 32), looks=(1, 3), effective=20)
"""For fits that are repeated many times."""


@dataclass(frozen=True, eq=False)
class Assessment:
    """A population set against the people. Arrays have a row a person, except the last.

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

    def lists(self) -> dict[str, list]:
        return {each.name: getattr(self, each.name).tolist() for each in fields(self)}

    @classmethod
    def from_lists(cls, **lists: Any) -> "Assessment":
        return cls(**{name: np.array(values) for name, values in lists.items()})


def climb(people: Sequence[Batch], effort: Effort, rng: np.random.Generator, heated: bool = True) -> Normal:
    """Move the people's population to the top of its penalised likelihood."""
    normal = people[0].learners.normal
    counts = np.zeros(normal.quantities)
    for batch in people:
        counts[_parts(batch)] += len(batch.sample)
    heat, velocity = max(HEAT * counts[-1] * heated, 1), np.zeros(normal.quantities)
    points = effort.points[min((normal.size - 1) // 3, 2)]
    for progress in np.arange(effort.rounds) / effort.rounds:
        weight = heat ** max(1 - progress / COOLING, 0)
        gradient, curvature = (weight * each for each in normal.penalty_slopes())
        for batch in people:
            first, second = batch.weigh(points, rng).moments()
            gradient[_parts(batch)] += len(first) * mean_scores(first.mean(axis=0), second.mean(axis=0))
        velocity = MOMENTUM * velocity + np.linalg.solve(np.diag(counts) + curvature, gradient)
        velocity /= max(1, np.linalg.norm(velocity) / LONGEST_STEP)
        # Steps shrink over the last third, which averages the Monte Carlo noise away.
        normal = normal.moved(velocity * min(1, 3 * (1 - progress)))
        for batch in people:
            batch.follow(normal)
    return normal


def approach(people: Sequence[Batch], effort: Effort, rng: np.random.Generator) -> None:
    """Find the best regions of people whom no search has seen, and leave the population as it is."""
    for batch in people:
        for _ in range(effort.rounds // 8):
            batch.weigh(effort.points[-1], rng)


def assess(people: Sequence[Batch], effort: Effort, rng: np.random.Generator) -> Assessment:
    """Score the population on fresh points, with more of them for those whose weights are uneven."""
    learners = people[0].learners
    normal, rows, estimates, scores = learners.normal, [], [], []
    observed, noise = np.zeros((2, normal.quantities, normal.quantities))
    for batch in people:
        parts = _parts(batch)
        block = np.ix_(parts, parts)
        for points in _looks(batch, effort, rng):
            weights, effective, count = points.weights(), points.effective(), len(points.log_weights)
            deviance = -2 * (special.logsumexp(points.log_weights) - np.log(count))
            rows.append((deviance, 4 * max(1 / effective - 1 / count, 0), effective))
            probits = batch.probits(points.standard)
            values = np.array([natural(each, own) for each, own in zip(learners.varying, probits, strict=True)])
            ends = np.quantile(values, [0.025, 0.975], axis=1, weights=weights, method="inverted_cdf")
            estimates.append(np.column_stack([values @ weights, *ends]))

            each_point, score = point_scores(points.standard), np.zeros(normal.quantities)
            score[parts] = each_point @ weights
            scores.append(score)
            apart = each_point - score[parts, None]
            observed[block] += np.eye(len(parts)) - (apart * weights) @ apart.T  # Louis's (1982) identity
            noise[block] += (apart * weights**2) @ apart.T

    # The curvature is noisy, and the scores' products are singular with few people. Both estimate the information.
    scores, bend = np.array(scores), normal.penalty_slopes()[1]
    products = scores.T @ scores
    optimism = 2 * (scores * np.linalg.solve((_positive(observed) + products) / 2 + bend, scores.T).T).sum(axis=1)
    # Monte Carlo noise adds to both, and would pass for information about what the data leave open.
    information = _positive((observed + products) / 2 - noise) + bend
    slopes = normal.slopes()
    deviance, variance, effective = np.array(rows).T
    uncertainty = slopes @ np.linalg.solve(information, slopes.T)
    return Assessment(deviance, variance, effective, optimism, np.array(estimates), uncertainty)


def _looks(batch: Batch, effort: Effort, rng: np.random.Generator) -> Iterator[Points]:
    """Each person's final points."""
    least, most = effort.looks
    drawn: list[list[Points]] = [[] for _ in range(len(batch.sample))]
    waiting = np.arange(len(drawn))
    for look in range(1, most + 1):
        points = batch.weigh(LOOK, rng)
        for place, person in enumerate(waiting):
            drawn[person].append(Points(points.standard[place], points.log_weights[place]))
        if look >= least:
            short = np.array([_joined(drawn[person]).effective() < effort.effective for person in waiting])
            if not short.any():
                break
            batch, waiting = batch if short.all() else batch.take(short), waiting[short]
    return map(_joined, drawn)


def _joined(draws: Sequence[Points]) -> Points:
    return Points(np.hstack([each.standard for each in draws]), np.hstack([each.log_weights for each in draws]))


def _parts(batch: Batch) -> np.ndarray:
    """The parts of a step that bear on these people: their own row of means, and the covariance."""
    normal = batch.learners.normal
    return np.r_[batch.row * normal.size : (batch.row + 1) * normal.size, normal.means.size : normal.quantities]


def _positive(matrix: np.ndarray) -> np.ndarray:
    values, axes = np.linalg.eigh(matrix)
    return (axes * values.clip(min=0)) @ axes.T
