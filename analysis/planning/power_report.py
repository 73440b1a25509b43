"""The report of `power`."""

from typing import Any

import pandas as pd

from ...experiment.errors import argument
from ..behaviour.planned import FAMILY as PLANNED
from ..fitting.fit_sentences import extension_note
from ..report import figures
from ..report.apa import listed, percent, share, whole
from ..report.data_summary import titles
from ..report.page import Column, Picture, Report, ReportTable, Section, report_of
from .planning_sentences import how_people_differ, simulation_cautions
from .power import Power
from .simulated_people import REAL_CORRELATION

# Beside the planned comparisons, these are the families of tests that the findings speak of.
CONFLICT = "conflict"
BETWEEN = "pairs of conditions"
_ROUNDING = 0.005
"""An effect must be this far below its null value to show as below it in two decimals."""

_SIZE_COLUMNS: dict[str, Column] = {
    "Test": "item",
    "Share or difference": ("effect", share),
    "Tested against": ("null", share),
    "Participants": ("participants", whole),
    "After Holm’s correction": ("participants_holm", whole),
}
_PEOPLE_COLUMNS: dict[str, Column] = {
    "Design": "design",
    "Within-person correlation": ("correlation", share),
    "Excluded": ("excluded", percent),
}

SizeRow = dict[Any, Any]
"""One row of `Power.sample_sizes`."""


@report_of.register
def power_report(result: Power) -> Report:
    """Lay out the report."""
    family = _main_family(result)
    main_curves = result.power if family is None else result.power.loc[result.power["family"] == family]
    caption = "Power before correction, with 95% Monte Carlo intervals."
    return Report(
        command="power",
        title="Power",
        subtitle=listed(design.name for design in result.designs),
        findings=_findings(result, family),
        sections=[Section("Power curves", _other_pictures(result, family)), Section("Sample sizes", _tables(result))],
        tables=result.tables(),
        settings=result.settings,
        cautions=simulation_cautions(result.settings),
        opening=_curves_picture(result, "power", main_curves, caption, height=3.2),
    )


def _main_family(result: Power) -> str | None:
    """Choose the tests that the report is about: planned comparisons, or else conflict items. None means all."""
    families = set(result.sample_sizes["family"])
    for family in (PLANNED, CONFLICT):
        if family in families:
            return family
    return None


def _findings(result: Power, family: str | None) -> list[str]:
    sizes = result.sample_sizes
    main = sizes if family is None else sizes.loc[sizes["family"] == family]
    others = sizes.drop(main.index)
    others = others.loc[others["family"].isin([CONFLICT, BETWEEN])]
    first, *rest = [*main.to_dict("records"), *others.to_dict("records")]
    return [_headline(result, first), *_details(result, rest), *result.notes, *_about_people(result)]


def _headline(result: Power, row: SizeRow) -> str:
    whom = result.model.label
    if result.settings["pilot"]:
        whom = f"the population of {whom} that was fitted"
    test = _test_name(row)
    needed = _size_in_words(result, row, unit=" participants")
    if len(result.designs) > 1:
        test += f" in {_condition_name(result, row)}"
        needed += " in each design"
    target = percent(result.settings["target"])
    return f"If people behave like {whom}, {target} power for {test} takes {needed}, {_effect_clause(result, row)}."


def _details(result: Power, rows: list[SizeRow]) -> list[str]:
    """Write a sentence for each condition, and for each contrast between two."""
    clauses: dict[str, list[str]] = {}
    for row in rows:
        clause = f"{_test_name(row)} takes {_size_in_words(result, row)}, {_effect_clause(result, row)}"
        clauses.setdefault(_condition_name(result, row), []).append(clause)
    return [f"{condition}: {'; '.join(own)}." for condition, own in clauses.items()]


def _condition_name(result: Power, row: SizeRow) -> str:
    names = titles(result.designs)
    contrasts = {
        f"{first} vs {second}": f"{names[first]} against {names[second]}" for first in names for second in names
    }
    return (contrasts | names)[row["design"]]


def _test_name(row: SizeRow) -> str:
    if row["family"] == PLANNED:
        return f"“{row['item']}”"
    if row["family"] == BETWEEN:
        return "the contrast"
    return row["item"]


def _size_in_words(result: Power, row: SizeRow, unit: str = "") -> str:
    tried = result.settings["participants"]

    def written(size: Any) -> str:
        if pd.isna(size):
            return f"more than {tried[-1]:,}"
        if size == tried[0]:
            return f"at most {size:,}"
        return f"{size:,}"

    uncorrected = written(row["participants"])
    corrected = written(row["participants_holm"])
    if corrected == uncorrected:
        return f"{uncorrected}{unit}"
    return f"{uncorrected}{unit} ({corrected} after correction)"


def _effect_clause(result: Power, row: SizeRow) -> str:
    """Give the effect, and say if it goes against the prediction, since a two-sided test has power for that too."""
    effect = row["effect"]
    if pd.isna(effect):
        return "as too few responses count"
    difference = f"with a difference of {share(effect)}"
    if row["family"] == BETWEEN:
        return difference
    if row["family"] != PLANNED:
        design = next(design for design in result.designs if design.name == row["design"])
        return f"with a {design.roles.rare} share of {share(effect)}"
    text = f"with a share of {share(effect)} against {share(row['null'])}" if row["null"] else difference
    if effect < row["null"] - _ROUNDING:
        text += ", which is the opposite of what the design predicts"
    return text


def _about_people(result: Power) -> list[str]:
    """Say how many people the rule drops, and warn if a pilot's people repeat themselves less than real ones."""
    settings = result.settings
    sentences = []
    if settings["exclusion"]["min_accuracy"]:
        names = titles(result.designs)
        losses = [f"{percent(row['excluded'])} in {names[row['design']]}" for row in result.people.to_dict("records")]
        text = f"These sizes allow for the exclusion rule, which drops {listed(losses)}."
        if not settings["pilot"]:
            text += " That is this model’s accuracy, and only a pilot can tell your people’s."
        sentences.append(text)
    lowest = min(result.people["correlation"].dropna(), default=1)
    if settings["pilot"] and not settings["correlation"] and lowest < REAL_CORRELATION / 2:
        sentences.append(
            f"These people’s repeated responses correlate by as little as {share(lowest)}. If your pilot’s are more "
            f"alike, power is overstated: {argument('correlation', REAL_CORRELATION)} makes them as alike as in "
            "published data."
        )
    return sentences


def _other_pictures(result: Power, main_family: str | None) -> list[Picture]:
    curves = result.power
    pictures = []
    items = curves.loc[~curves["family"].isin([PLANNED, BETWEEN])]
    if main_family and len(items):
        caption = "Power for every test item, before correction, with 95% Monte Carlo intervals."
        pictures.append(_curves_picture(result, "power_items", items, caption, height=3.7))
    contrasts = curves.loc[curves["family"] == BETWEEN]
    if len(contrasts):
        figure, (ax,) = figures.panels([""], height=3.6, width=6.5)
        figures.plot_power(ax, contrasts, result.settings["target"], by="design")
        caption = "Power for the contrasts between conditions, on the conflict items."
        pictures.append(Picture("power_contrasts", figures.legend(figure), caption))
    return pictures


def _curves_picture(result: Power, name: str, curves: pd.DataFrame, caption: str, height: float) -> Picture:
    """Draw a panel for each condition. If they all have the same tests, one legend serves them all."""
    names = titles(result.designs)
    conditions = list(dict.fromkeys(curves["design"]))
    headings = [names.get(condition) or condition for condition in conditions]
    figure, axes = figures.panels(headings, height=height, width=9 if len(conditions) > 1 else 6)
    for ax, condition in zip(axes, conditions, strict=True):
        figures.plot_power(ax, curves.loc[curves["design"] == condition], result.settings["target"])
    lists_of_tests = {tuple(rows["item"]) for _, rows in curves.groupby("design")}
    if len(lists_of_tests) == 1:
        return Picture(name, figures.legend(figure), caption)
    for ax in axes:
        ax.legend(frameon=False, fontsize=8)
    return Picture(name, figure, caption)


def _tables(result: Power) -> list[str | ReportTable]:
    settings = result.settings
    sizes = settings["participants"]
    method = (
        f"Each of {settings['studies']:,} simulated studies went through the tests and exclusions of ibre analyse, at "
        f"{listed(sizes)} participants a design, counted before exclusions. {how_people_differ(settings)}"
    )
    caption = (
        f"Participants for {percent(settings['target'])} power. A dash means more than {sizes[-1]}. The smallest size "
        "tried stands for that or fewer."
    )
    return [
        method,
        extension_note([result.model], result.designs),
        ReportTable(caption, result.sample_sizes, _SIZE_COLUMNS, by="design"),
        ReportTable("The simulated people.", result.people, _PEOPLE_COLUMNS),
    ]
