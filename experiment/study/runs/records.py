"""The JSON record beside each data file. It says what the trials in that file were, and how they came to be."""

import hashlib
import json
import platform
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BeforeValidator, Field

from ...design.schema import Design
from ...errors import InputError
from ...files import DIGEST_LENGTH, read_json, sync, write_whole
from ...tables.tabular import csv_text
from ...validation import FORMAT, Strict, validate
from ..analysis_plan import AnalysisPlan
from .run import Run

Kind = Literal["person", "pilot", "autopilot", "simulated", "imported"]
PEOPLE = ("person", "imported")
"""The kinds of record that hold real participants."""


def _shared_plan(content: Any) -> Any:
    """Every record of a study holds the same plan, so check it once and keep one copy of it in memory."""
    return _checked_plan(json.dumps(content)) if isinstance(content, dict) else content


@lru_cache(maxsize=8)
def _checked_plan(text: str) -> AnalysisPlan:
    return AnalysisPlan.model_validate(json.loads(text))


class TableIndex(Strict):
    """What a table of many people must hold.

    Attributes
    ----------
    key : what every copy of the table shares
    rows : the number of trials
    people : each ID as it was written, with that person's number of trials. Format 2 did not store this.
    """

    key: str
    rows: int
    people: dict[str, int] = {}


class Record(Strict):
    """The record of one session, which has a `run`, or of simulated or imported people, which has a `table`.

    The record of a real participant who consented also has the study's analysis `plan`, and so has an export's.
    """

    format: int
    kind: Kind
    about: dict[str, Any] = {}
    notes: tuple[str, ...] = ()
    run: Run | None = None
    table: TableIndex | None = None
    designs: tuple[Design, ...] = Field(min_length=1)
    plan: Annotated[AnalysisPlan | None, BeforeValidator(_shared_plan)] = None

    @property
    def session(self) -> Run:
        """The `run`, where the record is known to have one."""
        assert self.run is not None
        return self.run

    def with_run(self, **changes: Any) -> "Record":
        return self.model_copy(update={"run": self.session.model_copy(update=changes)})

    def with_people(self, key: str, people: dict[str, int]) -> "Record":
        """Give the record of a table that has this key, and so many trials for each person."""
        return self.model_copy(update={"table": TableIndex(key=key, rows=sum(people.values()), people=people)})


def read_record(path: Path) -> Record:
    content = read_json(path)
    if "designs" not in content:
        raise InputError(f"{path} is not an ibre record. Move it out of the data folder.")
    return validate(Record, content, path)


def record_text(record: Record) -> str:
    absent = {name for name in ("run", "table", "plan") if getattr(record, name) is None}
    return record.model_copy(update={"format": FORMAT}).model_dump_json(indent=1, exclude=absent) + "\n"


def write_record(path: Path, record: Record) -> None:
    write_whole(path, record_text(record))


def write_table(
    path: Path,
    record: Record,
    parts: Iterable[pd.DataFrame],
    columns: list[str],
    encoding: str = "utf-8-sig",
    record_path: Path | None = None,
) -> None:
    """Store a table of many people as a CSV file with its record, in the draft of a new folder."""
    digest = hashlib.sha256()
    people: Counter[str] = Counter()
    with path.open("x", encoding=encoding, newline="") as file:
        for index, part in enumerate(parts):
            text = csv_text(part.reindex(columns=columns), header=index == 0)
            file.write(text)
            digest.update(text.encode())
            people.update(part["participant"].value_counts(sort=False).to_dict())
        file.flush()
        sync(file.fileno())
    indexed = record.with_people(digest.hexdigest()[:DIGEST_LENGTH], dict(people))
    write_record(record_path or path.with_suffix(".json"), indexed)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@cache
def software() -> dict[str, str]:
    """Give the versions that a record or a result was made with."""
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for name in ("ibre", "numpy", "psychopy-lib", "pyglet"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
