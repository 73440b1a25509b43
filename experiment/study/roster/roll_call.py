"""Taking the roster: deciding, for each run and table that was found, who in it counts."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...errors import InputError, noting, unknown
from ...tables.tabular import MAX_ROWS
from ..runs.changes import ChangeHistory, Subject, read_change
from ..runs.copies import StoredCopy, fullest
from ..runs.discovery import FolderContents
from ..runs.grouping import group_copies
from ..runs.records import PEOPLE
from ..runs.trial_file import is_finished, progress_in_words
from . import inconsistencies
from .members import DECLINED, Member, Roster, withdrawal_reason
from .online_members import leave_out_repeats

OPTIONAL_KINDS = ("pilot", "autopilot", "unfinished", "simulated")
"""Runs that are left out of an analysis of people, unless they are asked for."""


def check_optional_kinds(include: Collection[str]) -> None:
    for kind in include:
        if kind not in OPTIONAL_KINDS:
            raise unknown("kind of run", kind, OPTIONAL_KINDS)


def take_roster(found: FolderContents, include: Collection[str] = (), read_all: bool = False) -> Roster:
    """List everyone in what was found. A bad file never raises an error, but becomes one of the problems.

    Parameters
    ----------
    include : those of the `OPTIONAL_KINDS` that count too
    read_all : also read the trials of files that do not count. Without it, such a table is listed as one member.
    """
    check_optional_kinds(include)
    roster = Roster(found, problems=list(found.problems))
    for path in found.changes:
        with noting(roster.problems):
            roster.changes[path] = read_change(path)
    roster.history = ChangeHistory(roster.changes.values())
    roster.copies = group_copies(found.stored, roster.problems)
    inconsistencies.account_for_loose_tables(roster)

    sample_kinds = _sample_kinds(roster)
    trials = 0
    for copies in roster.copies.values():
        counts = copies[0].record.kind in (*sample_kinds, *include)
        if not counts and not read_all:
            roster.members.append(_unread_member(copies, roster.history))
            continue
        with noting(roster.problems if counts else roster.remarks):
            members = _read_members(copies, roster, counts, "unfinished" in include)
            roster.members += members
            if any(not member.why_left_out for member in members):
                trials += len(members[0].copy.cells)
        if trials > MAX_ROWS:
            raise InputError(f"The study is past the limit of {MAX_ROWS:,} trials.")

    leave_out_repeats(roster)
    inconsistencies.account_for_changes(roster)
    inconsistencies.find_shared_ids(roster, sample_kinds)
    inconsistencies.find_stopped_merges(roster)
    return roster


def _sample_kinds(roster: Roster) -> tuple[str, ...]:
    """The sample is the people. Only a study that has none analyses its simulated participants."""
    kinds = {copy.record.kind for copies in roster.copies.values() for copy in copies if copy.files.in_data}
    return PEOPLE if kinds.intersection(PEOPLE) else (*PEOPLE, "simulated")


def _unread_member(copies: Sequence[StoredCopy], history: ChangeHistory) -> Member:
    copy = copies[0]
    subject = Subject(copy.key)
    name = history.present_id(subject, copy.record.run.participant) if copy.record.run else copy.files.trials.name
    reason = withdrawal_reason(history.withdrawal(subject)) or copy.record.kind
    return Member(name, subject, tuple(copies), reason)


def _read_members(copies: Sequence[StoredCopy], roster: Roster, counts: bool, unfinished_counts: bool) -> list[Member]:
    """List the one person in a run, or all those in a table."""
    history = roster.history
    key = copies[0].key
    if withdrawal := history.withdrawal(Subject(key)):  # Whatever is wrong with the run's files no longer matters.
        name = history.present_id(Subject(key), withdrawal.participant)
        return [
            Member(name, Subject(key), tuple(sorted(copies, key=_size, reverse=True)), withdrawal_reason(withdrawal))
        ]

    best = fullest(copies, history.erased_from(key))
    ordered = (best, *(copy for copy in copies if copy is not best))
    reason = _reason_left_out(best, unfinished_counts) if counts else best.record.kind
    members = []
    for subject, stored_id in _people_in(best, history).items():
        own_reason = withdrawal_reason(history.withdrawal(subject)) or reason
        members.append(Member(history.present_id(subject, stored_id), subject, ordered, own_reason))

    # From here on the members are kept in spite of a problem, so that they can still be withdrawn or renamed.
    with noting(roster.problems if counts else roster.remarks):
        for member in members:
            history.check_renames_agree(member.subject, best.files.trials)
        inconsistencies.check_one_id(ordered, history)
        best.check_whole(history.erased_from(key))
    if best.files.in_data:
        return members
    if best.record.kind in PEOPLE and any(member.holds_id for member in members) and len(best.cells):
        roster.problems.append(inconsistencies.outside_data(ordered, members[0].participant))
    outside = f"outside the data folder: {best.files.trials}"
    return [replace(member, why_left_out=member.why_left_out or outside) for member in members]


def _people_in(copy: StoredCopy, history: ChangeHistory) -> dict[Subject, str]:
    """Find who is in a run or a table, each with the ID that is stored there."""
    if copy.record.run:
        return {Subject(copy.key): copy.record.run.participant}
    erased = history.erased_from(copy.key)
    expected = [participant for participant in copy.listed_people if participant not in erased]
    return {Subject(copy.key, participant): participant for participant in (*copy.ids.unique(), *expected)}


def _reason_left_out(copy: StoredCopy, unfinished_counts: bool) -> str:
    """Say why a run of a kind that counts is still not analysed, or nothing if it is."""
    if copy.record.run is None:
        return ""
    if copy.record.run.status == "declined":
        return DECLINED
    design = copy.record.designs[0]
    if is_finished(design, copy.cells) or (unfinished_counts and len(copy.cells)):
        return ""
    return f"unfinished: {progress_in_words(design, len(copy.cells))}"


def _size(copy: StoredCopy) -> int:
    return copy.files.trials.stat().st_size if copy.files.trials.exists() else 0
