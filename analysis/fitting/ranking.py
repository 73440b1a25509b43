"""Ranking models with participants as the observations, and testing the first one's lead over every other."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..statistics import ALPHA

INTERVAL_ENDS = (0.025, 0.975)
"""The quantiles that bound a 95% interval."""
LEAST_LEAD = 5
"""The least lead in deviance, summed over everyone, that counts.

Models that predict alike differ by a constant, which a t test would call certain.
"""
FEWEST_PEOPLE = 5
COLUMNS = ["model", "score", "behind_best", "ci_low", "ci_high", "monte_carlo_error", "search_gap", "verdict"]
BEST = "best"
BEHIND = "behind"
UNRANKED = ""
TIES = {
    "few people": "too uncertain with so few people",
    "sampling": "within sampling error",
    "monte carlo": "within Monte Carlo error",
    "search": "within the disagreement between searches",
    "small": "too small to matter",
}
"""The other verdicts, each of which says why a model's distance from the best decides nothing."""


@dataclass(frozen=True)
class ModelScore:
    """One model's score, where lower is better.

    Attributes
    ----------
    people : each participant's deviance, with their part of any penalty
    monte_carlo_error : the standard error of the sum over people that comes from sampling points
    disagreement : how far apart independent searches put that sum, or NaN if that is unknown
    """

    people: np.ndarray
    monte_carlo_error: float = 0.0
    disagreement: float = math.nan


def rank(scores: Mapping[str, ModelScore]) -> pd.DataFrame:
    """Put the models in order, best first, in a table with the `COLUMNS`.

    Every figure is for one participant. The interval is a paired t interval over participants.
    """
    labels = sorted(scores, key=lambda label: scores[label].people.sum())
    rows = [{"model": label, **_against_best(scores[label], scores[labels[0]])} for label in labels]
    if rows:
        rows[0]["verdict"] = BEST
    return pd.DataFrame(rows, columns=COLUMNS)


def _against_best(score: ModelScore, best: ModelScore) -> dict[str, Any]:
    count = len(score.people)
    differences = score.people - best.people
    lead = differences.mean()
    error = differences.std(ddof=1) / math.sqrt(count) if count > 1 else math.nan
    t = float(stats.t.ppf(1 - ALPHA / 2, count - 1))
    sampling_margin = t * error
    monte_carlo_margin = t * math.hypot(error, score.monte_carlo_error / count, best.monte_carlo_error / count)
    search_margin = monte_carlo_margin + np.nanmax([score.disagreement, best.disagreement, 0]) / count

    if count < FEWEST_PEOPLE:
        verdict = "few people"
    elif lead <= sampling_margin:
        verdict = "sampling"
    elif lead <= monte_carlo_margin:
        verdict = "monte carlo"
    elif lead <= search_margin:
        verdict = "search"
    elif lead * count < LEAST_LEAD:
        verdict = "small"
    else:
        verdict = BEHIND
    return {
        "score": score.people.mean(),
        "behind_best": lead,
        "ci_low": lead - sampling_margin,
        "ci_high": lead + sampling_margin,
        "monte_carlo_error": score.monte_carlo_error / count,
        "search_gap": score.disagreement / count,
        "verdict": verdict,
    }


def winner(ranking: pd.DataFrame) -> str | None:
    """Name the model that is reliably ahead of every other, if there are others."""
    if len(ranking) < 2 or set(ranking["verdict"].iloc[1:]) != {BEHIND}:
        return None
    return ranking["model"].iloc[0]
