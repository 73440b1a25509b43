"""Small studies, and what labs do to their folders."""

import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from conftest import make_study, start_run
from ibre.experiment import InputError, import_study, load_data, load_design, study_status
from ibre.experiment.task.session import Scripted, Stopped, run_session
from ibre.models import simulate

SHORT = load_design("ibre-basic").with_blocks(1).changed(name="short")
MAPPING = {
    "design": "ibre-basic",
    "columns": {name: name for name in ("participant", "phase", "trial", "item", "response")},
}


class Until(Scripted):
    """Always picks one box, and stops the task after so many trials."""

    def __init__(self, log, last, box):
        super().__init__([box] * log.design.length)
        self.log = log
        self.last = last

    def choose(self, trial):
        if self.log.done >= self.last:
            raise Stopped
        return super().choose(trial)


def go(log, last=SHORT.length, box=0):
    with log:
        run_session(log, Until(log, last, box))
    return log.path


def run(study, participant, last=SHORT.length, kind="person"):
    return go(start_run(study, participant, kind), last)


def study_of(folder, *people):
    make_study(folder, [SHORT])
    for person in people:
        run(folder, person)
    return folder


def raw_trials(ids):
    trials = simulate("ibre-basic", "exit", participants=len(ids), seed=1)
    new_ids = dict(zip(trials["participant"].unique(), ids, strict=True))
    return trials.assign(participant=trials["participant"].map(new_ids))


def imported_study(folder, ids=("001", "002", "003", "004", "005", "006")):
    import_study(raw_trials(ids), MAPPING, folder)
    return folder


def resave(file, **options):
    """Save a table as a spreadsheet does, which turns the ID 002 into 2."""
    pd.read_csv(file, sep=None, engine="python", encoding="utf-8-sig").to_csv(file, index=False, **options)


def move(record, folder, how=shutil.move):
    folder.mkdir(parents=True, exist_ok=True)
    for path in (record, record.with_suffix(".csv")):
        how(path, folder / path.name)


def sample(source, **options):
    return sorted(load_data(source, **options).participants)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_stops(source, *words):
    with pytest.raises(InputError) as stopped:
        load_data(source)
    problems = " ".join(study_status(source).problems)
    for word in words:
        assert word in str(stopped.value)
        assert word in problems


_watchers = []


def _before_each_write(event, arguments):
    opens_to_write = event == "open" and isinstance(arguments[1], str) and set(arguments[1]) & set("wxa+")
    if _watchers and (opens_to_write or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")):
        watcher = _watchers.pop()  # Its own writes are not watched.
        try:
            watcher(arguments[0] if opens_to_write and "w" in arguments[1] else None)
        finally:
            _watchers.append(watcher)


sys.addaudithook(_before_each_write)


def stopped_at_every_write(lab, command, scratch):
    """Run a command in the folder `lab`. Return copies of the folder as a power cut at each write would leave it."""
    lab = lab.resolve()
    copies = []
    seen = [_listing(lab)]

    def keep_a_copy():
        copies.append(shutil.copytree(lab, Path(scratch) / f"stop-{len(copies)}", symlinks=True))
        return copies[-1]

    def before_write(emptied):
        if _listing(lab) != seen[-1]:
            seen.append(_listing(lab))
            keep_a_copy()
        # A file that is opened for writing is empty for a moment. A draft's content makes no difference.
        file = Path(emptied).resolve() if isinstance(emptied, str | Path) else Path()
        if file.is_relative_to(lab) and file.suffix != ".tmp":
            seen.append(None)
            (keep_a_copy() / file.relative_to(lab)).write_bytes(b"")

    with chdir(lab):
        _watchers.append(before_write)
        try:
            command()
        finally:
            _watchers.pop()
    if copies and seen[-1] == _listing(lab):  # Nothing was left to do at the last one.
        copies.pop()
    return copies


def _listing(folder):
    return sorted(path for path in folder.rglob("*") if path.is_dir()), contents(folder)
