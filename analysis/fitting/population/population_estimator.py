"""The estimator that lets people differ, by fitting a hierarchical model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ....experiment import Sample
from ....models import Model
from ....models.core import population_file
from ....models.core.population import LAPSE
from ...jobs import IN_PROCESS, Runner
from ...report.apa import people
from ...statistics import ratio
from ..estimator import Estimates, Estimator, EstimatorWording
from ..fit_tables import prediction_table
from ..likelihood import Target
from ..model_checks import Simulations
from ..model_fit import ModelFit
from ..ranking import ModelScore
from .condition_means import condition_tables
from .em import ONCE, QUICK, THOROUGH, EmEffort
from .population_fits import PopulationFit, fit_populations, refit, score_people, unpack_search
from .population_tables import correlation_table, moments, participant_table, population_parameter_table

FEW_PEOPLE = 10
"""With fewer participants, the penalty says more about the spreads than the data do."""


@dataclass(frozen=True)
class PopulationEstimator(Estimator[PopulationFit]):
    """Fits the ``population`` and ``population-test`` likelihoods. `lapse` is a lapse rate to hold for everyone."""

    lapse: float | None = None

    fewest_participants = 2
    own_parameters = (LAPSE.name,)
    interval_columns = ("ci_low", "ci_high", "sd_low", "sd_high")
    wording = EstimatorWording(
        penalty="an estimate of how much it gains from being in the fit",
        fits=(
            "G² is the deviance. The free parameters are the population’s means, SDs and correlations. AIC counts "
            "only the effective ones, which the data settle, and not the weak prior that steadies the fit. BIC is like "
            "AIC, but charges more. It counts the means and SDs, and takes participants as the observations."
        ),
        nested_tests="",
        parameters=(
            "Each parameter’s mean and SD over participants, with 95% intervals. The lapse is the proportion of "
            "trials on which a participant guesses. A parameter is not identified if its median could lie over more "
            "than a third of its range, on the scale on which it is searched, which for most is a log scale. "
            "Each participant’s own values are in participant_parameters.csv."
        ),
        value="Mean",
    )

    @property
    def effort(self) -> EmEffort:
        return QUICK if self.quick else THOROUGH

    def fixing(self, values: Mapping[str, float]) -> Self:
        return replace(self, lapse=values.get(LAPSE.name))

    def fit(
        self, models: Sequence[Model], targets: Sequence[Target], seed: int, runner: Runner = IN_PROCESS
    ) -> list[PopulationFit]:
        return fit_populations(models, _samples(targets), self.likelihood, seed, self.effort, self.lapse, runner)

    def fit_once(self, models: Sequence[Model], targets: Sequence[Target], seed: int) -> list[PopulationFit]:
        return fit_populations(models, _samples(targets), self.likelihood, seed, ONCE, self.lapse)

    def fitted_together(self, models: Sequence[Model]) -> list[list[Model]]:
        return [[model] for model in models]

    def score(self, fit: PopulationFit, targets: Sequence[Target]) -> ModelScore:
        return ModelScore(fit.people.deviance + fit.people.optimism, fit.monte_carlo_error, fit.disagreement)

    def predict(self, fit: PopulationFit, targets: Sequence[Target], seed: int) -> ModelScore:
        assessment = score_people(fit.population, _samples(targets), self.likelihood, seed, self.effort)
        return ModelScore(assessment.deviance, assessment.monte_carlo_error)

    def refit_resample(self, fits: Sequence[PopulationFit], samples: Sequence[Sample], seed: int) -> list[Estimates]:
        """Give each varying parameter's mean and SD over people."""
        effort = replace(self.effort, final_draws=(1, 1))  # the assessment is not used
        all_estimates = []
        for fit in fits:
            normal, _ = unpack_search(refit(fit.population, samples, self.likelihood, effort, seed))
            estimates = {}
            for index, parameter in enumerate(fit.population.varying):
                mean, sd = moments(parameter, normal.means[0, index], normal.sds[index])
                estimates[parameter.name] = [float(mean), float(sd)]
            all_estimates.append(estimates)
        return all_estimates

    def refit_simulated(
        self, fits: Sequence[PopulationFit], targets: Sequence[Target], seed: int
    ) -> list[PopulationFit]:
        return self.fit([fit.model for fit in fits], targets, seed)

    def tables(
        self,
        fits: Sequence[PopulationFit],
        targets: Sequence[Target],
        simulations: Simulations,
        seed: int,
        runner: Runner,
    ) -> dict[str, pd.DataFrame]:
        """A population's predictions are the shares in the studies that were simulated from it."""

        def simulated_shares(fit: ModelFit, target: Target) -> np.ndarray:
            counts = np.array(simulations[fit.model.label, target.sample.name]["counts"])
            return ratio(counts, counts.sum(axis=1, keepdims=True))

        samples = _samples(targets)
        means, differences = condition_tables(fits, samples, self.likelihood, self.effort, seed, runner)
        return {
            "parameters": population_parameter_table(fits),
            "predictions": prediction_table(fits, targets, simulated_shares),
            "participant_parameters": participant_table(fits, samples),
            "parameter_correlations": correlation_table(fits),
            "condition_parameters": means,
            "condition_differences": differences,
        }

    def files(self, fits: Sequence[PopulationFit], samples: Sequence[Sample], simulated: bool) -> dict[str, str]:
        populations = [fit.population for fit in fits]
        participants = sum(map(len, samples))
        designs = list(dict.fromkeys(sample.design.name for sample in samples))
        text = population_file.stored_text(populations, self.likelihood, participants, designs, simulated)
        return {population_file.FILE: text}

    def cautions(self, participants: int) -> list[str]:
        if participants >= FEW_PEOPLE:
            return []
        return [f"With only {people(participants)}, the data say little about how much people’s parameters differ."]

    def describe_estimation(self, bootstrap: int) -> str:
        lapse = "a lapse rate" if self.lapse is None else f"a lapse rate held at {self.lapse:g}"
        intervals = f"{bootstrap:,} bootstrap samples of participants" if bootstrap else "the information matrix"
        return (
            f"Each participant had their own parameters, and {lapse} of random choices. Scaled to their ranges and put "
            "through the probit, these were multivariate normal over people. Each person’s likelihood was integrated "
            "over that population by importance sampling. The means, SDs and correlations maximised the likelihood, "
            f"with a weak penalty that keeps them off their bounds, in the better of {self.effort.searches} Monte "
            f"Carlo EM searches. Intervals came from {intervals}."
        )

    def describe_recovery(self) -> str:
        return (
            f"This tests the {self.likelihood} likelihood, in which people differ, with one short search for each fit."
        )


def _samples(targets: Sequence[Target]) -> list[Sample]:
    return [target.sample for target in targets]
