"""Names in braces: templates that build a cell from several columns, and patterns that take a path apart."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from unicodedata import normalize

import numpy as np

from ...tables.cell_text import clean

BLANK = ("", "na", "nan", "null", "undefined")
"""How programs spell a cell that they did not fill."""

PLACEHOLDER = re.compile(r'\{([^{}"]+)\}')
_WHOLE_WITH_DECIMALS = re.compile(r"^(-?\d+)[.,]0+$")


def without_zero_decimals(text: str) -> str:
    """Turn 1.0 into 1. Spreadsheets and pandas write whole numbers both ways."""
    return _WHOLE_WITH_DECIMALS.sub(r"\1", text)


def placeholders(template: str) -> list[str]:
    """List the names in braces. A plain column name has none."""
    return PLACEHOLDER.findall(template)


def fill_template(template: str, columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """Build a column from a template such as ``{group}-{subject}``. A row with a blank part gives an empty cell."""
    names = placeholders(template)

    @cache
    def fill(*cells: str) -> str:
        parts = [without_zero_decimals(clean(cell)) for cell in cells]
        if any(part.casefold() in BLANK for part in parts):
            return ""
        by_name = dict(zip(names, parts, strict=True))
        return PLACEHOLDER.sub(lambda found: by_name[found[1]], template)

    return np.array(list(map(fill, *(columns[name] for name in names))), object)


def path_parts(pattern: str, file: Path) -> dict[str, str] | None:
    """Match a pattern such as ``sub-{person}/*.csv`` with the end of a file's path.

    The result holds the text that each name stands for, and is None if the path does not match.
    """
    found = _path_expression(pattern).search(normalize("NFC", file.absolute().as_posix()))
    if found is None:
        return None
    return dict(zip(dict.fromkeys(placeholders(pattern)), found.groups(), strict=True))


@cache
def _path_expression(pattern: str) -> re.Pattern[str]:
    """Translate a path's pattern to a regular expression. Neither a name nor a star reaches past a slash."""
    pattern = normalize("NFC", pattern).replace("\\", "/").removeprefix("./").lstrip("/")
    names: list[str] = []
    expression = ""
    for index, piece in enumerate(PLACEHOLDER.split(pattern)):
        is_name = index % 2 == 1
        if not is_name:
            expression += "[^/]*?".join(map(re.escape, piece.split("*")))
        elif piece in names:
            expression += f"(?P=part{names.index(piece)})"
        else:
            expression += f"(?P<part{len(names)}>[^/]+?)"
            names.append(piece)
    return re.compile(f"/{expression}$", re.IGNORECASE)
