"""The estimator that gives everyone the same parameters, as the original papers did."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Sample
from ...experiment.errors import argument
from ...models import Model
from ...models.core.choice_probabilities import FLOOR
from ..jobs import IN_PROCESS, Runner
from .estimator import Estimates, Estimator, EstimatorWording
from .fit_tables import parameter_table, prediction_table
from .likelihood import Target, personal_deviance, predicted_shares, role_counts
from .model_checks import Simulations
from .pooled_fits import PooledFit, families, fit_targets, starting_from
from .ranking import ModelScore
from .search import QUICK, THOROUGH


class PooledEstimator(Estimator[PooledFit]):
    """Fits the ``table``, ``test-trials`` and ``all-trials`` likelihoods."""

    fewest_participants = 1
    own_parameters = ()
    interval_columns = ("ci_low", "ci_high")
    wording = EstimatorWording(
        penalty="an equal share of the penalty",
        fits=(
            "G² is the deviance. AIC and BIC add a charge for each free parameter, which is larger in BIC. They count "
            "one person’s responses as independent, so their differences overstate the evidence."
        ),
        nested_tests="Both take everyone as alike, so where people differ they reject too often.",
        parameters="The parameters that fit best. One that is on a bound has reached the end of its allowed range.",
        value="Value",
    )

    def fit(
        self, models: Sequence[Model], targets: Sequence[Target], seed: int, runner: Runner = IN_PROCESS
    ) -> list[PooledFit]:
        effort = QUICK if self.quick else THOROUGH
        return fit_targets(models, targets, self.likelihood, seed, effort, runner)

    def fit_once(self, models: Sequence[Model], targets: Sequence[Target], seed: int) -> list[PooledFit]:
        return fit_targets(models, targets, self.likelihood, seed, QUICK)

    def fitted_together(self, models: Sequence[Model]) -> list[list[Model]]:
        """Keep the forms of one model together, since a search starts from the optima of the nested forms."""
        return families(models)

    def score(self, fit: PooledFit, targets: Sequence[Target]) -> ModelScore:
        if self.likelihood == "table":
            deviances = np.concatenate([_table_deviance(fit, target) for target in targets])
        else:
            deviances = self.predict(fit, targets, seed=0).people
        share_of_penalty = 2 * len(fit.model.free) / len(deviances)
        return ModelScore(deviances + share_of_penalty, disagreement=fit.disagreement)

    def predict(self, fit: PooledFit, targets: Sequence[Target], seed: int) -> ModelScore:
        deviances = [personal_deviance(fit.model, target.sample, fit.values, self.likelihood) for target in targets]
        return ModelScore(np.concatenate(deviances))

    def refit_resample(self, fits: Sequence[PooledFit], samples: Sequence[Sample], seed: int) -> list[Estimates]:
        estimates = []
        for refit in self.refit_simulated(fits, [Target(sample) for sample in samples], seed):
            estimates.append({parameter.name: [refit.parameters[parameter.name]] for parameter in refit.model.free})
        return estimates

    def refit_simulated(self, fits: Sequence[PooledFit], targets: Sequence[Target], seed: int) -> list[PooledFit]:
        return self.fit_once([starting_from(fit) for fit in fits], targets, seed)

    def tables(
        self, fits: Sequence[PooledFit], targets: Sequence[Target], simulations: Simulations, seed: int, runner: Runner
    ) -> dict[str, pd.DataFrame]:
        return {"parameters": parameter_table(fits), "predictions": prediction_table(fits, targets)}

    def describe_estimation(self, bootstrap: int) -> str:
        return "Each model had one set of parameters for everyone, found by maximum likelihood."

    def describe_recovery(self) -> str:
        return (
            f"This tests the {self.likelihood} likelihood, which gives everyone the same parameters. On trial-level "
            f"data ibre fit lets people differ by default; to test that, use {argument('likelihood', 'population')}."
        )


def _table_deviance(fit: PooledFit, target: Target) -> np.ndarray:
    """Give each participant's -2 log likelihood under the shares that the fit predicts for the group."""
    shares = np.nan_to_num(predicted_shares(fit.model, target, fit.values))
    return -2 * np.einsum("ptr,tr->p", role_counts(target.sample), np.log(shares.clip(FLOOR)))
