"""Which model shows which finding."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis import Runner, findings
from ibre.analysis.behaviour.planned import count_responses, table_share
from ibre.analysis.papers.effects import MARGIN, check_takes, effects_by_order, measure_effects
from ibre.analysis.papers.finding_files import load_findings
from ibre.analysis.papers.joint_fit import STORED_FITS, goodness_of_fit, stored_fit, targets_for
from ibre.analysis.papers.parameter_space import draw_sets, estimate_share
from ibre.analysis.published.printed_results import load_published
from ibre.experiment import InputError, draw_sample, load_design, structure_of
from ibre.experiment.files import read_toml
from ibre.models import Exit, Learner, Parameter, RescorlaWagner, get_model, model_names

HERE = Runner(workers=1)
RARE_WINS = 'designs = "ibre-basic"\n[[comparisons]]\nname = "rare"\nitem = "PC+PR"\nchoice = "R"\n'


def own_finding(folder, text):
    (folder / "mine.toml").write_text(text, "utf-8")
    return load_findings([folder / "mine.toml"])


class Biased(Learner):
    """Chooses the rare one of two outcomes with a fixed probability."""

    parameters = (Parameter("bias", 0, 1, 0.5),)

    def respond(self, trial):
        return (1 - self.bias) + (2 * self.bias - 1) * (trial.base_rates < 0.5)


class Reckless(RescorlaWagner):
    """Allows learning rates at which the weights grow without limit."""

    parameters = (Parameter("learning_rate", 0, 9, 0.1), RescorlaWagner.parameters[1])


def test_the_findings_are_those_of_the_review_with_their_marks(shared):
    review = pd.read_csv(shared / "findings.csv", index_col="id")
    stated = [finding.stated for finding in load_findings()]
    second_hand = review.index[review["verified"].str.startswith("sec")]
    disputed = review.index[review["note"].str.contains("DISPUTED")]
    assert {finding.id for finding in stated} == set(review.index)
    assert {finding.id for finding in stated if finding.second_hand} == set(second_hand)
    assert {finding.id for finding in stated if finding.disputed} >= set(disputed)


def test_each_finding_with_a_printed_table_holds_in_that_table():
    published = load_published("all")

    def printed_share(measured):
        return table_share(structure_of(measured.design), published.counts(measured.design), measured.side)

    checked = set()
    for finding in load_findings():
        if not set(finding.designs) <= set(published.designs):
            continue
        for comparison in finding.comparisons:
            first, *others = comparison.sides
            if first.side.blocks:  # the tables do not give single blocks
                continue
            baseline = printed_share(others[0]) if others else 0.5
            assert (printed_share(first) - baseline > MARGIN) == comparison.expected, (finding.id, comparison.name)
            checked.add(finding.id)
    assert len(checked) == 12


@pytest.mark.parametrize(
    "name", ["common-learned-first", "blocking", "attention-transfer", "outcome-frequency-matters"]
)
def test_effects_are_those_that_analyse_would_tally(name):
    (finding,) = load_findings([name])
    model = get_model("novelty")
    samples = {design: draw_sample(design, 5, seed=1) for design in finding.designs}
    values = np.array([model.vector({"learning_rate": rate, "context_salience": 0.5}) for rate in (0.1, 0.3)])
    found = effects_by_order(model, finding.comparisons, list(samples.values()), values)

    def tallied(measured, parameters):
        sample = samples[measured.design]
        return count_responses(sample, measured.side, model.probabilities(sample, parameters))

    for row, column in np.ndindex(len(values), len(finding.comparisons)):
        first, *others = [tallied(side, values[row]) for side in finding.comparisons[column].sides]
        baseline = others[0].shares() if others else first.chance
        expected = first.shares() - baseline
        assert found[row, :, column] == pytest.approx(expected)
        assert abs(expected).max() > 1e-4


@pytest.mark.parametrize("name", ["exit", "mackintosh"])
def test_an_effect_on_attention_is_the_cues_share_of_it(name):
    (finding,) = load_findings(["gaze-to-rare-cue"])
    model = get_model(name)
    sample = draw_sample(finding.designs[0], 1, seed=2)
    trials = sample.table()
    rows = model.replay(sample).bind(sample.slots >= 0, ["attention"])(model.vector())[0]
    by_cue = rows[:, :6] if name == "exit" else rows.reshape(len(rows), 6, 4).sum(axis=2)
    attention = pd.DataFrame(by_cue, columns=sample.design.cues).loc[trials["phase"] == "test"]

    def share(cue, other):
        shown = [attention.loc[trials["item"].isin([f"{cue}{n}+{other}{n}", f"{other}{n}+{cue}{n}"])] for n in "12"]
        own, rest = (shown[0][f"{kind}1"].sum() + shown[1][f"{kind}2"].sum() for kind in (cue, other))
        return own / (own + rest)

    expected = [share("PL", "PE") - 0.5, share("PL", "I") - share("PE", "I")]
    found = effects_by_order(model, finding.comparisons, [sample], model.vector()[None])
    assert found[0, 0] == pytest.approx(expected)


def test_a_finding_holds_just_where_its_effect_passes_the_margin(tmp_path):
    model = Biased()
    absent = '[[absent]]\nname = "strong"\nitem = "I"\nchoice = "R"\nchance = 0.7\n'
    values = draw_sets(model, 500, seed=0)
    holds = measure_effects(model, own_finding(tmp_path, RARE_WINS + absent), values, [2], seed=0).holds()[:, 0]
    bias = values[:, 0]
    assert (holds == ((bias > 0.52) & (bias <= 0.72))).all()
    assert holds.mean() == pytest.approx(0.2, abs=0.05)


def test_sets_are_even_on_each_parameters_scale_and_keep_fixed_values():
    values = pd.DataFrame(draw_sets(get_model("corner-value"), 4000, seed=0), columns=[*get_model("corner").settle()])
    assert np.log10(values["learning_rate"]).quantile([0, 0.5, 1]).tolist() == pytest.approx([-3, -1.5, 0], abs=0.1)
    assert (values["dimension_shift"] == 0).all()
    assert abs(values.iloc[:, :5].corr("spearman") - np.eye(5)).max(axis=None) < 0.06


def test_the_error_of_a_share_is_binomial_unless_its_batches_disagree():
    even = estimate_share([np.arange(100) < count for count in (20, 20, 20, 20)])
    uneven = estimate_share([np.arange(100) < count for count in (0, 40, 0, 40)])
    assert even["share"] == pytest.approx(0.2)
    assert even["share_error"] == pytest.approx((0.2 * 0.8 / 400) ** 0.5)
    assert uneven["share"] == pytest.approx(0.2)
    assert uneven["share_error"] == pytest.approx(0.2 / 3**0.5)
    assert uneven["ci_low"] < even["ci_low"] < 0.2
    assert uneven["ci_high"] > even["ci_high"] > 0.2


def test_a_tie_does_not_pass_by_the_luck_of_a_few_trial_orders(tmp_path):
    coin = {"name": "training", "blocks": 5, "items": [{"cues": "PC+PR", "outcome": name} for name in "CR"]}
    design = load_design("ibre-basic")
    (tmp_path / "coin.toml").write_text(design.changed(phases=[coin, design.phases[1]]).to_toml(), "utf-8")
    tie = own_finding(tmp_path, RARE_WINS.replace("ibre-basic", "coin.toml"))
    model = get_model("rescorla-wagner")
    values = model.vector({"learning_rate": 0.3, "decisiveness": 2})[None]

    def times_held(rounds):
        return sum(measure_effects(model, tie, values, rounds, seed).holds()[0, 0] for seed in range(12))

    assert times_held([8]) >= 2
    assert times_held([8, 1500]) == 0


def test_nothing_holds_where_learning_diverges():
    effects = measure_effects(Reckless(), load_findings(["blocking"]), np.array([[0.1, 4], [9, 4]]), [4], seed=0)
    assert effects.diverged.tolist() == [False, True]
    assert effects.holds()[:, 0].tolist() == [True, False]


def test_a_diverged_model_gets_no_credit_for_lacking_an_effect_that_people_lack(tmp_path):
    absent = '[[absent]]\nname = "rare on I"\nitem = "I"\nchoice = "R"\n'
    finding = own_finding(tmp_path, RARE_WINS + absent)
    effects = measure_effects(Reckless(), finding, np.array([[0.1, 4], [9, 4]]), [4], seed=0)
    assert effects.diverged.tolist() == [False, True]
    assert effects.as_in_people()[:, 1].tolist() == [True, False]


def test_a_refusal_in_python_names_the_argument_and_not_a_flag():
    with pytest.raises(InputError, match="^sets must be from 1"):
        findings(sets=0)


def test_a_model_without_bars_is_neither_fitted_nor_tried_on_them():
    class WordsOnly(RescorlaWagner):
        encodings = ()

    assert [target.sample.design.display.kind for target in targets_for(WordsOnly(), 2)] == ["words"] * 7
    with pytest.raises(InputError, match="does not take bars"):
        check_takes(WordsOnly(), *load_findings(["overlap-removes-effect"]))


def test_a_variant_under_a_built_in_name_does_not_get_its_stored_fit():
    class Variant(Exit):
        name = "exit"
        shifts = 1

    assert stored_fit(get_model("exit"))
    assert not stored_fit(Variant())
    assert not stored_fit(get_model("exit").fixing({"shift_rate": 0}))
    assert not stored_fit(get_model("exit:graded"))
    with pytest.raises(InputError, match="Two different models are named exit"):
        findings(["all", Variant()])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('designs = "ibre-basic"', "needs comparisons or attention"),
        (RARE_WINS.replace("PC+PR", "BC"), "comparison rare: Unknown test item"),
        (RARE_WINS.replace("ibre-basic", "medin1988"), "fixed number of blocks"),
        (RARE_WINS.replace('"ibre-basic"', '["ibre-basic", "chen2023-ibre"]'), "condition must name one"),
        (RARE_WINS + "blocks = [3, 4]", "No trial counts"),
        (RARE_WINS + 'measure = "weighted_choice"', "takes no measure"),
        (RARE_WINS.replace("comparisons", "attention"), "Unknown cue"),
        (RARE_WINS.replace("comparisons", "attention").replace('"R"', '"I"'), "must show a cue"),
    ],
)
def test_a_mistake_in_a_findings_file_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        own_finding(tmp_path, text)


@pytest.mark.slow
def test_the_stored_fits_belong_to_todays_models_and_tables():
    stored = read_toml(STORED_FITS)
    assert list(stored) == model_names()
    for name, fit in stored.items():
        found = goodness_of_fit(get_model(name), fit["parameters"])["g2"]
        assert found == pytest.approx(fit["g2"], rel=0.005), f"Run benchmarks/joint_fits.py {name}"
        nested = [other for other in stored if get_model(name).contains(get_model(other))]
        assert all(fit["g2"] <= stored[other]["g2"] for other in nested)


@pytest.mark.slow
def test_known_results_and_models_that_cannot_take_a_finding():
    names = ["inverse-base-rate", "blocking", "base-rate-neglect", "gaze-to-rare-cue"]
    table = findings(["exit", "context", "elimination"], names, sets=60, quick=True, runner=HERE).findings
    assert list(table["finding"].unique()) == names
    table = table.set_index(["finding", "model"])
    assert table.loc[[("inverse-base-rate", "exit"), ("blocking", "exit")], "holds"].all()
    assert table.loc[("inverse-base-rate", "context"), ["holds", "share"]].tolist() == [False, 0]  # counts decide
    assert table.loc[("inverse-base-rate", "context"), "ci_high"] == pytest.approx(0.06, abs=0.001)
    untaken = table.loc[table["holds"].isna()]
    assert untaken["share"].isna().all()
    assert len(untaken) == 3
    assert "12" in untaken.loc[("base-rate-neglect", "elimination"), "note"]
    assert "no attention" in untaken.loc[("gaze-to-rare-cue", "context"), "note"]


@pytest.mark.slow
def test_a_model_file_is_fitted_and_joins_the_table(ibre, tmp_path):
    text = 'from ibre.models import RescorlaWagner\n\nclass Mine(RescorlaWagner):\n    name = "mine"\n'
    (tmp_path / "mine.py").write_text(text, "utf-8")
    own_finding(tmp_path, (ROOT / "docs/findings.md").read_text("utf-8").split("```toml")[1].partition("[[att")[0])
    models = ["--model", "rescorla-wagner", "--model", tmp_path / "mine.py"]
    chosen = ["--finding", "blocking", "--finding", tmp_path / "mine.toml"]
    said = ibre("findings", *models, *chosen, "--quick", "--workers", 1, "--out", tmp_path / "out")
    assert "rescorla-wagner and mine show 1 of 2 undisputed findings" in said
    fits = pd.read_csv(tmp_path / "out" / "fits.csv")
    table = pd.read_csv(tmp_path / "out" / "findings.csv")
    assert fits["stored"].tolist() == [True, False]
    assert fits["g2"][1] == pytest.approx(fits["g2"][0], rel=0.02)
    assert table["holds"].tolist() == [True, True, False, False]
    assert table["share"][0] == table["share"][1]
    assert table["share"][0] > 0.3
    assert (tmp_path / "out" / "figures" / "findings.svg").exists()
