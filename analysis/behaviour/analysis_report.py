"""The report of `analyse`: what it holds, and in what order."""

from ...experiment import Dataset
from ..published.printed_results import Published
from ..report.apa import listed
from ..report.data_summary import data_cautions, data_subtitle
from ..report.page import Report, Section, report_of
from ..report.privacy import rule_settings, with_private_folder
from . import analysis_figures
from .analysis import Analysis
from .analysis_sentences import findings, pooled_findings, results_sentences
from .analysis_tables import other_measures, participant_tests, pooled_tests
from .condition_labels import Conditions, conditions_of
from .method_section import method
from .phase_summaries import departures, summarise_phases
from .who_is_counted import concern_sentences, count_concerns, left_out_table, who_is_counted


@report_of.register
def analysis_report(analysis: Analysis) -> Report:
    """Build the report of `analyse`."""
    if isinstance(analysis.data, Published):
        return _report_of_published_counts(analysis, analysis.data)
    return _report_of_trials(analysis, analysis.data)


def _report_of_trials(analysis: Analysis, data: Dataset) -> Report:
    conditions = conditions_of(data)
    summaries = {sample.name: summarise_phases(sample) for sample in data.samples}
    cautions = [*data_cautions(data), *_role_cautions(conditions)]
    for sample in data.samples:
        cautions += departures(sample, summaries[sample.name])

    headline, details = findings(analysis, conditions)
    concern_counts = count_concerns(analysis, data)
    method_paragraphs = method(analysis, conditions, summaries)
    results_paragraphs = results_sentences(analysis, conditions)
    draft = "\n\n".join(["Method", *method_paragraphs, "Results", *results_paragraphs]) + "\n"

    choice_pictures = [*analysis_figures.shares(analysis, conditions), analysis_figures.transfer(analysis, conditions)]
    opening = analysis_figures.opening(analysis, conditions)
    if opening is None:
        opening = choice_pictures.pop(0)

    tables = analysis.tables()
    if data.left_out:
        tables["left_out"] = left_out_table(data)

    return Report(
        command="analyse",
        title=_title(conditions),
        subtitle=data_subtitle(data),
        findings=[*headline, *details, *concern_sentences(analysis, concern_counts)],
        sections=[
            Section("Choices at test", choice_pictures),
            Section("Learning", analysis_figures.learning(analysis, conditions)),
            participant_tests(analysis),
            pooled_tests(analysis),
            other_measures(analysis),
            who_is_counted(analysis, data, concern_counts),
            Section("For the paper: Method", method_paragraphs),
            Section("For the paper: Results", results_paragraphs),
        ],
        tables=with_private_folder(tables),
        settings={"exclusion": rule_settings(analysis.rule)},
        cautions=cautions,
        files={"results.txt": draft},
        opening=opening,
        lead=len(headline),
    )


def _report_of_published_counts(analysis: Analysis, data: Published) -> Report:
    conditions = conditions_of(data)
    headline, details = pooled_findings(analysis, conditions)
    return Report(
        command="analyse",
        title=_title(conditions),
        subtitle=data_subtitle(data),
        findings=[*headline, *details],
        sections=[pooled_tests(analysis)],
        tables=analysis.tables(),
        settings={"exclusion": rule_settings(analysis.rule)},
        cautions=_role_cautions(conditions),
        opening=analysis_figures.transfer(analysis, conditions),
        lead=len(headline),
    )


def _role_cautions(conditions: Conditions) -> list[str]:
    return [condition.caution() for condition in conditions.values() if condition.caution()]


def _title(conditions: Conditions) -> str:
    """Name the inverse base-rate effect only if every condition can show it. Otherwise name the designs."""
    if all(condition.tests_base_rates and condition.structure.of_kind("conflict") for condition in conditions.values()):
        return "The inverse base-rate effect"
    titles = [condition.design.title or condition.design.name for condition in conditions.values()]
    return listed(dict.fromkeys(titles))
