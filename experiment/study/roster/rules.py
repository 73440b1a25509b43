"""The exclusion rule of one or several copies of a study, kept right as IDs are corrected."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ...errors import InputError
from ...files import read_text, write_whole
from ...trials.exclusion import ExclusionRule, same_id
from ..settings.study_file import STUDY_FILE, read_settings
from .changes import History
from .members import Member, Roster


def shared_rule(roster: Roster) -> ExclusionRule:
    """Someone whom any of the studies excludes by ID is excluded. The rest of their rules must agree."""
    rules = {study: read_settings(study).exclusion for study in roster.found.studies}
    general = [rule.changed(participants={}) for rule in rules.values()]
    for study, rule in zip(rules, general, strict=True):
        if rule != general[0]:
            first = roster.found.studies[0]
            raise InputError(f"{first} and {study} have different [exclusion] settings. Make them the same.")
    reasons: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for study, rule in rules.items():
        for participant, reason in rule.participants.items():
            member = meant(roster, study, participant)
            reasons[member.participant if member else participant] |= dict.fromkeys(reason.split("; "))
    return general[0].changed(participants={who: "; ".join(why) for who, why in reasons.items()})


def meant(roster: Roster, study: Path, participant: str) -> Member | None:
    """Whom a study's file means by an ID: whoever has it in that study, or has it elsewhere, or last had it."""
    wanted = same_id(participant)
    own = History(change for path, change in roster.changes.items() if path.is_relative_to(study))
    here = [
        member
        for member in roster.members
        for copy in member.copies
        if copy.pair.study == study
        and same_id(own.id_of(member.subject, copy.record.run.participant if copy.record.run else member.subject[1]))
        == wanted
    ]
    formerly = {change.subject for change in roster.history.changes if same_id(change.was) == wanted}
    for members in (here, roster.named(participant), [each for each in roster.members if each.subject in formerly]):
        if members := [member for member in members if member.holds_id] or members:
            return members[0]
    return None


def write_excluded(study: Path, participants: Mapping[str, str]) -> None:
    """Set the IDs that a study file excludes, and leave its comments and layout alone."""
    if read_settings(study).exclusion.participants == participants:
        return
    import tomlkit  # here, since every command would otherwise wait for it

    document = tomlkit.parse(read_text(study / STUDY_FILE))
    section = document.setdefault("exclusion", tomlkit.table())
    section.setdefault("participants", tomlkit.inline_table()).update(participants)
    for participant in [each for each in section["participants"] if each not in participants]:
        del section["participants"][participant]
    write_whole(study / STUDY_FILE, tomlkit.dumps(document))
