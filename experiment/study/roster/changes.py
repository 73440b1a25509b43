"""Withdrawals and corrected IDs. Each is a small file of its own, so that no older copy of a run can undo it."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from ...errors import InputError
from ...files import FORMAT, Strict, read_json, validate, write_whole
from ..folder import file_name

SUFFIX = ".change.json"

Subject = tuple[str, str]
"""One person's trials: the `key` of a run or table, and in a table the ID that its rows have."""


class Change(Strict):
    """Attributes
    ----------
    participant : the ID from now on, and `was` the one before a rename
    number : one more than that of the subject's last change, since clocks differ between computers
    by_file : whether the run was named by its file, to tell it from another with the same ID
    """

    format: int = FORMAT
    action: Literal["withdraw", "erase", "rename"]
    subject: Subject
    participant: str
    was: str = ""
    reason: str = ""
    by_file: bool = False
    number: int
    made: str


def is_change(path: Path) -> bool:
    """Also true of a copy that a file manager named, such as ``007_1a2b3c4d.change (1).json``."""
    return ".change" in path.name.lower() and path.suffix.lower() == ".json"


def read_change(path: Path) -> Change:
    return validate(Change, read_json(path), path)


def write_change(study: Path, change: Change) -> None:
    name = f"{file_name(change.participant)}-{change.action}-{secrets.token_hex(3)}{SUFFIX}"
    (study / "data").mkdir(exist_ok=True)
    write_whole(study / "data" / name, change.model_dump_json(indent=1) + "\n")


class History:
    """What a set of changes adds up to, in whatever order they came."""

    def __init__(self, changes: Iterable[Change]) -> None:
        self.changes = sorted(set(changes), key=lambda change: (change.number, change.made, change.participant))
        self._of: defaultdict[Subject, list[Change]] = defaultdict(list)
        for change in self.changes:
            self._of[change.subject].append(change)

    def of(self, subject: Subject, *actions: str) -> list[Change]:
        return [change for change in self._of.get(subject, ()) if not actions or change.action in actions]

    def id_of(self, subject: Subject, stored: str) -> str:
        renames = self.of(subject, "rename")
        return renames[-1].participant if renames else stored

    def withdrawal(self, subject: Subject) -> Change | None:
        """The one that says most: an erasure, or else the last."""
        found = self.of(subject, "erase") or self.of(subject, "withdraw")
        return found[-1] if found else None

    def withdrawals(self) -> list[Change]:
        return [change for subject in self._of if (change := self.withdrawal(subject))]

    def erased(self, key: str) -> set[str]:
        """Who has been erased from a run or table."""
        return {change.subject[1] for change in self.changes if (change.action, change.subject[0]) == ("erase", key)}

    def check(self, subject: Subject, file: Path) -> None:
        """Refuse two corrections of one ID that were made apart, and disagree."""
        renames = self.of(subject, "rename")
        last = sorted({change.participant for change in renames if change.number == renames[-1].number})
        if len(last) > 1:
            raise InputError(
                f"{file} was renamed to {last[0]!r} in one place, and to {last[1]!r} in another. In one of the two, "
                "use `ibre rename` to make them agree."
            )
