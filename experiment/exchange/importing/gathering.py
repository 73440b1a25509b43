"""Gathering the rows and columns that a mapping reads, from all its files, into one table of text."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...tables.cell_text import clean, column_key
from ...tables.cells import FILE
from ...tables.raw_table import RawTable
from ...tables.tabular import MAX_ROWS, ROW
from .codes import spelling
from .file_search import FoundFiles, describe_left_out
from .identities import fill_in_ids
from .import_log import ImportLog
from .mapping import ANY, ImportMapping
from .placeholders import fill_template, path_parts, placeholders
from .raw_files import FRAME, read_tables

FileColumns = dict[str, np.ndarray]
"""The cells of one file, by the name that the mapping gives to each column."""

_NOTICED = {"group": "group", "condition": "group", "block": "block"}
"""Columns that are looked at since results depend on them, each with the key of ``[columns]`` that overrules it."""
_MOST_ROWS_BEFORE_TRIALS = 10
_LONGEST_REASON = 40


def gather(files: FoundFiles, mapping: ImportMapping) -> tuple[pd.DataFrame, ImportLog]:
    """Read the mapping's columns, in the rows that pass its filter.

    A column that only some files have is empty in the others. Each template becomes a column of that name.
    """
    log = ImportLog(tables=len(files.tables), files_left_out=files.left_out)
    try:
        parts = _read_parts(files.tables, mapping, log)
    except InputError as error:  # the trials may be in the files that were not read
        raise InputError(" ".join([str(error), *describe_left_out(files.left_out)])) from None
    names = dict.fromkeys(name for part in parts for name in part if name not in (FILE, ROW))
    names |= dict.fromkeys([*mapping.named_columns, *mapping.templates])
    cells = {name: _joined(parts, name) for name in names}
    cells[FILE] = np.concatenate([part[FILE] for part in parts])
    cells[ROW] = np.concatenate([part[ROW] for part in parts])
    return pd.DataFrame(cells, dtype=object, copy=False).astype({ROW: cells[ROW].dtype}), log


def _read_parts(sources: Sequence[Path | pd.DataFrame], mapping: ImportMapping, log: ImportLog) -> list[FileColumns]:
    """Read and filter each source, and check that together they hold trials and every column that is named."""
    named = mapping.named_columns
    templates = mapping.templates
    noticed = [name for name, key in _NOTICED.items() if key not in mapping.columns.model_fields_set]
    noticed = [name for name in noticed if name not in map(column_key, named)]
    filters = {column: _row_filter(values) for column, values in mapping.rows.items()}
    parts = []
    found: set[str] = set()
    headings: set[str] = set()
    trials = 0
    for source, table in zip(sources, read_tables(sources, mapping.header_columns, mapping.names), strict=True):
        if mapping.path and isinstance(source, Path):
            table = _with_path_columns(table, path_parts(mapping.path, source) or {})
        columns = _select_columns(table, named, noticed, templates)
        found.update(columns)
        headings.update(table.header)
        if len(sources) > 1 and _stopped_before_trials(table, columns, mapping):
            log.leave_out_rows(len(table.body), "the file stops before its first trial")
            log.empty_files.append(table.source)
            continue
        _check_essential_columns(table, columns, mapping)
        fill_in_ids(columns, mapping.columns)
        parts.append(_filtered(table, columns, filters, log))
        trials += len(parts[-1][ROW])
        if trials > MAX_ROWS:
            raise InputError(f"The files are past the limit of {MAX_ROWS:,} trials.")
    for name in named:
        if name not in found:
            raise InputError(f"None of the files has a column {name!r}.{_suggest(name, headings)} Check the mapping.")
    if not trials:
        raise _no_trials(log)
    return parts


def _with_path_columns(table: RawTable, parts: dict[str, str]) -> RawTable:
    """Add a column for each part of the file's path, in place of any column of the same name."""
    replaced = set(map(column_key, parts))
    kept = [index for index, name in enumerate(table.header) if column_key(name) not in replaced]
    header = [*(table.header[index] for index in kept), *parts]
    added = [_repeated(text, len(table.body)) for text in parts.values()]
    return RawTable(table.source, header, np.column_stack([table.body[:, kept], *added]), table.rows)


def _select_columns(table: RawTable, named: list[str], noticed: list[str], templates: list[str]) -> FileColumns:
    keys = [column_key(heading) for heading in table.header]
    wanted = [*named, *(name for name in noticed if keys.count(name) == 1)]
    positions = {column_key(name): index for name, index in table.positions(wanted).items()}
    columns = {name: table.body[:, positions[column_key(name)]] for name in wanted if column_key(name) in positions}
    for template in templates:
        if all(name in columns for name in placeholders(template)):
            columns[template] = fill_template(template, columns)
    return columns


def _stopped_before_trials(table: RawTable, columns: FileColumns, mapping: ImportMapping) -> bool:
    """A run that ends during the instructions leaves a few rows, without the columns of trials."""
    of_trials = (*mapping.columns.item, *mapping.cue_columns, *mapping.columns.answers)
    return len(table.body) <= _MOST_ROWS_BEFORE_TRIALS and not any(name in columns for name in of_trials)


def _check_essential_columns(table: RawTable, columns: FileColumns, mapping: ImportMapping) -> None:
    if not table.header:
        raise InputError(f"{table.source} is empty. Check that it is the right file.")
    mapped = mapping.columns
    essential = [mapped.participant, mapped.phase, mapped.trial, mapped.item, mapped.answers]
    essential += [(name,) for name in (*mapping.rows, *mapping.cue_columns)]
    for choices in essential:
        if choices and not any(name in columns for name in choices):
            needed = [name for choice in choices for name in placeholders(choice) or [choice]]
            absent = [name for name in needed if name not in columns]
            raise InputError(
                f"{table.source} has no column {' or '.join(map(repr, absent))}.{_suggest(absent[0], table.header)} "
                "Check the mapping, or leave the file out if it holds no trials."
            )
    if not mapped.participant and table.source.startswith(FRAME):
        raise InputError("A DataFrame has no file name to serve as an ID. Name a participant column in the mapping.")


def _row_filter(values: Sequence[str]) -> Callable[[str], bool]:
    """Make the test of a cell for one line of ``[rows]``."""
    allowed = set(map(spelling, values))

    @cache
    def passes(cell: str) -> bool:
        text = clean(cell)
        return spelling(text) in allowed or (ANY in allowed and text != "")

    return passes


def _filtered(
    table: RawTable, columns: FileColumns, filters: dict[str, Callable[[str], bool]], log: ImportLog
) -> FileColumns:
    """Keep the rows that pass every filter, with their places, and log the others."""
    kept = np.ones(len(table.body), bool)
    for name, passes in filters.items():
        passing = np.fromiter(map(passes, columns[name]), bool, len(kept))
        for cell, count in Counter(columns[name][kept & ~passing]).items():
            log.leave_out_rows(count, f"{name} is {clean(cell)[:_LONGEST_REASON] or 'empty'}")
        kept &= passing
    if not kept.any():
        log.empty_files.append(table.source)
    columns = columns | {FILE: _repeated(table.source, len(kept)), ROW: table.rows}
    return {name: cells[kept] for name, cells in columns.items()}


def _no_trials(log: ImportLog) -> InputError:
    reasons = "; ".join(reason for reason, _ in log.rows_left_out.most_common(5))
    if reasons:
        return InputError(f"No row passes the mapping's [rows]. They are rows where {reasons}.")
    return InputError(f"{log.empty_files[0]} has a header but no trials. Check that it is the right file.")


def _joined(parts: list[FileColumns], name: str) -> np.ndarray:
    """Join one column of all the files, and clean its cells. It is taken out of the parts, to save memory."""
    pieces = [part.pop(name) if name in part else _repeated("", len(part[ROW])) for part in parts]
    codes, texts = pd.factorize(np.concatenate(pieces))
    return np.array([clean(text) for text in texts], object)[codes]


def _repeated(text: str, length: int) -> np.ndarray:
    return np.array([text], object).repeat(length)  # np.full would copy the text for each row


def _suggest(name: str, headings: Iterable[str]) -> str:
    near = get_close_matches(name, list(headings), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""
