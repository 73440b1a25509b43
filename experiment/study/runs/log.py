"""Starting, resuming and writing one participant's run, so that no crash loses a trial.

A run is two files in the study's data folder: its record, replaced whole at each change, and its trials,
to which a line is appended and synced after each response. Their names end in a random tag, so that copying
folders together never overwrites a run. While a run goes on it holds a lock, which a crash releases.
"""

import csv
import io
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import Timeout

from ...design.schema import Design
from ...errors import InputError
from ...files import FORMAT, patiently, sync, write_whole
from ...tables.cells import FILE, parse, whole
from ...tables.tabular import clean, csv_line, read_cells, respelt
from ...trials.sample import height_columns
from ..folder import file_name
from ..settings.study_file import StudySettings
from .allocation import allocate
from .computer import began_here, computer_id, names_here
from .course import Course
from .ids import check_new_id, data_files, run_of, runs_in
from .locks import StudyLock, is_running, take_lock
from .plan import new_sitting, plan_run
from .records import Kind, Record, now, write_record
from .run import Run, Screen

SECRET_BITS = 128


def run_columns(design: Design) -> list[str]:
    """The columns of a run's file. They never vary, however the run ends."""
    trial = ["participant", "design", "phase", "block", "trial", "item", "correct", "response", "accuracy", "rt_ms"]
    trial += ["offered", "watched", "timed_out", "confidence", "confidence_rt_ms"]
    shown = ["cue_order", "cues_shown", "boxes", "response_name", "response_key"]
    # `sitting` is last, as one digit that is never empty: a line that has it is whole.
    return [*trial, *height_columns(design), *shown, "onset_s", "onset_utc", "gap_ms", "paused", "kind", "sitting"]


def is_finished(record: Record, cells: pd.DataFrame) -> bool:
    """Whether a run has all its trials. `cells` are its `saved_trials`."""
    design = record.designs[0]
    if not design.has_criterion:
        return len(cells) >= design.length
    return _course(design, cells).finished


def _course(design: Design, cells: pd.DataFrame) -> Course:
    cells = respelt(cells, ("trial", "correct", "response"))
    answers = cells.iloc[parse(cells, "trial", whole).argsort()].reindex(columns=["correct", "response"], fill_value="")
    return Course(design, ((clean(correct), clean(response)) for correct, response in answers.itertuples(index=False)))


def find_run(folder: Path, participant: str) -> tuple[Path, Record]:
    """The one run that `--resume` would go on with."""
    path, record = run_of(folder, participant)
    assert record.run
    if (
        record.run.status == "complete"
        and not record.run.unanswered
        and is_finished(record, saved_trials(path, record))
    ):
        raise InputError(f"{participant!r} has already finished, so there is nothing to resume.")
    return path, record


def saved_trials(path: Path, record: Record) -> pd.DataFrame:
    """The cells of a run's whole lines. A last line that a crash cut short is not a trial."""
    file = path.with_suffix(".csv")
    columns = run_columns(record.designs[0])
    if not file.exists():
        return pd.DataFrame(columns=[*columns, FILE])
    raw = patiently(file.read_bytes)
    header, newline, _ = raw.partition(b"\n")
    if newline and header.startswith(_header(columns[:5])[:-1]):  # as ibre wrote it, in any format
        whole_lines, _, tail = raw.rpartition(b"\n")
        # An editor may drop the last newline, and then the line still has its last cell.
        cells = next(csv.reader([tail.decode(errors="replace").replace("\0", "")]), [])
        if len(cells) <= header.count(b",") or not cells[-1] or b"\0" in tail:
            raw = whole_lines + b"\n"
    elif _header(columns).startswith(raw.rstrip(b"\0")):
        raw = _header(columns)
    return read_cells(file, ("phase", "trial", "item", "response"), raw).assign(**{FILE: str(file)})


def _header(columns: Sequence[str]) -> bytes:
    """With a byte-order mark, without which Excel garbles names in other scripts."""
    return csv_line(columns).encode("utf-8-sig")


@contextmanager
def _saving(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot save to {path}: {error.strerror or error}. Every earlier trial is safe. Free some space, "
            "close any program that has the file open, or make the folder writable. Then run the same command "
            "again, with --resume if the task had begun."
        ) from None


class RunLog:
    """A run that is open for writing. Use `start` or `resume`, in a ``with`` block."""

    def __init__(self, folder: Path, path: Path, record: Record) -> None:
        self.path, self.record, self.done = path, record, 0
        self.design = record.designs[0]
        self.plan, self.course = self.run.plan(), Course(self.design)
        self._columns = run_columns(self.design)
        try:
            self._held = take_lock(folder, path.stem, 1)
        except Timeout:
            raise InputError(f"{self.run.participant!r} is being run right now, in another window.") from None

    @property
    def run(self) -> Run:
        assert self.record.run
        return self.record.run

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

        Finished and running runs of this computer hold places.
        A person's randomness comes from a new `secret`. A model's comes from the study's seed, so that it repeats.
        """
        if secret is None and kind in ("person", "pilot"):
            secret = secrets.randbits(SECRET_BITS)
        with _saving(folder), StudyLock(folder):
            # Locks before records: in the other order, a run that finished in between would hold no place.
            running = {path for path in data_files(folder, ".json") if is_running(folder, path)}
            runs = runs_in(folder)
            check_new_id(participant, runs)
            names = names_here(record.run for record in runs.values() if record.run)
            taken = (
                (record.designs[0].name, record.run.condition)
                for path, record in runs.items()
                if record.run
                and record.kind == kind
                and began_here(record.run, names)
                and (record.run.status == "complete" or (record.run.status == "started" and path in running))
            )
            given = allocate(settings.conditions(designs, condition), taken, settings.seed, computer_id())
            run = plan_run(given.settings, given.design, participant.strip(), screen, secret)
            run = run.model_copy(update={"condition": given.name})
            record = Record(format=FORMAT, kind=kind, about=dict(about or {}), run=run, designs=(given.design,))
            (folder / "data").mkdir(exist_ok=True)
            log = cls(folder, folder / "data" / f"{file_name(participant)}_{secrets.token_hex(4)}.json", record)
            write_record(log.path, record)
            write_whole(log.path.with_suffix(".csv"), _header(log._columns))
        return log

    @classmethod
    def resume(cls, folder: Path, participant: str, screen: Screen | None = None) -> "RunLog":
        """Go on from the first trial that is not on disk, with the run's own schedule and settings."""
        with _saving(folder), StudyLock(folder):
            log = cls(folder, *find_run(folder, participant))
            try:
                log._mend()
                status = "complete" if log.course.finished else "started"
                log.update(status=status, sittings=(*log.run.sittings, new_sitting(log.done + 1, screen)))
            except BaseException:
                log._held.release()
                raise
        return log

    def append(self, row: Mapping[str, object]) -> None:
        """Returns only once the trial is on the disk."""
        path = self.path.with_suffix(".csv")
        row = {**row, "kind": self.record.kind}
        with _saving(path), patiently(lambda: path.open("r+b")) as file:  # never creates: a vanished file is an error
            file.seek(0, io.SEEK_END)
            file.write(csv_line(row[name] for name in self._columns).encode())
            file.flush()
            if self.record.kind != "simulated":  # a simulation can be made again
                sync(file.fileno())
        self.done += 1
        self.course.answer(str(row["correct"]), str(row["response"]))

    def update(self, **changes: Any) -> None:
        self.record = self.record.with_run(**changes)
        with _saving(self.path):
            write_record(self.path, self.record)

    def __enter__(self) -> "RunLog":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        *earlier, last = self.run.sittings
        status = "stopped" if self.run.status == "started" else self.run.status
        ended = last.model_copy(update={"ended": now(), "ended_by": type(error).__name__ if error else status})
        with suppress(InputError):  # on a full disk the run stays "started", which resumes just the same
            self.update(status=status, sittings=(*earlier, ended))
        self._held.release()

    def _mend(self) -> None:
        """Bring the file back to whole lines in our own format. If that changes it, keep the old one too."""
        file = self.path.with_suffix(".csv")
        cells = saved_trials(self.path, self.record)
        numbers = parse(cells, "trial", whole)
        if sorted(numbers) != list(range(1, len(cells) + 1)):
            raise InputError(f"{file} does not hold each of its trials once. Restore it from a backup to resume.")
        cells = respelt(cells.iloc[numbers.argsort()], self._columns).assign(kind=self.record.kind)
        if "offered" not in cells:  # format 1 always offered every outcome, and asked for a choice
            cells = cells.assign(offered="+".join(self.design.outcomes), watched="0", timed_out="0")
        rows = cells.reindex(columns=self._columns, fill_value="").itertuples(index=False)
        mended = _header(self._columns) + "".join(csv_line(map(clean, row)) for row in rows).encode()
        if file.exists() and file.read_bytes() != mended:
            write_whole(file.with_suffix(f".before-resume-{secrets.token_hex(2)}.bak"), file.read_bytes())
        write_whole(file, mended)
        self.done, self.course = len(cells), _course(self.design, cells)
