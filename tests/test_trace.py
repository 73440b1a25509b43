"""`ibre trace`, and the same in Python."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis import trace
from ibre.analysis.prediction import tracing
from ibre.analysis.report.page import report_of
from ibre.experiment import KALISH, InputError, load_design, schedule
from ibre.models import get_model, model_names, simulate

EXAMPLES = ROOT / "docs" / "examples"


def test_exit_attends_more_to_the_rare_predictor():
    result = trace(schedule("kruschke1996-exp1", participants=30), "exit")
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
    result = trace(trials, name)
    assert set(result.trace["quantity"]) == {*result.model.quantities, "probability"}
    assert result.trace["value"].notna().all()
    traced = result.trace.query("quantity == 'probability'").pivot(
        index=["participant", "trial"], columns="outcome", values="value"
    )
    predicted = get_model(name).predict(trials).set_index(["participant", "trial"])
    np.testing.assert_allclose(traced, predicted.loc[traced.index, "p_" + traced.columns], atol=1e-12)


def test_exemplars_are_named_by_each_persons_own_trials():
    trials = schedule("kruschke1996-exp1", participants=4)
    table = trace(trials, "context").trace.query("quantity == 'memory' and trial == trial.max() and value > 0")
    taught = trials.query("phase == 'training'").groupby(["participant", "item", "correct"])["trial"]
    found = table.set_index(["participant", "exemplar", "outcome"])
    assert found["value"].to_dict() == taught.size().to_dict()
    assert found["exemplar_trial"].to_dict() == taught.min().to_dict()


@pytest.mark.parametrize(("name", "design"), [("mackintosh", "kruschke-blair2000"), ("alcove", KALISH[1])])
def test_reports_of_other_shapes(name, design):
    report = report_of(trace(schedule(design), name))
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
