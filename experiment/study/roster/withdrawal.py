"""Changing who is in a study: withdrawing a person, and correcting an ID."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...trials.exclusion import same_id
from ..runs.discovery import survey, tag_of
from ..runs.ids import check_id
from ..runs.locks import StudyLock
from ..runs.records import now
from ..settings.study_file import read_settings
from .changes import Change, write_change
from .copies import Copy, fullest
from .members import DECLINED, WITHDRAWN, Member, Roster, take_roster
from .rules import meant, write_excluded
from .storing import check_idle, folder_for, remove, remove_but, store_run, store_table


def withdraw(
    study: str | Path,
    participant: str,
    reason: str = "",
    erase: bool = False,
    confirm: Callable[[Sequence[Path]], bool] = lambda files: True,
) -> list[Path]:
    """Take a person out of every analysis and export, for good.

    Parameters
    ----------
    study : a study folder, or a folder of them
    participant : the ID, or the name of the run's file where two runs share an ID
    reason : kept with the withdrawal, and shown only by `study_status`
    erase : also delete their trials and answers, from every copy and backup in the folder
    confirm : is given the files to be erased, and may say no, which changes nothing

    Returns
    -------
    The files that held their trials.
    """
    with holding(Path(study)) as roster:
        members, by_file = _find(roster, participant)
        if not erase and all(member.reason.startswith(WITHDRAWN) for member in members):
            raise InputError(f"{participant!r} is already withdrawn. To delete their files too, add --erase.")
        files = [file for member in members for file in _files_of(member, roster)]
        for member in members:
            check_idle(member)
        if erase and not confirm(files):
            raise InputError("Nothing was withdrawn or erased.")
        for member in members:
            earlier = roster.history.withdrawal(member.subject)
            alone = earlier.by_file if earlier else by_file or not member.copies or _is_trial_run(member)
            why = reason or (earlier.reason if earlier else "")
            _record(roster, member, action="erase" if erase else "withdraw", reason=why, by_file=alone)
            if erase:
                _erase(member, roster)
            elif member.copies and member.copy.record.run:
                _restore(replace(member, reason=WITHDRAWN), roster)
    return files


def rename(study: str | Path, old: str, new: str) -> None:
    """Correct a mistyped ID: in the run's files, and in the exclusion rule. The correction is recorded.

    Parameters
    ----------
    study : a study folder, or a folder of them
    old : the ID, or the name of the run's file where two runs share an ID
    new : an ID that nobody else has
    """
    check_id(new)
    new = new.strip()
    with holding(Path(study)) as roster:
        members, by_file = _find(roster, old)
        member = next((each for each in members if each.holds_id), members[0])
        if member.reason.startswith(WITHDRAWN):
            raise InputError(f"{old!r} is withdrawn, and keeps that ID.")
        if new == member.participant and not by_file and not roster.problems:
            raise InputError(f"{old!r} already has the ID {new!r}.")
        if any(each is not member and each.reason != DECLINED for each in roster.named(new)):
            raise InputError(f"The ID {new!r} is already used in this study. Rename that run first, or choose another.")
        check_idle(member)
        excluded = {folder: _renamed_rule(roster, folder, member, new) for folder in roster.found.studies}
        _record(roster, member, action="rename", participant=new, was=member.participant)
        for folder, participants in excluded.items():
            write_excluded(folder, participants)
        if member.copy.record.run:
            _restore(replace(member, participant=new), roster)


@contextmanager
def holding(folder: Path) -> Iterator[Roster]:
    """The roster, while no run can start in any of the folder's studies."""
    with ExitStack() as locks:
        for study in {each.resolve() for each in survey(folder).studies}:
            locks.enter_context(StudyLock(study))
        yield take_roster(survey(folder), everyone=True)


def _find(roster: Roster, name: str) -> tuple[list[Member], bool]:
    """The runs of one person, and whether a file's name picked them out."""
    if members := roster.named(name):
        live = [member for member in members if member.holds_id]
        if len(live) > 1:
            files = " or ".join(str(member.copy.pair.file) for member in live)
            how = "Give the name of one file" if live[0].copy.record.run else "Give only the study that holds it"
            raise InputError(f"{name!r} has more than one run: {files}. {how}.")
        # An earlier run that was withdrawn by its file may be someone else's.
        others = [each for each in members if (gone := roster.history.withdrawal(each.subject)) and gone.by_file]
        return [member for member in members if member not in others] or members, False
    stem = Path(name).name.removesuffix(".csv").removesuffix(".json")
    for member in roster.members:
        if any(copy.record.run and copy.pair.path.stem == stem for copy in member.copies):
            return [member], True
    if unread := [problem for problem in (*roster.problems, *roster.remarks) if f"{name}_" in problem]:
        raise InputError(unread[0])
    raise InputError(f"Nobody in this study has the ID {name!r}. See `ibre status`, and mind any leading zeros.")


def _is_trial_run(member: Member) -> bool:
    """Pilots and models on different computers often share an ID, which says nothing about who they were."""
    return member.copy.record.kind not in ("person", "imported")


def _record(roster: Roster, member: Member, **facts: Any) -> None:
    """In each study that holds the run, so that the change travels with it."""
    number = 1 + max((change.number for change in roster.history.of(member.subject)), default=0)
    facts.setdefault("participant", member.participant)
    change = Change(**facts, subject=member.subject, number=number, made=now())
    for copy in (each for each in member.copies if not (each.record.run or each.record.table)):
        store_table(copy, (), copy.pair.path, copy.pair.file)  # gives it a key that outlasts an edit
    for study in {copy.pair.study for copy in member.copies if copy.pair.study} or roster.found.studies[:1]:
        write_change(study, change)


def _restore(member: Member, roster: Roster) -> None:
    """In each study, bring the copies in its data folder to the name and place that the run should now have."""
    for study in roster.found.studies:
        own = [copy for copy in member.copies if copy.pair.study == study and copy.pair.placed]
        if own and (best := _agreed(own)):
            remove_but(own, store_run(best, member.participant, folder_for(member, study)))


def _agreed(copies: list[Copy]) -> Copy | None:
    """Copies that disagree are left where they are, since neither can stand for the other."""
    try:
        return fullest(copies, ())
    except InputError:
        return None


def _files_of(member: Member, roster: Roster) -> list[Path]:
    """With backups, drafts and copies saved by a spreadsheet, which all have the run's tag in their names."""
    files = [path for copy in member.copies for path in (copy.pair.file, copy.pair.path) if path.exists()]
    if member.subject[1]:
        return [copy.pair.file for copy in member.copies if (copy.ids == member.subject[1]).any()]
    tags = {tag_of(path) for path in files} - {""}
    return sorted({*files, *(path for path in roster.found.others if tag_of(path) in tags)})


def _erase(member: Member, roster: Roster) -> None:
    if within := member.subject[1]:
        for copy in member.copies:
            store_table(copy, {within}, copy.pair.path, copy.pair.file)
    else:  # records last: after a failure, they lead the next attempt to the other files
        remove(*sorted(_files_of(member, roster), key=lambda path: path.suffix == ".json"))


def _renamed_rule(roster: Roster, study: Path, member: Member, new: str) -> dict[str, str]:
    """The IDs that a study's file must exclude after the rename, so that it still means the same people."""
    named = read_settings(study).exclusion.participants
    theirs = [
        who for who in named if meant(roster, study, who) is member or same_id(who) == same_id(member.participant)
    ]
    twins = [each for each in roster.named(member.participant) if each.holds_id and each is not member]
    if theirs and any(copy.pair.study == study for each in twins for copy in each.copies):
        if any(copy.pair.study == study for copy in member.copies):
            raise InputError(
                f"The exclusion rule of {study} names {theirs[0]!r}, which two runs share. Take it out of the rule, "
                "rename, and put the right ID back."
            )
        return named
    return {new if who in theirs else who: why for who, why in named.items()}
