"""The transfer table and chi-square tests as Kalish (2001) has them, with all responses pooled.

They treat one person's responses as independent, which they are not, so they stand beside the
participant-level tests for comparison with the paper only.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..statistics import ratio, yates
from .inference import conflict_label, with_conflict
from .scores import Scores

BETWEEN_ALL = "between all"


def transfer_table(groups: Sequence[Scores]) -> pd.DataFrame:
    """Columns: design, item, responses, missing, and each role's share and count: C and n_C, and so on.

    In a design without pairs, the roles are the outcomes.
    """
    parts = []
    for group in groups:
        counts = group.counts.sum(axis=0)
        responses, missing = counts[:, :-1].sum(axis=1), counts[:, -1]
        roles = np.flatnonzero(group.structure.possible_roles().any(axis=0))
        columns = {"design": group.name, "item": group.structure.type_names, "responses": responses, "missing": missing}
        names = [f"{name} (outcome)" if name in columns else name for name in group.structure.roles]
        shares = {names[role]: ratio(counts[:, role], responses + group.keep_missing * missing) for role in roles}
        parts.append(pd.DataFrame(columns | shares | {f"n_{names[role]}": counts[:, role] for role in roles}))
    return pd.concat(parts, ignore_index=True)


def chi_square(groups: Sequence[Scores]) -> pd.DataFrame:
    """Each item with Yates's correction, then conflict items between designs without it.

    Columns: design, item, comparison, n, df, chi2, p, note.
    """
    rows = []
    for group in (each for each in groups if each.structure.design.pairs):
        for kind, sides in zip(group.structure.types, group.sides().sum(axis=0), strict=True):
            note = "" if sides.sum() else "No response fell in these cells."
            chi2, p = yates(*sides)
            if 0 < sides.sum() < 10:
                p, note = (
                    stats.binomtest(sides[0], sides.sum()).pvalue,
                    "Few responses, so p is from an exact binomial test.",
                )
            rows.append((group.name, kind.name, kind.comparison, sides.sum(), 1, chi2, p, note))
    groups = with_conflict(groups)
    table = np.array([group.sides()[:, group.structure.of_kind("conflict")].sum(axis=(0, 1)) for group in groups])
    between = {"between all": table} if len(groups) > 1 else {}
    for index, group in enumerate(groups if len(groups) > 2 else []):
        between[f"{group.name} vs the others"] = np.array([table[index], table.sum(axis=0) - table[index]])
    for name, counts in between.items():
        rows.append(
            (name, conflict_label(groups), "common vs rare", counts.sum(), len(counts) - 1, *_independence(counts))
        )
    return pd.DataFrame(rows, columns=["design", "item", "comparison", "n", "df", "chi2", "p", "note"])


def _independence(counts: np.ndarray) -> tuple[float, float, str]:
    if not (counts.sum(axis=0).all() and counts.sum(axis=1).all()):
        return np.nan, np.nan, "A condition or a response never occurs, so there is nothing to compare."
    test: Any = stats.chi2_contingency(counts, correction=False)
    note = "Some expected counts are below 5, so p is rough." if test.expected_freq.min() < 5 else ""
    return test.statistic, test.pvalue, note
