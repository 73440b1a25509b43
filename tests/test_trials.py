"""What a design can say, and that the trials, not the design, are what gets read."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from ibre.experiment import KALISH, Dataset, InputError, load_design, schedule, structure_of
from ibre.experiment.study.runs.records import read_record
from ibre.experiment.trials.columns import NAMES, codebook, run_columns
from ibre.experiment.trials.sample import sample_columns
from ibre.models import get_model, simulate

EXAMPLES = ROOT / "docs" / "examples"
BASIC = load_design("ibre-basic")
TRAINING, TEST = BASIC.model_dump()["phases"]


def basic(*phases, **keys):
    return BASIC.changed(name="mine", phases=phases, **keys)


def items(*triples):
    return [{"cues": cues, "outcome": outcome, "count": count} for cues, outcome, count in triples]


UNSURE = basic(TRAINING | {"items": items(("I+PC", "C", 4), ("I+PC", "R", 1), ("I+PR", "R", 2))}, TEST)


def test_probabilistic_feedback_is_scheduled_logged_and_learned_from():
    trials = simulate(UNSURE, "rescorla-wagner", 2)
    block = trials.query("phase == 'training' and item == 'I+PC'").groupby(["participant", "block"])["correct"]
    assert set(block.agg(lambda each: "".join(sorted(each)))) == {"CCCCR"}
    changed = trials.assign(correct=trials["correct"].mask(trials["correct"] == "C", "R"))
    before, after = (get_model("adit").predict(each).query("item == 'PC'")["p_R"].mean() for each in (trials, changed))
    assert before < 0.5 < after
    with pytest.raises(InputError, match="several outcomes, so the column correct must say"):
        Dataset.from_table(trials.drop(columns="correct"))


def test_drawn_blocks_keep_their_rates_within_the_limit_and_still_vary():
    weights = items(("I+PC", "C", 6), ("I", "C", 9), ("I+PR", "R", 3), ("PR", "R", 2))
    design = basic({"name": "training", "draw": {"trials": 100, "within": 0.04}, "items": weights}, TEST)
    training = schedule(design, participants=200).query("phase == 'training'")
    common = (training["correct"] == "C").groupby(training["participant"]).mean()
    rare = training[training["correct"] == "R"]
    with_cue = (rare["item"] == "I+PR").groupby(rare["participant"]).mean()
    assert abs(common - 0.75).max() < 0.0401
    assert abs(with_cue - 0.6).max() < 0.0401
    assert common.nunique() > 5


@given(st.sampled_from([0.5, 0.75, 1.0]), st.integers(1, 3), st.integers(0, 100))
def test_simulated_people_stop_exactly_at_the_criterion(accuracy, running, seed):
    design = basic(TRAINING | {"blocks": 6, "until": {"accuracy": accuracy, "blocks": running}}, TEST)
    for _, own in simulate(design, "adit", 4, {"decisiveness": 2.5}, seed).groupby("participant"):
        training = own[own["phase"] == "training"]
        good = list((training["response"] == training["correct"]).groupby(training["block"]).mean() >= accuracy)
        met = [end for end in range(running, len(good) + 1) if all(good[end - running : end])]
        assert len(training) == 8 * len(good)
        assert met == [len(good)] or (not met and len(good) == 6)
        assert list(own["trial"]) == list(range(1, len(training) + 73))


def test_the_test_after_a_criterion_is_answered_with_only_that_much_training():
    design = basic(TRAINING | {"blocks": 40, "until": {"accuracy": 0.25}}, TEST)
    slow = {"learning_rate": 0.02, "decisiveness": 4}
    trials = get_model("rescorla-wagner").predict(simulate(design, "rescorla-wagner", 200, slow), slow)
    test = trials.query("phase == 'test' and item == 'I+PR'")
    assert test["p_R"].mean() < 0.6
    assert (test["response"] == "R").mean() == pytest.approx(test["p_R"].mean(), abs=0.04)


def test_watched_trials_trials_with_no_cue_and_cues_with_no_outcome(tmp_path):
    design = basic(
        {"name": "exposure", "watch": True, "items": [{"cues": "PR", "count": 3}]},
        TRAINING | {"watch": True},
        {"name": "more", "items": items(("", "C", 1), ("PC", "", 1))},
        {"name": "probe", "items": [{"cues": ""}]},
    )
    simulate(design, "exit", 2).to_csv(tmp_path / "trials.csv", index=False)
    trials = Dataset.from_table(pd.read_csv(tmp_path / "trials.csv"), [design]).trials
    assert list(trials["watched"] == 1) == list(trials["response"] == "") == ([True] * 43 + [False] * 3) * 2
    assert set(map(tuple, trials.query("phase != 'training'")[["phase", "item", "correct"]].to_numpy())) == {
        ("exposure", "PR", ""),
        ("more", "none", "C"),
        ("more", "PC", ""),
        ("probe", "none", ""),
    }


def test_each_of_several_tests_is_scored_apart_by_what_was_taught_before_it():
    probe = {"items": [{"cues": "PC+PR"}, {"cues": "I+PC"}]}
    reversal = {"name": "reversal", "items": items(("I+PC", "R", 1), ("I+PR", "C", 1))}
    design = basic(TRAINING, probe | {"name": "first"}, reversal, probe | {"name": "second"})
    structure = structure_of(design)
    assert structure.type_names == ["PC+PR (first)", "I+PC (first)", "PC+PR (second)", "I+PC (second)"]
    assert list(structure.best[structure.is_test]) == [-1, 0, -1, 1]
    pooled = basic(TRAINING, probe | {"name": "first"}, probe | {"name": "second"}, pool_tests=True)
    assert structure_of(pooled).type_names == ["PC+PR", "I+PC"]


def test_a_response_must_have_been_on_offer_and_the_table_may_say_what_was():
    trials = simulate(EXAMPLES / "predictiveness.toml", "exit", 20, population="defaults")
    assert set(trials.query("phase != 'stage 1'")["response"]) == {"o3", "o4"}
    trials.loc[0, "response"] = "o3"
    with pytest.raises(InputError, match="row 1: response is o3, which is not offered"):
        Dataset.from_table(trials)
    trials.loc[0, "offered"] = "o1+o2+O3"
    assert get_model("exit").predict(trials).loc[0, ["p_o3", "p_o4"]].tolist() == pytest.approx([1 / 3, 0])


def test_logged_blocks_are_kept_and_must_be_in_order():
    trials = simulate(BASIC, "adit", 2)
    trials["block"] = (trials["trial"] - 1) // 20
    data = Dataset.from_table(trials)
    assert list(data.trials["block"]) == list(trials["block"])
    assert list(data.samples[0].blocks[0, [0, 19, 20, 39, 40]]) == [1, 1, 2, 2, 1]
    with pytest.raises(InputError, match="block comes before"):
        Dataset.from_table(trials.assign(block=trials["trial"] % 2))


def test_feedback_that_the_table_says_never_came_is_not_learned_from():
    trials = simulate(BASIC, "adit", 1)
    silent = trials.assign(correct=trials["correct"].replace("R", ""))
    assert get_model("rescorla-wagner").predict(silent).query("item == 'PR'")["p_R"].max() == pytest.approx(0.5)


def test_a_table_remembers_its_own_design_even_under_a_built_in_name(tmp_path):
    mine = BASIC.changed(phases=[TRAINING | {"items": items(("I+PC", "R", 3), ("I+PR", "C", 1))}, TEST])
    (tmp_path / "mine.toml").write_text(mine.to_toml(), "utf-8")
    data = Dataset.from_table(simulate(tmp_path / "mine.toml", "adit", 2))
    assert data.designs == Dataset.from_table(data.trials).designs == [mine] != [BASIC]


def test_a_person_is_in_one_group():
    trials = simulate(BASIC, "adit", 2)
    data = Dataset.from_table(trials.assign(Group=np.where(trials["trial"] > 3, "load", "LOAD")))
    assert [len(each) for each in data.samples] == [2]
    with pytest.raises(InputError, match="one design and one group"):
        Dataset.from_table(trials.assign(group=trials["phase"]))
    assert "name it group" in Dataset.from_table(trials.assign(condition=trials["participant"])).notes[0]


def test_heights_in_centimetres_are_never_fitted():
    trials = simulate(KALISH[1], "corner", 2)
    trials[trials.filter(like="height_").columns] /= 10
    with pytest.raises(InputError, match="0.1 times as high.*centimetres"):
        get_model("corner").predict(trials)


def test_only_a_change_to_the_trials_makes_another_experiment():
    relabelled = [TRAINING, TEST | {"items": [each | {"type": f"{n}"} for n, each in enumerate(TEST["items"][::-1])]}]
    assert BASIC.same_experiment(BASIC.changed(title="x", pairs=[], phases=relabelled))
    assert not any(map(BASIC.same_experiment, [BASIC.with_blocks(6), UNSURE, basic(TRAINING | {"watch": True}, TEST)]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('choice = "o2"\nagainst', 'choice = "o9"\nagainst', "the control cue wins: Unknown outcome or role 'o9'"),
        ('item = "B+D"', 'item = "B+C"', r"Unknown test item 'B\+C'"),
        ('against = "o1"', 'against = "o2"', "must be different outcomes"),
        ('item = "B+D"\n', "", "needs an item"),
        ("accuracy = 1.0", "accuracy = 90", "until.accuracy"),
        ("blocks = 10\nuntil", "until", "too few blocks for its criterion"),
        ('outcomes = ["o1", "o3"]', 'outcomes = ["o1", "o2"]', "teaches o3, which is not among"),
        ('outcomes = ["o1", "o3"]', "watch = true", "needs choices and feedback"),
        ('cues = "C+D", outcome = "o2"', 'cues = "C+D"', r"C\+D needs an outcome"),
        ('name = "test"', 'name = "test"\noutcomes = ["o1", "o3"]', "No outcome on offer is o2"),
    ],
)
def test_a_slip_in_the_new_keys_is_explained(tmp_path, old, new, message):
    text = (EXAMPLES / "blocking.toml").read_text("utf-8")
    assert old in text
    (tmp_path / "mine.toml").write_text(text.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        schedule(tmp_path / "mine.toml")


def test_the_manual_lists_every_column():
    page = (ROOT / "docs" / "data.md").read_text("utf-8")
    assert [name for name in NAMES if f"`{name}`" not in page] == []


def test_a_note_on_skipped_trials_gives_a_count_and_names_nobody():
    trials = simulate(BASIC, "adit", 3).drop(index=[3, 5])
    assert Dataset.from_table(trials).notes == ("Trial numbers skip for 1 participant: rows may be missing.",)


def test_a_runs_file_keeps_the_columns_of_earlier_releases_in_their_order():
    files = [file for file in (ROOT / "tests" / "format2").rglob("data/*_*.csv") if file.with_suffix(".json").exists()]
    records = {file: read_record(file.with_suffix(".json")) for file in files}
    runs = {file: record for file, record in records.items() if record.run and record.format == 2}
    assert runs
    for file, record in runs.items():
        earlier = list(pd.read_csv(file, nrows=0))
        assert [name for name in run_columns(record.designs[0]) if name in earlier] == earlier


def test_the_bars_have_their_place_in_a_runs_file_and_in_an_export():
    design = load_design(KALISH[0])
    heights = [f"height_{cue}" for cue in design.cues]
    columns = run_columns(design)
    assert columns[columns.index("confidence_rt_ms") + 1 : columns.index("cue_order")] == heights
    described = codebook(columns, [design])
    assert list(described)[:3] == ["participant", "design", "kind"]
    assert list(described)[-len(heights) :] == heights
    assert set(columns) - set(described) == {"accuracy", "onset_utc"}


@pytest.mark.parametrize(
    "design", [BASIC, KALISH[1], EXAMPLES / "blocking.toml", basic(TRAINING | {"watch": True}, TEST)]
)
def test_a_schedule_has_the_columns_that_are_promised_for_it(design):
    assert list(schedule(design)) == sample_columns([load_design(design)])


def test_a_short_session_is_padded_alike_whether_it_is_read_or_selected():
    trials = simulate(KALISH[1], "corner", 2)
    trials = trials.assign(rt_ms=500, confidence=-2, block=trials["trial"] // 7, watched=trials["trial"] == 1)
    (whole,) = Dataset.from_table(trials).samples
    (read,) = Dataset.from_table(trials.iloc[:-3]).samples
    selected = whole.keep(read.slots >= 0)
    padding = {"slots": -1, "heights": 0, "responses": -1, "rt_ms": np.nan, "confidence": np.nan, "blocks": 0}
    for name, none in (padding | {"watched": False, "feedback": -1, "offered": True}).items():
        np.testing.assert_array_equal(getattr(read, name)[1, -3:], none, err_msg=name)
        np.testing.assert_array_equal(getattr(selected, name), getattr(read, name), err_msg=name)


def test_a_paused_trials_time_stays_in_the_table_but_is_not_analysed():
    data = Dataset.from_table(simulate(BASIC, "adit", 1).head(3).assign(rt_ms=[700, 90_000, 800], paused=[0, 1, None]))
    assert data.trials["rt_ms"].tolist() == [700, 90_000, 800]
    np.testing.assert_array_equal(data.samples[0].rt_ms, [[700, np.nan, 800]])


def test_base_rates_are_those_of_each_participants_own_training():
    trials = simulate(BASIC, "adit", 3)
    is_training = trials["phase"] == "training"
    common_of_second = (trials["participant"] == "sim2") & (trials["correct"] == "C") & (trials["block"] > 1)
    training_of_third = (trials["participant"] == "sim3") & is_training
    (sample,) = Dataset.from_table(trials[~common_of_second & ~training_of_third]).samples
    # The second saw 6 common trials and 10 rare ones. The third saw none, and so has the design's rates.
    np.testing.assert_allclose(sample.base_rates, [[0.75, 0.25], [6 / 16, 10 / 16], [0.75, 0.25]])


def test_selecting_designs_keeps_where_everyone_came_from():
    data = Dataset.from_table(simulate([BASIC, UNSURE], "adit", 1))
    origins = {participant: f"run of {participant}" for participant in data.participants}
    assert replace(data, origins=origins).only(["mine"]).origins == origins
