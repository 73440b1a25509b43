"""The transfer table and the chi-square tests as Kalish (2001) has them, with all responses pooled.

The tests treat one person's responses as independent, which they are not. So they stand beside the tests over
participants only for comparison with the papers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..statistics import ratio, yates
from .inference import conflict_label, with_conflict, with_pairs
from .scores import Scores

BETWEEN_ALL = "between all"
"""What the design column holds for the test over all conditions."""
FEWEST_RESPONSES = 10
"""With fewer responses on an item, an exact binomial test gives p."""
SMALLEST_EXPECTED_COUNT = 5
"""Below this, the p of a chi-square test of independence is only rough."""


def transfer_table(groups: Sequence[Scores]) -> pd.DataFrame:
    """Count all the test responses of each condition.

    Columns: design, item, responses, missing, and each role's share and count, such as C and n_C. In a design
    without pairs, the roles are the outcomes.
    """
    return pd.concat([_transfer_rows(group) for group in groups], ignore_index=True)


def _transfer_rows(group: Scores) -> pd.DataFrame:
    counts = group.counts.sum(axis=0)
    responses = counts[:, :-1].sum(axis=1)
    missing = counts[:, -1]
    denominator = responses + missing if group.keep_missing else responses
    totals = {"design": group.name, "item": group.structure.type_names, "responses": responses, "missing": missing}
    role_shares = {}
    role_counts = {}
    for role in np.flatnonzero(group.structure.possible_roles().any(axis=0)):
        name = group.structure.roles[role]
        if name in totals:  # an outcome that has the name of one of our columns
            name = f"{name} (outcome)"
        role_shares[name] = ratio(counts[:, role], denominator)
        role_counts[f"n_{name}"] = counts[:, role]
    return pd.DataFrame(totals | role_shares | role_counts)


def chi_square(groups: Sequence[Scores]) -> pd.DataFrame:
    """Test each item with Yates's correction, and then the conflict items between conditions without it.

    Columns: design, item, comparison, n, df, chi2, p, note.
    """
    rows = []
    for group in with_pairs(groups):
        for item_type, (first, second) in zip(group.structure.types, group.sides().sum(axis=0), strict=True):
            chi2, p, note = _even_split(first, second)
            rows.append((group.name, item_type.name, item_type.comparison, first + second, 1, chi2, p, note))
    groups = with_conflict(groups)
    for name, counts in _contingency_tables(groups).items():
        chi2, p, note = _independence(counts)
        rows.append((name, conflict_label(groups), "common vs rare", counts.sum(), len(counts) - 1, chi2, p, note))
    return pd.DataFrame(rows, columns=["design", "item", "comparison", "n", "df", "chi2", "p", "note"])


def _even_split(first: int, second: int) -> tuple[float, float, str]:
    """Test two counts against an even split. Return chi-square, p and a note."""
    chi2, p = yates(first, second)
    total = first + second
    if total == 0:
        return chi2, p, "No response fell in these cells."
    if total < FEWEST_RESPONSES:
        p = float(stats.binomtest(first, total).pvalue)
        return chi2, p, "Few responses, so p is from an exact binomial test."
    return chi2, p, ""


def _contingency_tables(groups: Sequence[Scores]) -> dict[str, np.ndarray]:
    """Count common and rare responses to conflict items, for all conditions and for each against the others."""
    if len(groups) < 2:
        return {}
    counts = np.array([group.sides()[:, group.structure.of_kind("conflict")].sum(axis=(0, 1)) for group in groups])
    tables = {BETWEEN_ALL: counts}
    if len(groups) > 2:
        for group, own in zip(groups, counts, strict=True):
            tables[f"{group.name} vs the others"] = np.array([own, counts.sum(axis=0) - own])
    return tables


def _independence(counts: np.ndarray) -> tuple[float, float, str]:
    """Test a contingency table for independence. Return chi-square, p and a note."""
    if not (counts.sum(axis=0).all() and counts.sum(axis=1).all()):
        return np.nan, np.nan, "A condition or a response never occurs, so there is nothing to compare."
    test: Any = stats.chi2_contingency(counts, correction=False)
    note = ""
    if test.expected_freq.min() < SMALLEST_EXPECTED_COUNT:
        note = f"Some expected counts are below {SMALLEST_EXPECTED_COUNT}, so p is rough."
    return test.statistic, test.pvalue, note
