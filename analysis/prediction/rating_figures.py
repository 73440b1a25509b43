"""The figures of models' ratings, in the reports of `predict` and `trace`."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ...models.core.model_titles import model_title
from ..fitting.fit_figures import plot_ratings
from ..report.figures import legend, panels

_MOST_COLUMNS = 3


def ratings_figure(ratings: pd.DataFrame) -> Figure:
    """Draw one condition's predicted ratings, with a panel for each phase and outcome, and for any population."""
    keys = [key for key in ("phase", "rated", "population") if key in ratings]
    parts: list[Any] = list(ratings.assign(model=ratings["model"].map(model_title)).groupby(keys, sort=False))
    headings = []
    for (phase, _, *population), _ in parts:
        headings.append("\n".join([f"Phase “{phase}”", *(f"Population “{name}”" for name in population)]))
    columns = min(len(parts), _MOST_COLUMNS)
    most_items = max(rows["item"].nunique() for _, rows in parts)
    figure, plots = panels(headings, columns, height=1.7 + 0.3 * most_items, width=min(9, 3 + 3 * columns))
    for ax, (_, rows) in zip(plots, parts, strict=True):
        plot_ratings(ax, rows)
    return legend(figure)
