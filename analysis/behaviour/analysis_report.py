"""The report of `analyse`."""

from collections.abc import Mapping

import pandas as pd

from ...experiment import Dataset
from ..report.apa import (
    bayes_plain,
    data_cautions,
    data_subtitle,
    degrees,
    interval_columns,
    listed,
    p_value,
    people,
    percent,
    share,
    test_columns,
    two,
    whole,
)
from ..report.figures import transfer_roles
from ..report.page import Report, Section, Table, report_of
from . import analysis_figures as pictures
from .account import account, departures
from .analysis import Analysis
from .analysis_sentences import findings, pooled_findings, results_sentences
from .condition_labels import Condition, conditions_of
from .method_section import exclusion_sentence, method


@report_of.register
def analysis_report(analysis: Analysis) -> Report:
    data, conditions = analysis.data, conditions_of(analysis.data)
    tables, files = analysis.tables(), {}
    cautions = [*data_cautions(data), *filter(None, (each.caution() for each in conditions.values()))]
    opening, choices = None, [pictures.transfer(analysis, conditions)]
    if isinstance(data, Dataset):
        accounts = {sample.name: account(sample) for sample in data.samples}
        cautions += [text for sample in data.samples for text in departures(sample, accounts[sample.name])]
        headline, details = findings(analysis)
        details += _doubts(analysis)
        results, methods = results_sentences(analysis), method(analysis, conditions, accounts)
        files = {"results.txt": "\n\n".join(["Method", *methods, "Results", *results]) + "\n"}
        left_out = pd.DataFrame(data.left_out, columns=["participant", "reason"])
        tables |= {"left_out": left_out} if len(left_out) else {}
        opening, choices = pictures.opening(analysis, conditions), [*pictures.shares(analysis, conditions), *choices]
        sections = [
            Section("Learning", pictures.learning(analysis, conditions)),
            _participant_tests(analysis),
            _pooled_tests(analysis),
            _other_measures(analysis),
            _who_counts(analysis, left_out),
            Section("For the paper: Method", methods),
            Section("For the paper: Results", results),
        ]
    else:
        headline, details = pooled_findings(analysis)
        sections = [_pooled_tests(analysis)]
    opening = opening or choices.pop(0)
    return Report(
        "analyse",
        _title(conditions),
        data_subtitle(data),
        [*headline, *details],
        [Section("Choices at test", choices), *sections],
        tables,
        {"exclusion": analysis.rule.model_dump()},
        cautions,
        files,
        opening,
        len(headline),
    )


def _title(conditions: Mapping[str, Condition]) -> str:
    if all(each.tests_base_rates and each.structure.of_kind("conflict") for each in conditions.values()):
        return "The inverse base-rate effect"
    return listed(dict.fromkeys(each.design.title or each.design.name for each in conditions.values()))


def _doubts(analysis: Analysis) -> list[str]:
    everyone = analysis.participants
    doubted = everyone.loc[(everyone["concerns"] != "") & (everyone["excluded"] == "")]
    if doubted.empty:
        return []
    first = doubted.iloc[0]
    return [
        f"{people(len(doubted))} in the analysis may not have learned or done the task: {first['participant']} "
        f"{first['concerns']}{', and so on' * (len(doubted) > 1)}. See Who is counted."
    ]


def _participant_tests(analysis: Analysis) -> Section:
    tests = analysis.choice_tests
    conflict = tests.loc[tests["family"] == "conflict"]
    priors = {"Scale .5": "bf10_narrow", "Scale .707": "bf10", "Scale 1": "bf10_wide", "Scale 1.41": "bf10_ultrawide"}
    return Section(
        "Tests over participants",
        [
            Table(
                "The planned comparisons. The estimate is a share, or the difference of two. Holm’s correction runs "
                "over all of them.",
                analysis.comparisons,
                {"Comparison": "comparison", "Null": ("null", share)} | test_columns("Estimate", "estimate"),
                by="design",
            ),
            Table(
                "Each item’s share against .5. The share is that of the second side of the comparison. Holm’s "
                "correction runs over the conflict items of all conditions, and over each condition’s other items.",
                tests,
                {"Item": "item", "Comparison": "comparison", "Responses counted": ("responses_counted", percent)}
                | test_columns("Share", "rare_share"),
                by="design",
            ),
            Table(
                "BF10 on the conflict items under narrower and wider priors.",
                conflict.dropna(subset="bf10"),
                {"Item": "item"} | {heading: (name, bayes_plain) for heading, name in priors.items()},
                by="design",
            ),
            Table(
                "Differences in the share on conflict items, first minus second. Holm’s correction runs "
                "within each group.",
                analysis.contrasts,
                {"Conditions": "design", "Items": "item"} | test_columns("Difference", "difference"),
                by="family",
            ),
            Table(
                "Welch’s analysis of variance over all the conditions.",
                analysis.omnibus,
                {
                    "Items": "item",
                    "F": ("f", two),
                    "df1": ("df1", degrees),
                    "df2": ("df2", degrees),
                    "p": ("p", p_value),
                    "Note": "note",
                },
            ),
        ],
    )


def _pooled_tests(analysis: Analysis) -> Section:
    tests = analysis.chi_square
    if len(analysis.choice_tests):
        beside = pd.concat([analysis.choice_tests, analysis.contrasts, analysis.omnibus.assign(design="between all")])
        tests = tests.merge(beside.loc[:, ["design", "item", "p"]].rename(columns={"p": "participant_p"}), how="left")
    counts = {"Responses": ("responses", whole), "No response": ("missing", whole)}
    return Section(
        "Pooled responses",
        [
            Table(
                "Shares of test responses.",
                analysis.transfer,
                {"Item": "item"} | {role: (role, share) for role in transfer_roles(analysis.transfer)} | counts,
                by="design",
            ),
            Table(
                "Chi-square tests on pooled responses, with Yates’s correction for single items. They count one "
                "person’s responses as independent, which makes p too small.",
                tests,
                {
                    "Item": "item",
                    "Comparison": "comparison",
                    "Responses": ("n", whole),
                    "df": ("df", whole),
                    "χ²": ("chi2", two),
                    "p": ("p", p_value),
                    "p over participants": ("participant_p", p_value),
                    "Note": "note",
                },
                by="design",
            ),
        ],
    )


def _other_measures(analysis: Analysis) -> Section:
    accuracies = {"First": ("common_accuracy", share), "Second": ("rare_accuracy", share)}
    times = {"N": ("participants", whole), "ms": ("rt_ms", whole)} | interval_columns(whole)
    return Section(
        "Other measures",
        [
            Table(
                "Accuracy for each side’s predictor alone.",
                analysis.predictor_accuracy,
                {"Items": "item"} | accuracies | test_columns("Difference", "difference"),
                by="design",
            ),
            Table(
                "Response times: the mean of participants’ medians. Trials that were paused are left out.",
                analysis.response_times,
                {"Item": "item"} | times,
                by="design",
            ),
            Table(
                "Time for R minus C choices on conflict items, among those who made both.",
                analysis.response_time_tests,
                {"Item": "item"} | test_columns("ms", "difference", whole),
                by="design",
            ),
            Table(
                "Confidence: the mean of participants’ mean ratings.",
                analysis.confidence,
                {"Item": "item", "N": ("participants", whole), "Rating": ("confidence", two)} | interval_columns(two),
                by="design",
            ),
            Table(
                "Confidence in R minus C choices on conflict items, among those who made both.",
                analysis.confidence_tests,
                {"Item": "item"} | test_columns("Rating", "difference", two),
                by="design",
            ),
        ],
    )


def _who_counts(analysis: Analysis, left_out: pd.DataFrame) -> Section:
    both, everyone = pd.DataFrame(), analysis.participants
    if len(analysis.exclusions):
        tests = {
            "With exclusions": (analysis.comparisons, analysis.choice_tests),
            "With everyone": (analysis.comparisons_everyone, analysis.choice_tests_everyone),
        }
        both = pd.concat(
            table.assign(sample=name)
            for name, (planned, items) in tests.items()
            for table in (
                planned.rename(columns={"comparison": "item"}),
                items.loc[items["family"] == "conflict"].rename(columns={"rare_share": "estimate"}),
            )
        )
    missing = {
        "Trials": ("trials", whole),
        "No response": ("missing", whole),
        "Participants affected": ("participants_affected", whole),
    }
    return Section(
        "Who is counted",
        [
            exclusion_sentence(analysis.rule, len(analysis.exclusions)),
            Table(
                "The main result with and without the exclusions.",
                both,
                {"Condition": "design", "Test": "item"} | test_columns("Estimate", "estimate"),
                by="sample",
            ),
            Table(
                "Excluded participants.",
                analysis.exclusions,
                {"Participant": "participant", "Condition": "design", "Reason": "reason"},
            ),
            Table(
                "Participants who may not have learned or done the task. Only the exclusion rule leaves anyone out.",
                everyone.loc[everyone["concerns"] != ""],
                {"Participant": "participant", "Concern": "concerns", "Excluded for": "excluded"},
            ),
            Table("Runs that are not analysed.", left_out, {"Participant": "participant", "Reason": "reason"}),
            Table(
                "Trials with no response, among the participants kept. They are "
                + ("counted in the denominators." if analysis.rule.missing == "keep" else "left out of all shares."),
                analysis.missing_responses,
                {"Condition": "design", "Phase": "phase"} | missing,
            ),
        ],
    )
