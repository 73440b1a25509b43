"""The long table of `trace`, with a row for each number on each trial. It is made a few people at a time."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...experiment import Dataset, Sample
from ...models import Model
from ...models.core.workings import Workings
from .personal_parameters import PersonalParameters

ROWS_IN_A_PART = 400_000
"""A part has as many people as give at most this many rows, or else one person."""
_LAST_COLUMNS = ("input", "value")


def count_rows(samples: Sequence[Sample], model: Model) -> int:
    """Say how many rows the table would have at most. A model that cannot be traced is refused."""
    return sum(Workings(model, sample, model.vector()).size for sample in samples)


def rows_in_parts(data: Dataset, model: Model, parameters: Sequence[PersonalParameters]) -> Iterator[pd.DataFrame]:
    """Give the table in parts that all have the same columns.

    There are `parameters` for each of the samples. They may go on with further people, who get no rows.
    """
    conditions = list(zip(data.samples, _trials_by_condition(data), parameters, strict=True))

    # Only some conditions may have a column, such as that of the nodes' positions on bars.
    names = {}
    for sample, trials, own in conditions:
        names |= dict.fromkeys(_rows_of(slice(0, 1), model, sample, trials, own).columns)
    columns = [*(name for name in names if name not in _LAST_COLUMNS), *_LAST_COLUMNS]

    for sample, trials, own in conditions:
        at_once = max(ROWS_IN_A_PART * len(sample) // count_rows([sample], model), 1)
        for start in range(0, len(sample), at_once):
            people = slice(start, min(start + at_once, len(sample)))
            yield _rows_of(people, model, sample, trials, own).reindex(columns=columns)


def _rows_of(
    people: slice, model: Model, sample: Sample, trials: pd.DataFrame, parameters: PersonalParameters
) -> pd.DataFrame:
    """Make the rows of some neighbouring people in one condition."""
    some = sample.take(people)
    own = parameters.take(people)
    first_trial = np.count_nonzero(sample.slots[: people.start] >= 0)
    own_trials = trials.iloc[first_trial : first_trial + np.count_nonzero(some.slots >= 0)]
    with warnings.catch_warnings(action="ignore"):  # any warning was given when the means were worked out
        return Workings(model, some, own.values, own.lapse).table(own_trials)


def _trials_by_condition(data: Dataset) -> Iterator[pd.DataFrame]:
    """Split the trial table, whose rows are in the order of the samples."""
    start = 0
    for sample in data.samples:
        end = start + int((sample.slots >= 0).sum())
        yield data.trials.iloc[start:end]
        start = end
