"""Reading a study folder or a trial-table file into a `Dataset`."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...arguments import several
from ...design.catalogue import Designs, design_names, load_designs
from ...design.schema import Design
from ...errors import InputError, unknown
from ...tables.cells import filled, located, parse
from ...tables.tabular import clean, column_key, respelt
from ...trials.columns import NAMES
from ...trials.dataset import Dataset
from ..runs.discovery import EXPORT_RECORD, EXPORT_TABLE, Found, Pair, survey
from ..runs.records import Record, read_record
from ..settings.study_file import STUDY_FILE
from .changes import is_change
from .copies import Copy, table_cells
from .members import OPTIONAL, PEOPLE, Member, Roster, take_roster
from .rules import shared_rule
from .versions import settle_versions

ANSWER = "answer_"
"""A table's column with this before a question's name holds each person's answer to it."""


def load_data(source: str | Path | pd.DataFrame, designs: Designs = (), include: Collection[str] = ()) -> Dataset:
    """Read and check the trials of everyone who is in the sample.

    Parameters
    ----------
    source : a study folder, a folder of study folders, or one trial table as a file or a DataFrame
    designs : limits the data to these. A file defines its design for a bare table, and in a study it stands in
        for the stored design of the same name.
    include : also count runs of these kinds: ``pilot``, ``autopilot``, ``unfinished`` or ``simulated``

    Returns
    -------
    The data. Its `left_out` lists each other run, with the reason.
    """
    designs, include = several(designs), several(include)
    for kind in set(include) - set(OPTIONAL):
        raise unknown("kind of run", kind, OPTIONAL)
    given = load_designs(each for each in designs if not isinstance(each, str) or each.lower().endswith(".toml"))
    names = [each for each in designs if isinstance(each, str) and not each.lower().endswith(".toml")]
    names = [name.lower() if name.lower() in design_names() else name for name in names]
    if isinstance(source, pd.DataFrame):
        return _bare(respelt(source, NAMES), given, names, include)
    source = Path(source)
    if source.is_dir():
        return dataset_of(take_roster(survey(source), include).check(), given, names)
    if not source.exists():
        raise InputError(f"There is no study folder or file {source}. Check the path.")
    if source.suffix.lower() == ".toml":
        raise InputError(
            f"{source} holds no trials. Give a study's folder or a trial table. For a design, simulate people first."
        )
    if found := _with_record(source):
        return dataset_of(_own_roster(found), given, names)
    return _bare(table_cells(source), given, names, include)


def dataset_of(roster: Roster, given: Sequence[Design] = (), names: Sequence[str] = ()) -> Dataset:
    """The trials of those on the roster who count. To save memory, their copies then forget their cells."""
    counted: defaultdict[Copy, list[Member]] = defaultdict(list)
    for member in (each for each in roster.members if not each.reason):
        counted[member.copy].append(member)
    left_out = tuple((member.participant, member.reason) for member in roster.members if member.reason)
    if not counted:
        reasons = sorted({reason.split(":")[0] for _, reason in left_out} & set(OPTIONAL))
        hint = f" To analyse the others, add --include {' --include '.join(reasons)}." if reasons else ""
        raise InputError(f"The study has no finished runs of people yet ({len(left_out)} other runs).{hint}")
    versions = settle_versions([copy.record for copy in counted], given)
    tables, records = [], []
    for copy, members in counted.items():
        record = copy.record.with_run(participant=members[0].participant) if copy.record.run else copy.record
        records.append(record.model_copy(update={"designs": tuple(versions.used[each] for each in record.designs)}))
        renamed = {old.name.casefold(): versions.used[old].name for old in record.designs}
        tables.append(cells_of(members, renamed))
        del copy.cells
    data = Dataset.from_table(_joined(tables), {design.name: design for design in versions.used.values()}.values())
    notes = [*data.notes, *versions.notes, *dict.fromkeys(note for record in records for note in record.notes)]
    notes += [
        f"{folder.name} is an export. It is not pooled with the studies beside it."
        for folder in roster.found.exports
        if not roster.found.study_of(folder)
    ]
    data = replace(data, records=tuple(records), left_out=left_out, notes=tuple(notes), answers=_answers(data, records))
    if roster.found.studies:
        data = replace(data, rule=shared_rule(roster))
    return data.only([*names, *versions.chosen]) if names or given else data


def cells_of(members: Sequence[Member], designs: dict[str, str]) -> pd.DataFrame:
    """The rows of some members of one copy, under their present IDs. `designs` maps folded names to new ones."""
    copy = members[0].copy
    cells, record = copy.cells, copy.record
    if record.run:  # the record knows best, since spreadsheets turn 007 into 7
        design = record.designs[0].name
        known = {"participant": members[0].participant, "design": designs.get(design.casefold(), design)}
        known |= {"kind": record.kind} | ({"group": record.run.condition} if record.run.condition else {})
        return cells.assign(**known)
    present = {member.subject[1]: member.participant for member in members}
    codes, stored = pd.factorize(copy.ids)
    ids = pd.Series(np.array([present.get(each) for each in stored], object)[codes], cells.index, object)
    names = parse(cells, "design", lambda cell: designs.get(cell.casefold(), cell))
    cells = cells.assign(participant=ids, design=names)
    if record.kind != "imported" and "kind" not in cells:
        cells["kind"] = record.kind
    if "watched" not in cells and (phases := record.about.get("mapping", {}).get("watched_phases")):  # format 1
        cells["watched"] = parse(
            cells, "phase", lambda cell: "1" if cell.casefold() in map(str.casefold, phases) else ""
        )
    return cells.loc[ids.notna()] if ids.hasnans else cells


def _answers(data: Dataset, records: Sequence[Record]) -> pd.DataFrame:
    given: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for run in (record.run for record in records if record.run):
        for question, answer in (
            ({"colour_vision": run.colour_vision} if run.colour_vision else {}) | run.answers
        ).items():
            given[question][run.participant] = answer
    for column in (name for name in data.trials if str(name).startswith(ANSWER)):
        firsts = data.trials.groupby("participant")[column].first().dropna()
        given[str(column).removeprefix(ANSWER)] |= firsts.map(clean).to_dict()
    return pd.DataFrame(given, index=pd.Index(data.participants), dtype=object).fillna("")


def _with_record(file: Path) -> Found | None:
    """A table that has its record, with the withdrawals and corrections of the study that it lies in."""
    studies = [each for each in file.absolute().parents[:3] if (each / STUDY_FILE).exists()]
    exported = [each / EXPORT_RECORD for each in studies if each / EXPORT_TABLE == file.absolute()]
    path = next((each for each in (file.with_suffix(".json"), *exported) if each.is_file()), None)
    if path is None or file.suffix.lower() != ".csv":
        return None
    try:
        read_record(path)
    except InputError:
        if studies and file.absolute().parent.name == "data":
            raise
        return None
    folders = {file.parent, *(study / "data" for study in studies)}
    changes = [each for folder in folders for each in folder.glob("[!.]*") if is_change(each)]
    return Found(pairs=[Pair(path, file, None, True)], changes=changes)


def _own_roster(found: Found) -> Roster:
    """A file that is asked for by name is analysed whatever its kind, unless its person was withdrawn."""
    roster = take_roster(found, OPTIONAL).check()
    roster.members = [member for member in roster.members if member.copies]
    if all(member.reason for member in roster.members):
        raise InputError(f"{found.pairs[0].file} cannot be analysed ({roster.members[0].reason}).")
    return roster


def _bare(cells: pd.DataFrame, given: Sequence[Design], names: Sequence[str], include: Collection[str]) -> Dataset:
    """A table with no record. Runs that were pasted into one still say which are pilots or models."""
    cells, left_out = located(cells), {}
    if "kind" in cells and "participant" in cells:
        kinds = pd.Series(parse(cells, "kind", lambda cell: clean(cell).casefold()))
        aside = (kinds.isin(set(OPTIONAL) - set(include)) & kinds.isin(("", *PEOPLE)).any()).to_numpy()
        left_out = dict.fromkeys(zip(parse(cells.loc[aside], "participant", filled), kinds[aside], strict=True))
        cells = cells.loc[~aside]
    data = Dataset.from_table(cells, given)
    data = replace(data, left_out=tuple(left_out), answers=_answers(data, ()))
    return data.only([*names, *(design.name for design in given)]) if names or given else data


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, with one spelling of each column. To save memory it empties `tables`, and holds categories."""
    spelling: dict[str, str] = {}
    for columns in dict.fromkeys(tuple(table.columns) for table in tables):
        for name in columns:
            spelling.setdefault(column_key(name), name)
    for table in tables:
        table.columns = [spelling[column_key(name)] for name in table.columns]
    cells = pd.concat(tables, ignore_index=True)
    tables.clear()
    return pd.DataFrame({name: _compact(column) for name, column in cells.items()}, copy=False)


def _compact(column: pd.Series) -> pd.Series:
    """Categories save nothing in a column such as the onsets, where most cells differ."""
    codes, distinct = pd.factorize(column.to_numpy())
    return column.copy() if len(distinct) > len(column) / 4 else pd.Series(pd.Categorical.from_codes(codes, distinct))
