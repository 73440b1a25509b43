"""The interface of a way to fit models, through which pooled and population fits share every later step.

`PooledEstimator` gives everyone the same parameters, and `PopulationEstimator` lets people differ.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Self, TypeVar

import pandas as pd

from ...experiment import Sample
from ...models import Model
from ..jobs import IN_PROCESS, Runner
from .likelihood import Target
from .model_checks import Simulations
from .model_fit import ModelFit
from .ranking import ModelScore

FitType = TypeVar("FitType", bound=ModelFit)
Estimates = dict[str, list[float]]
"""For each parameter of one model, the numbers that a bootstrap gives intervals for."""


@dataclass(frozen=True)
class EstimatorWording:
    """The fixed words that reports use for one kind of estimator.

    Attributes
    ----------
    penalty : what is added to a participant's deviance to give their part of the AIC
    fits : explains the columns of the table of fits
    nested_tests : a caution about likelihood-ratio tests, if one is needed
    parameters : the caption of the table of parameters
    value : the heading of that table's ``value`` column
    """

    penalty: str
    fits: str
    nested_tests: str
    parameters: str
    value: str


@dataclass(frozen=True)
class Estimator(ABC, Generic[FitType]):
    """A way to fit models. `estimator_for` picks the one that goes with a likelihood.

    Attributes
    ----------
    quick : whether to search less thoroughly
    fewest_participants : it cannot fit fewer
    own_parameters : the parameters that it adds to every model
    interval_columns : the lower and upper end of each number in `Estimates`
    """

    likelihood: str
    quick: bool = False

    fewest_participants: ClassVar[int]
    own_parameters: ClassVar[tuple[str, ...]]
    interval_columns: ClassVar[tuple[str, ...]]
    wording: ClassVar[EstimatorWording]

    def fixing(self, values: Mapping[str, float]) -> Self:
        """Give an estimator that holds those of its `own_parameters` that are in `values`."""
        return self

    @abstractmethod
    def fit(
        self, models: Sequence[Model], targets: Sequence[Target], seed: int, runner: Runner = IN_PROCESS
    ) -> list[FitType]:
        """Fit each model to all the targets."""

    @abstractmethod
    def fit_once(self, models: Sequence[Model], targets: Sequence[Target], seed: int) -> list[FitType]:
        """Fit each model with one short search, for work that is repeated over many simulated studies."""

    @abstractmethod
    def fitted_together(self, models: Sequence[Model]) -> list[list[Model]]:
        """Split the models into the smallest groups that can be fitted as separate jobs."""

    @abstractmethod
    def score(self, fit: FitType, targets: Sequence[Target]) -> ModelScore:
        """Share out a fit's AIC, apart from a constant, among the participants whom it was fitted to."""

    @abstractmethod
    def predict(self, fit: FitType, targets: Sequence[Target], seed: int) -> ModelScore:
        """Give the deviance of each participant's single responses. They need not have been in the fit."""

    @abstractmethod
    def refit_resample(self, fits: Sequence[FitType], samples: Sequence[Sample], seed: int) -> list[Estimates]:
        """Fit each model again to a bootstrap sample, starting from its fit to everyone."""

    @abstractmethod
    def refit_simulated(self, fits: Sequence[FitType], targets: Sequence[Target], seed: int) -> list[FitType]:
        """Fit each model again to data that were simulated from one of the fits."""

    @abstractmethod
    def tables(
        self, fits: Sequence[FitType], targets: Sequence[Target], simulations: Simulations, seed: int, runner: Runner
    ) -> dict[str, pd.DataFrame]:
        """Make ``parameters``, ``predictions``, and any table of `ModelComparison` that only this estimator has."""

    def files(self, fits: Sequence[FitType], samples: Sequence[Sample], simulated: bool) -> dict[str, str]:
        """Give the files, by name, that later commands read from the report's folder. `fits` come best first."""
        return {}

    def cautions(self, participants: int) -> list[str]:
        """Give any warnings about fitting this number of participants."""
        return []

    @abstractmethod
    def describe_estimation(self, bootstrap: int) -> str:
        """Describe the estimation for a paper's Method. `bootstrap` is the number of resamples, or 0."""

    @abstractmethod
    def describe_recovery(self) -> str:
        """Say what a recovery study with this estimator has tested."""
