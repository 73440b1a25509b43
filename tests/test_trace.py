"""`ibre trace`, and the same in Python."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis import Runner, analyse, fit, trace, write_report
from ibre.analysis.prediction import trace_rows, tracing
from ibre.analysis.report.page import report_of
from ibre.experiment import KALISH, ExclusionRule, InputError, load_data, load_design, schedule
from ibre.models import get_model, model_names, simulate
from labs import imported_study

EXAMPLES = ROOT / "docs" / "examples"
HERE = Runner(workers=1)
EXTREME = {"learning_rate": 0.1, "decisiveness": 20, "shift_rate": 0}
"""With these, ADIT nearly always gives PC+PR the common outcome. Its defaults mostly give it the rare one."""


def test_exit_attends_more_to_the_rare_predictor():
    result = trace(schedule("kruschke1996-exp1", participants=30), "exit", population="defaults")
    attention = result.trace.query("quantity == 'attention'")
    for rows in (attention.query("phase == 'training'"), attention.query("item in ('PC1+PR1', 'PC2+PR2')")):
        means = rows.groupby(rows["cue"].str[:2])["value"].mean()
        assert means["PR"] > means["PC"]
        assert means["PC"] > 0.5
    means = attention.query("phase == 'training'").groupby(["block", "cue"])["value"].mean()
    summary = result.trace_training.query("quantity == 'attention'").set_index(["block", "cue"])["value"]
    np.testing.assert_allclose(summary[means.index], means)


def test_a_trial_of_corner_with_both_shifts_by_hand():
    # Nodes at 5 and 50 mm: a tall bar has two active, a short one has one. Eight are active, and at capacity 1 each
    # gets 1/8. Trial 1 (I1+PC1 -> C1) has no weights to shift by, and gives each active node 0.8 / 8 = 0.1 to C1.
    # Trial 2 (I1+PR1 -> R1) has seven of those active, so C1's output is 0.7 / 8 and its error -0.0875.
    trials = pd.DataFrame({"participant": "a", "design": KALISH[0], "phase": "training", "trial": [1, 2, 3]})
    trials = trials.assign(item=["I1+PC1", "I1+PR1", "I2+PC2"], response="")
    parameters = {"capacity": 1, "learning_rate": 0.8, "value_shift": 4, "dimension_shift": 2}
    table = trace(trials, "corner", parameters, nodes=(5, 50)).trace

    def at(trial, quantity, *keys):
        return table.query("trial == @trial and quantity == @quantity").set_index(list(keys))["value"].to_dict()

    assert at(2, "output", "outcome") == pytest.approx({"C1": 0.0875, "R1": 0, "C2": 0, "R2": 0})
    node = -0.0875 * 0.1  # the error passed back to a node with a weight
    by_hand = {
        ("I1", 5): 1 / 8 + 4 * node + 2 * 2 * node,
        ("I1", 50): 1 / 8 + 4 * node + 2 * 2 * node,
        ("PC1", 5): 1 / 8 + 4 * node + 2 * 2 * node,  # its upper node is off, and still counts for the dimension
        ("PR1", 5): 1 / 8 + 4 * node + 2 * node,
        ("PR1", 50): 1 / 8 + 2 * node,
        **{(cue, 5): 1 / 8 + 4 * node + 2 * node for cue in ("I2", "PC2", "PR2")},
    }
    shifted = {key: value / sum(by_hand.values()) for key, value in by_hand.items()}
    assert at(2, "attention", "cue", "node_mm") == pytest.approx(dict.fromkeys(by_hand, 1 / 8))
    assert at(2, "shifted_attention", "cue", "node_mm") == pytest.approx(shifted)
    assert at(3, "weight", "cue", "node_mm", "outcome")["PR1", 50, "R1"] == pytest.approx(0.8 * shifted["PR1", 50])


@pytest.mark.parametrize("name", [name for name in model_names() if not get_model(name).fixed])
def test_every_model_traces_all_that_it_declares(name):
    trials = simulate(load_design(EXAMPLES / "blocking.toml"), "adit", 3)  # sessions differ in length
    result = trace(trials, name, population="defaults")
    assert set(result.trace["quantity"]) == {*result.model.quantities, "probability"}
    assert result.trace["value"].notna().all()
    traced = result.trace.query("quantity == 'probability'").pivot(
        index=["participant", "trial"], columns="outcome", values="value"
    )
    predicted = get_model(name).predict(trials).set_index(["participant", "trial"])
    np.testing.assert_allclose(traced, predicted.loc[traced.index, "p_" + traced.columns], atol=1e-12)


def test_exemplars_are_named_by_each_persons_own_trials():
    trials = schedule("kruschke1996-exp1", participants=4)
    table = trace(trials, "context", population="defaults").trace.query(
        "quantity == 'memory' and trial == trial.max() and value > 0"
    )
    taught = trials.query("phase == 'training'").groupby(["participant", "item", "correct"])["trial"]
    found = table.set_index(["participant", "exemplar", "outcome"])
    assert found["value"].to_dict() == taught.size().to_dict()
    assert found["exemplar_trial"].to_dict() == taught.min().to_dict()


@pytest.mark.parametrize(("name", "design"), [("mackintosh", "kruschke-blair2000"), ("alcove", KALISH[1])])
def test_reports_of_other_shapes(name, design):
    report = report_of(trace(schedule(design), name, population="defaults"))
    assert [picture.name.rpartition("_")[2] for picture in report.pictures] == ["attention", "weight", "test"]
    assert "At the end of training, its attention is 0." in report.findings[0] or "is 1." in report.findings[0]


def test_choosing_people_and_refusals(monkeypatch):
    trials = schedule("ibre-basic", participants=5)
    assert set(trace(trials, "adit", participant=["2", "4"]).trace["participant"]) == {"2", "4"}
    assert set(trace(trials, "adit", first=1).trace["participant"]) == {"1"}
    with pytest.raises(InputError, match="Unknown participant '9'"):
        trace(trials, "adit", participant="9")
    with pytest.raises(InputError, match="written as a session"):
        trace(trials, str(EXAMPLES / "my_model.py"))
    monkeypatch.setattr(tracing, "MOST_ROWS", 5000)
    with pytest.raises(InputError, match="first=2"):
        trace(trials, "adit")


@pytest.mark.slow
def test_the_command_writes_the_table_and_corners_bars(ibre, tmp_path):
    schedule(KALISH[2]).assign(participant="=a").to_csv(tmp_path / "trials.csv", index=False)
    output = ibre(
        "trace", tmp_path / "trials.csv", "--model", "corner", "--param", "capacity=2", "--out", tmp_path / "out"
    )
    table = pd.read_csv(tmp_path / "out" / "trace.csv")
    assert {"participant", "trial", "quantity", "cue", "outcome", "value"} <= set(table)
    assert np.allclose(table.query("quantity == 'attention'").groupby("trial")["value"].apply(np.linalg.norm), 1)
    assert "after the shift" in output
    assert "Attention along each bar" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize("model", ["adit:thermometer", "context"])
def test_a_table_made_in_parts_is_the_table_made_whole(model, monkeypatch):
    uneven = simulate(load_design(EXAMPLES / "blocking.toml"), "adit", 3)
    on_bars = schedule(KALISH[0], participants=2).query("trial <= 12")
    trials = pd.concat([uneven.drop(columns="kind"), on_bars], ignore_index=True)
    designs = [EXAMPLES / "blocking.toml", KALISH[0]]
    whole = trace(trials, model, population="defaults", designs=designs).trace
    monkeypatch.setattr(trace_rows, "ROWS_IN_A_PART", 1)
    result = trace(trials, model, population="defaults", designs=designs)
    assert [list(part) for part in result.trace_parts()] == [list(whole)] * 5
    pd.testing.assert_frame_equal(result.trace, whole)


def test_a_trace_too_long_for_memory_is_still_saved(tmp_path, monkeypatch):
    trials = schedule("ibre-basic", participants=3)
    whole = trace(trials, "rescorla-wagner").trace
    monkeypatch.setattr(trace_rows, "ROWS_IN_A_PART", 1)
    monkeypatch.setattr(tracing, "MOST_ROWS_IN_MEMORY", 100)
    result = trace(trials, "rescorla-wagner")
    write_report(tmp_path, result)
    assert (tmp_path / "trace.csv").read_text("utf-8") == whole.to_csv(index=False, lineterminator="\n")
    assert "tables trace, trace_training" in repr(result)
    with pytest.raises(InputError, match="trace_parts"):
        _ = result.trace


def test_groups_keep_their_own_rows():
    trials = schedule("ibre-basic", participants=3)
    result = trace(trials.assign(group=trials["participant"].map({"1": "z", "2": "a", "3": "z"})), "adit")
    table = result.trace.query("quantity == 'attention'")
    assert table.groupby("participant")["group"].first().to_dict() == {"1": "z", "2": "a", "3": "z"}
    assert all(cue in item.split("+") for cue, item in zip(table["cue"], table["item"], strict=True))
    assert result.trace_training["condition"].nunique() == 2


def test_the_means_at_test_hold_only_each_items_own_cues():
    result = trace(schedule("ibre-basic", participants=3), "adit")
    attention = result.trace.query("phase == 'test' and quantity == 'attention'")
    expected = attention.groupby(["item", "cue"])["value"].mean()
    found = result.trace_test.query("quantity == 'attention'").set_index(["item", "cue"])["value"]
    assert found.to_dict() == pytest.approx(expected.to_dict())
    assert set(found["PC+PR"].index) == {"PC", "PR"}


def conflict_probability(result, by="outcome"):
    """The traced probability of the rare outcome on PC+PR."""
    rows = result.trace.query("quantity == 'probability' and item == 'PC+PR' and outcome == 'R'")
    return rows.groupby(by)["value"].mean()


def true_probability(trials, model, parameters):
    return get_model(model).predict(trials, parameters).query("item == 'PC+PR'")["p_R"].mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "extreme"),
    [("adit", EXTREME), ("novelty", {"context_rate": 0.02, "learning_rate": 0.3, "decisiveness": 15})],
)
def test_with_no_options_a_trace_recovers_the_behaviour_of_extreme_people(model, extreme):
    trials = simulate("ibre-basic", model, 20, extreme)
    truth = get_model(model).predict(trials, extreme)["p_R"].to_numpy()
    result = trace(trials, model, runner=HERE)
    traced = result.trace.query("quantity == 'probability' and outcome == 'R'")["value"].to_numpy()
    assert abs(true_probability(trials, model, {}) - true_probability(trials, model, extreme)) > 0.2
    assert conflict_probability(result).item() == pytest.approx(true_probability(trials, model, extreme), abs=0.05)
    assert abs(traced - truth).mean() < 0.05
    assert "fitted to the 20 participants of these data" in report_of(result).cautions[0]


@pytest.fixture(scope="module")
def two_kinds():
    """Eight people who shift their attention, and eight who do not."""
    shifting = simulate("ibre-basic", "adit", 8, {**EXTREME, "shift_rate": 5, "learning_rate": 0.3})
    steady = simulate("ibre-basic", "adit", 8, EXTREME, seed=1)
    return pd.concat([shifting, steady.assign(participant=steady["participant"] + "-steady")], ignore_index=True)


def test_each_person_gets_their_own_behaviour(two_kinds):
    traced = conflict_probability(trace(two_kinds, "adit", quick=True, runner=HERE), by="participant")
    scores = analyse(two_kinds).participant_scores.query("item == 'PC+PR'").set_index("participant")["rare_share"]
    assert scores.std() > 0.3
    assert (traced - scores).abs().mean() < 0.1


def test_the_fit_that_a_trace_makes_is_that_of_fit(two_kinds, tmp_path):
    fitted = fit(two_kinds, "rescorla-wagner", quick=True, runner=HERE)
    (tmp_path / "population.json").write_text(report_of(fitted).files["population.json"])
    own = trace(two_kinds, "rescorla-wagner", quick=True, runner=HERE)
    from_folder = trace(two_kinds, "rescorla-wagner", population=tmp_path, runner=HERE)
    pd.testing.assert_frame_equal(own.trace_parameters, from_folder.trace_parameters)
    with pytest.raises(InputError, match="leave out nodes"):
        trace(two_kinds, "rescorla-wagner", population=tmp_path, nodes=(5, 50))

    shared = ["item", "role", "observed", "predicted"]
    pd.testing.assert_frame_equal(own.trace_choices[shared], fitted.predictions[shared])


def rare_choices(result):
    return result.trace_choices.query("item == 'PC+PR' and role == 'R'").iloc[0]


def test_where_the_population_misses_the_people_a_trace_gives_both_shares(two_kinds):
    steady = two_kinds.loc[two_kinds["participant"].str.endswith("-steady")]
    result = trace(steady, "adit", population="reference", quick=True, runner=HERE)
    shares = rare_choices(result)
    new_people = analyse(simulate("ibre-basic", "adit", 1000)).transfer.query("item == 'PC+PR'")["R"].item()
    assert shares["observed"] == pytest.approx((steady.query("item == 'PC+PR'")["response"] == "R").mean())
    assert shares["traced"] == pytest.approx(conflict_probability(result).item())
    assert shares["predicted"] == pytest.approx(new_people, abs=0.05)
    assert shares["predicted"] - shares["traced"] > 0.3
    expected = f"gives {shares['traced']:.0%} with each person’s own parameters, and predicts {shares['predicted']:.0%}"
    assert expected in report_of(result).findings[1]


def test_a_trace_gives_both_shares_in_a_design_without_pairs():
    trials = simulate("error-or-novelty", "adit", 3)
    result = trace(trials, "adit", population="reference", quick=True, runner=HERE)
    observed = (trials.query("item == 'B+D'")["response"] == "Y").mean()
    shares = result.trace_choices.query("item == 'B+D' and role == 'Y'").iloc[0]
    finding = report_of(result).findings[1]
    assert f"On B+D, participants chose Y {observed:.0%} of the time" in finding
    assert f"gives {shares['traced']:.0%} with each person’s own parameters" in finding
    assert f"predicts {shares['predicted']:.0%} for new people" in finding


@pytest.mark.slow
def test_on_people_who_come_from_the_population_a_trace_agrees_with_its_prediction():
    # The mean of people's posteriors is the population. With 200 people, its standard error is about .015.
    result = trace(simulate("ibre-basic", "adit", 200), "adit", population="reference", quick=True, runner=HERE)
    shares = rare_choices(result)
    assert shares["traced"] == pytest.approx(shares["predicted"], abs=0.045)


def test_with_no_estimates_there_is_no_fit_to_compare_with(two_kinds):
    assert trace(two_kinds, "adit", EXTREME, first=1).trace_choices.empty


def test_a_persons_estimates_do_not_depend_on_who_else_is_traced(two_kinds):
    three = trace(two_kinds, "adit", population="reference", participant=["sim1", "sim2", "sim3"], runner=HERE)
    one = trace(two_kinds, "adit", population="reference", participant="sim3", runner=HERE)
    assert one.trace_parameters.iloc[0].equals(three.trace_parameters.iloc[2])


def test_a_given_parameter_replaces_that_estimate_and_no_other(two_kinds):
    own = trace(two_kinds, "adit", population="reference", first=2, runner=HERE)
    changed = trace(two_kinds, "adit", {"shift_rate": 0}, population="reference", first=2, runner=HERE)
    pd.testing.assert_frame_equal(changed.trace_parameters, own.trace_parameters.assign(shift_rate=0.0))
    assert changed.whose.endswith("Then everyone was given shift_rate = 0.")


def test_given_parameters_alone_make_no_fit(two_kinds):
    result = trace(two_kinds, "adit", EXTREME, runner=Runner(progress=lambda *_: pytest.fail("There was a job.")))
    assert conflict_probability(result).item() == pytest.approx(true_probability(two_kinds, "adit", EXTREME))


def test_a_persons_listed_parameters_give_their_trace(two_kinds):
    result = trace(two_kinds, "adit", population="reference", participant="sim2", runner=HERE)
    own = result.trace_parameters.iloc[0].drop(["participant", "condition"]).to_dict()
    lapse = own.pop("lapse")
    without_lapses = true_probability(two_kinds.query("participant == 'sim2'"), "adit", own)
    assert conflict_probability(result).item() == pytest.approx((1 - lapse) * without_lapses + lapse / 2)


def test_the_studys_exclusions_are_left_out_unless_they_are_asked_for(two_kinds):
    few = load_data(two_kinds.query("participant in ('sim1', 'sim2', 'sim3')"))
    data = replace(few, rule=ExclusionRule(participants={"sim1": "asleep"}))
    result = trace(data, "rescorla-wagner", quick=True, runner=HERE)
    assert result.data.participants == ["sim2", "sim3"]
    assert "fitted to the 2 participants" in result.whose
    assert "leaves out 1 of its 3" in result.whose
    assert trace(data, "adit", population="reference", participant="sim1", runner=HERE).data.participants == ["sim1"]


def test_one_participant_can_be_traced_and_so_can_one_who_never_answered(two_kinds):
    trials = two_kinds.query("participant in ('sim1', 'sim2')")
    trials = trials.assign(response=trials["response"].where(trials["participant"] == "sim1", ""))
    result = trace(trials, "rescorla-wagner", quick=True, runner=HERE)
    assert "fitted to the 1 participant of" in result.whose
    assert "For 1 participant with no response" in result.whose
    assert result.trace["value"].notna().all()


def test_trials_with_no_responses_get_the_built_in_people_on_words_and_the_defaults_on_bars():
    on_words = trace(schedule("ibre-basic", participants=3), "adit")
    assert "“reference”" in on_words.whose
    assert on_words.trace_parameters["learning_rate"].nunique() == 3
    assert "the defaults of adit" in trace(schedule(KALISH[0]), "adit").whose


def test_a_design_is_traced_with_many_simulated_people_of_whom_a_few_are_listed():
    result = trace(designs="ibre-basic", model="adit", first=2)
    traced = result.trace_test.query("item == 'PC+PR' and outcome == 'R'")["value"].item()
    simulated = analyse(simulate("ibre-basic", "adit", 1000)).transfer.query("item == 'PC+PR'")["R"].item()
    assert traced == pytest.approx(simulated, abs=0.05)
    assert result.trace["participant"].nunique() == 2
    assert report_of(result).subtitle.endswith("200 simulated participants")
    with pytest.raises(InputError, match="Give data to trace, or a design"):
        trace(model="adit")


@pytest.mark.slow
def test_a_fit_resumes_and_rests_on_everyone_though_one_is_traced(ibre, tmp_path, monkeypatch):
    study = imported_study(tmp_path / "study", ["001", "002", "003"])
    out = study / "inside"
    command = ("trace", study, "--model", "rescorla-wagner", "--first", 1, "--quick", "--workers", 1, "--out", out)
    first_output = ibre(*command)
    monkeypatch.setattr("ibre.analysis.jobs._run_job", lambda *_: pytest.fail("The work was done again."))
    assert ibre(*command) == first_output
    ibre("withdraw", study, "003", "--erase", "--yes")
    assert not (out / "trace.csv").exists()
    assert not list(out.glob(".progress/*/0.json"))


def test_a_quantity_that_runs_away_in_a_few_people_is_drawn_as_its_median():
    captions = {
        picture.name: picture.caption for picture in report_of(trace(designs="ibre-basic", model="exit")).pictures
    }
    assert "median in each block" in captions["trace_ibre-basic_gain"]
    assert "mean in each block" in captions["trace_ibre-basic_attention"]
