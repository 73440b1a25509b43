"""Sorting the files that were found into runs and tables, each with all of its copies.

A record says which run it belongs to. A CSV file without a record, such as a sync service's conflicted copy, is
recognised by the trials in it. A file's name is never taken as evidence.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ...design.schema import Design
from ...errors import InputError, noting
from ...tables.cell_text import clean
from ...tables.cells import parse, whole
from ..settings.run_settings import Settings
from .changes import ChangeHistory, Subject
from .copies import StoredCopy, progress_of
from .discovery import LooseTable, StoredFiles
from .records import Record, read_record
from .table_ids import spreadsheet_form
from .trial_file import saved_trials

CopiesByKey = dict[str, list[StoredCopy]]

LARGEST_RUN_BYTES = 20_000_000
"""A larger file cannot be one person's run."""


def group_copies(stored: Iterable[StoredFiles], problems: list[str]) -> CopiesByKey:
    """Read the records, and group them by their run or table. One that cannot be read is added to `problems`."""
    groups: defaultdict[str, list[StoredCopy]] = defaultdict(list)
    reader = _SlimRecords()
    for files in stored:
        with noting(problems):
            copy = StoredCopy(files, reader.read(files))
            groups[copy.key].append(copy)
    return {key: [_with_trials(copy, copies) for copy in copies] for key, copies in groups.items()}


class _SlimRecords:
    """Reads records without their schedules, and with equal designs and settings shared, so that thousands fit."""

    def __init__(self) -> None:
        self._designs: dict[tuple[Design, ...], tuple[Design, ...]] = {}
        self._settings: dict[Settings, Settings] = {}

    def read(self, files: StoredFiles) -> Record:
        record = read_record(files.record)
        record = record.model_copy(update={"designs": self._designs.setdefault(record.designs, record.designs)})
        if record.run is None:
            return record
        settings = self._settings.setdefault(record.run.settings, record.run.settings)
        return record.with_run(schedule=(), settings=settings)


def _with_trials(copy: StoredCopy, copies: Sequence[StoredCopy]) -> StoredCopy:
    """Give a record that has no CSV file, such as a conflicted copy, the trials of the same run in its folder."""
    if len(copies) == 1 or copy.files.trials.exists():
        return copy
    for other in copies:
        beside = other.files.record.parent == copy.files.record.parent and other.files.trials.exists()
        if beside and (copy.record.run is None or _continues(copy.record, other.record)):
            return StoredCopy(replace(copy.files, trials=other.files.trials), copy.record)
    return copy


def _continues(later: Record, earlier: Record) -> bool:
    """Whether one record of a run has all the sittings of another."""
    starts = [sitting.started for sitting in later.session.sittings]
    return all(sitting.started in starts for sitting in earlier.session.sittings)


class Recogniser:
    """Finds the run or table of which a file without a record is a copy."""

    def __init__(self, groups: CopiesByKey, history: ChangeHistory) -> None:
        self._history = history
        self._tables = [copies for copies in groups.values() if copies[0].record.run is None]
        self._runs_by_id: defaultdict[object, list[list[StoredCopy]]] = defaultdict(list)
        for key, copies in groups.items():
            if copies[0].record.run:
                ids = {copy.record.session.participant for copy in copies} | history.recorded_ids(Subject(key))
                for form in set(map(spreadsheet_form, ids)):
                    self._runs_by_id[form].append(copies)

    def as_copy(self, table: LooseTable) -> StoredCopy | None:
        """Pair the file with the record of the run or table that it is a copy of, if there is one."""
        participant = only_participant(table)
        if participant is not None:
            for copies in self._runs_by_id.get(spreadsheet_form(participant), ()):
                candidate = _paired_with(table, copies)
                if any(_same_run(candidate, copy) for copy in copies):
                    return candidate
        if table.in_data:
            for copies in self._tables:
                candidate = _paired_with(table, copies)
                if self._adds_nothing(candidate, copies):
                    return candidate
        return None

    def _adds_nothing(self, candidate: StoredCopy, copies: Sequence[StoredCopy]) -> bool:
        erased = self._history.erased_from(candidate.key)
        with suppress(InputError):
            return any(candidate.trial_facts(erased) <= copy.trial_facts(erased) for copy in copies)
        return False


def only_participant(table: LooseTable) -> str | None:
    """Read the ID in a file that holds one person's trials. It is "" if there are no trials, and otherwise None."""
    if table.path.stat().st_size > LARGEST_RUN_BYTES:
        return None
    try:
        cells = saved_trials(table.path)
    except InputError:
        return None
    if "participant" not in cells:
        return None
    ids = {clean(cell) for cell in cells["participant"].unique()} or {""}
    return ids.pop() if len(ids) == 1 else None


def _paired_with(table: LooseTable, copies: Sequence[StoredCopy]) -> StoredCopy:
    latest = max(copies, key=lambda copy: (progress_of(copy.record), copy.files.in_data))
    copy = StoredCopy(StoredFiles(latest.files.record, table.path, table.study, table.in_data), latest.record)
    copy.key = latest.key
    return copy


def _same_run(first: StoredCopy, second: StoredCopy) -> bool:
    """Whether two files of one ID begin at the same moment, or agree on every trial that both have."""
    with suppress(InputError):
        if first.cells.empty or second.cells.empty:
            return False
        if first_onset(first) and first_onset(first) == first_onset(second):
            return True
        shorter, longer = sorted((_choices(first), _choices(second)), key=len)
        return shorter <= longer
    return False


def _choices(copy: StoredCopy) -> set[tuple[int, str, str]]:
    return {(facts.trial, facts.item, facts.response) for facts in copy.trial_facts()}


def first_onset(copy: StoredCopy) -> str:
    """Give the clock time of a run's first trial, or "" if that is not logged."""
    if copy.cells.empty or "onset_utc" not in copy.cells:
        return ""
    return clean(copy.cells["onset_utc"].iloc[parse(copy.cells, "trial", whole).argmin()])
