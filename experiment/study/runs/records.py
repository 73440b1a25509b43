"""The JSON record beside each data file: what the trials in it were, and how they came to be."""

import hashlib
import platform
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from ...design.schema import Design
from ...errors import InputError
from ...files import FORMAT, Strict, read_json, validate, write_whole
from ...tables.tabular import csv_text
from .run import Run

Kind = Literal["person", "pilot", "autopilot", "simulated", "imported"]


class Table(Strict):
    """How to know a table of many people: by a `key` that its copies share, and by the `rows` that it must have."""

    key: str
    rows: int


class Record(Strict):
    """`run` is there for a file of one session, and `table` for simulated or imported people."""

    format: int
    kind: Kind
    about: dict[str, Any] = {}
    notes: tuple[str, ...] = ()
    run: Run | None = None
    table: Table | None = None
    designs: tuple[Design, ...] = Field(min_length=1)

    def with_run(self, **changes: Any) -> "Record":
        assert self.run is not None
        return self.model_copy(update={"run": self.run.model_copy(update=changes)})


def run_key(run: Run) -> str:
    """What every copy of a run shares, and no other run. It does not give the seed away."""
    return hashlib.sha256(f"{run.seed} {run.sittings[0].started} {run.sittings[0].computer}".encode()).hexdigest()[:16]


def read_record(path: Path) -> Record:
    content = read_json(path)
    if "designs" not in content:
        raise InputError(f"{path} is not an ibre record. Move it out of the data folder.")
    return validate(Record, content, path)


def write_record(path: Path, record: Record) -> None:
    record = record.model_copy(update={"format": FORMAT})
    absent = {name for name in ("run", "table") if getattr(record, name) is None}
    write_whole(path, record.model_dump_json(indent=1, exclude=absent) + "\n")


def write_table(
    path: Path,
    record: Record,
    parts: Iterable[pd.DataFrame],
    columns: list[str],
    encoding: str = "utf-8-sig",
    record_path: Path | None = None,
) -> None:
    """Store a table of many people as a new CSV file with its record. A failure leaves neither."""
    file, digest, rows = path.open("x", encoding=encoding, newline=""), hashlib.sha256(), 0
    try:
        with file:
            for index, part in enumerate(parts):
                text = csv_text(part.reindex(columns=columns), header=index == 0)
                file.write(text)
                digest.update(text.encode())
                rows += len(part)
        table = Table(key=digest.hexdigest()[:16], rows=rows)
        write_record(record_path or path.with_suffix(".json"), record.model_copy(update={"table": table}))
    except BaseException:
        path.unlink()
        raise


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@cache
def software() -> dict[str, str]:
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for name in ("ibre", "numpy", "psychopy-lib", "pyglet"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
