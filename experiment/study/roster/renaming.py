"""Correcting a mistyped ID."""

from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...trials.exclusion import normalised_id
from ..runs.changes import Change
from ..runs.ids import check_id
from ..settings.study_file import read_settings, write_excluded
from .amending import check_idle, find_members, locked_roster, move_run, new_change, record_change
from .members import DECLINED, Member, Roster
from .shared_rule import member_named_in


def rename(study: str | Path, old: str, new: str) -> None:
    """Correct a mistyped ID, in the run's files and in the exclusion rule. The correction is recorded.

    Parameters
    ----------
    study : a study folder, or a folder of them
    old : the ID, or the name of the run's file where two runs share an ID
    new : an ID that nobody else has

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
    ...     rename(study, "ann", "anne")
    ...     print(*load_data(study).participants)
    anne bob
    """
    check_id(new)
    new = new.strip()
    with locked_roster(Path(study)) as roster:
        member = _already_renamed(roster, old, new) or _member_to_rename(roster, old, new)
        check_idle(member)
        rules = {folder: _renamed_rule(roster, folder, member, new) for folder in roster.found.studies}
        # The rule can follow a recorded rename by itself, unless someone else has the old ID. Then it goes first.
        if _namesakes(roster, member):
            _write_rules(rules)
        history = record_change(roster, member, _rename(roster, member, new))
        _write_rules(rules)
        move_run(replace(member, participant=new), history)


def _already_renamed(roster: Roster, old: str, new: str) -> Member | None:
    """Find whom this same rename was recorded for, since it may have been stopped before their files were moved."""
    if roster.named(old):
        return None
    for member in roster.named(new):
        renames = roster.history.of(member.subject, "rename")
        if renames and normalised_id(renames[-1].was) == normalised_id(old) and renames[-1].participant == new:
            return member
    return None


def _member_to_rename(roster: Roster, old: str, new: str) -> Member:
    members, by_file = find_members(roster, old)
    member = next((member for member in members if member.holds_id), members[0])
    if member.is_withdrawn:
        raise InputError(f"{old!r} is withdrawn, and keeps that ID.")
    if not member.copies:
        roster.check()
    was_renamed = bool(roster.history.of(member.subject, "rename"))
    if new == member.participant and not (by_file or was_renamed or roster.problems):
        raise InputError(f"{old!r} already has the ID {new!r}.")
    if any(other is not member and other.why_left_out != DECLINED for other in roster.named(new)):
        raise InputError(f"The ID {new!r} is already used in this study. Rename that run first, or choose another.")
    return member


def _rename(roster: Roster, member: Member, new: str) -> Change:
    """Make the change to record. If the last one already gave this ID, that one is used again."""
    if roster.history.latest_renames(member.subject) == [new]:
        return roster.history.of(member.subject, "rename")[-1]
    return new_change(roster, member, action="rename", participant=new, was=member.participant)


def _namesakes(roster: Roster, member: Member) -> list[Member]:
    return [other for other in roster.named(member.participant) if other.holds_id and other is not member]


def _renamed_rule(roster: Roster, study: Path, member: Member, new: str) -> dict[str, str]:
    """Work out the IDs that a study's file must exclude after the rename, so that it still means the same people."""
    shares_id_here = study in member.studies and any(study in other.studies for other in _namesakes(roster, member))
    excluded = {}
    for participant, reason in read_settings(study).exclusion.participants.items():
        if shares_id_here and normalised_id(participant) == normalised_id(member.participant):
            raise InputError(
                f"The exclusion rule of {study} names {participant!r}, which two runs share. Take it out of the rule, "
                "rename, and put the right ID back."
            )
        is_theirs = member_named_in(study, participant, roster) is member
        excluded[new if is_theirs else participant] = reason
    return excluded


def _write_rules(rules: dict[Path, dict[str, str]]) -> None:
    for study, participants in rules.items():
        write_excluded(study, participants)
