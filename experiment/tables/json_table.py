"""Reading trials from JSON, as jsPsych and the servers behind it store them."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files import read_text
from .cell_text import clean, value_as_cell
from .raw_table import RawTable

_NOT_SPACE = re.compile(r"\S")


def read_json_table(path: Path, hint: str = "") -> RawTable:
    """Read a list of trials, or several lists or trials that follow one another.

    `hint` ends the message if the file holds something else.
    """
    trials = []
    try:
        for value in _values(read_text(path)):
            if not isinstance(value, dict) and not _is_list_of_objects(value):
                raise InputError(f"{path} does not hold a list of trials, each with its own keys. {hint}".strip())
            trials += _trials_in(value)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}). Copy it again.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a list of trials. {hint}".strip()) from None
    header = list(dict.fromkeys(key for trial in trials for key in trial))
    body = np.array([[trial.get(key, "") for key in header] for trial in trials], object)
    body = body.reshape(len(trials), len(header))
    return RawTable(str(path), [clean(key) for key in header], body, np.arange(len(trials)) + 1)


def _values(text: str) -> list[Any]:
    """Parse JSON values that stand one after another, with or without space between them."""
    decoder = json.JSONDecoder()
    values = []
    end = 0
    while start := _NOT_SPACE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        values.append(value)
    return values


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)


def _trials_in(value: list[dict[str, Any]] | dict[str, Any]) -> list[dict[str, str]]:
    """List the trials in one JSON value. An object that wraps one list of trials lends them its other keys."""
    if isinstance(value, list):
        return [_flattened(trial) for trial in value]
    lists = [key for key, content in value.items() if content and _is_list_of_objects(content)]
    is_jspsych_trial = "trial_type" in value  # its lists hold page views or mouse tracks, and not trials
    if len(lists) != 1 or is_jspsych_trial:
        return [_flattened(value)]
    shared = _flattened({key: content for key, content in value.items() if key != lists[0]})
    return [shared | _flattened(trial) for trial in value[lists[0]]]


def _flattened(trial: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Turn an object into cells. Nested keys are joined by a point, as in ``response.Q0``."""
    cells = {}
    for key, value in trial.items():
        if isinstance(value, str):
            cells[prefix + key] = value
        elif isinstance(value, dict):
            cells |= _flattened(value, f"{prefix}{key}.")
        else:
            cells[prefix + key] = value_as_cell(value)
    return cells
