"""Withdrawals, erasures and corrected IDs.

Each change is a small file of its own, and is never edited or deleted. So an older copy of a run cannot undo it, and
the changes of several computers can simply be put together.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import InputError
from ...files import draft_of, read_json, remove, short_digest, write_whole
from ...validation import FORMAT, Strict, validate
from ..names import DATA_FOLDER

SUFFIX = ".change.json"

Action = Literal["withdraw", "erase", "rename"]


class Subject(NamedTuple):
    """Says whose trials are meant, whatever their ID has become.

    Attributes
    ----------
    key : the key of their run, or of the table that they are in
    id_in_table : the ID that their rows have in that table. It is empty for a run.
    """

    key: str
    id_in_table: str = ""


class Change(Strict):
    """One withdrawal, erasure or rename.

    Attributes
    ----------
    participant : the ID from now on
    was : the ID before a rename
    by_file : whether this is about one run only, and says nothing of other runs that have the same ID
    number : one more than that of the subject's last change. It orders them, since computers' clocks differ.
    """

    format: int = FORMAT
    action: Action
    subject: Subject
    participant: str
    was: str = ""
    reason: str = ""
    by_file: bool = False
    number: int
    made: str


def is_change(path: Path) -> bool:
    """Whether a file is a change, or a copy of one that a file manager named, such as ``erase.change (1).json``."""
    return ".change" in path.name.lower() and path.suffix.lower() == ".json"


def read_change(path: Path) -> Change:
    return validate(Change, read_json(path), path)


def write_change(study: Path, change: Change) -> None:
    """Add a change to a study whose lock is held."""
    data = study / DATA_FOLDER
    data.mkdir(exist_ok=True)
    # Delete any temporary file that an interrupted change left. Its name differs from this change's.
    any_draft = draft_of(Path(f"*{SUFFIX}")).name
    remove(*data.glob(any_draft))
    text = change.model_dump_json(indent=1) + "\n"
    write_whole(data / f"{change.action}-{short_digest(text.encode())}{SUFFIX}", text)


class ChangeHistory:
    """What a set of changes adds up to, in whatever order they arrived."""

    def __init__(self, changes: Iterable[Change] = ()) -> None:
        self.changes = sorted(set(changes), key=lambda change: (change.number, change.made, change.participant))
        self._by_subject: defaultdict[Subject, list[Change]] = defaultdict(list)
        for change in self.changes:
            self._by_subject[change.subject].append(change)

    @property
    def subjects(self) -> list[Subject]:
        return list(self._by_subject)

    def of(self, subject: Subject, action: Action | None = None) -> list[Change]:
        """List one subject's changes, or those of one kind, earliest first."""
        return [change for change in self._by_subject.get(subject, ()) if action in (None, change.action)]

    def present_id(self, subject: Subject, stored: str) -> str:
        renames = self.of(subject, "rename")
        return renames[-1].participant if renames else stored

    def recorded_ids(self, subject: Subject) -> set[str]:
        """Find every ID that the changes give to a subject, past or present."""
        return {name for change in self.of(subject) for name in (change.participant, change.was) if name}

    def withdrawal(self, subject: Subject) -> Change | None:
        """Find a subject's erasure, or else their last withdrawal."""
        changes = self.of(subject, "erase") or self.of(subject, "withdraw")
        return changes[-1] if changes else None

    def withdrawals(self) -> list[Change]:
        found = (self.withdrawal(subject) for subject in self._by_subject)
        return [change for change in found if change]

    def is_erased(self, subject: Subject) -> bool:
        return bool(self.of(subject, "erase"))

    def erased_from(self, key: str) -> set[str]:
        """Find the IDs that have been erased from a table."""
        return {subject.id_in_table for subject in self._by_subject if subject.key == key and self.is_erased(subject)}

    def latest_renames(self, subject: Subject) -> list[str]:
        """List the IDs that a subject was last given. There are two if two computers renamed them differently."""
        renames = self.of(subject, "rename")
        return sorted({change.participant for change in renames if change.number == renames[-1].number})

    def check_renames_agree(self, subject: Subject, file: Path) -> None:
        names = self.latest_renames(subject)
        if len(names) > 1:
            raise InputError(
                f"{file} was renamed to {names[0]!r} in one place, and to {names[1]!r} in another. In one of the two, "
                "use `ibre rename` to make them agree."
            )
