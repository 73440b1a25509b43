"""Where a study keeps journals, whose each one is, and how one is erased while the server runs.

online/journals/BUNDLE/RUN.jsonl    a run's journal, as it was served or collected from a file
online/journals/BUNDLE/RUN.place    its entry on the board
online/journals/erased/NAME         says that nothing more is to be stored for a run or a participant
"""

import hashlib
import hmac
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...files import patiently, sync, write_whole
from ...validation import FORMAT
from .bundle import ONLINE_FOLDER

RUN_NAME = re.compile("[0-9a-f]{32}")
RECRUITMENT_ID = re.compile("[A-Za-z0-9_-]{1,64}")
JOURNAL_SUFFIX = ".jsonl"
PLACE_SUFFIX = ".place"
LARGEST_JOURNAL = 5_000_000
"""In bytes. JATOS has the same limit."""

ID_PREFIX = "web-"
"""Keeps a spreadsheet from taking an ID such as 12e345 for a number."""
ID_DIGITS = 12


def keyed_hash(key: str, text: str) -> str:
    return hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()


def participant_id(key: str, recruitment_id: str) -> str:
    """Make the ID that a person has in the data. Without the study's key, nobody can tell whose it is."""
    return ID_PREFIX + keyed_hash(key, f"participant {recruitment_id.strip().lower()}")[:ID_DIGITS]


def people_among(participants: Iterable[str]) -> set[str]:
    """Pick out the IDs that `participant_id` made, without the suffix of a later run."""
    matches = (re.match(f"{ID_PREFIX}[0-9a-f]{{{ID_DIGITS}}}", participant) for participant in participants)
    return {match[0] for match in matches if match}


def journals_folder(study: Path) -> Path:
    return study / ONLINE_FOLDER / "journals"


def journal_path(study: Path, bundle: str, run: str) -> Path:
    return journals_folder(study) / bundle / f"{run}{JOURNAL_SUFFIX}"


def served_files(study: Path, suffix: str = JOURNAL_SUFFIX, bundle: str = "*") -> list[Path]:
    """List the journals that a study keeps, or the entries of its boards."""
    paths = journals_folder(study).glob(f"{bundle}/*{suffix}")
    return sorted(path for path in paths if RUN_NAME.fullmatch(path.stem))


def recruitment_id_in(journal: Path) -> str:
    """Read whose a served journal is. Return "" if it is gone, or holds no ID yet."""
    with suppress(FileNotFoundError), journal.open("rb") as file:
        for line in file:
            with suppress(ValueError, LookupError, TypeError):
                return str(json.loads(line)["id"])
    return ""


def append_lines(journal: Path, lines: Iterable[bytes]) -> int:
    """Add lines to a journal, and return the number of bytes added once the whole file is on the disk.

    Each has a newline on both sides, so that what a crash leaves of one line cannot spoil the next.
    """
    if not journal.exists():
        write_whole(journal, b"")  # This also makes the file's name outlast a power cut.
    with journal.open("ab") as file:
        added = file.write(b"".join(b"\n%b\n" % line for line in lines))
        file.flush()
        sync(file.fileno())
    return added


def add_missing_lines(journal: Path, lines: Iterable[bytes]) -> int:
    """Append the lines that a journal lacks. It is not replaced, since a server may be writing to it."""
    present = set(patiently(journal.read_bytes).splitlines()) if journal.exists() else set()
    missing = [line for line in dict.fromkeys(lines) if line and line not in present]
    if not missing:
        return 0
    journal.parent.mkdir(parents=True, exist_ok=True)
    return append_lines(journal, missing)


def erased_folder(study: Path) -> Path:
    return journals_folder(study) / "erased"


def mark_erased(study: Path, name: str) -> None:
    """Have the server store nothing more under this run's name or participant's ID.

    Do this before deleting the journal. The server looks for the mark after each write, so a write that overlaps
    with the deletion is deleted too.
    """
    if not is_marked_erased(study, name):
        erased_folder(study).mkdir(parents=True, exist_ok=True)
        write_whole(erased_folder(study) / name, json.dumps({"format": FORMAT}) + "\n", contested=True)


def is_marked_erased(study: Path, name: str) -> bool:
    return (erased_folder(study) / name).exists()
