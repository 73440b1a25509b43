"""Fits as tidy tables."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ...experiment import Sample
from ..statistics import ratio
from .likelihood import Target, predicted_shares
from .model_fit import ModelFit, free_parameters
from .ranking import ModelScore


def fit_table(fits: Sequence[ModelFit]) -> pd.DataFrame:
    """Give a row for each model.

    Columns: model, free_parameters, responses, g2, df, aic, bic, on_bounds, search_gap. Population fits add
    effective_parameters, monte_carlo_error and fewest_effective_points.
    """
    return pd.DataFrame(
        {
            "model": fit.model.label,
            "free_parameters": free_parameters(fit),
            "responses": fit.responses,
            "g2": fit.g2,
            "df": fit.df,
            "aic": fit.aic,
            "bic": fit.bic,
            "on_bounds": " ".join(fit.on_bounds),
            "search_gap": fit.disagreement,
            **fit.diagnostics(),
        }
        for fit in fits
    )


def parameter_table(fits: Sequence[ModelFit]) -> pd.DataFrame:
    """Give a row for each parameter of each model.

    Columns: model, parameter, symbol, value, status (free, fixed, lower bound or upper bound).
    """
    rows = []
    for fit in fits:
        statuses = dict.fromkeys(fit.model.fixed, "fixed")
        for name, bound in fit.on_bounds.items():
            statuses[name] = f"{bound} bound"
        for parameter in fit.model.parameters:
            name = parameter.name
            rows.append((fit.model.label, name, parameter.symbol, fit.parameters[name], statuses.get(name, "free")))
    return pd.DataFrame(rows, columns=["model", "parameter", "symbol", "value", "status"])


def nested_tests(fits: Sequence[ModelFit]) -> pd.DataFrame:
    """Make the likelihood-ratio tests between nested forms that have degrees of freedom.

    Columns: reduced, full, chi2, df, p.
    """
    rows = []
    for full in fits:
        for reduced in fits:
            if full.df > 0 and full.model.contains(reduced.model):
                chi2 = max(reduced.g2 - full.g2, 0)
                df = reduced.df - full.df
                rows.append((reduced.model.label, full.model.label, chi2, df, stats.chi2.sf(chi2, df)))
    return pd.DataFrame(rows, columns=["reduced", "full", "chi2", "df", "p"])


def _shares_at_fit(fit: ModelFit, target: Target) -> np.ndarray:
    return predicted_shares(fit.model, target, fit.values)


def prediction_table(
    fits: Sequence[ModelFit],
    targets: Sequence[Target],
    predict: Callable[[ModelFit, Target], np.ndarray] = _shares_at_fit,
) -> pd.DataFrame:
    """Set the observed shares of test responses beside those from `predict`, which gives item types x roles.

    Columns: model, design, item, role, observed, predicted.
    """
    rows = []
    for fit in fits:
        for target in targets:
            structure = target.sample.structure
            if not structure.types:
                continue
            counts = target.counts()
            totals = counts.sum(axis=1, keepdims=True)
            observed = ratio(counts, totals)
            predicted = predict(fit, target)
            for item, role in np.argwhere(structure.possible_roles() & (totals > 0)):
                names = (fit.model.label, target.sample.name, structure.type_names[item], structure.roles[role])
                rows.append((*names, observed[item, role], predicted[item, role]))
    return pd.DataFrame(rows, columns=["model", "design", "item", "role", "observed", "predicted"])


def score_table(scores: Mapping[str, ModelScore], samples: Sequence[Sample]) -> pd.DataFrame:
    """List the scores that the ranking rests on. Columns: participant, design, model, score."""
    rows = []
    for label, score in scores.items():
        for (participant, condition), value in zip(participants_of(samples), score.people, strict=True):
            rows.append((participant, condition, label, value))
    return pd.DataFrame(rows, columns=["participant", "design", "model", "score"])


def participants_of(samples: Sequence[Sample]) -> list[tuple[str, str]]:
    """List each participant's ID and condition, in the order in which fits hold people."""
    return [(participant, sample.name) for sample in samples for participant in sample.participants]
