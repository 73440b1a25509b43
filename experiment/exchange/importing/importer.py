"""The import itself: read, translate, check, and only then write."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...design.catalogue import design_names, design_path, load_design
from ...design.schema import Design
from ...errors import InputError
from ...files import FORMAT, read_toml, validate
from ...study.folder import new_study
from ...study.runs.records import Record, write_table
from ...tables.cells import FILE
from ...trials.dataset import Dataset
from .gathering import gather
from .mapping import Rules
from .ordering import numbered
from .plausibility import check_plausible, some
from .raw_files import Sources, find_sources
from .summary import Imported
from .translating import translate


def import_study(files: Sources, mapping: str | Path | Mapping[str, Any], out: str | Path | None = None) -> Imported:
    """Turn another lab's files into a study. Nothing is written unless every row is read and the result is plausible.

    Parameters
    ----------
    files : one or a list of: a CSV, TSV, space-separated, xlsx or JSON file, a folder of them, a pattern such as
        ``raw/*.csv``, or a pandas DataFrame. They are only read.
    mapping : the TOML file that says what the columns and codes mean, or its keys as a dict. See docs/importing.md.
    out : the study folder to make. Without it, nothing is written.

    Returns
    -------
    Imported
        A `Dataset` that, printed or shown in a notebook, says what was understood.
    """
    rules, design = _read_mapping(mapping)
    sources = find_sources(files)
    cells, account = gather(sources, rules)
    table = translate(cells, rules, design, account)
    read = set(cells[FILE].unique())
    del cells
    empty = [*account.empty, *sorted(read - set(table[FILE].unique()))]
    table = numbered(table, [phase.name for phase in design.phases], rules.trials_restart)
    data = Dataset.from_table(table.assign(design=design.name), [design])
    remarks = [*check_plausible(data), *account.notes]

    notes = []  # these stay with the study and may be exported, so they name nobody
    if watched := ", ".join(rules.watched_phases):
        notes.append(f"People only watched during {watched}, so it has no responses to analyse.")
    if empty:
        notes.append(f"{len(empty):,} of the {len(sources):,} imported files held no trials.")
        remarks.append(f"The files with no trials: {some(empty, 20)}.")
    about = {"source": rules.source, "mapping": rules.model_dump(mode="json", exclude_unset=True)}
    record = Record(format=FORMAT, kind="imported", about=about, notes=tuple(notes), designs=(design,))
    if out is not None:
        _store(Path(out), record, data, rules.design if rules.design.lower() in design_names() else design)
    return Imported(data.trials, data.samples, (record,), notes=(*data.notes, *notes, *remarks), account=account)


def _read_mapping(mapping: str | Path | Mapping[str, Any]) -> tuple[Rules, Design]:
    if isinstance(mapping, Mapping):
        where, folder, content = "The mapping", Path(), mapping
    else:
        where, folder, content = mapping, Path(mapping).parent, read_toml(Path(mapping))
    rules = validate(Rules, content, where)
    rules.check_said(where)
    if not (file := design_path(rules.design, folder)).exists():
        raise InputError(f"{where}: there is no design file {file}. Check the path, or draft again to have it written.")
    design = load_design(rules.design, folder)
    rules.check_against(design, where)
    return rules, design


def _store(out: Path, record: Record, data: Dataset, design: str | Design) -> None:
    """A failure leaves nothing that would block the next try."""
    with new_study(out, [design], seed=0) as study:
        write_table(study / "data" / "imported.csv", record, [data.trials], list(data.trials.columns))
