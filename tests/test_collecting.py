"""Collecting online journals: the same rows as in the lab, each person once, and nobody's recruitment ID."""

import json
import random
import shutil
from collections import Counter
from zipfile import ZipFile

import pandas as pd
import pytest
from conftest import edit_study, make_study
from ibre.experiment import InputError, collect, export_study, load_data, merge_studies, rename, study_status, withdraw
from ibre.experiment.study.runs.ids import find_run
from ibre.experiment.study.runs.records import read_record
from ibre.experiment.task.online.collecting.collected_sizes import CollectedSizes
from ibre.experiment.task.online.journal_files import participant_id, served_files
from ibre.experiment.task.online.publishing import publish
from labs import SHORT, contents, sample, stopped_at_every_write
from online_participants import START_MS, as_events, as_lines, bare_bundle, take_part
from studies import picture_study, shortened

pytestmark = pytest.mark.usefixtures("no_syncs")
ANN = "5f3a9c0ffee1234567890abc"
BOB = "60b0b0b0b0b0b0b0b0b0b0b0"


class Online:
    """A published study, into which journals are put as its server would."""

    def __init__(self, study, places=2, bundle=None):
        self.study = study
        self.bundle = bundle or bare_bundle(study, places)
        self.journals = 0

    def events(self, recruitment_id, place=1):
        """A whole journal. Each one begins a minute after the last."""
        self.journals += 1
        answers, self.expected = take_part(self.bundle, place, seed=self.journals)
        for answer in answers:
            if answer["kind"] == "trial":
                answer["response"]["onset_utc"] = f"2027-01-15T08:{self.journals:02}:00.000+00:00"
        run = f"{self.journals:x}" * 32
        return as_events(self.bundle, place, recruitment_id, answers, run[:32], START_MS + 60_000 * self.journals)

    def store(self, events):
        path = self.study / "online" / "journals" / self.bundle.name / f"{events[0]['run']}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_lines(events))
        return events

    def id_of(self, recruitment_id):
        return participant_id(self.bundle.key, recruitment_id)

    def record(self, recruitment_id):
        return read_record(self._file(recruitment_id, "json"))

    def rows(self, recruitment_id):
        return pd.read_csv(self._file(recruitment_id, "csv"), dtype=str, keep_default_na=False)

    def left_out(self):
        runs = study_status(self.study).runs
        return dict(zip(runs["participant"], runs["left_out"], strict=True))

    def _file(self, recruitment_id, suffix):
        (path,) = (self.study / "data").glob(f"{self.id_of(recruitment_id)}_*.{suffix}")
        return path


@pytest.fixture
def online(tmp_path):
    return Online(make_study(tmp_path / "study", [SHORT]))


def up_to_trial(events, trials):
    numbers = [event["n"] for event in events if event["kind"] == "trial"]
    return events[: numbers[trials]]


def resumed(events, first_number):
    """The journal, had the page been loaded again before the event with this number."""
    later = {"sitting": events[0]["sitting"] + 1000}
    rest = [events[0], *events[first_number:]]
    return events[:first_number] + [event | later | {"n": n} for n, event in enumerate(rest, first_number)]


def jatos_archive(path, *results):
    with ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", json.dumps({"urlQueryParameters": {"id": ANN}}))
        for number, content in enumerate(results, 1):
            archive.writestr(f"study_result_{number}/comp-result_{number}/data.txt", content)
    return path


def every_feature(folder):
    questions = {"age": {"text": "Age?", "range": [18, 99]}, "remarks": {"text": "Remarks?", "when": "after"}}
    design = shortened("ibre-basic", every={"blocks": 2}).changed(name="varied")
    return make_study(folder, [design], limit_ms=3000, rest_every=5, confidence='"test"', questions=questions)


@pytest.mark.parametrize(
    "build",
    [every_feature, picture_study, "kruschke1996-exp4", "medin1988", "allergist-blocking"],
    ids=["limits and questions", "watched", "kruschke", "criterion", "ratings"],
)
def test_a_journal_gives_the_rows_and_answers_of_the_labs_session(tmp_path, build):
    study = make_study(tmp_path, [build]) if isinstance(build, str) else build(tmp_path)
    online = Online(study, places=1)
    online.store(online.events(ANN))
    assert collect(study).problems == ()
    rows = online.rows(ANN).drop(columns=["participant", "onset_utc"])
    expected = [["" if row.get(name) is None else str(row[name]) for name in rows] for row in online.expected.rows]
    assert rows.to_numpy().tolist() == expected
    assert online.record(ANN).session.answers == online.expected.run.answers
    assert sample(study) == [online.id_of(ANN)]


def test_collecting_again_only_extends(online, tmp_path):
    events = resumed(online.events(ANN), 8)
    online.store(up_to_trial(events, 6))
    assert collect(online.study).new == 1
    first_rows = online.rows(ANN)
    assert len(first_rows) == 6
    online.store(events)
    assert collect(online.study).extended == 1
    assert online.rows(ANN).head(6).equals(first_rows)
    assert online.rows(ANN)["sitting"].iloc[-1] == "2"
    before = contents(online.study)
    older = jatos_archive(tmp_path / "older.zip", as_lines(up_to_trial(events, 3)))
    assert collect(online.study, older).unchanged == 1
    assert contents(online.study) == before


def test_status_and_analysis_need_no_collect(online):
    ann = online.events(ANN)
    online.store(up_to_trial(ann, 2))
    assert online.left_out()[online.id_of(ANN)].startswith("unfinished: 2 of")
    assert study_status(online.study).problems == ()
    online.store(ann)
    assert sample(online.study) == [online.id_of(ANN)]
    for path in (online.study / "data").glob("web-*"):
        path.unlink()
    assert sample(online.study) == [online.id_of(ANN)]


def test_a_served_journal_whose_bundle_is_gone_stops_an_analysis(online):
    online.store(online.events(ANN))
    online.bundle.path.unlink()
    with pytest.raises(InputError, match=f"restore online/{online.bundle.name}.zip"):
        load_data(online.study)


def test_archives_and_downloads_are_joined_in_any_order(online, tmp_path):
    events = online.events(ANN)
    pieces = [as_lines(events[start : start + 6]) for start in range(0, 12, 3)]
    random.Random(1).shuffle(pieces)
    archive = jatos_archive(tmp_path / "results.zip", *pieces, pieces[0] * 2)
    download = tmp_path / "saved again.txt"
    download.write_text(as_lines(events[13:]).decode().replace("\n", "\r\n"), "utf-16")
    assert collect(online.study, [download, archive]).problems == ()
    assert len(online.rows(ANN)) == SHORT.length
    shutil.unpack_archive(archive, tmp_path / "unpacked")
    assert collect(online.study, tmp_path / "unpacked").unchanged == 1


def with_response(**fields):
    return lambda event: [event | {"response": event["response"] | fields}]


FAULTS = {
    "gap": lambda event: [],
    "conflict": lambda event: [event, *with_response(rt_ms=1)(event)],
    "wrong type": with_response(box="0"),
    "wrong step": lambda event: [event | {"step": 0}],
    "no such box": with_response(box=9),
    "negative box": with_response(box=-1),
    "timeout without a limit": with_response(box=None),
    "endless time": with_response(rt_ms=1e300),
    "text for a date": with_response(onset_utc="=cmd()"),
    "date out of range": with_response(onset_utc="0001-01-01T00:00:00+10:00"),
    "too many cues": with_response(cue_rects=[[0, 0, 1, 1]] * 50),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_damaged_journal_is_kept_up_to_its_fault_and_others_go_on(online, fault):
    events = online.events(ANN)
    number = len(up_to_trial(events, 4))
    online.store([*events[:number], *FAULTS[fault](events[number]), *events[number + 1 :]])
    online.store(online.events(BOB, 2))
    (problem,) = collect(online.study).problems
    assert problem.startswith(f"{online.id_of(ANN)} was collected only up to a fault")
    assert len(online.rows(ANN)) == 4
    assert sample(online.study) == [online.id_of(BOB)]


def test_no_change_to_a_journal_can_stop_collection_or_analysis(online):
    rng = random.Random(2)
    odd_values = [None, True, -1, 0, 1, 10**30, 1e-9, 1e300, "", "=1+1", "\0", [], {}]
    online.store(online.events(BOB, 2))
    events = resumed(online.events(ANN), 6)
    for number in range(40):
        changed = json.loads(json.dumps(events))
        for event in changed:
            event["run"] = f"{number:032x}"
        fields = rng.choice([changed[0], changed[6], *rng.sample(changed, 3)])
        fields = rng.choice([fields, fields.get("response") or fields.get("screen") or fields])
        fields[rng.choice(sorted(fields))] = rng.choice(odd_values)
        with (online.study / "given.jsonl").open("ab") as file:
            file.write(as_lines(changed))
    assert collect(online.study, online.study / "given.jsonl").problems
    assert online.id_of(BOB) in sample(online.study, include="unfinished")


def test_an_edited_journal_does_not_replace_what_was_collected(online, tmp_path):
    events = online.events(ANN)
    download = tmp_path / "download.jsonl"
    download.write_bytes(as_lines(up_to_trial(events, 4)))
    collect(online.study, download)
    events[len(up_to_trial(events, 0))]["response"]["rt_ms"] = 1
    download.write_bytes(as_lines(events))
    assert "two different events" in collect(online.study, download).problems[0]
    assert collect(online.study).problems == ()
    served_files(online.study)[0].write_bytes(as_lines(events))
    assert "differs from what was collected" in collect(online.study).problems[0]
    assert len(online.rows(ANN)) == 4


def test_a_later_sitting_cannot_move_a_run_to_another_place(online):
    events = online.events(ANN)
    moved = [event | {"run": events[0]["run"]} for event in online.events(ANN, 2)]
    online.store(up_to_trial(events, 2) + moved)
    assert "belongs to another person or place" in collect(online.study).problems[0]
    assert len(online.rows(ANN)) == 2


def test_a_run_goes_on_after_its_browser_lost_answers_that_were_collected(online):
    events = online.events(ANN)
    sent = online.store(up_to_trial(events, 6))
    collect(online.study)
    kept = len(up_to_trial(events, 3))
    again = resumed(events, kept)[kept:]
    online.store(sent + again[:2])
    collect(online.study)
    assert len(online.rows(ANN)) == 6
    online.store(sent + again)
    assert collect(online.study).problems == ()
    assert online.rows(ANN)["sitting"].tolist() == ["1"] * 3 + ["2"] * (SHORT.length - 3)
    assert "did 3 trials again" in " ".join(study_status(online.study).concerns)


@pytest.mark.parametrize("content", [b"", b"participant,trial\n1,1\n", b"PK\x03\x04cut short", bytes(range(256))])
def test_a_file_that_is_no_journal_gets_one_error_and_nothing_is_written(online, tmp_path, content):
    online.store(online.events(ANN))
    (tmp_path / "results.zip").write_bytes(content)
    before = contents(online.study)
    with pytest.raises(InputError, match="results.zip (holds no journal|is cut short)"):
        collect(online.study, tmp_path / "results.zip")
    assert contents(online.study) == before


def test_only_the_run_with_a_persons_first_trial_counts(online):
    online.store(up_to_trial(online.events(ANN), 0))
    online.store(online.events(ANN.upper()))
    online.store(online.events(ANN, 2))
    ann = online.id_of(ANN)
    assert online.left_out() == {f"{ann}-1111": "repeat", ann: "", f"{ann}-3333": "repeat"}
    assert sample(online.study, include="unfinished") == [ann]
    assert collect(online.study).payments[["outcome", "runs"]].to_numpy().tolist() == [["completed", 3]]


def test_an_earlier_run_that_is_collected_later_makes_the_other_a_repeat(online):
    earlier = up_to_trial(online.events(ANN), 2)
    online.store(online.events(ANN))
    assert sample(online.study) == [online.id_of(ANN)]
    online.store(earlier)
    assert online.left_out()[online.id_of(ANN)] == "repeat"


def test_payments_list_everyone_but_pilots(online, tmp_path, ibre):
    online.store(up_to_trial(online.events("-1"), 3))
    online.store(online.events(ANN))
    opening = online.events(BOB)[0]
    declined = {name: opening[name] for name in ("run", "n", "sitting", "format", "bundle", "place", "id", "pilot")}
    online.store([declined | {"kind": "declined"}])
    pilot = online.events("me")
    online.store([pilot[0] | {"pilot": True}, *pilot[1:]])
    printed = ibre("collect", online.study, "--payments", tmp_path / "pay.csv")
    assert "1 completed, 1 unfinished, 1 declined" in printed
    assert ANN not in printed
    table = pd.read_csv(tmp_path / "pay.csv")
    assert table["recruitment_id"].tolist() == [ANN, "'-1", BOB]
    assert table["outcome"].tolist() == ["completed", "unfinished", "declined"]
    assert online.left_out()[online.id_of(BOB)] == "declined consent"
    assert online.left_out()[online.id_of("me")] == "pilot"
    assert "would be overwritten" in ibre("collect", online.study, "--payments", online.bundle.path, fails=True)
    assert "data folder" in ibre("collect", online.study, "--payments", online.study / "data/pay.csv", fails=True)


def test_payments_list_everyone_whichever_files_are_given(online, tmp_path):
    online.store(online.events("served"))
    bob = online.events(BOB, 2)
    monday = jatos_archive(tmp_path / "monday.zip", as_lines(online.events(ANN)), as_lines(bob[:6]))
    tuesday = jatos_archive(tmp_path / "tuesday.zip", as_lines(bob[6:]))
    collect(online.study, monday)
    payments = collect(online.study, tuesday).payments
    assert payments["recruitment_id"].tolist() == ["served", BOB, ANN]
    assert set(payments["outcome"]) == {"completed"}
    assert CollectedSizes(online.study).waiting(served_files(online.study)) == []
    assert collect(online.study).payments.equals(payments)


def test_erasing_deletes_a_journal_that_came_from_a_file(online, tmp_path):
    archive = jatos_archive(tmp_path / "results.zip", as_lines(online.events(ANN)))
    collect(online.study, archive)
    withdraw(online.study, ANN, erase=True)
    collect(online.study, archive)
    assert ANN not in repr(contents(online.study))


def test_the_plan_is_the_one_that_the_first_participant_was_published_with(tmp_path):
    study = make_study(tmp_path / "study", [SHORT], text={"consent": "Do you agree?"}, min_accuracy=0.2)
    online = Online(study, bundle=publish(study, 1).bundle)
    first = jatos_archive(tmp_path / "first.zip", as_lines(online.events(ANN)))
    edit_study(study, min_accuracy=0.3)
    online.bundle = publish(study, 1).bundle
    online.store(online.events(BOB))
    edit_study(study, min_accuracy=0.4)
    collect(study)
    assert load_data(study).plan.exclusion.min_accuracy == 0.3
    collect(study, first)
    assert load_data(study).plan.exclusion.min_accuracy == 0.2


def test_flags_show_in_status(online):
    events = online.events(ANN)
    events[0]["webdriver"] = True
    events[-1]["untrusted"] = True
    online.store(events)
    online.store(online.events(BOB))
    status = study_status(online.study)
    assert f"{online.id_of(ANN)} used a browser that said it was controlled by a program." in status.concerns
    assert f"{online.id_of(ANN)} gave 1 answer that a script made." in status.concerns
    assert any("More than one person finished 1 online place" in note for note in status.notes)


def test_a_recruitment_id_reaches_no_record_table_or_export_even_if_typed(tmp_path):
    online = Online(make_study(tmp_path / "study", [SHORT], questions={"who": {"text": "Your Prolific ID?"}}))
    events = online.events(ANN)
    next(event for event in events if event["kind"] == "entry")["answer"] = f"It is {ANN.upper()}"
    online.store(events)
    export_study(load_data(online.study), tmp_path / "export", answers=["who"])
    assert online.record(ANN).session.answers["who"] == "It is [recruitment ID]"
    stored = repr(contents(online.study / "data")).lower()
    exported = repr(contents(tmp_path / "export")).lower()
    assert ANN not in stored + exported
    assert online.id_of(ANN) not in exported
    assert events[0]["run"] not in exported


@pytest.mark.parametrize("by_recruitment_id", [True, False])
def test_either_id_withdraws_all_of_a_persons_runs_for_good(online, by_recruitment_id):
    online.store(online.events(ANN))
    repeat = online.events(ANN)
    online.store(up_to_trial(repeat, 2))
    online.store(online.events(BOB, 2))
    withdraw(online.study, ANN if by_recruitment_id else online.id_of(ANN))
    before = contents(online.study / "data" / "withdrawn")
    online.store(repeat)
    online.store(online.events(ANN))
    summary = collect(online.study)
    assert (summary.new, summary.extended) == (0, 0)
    assert summary.payments["notes"].tolist() == ["withdrew", ""]
    assert contents(online.study / "data" / "withdrawn") == before
    assert Counter(online.left_out().values()) == {"withdrawn": 2, "": 1}
    assert ANN not in repr(contents(online.study / "data"))


def test_erasing_clears_journals_lists_the_rest_and_collecting_brings_nobody_back(online):
    ann = online.store(online.events(ANN))
    online.store(online.events(BOB, 2))
    archive = jatos_archive(online.study / "results.zip", as_lines(ann), as_lines(online.events(ANN)))
    collect(online.study, payments=online.study / "pay.csv")
    rename(online.study, ANN, "007")
    erased = withdraw(online.study, "007", erase=True)
    assert set(erased.may_remain) == {archive, online.study / "pay.csv"}
    assert len(served_files(online.study)) == 1
    shutil.rmtree(online.study / "online" / "journals" / "erased")  # The record of the erasure must be enough.
    online.store(ann)
    assert collect(online.study, archive).payments["recruitment_id"].tolist() == [BOB]
    assert len(served_files(online.study)) == 1
    assert sample(online.study) == [online.id_of(BOB)]


def test_a_merge_brings_bundles_and_journals_but_not_erased_ones(online, tmp_path):
    bob = online.events(BOB, 2)
    online.store(up_to_trial(bob, 3))
    online.store(online.events(ANN))
    laptop = shutil.copytree(online.study, tmp_path / "laptop")
    withdraw(laptop, ANN, erase=True)
    online.store(bob)
    merge_studies([laptop, online.study], tmp_path / "merged")
    assert ANN not in repr(contents(tmp_path / "merged"))
    assert sample(tmp_path / "merged") == [online.id_of(BOB)]


def test_a_collection_that_is_stopped_finishes_when_it_is_run_again(online, tmp_path):
    ann = online.events(ANN)
    online.store(up_to_trial(ann, 3))
    collect(online.study)
    archive = jatos_archive(tmp_path / "results.zip", as_lines(ann), as_lines(online.events(BOB, 2)))
    stops = stopped_at_every_write(online.study, lambda: collect(".", archive), tmp_path / "stops")
    assert len(stops) > 3
    for stop in stops:
        collect(stop, archive)
        assert contents(stop) == contents(online.study)


def test_a_second_bundle_repairs_an_imbalance(tmp_path):
    study = make_study(tmp_path, [SHORT])
    edit_study(study, conditions={"a": {}, "b": {}, "c": {}})
    online = Online(study, places=6)
    assert set(Counter(online.bundle.conditions).values()) == {2}
    for recruitment_id in (ANN, ANN, BOB):
        online.store(online.events(recruitment_id, place=1))
    online.store(up_to_trial(online.events("dropout", place=2), 3))
    collect(study)
    first, second, third = online.bundle.conditions[:3]
    assert Counter(bare_bundle(study, 7).conditions) == {first: 1, second: 3, third: 3}


def test_an_online_run_cannot_be_resumed_in_the_lab(online):
    online.store(up_to_trial(online.events(ANN), 3))
    collect(online.study)
    with pytest.raises(InputError, match="took part online"):
        find_run(online.study, online.id_of(ANN))
