"""Reading a study folder, or one trial table, into a `Dataset`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...arguments import several
from ...design.catalogue import Designs, design_names, load_designs
from ...design.schema import Design
from ...errors import InputError
from ...tables.cell_text import clean
from ...tables.cells import filled, located, parse
from ...tables.tabular import respelt
from ...trials.columns import NAMES
from ...trials.dataset import SIMULATED_FROM, Dataset
from ...trials.exclusion import ExclusionRule
from ...trials.sample import DESIGNS
from ..names import DATA_FOLDER, EXPORT_RECORD, EXPORT_TABLE, STUDY_FILE
from ..runs.changes import ChangeHistory, is_change, read_change
from ..runs.copies import table_cells
from ..runs.discovery import FolderContents, LooseTable, StoredFiles, begins_as_record, survey
from ..runs.grouping import Recogniser, group_copies
from ..runs.records import PEOPLE
from ..settings.study_file import read_settings
from .assembly import answers_of, dataset_of
from .members import Roster
from .planned_sample import simulated_plan
from .roll_call import OPTIONAL_KINDS, check_optional_kinds, take_roster
from .served_runs import survey_collected
from .shared_rule import shared_rule

STUDY_DEPTH = 3
"""A study's own tables lie at most this far below its folder, as in ``data/withdrawn``."""


def load_data(source: str | Path | pd.DataFrame, designs: Designs = (), include: Collection[str] = ()) -> Dataset:
    """Read and check the trials of everyone who is in the sample.

    Parameters
    ----------
    source : a study folder, a folder of study folders, or one trial table as a file or a DataFrame. A study's own
        file keeps the study's withdrawals, corrected IDs and exclusion rule.
    designs : limits the data to these. A file defines its design for a bare table, and in a study it stands in
        for the stored design of the same name.
    include : also count runs of these kinds: ``pilot``, ``autopilot``, ``unfinished`` or ``simulated``

    Returns
    -------
    The data. Its `left_out` lists each other run, with the reason, and its `plan` is the study's analysis plan.

    Examples
    --------
    >>> from ibre.experiment import schedule
    >>> load_data(schedule("ibre-basic", participants=2).assign(response="C"))
    Dataset(2 in ibre-basic)
    """
    include = several(include)
    check_optional_kinds(include)
    given, names = _files_and_names(several(designs))
    if isinstance(source, pd.DataFrame):
        return _load_bare_table(respelt(source, NAMES), given, names, include)
    source = Path(source)
    if source.is_dir():
        roster = take_roster(survey_collected(source), include).check()
        return dataset_of(roster, shared_rule(roster), given, names)
    if not source.exists():
        raise InputError(f"There is no study folder or file {source}. Check the path.")
    if source.suffix.lower() == ".toml":
        raise InputError(
            f"{source} holds no trials. Give a study's folder or a trial table. For a design, simulate people first."
        )
    return _load_file(source, given, names, include)


def _files_and_names(designs: Sequence[str | Path | Design]) -> tuple[list[Design], list[str]]:
    """Separate the designs that are given in full from those that are only named."""
    in_full = []
    names = []
    for design in designs:
        if not isinstance(design, str) or design.lower().endswith(".toml"):
            in_full.append(design)
        else:
            names.append(design.lower() if design.lower() in design_names() else design)
    return load_designs(in_full), names


def _load_file(file: Path, given: Sequence[Design], names: Sequence[str], include: Collection[str]) -> Dataset:
    """A file that is asked for by name is analysed whatever its kind, unless its person was withdrawn."""
    study = _study_around(file)
    record = _record_of(file, study)
    if record is None:
        return _load_bare_table(table_cells(file), given, names, include)
    changes = [path for path in file.parent.glob("[!.]*") if is_change(path)]
    if study:
        changes += survey(study).changes
    found = FolderContents(stored=[StoredFiles(record, file, None, in_data=True)], changes=changes)
    roster = take_roster(found, OPTIONAL_KINDS).check()
    roster.members = [member for member in roster.members if member.copies]
    if all(member.why_left_out for member in roster.members):
        raise InputError(f"{file} cannot be analysed ({roster.members[0].why_left_out}).")
    return dataset_of(roster, _rule_for_part(study, roster) if study else ExclusionRule(), given, names)


def _study_around(file: Path) -> Path | None:
    for folder in (file.parent.resolve() / file.name).parents[:STUDY_DEPTH]:
        if (folder / STUDY_FILE).exists():
            return folder
    return None


def _record_of(file: Path, study: Path | None) -> Path | None:
    """Find a table's record: the one beside it, or in a data folder that of the table of which it is a copy."""
    in_data = study is not None and file.parent.resolve() == study / DATA_FOLDER
    beside = file.with_suffix(".json")
    if study and in_data and file.name == Path(EXPORT_TABLE).name and (study / EXPORT_RECORD).is_file():
        return study / EXPORT_RECORD
    has_json = beside.is_file() and file.suffix.lower() == ".csv"
    if has_json and (in_data or begins_as_record(beside)):  # Elsewhere, the JSON file may be another program's.
        return beside
    if study is None or not in_data:
        return None
    found = survey(study)
    recogniser = Recogniser(group_copies(found.stored, []), ChangeHistory(map(read_change, found.changes)))
    copy = recogniser.as_copy(LooseTable(file, study, in_data))
    return copy.files.record if copy else None


def _rule_for_part(study: Path, part: Roster) -> ExclusionRule:
    """Give a study's rule without the IDs of people who are in its other files."""
    names_someone = bool(read_settings(study).exclusion.participants)
    whole = take_roster(survey(study), read_all=True) if names_someone else Roster(FolderContents(studies=[study]))
    rule = shared_rule(whole)
    subjects = {member.subject for member in part.members}
    kept = {}
    for participant, reason in rule.participants.items():
        members = whole.named(participant)
        if not members or any(member.subject in subjects for member in members):
            kept[participant] = reason
    return rule.changed(participants=kept)


def _load_bare_table(
    cells: pd.DataFrame, given: Sequence[Design], names: Sequence[str], include: Collection[str]
) -> Dataset:
    """Read a table that has no record. Runs that were pasted into one still say which are pilots or models."""
    cells = located(cells)
    left_out: list[tuple[str, str]] = []
    if "kind" in cells and "participant" in cells:
        kinds = pd.Series(parse(cells, "kind", lambda cell: clean(cell).casefold()))
        if kinds.isin(("", *PEOPLE)).any():
            is_aside = kinds.isin(set(OPTIONAL_KINDS) - set(include)).to_numpy()
            people = parse(cells.loc[is_aside], "participant", filled)
            left_out = list(dict.fromkeys(zip(people, kinds[is_aside], strict=True)))
            cells = cells.loc[~is_aside]
    data = Dataset.from_table(cells, given)
    data = replace(data, left_out=tuple(left_out), answers=answers_of(data, ()))
    if SIMULATED_FROM in cells.attrs and DESIGNS in cells.attrs:  # The table comes straight from `simulate`.
        as_planned = Dataset.from_table(cells) if given else data
        data = replace(data, plan=simulated_plan(as_planned.records[0]), as_planned=as_planned)
    return data.only([*names, *(design.name for design in given)]) if names or given else data
