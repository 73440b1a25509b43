"""Fitting: the likelihoods against hand calculations, the paper's fits, and the resampling methods."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis import fit
from ibre.experiment import KALISH, Dataset, InputError
from ibre.models import get_model, simulate
from toys import FAIR, HERE, Coin


@pytest.fixture(scope="module")
def coins():
    return simulate("ibre-basic", Coin(), 12, {"chance": 0.55}, seed=1)


@pytest.mark.slow
def test_kalish2001_nested_fits(ibre, tmp_path):
    output = ibre("fit", "published:kalish2001", "--quick", "--workers", 1, "--out", tmp_path)
    fits = pd.read_csv(tmp_path / "fits.csv").set_index("model")
    assert fits.loc["corner", "g2"] <= 185
    assert fits.loc["corner", "g2"] == fits["g2"].min()
    assert list(fits["df"]) == [75, 76, 76, 77]
    assert len(pd.read_csv(tmp_path / "nested_tests.csv")) == 5
    assert fits.loc["corner", "bic"] == pytest.approx(fits.loc["corner", "g2"] + 6 * np.log(1619))
    cells = (
        pd.read_csv(tmp_path / "predictions.csv")
        .query("item == 'PC+PR'")
        .set_index(["model", "design", "role"])["predicted"]
    )
    assert [cells["corner", each, "R"] > cells["corner", each, "C"] for each in KALISH] == [True, True, False]
    assert not any(cells["corner-no-shift", each, "R"] > cells["corner-no-shift", each, "C"] for each in KALISH)
    assert "base_rate_weight ended on its lower bound" in (tmp_path / "report.html").read_text("utf-8")
    assert "By BIC" in output


def test_table_g2_against_pandas():
    trials = simulate("ibre-basic", "adit", 10)
    trials.loc[trials.index % 7 == 0, "response"] = ""
    result = fit(trials, ["adit"], likelihood="table", quick=True)
    test = (
        get_model("adit").predict(trials, result.results["adit"].parameters).query("phase == 'test' and response != ''")
    )
    observed, expected = (
        pd.crosstab(test["item"], test["response"]).to_numpy(),
        test.groupby("item")[["p_C", "p_R"]].sum().to_numpy(),
    )
    seen = observed > 0
    assert result.fits["g2"].item() == pytest.approx(
        2 * (observed[seen] * np.log(observed[seen] / expected[seen])).sum()
    )


@pytest.mark.parametrize("likelihood", ["test-trials", "all-trials"])
def test_trial_level_fits_find_the_known_maximum(coins, likelihood):
    scored = coins if likelihood == "all-trials" else coins[coins["phase"] == "test"]
    rare, n = (scored["response"] == "R").mean(), len(scored)
    result = fit(coins, [Coin(), FAIR], likelihood=likelihood, quick=True, runner=HERE)
    deviance = -2 * n * (rare * np.log(rare) + (1 - rare) * np.log(1 - rare))
    assert result.results["coin"].parameters["chance"] == pytest.approx(rare, abs=1e-3)
    assert list(result.fits["g2"]) == pytest.approx([deviance, 2 * n * np.log(2)], abs=0.01)


@pytest.mark.slow
def test_resampling_against_known_answers(coins):
    options = {"per_participant": True, "bootstrap": 60, "folds": 12, "nested_bootstrap": 60}
    result = fit(coins, [Coin(), FAIR], likelihood="test-trials", quick=True, runner=HERE, **options)
    shares = (coins.query("phase == 'test'")["response"] == "R").groupby(coins["participant"]).mean()
    np.testing.assert_allclose(result.participant_fits.query("model == 'coin'")["chance"], shares, atol=0.005)

    interval = result.parameters.query("model == 'coin'").iloc[0]
    assert interval["ci_high"] - interval["ci_low"] == pytest.approx(
        2 * 1.96 * shares.std(ddof=0) / np.sqrt(12), rel=0.25
    )

    others = (shares.sum() - shares) / 11  # with twelve folds, each person is predicted by all the rest
    deviance = -2 * 72 * (shares * np.log(others) + (1 - shares) * np.log(1 - others)).sum()
    assert result.held_out.set_index("model").loc["coin", "deviance"] == pytest.approx(deviance, abs=0.1)

    nested = result.nested_tests.iloc[0]  # this null is not on a bound, so the chi-square p is right
    assert nested["p_bootstrap"] == pytest.approx(nested["p"], abs=0.02 + 3 * np.sqrt(nested["p"] / 60))


@pytest.mark.slow
def test_known_parameters_come_back_from_single_trials():
    true = {"learning_rate": 0.15, "decisiveness": 3.5, "shift_rate": 1.0}
    data = Dataset.from_table(simulate("kruschke1996-exp1", "adit", 500, true))
    result = fit(data, ["adit"], likelihood="all-trials", fix={"capacity": 2.63, "base_rate_weight": 0.268}, quick=True)
    assert {name: result.results["adit"].parameters[name] for name in true} == pytest.approx(true, rel=0.15)


@pytest.mark.slow
def test_a_comparison_on_bars_reports_each_encoding_and_repeats_exactly():
    trials = simulate(KALISH[0], "corner", 2)
    first, again = (
        fit(trials, ["corner-no-shift", "rescorla-wagner"], quick=True, seed=3, runner=HERE).fits for _ in range(2)
    )
    assert list(first["model"].str.partition(":")[2]) == ["", "", "graded", "thermometer"]
    assert first.equals(again)


@pytest.mark.parametrize("likelihood", ["table", "population"])
def test_a_bad_fit_from_diverging_is_finite_and_named(likelihood):
    trials, model = simulate(KALISH[2], "corner", 2), "rescorla-wagner:thermometer"
    result = fit(trials, model, likelihood=likelihood, fix={"learning_rate": 1}, quick=True, runner=HERE)
    assert np.isfinite(result.fits["g2"].item())
    assert "diverged" in {note.key for note in result.notes}


@pytest.mark.slow
def test_an_own_model_and_design_work_in_every_command(ibre, tmp_path):
    model, design = (ROOT / "docs" / "examples" / name for name in ("my_model.py", "my_design.toml"))
    study, both = tmp_path / "study", ("--design", design, "--model", model)
    ibre("simulate", *both, "--participants", 2, "--out", study)
    ibre("predict", study, "--model", model, "--out", tmp_path / "predicted.csv")
    ibre("analyse", tmp_path / "predicted.csv", "--design", design, "--out", tmp_path / "analysis")
    ibre("fit", study, "--model", f"{model}:Forgetful", "adit", "--quick", "--workers", 1, "--out", tmp_path / "fit")
    assert list(pd.read_csv(tmp_path / "fit" / "fits.csv")["model"]) == ["forgetful", "adit"]
    ibre("power", *both, "--participants", 5, 10, "--studies", 5, "--workers", 2, "--out", tmp_path / "power")
    ibre("recover", *both, "--participants", 2, "--datasets", 2, "--workers", 2, "--out", tmp_path / "recover")
    assert set(pd.read_csv(tmp_path / "recover" / "estimates.csv")["parameter"]) == {"learning_rate", "decay"}


def test_a_table_without_training_cannot_be_fitted():
    with pytest.raises(InputError, match="no training trials"):
        fit(simulate(KALISH[0], "corner", 2).query("phase == 'test'"), ["corner"])


@pytest.mark.slow
def test_on_words_the_default_models_are_the_rival_theories(ibre, tmp_path):
    options = ("--design", "kruschke1996-exp1", "--quick", "--workers", 1)
    ibre("fit", "published:kruschke1996", *options, "--out", tmp_path)
    assert set(pd.read_csv(tmp_path / "fits.csv")["model"]) == {"exit", "adit", "novelty", "rescorla-wagner"}
