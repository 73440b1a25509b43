"""Arguments that take one thing or several."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from pydantic import BaseModel


def several(given: object) -> list[Any]:
    """Make a list of an argument, whether it is one thing or several.

    A name, a design and a table each count as one, although Python can loop over them.

    Examples
    --------
    >>> several("exit")
    ['exit']
    >>> several(("exit", "adit"))
    ['exit', 'adit']
    """
    if isinstance(given, Iterable) and not isinstance(given, str | BaseModel | pd.DataFrame):
        return list(given)
    return [given]
