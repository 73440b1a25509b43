"""The text of one cell or heading: how it is tidied when it is read, and guarded when it is written."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""A number such as 1.508, whose mark could be a decimal mark or could group thousands."""

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""The start of text that a spreadsheet would run as a formula."""


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell):
        return f"'{cell}"
    return cell


def clean(cell: object) -> str:
    """Return a cell as its writer meant it, without padding or the apostrophe that `as_text` adds."""
    text = str(cell).strip()
    if text.startswith("'") and _FORMULA.match(text[1:]):
        return text[1:]
    return text


@lru_cache(maxsize=4096)
def column_key(name: object) -> str:
    """Return the spelling by which headings are compared, so that ``RT ms`` and ``rt_ms`` are one column."""
    return re.sub(r"\s+", "_", clean(name).casefold())


def value_as_cell(value: Any) -> str:
    """Spell a value from JSON or from a DataFrame as a CSV file would hold it."""
    if isinstance(value, (str, int)):  # by far the most common, so they are tested first
        return str(value)
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(value_as_cell, value))}]"
    if value is None or pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    text = str(value).removesuffix(".0")  # pandas turns IDs and codes into floats if their column has a gap
    if EITHER_WAY.fullmatch(text):
        return f"{text}0"  # with four decimals, the point cannot be taken for grouping
    return text
