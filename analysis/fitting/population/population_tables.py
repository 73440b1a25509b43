"""What population fits say about the parameters of the group, and about those of each participant."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from ....experiment import Sample
from ....models import Parameter
from ....models.core.normal import ProbitNormal
from ....models.core.population import LAPSE, from_probit
from ....models.core.sampling_error import t_widening
from ..fit_tables import participants_of
from ..ranking import INTERVAL_ENDS
from .population_fits import PopulationFit

WIDEST = 1 / 3
"""A parameter is not identified if the interval of its median covers more than this part of its range."""
UNIDENTIFIED = "not identified"
PLAUSIBLE_DRAWS = 2048
_GRID_SIZE = 200
_QUANTILES = special.ndtri((np.arange(_GRID_SIZE) + 0.5) / _GRID_SIZE)
_GRID = _QUANTILES / _QUANTILES.std()
"""These equally likely values stand for a standard normal distribution."""


def moments(parameter: Parameter, mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the mean and SD over people in the parameter's own units, from those of its probit."""
    values = from_probit(parameter, np.asarray(mean)[..., None] + np.asarray(sd)[..., None] * _GRID)
    from_first = values - values[..., :1]  # so that no spread gives an SD of exactly 0
    return values.mean(axis=-1), from_first.std(axis=-1)


def plausible_draws(normal: ProbitNormal, uncertainty: np.ndarray, people: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw means and SDs that the sampling error allows. With few people they are wider, as a t interval is.

    Returns
    -------
    The means as draws x rows x parameters, and the SDs as draws x parameters.
    """
    widening = t_widening(people - len(normal.means))
    sampler = stats.qmc.MultivariateNormalQMC(normal.means_and_sds, widening**2 * uncertainty, rng=0)
    means, sds = np.split(sampler.random(PLAUSIBLE_DRAWS), [normal.means.size], axis=1)
    return means.reshape(-1, *normal.means.shape), sds.clip(min=0)


def population_parameter_table(fits: Sequence[PopulationFit]) -> pd.DataFrame:
    """Give a row for each parameter of each model, and for its lapse rate.

    Columns: model, parameter, symbol, value (the mean), ci_low, ci_high, median, sd, sd_low, sd_high, status.
    """
    rows = []
    for fit in fits:
        estimates = _varying_estimates(fit)
        held = {LAPSE.name: fit.population.held_lapse, **fit.model.fixed}
        symbols = {parameter.name: parameter.symbol for parameter in (*fit.model.parameters, LAPSE)}
        for name, symbol in symbols.items():
            cells = estimates[name] if name in estimates else {"value": held[name], "status": "fixed"}
            rows.append({"model": fit.model.label, "parameter": name, "symbol": symbol, **cells})
    numbers = ["value", "ci_low", "ci_high", "median", "sd", "sd_low", "sd_high"]
    return pd.DataFrame(rows, columns=["model", "parameter", "symbol", *numbers, "status"])


def _varying_estimates(fit: PopulationFit) -> dict[str, dict[str, Any]]:
    normal = fit.population.normal
    drawn_means, drawn_sds = plausible_draws(normal, fit.people.uncertainty, fit.participants)
    estimates = {}
    for index, parameter in enumerate(fit.population.varying):
        mean, sd = moments(parameter, normal.means[0, index], normal.sds[index])
        plausible_means, plausible_sds = moments(parameter, drawn_means[:, 0, index], drawn_sds[:, index])
        ci_low, ci_high = np.quantile(plausible_means, INTERVAL_ENDS)
        sd_low, sd_high = np.quantile(plausible_sds, INTERVAL_ENDS)
        estimates[parameter.name] = {
            "value": float(mean),
            "ci_low": ci_low,
            "ci_high": ci_high,
            "median": float(from_probit(parameter, normal.means[0, index])),
            "sd": float(sd),
            "sd_low": sd_low,
            "sd_high": sd_high,
            "status": _status(fit.on_bounds.get(parameter.name), drawn_means[:, 0, index]),
        }
    return estimates


def _status(bound: str | None, plausible_probits: np.ndarray) -> str:
    if bound:
        return f"{bound} bound"
    low, high = special.ndtr(np.quantile(plausible_probits, INTERVAL_ENDS))
    return UNIDENTIFIED if high - low > WIDEST else "free"


def correlation_table(fits: Sequence[PopulationFit]) -> pd.DataFrame:
    """List the correlations between people's probits. Columns: model, first, second, correlation."""
    rows = []
    for fit in fits:
        names = [parameter.name for parameter in fit.population.varying]
        correlations = fit.population.normal.correlations
        for first, second in combinations(range(len(names)), 2):
            rows.append((fit.model.label, names[first], names[second], correlations[first, second]))
    return pd.DataFrame(rows, columns=["model", "first", "second", "correlation"])


def participant_table(fits: Sequence[PopulationFit], samples: Sequence[Sample]) -> pd.DataFrame:
    """List each participant's estimates. Columns: participant, design, model, parameter, value, ci_low, ci_high."""
    rows = []
    for fit in fits:
        for person, estimates in zip(participants_of(samples), fit.people.estimates.tolist(), strict=True):
            for parameter, estimate in zip(fit.population.varying, estimates, strict=True):
                rows.append((*person, fit.model.label, parameter.name, *estimate))
    return pd.DataFrame(rows, columns=["participant", "design", "model", "parameter", "value", "ci_low", "ci_high"])
