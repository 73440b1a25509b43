"""Withdrawing a participant.

A withdrawal is stored as a `Change`, a small file in the study's data folder, and the roster leaves out whoever such
a file names. The run's files are then moved to ``data/withdrawn``, or with an erasure deleted. The change is written
first, so the person is out of the sample even if the rest is interrupted.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ..runs.changes import Change
from ..runs.records import PEOPLE
from .amending import (
    check_idle,
    find_members,
    locked_roster,
    move_run,
    new_change,
    people_behind,
    record_change,
    runs_of_people,
)
from .erasure import Erasure
from .members import WITHDRAWN, Member, Roster
from .served_runs import people_with
from .traces import files_that_name


class AffectedFiles(list[Path]):
    """The list of files that held a person's trials, with what else the user should be told.

    Attributes
    ----------
    may_remain : after an erasure, the files and folders that may still hold the person, each with the reason
    former_ids : their earlier IDs, by which another computer may still know them
    was_online : whether they took part online, so that JATOS or a downloaded file may hold them too
    """

    def __init__(
        self, files: Sequence[Path], may_remain: dict[Path, str], former_ids: Iterable[str], was_online: bool
    ) -> None:
        super().__init__(files)
        self.may_remain = may_remain
        self.former_ids = sorted(former_ids)
        self.was_online = was_online


def withdraw(
    study: str | Path,
    participant: str,
    reason: str = "",
    erase: bool = False,
    confirm: Callable[[Sequence[Path]], bool] = lambda files: True,
) -> AffectedFiles:
    """Take a person out of every analysis and export, for good. Doing it a second time does no harm.

    Parameters
    ----------
    study : a study folder, or a folder of them
    participant : the ID, or the name of the run's file where two runs share an ID. For an online participant, their
        recruitment ID will do too, and either ID takes out all their runs.
    reason : kept with the withdrawal, and shown only by `study_status`
    erase : also delete their trials and answers from the folder, and the results there that rest on them
    confirm : is given the files to be erased from, and may say no, which changes nothing

    Returns
    -------
    A list of the files that held their trials. After an erasure, its attribute `may_remain` has the files that
    may still hold them: exports, edited results, and any other file that names them.

    Examples
    --------
    >>> import tempfile
    >>> from ibre.experiment import import_study, load_data
    >>> from ibre.models import simulate
    >>> trials = simulate("ibre-basic", "exit", participants=2, seed=1)
    >>> trials["participant"] = trials.groupby("participant").ngroup().map({0: "ann", 1: "bob"})
    >>> columns = {name: name for name in ("participant", "phase", "trial", "item", "response")}
    >>> with tempfile.TemporaryDirectory() as study:
    ...     imported = import_study(trials, {"design": "ibre-basic", "columns": columns}, study)
    ...     files = withdraw(study, "ann", reason="asked by email")
    ...     print(*load_data(study).participants)
    bob
    """
    folder = Path(study)
    with locked_roster(folder) as roster:
        members, by_file = find_members(roster, participant)
        people = set() if by_file else people_behind(roster, members)
        members = list(dict.fromkeys([*members, *runs_of_people(roster, people)]))
        for member in members:
            check_idle(member)
        former_ids = {name for member in members for name in roster.all_ids(member) - {member.participant}}
        was_online = bool(people_behind(roster, members))
        if not erase:
            for member in members:
                history = record_change(roster, member, _withdrawal(roster, member, reason, by_file, erase))
                move_run(replace(member, why_left_out=WITHDRAWN), history)
            return AffectedFiles(_stored_files(members), {}, former_ids, was_online)

        erasure = Erasure(folder, roster, members, people)
        if not confirm(erasure.files):
            raise InputError("Nothing was withdrawn or erased.")
        for member in members:
            record_change(roster, member, _withdrawal(roster, member, reason, by_file, erase))
        erasure.carry_out()
        if people_with(roster.found.studies, participant) & people:
            erasure.online_names.add(participant.strip())
        return AffectedFiles(erasure.files, files_that_name(erasure), former_ids, was_online)


def _withdrawal(roster: Roster, member: Member, reason: str, by_file: bool, erase: bool) -> Change:
    """Make the change to record. If an earlier one already says all of this, that one is used again."""
    action = "erase" if erase else "withdraw"
    earlier = roster.history.withdrawal(member.subject)
    if earlier:
        goes_as_far = earlier.action in (action, "erase")
        has_no_new_reason = reason in ("", earlier.reason)
        if goes_as_far and has_no_new_reason:
            return earlier
        action = "erase" if earlier.action == "erase" else action
        reason = reason or earlier.reason
        by_file = earlier.by_file
    elif not member.copies or member.copy.record.kind not in PEOPLE:
        by_file = True  # Withdraw only this run, since pilots and models on different computers often share an ID.
    return new_change(roster, member, action=action, participant=member.participant, reason=reason, by_file=by_file)


def _stored_files(members: Sequence[Member]) -> list[Path]:
    return sorted({path for member in members for copy in member.copies for path in copy.paths})
