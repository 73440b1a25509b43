"""The import itself: read, translate, check, and only then write."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ...design.catalogue import design_names, design_path
from ...design.schema import Design
from ...files import read_toml
from ...study.folder import new_study
from ...study.runs.records import Record, write_table
from ...tables.cells import FILE
from ...trials.dataset import Dataset
from ...validation import FORMAT, validate
from ...wording import first_few
from .design_files import group_design_file, has_group_designs, load_finished_design
from .feedback import with_feedback
from .file_search import Sources, find_files
from .gathering import gather
from .import_log import ImportLog
from .mapping import ImportMapping
from .ordering import numbered
from .plausibility import check_plausible
from .summary import ImportedDataset
from .translating import translate

_EMPTY_FILES_LISTED = 20


def import_study(
    files: Sources, mapping: str | Path | Mapping[str, Any], out: str | Path | None = None
) -> ImportedDataset:
    """Turn another lab's files into a study. Nothing is written unless every row is read and the result is plausible.

    Parameters
    ----------
    files : one or a list of: a CSV, TSV, space-separated, xlsx or JSON file, a folder of them, a pattern such as
        ``raw/*.csv``, or a pandas DataFrame. They are only read.
    mapping : the TOML file that says what the columns and codes mean, or its keys as a dict. See docs/importing.md.
    out : the study folder to make. Without it, nothing is written.

    Returns
    -------
    An `ImportedDataset`, whose `trials` is the trial table of docs/data.md. Printed or shown in a notebook, it says
    what was understood.

    Examples
    --------
    >>> from ibre.models import simulate
    >>> theirs = simulate("ibre-basic", "exit", participants=5, seed=1)  # stands in for another lab's table
    >>> theirs = theirs[["participant", "phase", "item", "response"]]
    >>> theirs.columns = ["subject", "stage", "stimulus", "answer"]
    >>> columns = {"participant": "subject", "phase": "stage", "item": "stimulus", "response": "answer"}
    >>> data = import_study(theirs, {"design": "ibre-basic", "columns": columns})
    >>> len(data.trials)
    560
    """
    if isinstance(mapping, Mapping):
        where = "The mapping"
        folder = Path()
        keys = mapping
    else:
        where = Path(mapping)
        folder = where.parent
        keys = read_toml(where)
    checked = validate(ImportMapping, keys, where)
    checked.check_finished(where)
    data, log = _read(files, checked, design_path(checked.design, folder), where)

    if checked.watched_phases:
        watched = ", ".join(checked.watched_phases)
        log.notes.append(f"People only watched during {watched}, so it has no responses to analyse.")
    if log.empty_files:
        log.notes.append(f"{len(log.empty_files):,} of the {log.tables:,} imported files held no trials.")
        log.remarks.append(f"The files with no trials: {first_few(log.empty_files, _EMPTY_FILES_LISTED)}.")
    about = {"source": checked.source, "mapping": checked.without_ids()}
    record = Record(format=FORMAT, kind="imported", about=about, notes=tuple(log.notes), designs=tuple(data.designs))
    if out is not None:
        designs = [checked.design] if checked.design.lower() in design_names() else data.designs
        with new_study(Path(out), designs, seed=0) as study:
            write_table(study / "data" / "imported.csv", record, [data.trials], list(data.trials.columns))
    notes = (*data.notes, *log.notes)  # These reach reports, so the remarks, which name people, stay in the log.
    return ImportedDataset(data.trials, data.samples, (record,), notes=notes, log=log)


def checked_dataset(
    conditions: list[tuple[Design, pd.DataFrame]], cells: pd.DataFrame, mapping: ImportMapping, log: ImportLog
) -> Dataset:
    """Add feedback and trial numbers to each design's translated trials, and check them all.

    `cells` are the gathered rows that the trials were translated from.
    """
    tables = []
    for design, trials in conditions:
        trials = with_feedback(trials, cells, mapping, design, log)
        trials = numbered(trials, [phase.name for phase in design.phases], mapping.trials_restart, log)
        tables.append(trials.assign(design=design.name))
    data = Dataset.from_table(pd.concat(tables, ignore_index=True), [design for design, _ in conditions])
    log.remarks = list(dict.fromkeys([*check_plausible(data, mapping.expect_chance), *log.remarks]))
    return data


def _read(files: Sources, mapping: ImportMapping, design_file: Path, where: object) -> tuple[Dataset, ImportLog]:
    """Read the files by one design, or else by a design for each group."""
    design = None
    if design_file.exists() or not has_group_designs(design_file):
        design = load_finished_design(design_file, where)
        mapping.check_against([design], where)
    cells, log = gather(find_files(files, mapping.path), mapping)
    trials = translate(cells, mapping, design, log)
    log.empty_files += sorted(set(cells[FILE].unique()) - set(trials[FILE].unique()))

    if design is None and "group" in trials:
        conditions = []
        for group, rows in trials.groupby("group"):
            conditions.append((load_finished_design(group_design_file(design_file, str(group)), where), rows))
        mapping.check_against([own_design for own_design, _ in conditions], where)
    else:
        conditions = [(design or load_finished_design(design_file, where), trials)]
    return checked_dataset(conditions, cells, mapping, log), log
