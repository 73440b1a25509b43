"""Putting a design's tests into words before they are run, for a report's plan and for a preregistration."""

from collections.abc import Sequence

import pandas as pd

from ...experiment import Design
from .condition_labels import anova_question, comparison_question


def planned_tests_table(designs: Sequence[Design]) -> pd.DataFrame:
    """List the comparisons and the ANOVAs. The columns are design, name and question."""
    rows = []
    for design in designs:
        rows += [(design.name, stated.name, comparison_question(design, stated)) for stated in design.comparisons]
        rows += [(design.name, stated.name, anova_question(design, stated)) for stated in design.anovas]
    return pd.DataFrame(rows, columns=["design", "name", "question"])
