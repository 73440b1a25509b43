"""Kalish's (2001) claims about Corner, judged again with one node for each bar."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from ...experiment import KALISH
from ..fitting.pooled_fits import PooledFit, published_targets
from ..published.printed_results import load_published
from . import kalish
from .claims import NOT_REPRODUCED, Claim, judge
from .kalish_model_claims import (
    FULL,
    NO_SHIFTS,
    effect_claims,
    is_significant,
    lack_of_fit_claim,
    refitted_g2_claim,
    rmse_claim,
)
from .one_node import ONE_NODE

KEY_PREFIX = "one-node/"


def one_node_claims(fits: Mapping[str, PooledFit], predictions: pd.DataFrame, gaps: pd.DataFrame) -> list[Claim]:
    """Judge the claims that depend on the nodes. Each one's key and words say that it rests on one node.

    Parameters
    ----------
    fits : from `one_node.refit`
    predictions : the table of those fits' predictions
    gaps : from `one_node.fit_printed_predictions`
    """
    claims = [_shifts_needed_claim(fits), _both_shifts_claim()]
    for form in kalish.PRINTED_PREFIXES:
        fit = fits[form]
        claims.append(refitted_g2_claim(form, fit))
        claims.append(lack_of_fit_claim(form, fit, was_rejected=form == NO_SHIFTS))
        claims += effect_claims(form, predictions.loc[predictions["model"] == fit.model.label])
        claims += _printed_prediction_claims(form, fit, gaps)
    return [replace(claim, key=KEY_PREFIX + claim.key, claim=f"One node: {claim.claim}") for claim in claims]


def _shifts_needed_claim(fits: Mapping[str, PooledFit]) -> Claim:
    published = kalish.PRINTED_G2[NO_SHIFTS] - kalish.PRINTED_G2[FULL]
    ours = fits[NO_SHIFTS].g2 - fits[FULL].g2
    return Claim(
        "shifts-needed",
        "Shifts of attention are needed",
        published=f"χ²(2) = {published:.1f}",
        ours=f"χ²(1) = {ours:.1f}",
        verdict=judge(is_significant(ours)),
        rule="p < .05",
    )


def _both_shifts_claim() -> Claim:
    """No fit can change this verdict, which follows from the equations. See `one_node.with_one_node`."""
    return Claim(
        "both-shifts",
        "Both kinds of shift are needed",
        published="yes",
        ours="the two shifts are one parameter",
        verdict=NOT_REPRODUCED,
        rule="both must fit better than either alone",
    )


def _printed_prediction_claims(form: str, fit: PooledFit, gaps: pd.DataFrame) -> Iterator[Claim]:
    fitted_errors = gaps.set_index(["form", "reading"]).loc[(form, ONE_NODE)]
    targets = published_targets(load_published(kalish.DATA_SET))
    for design, target in zip(KALISH, targets, strict=True):
        table = kalish.TABLE_NAMES[design]
        description = f"{table}, fitted to the predictions of all three tables"
        yield rmse_claim(form, f"fitted/{design}", description, fitted_errors[design])
        error = kalish.rmse(kalish.printed_beside_ours(form, fit.model, fit.values, target))
        yield rmse_claim(form, design, f"{table}, from our fit to the data", error)
