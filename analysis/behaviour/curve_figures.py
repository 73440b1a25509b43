"""The line figures in the report of `analyse`: learning curves, and the means of an analysis of variance."""

import pandas as pd
from matplotlib.figure import Figure

from ...experiment.design.phases import BLOCK, TYPE
from ..report import figures
from ..report.apa import listed
from ..report.page import Picture
from .analysis import Analysis
from .anova_means import combinations_of, means_of
from .anova_sentences import anova_measure, anova_name
from .condition_labels import Conditions
from .measures import PROPORTION_CORRECT
from .scored_anovas import ScoredAnova
from .training_sentences import has_probabilistic_feedback

MOST_PANELS = 12
"""A factor with more levels than this gets no panel for each."""
MOST_FACTORS_DRAWN = 3
"""One goes along the axis, one makes the lines, and one makes the panels."""
_MEANS = "Points are the means of participants, with their 95% confidence intervals."


def learning(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    """Draw the learning curves: by the correct outcome, by any item types and factors, and of any ratings."""
    return [*_accuracy_pictures(analysis, conditions), *_rating_pictures(analysis, conditions)]


def _accuracy_pictures(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    curves = analysis.learning_curves
    if curves.empty:
        return []
    remarks = _MEANS
    if has_probabilistic_feedback(analysis):
        remarks += " A choice is correct if it is the item’s likeliest outcome, whatever the feedback on that trial."
    if curves.groupby(["design", "phase"])["participants"].nunique().to_numpy().max() > 1:
        remarks += " Each block includes only those who responded in it."
    titled = curves.assign(level="Correct outcome: " + curves["outcome"])
    figure = _curves_figure(titled, conditions, "accuracy", PROPORTION_CORRECT.label)
    pictures = [Picture("learning", figure, f"Accuracy in each block, by the correct outcome. {remarks}")]

    factors = analysis.learning_by_factor.groupby("factor", sort=False)
    for number, (factor, rows) in enumerate(factors, start=1):
        if _is_worth_drawing(str(factor), rows, conditions):
            titled = rows.assign(level=f"{factor}: " + rows["level"])
            figure = _curves_figure(titled, conditions, "accuracy", PROPORTION_CORRECT.label)
            name = "item type" if factor == TYPE else factor
            phases = listed(f"“{phase}”" for phase in rows["phase"].unique())
            caption = f"Accuracy in each block of {phases}, by {name}. {remarks}"
            pictures.append(Picture(f"learning_{number}", figure, caption))
    return pictures


def _is_worth_drawing(factor: str, rows: pd.DataFrame, conditions: Conditions) -> bool:
    """Say whether a factor splits the curves. Item types do so only if a design gave them names of their own."""
    levels = set(rows["level"])
    if factor != TYPE:
        return 1 < len(levels) <= MOST_PANELS
    named = {item.type for condition in conditions.values() for item in condition.design.all_items}
    in_training = {phase.name for labels in conditions.values() for phase in labels.design.phases if not phase.is_test}
    trained = set(rows.loc[rows["phase"].isin(list(in_training)), "level"])
    return 1 < len(levels) <= MOST_PANELS and bool(named & trained)


def _rating_pictures(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    pictures = []
    for number, (outcome, rows) in enumerate(analysis.rating_curves.groupby("rated", sort=False), start=1):
        figure = _curves_figure(rows.assign(level=rows["item"]), conditions, "rating", f"Rating of {outcome}")
        caption = f"Ratings of “{outcome}” in each block that gave feedback, by item type. {_MEANS}"
        pictures.append(Picture(f"rating_curves_{number}", figure, caption))
    return pictures


def _curves_figure(curves: pd.DataFrame, conditions: Conditions, value: str, label: str) -> Figure:
    """Draw a curve for each `level`. Several conditions share a panel, and then each level has a panel of its own."""
    curves = curves.assign(condition=[conditions[name].heading for name in curves["design"]])
    panel = "level"
    line = "condition"
    if len(set(curves["condition"])) == 1 or len(set(curves["level"])) > MOST_PANELS:
        panel = "condition"
        line = "level"
    by_panel = list(curves.groupby(panel, sort=False))
    titles = [str(title) if len(by_panel) > 1 else "" for title, _ in by_panel]
    figure, axes = figures.panels(titles, columns=_columns(len(titles)), height=3, width=9 if len(titles) > 1 else 6)
    for ax, (_, rows) in zip(axes, by_panel, strict=True):
        figures.plot_learning(ax, rows, list(curves[line].unique()), by=line, value=value, label=label)
        ax.sharey(axes[0])
    return figures.legend(figure)


def _columns(panels: int) -> int:
    return 2 if panels == 4 else 3


def anova_picture(scored: ScoredAnova, number: int, conditions: Conditions) -> Picture:
    """Draw the means of an analysis that was run. Blocks go along the axis, and groups share a panel."""
    within = scored.varying(scored.within)
    within.sort(key=lambda factor: factor.casefold() != BLOCK)
    between = scored.varying(scored.between)
    factors = [*within[:1], *between, *within[1:]]
    drawn = factors[:MOST_FACTORS_DRAWN]
    if len(drawn) == MOST_FACTORS_DRAWN and len(scored.factors[drawn[-1]]) > MOST_PANELS:
        drawn.pop()

    levels = pd.DataFrame(combinations_of(scored, drawn))
    means = means_of(scored, drawn).assign(x=levels[drawn[0]], line="", panel="")
    for column, factor in zip(("line", "panel"), drawn[1:], strict=False):
        means[column] = f"{factor}: " + levels[factor]
    by_panel = list(means.groupby("panel", sort=False))
    titles = [str(title) for title, _ in by_panel]
    figure, axes = figures.panels(titles, columns=_columns(len(titles)), height=3.3, width=9 if len(titles) > 1 else 6)
    for ax, (_, rows) in zip(axes, by_panel, strict=True):
        figures.plot_means(ax, rows, drawn[0], scored.measure.label, (scored.measure.low, scored.measure.high))
        ax.sharey(axes[0])

    caption = f"The {anova_name(scored, conditions)}: {anova_measure(scored, conditions)}. {_MEANS}"
    if len(drawn) < len(factors):
        caption += f" They are averaged over {' and '.join(factors[len(drawn) :])}."
    return Picture(f"anova_{number}", figures.legend(figure), caption)
