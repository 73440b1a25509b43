"""The figures of `reproduce`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...experiment import Design, load_design, structure_of
from ..report import figures
from ..report.apa import share
from ..report.page import Picture
from . import chen, kalish, one_node
from .claims import NOT_REPRODUCED, PARTLY, REPRODUCED
from .kruschke import NEGLECT, published_fits

_VERDICT_COLOURS = {REPRODUCED: figures.BLUE, PARTLY: figures.GREY, NOT_REPRODUCED: figures.ORANGE}
_READING_STYLES: dict[str, dict[str, Any]] = {
    one_node.TEN_NODES: {"marker": "s", "color": figures.ORANGE, "markerfacecolor": "none"},
    one_node.ONE_NODE: {"marker": "o", "color": figures.BLUE},
}
_PALE_GREY = "#DDE1E6"
_BAR_WIDTH = 0.7
_MARKER_OFFSET = 0.1
"""Two markers on one bar each stand this far from its middle."""


def verdict_picture(claims: pd.DataFrame) -> Picture:
    """Draw a bar for each paper, divided by how many of its claims have each verdict."""
    papers = list(claims["paper"].unique())
    counts = pd.crosstab(claims["paper"], claims["verdict"])
    counts = counts.reindex(index=papers, columns=list(_VERDICT_COLOURS), fill_value=0)

    figure, (ax,) = figures.panels([""], height=2.6, width=8)
    left = np.zeros(len(papers))
    for verdict, colour in _VERDICT_COLOURS.items():
        lengths = counts[verdict].to_numpy()
        bars = ax.barh(papers, lengths, left=left, color=colour, label=verdict, height=_BAR_WIDTH)
        labels = [str(count) if count else "" for count in lengths]
        ax.bar_label(bars, labels, label_type="center", color="white", fontsize=8.5)
        left = left + lengths
    ax.invert_yaxis()
    ax.set(xlabel="Claims")
    return Picture("verdicts", figures.legend(figure), "Each paper’s claims by verdict. Every claim is listed below.")


def chen_picture(simulated: pd.DataFrame) -> Picture:
    """Draw a panel for each of Chen et al.'s figures, with the distribution of each measure over participants."""
    figure, axes = figures.panels(list(chen.FIGURES), height=2.6)
    for ax, (name, paper_figure) in zip(axes, chen.FIGURES.items(), strict=True):
        rows = simulated.loc[simulated["figure"] == name]
        values = {}
        for measure in paper_figure.measures:
            label = measure.replace(" ", "\n")
            values[label] = rows.loc[rows["measure"] == measure, "value"].to_numpy()
        figures.plot_distributions(ax, values, paper_figure.axis_label)
    caption = (
        f"{chen.PARTICIPANTS:,} simulated participants in each design, with parameters drawn from the paper’s Table "
        "3. Diamonds are means. In Figure 4, each stage offers only its own two outcomes."
    )
    return Picture("chen_figures", figure, caption)


def agreement_picture(predictions: pd.DataFrame, gaps: pd.DataFrame) -> Picture:
    """Draw a panel for each published fit of ADIT and EXIT, with our predictions against the printed ones."""
    fits = [published_fits()[key] for key in gaps["fit"]]
    titles = [f"{fit.name}\n{fit.design}" for fit in fits]
    figure, axes = figures.panels(titles, columns=4, height=2.3)
    for ax, key, gap in zip(axes, gaps["fit"], gaps["gap"], strict=True):
        cells = predictions.loc[predictions["fit"] == key]
        ax.plot([0, 1], [0, 1], color=figures.GREY, linewidth=0.8)
        ax.plot(cells["printed"], cells["ours"], "o", color=figures.BLUE, markersize=3, alpha=0.8)
        ax.text(x=0.03, y=0.9, s=f"gap {share(gap, 3)}", fontsize=8.5)
        ax.set(xlabel="Printed", ylabel="Ours", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    caption = "Each printed prediction against ours, at the published parameters. The gap is the largest difference."
    return Picture("kruschke_predictions", figure, caption)


def readings_picture(predictions: pd.DataFrame) -> Picture:
    """Draw a panel for each form and table of Kalish's, with how far each reading is from his printed predictions."""
    titles = []
    cells_by_panel = []
    for form in kalish.PRINTED_PREFIXES:
        for design, table in kalish.TABLE_NAMES.items():
            titles.append(f"{form}, {table}")
            cells_by_panel.append(predictions.loc[(predictions["form"] == form) & (predictions["design"] == design)])
    figure, axes = figures.panels(titles, columns=len(kalish.TABLE_NAMES), height=2.5)
    for ax, cells in zip(axes, cells_by_panel, strict=True):
        ax.sharey(axes[0])
        _plot_differences(ax, cells)
    caption = (
        "How far our predictions are from those that Kalish printed, when each reading is fitted to them. A point is "
        "one cell of a table, and on the line it matches his."
    )
    return Picture("kalish_predictions", figures.legend(figure), caption)


def _plot_differences(ax: Axes, cells: pd.DataFrame) -> None:
    ax.axhline(0, color=figures.GREY, linewidth=0.8)
    for reading, style in _READING_STYLES.items():
        own = cells.loc[cells["reading"] == reading]
        ax.plot(own["printed"], own["ours"] - own["printed"], linestyle="", markersize=3.5, label=reading, **style)
    ax.set(xlabel="Printed share", ylabel="Ours − printed", xlim=(0, 1))


def neglect_picture(predictions: pd.DataFrame) -> Picture:
    """Draw how often people and ADIT choose the rare outcome for each cue alone, beside its true probability."""
    design = load_design(published_fits()[NEGLECT].design)
    rare_shares = predictions.loc[(predictions["fit"] == NEGLECT) & (predictions["role"] == "R")]
    rare_shares = rare_shares.set_index("item").loc[["none", *design.cues]]
    places = np.arange(len(rare_shares))
    left_edges = places - _BAR_WIDTH / 2
    right_edges = places + _BAR_WIDTH / 2
    true_probabilities = _probabilities_of_rare(design)

    figure, (ax,) = figures.panels([""], height=2.9, width=7)
    ax.bar(places, rare_shares["observed"], color=_PALE_GREY, width=_BAR_WIDTH, label="people")
    ax.hlines(true_probabilities, left_edges, right_edges, color="black", linewidth=1.2, label="true probability")
    printed = rare_shares["printed"]
    ax.plot(places - _MARKER_OFFSET, printed, "s", color=figures.ORANGE, markersize=5, label="ADIT, printed")
    ax.plot(places + _MARKER_OFFSET, rare_shares["ours"], "o", color=figures.BLUE, markersize=5, label="ADIT, ours")
    ax.set_xticks(places, ["no cue", *design.cues])
    ax.set(ylabel="Share of the rare outcome", ylim=(0, 0.8))
    caption = (
        "Base-rate neglect in Experiment 4 of Kruschke (1996). Given s2 or s3 alone, the two outcomes are equally "
        "likely, and yet people choose the rare one."
    )
    return Picture("base_rate_neglect", figures.legend(figure), caption)


def _probabilities_of_rare(design: Design) -> np.ndarray:
    """Give the probability of the rare outcome in training: first its base rate, and then given each cue."""
    structure = structure_of(design)
    showings_by_cue = structure.count[:, None] * structure.present
    showings = np.column_stack([structure.count, showings_by_cue])
    is_rare = structure.feedback == design.outcomes.index("R")
    return showings[is_rare].sum(axis=0) / showings[structure.is_training].sum(axis=0)
