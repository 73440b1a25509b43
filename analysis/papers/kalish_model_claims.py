"""Kalish's (2001) claims about Corner and its three nested forms, judged on our refits."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import special, stats

from ...experiment import KALISH
from ..fitting.pooled_fits import PooledFit
from ..published.printed_results import load_published
from ..statistics import ALPHA
from .claims import Claim, judge, numerical_claim
from .kalish import DATA_SET, PRINTED_G2, PRINTED_PREFIXES, PRINTED_ROLES, TABLE_NAMES, rmse_to_printed

FULL = "corner"
VALUE_SHIFTS = "corner-value"
DIMENSION_SHIFTS = "corner-dimension"
NO_SHIFTS = "corner-no-shift"

G2_TOLERANCE = 5
ORDER_NOISE = 15
"""G2 moves by about this much between samples of 15 trial orders, and the paper's own orders are lost."""
PRINTED_EFFECTS = {FULL: (True, True, False), NO_SHIFTS: (False, False, False)}
"""Whether the paper finds that a form shows the inverse base-rate effect, in each of the three experiments."""

_Fits = Mapping[str, PooledFit]


def model_claims(
    fits: _Fits, node_placement: pd.DataFrame, predictions: pd.DataFrame, table_3_errors: Mapping[str, float]
) -> Iterator[Claim]:
    """Judge every claim about Corner.

    Parameters
    ----------
    fits, node_placement : from `kalish.refit`, with the fits by their models' labels
    predictions : the table of those fits' predictions
    table_3_errors : from `kalish.rmse_to_table_3_alone`
    """
    yield from _goodness_of_fit_claims(fits)
    yield from _nested_model_claims(fits)
    yield _dimension_beats_value_claim(node_placement)
    yield _both_shifts_claim(node_placement)
    yield _more_nodes_claim(node_placement)
    for form in PRINTED_EFFECTS:
        yield from effect_claims(form, predictions.loc[predictions["model"] == form])
    for form in PRINTED_PREFIXES:
        yield from _printed_prediction_claims(form, fits[form], table_3_errors[form])
        yield printed_g2_claim(form)


def _goodness_of_fit_claims(fits: _Fits) -> Iterator[Claim]:
    for form in PRINTED_G2:
        yield refitted_g2_claim(form, fits[form])
    yield numerical_claim(
        "responses", "Responses fitted", published=1620, ours=fits[FULL].responses, within=0, partly_within=2, places=0
    )
    yield lack_of_fit_claim(FULL, fits[FULL], was_rejected=False)
    yield lack_of_fit_claim(NO_SHIFTS, fits[NO_SHIFTS], was_rejected=True)
    yield numerical_claim(
        f"r2/{NO_SHIFTS}",
        f"R²(U) of {NO_SHIFTS}, read as 1 − G² / G² of even guessing",
        published=0.986,
        ours=1 - fits[NO_SHIFTS].g2 / _g2_of_guessing(),
        within=0.01,
        partly_within=0.05,
        places=3,
    )


def refitted_g2_claim(form: str, fit: PooledFit) -> Claim:
    """Judge the G2 that the paper reports for a form by that of our fit."""
    return _g2_claim(f"g2/{form}", f"G²({fit.df}) of {form}", form, ours=fit.g2)


def _g2_claim(key: str, claim: str, form: str, ours: float) -> Claim:
    published = PRINTED_G2[form]
    return numerical_claim(key, claim, published=published, ours=ours, within=G2_TOLERANCE, partly_within=ORDER_NOISE)


def lack_of_fit_claim(form: str, fit: PooledFit, was_rejected: bool) -> Claim:
    """Judge whether the test of fit rejects a form, or fails to, as it did in the paper."""
    p = float(stats.chi2.sf(fit.g2, fit.df))
    if was_rejected:
        published = "p < .01"
        agrees = p < 0.01
    else:
        published = "p > .05"
        agrees = p > ALPHA
    return Claim(
        f"lack-of-fit/{form}",
        f"Lack of fit of {form}",
        published,
        ours=f"p = {p:.1g}",
        verdict=judge(agrees),
        rule=published,
    )


def _nested_model_claims(fits: _Fits) -> Iterator[Claim]:
    for form in (VALUE_SHIFTS, DIMENSION_SHIFTS):
        yield _improvement_claim(fits, simpler=NO_SHIFTS, fuller=form)
        yield _part_removed_claim(fits, form)
    yield _improvement_claim(fits, simpler=DIMENSION_SHIFTS, fuller=FULL)


def _improvement_claim(fits: _Fits, simpler: str, fuller: str) -> Claim:
    """Judge the likelihood-ratio statistic of two forms that differ by one parameter."""
    published = PRINTED_G2[simpler] - PRINTED_G2[fuller]
    ours = fits[simpler].g2 - fits[fuller].g2
    return Claim(
        f"gain/{fuller}",
        f"{fuller} improves on {simpler}, χ²(1)",
        published=f"{published:.1f}",
        ours=f"{ours:.1f}",
        verdict=judge(fully=abs(ours - published) <= 0.1 * published, partly=is_significant(ours)),
        rule="within 10%; partly if p < .05",
    )


def is_significant(improvement: float) -> bool:
    """Say whether one more parameter lowers G2 by more than chance would."""
    return bool(stats.chi2.sf(improvement, df=1) < ALPHA)


def _part_removed_claim(fits: _Fits, form: str) -> Claim:
    published = 100 * (PRINTED_G2[NO_SHIFTS] - PRINTED_G2[form]) / PRINTED_G2[NO_SHIFTS]
    ours = 100 * (fits[NO_SHIFTS].g2 - fits[form].g2) / fits[NO_SHIFTS].g2
    return numerical_claim(
        f"removes/{form}",
        f"Part of the no-shift G² that {form} removes, %",
        published=round(published, 1),
        ours=ours,
        within=2,
        partly_within=10,
    )


def _dimension_beats_value_claim(node_placement: pd.DataFrame) -> Claim:
    default = node_placement.iloc[0]
    wins = (node_placement[DIMENSION_SHIFTS] < node_placement[VALUE_SHIFTS]).to_numpy()
    at_default = f"{default[DIMENSION_SHIFTS]:.1f} against {default[VALUE_SHIFTS]:.1f}"
    return Claim(
        "dimension-beats-value",
        "Dimension shifts fit better than value shifts",
        published=f"{PRINTED_G2[DIMENSION_SHIFTS]} against {PRINTED_G2[VALUE_SHIFTS]}",
        ours=f"{at_default}; true for {wins.sum()} of {len(wins)} node placements",
        verdict=judge(fully=wins.all(), partly=wins.any()),
        rule="for every placement; partly for some",
    )


def _both_shifts_claim(node_placement: pd.DataFrame) -> Claim:
    better_single_shift = node_placement[[VALUE_SHIFTS, DIMENSION_SHIFTS]].min(axis=1)
    improvements = (better_single_shift - node_placement[FULL]).to_numpy()
    significant = [is_significant(improvement) for improvement in improvements]
    at_default = f"full Corner beats the better single shift by {improvements[0]:.1f}"
    return Claim(
        "both-shifts",
        "Both kinds of shift are needed",
        published="yes",
        ours=f"{at_default}; p < .05 for {sum(significant)} of {len(significant)} placements",
        verdict=judge(fully=all(significant), partly=any(significant)),
        rule="p < .05 for every placement; partly for some",
    )


def _more_nodes_claim(node_placement: pd.DataFrame) -> Claim:
    default = node_placement.iloc[0]
    densest = node_placement.loc[node_placement["nodes"].idxmax()]
    return Claim(
        "more-nodes",
        "More nodes give similar results",
        published="similar",
        ours=f"G² {densest[FULL]:.1f} with {densest['nodes']} nodes, {default[FULL]:.1f} with {default['nodes']}",
        verdict=judge(abs(densest[FULL] - default[FULL]) <= ORDER_NOISE),
        rule=f"within {ORDER_NOISE}",
    )


def effect_claims(form: str, predictions: pd.DataFrame) -> Iterator[Claim]:
    """Judge from one form's predictions in which experiments it prefers the rare outcome on the conflict, PC+PR."""
    on_conflict = predictions.loc[predictions["item"] == "PC+PR"]
    predicted = on_conflict.set_index(["design", "role"])["predicted"]
    for index, design in enumerate(KALISH):
        should_show = PRINTED_EFFECTS[form][index]
        verb = "shows" if should_show else "does not show"
        relation = "R > C" if should_show else "R ≤ C"
        rare = predicted[design, "R"]
        common = predicted[design, "C"]
        yield Claim(
            f"effect/{form}/{design}",
            f"{form} {verb} the effect on PC+PR in Experiment {index + 1}",
            published=relation,
            ours=f"R {rare:.2f}, C {common:.2f}",
            verdict=judge((rare > common) == should_show),
            rule=relation,
        )


def _printed_prediction_claims(form: str, fit: PooledFit, table_3_error: float) -> Iterator[Claim]:
    yield rmse_claim(form, "alone", "Table 3, fitted to those predictions alone", table_3_error)
    for index, design in enumerate(KALISH):
        error = rmse_to_printed(form, index, fit.values)
        yield rmse_claim(form, design, f"{TABLE_NAMES[design]}, from our fit to the data", error)


def rmse_claim(form: str, key: str, table: str, error: float) -> Claim:
    """Judge the root mean square `error` between our predictions and those printed in a `table`."""
    return Claim(
        f"predictions/{form}/{key}",
        f"Printed predictions of {form}: {table}",
        published="as printed",
        ours=f"RMSE {error:.3f}",
        verdict=judge(fully=error <= 0.01, partly=error <= 0.05),
        rule="RMSE up to .01; partly up to .05",
    )


def printed_g2_claim(form: str) -> Claim:
    """Judge whether the G2 that the paper reports follows from the data and the predictions that it prints."""
    published = load_published(DATA_SET)
    g2 = 0.0
    for design in published.designs:
        g2 += _g2(published.counts(design), published.printed(design, PRINTED_PREFIXES[form]))
    return _g2_claim(f"printed-g2/{form}", f"G² of {form}, from the paper’s own printed predictions", form, ours=g2)


def _g2_of_guessing() -> float:
    """Compute the G2 of choosing evenly among the four outcomes."""
    published = load_published(DATA_SET)
    g2 = 0.0
    for design in published.designs:
        counts = published.counts(design)[:, : len(PRINTED_ROLES)]
        g2 += _g2(counts, np.ones(counts.shape))
    return g2


def _g2(counts: np.ndarray, shares: np.ndarray) -> float:
    """Compute G2 from tables of item types x roles. Printed shares are rounded, so each row is scaled to sum to 1."""
    shares = shares / shares.sum(axis=1, keepdims=True)
    expected = shares * counts.sum(axis=1, keepdims=True)
    return float(2 * special.rel_entr(counts, expected).sum())
