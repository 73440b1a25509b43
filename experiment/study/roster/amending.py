"""What withdrawing and renaming share: finding the person, and recording the change in each study."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...task.online.bundle import bundles_in
from ...task.online.journal_files import people_among
from ..names import DATA_FOLDER, STUDY_FILE, file_name
from ..runs.changes import Change, ChangeHistory, write_change
from ..runs.discovery import survey
from ..runs.locks import study_lock
from ..runs.records import now
from .inconsistencies import respelt_id_problem
from .members import Member, Roster
from .online_members import origin_of
from .roll_call import take_roster
from .served_runs import people_with, survey_collected
from .storing import list_people_in_record, own_copies, place_run


@contextmanager
def locked_roster(folder: Path) -> Iterator[Roster]:
    """Take the roster, and keep any run from starting in the folder's studies while it is in use."""
    with ExitStack() as locks:
        for study in survey_collected(folder).studies:
            locks.enter_context(study_lock(study))
        yield take_roster(survey(folder), read_all=True)


def find_members(roster: Roster, name: str) -> tuple[list[Member], bool]:
    """Find the runs of the person with an ID or a file's name, and say whether it was a file's name."""
    if members := roster.named(name):
        _check_unambiguous(name, members)
        # An earlier run that was withdrawn by its file may be someone else's.
        own = [member for member in members if not _is_withdrawn_by_file(member, roster.history)]
        return own or members, False
    stem = Path(name).name.removesuffix(".csv").removesuffix(".json")
    for member in roster.members:
        if any(copy.record.run and copy.files.record.stem == stem for copy in member.copies):
            return [member], True
    if members := runs_of_people(roster, people_with(roster.found.studies, name)):
        return members, False
    for problem in (*roster.problems, *roster.remarks):
        if f"{file_name(name)}_" in problem:  # Their run may be in a file that could not be read.
            raise InputError(problem)
    message = f"Nobody in this study has the ID {name!r}. See `ibre status`, and mind any leading zeros."
    if any(map(bundles_in, roster.found.studies)):
        message += " If they took part through JATOS, use `ibre collect` first."
    raise InputError(message)


def people_behind(roster: Roster, members: Sequence[Member]) -> set[str]:
    """Find the hashed recruitment IDs of those members who took part online. An erased one's former IDs tell."""
    origins = [origin_of(member) for member in members]
    ids = [name for member in members if not member.copies for name in roster.all_ids(member)]
    return {origin.person for origin in origins if origin} | people_among(ids)


def runs_of_people(roster: Roster, people: set[str]) -> list[Member]:
    """Find every run of these online participants, with those that count first."""
    members = [member for member in roster.members if people_behind(roster, [member]) & people]
    return sorted(members, key=lambda member: bool(member.why_left_out))


def _check_unambiguous(name: str, members: list[Member]) -> None:
    holders = [member for member in members if member.holds_id]
    if len(holders) > 1:
        files = " or ".join(str(member.copy.files.trials) for member in holders)
        advice = "Give the name of one file" if holders[0].copy.record.run else "Give only the study that holds it"
        raise InputError(f"{name!r} has more than one run: {files}. {advice}.")


def _is_withdrawn_by_file(member: Member, history: ChangeHistory) -> bool:
    withdrawal = history.withdrawal(member.subject)
    return withdrawal is not None and withdrawal.by_file


def check_idle(member: Member) -> None:
    for study in member.studies:
        member.check_idle(study)


def new_change(roster: Roster, member: Member, **facts: Any) -> Change:
    number = 1 + max((change.number for change in roster.history.of(member.subject)), default=0)
    return Change(**facts, subject=member.subject, number=number, made=now())


def record_change(roster: Roster, member: Member, change: Change) -> ChangeHistory:
    """Write a change into each study that holds the person and lacks it, so that it travels with their trials.

    Returns the history with the change in it.
    """
    _list_people_of_older_tables(roster, member)
    studies = sorted(member.studies) or roster.found.studies[:1]
    for study in dict.fromkeys([*studies, *_backups_of(member)]):
        if change not in roster.changes_in(study):
            write_change(study, change)
    return ChangeHistory([*roster.history.changes, change])


def _backups_of(member: Member) -> list[Path]:
    """Find the whole copies of a study, inside it, that hold the person. One may later be used as a study itself."""
    folders = {copy.files.record.parent for copy in member.copies if not copy.files.in_data}
    return sorted(data.parent for data in folders if data.name == DATA_FOLDER and data.with_name(STUDY_FILE).exists())


def _list_people_of_older_tables(roster: Roster, member: Member) -> None:
    """Add the list of IDs to the record of an older table that holds the person, so that a change cannot lose them.

    This is done only if the table can be trusted: it has all its rows, and still matches its earlier changes.
    """
    key = member.subject.key
    if any(respelt_id_problem(roster, subject) for subject in roster.history.subjects if subject.key == key):
        return
    for copy in member.copies:
        if copy.record.run is None and not copy.listed_people:
            with suppress(InputError):
                copy.check_whole(erased=())
                list_people_in_record(copy)


def move_run(member: Member, history: ChangeHistory) -> None:
    """In each study, give a run's files the name and the place that it should now have."""
    if member.copies and member.copy.record.run:
        for study in sorted(member.studies):
            if copies := own_copies(member, study):
                place_run(member, copies, study, history)
