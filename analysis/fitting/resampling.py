"""Fits to other data than the whole: each participant, bootstrap samples, held-out folds, and simulated studies."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import InputError, Sample, derive_seed, stream
from ...experiment.errors import argument
from ...models import Model
from ..jobs import Runner
from .estimator import Estimates, Estimator
from .likelihood import Target, predicted_shares, single_trial_likelihood
from .model_fit import ModelFit
from .pooled_fits import fit_targets, starting_from
from .ranking import INTERVAL_ENDS, UNRANKED, ModelScore, rank
from .search import QUICK, THOROUGH, SearchEffort

FEWEST_RESAMPLED = 10
"""With fewer participants, percentile intervals are far too narrow."""
_ROUNDING = 1e-9
"""Gains in G2 that differ by less than this count as equal."""


def check_sizes(samples: Sequence[Sample], bootstrap: int, folds: int) -> None:
    """Refuse resampling that the samples are too small for. Call this before any long work."""
    smallest = min(samples, key=len)
    if bootstrap and len(smallest) < FEWEST_RESAMPLED:
        raise InputError(
            f"A bootstrap needs at least {FEWEST_RESAMPLED} participants in each condition, or its intervals are far "
            f"too narrow, and {smallest.name} has {len(smallest)}. Leave out {argument('bootstrap')}."
        )
    if folds and not 2 <= folds <= len(smallest):
        raise InputError(f"{argument('folds')} must be from 2 to the number of participants in the smallest condition.")


def fit_participants(
    fits: Sequence[ModelFit], targets: Sequence[Target], estimator: Estimator, seed: int, runner: Runner
) -> pd.DataFrame:
    """Fit each model to each participant alone.

    Columns: participant, design, model, responses, g2, aic, bic, on_bounds, and each parameter.
    """
    models = [starting_from(fit) for fit in fits]
    people = []
    for target in targets:
        people += [target.sample.take(slice(index, index + 1)) for index in range(len(target.sample))]
    # A quick search stops further short for some models than for others, which would change who fits a person best.
    effort = QUICK if estimator.quick or len(models) == 1 else THOROUGH
    likelihood = single_trial_likelihood(estimator.likelihood)
    jobs = [(models, Target(person), likelihood, seed, effort) for person in people]
    results = runner.map("Fitting each participant", _fit_person, jobs)
    rows = []
    for person, own_rows in zip(people, results, strict=True):
        rows += [{"participant": person.participants[0], "design": person.name, **row} for row in own_rows]
    return pd.DataFrame(rows)


def _fit_person(
    models: Sequence[Model], person: Target, likelihood: str, seed: int, effort: SearchEffort
) -> list[dict[str, Any]]:
    return [
        {
            "model": fit.model.label,
            "responses": fit.responses,
            "g2": fit.g2,
            "aic": fit.aic,
            "bic": fit.bic,
            "on_bounds": " ".join(fit.on_bounds),
            **fit.parameters,
        }
        for fit in fit_targets(models, [person], likelihood, seed, effort)
    ]


def bootstrap(
    fits: Sequence[ModelFit], targets: Sequence[Target], estimator: Estimator, resamples: int, seed: int, runner: Runner
) -> pd.DataFrame:
    """Find percentile intervals, by resampling the participants within each condition.

    Columns: model, parameter, ci_low, ci_high, and for a population sd_low and sd_high.
    """
    jobs = [(fits, targets, estimator, derive_seed(seed, "bootstrap", number)) for number in range(resamples)]
    results = runner.map("Bootstrapping participants", _refit_resample, jobs)
    rows = []
    for index, fit in enumerate(fits):
        estimates = [result[index] for result in results]
        for name in estimates[0]:
            ends = np.quantile([estimate[name] for estimate in estimates], INTERVAL_ENDS, axis=0)
            rows.append((fit.model.label, name, *ends.T.ravel()))
    return pd.DataFrame(rows, columns=["model", "parameter", *estimator.interval_columns])


def _refit_resample(
    fits: Sequence[ModelFit], targets: Sequence[Target], estimator: Estimator, seed: int
) -> list[Estimates]:
    rng = stream(seed)
    resampled = []
    for target in targets:
        size = len(target.sample)
        resampled.append(target.sample.take(rng.integers(size, size=size)))
    return estimator.refit_resample(fits, resampled, seed)


def held_out(
    fits: Sequence[ModelFit], targets: Sequence[Target], estimator: Estimator, folds: int, seed: int, runner: Runner
) -> pd.DataFrame:
    """Rank the models by `held_out_scores`. Those with no degrees of freedom come last, with no verdict.

    Columns: model, deviance (-2 log likelihood, summed), per_response, and those of `rank`.
    """
    scores = held_out_scores([fit.model for fit in fits], targets, estimator, folds, seed, runner)
    rankable = {}
    for fit in fits:
        if fit.df > 0:
            rankable[fit.model.label] = replace(scores[fit.model.label], disagreement=fit.disagreement)
    ranking = rank(rankable).set_index("model")
    labels = list(dict.fromkeys([*ranking.index, *scores]))
    table = ranking.reindex(labels).rename_axis("model").reset_index()

    deviance = np.array([scores[label].people.sum() for label in labels])
    responses = sum(target.scored(estimator.likelihood).sum() for target in targets)
    table.insert(1, "deviance", deviance)
    table.insert(2, "per_response", deviance / responses)
    return table.assign(verdict=table["verdict"].fillna(UNRANKED))


def held_out_scores(
    models: Sequence[Model], targets: Sequence[Target], estimator: Estimator, folds: int, seed: int, runner: Runner
) -> dict[str, ModelScore]:
    """Cross-validate: score the participants of each fold with a fit to those of the other folds.

    No fold's search starts from the fit to everyone, which has seen the held-out participants.
    """
    fold_numbers = []
    for target in targets:
        rng = stream(seed, "folds", target.sample.name)
        fold_numbers.append(rng.permutation(len(target.sample)) % folds)
    jobs = []
    for group in estimator.fitted_together(models):
        for fold in range(folds):
            held = [numbers == fold for numbers in fold_numbers]
            jobs.append((group, targets, held, estimator, seed))

    deviances: dict[str, list[float]] = {model.label: [] for model in models}
    errors = dict.fromkeys(deviances, 0.0)
    for result in runner.map("Predicting held-out participants", _score_fold, jobs):
        for label, (fold_deviances, fold_error) in result.items():
            deviances[label] += fold_deviances
            errors[label] = math.hypot(errors[label], fold_error)
    return {label: ModelScore(np.array(deviances[label]), errors[label]) for label in deviances}


def _score_fold(
    models: Sequence[Model], targets: Sequence[Target], held: Sequence[np.ndarray], estimator: Estimator, seed: int
) -> dict[str, tuple[list[float], float]]:
    """Give, by model, the deviance of each participant who is `held` out, and the Monte Carlo error of their sum."""
    fitted = []
    predicted = []
    for target, is_held in zip(targets, held, strict=True):
        fitted.append(Target(target.sample.take(~is_held)))
        predicted.append(Target(target.sample.take(is_held)))
    scores = {}
    for fit in estimator.fit(models, fitted, seed):
        score = estimator.predict(fit, predicted, seed)
        scores[fit.model.label] = (score.people.tolist(), score.monte_carlo_error)
    return scores


def nested_p(
    fits: Sequence[ModelFit],
    nested: pd.DataFrame,
    targets: Sequence[Target],
    estimator: Estimator,
    studies: int,
    seed: int,
    runner: Runner,
) -> list[float]:
    """Give a parametric bootstrap p for each row of `nested_tests`.

    It is how often the full model gains as much in studies that are simulated from the reduced one.
    """
    by_label = {fit.model.label: fit for fit in fits}
    p_values = []
    for reduced, full, gain in zip(nested["reduced"], nested["full"], nested["chi2"], strict=True):
        name = f"Simulating {reduced} against {full}"
        seeds = [derive_seed(seed, name, number) for number in range(studies)]
        jobs = [(by_label[reduced], by_label[full], targets, estimator, study_seed) for study_seed in seeds]
        chance_gains = np.array(runner.map(name, _gain_by_chance, jobs)).clip(min=0)
        as_large = (chance_gains >= gain - _ROUNDING).sum()
        p_values.append((as_large + 1) / (studies + 1))
    return p_values


def _gain_by_chance(
    reduced: ModelFit, full: ModelFit, targets: Sequence[Target], estimator: Estimator, seed: int
) -> float:
    simulated = [_simulate_target(reduced, target, derive_seed(seed, index)) for index, target in enumerate(targets)]
    reduced_refit, full_refit = estimator.refit_simulated([reduced, full], simulated, seed)
    return reduced_refit.g2 - full_refit.g2


def _simulate_target(fit: ModelFit, target: Target, seed: int) -> Target:
    """Draw new responses from a fit: single ones on the same trials, or else a table with the same totals."""
    if target.table is None:
        return Target(fit.population.answer(target.sample, seed))
    shares = predicted_shares(fit.model, target, fit.values)
    totals = target.table.sum(axis=1).astype(int)
    return Target(target.sample, stream(seed).multinomial(totals, shares / shares.sum(axis=1, keepdims=True)))
