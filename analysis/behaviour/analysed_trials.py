"""The analysed trials as one tidy table, ready for a mixed model in R or JASP.

Like the tables of scores, it holds IDs with nothing but responses: no time of day, and no answer to a question.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Sample
from ...experiment.design.phases import PHASE
from .scores import side_of_roles


def analysed_trials(samples: Sequence[Sample]) -> pd.DataFrame:
    """List every trial that asked the analysed participants for a response. docs/analysis.md describes the columns."""
    return pd.concat([_trials_of(sample) for sample in samples], ignore_index=True)


def _trials_of(sample: Sample) -> pd.DataFrame:
    structure = sample.structure
    asked = (sample.slots >= 0) & ~sample.watched
    person, position = np.nonzero(asked)
    slots = sample.slots[asked]
    everyone = np.zeros(len(person), int)
    trial_columns = {
        "participant": _names(list(sample.participants), person),
        "design": _names([sample.design.name], everyone),
        "group": _names([sample.group], everyone),
        "phase": _names(list(structure.levels(PHASE)), slots),
        "block": sample.blocks[asked],
        "trial": position + 1,
        "item": _names(structure.items, slots),
        "type": _names(structure.labels, slots),
    }
    if not sample.group:
        del trial_columns["group"]
    response_columns = _response_columns(sample, asked)
    for factor in sample.design.factors:
        is_taken = factor in trial_columns or factor in response_columns
        trial_columns[f"{factor}_factor" if is_taken else factor] = _names(list(structure.levels(factor)), slots)
    return pd.DataFrame(trial_columns | response_columns, copy=False)


def _response_columns(sample: Sample, asked: np.ndarray) -> dict[str, pd.Series | np.ndarray]:
    structure = sample.structure
    outcomes = sample.design.outcomes
    slots = sample.slots[asked]
    responses = sample.responses[asked]
    likeliest = structure.best[slots]
    columns: dict[str, pd.Series | np.ndarray] = {
        "feedback": _names(outcomes, sample.feedback[asked]),
        "likeliest": _names(outcomes, likeliest),
        "response": _names(outcomes, responses),
        "accuracy": _flags(responses == likeliest, known=(responses >= 0) & (likeliest >= 0)),
    }
    if sample.design.pairs:
        roles = structure.role[slots, responses]
        sides = np.zeros((len(slots), 2), bool)
        item_types = structure.type[slots]
        for item_type in range(len(structure.types)):
            own = item_types == item_type
            sides[own] = side_of_roles(structure, item_type)[roles[own]]
        columns["response_role"] = _names(structure.roles, roles)
        columns["chose_rare"] = _flags(sides[:, 1], known=sides[:, 0] | sides[:, 1])
    if sample.rated is not None:
        columns["rated"] = _names(outcomes, sample.rated[asked])
    for measure in ("rating", "rt_ms", "confidence"):
        values = getattr(sample, measure)
        if values is not None and not np.isnan(values).all():
            columns[measure] = values[asked]
    return columns


def _names(names: Sequence[str], indices: np.ndarray) -> pd.Series:
    """Look names up. An index of -1, or of one past the end, gives a missing value, and so does an empty name."""
    codes, distinct = pd.factorize(np.array([*(name or None for name in names), None], object))
    return pd.Series(pd.Categorical.from_codes(codes[indices], pd.Index(distinct, dtype=str)))


def _flags(values: np.ndarray, known: np.ndarray) -> pd.Series:
    """Give 1 or 0 where the value is `known`, and a missing value elsewhere."""
    return pd.Series(pd.arrays.IntegerArray(values.astype(np.int8), mask=~known))
