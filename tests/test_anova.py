"""The mixed analysis of variance, against R's afex, against SciPy, and on simulated studies with no effect.

tests/afex holds made-up scores of 38 people in unequal groups, and what afex 1.2.1 makes of them.
"""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis.mixed_anova import mixed_anova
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
