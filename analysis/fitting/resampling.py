"""Fits to parts of the data: each participant, bootstrap samples, held-out folds, and data from a null model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import InputError, derive_seed, stream
from ...models import Model
from ...models.simulation import answered
from ..jobs import Runner
from ..statistics import one_sample
from .fits import Fit, fit_targets, starting_from
from .likelihood import Target, personal_deviance, predicted_shares
from .search import QUICK


def fit_participants(
    fits: Sequence[Fit], targets: Sequence[Target], likelihood: str, seed: int, runner: Runner
) -> pd.DataFrame:
    """Columns: participant, design, model, responses, g2, aic, bic, on_bounds, and each parameter."""
    likelihood = _trial_level(likelihood)
    models = [starting_from(fit) for fit in fits]
    people = [Target(each.sample.take(slice(n, n + 1))) for each in targets for n in range(len(each.sample))]
    jobs = [(models, person, likelihood, seed) for person in people if person.scored(likelihood).any()]
    return pd.DataFrame([row for rows in runner.map("Fitting each participant", _fit_person, jobs) for row in rows])


def _fit_person(models: Sequence[Model], person: Target, likelihood: str, seed: int) -> list[dict]:
    who = {"participant": person.sample.participants[0], "design": person.sample.design.name}
    return [
        who
        | {"model": fit.model.label, "responses": fit.responses, "g2": fit.g2, "aic": fit.aic, "bic": fit.bic}
        | {"on_bounds": " ".join(fit.on_bounds), **fit.parameters}
        for fit in fit_targets(models, [person], likelihood, seed, QUICK)
    ]


def bootstrap(
    fits: Sequence[Fit], targets: Sequence[Target], likelihood: str, samples: int, seed: int, runner: Runner
) -> pd.DataFrame:
    """Percentile intervals from resampling participants within each design.

    Columns: model, parameter, ci_low, ci_high.
    """
    models = [starting_from(fit) for fit in fits]
    jobs = [(models, targets, likelihood, derive_seed(seed, "bootstrap", n)) for n in range(samples)]
    draws = runner.map("Bootstrapping participants", _refit_resampled, jobs)
    rows = [
        (model.label, each.name, *np.quantile([draw[index][each.name] for draw in draws], [0.025, 0.975]))
        for index, model in enumerate(models)
        for each in model.free
    ]
    return pd.DataFrame(rows, columns=["model", "parameter", "ci_low", "ci_high"])


def _refit_resampled(models: Sequence[Model], targets: Sequence[Target], likelihood: str, seed: int) -> list:
    rng = stream(seed)
    drawn = [Target(each.sample.take(rng.integers(len(each.sample), size=len(each.sample)))) for each in targets]
    return [fit.parameters for fit in fit_targets(models, drawn, likelihood, seed, QUICK)]


def held_out(
    models: Sequence[Model], targets: Sequence[Target], likelihood: str, folds: int, seed: int, runner: Runner
) -> pd.DataFrame:
    """Fit to the other folds' people, and score each person of this fold on their single trials.

    No fold's search sees the fit to everyone. Columns: model, deviance (-2 log likelihood, summed),
    per_response, behind_best (the mean difference a participant), ci_low, ci_high.
    """
    if not 2 <= folds <= min(len(each.sample) for each in targets):
        raise InputError("--folds must be from 2 to the number of participants in the smallest design.")
    fold_of = [stream(seed, "folds", each.sample.design.name).permutation(len(each.sample)) % folds for each in targets]
    families = [[each for each in models if type(each) is kind] for kind in dict.fromkeys(map(type, models))]
    jobs = [
        (family, targets, [each == fold for each in fold_of], likelihood, seed)
        for family in families
        for fold in range(folds)
    ]
    scores: dict[str, list[float]] = {model.label: [] for model in models}
    for result in runner.map("Predicting held-out participants", _score_fold, jobs):
        for label, deviances in result.items():
            scores[label] += deviances
    best = np.array(min(scores.values(), key=sum))
    responses = sum(each.scored(_trial_level(likelihood)).sum() for each in targets)
    behind = {label: one_sample(np.array(own) - best, 0) for label, own in scores.items()}
    rows = [
        (label, sum(own), sum(own) / responses, *(getattr(behind[label], end) for end in ("mean", "low", "high")))
        for label, own in scores.items()
    ]
    columns = ["model", "deviance", "per_response", "behind_best", "ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=columns).sort_values("deviance", ignore_index=True)


def _score_fold(
    models: Sequence[Model], targets: Sequence[Target], held: Sequence[np.ndarray], likelihood: str, seed: int
) -> dict:
    pairs = list(zip((each.sample for each in targets), held, strict=True))
    fits = fit_targets(models, [Target(sample.take(~out)) for sample, out in pairs], likelihood, seed)
    return {
        fit.model.label: np.concatenate(
            [
                personal_deviance(fit.model, sample.take(out), fit.values, _trial_level(likelihood))
                for sample, out in pairs
            ]
        ).tolist()
        for fit in fits
    }


def null_differences(
    null: Fit, full: Fit, targets: Sequence[Target], likelihood: str, samples: int, seed: int, runner: Runner
) -> np.ndarray:
    """The gain in G2 of `full` over `null`, on data sets simulated from `null` on the same trials."""
    name = f"Simulating {null.model.label} against {full.model.label}"
    jobs = [(null, full, targets, likelihood, derive_seed(seed, name, n)) for n in range(samples)]
    return np.array(runner.map(name, _null_difference, jobs))


def _null_difference(null: Fit, full: Fit, targets: Sequence[Target], likelihood: str, seed: int) -> float:
    simulated = [_simulated(null, each, derive_seed(seed, index)) for index, each in enumerate(targets)]
    small, large = fit_targets([starting_from(null), starting_from(full)], simulated, likelihood, seed, QUICK)
    return small.g2 - large.g2


def _simulated(fit: Fit, target: Target, seed: int) -> Target:
    sample = target.sample
    if target.table is not None:
        shares = predicted_shares(fit.model, target, fit.values)
        totals = target.table.sum(axis=1).astype(int)
        return Target(sample, stream(seed).multinomial(totals, shares / shares.sum(axis=1, keepdims=True)))
    drawn = answered(sample, fit.model.probabilities(sample, fit.values), seed)
    drawn.responses[sample.responses < 0] = -1
    return Target(drawn)


def _trial_level(likelihood: str) -> str:
    """One person has no group table, so their own test trials are scored."""
    return "test-trials" if likelihood == "table" else likelihood
