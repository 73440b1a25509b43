"""`ibre predict`, for a design and for a study's trials, and the same in Python."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis import Runner, analyse, predict, predict_trials, trace
from ibre.analysis.prediction.predicted_effects import effects_table, possible_verdicts
from ibre.analysis.prediction.prediction_sentences import PredictedEffect, agreement_findings, variation_finding
from ibre.analysis.report.page import report_of
from ibre.experiment import KALISH, InputError, load_design, schedule
from ibre.models import get_model, simulate
from ibre.models.core.built_in_people import printed_table_errors

EXAMPLES = ROOT / "docs" / "examples"
BLOCKING = EXAMPLES / "blocking.toml"
HERE = Runner(workers=1)
POPULATIONS = ["reference", "dome2025", "kruschke2009"]


def quick(*arguments, **keywords):
    return predict(*arguments, participants=100, **keywords)


def test_planned_effects_are_exactly_those_of_analyse():
    analysis = analyse(simulate(BLOCKING, "adit", 40))
    columns = ["estimate", "null", "d"]
    pd.testing.assert_frame_equal(effects_table(analysis.samples)[columns], analysis.comparisons[columns])


def test_without_planned_comparisons_the_effects_are_the_conflict_items_and_their_contrasts():
    analysis = analyse(simulate(KALISH[:2], "corner", 12))
    conflicts = analysis.choice_tests.query("family == 'conflict'")
    between = analysis.contrasts.query("family == 'pairs of conditions'")
    effects = effects_table(analysis.samples)
    assert list(effects["estimate"]) == [*conflicts["rare_share"], *between["difference"]]
    assert list(effects["d"]) == [*conflicts["d"], *between["d"]]


@pytest.mark.slow
@pytest.mark.parametrize(("design", "model"), [(BLOCKING, "exit"), ("chen2023-unique-cue", "novelty")])
def test_predictions_are_what_simulate_and_then_analyse_find(design, model):
    result = predict(design, model, population="dome2025")
    analysis = analyse(simulate(design, model, 1500, seed=5, population="dome2025"))
    # Each tolerance is about four standard errors of the difference between the two simulations.
    np.testing.assert_allclose(result.predicted_effects["estimate"], analysis.comparisons["estimate"], atol=0.05)
    np.testing.assert_allclose(result.predicted_effects["d"], analysis.comparisons["d"], atol=0.15)
    role = analysis.transfer.columns[4]
    np.testing.assert_allclose(result.predicted_choices[role], analysis.transfer[role], atol=0.05)
    curves = result.predicted_learning.merge(analysis.learning_curves, on=["phase", "block", "outcome"])
    well_known = curves.query("participants_x > 800")
    assert len(well_known) > 10
    np.testing.assert_allclose(well_known["accuracy_x"], well_known["accuracy_y"], atol=0.07)


def test_attention_is_that_of_a_trace():
    predicted = predict("ibre-basic", "exit", population="defaults").predicted_attention
    traced = trace(schedule("ibre-basic", participants=200), "exit", population="defaults").trace_training
    both = predicted.merge(traced, on=["block", "quantity", "cue"])
    assert len(both) == 5 * 2 * 4  # blocks, before and after the shift, and three cues with the context
    np.testing.assert_allclose(both["value_x"], both["value_y"], atol=0.05)


def test_the_stated_error_of_d_is_its_spread_over_seeds():
    runs = [quick("ibre-basic", "adit", population="reference", seed=seed) for seed in range(30)]
    effects = pd.concat([run.predicted_effects for run in runs])
    assert effects["d"].std() == pytest.approx(effects["d_error"].mean(), rel=0.35)


@pytest.mark.parametrize(
    ("d", "verdicts"),
    [
        (0.17, ["above"]),
        (0.15, ["above", "little or none"]),
        (0.05, ["above", "little or none"]),
        (0.03, ["little or none"]),
        (-0.05, ["little or none", "below"]),
        (-0.17, ["below"]),
        (np.nan, ["above", "little or none", "below"]),
    ],
)
def test_an_effect_near_a_boundary_gets_both_verdicts(d, verdicts):
    assert possible_verdicts(d, error=0.02) == verdicts


def effect(name="X", **d_by_model):
    """An effect on which each model has these effect sizes, one for each population."""
    rows = []
    for model, sizes in d_by_model.items():
        for population, d in zip("pq", sizes, strict=True):
            verdict = " / ".join(possible_verdicts(d, error=0.02))
            rows.append({"model": model, "population": population, "d": d, "verdict": verdict})
    phrases = {"above": "more", "little or none": "nothing", "below": "less"}
    return PredictedEffect(pd.DataFrame(rows), name, name, "", phrases)


@pytest.mark.parametrize(
    ("a", "b", "first_sentence"),
    [
        ([0.5, 0.9], [0.4, 0.4], "The models agree on X: a and b predict more."),
        ([0.5, 0.5], [-0.4, -0.4], "The models differ on X: a predicts more; b predicts less."),
        ([0.5, 0.5], [0.0, 0.02], "The models differ on X"),
        ([0.5, 0.5], [-0.09, -0.11], "The models differ on X"),
        ([0.5, 0.5], [0.09, 0.09], "The models neither clearly agree nor clearly differ on X"),
        ([0.11, 0.11], [0.09, 0.09], "The models neither clearly agree nor clearly differ on X"),
    ],
)
def test_models_agree_or_differ_only_beyond_the_error_of_the_simulation(a, b, first_sentence):
    headline, _ = agreement_findings([effect(a=a, b=b)])
    assert headline[0].startswith(first_sentence)
    assert headline[1].startswith("No model clearly disagrees with itself")


def test_a_model_whose_sign_depends_on_its_people_disagrees_with_itself():
    (sentence,), _ = agreement_findings([effect(a=[0.5, 0.5], b=[0.6, -0.6])])
    assert sentence.startswith("The models differ on X: a predicts more.")
    assert sentence.endswith("b disagrees with itself: under “p” it predicts more; under “q” it predicts less.")


def test_models_that_change_sign_together_do_not_differ():
    (sentence,), _ = agreement_findings([effect(a=[0.5, -0.5], b=[0.6, -0.6])])
    assert sentence.startswith("The models neither clearly agree nor clearly differ on X. a disagrees with itself")


def test_an_effect_that_is_never_clear_is_not_said_to_be_predicted():
    headline, _ = agreement_findings([effect(a=[0.5, 0.1], b=[0.06, 0.0])])
    assert "a predicts more, though under some populations it may be negligible" in headline[0]
    assert "b predicts nothing (at most a hint of more)" in headline[0]


def test_a_clear_effect_under_one_population_is_not_hidden_by_doubt_under_another():
    doubtful = effect(a=[-0.4, 0.0])
    doubtful.rows["verdict"] = ["below", "above / little or none / below"]
    (sentence, _), _ = agreement_findings([doubtful])
    assert "a predicts less, though under some populations it may be negligible" in sentence


@pytest.mark.parametrize(("highest", "is_named"), [(0.5, True), (0.15, False)])
def test_a_varied_effect_is_named_if_it_grows_by_more_than_the_error(highest, is_named):
    varied = effect(a=[0.0, highest])
    verdicts = [" / ".join(possible_verdicts(d, 0.05)) for d in (0.0, highest)]
    varied.rows[["population", "d", "d_error", "verdict"]] = [
        ["p", 0.0, 0.05, verdicts[0]],
        ["p", highest, 0.05, verdicts[1]],
    ]
    assert ("for a on X" in variation_finding([varied], "rate")) == is_named


def test_the_main_figures_legend_names_a_parameter_that_was_set():
    report = report_of(quick("ibre-basic", "adit", {"shift_rate": 0}, population="reference"))
    (label,) = report.opening.figure.legends[0].get_texts()
    assert label.get_text().startswith("Simulated from a fit to")
    assert "shift_rate" in label.get_text()


def test_many_effects_are_first_only_named():
    effects = [effect("X", a=[1, 1], b=[1, 1]), effect("Y", a=[1, 1], b=[0, 0]), effect("Z", a=[1, 0], b=[-1, -1])]
    effects.append(effect("W", a=[0, 0], b=[0, 0]))
    headline, details = agreement_findings(effects)
    assert headline == [
        "The models agree on X and W.",
        "The models differ on Y and Z.",
        "a disagrees with itself on Z.",
    ]
    assert len(details) == 4


def test_on_words_four_models_appear_under_every_built_in_population():
    result = quick("ibre-basic")
    models = ["exit", "adit", "novelty", "rescorla-wagner"]
    assert list(result.people) == [(model, population) for model in models for population in POPULATIONS]
    assert set(result.predicted_attention["model"]) == {"exit", "adit", "novelty"}
    record = result.model_record.query("model == 'adit' and population == 'dome2025'")
    stored = printed_table_errors().query("model == 'adit' and population == 'dome2025'")
    assert len(record) == 10
    assert list(record["rmse"]) == list(stored["rmse"])


@pytest.mark.parametrize(
    ("design", "model", "parameters", "reason"),
    [
        (KALISH[0], "corner", None, "no built-in people for bars."),
        ("ibre-basic", EXAMPLES / "fading.py", None, "no built-in people for fading."),
        ("ibre-basic", EXAMPLES / "my_model.py", None, "no built-in people for forgetful."),
        ("ibre-basic", "adit", {"learning_rate": 0.1}, "everyone is given learning_rate = 0.1."),
    ],
)
def test_the_report_says_when_it_uses_the_defaults(design, model, parameters, reason):
    result = quick(design, model, parameters)
    caution = report_of(result).cautions[0]
    assert set(result.predicted_effects["population"]) == {"defaults"}
    assert "everyone has the model’s default parameters" in caution
    assert caution.endswith(reason)
    assert result.model_record.empty == (design == "ibre-basic")


def test_a_varied_value_gives_what_fixing_it_gives():
    result = quick("ibre-basic", ["adit", "novelty"], population="reference", vary={"shift_rate": [2, 0]})
    fixed = quick("ibre-basic", "adit", {"shift_rate": 2}, population="reference")
    without_shifts, with_shifts = result.varied_effects["estimate"]
    assert with_shifts == fixed.predicted_effects["estimate"].item()
    assert without_shifts < 0.5 < with_shifts
    assert "It cannot be varied in the novelty model." in report_of(result).opening.caption


def test_a_design_with_nothing_to_compare_opens_with_its_choices():
    design = load_design(BLOCKING).changed(comparisons=[])
    assert report_of(quick(design, "adit")).opening.name == "predicted_blocking_choices"
    varied = quick(design, "adit", population="reference", vary={"learning_rate": [0.1, 0.5]})
    assert report_of(varied).opening.name == "predicted_blocking_varied_choices"


def test_a_comparison_with_a_missing_condition_is_named():
    comparison = {"name": "groups", "item": "PC+PR", "choice": "R", "versus": {"condition": "medin1988"}}
    design = load_design("ibre-basic").changed(comparisons=[comparison])
    assert "“groups” cannot be made" in report_of(quick(design, "adit", population="reference")).cautions[1]
    assert set(quick([design, "medin1988"], "adit").predicted_effects["design"]) == {"ibre-basic vs medin1988"}


@pytest.mark.slow
def test_the_command_writes_the_report_with_its_figures_and_tables(ibre, tmp_path):
    models = ("--model", "exit", "adit", "--participants", 200)
    output = ibre("predict", "--design", BLOCKING, *models, "--vary", "learning_rate=0.1,0.3", "--out", tmp_path)
    figures = {path.stem.removeprefix("predicted_") for path in (tmp_path / "figures").glob("*.pdf")}
    assert figures == {"varied_effects", "effects", "blocking_choices", "blocking_learning", "blocking_attention"}
    assert output.startswith("Everything here is simulated. Parameters come from fitted populations")
    assert len(pd.read_csv(tmp_path / "predicted_effects.csv")) == 2 * 2 * 3
    assert "Mean RMSE" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("", "Give at least one design, with --design."),
        ("ibre-basic", "Write --design ibre-basic."),
        ("--design ibre-basic --vary learning_rate", "Cannot read --vary"),
        ("--design ibre-basic --vary learning_rate=0.1", "two or more values"),
        ("--design ibre-basic --vary learnin_rate=0.1,0.2", "Did you mean 'learning_rate'?"),
        ("--design ibre-basic --vary learning_rate=0.1,7", "In exit: "),
        ("--design ibre-basic --vary capacity=1,2 --vary lapse=0,1", "one parameter at a time"),
        ("--design ibre-basic --vary capacity=1,2 --param capacity=3", "in both --vary and --param"),
        ("--design ibre-basic --population dome", "no such folder"),
        ("--design ibre-basic --participants 5", "Give 100 to 5,000 participants"),
        ("published:kalish2001", "give one --model"),
        ("published:kalish2001 --model exit --vary capacity=1,2", "no DATA"),
    ],
)
def test_a_mistake_gets_advice(ibre, tmp_path, arguments, advice):
    assert advice in ibre("predict", *arguments.split(), "--out", tmp_path / "out", fails=True)
    assert not (tmp_path / "out").exists()


def test_trials_given_as_a_design_get_advice():
    with pytest.raises(InputError, match="use predict_trials"):
        predict(schedule("ibre-basic"))


def test_trials_get_the_defaults_and_the_command_says_so(ibre, tmp_path):
    trials = simulate("ibre-basic", "adit", 3).sample(frac=1, random_state=0)
    trials.to_csv(tmp_path / "trials.csv", index=False)
    output = ibre("predict", "--model", "exit", tmp_path / "trials.csv", "--out", tmp_path / "predicted.csv")
    assert output.startswith("The parameters are the defaults of exit")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "predicted.csv")["p_R"], get_model("exit").predict(trials)["p_R"])


def test_with_a_population_trials_get_the_probabilities_of_a_trace():
    trials = simulate("ibre-basic", "adit", 3)
    predicted = predict_trials(trials, "adit", population="dome2025", runner=HERE)
    traced = trace(trials, "adit", population="dome2025", runner=HERE).trace
    np.testing.assert_allclose(predicted["p_R"], traced.query("quantity == 'probability' and outcome == 'R'")["value"])
    assert re.match("Each participant has their own parameters.*dome2025", predicted.attrs["whose_parameters"])
