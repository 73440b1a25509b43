"""The figures in the report of `analyse`, with their captions. The plots themselves are in `report.figures`."""

import textwrap
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..report import figures
from ..report.page import Picture
from ..statistics import one_sample
from .analysis import Analysis
from .condition_labels import ConditionLabels, Conditions, describe_side, share_names
from .inference import NO_PREFERENCE
from .planned_sentences import comparison_label

LONGEST_LABEL = 60
"""A line of a row's label is cut to this many characters."""
_POINTS = (
    f"Points are participants (up to {figures.MOST_POINTS}), and the diamond is everyone’s mean with its 95% interval."
)


class _Strip(NamedTuple):
    """One row of a strip plot: its label, each participant's score, and where its dashed line goes (NaN for none)."""

    label: str
    scores: np.ndarray
    null: float


def opening(analysis: Analysis, conditions: Conditions) -> Picture | None:
    """Draw the figure that opens the report: the planned comparisons, or else the conflict items, if there are any."""
    strips = _comparison_strips(analysis, conditions)
    if strips:
        caption = f"The planned comparisons. {_POINTS} A dashed line marks what a single share is tested against."
        return Picture("comparisons", _strip_plot(strips, "Share"), caption)
    strips = _conflict_strips(analysis, conditions)
    if strips:
        caption = f"The conflict items. {_POINTS} The dashed line marks no preference."
        return Picture("conflict_items", _strip_plot(strips, _axis_label(conditions.values())), caption)
    return None


def shares(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    """Draw each participant's rare share on every test item. Designs without pairs have no such figure."""
    if analysis.choice_tests.empty:
        return []

    def plot(ax: Axes, scores: pd.DataFrame, tests: pd.DataFrame) -> None:
        condition = conditions[tests["design"].iloc[0]]
        figures.plot_shares(ax, scores, tests, _axis_label([condition]))

    tables = [analysis.participant_scores, analysis.choice_tests]
    figure = _panel_for_each_condition(conditions, plot, tables, _height_for_items(analysis.choice_tests))
    caption = f"Every test item. {_POINTS} The table of tests says which responses each item compares."
    return [Picture("rare_shares", figure, caption)]


def transfer(analysis: Analysis, conditions: Conditions) -> Picture:
    """Draw the shares of all test responses, pooled over participants."""
    pairs = [f"{pair.common} and {pair.rare}" for design in analysis.data.designs for pair in design.pairs]
    caption = "All test responses."
    if pairs:
        caption += (
            " C and R are the two outcomes of an item’s own set, and Co and Ro those of another set. In that order, "
            f"the sets’ outcomes are: {'; '.join(dict.fromkeys(pairs))}."
        )
    height = _height_for_items(analysis.transfer)
    figure = _panel_for_each_condition(conditions, figures.plot_transfer, [analysis.transfer], height)
    return Picture("transfer", figure, caption)


def learning(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    """Draw the learning curves, if the data hold any training with responses."""
    curves = analysis.learning_curves
    if curves.empty:
        return []
    caption = "Accuracy over training, by the outcome taught: the mean of participants, with its 95% interval."
    sample_sizes = curves.groupby("design")["participants"].nunique()
    if sample_sizes.to_numpy().max() > 1:
        caption += " Each block includes only those who responded in it."
    outcomes = []  # so that an outcome has the same colour in every panel
    for condition in conditions.values():
        if not condition.words:
            outcomes += condition.design.outcomes

    def plot(ax: Axes, own_curves: pd.DataFrame) -> None:
        figures.plot_learning(ax, own_curves, outcomes)

    return [Picture("learning", _panel_for_each_condition(conditions, plot, [curves], height=3), caption)]


def _comparison_strips(analysis: Analysis, conditions: Conditions) -> list[_Strip]:
    keep_missing = analysis.rule.missing == "keep"
    strips = []
    for planned in analysis.planned:
        null = planned.null if len(planned.sides) == 1 else np.nan
        for side, counts in zip((planned.comparison.first, planned.comparison.second), planned.sides, strict=False):
            assert side  # there are counts only for the sides that the comparison has
            what = conditions[counts.condition].title if planned.between else describe_side(side)
            label = f"{comparison_label(planned, conditions)}\n{what}"
            strips.append(_Strip(label, counts.shares(keep_missing), null))
    return strips


def _conflict_strips(analysis: Analysis, conditions: Conditions) -> list[_Strip]:
    scores = analysis.participant_scores
    strips = []
    for row in analysis.choice_tests.to_dict("records"):
        if row["family"] != "conflict":
            continue
        own = scores.loc[(scores["design"] == row["design"]) & (scores["item"] == row["item"]), "rare_share"]
        label = row["item"]
        if len(conditions) > 1:
            label = f"{conditions[row['design']].heading}\n{label}"
        strips.append(_Strip(label, own.to_numpy(), NO_PREFERENCE))
    return strips


def _axis_label(conditions: Iterable[ConditionLabels]) -> str:
    text = share_names(conditions)
    return text[:1].upper() + text[1:]


def _strip_plot(strips: list[_Strip], axis_label: str) -> Figure:
    inches_a_strip = 0.52
    figure, (ax,) = figures.panels([""], height=1 + inches_a_strip * len(strips), width=8)
    # Labels may repeat, so the rows go by their numbers until they are drawn.
    points = [pd.DataFrame({"item": row, "rare_share": strip.scores}) for row, strip in enumerate(strips)]
    tests = [one_sample(strip.scores, 0) for strip in strips]
    means = {
        "item": range(len(strips)),
        "rare_share": [test.mean for test in tests],
        "ci_low": np.clip([test.low for test in tests], 0, 1),
        "ci_high": np.clip([test.high for test in tests], 0, 1),
        "null": [strip.null for strip in strips],
    }
    figures.plot_shares(ax, pd.concat(points), pd.DataFrame(means), axis_label)
    ax.set_yticklabels([figures.plain(_shortened(strip.label)) for strip in strips])
    return figure


def _shortened(label: str) -> str:
    return "\n".join(textwrap.shorten(line, LONGEST_LABEL, placeholder=" …") for line in label.split("\n"))


def _height_for_items(table: pd.DataFrame) -> float:
    """Give the height in inches of a panel that has room for the items of any one condition."""
    margins = 1.4
    inches_an_item = 0.26
    return margins + inches_an_item * max(table["design"].value_counts())


def _panel_for_each_condition(
    conditions: Conditions, plot: Callable[..., None], tables: list[pd.DataFrame], height: float
) -> Figure:
    """Call `plot` on a panel for each condition, with that condition's rows of each of the `tables`."""
    names = list(tables[0]["design"].unique())
    titles = [conditions[name].heading for name in names]
    figure, axes = figures.panels(titles, height=height, width=9 if len(names) > 1 else 6)
    for ax, name in zip(axes, names, strict=True):
        own_rows = [table.loc[table["design"] == name] for table in tables]
        plot(ax, *own_rows)
    return figures.legend(figure)
