"""The figures of `analyse`."""

import textwrap
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..report import figures
from ..report.page import Picture
from ..statistics import one_sample
from .analysis import Analysis
from .condition_labels import Condition, measured
from .planned_sentences import label

Conditions = Mapping[str, Condition]
_POINTS = (
    f"Points are participants (up to {figures.MOST_POINTS}), and the diamond is everyone’s mean with its 95% interval."
)


def opening(analysis: Analysis, conditions: Conditions) -> Picture | None:
    """The planned comparisons, or else the conflict items."""
    rows, keep = [], analysis.rule.missing == "keep"
    for planned in analysis.planned:
        for side, tally in zip((planned.comparison.first, planned.comparison.second), planned.sides, strict=False):
            assert side
            what = conditions[tally.condition].title if planned.between else measured(side)
            null = planned.null if len(planned.sides) == 1 else np.nan
            rows.append((f"{label(planned, conditions)}\n{what}", tally.shares(keep), null))
    if rows:
        caption = f"The planned comparisons. {_POINTS} A dashed line marks what a single share is tested against."
        return Picture("comparisons", _strips(rows, "Share"), caption)
    scores, tests = analysis.participant_scores, analysis.choice_tests
    for row in (each for each in tests.to_dict("records") if each["family"] == "conflict"):
        own = scores.loc[(scores["design"] == row["design"]) & (scores["item"] == row["item"]), "rare_share"]
        name = f"{conditions[row['design']].heading}\n" * (len(conditions) > 1) + row["item"]
        rows.append((name, own.to_numpy(), 0.5))
    if rows:
        caption = f"The conflict items. {_POINTS} The dashed line marks no preference."
        return Picture("conflict_items", _strips(rows, _share(conditions)), caption)
    return None


def shares(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    if analysis.choice_tests.empty:
        return []

    def plot(ax: Axes, scores: pd.DataFrame, tests: pd.DataFrame) -> None:
        figures.plot_shares(ax, scores, tests, _share({"": conditions[tests["design"].iloc[0]]}))

    caption = f"Every test item. {_POINTS} The table of tests says which responses each item compares."
    picture = _by_condition(conditions, plot, analysis.participant_scores, analysis.choice_tests)
    return [Picture("rare_shares", picture, caption)]


def transfer(analysis: Analysis, conditions: Conditions) -> Picture:
    pairs = dict.fromkeys(f"{pair.common} and {pair.rare}" for each in analysis.data.designs for pair in each.pairs)
    caption = "All test responses."
    if pairs:
        caption += (
            " C and R are the two outcomes of an item’s own set, and Co and Ro those of another set. In that order, "
            f"the sets’ outcomes are: {'; '.join(pairs)}."
        )
    return Picture("transfer", _by_condition(conditions, figures.plot_transfer, analysis.transfer), caption)


def learning(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    curves = analysis.learning_curves
    if curves.empty:
        return []
    caption = "Accuracy over training, by the outcome taught: the mean of participants, with its 95% interval."
    if curves.groupby("design")["participants"].nunique().to_numpy().max() > 1:
        caption += " Each block includes only those who responded in it."
    outcomes = [name for each in conditions.values() if not each.words for name in each.design.outcomes]
    picture = _by_condition(conditions, lambda ax, own: figures.plot_learning(ax, own, outcomes), curves, height=3)
    return [Picture("learning", picture, caption)]


def _share(conditions: Conditions) -> str:
    text = " or ".join(dict.fromkeys(each.share for each in conditions.values() if each.design.pairs))
    return text[:1].upper() + text[1:]


def _strips(rows: list[tuple[str, np.ndarray, float]], axis: str) -> Figure:
    """A row for each set of scores, with its name and its null value."""
    figure, (ax,) = figures.panels([""], height=1 + 0.52 * len(rows), width=8)
    tests = [one_sample(scores, 0) for _, scores, _ in rows]
    means = {
        "item": range(len(rows)),
        "rare_share": [test.mean for test in tests],
        "ci_low": np.clip([test.low for test in tests], 0, 1),
        "ci_high": np.clip([test.high for test in tests], 0, 1),
        "null": [null for _, _, null in rows],
    }
    points = pd.concat(pd.DataFrame({"item": index, "rare_share": row[1]}) for index, row in enumerate(rows))
    figures.plot_shares(ax, points, pd.DataFrame(means), axis)
    names = ("\n".join(textwrap.shorten(line, 60, placeholder=" …") for line in row[0].split("\n")) for row in rows)
    ax.set_yticklabels(map(figures.plain, names))
    return figure


def _by_condition(
    conditions: Conditions, plot: Callable[..., None], *tables: pd.DataFrame, height: float = 0
) -> Figure:
    present = list(tables[0]["design"].unique())
    height = height or 1.4 + 0.26 * max(tables[-1]["design"].value_counts())
    titles = [conditions[each].heading for each in present]
    figure, axes = figures.panels(titles, height=height, width=9 if len(present) > 1 else 6)
    for ax, design in zip(axes, present, strict=True):
        plot(ax, *(table.loc[table["design"] == design] for table in tables))
    return figures.legend(figure)
