"""Splitting delimited text into rows of cells, so that no row is lost without a word."""

import csv
import io
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..files import MAX_BYTES

LONG = 500_000
"""Letters from which a table is worth the start-up of pandas's reader."""

csv.field_size_limit(MAX_BYTES)  # a jsPsych cell can hold a whole mouse track


def lines_of(text: str) -> Iterator[str]:
    """Lines with their ends. A StringIO would take four bytes for each letter."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def split_line(line: str, separator: str) -> list[str]:
    return next(_reader(iter([line]), separator), [])


def split_rows(
    lines: Iterator[str], separator: str, header: list[str], above: int, path: Path, ended: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The lines below a header as rows x columns of text, and what a message should call each row.

    `above` counts the lines up to and with the header, and `ended` says whether the last line has its end. Empty
    rows and copies of the header are passed over.
    """
    reader = _reader(chain(lines, [""]), separator)  # the added line comes back empty unless a quote is open
    cells: list[str] = []
    widths, numbers, starts, broken = [], [], [], []
    row, number, line = [], above, above
    for number, row in enumerate(reader, above + 1):
        start, line = line + 1, above + reader.line_num
        if row != header and any(map(str.strip, row)):
            if line > start:
                broken.append(len(widths))
            cells += map(sys.intern, row)  # thousands of files repeat the same cells, so each text is kept once
            widths.append(len(row))
            numbers.append(number)
            starts.append(start)
    names = np.array(numbers, int)
    if broken:  # a spreadsheet counts rows, and a text editor lines
        names = np.array([n if n == at else f"{n} (line {at})" for n, at in zip(numbers, starts, strict=True)], object)
    if row:
        raise InputError(f'{path}, row {names[-1] if widths else number}: a quote (") is never closed. Delete it.')
    body = _padded(cells, np.array(widths, int), len(header))
    for index in broken:
        if _swallows_rows(body, index, separator, len(header)):
            raise InputError(
                f'{path}, row {names[index]}: a quote (") opens here and closes on a later line, which would make '
                "the rows between them one cell. Delete the stray quotes."
            )
    if not ended and set(widths[:-1]) == {len(header)} and 1 < widths[-1] < len(header):
        raise InputError(f"{path}, row {names[-1]}: the file stops in the middle of this row. Copy it again.")
    if widths and min(widths) == max(widths) == len(header) + 1:
        if not any(body[:, -1]):  # every row ends in a separator
            return body[:, :-1], names
        if all(map(str.isdigit, body[:, 0])) and len(set(body[:, 0])) == len(body):  # R's row names have no heading
            return body[:, 1:], names
    for index in np.flatnonzero(np.array(widths) > len(header)):
        raise InputError(
            f"{path}, row {names[index]}: there are {widths[index]} cells under a header of {len(header)}. "
            f"Mend that row. A cell that holds {separator!r} needs quotes around it."
        )
    return body, names


def split_plain_rows(text: str, separator: str, header: list[str], above: int) -> tuple[np.ndarray, np.ndarray] | None:
    """What `split_rows` gives, several times as fast, for a long table with no quotes and only full rows."""
    if len(text) < LONG or '"' in text or separator == " " or text.count("\r") != text.count("\r\n"):
        return None
    start = 0
    for _ in range(above):
        start = text.find("\n", start) + 1
    count = text.count("\n", start) + (not text.endswith("\n"))
    if not start or text.count(separator, start) != count * (len(header) - 1):
        return None
    options: dict[str, Any] = {"dtype": object, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    try:
        body = pd.read_csv(io.BytesIO(text[start:].encode()), sep=separator, header=None, **options).to_numpy()
    except pd.errors.ParserError:
        return None
    firsts = set(body[:, 0])
    if body.shape != (count, len(header)) or header[0] in firsts or not all(map(str.strip, firsts)):
        return None  # there may be empty rows, or copies of the header
    return body, np.arange(count) + above + 1


def like_rows(candidates: Sequence[Sequence[str]], body: np.ndarray) -> list[int]:
    """Which candidates look like rows of `body`: at least two of their cells occur in the same columns there."""

    def matches(cells: Sequence[str]) -> int:
        texts = (cell.strip().strip('"') for cell in cells)
        return sum(bool(text) and text in map(str.strip, column) for text, column in zip(texts, body.T, strict=False))

    return [index for index, cells in enumerate(candidates) if len(cells) > 1 and matches(cells) > 1]


def _reader(lines: Iterator[str], separator: str):  # noqa: ANN202  (the csv module does not name the type)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _padded(cells: list[str], widths: np.ndarray, least: int) -> np.ndarray:
    """Rows of equal width. One spare column is enough to hold row names, and wider rows are refused."""
    width = min(widths.max(initial=least), least + 1)
    flat = np.array(cells, object)
    cells.clear()
    if (widths == width).all():
        return flat.reshape(len(widths), width)
    body = np.full((len(widths), width), "", object)
    for row, end, count in zip(body, widths.cumsum(), widths, strict=True):
        row[:count] = flat[end - count : end][:width]
    return body


def _swallows_rows(body: np.ndarray, index: int, separator: str, width: int) -> bool:
    """Whether a cell of several lines holds rows of the table, and not prose."""
    nearby = body[max(index - 200, 0) : index + 200]
    for column, cell in enumerate(body[index]):
        if "\n" in cell or "\r" in cell:
            first, *rest = (line.split(separator) for line in cell.replace("\r", "\n").split("\n"))
            lines = [[""] * column + first, *(line for line in rest if line != [""])]
            sizes = [len(line) for line in lines]
            if (sizes[-1] == column + 1 and set(sizes[:-1]) == {width}) or like_rows(lines[:50], nearby):
                return True
    return False
