"""Finding a table's header and separator, and checking that no trial is mistaken for a header or a title."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .cell_text import column_key
from .delimited import resembles_a_row, row_reader, split_line

HEADER_WITHIN = 50
"""The header must be among this many lines at the top of a file."""

_PUNCTUATION = (",", ";", "\t", "|")
_SEPARATORS = (*_PUNCTUATION, " ")
_FEWEST_COLUMNS = 3
_ROWS_COMPARED = 200
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


class HeaderLine(NamedTuple):
    """Where a header is, as an index among the file's lines, and what separates its cells."""

    line: int
    separator: str


class NoHeaderError(InputError):
    """The first row of a table is a trial. `width` is the table's number of columns."""

    def __init__(self, path: Path, header: Sequence[str]) -> None:
        super().__init__(
            f"{path} has no header: its first row ({', '.join(header[:6])}) looks like a trial. To import it, list "
            'its columns in the mapping, as in names = ["id", "phase", "item", "key"].'
        )
        self.width = len(header)


def find_named_header(top: list[str], wanted: Sequence[str], required: int, path: Path, hint: str) -> HeaderLine:
    """Find the first line that has the most of the `wanted` columns. It must have `required` of them, and one."""
    names = {column_key(name): name for name in wanted}
    best = HeaderLine(0, ",")
    found: set[str] = set()
    for index, line in enumerate(top):
        folded = "_".join(line.casefold().split())
        if sum(key in folded for key in names) <= len(found):
            continue  # this test is far quicker than splitting the line
        for separator in _SEPARATORS:
            in_line = names.keys() & map(column_key, split_line(line, separator))
            if len(in_line) == len(names):
                return HeaderLine(index, separator)
            if len(in_line) > len(found):
                best = HeaderLine(index, separator)
                found = in_line
    if len(found) < max(required, 1):
        missing = next(name for key, name in names.items() if key not in found)
        raise InputError(f"{path} has no column {missing!r}. Its header must hold: {', '.join(wanted)}. {hint}".strip())
    return best


def find_unknown_header(top: list[str], path: Path, hint: str) -> HeaderLine:
    """Find the header of a table whose columns are not known: the first full row that could be a list of names."""
    for separators in (_PUNCTUATION, (" ",)):  # prose has spaces too, so they are tried last
        rows = {separator: _rows_by_line(top, separator) for separator in separators}
        widths = {separator: median([*map(len, rows[separator].values())] or [0]) for separator in separators}
        separator = max(separators, key=widths.__getitem__)
        full_rows = _full_rows(rows[separator])
        if widths[separator] >= _FEWEST_COLUMNS and full_rows:
            named = [line for line, row in full_rows.items() if not _lists_types(row)]
            return HeaderLine((named or list(full_rows))[0], separator)
    raise InputError(f"{path} holds no table of three columns or more. {hint}".strip())


def find_separator(top: list[str], width: int, path: Path) -> str:
    """Find the separator of a table that has no header and is said to have `width` columns."""
    widths = {}
    for separator in _SEPARATORS:
        rows = _rows_by_line(top, separator).values()
        widths[separator] = max(map(len, rows), default=width)
        rows_end_in_separator = all(row[width:] == [""] for row in rows)
        if widths[separator] == width or rows_end_in_separator:
            return separator
    found = max(widths[separator] for separator in _PUNCTUATION)
    if found == 1:
        found = widths[" "]
    raise InputError(f"{path} has {found} columns, but names lists {width}. Give each column a name.")


def check_header(header: list[str], body: np.ndarray, wanted: Sequence[str], path: Path) -> None:
    """Refuse a header that is a trial. Most of such a header's cells come again in the columns below them."""
    keys = set(map(column_key, wanted))
    columns = [index for index, name in enumerate(header) if name and (not keys or column_key(name) in keys)]
    repeats = body[:_ROWS_COMPARED, columns] == np.array([header[index] for index in columns], object)
    repeats = repeats[~repeats.all(axis=1)]  # files that were joined end to end may repeat a true header
    comes_again = repeats.any(axis=0).sum() > max(len(columns) / 2, 1)
    if comes_again or all(_NUMBER.fullmatch(name.strip()) for name in header):
        raise NoHeaderError(path, header)


def check_titles(titles: list[list[str]], body: np.ndarray, path: Path) -> None:
    """Refuse trials that stand above the header, as they do after a spreadsheet has sorted it among them."""
    for number, title in enumerate(titles, 1):
        is_wide = 2 * len(title) > body.shape[1]
        if is_wide and resembles_a_row(title, body) and not _has_numbers_for_words(title, body):
            raise InputError(f"{path}, row {number}: this row stands above the header. Move the header to the top.")


def _rows_by_line(top: list[str], separator: str) -> dict[int, list[str]]:
    """Split lines into rows, each under the index of its first line. A quoted cell may hold line breaks."""
    reader = row_reader(iter(top), separator)
    rows = {}
    start = 0
    for row in reader:
        if row:
            rows[start] = row
        start = reader.line_num
    return rows


def _full_rows(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Keep the rows that have about as many filled cells as is usual, which a title has not."""
    filled = {line: sum(map(bool, row)) for line, row in rows.items()}
    usual = median([count for count in filled.values() if count > 1] or [0])
    fewest = max(usual - 1, 2)  # R leaves the header one cell short
    return {line: row for line, row in rows.items() if filled[line] >= fewest}


def _lists_types(row: list[str]) -> bool:
    """Tell whether a row mostly repeats itself, as the lines of types above an E-Prime header do."""
    filled = [cell for cell in row if cell]
    return 2 * len(set(filled)) <= len(filled)


def _has_numbers_for_words(row: list[str], body: np.ndarray) -> bool:
    """Tell whether a row has numbers in several columns where the table has only words. No trial has."""
    misfits = 0
    for cell, column in zip(row, body[:_ROWS_COMPARED].T, strict=False):
        if _NUMBER.fullmatch(cell) and any(column) and not any(map(_NUMBER.fullmatch, column)):
            misfits += 1
    return misfits > 1
