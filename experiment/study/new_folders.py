"""Filling a new folder so that a command which is stopped, at any moment, can simply be run again.

The files are first written into a hidden draft. A list of them is then saved, they are moved into place, and the
list is deleted. While the list is there, no command takes the folder for a study. The next try removes what is on
the list, and starts afresh.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import draft_of, file_digest, patiently, read_json, remove, remove_if_empty, short_digest, write_whole
from ..validation import FORMAT
from .names import DATA_FOLDER, STUDY_FILE, is_hidden

DRAFT = ".ibre-draft"
UNFINISHED_LIST = ".ibre-unfinished.json"


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Give a draft folder to write into. Its files reach `folder` when the block ends without an error."""
    check_outside_data(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose a new folder.")
    existed = folder.is_dir()
    with _one_command_at_a_time(folder):
        try:
            _undo_unfinished(folder)
            (folder / DRAFT).mkdir(parents=True)
            yield folder / DRAFT
            _move_into_place(folder)
        except BaseException:
            _undo_unfinished(folder)
            if not existed:
                remove_if_empty(folder)
            raise


def is_unfinished(folder: Path) -> bool:
    return (folder / UNFINISHED_LIST).exists()


def check_finished(folder: Path) -> None:
    if is_unfinished(folder):
        raise InputError(f"The command that was making {folder} did not finish. Run it again.")


def is_empty(folder: Path) -> bool:
    """Whether there is nothing at this path that the user would miss."""
    if not folder.exists():
        return True
    return folder.is_dir() and all(is_hidden(path) for path in folder.iterdir())


def check_outside_data(out: Path) -> None:
    """Refuse a place for output that lies among collected data."""
    place = out.resolve()
    for folder in (place, *place.parents):
        if folder.name.lower() == DATA_FOLDER and (folder.parent / STUDY_FILE).exists():
            raise InputError(f"{out} is inside a study's data folder. Choose another place.")


@contextmanager
def _one_command_at_a_time(folder: Path) -> Iterator[None]:
    """Without this, a second command would take the first one's draft for debris, and clear it away."""
    name = short_digest(str(folder.resolve()).encode())
    lock_file = Path(tempfile.gettempdir()) / f"ibre-{name}.lock"
    lock = FileLock(lock_file, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another ibre command is making {folder}. Wait for it to end.") from None
    try:
        yield
    finally:
        try:
            # Deleted after its release, the file could be another command's lock by then. Deleted now, it can only
            # be open in another command, and filelock takes no lock on a deleted file. Windows refuses this step,
            # but there filelock deletes the file itself.
            with suppress(OSError):
                lock_file.unlink()
        finally:
            lock.release()


def _move_into_place(folder: Path) -> None:
    draft = folder / DRAFT
    names = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*"))
    digests = {name: file_digest(draft / name) for name in names if (draft / name).is_file()}
    new_folders = [name for name in names if name not in digests and not (folder / name).exists()]
    write_whole(folder / UNFINISHED_LIST, json.dumps({"format": FORMAT, "files": digests, "folders": new_folders}))
    for name in new_folders:
        (folder / name).mkdir()
    for name in digests:
        patiently(partial((draft / name).replace, folder / name))
    shutil.rmtree(draft)
    remove(folder / UNFINISHED_LIST)


def _undo_unfinished(folder: Path) -> None:
    """Remove what a stopped command left. A file that someone has edited since is kept."""
    if is_unfinished(folder):
        listed = read_json(folder / UNFINISHED_LIST)
        for name, digest in listed["files"].items():
            if file_digest(folder / name) == digest:
                remove(folder / name)
        remove_if_empty(*(folder / name for name in listed["folders"]))
    shutil.rmtree(folder / DRAFT, ignore_errors=True)
    if folder.is_dir():
        remove(draft_of(folder / UNFINISHED_LIST), folder / UNFINISHED_LIST)
