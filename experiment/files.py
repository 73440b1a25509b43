"""Reading settings files, and writing files so that a power cut leaves them whole."""

import codecs
import errno
import json
import os
import shutil
import sys
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from .errors import InputError
from .toml_advice import advice

FORMAT = 3
"""Version of every file format that ibre stores. Each earlier one is read too."""

MAX_BYTES = 500_000_000
PATIENCE_S = 10
"""How long to wait for a file that another program holds."""


class Strict(BaseModel):
    """Base of everything read from a settings file: unknown keys and NaN are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def any_case(key: str = "") -> BeforeValidator:
    """Lets a keyword be typed in any letter case: the value itself, or its `key` if it is a table."""

    def lower(value: Any) -> Any:
        if isinstance(value, dict) and key in value:
            return value | {key: lower(value[key])}
        return value.lower() if isinstance(value, str) else value

    return BeforeValidator(lower)


Schema = TypeVar("Schema", bound=BaseModel)
Result = TypeVar("Result")


def check_file(path: Path) -> None:
    """Refuse a path that is not a file, or is too large to be a study's."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def decode(raw: bytes, path: Path, spreadsheet: object = False) -> str:
    """UTF-8, or UTF-16 with its byte-order mark. What a `spreadsheet` saved may also be Windows-1252."""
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


def validate(schema: type[Schema], content: Mapping[str, Any], where: object) -> Schema:
    """Build `schema` from a file's content, or name the first key that is wrong."""
    version = content.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{where} has format {version}, which is newer than this ibre reads. Upgrade ibre.")
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        raise InputError(f"{where}: unknown key {key!r}. Check its spelling and its section.")
    if problem["type"] == "missing":
        raise InputError(f"{where}: the key {key!r} is missing. Add it.")
    reason = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_pattern_mismatch":
        reason = "a name must be filled in, on one line, with no space at either end"
    raise InputError(f"{where}: {key + ': ' if key else ''}{reason}.")


def patiently(action: Callable[[], Result]) -> Result:
    """Try again for a while: on Windows, a virus scanner or OneDrive holds each changed file for a moment."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def sync(descriptor: int) -> None:
    """Return once what was written is on the disk, or is as near as this file system lets us ask."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # macOS's fsync stops at the drive's cache, but not every drive knows this
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):
            raise


def write_whole(path: Path, content: str | bytes, contested: bool = False) -> None:
    """Replace `path` in one step: after a crash it holds the old content or the new.

    The draft always has the same name, so the next try clears away what a crash left. Only a `contested` file,
    which several processes may write at the same moment, gets a draft for each process.
    """
    process = f".{os.getpid()}" if contested else ""
    draft = path.with_name(f".{path.name}{process}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            sync(file.fileno())
        patiently(lambda: draft.replace(path))
    finally:
        with suppress(OSError):
            draft.unlink()
    # A new name is durable only once its folder is synced. Windows and some network folders refuse that.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            sync(folder)
        finally:
            os.close(folder)


@contextmanager
def new_folder(folder: Path) -> Iterator[None]:
    """Make a folder if need be. If filling it fails or is interrupted, take away what was added to it."""
    before = set(folder.iterdir()) if folder.is_dir() else None
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        for path in [folder] if before is None else set(folder.iterdir()) - before:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()
        raise
