"""What differs between lab computers: names that change, files that are held, folders that refuse."""

import errno
import json
import os
import shutil
import stat
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import ROOT, complete_run, make_study, start_run
from ibre.experiment import InputError, files, load_data, load_design, study_status
from ibre.experiment.study.runs.computer import computer_file
from ibre.experiment.study.runs.log import RunLog

SHORT = [load_design("ibre-basic").with_blocks(1).changed(name=name) for name in "abc"]


pytestmark = pytest.mark.usefixtures("no_syncs")


def test_balance_survives_a_change_of_name(tmp_path, monkeypatch):
    study, designs = make_study(tmp_path, SHORT), []
    for number in range(9):
        monkeypatch.setattr("platform.node", lambda number=number: f"dhcp-{number}.local")
        designs.append(complete_run(study, f"p{number}").design.name)
    assert all(len(set(designs[start : start + 3])) == 3 for start in (0, 3, 6))


def test_runs_of_format_1_hold_their_places_through_a_change_of_name(tmp_path, monkeypatch):
    study = shutil.copytree(ROOT / "tests" / "format1" / "study", tmp_path / "study")
    records = {path: json.loads(path.read_text("utf-8")) for path in sorted((study / "data").glob("00[1-6]*.json"))}
    for path, record in records.items():
        if record["designs"][0]["name"] == "short-words":
            path.unlink(), path.with_suffix(".csv").unlink()
    names = [record["run"]["sittings"][0]["computer"], "renamed", "renamed again"]
    designs = Counter()
    for name in names:
        monkeypatch.setattr("platform.node", lambda name=name: name)
        designs[complete_run(study, name).design.name] += 1
    assert designs == {"short-words": 3}


def test_a_calibration_of_format_1_is_found_after_a_change_of_name(tmp_path, monkeypatch):
    monkeypatch.setattr("ibre.experiment.study.runs.computer.user_config_path", lambda *_, **__: tmp_path)
    (tmp_path / "booth-local-screen0.json").write_text("measured", "utf-8")
    for name in ("booth.local", "dhcp-17"):
        monkeypatch.setattr("platform.node", lambda name=name: name)
        assert computer_file("screen0.json").read_text("utf-8") == "measured"
    monkeypatch.setattr("ibre.experiment.study.runs.computer.computer_id", lambda: "another")
    assert not computer_file("screen0.json").exists()


def test_a_file_that_is_held_for_a_moment_costs_nothing(tmp_path, monkeypatch):
    study, calls = make_study(tmp_path, SHORT[:1]), Counter()

    def held_at_times(name):
        real = getattr(Path, name)

        def method(path, *arguments, **options):
            if path.parent.name == "data" and arguments != ("wb",):
                calls[name] += 1
                if calls[name] % 9 in (1, 2):
                    raise PermissionError(errno.EACCES, "The file is being used by another process")
            return real(path, *arguments, **options)

        monkeypatch.setattr(Path, name, method)

    held_at_times("open"), held_at_times("replace")
    log = complete_run(study, "p1")
    assert len(load_data(study).trials) == log.design.length
    assert calls["replace"] > 2


def test_a_file_that_stays_held_stops_the_run_with_advice(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    study = make_study(tmp_path, SHORT)
    monkeypatch.setattr(files, "PATIENCE_S", 0.05)
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match="close any program that has the file open"):
        start_run(study, "p1")


def test_a_folder_that_refuses_syncs_still_takes_a_run(tmp_path, monkeypatch):
    def sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync)
    assert complete_run(make_study(tmp_path, SHORT), "p1").run.status == "complete"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows locks in another way")
@pytest.mark.parametrize("refusal", [errno.ENOTSUP, errno.ENOLCK, errno.ENOSYS])
def test_a_folder_that_refuses_locks_still_guards_a_run(tmp_path, monkeypatch, refusal):
    import fcntl

    study, flock = make_study(tmp_path / "study", SHORT), fcntl.flock

    def refuse_in_study(descriptor, operation):
        if any(os.path.samestat(os.fstat(descriptor), each.stat()) for each in study.glob(".locks/*")):
            raise OSError(refusal, os.strerror(refusal))
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", refuse_in_study)
    monkeypatch.setattr("ibre.experiment.study.runs.locks.user_cache_path", lambda *_, **__: tmp_path / "cache")
    with start_run(study, "p1"):
        assert study_status(study).runs["status"].item() == "running"
        assert (tmp_path / "cache").exists()
    RunLog.resume(study, "p1").__exit__(None, None, None)


def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, what: asked.append(what)))
    monkeypatch.setattr(sys, "platform", "darwin")
    files.write_whole(tmp_path / "file", "text")
    assert 51 in asked


@pytest.mark.parametrize("text", ["β1", "実験1", "é", "a,b\nβ1,Ü\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_windows_1252(text, encoding):
    assert files.decode(text.encode(encoding), Path("table.csv"), spreadsheet=True) == text


def test_windows_1252_is_read_only_where_a_spreadsheet_may_have_written_it():
    raw = "Zoë’s".encode("cp1252")
    assert files.decode(raw, Path("table.csv"), spreadsheet=True) == "Zoë’s"
    for damaged, spreadsheet in ((raw, False), ("β".encode("utf-8-sig") + raw, True)):
        with pytest.raises(InputError, match="Save it as UTF-8"):
            files.decode(damaged, Path("file"), spreadsheet)
