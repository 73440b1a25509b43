"""Tables as people save them, read as text; and tables for spreadsheets, written so that text stays text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..files import MAX_BYTES, check_file, decode
from .rows import like_rows, lines_of, split_line, split_plain_rows, split_rows

MAX_ROWS = 5_000_000
HEADER_WITHIN = 50
ROW = "_row"
"""The column that holds each row's number in its file, with its line where the two differ. It is for messages."""

_SEPARATORS = (",", ";", "\t", "|", " ")
_FORMULA = r"'*[=+\-@\t\r]"


@dataclass(frozen=True)
class Grid:
    """A table as its source has it: `body` is rows x columns of text, and `rows` is what `ROW` holds."""

    source: str
    header: list[str]
    body: np.ndarray
    rows: np.ndarray

    def positions(self, names: Iterable[str]) -> dict[str, int]:
        """Where those of `names` stand that the table has. A column may appear twice only with the same cells."""
        wanted = {column_key(name): name for name in names}
        found: dict[str, int] = {}
        for index, heading in enumerate(self.header):
            if name := wanted.get(column_key(heading)):
                first = found.setdefault(name, index)
                if first != index and (self.body[:, first] != self.body[:, index]).any():
                    raise InputError(f"{self.source}: the column {heading!r} appears twice. Keep one.")
        return found


def read_cells(path: Path, required: Sequence[str], raw: bytes | None = None) -> pd.DataFrame:
    """A table that has the `required` columns, with every cell as text. `raw` stands in for the file's bytes."""
    grid = read_grid(path, required, raw, len(required))
    columns = grid.positions([*grid.header, *required])
    table = pd.DataFrame(grid.body[:, list(columns.values())], columns=list(columns), dtype=object, copy=False)
    table[ROW] = grid.rows
    return table


def read_grid(path: Path, names: Sequence[str] = (), raw: bytes | None = None, least: int = 0, hint: str = "") -> Grid:
    """A CSV, TSV, space-separated or xlsx table.

    The header is the first row that has the most of `names`, in any letter case, and it must have `least` of them.
    That also settles the separator, and passes over a title. With no names, it is the first row of full width.
    `hint` ends the message if there is no header.
    """
    check_file(path)
    if path.suffix.lower() == ".xlsx":
        text, spare = _sheets_as_text(path, names)
    else:
        text, spare = decode(path.read_bytes() if raw is None else raw, path, spreadsheet=True), {}
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise InputError(f"{path} is past the limit of {MAX_ROWS:,} rows.")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: zero bytes stand where text should be. Restore it from a backup.")
    lines, ended = lines_of(text), text.endswith(("\n", "\r"))
    top = list(islice(lines, HEADER_WITHIN))
    above, separator = _named_header(top, names, least, path, hint) if names else _widest_header(top, path, hint)
    header = split_line(top[above], separator)
    plain = split_plain_rows(text, separator, header, above + 1)
    body, rows = plain or split_rows(chain(top[above + 1 :], lines), separator, header, above + 1, path, ended)
    titles = [split_line(line, separator) for line in top[:above]]
    for index in like_rows([each if 2 * len(each) > len(header) else [] for each in titles], body):
        raise InputError(f"{path}, row {index + 1}: this row stands above the header. Move the header to the top.")
    for name, sheet in spare.items():
        if like_rows(sheet, body):
            raise InputError(f"{path} seems to have more trials on the sheet {name}. Keep one sheet a file.")
    if not all(header):  # a lone remark in the margin is no row
        kept = (body[:, [bool(name) for name in header]] != "").any(axis=1) | ((body != "").sum(axis=1) > 1)
        body, rows = body[kept], rows[kept]
    return Grid(str(path), [clean(name) for name in header], body, rows)


def clean(cell: object) -> str:
    """A cell as its writer meant it: no padding, and no guard against formulas."""
    text = str(cell).strip()
    return text[1:] if text.startswith("'") and re.match(_FORMULA, text[1:]) else text


@lru_cache(maxsize=4096)
def column_key(name: object) -> str:
    """Columns with the same key are one column: ``RT ms`` is ``rt_ms``."""
    return re.sub(r"\s+", "_", clean(name).casefold())


def respelt(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """The table with those of its columns that match `names` spelt that way."""
    ours = {column_key(name): name for name in names}
    return table.rename(columns=lambda name: ours.get(column_key(name), name))


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell


def csv_text(table: pd.DataFrame, header: bool = True) -> str:
    safe = table.copy()
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            risky = {cell: as_text(cell) for cell in column.unique() if as_text(cell) is not cell}
            safe[name] = column.replace(risky) if risky else column
    return safe.rename(columns=as_text).to_csv(index=False, header=header, lineterminator="\n")


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(as_text(cell) for cell in cells)
    return line.getvalue()


def _named_header(top: list[str], names: Sequence[str], least: int, path: Path, hint: str) -> tuple[int, str]:
    wanted = {column_key(name): name for name in names}
    best, found = (0, ","), set()
    for above, line in enumerate(top):
        folded = "_".join(line.casefold().split())
        if sum(key in folded for key in wanted) > len(found):  # far quicker than splitting every line
            for separator in _SEPARATORS:
                here = wanted.keys() & map(column_key, split_line(line, separator))
                if len(here) == len(wanted):
                    return above, separator
                if len(here) > len(found):
                    best, found = (above, separator), here
    if len(found) < max(least, 1):
        missing = next(name for key, name in wanted.items() if key not in found)
        raise InputError(f"{path} has no column {missing!r}. Its header must hold: {', '.join(names)}. {hint}".strip())
    return best


def _widest_header(top: list[str], path: Path, hint: str) -> tuple[int, str]:
    for separators in (_SEPARATORS[:-1], " "):  # prose has spaces too, so they come last
        split = {each: [split_line(line, each) for line in top] for each in separators}
        widths = {each: np.median([len(row) for row in rows if row] or [0]) for each, rows in split.items()}
        separator = max(widths, key=lambda each: widths[each])
        filled = [sum(map(bool, row)) for row in split[separator]]
        usual = np.median([count for count in filled if count > 1] or [0])
        if widths[separator] >= 3 and usual:  # R leaves the header one cell short
            return next(above for above, count in enumerate(filled) if count >= max(usual - 1, 2)), separator
    raise InputError(f"{path} holds no table of three columns or more. {hint}".strip())


def _sheets_as_text(path: Path, names: Sequence[str]) -> tuple[str, dict[str, list[list[str]]]]:
    """The sheet with the most of `names`, or else the longest; and the top rows of the other sheets."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 10**6} MB.")
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    except (zipfile.BadZipFile, KeyError, ValueError):
        raise InputError(f"{path} is not a readable xlsx workbook. Save it again, or as CSV.") from None
    tops = {str(name): sheet.head(HEADER_WITHIN).map(str).to_numpy().tolist() for name, sheet in sheets.items()}
    wanted = set(map(column_key, names))
    held = {
        name: max((len(wanted & set(map(column_key, row))) for row in top), default=0) for name, top in tops.items()
    }
    chosen = max(sheets, key=lambda name: (held[str(name)], len(sheets[name])))
    if len(found := [name for name in held if held[name] == held[str(chosen)] > 0]) > 1:
        raise InputError(f"{path} has trials on several sheets ({', '.join(found)}). Keep one a file.")
    del tops[str(chosen)]
    # A sheet of summaries shares IDs and scores with the trials, but not their width.
    spare = {name: top for name, top in tops.items() if sheets[name].shape[1] == sheets[chosen].shape[1]}
    return sheets[chosen].to_csv(index=False, header=False), spare
