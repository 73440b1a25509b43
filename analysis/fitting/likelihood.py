"""How far a model's probabilities are from the responses, measured as G2, a sum of squared deviance residuals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ...experiment import InputError, Sample, unknown
from ...experiment.errors import argument
from ...models import Model
from ...models.core.choice_probabilities import FLOOR
from ...models.core.model import check_trained

POOLED_LIKELIHOODS = ("table", "test-trials", "all-trials")
"""The likelihoods that give everyone the same parameters."""
POPULATION_LIKELIHOODS = ("population", "population-test")
"""The likelihoods that let people differ."""
NO_RESPONSES = "There are no responses to fit. Check the data's phase and response columns."


def scores_training(likelihood: str) -> bool:
    """Say whether a likelihood scores the responses in training, as well as those at test."""
    return likelihood in ("all-trials", "population")


def single_trial_likelihood(likelihood: str) -> str:
    """Name the pooled likelihood that scores the same responses as `likelihood`, one by one."""
    return "all-trials" if scores_training(likelihood) else "test-trials"


def no_single_trials() -> InputError:
    """Make the error for published counts under a likelihood that needs trials."""
    return InputError(f"Published tables hold no single trials. Use {argument('likelihood', 'table')}.")


@dataclass(frozen=True)
class Target:
    """What is fitted in one condition.

    Attributes
    ----------
    sample : the trials that the model replays
    table : counts as item types x roles, which stand in for the sample's own responses. It is used where only counts
        were published, or where the sample holds only some of the people who were counted.
    """

    sample: Sample
    table: np.ndarray | None = None

    def counts(self) -> np.ndarray:
        """Count the test responses, as item types x roles."""
        if self.table is not None:
            return self.table
        return role_counts(self.sample).sum(axis=0)

    def scored(self, likelihood: str) -> np.ndarray:
        """Mark the trials that a likelihood scores, as participants x trials.

        Watched, rated and unanswered trials are left out. With a `table`, every trial that asks for a choice counts.
        """
        sample = self.sample
        trials = sample.slots >= 0 if scores_training(likelihood) else sample.structure.is_test[sample.slots]
        trials &= sample.asks_choice
        if self.table is None:
            trials &= sample.responses >= 0
        return trials

    def thinned(self, people: int, likelihood: str, rng: np.random.Generator) -> "Target":
        """Give a cheaper target, which replays only some of the people. A table still counts everyone."""
        if len(self.sample) <= people:
            return self
        some = self.sample.take(rng.choice(len(self.sample), people, replace=False))
        return replace(self, sample=some, table=self.counts() if likelihood == "table" else None)


def role_counts(sample: Sample) -> np.ndarray:
    """Count the test responses as participants x item types x roles, without the trials that had none."""
    return sample.counts()[..., :-1]


def unanswered(sample: Sample) -> Target:
    """Make a target with no responses, for predictions alone."""
    structure = sample.structure
    return Target(sample, np.zeros((len(structure.types), len(structure.roles))))


class Objective:
    """The G2 of one model on its targets. The methods take many parameter sets at once, as sets x parameters.

    Attributes
    ----------
    responses : the number of responses
    independent_cells : the degrees of freedom before any parameter is fitted
    size : the number of residuals
    """

    def __init__(self, model: Model, targets: Sequence[Target], likelihood: str = "table") -> None:
        if likelihood not in POOLED_LIKELIHOODS:
            raise unknown("likelihood", likelihood, POOLED_LIKELIHOODS)
        for target in targets:
            check_trained(target.sample)
        self.parts: Sequence[_TableCells | _TrialCells]
        if likelihood == "table":
            self.parts = [_TableCells(model, target) for target in targets]
        else:
            self.parts = [_TrialCells(model, target, likelihood) for target in targets]
        self.responses = round(sum(part.responses for part in self.parts))
        self.independent_cells = sum(part.independent_cells for part in self.parts)
        self.size = sum(part.size for part in self.parts)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Give sets x residuals, whose squares add up to G2."""
        return np.hstack([part.residuals(values) for part in self.parts])

    def g2(self, values: np.ndarray) -> Any:
        """Give one number for each set, or a float for a single row of values."""
        g2 = sum(part.g2(np.atleast_2d(values)) for part in self.parts)
        if np.ndim(values) > 1:
            return g2
        return float(np.ravel(g2)[0])


class _TableCells:
    """Sets the group's table of item types by roles against the model's mean over the same trials."""

    def __init__(self, model: Model, target: Target) -> None:
        sample = target.sample
        structure = sample.structure
        scored = target.scored("table")
        self.replay = model.replay(sample)
        self.observed = target.counts()
        self.totals = self.observed.sum(axis=1, keepdims=True)
        self.responses = self.totals.sum()
        self.size = self.observed.size

        # For each participant, trial and outcome: the cell of the flattened table that it falls in, or -1.
        cell_of_slot = structure.type[:, None] * len(structure.roles) + structure.role[:, :-1]
        self.cells = np.where(scored[..., None] & sample.offered, cell_of_slot[sample.slots], -1)
        scored_types = structure.type[sample.slots[scored]]
        self.trials = np.bincount(scored_types, minlength=len(self.observed)).clip(min=1)

        possible = np.isin(np.arange(self.size), self.cells).reshape(self.observed.shape)
        free_cells = (possible.sum(axis=1) - 1).clip(min=0)
        self.independent_cells = int(free_cells[self.totals[:, 0] > 0].sum())

    def shares(self, values: np.ndarray) -> np.ndarray:
        sums = self.replay.sums(values, self.cells, self.size)
        return sums.reshape(-1, *self.observed.shape) / self.trials[:, None]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        expected = np.maximum(self.shares(values) * self.totals, FLOOR)
        deviance = 2 * special.kl_div(self.observed, expected)
        signed = np.copysign(np.sqrt(deviance.clip(min=0)), self.observed - expected)
        return signed.reshape(len(values), -1)

    def g2(self, values: np.ndarray) -> np.ndarray:
        return np.square(self.residuals(values)).sum(axis=1)


class _TrialCells:
    """Sets each response against the model's probability for it on that trial. G2 is then -2 log likelihood."""

    def __init__(self, model: Model, target: Target, likelihood: str) -> None:
        if target.table is not None:
            raise no_single_trials()
        sample = target.sample
        self.scored = target.scored(likelihood)
        self.replay = model.replay(sample)
        self.size = int(self.scored.sum())
        self.responses = self.size
        self.independent_cells = independent_trial_cells(sample, self.scored)

        # Each response that was made has a cell of its own.
        person, trial = np.nonzero(self.scored)
        self.cells = np.full((*self.scored.shape, len(sample.design.outcomes)), -1)
        self.cells[person, trial, sample.responses[self.scored]] = np.arange(self.size)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        if not self.size:
            return np.empty((len(values), 0))
        probabilities = self.replay.sums(values, self.cells, self.size)
        return np.sqrt(-2 * np.log(probabilities.clip(FLOOR, 1)))

    def g2(self, values: np.ndarray) -> np.ndarray:
        return -2 * self.replay.log_likelihood(values, self.scored).sum(axis=0)


def independent_trial_cells(sample: Sample, scored: np.ndarray) -> int:
    """Count the degrees of freedom of single trials. Each has one fewer than the outcomes that it offers."""
    return int(sample.offered[scored].sum() - scored.sum())


def predicted_shares(model: Model, target: Target, values: np.ndarray) -> np.ndarray:
    """Give the model's mean probabilities on the test trials, as item types x roles. Many sets add a first axis."""
    check_trained(target.sample)
    shares = _TableCells(model, target).shares(np.atleast_2d(values))
    return shares if np.ndim(values) > 1 else shares[0]


def personal_deviance(model: Model, sample: Sample, values: np.ndarray, likelihood: str) -> np.ndarray:
    """Give each participant's -2 log likelihood, over the trials that `likelihood` scores."""
    scored = Target(sample).scored(likelihood)
    one_set = np.asarray(values)[..., None, :]
    return -2 * model.replay(sample).log_likelihood(one_set, scored)[:, 0]
