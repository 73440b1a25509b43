"""The tables of tests and measures in the report of `analyse`."""

import pandas as pd

from ..report.apa import bayes_factor, degrees, interval_columns, p_value, percent, share, test_columns, two, whole
from ..report.figures import transfer_roles
from ..report.page import ReportTable, Section
from .analysis import Analysis
from .measures import PROPORTION_CORRECT
from .pooled import BETWEEN_ALL
from .training_sentences import has_probabilistic_feedback

TEST_TERMS = (
    "CI is the confidence interval, and d is Cohen’s. Holm p is corrected for the number of tests. BF10 is the Bayes "
    "factor: how many times as likely the data are with an effect as without one."
)


def item_test_tables(analysis: Analysis) -> list[ReportTable]:
    """Make the tables of the tests on test items that take the participant as the unit."""
    choice_tests = analysis.choice_tests
    conflict_tests = choice_tests.loc[choice_tests["family"] == "conflict"]
    items = ReportTable(
        "Each item’s share, tested against .5. It is the share of the second of the two sides that the item compares. "
        f"{TEST_TERMS} Holm’s correction runs over the conflict items of all conditions, and over each condition’s "
        "other items.",
        choice_tests,
        {
            "Item": "item",
            "Sides": "comparison",
            "Responses counted": ("responses_counted", percent),
            **test_columns("Share", "rare_share"),
        },
        by="design",
    )
    priors = ReportTable(
        "BF10 on the conflict items under narrower and wider priors.",
        conflict_tests.dropna(subset="bf10"),
        {
            "Item": "item",
            "Scale .5": ("bf10_narrow", bayes_factor),
            "Scale .707": ("bf10", bayes_factor),
            "Scale 1": ("bf10_wide", bayes_factor),
            "Scale 1.41": ("bf10_ultrawide", bayes_factor),
        },
        by="design",
    )
    contrasts = ReportTable(
        "Differences in the share on conflict items, first minus second. Holm’s correction runs within each group.",
        analysis.contrasts,
        {"Conditions": "design", "Items": "item", **test_columns("Difference", "difference")},
        by="family",
    )
    omnibus = ReportTable(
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
    )
    return [items, contrasts, omnibus, priors]


def training_tables(analysis: Analysis) -> list[ReportTable]:
    """Make the tables of accuracy in training, and of its tests."""
    caption = "Accuracy in training. The first and last blocks are each participant’s own."
    columns = {
        "Phase": "phase",
        "N": ("participants", whole),
        PROPORTION_CORRECT.label: ("accuracy", share),
        "SD": ("accuracy_sd", share),
        "First block": ("first_block", share),
        "Last block": ("last_block", share),
        "Mean blocks": ("blocks", degrees),
    }
    if has_probabilistic_feedback(analysis):
        caption += (
            " Correct means the item’s likeliest outcome. The last column counts the trial’s own feedback instead."
        )
        columns["Matched the feedback"] = ("matches_feedback", share)
    tests = ReportTable(
        f"Tests of accuracy in training, which are corrected together. {TEST_TERMS}",
        analysis.training_tests,
        {"Phase": "phase", "Test": "test", **test_columns("Estimate", "estimate")},
        by="design",
    )
    return [ReportTable(caption, analysis.training, columns, by="design"), tests]


def rating_table(analysis: Analysis) -> ReportTable:
    """Make the table of each item type's mean rating."""
    columns = {"Phase": "phase", "Item": "item", "Outcome rated": "rated", "N": ("participants", whole)}
    columns |= {"Rating": ("rating", two), "SD": ("sd", two), **interval_columns(two)}
    return ReportTable("The mean of participants’ ratings of each item type.", analysis.ratings, columns, by="design")


def pooled_tests(analysis: Analysis) -> Section:
    """Make the section on all responses pooled over participants."""
    role_columns = {role: (role, share) for role in transfer_roles(analysis.transfer)}
    shares = ReportTable(
        "Shares of test responses.",
        analysis.transfer,
        {"Item": "item", **role_columns, "Responses": ("responses", whole), "No response": ("missing", whole)},
        by="design",
    )
    chi_squares = ReportTable(
        "Chi-square tests on pooled responses, with Yates’s correction for single items. They count one "
        "person’s responses as independent, which makes p too small.",
        _chi_squares_beside_participant_tests(analysis),
        {
            "Item": "item",
            "Sides": "comparison",
            "Responses": ("n", whole),
            "df": ("df", whole),
            "χ²": ("chi2", two),
            "p": ("p", p_value),
            "p over participants": ("participant_p", p_value),
            "Note": "note",
        },
        by="design",
    )
    return Section("Pooled responses", [shares, chi_squares])


def _chi_squares_beside_participant_tests(analysis: Analysis) -> pd.DataFrame:
    """Give each chi-square the p of the matching test over participants, as the column participant_p."""
    if analysis.choice_tests.empty:
        return analysis.chi_square
    omnibus = analysis.omnibus.assign(design=BETWEEN_ALL)
    tests = pd.concat([analysis.choice_tests, analysis.contrasts, omnibus])
    p_values = tests.loc[:, ["design", "item", "p"]].rename(columns={"p": "participant_p"})
    return analysis.chi_square.merge(p_values, how="left")


def other_measures(analysis: Analysis) -> Section:
    """Make the section on accuracy at test, response times and confidence."""
    accuracy = ReportTable(
        "Accuracy at test for the cue of each side alone.",
        analysis.predictor_accuracy,
        {
            "Items": "item",
            "First": ("common_accuracy", share),
            "Second": ("rare_accuracy", share),
            **test_columns("Difference", "difference"),
        },
        by="design",
    )
    times = ReportTable(
        "Response times: the mean of participants’ medians. Trials that were paused are left out.",
        analysis.response_times,
        {"Item": "item", "N": ("participants", whole), "ms": ("rt_ms", whole), **interval_columns(whole)},
        by="design",
    )
    time_tests = ReportTable(
        "Time for R minus C choices on conflict items, among those who made both.",
        analysis.response_time_tests,
        {"Item": "item", **test_columns("ms", "difference", whole)},
        by="design",
    )
    confidence = ReportTable(
        "Confidence: the mean of participants’ mean ratings.",
        analysis.confidence,
        {"Item": "item", "N": ("participants", whole), "Rating": ("confidence", two), **interval_columns(two)},
        by="design",
    )
    confidence_tests = ReportTable(
        "Confidence in R minus C choices on conflict items, among those who made both.",
        analysis.confidence_tests,
        {"Item": "item", **test_columns("Rating", "difference", two)},
        by="design",
    )
    return Section("Other measures", [accuracy, times, time_tests, confidence, confidence_tests])
