"""What can leave it unclear who is in a sample. Each message says how to settle the question."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import InputError
from ...trials.exclusion import normalised_id
from ..names import MERGE_MARK
from ..runs.changes import ChangeHistory, Subject
from ..runs.copies import StoredCopy
from ..runs.discovery import LooseTable
from ..runs.grouping import Recogniser, only_participant
from ..runs.table_ids import spreadsheet_form
from .members import Member, Roster, withdrawal_reason

MISSING = "trials missing"


def account_for_loose_tables(roster: Roster) -> None:
    """Add each CSV file without a record to the copies of its run or table, or else note it as a problem."""
    if not roster.found.loose:
        return
    recogniser = Recogniser(roster.copies, roster.history)
    for table in roster.found.loose:
        copy = recogniser.as_copy(table)
        if copy and table.in_data:
            roster.copies[copy.key].append(copy)
        elif not copy and _may_be_somebody(table, roster.history):
            roster.problems.append(
                f"{table.path} has no record, {table.path.with_suffix('.json').name}, beside it, and is not a copy "
                "of any trials that have one. Copy its record too, or move the file out of the study."
            )


def _may_be_somebody(table: LooseTable, history: ChangeHistory) -> bool:
    """Outside the data folder, a table of several people is the user's own work, and so is one of someone withdrawn."""
    participant = only_participant(table)
    if participant == "":
        return False
    if table.in_data:
        return True
    withdrawn = {spreadsheet_form(change.participant) for change in history.withdrawals()}
    return participant is not None and spreadsheet_form(participant) not in withdrawn


def check_one_id(copies: Sequence[StoredCopy], history: ChangeHistory) -> None:
    """Refuse a run whose ID was changed by hand in one copy of its record."""
    by_id = {normalised_id(copy.record.run.participant): copy.files.record for copy in copies if copy.record.run}
    if len(by_id) > 1 and not history.of(Subject(copies[0].key), "rename"):
        first, second, *_ = by_id.values()
        raise InputError(
            f"{first} and {second} are one run under two IDs. Say which is right, with "
            f"`ibre rename STUDY {first.stem} ID`."
        )


def outside_data(copies: Sequence[StoredCopy], participant: str) -> str:
    """Describe a run whose fullest copy, the first, is not in a data folder."""
    file = copies[0].files.trials
    for copy in copies:
        if copy.files.in_data:
            return (
                f"{file} is a fuller copy of {copy.files.trials}. Bring it in with "
                "`ibre merge STUDY FOLDER --out STUDY`."
            )
    return (
        f"{file} is not in the study's data folder, so it is unclear whether {participant!r} is in the sample. To "
        f'count that folder, use `ibre merge STUDY "{file.parent}" --out STUDY`. Otherwise use `ibre withdraw`, or '
        "move the folder out of the study."
    )


def account_for_changes(roster: Roster) -> None:
    """List the people of whom only a withdrawal or a rename is left.

    That is as it should be after an erasure. Otherwise the change has lost hold of its person, who may be in the
    sample under another ID.
    """
    history = roster.history
    present = {member.subject: member for member in roster.members}
    read_keys = {subject.key for subject in present if subject.id_in_table}
    for subject in history.subjects:
        name = history.present_id(subject, history.of(subject)[-1].participant)
        if subject in present:
            if history.is_erased(subject):
                roster.remarks += _erased_but_present(roster, present[subject])
            continue
        # A table that does not count was not read, and a single file says nothing of the study's other runs.
        was_looked_for = subject.key in read_keys or (subject.key not in roster.copies and roster.found.studies)
        if was_looked_for and (problem := _lost_hold(roster, subject, name)):
            roster.problems.append(problem)
        reason = withdrawal_reason(history.withdrawal(subject))
        if reason or was_looked_for:
            roster.members.append(Member(name, subject, (), reason or MISSING))


def _erased_but_present(roster: Roster, member: Member) -> Iterator[str]:
    """Give the command that erases someone from each study that still has them.

    A study that has not heard of a rename knows them by another ID, which may now be somebody else's. So the command
    names a run by its file, and a person in a table by that study's own ID for them.
    """
    for study, copy in {copy.files.study: copy for copy in reversed(member.copies)}.items():
        if copy.record.run:
            name = copy.files.record.stem
        else:
            own_history = ChangeHistory(roster.changes_in(study) if study else ())
            name = own_history.present_id(member.subject, member.subject.id_in_table)
        advice = f'Use --erase again: `ibre withdraw "{study}" "{name}" --erase`.' if study else "Delete them there."
        yield f"{member.participant} was erased, but {copy.files.trials} still holds their trials. {advice}"


def _lost_hold(roster: Roster, subject: Subject, name: str) -> str:
    """Describe a change that matches nobody, or say nothing if that is explained."""
    if respelt := respelt_id_problem(roster, subject):
        return respelt
    action = "withdrawn" if roster.history.withdrawal(subject) else "renamed"
    withdrawn_again = any(member.is_withdrawn and member.copies for member in roster.named(name))
    if roster.history.is_erased(subject) or withdrawn_again:
        return ""
    return (
        f"{name!r} was {action}, but nobody in this study matches that change. Put their files back as they were. If "
        f"their trials were deleted on purpose, record that with `ibre withdraw STUDY {name} --erase`."
    )


def respelt_id_problem(roster: Roster, subject: Subject) -> str:
    """Describe a table in which a spreadsheet seems to have changed this ID, where the record lists no IDs."""
    wanted = subject.id_in_table
    for copy in roster.copies.get(subject.key, ()):
        if wanted and not copy.listed_people:
            with suppress(InputError):  # A file that cannot be read is a problem already.
                ids = list(copy.ids.unique())
                alike = [found for found in ids if spreadsheet_form(found) == spreadsheet_form(wanted)]
                if alike and wanted not in ids:
                    return (
                        f"{wanted!r} was withdrawn or renamed, but {copy.files.trials} now has {alike[0]!r} and no "
                        f"{wanted!r}. A spreadsheet may have changed its IDs. Restore the file from a backup, or give "
                        "the IDs their spelling back."
                    )
    return ""


def find_shared_ids(roster: Roster, kinds: Collection[str]) -> None:
    """An ID with two runs may be two people, or one who was run twice."""
    by_id: defaultdict[str, list[Member]] = defaultdict(list)
    for member in roster.members:
        if member.holds_id and member.copy.record.kind in kinds and member.copy.files.in_data:
            by_id[normalised_id(member.participant)].append(member)
    for members in by_id.values():
        if len(members) > 1:
            first, second = (member.copy.files for member in members[:2])
            roster.problems.append(
                f"The ID {members[0].participant!r} is used more than once: {first.trials} and {second.trials}. If "
                f"these are two people, use `ibre rename STUDY {second.record.stem} NEW`. If not, withdraw one run, "
                "by its file's name."
            )
    for change in roster.history.withdrawals():
        name = roster.history.present_id(change.subject, change.participant)
        namesakes = by_id.get(normalised_id(name))
        if namesakes and not change.by_file:
            roster.problems.append(
                f"{name!r} was withdrawn, but {namesakes[0].copy.files.trials} is another run with that "
                "ID. If it is the same person, use `ibre withdraw` again. If not, use `ibre rename`."
            )


def stopped_merge(study: Path) -> str:
    return f"A merge into {study} has not finished, so some people or exclusions may be missing. Run it again."


def find_stopped_merges(roster: Roster) -> None:
    for study in roster.found.studies:
        if (study / MERGE_MARK).exists():
            roster.problems.append(stopped_merge(study))
