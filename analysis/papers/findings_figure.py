"""The whole table of `findings` in one figure."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..report.figures import BLUE, plain
from .scoring import Scoreboard

PALE, DARK = "#E6E9ED", "#444B54"
KEY = (
    "A number is the % of the model’s parameter space in which the finding holds.\n"
    "– The model cannot take it.    * A close call at the fit.    † Known at second hand."
)
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8}


def findings_figure(result: Scoreboard) -> Figure:
    """A cell's colour says whether the finding holds at the model's fit, and its number is the share."""
    sources = result.sources.sort_values(["disputed", "fitted"], ascending=[True, False], kind="stable")
    counted = result.counted()
    totals = counted.sum().sort_values(ascending=False, kind="stable")
    tables = [
        result.wide(name).loc[list(sources["finding"]), totals.index] for name in ("holds", "share", "close_call")
    ]
    rows, columns = tables[0].shape

    figure = Figure(figsize=(max(3.0 + 0.39 * columns, 7), 2.4 + 0.27 * rows), layout="constrained")
    ax = figure.add_subplot()
    _cells(ax, *(each.to_numpy() for each in tables))
    _groups(ax, sources, columns)
    for column, name in enumerate(totals.index):
        ax.text(column + 0.5, rows + 0.6, f"{totals[name]:.0f}/{counted[name].count()}", **_CENTRED)
    names = map(plain, sources["finding"] + np.where(sources["second_hand"], " †", ""))
    ax.set_yticks([*np.arange(rows) + 0.5, rows + 0.6], [*names, "undisputed findings shown"])
    ax.tick_params(length=0, labelsize=8.5, labeltop=True, labelbottom=False)
    ax.set_xticks(np.arange(columns) + 0.5, map(plain, totals.index), rotation=50, ha="left", rotation_mode="anchor")
    ax.spines[:].set_visible(False)
    ax.set_ylim(rows + 1.1, 0)
    keys = [Patch(color=BLUE, label="holds at the model’s fit"), Patch(color=PALE, label="does not")]
    legend = figure.legend(handles=keys, title=KEY, loc="outside lower center", ncols=2, frameon=False, fontsize=8.5)
    legend.get_title().set(fontsize=8.5, multialignment="center")
    return figure


def _cells(ax: Axes, holds: np.ndarray, shares: np.ndarray, close: np.ndarray) -> None:
    ax.pcolormesh(holds, cmap=ListedColormap([PALE, BLUE]), vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for (row, column), share in np.ndenumerate(shares):
        text = "–" if np.isnan(share) else "<1" if 0 < share < 0.01 else f"{100 * share:.0f}"
        text += "*" if close[row, column] else ""
        ax.text(column + 0.5, row + 0.5, text, color="white" if holds[row, column] == 1 else DARK, **_CENTRED)


def _groups(ax: Axes, sources: pd.DataFrame, columns: int) -> None:
    kinds = np.where(
        sources["disputed"], "Disputed", np.where(sources["fitted"], "In the fitted\ntables", "Not fitted")
    )
    for kind in dict.fromkeys(kinds):
        inside = np.flatnonzero(kinds == kind)
        ax.axhline(inside[-1] + 1, color="black", linewidth=0.8)
        ax.annotate(kind, (columns, inside.mean() + 0.5), (4, 0), textcoords="offset points", va="center", fontsize=8)
