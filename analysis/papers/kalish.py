"""Kalish (2001): his tests, his four nested fits, and the predictions that he printed."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import special, stats

from ...experiment import KALISH, draw_sample, load_design
from ...models import get_model
from ..behaviour.analysis import analyse
from ..fitting.likelihood import Target, predicted_shares
from ..fitting.pooled_fits import PooledFit, fit_targets, published_targets
from ..published.printed_results import load_published, printed_tests
from ..statistics import ALPHA
from .claims import Claim, judge, near

PAPER = "Kalish (2001)"
PRINTED_G2 = {"corner": 95.1, "corner-value": 114.3, "corner-dimension": 100.3, "corner-no-shift": 135.0}
"""The middle two are the no-shift G2 less the paper's likelihood-ratio statistics."""
PRINTED_COLUMNS = {"corner": "corner_", "corner-no-shift": "no_shift_"}
ORDER_NOISE = 15
"""About how far G2 moves between samples of 15 trial orders, and the paper's orders are lost."""
Claims = Iterator[Claim]


def claims(
    fits: Mapping[str, PooledFit],
    table_3_alone: Mapping[str, float],
    predictions: pd.DataFrame,
    nodes: pd.DataFrame,
    seed: int,
) -> list[Claim]:
    """`table_3_alone` holds `rmse_to_printed` of each form, and `nodes` each form's G2 by node placement."""
    return [
        *_fit_claims(fits),
        *_nested_claims(fits),
        *_node_claims(nodes),
        *_effect_claims(predictions),
        *_table_claims(fits, table_3_alone),
        *stimulus_claims(seed),
        *chi_square_claims(),
    ]


def chi_square_claims() -> Claims:
    ours = analyse("published:kalish2001").chi_square
    for row in printed_tests().merge(ours, on=["design", "item", "n"], suffixes=("", "_ours")).to_dict("records"):
        claim = f"Experiment {row['design'][-1]}, {row['item']}: χ²(1, N = {row['n']})"
        yield near(f"chi-square/{row['design']}/{row['item']}", claim, row["chi2"], row["chi2_ours"], 0.01, 0, 3)
    between = ours.set_index("design")
    overall, third = between.loc["between all"], between.loc[f"{KALISH[2]} vs the others"]
    for key, claim, printed, row in (
        ("between/all", "Between the experiments", 14.92, overall),
        ("between/third", "Experiment 3 against 1 and 2", 14.91, third),
    ):
        text = f"χ²({row['df']}, N = {row['n']}) = {row['chi2']:.2f}"
        verdict = judge(abs(row["chi2"] - printed) <= 0.01, row["p"] < 0.01)
        yield Claim(
            key, claim, f"χ²(1, N = 313) = {printed}", text, verdict, "within 0.01; partly if p < .01 as printed"
        )
    part, claim = third["chi2"] / overall["chi2"], "Experiment 3’s part of that difference"
    yield Claim("between/part", claim, "over 99%", f"{part:.1%}", judge(part > 0.99), "over 99%")


def stimulus_claims(seed: int) -> Claims:
    sample = draw_sample(load_design(KALISH[2]), 500, seed)
    assert sample.heights is not None
    training = sample.structure.is_training[sample.slots]
    heights, named = sample.heights[training], sample.structure.present[sample.slots[training]]
    tops = heights[~named].reshape(-1, 4, 1) > heights[named].reshape(-1, 1, 2)
    yield near("overlap/bars", "Experiment 3: chance that a short bar tops a tall one, %", 10, 100 * tops.mean(), 1, 3)
    trials = 200 * tops.any(axis=(1, 2)).mean()
    yield near("overlap/trials", "Experiment 3: trials in 200 on which one does", 40, trials, 4, 10)


def rmse_to_printed(name: str, design: int, values: np.ndarray | None = None, seed: int = 0) -> float:
    """From one table's printed predictions. Without `values`, the model is first fitted to those alone."""
    published, model = load_published("kalish2001"), get_model(name)
    sample = published_targets(published)[design].sample
    printed = published.printed(sample.design, PRINTED_COLUMNS[name])
    target = Target(sample, printed * 60)
    if values is None:
        values = fit_targets([model], [target], seed=seed)[0].values
    return float(np.sqrt(np.mean(np.square(predicted_shares(model, target, values) - printed)[:, :4])))


def _table_claims(fits: Mapping[str, PooledFit], table_3_alone: Mapping[str, float]) -> Claims:
    published, rule = load_published("kalish2001"), "RMSE up to .01; partly up to .05"
    for name, prefix in PRINTED_COLUMNS.items():
        errors = [("alone", "Table 3, fitted to those predictions alone", table_3_alone[name])]
        errors += [
            (design, f"Table {3 + n}, from our fit to the data", rmse_to_printed(name, n, fits[name].values))
            for n, design in enumerate(KALISH)
        ]
        for key, which, error in errors:
            claim, verdict = f"Printed predictions of {name}: {which}", judge(error <= 0.01, error <= 0.05)
            yield Claim(f"predictions/{name}/{key}", claim, "as printed", f"RMSE {error:.3f}", verdict, rule)
        g2 = sum(_g2(published.counts(each), published.printed(each, prefix)) for each in published.designs)
        claim = f"G² of {name}, from the paper’s own printed predictions"
        yield near(f"printed-g2/{name}", claim, PRINTED_G2[name], g2, 5, ORDER_NOISE)


def _fit_claims(fits: Mapping[str, PooledFit]) -> Claims:
    for name, printed in PRINTED_G2.items():
        yield near(f"g2/{name}", f"G²({fits[name].df}) of {name}", printed, fits[name].g2, 5, ORDER_NOISE)
    yield near("responses", "Responses fitted", 1620, fits["corner"].responses, 0, 2, 0)
    for name, rejected in (("corner", False), ("corner-no-shift", True)):
        p = stats.chi2.sf(fits[name].g2, fits[name].df)
        printed, agrees = ("p < .01", p < 0.01) if rejected else ("p > .05", p > ALPHA)
        yield Claim(f"lack-of-fit/{name}", f"Lack of fit of {name}", printed, f"p = {p:.1g}", judge(agrees), printed)
    published = load_published("kalish2001")
    uniform = sum(_g2(published.counts(each)[:, :4], np.ones((1, 4))) for each in published.designs)
    claim = "R²(U) of corner-no-shift, read as 1 − G² / G² of even guessing"
    yield near("r2/corner-no-shift", claim, 0.986, 1 - fits["corner-no-shift"].g2 / uniform, 0.01, 0.05, 3)


def _nested_claims(fits: Mapping[str, PooledFit]) -> Claims:
    for small, large in (
        ("corner-no-shift", "corner-value"),
        ("corner-no-shift", "corner-dimension"),
        ("corner-dimension", "corner"),
    ):
        printed, gain = PRINTED_G2[small] - PRINTED_G2[large], fits[small].g2 - fits[large].g2
        claim, rule = f"{large} improves on {small}, χ²(1)", "within 10%; partly if p < .05"
        verdict = judge(abs(gain - printed) <= 0.1 * printed, stats.chi2.sf(gain, 1) < ALPHA)
        yield Claim(f"gain/{large}", claim, f"{printed:.1f}", f"{gain:.1f}", verdict, rule)
        if small == "corner-no-shift":
            claim, part = (
                f"Part of the no-shift G² that {large} removes, %",
                round(100 * printed / PRINTED_G2[small], 1),
            )
            yield near(f"removes/{large}", claim, part, 100 * gain / fits[small].g2, 2, 10)


def _node_claims(nodes: pd.DataFrame) -> Claims:
    """The first row has the default nodes."""
    g2, more = nodes.iloc[0], nodes.loc[nodes["nodes"].idxmax()]
    wins = (nodes["corner-dimension"] < nodes["corner-value"]).to_numpy()
    yield Claim(
        "dimension-beats-value",
        "Dimension shifts fit better than value shifts",
        "100.3 against 114.3",
        f"{g2['corner-dimension']:.1f} against {g2['corner-value']:.1f}; true for {wins.sum()} of {len(wins)} "
        "node placements",
        judge(wins.all(), wins.any()),
        "for every placement; partly for some",
    )
    gains = (nodes[["corner-value", "corner-dimension"]].min(axis=1) - nodes["corner"]).to_numpy()
    needed = stats.chi2.sf(gains, 1) < ALPHA
    yield Claim(
        "both-shifts",
        "Both kinds of shift are needed",
        "yes",
        f"full Corner beats the better single shift by {gains[0]:.1f}; p < .05 for {needed.sum()} of {len(needed)} "
        "placements",
        judge(needed.all(), needed.any()),
        "p < .05 for every placement; partly for some",
    )
    ours = f"G² {more['corner']:.1f} with {more['nodes']} nodes, {g2['corner']:.1f} with {g2['nodes']}"
    verdict = judge(abs(more["corner"] - g2["corner"]) <= ORDER_NOISE)
    yield Claim("more-nodes", "More nodes give similar results", "similar", ours, verdict, f"within {ORDER_NOISE}")


def _effect_claims(predictions: pd.DataFrame) -> Claims:
    cells = predictions.loc[predictions["item"] == "PC+PR"].set_index(["model", "design", "role"])["predicted"]
    for name, printed in (("corner", (True, True, False)), ("corner-no-shift", (False, False, False))):
        for number, (design, shows) in enumerate(zip(KALISH, printed, strict=True), 1):
            rare, common, order = cells[name, design, "R"], cells[name, design, "C"], "R > C" if shows else "R ≤ C"
            claim = f"{name} {'shows' if shows else 'does not show'} the effect on PC+PR in Experiment {number}"
            ours = f"R {rare:.2f}, C {common:.2f}"
            yield Claim(f"effect/{name}/{design}", claim, order, ours, judge((rare > common) == shows), order)


def _g2(counts: np.ndarray, shares: np.ndarray) -> float:
    """Printed shares are rounded, so each row is first made to sum to 1."""
    expected = shares / shares.sum(axis=1, keepdims=True) * counts.sum(axis=1, keepdims=True)
    return float(2 * special.rel_entr(counts, expected).sum())
