"""Folders of results and saved jobs: which files in them ibre wrote, and whose trials they rest on."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import draft_of, file_digest, read_json, read_text, write_whole
from ..trials.exclusion import normalised_id
from ..validation import FORMAT, Strict, validate
from . import older_formats
from .provenance import key_by_id
from .runs.table_ids import ids_in_file

MANIFEST = "ibre-results.json"
PROGRESS_FOLDER = ".progress"
"""The command keeps its saved jobs here, inside the folder of results."""
JOB_PEOPLE = "people.json"
"""In a folder of saved jobs, this lists the keys of the people whose trials they rest on."""
JOB_KEY_DIGITS = 16
"""A folder of saved jobs is named by so many hexadecimal digits."""
PRIVATE_FOLDER = "private"
LEFT_OUT_TABLE = f"{PRIVATE_FOLDER}/left_out.csv"

_JOB_FOLDER = re.compile("[0-9a-f]" * JOB_KEY_DIGITS)


class WrittenResult(Strict):
    """What one command wrote.

    Attributes
    ----------
    files : the digest of each file, by its path within the folder
    people : the keys of the people whose trials it rests on. Formats 1 and 2 did not store them.
    """

    settings: dict[str, Any] = {}
    software: dict[str, str] = {}
    files: dict[str, str]
    people: tuple[str, ...] | None = None


class Manifest(Strict):
    """What is in a folder of results. `unfinished` are results whose writing began, and may have been stopped."""

    format: int = FORMAT
    commands: dict[str, WrittenResult] = {}
    unfinished: tuple[WrittenResult, ...] = ()

    @property
    def results(self) -> list[WrittenResult]:
        return [*self.commands.values(), *self.unfinished]

    @property
    def lists_people(self) -> bool:
        """Whether every result says whose trials it rests on."""
        return all(result.people is not None for result in self.results)

    def digests(self) -> dict[str, set[str]]:
        """For each file, list the digests that it may have if ibre wrote it and nobody has edited it."""
        digests = defaultdict(set)
        for result in self.results:
            for name, digest in result.files.items():
                digests[name].add(digest)
        return dict(digests)


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest, which is empty if there is none."""
    path = folder / MANIFEST
    if not path.exists():
        return Manifest()
    with suppress(InputError, TypeError):
        manifest = validate(Manifest, older_formats.complete_manifest(read_json(path)), path)
        stays_inside = not any(Path(name).anchor or ".." in Path(name).parts for name in manifest.digests())
        if stays_inside and all(command.isidentifier() for command in manifest.commands):
            return manifest
    raise InputError(f"{path} is damaged, or is from a newer ibre. Choose another folder for the results.")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    content = manifest.model_dump() | {"format": FORMAT}
    write_whole(folder / MANIFEST, json.dumps(content, indent=1, ensure_ascii=False))


def files_resting_on(keys: Collection[str], ids: Collection[str], files: Sequence[Path]) -> list[Path]:
    """Pick, from all a folder's `files`, the unedited results and the saved jobs that hold a person.

    The person is known by their `keys` and `ids`. The files that show whose a result is come last, so that deleting
    them in this order can be stopped and taken up again.
    """
    wanted = {*keys, *map(key_by_id, ids)}
    found = _saved_jobs(wanted, files)
    for folder, manifest in _manifests(files):
        unedited = _unedited(folder, manifest)
        tables = [path for path in unedited if path.suffix == ".csv"]
        if manifest.lists_people:  # Then a table's IDs matter only in the list of those who were left out.
            tables = [path for path in tables if path == folder / LEFT_OUT_TABLE]
        naming = [path for path in tables if _overlap(ids, ids_in_file(path))]
        if any(_rests_on(result, wanted, ids, folder, naming) for result in manifest.results):
            drafts = [draft_of(folder / name) for name in (*manifest.digests(), MANIFEST)]
            found += [*filter(Path.exists, drafts), *(path for path in unedited if path not in naming)]
            found += [*naming, folder / MANIFEST]
        elif folder / LEFT_OUT_TABLE in naming:
            found.append(folder / LEFT_OUT_TABLE)
    return found


def unedited_results(files: Sequence[Path]) -> set[Path]:
    """Pick the results that are as ibre wrote them, and say whose trials they rest on, with their saved jobs."""
    known = {path for path in files if _is_saved_job(path)}
    for folder, manifest in _manifests(files):
        if manifest.lists_people:
            known.update([folder / MANIFEST, *_unedited(folder, manifest)])
    return known


def _manifests(files: Sequence[Path]) -> Iterator[tuple[Path, Manifest]]:
    for path in files:
        if path.name == MANIFEST:
            with suppress(InputError):  # Nothing is known of such a folder, so it is searched like any other.
                yield path.parent, read_manifest(path.parent)


def _unedited(folder: Path, manifest: Manifest) -> list[Path]:
    return [folder / name for name, digests in manifest.digests().items() if file_digest(folder / name) in digests]


def _rests_on(result: WrittenResult, keys: set[str], ids: Collection[str], folder: Path, naming: list[Path]) -> bool:
    """A result of an older format is judged by the IDs in its tables and in its exclusion rule."""
    if result.people is not None:
        return not keys.isdisjoint(result.people)
    is_excluded = _overlap(ids, older_formats.excluded_in_settings(result.settings))
    return is_excluded or any(folder / name in naming for name in result.files)


def _overlap(ids: Collection[str], others: Collection[str]) -> bool:
    return not set(map(normalised_id, ids)).isdisjoint(map(normalised_id, others))


def _is_saved_job(path: Path) -> bool:
    in_job_folder = _JOB_FOLDER.fullmatch(path.parent.name) and path.name.endswith((".json", ".tmp"))
    return bool(in_job_folder) and (path.parent.parent.name == PROGRESS_FOLDER or path.with_name(JOB_PEOPLE).exists())


def _saved_jobs(keys: set[str], files: Sequence[Path]) -> list[Path]:
    by_folder = defaultdict(list)
    for path in filter(_is_saved_job, files):
        by_folder[path.parent].append(path)
    found = []
    for folder, jobs in by_folder.items():
        if _jobs_may_hold(folder, keys):
            found += sorted(jobs, key=lambda path: path.name == JOB_PEOPLE)
    return found


def _jobs_may_hold(folder: Path, keys: set[str]) -> bool:
    """Jobs that list nobody were saved by an earlier release. They may hold anyone, and can no longer be resumed."""
    with suppress(InputError, ValueError):
        return not keys.isdisjoint(json.loads(read_text(folder / JOB_PEOPLE)))
    return True
