"""Fits, predictions and traces of designs that have ratings, or that have no test."""

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import fit, predict, predict_trials, trace
from ibre.analysis.behaviour.condition_labels import conditions_of
from ibre.analysis.behaviour.design_section import design_section
from ibre.analysis.fitting.fit_findings import pattern_in_words
from ibre.analysis.report.page import report_of
from ibre.experiment import KALISH, Dataset, InputError, draw_sample, load_designs, schedule
from ibre.experiment.trials.response_kinds import RATING_ASSUMPTION
from ibre.models import get_model, model_names
from ibre.models.core.model_titles import model_title
from test_ratings import ALLERGIST, EACH, learners, with_phase
from toys import HERE

MODEL = "rescorla-wagner"
NO_TEST = EACH.changed(phases=EACH.model_dump()["phases"][:1])
ONLY_RATED = EACH.changed(phases=EACH.model_dump()["phases"][1:])
KALISH_SAMPLES = tuple(draw_sample(design, 1, seed=0) for design in load_designs(KALISH))
QUICK = {"quick": True, "runner": HERE}


def figure_names(result):
    return [picture.name for picture in report_of(result).pictures]


@pytest.mark.slow
def test_a_fit_scores_only_the_choices_and_sets_its_ratings_beside_the_real_ones():
    trials = learners(EACH)
    result = fit(trials, MODEL, likelihood="all-trials", **QUICK)
    without_ratings = fit(trials.assign(rating=np.nan), MODEL, likelihood="all-trials", **QUICK)
    assert result.fits["responses"].item() == 6 * 24
    assert result.fits["g2"].item() == without_ratings.fits["g2"].item()
    assert without_ratings.predicted_ratings.empty

    replayed = get_model(MODEL).predict(trials, result.results[MODEL].parameters)
    at_test = replayed[replayed["phase"] == "test"]
    np.testing.assert_allclose(at_test["predicted_rating"], 1 + 6 * at_test["p_y"])
    by_hand = replayed.groupby(["phase", "item", "rated"])[["rating", "predicted_rating"]].mean().dropna()
    table = result.predicted_ratings.set_index(["phase", "item", "rated"]).sort_index()
    np.testing.assert_allclose(table[["observed", "predicted"]], by_hand)

    report = report_of(result)
    assert report.opening.name == "predicted_ratings"
    assert RATING_ASSUMPTION in report.opening.caption
    assert "Ratings were not scored" in report.files["results.txt"]


@pytest.mark.slow
def test_a_population_is_fitted_to_a_design_with_no_test():
    result = fit(learners(NO_TEST), MODEL, **QUICK)
    assert set(result.model_checks["check"]) == {"learning"}
    assert figure_names(result) == ["predicted_learning"]
    assert fit(learners(NO_TEST, 1), MODEL, **QUICK).likelihood == "all-trials"


@pytest.mark.parametrize(
    ("design", "likelihood", "message"),
    [
        (ALLERGIST, "table", 'has none. To score the choices in training, use likelihood="all-trials"'),
        (NO_TEST, "population-test", 'use likelihood="population"'),
        (ONLY_RATED, None, "asks for none"),
    ],
)
def test_a_fit_with_nothing_to_score_says_why(design, likelihood, message):
    with pytest.raises(InputError, match=message):
        fit(learners(design), MODEL, likelihood=likelihood, **QUICK)


def test_the_predicted_effect_on_ratings_is_the_difference_of_the_predicted_ratings():
    result = predict(ALLERGIST, MODEL, population="defaults", participants=200)
    ratings = result.predicted_ratings.set_index("item")["predicted"]
    assert result.predicted_effects["estimate"].item() == pytest.approx(ratings["control"] - ratings["blocked"])
    report = report_of(result)
    assert "the Rescorla–Wagner model predicts the planned effect" in report.findings[0]
    assert any(RATING_ASSUMPTION in caution for caution in report.cautions)
    assert not any("cannot be made" in caution for caution in report.cautions)
    assert report.subtitle.endswith("“Blocking in the allergist task”")
    (ax,) = report.opening.figure.axes
    assert ax.get_xlabel().startswith("Rating of “ill” on the control items, minus")
    assert ax.get_xlim()[1] >= 25


@pytest.mark.slow
def test_predictions_with_no_comparison_open_with_whatever_the_design_has():
    options = {"population": "defaults", "participants": 100}
    vary = {"learning_rate": [0.1, 0.4]}
    assert figure_names(predict(NO_TEST, MODEL, **options)) == ["predicted_each_learning"]
    assert figure_names(predict(ONLY_RATED, MODEL, **options)) == ["predicted_each_ratings"]
    assert figure_names(predict(ONLY_RATED, MODEL, vary=vary, **options))[0] == "predicted_each_varied_ratings"
    with pytest.raises(InputError, match="Add a comparison"):
        predict(NO_TEST, MODEL, vary=vary, **options)


@pytest.mark.slow
def test_a_trace_gives_every_rating_of_a_showing_the_same_workings():
    trials = learners(EACH, 2)
    result = trace(trials, "exit", population="defaults")
    traced = result.trace.query("quantity == 'probability' and outcome == 'x'")
    np.testing.assert_allclose(traced["value"], predict_trials(trials, "exit")["p_x"])
    by_showing = traced.query("phase == 'predicting'")["value"].to_numpy().reshape(-1, 3)
    assert (by_showing == by_showing[:, :1]).all()
    exemplars = result.trace.dropna(subset="exemplar_trial").drop_duplicates(["participant", "exemplar"])
    met_on = exemplars.merge(trials, left_on=["participant", "exemplar_trial"], right_on=["participant", "trial"])
    assert list(met_on["item_y"]) == list(met_on["exemplar"])
    observed = result.trace_ratings.query("phase == 'test'").set_index("item")["observed"]
    assert observed.to_dict() == pytest.approx(
        trials.query("phase == 'test'").groupby("item")["rating"].mean().to_dict()
    )
    assert RATING_ASSUMPTION in report_of(result).findings[0]


def test_a_design_with_no_test_can_be_traced():
    report = report_of(trace(model=MODEL, designs=NO_TEST, population="defaults"))
    assert "has no test to answer" in report.findings[0]


def test_designs_with_the_same_trial_types_share_a_table():
    first, third, _ = design_section(conditions_of(Dataset(pd.DataFrame(), KALISH_SAMPLES))).blocks
    assert first.caption.endswith("The table also holds for “Experiment 2 (uniform heights)”.")
    assert "also holds" not in third.caption


def test_every_built_in_model_has_a_title_of_its_own():
    titles = [model_title(name) for name in model_names()]
    assert all(title[0].isupper() for title in titles)
    assert len(set(titles)) == len(titles)


@pytest.mark.parametrize(
    ("levels", "words"), [("low, low", "none of the items"), ("low, high", "a only"), ("high, high", "a, b and a")]
)
def test_a_pattern_is_named_by_its_items_even_if_they_hold_commas(levels, words):
    items = [{"cues": "A", "type": "a, b"}, {"cues": "B", "type": "a"}]
    (condition,) = conditions_of(Dataset.from_table(schedule(with_phase(EACH, 2, rate=None, items=items)))).values()
    assert pattern_in_words("a, b, a", levels, condition) == words


@pytest.mark.slow
def test_a_fit_of_too_few_choices_does_not_advise_the_likelihood_that_it_used():
    short = with_phase(EACH, 0, blocks=1)
    answer = report_of(fit(learners(short), "exit", **QUICK)).files["results.txt"]
    assert "No model is ranked" in answer
    assert "Fit single trials" not in answer
