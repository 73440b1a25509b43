"""Finding the files of an import, and accounting for every file in a folder that is not read."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ...arguments import several
from ...errors import InputError
from ...wording import first_few
from .placeholders import path_parts
from .raw_files import is_table_file

Source = str | Path | pd.DataFrame
Sources = Source | Iterable[Source]

_SYSTEM_FILES = (".DS_Store", "._", "~$", ".~lock.", "Thumbs.db", "desktop.ini")
"""How the names begin of the files that systems and spreadsheets leave in a folder. They hold no data."""
_IN_SUBFOLDER = "in a subfolder"
_FILES_LISTED = 20


@dataclass
class FoundFiles:
    """The files and DataFrames to read, and the reason for each file that is not to be read."""

    tables: list[Path | pd.DataFrame] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def find_files(given: Sources, pattern: str = "") -> FoundFiles:
    """Find each file once, among files, folders and wildcards.

    `pattern` is the mapping's ``path``. With one, the files that match it are read, at any depth. Without one, a
    folder gives only the tables that lie directly in it, since a subfolder may well hold pilots or excluded people.
    """
    tables: dict[object, Path | pd.DataFrame] = {}
    passed_over: dict[Path, str] = {}
    for source in several(given):
        if isinstance(source, pd.DataFrame):
            tables[id(source)] = source
            continue
        for file, reason in _files_at(Path(source), pattern):
            if reason:
                passed_over[file] = reason
            else:
                tables.setdefault(file.resolve(), file)
    left_out = {str(file): reason for file, reason in passed_over.items() if file.resolve() not in tables}
    if not tables:
        raise InputError(" ".join(["There are no files to import. Check the path.", *describe_left_out(left_out)]))
    return FoundFiles(list(tables.values()), left_out)


def describe_left_out(left_out: dict[str, str]) -> list[str]:
    """Name the files that were not read. Each reason and file type has its own sentence, so none hides another."""
    kinds: dict[tuple[str, str], list[str]] = {}
    for file, reason in left_out.items():
        kinds.setdefault((reason, Path(file).suffix.lower()), []).append(file)
    sentences = [f"Not read ({reason}): {first_few(files, _FILES_LISTED)}." for (reason, _), files in kinds.items()]
    if _IN_SUBFOLDER in left_out.values():
        sentences.append('To read subfolders, give the mapping a path, such as path = "*.csv".')
    return sentences


def _files_at(path: Path, pattern: str) -> Iterator[tuple[Path, str]]:
    """Give each file at a path, with the reason not to read it or else "".

    Wildcards are expanded here, since Windows shells leave that to the program.
    """
    matches = [path]
    if not path.exists():
        matches = sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor)))) or [path]
    for match in matches:
        if match.is_dir():
            yield from _files_in(match, pattern, is_subfolder=False)
        elif match.exists():
            yield match, _pattern_mismatch(match, pattern)
        else:
            raise InputError(f"There is no file {match}. Check the path.")


def _files_in(folder: Path, pattern: str, is_subfolder: bool) -> Iterator[tuple[Path, str]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = folder / entry.name
        if entry.name.startswith(_SYSTEM_FILES):
            continue
        if entry.name.startswith("."):
            yield path, "hidden"
        elif entry.is_dir(follow_symlinks=False):
            yield from _files_in(path, pattern, is_subfolder=True)
        elif entry.is_dir():
            yield path, "a link to another folder"
        elif pattern:
            yield path, _pattern_mismatch(path, pattern)
        elif not is_table_file(path):
            yield path, "not a known type of table"
        else:
            yield path, _IN_SUBFOLDER if is_subfolder else ""


def _pattern_mismatch(file: Path, pattern: str) -> str:
    if pattern and path_parts(pattern, file) is None:
        return "does not match the mapping's path"
    return ""
