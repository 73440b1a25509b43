"""The population likelihood: against quadrature, against known truths, and through its stored file."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import population as studies
import pytest
from ibre.analysis import Runner, fit
from ibre.analysis.fitting.fit_report import fit_report
from ibre.analysis.fitting.population import population_fits as population_fits
from ibre.analysis.fitting.population.em import ONCE, QUICK
from ibre.analysis.fitting.population.population_fits import fit_populations, score_people
from ibre.analysis.fitting.population.population_tables import population_parameter_table
from ibre.experiment import KALISH, InputError
from ibre.models import Parameter, get_model, simulate
from ibre.models.core.choosing_people import load_population
from ibre.models.core.normal import ProbitNormal, mean_scores, point_scores
from ibre.models.core.population import Population
from scipy import optimize, special, stats
from toys import FAIR, HERE, Coin, chance_at, tossers

GRID, STEP = np.linspace(-3, 4, 1401, retstep=True)


def joint(sample, mean, sd, trials=True):
    """People x `GRID`: a coin's likelihood of their responses, times the population's mass there."""
    second, first = (((sample.responses == side) & trials).sum(axis=1, keepdims=True) for side in (1, 0))
    return chance_at(GRID) ** second * (1 - chance_at(GRID)) ** first * stats.norm.pdf(GRID, mean, sd) * STEP


def loss(at, sample):
    penalty = -((at[0] / 1.5) ** 2) / 2 + np.log(at[1]) - at[1] ** 2 / 2
    return -np.log(joint(sample, *at).sum(axis=1)).sum() - penalty


def best_by_quadrature(sample):
    return optimize.minimize(loss, [0.3, 0.3], (sample,), "Nelder-Mead", bounds=[(-1, 1), (0.01, 1)], tol=1e-3).x


def coins(mean, sd, lapse=0):
    return Population.spread_evenly(Coin(), lapse).having(ProbitNormal.around(np.array([mean]), sd))


def test_one_varying_parameter_against_quadrature():
    sample = tossers(40, 0.4, 0.5)
    (found,) = fit_populations([Coin()], [sample], lapse=0)
    mean, sd = found.population.normal.means.item(), found.population.normal.sds.item()
    mass = joint(sample, mean, sd)
    np.testing.assert_allclose(found.people.deviance, -2 * np.log(mass.sum(axis=1)), atol=0.03)

    weights = mass / mass.sum(axis=1, keepdims=True)
    ends = [chance_at(GRID)[(weights.cumsum(axis=1) < end).sum(axis=1)] for end in (0.025, 0.975)]
    np.testing.assert_allclose(found.people.estimates[:, 0].T, [weights @ chance_at(GRID), *ends], atol=0.008)

    best = best_by_quadrature(sample)
    assert [mean, sd] == pytest.approx(best, abs=0.005)
    bend = np.diff([loss(best + [shift, 0], sample) for shift in (-0.01, 0, 0.01)], 2).item() / 0.01**2
    assert np.sqrt(found.people.uncertainty[0, 0]) == pytest.approx(bend**-0.5, rel=0.1)
    assert found.effective_parameters == pytest.approx(2, abs=0.5)
    assert found.bic == pytest.approx(found.g2 + 2 * np.log(40))


def test_two_correlated_parameters_against_quadrature_with_an_honest_monte_carlo_error():
    normal = ProbitNormal(np.array([[0.6, 0.3]]), np.array([[0.3, -0.06], [-0.06, 0.05]]))
    population = Population.spread_evenly(get_model("rescorla-wagner"), 0.05).having(normal)
    sample = studies.study(population, 20, 0)
    axes = [np.linspace(mean - 6 * sd, mean + 6 * sd, 90) for mean, sd in zip(*normal.means, normal.sds, strict=True)]
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    values = np.array([0.001, 0.1]) * np.array([1000, 300]) ** special.ndtr(grid)
    each = population.model.replay(sample).log_likelihood(values, sample.slots >= 0, 0.05)
    mass = special.softmax(stats.multivariate_normal(normal.means[0], normal.covariance).logpdf(grid))
    exact = -2 * special.logsumexp(each, axis=1, b=mass)

    scored = score_people(population, [sample], "population")
    np.testing.assert_allclose(scored.deviance, exact, atol=0.06)
    assert np.sqrt(np.mean((scored.deviance - exact) ** 2)) < np.sqrt(scored.variance.mean()) < 0.1


def test_someone_far_out_in_the_tail_gets_points_of_their_own():
    sample = tossers(4, 1.2, 0)
    scored = score_people(coins(0, 0.2), [sample], "population")
    np.testing.assert_allclose(scored.deviance, -2 * np.log(joint(sample, 0, 0.2).sum(axis=1)), atol=0.1)
    assert scored.effective.min() >= 100


@pytest.mark.parametrize("likelihood", ["population", "population-test"])
def test_only_choices_are_scored(likelihood):
    sample = tossers(8, 0.4, 0.5)
    watched = np.broadcast_to(np.arange(sample.slots.shape[1]) < 16, sample.slots.shape)
    sample.responses[:, ::5] = -1
    sample = replace(sample, logged={"watched": watched})
    trials = ~watched if likelihood == "population" else sample.phases == 1
    exact = -2 * np.log(joint(sample, 0.4, 0.5, trials).sum(axis=1))
    np.testing.assert_allclose(score_people(coins(0.4, 0.5), [sample], likelihood).deviance, exact, atol=0.03)


def test_slopes_along_a_step_against_finite_differences():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(3, 5))
    normal, points = ProbitNormal(rng.normal(size=(1, 3)), root @ root.T / 9), rng.normal(size=(3, 4))

    def measures(at):
        density = stats.multivariate_normal(at.means[0], at.covariance).logpdf(
            (normal.cholesky @ points).T + normal.means
        )
        return np.r_[at.penalty(), at.means[0], at.sds, density]

    slopes = (
        np.array([measures(normal.moved(step)) - measures(normal.moved(-step)) for step in 1e-5 * np.eye(9)]) / 2e-5
    )
    ours = np.column_stack([normal.penalty_slopes()[0], normal.slopes().T, point_scores(points)])
    np.testing.assert_allclose(ours, slopes, atol=1e-5)
    np.testing.assert_allclose(mean_scores(points.mean(axis=1), points @ points.T / 4), slopes[:, -4:].mean(axis=1))


def test_people_who_are_alike_get_a_spread_near_zero():
    sample = tossers(100, 0.4, 0)
    (found,) = fit_populations([Coin()], [sample], effort=replace(ONCE, rounds=56), lapse=0)
    share, (row,) = (
        sample.responses.mean(),
        population_parameter_table([found]).query("status == 'free'").to_dict("records"),
    )
    pooled = 2 * sample.responses.size * stats.entropy([share, 1 - share])
    assert found.g2 < pooled + 3
    assert found.population.normal.sds == pytest.approx(best_by_quadrature(sample)[1], rel=0.1)
    assert row["ci_low"] < chance_at(0.4) < row["ci_high"]


def fit_with_progress(sample, effort):
    """Fit coins, and give the fit and the number of lists of jobs that it took."""
    begun = []
    runner = Runner(1, progress=lambda name, done, total: begun.append(done == 0))
    (found,) = fit_populations([Coin()], [sample], effort=effort, lapse=0, runner=runner)
    return found, sum(begun)


def test_searches_that_end_apart_go_on_until_they_meet_at_the_optimum(monkeypatch):
    sample = tossers(40, 0.4, 0.1)
    too_short = replace(QUICK, rounds=2)
    found, _ = fit_with_progress(sample, too_short)
    assert found.settled
    assert found.population.normal.sds == pytest.approx(best_by_quadrature(sample)[1], abs=0.03)

    monkeypatch.setattr(population_fits, "MOST_EXTENSIONS", 0)
    stopped, _ = fit_with_progress(sample, too_short)
    assert not stopped.settled


def test_searches_that_agree_do_not_go_on():
    _, lists_of_jobs = fit_with_progress(tossers(40, 0.4, 0.1), QUICK)
    assert lists_of_jobs == 1


def test_searches_that_stay_apart_are_reported_as_unsettled():
    found, lists_of_jobs = fit_with_progress(tossers(40, 0.4, 0.1), replace(QUICK, rounds=1))
    assert lists_of_jobs == 1 + population_fits.MOST_EXTENSIONS
    assert not found.settled


def test_a_correlation_and_a_lapse_rate_come_back_and_an_idle_parameter_is_not_identified():
    true = studies.population("rescorla-wagner")
    true = true.having(ProbitNormal(true.normal.means, np.array([[0.25, -0.12, 0], [-0.12, 0.09, 0], [0, 0, 0.25]])))
    idle = true.model.changed(parameters=(*true.model.parameters, Parameter("idle", 0, 1, 0.5)))
    (found,) = fit_populations([idle], [studies.study(true, 120, 0)], effort=ONCE)
    table = population_parameter_table([found]).set_index("parameter")
    assert found.population.normal.correlations[0, 1] < -0.35
    assert table.loc["lapse", "ci_low"] < true.draw(10_000, 0)[1].mean() < table.loc["lapse", "ci_high"]
    assert list(table["status"]) == ["free", "free", "not identified", "free"]


def test_conditions_differ_only_where_they_do():
    groups = [
        tossers(20, mean, 0.3, seed, name) for seed, (name, mean) in enumerate({"a": 0, "b": 0, "c": 0.6}.items())
    ]
    trials = pd.concat([each.table() for each in groups], ignore_index=True)
    result = fit(trials, Coin(), fix={"lapse": 0}, quick=True, runner=HERE)
    shares = [each.responses.mean(axis=1) for each in groups]
    assert list(result.condition_parameters["design"]) == [f"ibre-basic ({name})" for name in "abc"]
    assert list(result.condition_parameters["value"]) == pytest.approx([each.mean() for each in shares], abs=0.01)
    differences, plain = result.condition_differences, stats.ttest_ind(shares[0], shares[2]).confidence_interval()
    assert list(differences["p_holm"] < 0.05) == [False, True, True]
    assert list(differences.loc[1, ["ci_low", "ci_high"]]) == pytest.approx(plain, abs=0.02)
    own = result.participant_parameters.set_index("participant")["value"]
    np.testing.assert_allclose(own[groups[2].participants], shares[2], atol=0.04)


@pytest.mark.slow
def test_resampling_a_population():
    sample = tossers(24, 0.1, 0.4)
    options = {"fix": {"lapse": 0}, "quick": True, "runner": HERE}
    plain = fit(sample.table(), Coin(), **options).parameters.iloc[0]
    result = fit(sample.table(), Coin(), bootstrap=50, folds=3, per_participant=True, **options)
    for ends in (["ci_low", "ci_high"], ["sd_low", "sd_high"]):
        assert list(result.parameters.loc[0, ends]) == pytest.approx(list(plain[ends]), abs=0.03)
        assert list(result.parameters.loc[0, ends]) != list(plain[ends])
    assert 0 < result.held_out["deviance"].item() - result.fits["g2"].item() < 15
    np.testing.assert_allclose(result.participant_fits["chance"], sample.responses.mean(axis=1), atol=0.005)

    nested = fit(sample.table(), [Coin(), FAIR], nested_bootstrap=4, quick=True, runner=HERE).nested_tests.iloc[0]
    assert (nested["df"], nested["p_bootstrap"]) == (3, 1 / 5)


@pytest.mark.slow
def test_intervals_cover_the_true_means():
    rows = pd.DataFrame([row for seed in range(16) for row in studies.coverage("rescorla-wagner", 30, seed, True)])
    error = (rows["estimate"] - rows["true"]) / (rows["width"] / 4)
    assert rows["mean_covered"].mean() >= 0.85
    assert 0.6 < np.sqrt(np.mean(error**2)) < 1.4


@pytest.mark.slow
def test_the_larger_model_is_named_only_when_it_is_true():
    def named(true, seed):
        return studies.nested(true, 24, seed, ("population",), quick=True)[0]["named"]

    assert named("corner-value", 0)
    assert not any(named("corner-no-shift", seed) for seed in range(4))


def test_an_interrupted_fit_resumes_and_other_data_start_afresh(tmp_path, monkeypatch):
    runner, sample = Runner(1, checkpoints=tmp_path), tossers(6, 0, 0.5)
    (first,) = fit_populations([Coin()], [sample], effort=QUICK, runner=runner)
    monkeypatch.setattr(population_fits, "run_em", lambda *_: 1 / 0)
    assert fit_populations([Coin()], [sample], effort=QUICK, runner=runner)[0].g2 == first.g2
    sample.responses[0, 0] ^= 1
    with pytest.raises(ZeroDivisionError):
        fit_populations([Coin()], [sample], effort=QUICK, runner=runner)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder, models = tmp_path_factory.mktemp("fit"), ["rescorla-wagner:graded"]
    trials = simulate(KALISH[0], "corner", 3)
    result = fit(trials, models, fix={"decisiveness": 3}, threshold_mm=40, quick=True, runner=HERE)
    (folder / "population.json").write_text(fit_report(result).files["population.json"], "utf-8")
    return folder, result.results[models[0]].population, result.parameters.set_index("parameter")


def test_a_model_that_was_not_fitted_is_named(stored):
    with pytest.raises(InputError, match="holds no fit of alcove. It has rescorla-wagner:graded"):
        load_population(stored[0], "alcove")


def test_a_stored_population_gives_the_same_people(stored):
    folder, fitted, table = stored
    loaded = load_population(folder)
    assert (loaded.model.encoding, loaded.model.fixed) == (fitted.model.encoding, {"decisiveness": 3})
    for ours, theirs in zip(loaded.draw(50, 1), fitted.draw(50, 1), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    values, lapse = loaded.draw(100_000, 2)
    assert [values[:, 0].mean(), lapse.mean()] == pytest.approx(table["value"][["learning_rate", "lapse"]], rel=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"own_code": True}, "your own model"),
        ({"name": "adit"}, "other parameters"),
        ({"covariance": [[1, 2], [2, 1]]}, "damaged"),
        ({"means": [0]}, "damaged"),
    ],
)
def test_a_stored_population_that_cannot_be_used_says_why(stored, tmp_path, change, message):
    with pytest.raises(InputError, match="holds no fitted population"):
        load_population(tmp_path)
    content = json.loads((stored[0] / "population.json").read_text("utf-8"))
    content["populations"][0] |= change
    (tmp_path / "population.json").write_text(json.dumps(content), "utf-8")
    with pytest.raises(InputError, match=message):
        load_population(tmp_path)
