"""Each measure of a comparison, the statistics of training, and the table of analysed trials, against plain pandas."""

import io

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import analyse, write_report
from ibre.analysis.report.page import report_of
from ibre.experiment import Design, schedule
from ibre.experiment.tables.tabular import csv_text
from scipy import stats

TRAINING = {
    "name": "training",
    "blocks": 3,
    "outcomes": ["x", "y", "z"],
    "items": [
        {"cues": "A", "outcome": "x", "count": 4, "factors": {"validity": "low"}},
        {"cues": "A", "outcome": "y", "factors": {"validity": "low"}},
        {"cues": "B", "outcome": "y", "count": 5, "factors": {"validity": "high"}},
    ],
}
TEST = {"name": "test", "blocks": 6, "items": [{"cues": cue} for cue in ("A", "B", "C", "A+B")]}


def design(*phases, **keys):
    stated = {"name": "d", "cues": ["A", "B", "C"], "outcomes": ["x", "y", "z"], "display": {"kind": "words"}}
    return Design.model_validate(stated | {"phases": list(phases)} | keys)


def guessing(design, people=12):
    """Give people random choices, ratings, times and confidence."""
    rng = np.random.default_rng(0)
    trials = schedule(design, participants=people)
    trials["response"] = rng.choice(design.outcomes, len(trials))
    trials["rt_ms"] = rng.lognormal(7, 0.4, len(trials)).round(1)
    trials["confidence"] = rng.integers(1, 6, len(trials))
    if design.has_ratings:
        is_rated = trials["rated"] != ""
        trials["response"] = trials["response"].mask(is_rated, "")
        trials["confidence"] = trials["confidence"].mask(is_rated)
        trials["rating"] = np.where(is_rated, rng.integers(0, 101, len(trials)), np.nan)
    return trials


def perfect(design, people=4):
    trials = schedule(design, participants=people)
    return trials.assign(response=trials["item"].map({"A": "x", "B": "y"}).fillna("z"))


def by_person(trials, column, where, average="mean"):
    return trials.query("phase == 'test'").query(where).groupby("participant")[column].agg(average)


def compared(comparison, test=TEST):
    """Give random trials of a design that has one comparison, and the comparison's row of results."""
    trials = guessing(design(TRAINING, test, comparisons=[{"name": "c"} | comparison]))
    return trials, analyse(trials).comparisons.iloc[0]


def test_a_rating_is_tested_against_the_middle_of_its_scale():
    trials, row = compared({"item": "A"}, TEST | {"rate": {"outcome": "x"}})
    assert row["t"] == pytest.approx(stats.ttest_1samp(by_person(trials, "rating", "item == 'A'"), 50).statistic)


def test_one_outcomes_rating_can_be_set_against_anothers():
    trials, row = compared({"item": "A+B", "choice": "x", "against": "y"}, TEST | {"rate": {}})
    x, y = (by_person(trials, "rating", f"item == 'A+B' and rated == '{outcome}'") for outcome in "xy")
    assert row["t"] == pytest.approx(stats.ttest_rel(x, y).statistic)
    assert row["responses_counted"] == 1


@pytest.mark.parametrize(("measure", "average"), [("rt_ms", "median"), ("confidence", "mean")])
def test_times_and_confidence_are_compared_within_participants(measure, average):
    trials, row = compared({"item": "A", "measure": measure, "versus": {"item": "B"}})
    a, b = (by_person(trials, measure, f"item == '{item}'", average) for item in "AB")
    assert row["t"] == pytest.approx(stats.ttest_rel(a, b).statistic)


@pytest.mark.parametrize(("against", "signs"), [("y", {"x": 1, "y": -1}), (["y", "z"], {"x": 1, "y": -0.5, "z": -0.5})])
def test_a_choice_weighted_by_confidence_is_zero_for_a_guesser(against, signs):
    trials, row = compared({"item": "A+B", "measure": "weighted_choice", "choice": "x", "against": against})
    trials["weighted"] = trials["response"].map(signs) * trials["confidence"]
    expected = stats.ttest_1samp(by_person(trials, "weighted", "item == 'A+B'"), 0)
    assert row["t"] == pytest.approx(expected.statistic)


def test_a_measure_that_the_data_lack_is_said_to_be_missing():
    comparison = {"name": "c", "item": "A", "measure": "confidence", "versus": {"item": "B"}}
    trials = guessing(design(TRAINING, TEST, comparisons=[comparison])).drop(columns="confidence")
    assert "hold no confidence" in analyse(trials).comparisons["note"].item()


def test_a_difference_of_differences_within_participants():
    other = {"item": "C", "versus": {"item": "A+B"}}
    comparison = {"item": "A", "versus": {"item": "B"}, "versus_difference": other}
    trials, row = compared(comparison, TEST | {"rate": {"outcome": "x"}})
    a, b, c, d = (by_person(trials, "rating", f"item == '{item}'") for item in ("A", "B", "C", "A+B"))
    assert row["t"] == pytest.approx(stats.ttest_rel(a - b, c - d).statistic)


def test_a_difference_of_differences_between_groups():
    comparison = {"name": "c", "item": "A", "condition": "few", "versus": {"item": "B"}}
    comparison["versus_difference"] = {"condition": "many"}
    trials = guessing(design(TRAINING, TEST | {"rate": {"outcome": "x"}}, comparisons=[comparison]))
    trials["group"] = np.where(trials["participant"].astype(int) <= 4, "few", "many")
    differences = []
    for group in ("few", "many"):
        a, b = (by_person(trials, "rating", f"item == '{item}' and group == '{group}'") for item in "AB")
        differences.append(a - b)
    expected = stats.ttest_ind(*differences, equal_var=False)
    row = analyse(trials).comparisons.iloc[0]
    assert row["t"] == pytest.approx(expected.statistic)
    assert row["p"] == pytest.approx(expected.pvalue)


def test_ratings_are_no_missing_choices_and_have_a_curve_where_they_get_feedback():
    trials = guessing(design(TRAINING | {"rate": {}}))
    analysis = analyse(trials)
    assert analysis.missing_responses["missing"].sum() == 0
    expected = trials.groupby(["item", "rated", "block"])["rating"].mean()
    found = analysis.rating_curves.set_index(["item", "rated", "block"])["rating"].sort_index()
    np.testing.assert_allclose(found, expected)
    report = report_of(analysis)
    assert "rating_curves_1" in [picture.name for picture in report.pictures]
    assert "where the design has" not in " ".join(report.cautions)


def test_a_perfect_learner_is_always_correct_under_probabilistic_feedback():
    comparison = {"name": "c", "item": ["A", "B"], "measure": "accuracy"}
    analysis = analyse(perfect(design(TRAINING, comparisons=[comparison])))
    assert analysis.comparisons["estimate"].item() == 1
    assert set(analysis.learning_curves["accuracy"]) == {1}
    assert set(analysis.participants["training_accuracy"]) == {1}
    assert set(analysis.analysed_trials["accuracy"]) == {1}
    assert list(analysis.learning_curves.query("outcome == 'x'")["matches_feedback"]) == pytest.approx([0.8] * 3)
    assert "matched the feedback was .90" in report_of(analysis).files["results.txt"]


def test_a_design_with_no_test_opens_with_its_learning(tmp_path):
    report = write_report(tmp_path, analyse(perfect(design(TRAINING))))
    assert report.findings[0] == "In their last block of training, participants were 100% correct."
    assert report.opening.name == "learning"


def test_a_test_that_gives_feedback_has_a_curve_too():
    curves = analyse(perfect(design(TRAINING, TRAINING | {"name": "test"}))).learning_curves
    assert list(curves["phase"].unique()) == ["training", "test"]


def test_curves_are_split_by_a_factor_and_groups_share_a_panel():
    trials = guessing(design(TRAINING))
    trials["group"] = np.where(trials["participant"].astype(int) % 2, "odd", "even")
    trials["right"] = trials["response"] == trials["item"].map({"A": "x", "B": "y"})
    analysis = analyse(trials)
    curve = analysis.learning_by_factor.query("design == 'd (odd)' and factor == 'validity' and level == 'low'")
    expected = trials.query("group == 'odd' and item == 'A'").groupby("block")["right"].mean()
    np.testing.assert_allclose(curve["accuracy"], expected)
    panel = report_of(analysis).pictures[-1].figure.axes[0]
    assert panel.get_title() == "validity: low"
    assert sorted(panel.get_legend_handles_labels()[1]) == ["Group even", "Group odd"]


def test_training_is_tested_on_each_persons_own_first_and_last_block():
    trials = guessing(design(TRAINING))
    trials = trials[(trials["participant"].astype(int) % 2 == 0) | (trials["block"] < 3)]
    right = trials["response"] == trials["item"].map({"A": "x", "B": "y"})
    blocks = right.groupby([trials["participant"], trials["block"]]).mean().groupby("participant")
    tests = analyse(trials).training_tests.set_index("test")["t"]
    assert tests["last block against chance"] == pytest.approx(stats.ttest_1samp(blocks.last(), 1 / 3).statistic)
    assert tests["last block minus first"] == pytest.approx(stats.ttest_rel(blocks.last(), blocks.first()).statistic)


def test_the_analysed_trials_give_back_the_scores_and_leave_out_the_excluded(tmp_path):
    rng = np.random.default_rng(0)
    trials = schedule("ibre-basic", participants=6)
    trials["response"] = [taught or rng.choice(["C", "R", ""]) for taught in trials["correct"]]
    analysis = analyse(trials, participants={"3": "asleep"})
    written = pd.read_csv(io.StringIO(csv_text(report_of(analysis).tables["analysed_trials"])))
    assert set(written["participant"]) == {1, 2, 4, 5, 6}
    shares = written.query("type == 'PC+PR'").groupby("participant")["chose_rare"].mean()
    np.testing.assert_allclose(shares, analysis.participant_scores.query("item == 'PC+PR'")["rare_share"])


def test_a_level_that_looks_like_a_formula_stays_text_in_the_analysed_trials():
    items = [{"cues": "A", "outcome": "x", "factors": {"response": '=1+1, "a"'}}, {"cues": "B", "outcome": "y"}]
    table = analyse(
        guessing(design(TRAINING | {"name": "träning", "items": items}, TEST | {"rate": {}}))
    ).analysed_trials
    written = pd.read_csv(io.StringIO(csv_text(table)))
    assert set(written["response_factor"].dropna()) == {'\'=1+1, "a"'}


@pytest.mark.parametrize("columns", [slice(None), slice(1), slice(2, 3)])
def test_a_table_is_written_as_pandas_writes_it(columns):
    table = pd.DataFrame(
        {
            "text": ["a,b", 'say "so"', "two\nlines", "", None],
            "mixed": pd.Series([1, 1.0, True, -2, None], dtype=object),
            "float": [0.1 + 0.2, -1e-7, np.inf, 1e22, np.nan],
            "single": np.array([0.1, 0.1, 2, 3, np.nan], np.float32),
            "count": pd.array([1, -2, 1, 0, None], dtype="Int8"),
            "flag": [True, False, True, True, False],
            "level": pd.Categorical(["é", "b", "é", None, "b"]),
        }
    ).iloc[:, columns]
    assert csv_text(table) == table.to_csv(index=False, lineterminator="\n")


def test_a_range_of_blocks_takes_in_both_its_ends():
    trials, row = compared({"item": "A", "choice": "x", "blocks": [2, 4]})
    trials["chose"] = trials["response"] == "x"
    assert row["sd"] == pytest.approx(by_person(trials, "chose", "item == 'A' and 2 <= block <= 4").std())


@pytest.mark.parametrize(("missing", "expected"), [("omit", 1), ("keep", 0.5)])
def test_a_trial_with_no_response_lowers_accuracy_only_if_the_rule_keeps_it(missing, expected):
    anova = {"name": "a", "phase": "training", "measure": "accuracy", "within": "block"}
    trials = perfect(design(TRAINING, anovas=[anova]))
    trials.loc[trials["item"] == "B", "response"] = ""
    analysis = analyse(trials, missing=missing)
    assert analysis.training["accuracy"].item() == expected
    assert set(analysis.anova_means["mean"]) == {expected}


def test_the_tenth_block_of_an_anova_comes_after_the_ninth():
    anova = {"name": "a", "phase": "training", "measure": "accuracy", "within": "block"}
    means = analyse(perfect(design(TRAINING | {"blocks": 10}, anovas=[anova]))).anova_means
    assert means["levels"].tolist() == [f"block = {block}" for block in range(1, 11)]
