"""Fits to parts of the data: each participant, bootstrap samples, held-out folds, and data from a null model."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...experiment import InputError, Sample, derive_seed, stream
from ...models import Model
from ..jobs import Runner
from .estimator import AnyFit, Method, learners_of
from .likelihood import Target, predicted_shares
from .pooled_fits import fit_targets, starting_from
from .population.population_fits import PopulationFit, refit, unpacked
from .population.population_tables import moments
from .ranking import Score, rank
from .search import QUICK, THOROUGH, Effort
from .work import run

FEWEST_RESAMPLED = 10
"""With fewer people, percentile intervals are far too narrow."""


def check_sizes(samples: Sequence[Sample], bootstrap: int, folds: int) -> None:
    """Refuse before any long work."""
    smallest = min(samples, key=len)
    if bootstrap and len(smallest) < FEWEST_RESAMPLED:
        raise InputError(
            f"A bootstrap needs at least {FEWEST_RESAMPLED} participants in each condition, or its intervals are far "
            f"too narrow, and {smallest.name} has {len(smallest)}. Leave out --bootstrap."
        )
    if folds and not 2 <= folds <= len(smallest):
        raise InputError("--folds must be from 2 to the number of participants in the smallest condition.")


def fit_participants(
    fits: Sequence[AnyFit], targets: Sequence[Target], method: Method, seed: int, runner: Runner
) -> pd.DataFrame:
    """Columns: participant, design, model, responses, g2, aic, bic, on_bounds, and each parameter."""
    models = [fit.model.changed(starts=(dict(fit.parameters),)) for fit in fits]
    people = [each.sample.take(slice(n, n + 1)) for each in targets for n in range(len(each.sample))]
    # A quick search stops further short for some models than for others, which would change who fits a person best.
    effort = QUICK if method.quick or len(models) == 1 else THOROUGH
    jobs = [(models, Target(person), method.trials, seed, effort) for person in people]
    found = zip(people, run(runner, "Fitting each participant", _fit_person, jobs), strict=True)
    return pd.DataFrame(
        [{"participant": person.participants[0], "design": person.name} | row for person, rows in found for row in rows]
    )


def _fit_person(models: Sequence[Model], person: Target, likelihood: str, seed: int, effort: Effort) -> list[dict]:
    return [
        {"model": fit.model.label, "responses": fit.responses, "g2": fit.g2, "aic": fit.aic, "bic": fit.bic}
        | {"on_bounds": " ".join(fit.on_bounds), **fit.parameters}
        for fit in fit_targets(models, [person], likelihood, seed, effort)
    ]


def bootstrap(
    fits: Sequence[AnyFit], targets: Sequence[Target], method: Method, samples: int, seed: int, runner: Runner
) -> pd.DataFrame:
    """Percentile intervals from resampling participants within each condition.

    Columns: model, parameter, ci_low, ci_high, and for a population sd_low and sd_high.
    """
    starts = [fit.learners if isinstance(fit, PopulationFit) else starting_from(fit) for fit in fits]
    jobs = [(starts, targets, method, derive_seed(seed, "bootstrap", n)) for n in range(samples)]
    draws = run(runner, "Bootstrapping participants", _refit_resampled, jobs)
    rows = [
        (fit.model.label, name, *np.quantile([draw[index][name] for draw in draws], [0.025, 0.975], axis=0).T.ravel())
        for index, fit in enumerate(fits)
        for name in draws[0][index]
    ]
    ends = ["ci_low", "ci_high", "sd_low", "sd_high"] if method.is_population else ["ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=["model", "parameter", *ends])


def _refit_resampled(starts: Sequence, targets: Sequence[Target], method: Method, seed: int) -> list[dict]:
    """For each model and parameter: its value, or a population's mean and SD."""
    rng = stream(seed)
    drawn = [each.sample.take(rng.integers(len(each.sample), size=len(each.sample))) for each in targets]
    if not method.is_population:
        fits = fit_targets(starts, [Target(each) for each in drawn], method.likelihood, seed, QUICK)
        return [{each.name: [fit.parameters[each.name]] for each in fit.model.free} for fit in fits]
    found, effort = [], replace(method.effort, looks=(1, 1))
    for start in starts:
        normal, _ = unpacked(refit(start, drawn, method.likelihood, effort, seed))
        own = zip(start.varying, normal.means[0], normal.sds, strict=True)
        found.append({each.name: list(map(float, moments(each, mean, sd))) for each, mean, sd in own})
    return found


def held_out(
    fits: Sequence[AnyFit], targets: Sequence[Target], method: Method, folds: int, seed: int, runner: Runner
) -> pd.DataFrame:
    """The ranking by `held_out_scores`, and below it the models with no degrees of freedom.

    Columns: model, deviance (-2 log likelihood, summed), per_response, and those of `rank`.
    """
    scores = held_out_scores([fit.model for fit in fits], targets, method, folds, seed, runner)
    ranked = {
        fit.model.label: replace(scores[fit.model.label], disagreement=fit.disagreement) for fit in fits if fit.df > 0
    }
    table = rank(ranked).set_index("model")
    table = table.reindex(list(dict.fromkeys([*table.index, *scores]))).rename_axis("model").reset_index()
    deviance = np.array([scores[label].people.sum() for label in table["model"]])
    table.insert(1, "deviance", deviance)
    table.insert(2, "per_response", deviance / sum(each.scored(method.trials).sum() for each in targets))
    return table.assign(verdict=table["verdict"].fillna(""))


def held_out_scores(
    models: Sequence[Model], targets: Sequence[Target], method: Method, folds: int, seed: int, runner: Runner
) -> dict[str, Score]:
    """Fit to the other folds' people, and score each person of this fold. No fold's search sees the fit to everyone."""
    fold_of = [stream(seed, "folds", each.sample.name).permutation(len(each.sample)) % folds for each in targets]
    jobs = [
        (group, targets, [each == fold for each in fold_of], method, seed)
        for group in method.together(models)
        for fold in range(folds)
    ]
    people: dict[str, list[float]] = {model.label: [] for model in models}
    errors = dict.fromkeys(people, 0.0)
    for result in run(runner, "Predicting held-out participants", _score_fold, jobs):
        for label, (deviances, error) in result.items():
            people[label] += deviances
            errors[label] = math.hypot(errors[label], error)
    return {label: Score(np.array(people[label]), errors[label]) for label in people}


def _score_fold(
    models: Sequence[Model], targets: Sequence[Target], held: Sequence[np.ndarray], method: Method, seed: int
) -> dict:
    pairs = list(zip((each.sample for each in targets), held, strict=True))
    fits = method.fit(models, [Target(sample.take(~out)) for sample, out in pairs], seed)
    scores = {
        fit.model.label: method.predict(fit, [Target(each.take(out)) for each, out in pairs], seed) for fit in fits
    }
    return {label: (score.people.tolist(), score.monte_carlo_error) for label, score in scores.items()}


def nested_p(
    fits: Sequence[AnyFit],
    nested: pd.DataFrame,
    targets: Sequence[Target],
    method: Method,
    samples: int,
    seed: int,
    runner: Runner,
) -> list[float]:
    """For each nested test: how often the full model gains as much on data simulated from the reduced one."""
    found, by_label = [], {fit.model.label: fit for fit in fits}
    for reduced, full, gain in zip(nested["reduced"], nested["full"], nested["chi2"], strict=True):
        name, pair = f"Simulating {reduced} against {full}", (by_label[reduced], by_label[full])
        jobs = [(*pair, targets, method, derive_seed(seed, name, n)) for n in range(samples)]
        chance = np.array(run(runner, name, _null_gain, jobs)).clip(min=0)
        found.append(((chance >= gain - 1e-9).sum() + 1) / (samples + 1))
    return found


def _null_gain(null: AnyFit, full: AnyFit, targets: Sequence[Target], method: Method, seed: int) -> float:
    simulated = [_simulated(null, each, derive_seed(seed, index)) for index, each in enumerate(targets)]
    if isinstance(null, PopulationFit) or isinstance(full, PopulationFit):
        small, large = method.fit([null.model, full.model], simulated, seed)
    else:
        small, large = fit_targets(
            [starting_from(null), starting_from(full)], simulated, method.likelihood, seed, QUICK
        )
    return small.g2 - large.g2


def _simulated(fit: AnyFit, target: Target, seed: int) -> Target:
    if target.table is None:
        return Target(learners_of(fit).answer(target.sample, seed))
    shares, totals = predicted_shares(fit.model, target, fit.values), target.table.sum(axis=1).astype(int)
    return Target(target.sample, stream(seed).multinomial(totals, shares / shares.sum(axis=1, keepdims=True)))
