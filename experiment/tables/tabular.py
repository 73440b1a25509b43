"""Reading tables as people save them, and writing tables that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ..errors import InputError
from ..files import check_file, decode
from .cell_text import as_text, clean, column_key
from .delimited import lines_of, resembles_a_row, split_line, split_plain_rows, split_rows
from .header import HEADER_WITHIN, check_header, check_titles, find_named_header, find_separator, find_unknown_header
from .raw_table import RawTable
from .workbook import Worksheet, read_workbook

MAX_ROWS = 5_000_000
ROW = "_row"
"""The column that holds each row's number in its file, with its line where the two differ. It is for messages."""
_ROWS_AT_ONCE = 200_000
"""A table is written in parts of this many rows, which bounds memory."""
_ROWS_FOR_A_COMBINATION = 20
"""Neighbouring columns are written as one if there are this many rows for each combination of their cells."""
_PLAIN_DECIMALS = (1e-4, 1e9)
"""Between these sizes, Python and JSON both write a number with no exponent."""
_FLOATS = TypeAdapter(list[float])
_NEEDS_QUOTES = re.compile(r'[,"\n\r]')


def read_cells(path: Path, required: Sequence[str], raw: bytes | None = None) -> pd.DataFrame:
    """Read a table that has the `required` columns, with every cell as text. `raw` stands in for the file's bytes."""
    table = read_table(path, required, required=len(required), raw=raw)
    columns = table.positions([*table.header, *required])
    positions = list(columns.values())
    is_every_column = positions == list(range(table.body.shape[1]))
    body = table.body if is_every_column else table.body[:, positions]  # Picking columns copies them.
    cells = pd.DataFrame(body, columns=list(columns), dtype=object, copy=False)
    cells[ROW] = table.rows
    return cells


def read_table(
    path: Path, wanted: Sequence[str] = (), *, required: int = 0, raw: bytes | None = None, hint: str = ""
) -> RawTable:
    """Read a CSV, TSV, space-separated or xlsx table that has a header.

    Parameters
    ----------
    path : the file
    wanted : columns by which to know the header, in any letter case. The header is the first row that has the most of
        them, which also settles the separator and passes over a title. With none, it is the first row of full width.
    required : how many of the `wanted` columns the header must have
    raw : stands in for the file's bytes
    hint : ends the message if no header is found
    """
    text, other_sheets = _read_text(path, wanted, raw)
    lines = lines_of(text)
    top = list(islice(lines, HEADER_WITHIN))
    if wanted:
        line, separator = find_named_header(top, wanted, required, path, hint)
    else:
        line, separator = find_unknown_header(top, path, hint)
    header = split_line(top[line], separator)
    split = split_plain_rows(text, separator, header, line + 1)
    if split is None:
        split = split_rows(chain(top[line + 1 :], lines), separator, header, line + 1, path, _ends_its_line(text))
    body, rows = split
    if not required:
        check_header(header, body, wanted, path)
    check_titles([split_line(title, separator) for title in top[:line]], body, path)
    _check_other_sheets(other_sheets, body, path)
    if not all(header):
        kept = ~_is_remark_in_margin(header, body)
        body = body[kept]
        rows = rows[kept]
    return RawTable(str(path), [clean(name) for name in header], body, rows)


def read_headerless_table(path: Path, names: Sequence[str]) -> RawTable:
    """Read a table whose first row is a trial. `names` are its columns, from left to right."""
    text, other_sheets = _read_text(path, (), fixed_columns=len(names))
    separator = find_separator(list(islice(lines_of(text), HEADER_WITHIN)), len(names), path)
    body, rows = split_rows(lines_of(text), separator, list(names), 0, path, _ends_its_line(text))
    _check_other_sheets(other_sheets, body, path)
    return RawTable(str(path), list(names), body, rows)


def respelt(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Return the table with each column that matches one of `names` spelt exactly as that name."""
    headings = table.columns.tolist()
    standard = respelt_headings(headings, names)
    return table.copy(deep=False) if standard == headings else table.set_axis(standard, axis=1)


def respelt_headings(headings: Iterable[Any], names: Iterable[str]) -> list[Any]:
    """Spell each heading that matches one of `names` exactly as that name."""
    spellings = {column_key(name): name for name in names}
    return [spellings.get(column_key(heading), heading) for heading in headings]


def csv_text(table: pd.DataFrame, header: bool = True) -> str:
    """Write a table as CSV in which no cell can run as a formula."""
    return "".join(csv_parts(table, header))


def csv_parts(table: pd.DataFrame, header: bool = True) -> Iterator[str]:
    """Give the text of `csv_text` a part at a time, so that a long table's text need never be in memory."""
    if header:
        yield csv_line(table.columns)
    if table.empty:
        return
    for start in range(0, len(table), _ROWS_AT_ONCE):
        yield _csv_rows(table.iloc[start : start + _ROWS_AT_ONCE])


def _csv_rows(table: pd.DataFrame) -> str:
    """Put each distinct cell of a column into text only once, which is several times as fast as `DataFrame.to_csv`."""
    # A row that is one empty cell is quoted, so that it is not read as a blank line.
    empty_cell = '""' if table.shape[1] == 1 else ""
    columns: list[tuple[np.ndarray, np.ndarray]] = []
    for position, (_, column) in enumerate(table.items(), start=1):
        ending = "\n" if position == table.shape[1] else ","
        codes, texts = _distinct_cells(column)
        codes = codes.astype(np.intp) + 1  # a missing value had the code -1, and now gets the first cell
        cells = np.array([(text or empty_cell) + ending for text in ["", *texts]], object)
        if columns and len(columns[-1][1]) * len(cells) * _ROWS_FOR_A_COMBINATION <= len(table):
            codes_before, cells_before = columns.pop()
            codes = codes_before * len(cells) + codes
            cells = np.add.outer(cells_before, cells).ravel()
        columns.append((codes, cells))
    rows = np.column_stack([cells[codes] for codes, cells in columns])
    return "".join(rows.ravel().tolist())


def _distinct_cells(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Give each row's index into a list of the column's cells as CSV text. A missing value has the index -1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return codes, [_quoted(str(as_text(value))) for value in column.cat.categories.tolist()]
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        # To pandas, 1, 1.0 and True are one value. So a column of mixed types is put into text first.
        codes, texts = pd.factorize(column.map(lambda cell: str(as_text(cell)), na_action="ignore"))
        return codes, [_quoted(text) for text in texts.tolist()]
    codes, values = pd.factorize(column)
    if column.dtype == np.float64:
        return codes, _float_texts(np.asarray(values))
    if pd.api.types.is_numeric_dtype(column):
        return codes, np.asarray(values).astype(str).tolist()
    return codes, [_quoted(str(as_text(value))) for value in values.tolist()]


def _float_texts(values: np.ndarray) -> list[str]:
    """Give each number's `repr`. For plain decimals, pydantic's JSON writer gives the same text in far less time."""
    if not len(values):
        return []
    least, most = _PLAIN_DECIMALS
    is_plain = (least <= np.abs(values)) & (np.abs(values) < most)
    texts = _FLOATS.dump_json(np.where(is_plain, values, 0).tolist()).decode().strip("[]").split(",")
    for index, value in zip(np.flatnonzero(~is_plain).tolist(), values[~is_plain].tolist(), strict=True):
        texts[index] = repr(value)
    return texts


def _quoted(text: str) -> str:
    if _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def csv_line(cells: Iterable[object]) -> str:
    """Write one row as `csv_text` would."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(as_text(cell) for cell in cells)
    return line.getvalue()


def _read_text(
    path: Path, wanted: Sequence[str], raw: bytes | None = None, fixed_columns: int = 0
) -> tuple[str, list[Worksheet]]:
    """Read a file as delimited text. A workbook also gives those of its other sheets that could hold trials."""
    check_file(path)
    other_sheets = []
    if path.suffix.lower() == ".xlsx" and (raw is None or raw.startswith(b"PK")):  # a workbook is a zip file
        text, other_sheets = read_workbook(path, wanted, fixed_columns)
    else:
        text = decode(path.read_bytes() if raw is None else raw, path, spreadsheet=True)
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise InputError(f"{path} is past the limit of {MAX_ROWS:,} rows.")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: zero bytes stand where text should be. Restore it from a backup.")
    return text, other_sheets


def _ends_its_line(text: str) -> bool:
    return text.endswith(("\n", "\r"))


def _check_other_sheets(sheets: list[Worksheet], body: np.ndarray, path: Path) -> None:
    for sheet in sheets:
        if any(resembles_a_row(row, body) for row in sheet.top_rows()):
            raise InputError(f"{path} seems to have more trials on the sheet {sheet.name}. Keep one sheet a file.")


def _is_remark_in_margin(header: list[str], body: np.ndarray) -> np.ndarray:
    """Mark the rows whose only filled cell is in a column that has no heading."""
    filled = body != ""
    has_heading = [bool(name) for name in header]
    return ~filled[:, has_heading].any(axis=1) & (filled.sum(axis=1) <= 1)
