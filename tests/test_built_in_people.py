"""The built-in people, the rules for whose parameters are used, and the uncertainty of a fitted population."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from built_in_people import table_error
from conftest import ROOT
from ibre.analysis import Runner, Uncertainty, analyse, discriminate, fit, load_population, recover, write_report
from ibre.analysis.planning.generating_parameters import generating_people
from ibre.analysis.published.printed_results import load_published
from ibre.analysis.report.page import report_of
from ibre.experiment import KALISH, InputError, load_design, load_designs
from ibre.models import Exit, get_model, model_names, simulate
from ibre.models.core.built_in_people import BUILT_IN_POPULATIONS, has_built_in_people, printed_table_errors
from ibre.models.core.choosing_people import choose_people, default_model
from ibre.models.core.normal import ProbitNormal
from ibre.models.core.population import Population
from ibre.models.core.sampling_error import SamplingError
from ibre.models.core.simulation import GivenParameters
from scipy import stats

WORDS = "ibre-basic"
BARS = KALISH[0]
HIGHLIGHTING = "kruschke2009-highlighting"
EXAMPLES = ROOT / "docs" / "examples"
OWN_MODEL = EXAMPLES / "my_model.py"
OLD_FIT = ROOT / "tests" / "format2" / "simulated" / "fit"


def rare_shares(responses, rare, common):
    """Each participant's share of `rare` responses, among those that were `rare` or `common`."""
    counted = responses.loc[rare | common]
    return rare.loc[counted.index].groupby(counted["participant"]).mean()


def real_rare_shares(shared, design):
    if design == WORDS:
        rows = pd.read_csv(shared / "dome2025_feedback.csv").rename(columns={"ppt": "participant"})
        rows = rows.loc[rows["abstim"].isin(["BC", "CB"])]
        return rare_shares(rows, rows["abresp"] == "rare", rows["abresp"] == "common")
    rows = pd.read_csv(shared / "kruschke2009_highlighting.txt", sep=r"\s+").rename(columns={"Subj": "participant"})
    two_cues = rows[["I1", "PE1", "PL1", "I2", "PE2", "PL2"]].sum(axis=1) == 2
    first_set = two_cues & (rows["PE1"] == 1) & (rows["PL1"] == 1)
    second_set = two_cues & (rows["PE2"] == 1) & (rows["PL2"] == 1)
    late = (first_set & (rows["Chc"] == 2)) | (second_set & (rows["Chc"] == 4))
    early = (first_set & (rows["Chc"] == 1)) | (second_set & (rows["Chc"] == 3))
    return rare_shares(rows, late, early)


def simulated_rare_shares(design, model, population=None):
    trials = simulate(design, model, 1000, population=population)
    if design == WORDS:
        rows = trials.loc[trials["item"] == "PC+PR"]
        return rare_shares(rows, rows["response"] == "R", rows["response"] == "C")
    rows = trials.loc[trials["item"].isin(["PE1+PL1", "PE2+PL2"])]
    own_set = rows["item"].str[-1]
    return rare_shares(rows, rows["response"] == "L" + own_set, rows["response"] == "E" + own_set)


@pytest.mark.parametrize("model", ["exit", "novelty"])
@pytest.mark.parametrize(("design", "participants"), [(WORDS, 354), (HIGHLIGHTING, 64)])
def test_simulated_people_differ_about_as_much_as_real_ones(shared, design, participants, model):
    real = real_rare_shares(shared, design)
    assert len(real) == participants
    assert simulated_rare_shares(design, model).std() == pytest.approx(real.std(), abs=0.07)


def test_one_learner_differs_far_less_than_real_people(shared):
    assert simulated_rare_shares(WORDS, "exit", "defaults").std() < real_rare_shares(shared, WORDS).std() - 0.07


@pytest.mark.parametrize("population", BUILT_IN_POPULATIONS)
def test_every_model_has_people_with_its_present_parameters(population):
    for name in model_names():
        stored = load_population(population, name).varying
        present = Population.spread_evenly(get_model(name)).varying
        assert [replace(parameter, default=parameter.low, symbol="") for parameter in present] == list(stored)


@pytest.mark.slow
@pytest.mark.parametrize("model", model_names())
def test_the_stored_errors_follow_the_models(model):
    """If this fails, a model has changed. Make its people again with benchmarks/built_in_people.py."""
    design = load_design("kruschke1996-exp1")
    stored = printed_table_errors().set_index(["model", "population", "table"])["rmse"]
    for population in (*BUILT_IN_POPULATIONS, "defaults"):
        people = choose_people(design, model, population=population)
        assert table_error(people, design) == pytest.approx(stored[model, population, design.name], abs=2e-4)


def test_a_stored_error_agrees_with_the_analysis_of_simulated_people():
    design = "kruschke1996-exp1"
    printed = load_published(design).table.set_index("item")
    simulated = analyse(simulate(design, "adit", 600)).transfer.set_index("item")
    roles = ["C", "R", "Co", "Ro"]
    misses = (simulated[roles] - printed[roles]).to_numpy()
    stored = printed_table_errors().set_index(["model", "population", "table"])["rmse"]
    assert np.sqrt(np.mean(misses**2)) == pytest.approx(stored["adit", "reference", design], abs=0.01)


def test_the_default_model_has_the_lowest_error_on_words_and_is_corner_on_bars():
    errors = printed_table_errors().query("population == 'reference'").groupby("model")["rmse"]
    on_all_ten = errors.mean().loc[errors.count() == 10]
    assert default_model(WORDS) == on_all_ten.idxmin()
    assert choose_people(WORDS).model.name == on_all_ten.idxmin()
    assert default_model(BARS) == "corner"


@pytest.mark.parametrize(
    ("design", "model", "parameters", "population", "whose"),
    [
        (WORDS, "exit", None, None, "“reference”, a population of EXIT fitted to the 418 participants of Dome"),
        (WORDS, Exit, None, None, "“reference”"),
        (WORDS, "exit", None, "kruschke2009", "fitted to the 64 participants of Kruschke (2009)."),
        (WORDS, "exit", None, "defaults", "the defaults of exit: one learner"),
        (
            WORDS,
            "exit",
            {"capacity": (2, 3)},
            None,
            "exit, except for those that were given: capacity from 2 to 3",
        ),
        (WORDS, "exit", {"capacity": 2}, "dome2025", "(2025), except that everyone has capacity = 2."),
        (WORDS, OWN_MODEL, None, None, "the defaults of forgetful"),
        (WORDS, None, None, OLD_FIT, "Wagner model fitted to 12 simulated participants in short-words"),
        (BARS, "exit", None, None, "the defaults of exit"),
        (BARS, None, None, None, "the defaults of corner"),
        ([WORDS, BARS], "exit", None, None, "the defaults of exit"),
        (BARS, "exit", None, "reference", "who saw no bars"),
    ],
)
def test_whose_parameters_are_used(design, model, parameters, population, whose):
    assert whose in choose_people(design, model, parameters, population).whose


def test_a_changed_model_has_no_built_in_people():
    class Subclass(Exit):
        pass

    assert has_built_in_people("novelty:graded")
    assert not has_built_in_people(Subclass)
    assert not has_built_in_people(get_model("exit").fixing({"capacity": 2}))


def test_a_parameter_given_with_a_population_is_everyones_and_the_others_keep_their_spread():
    people = load_population("reference", "adit")
    values, _ = people.draw(20_000, seed=0)
    fixed_values, lapse = people.fixing({"learning_rate": 0.3, "lapse": 0.1}).draw(20_000, seed=1)
    names = [parameter.name for parameter in people.model.parameters]
    assert set(fixed_values[:, names.index("learning_rate")]) == {0.3}
    assert set(lapse) == {0.1}
    column = names.index("decisiveness")
    assert stats.ks_2samp(values[:, column], fixed_values[:, column]).statistic < 0.02


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--population referense", "built-in people: reference, dome2025, kruschke2009"),
        ("--population reference --param capacity=1:2", "one value, and not a range"),
        ("--population reference --model exit --param capcity=2", "Did you mean 'capacity'?"),
        ("--population reference --model corner-value --param dimension_shift=1", "Use the full model"),
        (f"--population reference --model {OWN_MODEL.name}", "no built-in people"),
        ("--population dome2025", "Write ./dome2025 for your fit"),
    ],
)
def test_a_slip_gets_advice(tmp_path, monkeypatch, ibre, options, advice):
    monkeypatch.chdir(tmp_path)
    shutil.copy(OWN_MODEL, tmp_path)
    shutil.copytree(OLD_FIT, "dome2025")
    command = f"simulate --design {WORDS} --participants 2 --out new {options}"
    assert advice in ibre(*command.split(), fails=True)


def test_recover_names_the_built_in_people_when_one_is_misspelt():
    with pytest.raises(InputError, match="built-in people: reference"):
        recover(WORDS, population="referense")


def test_the_command_and_python_simulate_the_same_people_and_say_whose_they_are(tmp_path, ibre):
    printed = ibre("simulate", "--design", WORDS, "--participants", 6, "--out", tmp_path / "study")
    trials = simulate(WORDS, None, 6)
    whose = trials.attrs["whose_parameters"]
    written = pd.read_csv(tmp_path / "study" / "data" / "simulated.csv")
    assert "“reference”" in whose
    assert whose in " ".join(printed.split())
    assert written["response"].tolist() == trials["response"].tolist()
    assert written["param_lapse"].nunique() == 6
    caution = f"How these data were simulated: {whose}"
    assert caution in report_of(analyse(tmp_path / "study")).cautions
    assert caution in report_of(analyse(trials)).cautions


def test_recovery_fixes_a_value_for_everyone_but_leaves_the_fit_to_find_it():
    uncertainty = Uncertainty(given={"learning_rate": 0.3})
    (people,) = generating_people(load_designs(WORDS), "adit", uncertainty, "reference")
    assert "learning_rate" not in people.varying_names()
    assert people.centred_on(uncertainty.draw(people, seed=0)).medians()["learning_rate"] == 0.3
    assert "learning_rate" not in people.model.fixed
    (alone,) = generating_people(load_designs(WORDS), "adit", uncertainty, None)
    assert isinstance(alone, GivenParameters)


@pytest.mark.slow
def test_recover_tests_what_fit_runs_and_says_whose_parameters_each_model_has():
    result = recover(WORDS, ["rescorla-wagner", OWN_MODEL], participants=6, datasets=1, runner=Runner(1))
    fitted = fit(simulate(WORDS, "adit", 6), "rescorla-wagner", quick=True, runner=Runner(1))
    cautions = " ".join(report_of(result).cautions)
    assert result.settings["likelihood"] == fitted.estimator.likelihood
    assert result.settings["criterion"] == "aic"
    assert result.settings["leaning"] == ["forgetful"]
    assert "“reference”, a population of the Rescorla–Wagner model" in cautions
    assert "the defaults of forgetful" in cautions
    assert "only those of forgetful have a lean" in report_of(result).html()


@pytest.mark.slow
def test_discriminate_uses_the_built_in_people_on_words():
    result = discriminate(WORDS, ["rescorla-wagner", "adit"], datasets=0, draws=1, rounds=1, runner=Runner(1))
    assert result.settings["populations"] == ["rescorla-wagner", "adit"]
    assert "“reference”, a population of ADIT" in " ".join(report_of(result).cautions)


def test_perturbed_populations_vary_by_the_sampling_error_widened_as_a_t_interval_is():
    normal = ProbitNormal(np.array([[0.5, -1.0]]), np.array([[1.0, 0.4], [0.4, 0.64]]))
    covariance = np.diag([0.04, 0.01, 0.0025, 0.01])
    covariance[0, 1] = -0.01
    covariance[1, 0] = -0.01
    start = Population.spread_evenly(get_model("rescorla-wagner"), lapse=0)
    people = replace(start, normal=normal, sampling_error=SamplingError(covariance, participants=10))
    others = [people.perturbed(seed).normal for seed in range(4000)]
    draws = np.array([other.means_and_sds for other in others])
    widening = 2.262 / 1.960  # from a table of t, with 9 df
    assert draws.mean(axis=0) == pytest.approx([0.5, -1, 1, 0.8], abs=0.015)
    assert draws.std(axis=0) == pytest.approx(widening * np.array([0.2, 0.1, 0.05, 0.1]), rel=0.04)
    assert np.corrcoef(draws.T)[0, 1] == pytest.approx(-0.5, abs=0.04)
    assert others[0].correlations[0, 1] == pytest.approx(0.5)


def test_a_fit_stores_the_uncertainty_behind_its_intervals(tmp_path):
    result = fit(simulate(WORDS, "rescorla-wagner", 12), "rescorla-wagner", quick=True, runner=Runner(1))
    write_report(tmp_path, result)
    error = load_population(tmp_path).sampling_error
    assert not error.is_approximate
    assert error.participants == 12
    np.testing.assert_allclose(error.covariance, result.results["rescorla-wagner"].people.uncertainty)


def test_a_fit_of_format_2_gets_an_uncertainty_from_its_number_of_participants():
    people = load_population(OLD_FIT)
    standard_errors = np.sqrt(people.sampling_error.covariance.diagonal())
    assert people.sampling_error.is_approximate
    assert standard_errors[:3] == pytest.approx(people.normal.sds / np.sqrt(6))  # half of its 12 people
    assert standard_errors[3:] == pytest.approx(people.normal.sds / np.sqrt(12))
    assert people.fixing({"lapse": 0}).perturbed(0).medians() != people.medians()


def test_an_uncertainty_of_the_wrong_size_is_refused(tmp_path):
    content = json.loads((OLD_FIT / "population.json").read_text("utf-8"))
    content["populations"][0]["uncertainty"] = [[1.0]]
    (tmp_path / "population.json").write_text(json.dumps(content), "utf-8")
    with pytest.raises(InputError, match="damaged"):
        load_population(tmp_path)
