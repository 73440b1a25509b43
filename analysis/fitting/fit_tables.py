"""Fits as tidy tables."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ...experiment import Sample
from ..statistics import ratio
from .estimator import AnyFit
from .likelihood import Target, predicted_shares
from .population.population_fits import PopulationFit
from .ranking import Score


def fit_table(fits: Sequence[AnyFit]) -> pd.DataFrame:
    """Columns: model, free_parameters, responses, g2, df, aic, bic, on_bounds, search_gap.

    Population fits add effective_parameters, monte_carlo_error and fewest_effective_points.
    """
    rows = []
    for each in fits:
        row = {"model": each.model.label, "free_parameters": each.independent_cells - each.df}
        row |= {name: getattr(each, name) for name in ("responses", "g2", "df", "aic", "bic")}
        row |= {"on_bounds": " ".join(each.on_bounds), "search_gap": each.disagreement}
        if isinstance(each, PopulationFit):
            row |= {name: getattr(each, name) for name in ("effective_parameters", "monte_carlo_error")}
            row["fewest_effective_points"] = each.people.effective.min()
        rows.append(row)
    return pd.DataFrame(rows)


def parameter_table(fits: Sequence[AnyFit]) -> pd.DataFrame:
    """Columns: model, parameter, symbol, value, status (free, fixed, lower bound or upper bound)."""
    rows = []
    for each in fits:
        status = dict.fromkeys(each.model.fixed, "fixed") | {
            name: f"{end} bound" for name, end in each.on_bounds.items()
        }
        for one in each.model.parameters:
            rows.append(
                (each.model.label, one.name, one.symbol, each.parameters[one.name], status.get(one.name, "free"))
            )
    return pd.DataFrame(rows, columns=["model", "parameter", "symbol", "value", "status"])


def nested_tests(fits: Sequence[AnyFit]) -> pd.DataFrame:
    """Likelihood-ratio tests between nested forms that have degrees of freedom. Columns: reduced, full, chi2, df, p."""
    rows = []
    for large in (each for each in fits if each.df > 0):
        for small in (each for each in fits if large.model.contains(each.model)):
            gain, df = max(small.g2 - large.g2, 0), small.df - large.df
            rows.append((small.model.label, large.model.label, gain, df, stats.chi2.sf(gain, df)))
    return pd.DataFrame(rows, columns=["reduced", "full", "chi2", "df", "p"])


def _pooled_shares(fit: AnyFit, target: Target) -> np.ndarray:
    return predicted_shares(fit.model, target, fit.values)


def prediction_table(
    fits: Sequence[AnyFit], targets: Sequence[Target], predict: Callable[[AnyFit, Target], np.ndarray] = _pooled_shares
) -> pd.DataFrame:
    """Shares of test responses. Columns: model, design, item, role, observed, predicted."""
    rows = []
    for each in fits:
        for target in targets:
            structure, counts = target.sample.structure, target.counts()
            totals = counts.sum(axis=1, keepdims=True)
            observed, predicted = ratio(counts, totals), predict(each, target)
            for kind, role in np.argwhere(structure.possible_roles() & (totals > 0)):
                cell = (target.sample.name, structure.type_names[kind], structure.roles[role])
                rows.append((each.model.label, *cell, observed[kind, role], predicted[kind, role]))
    return pd.DataFrame(rows, columns=["model", "design", "item", "role", "observed", "predicted"])


def score_table(scores: dict[str, Score], samples: Sequence[Sample]) -> pd.DataFrame:
    """What the ranking rests on. Columns: participant, design, model, score."""
    people = [(participant, sample.name) for sample in samples for participant in sample.participants]
    rows = [
        (*person, label, value)
        for label, own in scores.items()
        for person, value in zip(people, own.people, strict=True)
    ]
    return pd.DataFrame(rows, columns=["participant", "design", "model", "score"])
