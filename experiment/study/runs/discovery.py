"""Finding everything in a folder that could be a participant's data, wherever it lies.

This looks only at where files are and how they begin. Whose they are is read from their content, in `copies`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ..names import DATA_FOLDER, EXPORT_MARK, EXPORT_RECORD, EXPORT_TABLE, STUDY_FILE, is_hidden, same_folder
from ..new_folders import check_finished, is_unfinished
from .changes import is_change

_RECORD_START = re.compile(rb'\W*format"\s*:\s*\d+\s*,\s*"kind"\s*:')
_RUN_HEADER = re.compile(rb"\W*participant\W+design\W.*onset_utc")
_START_BYTES = 2000


@dataclass(frozen=True)
class StoredFiles:
    """A record, and the CSV file of its trials, which may be missing.

    Attributes
    ----------
    study : the study that they lie in, if any
    in_data : whether they lie directly in a data folder, and not just near one
    """

    record: Path
    trials: Path
    study: Path | None
    in_data: bool


@dataclass(frozen=True)
class LooseTable:
    """A CSV file with no record of its own, which lies in a data folder or begins as a run's file does."""

    path: Path
    study: Path | None
    in_data: bool


@dataclass
class FolderContents:
    """What `survey` found. A file that can be reached by two paths is listed once.

    Attributes
    ----------
    changes : the files of withdrawals and renames
    problems : a message for each place that may hold data, but could not be looked into
    unreachable : those of the places that are folders or links
    """

    studies: list[Path] = field(default_factory=list)
    stored: list[StoredFiles] = field(default_factory=list)
    loose: list[LooseTable] = field(default_factory=list)
    changes: list[Path] = field(default_factory=list)
    exports: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unreachable: list[Path] = field(default_factory=list)


def survey(*folders: Path, allow_bare: bool = False) -> FolderContents:
    """Look through studies, or folders of studies. With `allow_bare`, a data folder will do for a study."""
    found = FolderContents()
    for folder in folders:
        _survey_folder(folder, found, allow_bare)
    # Where one folder lies inside another, a file is met twice. The meeting that has it in a data folder wins.
    stored = {_real_path(files.record): files for files in sorted(found.stored, key=lambda files: files.in_data)}
    loose = {_real_path(table.path): table for table in sorted(found.loose, key=lambda table: table.in_data)}
    found.stored = sorted(stored.values(), key=lambda files: files.record)
    found.loose = list(loose.values())
    return found


def is_export(folder: Path) -> bool:
    return (folder / EXPORT_MARK).exists() and (folder / STUDY_FILE).exists()


def begins_as_record(path: Path) -> bool:
    return bool(_RECORD_START.match(_first_bytes(path)))


def begins_as_run(path: Path) -> bool:
    with suppress(PermissionError):  # A table of results may be open in a spreadsheet.
        return bool(_RUN_HEADER.match(_first_bytes(path)))
    return False


def walk(folder: Path, found: FolderContents, hidden: bool = False, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """List the files in a folder, at any depth, and with `hidden` those in its hidden folders too.

    Links are followed, but never in a circle. An export would count its people twice, so it is only noted in `found`.
    """
    if folder.resolve() in above:
        return
    if above and is_export(folder):
        found.exports.append(folder)
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        found.problems.append(f"Cannot look into {folder}: {error.strerror}. Make it readable, or move it away.")
        found.unreachable.append(folder)
        return
    for entry in entries:
        path = folder / entry.name
        if entry.is_file():
            yield path
        elif entry.is_dir() and (hidden or not is_hidden(path)):
            yield from walk(path, found, hidden, (*above, folder.resolve()))
        elif entry.is_symlink() and not is_hidden(path):
            found.problems.append(f"{path} is a link that leads nowhere. Connect its drive, or remove the link.")
            found.unreachable.append(path)


def _survey_folder(folder: Path, found: FolderContents, allow_bare: bool) -> None:
    if not folder.is_dir():
        raise InputError(f"There is no study folder {folder}. Check the path.")
    check_finished(folder)
    files = list(walk(folder, found))
    studies = _outermost([path.parent for path in files if path.name == STUDY_FILE and not is_unfinished(path.parent)])
    if not studies and not allow_bare:
        raise InputError(f"{folder} is not a study, as it has no {STUDY_FILE}. Give a study folder or a table file.")
    data_folders = {study / DATA_FOLDER for study in studies} or {folder, folder / DATA_FOLDER}
    first_spelling = {study: _add_study(study, found) for study in studies}
    _sort_files(files, first_spelling, data_folders, found)


def _sort_files(files: list[Path], studies: dict[Path, Path], data_folders: set[Path], found: FolderContents) -> None:
    """Sort one folder's files into changes, records with their trials, and loose tables.

    `studies` maps the path of each study in that folder to the spelling that `found` has for it.
    """
    present = set(files)
    tables = {path.with_suffix(""): path for path in files if path.suffix.lower() == ".csv" and not is_hidden(path)}

    def place_of(path: Path) -> tuple[Path | None, bool]:
        study = next((kept for study, kept in studies.items() if path.is_relative_to(study)), None)
        return study, path.parent in data_folders

    for path in files:
        study, in_data = place_of(path)
        _note_stand_in(path, study, in_data, found)
        if is_hidden(path) or path.suffix.lower() != ".json":
            continue
        if is_change(path):
            found.changes.append(path)
        elif path.name == EXPORT_RECORD and path.with_name(STUDY_FILE) in present:
            trials = path.parent / EXPORT_TABLE
            found.stored.append(StoredFiles(path, tables.pop(trials.with_suffix(""), trials), study, True))
        elif in_data or begins_as_record(path):
            trials = tables.pop(path.with_suffix(""), path.with_suffix(".csv"))
            found.stored.append(StoredFiles(path, trials, study, in_data))
    for path in tables.values():
        if path.parent in data_folders or begins_as_run(path):
            found.loose.append(LooseTable(path, *place_of(path)))


def _outermost(studies: list[Path]) -> list[Path]:
    """Studies side by side are one study from several computers. One that lies deeper may be anything."""
    depth = min((len(study.parts) for study in studies), default=0)
    return [study for study in studies if len(study.parts) == depth]


def _add_study(study: Path, found: FolderContents) -> Path:
    """Add a study unless it is there under another spelling of its path, and return the spelling that is kept."""
    for known in found.studies:
        if same_folder(known, study):
            return known
    found.studies.append(study)
    return study


def _note_stand_in(path: Path, study: Path | None, in_data: bool, found: FolderContents) -> None:
    """Notice a file that only stands for data which are somewhere else."""
    if in_data and path.suffix == ".icloud":  # This is all that macOS leaves of a file that it has moved to iCloud.
        found.problems.append(f"{path.with_name(path.stem[1:])} is only in iCloud. Download the study's folder.")
    elif path.suffix.lower() == ".lnk" and not is_hidden(path) and (in_data or study is None):
        found.problems.append(f"{path} is a shortcut, which ibre cannot follow. Use `ibre merge`, or remove it.")


def _real_path(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _first_bytes(path: Path) -> bytes:
    """Without its zero bytes, UTF-16 reads as plain letters."""
    with path.open("rb") as file:
        return file.read(_START_BYTES).replace(b"\0", b"")
