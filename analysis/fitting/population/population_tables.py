"""What population fits say about parameters: the group's, each person's, and each condition's."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special, stats

from ....experiment import Sample, derive_seed
from ....models import Parameter
from ...jobs import Runner
from ...statistics import holm
from ..work import run
from .distribution import LAPSE, Learners, natural
from .em import Effort
from .normal import Normal
from .population_fits import PopulationFit, refit, unpacked

_QUANTILES = special.ndtri((np.arange(200) + 0.5) / 200)
_GRID = _QUANTILES / _QUANTILES.std()
"""Stands for a standard normal distribution."""
WIDEST = 1 / 3
"""A parameter is not identified if the interval of its median covers more than this part of its range."""
UNIDENTIFIED = "not identified"
_ENDS = (0.025, 0.975)


def moments(parameter: Parameter, mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and SD over people, in the parameter's own units, from those of its probit."""
    values = natural(parameter, np.asarray(mean)[..., None] + np.asarray(sd)[..., None] * _GRID)
    return values.mean(axis=-1), (values - values[..., :1]).std(axis=-1)  # exactly 0 for no spread


def _plausible(normal: Normal, uncertainty: np.ndarray, people: int) -> tuple[np.ndarray, np.ndarray]:
    """Draws of the means (draws x rows x parameters) and SDs that the sampling error allows, widened as t is."""
    centre = np.r_[normal.means.ravel(), normal.sds]
    widening = stats.t.ppf(_ENDS[1], max(people - len(normal.means), 1)) / special.ndtri(_ENDS[1])
    draws = stats.qmc.MultivariateNormalQMC(centre, widening**2 * uncertainty, rng=0).random(2048)
    return draws[:, : normal.means.size].reshape(-1, *normal.means.shape), draws[:, normal.means.size :].clip(min=0)


def parameter_table(fits: Sequence[PopulationFit]) -> pd.DataFrame:
    """Columns: model, parameter, symbol, value (the mean), ci_low, ci_high, median, sd, sd_low, sd_high, status."""
    rows = []
    for fit in fits:
        learners, normal = fit.learners, fit.learners.normal
        means, sds = _plausible(normal, fit.people.uncertainty, len(fit.people.deviance))
        found = {name: {"value": value, "status": "fixed"} for name, value in fit.model.fixed.items()}
        for index, each in enumerate(learners.varying):
            mean, sd = moments(each, normal.means[0, index], normal.sds[index])
            mean_ends, sd_ends = np.quantile(moments(each, means[:, 0, index], sds[:, index]), _ENDS, axis=1).T
            wide = np.ptp(special.ndtr(np.quantile(means[:, 0, index], _ENDS))) > WIDEST
            bound = fit.on_bounds.get(each.name)
            found[each.name] = {
                **{"value": float(mean), "ci_low": mean_ends[0], "ci_high": mean_ends[1]},
                "median": float(natural(each, normal.means[0, index])),
                **{"sd": float(sd), "sd_low": sd_ends[0], "sd_high": sd_ends[1]},
                "status": f"{bound} bound" if bound else UNIDENTIFIED if wide else "free",
            }
        found.setdefault(LAPSE.name, {"value": learners.held_lapse, "status": "fixed"})
        symbols = {each.name: each.symbol for each in (*fit.model.parameters, LAPSE)}
        rows += [
            {"model": fit.model.label, "parameter": name, "symbol": symbols[name]} | found[name] for name in symbols
        ]
    numbers = ["value", "ci_low", "ci_high", "median", "sd", "sd_low", "sd_high"]
    return pd.DataFrame(rows, columns=["model", "parameter", "symbol", *numbers, "status"])


def correlation_table(fits: Sequence[PopulationFit]) -> pd.DataFrame:
    """Between people's probits. Columns: model, first, second, correlation."""
    rows = [
        (fit.model.label, first.name, second.name, fit.learners.normal.correlations[row, column])
        for fit in fits
        for (row, first), (column, second) in combinations(enumerate(fit.learners.varying), 2)
    ]
    return pd.DataFrame(rows, columns=["model", "first", "second", "correlation"])


def people_table(fits: Sequence[PopulationFit], samples: Sequence[Sample]) -> pd.DataFrame:
    """Columns: participant, design, model, parameter, value, ci_low, ci_high."""
    people = [(participant, sample.name) for sample in samples for participant in sample.participants]
    rows = [
        (*person, fit.model.label, each.name, *estimate)
        for fit in fits
        for person, estimates in zip(people, fit.people.estimates.tolist(), strict=True)
        for each, estimate in zip(fit.learners.varying, estimates, strict=True)
    ]
    return pd.DataFrame(rows, columns=["participant", "design", "model", "parameter", "value", "ci_low", "ci_high"])


def condition_tables(
    fits: Sequence[PopulationFit], samples: Sequence[Sample], likelihood: str, effort: Effort, seed: int, runner: Runner
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit again with means for each condition. SDs and correlations stay shared, on the probit scale.

    Columns of the means: model, design, parameter, value, ci_low, ci_high. Columns of the differences, first minus
    second: model, parameter, first, second, difference, ci_low, ci_high, p, p_holm (corrected within a model).
    """
    samples = [each for each in samples if len(each) > 1]
    if len(samples) < 2:
        return pd.DataFrame(), pd.DataFrame()
    starts = [
        fit.learners.having(Normal(fit.learners.normal.means.repeat(len(samples), 0), fit.learners.normal.covariance))
        for fit in fits
    ]
    jobs = [(each, samples, likelihood, effort, derive_seed(seed, "conditions", each.model.label)) for each in starts]
    tables = []
    for start, end in zip(starts, run(runner, "Comparing conditions", refit, jobs), strict=True):
        normal, people = unpacked(end)
        tables.append(_conditions(start.having(normal), people.uncertainty, samples))
    means, differences = zip(*tables, strict=True)
    return pd.concat(means, ignore_index=True), pd.concat(differences, ignore_index=True)


def _conditions(
    learners: Learners, uncertainty: np.ndarray, samples: Sequence[Sample]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    normal, label, names = learners.normal, learners.model.label, [each.name for each in samples]
    people, own, pairs = sum(map(len, samples)), [], []
    means, sds = _plausible(normal, uncertainty, people)
    for index, each in enumerate(learners.varying):
        best = moments(each, normal.means[:, index], normal.sds[index])[0]
        drawn = moments(each, means[:, :, index], sds[:, None, index])[0].T
        own += [(label, name, each.name, best[row], *np.quantile(drawn[row], _ENDS)) for row, name in enumerate(names)]
        for first, second in combinations(range(len(names)), 2):
            contrast = np.zeros(len(uncertainty))
            contrast[[first * normal.size + index, second * normal.size + index]] = 1, -1
            t = (normal.means[first, index] - normal.means[second, index]) / np.sqrt(contrast @ uncertainty @ contrast)
            difference = best[first] - best[second], *np.quantile(drawn[first] - drawn[second], _ENDS)
            p = 2 * stats.t.sf(abs(t), people - len(names))
            pairs.append((label, each.name, names[first], names[second], *difference, p))
    ends = ["ci_low", "ci_high"]
    differences = pd.DataFrame(pairs, columns=["model", "parameter", "first", "second", "difference", *ends, "p"])
    return (
        pd.DataFrame(own, columns=["model", "design", "parameter", "value", *ends]),
        differences.assign(p_holm=holm(differences["p"].to_numpy())),
    )
