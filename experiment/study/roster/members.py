"""The roster: everyone whom ibre can see in a study, either counted in the sample or with the reason why not."""

from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ...trials.exclusion import normalised_id
from ..names import DATA_FOLDER
from ..runs.changes import Change, ChangeHistory, Subject
from ..runs.copies import StoredCopy
from ..runs.discovery import FolderContents
from ..runs.grouping import CopiesByKey
from ..runs.locks import is_running

WITHDRAWN = "withdrawn"
ERASED = "withdrawn, and erased"
DECLINED = "declined consent"
REPEAT = "repeat"
"""An online run of someone who had already begun the trials in another browser."""


@dataclass(frozen=True, eq=False)
class Member:
    """One entry on the roster: a participant, and where their trials are stored.

    Attributes
    ----------
    participant : the ID, after any correction
    copies : every copy of their run or table, with the one that counts first. It is empty if their trials are gone.
    subject : what identifies their trials, whatever their ID becomes
    why_left_out : why they are not analysed, or nothing if they are. It never holds the reason that was given for a
        withdrawal, which only `ibre status` shows.
    """

    participant: str
    subject: Subject
    copies: tuple[StoredCopy, ...]
    why_left_out: str

    @property
    def copy(self) -> StoredCopy:
        return self.copies[0]

    @property
    def is_withdrawn(self) -> bool:
        return self.why_left_out in (WITHDRAWN, ERASED)

    @property
    def holds_id(self) -> bool:
        """Whether another run with the same ID would be a clash."""
        return bool(self.copies) and not self.is_withdrawn and self.why_left_out != DECLINED

    @property
    def studies(self) -> set[Path]:
        """The studies that hold a copy."""
        return {copy.files.study for copy in self.copies if copy.files.study}

    def stored_id(self, copy: StoredCopy) -> str:
        """Give the ID that one of the copies has for this person."""
        return copy.record.run.participant if copy.record.run else self.subject.id_in_table

    def is_running(self, study: Path) -> bool:
        return is_running(study, self.subject.key)

    def check_idle(self, study: Path) -> None:
        if self.is_running(study):
            raise InputError(f"{self.participant!r} is being run right now. Wait for the run to end, or stop it.")


@dataclass
class Roster:
    """Status, analysis, export and merging all start from a roster, so they cannot disagree.

    Attributes
    ----------
    changes : each withdrawal and rename, by its file
    problems : what leaves the sample unclear, and so stops an analysis
    remarks : what should be put right, but does not change the sample
    """

    found: FolderContents
    changes: dict[Path, Change] = field(default_factory=dict)
    history: ChangeHistory = field(default_factory=ChangeHistory)
    copies: CopiesByKey = field(default_factory=dict)
    members: list[Member] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def check(self) -> "Roster":
        """Stop at the first problem, if there is one."""
        if len(self.problems) > 1:
            raise InputError(f"{self.problems[0]} `ibre status` lists {len(self.problems) - 1} more.")
        if self.problems:
            raise InputError(self.problems[0])
        return self

    def named(self, participant: str) -> list[Member]:
        return [member for member in self.members if normalised_id(member.participant) == normalised_id(participant)]

    def changes_in(self, study: Path) -> list[Change]:
        """List the changes that one of the studies holds itself."""
        data = (study / DATA_FOLDER).resolve()
        return [change for path, change in self.changes.items() if path.parent.resolve().is_relative_to(data)]

    def all_ids(self, member: Member) -> set[str]:
        """Find every ID that a person has had."""
        stored = {member.stored_id(copy) for copy in member.copies}
        ids = {member.participant, member.subject.id_in_table} | stored | self.history.recorded_ids(member.subject)
        return ids - {""}


def withdrawal_reason(change: Change | None) -> str:
    """Give the `Member.why_left_out` that follows from a withdrawal, or "" if there is none."""
    if change is None:
        return ""
    return ERASED if change.action == "erase" else WITHDRAWN
