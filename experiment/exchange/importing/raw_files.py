"""Reading each file or DataFrame of an import as a table of text, whatever its format."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...files import check_file
from ...tables.json_table import read_json_table
from ...tables.raw_table import RawTable
from ...tables.tabular import read_headerless_table, read_table

FRAME = "The DataFrame"
"""What messages call a table that came from no file."""

_USE_PANDAS = "For any other format, read it with pandas and give the DataFrame to ibre.experiment.import_study."
_NO_HEADER = f"If it has no header, list its columns in the mapping's names. {_USE_PANDAS}"
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".txt", ".dat", ".iqdat", ".xlsx", *_JSON)
_BINARY = (
    *(".edat", ".edat2", ".edat3", ".emrg", ".emrg2", ".emrg3", ".psydat"),  # E-Prime and PsychoPy
    *(".mat", ".sav", ".dta", ".rds", ".rda", ".rdata"),  # MATLAB, SPSS, Stata and R
    *(".ods", ".parquet", ".zip"),
)
_EXCEL_SIGNATURES = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")
_JSON_START = re.compile(rb'\W*?\{\s*"')
_BYTES_INSPECTED = 200


def is_table_file(path: Path) -> bool:
    """Tell whether a file is of a type that is read. Many programs write plain text and call it ``.xls``."""
    suffix = path.suffix.lower()
    if suffix == ".xls":
        return not _first_bytes(path).startswith(_EXCEL_SIGNATURES)
    return suffix in _TABLES


def read_tables(
    sources: Sequence[Path | pd.DataFrame], wanted: Sequence[str] = (), names: Sequence[str] = ()
) -> Iterator[RawTable]:
    """Read one source at a time, to save memory.

    `wanted` are columns by which to know a header. `names` are the columns of files that have no header.
    """
    for number, source in enumerate(sources, 1):
        if isinstance(source, pd.DataFrame):
            yield RawTable.from_frame(source, FRAME if len(sources) == 1 else f"{FRAME} {number}")
        else:
            yield _read_file(source, wanted, names)


def _read_file(path: Path, wanted: Sequence[str], names: Sequence[str]) -> RawTable:
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in _BINARY or (suffix == ".xls" and not is_table_file(path)):
        raise InputError(f"{path} is in a format that ibre does not read. Export it as a table. {_USE_PANDAS}")
    start = _first_bytes(path)
    if not start:
        return RawTable(str(path), [], np.empty((0, 0), object), np.empty(0, int))
    start = start.replace(b"\0", b"")  # so that UTF-16 can be searched like ASCII
    if b"*** Header Start ***" in start:
        raise InputError(
            f"{path} is an E-Prime log, which holds frames and not a table. Export a table: open its .edat file in "
            f"E-DataAid, and export it as tab-separated text. {_USE_PANDAS}"
        )
    if suffix in _JSON or _JSON_START.match(start):  # JATOS names its JSON files .txt
        return read_json_table(path, _USE_PANDAS)
    if names:
        return read_headerless_table(path, names)
    return read_table(path, wanted, hint=_NO_HEADER)


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_BYTES_INSPECTED)
