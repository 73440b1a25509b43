"""The report of `power`."""

from functools import partial

import pandas as pd

from ..behaviour.inference import NEAR_NULL, PAIRS_OF_CONDITIONS
from ..behaviour.plan_wording import planned_tests_table
from ..behaviour.planned import PLANNED
from ..fitting.fit_sentences import extension_note
from ..report import figures
from ..report.apa import listed, percent, share, two, whole
from ..report.data_summary import titles
from ..report.design_table import design_block
from ..report.page import Column, Picture, Report, ReportTable, Section, report_of
from .power import Power
from .power_anovas import ANOVA
from .power_sentences import (
    CONFLICT,
    cautions,
    condition_name,
    findings,
    has_all_built_in_people,
    main_families,
    main_rows,
    method,
    name_of_test,
)
from .power_tables import TEST_COLUMNS

MOST_PANELS = 12
"""The opening figure has a panel for each of at most this many tests."""
_WHAT_POWER_IS = (
    "Power is the share of simulated studies in which a test gave p < .05, here before Holm’s correction for "
    "multiple tests. The bands are 95% intervals for the simulation’s own error, and the dashed line is the target."
)

_SIZE_COLUMNS: dict[str, Column] = {
    "Test": "item",
    "People": "population",
    "Effect": ("effect", partial(share, places=3)),
    "Tested against": ("null", share),
    "Participants": ("participants", whole),
    "After Holm’s correction": ("participants_holm", whole),
    "To show no difference": ("participants_even", whole),
    "Why no N": "note",
}
_VERDICT_COLUMNS: dict[str, Column] = {
    "Participants": ("participants", whole),
    "Above": ("above", percent),
    "Below": ("below", percent),
    "No difference": ("even", percent),
    "Unclear": ("unclear", percent),
    "Untested": ("untested", percent),
}
_PEOPLE_COLUMNS: dict[str, Column] = {
    "Design": "design",
    "People": "population",
    "Correlation between repeats": ("correlation", share),
    "SD of one item’s ratings": ("rating_sd", two),
    "Excluded": ("excluded", percent),
}


@report_of.register
def power_report(result: Power) -> Report:
    """Lay out the report."""
    sections = [
        Section("Power curves", _other_pictures(result)),
        Section("Sample sizes", _size_tables(result)),
        Section("What the analysis would conclude", _verdict_tables(result)),
        Section("The design", _design_tables(result)),
    ]
    return Report(
        command="power",
        title="Power",
        subtitle=f"Simulated studies of {listed(design.name for design in result.designs)}",
        findings=findings(result),
        sections=sections,
        tables=result.tables(),
        settings=result.settings,
        cautions=cautions(result),
        opening=_opening_picture(result),
    )


def _design_tables(result: Power) -> list[ReportTable]:
    """Show each design as papers print it, and what its comparisons and ANOVAs ask."""
    columns = {"Test": "name", "What it asks": "question"}
    tests = ReportTable("The tests that the designs state.", planned_tests_table(result.designs), columns, by="design")
    return [*map(design_block, result.designs), tests]


def _opening_picture(result: Power) -> Picture:
    """Draw the main tests. With several populations, each test has a panel, and each population a curve."""
    if result.power_by_population.empty:
        caption = _WHAT_POWER_IS
        return _curves_picture(result, "power", main_rows(result, result.power), caption, height=3.2)
    by_test = main_rows(result, result.power_by_population).groupby(TEST_COLUMNS, sort=False)
    tests = [curves for _, curves in by_test][:MOST_PANELS]
    headings = [_test_title(result, curves) for curves in tests]
    figure, axes = figures.panels(headings, height=3.2, width=9 if len(tests) > 1 else 6)
    for ax, curves in zip(axes, tests, strict=True):
        figures.plot_power(ax, curves, result.settings["target"], by="population")
    caption = f"{_WHAT_POWER_IS} "
    if has_all_built_in_people(result):
        caption += "The tests are two-sided, so a population’s curve does not show the direction of its effect."
    else:
        caption += "The curve “pilot” allows for the fit’s uncertainty, and “pilot as fitted” does not."
    return Picture("power", figures.legend(figure), caption)


def _test_title(result: Power, rows: pd.DataFrame) -> str:
    """Name the one test that some rows are about, with its condition if there are several."""
    row = rows.iloc[0].to_dict()
    if len(result.designs) == 1:
        return name_of_test(row)
    return f"{name_of_test(row)} in {condition_name(result, row)}"


def _other_pictures(result: Power) -> list[Picture]:
    curves = result.power
    whose_curves = ""
    if has_all_built_in_people(result):
        whose_curves = " Each is under the population that needs the most participants for it."
    pictures = []
    items = curves.loc[~curves["family"].isin([PLANNED, ANOVA, PAIRS_OF_CONDITIONS])]
    if {PLANNED, ANOVA, CONFLICT}.intersection(main_families(result.sample_sizes)) and len(items):
        caption = "Power for every test item, before correction, with 95% Monte Carlo intervals."
        pictures.append(_curves_picture(result, "power_items", items, caption + whose_curves, height=3.7))
    contrasts = curves.loc[curves["family"] == PAIRS_OF_CONDITIONS]
    if len(contrasts):
        figure, (ax,) = figures.panels([""], height=3.6, width=6.5)
        figures.plot_power(ax, contrasts, result.settings["target"], by="design")
        caption = "Power for the contrasts between conditions, on the conflict items."
        pictures.append(Picture("power_contrasts", figures.legend(figure), caption + whose_curves))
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


def _size_tables(result: Power) -> list[str | ReportTable]:
    target = percent(result.settings["target"])
    caption = (
        f"Participants for {target} power. A dash means that none of the sizes up to "
        f"{result.settings['participants'][-1]:,} will do. The smallest size tried stands for that or fewer. "
        "The effect is a mean score or a mean difference, and for an ANOVA its generalised eta squared."
    )
    size_columns = dict(_SIZE_COLUMNS)
    people_columns = dict(_PEOPLE_COLUMNS)
    if has_all_built_in_people(result):
        caption += " Each is the largest of the three populations’, and the effect is that of the people named."
    else:
        del size_columns["People"]
        del people_columns["People"]
    each_caption = "The same under each population, for the main tests. sample_sizes_by_population.csv has them all."
    return [
        method(result),
        extension_note([result.model], result.designs),
        ReportTable(caption, result.sample_sizes, size_columns, by="design"),
        ReportTable(each_caption, main_rows(result, result.sample_sizes_by_population), _SIZE_COLUMNS, by="design"),
        ReportTable("The simulated people.", result.people, people_columns),
    ]


def _verdict_tables(result: Power) -> list[str | ReportTable]:
    if main_rows(result, result.verdicts).empty:
        return []
    explanation = (
        "These are the chances of each verdict of ibre analyse, after Holm’s correction. A planned comparison is "
        "supported when it comes out above its null value. “No difference” needs a 95% interval within "
        f"{percent(NEAR_NULL)} of the scale from that value, and a Bayes factor that favours it. "
        "verdicts.csv has every test."
    )
    blocks: list[str | ReportTable] = [explanation]
    by_population = "population" if has_all_built_in_people(result) else None
    for _, rows in main_rows(result, result.verdicts).groupby(TEST_COLUMNS, sort=False):
        ever_untested = rows["untested"].to_numpy().any()
        shown = rows if ever_untested else rows.drop(columns="untested")
        blocks.append(ReportTable(f"Verdicts on {_test_title(result, rows)}.", shown, _VERDICT_COLUMNS, by_population))
    return blocks
