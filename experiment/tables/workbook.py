"""Reading an xlsx workbook as comma-separated text, so that it passes the same checks as any other table."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..files import MAX_BYTES
from .cell_text import column_key
from .header import HEADER_WITHIN

MAX_CELLS = 100_000_000
"""The limit on a sheet's filled rows times its filled columns."""


@dataclass(frozen=True)
class Worksheet:
    """The filled cells of one sheet.

    Empty rows and columns take no memory, since one stray cell can stretch a sheet to billions of cells.

    Attributes
    ----------
    name : the name on the sheet's tab
    cells : row number -> column index -> text
    columns : the indices of the columns that count
    """

    name: str
    cells: dict[int, dict[int, str]]
    columns: list[int]

    def row(self, number: int) -> list[str]:
        return [self.cells[number].get(column, "") for column in self.columns]

    def top_rows(self) -> list[list[str]]:
        return [self.row(number) for number in islice(self.cells, HEADER_WITHIN)]

    def as_csv(self) -> str:
        """Write the sheet as text in which every row keeps its number."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        previous = 0
        for number in self.cells:
            text.write("\n" * (number - previous - 1))
            writer.writerow(self.row(number))
            previous = number
        return text.getvalue()


def read_workbook(path: Path, wanted: Sequence[str], fixed_columns: int = 0) -> tuple[str, list[Worksheet]]:
    """Return the sheet of trials as CSV, and the other sheets that are wide enough to hold more trials.

    The sheet of trials is the one whose header has the most `wanted` columns, or else the longest. Empty columns are
    dropped, but for the first `fixed_columns`, which a table without a header knows only by their places.
    """
    sheets = _read_sheets(path, fixed_columns)
    found = {sheet.name: _most_wanted_in_a_row(sheet, wanted) for sheet in sheets}
    chosen = max(sheets, key=lambda sheet: (found[sheet.name], len(sheet.cells)))
    as_good = [name for name, count in found.items() if count == found[chosen.name]]
    if found[chosen.name] and len(as_good) > 1:
        raise InputError(f"{path} has trials on several sheets ({', '.join(as_good)}). Keep one a file.")
    if len(chosen.cells) * len(chosen.columns) > MAX_CELLS:
        raise InputError(f"{path} is past the limit of {MAX_CELLS:,} cells. Delete what is not a part of its table.")
    # A sheet of summaries shares IDs and scores with the trials, but not their width.
    others = [sheet for sheet in sheets if sheet is not chosen and len(sheet.columns) == len(chosen.columns)]
    return chosen.as_csv(), others


def _most_wanted_in_a_row(sheet: Worksheet, wanted: Sequence[str]) -> int:
    keys = set(map(column_key, wanted))
    return max((len(keys.intersection(map(column_key, row))) for row in sheet.top_rows()), default=0)


def _read_sheets(path: Path, fixed_columns: int) -> list[Worksheet]:
    import openpyxl  # slow to import, and most commands never need it

    unreadable = InputError(f"{path} is not a readable xlsx workbook. Open it and save it again, or save it as CSV.")
    sheets = []
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl warns about styles and other features that hold no data
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 10**6} MB.")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets:
                sheet.reset_dimensions()  # pyright: ignore  # or every row is padded to the size that the file claims
                sheets.append(_filled_cells(sheet.title, sheet.iter_rows(values_only=True), fixed_columns))
        except InputError:
            raise
        except Exception:  # openpyxl has no exception of its own for a damaged file, and raises a dozen others
            raise unreadable from None
    if not sheets:
        raise unreadable
    return sheets


def _filled_cells(name: str, rows: Iterable[Sequence[object]], fixed_columns: int) -> Worksheet:
    cells = {}
    columns = set(range(fixed_columns))
    for number, row in enumerate(rows, 1):
        if not row:
            continue
        filled = {column: text for column, value in enumerate(row) if (text := _cell(value)).strip()}
        if filled:
            cells[number] = filled
            columns.update(filled)
    return Worksheet(name, cells, sorted(columns))


def _cell(value: object) -> str:
    if value is None or value == "#N/A":
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
