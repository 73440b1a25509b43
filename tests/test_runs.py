"""Running a study without losing a trial: crashes, full disks, IDs, allocation, and several computers."""

import json
import multiprocessing
import os
import shutil
import sys
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from conftest import complete_run, edit_study, make_study, start_run
from desktop import saved
from ibre.experiment import KALISH, InputError, load_data, load_design, study_status
from ibre.experiment.study.runs.ids import runs_in
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.study.settings.study_file import read_settings
from ibre.experiment.task.session import Scripted, Stopped, run_session

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")  # forking saves the imports
BOXES = np.random.default_rng(0).integers(4, size=300).tolist()
NAMES = ["quokka", "koala", "wallaby", "numbat"]


class Watched(Scripted):
    """Calls `hook` as each trial begins."""

    def __init__(self, hook):
        super().__init__(BOXES)
        self.hook = hook

    def choose(self, trial):
        self.hook(trial.number)
        return super().choose(trial)


def stop_at(log, last):
    def hook(number):
        if number > last:
            raise Stopped

    with log:
        run_session(log, Watched(hook))
    return log


def finish(study, participant):
    with RunLog.resume(study, participant) as log:
        run_session(log, Scripted(BOXES))
    return log


def assert_whole(study, participant):
    log = next((study / "data").glob(f"{participant}_*.json"))
    plan, trials = json.loads(log.read_text("utf-8"))["run"]["schedule"][1:], saved(study, participant)
    assert list(trials["trial"]) == list(range(1, len(plan) + 1))
    assert list(trials["item"]) == [line.split(",")[3] for line in plan]
    assert list(trials["response_name"]) == [NAMES[box] for box in BOXES[: len(plan)]]


def run_until_killed(study, point, begun):
    def hook(number):
        begun.value = number
        time.sleep(60 * (number > point + 10))

    with start_run(study, "p1") as log:
        run_session(log, Watched(hook))


@pytest.mark.parametrize("seed", range(3))
def test_a_run_killed_at_any_point_resumes_with_each_trial_once(tmp_path, seed):
    study, rng = make_study(tmp_path, [KALISH[seed % 3]]), np.random.default_rng(seed)
    point, delay, begun = rng.integers(1, 140), rng.uniform(0, 0.003), PROCESSES.RawValue("i", 0)
    child = PROCESSES.Process(target=run_until_killed, args=(study, point, begun))
    child.start()
    while begun.value < point and child.is_alive():
        pass
    time.sleep(delay)
    child.kill()
    child.join()
    assert child.exitcode < 0
    assert study_status(study).runs["status"].item() == "interrupted"
    file = next((study / "data").glob("*.csv"))
    before = file.read_bytes()
    assert before.count(b"\n") - 1 >= begun.value - 1  # each trial was on disk before the next began
    last = before.splitlines()[-1]
    cut_line = last[: rng.integers(1, len(last) - 1)]
    if not before.endswith(b"\n"):  # the kill came during feedback, while the line was open
        cut_line = b"\n" + cut_line
    file.write_bytes(before + [b"", cut_line, b"\0" * 40][seed])

    log = finish(study, "P1")
    assert_whole(study, "p1")
    assert file.read_bytes().startswith(before)
    assert [each.first_trial for each in log.run.sittings] == [1, len(before.splitlines())]


@pytest.mark.slow
def test_a_last_line_cut_at_any_byte_is_done_again_and_kept_aside(tmp_path):
    study = make_study(tmp_path, [load_design(KALISH[1]).with_blocks(1)])
    edit_study(study, outcome_names='["袋鼠", "ёж", "a,b", "c"]')
    file = stop_at(start_run(study, "p1"), 3).path.with_suffix(".csv")
    whole = file.read_bytes()
    for cut in range(1, len(whole.splitlines()[-1]) + 1):
        file.write_bytes(whole[:-cut])
        with RunLog.resume(study, "p1") as log:
            assert log.done == (3 if cut == 1 else 2)  # without its newline alone, the line is whole
        assert whole.startswith(file.read_bytes())
    assert whole[:-20] in [each.read_bytes() for each in file.parent.glob("*.bak")]


def test_a_file_saved_by_a_spreadsheet_during_the_break_resumes(tmp_path):
    study = make_study(tmp_path, [KALISH[1]])
    file = stop_at(start_run(study, "007"), 30).path.with_suffix(".csv")
    table = pd.read_csv(file).sort_values("item").rename(columns=str.upper)
    table.to_csv(file, sep=";", decimal=",", index=False, encoding="utf-16")
    finish(study, "007")
    assert_whole(study, "007")
    assert set(load_data(study).trials["participant"]) == {"007"}


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files in a forked process")
def test_a_full_disk_stops_the_run_and_keeps_every_earlier_trial(tmp_path):
    import resource

    study, messages = make_study(tmp_path, [KALISH[0]]), PROCESSES.SimpleQueue()

    def fill(number):
        if number == 1:
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    def run():
        try:
            with start_run(study, "p1") as log:
                run_session(log, Watched(fill))
        except InputError as error:
            messages.put((str(error), log.done))

    child = PROCESSES.Process(target=run)
    child.start()
    child.join()
    assert not messages.empty()
    message, done = messages.get()
    assert "Cannot save" in message
    assert "--resume" in message
    assert done > 10
    assert finish(study, "p1").run.sittings[1].first_trial == done + 1
    assert_whole(study, "p1")


def test_a_data_file_that_vanishes_stops_the_run(tmp_path):
    with pytest.raises(InputError, match="Cannot save"), start_run(make_study(tmp_path), "p1") as log:
        run_session(log, Watched(lambda number: log.path.with_suffix(".csv").unlink()))


def run_with_others(study, barrier, participant):
    barrier.wait()
    with suppress(InputError), start_run(study, participant) as log:
        run_session(log, Scripted(BOXES))


def test_runs_at_once_share_a_folder_but_never_an_id(tmp_path):
    study, barrier = make_study(tmp_path), PROCESSES.Barrier(7)
    children = [PROCESSES.Process(target=run_with_others, args=(study, barrier, name)) for name in "aAbcdef"]
    for act in ("start", "join"):
        for child in children:
            getattr(child, act)()
    assert list(study_status(study).counts()["finished"]) == [2, 2, 2]


def test_a_run_that_finishes_during_an_allocation_keeps_its_place(tmp_path, monkeypatch):
    study = make_study(tmp_path)
    first = start_run(study, "p1")

    def finish_once_read(folder):
        records = runs_in(folder)
        with first:
            run_session(first, Scripted(BOXES))
        return records

    monkeypatch.setattr("ibre.experiment.study.runs.log.runs_in", finish_once_read)
    with start_run(study, "p2") as second:
        assert second.design != first.design


def test_a_running_run_cannot_be_resumed(tmp_path):
    study = make_study(tmp_path)
    with start_run(study, "p1"):
        assert study_status(study).runs["status"].item() == "running"
        with pytest.raises(InputError, match="right now"):
            RunLog.resume(study, "p1")


def test_a_used_id_is_refused_before_any_window(tmp_path, ibre, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    study = make_study(tmp_path)
    complete_run(study, "Ab7")
    assert "'Ab7' is already used" in ibre("run", study, "--participant", "aB7", fails=True)
    assert "already finished" in ibre("run", study, "--participant", "ab7", "--resume", fails=True)
    if sys.platform == "linux":  # the others always have a display
        assert "no display" in ibre("run", study, "--participant", "other", fails=True)


@pytest.mark.parametrize("participant", ["007", "=1+1", "../up", "NA", "<b>", "田中"])
def test_any_id_stays_as_typed_and_inside_the_data_folder(tmp_path, participant):
    log = complete_run(make_study(tmp_path), participant)
    assert log.path.parent == tmp_path / "data"
    assert set(load_data(tmp_path).trials["participant"]) == {participant}
    assert "\n=" not in log.path.with_suffix(".csv").read_text("utf-8")


def test_a_run_that_was_given_up_frees_its_place(tmp_path):
    study = make_study(tmp_path)
    given_up = stop_at(start_run(study, "p1"), 5).design
    complete_run(study, "pilot", "pilot")
    assert complete_run(study, "p2").design == given_up != complete_run(study, "p3").design


@pytest.mark.slow
def test_three_computers_merge_balanced_and_a_shared_id_is_named(tmp_path, monkeypatch):
    merged, orders = make_study(tmp_path / "merged", [load_design(name).with_blocks(1) for name in KALISH]), []
    for computer in "abc":
        monkeypatch.setattr("platform.node", lambda computer=computer: computer)
        for module in ("computer", "allocation", "plan"):
            monkeypatch.setattr(f"ibre.experiment.study.runs.{module}.computer_id", lambda computer=computer: computer)
        own = shutil.copytree(merged, tmp_path / "all" / computer)
        orders.append([stop_at(start_run(own, f"{computer}{number}"), 99).design.name for number in range(10)])
    for order in orders:
        assert all(len(set(order[start : start + 3])) == 3 for start in range(0, 9, 3))
    assert len({tuple(order[start : start + 3]) for order in orders for start in range(0, 9, 3)}) > 3
    for computer in "abc":
        shutil.copytree(tmp_path / "all" / computer, merged, dirs_exist_ok=True)
    counts = study_status(merged).runs.groupby(["computer", "design"]).size()
    assert len(counts) == 9
    assert counts.between(3, 4).all()
    for folder in (merged, tmp_path / "all"):
        assert {each.design.name: len(each) for each in load_data(folder).samples} == Counter(sum(orders, []))

    complete_run(tmp_path / "all" / "c", "A7")
    shutil.copytree(tmp_path / "all" / "c", merged, dirs_exist_ok=True)
    assert "'A7' is used more than once" in study_status(merged).problems[0]
    with pytest.raises(InputError, match="'A7' is used more than once"):
        load_data(merged)


def test_only_finished_runs_of_people_are_analysed_and_the_rest_are_listed(tmp_path):
    study = make_study(tmp_path)
    for kind in ("person", "pilot", "autopilot", "simulated"):
        complete_run(study, kind, kind)
    stop_at(start_run(study, "left"), 130)
    data = load_data(study)
    assert set(data.trials["participant"]) == {"person"}
    assert dict(data.left_out).keys() == {"pilot", "autopilot", "simulated", "left"}
    assert set(load_data(study, include=["pilot", "unfinished"]).trials["participant"]) == {"person", "pilot", "left"}


def test_editing_the_study_or_its_design_never_changes_earlier_data(tmp_path):
    design = load_design(KALISH[0]).changed(name="mine")
    study = make_study(tmp_path, [design])
    complete_run(study, "p1")
    before = load_data(study).trials
    (study / "designs" / "mine.toml").write_text(design.with_blocks(2).to_toml())
    edit_study(study, seed=5, outcome_names='["a", "b", "c", "d"]')
    pd.testing.assert_frame_equal(load_data(study).trials, before)
    complete_run(study, "p2")
    data = load_data(study)
    assert [each.name for each in data.designs] == ["mine", "mine (version 2)"]
    assert "edited" in data.notes[0]


def test_every_trial_is_synced(tmp_path, monkeypatch):
    synced, sync = [], os.fsync
    monkeypatch.setattr(sys, "platform", "linux" if sys.platform == "darwin" else sys.platform)
    monkeypatch.setattr(os, "fsync", lambda file: (synced.append(os.fstat(file).st_size), sync(file)))
    with start_run(make_study(tmp_path), "p1") as log:
        file = log.path.with_suffix(".csv")

        def check(number):
            assert number == 1 or synced[-1] == len(file.read_bytes().rstrip())

        run_session(log, Watched(check))
    assert log.done == log.design.length


def test_a_persons_schedule_is_a_secret_and_a_models_repeats(tmp_path):
    def run(folder, kind):
        study = make_study(tmp_path / kind / folder, [KALISH[0]])
        with RunLog.start(study, read_settings(study), [load_design(KALISH[0])], "007", kind) as log:
            return log.run

    first, second = run("a", "person"), run("b", "person")
    assert first.schedule != second.schedule
    assert first.secret_seed
    assert first.seed > 2**80
    assert run("a", "simulated").schedule == run("b", "simulated").schedule


def test_a_declined_consent_leaves_the_id_free(tmp_path):
    study = make_study(tmp_path)
    with start_run(study, "p1") as log:
        log.update(status="declined")
    stop_at(start_run(study, "p1"), 5)
    finish(study, "p1")
    assert set(load_data(study).trials["participant"]) == {"p1"}
    assert not study_status(study).problems
