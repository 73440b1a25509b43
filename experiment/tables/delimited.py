"""Splitting delimited text into rows of cells, so that no row is lost without a word."""

import csv
import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..files import MAX_BYTES

LONG = 500_000
"""From this many characters, a table is worth the time that pandas's reader takes to start."""

_ROWS_NEARBY = 200
_LINES_COMPARED = 50

csv.field_size_limit(MAX_BYTES)  # a jsPsych cell can hold a whole mouse track


@dataclass
class _ScannedRows:
    """The rows of a file, as the csv module split them.

    Attributes
    ----------
    cells : the cells of all the rows, end to end
    widths, numbers, lines : each row's number of cells, its number in a spreadsheet, and its first line in an editor
    multiline : the indices of the rows that take several lines
    open_quote : the number of the row in which a quote opens and never closes, or 0
    """

    cells: list[str] = field(default_factory=list)
    widths: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    multiline: list[int] = field(default_factory=list)
    open_quote: int = 0

    def labels(self) -> np.ndarray:
        """Return what a message should call each row: its number, with its line where the two differ."""
        if not self.multiline:
            return np.array(self.numbers, int)
        places = zip(self.numbers, self.lines, strict=True)
        return np.array([number if number == line else f"{number} (line {line})" for number, line in places], object)


def lines_of(text: str) -> Iterator[str]:
    """Iterate over lines, with their ends. A StringIO would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def row_reader(lines: Iterator[str], separator: str):  # noqa: ANN201  (the csv module does not name the type)
    """Make a csv reader. If the separator is a space, any run of spaces and tabs counts as one."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split_line(line: str, separator: str) -> list[str]:
    return next(row_reader(iter([line]), separator), [])


def split_rows(
    lines: Iterator[str], separator: str, header: list[str], above: int, path: Path, ended: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Split the lines below a header into rows x columns of text, and give what a message should call each row.

    `above` counts the lines up to and including the header, and `ended` says whether the last line has its end. Empty
    rows and copies of the header are passed over.
    """
    scanned = _scan(lines, separator, header, above)
    labels = scanned.labels()
    if scanned.open_quote:
        label = labels[-1] if len(labels) else scanned.open_quote
        raise InputError(f'{path}, row {label}: a quote (") is never closed. Delete it.')
    widths = np.array(scanned.widths, int)
    body = _padded(scanned.cells, widths, len(header))
    for index in scanned.multiline:
        if _swallows_rows(body, index, separator, len(header)):
            raise InputError(
                f'{path}, row {labels[index]}: a quote (") opens here and closes on a later line, which would make '
                "the rows between them one cell. Delete the stray quotes."
            )
    if not ended and set(scanned.widths[:-1]) == {len(header)} and 1 < widths[-1] < len(header):
        raise InputError(f"{path}, row {labels[-1]}: the file stops in the middle of this row. Copy it again.")
    if set(scanned.widths) == {len(header) + 1}:
        body = _without_unnamed_column(body)
    if body.shape[1] > len(header):
        index = np.argmax(widths > len(header))
        raise InputError(
            f"{path}, row {labels[index]}: there are {widths[index]} cells under a header of {len(header)}. "
            f"Mend that row. A cell that holds {separator!r} needs quotes around it."
        )
    return body, labels


def split_plain_rows(text: str, separator: str, header: list[str], above: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Give what `split_rows` gives, several times as fast, for a long table with no quotes and only full rows.

    Any other table gives None.
    """
    if len(text) < LONG or '"' in text or separator == " ":
        return None
    if "\r" in text and text.count("\r") != text.count("\r\n"):
        return None
    start = 0
    for _ in range(above):
        start = text.find("\n", start) + 1
    count = text.count("\n", start)
    if not text.endswith("\n"):
        count += 1
    if not start or text.count(separator, start) != count * (len(header) - 1):
        return None
    try:
        body = pd.read_csv(
            io.BytesIO(text[start:].encode()),
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).to_numpy()
    except pd.errors.ParserError:
        return None
    first_cells = set(body[:, 0])
    if body.shape != (count, len(header)) or header[0] in first_cells or not all(map(str.strip, first_cells)):
        return None  # there may be empty rows, or copies of the header
    return body, np.arange(count) + above + 1


def resembles_a_row(cells: Sequence[str], body: np.ndarray) -> bool:
    """Tell whether at least two of the `cells` occur in the same columns of `body`."""
    if len(cells) < 2:
        return False
    matches = 0
    for cell, column in zip(cells, body.T, strict=False):
        text = cell.strip().strip('"')
        if text and text in map(str.strip, column):
            matches += 1
    return matches > 1


def _scan(lines: Iterator[str], separator: str, header: list[str], above: int) -> _ScannedRows:
    reader = row_reader(chain(lines, [""]), separator)  # the added line comes back empty unless a quote is open
    scanned = _ScannedRows()
    row = []
    number = last_line = above
    for number, row in enumerate(reader, above + 1):
        first_line = last_line + 1
        last_line = above + reader.line_num
        if row == header or not any(map(str.strip, row)):
            continue
        if last_line > first_line:
            scanned.multiline.append(len(scanned.widths))
        scanned.cells += map(sys.intern, row)  # thousands of files repeat the same cells, so each text is kept once
        scanned.widths.append(len(row))
        scanned.numbers.append(number)
        scanned.lines.append(first_line)
    if row:
        scanned.open_quote = number
    return scanned


def _padded(cells: list[str], widths: np.ndarray, header_width: int) -> np.ndarray:
    """Arrange cells as rows of equal width, and empty the list to save memory.

    One spare column is enough to hold row names. Wider rows are cut, and the caller refuses them.
    """
    width = min(widths.max(initial=header_width), header_width + 1)
    flat = np.array(cells, object)
    cells.clear()
    if (widths == width).all():
        return flat.reshape(len(widths), width)
    body = np.full((len(widths), width), "", object)
    for row, end, count in zip(body, widths.cumsum(), widths, strict=True):
        row[:count] = flat[end - count : end][:width]
    return body


def _without_unnamed_column(body: np.ndarray) -> np.ndarray:
    """Drop the one column that has no heading, if it is plain which that is."""
    if not any(body[:, -1]):  # every row ends in a separator
        return body[:, :-1]
    first = body[:, 0]
    if all(map(str.isdigit, first)) and len(set(first)) == len(first):  # R's row names
        return body[:, 1:]
    return body


def _swallows_rows(body: np.ndarray, index: int, separator: str, width: int) -> bool:
    """Tell whether a cell of several lines, in the row at `index`, holds rows of the table rather than prose."""
    nearby = body[max(index - _ROWS_NEARBY, 0) : index + _ROWS_NEARBY]
    for column, cell in enumerate(body[index]):
        if "\n" not in cell and "\r" not in cell:
            continue
        first, *rest = cell.replace("\r", "\n").split("\n")
        rows = [[""] * column + first.split(separator)]
        rows += [line.split(separator) for line in rest if line]
        sizes = [len(row) for row in rows]
        fits_the_table = set(sizes[:-1]) == {width} and sizes[-1] == column + 1
        if fits_the_table or any(resembles_a_row(row, nearby) for row in rows[:_LINES_COMPARED]):
            return True
    return False
