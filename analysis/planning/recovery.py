"""`recover`: parameter and model recovery. Studies are simulated from known models, and every model is fitted."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Design, Designs, InputError, derive_seed, draw_sample, load_designs, unknown
from ...experiment.errors import argument
from ...models import Model
from ...models.core.choosing_people import choose_people, default_population, is_fit_folder
from ...models.core.registry import Models
from ...models.core.simulation import SimulatedPeople
from ..fitting.estimator import Estimator
from ..fitting.fit_setup import check_has_choices, default_likelihood, estimator_for
from ..fitting.likelihood import POPULATION_LIKELIHOODS, Target
from ..jobs import Runner
from ..results import Tables
from ..statistics import ratio, wilson
from .generating_parameters import Uncertainty, generating_people, people_settings
from .simulated_people import calibrate_leans, check_study_size, draw_participants, lean_correlation

RIVAL = "novelty"
"""By default this is set against the default model."""
POOLED_DATASETS = 100
POPULATION_DATASETS = 50
"""The default numbers of studies from each model. A population takes far longer to fit."""
CRITERIA = ("aic", "bic")
MOST_DATASETS = 10_000
FEWEST_JUDGED = 10
"""A parameter gets a verdict only from this many simulated studies."""
RECOVERED = 0.7
WEAKLY_RECOVERED = 0.4
"""The least rank correlations between true and recovered values that earn these two verdicts."""


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Tables):
    """The result of `recover`.

    Attributes
    ----------
    confusion : generating, selected, share, ci_low, ci_high. It says how often each true model led to each choice
    inversion : selected, generating, share. It says which model was true, given the choice, if all are as likely
    selections : generating, dataset, selected
    estimates : model, dataset, parameter, true, recovered; for a population, its median person's values
    identifiability : model, parameter, low, high (the true range), correlation, median_error, verdict
    trade_offs : model, parameter, other, correlation (between the two parameters' errors)
    """

    settings: dict[str, Any]
    designs: list[Design]
    models: list[Model]
    confusion: pd.DataFrame
    inversion: pd.DataFrame
    selections: pd.DataFrame
    estimates: pd.DataFrame
    identifiability: pd.DataFrame
    trade_offs: pd.DataFrame

    @property
    def wrong(self) -> np.ndarray:
        """For each simulated study, whether the wrong model was selected."""
        return (self.selections["generating"] != self.selections["selected"]).to_numpy()


def recover(
    designs: Designs,
    models: Models = (),
    participants: int = 50,
    datasets: int | None = None,
    *,
    uncertainty: Uncertainty | None = None,
    population: str | Path | None = None,
    correlation: float | None = None,
    likelihood: str | None = None,
    criterion: str | None = None,
    seed: int = 0,
    runner: Runner | None = None,
) -> Recovery:
    """Simulate studies from each model, and fit every model to each study.

    Parameters
    ----------
    designs : built-in names, files or designs, which are fitted together
    models : by default those of a fit's folder, or else novelty and the default model, which on bars is Corner
    participants : how many in each design
    datasets : studies from each model; by default 50 under a population likelihood, and otherwise 100
    uncertainty : where the true parameters lie
    population : whose parameters each model has, as for `simulate`. The values that `uncertainty` gives count as
        its `parameters`.
    correlation : as for `power`
    likelihood : as for `fit`; by default ``population``, as there
    criterion : what selects a model, ``bic`` or ``aic``. By default ``aic`` under a population likelihood, since
        `fit` ranks by it, and otherwise ``bic``.
    seed : fixes every random step
    runner : the workers, and where finished work is kept

    Returns
    -------
    A `Recovery`, for `write_report` or for your own use. Its table `confusion` says how often each true model led to
    each choice of model, and `identifiability` says how well each parameter came back.

    Examples
    --------
    >>> models = ["rescorla-wagner", "adit"]
    >>> result = recover("kruschke1996-exp1", models, 10, datasets=5, likelihood="table", runner=Runner(1))
    >>> result.confusion.columns.tolist()
    ['generating', 'selected', 'share', 'ci_low', 'ci_high']
    """
    loaded = load_designs(designs)
    estimator = recovery_estimator(likelihood or default_likelihood(participants * len(loaded), loaded), participants)
    check_has_choices(loaded, estimator.likelihood)
    uncertainty = uncertainty or Uncertainty()
    models = models or _default_models(loaded, uncertainty, population)
    generators = generating_people(loaded, models, uncertainty, population)
    fits_populations = estimator.likelihood in POPULATION_LIKELIHOODS
    if datasets is None:
        datasets = POPULATION_DATASETS if fits_populations else POOLED_DATASETS
    if criterion is None:
        criterion = "aic" if fits_populations else "bic"
    if not 1 <= datasets <= MOST_DATASETS:
        raise InputError(f"{argument('datasets')} must be from 1 to {MOST_DATASETS:,}.")
    if criterion not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    candidates = [people.model for people in generators]
    for model in candidates:  # this compiles the model once, before each worker would
        model.probabilities(draw_sample(loaded[0], 1, seed), model.vector())

    truths = {}
    jobs = []
    for number in range(datasets):
        for people in generators:
            label = people.model.label
            truth = uncertainty.draw(people, derive_seed(seed, "recover", number))
            truths[label, number + 1] = truth
            study_seed = derive_seed(seed, label, number)
            lean = lean_correlation(correlation, people)
            jobs.append((people.centred_on(truth), loaded, participants, lean, candidates, estimator, study_seed))
    results = (runner or Runner()).map("Fitting simulated studies", _fit_study, jobs)

    selections, estimates = _study_tables(truths, results, criterion)
    confusion, inversion = _selection_matrices(selections, [model.label for model in candidates], datasets)
    settings = {
        "designs": [design.model_dump() for design in loaded],
        "models": uncertainty.settings(generators),
        **people_settings(generators, population, correlation),
        "participants": participants,
        "likelihood": estimator.likelihood,
        "seed": seed,
        "datasets": datasets,
        "criterion": criterion,
    }
    return Recovery(
        settings,
        loaded,
        candidates,
        confusion,
        inversion,
        selections,
        estimates,
        identifiability=_identifiability(estimates, generators, uncertainty),
        trade_offs=_trade_offs(estimates, candidates),
    )


def _default_models(designs: Sequence[Design], uncertainty: Uncertainty, population: str | Path | None) -> list[str]:
    """Name the models to use where none are given. A fit's folder has its own."""
    if is_fit_folder(population):
        return []
    source = population or default_population(designs, None, uncertainty.given)
    return list(dict.fromkeys([choose_people(designs, population=source).model.label, RIVAL]))


def recovery_estimator(likelihood: str, participants: int) -> Estimator:
    """Give the estimator of a likelihood, and check that it can fit studies of this size."""
    estimator = estimator_for(likelihood)
    check_study_size(participants, estimator.fewest_participants)
    return estimator


def _fit_study(
    people: SimulatedPeople,
    designs: Sequence[Design],
    participants: int,
    correlation: float,
    models: Sequence[Model],
    estimator: Estimator,
    seed: int,
) -> dict[str, Any]:
    """Simulate one study and fit every model. The fits see neither the true parameters nor the defaults."""
    with warnings.catch_warnings(action="ignore"):  # a truth that diverges is part of the uncertainty
        leans = calibrate_leans(people, designs, correlation)
        targets = [Target(draw_participants(people, leans, design, participants, seed)) for design in designs]
    fits = estimator.fit_once(models, targets, seed)
    return {fit.model.label: {"aic": fit.aic, "bic": fit.bic, "parameters": fit.parameters} for fit in fits}


def _study_tables(
    truths: Mapping[tuple[str, int], Mapping[str, float]], results: Sequence[dict[str, Any]], criterion: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make `selections` and `estimates`. The `truths` are keyed by the generating model and the study's number."""
    selections = []
    estimates = []
    for ((generating, dataset), truth), fits in zip(truths.items(), results, strict=True):
        scores = {label: fit[criterion] for label, fit in fits.items()}
        selections.append((generating, dataset, min(scores, key=scores.__getitem__)))
        recovered = fits[generating]["parameters"]
        estimates += [(generating, dataset, name, true, recovered[name]) for name, true in truth.items()]
    return (
        pd.DataFrame(selections, columns=["generating", "dataset", "selected"]),
        pd.DataFrame(estimates, columns=["model", "dataset", "parameter", "true", "recovered"]),
    )


def _selection_matrices(
    selections: pd.DataFrame, labels: list[str], datasets: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make `confusion` and `inversion`."""
    cells = pd.MultiIndex.from_product([labels, labels], names=["generating", "selected"])
    counts = selections.groupby(["generating", "selected"]).size().reindex(cells, fill_value=0).to_numpy()
    low, high = wilson(counts, datasets)
    confusion = cells.to_frame(index=False).assign(share=counts / datasets, ci_low=low, ci_high=high)

    by_selected = counts.reshape(len(labels), -1).T
    shares = ratio(by_selected, by_selected.sum(axis=1, keepdims=True))
    inversion = cells.set_names(["selected", "generating"]).to_frame(index=False).assign(share=shares.ravel())
    return confusion, inversion


def _identifiability(
    estimates: pd.DataFrame, generators: Sequence[SimulatedPeople], uncertainty: Uncertainty
) -> pd.DataFrame:
    rows = []
    for people in generators:
        for name, (low, high) in uncertainty.ranges(people).items():
            true, recovered = _true_and_recovered(estimates, people.model, name)
            if low < high and len(true) >= FEWEST_JUDGED:
                correlation = _rank_correlation(true, recovered)
                verdict = _verdict(correlation)
            else:
                correlation = np.nan
                verdict = "too little to judge"
            rows.append((people.model.label, name, low, high, correlation, np.median(abs(recovered - true)), verdict))
    return pd.DataFrame(rows, columns=["model", "parameter", "low", "high", "correlation", "median_error", "verdict"])


def _verdict(correlation: float) -> str:
    if correlation >= RECOVERED:
        return "recovered"
    if correlation >= WEAKLY_RECOVERED:
        return "weakly recovered"
    return "not identified"


def _trade_offs(estimates: pd.DataFrame, models: Sequence[Model]) -> pd.DataFrame:
    """Correlate the errors of every two free parameters, each on its own scale."""
    rows = []
    for model in models:
        errors = {}
        for parameter in model.free:
            true, recovered = _true_and_recovered(estimates, model, parameter.name)
            errors[parameter.name] = parameter.on_scale(recovered) - parameter.on_scale(true)
        for first, second in combinations(errors, 2):
            rows.append((model.label, first, second, _rank_correlation(errors[first], errors[second])))
    return pd.DataFrame(rows, columns=["model", "parameter", "other", "correlation"])


def _true_and_recovered(estimates: pd.DataFrame, model: Model, parameter: str) -> tuple[np.ndarray, np.ndarray]:
    rows = estimates.loc[(estimates["model"] == model.label) & (estimates["parameter"] == parameter)]
    return rows["true"].to_numpy(), rows["recovered"].to_numpy()


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Give Spearman's correlation, or 0 if either never varies."""
    if not np.ptp(first) or not np.ptp(second):
        return 0.0
    return float(pd.Series(first).corr(pd.Series(second), method="spearman"))
