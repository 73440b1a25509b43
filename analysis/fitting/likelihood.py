"""How far a model's probabilities are from the responses: G2, as a sum of squared deviance residuals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
from scipy import special

from ...experiment import InputError, Sample, unknown
from ...models import Model
from ...models.core.model import check_trained

Likelihood = Literal["table", "test-trials", "all-trials"]
LIKELIHOODS: tuple[str, ...] = get_args(Likelihood)
FLOOR = 1e-10
"""No response is given a lower probability than this, so a hopeless fit is large but finite."""


@dataclass(frozen=True)
class Target:
    """What is fitted in one design.

    `table` (item types x roles) stands in for the sample's own responses where only counts were
    published, or where the sample is a part of the people counted.
    """

    sample: Sample
    table: np.ndarray | None = None

    def counts(self) -> np.ndarray:
        return self.sample.counts().sum(axis=0)[:, :-1] if self.table is None else self.table

    def scored(self, likelihood: str) -> np.ndarray:
        """Participants x trials: the trials whose probabilities are used."""
        sample = self.sample
        trials = sample.slots >= 0 if likelihood == "all-trials" else sample.structure.is_test[sample.slots]
        trials &= ~sample.watched
        return trials if self.table is not None else trials & (sample.responses >= 0) & ~sample.watched

    def thinned(self, people: int, likelihood: str, rng: np.random.Generator) -> "Target":
        """A cheap stand-in that replays only some of the people."""
        if len(self.sample) <= people:
            return self
        some = self.sample.take(rng.choice(len(self.sample), people, replace=False))
        return replace(self, sample=some, table=self.counts() if likelihood == "table" else None)


class Objective:
    """One model bound to its targets. Its methods take many parameter sets at once, as sets x parameters.

    Attributes
    ----------
    responses : the number of responses
    independent_cells : the degrees of freedom before any parameter is fitted
    size : the number of residuals
    """

    def __init__(self, model: Model, targets: Sequence[Target], likelihood: str = "table") -> None:
        if likelihood not in LIKELIHOODS:
            raise unknown("likelihood", likelihood, LIKELIHOODS)
        for target in targets:
            check_trained(target.sample)
        self.parts = [
            _TableCells(model, target) if likelihood == "table" else _TrialCells(model, target, likelihood)
            for target in targets
        ]
        self.responses = round(sum(part.responses for part in self.parts))
        self.independent_cells = sum(part.independent_cells for part in self.parts)
        self.size = sum(part.size for part in self.parts)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Sets x residuals, whose squares add up to G2."""
        return np.hstack([part.residuals(values) for part in self.parts])

    def g2(self, values: np.ndarray) -> Any:
        """One number for each set, or a float for a single row of values."""
        found = sum(part.g2(np.atleast_2d(values)) for part in self.parts)
        return found if np.ndim(values) > 1 else float(np.ravel(found)[0])


class _TableCells:
    """The group's table of item types by roles, against the model's mean over the same trials."""

    def __init__(self, model: Model, target: Target) -> None:
        sample, structure, wanted = target.sample, target.sample.structure, target.scored("table")
        self.replay, self.observed = model.replay(sample), target.counts()
        cells = structure.type[:, None] * len(structure.roles) + structure.role[:, :-1]
        self.cells = np.where(wanted[..., None] & sample.offered, cells[sample.slots], -1)
        self.trials = np.bincount(structure.type[sample.slots[wanted]], minlength=len(self.observed)).clip(min=1)
        self.totals = self.observed.sum(axis=1, keepdims=True)
        self.responses, self.size = self.totals.sum(), self.observed.size
        possible = np.isin(np.arange(self.size), self.cells).reshape(self.observed.shape)
        self.independent_cells = int((possible.sum(axis=1) - 1).clip(min=0)[self.totals[:, 0] > 0].sum())

    def shares(self, values: np.ndarray) -> np.ndarray:
        sums = self.replay.sums(values, self.cells, self.size)
        return sums.reshape(-1, *self.observed.shape) / self.trials[:, None]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        expected = np.maximum(self.shares(values) * self.totals, FLOOR)
        deviance = 2 * special.kl_div(self.observed, expected)
        return np.copysign(np.sqrt(deviance.clip(min=0)), self.observed - expected).reshape(len(values), -1)

    def g2(self, values: np.ndarray) -> np.ndarray:
        return np.square(self.residuals(values)).sum(axis=1)


class _TrialCells:
    """Each response against the model's probability for it on that very trial. G2 is then -2 log likelihood."""

    def __init__(self, model: Model, target: Target, likelihood: str) -> None:
        if target.table is not None:
            raise InputError("Published tables hold no single trials. Use --likelihood table.")
        sample, self.wanted = target.sample, target.scored(likelihood)
        self.replay = model.replay(sample)
        self.responses = self.size = int(self.wanted.sum())
        self.cells = np.full((*self.wanted.shape, len(sample.design.outcomes)), -1)
        self.cells[*np.nonzero(self.wanted), sample.responses[self.wanted]] = np.arange(self.size)
        self.independent_cells = int(sample.offered[self.wanted].sum()) - self.size

    def residuals(self, values: np.ndarray) -> np.ndarray:
        if not self.size:
            return np.empty((len(values), 0))
        return np.sqrt(-2 * np.log(self.replay.sums(values, self.cells, self.size).clip(FLOOR, 1)))

    def g2(self, values: np.ndarray) -> np.ndarray:
        return -2 * self.replay.log_likelihood(values, self.wanted).sum(axis=0)


def predicted_shares(model: Model, target: Target, values: np.ndarray) -> np.ndarray:
    """Item types x roles: the model's mean probabilities on the target's test trials. Many sets add a first axis."""
    check_trained(target.sample)
    shares = _TableCells(model, target).shares(np.atleast_2d(values))
    return shares if np.ndim(values) > 1 else shares[0]


def unanswered(sample: Sample) -> Target:
    """A target with no responses, for predictions alone."""
    return Target(sample, np.zeros((len(sample.structure.types), len(sample.structure.roles))))


def personal_deviance(model: Model, sample: Sample, values: np.ndarray, likelihood: str) -> np.ndarray:
    """Each participant's -2 log likelihood, over the trials that `likelihood` scores."""
    scored = Target(sample).scored(likelihood)
    return -2 * model.replay(sample).log_likelihood(np.asarray(values)[..., None, :], scored)[:, 0]
