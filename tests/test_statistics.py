"""The statistics, against printed values, SciPy and hand calculations."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ibre.analysis import analyse, write_report
from ibre.analysis.published.printed_results import load_published, printed_tests
from ibre.analysis.report.page import report_of
from ibre.analysis.statistics import holm, jzs_log10_bf, one_sample, two_sample, wilson
from ibre.experiment import KALISH, load_design
from ibre.models import simulate
from scipy import integrate, stats


def trials_with_kalishs_counts():
    """Fifteen people an experiment, whose four responses to each item add up to the printed counts."""
    rows = []
    for cell in load_published("kalish2001").table.to_dict("records"):
        items = [item.cues for item in load_design(cell["design"]).phases[-1].items if item.type == cell["item"]]
        roles = [role for role in ("C", "R", "Co", "Ro") for _ in range(cell[role])]
        for number, role in enumerate(roles):
            own = number % 2
            response = f"{role[0]}{1 + (own ^ role.endswith('o'))}"
            rows.append((f"{cell['design']}-{number % 15}", cell["design"], "test", items[own], response))
    table = pd.DataFrame(rows, columns=["participant", "design", "phase", "item", "response"])
    return table.assign(trial=table.groupby("participant").cumcount() + 1)


@pytest.mark.parametrize("source", [trials_with_kalishs_counts(), "published:kalish2001"], ids=["trials", "published"])
def test_kalish2001_chi_squares(source):
    ours = analyse(source).chi_square
    both = printed_tests().merge(ours, on=["design", "item", "n"])
    assert len(both) == 25
    assert (both["chi2_x"] - both["chi2_y"]).abs().max() <= 0.01
    between = ours.set_index("design").loc[["between all", "kalish2001-exp3 vs the others"], ["n", "df", "chi2"]]
    assert between.round(2).to_numpy().tolist() == [[317, 2, 15.06], [317, 1, 14.96]]


def test_the_typed_figures_and_compared_cells_are_the_papers(shared):
    printed = pd.read_csv(shared / "kalish2001_chi_square.csv")
    both = printed.merge(analyse(trials_with_kalishs_counts()).chi_square, on=["design", "item", "comparison", "n"])
    assert len(both) == 25
    assert (both["chi2_x"] - both["chi2_y"]).abs().max() <= 0.01
    assert load_published("kalish2001").table.equals(pd.read_csv(shared / "kalish2001_tables.csv"))


scores = (
    st.lists(st.integers(0, 8), min_size=2, max_size=30)
    .filter(lambda counts: len(set(counts)) > 1)
    .map(lambda counts: np.array(counts) / 8)
)


@given(scores, scores)
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_t_tests_agree_with_scipy(a, b):
    for ours, theirs in (
        (one_sample(a, 0.5), stats.ttest_1samp(a, 0.5)),
        (two_sample(a, b), stats.ttest_ind(a, b, equal_var=False)),
    ):
        assert ours.t == pytest.approx(theirs.statistic, abs=1e-9)
        assert ours.df == pytest.approx(theirs.df, abs=1e-9)
        assert ours.p == pytest.approx(theirs.pvalue, abs=1e-9)
        assert ours.low == pytest.approx(theirs.confidence_interval().low, abs=1e-9)
        assert ours.high == pytest.approx(theirs.confidence_interval().high, abs=1e-9)


def bayes_factor_by_integration(t, n, df, scale):
    """Average the likelihood of t over a Cauchy prior on effect size, and divide by its likelihood under the null."""

    def weighted_likelihood(d):
        return stats.nct.pdf(t, df, d * math.sqrt(n)) * stats.cauchy.pdf(d, 0, scale)

    evidence, _ = integrate.quad(weighted_likelihood, -3, 3)
    return evidence / stats.t.pdf(t, df)


@pytest.mark.parametrize(("t", "n", "df", "scale"), [(0.3, 15, 14, 0.707), (2.5, 40, 39, 1), (-3, 7.5, 28, 0.5)])
def test_bayes_factor_agrees_with_integrating_over_effect_size(t, n, df, scale):
    expected = bayes_factor_by_integration(t, n, df, scale)
    assert 10 ** jzs_log10_bf(t, n, df, scale) == pytest.approx(expected, rel=1e-4)


def test_holm_and_wilson_by_hand():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])
    assert wilson(7, 40) == pytest.approx(tuple(stats.binomtest(7, 40).proportion_ci(method="wilson")))


def test_the_default_test_keeps_its_level_when_responses_are_correlated():
    # A beta-binomial with a + b = 1 / .33 - 1 has a within-person correlation of .33.
    rng = np.random.default_rng(0)
    shape = (1 / 0.33 - 1) / 2
    rare = rng.binomial(4, rng.beta(shape, shape, (2000, 15)))
    assert 0.035 <= np.mean([one_sample(study / 4, 0.5).p < 0.05 for study in rare]) <= 0.065


def basic(**people):
    """Each person's responses to PC+PR in ibre-basic, with - for none."""
    rows = []
    for name, answers in people.items():
        rows += [(name, trial, answer.strip("-")) for trial, answer in enumerate(answers, start=1)]
    return pd.DataFrame(rows, columns=["participant", "trial", "response"]).assign(
        design="ibre-basic", phase="test", item="PR+PC"
    )


@pytest.mark.parametrize(("missing", "shares"), [("omit", [1, 0.5, 0.75]), ("keep", [0.75, 0.5, 0.75])])
def test_shares_by_hand(missing, shares):
    analysis = analyse(basic(a="RRR-", b="RCRC", c="RRRC", d="----"), missing=missing)
    row = analysis.choice_tests.set_index("item").loc["PC+PR"]
    d = (np.mean(shares) - 0.5) / np.std(shares, ddof=1)
    assert row["participants"] == len(shares)
    assert row["rare_share"] == pytest.approx(np.mean(shares))
    assert row["d"] == pytest.approx(d)
    assert analysis.missing_responses["missing"].sum() == 5


@pytest.mark.parametrize(
    ("table", "p", "note"),
    [
        (basic(a="RRC"), np.nan, "too few"),
        (basic(a="RR", b="R", c="RRR"), 0.25, "exact sign test"),
        (basic(a="RC", b="CR"), 1, "exact sign test"),
        (basic(a="--", b="-"), np.nan, "No participant"),
    ],
)
def test_degenerate_samples_get_a_statement_or_an_exact_test(tmp_path, table, p, note):
    analysis = analyse(table)
    row = analysis.choice_tests.set_index("item").loc["PC+PR"]
    assert row["p"] == pytest.approx(p, nan_ok=True)
    assert note in row["note"]
    write_report(tmp_path, analysis)
    page = re.sub(r'src="[^"]*"', "", (tmp_path / "report.html").read_text("utf-8"))
    assert note in page
    assert not re.search(r"(?i)\b(nan|inf|none)\b", page.partition("<body>")[2])


def test_a_condition_that_loses_everyone_is_named(tmp_path):
    trials = simulate(KALISH[:2], "novelty", 4)
    trials["response"] = trials["correct"].where(trials["design"] == KALISH[0], "C1").replace("", "R1")
    findings = write_report(tmp_path, analyse(trials, min_accuracy=0.5)).findings
    assert any(f"left nobody in “{load_design(KALISH[1]).title}”." in finding for finding in findings)


def test_tables_agree_with_plain_pandas():
    trials = simulate(KALISH, "corner", 40, seed=2)
    trials["rt_ms"] = np.random.default_rng(0).lognormal(7, 0.4, len(trials)).round(1)
    analysis = analyse(trials, min_accuracy=0.25, last_blocks=4)

    training = trials[trials["phase"] == "training"].assign(right=lambda t: t["response"] == t["correct"])
    late = training[training["block"] > training.groupby("participant")["block"].transform("max") - 4]
    worst = late.groupby(["participant", "item"])["right"].mean().groupby("participant").min()
    assert set(analysis.exclusions["participant"]) == set(worst.index[worst < 0.25]) != set()
    kept = trials[trials["participant"].map(worst) >= 0.25]

    rare = training[(training["participant"].map(worst) >= 0.25) & training["correct"].str.startswith("R")]
    curves = analysis.learning_curves.query("outcome == 'rare'")
    np.testing.assert_allclose(curves["accuracy"], rare.groupby(["design", "block"])["right"].mean())

    sides = {"PC1+PR1": ("C1", "R1"), "PC2+PR2": ("C2", "R2"), "PC1+PR2": ("C1", "R2"), "PR1+PC2": ("C2", "R1")}
    conflict = kept[
        [response in sides.get(item, ()) for item, response in zip(kept["item"], kept["response"], strict=True)]
    ]
    shares = conflict["response"].str.startswith("R").groupby([conflict["design"], conflict["participant"]]).mean()
    welch = stats.ttest_ind(shares[KALISH[0]], shares[KALISH[2]], equal_var=False)
    assert analysis.contrasts.set_index("design").loc[f"{KALISH[0]} vs {KALISH[2]}", "p"] == pytest.approx(welch.pvalue)
    omnibus = analysis.omnibus.iloc[0]
    assert stats.f.sf(omnibus["f"], omnibus["df1"], omnibus["df2"]) == pytest.approx(omnibus["p"])

    alone = kept[kept["item"].isin(["PC1", "PC2"])]
    right = (alone["response"] == alone["item"].str[1:]).groupby(alone["design"]).mean()
    np.testing.assert_allclose(analysis.predictor_accuracy["common_accuracy"], right)
    times = alone.groupby(["design", "participant"])["rt_ms"].median().groupby("design").mean()
    np.testing.assert_allclose(analysis.response_times.query("item == 'PC'")["rt_ms"], times)
    family = analysis.choice_tests.query("family == 'conflict'")
    assert family["p_holm"].min() == pytest.approx(min(6 * family["p"].min(), 1))


def test_the_bayes_factor_between_groups_rests_on_both_group_sizes():
    # Rouder et al. (2009) use Student's t, N = n1 × n2 / (n1 + n2), and n1 + n2 - 2 degrees of freedom.
    first = {"a": "RRRC", "b": "RRRR", "c": "RCCC", "d": "RRRC"}
    second = {"e": "RCCC", "f": "RRCC", "g": "CCCC", "h": "RRRC", "i": "RRCC", "j": "RCCC"}
    trials = pd.concat([basic(**first).assign(group="first"), basic(**second).assign(group="second")])
    shares = [[answers.count("R") / 4 for answers in group.values()] for group in (first, second)]
    student_t = stats.ttest_ind(*shares).statistic
    expected = bayes_factor_by_integration(student_t, n=4 * 6 / 10, df=8, scale=math.sqrt(0.5))
    assert analyse(trials).contrasts["bf10"].item() == pytest.approx(expected, rel=0.005)


def test_a_verdict_rests_on_the_corrected_p():
    # Each group has the shares 1, 1, .75, .75 and .5, so t(4) = .3 / √(.04375 / 5) = 3.207 and p = .0327.
    # With two such tests in the family, Holm's correction doubles that.
    def group(name):
        answers = ["RRRR", "RRRR", "RRRC", "RRRC", "RRCC"]
        return basic(**{f"{name}{number}": own for number, own in enumerate(answers)}).assign(group=name)

    alone = analyse(group("x")).choice_tests.query("family == 'conflict'")
    assert list(alone["verdict"]) == ["above"]
    together = analyse(pd.concat([group("x"), group("y")]))
    tests = together.choice_tests.query("family == 'conflict'")
    assert list(tests["p"]) == pytest.approx([0.0327, 0.0327], abs=1e-4)
    assert list(tests["p_holm"]) == pytest.approx([0.0654, 0.0654], abs=1e-4)
    assert list(tests["verdict"]) == ["unclear", "unclear"]
    assert report_of(together).findings[0] == "These data do not show a reliable inverse base-rate effect."


def trained(**people):
    """Give each person one block of ibre-basic, right on I+PR twice, with these six responses to I+PC (- for none)."""
    rows = []
    for name, answers in people.items():
        trials = [("I+PR", "R"), ("I+PR", "R"), *(("I+PC", answer.strip("-")) for answer in answers)]
        rows += [(name, number, *trial) for number, trial in enumerate(trials, start=1)]
    table = pd.DataFrame(rows, columns=["participant", "trial", "item", "response"])
    return table.assign(design="ibre-basic", phase="training")


@pytest.mark.parametrize(
    ("missing", "reasons"),
    [
        ("omit", {"silent": "no response to I+PC"}),
        ("keep", {"silent": "no response to I+PC", "slow": "50% correct on I+PC"}),
    ],
)
def test_the_accuracy_rule_counts_a_missing_response_as_wrong_only_if_asked(missing, reasons):
    trials = trained(perfect="CCCCCC", slow="CCC---", silent="------")
    exclusions = analyse(trials, min_accuracy=0.75, missing=missing).exclusions
    assert exclusions.set_index("participant")["reason"].to_dict() == reasons


@pytest.mark.parametrize(("missing", "accuracy"), [("omit", 3 / 4), ("keep", 3 / 6)])
def test_a_learning_curve_counts_a_missing_response_as_wrong_only_if_asked(missing, accuracy):
    curves = analyse(trained(slow="CCCR--"), missing=missing).learning_curves
    assert curves.set_index("outcome")["accuracy"].to_dict() == pytest.approx({"common": accuracy, "rare": 1})
