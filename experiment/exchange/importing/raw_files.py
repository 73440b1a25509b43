"""Files and DataFrames as grids of text, whatever their format."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...arguments import several
from ...errors import InputError
from ...files import check_file, read_text
from ...tables.cells import EITHER_WAY
from ...tables.tabular import Grid, clean, read_grid

Source = str | Path | pd.DataFrame
Sources = Source | Iterable[Source]

FRAME = "The DataFrame"
OTHER_FORMATS = "For any other format, read it with pandas and give the DataFrame to ibre.experiment.import_study."
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", *_JSON)
_NOT_READ = ".edat .edat2 .edat3 .emrg .emrg2 .emrg3 .psydat .mat .sav .dta .rds .rda .rdata .xls .ods .parquet .zip"


def find_sources(given: Sources) -> list[Path | pd.DataFrame]:
    """Each file once. Folders and patterns are opened here, since Windows shells leave that to the program."""
    found: dict[object, Path | pd.DataFrame] = {}
    for each in several(given):
        if isinstance(each, pd.DataFrame):
            found[id(each)] = each
        else:
            for file in _files_at(Path(each)):
                found.setdefault(file.resolve(), file)
    if not found:
        raise InputError("There are no files to import. Check the path.")
    return list(found.values())


def grids(sources: Sequence[Path | pd.DataFrame], names: Sequence[str] = ()) -> Iterator[Grid]:
    """One source at a time, to save memory. `names` are columns by which to know a header."""
    for number, source in enumerate(sources, 1):
        if isinstance(source, pd.DataFrame):
            yield _frame_grid(source, FRAME if len(sources) == 1 else f"{FRAME} {number}")
        else:
            yield _file_grid(source, names)


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        tables = (each for each in path.iterdir() if each.suffix.lower() in _TABLES)
        # Systems and spreadsheets leave hidden files beside the real ones.
        return sorted(each for each in tables if not each.name.startswith((".", "~$")))
    if path.exists():
        return [path]
    return sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor)))) or [path]


def _file_grid(path: Path, names: Sequence[str]) -> Grid:
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in _NOT_READ.split():
        raise InputError(f"{path} is in a format that ibre does not read. Export it as a table. {OTHER_FORMATS}")
    with path.open("rb") as file:
        start = file.read(200).replace(b"\0", b"")
    if not path.stat().st_size:
        return Grid(str(path), [], np.empty((0, 0), object), np.empty(0, int))
    if b"*** Header Start ***" in start:
        raise InputError(
            f"{path} is an E-Prime log, which holds frames and not a table. Export a table: open its .edat file in "
            f"E-DataAid, and export it as tab-separated text. {OTHER_FORMATS}"
        )
    if suffix in _JSON or re.match(rb'\W*?\{\s*"', start):  # JATOS names its JSON .txt
        return _json_grid(path)
    return read_grid(path, names, hint=OTHER_FORMATS)


def _json_grid(path: Path) -> Grid:
    """A list of trials, or several lists or trials one after another, as servers store them."""
    text, decoder, records = read_text(path), json.JSONDecoder(), []
    filled, end = re.compile(r"\S"), 0
    try:
        while start := filled.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            records += _records(value, path)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}). Copy it again.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a list of trials. {OTHER_FORMATS}") from None
    header = list(dict.fromkeys(key for record in records for key in record))
    body = np.array([[record.get(key, "") for key in header] for record in records], object)
    rows = np.arange(len(records)) + 1
    return Grid(str(path), [clean(key) for key in header], body.reshape(len(records), len(header)), rows)


def _records(value: Any, path: Path) -> list[dict[str, str]]:
    """The trials in one JSON value. An object that wraps one list of trials lends them its other keys."""

    def trials(each: Any) -> bool:
        return isinstance(each, list) and all(isinstance(entry, dict) for entry in each)

    if trials(value):
        return [_flat(entry) for entry in value]
    if not isinstance(value, dict):
        raise InputError(f"{path} does not hold a list of trials, each with its own keys. {OTHER_FORMATS}")
    lists = [key for key, each in value.items() if each and trials(each)]
    if len(lists) != 1 or "trial_type" in value:  # jsPsych keeps page views and mouse tracks in such lists
        return [_flat(value)]
    outer = _flat({key: each for key, each in value.items() if key != lists[0]})
    return [outer | _flat(entry) for entry in value[lists[0]]]


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Nested keys are joined by a point, as in ``response.Q0``."""
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells |= _flat(value, f"{prefix}{key}.")
        else:
            cells[prefix + key] = value if isinstance(value, str) else _text(value)
    return cells


def _frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    if any(each is not None and each not in frame.columns for each in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    body = np.empty(frame.shape, object)
    for index in range(frame.shape[1]):
        body[:, index] = [_text(cell) for cell in frame.iloc[:, index].tolist()]
    return Grid(name, [clean(each) for each in frame.columns], body, np.arange(len(frame)) + 1)


def _text(value: Any) -> str:
    """A value as a cell. A number is spelt so that its point cannot be taken for grouping."""
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(_text, value))}]"
    if value is None or pd.isna(value):
        return ""
    if isinstance(value, float):
        text = str(value).removesuffix(".0")  # pandas makes IDs and codes floats where a cell is empty
        return f"{text}0" if EITHER_WAY.fullmatch(text) else text
    return str(value)
