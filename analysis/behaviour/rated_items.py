"""The mean rating of each item type, in the phases that ask for ratings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Sample
from ...experiment.design.phases import TYPE
from ..statistics import one_sample
from .measures import TrialCells

_KEYS = ["design", "phase", "item", "rated"]


def rating_scores(samples: Sequence[Sample]) -> pd.DataFrame:
    """List each participant's mean rating of each item type.

    Columns: participant, design, phase, item, rated (the outcome asked about), rating.
    """
    parts = []
    for sample in samples:
        for index, phase in enumerate(sample.design.phases):
            for outcome in sample.design.rated(phase):
                parts.append(_scores_for_outcome(sample, index, outcome))
    if not parts:
        return pd.DataFrame(columns=["participant", *_KEYS, "rating"])
    return pd.concat(parts, ignore_index=True).dropna(subset="rating")


def _scores_for_outcome(sample: Sample, phase: int, outcome: str) -> pd.DataFrame:
    assert sample.rating is not None  # the design has ratings
    slots = sample.structure.in_phase(phase)
    type_of_slot, items = pd.factorize(sample.structure.levels(TYPE)[slots])
    trials = (sample.phases == phase) & (sample.rated == sample.design.outcomes.index(outcome))
    cells = TrialCells(sample, trials, type_of_slot[sample.slots[trials] - slots[0]], len(items))
    columns = {
        "participant": np.repeat(sample.participants, len(items)),
        "design": sample.name,
        "phase": sample.design.phases[phase].name,
        "item": np.tile(items, len(sample)),
        "rated": outcome,
        "rating": cells.mean(sample.rating[trials]).scores.ravel(),
    }
    return pd.DataFrame(columns)


def ratings_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Sum up `rating_scores`. Columns: design, phase, item, rated, participants, rating, sd, ci_low, ci_high."""
    rows = []
    for _, own in scores.groupby(_KEYS, sort=False):
        test = one_sample(own["rating"].to_numpy(), 0)
        rows.append((*own[_KEYS].iloc[0], test.n, test.mean, test.sd, test.low, test.high))
    return pd.DataFrame(rows, columns=[*_KEYS, "participants", "rating", "sd", "ci_low", "ci_high"])
