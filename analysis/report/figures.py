"""The plots that reports are made of, and the panels and colours that they share.

Each ``plot_`` function takes a Matplotlib `ax` and a tidy table, so that you can put it in a figure of your own.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogLocator, MaxNLocator

BLUE = "#0072B2"
ORANGE = "#D55E00"
GREY = "#8A939D"
COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""Okabe and Ito's colours, which people with colour blindness can tell apart."""
ROLE_COLOURS = {"C": BLUE, "R": ORANGE, "Co": "#9CCBE8", "Ro": "#F0B98B", "other": GREY}
MARKERS = "os^Dv<>"
MOST_POINTS = 300
"""A row of a plot shows at most this many participants. More would only blot it."""

_FULL_WIDTH = 9.0
"""The width of a page's widest figure, in inches."""
_TITLE_LETTERS_AN_INCH = 11.5
_LEGEND_LETTERS_AN_INCH = 13
_LEGEND_HANDLE_LETTERS = 6
"""The room that an entry's line or patch takes in a legend."""
_MOST_LEGEND_COLUMNS = 5
_MOST_TICKS = 12
_MOST_TICK_LETTERS = 36
"""Labels along an axis are slanted if they have more letters than this between them."""


def plain(text: object) -> str:
    """Escape the dollar signs in a user's label, which Matplotlib would read as mathematics."""
    return str(text).replace("$", r"\$")


def colour_of(index: int) -> Any:
    """Give the colour of a line. Past the end of `COLOURS`, it skips through a larger palette."""
    if index < len(COLOURS):
        return COLOURS[index]
    palette = colormaps["tab20b"]
    return palette(index * 3 % palette.N)  # its neighbouring colours are alike


def panels(
    titles: Sequence[str], columns: int = 3, height: float = 3.1, width: float = _FULL_WIDTH
) -> tuple[Figure, list[Axes]]:
    """Make a figure with a panel for each title. `height` is that of a row and `width` of the whole, in inches."""
    columns = max(min(columns, len(titles)), 1)
    rows = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(width, height * max(rows, 1)), layout=ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.06))
    # The layout leaves no room for a title that is wider than its panel, so titles are wrapped.
    letters = int(_TITLE_LETTERS_AN_INCH * width / columns)
    axes = []
    for number, title in enumerate(titles, start=1):
        ax = figure.add_subplot(rows, columns, number)
        wrapped = "\n".join(textwrap.fill(line, letters) for line in title.split("\n"))
        ax.set_title(plain(wrapped), fontsize=9)
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=8.5)
        ax.xaxis.label.set_fontsize(9)
        ax.yaxis.label.set_fontsize(9)
        axes.append(ax)
    return figure, axes


def squares(titles: Sequence[str], height: float) -> tuple[Figure, list[Axes]]:
    """Make a figure of small panels, in rows of three or four, whichever leaves the rows fuller."""
    columns = 3 if len(titles) in (5, 6, 9) else min(len(titles), 4)
    panel_width = 2.4
    return panels(titles, columns, height, width=min(_FULL_WIDTH, panel_width * columns + 1))


def legend(figure: Figure) -> Figure:
    """Put one legend under all the panels, with each label once. Return the figure."""
    entries = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if entries:
        entry_letters = max(len(label) for label in entries) + _LEGEND_HANDLE_LETTERS
        room_for = int(_LEGEND_LETTERS_AN_INCH * figure.get_figwidth() / entry_letters)
        columns = max(min(len(entries), _MOST_LEGEND_COLUMNS, room_for), 1)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5)
    return figure


def mark_new_phase(ax: Axes, first_block: float) -> None:
    """Draw the dotted line that comes before a phase, on an axis that counts blocks."""
    ax.axvline(first_block - 0.5, color=GREY, linewidth=0.8, linestyle=":")


def plot_learning(
    ax: Axes,
    curves: pd.DataFrame,
    outcomes: Sequence[str] = (),
    by: str = "outcome",
    value: str = "accuracy",
    label: str = "Proportion correct",
) -> None:
    """Plot rows of `learning_curves`, with blocks counted on through the phases.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    curves : one condition's rows, with the columns phase, block, ci_low and ci_high, and those of `by` and `value`
    outcomes : the order in which the curves get their colours
    by : the column that has a name for each curve
    value : the column to plot
    label : the vertical axis's label

    Examples
    --------
    >>> from ibre.analysis import analyse
    >>> from ibre.models import simulate
    >>> analysis = analyse(simulate("ibre-basic", "exit", participants=10, seed=1))
    >>> ax = Figure().subplots()
    >>> plot_learning(ax, analysis.learning_curves)
    """
    order = list(dict.fromkeys([*outcomes, *curves[by]]))
    phases = list(curves.groupby("phase", sort=False))
    blocks_before = 0
    for phase_name, phase in phases:
        if blocks_before:
            mark_new_phase(ax, blocks_before + 1)
        if len(phases) > 1:
            place = {"transform": ax.get_xaxis_transform(), "rotation": 90, "va": "bottom"}
            ax.text(blocks_before + 0.6, 0.02, plain(phase_name), color=GREY, fontsize=8, **place)
        for name, rows in phase.groupby(by, sort=False):
            index = order.index(name)
            colour = colour_of(index)
            blocks = rows["block"] + blocks_before
            ax.fill_between(blocks, rows["ci_low"], rows["ci_high"], color=colour, alpha=0.15, linewidth=0)
            if len(rows) == 1:  # a band needs two blocks
                ax.vlines(blocks, rows["ci_low"], rows["ci_high"], color=colour, linewidth=1)
            ax.plot(blocks, rows[value], f"{_marker(index)}-", color=colour, markersize=3, label=plain(name))
        blocks_before += max(phase["block"])
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    ax.set(xlabel="Block", ylabel=plain(label), xlim=(0.5, blocks_before + 0.5))
    if value == "accuracy":
        ax.set_ylim(0, 1.02)


def plot_means(ax: Axes, means: pd.DataFrame, factor: str, label: str, limits: tuple[float, float]) -> None:
    """Plot means with their intervals, at the levels of a `factor`. Columns: x, line, mean, ci_low, ci_high."""
    levels = list(dict.fromkeys(means["x"]))
    lines = list(means.groupby("line", sort=False))
    spacing = 0.06  # lines are moved apart by this part of a level, so that their intervals do not hide each other
    for index, (name, rows) in enumerate(lines):
        x = np.arange(len(levels)) + (index - (len(lines) - 1) / 2) * spacing
        colour = colour_of(index)
        ax.vlines(x, rows["ci_low"], rows["ci_high"], color=colour, linewidth=1)
        ax.plot(x, rows["mean"], f"{_marker(index)}-", color=colour, markersize=4, label=plain(name))
    is_numbered = all(level.isdigit() for level in levels)
    step = math.ceil(len(levels) / _MOST_TICKS) if is_numbered else 1
    ax.set_xticks(range(0, len(levels), step), map(plain, levels[::step]))
    if not is_numbered and len("".join(levels)) > _MOST_TICK_LETTERS:
        ax.tick_params(axis="x", labelrotation=35, labelrotation_mode="xtick")
    ax.set(xlabel=plain(factor[:1].upper() + factor[1:]), ylabel=plain(label), xlim=(-0.5, len(levels) - 0.5))
    if np.isfinite(limits).all():
        ax.set_ylim(_with_margins(limits, 0.02))


class Strip(NamedTuple):
    """One row of a strip plot: participants' scores, their mean with its interval, and a dashed line (NaN for none)."""

    label: str
    scores: np.ndarray
    mean: float
    low: float
    high: float
    null: float


def plot_strips(ax: Axes, strips: Sequence[Strip], label: str, limits: tuple[float, float]) -> None:
    """Plot each participant's score as a point, under the mean. The axis spans any `limits` that are finite."""
    labels, scores, means, lows, highs, nulls = zip(*strips, strict=True)
    rows = np.arange(len(strips))
    shown = [own[:MOST_POINTS] for own in scores]
    row_of_point = np.repeat(rows, [len(own) for own in shown])
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(row_of_point))  # only separates equal scores
    points_a_row = max(len(row_of_point) / len(strips), 1)
    opacity = min(0.45, 4 / math.sqrt(points_a_row))
    ax.scatter(np.concatenate(shown), row_of_point + jitter, s=9, color=BLUE, alpha=opacity, linewidths=0)
    ax.hlines(rows, lows, highs, color="black", linewidth=1.6)
    ax.plot(means, rows, "D", color="black", markersize=4.5)
    ax.vlines(nulls, rows - 0.5, rows + 0.5, colors=GREY, linestyles="--", linewidth=0.8)
    _item_axis(ax, labels)
    ax.set_xlabel(plain(label))
    if np.isfinite(limits).all():
        ax.set_xlim(_with_margins(limits, 0.04))


def plot_shares(ax: Axes, scores: pd.DataFrame, tests: pd.DataFrame, label: str = "Rare share") -> None:
    """Plot one condition's `participant_scores` as points, under the means and intervals of its `choice_tests`.

    A dashed line marks one half, or each row's ``null`` if `tests` has that column.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    scores : a row for each participant and item, with the columns item and rare_share
    tests : a row for each item, with the columns item, rare_share, ci_low and ci_high
    label : the horizontal axis's label

    Examples
    --------
    >>> from ibre.analysis import analyse
    >>> from ibre.models import simulate
    >>> analysis = analyse(simulate("ibre-basic", "exit", participants=10, seed=1))
    >>> ax = Figure().subplots()
    >>> plot_shares(ax, analysis.participant_scores, analysis.choice_tests)
    """
    strips = []
    for row in tests.to_dict("records"):
        own = scores.loc[scores["item"] == row["item"], "rare_share"].to_numpy()
        strips.append(Strip(row["item"], own, row["rare_share"], row["ci_low"], row["ci_high"], row.get("null", 0.5)))
    plot_strips(ax, strips, label, (0, 1))


def transfer_roles(transfer: pd.DataFrame) -> list[str]:
    """Find the columns of a transfer table that hold shares. Each has a column of counts beside it, such as n_C."""
    return [name for name in transfer.columns if f"n_{name}" in transfer]


def plot_transfer(ax: Axes, transfer: pd.DataFrame) -> None:
    """Plot one condition's rows of the transfer table, as stacked bars.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    transfer : a row for each item, with a share and a count for each response, such as the columns C and n_C

    Examples
    --------
    >>> from ibre.analysis import analyse
    >>> from ibre.models import simulate
    >>> analysis = analyse(simulate("ibre-basic", "exit", participants=10, seed=1))
    >>> ax = Figure().subplots()
    >>> plot_transfer(ax, analysis.transfer)
    """
    roles = transfer_roles(transfer)
    has_role_colours = set(roles) <= set(ROLE_COLOURS)
    left = np.zeros(len(transfer))
    for index, role in enumerate(roles):
        if transfer[role].isna().to_numpy().all():  # it belongs to another condition
            continue
        colour = ROLE_COLOURS[role] if has_role_colours else colour_of(index)
        widths = transfer[role].fillna(0).to_numpy()
        ax.barh(range(len(transfer)), widths, left=left, color=colour, label=plain(role), height=0.7)
        left += widths
    _item_axis(ax, list(transfer["item"]))
    ax.set(xlabel="Share of responses", xlim=(0, 1))


def plot_profile(ax: Axes, predictions: pd.DataFrame) -> None:
    """Plot one design and role of `predictions`: any observed share as a bar, and each model's share as a point.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    predictions : has the columns item, model and predicted, as in the result of `fit`. It may also have observed, and
        low and high for a range.

    Examples
    --------
    >>> ax = Figure().subplots()
    >>> shares = {"item": ["I", "PC+PR"], "model": "exit", "predicted": [0.3, 0.6], "observed": [0.2, 0.7]}
    >>> plot_profile(ax, pd.DataFrame(shares))
    """
    items = list(dict.fromkeys(predictions["item"]))
    row_of_item = {item: row for row, item in enumerate(items)}
    if "observed" in predictions:
        observed = predictions.drop_duplicates("item")["observed"]
        ax.barh(range(len(items)), observed, color="#DDE1E6", height=0.8, label="observed")
    models = list(predictions.groupby("model", sort=False))
    band = 0.66  # the part of an item's row over which the models' points are spread
    for index, (model, rows) in enumerate(models):
        offset = (index - (len(models) - 1) / 2) * band / len(models)
        y = rows["item"].map(row_of_item.get) + offset
        colour = _repeating_colour(index)
        if "low" in rows:
            ax.hlines(y, rows["low"], rows["high"], color=colour, linewidth=1)
        ax.plot(rows["predicted"], y, _marker(index), color=colour, markersize=4, label=plain(model))
    _item_axis(ax, items)
    ax.set(xlabel="Share of responses", xlim=(0, 1))


def plot_agreement(ax: Axes, predictions: pd.DataFrame) -> None:
    """Plot the observed share against the predicted one, for every cell of one model's `predictions`.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    predictions : has the columns design, predicted and observed, as in the result of `fit`

    Examples
    --------
    >>> ax = Figure().subplots()
    >>> shares = {"design": "ibre-basic", "predicted": [0.3, 0.6], "observed": [0.2, 0.7]}
    >>> plot_agreement(ax, pd.DataFrame(shares))
    """
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for index, (design, rows) in enumerate(predictions.groupby("design", sort=False)):
        style: dict[str, Any] = {"color": _repeating_colour(index), "markersize": 3.5, "alpha": 0.8}
        ax.plot(rows["predicted"], rows["observed"], _marker(index), label=plain(design), **style)
    ax.set(xlabel="Predicted share", ylabel="Observed share", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")


def plot_power(ax: Axes, curves: pd.DataFrame, target: float, by: str = "item") -> None:
    """Plot power against sample size, with a curve for each value of the column `by` and a line at the `target`.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    curves : has the columns participants, power, ci_low and ci_high, as in the result of `power`
    target : the power that is wanted
    by : the column that has a name for each curve

    Examples
    --------
    >>> ax = Figure().subplots()
    >>> curve = pd.DataFrame({"item": "PC+PR", "participants": [20, 40], "power": [0.5, 0.8]})
    >>> plot_power(ax, curve.assign(ci_low=[0.45, 0.75], ci_high=[0.55, 0.85]), target=0.8)
    """
    for index, (name, rows) in enumerate(curves.groupby(by, sort=False)):
        colour = _repeating_colour(index)
        line = "o-" if index < len(COLOURS) else "s--"
        ax.fill_between(rows["participants"], rows["ci_low"], rows["ci_high"], color=colour, alpha=0.15, linewidth=0)
        ax.plot(rows["participants"], rows["power"], line, color=colour, markersize=3, label=plain(name))
    ax.axhline(target, color=GREY, linewidth=0.8, linestyle="--")
    ax.set(xlabel="Participants in each design", ylabel="Power", ylim=(0, 1.02))


def plot_matrix(ax: Axes, table: pd.DataFrame, rows: str, columns: str) -> None:
    """Plot a confusion or inversion matrix.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    table : a row for each cell, with the column share, as in the result of `recover`
    rows, columns : the columns of `table` that label the two axes

    Examples
    --------
    >>> ax = Figure().subplots()
    >>> cells = pd.DataFrame({"generating": ["exit", "exit", "adit", "adit"], "selected": ["exit", "adit"] * 2})
    >>> plot_matrix(ax, cells.assign(share=[0.9, 0.1, 0.2, 0.8]), "generating", "selected")
    """
    labels = list(dict.fromkeys(table[rows]))
    shares = table.pivot(index=rows, columns=columns, values="share").loc[labels, labels].to_numpy()
    ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    dark_from = 0.55
    for (row, column), value in np.ndenumerate(shares):
        text = "–" if np.isnan(value) else f"{value:.2f}"
        colour = "white" if value > dark_from else "black"
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=9, color=colour)
    centres = np.arange(len(labels)) + 0.5
    ax.set_xticks(centres, map(plain, labels), rotation=30, ha="right")
    ax.set_yticks(centres, map(plain, labels))
    ax.set(xlabel=columns.capitalize(), ylabel=rows.capitalize(), ylim=(len(labels), 0))


def plot_recovery(ax: Axes, estimates: pd.DataFrame, logarithmic: bool) -> None:
    """Plot one parameter's `estimates` against its true values.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    estimates : has the columns true and recovered, as in the result of `recover`
    logarithmic : whether the recovered values get a log scale

    Examples
    --------
    >>> ax = Figure().subplots()
    >>> estimates = pd.DataFrame({"true": [0.1, 0.2, 0.4], "recovered": [0.12, 0.18, 0.45]})
    >>> plot_recovery(ax, estimates, logarithmic=False)
    """
    identity = np.linspace(min(estimates["true"]), max(estimates["true"]))  # it is a curve on a log axis
    ax.plot(identity, identity, color=GREY, linewidth=0.8)
    ax.scatter(estimates["true"], estimates["recovered"], s=9, color=BLUE, alpha=0.6, linewidths=0)
    if logarithmic:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
    ax.xaxis.set_major_locator(MaxNLocator(3))
    ax.set(xlabel="True", ylabel="Recovered")


def plot_distributions(ax: Axes, values: dict[str, np.ndarray], label: str) -> None:
    """Plot each set of simulated participants' shares as a violin, with its mean.

    Parameters
    ----------
    ax : the Matplotlib axes to draw on
    values : the participants' shares, by the name of each violin
    label : the vertical axis's label

    Examples
    --------
    >>> ax = Figure().subplots()
    >>> plot_distributions(ax, {"PC+PR": np.array([0.25, 0.5, 0.75, 1.0])}, "Rare share")
    """
    for position, scores in enumerate(values.values()):
        bodies: Any = ax.violinplot(scores, [position], showextrema=False, widths=0.8)["bodies"]
        bodies[0].set(facecolor=BLUE, alpha=0.3)
        ax.plot(position, scores.mean(), "D", color="black", markersize=4.5)
    ax.axhline(0.5, color=GREY, linewidth=0.8, linestyle="--")
    ax.set_xticks(range(len(values)), list(values))
    ax.set(ylabel=label, ylim=(0, 1.02))


def _with_margins(limits: tuple[float, float], part: float) -> tuple[float, float]:
    low, high = limits
    margin = part * (high - low)
    return low - margin, high + margin


def _repeating_colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def _item_axis(ax: Axes, items: Sequence[str]) -> None:
    """List the items down the vertical axis, with the first at the top."""
    ax.set_yticks(range(len(items)), map(plain, items))
    ax.set_ylim(len(items) - 0.4, -0.6)
