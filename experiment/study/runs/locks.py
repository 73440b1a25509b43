"""Locks that keep two runs from sharing an ID or a file. A crash releases them."""

import hashlib
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_path

from ...errors import InputError

STUDY = "study"
"""The lock that is held while IDs are claimed or changed. Each run has its own too, named as its files are."""


def _places(folder: Path, name: str) -> tuple[Path, Path]:
    """In the study, and on this computer for a network folder that refuses locks."""
    digest = hashlib.sha256(str(folder.resolve()).encode()).hexdigest()[:16]
    local = user_cache_path("ibre", appauthor=False) / "locks" / digest
    return folder / ".locks" / f"{name}.lock", local / f"{name}.lock"


def _acquire(path: Path, seconds: float) -> BaseFileLock:
    lock = FileLock(path, timeout=seconds, fallback_to_soft=False)  # a soft lock would outlive a crash
    lock.acquire()
    return lock


def take_lock(folder: Path, name: str, seconds: float) -> BaseFileLock:
    """The lock, held. Raises `Timeout` if another has it for longer than `seconds`."""
    shared, local = _places(folder, name)
    try:
        return _acquire(shared, seconds)
    except Timeout:
        raise
    except OSError:
        return _acquire(local, seconds)


class StudyLock:
    """Holds the study's lock through a ``with`` block."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __enter__(self) -> None:
        try:
            self._held = take_lock(self.folder, STUDY, 60)
        except Timeout:
            raise InputError(f"Another ibre command is changing {self.folder}. Try again when it ends.") from None

    def __exit__(self, *_: object) -> None:
        self._held.release()


def is_running(folder: Path, path: Path) -> bool:
    """Whether the run with the record `path` is going on now."""
    if not any(each.exists() for each in _places(folder, path.stem)):
        return False
    try:
        take_lock(folder, path.stem, 0).release()
    except Timeout:
        return True
    return False
