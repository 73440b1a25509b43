"""Whether the conditions of a study differ in a model's parameters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from ....experiment import Sample, derive_seed
from ....models.core.normal import ProbitNormal
from ....models.core.population import Population
from ...jobs import Runner
from ...statistics import holm
from ..ranking import INTERVAL_ENDS
from .em import EmEffort
from .population_fits import PopulationFit, refit, unpack_search
from .population_tables import moments, plausible_draws

_MEAN_COLUMNS = ["model", "design", "parameter", "value", "ci_low", "ci_high"]
_DIFFERENCE_COLUMNS = ["model", "parameter", "first", "second", "difference", "ci_low", "ci_high", "p"]


def condition_tables(
    fits: Sequence[PopulationFit],
    samples: Sequence[Sample],
    likelihood: str,
    effort: EmEffort,
    seed: int,
    runner: Runner,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit again with means for each condition of two or more people. SDs and correlations stay shared, as probits.

    Returns
    -------
    The means, with the columns model, design, parameter, value, ci_low and ci_high. Then the differences, first
    minus second, with model, parameter, first, second, difference, ci_low, ci_high, p and p_holm, which is corrected
    within a model. Both are empty if there are not two such conditions.
    """
    samples = [sample for sample in samples if len(sample) > 1]
    if len(samples) < 2:
        return pd.DataFrame(), pd.DataFrame()
    starts = [_with_rows_of_means(fit.population, len(samples)) for fit in fits]
    jobs = [
        (start, samples, likelihood, effort, derive_seed(seed, "conditions", start.model.label)) for start in starts
    ]
    all_means = []
    all_differences = []
    for start, result in zip(starts, runner.map("Comparing conditions", refit, jobs), strict=True):
        normal, assessment = unpack_search(result)
        means, differences = _compare(start.having(normal), assessment.uncertainty, samples)
        all_means.append(means)
        all_differences.append(differences)
    return pd.concat(all_means, ignore_index=True), pd.concat(all_differences, ignore_index=True)


def _with_rows_of_means(population: Population, rows: int) -> Population:
    normal = population.normal
    return population.having(replace(normal, means=normal.means.repeat(rows, axis=0)))


def _compare(
    population: Population, uncertainty: np.ndarray, samples: Sequence[Sample]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make one model's part of the two `condition_tables`."""
    normal = population.normal
    label = population.model.label
    names = [sample.name for sample in samples]
    people = sum(map(len, samples))
    drawn_means, drawn_sds = plausible_draws(normal, uncertainty, people)
    mean_rows = []
    difference_rows = []
    for index, parameter in enumerate(population.varying):
        means, _ = moments(parameter, normal.means[:, index], normal.sds[index])
        plausible, _ = moments(parameter, drawn_means[:, :, index], drawn_sds[:, None, index])  # draws x conditions
        for row, name in enumerate(names):
            mean_rows.append((label, name, parameter.name, means[row], *np.quantile(plausible[:, row], INTERVAL_ENDS)))
        for first, second in combinations(range(len(names)), 2):
            difference = means[first] - means[second]
            low, high = np.quantile(plausible[:, first] - plausible[:, second], INTERVAL_ENDS)
            t = _wald_statistic(normal, uncertainty, index, first, second)
            p = 2 * stats.t.sf(abs(t), people - len(names))
            difference_rows.append((label, parameter.name, names[first], names[second], difference, low, high, p))
    differences = pd.DataFrame(difference_rows, columns=_DIFFERENCE_COLUMNS)
    differences["p_holm"] = holm(differences["p"].to_numpy())
    return pd.DataFrame(mean_rows, columns=_MEAN_COLUMNS), differences


def _wald_statistic(normal: ProbitNormal, uncertainty: np.ndarray, parameter: int, first: int, second: int) -> float:
    """Divide the difference between two conditions' mean probits by its standard error."""
    contrast = np.zeros(len(uncertainty))
    contrast[first * normal.size + parameter] = 1
    contrast[second * normal.size + parameter] = -1
    difference = normal.means[first, parameter] - normal.means[second, parameter]
    return difference / np.sqrt(contrast @ uncertainty @ contrast)
