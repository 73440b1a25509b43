"""Kalish (2001): the fits that he printed, and our refits of his model and of others to his three experiments.

His model is Corner. The paper's parameters, node positions and trial orders are lost, so it has to be refitted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import KALISH
from ...models import ENCODINGS, Model, get_model
from ...models.core.encoding import DEFAULT_NODES
from ...models.core.registry import FAMILIES
from ..fitting.fit import CORNER_FORMS
from ..fitting.likelihood import Target, predicted_shares
from ..fitting.pooled_fits import PooledFit, fit_targets, published_targets
from ..fitting.search import SINGLE
from ..jobs import Runner
from ..published.printed_results import load_published

PAPER = "Kalish (2001)"
DATA_SET = "kalish2001"
PRINTED_G2 = {"corner": 95.1, "corner-value": 114.3, "corner-dimension": 100.3, "corner-no-shift": 135.0}
"""The G2 of each form. The middle two are the no-shift G2 less the paper's likelihood-ratio statistics."""
PRINTED_PREFIXES = {"corner": "corner_", "corner-no-shift": "no_shift_"}
"""The forms whose predictions he printed, and how the names of their columns start in the published table."""
PRINTED_ROLES = ("C", "R", "Co", "Ro")
"""The columns of his tables. They are the first of a design's roles."""
TABLE_NAMES = dict(zip(KALISH, ("Table 3", "Table 4", "Table 5"), strict=True))
RESPONSES_TO_AN_ITEM = 60
PLACEMENTS = {
    "10, 20, … 100 mm": DEFAULT_NODES,
    "5, 15, … 95 mm": tuple(map(float, range(5, 100, 10))),
    "10, 30, … 90 mm": tuple(map(float, range(10, 100, 20))),
    "5, 10, … 100 mm": tuple(map(float, range(5, 101, 5))),
}
"""The node positions with which Corner is refitted. The first are the default ones."""

_Nodes = tuple[float, ...]


def refit(seed: int, runner: Runner) -> tuple[list[PooledFit], pd.DataFrame]:
    """Fit every model to the three experiments.

    Returns
    -------
    fits : those of Corner's forms and then those of the other models, all with the default nodes
    node_placement : a row for each of the `PLACEMENTS`, with its number of nodes and the G2 of each form of Corner
    """
    groups: list[tuple[Sequence[str], _Nodes]] = [(CORNER_FORMS, nodes) for nodes in PLACEMENTS.values()]
    groups += [(names, DEFAULT_NODES) for names in _other_families()]
    results = runner.map("Fitting models", _fit_family, [(names, nodes, seed) for names, nodes in groups])
    fits_by_group = []
    for (names, nodes), result in zip(groups, results, strict=True):
        fits_by_group.append(_with_models(result, names, nodes))

    corner_by_placement = fits_by_group[: len(PLACEMENTS)]
    fits = list(corner_by_placement[0])
    for family_fits in fits_by_group[len(PLACEMENTS) :]:
        fits += family_fits
    return fits, _placement_table(corner_by_placement)


def _other_families() -> list[list[str]]:
    """List the names of the forms of each model that needs an encoding to take bars, once for each encoding."""
    families = []
    for encoding in reversed(ENCODINGS):  # the slowest come first, which keeps the workers evenly busy
        for family in FAMILIES:
            if not family.native_bars:
                families.append([f"{name}:{encoding}" for name in (family.name, *family.forms)])
    return families


def _fit_family(names: Sequence[str], nodes: _Nodes, seed: int) -> list[dict[str, Any]]:
    """Fit the forms of one model. A job's result must be JSON data, so the fits are given without their models."""
    models = [get_model(name, nodes=nodes) for name in names]
    targets = published_targets(load_published(DATA_SET))
    fits = fit_targets(models, targets, seed=seed, effort=SINGLE)
    return [asdict(replace(fit, model=None)) for fit in fits]


def _with_models(result: Sequence[dict[str, Any]], names: Sequence[str], nodes: _Nodes) -> list[PooledFit]:
    """Turn what `_fit_family` gave back into fits."""
    fits = []
    for name, fields in zip(names, result, strict=True):
        fit = PooledFit(**fields)
        fits.append(replace(fit, model=get_model(name, nodes=nodes)))
    return fits


def _placement_table(fits_by_placement: Sequence[Sequence[PooledFit]]) -> pd.DataFrame:
    rows = []
    for (placement, nodes), fits in zip(PLACEMENTS.items(), fits_by_placement, strict=True):
        g2_by_form = {fit.model.label: fit.g2 for fit in fits}
        rows.append({"placement": placement, "nodes": len(nodes), **g2_by_form})
    return pd.DataFrame(rows)


def printed_as_data(form: str, target: Target) -> Target:
    """Put the predictions that he printed for a form in place of an experiment's data, so that they can be fitted."""
    return Target(target.sample, _printed_shares(form, target) * RESPONSES_TO_AN_ITEM)


def printed_beside_ours(form: str, model: Model, values: np.ndarray, target: Target) -> pd.DataFrame:
    """Set the predictions that he printed for a form beside a model's, on the trial orders of one experiment.

    Columns: design, item, role, printed, ours.
    """
    printed = _printed_shares(form, target)
    ours = predicted_shares(model, target, values)
    rows = []
    for row, item in enumerate(target.sample.structure.type_names):
        for column, role in enumerate(PRINTED_ROLES):
            rows.append((target.sample.name, item, role, printed[row, column], ours[row, column]))
    return pd.DataFrame(rows, columns=["design", "item", "role", "printed", "ours"])


def _printed_shares(form: str, target: Target) -> np.ndarray:
    return load_published(DATA_SET).printed(target.sample.design, PRINTED_PREFIXES[form])


def rmse(cells: pd.DataFrame) -> float:
    """Compute the root mean square error in a table from `printed_beside_ours`."""
    errors = cells["ours"] - cells["printed"]
    return float(np.sqrt(np.mean(np.square(errors))))


def rmse_to_printed(name: str, design: int, values: np.ndarray | None = None, seed: int = 0) -> float:
    """Compute the root mean square error between our predictions and those printed for one experiment.

    Parameters
    ----------
    name : a form of Corner in `PRINTED_PREFIXES`
    design : which experiment, counting from 0
    values : the model's parameters. Without them, it is first fitted to those printed predictions alone, which shows
        whether our reading of the equations can give them at all.
    """
    model = get_model(name)
    target = published_targets(load_published(DATA_SET))[design]
    if values is None:
        (fit,) = fit_targets([model], [printed_as_data(name, target)], seed=seed)
        values = fit.values
    return rmse(printed_beside_ours(name, model, values, target))


def rmse_to_table_3_alone(seed: int, runner: Runner) -> Mapping[str, float]:
    """Fit each form to its printed predictions for Experiment 1 (his Table 3), and give the errors that remain."""
    first_experiment = 0
    jobs = [(name, first_experiment, None, seed) for name in PRINTED_PREFIXES]
    errors = runner.map("Fitting printed predictions", rmse_to_printed, jobs)
    return dict(zip(PRINTED_PREFIXES, errors, strict=True))
