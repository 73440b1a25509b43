"""Reading settings files, and writing files so that a power cut leaves them whole."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from charset_normalizer import from_bytes
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from .errors import InputError

FORMAT = 1
"""Version of every file format that ibre stores."""

MAX_BYTES = 500_000_000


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


def check_file(path: Path) -> None:
    """Refuse a path that is not a file, or is too large to be a study's."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def decode(raw: bytes, path: Path, encodings: Sequence[str] = ("utf_8", "utf_16")) -> str:
    match = from_bytes(raw, cp_isolation=list(encodings), threshold=10, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(f"{path} is not readable text. Save it as UTF-8.")
    return str(match)


def read_text(path: Path) -> str:
    check_file(path)
    return decode(path.read_bytes(), path)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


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


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step: after a crash it holds the old content or the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # a new name is durable only once its folder is synced
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
