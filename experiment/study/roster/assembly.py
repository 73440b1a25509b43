"""Putting the trials of everyone who counts together into one `Dataset`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from ...design.schema import Design
from ...errors import InputError, argument
from ...tables.cell_text import clean, column_key
from ...tables.cells import parse
from ...trials.dataset import Dataset
from ...trials.exclusion import ExclusionRule
from .. import older_formats
from ..analysis_plan import AnalysisPlan
from ..provenance import person_key
from ..runs.copies import StoredCopy
from ..runs.records import Record
from .design_versions import DesignVersions, settle_versions, unused_edits
from .members import Member, Roster
from .planned_sample import plan_of, planned_members, planned_rule
from .roll_call import OPTIONAL_KINDS
from .shared_rule import shared_target

ANSWER = "answer_"
"""A column whose name is this and a question's name holds each person's answer to that question."""
MOST_DISTINCT_SHARE = 0.25
"""Categories save no memory in a column such as the onsets, where more than this share of the cells differ."""

MembersByCopy = dict[StoredCopy, list[Member]]


def dataset_of(roster: Roster, rule: ExclusionRule, given: Sequence[Design] = (), names: Sequence[str] = ()) -> Dataset:
    """Check and join the trials of those on the roster who count, in the designs `given` or named, or in all.

    To save memory, the roster's copies then forget their cells.
    """
    counted = members_by_copy([member for member in roster.members if not member.why_left_out])
    left_out = tuple((member.participant, member.why_left_out) for member in roster.members if member.why_left_out)
    if not counted:
        raise InputError(_nobody_counts([reason for _, reason in left_out]))
    versions = settle_versions([copy.record for copy in counted], given)
    plan = plan_of(roster)
    planned = _planned_by_copy(counted, plan) if plan else {}
    as_planned = None
    if plan and planned:
        keeps_designs = all(plan.design_named(stored.name) == used for stored, used in versions.used.items())
        if planned != counted or not keeps_designs:
            as_planned = _read_as_planned(planned, plan)

    tables = []
    records = []
    for copy, members in counted.items():
        records.append(_as_analysed(copy.record, members[0].participant, versions))
        design_names = {stored.name.casefold(): versions.used[stored].name for stored in copy.record.designs}
        tables.append(cells_of(members, design_names))
        del copy.cells
    designs = {design.name: design for design in versions.used.values()}
    data = Dataset.from_table(_joined(tables), designs.values())
    data = replace(
        data,
        records=tuple(records),
        left_out=left_out,
        notes=(*data.notes, *versions.notes, *_notes(roster, records), *unused_edits(roster.found.studies, versions)),
        answers=answers_of(data, records),
        origins={member.participant: person_key(member.subject) for members in counted.values() for member in members},
        former_ids=tuple(change.was for change in roster.history.changes if change.was),
        rule=rule,
    )
    if plan and planned:
        own_rule = planned_rule(plan, chain.from_iterable(planned.values()), rule)
        as_planned = replace(as_planned or data, rule=own_rule)
    data = replace(data, plan=plan, as_planned=as_planned, target_n=_present_target(roster, plan))
    return data.only([*names, *versions.chosen]) if names or given else data


def _planned_by_copy(counted: MembersByCopy, plan: AnalysisPlan) -> MembersByCopy:
    planned = {copy: planned_members(members, plan) for copy, members in counted.items()}
    return {copy: members for copy, members in planned.items() if members}


def _read_as_planned(planned: MembersByCopy, plan: AnalysisPlan) -> Dataset:
    """Check and join the trials of those whom a plan is about, under the plan's own designs."""
    design_names = {design.name.casefold(): design.name for design in plan.designs}
    tables = [cells_of(members, design_names) for members in planned.values()]
    data = Dataset.from_table(_joined(tables), plan.designs)
    records = [_with_present_id(copy.record, members[0].participant) for copy, members in planned.items()]
    return replace(data, records=tuple(records), answers=answers_of(data, records))


def _present_target(roster: Roster, plan: AnalysisPlan | None) -> int | None:
    """Read the target N from the study file. A table that is read without its study can only repeat its plan's."""
    if roster.found.studies:
        return shared_target(roster)
    return plan.target_n if plan else None


def members_by_copy(members: Sequence[Member]) -> MembersByCopy:
    """Group members by the file that their trials are in. Those who have no trials are passed over."""
    groups = defaultdict(list)
    for member in members:
        if member.copies:
            groups[member.copy].append(member)
    return groups


def _nobody_counts(reasons: Sequence[str]) -> str:
    message = f"The study has no finished runs of people yet ({len(reasons)} other runs)."
    kinds = sorted({reason.split(":")[0] for reason in reasons}.intersection(OPTIONAL_KINDS))
    if kinds:
        message += f" To analyse the others, add {argument('include', kinds)}."
    return message


def _as_analysed(record: Record, participant: str, versions: DesignVersions) -> Record:
    """Give a record its present ID, and the designs that its trials are analysed under."""
    designs = tuple(versions.used[design] for design in record.designs)
    return _with_present_id(record, participant).model_copy(update={"designs": designs})


def _with_present_id(record: Record, participant: str) -> Record:
    return record.with_run(participant=participant) if record.run else record


def _notes(roster: Roster, records: Sequence[Record]) -> list[str]:
    notes = list(dict.fromkeys(note for record in records for note in record.notes))
    for export in roster.found.exports:
        if not any(export.is_relative_to(study) for study in roster.found.studies):
            notes.append(f"{export.name} is an export. It is not pooled with the studies beside it.")
    pictures = {picture for record in records if record.run for picture in record.run.pictures.items()}
    for name, versions in sorted(Counter(name for name, _ in pictures).items()):
        if versions > 1:
            notes.append(f"The picture {name} was not the same file for every participant.")
    return notes


def cells_of(members: Sequence[Member], design_names: Mapping[str, str]) -> pd.DataFrame:
    """Give the rows of some members of one copy, under their present IDs.

    `design_names` maps a stored design's name, in small letters, to the name that it is analysed under.
    """
    copy = members[0].copy
    if copy.record.run:
        return _run_cells(copy, members[0].participant, design_names)
    return _table_cells(copy, members, design_names)


def _run_cells(copy: StoredCopy, participant: str, design_names: Mapping[str, str]) -> pd.DataFrame:
    """What the record knows replaces what the file says, since a spreadsheet turns 007 into 7."""
    record = copy.record
    design = record.designs[0].name
    known = {"participant": participant, "design": design_names.get(design.casefold(), design), "kind": record.kind}
    if record.session.condition:
        known["group"] = record.session.condition
    return copy.cells.assign(**known)


def _table_cells(copy: StoredCopy, members: Sequence[Member], design_names: Mapping[str, str]) -> pd.DataFrame:
    present_ids = {member.subject.id_in_table: member.participant for member in members}
    codes, stored_ids = pd.factorize(copy.ids)
    ids = np.array([present_ids.get(stored) for stored in stored_ids], object)[codes]
    ids = pd.Series(ids, copy.cells.index, object)
    designs = parse(copy.cells, "design", lambda cell: design_names.get(cell.casefold(), cell))
    cells = copy.cells.assign(participant=ids, design=pd.Series(designs, copy.cells.index, object))
    if copy.record.kind != "imported" and "kind" not in cells:
        cells["kind"] = copy.record.kind
    cells = older_formats.with_watched_column(cells, copy.record.about)
    return cells.loc[ids.notna()] if ids.hasnans else cells


def answers_of(data: Dataset, records: Sequence[Record]) -> pd.DataFrame:
    """Gather the answers to questions, from runs' records and from a table's columns, as participants x questions."""
    answers: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for run in (record.run for record in records if record.run):
        if run.colour_vision:
            answers["colour_vision"][run.participant] = run.colour_vision
        for question, answer in run.answers.items():
            answers[question][run.participant] = answer
    for column in map(str, data.trials):
        if column.startswith(ANSWER):
            firsts = data.trials.groupby("participant")[column].first().dropna()
            answers[column.removeprefix(ANSWER)] |= firsts.map(clean).to_dict()
    return pd.DataFrame(answers, index=pd.Index(data.participants), dtype=object).fillna("")


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Make one table, with one spelling of each column. To save memory this empties `tables`, and uses categories."""
    spelling: dict[str, str] = {}
    for columns in dict.fromkeys(tuple(table.columns) for table in tables):
        for name in columns:
            spelling.setdefault(column_key(name), name)
    for table in tables:
        table.columns = [spelling[column_key(name)] for name in table.columns]
    cells = pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0].reset_index(drop=True)
    tables.clear()
    return pd.DataFrame({name: _compact(column) for name, column in cells.items()}, copy=False)


def _compact(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column)
    if len(distinct) > MOST_DISTINCT_SHARE * len(column):
        return column.copy()
    return pd.Series(pd.Categorical.from_codes(codes, distinct))
