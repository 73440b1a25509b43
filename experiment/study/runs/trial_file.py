"""The CSV file of one run's trials, which a crash may have cut short and a spreadsheet may have saved again."""

import csv
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ...design.schema import Design
from ...files import patiently
from ...tables.cell_text import clean
from ...tables.cells import FILE, parse, whole
from ...tables.tabular import ROW, csv_line, read_cells, respelt
from ...trials.columns import NAMES
from .course import Course

NEEDED_COLUMNS = ("phase", "trial", "item", "response")
"""The record supplies the participant and the design."""
OUR_START = "participant,design,phase,block,trial".encode("utf-8-sig")
"""How a run's file begins in every format, until a spreadsheet saves it."""


def header_line(columns: Sequence[str]) -> bytes:
    """Write a header with a byte-order mark, without which Excel garbles names in other scripts."""
    return csv_line(columns).encode("utf-8-sig")


def cells_as_csv(cells: pd.DataFrame) -> bytes:
    """Write cells that were read from a run or a table back in ibre's own form."""
    cells = cells.drop(columns=[FILE, ROW], errors="ignore")
    lines = (csv_line(map(clean, row)) for row in cells.itertuples(index=False))
    return header_line(list(cells.columns)) + "".join(lines).encode()


def saved_trials(file: Path) -> pd.DataFrame:
    """Read the cells of a run's whole lines. A last line that a crash cut short is not a trial."""
    raw = _whole_lines(patiently(file.read_bytes)) if file.exists() else b""
    if not raw:
        return pd.DataFrame(columns=["participant", *NEEDED_COLUMNS, FILE])
    return respelt(read_cells(file, NEEDED_COLUMNS, raw), NAMES).assign(**{FILE: str(file)})


def _whole_lines(raw: bytes) -> bytes:
    """Drop what a crash left of a last line. A file that a spreadsheet has saved is returned as it is."""
    if OUR_START.startswith(raw.rstrip(b"\0")):  # The crash came before the header was written.
        return b""
    has_old_mac_line_ends = b"\r" in raw and b"\n" not in raw
    if not raw.startswith(OUR_START) or has_old_mac_line_ends:
        return raw
    header = raw.partition(b"\n")[0]
    ends_in_feedback = header.rstrip().endswith(b"feedback_s")
    if ends_in_feedback:  # That cell is not synced, so a power cut can leave zeros in its place.
        raw = raw.rstrip(b"\0")
    before, newline, last_line = raw.rpartition(b"\n")
    if not newline:
        return b""
    # A line is open during its feedback, and an editor may drop the last newline. The line is whole if it has
    # every cell. Only the time of the feedback can be an empty last cell.
    cells = next(csv.reader([last_line.decode(errors="replace").replace("\0", "")]), [])
    has_every_cell = len(cells) > header.count(b",") and (ends_in_feedback or cells[-1] != "")
    is_whole = has_every_cell and b"\0" not in last_line
    return raw if is_whole else before + b"\n"


def in_trial_order(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.iloc[parse(cells, "trial", whole).argsort()]


def course_of(design: Design, cells: pd.DataFrame) -> Course:
    """Follow a run's saved trials through its plan."""
    answers = in_trial_order(cells).reindex(columns=["correct", "response"], fill_value="")
    return Course(design, ((clean(correct), clean(response)) for correct, response in answers.itertuples(index=False)))


def is_finished(design: Design, cells: pd.DataFrame) -> bool:
    """Whether a run's saved trials are all that it was to have."""
    if design.has_criterion:
        return course_of(design, cells).finished
    return len(cells) >= design.length


def progress_in_words(design: Design, trials: int) -> str:
    if design.has_criterion:
        return f"{trials} of at most {design.length} trials"
    return f"{trials} of {design.length} trials"
