"""What the report of `fit` may conclude, and whether its checks find a model's failures."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import population as studies
import pytest
from conftest import ROOT, edit_study
from ibre.analysis import fit, write_report
from ibre.analysis.fitting.fit_findings import cautions
from ibre.analysis.fitting.fit_sentences import answer
from ibre.analysis.fitting.model_checks import check_fits
from ibre.analysis.fitting.model_fit import notes_on
from ibre.analysis.fitting.ranking import ModelScore, rank, winner
from ibre.experiment import InputError, draw_sample, load_design
from ibre.models import simulate
from ibre.models.core.normal import ProbitNormal
from ibre.models.core.population import Population
from ibre.models.core.simulation import take_part
from scipy import stats
from toys import FAIR, HERE, Coin, tossers

BLOCKING = ROOT / "docs" / "examples" / "blocking.toml"
NOISE = np.tile([-1.0, 1.0], 20)


@pytest.mark.parametrize(
    ("rival", "verdict"),
    [
        (ModelScore(1 + NOISE), "behind"),
        (ModelScore(0.3 + NOISE), "sampling"),
        (ModelScore(1 + NOISE, monte_carlo_error=20), "monte carlo"),
        (ModelScore(1 + NOISE, disagreement=30), "search"),
        (ModelScore(0.05 + 0 * NOISE), "small"),
        (ModelScore(50 + NOISE[:4]), "few people"),
    ],
)
def test_no_winner_is_named_within_any_kind_of_error(rival, verdict):
    ranking = rank({"rival": rival, "leader": ModelScore(0 * rival.people)})
    assert list(ranking["model"]) == ["leader", "rival"]
    assert list(ranking["verdict"]) == ["best", verdict]
    assert winner(ranking) == ("leader" if verdict == "behind" else None)
    if verdict != "small":
        interval = stats.ttest_1samp(rival.people, 0).confidence_interval()
        assert list(ranking.loc[1, ["ci_low", "ci_high"]]) == pytest.approx(interval)


@pytest.mark.parametrize("likelihood", ["table", "all-trials"])
def test_two_extreme_people_win_by_bic_but_name_no_winner(likelihood):
    sample = tossers(8, 0, 0)
    sample.responses[:2] = 1
    result = fit(sample.table(), [Coin(), FAIR], likelihood=likelihood, quick=True, runner=HERE)
    coin, fair = result.fits.to_dict("records")
    assert coin["bic"] < fair["bic"]
    assert result.winner is None
    assert 8 * result.ranking["behind_best"][1] == pytest.approx(fair["aic"] - coin["aic"])
    assert answer(result).startswith("Over 8 participants, the data do not decide between coin and fair.")


def test_a_clear_winner_is_named_and_an_unsettled_search_is_said_to_be():
    result = fit(tossers(12, 0.8, 0.2).table(), [FAIR, Coin()], quick=True, runner=HERE)
    assert result.likelihood == "population"
    assert result.winner == "coin"
    assert answer(result).startswith("Over 12 participants, coin predicts the responses best.")
    assert "not settled" not in " ".join(cautions(result))
    notes = notes_on(replace(result.results["fair"], disagreement=40), [], 0)
    assert "The searches for fair have not settled" in " ".join(cautions(replace(result, notes=tuple(notes))))


def test_a_fit_with_no_degrees_of_freedom_is_never_ranked():
    trials = simulate("ibre-basic", "adit", 6).query("phase != 'test' or item in ('PC+PR', 'I')")
    options = {"likelihood": "table", "quick": True, "runner": HERE}
    result = fit(trials, ["rescorla-wagner", Coin(), FAIR], folds=2, **options)
    assert list(result.fits["df"]) == [0, 1, 2]
    assert result.order[-1] == "rescorla-wagner"
    assert set(result.ranking["model"]) == set(result.final_ranking["model"]) == {"coin", "fair"}
    assert result.held_out.set_index("model")["behind_best"].isna().to_dict()["rescorla-wagner"]
    assert answer(fit(trials, "rescorla-wagner", **options)).startswith("No model is ranked")


def test_too_few_people_are_refused_and_those_without_responses_are_listed():
    sample = tossers(10, 0, 0.5)
    sample.responses[3] = -1
    with pytest.raises(InputError, match="at least 10 participants.* has 9"):
        fit(sample.table(), Coin(), bootstrap=100)
    result = fit(sample.table(), Coin(), quick=True, runner=HERE)
    assert list(result.exclusions["participant"]) == ["p003"]
    assert len(result.ranking_scores) == 9
    alone = tossers(1, 0, 0).table()
    assert fit(alone, Coin(), quick=True, runner=HERE).likelihood == "table"
    with pytest.raises(InputError, match="no population"):
        fit(alone, Coin(), likelihood="population")


def test_checks_match_the_table_and_find_a_missing_spread():
    sample = tossers(60, 0.2, 0.6)
    right = Population.spread_evenly(Coin(), 0).having(ProbitNormal.around(np.array([0.2]), 0.6))
    checks, _ = check_fits([right, Population.alike(FAIR, {"chance": 0.5})], [sample], 0, True, HERE)
    coin, fair = (
        checks.loc[checks["model"] == name].set_index(["check", "item"]).sort_index() for name in ("coin", "fair")
    )
    assert not coin["misfit"].any()
    assert fair.loc["spread", "misfit"].all()
    assert fair.loc["pattern", "misfit"].any()

    trials = sample.table().eval("rare = response == 'R'").eval("right = response == correct")
    shares = trials.query("phase == 'test'").pivot_table("rare", "participant", "item")
    assert coin.loc["spread", "observed"].to_dict() == pytest.approx(shares.std(ddof=0).to_dict())
    curve = trials.query("phase != 'test' and correct == 'R'").groupby("block")["right"].mean()
    assert list(coin.loc[("learning", "R"), "observed"]) == pytest.approx(list(curve))
    patterns = coin.loc["pattern"].set_index("level", append=True)["observed"]
    for (items, levels), observed in patterns.items():
        high = [level == "high" for level in levels.split(", ")]
        assert observed == pytest.approx(((shares[items.split(", ")] > 0.5) == high).all(axis=1).mean())


def test_training_to_a_criterion_makes_no_false_misfit():
    true, sample = studies.population("rescorla-wagner"), draw_sample(load_design(BLOCKING), 300, 0)
    people = true.draw(len(sample), 1)
    sample = take_part(sample, lambda each: true.bind(each)(*people)[0], 2)
    checks, _ = check_fits([true], [sample], 0, True, HERE)
    late = checks.query("phase == 'single cues' and block >= 6", engine="python")
    assert abs((late["observed"] - late["predicted"]).mean()) < 0.03
    assert not checks["misfit"].any()


@pytest.mark.slow
def test_the_command_on_a_design_without_pairs_whatever_the_workers(ibre, tmp_path):
    ibre("simulate", "--design", BLOCKING, "--model", "adit", "--participants", 8, "--out", tmp_path / "study")
    options = ("fit", tmp_path / "study", "--model", "rescorla-wagner", "--quick")
    output = ibre(*options, "--workers", 2, "--out", tmp_path / "out")
    text = (tmp_path / "out" / "results.txt").read_text("utf-8")
    assert "Over 8 participants, the Rescorla–Wagner model fits" in output
    assert "importance sampling" in text
    assert "lapse, M = " in text
    assert "rare" not in text + output
    assert "nan" not in text.split()
    predictions = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert set(predictions["role"]) == {"o1", "o2", "o3"}
    np.testing.assert_allclose(predictions.groupby("item")[["observed", "predicted"]].sum(), 1)

    here = fit(tmp_path / "study", "rescorla-wagner", quick=True, runner=HERE)
    assert here.fits["g2"].item() == pytest.approx(pd.read_csv(tmp_path / "out" / "fits.csv")["g2"].item(), abs=1e-6)
    trials = here.data.trials.query("phase == 'single cues'")  # two outcomes were offered there, and three later
    assert here.fits["df"].item() == 2 * len(here.data.trials) - len(trials) - 9
    assert write_report(tmp_path / "again", here).opening.name == "predicted_choices"


def test_the_report_gives_counts_and_reasons_and_names_nobody(ibre, tmp_path):
    study, out = tmp_path / "study", tmp_path / "out"
    ibre("simulate", "--design", "ibre-basic", "--model", "adit", "--participants", 5, "--out", study)
    edit_study(study, exclusion={"participants": {"sim2": "fell asleep beside sim3"}})
    options = ("--model", "rescorla-wagner", "--quick", "--per-participant", "--workers", 1)
    printed = ibre("fit", study, *options, "--out", out)
    page = re.sub(r"base64,[^\"]*", "", (out / "report.html").read_text("utf-8"))
    manifest = (out / "ibre-results.json").read_text("utf-8")
    others = [file.read_text("utf-8") for file in (out / "results.txt", *out.glob("figures/*.svg"))]
    assert re.findall(r"sim\d", " ".join([printed, page, manifest, *others])) == []
    assert "asleep" not in manifest
    assert "fell asleep beside" in page
    assert "1 participant" in (out / "results.txt").read_text("utf-8")
    assert not (out / "exclusions.csv").exists()
    assert list(pd.read_csv(out / "private" / "exclusions.csv")["participant"]) == ["sim2"]

    ibre("power", "--study", study, "--participants", 5, "--studies", 2, "--out", tmp_path / "power")
    assert "sim2" not in (tmp_path / "power" / "ibre-results.json").read_text("utf-8")


@pytest.mark.slow
def test_the_method_of_a_fit_says_that_a_rule_on_a_named_test_takes_all_of_it(tmp_path):
    design = load_design("ibre-basic").with_blocks(2)
    training, test = design.model_dump()["phases"]
    retest = test | {"name": "retest", "items": [{"cues": "I+PC"}, {"cues": "I+PR"}]}
    design = design.changed(name="two-tests", phases=[training, test, retest])
    trials = simulate(design, "rescorla-wagner", 6, seed=1)
    rule = {"min_overall_accuracy": 0.1, "accuracy_on": "retest"}
    result = fit(trials, "rescorla-wagner", designs=design, likelihood="table", quick=True, runner=HERE, **rule)
    write_report(tmp_path, result)
    method = (tmp_path / "results.txt").read_text("utf-8")
    assert "retest" in method
    assert "blocks of retest" not in method
