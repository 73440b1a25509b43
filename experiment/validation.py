"""Checking what a settings file or a record holds, with errors that name the key."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, WrapValidator

from .errors import InputError, proportion_advice

FORMAT = 3
"""The version of every file format that ibre stores. Each earlier one is read too."""


class Strict(BaseModel):
    """The base of everything read from a settings file. Unknown keys and NaN are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def any_case(key: str = "") -> BeforeValidator:
    """Let a keyword be typed in any letter case. The keyword is the value itself, or its `key` if it is a table."""

    def lower(value: Any) -> Any:
        if isinstance(value, dict) and key in value:
            return value | {key: lower(value[key])}
        return value.lower() if isinstance(value, str) else value

    return BeforeValidator(lower)


def _proportion(given: Any, as_number: Callable[[Any], float]) -> float:
    with suppress(ValidationError):
        number = as_number(given)
        if 0 <= number <= 1:
            return number
    raise ValueError(proportion_advice(given))


Proportion = Annotated[float, WrapValidator(_proportion)]

_PLAIN_REASONS = {
    "string_pattern_mismatch": "a name must be filled in, on one line, with no space at either end",
    **dict.fromkeys(("tuple_type", "list_type"), "give a list, in square brackets"),
    **dict.fromkeys(("model_type", "dict_type"), "give keys with their values, as in { key = value }"),
}
"""Our words for those of pydantic's errors whose own words are about Python, and not about the file."""

Schema = TypeVar("Schema", bound=BaseModel)


def validate(schema: type[Schema], content: Mapping[str, Any], where: object) -> Schema:
    """Build `schema` from a file's content, or name the first key that is wrong."""
    version = content.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{where} has format {version}, which is newer than this ibre reads. Upgrade ibre.")
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{where}: {first_mistake(error)}") from None


def first_mistake(error: ValidationError, spelt: Callable[[str], str] = str) -> str:
    """Say which key is wrong, and why. `spelt` gives the name by which the user knows a key."""
    # A misspelt key also leaves the right one missing, and the misspelling is the cause.
    unknown_keys = [mistake for mistake in error.errors() if mistake["type"] == "extra_forbidden"]
    mistake = (unknown_keys or error.errors())[0]
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in mistake["loc"])
    if unknown_keys:
        return f"unknown key {key!r}. Check its spelling and its section."
    if mistake["type"] == "missing":
        return f"the key {key!r} is missing. Add it."
    reason = _PLAIN_REASONS.get(mistake["type"]) or mistake["msg"].removeprefix("Value error, ")
    reason = reason.replace("Input should be", "it must be")
    return f"{spelt(key)}: {reason}." if key else f"{reason}."
