"""The tables of a design's comparisons: their tests, and each participant's scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment.design.comparisons import CONFIDENCE, RT_MS
from ..statistics import one_sample
from .inference import tests_table, with_conditions
from .planned import CountedComparison

_SIDE_COLUMNS = ("first_share", "second_share", "third_share", "fourth_share")


def comparison_tests(comparisons: Sequence[CountedComparison]) -> pd.DataFrame:
    """Make the table of tests, with a row for each comparison and condition.

    `estimate` is the score, the difference or the difference of differences, and `null` is what it is tested against.
    first_share to fourth_share are the sides' means on the `measure`, among the participants who were tested. The
    other columns are those of `choice_tests`.
    """
    tests = [counted.tested() for counted in comparisons]
    table = with_conditions(tests_table(tests, "estimate"), tests).rename(columns={"item": "comparison"})
    side_means = np.full((len(comparisons), len(_SIDE_COLUMNS)), np.nan)
    for row, counted in enumerate(comparisons):
        side_means[row, : len(counted.sides)] = [one_sample(scores, 0).mean for scores in counted.scores_tested()]
        if len(counted.sides) == 1:  # a single score's interval stays on its scale
            interval = table.loc[row, ["ci_low", "ci_high"]].to_numpy(float)
            table.loc[row, ["ci_low", "ci_high"]] = interval.clip(counted.measure.low, counted.measure.high)
    return table.assign(
        measure=[counted.measure.name if counted.sides else "" for counted in comparisons],
        null=[counted.null for counted in comparisons],
        **dict(zip(_SIDE_COLUMNS, side_means.T, strict=True)),
        of_participants=[_participants_in_conditions(counted) for counted in comparisons],
        responses_counted=np.array([_responses_counted(counted) for counted in comparisons], float),
    )


def _participants_in_conditions(counted: CountedComparison) -> int:
    sizes = {side.condition: len(side.participants) for side in counted.sides}
    return sum(sizes.values())


def _responses_counted(counted: CountedComparison) -> float:
    """Compute the part of the comparison's trials that its scores rest on.

    It is NaN for the time or confidence of one choice, which is not meant to rest on every trial.
    """
    if counted.measure.name in (RT_MS, CONFIDENCE) and counted.comparison.choice:
        return np.nan
    responses = sum(side.counted.sum() for side in counted.sides)
    trials = sum(side.trials.sum() for side in counted.sides)
    return responses / trials if trials else np.nan


def comparison_scores(comparisons: Sequence[CountedComparison]) -> pd.DataFrame:
    """List each participant's scores.

    Columns: participant, design, comparison, family, side (from 1), measure, and share, which is the score.
    """
    parts = []
    for counted in comparisons:
        for number, side in enumerate(counted.sides, start=1):
            columns = {
                "participant": side.participants,
                "design": side.condition,
                "comparison": counted.comparison.name,
                "family": counted.family,
                "side": number,
                "measure": side.measure.name,
                "share": side.shares(counted.keep_missing),
            }
            parts.append(pd.DataFrame(columns))
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, ignore_index=True).drop_duplicates()
