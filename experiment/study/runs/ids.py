"""Participants' IDs, and which of them a study has used."""

from pathlib import Path

from ...errors import InputError
from ...trials.exclusion import same_id
from ..roster.changes import History, is_change, read_change
from .records import Record, read_record, run_key

MAX_ID = 64


class Runs(dict[Path, Record]):
    """Records by their paths, under their present IDs. Of the withdrawn, only the IDs are here."""

    withdrawn: frozenset[str] = frozenset()


def data_files(folder: Path, suffix: str) -> list[Path]:
    """A study's data files of one kind, without hidden files and a spreadsheet's lock files."""
    found = (folder / "data").rglob("*")
    return sorted(path for path in found if path.suffix.lower() == suffix and not path.name.startswith((".", "~$")))


def runs_in(folder: Path) -> Runs:
    """What the task needs to know of a study's runs. Unlike the roster, it reads no trials."""
    paths = data_files(folder, ".json")
    history, runs = History(read_change(path) for path in paths if is_change(path)), Runs()
    for path, record in ((path, read_record(path)) for path in paths if not is_change(path)):
        if record.run and not history.withdrawal(subject := (run_key(record.run), "")):
            runs[path] = record.with_run(participant=history.id_of(subject, record.run.participant))
    runs.withdrawn = frozenset(same_id(change.participant) for change in history.withdrawals())
    return runs


def check_id(participant: str) -> None:
    if not 0 < len(participant.strip()) <= MAX_ID or not participant.isprintable():
        raise InputError(f"A participant ID must be 1 to {MAX_ID} characters on one line.")


def check_new_id(participant: str, runs: Runs) -> None:
    """A declined consent leaves the ID free, since it may have been a slip of the mouse."""
    check_id(participant)
    if same_id(participant) in runs.withdrawn:
        raise InputError(f"The ID {participant!r} belongs to someone who was withdrawn. Choose another.")
    for run in (record.run for record in runs.values() if record.run and record.run.status != "declined"):
        if same_id(run.participant) == same_id(participant):
            resume = ", or add --resume to go on with that run" if run.status in ("started", "stopped") else ""
            raise InputError(f"The ID {run.participant!r} is already used in this study. Choose another{resume}.")


def run_of(folder: Path, participant: str) -> tuple[Path, Record]:
    """The one run with this ID in which consent was not declined."""
    records = runs_in(folder)
    runs = {path: each.run for path, each in records.items() if each.run}
    runs = {path: run for path, run in runs.items() if same_id(run.participant) == same_id(participant)}
    found = [(path, records[path]) for path, run in runs.items() if run.status != "declined"]
    if not found and same_id(participant) in records.withdrawn:
        raise InputError(f"{participant!r} was withdrawn, so there is nothing to resume.")
    if runs and not found:
        raise InputError(f"{participant!r} declined consent, so there is nothing to resume. Leave out --resume.")
    if not found:
        raise InputError(f"There is no run of {participant!r} to resume. See `ibre status`, or leave out --resume.")
    if len(found) > 1:
        raise InputError(
            f"{participant!r} has two records, {found[0][0]} and {found[1][0]}. If one is a copy, "
            "`ibre merge STUDY --out STUDY` keeps the fuller. If not, see `ibre status`."
        )
    return found[0]
