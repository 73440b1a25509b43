"""The part of the report of `analyse` that says who was analysed, who was not, and why. It names nobody."""

from collections import Counter

import pandas as pd

from ...experiment import Dataset
from ...experiment.trials.quality import FASTEST_MS, concerns
from ..report.apa import listed, people, test_columns, whole
from ..report.page import ReportTable, Section
from ..report.privacy import left_out_kind, private_tables_sentence
from .analysis import Analysis
from .exclusions import count_exclusions
from .plan_section import exclusion_sentences
from .planned import EXPLORATORY

_CONCERNS = {
    "at chance": "not reliably above chance on trained items",
    "too fast": f"too fast to have seen the cues, with many responses under {FASTEST_MS} ms",
}


def left_out_table(data: Dataset) -> pd.DataFrame:
    """List the runs that are not analysed. The columns are participant and reason."""
    return pd.DataFrame(data.left_out, columns=["participant", "reason"])


def count_concerns(analysis: Analysis, data: Dataset) -> pd.DataFrame:
    """Count the people who may not have learned or done the task.

    There is a row for each kind of concern. The columns are concern, analysed and excluded.
    """
    excluded_ids = set(analysis.exclusions["participant"])
    analysed: Counter[str] = Counter()
    excluded: Counter[str] = Counter()
    for sample in data.samples:
        for concern in concerns(sample):
            counts = excluded if concern.participant in excluded_ids else analysed
            counts[concern.key] += 1
    rows = [(_CONCERNS.get(key, key), analysed[key], excluded[key]) for key in sorted(analysed + excluded)]
    return pd.DataFrame(rows, columns=["concern", "analysed", "excluded"])


def concern_sentences(analysis: Analysis, concern_counts: pd.DataFrame) -> list[str]:
    """Warn if anyone who was analysed may not have learned or done the task."""
    everyone = analysis.participants
    doubted = everyone.loc[(everyone["concerns"] != "") & (everyone["excluded"] == "")]
    if doubted.empty:
        return []
    parts = []
    for concern, count in zip(concern_counts["concern"], concern_counts["analysed"], strict=True):
        if count:
            verb = "was" if count == 1 else "were"
            parts.append(f"{people(count)} {verb} {concern}")
    opening = f"{people(len(doubted))} in the analysis may not have learned or done the task"
    return [f"{opening}: {listed(parts)}. See Who is counted."]


def who_is_counted(analysis: Analysis, data: Dataset, concern_counts: pd.DataFrame) -> Section:
    """Make the section that counts exclusions, concerns, other runs and missing responses."""
    tables = analysis.tables()
    if data.left_out:
        tables["left_out"] = left_out_table(data)
    blocks = [
        exclusion_sentences(analysis),
        private_tables_sentence(tables),
        ReportTable(
            "The main result with and without the exclusions.",
            _with_and_without_exclusions(analysis),
            {"Condition": "design", "Test": "item"} | test_columns("Estimate", "estimate"),
            by="sample",
        ),
        ReportTable(
            "Excluded participants.",
            count_exclusions(analysis.exclusions, data, analysis.rule),
            {"Condition": "design", "Reason": "reason", "Participants": ("participants", whole)},
        ),
        ReportTable(
            "Participants who may not have learned or done the task. Only the exclusion rule leaves anyone out.",
            concern_counts,
            {"Concern": "concern", "Analysed": ("analysed", whole), "Excluded": ("excluded", whole)},
        ),
        ReportTable(
            "Runs that are not analysed.", _count_left_out(data), {"Reason": "reason", "Runs": ("runs", whole)}
        ),
        _missing_responses(analysis),
    ]
    return Section("Who is counted", blocks)


def _with_and_without_exclusions(analysis: Analysis) -> pd.DataFrame:
    """Stack the comparisons and the conflict items, for the people who were kept and for everyone."""
    if analysis.exclusions.empty:
        return pd.DataFrame()
    versions = {
        "With exclusions": (analysis.comparisons, analysis.choice_tests),
        "With everyone": (analysis.comparisons_everyone, analysis.choice_tests_everyone),
    }
    parts = []
    for name, (comparisons, choice_tests) in versions.items():
        conflict_tests = choice_tests.loc[choice_tests["family"] == "conflict"]
        is_exploratory = comparisons["family"] == EXPLORATORY
        items = comparisons["comparison"].mask(is_exploratory, comparisons["comparison"] + " (exploratory)")
        parts.append(comparisons.assign(item=items, sample=name))
        parts.append(conflict_tests.rename(columns={"rare_share": "estimate"}).assign(sample=name))
    return pd.concat(parts)


def _count_left_out(data: Dataset) -> pd.DataFrame:
    counts = Counter(left_out_kind(reason) for _, reason in data.left_out)
    return pd.DataFrame(sorted(counts.items()), columns=["reason", "runs"])


def _missing_responses(analysis: Analysis) -> ReportTable:
    treatment = "counted in the denominators" if analysis.rule.missing == "keep" else "left out of all shares"
    return ReportTable(
        f"Trials with no response, among the participants kept. They are {treatment}.",
        analysis.missing_responses,
        {
            "Condition": "design",
            "Phase": "phase",
            "Trials": ("trials", whole),
            "No response": ("missing", whole),
            "Participants affected": ("participants_affected", whole),
        },
    )
