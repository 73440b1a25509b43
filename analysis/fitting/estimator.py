"""How models are fitted, as one object, so that pooled and population fits share every later step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...experiment import unknown
from ...models import Model
from ..jobs import Runner
from . import search
from .likelihood import FLOOR, LIKELIHOODS, Target, personal_deviance, predicted_shares
from .pooled_fits import Fit, fit_targets
from .population import em as climbing
from .population.distribution import Learners
from .population.population_fits import POPULATIONS, PopulationFit, fit_populations, is_test_only, score_people
from .ranking import Score
from .work import HERE

AnyFit = Fit | PopulationFit


@dataclass(frozen=True)
class Method:
    """`lapse` is a lapse rate that a population holds for everyone."""

    likelihood: str
    quick: bool = False
    lapse: float | None = None

    def __post_init__(self) -> None:
        if self.likelihood not in (*POPULATIONS, *LIKELIHOODS):
            raise unknown("likelihood", self.likelihood, (*POPULATIONS, *LIKELIHOODS))

    @property
    def is_population(self) -> bool:
        return self.likelihood in POPULATIONS

    @property
    def trials(self) -> str:
        """The pooled likelihood that scores the same responses one by one."""
        test_only = is_test_only(self.likelihood) or self.likelihood in ("table", "test-trials")
        return "test-trials" if test_only else "all-trials"

    @property
    def effort(self) -> climbing.Effort:
        return climbing.QUICK if self.quick else climbing.THOROUGH

    def fit(self, models: Sequence[Model], targets: Sequence[Target], seed: int, runner: Runner = HERE) -> list[Any]:
        """A `Fit` or a `PopulationFit` for each model."""
        if self.is_population:
            samples = [each.sample for each in targets]
            return fit_populations(models, samples, self.likelihood, seed, self.effort, self.lapse, runner)
        return fit_targets(
            models, targets, self.likelihood, seed, search.QUICK if self.quick else search.THOROUGH, runner
        )

    def together(self, models: Sequence[Model]) -> list[list[Model]]:
        """The models of each job. A pooled search starts from the optima of the model's nested forms."""
        groups: dict[object, list[Model]] = {}
        for model in models:
            groups.setdefault(model.label if self.is_population else (type(model), model.encoding), []).append(model)
        return list(groups.values())

    def score(self, fit: AnyFit, targets: Sequence[Target]) -> Score:
        """The fit's AIC, apart from a constant, shared out among the people whom it was fitted to."""
        if isinstance(fit, PopulationFit):
            return Score(fit.people.deviance + fit.people.optimism, fit.monte_carlo_error, fit.disagreement)
        if self.likelihood == "table":
            people = np.concatenate([_table_deviance(fit, each) for each in targets])
        else:
            people = self.predict(fit, targets, 0).people
        return Score(people + 2 * len(fit.model.free) / len(people), 0.0, fit.disagreement)

    def predict(self, fit: AnyFit, targets: Sequence[Target], seed: int) -> Score:
        """The deviance of each person's single responses."""
        if isinstance(fit, PopulationFit):
            people = score_people(fit.learners, [each.sample for each in targets], self.likelihood, seed, self.effort)
            return Score(people.deviance, math.sqrt(people.variance.sum()))
        return Score(
            np.concatenate([personal_deviance(fit.model, each.sample, fit.values, self.trials) for each in targets])
        )


def learners_of(fit: AnyFit) -> Learners:
    return fit.learners if isinstance(fit, PopulationFit) else Learners.alike(fit.model, fit.parameters)


def _table_deviance(fit: Fit, target: Target) -> np.ndarray:
    shares = np.nan_to_num(predicted_shares(fit.model, target, fit.values))
    return -2 * np.einsum("ptr,tr->p", target.sample.counts()[..., :-1], np.log(shares.clip(FLOOR)))
