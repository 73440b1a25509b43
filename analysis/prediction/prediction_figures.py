"""The figures in the report of `predict`. A population has the same colour or the same line in all of them."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...models.core.model_titles import model_title
from ...models.core.workings import CONTEXT
from ..report.apa import two
from ..report.figures import GREY, colour_of, legend, mark_new_phase, panels, plain, plot_transfer, transfer_roles
from .prediction_sentences import PredictedEffect
from .trace_figures import line_style

_LINE_STYLES = ("-", "--", ":", "-.")
_BAND = 0.8
"""The part of a model's row that the bars of its populations fill."""
_LABEL_LETTERS = 52
_LEGEND_LINE = 0.17
"""The height of a line of a legend, in inches."""
_MOST_COLUMNS = 4
_LOG_SCALE_FROM = 20
"""A varied parameter gets a log scale if its largest value is this many times its smallest."""
_Styles = Mapping[str, Mapping[str, Any]]
"""The Matplotlib keywords of each line, by its label."""


def effects_figure(effects: Sequence[PredictedEffect], labels: Mapping[str, str]) -> Figure:
    """Draw a panel for each effect, in which each model has a bar for each population, with its effect size.

    `labels` has the legend's text for each population.
    """
    rows = effects[0].rows
    most_bars = int(rows["model"].value_counts().max())
    height = 1.3 + len(set(rows["model"])) * (0.14 + 0.15 * most_bars)
    columns = min(len(effects), 2)
    figure, plots = panels([effect.title for effect in effects], columns, height, width=2 + 3.5 * columns)
    _make_room(figure, legend_lines=sum(len(label.splitlines()) for label in labels.values()))
    for index, (ax, effect) in enumerate(zip(plots, effects, strict=True)):
        _plot_effect(ax, effect, labels)
        if index % columns:
            ax.set_yticks([])
    return legend(figure)


def _plot_effect(ax: Axes, effect: PredictedEffect, labels: Mapping[str, str]) -> None:
    rows = effect.rows
    models = list(rows["model"].unique())
    bars: Any = rows.groupby("model")["model"].transform("size")
    thickness = _BAND / bars.max()
    offset = (rows.groupby("model").cumcount() - (bars - 1) / 2) * thickness
    rows = rows.assign(y=rows["model"].map(models.index) + offset)
    for population, own in rows.groupby("population", sort=False):
        colour = colour_of(list(labels).index(str(population)))
        label = plain(labels[str(population)])
        lengths = own["estimate"] - own["null"]
        ax.barh(own["y"], lengths, 0.9 * thickness, left=own["null"], color=colour, label=label)

    # The effect sizes stand in a column at the right.
    beside = {"transform": ax.get_yaxis_transform(), "ha": "right", "va": "center", "fontsize": 8}
    column = 1.13
    ax.text(column, -0.6, "d", style="italic", **beside)
    for y, d in zip(rows["y"], rows["d"], strict=True):
        ax.text(column, y, "–" if np.isnan(d) else two(d), **beside)

    ax.axvline(effect.null, color="black", linewidth=0.8)
    ax.set_yticks(range(len(models)), [plain(model_title(model)) for model in models])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set(xlabel=_wrapped(effect.measure), xlim=_limits(effect), ylim=(len(models) - 0.5, -0.5))


def _limits(effect: PredictedEffect) -> tuple[float, float]:
    """Give the ends of an estimate's axis. A score has its whole range, and a difference is centred on zero."""
    score = effect.score
    if not effect.is_difference:
        return score.low, score.high
    largest = float(np.abs(np.nan_to_num(effect.rows["estimate"])).max())
    reach = max((score.high - score.low) / 4, 1.1 * largest)
    return -reach, reach


def _make_room(figure: Figure, legend_lines: int) -> None:
    figure.set_figheight(figure.get_figheight() + _LEGEND_LINE * legend_lines)


def _wrapped(label: str, letters: int = _LABEL_LETTERS) -> str:
    return plain(textwrap.fill(label, letters))


def choices_figure(choices: pd.DataFrame) -> Figure:
    """Draw one design's choices as stacked bars, with a panel for each model and population."""
    items = len(set(choices["item"]))
    figure, plots = _model_grid(choices, height=0.6 + 0.17 * items)
    for ax, rows in plots:
        plot_transfer(ax, rows)
        ax.set_xticks([0, 0.5, 1], ["0", ".5", "1"])
    _label_outer_panels(figure)
    return legend(figure)


def attention_figure(attention: pd.DataFrame, cues: Sequence[str]) -> Figure:
    """Draw the attention to each cue over one design's training, with a panel for each model and population.

    Where a model shifts its attention, the panel shows the attention after the shift.
    """
    attention = _with_block_numbers(attention)
    figure, plots = _model_grid(attention, height=2)
    for ax, rows in plots:
        shifted = rows.loc[rows["quantity"] == "shifted_attention"]
        shown = shifted if len(shifted) else rows
        for cue in [*cues, CONTEXT]:
            label = "context" if cue == CONTEXT else plain(cue)
            _plot_by_phase(ax, shown.loc[shown["cue"] == cue], "value", label=label, **line_style(cue, list(cues)))
        _finish_block_axis(ax, attention)
        of_model = attention.loc[attention["model"] == rows["model"].iloc[0], "value"]
        ax.set(ylabel="Attention", ylim=(min(0, of_model.min()), 1.04 * of_model.max()))
    _label_outer_panels(figure, share_y=False)
    return legend(figure)


def learning_figure(learning: pd.DataFrame) -> Figure:
    """Draw one design's learning curves, with a panel for each model and a style of line for each population."""
    learning = _with_block_numbers(learning)
    colours = _colours(learning["outcome"])
    lines = _line_styles(learning["population"])
    models = list(learning["model"].unique())
    figure, plots = _small_panels([model_title(model) for model in models], min(len(models), _MOST_COLUMNS), height=2.7)
    for ax, model in zip(plots, models, strict=True):
        rows = learning.loc[learning["model"] == model]
        for population, own in rows.groupby("population", sort=False):
            for outcome, line in own.groupby("outcome", sort=False):
                _plot_by_phase(ax, line, "accuracy", **colours[str(outcome)], **lines[str(population)])
        _finish_block_axis(ax, learning)
        ax.set(ylabel="Proportion correct", ylim=(0, 1.02))
    _label_outer_panels(figure)
    return _with_key(figure, colours, lines)


def varied_effects_figure(effects: Sequence[PredictedEffect], labels: Mapping[str, str]) -> Figure:
    """Draw the effects against the varied parameter, with a row for each effect and a column for each model.

    `labels` has the legend's text for each population.
    """
    models = list(effects[0].rows["model"].unique())
    colours = {name: style for name, style in _colours(labels).items() if name in set(effects[0].rows["population"])}
    lines = {name: {} for name in colours}
    cells = [(effect, model) for effect in effects for model in models]
    titles = [f"{model_title(model)}\n{effect.title}" for effect, model in cells]
    figure, plots = _small_panels(titles, len(models), height=2.7)
    for ax, (effect, model) in zip(plots, cells, strict=True):
        _plot_against_value(
            ax, effect.rows.loc[effect.rows["model"] == model], "estimate", "population", colours, lines
        )
        ax.axhline(effect.null, color=GREY, linewidth=0.8)
        ax.set(ylabel=_wrapped(effect.measure, letters=28), ylim=_limits(effect))
    _label_outer_panels(figure)
    _make_room(figure, legend_lines=sum(len(labels[name].splitlines()) for name in colours))
    return _with_key(figure, {labels[name]: style for name, style in colours.items()}, lines={})


def varied_choices_figure(choices: pd.DataFrame) -> Figure:
    """Draw one design's choices against the varied parameter, with a row for each item and a column for each model."""
    labels = ["model", "population", "item", "parameter", "value"]
    shares = choices.melt(labels, transfer_roles(choices), "response", "predicted").dropna(subset="predicted")
    return _varied_items_figure(shares.assign(scale_low=0, scale_high=1), "Share of choices")


def varied_ratings_figure(ratings: pd.DataFrame) -> Figure:
    """Draw one design's ratings against the varied parameter, with a row for each item and a column for each model."""
    if len(set(ratings["phase"])) > 1:
        ratings = ratings.assign(item=ratings["item"] + " in " + ratings["phase"])
    return _varied_items_figure(ratings.assign(response=ratings["rated"]), "Rating")


def _varied_items_figure(responses: pd.DataFrame, measure: str) -> Figure:
    colours = _colours(responses["response"])
    lines = _line_styles(responses["population"])
    models = list(responses["model"].unique())
    cells = [(item, model) for item in responses["item"].unique() for model in models]
    figure, plots = _small_panels([f"{model_title(model)}: {item}" for item, model in cells], len(models), height=2)
    for ax, (item, model) in zip(plots, cells, strict=True):
        rows = responses.loc[(responses["item"] == item) & (responses["model"] == model)]
        _plot_against_value(ax, rows, "predicted", "response", colours, lines)
        ax.set(ylabel=measure, ylim=(min(rows["scale_low"]), max(rows["scale_high"])))
    _label_outer_panels(figure)
    return _with_key(figure, colours, lines)


def _plot_against_value(ax: Axes, rows: pd.DataFrame, y: str, coloured: str, colours: _Styles, lines: _Styles) -> None:
    """Plot the column `y` against the parameter's value, with a colour for each value of the column `coloured`."""
    for population, own in rows.groupby("population", sort=False):
        for name, line in own.groupby(coloured, sort=False):
            style = {**colours[str(name)], **lines[str(population)]}
            ax.plot(line["value"], line[y], marker="o", markersize=3, clip_on=False, **style)
    values = np.unique(rows["value"])
    if values[0] > 0 and values[-1] >= _LOG_SCALE_FROM * values[0]:
        ax.set_xscale("log")
        ax.minorticks_off()
        ax.set_xticks(values, [f"{value:g}" for value in values])
    ax.set(xlabel=plain(rows["parameter"].iloc[0].replace("_", " ").capitalize()))


def _small_panels(titles: Sequence[str], columns: int, height: float) -> tuple[Figure, list[Axes]]:
    return panels(titles, columns, height, width=min(9, 2.2 + 2.2 * columns))


def _model_grid(table: pd.DataFrame, height: float) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """Make a column of panels for each model, with one for each of its populations. Give each panel with its rows."""
    by_model = [list(rows.groupby("population", sort=False)) for _, rows in table.groupby("model", sort=False)]
    depth = max(map(len, by_model))
    columns = len(by_model) if depth > 1 else min(len(by_model), _MOST_COLUMNS)
    titles = []
    parts = []
    for level in range(depth):
        for populations in by_model:
            if level < len(populations):
                population, rows = populations[level]
                titles.append(f"{model_title(rows['model'].iloc[0])}\nPopulation “{population}”")
                parts.append(rows)
            else:
                titles.append("")
                parts.append(None)
    figure, plots = _small_panels(titles, columns, height)
    _make_room(figure, legend_lines=4)
    filled = []
    for ax, rows in zip(plots, parts, strict=True):
        if rows is None:
            ax.remove()
        else:
            filled.append((ax, rows))
    return figure, filled


def _label_outer_panels(figure: Figure, share_y: bool = True) -> None:
    """Label only the first vertical axis of each row and the last horizontal axis of each column.

    Unless they `share_y`, the panels of a row keep their own ticks.
    """
    places = {}
    for ax in figure.axes:
        place: Any = ax.get_subplotspec()
        places[place.rowspan.start, place.colspan.start] = ax
    for (row, column), ax in places.items():
        if (row, column - 1) in places:
            ax.set(ylabel="")
            if share_y:
                ax.set(yticks=[])
        if (row + 1, column) in places:
            ax.set(xticks=[], xlabel="")


def _with_block_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Add the column x, which counts blocks on through the phases."""
    last_blocks: Any = table.groupby("phase", sort=False)["block"].max()
    blocks_before = last_blocks.cumsum() - last_blocks
    before = table["phase"].map(blocks_before)
    return table.assign(x=before + table["block"], blocks_before=before)


def _plot_by_phase(ax: Axes, rows: pd.DataFrame, y: str, **style: Any) -> None:
    """Plot one line over the blocks, broken between phases."""
    for _, phase in rows.groupby("phase", sort=False):
        marker = "." if len(phase) == 1 else ""  # a line through one point would not show
        ax.plot(phase["x"], phase[y], marker=marker, linewidth=1.3, **style)


def _finish_block_axis(ax: Axes, rows: pd.DataFrame) -> None:
    for blocks_before in set(rows["blocks_before"]) - {0}:
        mark_new_phase(ax, blocks_before + 1)
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.set(xlabel="Block", xlim=(0.5, max(rows["x"]) + 0.5))


def _colours(names: Any) -> _Styles:
    return {name: {"color": colour_of(index)} for index, name in enumerate(dict.fromkeys(names))}


def _line_styles(populations: Any) -> _Styles:
    styles = {}
    for index, name in enumerate(dict.fromkeys(populations)):
        styles[name] = {"linestyle": _LINE_STYLES[index % len(_LINE_STYLES)]}
    return styles


def _with_key(figure: Figure, colours: _Styles, lines: _Styles) -> Figure:
    """Add a legend that explains the colours, and the styles of line if there are several."""
    ax = figure.axes[0]
    for name, style in colours.items():
        ax.add_line(Line2D([], [], label=plain(name), linewidth=3, **style))
    if len(lines) > 1:
        for name, style in lines.items():
            ax.add_line(Line2D([], [], label=plain(f"population “{name}”"), color="black", linewidth=1.3, **style))
    return legend(figure)
