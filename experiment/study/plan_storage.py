"""Fixing a study's analysis plan, and keeping it.

The plan is stored twice. Every participant's record has it, so that it outlives the loss of a file. A file in
``data/plan`` has it too, so that it outlives the erasure of every participant. That file is named by the time at which
the plan was fixed, so copying the folders of several computers together overwrites nothing.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..design.schema import Design
from ..errors import InputError
from ..files import read_json, short_digest, write_whole
from ..validation import validate
from .analysis_plan import AnalysisPlan, deciding_plans
from .names import DATA_FOLDER, PLAN_FOLDER, is_hidden
from .opening import read_study
from .runs.ids import runs_in
from .runs.records import Record, now
from .settings.study_file import StudySettings


def draft_plan(settings: StudySettings, designs: Sequence[Design]) -> AnalysisPlan:
    """Write down what a study says now. `read_study` gives both arguments."""
    conditions = settings.conditions(designs)
    return AnalysisPlan(
        designs=tuple(dict.fromkeys(condition.design for condition in conditions)),
        conditions=tuple((condition.design.name, condition.name) for condition in conditions),
        exclusion=settings.exclusion.changed(participants={}),
        target_n=settings.target_n,
    )


def with_plan(study: Path, record: Record) -> Record:
    """Give the study's plan to the record of someone who has just consented. If it has none yet, they fix it.

    The record of an online run comes with the plan of its bundle, dated by the run's start. Such runs are collected
    in any order, so that plan replaces one that was fixed later.
    """
    if record.kind != "person":
        return record
    known = _known_plans(study)
    stored = [plan for plan in known if plan.source == "study"]
    if record.plan:
        stored.append(record.plan)
    plan = deciding_plans(stored)[0] if stored else _present_plan(study, record).fixed_at(now())
    keep_plans(study, [*deciding_plans([*known, plan]), plan])
    return record.model_copy(update={"plan": plan})


def _known_plans(study: Path) -> list[AnalysisPlan]:
    """Read a study's plan files. Only if there are none is it worth reading every record."""
    plans = []
    for path in plan_files(study / DATA_FOLDER):
        with suppress(InputError):  # A damaged file must not stop a session. `ibre status` reports it.
            plans.append(read_plan(path))
    if not plans:
        with suppress(InputError):
            plans = plans_in_records(copy.record for copies in runs_in(study).copies.values() for copy in copies)
    return plans


def _present_plan(study: Path, record: Record) -> AnalysisPlan:
    """Draft the plan from the study's files. They may have been edited since this run was started."""
    run = record.session
    design = record.designs[0]
    condition = (design.name, run.condition)
    try:
        plan = draft_plan(*read_study(study))
    except InputError:  # A half-edited file must not stop a session.
        return AnalysisPlan(designs=(design,), conditions=(condition,), exclusion=run.settings.exclusion)
    if plan.covers(design, run.condition):
        return plan
    others = [other for other in plan.designs if other.name != design.name]
    conditions = tuple(dict.fromkeys([condition, *plan.conditions]))
    return plan.model_copy(update={"designs": (design, *others), "conditions": conditions})


def plans_in_records(records: Iterable[Record]) -> list[AnalysisPlan]:
    """Collect the plans of the real participants who consented, and of exports.

    A run that began in format 1 or 2 holds no plan. It does hold its own design and the exclusion rule of its day.
    """
    plans = []
    for record in records:
        run = record.run
        if run and not (record.kind == "person" and run.consented):
            continue
        if record.plan:
            plans.append(record.plan)
        elif run:
            rule = run.settings.exclusion.model_copy(update={"participants": {}})
            plans.append(AnalysisPlan(source="records", designs=record.designs, exclusion=rule).fixed_at(run.started))
    return plans


def plan_files(data_folder: Path) -> list[Path]:
    return sorted(path for path in (data_folder / PLAN_FOLDER).glob("*.json") if not is_hidden(path))


def read_plan(path: Path) -> AnalysisPlan:
    return validate(AnalysisPlan, read_json(path), path)


def plan_name(plan: AnalysisPlan) -> str:
    """Name a plan's file, without its suffix."""
    return f"plan-{short_digest(str(plan.fixed).encode())}"


def keep_plans(study: Path, plans: Iterable[AnalysisPlan]) -> None:
    """Write the file of each plan that has none, or whose file no longer says the same."""
    for plan in plans:
        path = study / DATA_FOLDER / PLAN_FOLDER / f"{plan_name(plan)}.json"
        with suppress(InputError):
            if read_plan(path) == plan:
                continue
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, plan.model_dump_json(indent=1) + "\n")
