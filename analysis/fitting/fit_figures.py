"""The figures of `fit`: the ranking, the predictions, and where the models fail.

Wherever a function takes `ranked`, that is the models' labels, best first.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...experiment import Design
from ..behaviour.condition_labels import Conditions
from ..report import figures
from ..report.data_summary import titles
from ..report.figures import BLUE, COLOURS, GREY, MARKERS, plain
from ..report.page import Picture
from .fit_sentences import outcome_kind
from .ranking import BEHIND

MOST_MODELS = 4
"""No more models than this are drawn in one panel."""
MOST_PATTERNS = 8
_PANEL_HEADINGS = {"spread": "Spread of people’s shares", "shares": "People’s shares on {item}", "pattern": "{item}"}


def ranking_picture(ranking: pd.DataFrame, measure: str) -> Picture:
    """Draw how far each model is behind the first."""
    figure, (ax,) = figures.panels([""], 1, height=1.2 + 0.27 * len(ranking), width=7)
    rows = ranking.reset_index(drop=True)
    is_behind = rows["verdict"] == BEHIND
    groups = [
        (rows.loc[~is_behind], BLUE, "first, or not reliably behind"),
        (rows.loc[is_behind], GREY, "reliably behind"),
    ]
    for group, colour, label in groups:
        if len(group):
            ax.hlines(group.index, group["ci_low"], group["ci_high"], color=colour, linewidth=1.6)
            ax.plot(group["behind_best"], group.index, "o", color=colour, markersize=5, label=label)
    ax.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    ax.set_yticks(rows.index, map(plain, rows["model"]))
    ax.set(xlabel=f"Behind the first, in {measure} for each participant", ylim=(len(rows) - 0.4, -0.6))
    caption = "How far each model is behind the first, with 95% intervals over participants."
    return Picture("model_ranking", figures.legend(figure), caption)


def prediction_pictures(
    predictions: pd.DataFrame, ranked: list[str], designs: Sequence[Design], conditions: Conditions | None = None
) -> list[Picture]:
    """Draw each item's shares, and then every cell against its prediction. There are none if there was no test."""
    if predictions.empty:
        return []
    headings = titles(designs)
    for name, condition in (conditions or {}).items():
        headings[name] = condition.heading
    return [_choices_picture(predictions, ranked, headings), _agreement_picture(predictions, ranked)]


def _choices_picture(predictions: pd.DataFrame, ranked: Sequence[str], headings: dict[str, str]) -> Picture:
    """Draw a panel for each condition's common and rare responses, or for every response if it has no such two."""
    panels = {}
    most_items = 0
    for design, rows in predictions.groupby("design", sort=False):
        roles = list(dict.fromkeys(rows["role"]))
        if "C" in roles and "R" in roles:
            roles = ["C", "R"]
        for role in roles:
            panels[design, role] = rows.loc[rows["role"] == role]
        most_items = max(most_items, len(set(rows["item"])))
    panel_headings = [f"{headings.get(design, design)}\n{role} responses" for design, role in panels]
    figure, axes = figures.panels(panel_headings, _columns_for(len(panels)), height=1.3 + 0.26 * most_items)
    for ax, rows in zip(axes, panels.values(), strict=True):
        figures.plot_profile(ax, _leading_rows(rows, ranked))
    caption = f"Observed shares of test responses (bars), and the predictions of {_leading_in_words(ranked)}."
    return Picture("predicted_choices", figures.legend(figure), caption)


def _columns_for(panels: int) -> int:
    if panels == 3:
        return 3
    return 2 if panels < 8 else 4


def _agreement_picture(predictions: pd.DataFrame, ranked: list[str]) -> Picture:
    side = 2.8 if len(ranked) < 5 else 2.5
    figure, axes = figures.squares(ranked, side)
    for ax, model in zip(axes, ranked, strict=True):
        figures.plot_agreement(ax, predictions.loc[predictions["model"] == model])
    caption = "Observed against predicted shares, for every item and response. A perfect fit lies on the line."
    return Picture("observed_against_predicted", figures.legend(figure), caption)


def check_pictures(checks: pd.DataFrame, ranked: list[str], conditions: Conditions) -> list[Picture]:
    """Draw the predictive checks: learning curves, the spread between people, and their patterns over items."""
    if checks.empty:
        return []
    checks = _leading_rows(checks, ranked)
    which = _leading_in_words(ranked)
    marks = f"Marks are the predictions of {which}, and lines hold 95% of the studies simulated from it."
    pictures = []

    curves = checks.loc[checks["check"] == "learning"]
    if len(curves):
        caption = f"Accuracy in training, and the predictions of {which}. Bands hold 95% of simulated studies."
        pictures.append(_learning_picture(curves, conditions, caption))

    spreads = checks.loc[checks["check"].isin(["spread", "shares"])]
    if len(spreads):
        panels = [rows for _, rows in spreads.groupby(["design", "check"], sort=False)]
        measures = dict.fromkeys(
            condition.share if condition.design.pairs else "share of the group’s commonest response"
            for condition in conditions.values()
        )
        caption = f"How much people differ in their {' or '.join(measures)} (bars). {marks}"
        pictures.append(_profile_picture("predicted_spread", panels, conditions, caption))

    patterns = checks.loc[checks["check"] == "pattern"]
    if len(patterns):
        panels = [_commonest_patterns(rows) for _, rows in patterns.groupby("design", sort=False)]
        caption = f"People’s commonest patterns over test items (bars). High means a share above one half. {marks}"
        pictures.append(_profile_picture("predicted_patterns", panels, conditions, caption))
    return pictures


def _learning_picture(curves: pd.DataFrame, conditions: Conditions, caption: str) -> Picture:
    panels: list[Any] = list(curves.groupby(["design", "item"], sort=False))
    headings = []
    for (design, kind), _ in panels:
        headings.append(f"{conditions[design].heading}\n{outcome_kind(kind, conditions[design])}")
    columns = 3 if len(panels) % 2 else 2
    figure, axes = figures.panels(headings, columns, height=2.6, width=9 if len(panels) > 1 else 6)
    for ax, ((design, _), rows) in zip(axes, panels, strict=True):
        _plot_learning_curves(ax, rows, curves.loc[curves["design"] == design])
    return Picture("predicted_learning", figures.legend(figure), caption)


def _plot_learning_curves(ax: Axes, curves: pd.DataFrame, whole_condition: pd.DataFrame) -> None:
    """Plot one kind of outcome. Blocks are counted on through all the training phases of the condition."""
    earlier_blocks = 0
    for name, phase in whole_condition.groupby("phase", sort=False):
        if earlier_blocks:
            ax.axvline(earlier_blocks + 0.5, color=GREY, linewidth=0.8, linestyle=":")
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
    ax.set(xlabel="Block", ylabel="Accuracy", xlim=(0.5, earlier_blocks + 0.5), ylim=(0, 1.02))


def _profile_picture(name: str, panels: Sequence[pd.DataFrame], conditions: Conditions, caption: str) -> Picture:
    """Draw observed bars and predicted marks. Each panel holds the rows of one check in one condition."""
    headings = []
    most_bars = 0
    for rows in panels:
        first = rows.iloc[0]
        what = _PANEL_HEADINGS[first["check"]].format(item=first["item"])
        headings.append(f"{conditions[first['design']].heading}\n{what}")
        most_bars = max(most_bars, (rows["model"] == first["model"]).sum())
    figure, axes = figures.panels(headings, 2, height=1.4 + 0.28 * most_bars, width=9 if len(panels) > 1 else 6.5)
    for ax, rows in zip(axes, panels, strict=True):
        if rows["check"].iloc[0] == "spread":
            figures.plot_profile(ax, rows)
            ax.set_xlabel("SD over people")
        else:
            figures.plot_profile(ax, rows.assign(item=rows["level"]))
            ax.set_xlabel("Share of people")
        widest = rows[["observed", "high"]].max().max()
        ax.set_xlim(0, max(1.08 * widest, 0.1))
    return Picture(name, figures.legend(figure), caption)


def _commonest_patterns(patterns: pd.DataFrame) -> pd.DataFrame:
    """Keep the patterns that people or any model show most, in the order of how often people show them."""
    shares: Any = patterns.groupby("level")[["observed", "predicted"]].max()
    commonest = shares.max(axis=1).nlargest(MOST_PATTERNS).index
    in_order = shares.loc[commonest].sort_values("observed", ascending=False).index
    by_model = patterns.groupby("model", sort=False)
    return pd.concat(rows.set_index("level").loc[in_order].reset_index() for _, rows in by_model)


def _leading_rows(rows: pd.DataFrame, ranked: Sequence[str]) -> pd.DataFrame:
    return pd.concat([rows.loc[rows["model"] == model] for model in ranked[:MOST_MODELS]])


def _leading_in_words(ranked: Sequence[str]) -> str:
    return f"each of the first {MOST_MODELS} models" if len(ranked) > MOST_MODELS else "each model"
