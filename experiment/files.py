"""Reading text files, and writing files so that a power cut leaves them whole."""

import codecs
import errno
import hashlib
import json
import os
import sys
import time
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

from .errors import InputError
from .toml_advice import advice

MAX_BYTES = 500_000_000
PATIENCE_S = 10
"""How long to wait for a file that another program holds."""
RETRY_S = 0.02
DIGEST_LENGTH = 16
_BYTES_AT_ONCE = 2**20


Result = TypeVar("Result")


def check_file(path: Path) -> None:
    """Refuse a path that is not a file, or is too large to be a study's."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def decode(raw: bytes, path: Path, spreadsheet: object = False) -> str:
    """Read UTF-8, or UTF-16 with its byte-order mark. What a `spreadsheet` saved may also be Windows-1252."""
    encoding = "utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    with suppress(UnicodeDecodeError):
        return raw.decode(encoding)
    if spreadsheet and encoding == "utf-8-sig" and not raw.startswith(codecs.BOM_UTF8):
        with suppress(UnicodeDecodeError):
            return raw.decode("cp1252")
    raise InputError(f"{path} is not readable text. Save it as UTF-8.")


def read_text(path: Path) -> str:
    check_file(path)
    return decode(patiently(path.read_bytes), path)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {advice(text, error)}") from None


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a backup.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a file of ibre's. Move it out of this folder.")
    return content


def short_digest(content: bytes | Iterable[bytes]) -> str:
    """Make a short name that changes whenever the content does. Stored files hold these, so it cannot change."""
    digest = hashlib.sha256()
    for part in _in_parts(content):
        digest.update(part)
    return digest.hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path) -> str:
    """Give the `short_digest` of a file, or "" if there is no such file."""
    if not path.is_file():
        return ""
    with patiently(lambda: path.open("rb")) as file:
        return short_digest(read_parts(file))


def read_parts(file: IO[bytes]) -> Iterator[bytes]:
    """Read an open file from its start, a part at a time."""
    file.seek(0)
    while part := file.read(_BYTES_AT_ONCE):
        yield part


def _in_parts(content: str | bytes | Iterable[bytes]) -> Iterable[bytes]:
    if isinstance(content, str):
        return [content.encode()]
    return [content] if isinstance(content, bytes) else content


def patiently(action: Callable[[], Result]) -> Result:
    """Try again for a while, since on Windows a virus scanner or OneDrive holds each changed file for a moment."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(RETRY_S)
    return action()


def sync(descriptor: int) -> None:
    """Return once what was written is on the disk, or is as near as this file system lets us ask."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # macOS's fsync stops at the drive's cache, but not every drive knows this call.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):
            raise


def draft_of(path: Path) -> Path:
    """Name the hidden file in which `write_whole` prepares the new content of `path`."""
    return path.with_name(f".{path.name}.tmp")


def write_whole(path: Path, content: str | bytes | Iterable[bytes], contested: bool = False) -> None:
    """Replace `path` in one step, so that after a crash it holds either the old content or the new.

    The draft always has the same name, so the next try clears away what a crash left. Only a `contested` file,
    which several processes may write at the same moment, gets a draft for each process. Long content may come in parts.
    """
    draft = draft_of(path)
    if contested:
        draft = draft.with_suffix(f".{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(_in_parts(content))
            file.flush()
            sync(file.fileno())
        patiently(partial(draft.replace, path))
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """A new name is durable only once its folder is synced. Windows and some network folders refuse that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def remove(*paths: Path) -> None:
    """Delete those of the files that exist, in the order given."""
    for path in paths:
        patiently(partial(path.unlink, missing_ok=True))


def remove_if_empty(*folders: Path) -> None:
    """Delete those of the folders that hold nothing, the deepest first."""
    for folder in sorted(set(folders), reverse=True):
        with suppress(OSError):
            folder.rmdir()
