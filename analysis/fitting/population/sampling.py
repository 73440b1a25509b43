"""Each person's likelihood, as a mean over the population, by importance sampling.

Points are in the population's standard units. A quarter of them come from the population itself, which bounds
every weight. The rest come from a normal that follows the person's own best region.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.stats import qmc

from ....experiment import Sample
from .distribution import Learners
from .normal import Normal

BATCH = 64
"""People replayed at a time, which bounds memory."""
FROM_POPULATION = 0.25
WIDENING = 1.2
"""Of a person's own variance, since too narrow a proposal costs far more than too wide a one."""
INERTIA = 3
"""A proposal counts as this many effective points for each parameter, when new points move it."""


def scored_trials(sample: Sample, test_only: bool) -> np.ndarray:
    """Participants x trials: the choices that were made, in all phases or only at test."""
    chosen = (sample.slots >= 0) & (sample.responses >= 0) & ~sample.watched
    return chosen & sample.structure.is_test[sample.slots] if test_only else chosen


@dataclass(frozen=True)
class Points:
    """`standard` is people x parameters x points. The mean of exp(`log_weights`) estimates a person's likelihood."""

    standard: np.ndarray
    log_weights: np.ndarray

    def weights(self) -> np.ndarray:
        return special.softmax(self.log_weights, axis=-1)

    def effective(self) -> np.ndarray:
        """The effective sample size: how many equally weighted points these are worth."""
        return 1 / np.square(self.weights()).sum(axis=-1)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        weighted = self.standard * self.weights()[..., None, :]
        return weighted.sum(axis=-1), weighted @ self.standard.mT


class Batch:
    """A few people of one condition, and where each one's own points are drawn.

    Attributes
    ----------
    row : which of the population's rows of means is theirs
    centres, spreads : the mean and covariance of each person's proposal
    """

    def __init__(self, learners: Learners, sample: Sample, test_only: bool, row: int) -> None:
        self.learners, self.sample, self.test_only, self.row = learners, sample, test_only, row
        self.replay, self.scored = learners.model.replay(sample), scored_trials(sample, test_only)
        size = learners.normal.size
        self.centres, self.spreads = np.zeros((len(sample), size)), np.tile(np.eye(size), (len(sample), 1, 1))

    def take(self, people: np.ndarray) -> "Batch":
        some = Batch(self.learners, self.sample.take(people), self.test_only, self.row)
        some.centres, some.spreads = self.centres[people], self.spreads[people]
        return some

    def weigh(self, count: int, rng: np.random.Generator) -> Points:
        """Replay everyone at `count` fresh points, and move each proposal towards the weighted points."""
        normal, shared = self.learners.normal, int(count * FROM_POPULATION)
        # Each person's Sobol points are shifted on their own, so that people's errors are independent.
        unit = qmc.Sobol(normal.size, rng=rng).random(count).T + rng.random((len(self.sample), normal.size, 1))
        standard = special.ndtri((unit % 1).clip(1e-12, 1 - 1e-12))
        centres, roots = self.centres[..., None], np.linalg.cholesky(WIDENING * self.spreads)
        standard[..., shared:] = centres + roots @ standard[..., shared:]

        own = np.linalg.inv(roots) @ (standard - centres)
        log_ratio = (standard**2 - own**2).sum(axis=1) / 2 - np.log(np.linalg.diagonal(roots)).sum(1, keepdims=True)
        log_proposal = np.logaddexp(np.log(FROM_POPULATION), np.log(1 - FROM_POPULATION) + log_ratio)
        values, lapse = self.learners.values(self.probits(standard))
        points = Points(standard, self.replay.log_likelihood(values, self.scored, lapse) - log_proposal)
        self._adapt(points)
        return points

    def probits(self, standard: np.ndarray) -> np.ndarray:
        normal = self.learners.normal
        return normal.means[self.row, :, None] + normal.root @ standard

    def follow(self, new: Normal) -> None:
        """Take on a new population. A proposal moves with it, except as far as the person's own data pin it."""
        old, identity = self.learners.normal, np.eye(new.size)
        variances, axes = np.linalg.eigh(self.spreads)
        pinned = (axes * (1 - variances.clip(0, 1))[:, None]) @ axes.mT
        stretch = identity + pinned @ (np.linalg.solve(new.root, old.root) - identity)
        shift = pinned @ np.linalg.solve(new.root, (old.means - new.means)[self.row])
        self.centres = (stretch @ self.centres[..., None])[..., 0] + shift
        self.spreads = stretch @ self.spreads @ stretch.mT
        self.learners = self.learners.having(new)

    def _adapt(self, points: Points) -> None:
        (first, second), effective = points.moments(), points.effective()
        share = (effective / (effective + INERTIA * first.shape[1]))[:, None]
        before = self.spreads + _outer(self.centres)
        self.centres = self.centres + share * (first - self.centres)
        self.spreads = before + share[..., None] * (second - before) - _outer(self.centres)


def batches(learners: Learners, samples: Sequence[Sample], test_only: bool) -> list[Batch]:
    """Everyone, in order. Each sample has its own means if the population has a row for each."""
    apart = len(learners.normal.means) > 1
    return [
        Batch(learners, sample.take(slice(start, start + BATCH)), test_only, index * apart)
        for index, sample in enumerate(samples)
        for start in range(0, len(sample), BATCH)
    ]


def _outer(rows: np.ndarray) -> np.ndarray:
    return rows[:, :, None] * rows[:, None, :]
