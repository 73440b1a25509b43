"""The pooled likelihoods against plain sums, and the search against optima that it is never told."""

from dataclasses import replace

import joblib
import numpy as np
import pytest
from conftest import ROOT
from ibre.analysis import Runner, fit
from ibre.analysis.fitting.likelihood import Objective, Target, predicted_shares, unanswered
from ibre.analysis.fitting.pooled_fits import fit_targets, published_targets
from ibre.analysis.fitting.search import QUICK, SINGLE, THOROUGH
from ibre.analysis.published.printed_results import load_published
from ibre.experiment import Dataset, draw_sample, load_design
from ibre.models import Learner, Parameter, get_model, simulate


def expected_from(model, design, parameters, people=6):
    """A table of 200 responses an item, in just the model's proportions, so that the least G2 is 0."""
    sample = draw_sample(load_design(design), people, 0)
    return [Target(sample, 200 * predicted_shares(model, unanswered(sample), model.vector(parameters)))]


def test_likelihoods_are_plain_sums_over_the_choices_that_were_made():
    blocking = load_design(ROOT / "docs" / "examples" / "blocking.toml")
    first, second, test = blocking.model_dump()["phases"]
    phases = [test | {"name": "pretest", "outcomes": ["o1", "o2"]}, first, second | {"watch": True}, test]
    design, model = blocking.changed(phases=phases, comparisons=[]), get_model("adit")
    trials = simulate(design, model, 5)
    table = model.predict(trials)
    table = table[table["response"] != ""]
    table["p"] = [row[f"p_{row['response']}"] for row in table.to_dict("records")]
    targets, values = [Target(each) for each in Dataset.from_table(trials).samples], model.vector()

    every = Objective(model, targets, "all-trials")
    assert every.g2(values) == pytest.approx(-2 * np.log(table["p"]).sum())
    assert np.square(every.residuals(values[None])).sum() == pytest.approx(every.g2(values))
    assert every.independent_cells == table["offered"].str.count(r"\+").sum()
    assert "compounds" not in set(table["phase"])

    g2 = 0
    for _, rows in table[table["phase"].str.contains("test")].groupby(["phase", "item"]):
        g2 += sum(2 * n * np.log(n / rows[f"p_{name}"].sum()) for name, n in rows["response"].value_counts().items())
    pooled = Objective(model, targets, "table")
    assert pooled.g2(values) == pytest.approx(g2)
    assert pooled.independent_cells == 3 * 1 + 3 * 2


@pytest.mark.parametrize(
    ("name", "effort", "truth"),
    [
        ("adit", QUICK, {"capacity": 6, "learning_rate": 0.04, "decisiveness": 7, "shift_rate": 0.7}),
        ("novelty", THOROUGH, {"learning_rate": 0.6, "context_rate": 0.4, "decisiveness": 2, "novelty_scale": 3}),
    ],
)
def test_the_search_finds_parameters_far_from_the_defaults(name, effort, truth):
    model = get_model(name)
    targets = expected_from(model, "kruschke1996-exp1", truth)
    (fit,) = fit_targets([model], targets, effort=effort)
    assert Objective(model, targets).g2(model.vector()) > 50
    assert fit.g2 < 0.1


def test_a_parameter_stranded_where_it_does_nothing_is_tried_in_the_middle_of_its_range():
    class Hump(Learner):
        parameters, starts = (Parameter("boost", 0, 30, 0, "log"),), ({"boost": 0},)

        def respond(self, trial):
            chance = 0.2 + 0.6 * np.exp(-20 * (self.boost - 2) ** 2)
            return np.where(trial.base_rates < 0.5, chance, 1 - chance)

    targets, feeble = expected_from(Hump(), "ibre-basic", {"boost": 2}), replace(QUICK, screen=1, starts=1)
    stuck, freed = (fit_targets([Hump()], targets, effort=replace(feeble, generations=n))[0] for n in (0, 1))
    assert stuck.g2 > 100
    assert freed.parameters["boost"] == pytest.approx(2, abs=0.02)


def test_a_search_knows_nothing_of_the_defaults():
    model = get_model("corner-no-shift")
    moved = model.changed(parameters=tuple(replace(each, default=each.high) for each in model.parameters))
    targets = expected_from(model, "kruschke1996-exp1", {})
    first, second = (fit_targets([each], targets, effort=QUICK)[0] for each in (model, moved))
    assert first.parameters == second.parameters
    assert first.parameters != model.settle()
    assert not model.starts


def test_a_model_never_fits_worse_than_its_nested_form():
    small, large = get_model("corner-value"), get_model("corner")
    targets = expected_from(small, "kalish2001-exp2", {}, people=2)
    feeble = replace(QUICK, screen=1, starts=1)
    fits = fit_targets([large, small.changed(starts=(small.settle(),))], targets, effort=feeble)
    assert fits[0].g2 <= fits[1].g2 < 1e-6 < fit_targets([large], targets, effort=feeble)[0].g2


def test_searches_that_disagree_are_repeated_and_reported():
    model, done = get_model("novelty"), set()
    targets = expected_from(model, "kruschke1996-exp1", {"learning_rate": 0.6, "novelty_scale": 3})
    runner = Runner(workers=1, progress=lambda name, *_: done.add(name))
    (good,) = fit_targets([get_model("rescorla-wagner")], targets, runner=runner)
    assert good.settled
    assert good.disagreement < 0.01
    assert len(done) == 1

    feeble = replace(QUICK, searches=(2, 4), screen=1, starts=1)
    fits = [fit_targets([get_model("exit")], targets, seed=seed, effort=feeble, runner=runner)[0] for seed in range(3)]
    assert len(done) == 2
    assert any(each.disagreement > 1 and not each.settled for each in fits)


@pytest.mark.slow
def test_where_g2_is_rough_evolution_beats_descent_and_the_fit_says_that_it_is_unsettled():
    model = get_model("corner-dimension")
    targets = [Target(each) for each in Dataset.from_table(simulate("kalish2001-exp3", "corner", 12)).samples]
    effort = replace(SINGLE, generations=30)
    plain, evolved = (
        [fit_targets([model], targets, seed=seed, effort=each)[0] for seed in range(3)]
        for each in (replace(effort, generations=0), effort)
    )
    assert np.mean([each.g2 for each in evolved]) < np.mean([each.g2 for each in plain]) - 0.5
    assert not any(each.settled for each in evolved)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["corner-value", "corner-no-shift", "novelty"])
def test_a_search_reaches_the_best_known_fit_to_kalishs_tables_which_the_defaults_hold(name):
    model, targets = get_model(name), published_targets(load_published("kalish2001"))
    (fit,) = fit_targets([model], targets, effort=replace(THOROUGH, searches=(1, 1)))
    assert fit.g2 == pytest.approx(Objective(model, targets).g2(model.vector()), abs=1)


@pytest.mark.slow
def test_models_that_are_compared_person_by_person_get_the_full_search():
    trials, options = simulate("kruschke1996-exp1", "exit", 4), {"likelihood": "all-trials", "runner": Runner(1)}
    alone, compared = (
        fit(trials, models, per_participant=True, **options).participant_fits.query("model == 'exit'")["g2"].sum()
        for models in (["exit"], ["exit", "rescorla-wagner"])
    )
    assert compared < alone - 2


def test_one_persons_fit_starts_no_workers(monkeypatch):
    asked, parallel = [], joblib.Parallel
    monkeypatch.setattr(joblib, "Parallel", lambda workers, *a, **k: asked.append(workers) or parallel(1, *a, **k))
    for people, workers in ((1, 1), (12, 2)):
        asked.clear()
        fit(simulate("ibre-basic", "adit", people), ["rescorla-wagner"], likelihood="table", runner=Runner(2))
        assert asked[0] == workers
