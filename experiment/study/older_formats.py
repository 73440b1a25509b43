"""Everything that is needed only to read files of formats 1 and 2.

Each function takes what an earlier release stored, and supplies the fact that today's format would have held.
"""

import hashlib
import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..design.schema import Design, any_has_bars
from ..files import DIGEST_LENGTH, write_whole
from ..tables.cell_text import clean
from ..tables.cells import parse, whole
from .names import TAG_LENGTH, file_name
from .settings.layers import Layer, layered

# Formats 1 and 2: settings

WITHOUT_READY_SCREEN = {"keyboard": {"ready": ""}}
"""The one setting in which format 2 differs from today's defaults."""
UNACKNOWLEDGED = {"timing": {"acknowledge_ms": 0}}
"""The one setting in which format 1, which had no keys, differs from today's defaults."""


def complete_settings(stored: Any, defaults: Layer) -> Any:
    """Add the later keys to the settings in a record of format 1 or 2."""
    if not isinstance(stored, dict) or "lab" in stored:
        return stored
    if "answering" in stored:
        return layered(defaults, WITHOUT_READY_SCREEN, stored)
    return layered(defaults, UNACKNOWLEDGED, stored)


def published_procedure(design: Design, study_format: int) -> str:
    """Name a design's own procedure. A study of format 1 began before designs had one, and goes on without."""
    return design.procedure if study_format > 1 else ""


def settings_as_begun(own: Layer, first_acknowledge_ms: float) -> Layer:
    """Keep a study of format 1 without acknowledgements, if its first participant had none."""
    if not first_acknowledge_ms:
        return layered(UNACKNOWLEDGED, own)
    return own


def designs_as_begun(designs: Sequence[Design], entries: Sequence[str], already_run: Sequence[Design]) -> list[Design]:
    """Keep a study of format 1 on the built-in designs that its first participants had. Some have changed since.

    `entries` are the study file's names for `designs`. `already_run` are the participants' designs, earliest first.
    """
    built_in = {entry.lower() for entry in entries}
    first = {design.name: design for design in reversed(already_run) if design.name in built_in}
    kept = []
    for design in designs:
        begun = first.get(design.name, design)
        kept.append(design if design.same_experiment(begun) else begun)
    return kept


def adopt_computer_file(path: Path, name: str) -> Path:
    """Copy a calibration to `path` if format 1 kept it under the computer's name, and return the file to read."""
    earlier = path.with_name(f"{file_name(platform.node())}-{name}")
    if path.exists() or not earlier.exists():
        return path
    with suppress(OSError):
        write_whole(path, earlier.read_bytes())
    return path if path.exists() else earlier


# Format 1: trials


def with_later_columns(cells: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Add the columns that a run of format 1 lacks. It always offered every outcome, and waited for a choice."""
    if "offered" in cells:
        return cells
    return cells.assign(offered="+".join(design.outcomes), watched="0", timed_out="0")


def with_watched_column(cells: pd.DataFrame, about: Mapping[str, Any]) -> pd.DataFrame:
    """Mark the watched trials of an import of format 1, which only its mapping named."""
    phases = {name.casefold() for name in about.get("mapping", {}).get("watched_phases") or ()}
    if "watched" in cells or not phases:
        return cells
    return cells.assign(watched=parse(cells, "phase", lambda cell: "1" if cell.casefold() in phases else ""))


def table_key(cells: pd.DataFrame) -> str:
    """Make a key for a table of format 1 from its trials, in any order and letter case.

    Stored withdrawals hold such keys, so this cannot change.
    """
    digest = hashlib.sha256()
    columns = [parse(cells, "trial", whole)]
    for name in ("participant", "item", "response"):
        codes, distinct = pd.factorize(cells[name])
        texts, ranks = np.unique([clean(cell).casefold() for cell in distinct], return_inverse=True)
        digest.update("\n".join(texts).encode())
        columns.append(ranks[codes])
    digest.update(np.array(columns, "<i8")[:, np.lexsort(columns)].tobytes())
    return digest.hexdigest()[:DIGEST_LENGTH]


def simulation_is_whole(cells: pd.DataFrame, designs: Sequence[Design]) -> bool:
    """Check a simulated table of format 1, which kept no count. Every design had as many people, with all trials."""
    rows = Counter(parse(cells, "design", str.casefold))
    people = {rows[design.name.casefold()] / design.length for design in designs}
    return len(people) == 1 and float(people.pop()).is_integer()


def exported_procedure(facts: dict[str, Any], designs: Sequence[Design]) -> dict[str, Any]:
    """Give the `variants` of an export of format 1, which knew one procedure and listed its timings."""
    if "variants" in facts:
        return facts
    if not facts["gap_ms"]:
        return facts | {"variants": []}
    variant = {key: facts[key] for key in ("outcome_names", "feedback_ms", "gap_ms")}
    variant["cues"] = "colours" if any_has_bars(designs) else "words"
    return facts | {"variants": [variant]}


# Formats 1 and 2: locks and results


def is_named_lock(lock: Path, participant: str) -> bool:
    """Whether this is a lock that was named as a run's files are, by the ID and a tag of eight digits."""
    name, _, tag = lock.stem.rpartition("_")
    return name == file_name(participant) and len(tag) == TAG_LENGTH


def complete_manifest(stored: dict[str, Any]) -> dict[str, Any]:
    """Put the unfinished results of a manifest in today's form. They were bare lists of files."""
    if stored.get("format", 1) > 2:
        return stored
    return stored | {"unfinished": [{"files": files} for files in stored.get("unfinished", ())]}


def excluded_in_settings(settings: Mapping[str, Any]) -> list[str]:
    """List the IDs in the exclusion rule that a result kept among its settings."""
    return list(settings.get("exclusion", {}).get("participants", ()))
