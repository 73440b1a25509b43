"""The ratings that fitted models predict, beside those that people gave. No fit scores a rating."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Sample, derive_seed
from ...experiment.trials.response_kinds import expected_ratings
from ...models.core.population import Population
from ..behaviour.measures import TrialCells
from ..statistics import one_sample
from .model_fit import ModelFit

SIMULATED_PEOPLE = 4000
"""A predicted rating is the mean of at least this many people, so that its error is under 1% of the scale."""
RATING_KEYS = ["design", "phase", "item", "rated"]


def mean_ratings(sample: Sample, ratings: np.ndarray) -> pd.DataFrame:
    """Average participants x trials of ratings, first within each participant and then over them.

    Returns
    -------
    A row for each phase, item type and outcome that was rated, with the columns design, phase, item, rated, rating,
    ci_low and ci_high (its 95% interval over participants), and scale_low and scale_high.
    """
    design = sample.design
    structure = sample.structure
    rows = []
    for index, phase in enumerate(design.phases):
        if not phase.rate:
            continue
        in_phase = structure.in_phase(index)
        for item in dict.fromkeys(structure.labels[slot] for slot in in_phase):
            of_item = np.isin(sample.slots, [slot for slot in in_phase if structure.labels[slot] == item])
            for outcome in design.rated(phase):
                counted = of_item & (sample.rated == design.outcomes.index(outcome)) & ~np.isnan(ratings)
                if counted.any():
                    test = one_sample(TrialCells(sample, counted).mean(ratings[counted]).scores.ravel(), 0)
                    interval = np.clip([test.low, test.high], *phase.rate.scale)
                    rows.append((sample.name, phase.name, item, outcome, test.mean, *interval, *phase.rate.scale))
    return pd.DataFrame(rows, columns=[*RATING_KEYS, "rating", "ci_low", "ci_high", "scale_low", "scale_high"])


def rating_table(fits: Sequence[ModelFit], samples: Sequence[Sample], seed: int) -> pd.DataFrame:
    """Set people's mean ratings beside those of people from each fit, who go through the participants' own trials.

    Columns: model, design, phase, item, rated, observed, ci_low and ci_high (its 95% interval), predicted, scale_low
    and scale_high. The table is empty if nobody gave a rating.
    """
    parts = []
    for sample in samples:
        if sample.rating is None or np.isnan(sample.rating).all():
            continue
        observed = mean_ratings(sample, sample.rating).rename(columns={"rating": "observed"})
        for fit in fits:
            expected = _population_ratings(fit.population, sample, derive_seed(seed, "ratings", sample.name))
            predicted = mean_ratings(sample, np.where(np.isnan(sample.rating), np.nan, expected))
            part = observed.copy()
            part.insert(0, "model", fit.model.label)
            part.insert(len(part.columns) - 2, "predicted", predicted["rating"])
            parts.append(part)
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _population_ratings(population: Population, sample: Sample, seed: int) -> np.ndarray:
    """Give the mean rating on each participant's trials, over many people from the population."""
    replay = population.bind(sample)
    studies = math.ceil(SIMULATED_PEOPLE / len(sample))
    total = sum(replay(*population.draw(len(sample), derive_seed(seed, study)))[0] for study in range(studies))
    return expected_ratings(sample, np.asarray(total) / studies)
