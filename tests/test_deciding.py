"""`discriminate --against` as a user meets it, with a very short search, and the built-in design that it found."""

import warnings

import pandas as pd
import pytest
from ibre.analysis import Runner, analyse, discriminate, draft_preregistration, load_population, predict, write_report
from ibre.analysis.planning.deciding import deciding_experiment, deciding_sentences, outline_search
from ibre.analysis.planning.deciding.contenders import choose_contenders
from ibre.analysis.planning.deciding.outline_designs import search_space
from ibre.analysis.planning.deciding.outline_scores import SampleSize
from ibre.experiment import InputError, init_study, load_design
from ibre.models import Parameter, simulate
from ibre.models.core.population_file import FILE, stored_text
from ibre.models.dissimilarity import Dissimilarity
from ibre.models.novelty import Novelty
from toys import HERE

BUILT_IN = "error-or-novelty"
SMALL = SampleSize(people=32, sets=32, orders_a_set=1)
VERY_SHORT = outline_search.DecidingEffort(2, 15, SMALL, 1, SMALL, sets=64, people=200, studies=30)


class MyNovelty(Novelty):
    name = "my-novelty"


class NarrowDissimilarity(Dissimilarity):
    """On B+D of the built-in design it chooses Y, but it would choose X without the control's three cues."""

    name = "narrow"
    parameters = (
        Parameter("specificity", low=6.9, high=7.1, default=7),
        Parameter("similarity_weight", low=0.945, high=0.947, default=0.946),
        Parameter("background", low=0.3, high=0.4, default=0.35),
    )


@pytest.fixture(autouse=True)
def very_short_search(monkeypatch):
    monkeypatch.setattr(deciding_experiment, "FULL_SEARCH", VERY_SHORT)


@pytest.fixture
def pilot(tmp_path):
    folder = tmp_path / "pilot-fit"
    folder.mkdir()
    people = [load_population("dome2025", "adit")]
    (folder / FILE).write_text(stored_text(people, "population", 354, ["ibre-basic"], simulated=False), "utf-8")
    return folder


@pytest.mark.slow
def test_the_command_writes_a_design_that_decides_and_is_ready_to_run(ibre, tmp_path):
    out = tmp_path / "out"
    options = ["--design", BUILT_IN, "--trials", 150, "--workers", 1, "--out", out]
    printed = ibre("discriminate", "--model", "adit", "--against", "novelty", *options)
    assert "Found a design" in printed
    assert "With no attention, the Rescorla–Wagner model" in printed

    design = load_design(out / "deciding.toml")
    assert [comparison.name for comparison in design.comparisons] == ["deciding", "standard effect"]
    assert design.comparisons[0].theories.model_dump() == {"above": "ADIT", "below": "the novelty model"}
    assert sum(phase.blocks * phase.block_size for phase in design.phases if not phase.is_test) <= 150
    effects = predict(design, ["adit", "novelty"], population="reference", participants=200, seed=5).predicted_effects
    assert list(effects.loc[effects["effect"] == "deciding", "verdict"]) == ["above", "below"]
    ibre("init", tmp_path / "study", "--design", out / "deciding.toml")

    confirmed = pd.read_csv(out / "predicted_effects.csv")
    assert set(confirmed["population"]) == {"reference", "dome2025", "kruschke2009"}
    sizes = pd.read_csv(out / "sample_sizes.csv").query("comparison == 'deciding'")
    assert f"With {sizes['participants'].max():.0f} participants" in printed
    assert "standard effect of ADIT, with “reference” as its people" in printed
    moved = pd.read_csv(out / "moved_populations.csv")
    assert (moved["low"] < moved["d"]).all()
    assert (moved["d"] < moved["high"]).all()
    assert "stage 1" in list(pd.read_csv(out / "contributions.csv")["left_out"])
    assert (out / "figures" / "attention.pdf").exists()


@pytest.mark.slow
def test_a_model_against_itself_gives_no_design(tmp_path):
    result = discriminate(models="adit", against="adit", runner=HERE)
    report = write_report(tmp_path, result)
    assert result.design is None
    assert result.participants is None
    assert report.findings[0].startswith("No design found")
    assert not (tmp_path / "deciding.toml").exists()


@pytest.mark.slow
def test_a_stopped_search_goes_on_to_the_same_result(tmp_path):
    def search(runner):
        return discriminate(models="adit", against="corner-value", seed=3, runner=runner)

    def stop_in_the_second_round(name, done, total):
        if (name, done) == ("Searching", 5):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(Runner(1, checkpoints=tmp_path, progress=stop_in_the_second_round))
    shown = []
    resumed = search(Runner(1, checkpoints=tmp_path, progress=lambda *progress: shown.append(progress)))
    assert [done for name, done, _ in shown if name == "Searching"] == [4, 5, 6, 7, 8]
    unbroken = search(HERE)
    assert resumed.score == unbroken.score
    assert resumed.best_attempt == unbroken.best_attempt


@pytest.mark.slow
def test_a_pilot_gives_the_people_and_a_model_of_ones_own_has_only_its_parameter_sets(pilot, tmp_path):
    result = discriminate(BUILT_IN, "adit", against=MyNovelty(), population=pilot, runner=HERE)
    report = write_report(tmp_path / "out", result)
    assert list(result.settings["searched_with"]["adit"]) == ["pilot"]
    confirmed = result.effects_on("deciding").set_index(["model", "population"])["d"]
    assert confirmed["adit", "pilot"] > 0.5
    assert confirmed["adit", "reference"] > 0.5
    assert confirmed["my-novelty", "parameter sets"] < -0.5
    assert "pilot" in list(result.sample_sizes["population"])
    assert any("no fitted population of my-novelty" in caution for caution in report.cautions)


def confirmed(models, against, choice, other):
    """Confirm the outline of the built-in design, as if a search had ended on it."""
    space = search_space(BUILT_IN, None, None)
    outline = space.starts[0]._replace(choice=space.outcomes.index(choice), against=space.outcomes.index(other))
    contenders = choose_contenders(models, against, None)
    return deciding_experiment.confirm(outline, 0, space, contenders, VERY_SHORT, 0, HERE)


@pytest.mark.slow
def test_escapes_are_those_of_the_written_design_for_a_model_that_counts_the_controls_cues():
    result = confirmed("adit", NarrowDissimilarity(), "X", "Y")
    simulated = result.effects_on("deciding").set_index("model")
    assert simulated.loc["narrow", "estimate"] < 0.45
    assert result.escapes.set_index("model").loc["narrow", "escaping"] == 0


@pytest.mark.slow
def test_the_method_names_no_population_if_neither_family_has_one():
    result = confirmed(NarrowDissimilarity(), MyNovelty(), "Y", "X")
    assert "dome2025" not in deciding_sentences.method(result)[0]


def test_even_a_quick_search_warns_of_a_model_that_is_not_compiled():
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="many minutes"):
        discriminate(models=MyNovelty().plain(), against="adit", quick=True, runner=HERE)


def test_the_search_does_not_see_the_reference_people():
    for contender in choose_contenders(["exit", "adit"], "novelty", None):
        assert list(contender.people) == ["dome2025", "kruschke2009"]


def test_a_pilot_that_has_none_of_the_models_is_refused(pilot):
    with pytest.raises(InputError, match="has none of these models"):
        discriminate(models="exit", against="novelty", population=pilot, runner=HERE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--against novelty", "Give one family of models with --model"),
        ("--model exit adit --against EXIT novelty", "Both families have EXIT"),
        (
            "--model adit --against novelty --design chen2023-unique-cue",
            "has 14 cues, and the search can start from 12",
        ),
        ("--model adit --against novlety", "Did you mean 'novelty'"),
        ("--model adit --against novelty --trials 50", "from 64 to 1,000 trials"),
        ("--model adit --against novelty --cues 99", "from 6 to 15 cues"),
        ("--model adit --against novelty --design kruschke1996-exp1 --cues 7", "needs --cues 9"),
        ("--model adit --against novelty --design kalish2001-exp1", "shows bars"),
        ("--model adit --against novelty --design kruschke1996-exp4", "are probabilistic"),
        ("--model adit --against novelty --design ibre-basic medin1988", "at most one design"),
        ("--model adit --against novelty --population defaults", "leave out --population defaults"),
        ("--model adit --against novelty --participants 20", "--participants is for the search of test items"),
        ("--model adit --against novelty --param capacity=2", "--param is for the search of test items"),
        ("--model adit novelty --trials 100", "--trials is only for a search with --against"),
        ("--model adit novelty --design allergist-blocking", "needs a test in which people choose"),
    ],
)
def test_a_mistake_gets_one_message(ibre, tmp_path, options, message):
    assert message in ibre("discriminate", *options.split(), "--out", tmp_path / "out", fails=True)


@pytest.mark.slow
def test_the_built_in_design_decides_between_error_and_novelty_and_has_the_standard_effect():
    effects = predict(BUILT_IN, population="reference", participants=1000).predicted_effects
    d = effects.set_index(["effect", "model"])["d"]
    assert d["deciding", "exit"] > 0.8
    assert d["deciding", "adit"] > 0.8
    assert d["deciding", "novelty"] < -0.8
    assert abs(d["deciding", "rescorla-wagner"]) < 0.3
    for model in ("exit", "adit", "novelty"):
        assert d["standard effect", model] > 0.2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        ("adit", "as predicted by EXIT and ADIT, and against the novelty model."),
        ("novelty", "as predicted by the novelty model, and against EXIT and ADIT."),
    ],
)
def test_the_analysis_names_the_family_that_predicted_the_result(tmp_path, model, verdict):
    report = write_report(tmp_path, analyse(simulate(BUILT_IN, model, 20, population="kruschke2009")))
    assert f"“deciding” came out {verdict}" in " ".join(report.findings)


def test_the_preregistration_takes_neither_side(tmp_path):
    text = draft_preregistration(init_study(tmp_path / "study", BUILT_IN)).text
    assert "yes according to EXIT and ADIT, and the reverse according to the novelty model" in text
    assert "We predict that the answer is yes for “standard effect”," in text
