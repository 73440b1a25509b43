"""An export gives the study's results, and nothing that leads back to a person."""

import csv
import json
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from conftest import ROOT, complete_run, make_study, start_run
from ibre.analysis import analyse
from ibre.experiment import Dataset, InputError, export_study, load_data, load_design, load_designs, schedule, withdraw
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.study.runs.plan import plan_run
from ibre.experiment.study.runs.run import OnlineOrigin
from ibre.experiment.study.settings.study_file import read_settings, write_excluded
from ibre.experiment.task.session import Response, Scripted, run_session
from ibre.models import simulate
from studies import shortened

STORED = ROOT / "tests" / "format1"
SHORT = load_design("ibre-basic").with_blocks(1)


pytestmark = pytest.mark.usefixtures("no_syncs")


def text_of(folder):
    return "".join(each.name + each.read_text("utf-8") for each in folder.rglob("*") if each.is_file())


@pytest.mark.slow
def test_an_export_reads_back_the_same_and_holds_nothing_personal(tmp_path, ibre, monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "booth-three")
    study = make_study(tmp_path / "study", min_accuracy=0.3)
    for number in range(9):
        complete_run(study, f"Secret{number}")
    complete_run(study, "SecretPilot", "pilot")
    before, out = analyse(study), study / "shared"
    ibre("export", study, "--out", out)
    assert len(before.exclusions)
    assert len(load_data(study).trials) == len(before.data.trials)
    for name, table in analyse(out).tables().items():
        if "participant" not in table:
            pd.testing.assert_frame_equal(table, before.tables()[name])
    for file in (each for each in out.rglob("*") if each.is_file()):
        assert not re.search(r"(?i)secret|booth|\d{4}-\d\d-\d\d|\d\d:\d\d", file.name + file.read_text("utf-8"))

    description = json.loads((out / "dataset_description.json").read_text("utf-8"))
    assert "schema.org" in description["@context"]
    assert description["@type"] == "Dataset"
    assert description["name"]
    assert description["description"]
    (file,) = (out / "data").iterdir()  # the validator reads any JSON file there as metadata
    assert re.fullmatch(r"([a-z]+-[a-zA-Z0-9]+_)+data\.csv", file.name)
    columns = file.read_text("utf-8").partition("\n")[0].split(",")
    assert (
        [each["name"] for each in description["variableMeasured"]]
        == columns
        == list(pd.read_csv(out / "codebook.csv")["name"])
    )


def test_the_trial_order_leads_back_to_the_id_only_in_runs_of_format_1_and_export_asks(tmp_path, ibre, monkeypatch):
    def linked(study, export):
        """The attack, given even the study's seed: work out each ID's trial order, and look for it."""
        settings, data = read_settings(study), load_data(export)
        orders = set(data.trials.groupby("participant")["item"].agg(tuple))
        plans = {who: [plan_run(settings, design, who).schedule for design in data.designs] for who in ("001", "002")}
        guesses = {
            who: {tuple(row["item"] for row in csv.DictReader(plan)) for plan in each} for who, each in plans.items()
        }
        return [who for who, guess in guesses.items() if guess & orders]

    new = make_study(tmp_path / "new", ["ibre-basic"])
    for who in ("001", "002"):
        with RunLog.start(new, read_settings(new), load_designs(["ibre-basic"]), who) as log:
            run_session(log, Scripted([0] * log.design.length))
    ibre("export", new, "--out", tmp_path / "safe")
    assert linked(new, tmp_path / "safe") == []

    old = shutil.copytree(STORED / "study", tmp_path / "old")
    with pytest.raises(InputError, match="6 of these runs can be linked"):
        export_study(load_data(old), tmp_path / "open")
    assert "--allow-linkable" in ibre("export", old, "--out", tmp_path / "open", fails=True)
    monkeypatch.setattr("builtins.input", lambda _: "n")
    assert "Nothing was exported" in ibre("export", old, "--out", tmp_path / "open", fails=True)
    assert not (tmp_path / "open").exists()
    monkeypatch.setattr("builtins.input", lambda _: "y")
    assert "can be linked" in ibre("export", old, "--out", tmp_path / "open")
    assert linked(old, tmp_path / "open") == ["001", "002"]


def test_a_seed_repeats_the_new_ids_but_does_not_give_them_away(tmp_path):
    data, tables = load_data(STORED / "study"), []
    later = tuple(each.with_run(seed=each.run.seed + 1) for each in data.records)
    for name, source in (("a", data), ("b", data), ("c", replace(data, records=later))):
        tables.append(load_data(export_study(source, tmp_path / name, seed=1, allow_linkable=True)).trials)
    assert tables[0].equals(tables[1])
    assert not tables[0].equals(tables[2])


def test_the_rule_keeps_its_sample_without_old_ids_reasons_or_private_answers(tmp_path, ibre):
    study = make_study(tmp_path / "study", [SHORT])
    people = {
        "Secret1": ("17", "teal"),
        "Secret2": ("30", "mauve"),
        "Secret3": ("31", "teal"),
        "Secret4": ("32", "teal"),
    }
    for number, (who, (age, colour)) in enumerate({**people, "Secret5": ("33", "teal")}.items()):
        with start_run(study, who) as log:
            log.update(answers={"age": age, "favourite": colour}, condition="ab"[number % 2])
            run_session(log, Scripted([number % 2] * SHORT.length))
    withdraw(study, "Secret5", "moved away")
    write_excluded(study, {"Secret3": "had a seizure", "Secret5": "moved away"})
    with (study / "study.toml").open("a", encoding="utf-8") as file:
        file.write('\n[exclusion.answers]\nage = { min = 18 }\nfavourite = ["teal"]\n')

    def kept(source):
        data = load_data(source)
        trials = data.trials.loc[~data.trials["participant"].isin(data.excluded())]
        return trials[["group", "item", "response"]].to_numpy().tolist()

    assert "Left out the answers to age, favourite" in ibre("export", study, "--out", tmp_path / "none")
    assert "Did you mean 'age'" in ibre("export", study, "--out", tmp_path / "age", "--answer", "ag", fails=True)
    ibre("export", study, "--out", tmp_path / "age", "--answer", "age")
    assert kept(tmp_path / "none") == kept(tmp_path / "age") == kept(study)
    assert len(kept(study)) == SHORT.length
    assert not re.search(r"(?i)secret|seizure|moved|teal|mauve|favourite", text_of(tmp_path / "age"))
    assert not re.search(r"\bage\b", text_of(tmp_path / "none"))
    assert sorted(load_data(tmp_path / "age").answers["age"]) == ["17", "30", "31", "32"]


def test_an_exports_rows_are_in_the_order_of_the_new_ids_and_not_of_the_old(tmp_path):
    trials = schedule(SHORT, participants=20).assign(response="C")
    export = export_study(trials, tmp_path, seed=1)
    ids = pd.read_csv(export / "data" / "study-ibre_data.csv")["participant"]
    assert ids.is_monotonic_increasing
    listed = json.loads((export / "ibre-record.json").read_text("utf-8"))["table"]["people"]
    assert list(listed) == sorted(listed)


def test_an_export_remembers_pilots_models_and_watching(tmp_path, ibre):
    study = make_study(tmp_path / "study", [SHORT.changed(name="実験1")])
    for kind in ("person", "pilot", "autopilot"):
        complete_run(study, kind, kind)
    ibre("export", study, "--out", tmp_path / "mixed", "--include", "pilot", "autopilot")
    data = load_data(tmp_path / "mixed")
    assert {"pilot", "autopilot"} < data.kinds
    assert len(data.participants) == 3
    assert data.designs[0].name == "実験1"
    assert "Some are simulated" in (tmp_path / "mixed" / "dataset_description.json").read_text("utf-8")

    ibre("export", STORED / "simulated", "--out", tmp_path / "model")
    table = tmp_path / "model" / "data" / "study-ibre_data.csv"
    assert set(pd.read_csv(table)["kind"]) == {"simulated"}
    assert load_data(table).records[0].about["model"] == "exit"
    ibre("export", STORED / "imported", "--out", tmp_path / "watched")
    trials = load_data(tmp_path / "watched").trials
    assert (trials["watched"] == (trials["phase"] == "training")).all()


def test_an_export_that_is_interrupted_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ibre.experiment.exchange.exporting.write_table", interrupt)
    with pytest.raises(KeyboardInterrupt):
        export_study(load_data(STORED / "imported"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_groups_and_ratings_are_exported_and_a_labs_own_columns_are_not(tmp_path):
    trials = schedule(SHORT, participants=2).assign(response="C", confidence=7, email="someone@example.org")
    trials["group"] = trials["participant"].map({"1": "slow", "2": "fast"})
    data = load_data(export_study(Dataset.from_table(trials), tmp_path / "out"))
    assert [each.group for each in data.samples] == ["fast", "slow"]
    assert set(data.trials["confidence"]) == {7}
    assert "example.org" not in text_of(tmp_path / "out")


class Timed(Scripted):
    """Gives each trial the times and places that a window would."""

    def choose(self, trial):
        onset = 2.0 * trial.number + 0.0625
        times = {"gap_ms": 500.5, "fixation_s": onset - 1, "onset_s": onset, "response_s": onset + 0.5}
        return Response(0, onset_utc="2027-01-02T10:00:00.000+00:00", cue_rects=((1, 2, 3, 4),), **times)

    def tell(self, reply, ms, can_leave, shown):
        shown(2.0 * reply.number + 0.75)


EVENTS = ["onset_s", "gap_ms", "fixation_s", "response_s", "feedback_s", "cue_rects"]


@pytest.fixture
def timed_study(tmp_path):
    study = make_study(tmp_path / "study", [SHORT])
    for who in ("p1", "p2"):
        with start_run(study, who) as log:
            run_session(log, Timed([]))
    return study


def test_an_export_has_the_times_of_events_and_the_places_of_cues_but_no_date(tmp_path, timed_study):
    shared = export_study(timed_study, tmp_path / "shared")
    first_trial = load_data(shared).trials.loc[0, EVENTS]
    assert first_trial.tolist() == ["2.0625", "500.5", "1.0625", "2.5625", "2.75", "1 2 3 4"]
    assert set(EVENTS) <= set(pd.read_csv(shared / "codebook.csv")["name"])
    assert "2027-01" not in text_of(shared)


def test_the_times_and_places_of_an_online_run_are_not_exported(tmp_path, timed_study):
    data = load_data(timed_study)
    in_lab, other = data.records
    online = other.with_run(online=OnlineOrigin.model_construct())
    trials = load_data(export_study(replace(data, records=(in_lab, online)), tmp_path / "shared")).trials
    assert (pd.to_numeric(trials["onset_s"]) > 0).sum() == SHORT.length
    assert (trials["cue_rects"] == "1 2 3 4").sum() == SHORT.length


def test_another_programs_times_are_not_exported_since_they_may_be_dates(tmp_path):
    trials = simulate("ibre-basic", "adit", participants=2, seed=1).assign(onset_s=1798884000)
    assert "1798884" not in text_of(export_study(trials, tmp_path / "shared"))


def test_a_rating_between_two_points_is_read_and_exported_as_it_is(tmp_path):
    design = shortened("ibre-basic", last={"rate": {"outcome": "C", "scale": [-5, 5]}})
    trials = simulate(design, "adit", participants=1, seed=1)
    trials.loc[trials["rating"].notna(), "rating"] = -2.5
    trials.to_csv(tmp_path / "table.csv", index=False)
    shared = export_study(load_data(tmp_path / "table.csv", [design]), tmp_path / "shared")
    assert set(load_data(shared).trials["rating"].dropna()) == {-2.5}
