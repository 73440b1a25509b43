"""The exclusion rule of a study, or of several computers' copies of it, under everyone's present IDs."""

from collections import defaultdict
from pathlib import Path

from ...errors import InputError
from ...trials.exclusion import ExclusionRule, normalised_id
from ..runs.changes import ChangeHistory
from ..settings.study_file import check_single_study_file, read_settings
from .members import ERASED, Member, Roster


def shared_rule(roster: Roster) -> ExclusionRule:
    """Combine the studies' rules. Anyone whom one excludes by ID is excluded. All other settings must be equal."""
    rules = {}
    for study in roster.found.studies:
        check_single_study_file(study, "exclusion")
        rules[study] = read_settings(study).exclusion
    first = roster.found.studies[0]
    general = rules[first].changed(participants={})
    reasons: defaultdict[str, list[str]] = defaultdict(list)
    for study, rule in rules.items():
        if rule.changed(participants={}) != general:
            raise InputError(f"{first} and {study} have different [exclusion] settings. Make them the same.")
        for participant, reason in rule.participants.items():
            member = member_named_in(study, participant, roster)
            if member is None or member.why_left_out != ERASED:  # An older copy must not bring an erased reason back.
                reasons[member.participant if member else participant] += reason.split("; ")
    joined = {participant: "; ".join(dict.fromkeys(given)) for participant, given in reasons.items()}
    return general.changed(participants=joined)


def shared_target(roster: Roster) -> int | None:
    """Give the target N that the study files state now. If the computers' copies disagree, it is the largest."""
    targets = [read_settings(study).target_n for study in roster.found.studies]
    return max(filter(None, targets), default=None)


def member_named_in(study: Path, participant: str, roster: Roster) -> Member | None:
    """Find the participant that an ID in a study's file refers to.

    Look in that study first, then in the others, and then among IDs that have since been corrected.
    """
    wanted = normalised_id(participant)
    own_history = ChangeHistory(roster.changes_in(study))

    def has_id_in_study(member: Member) -> bool:
        stored_ids = (member.stored_id(copy) for copy in member.copies if copy.files.study == study)
        return any(normalised_id(own_history.present_id(member.subject, stored)) == wanted for stored in stored_ids)

    def has_id_now(member: Member) -> bool:
        return normalised_id(member.participant) == wanted

    def had_id(member: Member) -> bool:
        return any(normalised_id(change.was) == wanted for change in roster.history.of(member.subject))

    for matches in (has_id_in_study, has_id_now, had_id):
        members = [member for member in roster.members if matches(member)]
        if members:
            return next((member for member in members if member.holds_id), members[0])
    return None
