"""Putting a run or a table in its place in a study, under its present ID.

Every step leaves the study readable, and can be done again. So a command that was stopped can finish its work.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from ...errors import InputError
from ...files import draft_of, patiently, remove, write_whole
from ...tables.cells import parse
from ..names import DATA_FOLDER, TAG_LENGTH, WITHDRAWN_FOLDER, file_name, run_name, same_folder
from ..runs.changes import ChangeHistory
from ..runs.copies import StoredCopy, fullest
from ..runs.records import read_record, record_text
from ..runs.trial_file import cells_as_csv
from .members import Member


def own_copies(member: Member, study: Path) -> list[StoredCopy]:
    """Pick the copies that lie where this study keeps its own. No other copy may be replaced or removed."""
    folders = {study / DATA_FOLDER, folder_for(member, study)}
    return [copy for copy in member.copies if any(same_folder(copy.files.record.parent, own) for own in folders)]


def folder_for(member: Member, study: Path) -> Path:
    """A withdrawn run lies apart, so that a script which reads the data folder passes it by too."""
    data = study / DATA_FOLDER
    return data / WITHDRAWN_FOLDER if member.is_withdrawn else data


def place_run(member: Member, sources: Sequence[StoredCopy], study: Path, history: ChangeHistory) -> None:
    """Store the fullest of the `sources` in a study, in place of the study's own copies of the run."""
    replaced = own_copies(member, study)
    try:
        best = fullest(sources)
    except InputError:  # Only a withdrawn run gets here with copies that disagree. Neither can stand for the other.
        if replaced:
            return
        best = sources[0]
    record = folder_for(member, study) / f"{_name_for(member, best, replaced)}.json"
    trials = record.with_suffix(".csv")
    record.parent.mkdir(parents=True, exist_ok=True)
    # The record comes first and goes last. Alone it is just a lesser copy, but trials alone would stop an analysis.
    _write_if_changed(record, _record_bytes(best, member.participant))
    if best.files.trials.exists():
        renamed = bool(history.of(member.subject, "rename"))
        _write_if_changed(trials, _trial_bytes(best, member.participant if renamed else None))
    _remove_replaced(replaced, record, trials)


def _name_for(member: Member, best: StoredCopy, own: Sequence[StoredCopy]) -> str:
    """Keep the tag that the run's files already have, since a lab's notes may refer to it."""
    for copy in (*own, best):
        name = re.escape(file_name(copy.record.session.participant))
        if match := re.fullmatch(rf"{name}_([0-9a-f]{{{TAG_LENGTH}}})", copy.files.record.stem):
            return run_name(member.participant, match[1])
    return run_name(member.participant, member.subject.key)


def _record_bytes(copy: StoredCopy, participant: str) -> bytes:
    if copy.record.session.participant == participant:
        return patiently(copy.files.record.read_bytes)
    return record_text(read_record(copy.files.record).with_run(participant=participant)).encode()


def _trial_bytes(copy: StoredCopy, new_id: str | None) -> bytes:
    """A run's bytes stay as they are, unless its rows still have an ID from before a rename."""
    if new_id and "participant" in copy.cells and any(parse(copy.cells, "participant", str) != new_id):
        return cells_as_csv(copy.cells.assign(participant=new_id))
    return patiently(copy.files.trials.read_bytes)


def place_table(member: Member, study: Path, erased: Collection[str]) -> None:
    """Store the fullest copy of a member's table in a study, in place of the study's own copies of it."""
    best = member.copy
    own = [copy for copy in own_copies(member, study) if copy.is_paired]
    if best in own:
        return
    record = own[0].files.record if own else study / DATA_FOLDER / best.files.record.name
    if not own and record.exists():  # Two imports are both called imported.csv.
        record = record.with_stem(run_name(record.stem, best.key))
    store_table(best, erased, record, record.with_suffix(".csv"))


def store_table(copy: StoredCopy, erased: Collection[str], record: Path, trials: Path) -> None:
    """Write a table, without the people who were `erased`, as the files `record` and `trials`."""
    people = {person: rows for person, rows in _people_of(copy).items() if person not in erased}
    if not people:
        remove(trials, record)
        return
    if not record.exists():  # As for a run, the trials must never lie there without a record.
        _write_people(copy, people, record)
    store_rows(copy, erased, trials)
    _write_people(copy, people, record)


def store_rows(copy: StoredCopy, erased: Collection[str], trials: Path) -> None:
    """Write a table's rows. Its bytes stay as they are, unless it holds someone who was `erased`."""
    is_erased = copy.ids.isin(erased)
    if is_erased.any():
        _write_if_changed(trials, cells_as_csv(copy.cells.assign(participant=copy.ids).loc[~is_erased]))
    elif copy.files.trials.exists():
        _write_if_changed(trials, patiently(copy.files.trials.read_bytes))


def list_people_in_record(copy: StoredCopy) -> None:
    """Store the key and the IDs of a whole table of an older format, so that they outlast an edit of its file."""
    if copy.is_paired:
        _write_people(copy, _people_of(copy), copy.files.record)


def _write_people(copy: StoredCopy, people: dict[str, int], record: Path) -> None:
    _write_if_changed(record, record_text(copy.record.with_people(copy.key, people)).encode())


def _people_of(copy: StoredCopy) -> dict[str, int]:
    return copy.listed_people or dict(Counter(copy.ids))


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.is_file() or patiently(path.read_bytes) != content:
        write_whole(path, content)


def _remove_replaced(copies: Sequence[StoredCopy], *kept: Path) -> None:
    trial_files = [copy.files.trials for copy in copies]
    records = [copy.files.record for copy in copies]
    for path in (*trial_files, *records):
        if path.exists() and not any(keep.exists() and path.samefile(keep) for keep in kept):
            remove(draft_of(path), path)
