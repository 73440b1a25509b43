"""Carrying a study's analysis plan into an export, which has new IDs, no dates and only some of the answers."""

from collections.abc import Collection, Mapping

from ...trials.dataset import Dataset
from ..runs.records import Record
from .planned_sample import INSIDE_PLAN, OUTSIDE_PLAN


def with_exported_plan(record: Record, data: Dataset, new_ids: Mapping[str, str], answers: Collection[str]) -> Record:
    """Add the plan to an export's record, with what it takes to run the planned tests on the same people again.

    A rule on an answer that is not among the exported `answers` cannot be applied to the export. So the record
    lists whom the plan's rule left out by such answers, and whom only a later rule did.
    """
    if data.plan is None:
        return record
    rule = data.plan.exclusion
    public = {question: kept for question, kept in rule.answers.items() if question in answers}
    private = {question: kept for question, kept in rule.answers.items() if question not in answers}

    counted: set[str] = set()
    excluded_by_id: set[str] = set()
    if planned := data.as_planned:
        asked = planned.answers.reindex(index=planned.participants, columns=list(private)).fillna("")
        private_rule = rule.changed(answers=private)
        counted = {person for person in planned.participants if not private_rule.failures(asked.loc[person].to_dict())}
        excluded_by_id = set(planned.excluded(planned.rule.changed(answers={})))

    outside = [new_ids[person] for person in new_ids if person not in counted]
    inside = [new_ids[person] for person in (counted - excluded_by_id).intersection(data.excluded())]
    about = record.about | {OUTSIDE_PLAN: sorted(outside), INSIDE_PLAN: sorted(inside)}
    plan = data.plan.model_copy(update={"fixed": None, "exclusion": rule.changed(answers=public)})
    return record.model_copy(update={"about": about, "plan": plan})
