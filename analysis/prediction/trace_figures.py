"""The figures in the report of `trace`. Each takes one condition's means, and a `stem` for its file's name."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...models.core.workings import CONTEXT
from ..behaviour.condition_labels import ConditionLabels
from ..report.figures import GREY, ORANGE, colour_of, legend, mark_new_phase, panels, plain, squares
from ..report.page import Picture

MOST_PANELS = 12
_RUNAWAY = 5
"""A figure shows medians if the largest mean is this many times the largest median."""
_TINY = 1e-9
"""A scale ends no lower than this, so that it can be drawn even if every value is zero."""


def over_training(
    means: pd.DataFrame, stem: str, condition: ConditionLabels, lasting: Collection[str], has_nodes: bool
) -> list[Picture]:
    """Draw a figure for each quantity over the blocks of training, with attention first and weights second.

    A quantity's first axis gives the lines, and any second axis gives the panels. One with no axis or with more than
    two is not drawn. `lasting` names the quantities that last from trial to trial.
    """
    blocks = means[["phase", "block"]].drop_duplicates()
    means = means.merge(blocks.assign(x=np.arange(len(blocks)) + 1))  # blocks count on through the phases
    names = [name for name in means["quantity"].unique() if name not in ("output", "shifted_attention")]
    names.sort(key=lambda name: (name != "attention", name != "weight"))
    pictures = []
    for name in names:
        rows = means.loc[means["quantity"] == name]
        axes = [axis for axis in ("cue", "exemplar", "outcome") if rows[axis].notna().any()]
        if len(axes) not in (1, 2):
            continue
        label = name.replace("_", " ").capitalize()
        average = "median" if _has_runaway_values(rows) else "mean"
        plotted = means.assign(value=means["median"]) if average == "median" else means
        parts = _split_into_panels(plotted, name, axes)
        line_order = list(condition.design.cues) if axes[0] == "cue" else list(rows[axes[0]].unique())
        figure = _training_figure(parts, label, axes[0], line_order)

        caption = f"{label} over training in {condition.title}: each {axes[0]}’s {average} in each block"
        caption += ", on the trials that show it." if "cue" in axes and name not in lasting else "."
        if average == "median":
            caption += " A few very large values would swamp the mean."
        if "cue" in axes and CONTEXT in set(rows["cue"]):
            caption += " The context is a cue that the model takes to be present on every trial."
        if "cue" in axes and has_nodes:
            caption += " A bar’s nodes are added up."
        if "exemplar" in axes and condition.design.display.has_heights:
            caption += " An item’s exemplars are added up."
        if len(parts) > MOST_PANELS:
            caption += f" Only {MOST_PANELS} of {len(parts)} panels are shown."
        pictures.append(Picture(f"{stem}_{name}", figure, caption))
    return pictures


def _has_runaway_values(rows: pd.DataFrame) -> bool:
    """Say whether a quantity's means are far beyond its medians, as when it grows without limit in a few people."""
    largest_median = np.abs(rows["median"]).max()
    return bool(largest_median > 0 and np.abs(rows["value"]).max() > _RUNAWAY * largest_median)


def _split_into_panels(means: pd.DataFrame, name: str, axes: list[str]) -> dict[str, pd.DataFrame]:
    """Give the rows that each panel of a quantity's figure shows, by the panel's title."""
    rows = means.loc[means["quantity"] == name]
    if len(axes) == 2:
        return {f"{axes[1].capitalize()} {value}": own for value, own in rows.groupby(axes[1], sort=False)}
    shifted = means.loc[means["quantity"] == "shifted_attention"]
    if name == "attention" and len(shifted):
        return {"At the moment of choice": rows, "After feedback has shifted it": shifted}
    return {"": rows}


def _training_figure(parts: dict[str, pd.DataFrame], label: str, by: str, line_order: list[str]) -> Figure:
    titles = list(parts)[:MOST_PANELS]
    if len(titles) > 2:
        figure, plots = squares(titles, height=2.6)
    else:
        figure, plots = panels(titles, height=3.3, width=3 + 3 * len(titles))
    for ax, title in zip(plots, titles, strict=True):
        ax.sharey(plots[0])
        _plot_lines(ax, parts[title], by, line_order)
    plots[0].set_ylabel(plain(label))
    return legend(figure)


def _plot_lines(ax: Axes, rows: pd.DataFrame, by: str, line_order: list[str]) -> None:
    """Plot a line for each value of the column `by`, broken between phases."""
    for index, (_, phase) in enumerate(rows.groupby("phase", sort=False)):
        if index > 0:
            mark_new_phase(ax, min(phase["x"]))
        for name, line in phase.groupby(by, sort=False):
            label = "context" if name == CONTEXT else plain(name)
            marker = "." if len(line) == 1 else ""  # a line through one point would not show
            style = line_style(str(name), line_order)
            ax.plot(line["x"], line["value"], marker=marker, linewidth=1.5, label=label, **style)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set(xlabel="Block")


def line_style(name: str, line_order: list[str]) -> dict[str, Any]:
    """Give the colour and the dashes of one line among several."""
    if name not in line_order:  # the context
        return {"color": GREY, "linestyle": ":"}
    index = line_order.index(name)
    in_second_half = 2 * index >= len(line_order)
    # The lines of a design's two sets of cues often coincide, so those of the second are dashed.
    return {"color": colour_of(index), "linestyle": "--" if in_second_half else "-"}


def at_test(test: pd.DataFrame, stem: str, condition: ConditionLabels) -> Picture:
    """Draw heat maps of the attention to each test item's cues, and of the probability of each outcome."""
    if len(set(test["phase"])) > 1:
        test = test.assign(item=test["phase"] + ": " + test["item"])
    items = list(test["item"].unique())
    column_order = (*condition.design.cues, CONTEXT, *condition.design.outcomes)
    maps = {}
    for title, quantity, axis, colours in (
        ("Attention", "attention", "cue", "Oranges"),
        ("Probability of each outcome", "probability", "outcome", "Blues"),
    ):
        rows = test.loc[test["quantity"] == quantity]
        if rows[axis].notna().to_numpy().any():
            grid = rows.pivot_table("value", "item", axis).reindex(items)
            maps[title] = (grid[[name for name in column_order if name in grid]], colours)

    figure, plots = panels(list(maps), height=1.3 + 0.2 * len(items), width=4.5 * len(maps))
    for ax, (grid, colours) in zip(plots, maps.values(), strict=True):
        _plot_heat_map(ax, grid, colours)
        ax.set(xlabel=str(grid.columns.name).capitalize(), ylabel="Test item")
    shown = "the probability of each outcome"
    if "Attention" in maps:
        shown = f"the attention to each of its cues, and {shown}"
    return Picture(f"{stem}_test", figure, f"For each test item of {condition.title}, {shown}.")


def _plot_heat_map(ax: Axes, grid: pd.DataFrame, colours: str) -> None:
    values = grid.to_numpy()
    rows, columns = values.shape
    highest = max(np.nanmax(values), _TINY)
    dark_from = 0.6 * highest
    font_size = min(7.5, 80 / columns)
    ax.pcolormesh(values, cmap=colours, vmin=0, vmax=highest)
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            colour = "white" if value > dark_from else "black"
            ax.text(column + 0.5, row + 0.5, f"{value:.2f}", ha="center", va="center", fontsize=font_size, color=colour)
    ax.set_xticks(np.arange(columns) + 0.5, map(plain, grid.columns), rotation=45, ha="right")
    ax.set_yticks(np.arange(rows) + 0.5, map(plain, grid.index))
    ax.set_ylim(rows, 0)


def along_bars(nodes: pd.DataFrame, stem: str, condition: ConditionLabels) -> Picture:
    """Draw the attention along each bar. A bar stands upright, and each node's attention reaches out to its right."""
    items = list(nodes["item"].unique())[:MOST_PANELS]
    cues = list(nodes["cue"].unique())
    positions = np.unique(nodes["node_mm"])
    spacing_mm = np.diff(positions).min(initial=10)
    greatest = max(*nodes["value"], _TINY)
    reach = 0.88  # how far the greatest attention reaches towards the next bar
    figure, plots = panels([f"Training item {item}" for item in items], columns=2, height=2.5)
    for ax, item in zip(plots, items, strict=True):
        for quantity, rows in nodes.loc[nodes["item"] == item].groupby("quantity", sort=False):
            style: dict[str, Any]
            if quantity == "attention":
                style = {"height": 0.9 * spacing_mm, "color": "#C3C9D0", "label": "at the moment of choice"}
            else:
                style = {"height": 0.4 * spacing_mm, "color": ORANGE, "label": "after feedback has shifted it"}
            _plot_sideways(ax, rows["cue"].map(cues.index), rows["node_mm"], reach * rows["value"] / greatest, **style)
        bottom = positions[0] - spacing_mm / 2
        top = positions[-1] + spacing_mm / 2
        ax.vlines(range(len(cues)), bottom, top, color="black", linewidth=0.6)
        ax.set_xticks(range(len(cues)), map(plain, cues), ha="left")
        ax.set(ylabel="Node (mm)", xlim=(-0.1, len(cues)))
    caption = (
        f"Attention along each bar in {condition.title}, in the later half of training. Each node’s mean attention "
        f"reaches to the right of its bar’s line; the longest is {greatest:.2f}. A node above a bar’s top has none."
    )
    return Picture(f"{stem}_bars", legend(figure), caption)


def _plot_sideways(ax: Axes, lefts: Any, middles: Any, widths: Any, height: float, color: str, label: str) -> None:
    """Draw what `Axes.barh` would as one collection, since hundreds of separate rectangles are slow to save."""
    rectangles = []
    for left, middle, width in zip(lefts, middles, widths, strict=True):
        bottom = middle - height / 2
        top = middle + height / 2
        rectangles.append([(left, bottom), (left + width, bottom), (left + width, top), (left, top)])
    ax.add_collection(PolyCollection(rectangles, facecolor=color, linewidth=0, label=label))
