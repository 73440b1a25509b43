"""The figures of `fit`: the ranking, predictions, and where the models fail."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...experiment import Design
from ..report import figures
from ..report.apa import titles
from ..report.figures import BLUE, COLOURS, GREY, MARKERS, plain
from ..report.page import Picture
from .fit_sentences import Conditions, outcome_kind
from .ranking import BEHIND

LEADING = 4
"""Models drawn in one panel."""


def ranking_picture(ranking: pd.DataFrame, measure: str) -> Picture:
    figure, (ax,) = figures.panels([""], 1, 1.2 + 0.27 * len(ranking), 7)
    rows = ranking.reset_index(drop=True)
    behind = rows["verdict"] == BEHIND
    for some, colour, label in ((~behind, BLUE, "first, or not reliably behind"), (behind, GREY, "reliably behind")):
        if len(own := rows.loc[some]):
            ax.hlines(own.index, own["ci_low"], own["ci_high"], color=colour, linewidth=1.6)
            ax.plot(own["behind_best"], own.index, "o", color=colour, markersize=5, label=label)
    ax.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    ax.set_yticks(rows.index, map(plain, rows["model"]))
    ax.set(xlabel=f"Behind the first, in {measure} for each participant", ylim=(len(rows) - 0.4, -0.6))
    caption = "How far each model is behind the first, with 95% intervals over participants."
    return Picture("model_ranking", figures.legend(figure), caption)


def prediction_pictures(
    predictions: pd.DataFrame, ranked: list[str], designs: Sequence[Design], conditions: Conditions | None = None
) -> list[Picture]:
    """Each item's shares, and then every cell against its prediction. None if there was no test."""
    if predictions.empty:
        return []
    names = titles(designs) | {name: each.heading for name, each in (conditions or {}).items()}
    cells = []
    for design, rows in predictions.groupby("design", sort=False):
        roles = list(dict.fromkeys(rows["role"]))
        cells += [(design, role) for role in (("C", "R") if {"C", "R"} <= set(roles) else roles)]
    items = max(len(set(rows["item"])) for _, rows in predictions.groupby("design"))
    headings = [f"{names.get(str(design), design)}\n{role} responses" for design, role in cells]
    profile, axes = figures.panels(headings, 3 if len(cells) == 3 else 2 if len(cells) < 8 else 4, 1.3 + 0.26 * items)
    for ax, (design, role) in zip(axes, cells, strict=True):
        rows = predictions.loc[(predictions["design"] == design) & (predictions["role"] == role)]
        figures.plot_profile(ax, _of(rows, ranked[:LEADING]))
    agreement, axes = figures.squares(ranked, 2.5 + 0.3 * (len(ranked) < 5))
    for ax, model in zip(axes, ranked, strict=True):
        figures.plot_agreement(ax, predictions.loc[predictions["model"] == model])
    return [
        Picture(
            "predicted_choices",
            figures.legend(profile),
            f"Observed shares of test responses (bars), and the predictions of {_which(ranked)}.",
        ),
        Picture(
            "observed_against_predicted",
            figures.legend(agreement),
            "Observed against predicted shares, for every item and response. A perfect fit lies on the line.",
        ),
    ]


def check_pictures(checks: pd.DataFrame, ranked: list[str], conditions: Conditions) -> list[Picture]:
    if checks.empty:
        return []
    checks, which = _of(checks, ranked[:LEADING]), _which(ranked)
    ranges = f"Marks are the predictions of {which}, and lines hold 95% of the studies simulated from it."
    pictures, names = [], {name: each.heading for name, each in conditions.items()}
    if len(curves := checks.loc[checks["check"] == "learning"]):
        groups: list[Any] = list(curves.groupby(["design", "item"], sort=False))
        headings = [f"{names[design]}\n{outcome_kind(kind, conditions[design])}" for (design, kind), _ in groups]
        figure, axes = figures.panels(headings, 3 if len(groups) % 2 else 2, 2.6, 9 if len(groups) > 1 else 6)
        for ax, ((design, _), rows) in zip(axes, groups, strict=True):
            _plot_curves(ax, rows, curves.loc[curves["design"] == design])
        caption = f"Accuracy in training, and the predictions of {which}. Bands hold 95% of simulated studies."
        pictures.append(Picture("predicted_learning", figures.legend(figure), caption))
    if len(spreads := checks.loc[checks["check"].isin(["spread", "shares"])]):
        groups = [rows for _, rows in spreads.groupby(["design", "check"], sort=False)]
        counted = dict.fromkeys(
            each.share if each.design.pairs else "share of the group’s commonest response"
            for each in conditions.values()
        )
        caption = f"How much people differ in their {' or '.join(counted)} (bars). {ranges}"
        pictures.append(_profiles("predicted_spread", groups, names, caption))
    if len(patterns := checks.loc[checks["check"] == "pattern"]):
        groups = [_commonest(rows) for _, rows in patterns.groupby("design", sort=False)]
        caption = f"People’s commonest patterns over test items (bars). High means a share above one half. {ranges}"
        pictures.append(_profiles("predicted_patterns", groups, names, caption))
    return pictures


def _profiles(name: str, groups: Sequence[pd.DataFrame], names: Mapping[str, str], caption: str) -> Picture:
    firsts = [rows.iloc[0] for rows in groups]
    about = {"spread": "Spread of people’s shares", "shares": "People’s shares on {}", "pattern": "{}"}
    headings = [f"{names[row['design']]}\n{about[row['check']].format(row['item'])}" for row in firsts]
    lines = max((rows["model"] == rows["model"].iloc[0]).sum() for rows in groups)
    figure, axes = figures.panels(headings, 2, 1.4 + 0.28 * lines, 9 if len(groups) > 1 else 6.5)
    for ax, rows, first in zip(axes, groups, firsts, strict=True):
        spread = first["check"] == "spread"
        figures.plot_profile(ax, rows if spread else rows.assign(item=rows["level"]))
        widest = rows[["observed", "high"]].max().max()
        ax.set(xlabel="SD over people" if spread else "Share of people", xlim=(0, max(1.08 * widest, 0.1)))
    return Picture(name, figures.legend(figure), caption)


def _commonest(patterns: pd.DataFrame) -> pd.DataFrame:
    """The eight that people or any model show most, in the order of people's."""
    most: Any = patterns.groupby("level")[["observed", "predicted"]].max()
    kept = most.loc[most.max(axis=1).nlargest(8).index].sort_values("observed", ascending=False).index
    return pd.concat(
        rows.set_index("level").loc[kept].reset_index() for _, rows in patterns.groupby("model", sort=False)
    )


def _plot_curves(ax: Axes, curves: pd.DataFrame, condition: pd.DataFrame) -> None:
    """Blocks count on through the condition's training phases."""
    before = 0
    for name, phase in condition.groupby("phase", sort=False):
        if before:
            ax.axvline(before + 0.5, color=GREY, linewidth=0.8, linestyle=":")
        for index, (model, rows) in enumerate(curves.loc[curves["phase"] == name].groupby("model", sort=False)):
            x, colour = rows["block"].to_numpy(int) + before, COLOURS[index]
            if not index:
                ax.plot(x, rows["observed"], "o", color="black", markersize=3.5, zorder=3, label="observed")
            ax.fill_between(x, rows["low"], rows["high"], color=colour, alpha=0.12, linewidth=0)
            ax.plot(
                x, rows["predicted"], f"{MARKERS[index]}-", color=colour, markersize=2, linewidth=1, label=plain(model)
            )
        before += max(phase["block"])
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set(xlabel="Block", ylabel="Accuracy", xlim=(0.5, before + 0.5), ylim=(0, 1.02))


def _of(rows: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    return pd.concat([rows.loc[rows["model"] == model] for model in models])


def _which(ranked: Sequence[str]) -> str:
    return f"each of the first {LEADING} models" if len(ranked) > LEADING else "each model"
