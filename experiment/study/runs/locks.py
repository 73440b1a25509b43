"""Locks that keep two commands from sharing an ID or a file. A crash releases them.

A study has one lock, which is held while IDs are claimed or changed. Each run has its own while it goes on. That is
named by the run's key, so that it gives no ID away.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_path

from ...errors import InputError
from ...files import short_digest

STUDY_LOCK = "study"
STUDY_WAIT_S = 60


def lock_folders(study: Path) -> tuple[Path, Path]:
    """Name the study's own folder of locks, and this computer's, which serves where a network drive refuses locks."""
    digest = short_digest(str(study.resolve()).encode())
    return study / ".locks", user_cache_path("ibre", appauthor=False) / "locks" / digest


def take_lock(study: Path, name: str, seconds: float) -> BaseFileLock:
    """Take a lock and return it. Raises `Timeout` if another command has it for longer than `seconds`."""
    shared, local = lock_folders(study)
    try:
        return _acquire(shared / f"{name}.lock", seconds)
    except Timeout:
        raise
    except OSError:
        return _acquire(local / f"{name}.lock", seconds)


def _acquire(path: Path, seconds: float) -> BaseFileLock:
    # A soft lock would outlive a crash. A server may be stopped by another thread than the one that started it.
    lock = FileLock(path, timeout=seconds, fallback_to_soft=False, thread_local=False)
    lock.acquire()
    return lock


@contextmanager
def study_lock(study: Path) -> Iterator[None]:
    try:
        lock = take_lock(study, STUDY_LOCK, STUDY_WAIT_S)
    except Timeout:
        raise InputError(f"Another ibre command is changing {study}. Try again when it ends.") from None
    try:
        yield
    finally:
        lock.release()


def running_keys(study: Path) -> set[str]:
    """Find the keys of all the runs that are going on now."""
    keys = {path.stem for folder in lock_folders(study) for path in folder.glob("*.lock")} - {STUDY_LOCK}
    return {key for key in keys if _is_held(study, key)}


def is_running(study: Path, key: str) -> bool:
    """Whether the run with this key is going on now. Asking makes no file."""
    has_lock = any((folder / f"{key}.lock").exists() for folder in lock_folders(study))
    return has_lock and _is_held(study, key)


def _is_held(study: Path, name: str) -> bool:
    try:
        take_lock(study, name, 0).release()
    except Timeout:
        return True
    return False
