"""`reproduce`: the papers' claims beside our values, and then their models against Kalish's data."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import pandas as pd

from ...models import ENCODINGS, get_model
from ...models.core.encoding import DEFAULT_NODES
from ...models.core.registry import FAMILIES
from ..fitting.fit import CORNER_FORMS
from ..fitting.fit_tables import fit_table, nested_tests, parameter_table, prediction_table
from ..fitting.likelihood import Objective
from ..fitting.pooled_fits import PooledFit, fit_targets, published_targets
from ..fitting.search import SINGLE
from ..jobs import Runner
from ..published.printed_results import load_published
from ..results import Tables
from . import chen, kalish, kruschke

FRESH_ORDERS = 2000
"""A fit owes something to the orders that it replays, so each is also scored on this many others."""
PLACEMENTS = {
    "10, 20, … 100 mm": DEFAULT_NODES,
    "5, 15, … 95 mm": tuple(map(float, range(5, 100, 10))),
    "10, 30, … 90 mm": tuple(map(float, range(10, 100, 20))),
    "5, 10, … 100 mm": tuple(map(float, range(5, 101, 5))),
}


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Tables):
    """What `reproduce` returns. The columns of `claims` are paper, key, claim, published, ours, verdict, rule."""

    seed: int
    claims: pd.DataFrame
    fits: pd.DataFrame
    parameters: pd.DataFrame
    nested_tests: pd.DataFrame
    predictions: pd.DataFrame
    node_placement: pd.DataFrame
    chen_participants: pd.DataFrame
    kruschke_predictions: pd.DataFrame
    kruschke_gaps: pd.DataFrame


def reproduce(seed: int = 0, runner: Runner | None = None) -> Reproduction:
    """Set the papers' results beside ours. docs/departures.md says what comes out.

    Parameters
    ----------
    seed : fixes every random step
    runner : where the work runs; by default on every core

    Returns
    -------
    Each claim with its verdict, and the tables behind them, for `write_report`.
    """
    runner, keys = runner or Runner(), list(kruschke.published_fits())
    results = runner.map("Simulating published fits", kruschke.simulate_fit, [(key, seed) for key in keys])
    simulated = dict(zip(keys, results, strict=True))
    printed = kruschke.prediction_table(simulated)
    gaps, people = kruschke.gap_table(printed, simulated), chen.simulate_figures(seed)

    fits, nodes = _fit_to_kalish(seed, runner)
    jobs = [(name, 0, None, seed) for name in kalish.PRINTED_COLUMNS]
    errors = runner.map("Fitting printed predictions", kalish.rmse_to_printed, jobs)
    alone = dict(zip(kalish.PRINTED_COLUMNS, errors, strict=True))
    published = load_published("kalish2001")
    predictions = prediction_table(fits, published_targets(published))
    fresh = published_targets(published, FRESH_ORDERS, sample=1)
    claims = {
        kalish.PAPER: kalish.claims({fit.model.label: fit for fit in fits}, alone, predictions, nodes, seed),
        chen.PAPER: chen.claims(people),
        **kruschke.claims(gaps, simulated),
    }
    return Reproduction(
        seed,
        claims=pd.DataFrame({"paper": paper} | asdict(claim) for paper, own in claims.items() for claim in own),
        fits=fit_table(fits).assign(
            g2_fresh_orders=[Objective(fit.model, fresh).g2(fit.values) for fit in fits],
            settled=[fit.settled for fit in fits],
        ),
        parameters=parameter_table(fits),
        nested_tests=nested_tests(fits[: len(CORNER_FORMS)]),
        predictions=predictions,
        node_placement=nodes,
        chen_participants=people,
        kruschke_predictions=printed,
        kruschke_gaps=gaps,
    )


def _fit_to_kalish(seed: int, runner: Runner) -> tuple[list[PooledFit], pd.DataFrame]:
    """Corner's forms and then the other models, with the default nodes; and Corner's G2 with each placement."""
    others = [
        [f"{name}:{kind}" for name in (family.name, *family.forms)]
        for kind in reversed(ENCODINGS)  # the slowest first, which keeps the workers evenly busy
        for family in FAMILIES
        if not family.native_bars
    ]
    groups = [(CORNER_FORMS, nodes) for nodes in PLACEMENTS.values()] + [(names, DEFAULT_NODES) for names in others]
    results = runner.map("Fitting models", _fit_group, [(*group, seed) for group in groups])
    fitted = [
        [PooledFit(**each | {"model": get_model(name, nodes=nodes)}) for name, each in zip(names, result, strict=True)]
        for (names, nodes), result in zip(groups, results, strict=True)
    ]
    nodes = pd.DataFrame(
        {"placement": name, "nodes": len(positions)} | {fit.model.label: fit.g2 for fit in fits}
        for (name, positions), fits in zip(PLACEMENTS.items(), fitted, strict=False)
    )
    return [*fitted[0], *(fit for group in fitted[len(PLACEMENTS) :] for fit in group)], nodes


def _fit_group(names: Sequence[str], nodes: tuple[float, ...], seed: int) -> list[dict]:
    models = [get_model(name, nodes=nodes) for name in names]
    fits = fit_targets(models, published_targets(load_published("kalish2001")), seed=seed, effort=SINGLE)
    return [asdict(replace(fit, model=None)) for fit in fits]
