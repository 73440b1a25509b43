"""The procedures of published experiments, each a layer of settings."""

from functools import cache
from pathlib import Path

from ...errors import unknown
from ...files import read_toml
from .layers import Layer, layered

PROCEDURES = Path(__file__).with_name("procedures")
DEFAULT_PROCEDURE = "kalish2001"
"""The defaults are Kalish's procedure, so it has no file of its own."""


def procedure_names() -> list[str]:
    return [DEFAULT_PROCEDURE, *sorted(path.stem for path in PROCEDURES.glob("*.toml"))]


@cache
def read_procedure(name: str) -> Layer:
    """Read a built-in procedure's keys, laid over those of the one that it `extends`."""
    if name not in procedure_names():
        raise unknown("procedure", name, procedure_names())
    if name == DEFAULT_PROCEDURE:
        return {}
    content = read_toml(PROCEDURES / f"{name}.toml")
    extended = content.pop("extends", DEFAULT_PROCEDURE)
    return layered(read_procedure(extended), content)


def without_idle_questions(own: Layer, procedure: Layer) -> Layer:
    """Drop the keys that only adjust a built-in question which this procedure does not ask.

    A study of several designs can then turn such a question off, or move it, for the designs that have it.
    """
    questions = own.get("questions")
    if not isinstance(questions, dict):
        return own
    built_in = {name for known in procedure_names() for name in read_procedure(known).get("questions", {})}
    not_asked = built_in - set(procedure.get("questions", {}))
    kept = {}
    for name, keys in questions.items():
        only_adjusts = isinstance(keys, dict) and "text" not in keys
        if not (name in not_asked and only_adjusts):
            kept[name] = keys
    return {**own, "questions": kept}
