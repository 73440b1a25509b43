"""Finding what an erasure had to leave: exports, and files of the user's own that name the person."""

import json
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ...errors import InputError
from ...files import MAX_BYTES, decode, read_text
from ..names import STUDY_FILE
from ..runs.locks import lock_folders
from ..runs.table_ids import ids_in_file, spreadsheet_form
from ..settings.run_settings import TEMPLATE
from ..stored_results import unedited_results
from .erasure import Erasure
from .planned_sample import stored_plan_files
from .served_runs import online_files

EXPORT = "an export, which has them under another ID if it was made before they withdrew"
HISTORY = "a history of earlier versions of the files"
NAMES_THEM = "names them"
NOT_SEARCHED = "could not be searched"
COMPRESSED = (".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".rds", ".rdata", ".rda", ".mat", ".parquet")
"""Archives and data files whose text cannot be read as it stands. Zip files can."""


def files_that_name(erasure: Erasure) -> dict[Path, str]:
    """Search the folder after an erasure, and give each place that may still hold the person, with the reason."""
    left = dict.fromkeys(erasure.contents.exports, EXPORT)
    left |= dict.fromkeys(erasure.contents.unreachable, NOT_SEARCHED)
    search = _Search(erasure.ids | erasure.online_names, erasure.onsets)
    files = [path for path in erasure.all_files if path.exists()]
    known = _known_to_be_clear(erasure, search) | unedited_results(files)
    environments = [path.parent for path in files if path.name == "pyvenv.cfg"]
    for path in files:
        if path in known or any(path.is_relative_to(folder) for folder in environments):
            continue
        if ".git" in path.parts:
            left[Path(*path.parts[: path.parts.index(".git") + 1])] = HISTORY
        elif reason := search.look_at(path):
            left[path] = reason
    return dict(sorted(left.items()))


def _known_to_be_clear(erasure: Erasure, search: "_Search") -> set[Path]:
    """Pick the files that ibre understands. A short ID, such as 2, would be found in all of them by chance."""
    roster = erasure.roster
    clear = {*roster.changes, *stored_plan_files(roster)}
    for copies in roster.copies.values():
        for copy in copies:
            clear.add(copy.files.trials)
            if copy.record.run or not search.is_in(json.dumps(copy.record.about.get("mapping", {}))):
                clear.add(copy.files.record)
    for study in roster.found.studies:
        own_lines = set(read_text(study / STUDY_FILE).splitlines()) - set(read_text(TEMPLATE).splitlines())
        if not search.is_in("\n".join(line for line in own_lines if "#" in line or '"' in line)):
            clear.add(study / STUDY_FILE)
        clear.update((study / "designs").glob("*.toml"))
        clear.update(online_files(study))
        for folder in lock_folders(study):  # Those that are left are empty, and are named by a run's random key.
            clear.update(folder.glob("*.lock"))
    return clear


class _Search:
    """Looks for a person's IDs as whole words, and for the clock times at which their runs began."""

    def __init__(self, ids: Collection[str], onsets: Collection[str]) -> None:
        self._forms = set(map(spreadsheet_form, ids))
        self._pattern = re.compile("|".join(map(_standing_alone, sorted({*ids, *onsets}))), re.IGNORECASE)

    def is_in(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def look_at(self, path: Path) -> str:
        """Give the reason to list a file, or "" if there is none."""
        try:
            found = self.is_in(path.name) or any(map(self.is_in, _texts_in(path))) or self._has_rows_in(path)
        except (OSError, InputError, RuntimeError, zipfile.BadZipFile):  # A zip with a password raises RuntimeError.
            return NOT_SEARCHED
        if found:
            return NAMES_THEM
        return NOT_SEARCHED if path.suffix.lower() in COMPRESSED else ""

    def _has_rows_in(self, path: Path) -> bool:
        """A spreadsheet may have turned their ID into a plain number."""
        is_table = path.suffix.lower() in (".csv", ".tsv", ".xlsx")
        return is_table and any(spreadsheet_form(participant) in self._forms for participant in ids_in_file(path))


def _standing_alone(word: str) -> str:
    """Make a pattern for a word that is not part of a longer word or number.

    So 002 is found in sub002 and 002_notes, but not in 1002, 0.002 or 12:30:05.002.
    """
    before = r"(?<!\d)(?<!\d[.:])" if word[0].isdigit() else r"(?<![^\W\d_])"
    after = r"(?![.:]?\d)" if word[-1].isdigit() else r"(?![^\W\d_])"
    return before + re.escape(word) + after


def _texts_in(path: Path) -> Iterator[str]:
    """Read a file's text. A zip file, such as a workbook or a Word document, gives the name and text of each part."""
    if not zipfile.is_zipfile(path):
        _check_size(path.stat().st_size)
        yield _as_text(path.read_bytes(), path)
        return
    with zipfile.ZipFile(path) as archive:
        _check_size(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            yield name
            yield _as_text(archive.read(name), path)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError("The file is too large to search.")


def _as_text(raw: bytes, path: Path) -> str:
    with suppress(InputError):
        return decode(raw, path, spreadsheet=True)
    return raw.decode(errors="replace")
