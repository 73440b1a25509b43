"""A study's plan, and the people whom its planned tests are about."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import InputError
from ...trials.exclusion import ExclusionRule, normalised_id
from ..analysis_plan import AnalysisPlan, combined_plan, deciding_plans
from ..names import DATA_FOLDER, WITHDRAWN_FOLDER
from ..plan_storage import plan_files, plan_name, plans_in_records, read_plan
from ..runs.records import Record
from ..runs.trial_file import is_finished
from .members import Member, Roster

OUTSIDE_PLAN = "outside_plan"
"""In the ``about`` of an export's record, the IDs of those whom the planned tests do not count."""
INSIDE_PLAN = "inside_plan"
"""There too, the IDs of those whom the planned tests do count, though a later rule on answers excludes them."""


def plans_of(roster: Roster) -> list[AnalysisPlan]:
    """Collect the plans that decide a study's plan, from its records and its plan files.

    A record wins over a file of the same time, which may have been edited. A damaged file is refused, unless the
    plan that it held is known from elsewhere.
    """
    plans = plans_in_records(_own_records(roster))
    damaged = {}
    for path in stored_plan_files(roster):
        try:
            plans.append(read_plan(path))
        except InputError as error:
            damaged[path] = error
    for path, error in damaged.items():
        if not any(path.name.startswith(plan_name(plan)) for plan in plans):
            raise InputError(f"The study's analysis plan cannot be read. {error}")
    return deciding_plans(plans)


def plan_of(roster: Roster) -> AnalysisPlan | None:
    """Find the plan that holds for a study. Imports have none, and nor has a study that has only had pilots.

    A simulated study rehearses a real one. Its plan is the designs that were simulated, and a new study's rule.
    """
    plans = plans_of(roster)
    if not plans:
        tables = [record for record in _own_records(roster) if record.kind == "simulated" and not record.run]
        plans = [simulated_plan(record) for record in tables if not _is_export(record)]
    return combined_plan(plans)


def simulated_plan(record: Record) -> AnalysisPlan:
    return AnalysisPlan(source="simulation", designs=record.designs)


def stored_plan_files(roster: Roster) -> list[Path]:
    """List the plan files of the studies, and of any bare data folders that are being merged with them."""
    if not roster.found.studies:
        return []
    folders = {study / DATA_FOLDER for study in roster.found.studies}
    folders.update(files.record.parent for files in roster.found.stored if files.in_data)
    folders.update(path.parent for path in roster.found.changes)
    return [path for folder in sorted(folders) for path in plan_files(folder)]


def _own_records(roster: Roster) -> list[Record]:
    """List the records in the data folders. One run's file, read alone, is no study and so has no plan."""
    records = []
    for copies in roster.copies.values():
        for copy in copies:
            is_own = copy.files.in_data or copy.files.record.parent.name == WITHDRAWN_FOLDER
            if is_own and (roster.found.studies or not copy.record.run):
                records.append(copy.record)
    return records


def _is_export(record: Record) -> bool:
    return "procedure" in record.about


def planned_members(members: Sequence[Member], plan: AnalysisPlan) -> list[Member]:
    """Keep those of one file's members whom the plan is about: people who finished one of its conditions.

    So no option that takes in other runs changes a planned test, and nor does a condition that was added later.
    """
    copy = members[0].copy
    record = copy.record
    if record.run:
        design = record.designs[0]
        is_covered = record.kind == "person" and plan.covers(design, record.run.condition)
        return list(members) if is_covered and is_finished(design, copy.cells) else []
    if record.plan:
        outside = set(record.about.get(OUTSIDE_PLAN, ()))
        return [member for member in members if member.subject.id_in_table not in outside]
    return list(members) if record.kind == "simulated" and plan.source == "simulation" else []


def planned_rule(plan: AnalysisPlan, members: Iterable[Member], present: ExclusionRule) -> ExclusionRule:
    """Give the plan's rule, with those of the `members` whom the `present` rule excludes by ID."""
    ids = set()
    for member in members:
        if member.subject.id_in_table not in member.copy.record.about.get(INSIDE_PLAN, ()):
            ids.add(normalised_id(member.participant))
    by_id = {person: reason for person, reason in present.participants.items() if normalised_id(person) in ids}
    return plan.exclusion.changed(participants=by_id)
