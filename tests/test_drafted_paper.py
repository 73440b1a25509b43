"""What the drafted Method, Results and preregistration say, as a reviewer would read them."""

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import analyse, draft_preregistration
from ibre.analysis.report.design_table import design_table
from ibre.analysis.report.page import ReportTable, report_of
from ibre.experiment import KALISH, init_study, schedule
from ibre.models import simulate
from test_anova import afex_trials, analysed
from test_measures import TEST, TRAINING, design, guessing

LEARNING = {"name": "learning", "phase": "training", "measure": "accuracy", "within": "block", "between": "design"}


def in_two_groups(stated):
    trials = guessing(stated)
    trials["group"] = np.where(trials["participant"].astype(int) <= 5, "old", "young")
    return trials


def draft_of(trials, **options):
    return report_of(analyse(trials, **options)).files["results.txt"]


@pytest.fixture(scope="module")
def draft():
    """The draft for two groups who learn one design, which has an ANOVA and no comparison."""
    stated = design(TRAINING, anovas=[LEARNING | {"between": "group"}])
    return draft_of(in_two_groups(stated), participants={"1": "asleep", "2": "asleep"})


def test_groups_who_had_the_same_trials_share_a_paragraph(draft):
    assert draft.count("There were 3 cues") == 1


def test_the_method_says_how_many_were_analysed_in_each_group(draft):
    assert "That left 10 participants: 3 in group old and 7 in group young." in draft


def test_the_method_explains_the_tests_of_training_and_the_follow_ups(draft):
    assert "The t tests were two-sided" in draft
    assert "Holm’s correction was applied within the tests of training." in draft
    assert "Welch-Satterthwaite" in draft


def test_the_method_speaks_of_chance_only_if_a_comparison_is_against_it():
    comparison = {"name": "c", "item": "A", "choice": "x", "versus": {"item": "B"}}
    method = draft_of(guessing(design(TRAINING, TEST, comparisons=[comparison]))).partition("Results")[0]
    assert "against chance" not in method


def test_a_rule_that_looks_at_a_whole_test_claims_no_last_blocks():
    trials = guessing(design(TRAINING, TEST | {"name": "recall"}))
    text = draft_of(trials, min_overall_accuracy=0.01, accuracy_on="recall")
    assert "over all trained items in the phase “recall”. This excluded nobody." in text


def test_the_table_of_follow_ups_names_effects_as_the_table_of_the_anova_does():
    report = report_of(analysed(afex_trials().assign(design="d1"), between=["group"]))
    tables = [block for section in report.sections for block in section.blocks if isinstance(block, ReportTable)]
    (follow_ups,) = [table for table in tables if table.caption.startswith("Follow-up")]
    assert "group × role" in dict(follow_ups.groups())


def test_the_design_table_gives_the_types_of_training_items():
    items = [{"cues": "A", "outcome": "x", "type": "predictive"}, {"cues": "B", "outcome": "y"}]
    table = design_table(design(TRAINING | {"items": items}))
    assert table.iloc[:, 0].tolist() == ["predictive: A → x", "B → y"]


def test_a_comparison_with_a_group_that_is_all_excluded_is_still_listed():
    comparison = {"name": "c", "item": "A", "choice": "x", "versus": {"condition": "young"}}
    trials = in_two_groups(design(TRAINING, TEST, comparisons=[comparison]))
    analysis = analyse(trials, participants=dict.fromkeys("12345", "asleep"))
    assert analysis.comparisons["verdict"].tolist() == ["untested"]
    assert "besides young" in analysis.comparisons["note"].item()


@pytest.mark.parametrize(("second_item", "rows"), [("A", 1), ("a", 1), ("B", 2)])
def test_two_designs_share_a_comparison_only_if_it_has_the_same_scores(second_item, rows):
    shared = {"name": "c", "choice": "x", "condition": "one", "versus": {"condition": "two"}}
    one = design(TRAINING, TEST, name="one", comparisons=[shared | {"item": "A"}])
    two = design(TRAINING, TEST, name="two", comparisons=[shared | {"item": second_item}])
    others = guessing(two)
    trials = pd.concat([guessing(one), others.assign(participant="b" + others["participant"])])
    assert len(analyse(trials, designs=[one, two]).comparisons) == rows


def test_a_preregistration_lists_a_test_between_designs_once_and_explains_its_brackets(tmp_path):
    between = {"name": "better", "item": "A", "choice": "x", "condition": "one", "versus": {"condition": "two"}}
    within = {"name": "learned", "item": "A", "choice": "x"}
    designs = [
        design(TRAINING, TEST, name=name, comparisons=[between, within], anovas=[LEARNING]) for name in ("one", "two")
    ]
    draft = draft_preregistration(init_study(tmp_path / "study", designs))
    analyses = " ".join(draft.answers["5. Analyses"])
    assert analyses.count("“better”") == 1
    assert analyses.count("“learning”") == 1
    assert analyses.count("“learned”") == 2
    assert "Square brackets give an item’s level of validity." in draft.text


def test_a_condition_whose_conflict_items_disagree_has_a_sentence_of_its_own():
    trials = schedule("kalish2001-exp1", participants=36)
    person = trials["participant"].astype(int)
    trials["group"] = np.array(["a", "b", "c"])[person % 3]
    is_within_one_set = trials["item"].isin(["PC1+PR1", "PC2+PR2"])
    is_split = (trials["group"] == "c") | ((trials["group"] == "b") & is_within_one_set)
    chooses_common = is_split & (person % 2 == 0)
    rare = "R" + trials["item"].str.extract(r"PR(\d)")[0].fillna("1")
    common = "C" + trials["item"].str.extract(r"PC(\d)")[0].fillna("1")
    trials["response"] = trials["correct"].mask(trials["correct"] == "", rare.mask(chooses_common, common))
    assert report_of(analyse(trials)).findings[0] == (
        "The inverse base-rate effect appears in group a. In group b, the effect appears on PC+PRo, but it is not "
        "reliably shown on PC+PR. It is not reliably shown in group c."
    )


@pytest.fixture(scope="module")
def two_experiments():
    trials = [simulate(name, "corner", 4, seed=1) for name in KALISH[:2]]
    trials[1]["participant"] = "other " + trials[1]["participant"].astype(str)
    return report_of(analyse(pd.concat(trials)))


def test_the_design_says_what_each_kind_of_cue_predicts(two_experiments):
    explanation = two_experiments.sections[0].blocks[-1]
    assert "PC1 is a perfect predictor of the common outcome C1" in explanation
    assert "PR1 is a perfect predictor of the rare outcome R1" in explanation
    assert "I1 is followed by both" in explanation


def test_tables_call_a_condition_what_the_text_calls_it_and_the_files_keep_its_name(two_experiments):
    blocks = [block for section in two_experiments.sections for block in section.filled]
    shown = str([block.groups() for block in blocks if isinstance(block, ReportTable)])
    assert "Experiment 1 (fixed heights) vs Experiment 2 (uniform heights)" in shown
    assert "kalish2001" not in shown
    assert set(two_experiments.tables["choice_tests"]["design"]) == set(KALISH[:2])
