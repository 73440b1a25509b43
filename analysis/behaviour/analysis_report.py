"""The report of `analyse`: what it holds, and in what order."""

from collections.abc import Sequence
from dataclasses import replace

from ...experiment import Dataset
from ..published.printed_results import Published
from ..report.apa import listed, mean_and_sd, people, two
from ..report.data_summary import data_cautions, data_subtitle
from ..report.page import Picture, Report, ReportTable, Section, report_of
from ..report.privacy import rule_settings, with_private_folder
from . import analysis_figures, curve_figures
from .analysis import Analysis
from .analysis_sentences import conflict_details, conflict_headline, conflict_verdicts, item_results, pooled_findings
from .analysis_tables import item_test_tables, other_measures, pooled_tests, rating_table, training_tables
from .condition_labels import Conditions, conditions_of
from .design_section import design_section
from .family_report import FamilyReport, family_reports
from .method_section import method
from .phase_summaries import departures, summarise_phases
from .plan_section import follows_changes, plan_cautions, plan_section
from .training_sentences import training_headline, training_results
from .who_is_counted import concern_sentences, count_concerns, left_out_table, who_is_counted

MOST_TITLES = 3
"""A report of more designs than this counts them in its title, and does not name them."""
MOST_RATINGS = 12
"""The Results list at most this many mean ratings. More are left to the table."""
_NOTHING_TO_TEST = "The design states no test, so this report describes the responses and concludes nothing."


@report_of.register
def analysis_report(analysis: Analysis) -> Report:
    """Build the report of `analyse`."""
    if isinstance(analysis.data, Published):
        return _report_of_published_counts(analysis, analysis.data)
    return _report_of_trials(analysis, analysis.data)


def _report_of_trials(analysis: Analysis, data: Dataset) -> Report:
    conditions = conditions_of(data)
    families = family_reports(analysis, conditions)
    summaries = {sample.name: summarise_phases(sample) for sample in data.samples}
    concern_counts = count_concerns(analysis, data)
    changed_with_everyone = _changed_with_everyone(analysis, conditions, families)

    cautions = [*plan_cautions(analysis), *data_cautions(data), *_role_cautions(conditions)]
    for sample in data.samples:
        cautions += departures(sample, summaries[sample.name])
    cautions += [caution for family in families for caution in family.cautions()]
    if changed_with_everyone:
        cautions.append(f"The exclusions matter. With everyone included, {listed(changed_with_everyone)}.")
    cautions += concern_sentences(analysis, concern_counts)

    headline = _headline(analysis, conditions, families)
    details = [paragraph for family in families for paragraph in family.details()]
    details += conflict_details(analysis, conditions)
    details += _left_out_details(analysis, data, conditions, conclusions_hold=not changed_with_everyone)

    method_paragraphs = method(analysis, conditions, summaries)
    results_paragraphs = _results(analysis, conditions, families)
    draft = "\n\n".join(["Method", *method_paragraphs, "Results", *results_paragraphs]) + "\n"
    opening, result_sections = _result_sections(analysis, conditions, families)

    sections = [
        design_section(conditions),
        *result_sections,
        Section("For the paper: Method", method_paragraphs),
        Section("For the paper: Results", results_paragraphs),
        plan_section(analysis),
        who_is_counted(analysis, data, concern_counts),
        other_measures(analysis),
        pooled_tests(analysis),
    ]
    if len(conditions) == 1:
        sections = [_without_condition_rows(section) for section in sections]
    else:
        sections = [_with_condition_headings(section, conditions) for section in sections]

    tables = analysis.tables()
    if data.left_out:
        tables["left_out"] = left_out_table(data)

    return Report(
        command="analyse",
        title=_title(conditions),
        subtitle=_subtitle(analysis),
        findings=[*headline, *details],
        sections=sections,
        tables=with_private_folder(tables),
        settings={"exclusion": rule_settings(analysis.rule)},
        cautions=cautions,
        files={"results.txt": draft},
        opening=opening,
        lead=len(headline),
    )


def _subtitle(analysis: Analysis) -> str:
    """Count the people who were analysed, and those of the planned tests too if they are not as many."""
    analysed = sum(map(len, analysis.samples))
    subtitle = data_subtitle(analysis.data, analysed)
    as_planned = sum(map(len, analysis.review.samples)) if analysis.review else analysed
    if as_planned != analysed:
        subtitle += f". The plan keeps {as_planned:,}."
    return subtitle


def _headline(analysis: Analysis, conditions: Conditions, families: Sequence[FamilyReport]) -> list[str]:
    """Give the verdicts on the design's tests and on the conflict items, or else say how well people learned."""
    routine = conflict_headline(analysis, conditions)
    if not families and not routine:
        routine = training_headline(analysis, conditions)
    if follows_changes(analysis):
        routine = [f"Exploratory, after changes to the plan: {paragraph}" for paragraph in routine]
    return [*(family.headline() for family in families), *routine] or [_NOTHING_TO_TEST]


def _changed_with_everyone(analysis: Analysis, conditions: Conditions, families: Sequence[FamilyReport]) -> list[str]:
    """Give a clause for each conclusion that would be different if nobody were excluded."""
    clauses = [clause for family in families for clause in family.changed_with_everyone()]
    with_exclusions = conflict_verdicts(analysis.choice_tests, conditions)
    with_everyone = conflict_verdicts(analysis.choice_tests_everyone, conditions)
    return clauses + [clause for clause in with_everyone if clause not in with_exclusions]


def _left_out_details(analysis: Analysis, data: Dataset, conditions: Conditions, conclusions_hold: bool) -> list[str]:
    details = []
    if len(analysis.exclusions):
        text = f"The exclusion rule left out {people(len(analysis.exclusions))}"
        analysed = {sample.name for sample in analysis.samples}
        emptied = [condition.title for name, condition in conditions.items() if name not in analysed]
        if emptied:
            text += f", which left nobody in {listed(emptied)}"
        text += "."
        if conclusions_hold:
            text += " With everyone included, the conclusions are the same."
        details.append(text)
    if data.left_out:
        details.append("Some runs are not analysed. The reasons are under Who is counted.")
    return details


def _results(analysis: Analysis, conditions: Conditions, families: Sequence[FamilyReport]) -> list[str]:
    """Draft a paper's Results: training, the design's own tests, and then every test item."""
    training = training_results(analysis, conditions)
    own_tests = [paragraph for family in families for paragraph in family.results()]
    items = [*_rating_results(analysis, conditions), *item_results(analysis, conditions)]
    if follows_changes(analysis) and (training or items):
        return [
            *own_tests,
            "The remaining results follow the changes to the plan, and are exploratory.",
            *training,
            *items,
        ]
    return [*training, *own_tests, *items]


def _rating_results(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write a paragraph with each item type's mean rating, for each condition, rated phase and outcome."""
    paragraphs = []
    for _, table in analysis.ratings.groupby(["design", "phase", "rated"], sort=False):
        rows = table.to_dict("records")
        if len(rows) > MOST_RATINGS:
            continue
        first = rows[0]
        where = f" in {conditions[first['design']].title}" if len(conditions) > 1 else ""
        means = [f"{row['item']}, {mean_and_sd(row['rating'], row['sd'], two)}" for row in rows]
        paragraphs.append(
            f"In the phase “{first['phase']}”{where}, the ratings of “{first['rated']}” were: {'; '.join(means)}."
        )
    return [f"Ratings. {' '.join(paragraphs)}"] if paragraphs else []


def _result_sections(
    analysis: Analysis, conditions: Conditions, families: Sequence[FamilyReport]
) -> tuple[Picture | None, list[Section]]:
    """Make the sections of figures and tables, and take the first figure out of them to open the report."""
    choices: list[Picture] = []
    if not families:
        choices += analysis_figures.conflict_items(analysis, conditions)
    choices += [*analysis_figures.shares(analysis, conditions), *analysis_figures.transfer(analysis, conditions)]
    sections = [
        *(family.section() for family in families),
        Section("Choices at test", [*choices, *item_test_tables(analysis)]),
        Section("Ratings", [*analysis_figures.ratings(analysis, conditions), rating_table(analysis)]),
        Section("Learning", [*curve_figures.learning(analysis, conditions), *training_tables(analysis)]),
    ]
    pictures = [block for section in sections for block in section.blocks if isinstance(block, Picture)]
    opening = pictures[0] if pictures else None
    for index, section in enumerate(sections):
        sections[index] = replace(section, blocks=[block for block in section.blocks if block is not opening])
    return opening, sections


def _without_condition_rows(section: Section) -> Section:
    """Drop the row that would name a report's only condition at the top of each table."""
    blocks = []
    for block in section.blocks:
        if isinstance(block, ReportTable) and block.by == "design" and len(block.groups()) == 1:
            block = replace(block, by=None)
        blocks.append(block)
    return replace(section, blocks=blocks)


def _with_condition_headings(section: Section, conditions: Conditions) -> Section:
    """Call each condition in a section's tables what the text and the figures call it. The CSV files keep its name."""
    headings = {name: condition.heading for name, condition in conditions.items()}

    def in_words(cell: str) -> str:
        return headings.get(cell) or " vs ".join(headings.get(name, name) for name in cell.split(" vs "))

    blocks = []
    for block in section.blocks:
        if isinstance(block, ReportTable) and "design" in block.data:
            names = block.data["design"].map(in_words, na_action="ignore")
            block = replace(block, data=block.data.assign(design=names))
        blocks.append(block)
    return replace(section, blocks=blocks)


def _report_of_published_counts(analysis: Analysis, data: Published) -> Report:
    conditions = conditions_of(data)
    headline, details = pooled_findings(analysis, conditions)
    return Report(
        command="analyse",
        title=_title(conditions),
        subtitle=data_subtitle(data),
        findings=[*headline, *details],
        sections=[design_section(conditions), _with_condition_headings(pooled_tests(analysis), conditions)],
        tables=analysis.tables(),
        settings={"exclusion": rule_settings(analysis.rule)},
        cautions=_role_cautions(conditions),
        opening=analysis_figures.transfer(analysis, conditions)[0],
        lead=len(headline),
    )


def _role_cautions(conditions: Conditions) -> list[str]:
    return [condition.caution() for condition in conditions.values() if condition.caution()]


def _title(conditions: Conditions) -> str:
    """Name the designs. A title claims no result."""
    titles = dict.fromkeys(condition.design.title or condition.design.name for condition in conditions.values())
    return listed(titles) if len(titles) <= MOST_TITLES else f"Results of {len(titles)} designs"
