"""The mixed analysis of variance, against R's afex, against SciPy, and on simulated studies with no effect.

tests/afex holds made-up scores of 38 people in unequal groups, and what afex 1.2.1 makes of them.
"""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis import analyse, load, write_report
from ibre.analysis.behaviour.scored_anovas import run_anovas
from ibre.analysis.mixed_anova import mixed_anova
from ibre.analysis.report.page import report_of
from ibre.experiment import Design
from scipy import stats

AFEX = ROOT / "tests" / "afex"
FIGURES = ["f", "df1", "df2", "p", "epsilon", "p_corrected", "ges"]


def groups_of(*sizes):
    return np.repeat(np.arange(len(sizes)), sizes)[:, None]


@pytest.mark.parametrize("figure", FIGURES)
def test_every_figure_is_afexs(figure):
    wide = pd.read_csv(AFEX / "scores.csv").pivot(index=["participant", "design", "group"], columns=["block", "role"])
    groups = np.column_stack([pd.factorize(wide.index.get_level_values(name))[0] for name in ("design", "group")])
    table = mixed_anova(wide.to_numpy().reshape(-1, 4, 2), groups, ["block", "role"], ["design", "group"])
    expected = pd.read_csv(AFEX / "expected.csv")
    assert list(table.effects) == list(expected["effect"])
    np.testing.assert_allclose(getattr(table, figure), expected[figure], rtol=1e-6)


def test_one_factor_between_is_scipys_one_way_analysis():
    scores = np.random.default_rng(0).normal(size=21)
    table = mixed_anova(scores, groups_of(4, 7, 10), between=["group"])
    assert table.p.item() == pytest.approx(stats.f_oneway(scores[:4], scores[4:11], scores[11:]).pvalue)


def test_two_levels_within_are_a_paired_t_test():
    scores = np.random.default_rng(0).normal(size=(12, 2))
    table = mixed_anova(scores, np.zeros((12, 0), int), within=["time"])
    assert table.p_corrected.item() == pytest.approx(stats.ttest_rel(*scores.T).pvalue)


def test_a_true_null_is_rejected_about_one_time_in_twenty_with_unequal_groups():
    # Each person drifts from block to block, so that sphericity does not hold. Over 4,000 studies a rate of .05 has a
    # standard error of .0034.
    scores = np.random.default_rng(0).normal(size=(4000, 38, 4, 2)).cumsum(axis=2)
    groups = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [5, 8, 11, 14], axis=0)
    table = mixed_anova(scores, groups, ["block", "role"], ["design", "group"])
    np.testing.assert_allclose((table.p_corrected < 0.05).mean(axis=0), 0.05, atol=0.015)
    assert (table.p[:, table.effects.index("block")] < 0.05).mean() > 0.065


def test_each_study_of_a_stack_is_analysed_without_its_excluded_and_incomplete_people():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 20, 3))
    scores[1, 5, 2] = np.nan
    included = rng.random((3, 20)) < 0.8
    groups = groups_of(8, 12)
    stack = mixed_anova(scores, groups, ["block"], ["group"], included)
    for study in range(3):
        kept = included[study] & ~np.isnan(scores[study]).any(axis=1)
        alone = mixed_anova(scores[study, kept], groups[kept], ["block"], ["group"])
        assert stack.participants[study] == kept.sum()
        np.testing.assert_allclose(stack.p_corrected[study], alone.p_corrected)


def test_a_factor_with_one_level_has_no_effects():
    scores = np.random.default_rng(0).normal(size=(9, 1, 3))
    assert mixed_anova(scores, groups_of(9), ["role", "block"], ["group"]).effects == ("block",)


@pytest.mark.parametrize(
    ("scores", "groups"),
    [
        (np.full((6, 2), 0.1), groups_of(3, 3)),
        (np.arange(12.0).reshape(6, 2) ** 2, groups_of(3, 0, 3)),
        (np.array([[1.0, 2.0], [4.0, 3.0]]), groups_of(1, 1)),
    ],
    ids=["no variance", "an empty group", "one in each group"],
)
def test_what_cannot_be_tested_has_no_p(scores, groups):
    assert np.isnan(mixed_anova(scores, groups, ["block"], ["group"]).p_corrected).all()


def rated_design(name="d1", blocks=4, **anova):
    """Make a design in which two cues are rated in each block of the test."""
    training = [{"cues": "A", "outcome": "ill"}, {"cues": "B", "outcome": "well"}]
    items = [{"cues": "A", "factors": {"role": "common"}}, {"cues": "B", "factors": {"role": "rare"}}]
    stated = {"name": "scores", "measure": "rating", "within": ["block", "role"], "between": ["design", "group"]}
    return Design.model_validate(
        {
            "name": name,
            "cues": ["A", "B"],
            "outcomes": ["ill", "well"],
            "display": {"kind": "words"},
            "phases": [
                {"name": "training", "items": training},
                {"name": "test", "blocks": blocks, "rate": {"outcome": "ill", "scale": [-5, 5]}, "items": items},
            ],
            "anovas": [stated | anova],
        }
    )


def afex_trials():
    """The scores that afex analysed, as a trial table of ratings."""
    scores = pd.read_csv(AFEX / "scores.csv")
    return scores.assign(
        phase="test",
        trial=scores.groupby("participant").cumcount() + 1,
        item=scores["role"].map({"common": "A", "rare": "B"}),
        response="",
        rated="ill",
        rating=scores["score"],
    )


def analysed(trials, **anova):
    return analyse(trials, designs=[rated_design(name, **anova) for name in trials["design"].unique()])


def test_analyse_writes_afexs_figures_from_a_table_of_trials(tmp_path):
    write_report(tmp_path, analysed(afex_trials()))
    ours = pd.read_csv(tmp_path / "anova.csv")
    expected = pd.read_csv(AFEX / "expected.csv")
    assert list(ours["effect"]) == list(expected["effect"])
    np.testing.assert_allclose(ours[FIGURES], expected[FIGURES], rtol=1e-6)
    results = (tmp_path / "results.txt").read_text("utf-8")
    assert "F(1.86, 63.31) = 118.26, p < .001, ε = .62, η²G = .331" in results


def test_a_marginal_mean_gives_each_group_the_same_weight():
    trials = afex_trials()
    means = analysed(trials).anova_means.set_index("levels")
    by_cell = trials.groupby(["role", "design", "group"])["score"].mean()
    assert means.loc["role = rare", "mean"] == pytest.approx(by_cell["rare"].mean())
    cell = trials.query("design == 'd2' and group == 'control' and block == 3 and role == 'rare'")["score"]
    row = means.loc["design = d2, group = control, block = 3, role = rare"]
    assert row["sd"] == pytest.approx(cell.std())
    assert row["ci_low"] == pytest.approx(stats.ttest_1samp(cell, 0).confidence_interval().low)


def test_a_reliable_interaction_is_followed_up_by_its_simple_effects():
    trials = afex_trials().assign(design="d1")
    follow_ups = analysed(trials, between=["group"]).anova_follow_ups.set_index(["effect", "at"])
    by_role = trials.query("group == 'control'").pivot_table("score", "participant", "role")
    row = follow_ups.loc[("group:role", "group = control")]
    assert row["t"] == pytest.approx(stats.ttest_rel(by_role["common"], by_role["rare"]).statistic)
    assert row["family"] == "follow-up"
    assert "group:block" not in follow_ups.index


def test_someone_with_an_empty_cell_is_left_out_and_counted():
    trials = afex_trials()
    trials.loc[(trials["participant"] == "p03") & (trials["trial"] == 5), "rating"] = np.nan
    analysis = analysed(trials)
    without = analysed(trials[trials["participant"] != "p03"])
    np.testing.assert_allclose(analysis.anova["f"], without.anova["f"])
    assert set(analysis.anova["left_out"]) == {1}
    assert "It leaves out 1 participant who had no score in some cell." in " ".join(report_of(analysis).cautions)


def test_an_empty_group_is_named_and_nothing_is_tested():
    analysis = analysed(afex_trials().query("not (design == 'd2' and group == 'control')"))
    assert "design = d2 and group = control" in analysis.anova["note"].item()
    assert "could not be run" in report_of(analysis).findings[0]


def test_a_factor_with_one_level_in_the_data_is_dropped_and_named():
    analysis = analysed(afex_trials().query("group == 'control'"))
    assert not analysis.anova["effect"].str.contains("group").any()
    assert "only one level of group" in " ".join(report_of(analysis).cautions)


def test_scores_that_do_not_vary_are_not_tested(tmp_path):
    report = write_report(tmp_path, analysed(afex_trials().assign(rating=1)))
    assert "could not be run" in report.findings[0]
    assert "nan" not in report.files["results.txt"].split()


def test_a_question_can_be_a_factor_between_participants():
    trials = afex_trials().assign(design="d1")
    answers = trials.groupby("participant")[["group"]].first().rename(columns={"group": "hand"})
    answers.loc["p01", "hand"] = ""
    samples = load(trials.drop(columns="group"), [rated_design(between=["Hand"])]).samples
    (scored,) = run_anovas(samples, answers)
    by_group = analysed(trials[trials["participant"] != "p01"], between=["group"]).anova
    np.testing.assert_allclose(scored.table["f"], by_group["f"])
    assert scored.without_group == 1
    assert "no question named Hand" in run_anovas(samples)[0].note


def test_an_effect_that_only_the_uncorrected_p_finds_is_not_followed_up():
    trials = afex_trials().assign(design="d1")
    # Everyone changes only in the last block, so sphericity fails as badly as it can.
    person = pd.factorize(trials["participant"])[0]
    change = np.where(person % 2, 1.29, -0.71)
    trials["rating"] = np.where(trials["block"] == 4, change, 0)
    analysis = analysed(trials.drop(columns="group"), within=["block"], between=[])
    assert analysis.anova["p"].item() < 0.05
    assert analysis.anova["p_corrected"].item() > 0.05
    assert analysis.anova_follow_ups.empty


def test_a_follow_up_between_groups_is_welchs_test_of_the_first_minus_the_second():
    trials = afex_trials().assign(design="d1")
    trials["rating"] += np.where((trials["group"] == "control") & (trials["block"] == 1), -1, 0)
    trials["rating"] = trials["rating"].clip(-5, 5)
    follow_ups = analysed(trials, between=["group"]).anova_follow_ups.set_index(["effect", "at"])
    row = follow_ups.loc[("group:block", "block = 1")]
    scores = trials.query("block == 1").groupby(["group", "participant"])["rating"].mean()
    first, second = row["contrast"].removeprefix("group: ").split(" minus ")
    assert row["t"] == pytest.approx(stats.ttest_ind(scores[first], scores[second], equal_var=False).statistic)
