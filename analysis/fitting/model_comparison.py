"""The result of `fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ...experiment import ExclusionRule, Sample
from ...models import Model
from ..results import Tables
from ..sources import Data
from .estimator import Estimator
from .model_fit import FitNote, ModelFit
from .ranking import UNRANKED, winner


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(Tables):
    """Models fitted to the same data. docs/fitting.md lists the tables.

    Attributes
    ----------
    effort : the arguments of `fit` that say how much work was done
    samples : the participants who were fitted; there are none for published counts
    results : each model's fit, by its label
    """

    data: Data
    rule: ExclusionRule
    estimator: Estimator
    seed: int
    effort: Mapping[str, int]
    samples: Sequence[Sample]
    results: Mapping[str, ModelFit]
    notes: tuple[FitNote, ...]
    fits: pd.DataFrame
    parameters: pd.DataFrame
    nested_tests: pd.DataFrame
    predictions: pd.DataFrame
    exclusions: pd.DataFrame
    ranking: pd.DataFrame = field(default_factory=pd.DataFrame)
    ranking_scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    model_checks: pd.DataFrame = field(default_factory=pd.DataFrame)
    predicted_ratings: pd.DataFrame = field(default_factory=pd.DataFrame)
    held_out: pd.DataFrame = field(default_factory=pd.DataFrame)
    participant_fits: pd.DataFrame = field(default_factory=pd.DataFrame)
    participant_parameters: pd.DataFrame = field(default_factory=pd.DataFrame)
    parameter_correlations: pd.DataFrame = field(default_factory=pd.DataFrame)
    condition_parameters: pd.DataFrame = field(default_factory=pd.DataFrame)
    condition_differences: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def likelihood(self) -> str:
        return self.estimator.likelihood

    @property
    def models(self) -> list[Model]:
        """The models, in the order in which they were given."""
        return [fit.model for fit in self.results.values()]

    @property
    def participant_count(self) -> int:
        return sum(map(len, self.samples))

    @property
    def final_ranking(self) -> pd.DataFrame:
        """The ranking that conclusions rest on. It is on held-out people if there are any, and empty for counts."""
        if self.held_out.empty:
            return self.ranking
        return self.held_out.loc[self.held_out["verdict"] != UNRANKED]

    @property
    def winner(self) -> str | None:
        """The model that is reliably ahead of every other that could be ranked."""
        return winner(self.final_ranking)

    @property
    def order(self) -> list[str]:
        """The models' labels from best to worst, followed by those with no degrees of freedom."""
        ranked = self.final_ranking
        if ranked.empty:
            ranked = self.fits.loc[self.fits["df"] > 0].sort_values("bic")
        return list(dict.fromkeys([*ranked["model"], *self.results]))
