"""The figures of participants' scores in the report of `analyse`. The plots themselves are in `report.figures`."""

import textwrap
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...experiment.design.comparisons import RATING
from ...experiment.design.phases import PHASE, TYPE
from ...experiment.design.selection import side_slots
from ..report import figures
from ..report.figures import Strip
from ..report.page import Picture
from ..statistics import one_sample
from .analysis import Analysis
from .condition_labels import ConditionLabels, Conditions, share_names
from .inference import NO_PREFERENCE
from .measures import CHOICE_SHARE, Measure
from .planned import EXPLORATORY, CountedComparison
from .planned_sentences import of_family
from .score_wording import describe_measure, describe_trials

LONGEST_LABEL = 45
"""A row's label is wrapped at this many characters, and so is that of an axis at twice as many."""
_POINTS = (
    f"Points are participants (up to {figures.MOST_POINTS}), and the diamond is their mean with its 95% confidence "
    "interval."
)

_Panels = Mapping[tuple[str, Measure], Mapping[str, Strip]]
"""The rows of some strip plots by their labels, for each plot's axis label and measure."""


def comparisons(analysis: Analysis, conditions: Conditions, family: str) -> list[Picture]:
    """Draw the scores that a family's comparisons are made from. Scores that several of them use are drawn once."""
    tested = [counted for counted in analysis.planned if counted.family == family and counted.sides]
    if not tested:
        return []
    panels: dict[tuple[str, Measure], dict[str, Strip]] = {}
    for measure in dict.fromkeys(counted.measure for counted in tested):
        axis_label, strips = _comparison_strips([own for own in tested if own.measure == measure], conditions)
        panels[axis_label, measure] = strips
    caption = f"The scores behind the {of_family(family, 'comparisons')}. {_POINTS}"
    if any(len(counted.sides) == 1 for counted in tested):
        caption += " A dashed line marks the value that a score is tested against."
    name = "comparisons_exploratory" if family == EXPLORATORY else "comparisons"
    return [Picture(name, _strip_plots(panels), caption)]


def _comparison_strips(tested: list[CountedComparison], conditions: Conditions) -> tuple[str, dict[str, Strip]]:
    """Give the axis label and the rows for comparisons of one measure. What all rows share goes on the axis."""
    sides = [(counted, side, conditions[side.condition]) for counted in tested for side in counted.sides]
    measured = [describe_measure(condition.design, side.stated, condition.words) for _, side, condition in sides]
    measured = [_capitalised(text.removeprefix("the ")) for text in measured]
    measure = tested[0].measure
    is_shared = len(set(measured)) == 1
    strips: dict[str, Strip] = {}
    for (counted, side, condition), what in zip(sides, measured, strict=True):
        trials = describe_trials(condition.design, side.stated).removeprefix("the ")
        lines = [trials + _factor_levels(condition, side_slots(condition.structure, side.stated))]
        if not is_shared:
            lines.append(what)
        if len(conditions) > 1:
            lines.insert(0, condition.heading)
        label = "\n".join(textwrap.fill(line, LONGEST_LABEL) for line in lines)
        is_single = len(counted.sides) == 1
        if is_single or label not in strips:
            null = counted.null if is_single else np.nan
            strips[label] = _strip(label, side.shares(counted.keep_missing), measure, null)
    return (measured[0] if is_shared else measure.label), strips


def conflict_items(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    """Draw each participant's rare share on the conflict items, if there are any."""
    scores = analysis.participant_scores
    strips = {}
    for row in analysis.choice_tests.to_dict("records"):
        if row["family"] != "conflict":
            continue
        own = scores.loc[(scores["design"] == row["design"]) & (scores["item"] == row["item"]), "rare_share"]
        label = row["item"]
        if len(conditions) > 1:
            label = f"{textwrap.fill(conditions[row['design']].heading, LONGEST_LABEL)}\n{label}"
        strips[label] = _strip(label, own.to_numpy(), CHOICE_SHARE, NO_PREFERENCE)
    if not strips:
        return []
    caption = (
        f"Choices on the conflict items, which set a cue of one outcome against a cue of the other. "
        f"{_share_definition(conditions)} {_POINTS} The dashed line marks no preference."
    )
    figure = _strip_plots({(_axis_label(conditions.values()), CHOICE_SHARE): strips})
    return [Picture("conflict_items", figure, caption)]


def ratings(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    """Draw each participant's mean rating of every item type, with a figure for each rated phase."""
    pictures = []
    for number, (phase, of_phase) in enumerate(analysis.rating_scores.groupby("phase", sort=False), start=1):
        panels: dict[tuple[str, Measure], dict[str, Strip]] = {}
        for _, own in of_phase.groupby(["item", "rated", "design"], sort=False):
            row = own.iloc[0]
            condition = conditions[row["design"]]
            scale = next(stated.rate for stated in condition.design.phases if stated.name == phase)
            assert scale is not None
            measure = Measure(RATING, scale.low, scale.high)
            structure = condition.structure
            slots = np.flatnonzero((structure.levels(PHASE) == phase) & (structure.levels(TYPE) == row["item"]))
            label = row["item"] + _factor_levels(condition, slots.tolist())
            if len(conditions) > 1:
                label += f", {condition.heading}"
            strips = panels.setdefault((f"Rating of “{row['rated']}”", measure), {})
            strips[label] = _strip(textwrap.fill(label, LONGEST_LABEL), own["rating"].to_numpy(), measure)
        caption = f"Ratings of each item type in the phase “{phase}”. {_POINTS}"
        pictures.append(Picture(f"ratings_{number}", _strip_plots(panels), caption))
    return pictures


def shares(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    """Draw each participant's rare share on every test item. Designs without pairs have no such figure."""
    if analysis.choice_tests.empty:
        return []

    def plot(ax: Axes, scores: pd.DataFrame, tests: pd.DataFrame) -> None:
        condition = conditions[tests["design"].iloc[0]]
        figures.plot_shares(ax, scores, tests, _axis_label([condition]))

    tables = [analysis.participant_scores, analysis.choice_tests]
    figure = _panel_for_each_condition(conditions, plot, tables, _height_for_items(analysis.choice_tests))
    caption = (
        f"Every test item. {_share_definition(conditions)} {_POINTS} The table of items says which responses each "
        "item compares."
    )
    return [Picture("rare_shares", figure, caption)]


def transfer(analysis: Analysis, conditions: Conditions) -> list[Picture]:
    """Draw the shares of all test choices, pooled over participants, if there are any."""
    if analysis.transfer.empty:
        return []
    pairs = [f"{pair.common} and {pair.rare}" for design in analysis.data.designs for pair in design.pairs]
    caption = "All choices at test, pooled over participants."
    if "Co" in analysis.transfer:
        caption += (
            " C and R are the two outcomes of an item’s own set of cues, and Co and Ro those of another set. In that "
            f"order, the sets’ outcomes are: {'; '.join(dict.fromkeys(pairs))}."
        )
    elif pairs and pairs != ["C and R"]:
        caption += f" C and R are the outcomes {'; or '.join(dict.fromkeys(pairs))}."
    height = _height_for_items(analysis.transfer)
    figure = _panel_for_each_condition(conditions, figures.plot_transfer, [analysis.transfer], height)
    return [Picture("transfer", figure, caption)]


def _factor_levels(condition: ConditionLabels, slots: list[int]) -> str:
    """Name the levels that all of some slots share, as in `` [blocked, often]``. The text may be empty."""
    shared = []
    for factor in condition.design.factors:
        levels = set(condition.structure.levels(factor)[slots])
        if len(levels) == 1 and "" not in levels:
            shared += levels
    return f" [{', '.join(shared)}]" if shared else ""


def _share_definition(conditions: Conditions) -> str:
    only, *others = [condition.words for condition in conditions.values() if condition.design.pairs]
    if only is None or any(words != only for words in others):
        return "The share is that of the second outcome of a pair (R), among choices of it and of the first (C)."
    return f"The {only.rare} share is that of the {only.rare} outcome, among choices of it and the {only.common} one."


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _axis_label(conditions: Iterable[ConditionLabels]) -> str:
    return _capitalised(share_names(conditions))


def _strip(label: str, scores: np.ndarray, measure: Measure, null: float = np.nan) -> Strip:
    test = one_sample(scores, 0)
    low, high = np.clip([test.low, test.high], measure.low, measure.high)
    return Strip(label, scores, test.mean, low, high, null)


def _strip_plots(panels: _Panels) -> Figure:
    """Stack a strip plot for each measure, with room for each row's label."""
    margins = 0.8
    inches_a_row = 0.25
    inches_a_line = 0.15
    heights = []
    for strips in panels.values():
        lines = max(strip.label.count("\n") + 1 for strip in strips.values())
        heights.append(margins + len(strips) * (inches_a_row + inches_a_line * lines))
    figure, axes = figures.panels([""] * len(panels), columns=1, height=float(np.mean(heights)), width=7.5)
    for ax, ((axis_label, measure), strips) in zip(axes, panels.items(), strict=True):
        wrapped = textwrap.fill(axis_label, 2 * LONGEST_LABEL)
        figures.plot_strips(ax, list(strips.values()), wrapped, (measure.low, measure.high))
    return figure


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
    titles = [conditions[name].heading if len(conditions) > 1 else "" for name in names]
    figure, axes = figures.panels(titles, height=height, width=9 if len(names) > 1 else 6)
    for ax, name in zip(axes, names, strict=True):
        own_rows = [table.loc[table["design"] == name] for table in tables]
        plot(ax, *own_rows)
    return figures.legend(figure)
