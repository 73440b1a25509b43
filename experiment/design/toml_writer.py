"""Writes a design as a TOML file that is laid out like the built-in ones, with one item to a line."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, InlineTable, Table

LINE_LENGTH = 100
"""A list that is longer than this many characters gets a line for each entry."""
LARGEST_EXACT_INTEGER = 2**53
"""Whole numbers below this are written without a decimal point."""


def design_toml(content: Mapping[str, Any]) -> str:
    """Return the text of a design file. `content` holds the design's keys as JSON data."""
    keys = dict(content)
    display = keys.pop("display")
    phases = keys.pop("phases")
    analyses = {key: keys.pop(key) for key in ("comparisons", "anovas") if key in keys}

    document = tomlkit.document()
    for key, value in keys.items():
        document[key] = _value(value)
    document["display"] = _section(display)
    document["phases"] = _sections(phases)
    for key, planned in analyses.items():
        document[key] = _sections([_analysis(analysis) for analysis in planned])
    return document.as_string()


def _analysis(content: Mapping[str, Any]) -> dict[str, Any]:
    name_first = {"name": content["name"], **content}
    return _unwrap_single_names(name_first)


def _unwrap_single_names(value: Any) -> Any:
    """Write a list of one name as that name, which a comparison or an ANOVA allows."""
    if isinstance(value, dict):
        return {key: _unwrap_single_names(entry) for key, entry in value.items()}
    if isinstance(value, list) and len(value) == 1:
        return value[0]
    return value


def _sections(contents: list[Mapping[str, Any]]) -> AoT:
    sections = tomlkit.aot()
    for content in contents:
        sections.append(_section(content))
    return sections


def _section(content: Mapping[str, Any]) -> Table:
    section = tomlkit.table()
    for key, value in content.items():
        section[key] = _value(value)
    return section


def _value(value: Any, inline: bool = False) -> Any:
    """Convert one value. An `inline` value is inside a table in braces, so it must stay on one line."""
    if isinstance(value, dict):
        return _inline_table(value)
    if isinstance(value, list):
        return _list(value, inline)
    if isinstance(value, float) and value.is_integer() and abs(value) < LARGEST_EXACT_INTEGER:
        return int(value)
    return value


def _inline_table(content: Mapping[str, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    for key, value in content.items():
        table[key] = _value(value, inline=True)
    return table


def _list(values: list[Any], inline: bool) -> Array:
    array = tomlkit.array()
    array.extend(_value(value, inline=True) for value in values)
    holds_tables = any(isinstance(value, dict) for value in values)
    if not inline and (holds_tables or len(array.as_string()) > LINE_LENGTH):
        array.multiline(True)
    return array
