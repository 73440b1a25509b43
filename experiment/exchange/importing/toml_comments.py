"""Comments in the TOML files that a draft writes. They quote cells, which may hold any character."""

import textwrap
from typing import Any

import tomlkit
from tomlkit.items import Item, Table

_WIDTH = 114


def add_comment(table: tomlkit.TOMLDocument | Table, text: str) -> None:
    """Add a comment, on as many lines as it needs."""
    for line in textwrap.wrap(_printable(text), _WIDTH, break_on_hyphens=False):
        table.add(tomlkit.comment(line))


def with_remark(value: Any, remark: str) -> Item:
    """Return a value that will be written with a comment after it, unless `remark` is empty."""
    item = tomlkit.item(value)
    if remark:
        item.comment(f"# {_printable(remark)}")
        item.trivia.comment_ws = "  "
    return item


def _printable(text: str) -> str:
    """A line break in a cell must not end the comment that quotes it."""
    return "".join(character if character.isprintable() else " " for character in text)
