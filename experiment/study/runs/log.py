"""Starting, resuming and writing one participant's run, so that no crash loses a trial.

A run is two files in the study's data folder. Its record is replaced whole at each change. Its trials get one more
line after each response, which is synced to the disk before the feedback. Its last cell, the time of that feedback, is
added afterwards. Both names end in a tag from the run's key, so that copying folders together never overwrites another
run. While a run goes on it holds a lock, which a crash releases.
"""

import io
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from ...design.schema import Design
from ...errors import InputError
from ...files import patiently, sync, write_whole
from ...tables.cells import parse, whole
from ...tables.tabular import csv_line, respelt
from ...trials.columns import run_columns
from ...validation import FORMAT
from .. import older_formats
from ..names import BEFORE_RESUME, DATA_FOLDER, run_name
from ..plan_storage import with_plan
from ..settings.study_file import StudySettings
from .allocation import allocate
from .course import Course
from .ids import check_new_id, find_run, runs_in
from .locks import running_keys, study_lock, take_lock
from .picture_files import check_pictures_unchanged
from .plan import new_sitting, plan_run
from .records import Kind, Record, now, write_record
from .run import Run, Screen
from .trial_file import cells_as_csv, course_of, header_line, in_trial_order, saved_trials

SECRET_BITS = 128
RUN_LOCK_WAIT_S = 1
"""Another command takes a run's lock for an instant, just to see whether it is free."""


@contextmanager
def _saving(path: Path) -> Iterator[None]:
    """Turn a failure to write into advice for the experimenter."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot save to {path}: {error.strerror or error}. Every earlier trial is safe. Free some space, "
            "close any program that has the file open, or make the folder writable. Then run the same command "
            "again, with --resume if the task had begun."
        ) from None


def _only_ends_line(saved: bytes, mended: bytes) -> bool:
    """Say whether mending a file does no more than end its last line, which is open during feedback."""
    return saved.rstrip(b"\r\n") == mended.rstrip(b"\r\n")


class RunState:
    """A run that a session fills in, kept in memory only.

    Attributes
    ----------
    plan : every trial that could come
    done : the number of trials so far
    rows : the trials that were added to this object, by column
    """

    def __init__(self, record: Record) -> None:
        self.record = record
        self.design = record.designs[0]
        self.plan = self.run.plan()
        self.course = Course(self.design)
        self.done = 0
        self.rows: list[dict[str, object]] = []

    @property
    def run(self) -> Run:
        return self.record.session

    def append(self, row: Mapping[str, object]) -> None:
        """Add a trial, whose feedback is still to come."""
        self.rows.append({**row, "kind": self.record.kind})
        self.done += 1
        self.course.answer(str(row["correct"]), str(row["response"]))

    def end_trial(self, feedback_s: float | None = None) -> None:
        """Add to the last trial when its feedback came, if any did."""
        if feedback_s is not None:
            self.rows[-1]["feedback_s"] = feedback_s

    def update(self, **changes: Any) -> None:
        """Change fields of the run."""
        self.record = self.record.with_run(**changes)


class RunLog(RunState):
    """A run that is open for writing. Get one from `start` or `resume`, and use it in a ``with`` block.

    `path` is the record's file.
    """

    def __init__(self, folder: Path, path: Path, record: Record) -> None:
        super().__init__(record)
        self.path = path
        self._folder = folder
        self._line_is_open = False
        self._columns = run_columns(self.design)
        self._trial_file = path.with_suffix(".csv")
        try:
            self._lock = take_lock(folder, self.run.key, RUN_LOCK_WAIT_S)
        except Timeout:
            raise InputError(f"{self.run.participant!r} is being run right now, in another window.") from None

    @classmethod
    def start(
        cls,
        folder: Path,
        settings: StudySettings,
        designs: Sequence[Design],
        participant: str,
        kind: Kind = "person",
        screen: Screen | None = None,
        about: Mapping[str, Any] | None = None,
        secret: int | None = None,
        condition: str | None = None,
    ) -> "RunLog":
        """Claim the ID and a place in one of `designs`, under any of the study's conditions or the one named.

        A person's randomness comes from a new `secret`. A model's comes from the study's seed, so that it repeats.
        """
        if secret is None and kind in ("person", "pilot"):
            secret = secrets.randbits(SECRET_BITS)
        with _saving(folder), study_lock(folder):
            # The locks are read first. In the other order, a run that finished in between would hold no place.
            running = running_keys(folder)
            runs = runs_in(folder)
            check_new_id(participant, runs)
            given = allocate(settings.conditions(designs, condition), runs.values(), running, kind, settings.seed)
            run = plan_run(given.settings, given.design, participant.strip(), screen, secret, folder)
            run = run.model_copy(update={"condition": given.name})
            record = Record(format=FORMAT, kind=kind, about=dict(about or {}), run=run, designs=(given.design,))
            (folder / DATA_FOLDER).mkdir(exist_ok=True)
            log = cls(folder, folder / DATA_FOLDER / f"{run_name(participant, run.key)}.json", record)
            write_record(log.path, record)
            write_whole(log._trial_file, header_line(log._columns))
        return log

    @classmethod
    def resume(cls, folder: Path, participant: str, screen: Screen | None = None) -> "RunLog":
        """Go on from the first trial that is not on the disk, with the run's own schedule and settings."""
        with _saving(folder), study_lock(folder):
            path, record = find_run(folder, participant)
            check_pictures_unchanged(record.session.pictures, folder, repr(participant))
            log = cls(folder, path, record)
            try:
                log._take_up_saved_trials()
                status = "complete" if log.course.finished else "started"
                log.update(status=status, sittings=(*log.run.sittings, new_sitting(log.done + 1, screen)))
            except BaseException:
                log._lock.release()
                raise
        return log

    def append(self, row: Mapping[str, object]) -> None:
        """Add a trial, and return only once it is on the disk. Its line stays open for the time of its feedback."""
        self.end_trial()
        row = {**row, "kind": self.record.kind}
        line = csv_line(row.get(name) for name in self._columns)
        # Syncing is slow, and a simulation can be made again.
        self._write(line.rstrip("\r\n"), synced=self.record.kind != "simulated")
        self._line_is_open = True
        super().append(row)

    def end_trial(self, feedback_s: float | None = None) -> None:
        """End the last trial's line, if that is still to do, with the time of its feedback."""
        if self._line_is_open:
            self._line_is_open = False
            last_cell = csv_line(["", feedback_s]).removeprefix(",")
            self._write(last_cell, synced=False)
            super().end_trial(feedback_s)

    def update(self, **changes: Any) -> None:
        """Change fields of the run, and save its record."""
        super().update(**changes)
        with _saving(self.path):
            if changes.get("consented"):
                self.record = with_plan(self._folder, self.record)
            write_record(self.path, self.record)

    def note_marker_faults(self, faults: str) -> None:
        """Keep with this sitting how the lab's function for event markers failed or was late."""
        *earlier, last = self.run.sittings
        self.update(sittings=(*earlier, last.model_copy(update={"marker_faults": faults})))

    def _write(self, text: str, synced: bool) -> None:
        # This mode never creates the file, so a file that has vanished is an error.
        with _saving(self._trial_file), patiently(lambda: self._trial_file.open("r+b")) as file:
            file.seek(0, io.SEEK_END)
            file.write(text.encode())
            file.flush()
            if synced:
                sync(file.fileno())

    def __enter__(self) -> "RunLog":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        *earlier, last = self.run.sittings
        status = "stopped" if self.run.status == "started" else self.run.status
        ended = last.model_copy(update={"ended": now(), "ended_by": type(error).__name__ if error else status})
        with suppress(InputError):
            self.end_trial()
        with suppress(InputError):  # On a full disk the run stays "started", which resumes just the same.
            self.update(status=status, sittings=(*earlier, ended))
        self._lock.release()

    def _take_up_saved_trials(self) -> None:
        """Bring the file back to whole lines in ibre's own form. If that changes it, keep the old one as a backup."""
        file = self._trial_file
        cells = in_trial_order(saved_trials(file))
        if list(parse(cells, "trial", whole)) != list(range(1, len(cells) + 1)):
            raise InputError(f"{file} does not hold each of its trials once. Restore it from a backup to resume.")
        cells = respelt(cells, self._columns).assign(kind=self.record.kind)
        cells = older_formats.with_later_columns(cells, self.design)
        mended = cells_as_csv(cells.reindex(columns=self._columns, fill_value=""))
        if file.exists() and not _only_ends_line(file.read_bytes(), mended):
            write_whole(file.with_suffix(f"{BEFORE_RESUME}{secrets.token_hex(2)}.bak"), file.read_bytes())
        write_whole(file, mended)
        self.done = len(cells)
        self.course = course_of(self.design, cells)
