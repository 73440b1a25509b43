"""Planning from a fitted population, and the demo."""

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import Runner, Uncertainty, demo, discriminate, load, load_population, power, recover, write_report
from ibre.analysis.planning.expected_choices import expected_shares
from ibre.experiment import ExclusionRule, InputError, load_data, load_design
from ibre.models import get_model, simulate
from ibre.models.core.normal import ProbitNormal
from ibre.models.core.population import Population
from ibre.models.core.population_file import FILE, stored_text
from scipy import special

HERE = Runner(workers=1)
DESIGN = "kruschke1996-exp1"


def population(name, lapse=0.05, sd=0.25, **medians):
    start = Population.spread_evenly(get_model(name))
    values = start.model.settle(medians) | {"lapse": lapse}
    places = np.clip([each.to_unit(values[each.name]) for each in start.varying], 0.01, 0.99)
    return start.having(ProbitNormal.around(special.ndtri(places), sd))


@pytest.fixture
def pilot(tmp_path):
    """The folder of a fit that found these two populations."""
    found = [population("adit", decisiveness=6), population("rescorla-wagner", learning_rate=0.2, decisiveness=5)]
    (tmp_path / "pilot").mkdir()
    (tmp_path / "pilot" / FILE).write_text(stored_text(found, "population", 30, [DESIGN], False), "utf-8")
    return tmp_path / "pilot"


def test_simulated_people_have_their_own_parameters_and_lapse_as_often_as_they_should():
    trials = simulate(DESIGN, population("rescorla-wagner", 0.4, learning_rate=0.2, decisiveness=25), 300)
    late = trials[(trials["phase"] == "training") & (trials["block"] > 5)]
    people = late.assign(wrong=late["response"] != late["correct"]).groupby("participant")
    wrong, lapse = people["wrong"].mean(), people["param_lapse"].first()
    assert wrong.mean() == pytest.approx(lapse.mean() * 3 / 4, abs=0.015)
    assert np.corrcoef(wrong, lapse)[0, 1] > 0.7
    assert trials["param_learning_rate"].median() == pytest.approx(0.2, rel=0.15)


def test_simulate_takes_a_fits_folder(ibre, pilot, tmp_path):
    arguments = ("simulate", "--population", pilot, "--design", DESIGN, "--participants", 4, "--out")
    assert "a population of ADIT fitted to 30 participants" in ibre(*arguments, tmp_path / "study")
    written = pd.read_csv(tmp_path / "study" / "data" / "simulated.csv")
    assert written["response"].tolist() == simulate(DESIGN, load_population(pilot), 4)["response"].tolist()
    assert written["param_lapse"].nunique() == len(load_data(tmp_path / "study").participants) == 4
    assert "everyone has capacity = 2" in ibre(*arguments, tmp_path / "other", "--param", "capacity=2")


@pytest.mark.slow
def test_an_accuracy_rule_is_planned_for_with_a_pilot(pilot, tmp_path):
    rule = ExclusionRule(min_accuracy=0.75)
    result = power([DESIGN], None, [10, 30], population=pilot, rule=rule, studies=40, runner=HERE)
    assert 0.02 < result.people["excluded"].item() < 0.5
    assert result.settings["correlation"] == 0
    report = write_report(tmp_path / "power", result)
    assert "30 participants" in report.cautions[0]
    assert "did not store its uncertainty" in report.cautions[1]
    assert "nan" not in " ".join(report.findings).split()
    with pytest.raises(InputError, match="too few to test"):
        power([DESIGN], None, [2], population=pilot, rule=rule, runner=HERE)


def test_a_populations_predictions_are_those_of_its_people():
    people, design = population("adit", 0.3, sd=0.1), load_design(DESIGN)
    (sample,) = load(simulate(design, people, 1000)).samples
    counts = sample.counts().sum(axis=0)[:, :-1]
    np.testing.assert_allclose(
        expected_shares(design, people, 0), counts / counts.sum(axis=1, keepdims=True), atol=0.04
    )


@pytest.mark.slow
def test_recovery_from_a_pilot_tests_the_population_likelihood(pilot, tmp_path):
    wide = Uncertainty(1, {"decisiveness": (2, 12)})
    result = recover([DESIGN], ["rescorla-wagner"], 12, 10, uncertainty=wide, population=pilot, runner=HERE)
    assert "the population likelihood" in write_report(tmp_path / "out", result).findings[0]
    assert result.identifiability.set_index("parameter")["verdict"]["decisiveness"] == "recovered"
    assert result.estimates.query("parameter == 'learning_rate'")["true"].tolist() == pytest.approx([0.2] * 10)


@pytest.mark.slow
def test_the_item_search_takes_a_pilots_models(pilot):
    result = discriminate([DESIGN], [], 6, 2, population=pilot, draws=2, rounds=1, runner=HERE)
    assert [each.label for each in result.models] == ["adit", "rescorla-wagner"]
    assert result.recoveries["searched"].settings["likelihood"] == "population"


@pytest.mark.slow
def test_the_demo_has_people_enough_for_nine_seeds_in_ten():
    result = power(demo.DESIGNS, demo.TRUTH, [demo.PEOPLE], correlation=0, studies=100, runner=HERE).power
    conflict = result.query("family == 'conflict' and design == @demo.DESIGNS[0]")
    assert (conflict["effect"] > 0.5).all()
    assert 1 - (1 - conflict["power_holm"]).prod() > 0.88


@pytest.mark.slow
def test_the_demo_goes_on_after_an_interruption_and_says_that_it_is_simulated(tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(demo, "PEOPLE", 3)
    monkeypatch.setattr(demo, "MODELS", ("corner-no-shift", "novelty:threshold"))
    with monkeypatch.context() as early, pytest.raises(KeyboardInterrupt):
        early.setattr(demo.RunLog, "start", interrupt)
        demo.demo(tmp_path)
    report = demo.demo(tmp_path, runner=HERE)
    assert "simulated from Corner" in report.cautions[0]
    assert report.opening
    assert len(report.headline) == 2
    with pytest.raises(InputError, match="another seed"):
        demo.demo(tmp_path, seed=1)
