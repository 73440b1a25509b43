"""The figures of a fit's posterior predictive checks: learning curves, and how participants differ.

Wherever a function takes `ranked`, that is the models' labels, best first.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..behaviour.condition_labels import ConditionLabels, Conditions
from ..report import figures
from ..report.apa import listed
from ..report.figures import COLOURS, MARKERS, plain
from ..report.page import Picture
from .fit_figures import leading_in_words, leading_rows, panel_heading
from .fit_findings import outcome_kind, pattern_in_words

MOST_PATTERNS = 8


def learning_pictures(checks: pd.DataFrame, ranked: list[str], conditions: Conditions) -> list[Picture]:
    """Draw the learning curves. There is no picture if training asked for no choices."""
    if checks.empty or "learning" not in set(checks["check"]):
        return []
    curves = leading_rows(checks.loc[checks["check"] == "learning"], ranked)
    panels: list[Any] = list(curves.groupby(["design", "item"], sort=False))
    headings = []
    for (design, kind), _ in panels:
        what = "Training" if kind == "all" else f"Trials with {outcome_kind(kind, conditions[design])}"
        headings.append(panel_heading(what, design, conditions))
    columns = 3 if len(panels) % 2 else 2
    figure, axes = figures.panels(headings, columns, height=2.8, width=9 if len(panels) > 1 else 6)
    for ax, ((design, _), rows) in zip(axes, panels, strict=True):
        _plot_learning_curves(ax, rows, curves.loc[curves["design"] == design])
    caption = (
        f"Learning curves of the participants, and of {leading_in_words(ranked)}. A choice is correct if it is the "
        "item’s likeliest outcome. Each band holds 95% of the studies that were simulated from that model."
    )
    if len(set(curves["phase"])) > 1:
        caption += " A dotted line marks a new phase."
    return [Picture("predicted_learning", figures.legend(figure), caption)]


def difference_pictures(checks: pd.DataFrame, ranked: list[str], conditions: Conditions) -> list[Picture]:
    """Draw the spread between participants at test, and their patterns over test items."""
    if checks.empty:
        return []
    checks = leading_rows(checks, ranked)
    marks = (
        f"Bars are the participants, and points the predictions of {leading_in_words(ranked)}. Each line holds 95% of "
        "the studies that were simulated from that model."
    )
    pictures = []
    spreads = checks.loc[checks["check"].isin(["spread", "shares"])]
    if len(spreads):
        panels = [rows for _, rows in spreads.groupby(["design", "check"], sort=False)]
        caption = f"How much participants differ at test. {marks}"
        pictures.append(_profile_picture("predicted_spread", panels, conditions, caption))
    patterns = checks.loc[checks["check"] == "pattern"]
    if len(patterns):
        panels = [_commonest_patterns(rows) for _, rows in patterns.groupby("design", sort=False)]
        caption = f"The commonest patterns of responding, where each participant has one pattern. {marks}"
        pictures.append(_profile_picture("predicted_patterns", panels, conditions, caption))
    return pictures


def _plot_learning_curves(ax: Axes, curves: pd.DataFrame, whole_condition: pd.DataFrame) -> None:
    """Plot one kind of outcome. Blocks are counted on through all the training phases of the condition."""
    earlier_blocks = 0
    for name, phase in whole_condition.groupby("phase", sort=False):
        if earlier_blocks:
            figures.mark_new_phase(ax, earlier_blocks + 1)
        by_model = curves.loc[curves["phase"] == name].groupby("model", sort=False)
        for index, (model, rows) in enumerate(by_model):
            blocks = rows["block"].to_numpy(int) + earlier_blocks
            colour = COLOURS[index]
            if index == 0:
                ax.plot(blocks, rows["observed"], "o", color="black", markersize=3.5, zorder=3, label="observed")
            ax.fill_between(blocks, rows["low"], rows["high"], color=colour, alpha=0.12, linewidth=0)
            style = f"{MARKERS[index]}-"
            ax.plot(blocks, rows["predicted"], style, color=colour, markersize=2, linewidth=1, label=plain(model))
        earlier_blocks += max(phase["block"])
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set(xlabel="Block", ylabel="Proportion correct", xlim=(0.5, earlier_blocks + 0.5), ylim=(0, 1.02))


def _profile_picture(name: str, panels: Sequence[pd.DataFrame], conditions: Conditions, caption: str) -> Picture:
    """Draw observed bars and predicted marks. Each panel holds the rows of one check in one condition."""
    most_bars = max(rows["model"].value_counts().max() for rows in panels)
    headings = [panel_heading("", rows["design"].iloc[0], conditions) for rows in panels]
    columns = 1 if name == "predicted_patterns" else 2  # a pattern's label is long
    figure, axes = figures.panels(headings, columns, height=1.4 + 0.28 * max(most_bars, 4), width=6 + 1.5 * columns)
    all_rows = pd.concat(panels)
    for ax, rows in zip(axes, panels, strict=True):
        _plot_check(ax, rows, conditions[rows["design"].iloc[0]])
        same_check = all_rows.loc[all_rows["check"] == rows["check"].iloc[0]]  # conditions share a scale
        widest = same_check[["observed", "high"]].max().max()
        ax.set_xlim(0, max(1.08 * widest, 0.1))
    return Picture(name, figures.legend(figure), caption)


def _plot_check(ax: Axes, rows: pd.DataFrame, condition: ConditionLabels) -> None:
    score = condition.share if condition.design.pairs else "share of the commonest response"
    check = rows["check"].iloc[0]
    items = rows["item"].iloc[0]
    if check == "spread":
        figures.plot_profile(ax, rows)
        ax.set(xlabel=plain(f"SD of the {score} over participants"), ylabel="Test item")
        return
    if check == "shares":
        labels = rows["level"]
        ylabel = f"{score[0].upper()}{score[1:]}\non {items}"
    else:
        labels = [pattern_in_words(items, levels, condition) for levels in rows["level"]]
        ylabel = f"Items with a {score}\nabove .5"
        all_items = listed(items.split(", "))
        ax.set_title(f"{ax.get_title()}\n{plain(f'Among {all_items}')}".strip(), fontsize=9)
    figures.plot_profile(ax, rows.assign(item=labels))
    ax.set(xlabel="Proportion of participants", ylabel=plain(ylabel))


def _commonest_patterns(patterns: pd.DataFrame) -> pd.DataFrame:
    """Keep the patterns that people or any model show most, in the order of how often people show them."""
    shares: Any = patterns.groupby("level")[["observed", "predicted"]].max()
    commonest = shares.max(axis=1).nlargest(MOST_PATTERNS).index
    in_order = shares.loc[commonest].sort_values("observed", ascending=False).index
    by_model = patterns.groupby("model", sort=False)
    return pd.concat(rows.set_index("level").loc[in_order].reset_index() for _, rows in by_model)
