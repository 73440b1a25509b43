"""Parameter and model recovery: simulate from known models, fit them all, and see what comes back."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Design, Designs, InputError, derive_seed, draw_sample, load_designs, unknown
from ...models import Model
from ...models.core.registry import Models
from ...models.core.simulation import SimulatedPeople
from ..fitting.estimator import Estimator
from ..fitting.fit_setup import estimator_for
from ..fitting.likelihood import Target
from ..jobs import Runner
from ..results import Tables
from ..statistics import ratio, wilson
from .generating_parameters import Uncertainty, generating_people
from .simulated_people import calibrate_leans, check_study_size, describe_pilot, draw_participants, settle_correlation

VERDICTS = ((0.7, "recovered"), (0.4, "weakly recovered"), (-np.inf, "not identified"))
"""By the rank correlation between true and recovered values."""
CRITERIA = ("aic", "bic")


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Tables):
    """Attributes
    ----------
    confusion : generating, selected, share, ci_low, ci_high: how often each true model led to each choice
    inversion : selected, generating, share: which model was true, given the choice, if all are as likely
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
        """For each data set, whether the wrong model was selected."""
        return (self.selections["generating"] != self.selections["selected"]).to_numpy()


def recover(
    designs: Designs,
    models: Models = (),
    participants: int = 50,
    datasets: int = 100,
    *,
    uncertainty: Uncertainty | None = None,
    population: str | Path | None = None,
    correlation: float | None = None,
    likelihood: str | None = None,
    criterion: str = "bic",
    seed: int = 0,
    runner: Runner | None = None,
) -> Recovery:
    """Simulate studies from each model, and fit every model to each study.

    Parameters
    ----------
    designs : built-in names, files or designs, which are fitted together
    models : by default those of the `population`, or else Corner and novelty
    participants : how many in each design
    datasets : studies from each model
    uncertainty : where the true parameters lie
    population : the folder of a population fit, to draw each model's people from
    correlation : as for `power`
    likelihood : as for `fit`; by default ``table``, or ``population`` if there is a `population`
    criterion : what selects a model, ``bic`` or ``aic``
    runner : the workers, and where finished work is kept

    Returns
    -------
    What came back, for `write_report`.
    """
    method = method_for(likelihood, population, participants)
    loaded, correlation = load_designs(designs), settle_correlation(correlation, population)
    theories = generating_people(models or (["corner", "novelty"] if population is None else []), population)
    uncertainty = uncertainty or Uncertainty()
    uncertainty.check(theories)
    chosen = [each.model for each in theories]
    if not 1 <= datasets <= 10_000:
        raise InputError("--datasets must be from 1 to 10,000.")
    if criterion not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    for model in chosen:  # compiles once, before the workers each would
        model.probabilities(draw_sample(loaded[0], 1, seed), model.vector())
    settings = {
        "designs": [design.model_dump() for design in loaded],
        "models": uncertainty.settings(theories),
        "pilot": describe_pilot(population),
        "participants": participants,
        "correlation": correlation,
        "likelihood": method.likelihood,
        "seed": seed,
    }
    cases = [(theory, number) for number in range(datasets) for theory in theories]
    truths = [uncertainty.draw(theory, derive_seed(seed, "recover", number)) for theory, number in cases]
    study = (loaded, participants, correlation, chosen, method)
    jobs = [
        (theory.centred_on(truth), *study, derive_seed(seed, theory.model.label, number))
        for (theory, number), truth in zip(cases, truths, strict=True)
    ]
    results = (runner or Runner()).map("Fitting simulated studies", _fit_study, jobs)
    picks, rows = [], []
    for (theory, number), truth, fits in zip(cases, truths, results, strict=True):
        label = theory.model.label
        picks.append((label, number + 1, min(fits, key=lambda each, fits=fits: fits[each][criterion])))
        rows += [(label, number + 1, name, true, fits[label]["parameters"][name]) for name, true in truth.items()]
    selections = pd.DataFrame(picks, columns=["generating", "dataset", "selected"])
    estimates = pd.DataFrame(rows, columns=["model", "dataset", "parameter", "true", "recovered"])
    return Recovery(
        settings | {"datasets": datasets, "criterion": criterion},
        loaded,
        chosen,
        *_matrices(selections, [model.label for model in chosen], datasets),
        selections,
        estimates,
        *_parameter_summary(estimates, theories, uncertainty),
    )


def method_for(likelihood: str | None, population: object, participants: int) -> Estimator:
    """People who differ are by default fitted as such."""
    method = estimator_for(likelihood or ("table" if population is None else "population"))
    check_study_size(participants, method.fewest_participants)
    return method


def _fit_study(
    crowd: SimulatedPeople,
    designs: Sequence[Design],
    participants: int,
    correlation: float,
    models: Sequence[Model],
    method: Estimator,
    seed: int,
) -> dict[str, Any]:
    """The fits never see the true parameters, nor the defaults that they lie around."""
    with warnings.catch_warnings(action="ignore"):  # a truth that diverges is part of the uncertainty
        leans = calibrate_leans(crowd, designs, correlation)
        samples = [draw_participants(crowd, leans, design, participants, seed) for design in designs]
    fits = method.fit_once(models, [Target(sample) for sample in samples], seed)
    return {fit.model.label: {"aic": fit.aic, "bic": fit.bic, "parameters": fit.parameters} for fit in fits}


def _matrices(selections: pd.DataFrame, labels: list[str], datasets: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    cells = pd.MultiIndex.from_product([labels, labels], names=["generating", "selected"])
    counts = selections.groupby(["generating", "selected"]).size().reindex(cells, fill_value=0).to_numpy()
    low, high = wilson(counts, datasets)
    confusion = cells.to_frame(index=False).assign(share=counts / datasets, ci_low=low, ci_high=high)
    by_choice = counts.reshape(len(labels), -1).T
    inversion = cells.set_names(["selected", "generating"]).to_frame(index=False)
    return confusion, inversion.assign(share=ratio(by_choice, by_choice.sum(axis=1, keepdims=True)).ravel())


def _parameter_summary(
    estimates: pd.DataFrame, theories: Sequence[SimulatedPeople], uncertainty: Uncertainty
) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows, pairs = [], []
    for theory in theories:
        model, errors = theory.model, {}
        for name, (low, high) in uncertainty.ranges(theory).items():
            own = estimates.loc[(estimates["model"] == model.label) & (estimates["parameter"] == name)]
            true, found = own["true"].to_numpy(), own["recovered"].to_numpy()
            errors[name] = model.parameter(name).on_scale(found) - model.parameter(name).on_scale(true)
            judged = low < high and len(true) >= 10
            r = _rank_correlation(true, found) if judged else np.nan
            verdict = next(text for least, text in VERDICTS if r >= least) if judged else "too little to judge"
            rows.append((model.label, name, low, high, r, np.median(abs(found - true)), verdict))
        pairs += [(model.label, a, b, _rank_correlation(errors[a], errors[b])) for a, b in combinations(errors, 2)]
    return (
        pd.DataFrame(rows, columns=["model", "parameter", "low", "high", "correlation", "median_error", "verdict"]),
        pd.DataFrame(pairs, columns=["model", "parameter", "other", "correlation"]),
    )


def _rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Spearman's. Zero if either never varies."""
    return float(pd.Series(a).corr(pd.Series(b), method="spearman")) if np.ptp(a) and np.ptp(b) else 0.0
