"""Everything in a folder that could be a participant's data, wherever it lies."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ..roster.changes import is_change
from ..settings.study_file import STUDY_FILE

EXPORT_MARK = "dataset_description.json"
EXPORT_TABLE = "data/study-ibre_data.csv"
EXPORT_RECORD = "ibre-record.json"
"""It is not beside its table, where Psych-DS would take it for metadata of its own kind."""

_RECORD = re.compile(rb'\W*format"\s*:\s*\d+\s*,\s*"kind"\s*:')
_RUN = re.compile(rb"\W*participant\W+design\W.*onset_utc")
_TAG = re.compile(r"_([0-9a-f]{8})(?![0-9a-z])")


@dataclass(frozen=True)
class Pair:
    """A record and its table. `placed` says that they lie in a study's own data folder, and not just near it."""

    path: Path
    file: Path
    study: Path | None
    placed: bool


@dataclass
class Found:
    """`others` are all the other files, such as backups. `problems` are what ibre could not look into."""

    studies: list[Path] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    changes: list[Path] = field(default_factory=list)
    exports: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def study_of(self, path: Path) -> Path | None:
        return next((study for study in self.studies if path.is_relative_to(study)), None)


def tag_of(path: Path) -> str:
    """The random part of a run's file name, which its backups and renamed copies share."""
    return ["", *_TAG.findall(path.name)][-1]


def is_hidden(path: Path) -> bool:
    """Also true of a spreadsheet's lock files, and of what macOS adds to a zip file."""
    return path.name.startswith((".", "~$", "__MACOSX"))


def survey(*folders: Path, bare: bool = False) -> Found:
    """Look through studies, or folders of studies. With `bare`, a data folder will do for a study."""
    found, pairs = Found(), {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"There is no study folder {folder}. Check the path.")
        files = list(_walk(folder, found))
        studies = _outermost([path.parent for path in files if path.name == STUDY_FILE], folder)
        if not studies and not bare:
            raise InputError(
                f"{folder} is not a study, as it has no {STUDY_FILE}. Give a study folder or a table file."
            )
        found.studies += [study for study in studies if study not in found.studies]
        homes = {study / "data" for study in studies} or {folder, folder / "data"}
        for pair in _pairs(files, homes, found):
            # The same file may be met again, through a link or a second folder.
            real = pair.path.resolve()
            if real not in pairs or pair.placed > pairs[real].placed:
                pairs[real] = pair
    found.pairs = sorted(pairs.values(), key=lambda pair: pair.path)
    return found


def _walk(folder: Path, found: Found, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Follows links, but never in a circle or into an export, which would count its people twice."""
    if folder.resolve() in above:
        return
    if above and (folder / EXPORT_MARK).exists() and (folder / STUDY_FILE).exists():
        found.exports.append(folder)
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        found.problems.append(f"Cannot look into {folder}: {error.strerror}. Make it readable, or move it away.")
        return
    for entry in entries:
        path = folder / entry.name
        if entry.is_file():
            yield path
        elif entry.is_dir() and not is_hidden(path):
            yield from _walk(path, found, (*above, folder.resolve()))
        elif entry.is_symlink() and not is_hidden(path):
            found.problems.append(f"{path} is a link that leads nowhere. Connect its drive, or remove the link.")


def _outermost(studies: list[Path], folder: Path) -> list[Path]:
    """Studies side by side are one study from several computers. One that lies deeper may be anything."""
    depth = min((len(study.parts) for study in studies), default=len(folder.parts))
    return [study for study in studies if len(study.parts) == depth]


def _pairs(files: list[Path], homes: set[Path], found: Found) -> Iterator[Pair]:
    tables = {path.with_suffix(""): path for path in files if path.suffix.lower() == ".csv" and not is_hidden(path)}
    for path in files:
        placed, study = path.parent in homes, found.study_of(path)
        if placed and path.suffix == ".icloud":  # all that macOS leaves of a file that it has moved to iCloud
            found.problems.append(f"{path.with_name(path.stem[1:])} is only in iCloud. Download the study's folder.")
        elif is_hidden(path):
            found.others.append(path)
        elif is_change(path):
            found.changes.append(path)
        elif path.name == EXPORT_RECORD and path.parent == study:
            file = path.parent / EXPORT_TABLE
            yield Pair(path, tables.pop(file.with_suffix(""), file), study, True)
        elif path.suffix.lower() == ".json" and (placed or _starts(path, _RECORD)):
            yield Pair(path, tables.pop(path.with_suffix(""), path.with_suffix(".csv")), study, placed)
        elif path.suffix.lower() == ".lnk" and (placed or study is None):
            found.problems.append(f"{path} is a shortcut, which ibre cannot follow. Use `ibre merge`, or remove it.")
        elif path.suffix.lower() != ".csv":
            found.others.append(path)
    known = {tag_of(path) for path in files if path.suffix.lower() == ".json"}
    for file in tables.values():
        found.others.append(file)
        if file.parent in homes or (tag_of(file) not in ("", *known) and _starts(file, _RUN)):
            found.problems.append(
                f"{file} has no record, {file.with_suffix('.json').name}, beside it. Copy that too, or move the file "
                "out of the study."
            )


def _starts(path: Path, pattern: re.Pattern[bytes]) -> bool:
    with path.open("rb") as file:
        return bool(pattern.match(file.read(2000).replace(b"\0", b"")))
