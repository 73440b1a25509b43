"""The figure of `findings`, which is a grid with a row for each finding and a column for each model."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..report.figures import BLUE, plain
from .scoreboard import Scoreboard

PALE = "#E6E9ED"
DARK = "#444B54"
KEY = (
    "A number is the % of the model’s parameter space in which the finding holds.\n"
    "– The model cannot take it.    * A close call at the fit.    † Known at second hand."
)
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8}

# Sizes in inches. The margins hold the labels and the key.
_CELL_WIDTH = 0.39
_CELL_HEIGHT = 0.27
_MARGIN_WIDTH = 3.0
_MARGIN_HEIGHT = 2.4
_KEY_WIDTH = 7

# Distances below the last finding, in rows.
_TOTALS_CENTRE = 0.6
_TOTALS_BOTTOM = 1.1


def findings_figure(result: Scoreboard) -> Figure:
    """Draw the grid. A cell's colour says whether the finding holds at the model's fit, and its number is the share.

    The fitted findings come first and the disputed ones last. The models that show the most are on the left.
    """
    sources = result.sources.sort_values(["disputed", "fitted"], ascending=[True, False], kind="stable")
    undisputed = result.undisputed()
    totals = undisputed.sum().sort_values(ascending=False, kind="stable")
    findings = list(sources["finding"])
    models = list(totals.index)

    width = max(_MARGIN_WIDTH + _CELL_WIDTH * len(models), _KEY_WIDTH)
    height = _MARGIN_HEIGHT + _CELL_HEIGHT * len(findings)
    figure = Figure(figsize=(width, height), layout="constrained")
    ax = figure.add_subplot()
    _draw_cells(ax, result, findings, models)
    _mark_groups(ax, sources, right_edge=len(models))
    for column, model in enumerate(models):
        shown_of_taken = f"{totals[model]:.0f}/{undisputed[model].count()}"
        ax.text(column + 0.5, len(findings) + _TOTALS_CENTRE, shown_of_taken, **_CENTRED)
    _label_axes(ax, sources, models)
    _add_key(figure)
    return figure


def _draw_cells(ax: Axes, result: Scoreboard, findings: list[str], models: list[str]) -> None:
    holds = result.wide("holds").loc[findings, models].to_numpy()
    shares = result.wide("share").loc[findings, models].to_numpy()
    close_calls = result.wide("close_call").loc[findings, models].to_numpy()
    ax.pcolormesh(holds, cmap=ListedColormap([PALE, BLUE]), vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for (row, column), share in np.ndenumerate(shares):
        text = _share_text(share)
        if close_calls[row, column]:
            text += "*"
        colour = "white" if holds[row, column] == 1 else DARK
        ax.text(column + 0.5, row + 0.5, text, color=colour, **_CENTRED)


def _share_text(share: float) -> str:
    if np.isnan(share):
        return "–"
    if 0 < share < 0.01:
        return "<1"
    return f"{100 * share:.0f}"


def _mark_groups(ax: Axes, sources: pd.DataFrame, right_edge: int) -> None:
    """Rule a line under each group of findings, and name the group on the right."""
    groups = np.where(sources["fitted"], "In the fitted\ntables", "Not fitted")
    groups = np.where(sources["disputed"], "Disputed", groups)
    for group in dict.fromkeys(groups):
        rows = np.flatnonzero(groups == group)
        ax.axhline(rows[-1] + 1, color="black", linewidth=0.8)
        middle = rows.mean() + 0.5
        ax.annotate(group, (right_edge, middle), xytext=(4, 0), textcoords="offset points", va="center", fontsize=8)


def _label_axes(ax: Axes, sources: pd.DataFrame, models: list[str]) -> None:
    rows = len(sources)
    names = sources["finding"] + np.where(sources["second_hand"], " †", "")
    row_centres = [*np.arange(rows) + 0.5, rows + _TOTALS_CENTRE]
    ax.set_yticks(row_centres, [*map(plain, names), "undisputed findings shown"])
    ax.tick_params(length=0, labelsize=8.5, labeltop=True, labelbottom=False)
    column_centres = np.arange(len(models)) + 0.5
    ax.set_xticks(column_centres, map(plain, models), rotation=50, ha="left", rotation_mode="anchor")
    ax.spines[:].set_visible(False)
    ax.set_ylim(rows + _TOTALS_BOTTOM, 0)


def _add_key(figure: Figure) -> None:
    patches = [Patch(color=BLUE, label="holds at the model’s fit"), Patch(color=PALE, label="does not")]
    legend = figure.legend(handles=patches, title=KEY, loc="outside lower center", ncols=2, frameon=False, fontsize=8.5)
    legend.get_title().set(fontsize=8.5, multialignment="center")
