"""Power, recovery and the item search, and the jobs that they run as."""

import os
import signal
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, complete_run
from desktop import IBRE, until
from distributed import LocalCluster
from ibre.analysis import Runner, analyse, discriminate, power, recover, write_report
from ibre.analysis.planning.item_search import best_items
from ibre.analysis.planning.simulated_people import calibrate_leans, draw_participants
from ibre.experiment import KALISH, ExclusionRule, InputError, derive_seed, load_design
from ibre.models import Learner, Parameter, get_model
from ibre.models.core.simulation import GivenParameters
from scipy import stats

HERE = Runner(workers=1)
ONE_LEARNER = {"population": "defaults", "likelihood": "table", "runner": HERE}
BLOCKING = load_design(ROOT / "docs" / "examples" / "blocking.toml")


class Coin(Learner):
    """Chooses the second of two outcomes with a fixed chance."""

    name, parameters = "coin", (Parameter("chance", 0.01, 0.99, 0.5),)
    bounded = ()

    def respond(self, trial):
        return np.where(trial.base_rates < 0.5, self.chance, 1 - self.chance)


def drawn(model, design, correlation, people, seed=0):
    leans = calibrate_leans(GivenParameters(model), [design], correlation)
    return draw_participants(GivenParameters(model), leans, design, people, seed)


FOUR_SHOWINGS = load_design("ibre-basic").changed(
    phases=[
        load_design("ibre-basic").with_blocks(1).phases[0].model_dump(),
        {"name": "test", "items": [{"cues": "PC+PR", "count": 4}]},
    ]
)


def exact_power(share, people):
    """Sums the chance of every way that `people` can spread over 0 to 4 rare responses."""
    ways = np.array([each for each in np.ndindex(*[people + 1] * 4) if sum(each) <= people])
    ways = np.column_stack([ways, people - ways.sum(axis=1)])
    scores = np.arange(5) / 4 - 0.5
    mean = ways @ scores / people
    variance = (ways @ scores**2 - people * mean**2) / (people - 1)
    significant = np.abs(mean) > stats.t.isf(0.025, people - 1) * np.sqrt(variance.clip(0) / people)
    return stats.multinomial.pmf(ways[significant], people, stats.binom.pmf(range(5), 4, share)).sum()


def with_comparison(**keys):
    """The same trials with no pairs, and one comparison of their own."""
    comparison = {"name": "rare wins", "item": "PC+PR", "choice": FOUR_SHOWINGS.outcomes[1]} | keys
    return FOUR_SHOWINGS.changed(pairs=[], comparisons=[comparison])


@pytest.mark.parametrize(("design", "share"), [(FOUR_SHOWINGS, 0.62), (with_comparison(), 0.65)])
def test_power_matches_an_exact_calculation(design, share):
    result = power([design], Coin(), [8, 20], parameters={"chance": share}, correlation=0, studies=2000, runner=HERE)
    assert len(result.power) == 2
    for row in result.power.to_dict("records"):
        exact = exact_power(share, row["participants"])
        assert abs(row["power"] - exact) < 3 * np.sqrt(exact * (1 - exact) / 2000)


def test_with_no_effect_and_people_who_differ_power_is_near_five_percent():
    result = power([FOUR_SHOWINGS], Coin(), [15], studies=2000, runner=HERE)
    assert 0.035 <= result.power["power"].item() <= 0.065


@pytest.mark.slow
@pytest.mark.parametrize("correlation", [0.33, 0.6])
def test_people_differ_by_the_stated_amount_and_keep_the_models_mean(correlation):
    design, model = load_design(KALISH[0]), get_model("corner")
    leaning, plain = (drawn(model, design, each, 5000).table() for each in (correlation, 0))

    def rare(trials, items):
        """People x showings: 1 for the rare predictor's outcome, 0 for the common one's, and NaN for another."""
        own = trials[trials["item"].isin(items)]
        named = [f"P{response}" in item for item, response in zip(own["item"], own["response"], strict=True)]
        own = own.assign(rare=(own["response"].str[0] == "R").where(named), n=own.groupby("participant").cumcount())
        return own.pivot(index="participant", columns="n", values="rare").astype(float)

    conflicts = (["PC1+PR1", "PC2+PR2"], ["PC1+PR2", "PR1+PC2"])
    repeats = [rare(leaning, [item]).corr().iloc[0, 1] for items in conflicts for item in items]
    assert np.mean(repeats) == pytest.approx(correlation, abs=0.03)
    for items in conflicts:
        assert rare(leaning, items).mean(axis=None) == pytest.approx(rare(plain, items).mean(axis=None), abs=0.025)


@pytest.mark.parametrize(
    ("design", "phase"),
    [
        (with_comparison(), "test"),
        (FOUR_SHOWINGS.changed(comparisons=with_comparison().model_dump()["comparisons"]), "test"),
        (with_comparison(item="I+PC", phase="training"), "training"),
    ],
    ids=["no pairs", "also a conflict item", "in training"],
)
def test_a_planned_comparison_has_the_stated_correlation_once(design, phase):
    trials = drawn(Coin(), design, 0.33, 4000).table()
    own = trials[(trials["phase"] == phase) & (trials["item"] == design.comparisons[0].items[0])]
    second = (own["response"] == design.outcomes[1]).to_numpy().reshape(4000, -1)
    assert np.corrcoef(second.T)[np.triu_indices(second.shape[1], 1)].mean() == pytest.approx(0.33, abs=0.05)
    assert second.mean() == pytest.approx(0.5, abs=0.02)


def test_a_comparison_between_designs_leans_the_people_of_both():
    stating = with_comparison(item="I+PC", phase="training", versus={"condition": "other"})
    other = with_comparison().changed(name="other", comparisons=[])
    result = power([stating, other], Coin(), [50], studies=40, runner=HERE)
    assert result.people["correlation"].tolist() == pytest.approx([0.33, 0.33], abs=0.05)


@pytest.mark.slow
def test_a_design_of_ones_own_is_planned_in_its_own_words(tmp_path):
    result = power([BLOCKING], "rescorla-wagner", [10, 40], population="defaults", studies=50, runner=HERE)
    report = write_report(tmp_path, result)
    assert "“the control cue wins”" in report.findings[0]
    assert report.opening
    page = (tmp_path / "report.html").read_text("utf-8")
    words = " ".join(part for part in page.split() if "base64" not in part).casefold()
    assert not any(each in words for each in ("rare", "base rate", "base-rate", "conflict", " nan"))
    assert len(set((drawn(get_model("adit"), BLOCKING, 0.33, 50).slots >= 0).sum(axis=1))) > 1  # the criterion

    reverse = power([with_comparison()], Coin(), [30], parameters={"chance": 0.2}, studies=20, runner=HERE)
    assert "the opposite of what the design predicts" in write_report(tmp_path / "reverse", reverse).findings[0]


def test_a_simulated_study_gets_the_results_that_analyse_gives_it():
    designs, rule = [load_design(name) for name in KALISH[:2]], ExclusionRule(min_accuracy=0.2)
    people = GivenParameters(get_model("corner"))
    leans = calibrate_leans(people, designs, 0.33)
    result = power(designs, "corner", [40], studies=1, rule=rule, seed=1, runner=HERE).power
    tables = [draw_participants(people, leans, design, 40, derive_seed(1, "power", 0)).table() for design in designs]
    trials = pd.concat([each.assign(participant=each["design"] + each["participant"]) for each in tables])
    analysis = analyse(trials, min_accuracy=0.2)
    both = result.merge(pd.concat([analysis.choice_tests, analysis.contrasts]), on=["design", "item"])
    assert len(both) == 19
    assert len(analysis.exclusions)
    assert list(both["power"]) == list(both["p"] < 0.05)
    assert list(both["power_holm"]) == list(both["p_holm"] < 0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("power --min-accuracy 0.75", "give its folder with --population"),
        ("recover --likelihood table --participants 100000", "Give 1 to 5,000"),
        ("discriminate --model adit exit --participants 100000", "Give 1 to 5,000"),
        ("recover --likelihood population --participants 1", "Give 2 to 5,000"),
        ("power --population nowhere", "holds no fitted population"),
        ("power --population reference --design ibre-basic --param learning_rate=0.1:0.2", "one value"),
    ],
)
def test_what_cannot_be_planned_is_refused_with_its_cause(ibre, tmp_path, arguments, message):
    assert message in ibre(*arguments.split(), "--out", tmp_path / "out", fails=True)


def test_designs_that_cannot_be_planned_are_refused_with_their_cause():
    with pytest.raises(InputError, match="no test to find the power of"):
        power([BLOCKING.changed(comparisons=[])], runner=HERE)
    training, test = FOUR_SHOWINGS.model_dump()["phases"]
    twice = FOUR_SHOWINGS.changed(phases=[test | {"name": "pretest"}, training, test])
    with pytest.raises(InputError, match="has the tests pretest, test"):
        discriminate([twice], ["adit", "exit"], runner=HERE)


@pytest.mark.slow
def test_recovery_tells_the_models_apart():
    result = recover(["kruschke1996-exp1"], ["adit", "rescorla-wagner"], 60, 15, correlation=0, **ONE_LEARNER)
    assert result.wrong.mean() < 0.1
    np.testing.assert_allclose(result.confusion.groupby("generating")["share"].sum(), 1)
    np.testing.assert_allclose(result.inversion.groupby("selected")["share"].sum(), 1)
    assert (result.identifiability.query("parameter == 'decisiveness'")["verdict"] == "recovered").all()


@pytest.mark.slow
def test_recovery_tells_what_a_design_cannot_identify(tmp_path):
    class Idle(Coin):
        name, parameters = "coin", (*Coin.parameters, Parameter("idle", 0.01, 1, 0.5))

    findings = write_report(tmp_path, recover(["ibre-basic"], [Idle()], 20, 30, correlation=0, **ONE_LEARNER)).findings
    assert "the table likelihood" in findings[0]
    assert findings[1] == "For coin, the design recovers chance; it cannot identify idle."


def test_the_item_search_allows_for_a_rivals_refit():
    # Item 0 or 1 exposes one rival fit each and item 2 exposes neither much; 3 is item 0 again, only weaker.
    gaps = np.array([[[9, 0, 1, 8], [0, 5, 1, 0]]], float)
    assert sorted(best_items([gaps], kept=0, places=2, picks=[0, 3])) == [0, 1]


@pytest.mark.slow
def test_a_searched_design_keeps_the_tests_size_and_runs_as_it_is(tmp_path, ibre):
    result = discriminate([KALISH[0]], ["novelty-only", "rescorla-wagner"], 5, 3, draws=3, rounds=1, **ONE_LEARNER)
    write_report(tmp_path, result)
    assert "on bars is ibre’s extension" in (tmp_path / "report.html").read_text("utf-8")
    design = load_design(tmp_path / "kalish2001-exp1-searched.toml")
    assert design.length == 156
    assert design.phases[0] == load_design(KALISH[0]).phases[0]
    assert result.predictions["item"].nunique() == 9
    assert "PC+PR" in set(result.predictions["item"])
    ibre("init", tmp_path / "study", "--design", tmp_path / "kalish2001-exp1-searched.toml")
    run = complete_run(tmp_path / "study", "p1")
    assert analyse(tmp_path / "study").transfer["responses"].tolist() == [4] * 9
    assert run.done == 156


def test_a_search_keeps_the_first_comparison_and_the_outcomes_on_offer():
    *training, test = BLOCKING.model_dump()["phases"]
    design = BLOCKING.changed(phases=[*training, test | {"outcomes": ["o1", "o2"]}])
    result = discriminate([design], ["adit", "rescorla-wagner"], 5, 0, draws=2, rounds=1, **ONE_LEARNER)
    (searched,) = result.designs
    assert searched.length == design.length
    assert searched.phases[-1].outcomes == ("o1", "o2")
    assert searched.comparisons[0] == design.comparisons[0]
    assert len(searched.comparisons) + len(result.dropped) == 2
    np.testing.assert_allclose(result.predictions.groupby(["item", "model"])["predicted"].sum(), 1)


COMMANDS = {
    "power": "--design kalish2001-exp2 --model novelty --participants 400 --studies 60",
    "recover": "--design ibre-basic --model adit rescorla-wagner --participants 8 --datasets 4 --likelihood table",
    "discriminate": "--design ibre-basic --model adit novelty --datasets 1 --draws 2 --rounds 2 --keep none",
}


def tables_of(ibre, command, out, *options):
    ibre(command, *COMMANDS[command].split(), "--out", out, *options)
    return {file.name: file.read_bytes() for file in out.glob("*.csv")}


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_workers_and_a_cluster_change_nothing(tmp_path, ibre, command):
    here = tables_of(ibre, command, tmp_path / "one", "--workers", 1)
    assert here
    assert tables_of(ibre, command, tmp_path / "two", "--workers", 2) == here
    if command == "recover":
        with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
            assert tables_of(ibre, command, tmp_path / "dask", "--scheduler", cluster.scheduler_address) == here


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="kills a process group")
def test_a_killed_command_goes_on_from_its_finished_jobs(tmp_path, ibre):
    out = tmp_path / "killed"
    arguments = [IBRE, "power", *COMMANDS["power"].split(), "--workers", "1", "--out", out]
    killed = subprocess.Popen(arguments, start_new_session=True, stderr=subprocess.DEVNULL)
    until(lambda: list(out.glob(".progress/*/[0-9]*.json")), 120)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    kept = {file: file.stat().st_mtime_ns for file in out.glob(".progress/*/[0-9]*.json")}
    assert not (out / "report.html").exists()
    assert tables_of(ibre, "power", out, "--workers", 1) == tables_of(ibre, "power", tmp_path / "whole", "--workers", 1)
    assert all(file.stat().st_mtime_ns == written for file, written in kept.items())


def test_saved_work_is_not_reused_for_other_settings(tmp_path):
    runner = Runner(workers=1, checkpoints=tmp_path)
    effects = [
        power([FOUR_SHOWINGS], Coin(), [20], parameters={"chance": each}, studies=50, runner=runner)
        .power["effect"]
        .item()
        for each in (0.2, 0.8)
    ]
    assert effects == pytest.approx([0.2, 0.8], abs=0.05)


def largest_design():
    """It has the most trials, cues and outcomes that a design file allows, and a height to draw for every bar."""
    cues, outcomes = [f"c{number}" for number in range(40)], [f"o{number}" for number in range(20)]
    taught = [{"cues": f"c{2 * n}+c{2 * n + 1}", "outcome": outcome} for n, outcome in enumerate(outcomes)]
    return load_design(KALISH[2]).changed(
        name="largest",
        cues=cues,
        outcomes=outcomes,
        pairs=[],
        phases=[
            {"name": "training", "blocks": 249, "items": taught},
            {"name": "test", "items": [{"cues": "c0+c2", "count": 20}]},
        ],
        comparisons=[{"name": "first wins", "item": "c0+c2", "choice": "o0", "against": "o1"}],
    )


@pytest.mark.slow
def test_power_on_the_largest_design_takes_bounded_memory():
    design = largest_design()
    tracemalloc.start()
    try:
        power([design], "rescorla-wagner", [500], population="defaults", correlation=0, studies=1, runner=HERE)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 700e6


def test_people_who_are_drawn_in_parts_are_all_different_and_all_tested(monkeypatch):
    design = with_comparison()
    numbers_for_one = design.length * (len(design.cues) + len(design.outcomes))
    monkeypatch.setattr("ibre.analysis.planning.simulated_people.NUMBERS_AT_ONCE", 7 * numbers_for_one)
    result = power([design], Coin(), [20], parameters={"chance": 0.62}, correlation=0, studies=300, runner=HERE)
    exact = exact_power(0.62, 20)
    assert abs(result.power["power"].item() - exact) < 3 * np.sqrt(exact * (1 - exact) / 300)
