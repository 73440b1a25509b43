"""Participants' IDs, and the runs that have them, as the task needs to know them before it opens a window."""

from pathlib import Path

from ...errors import InputError
from ...trials.exclusion import normalised_id
from ..names import DATA_FOLDER
from .changes import ChangeHistory, Subject, read_change
from .copies import fullest, progress_of
from .discovery import FolderContents, survey
from .grouping import CopiesByKey, Recogniser, group_copies
from .records import Record, read_record
from .trial_file import is_finished

LONGEST_ID = 64


class KnownRuns(dict[Path, Record]):
    """The latest record of each run that is not withdrawn, by its path, and under its present ID.

    Unlike the roster, this reads no trials, and is not stopped by a problem in somebody else's trials.
    """

    def __init__(self, found: FolderContents) -> None:
        self.found = found
        self.history = ChangeHistory(read_change(path) for path in found.changes)
        problems: list[str] = []
        self.copies: CopiesByKey = group_copies(found.stored, problems)
        if problems:  # A record that cannot be read may hold any ID.
            raise InputError(problems[0])
        for key, copies in self.copies.items():
            latest = max(copies, key=lambda copy: (copy.files.in_data, progress_of(copy.record)))
            if latest.record.run and not self.history.withdrawal(Subject(key)):
                participant = self.history.present_id(Subject(key), latest.record.run.participant)
                self[latest.files.record] = latest.record.with_run(participant=participant)

    def with_id(self, participant: str) -> list[Path]:
        return [
            path
            for path, record in self.items()
            if normalised_id(record.session.participant) == normalised_id(participant)
        ]

    def is_withdrawn(self, participant: str) -> bool:
        ids = (self.history.present_id(change.subject, change.participant) for change in self.history.withdrawals())
        return normalised_id(participant) in map(normalised_id, ids)


def runs_in(study: Path) -> KnownRuns:
    """Find the runs in a study's data folder."""
    data = study / DATA_FOLDER
    return KnownRuns(survey(data, allow_bare=True) if data.is_dir() else FolderContents())


def check_id(participant: str) -> None:
    if not 0 < len(participant.strip()) <= LONGEST_ID or not participant.isprintable():
        raise InputError(f"A participant ID must be 1 to {LONGEST_ID} characters on one line.")


def check_new_id(participant: str, runs: KnownRuns) -> None:
    """Refuse an ID that is taken. A declined consent leaves it free, since that may have been a slip of the mouse."""
    check_id(participant)
    if runs.is_withdrawn(participant):
        raise InputError(f"The ID {participant!r} belongs to someone who was withdrawn. Choose another.")
    for path in runs.with_id(participant):
        run = runs[path].session
        message = f"The ID {run.participant!r} is already used in this study. Choose another"
        if run.status == "complete":
            raise InputError(f"{message}.")
        if run.status != "declined":
            raise InputError(f"{message}, or add --resume to go on with that run.")


def find_run(study: Path, participant: str) -> tuple[Path, Record]:
    """Find the record, and its path, of the one run that `--resume` would go on with."""
    runs = runs_in(study)
    run = runs[_only_run(runs, participant)].session
    if run.online:
        raise InputError(f"{participant!r} took part online. They go on by opening their link in the same browser.")
    copies = list(runs.copies[run.key])
    recogniser = Recogniser({run.key: copies}, runs.history)
    for table in runs.found.loose:
        if table.in_data and (copy := recogniser.as_copy(table)):
            copies.append(copy)
    best = fullest(copies)
    if not best.is_paired:
        raise InputError(
            f"The latest files of {participant!r} are {best.files.record} and {best.files.trials}, and one of them is "
            "a copy under another name. Put it in place with `ibre merge STUDY --out STUDY`, and then resume."
        )
    record = read_record(best.files.record).with_run(participant=run.participant)
    ended = record.session.status == "complete" and not record.session.unanswered
    if ended and is_finished(record.designs[0], best.cells):
        raise InputError(f"{participant!r} has already finished, so there is nothing to resume.")
    return best.files.record, record


def _only_run(runs: KnownRuns, participant: str) -> Path:
    """Find the one run with this ID in which consent was not declined."""
    paths = [path for path in runs.with_id(participant) if runs[path].session.status != "declined"]
    if len(paths) == 1:
        return paths[0]
    if paths:
        raise InputError(f"{participant!r} has two runs, {paths[0]} and {paths[1]}. See `ibre status`.")
    if runs.is_withdrawn(participant):
        raise InputError(f"{participant!r} was withdrawn, so there is nothing to resume.")
    if runs.with_id(participant):
        raise InputError(f"{participant!r} declined consent, so there is nothing to resume. Leave out --resume.")
    raise InputError(f"There is no run of {participant!r} to resume. See `ibre status`, or leave out --resume.")
