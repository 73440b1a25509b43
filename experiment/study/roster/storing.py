"""Putting a run or a table in its place in a study, under its present ID."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ...files import patiently, write_whole
from ...tables.cells import FILE
from ...tables.tabular import ROW, clean, csv_line
from ..folder import file_name
from ..runs.discovery import tag_of
from ..runs.records import Table, read_record, write_record
from .copies import Copy
from .members import WITHDRAWN, Member


def check_idle(member: Member) -> None:
    if member.running:
        raise InputError(f"{member.participant!r} is being run right now. Wait for the run to end, or stop it.")


def store_run(copy: Copy, participant: str, folder: Path) -> Path:
    """Write a run into `folder`. Its bytes stay as they are unless the ID has changed. Returns the record's path."""
    assert copy.record.run
    path = folder / f"{file_name(participant)}_{tag_of(copy.pair.path) or copy.key[:8]}.json"
    renamed = copy.record.run.participant != participant
    if path.exists() and path.samefile(copy.pair.path) and not renamed:
        return path
    folder.mkdir(parents=True, exist_ok=True)
    # The record goes first: alone, it is only a lesser copy, whereas trials without a record stop an analysis.
    if renamed:
        write_record(path, read_record(copy.pair.path).with_run(participant=participant))
    else:
        write_whole(path, patiently(copy.pair.path.read_bytes))
    if renamed and len(copy.cells):
        write_whole(path.with_suffix(".csv"), _text(copy.cells.assign(participant=participant)))
    elif copy.pair.file.exists():
        write_whole(path.with_suffix(".csv"), patiently(copy.pair.file.read_bytes))
    return path


def store_table(copy: Copy, erased: Collection[str], path: Path, file: Path) -> None:
    """Write a table as the record `path` and the CSV `file`, without the people who were `erased`."""
    kept = copy.cells.loc[~copy.ids.isin(erased)]
    if kept.empty:
        remove(path, file)
        return
    whole = len(kept) == len(copy.cells)
    write_whole(file, patiently(copy.pair.file.read_bytes) if whole else _text(kept))
    rows = (copy.record.table.rows if copy.record.table else len(copy.cells)) - (len(copy.cells) - len(kept))
    write_record(path, copy.record.model_copy(update={"table": Table(key=copy.key, rows=rows)}))


def folder_for(member: Member, study: Path) -> Path:
    """A withdrawn run lies apart, so that a script which reads the data folder passes it by too."""
    return study / "data" / WITHDRAWN if member.reason.startswith(WITHDRAWN) else study / "data"


def remove_but(copies: Collection[Copy], kept: Path) -> None:
    """Remove the files of copies that `kept` has replaced."""
    for copy in copies:
        if copy.pair.path.exists() and not copy.pair.path.samefile(kept):
            remove(copy.pair.file, copy.pair.path)


def remove(*paths: Path) -> None:
    for path in paths:
        patiently(lambda path=path: path.unlink(missing_ok=True))


def _text(cells: pd.DataFrame) -> bytes:
    cells = cells.drop(columns=[FILE, ROW], errors="ignore")
    rows = (csv_line(map(clean, row)) for row in cells.itertuples(index=False))
    return (csv_line(cells.columns) + "".join(rows)).encode("utf-8-sig")
