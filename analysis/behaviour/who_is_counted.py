"""The part of the report of `analyse` that says who was analysed, who was not, and why. It names nobody."""

from collections import Counter

import pandas as pd

from ...experiment import Dataset
from ...experiment.design.comparisons import ACCURACY, CHOICE
from ...experiment.trials.quality import FASTEST_MS, concerns
from ..report.apa import listed, p_value, people, share, test_columns, two, whole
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
    counts = concern_counts.loc[concern_counts["analysed"] > 0]
    parts = []
    for concern, count in zip(counts["concern"], counts["analysed"], strict=True):
        subject = "they" if len(counts) == 1 else f"{count:,}"
        verb = "was" if subject == "1" else "were"
        parts.append(f"{subject} {verb} {concern}")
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
        _tests_with_and_without_exclusions(analysis),
        _anovas_with_and_without_exclusions(analysis),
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


def _tests_with_and_without_exclusions(analysis: Analysis) -> ReportTable:
    """Stack the comparisons and the conflict items, for the people who were kept and for everyone."""
    caption = "The main result with and without the exclusions."
    if analysis.exclusions.empty and analysis.comparisons_everyone.empty:
        return ReportTable(caption, pd.DataFrame(), {})
    versions = {
        "With exclusions": (analysis.comparisons, analysis.choice_tests),
        "With everyone": (analysis.comparisons_everyone, analysis.choice_tests_everyone),
    }
    parts = []
    for name, (comparisons, choice_tests) in versions.items():
        conflict_tests = choice_tests.loc[choice_tests["family"] == "conflict"]
        parts.append(comparisons.assign(item=_marked(comparisons, "comparison"), sample=name))
        parts.append(conflict_tests.rename(columns={"rare_share": "estimate"}).assign(sample=name))
    all_proportions = set(analysis.comparisons["measure"]) <= {CHOICE, ACCURACY, ""}
    estimates = test_columns("Estimate", "estimate", share if all_proportions else two)
    return ReportTable(caption, pd.concat(parts), {"Condition": "design", "Test": "item"} | estimates, by="sample")


def _anovas_with_and_without_exclusions(analysis: Analysis) -> ReportTable:
    caption = "The ANOVAs with and without the exclusions. Each p has the Greenhouse-Geisser correction."
    if analysis.anova_everyone.empty:
        return ReportTable(caption, pd.DataFrame(), {})
    versions = {"With exclusions": analysis.anova, "With everyone": analysis.anova_everyone}
    parts = [table.assign(anova=_marked(table, "anova"), sample=name) for name, table in versions.items()]
    columns = {
        "ANOVA": "anova",
        "Effect": "effect",
        "N": ("participants", whole),
        "F": ("f", two),
        "p": ("p_corrected", p_value),
    }
    return ReportTable(caption, pd.concat(parts), columns, by="sample")


def _marked(tests: pd.DataFrame, column: str) -> list[str]:
    """Give the names in a column of a table of tests, and say which of them are exploratory."""
    pairs = zip(tests[column], tests["family"], strict=True)
    return [f"{name} ({family})" if family == EXPLORATORY else name for name, family in pairs]


def _count_left_out(data: Dataset) -> pd.DataFrame:
    counts = Counter(left_out_kind(reason) for _, reason in data.left_out)
    return pd.DataFrame(sorted(counts.items()), columns=["reason", "runs"])


def _missing_responses(analysis: Analysis) -> ReportTable | str:
    if not analysis.missing_responses["missing"].to_numpy().any():
        return "Among the participants kept, every trial that asked for a response has one."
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
