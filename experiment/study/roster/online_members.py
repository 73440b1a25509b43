"""What is special about online runs on the roster: one person may have several, and a run may have flags."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace

from ...errors import InputError
from ...wording import count_of
from ..runs.grouping import first_onset
from ..runs.run import OnlineOrigin
from .members import REPEAT, Member, Roster


def origin_of(member: Member) -> OnlineOrigin | None:
    """Say where a member's run came from, if it was made online."""
    run = member.copy.record.run if member.copies else None
    return run.online if run else None


def leave_out_repeats(roster: Roster) -> None:
    """Count only the run in which each person first did a trial. In any later one they had practice."""
    by_person: defaultdict[str, list[Member]] = defaultdict(list)
    for member in roster.members:
        origin = origin_of(member)
        if origin and member.copy.record.kind == "person" and member.copy.record.session.consented:
            by_person[origin.person].append(member)
    repeats = set()
    for runs in by_person.values():
        if len(runs) > 1:
            repeats.update(sorted(runs, key=_when_trials_began)[1:])
    for index, member in enumerate(roster.members):
        if member in repeats and not member.is_withdrawn:
            roster.members[index] = replace(member, why_left_out=REPEAT)


def _when_trials_began(member: Member) -> tuple[bool, str, str]:
    """A run without trials comes after all that have any."""
    started = member.copy.record.session.started
    with suppress(InputError):  # A file that cannot be read is a problem already.
        return member.copy.cells.empty, first_onset(member.copy) or started, member.subject.key
    return False, started, member.subject.key


def online_flags(roster: Roster, analysed: bool) -> list[str]:
    """Say what is unusual about the online runs that are analysed, or about the others."""
    flags = []
    for member in roster.members:
        origin = origin_of(member)
        is_analysed = not member.why_left_out
        if origin and not member.is_withdrawn and is_analysed == analysed:
            flags += [f"{member.participant} {flag}." for flag in origin.flags]
    return flags


def online_notes(roster: Roster) -> list[str]:
    """Give the flags of runs that are not analysed, and say how many places were finished more than once."""
    origins = [origin_of(member) for member in roster.members if not member.why_left_out]
    finishers = Counter((origin.bundle, origin.place) for origin in origins if origin)
    shared = sum(people > 1 for people in finishers.values())
    notes = online_flags(roster, analysed=False)
    if shared:
        notes.append(
            f"More than one person finished {count_of(shared, 'online place')}. People who share a place get the same "
            "trials in the same order, which does no harm."
        )
    return notes
