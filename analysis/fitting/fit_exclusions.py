"""Who was left out of a fit, as counts and reasons. Reports get passed round, so nobody is named."""

from collections import Counter

import pandas as pd

from ...experiment import Dataset
from ..report.privacy import known_ids, without_ids
from .fit_setup import NO_SCORED_RESPONSE
from .model_comparison import ModelComparison


def exclusion_counts(comparison: ModelComparison) -> pd.DataFrame:
    """Count the people who were left out. The columns are design, reason and participants."""
    data = comparison.data
    if not isinstance(data, Dataset) or comparison.exclusions.empty:
        return pd.DataFrame()
    rule = comparison.rule
    by_id = data.excluded(rule.changed(answers={}))
    by_answers = data.excluded(rule.changed(participants={}))
    ids = known_ids(data)
    counts: Counter[tuple[str, str]] = Counter()
    for row in comparison.exclusions.to_dict("records"):
        if row["participant"] in by_id:
            reason = without_ids(by_id[row["participant"]], ids)
        elif row["participant"] in by_answers:
            reason = by_answers[row["participant"]]
        elif row["reason"] == NO_SCORED_RESPONSE:
            reason = NO_SCORED_RESPONSE
        else:
            reason = f"did not reach {rule.min_accuracy * 100:g}% correct on every trained item"
        counts[row["design"], reason] += 1
    rows = [(design, reason, count) for (design, reason), count in sorted(counts.items())]
    return pd.DataFrame(rows, columns=["design", "reason", "participants"])
