"""Finds and reads designs, which are either built in or in a user's file."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..arguments import several
from ..errors import InputError, unknown
from ..files import read_toml
from ..validation import validate
from .schema import Design, distinct

BUILT_IN = Path(__file__).parent / "built_in"
KALISH = ("kalish2001-exp1", "kalish2001-exp2", "kalish2001-exp3")
"""The three experiments of Kalish (2001), which are the default designs."""
Designs = str | Path | Design | Iterable[str | Path | Design]
"""One design or several. Each is a built-in name, the path of a file, or a `Design`."""


def design_names() -> list[str]:
    """List the names of the built-in designs.

    Returns
    -------
    The names, which `load_design` and every ``designs`` argument take.

    Examples
    --------
    >>> design_names()[:2]
    ['allergist-blocking', 'chen2023-ibre']
    """
    return list(_built_in_names())


@cache
def _built_in_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in BUILT_IN.glob("*.toml")))


def design_path(name: str | Path, folder: Path = Path()) -> Path:
    """Find a design's file. A name that ends in ``.toml`` is a path from `folder`, and any other is built in."""
    lower_case = str(name).lower()
    if lower_case.endswith(".toml"):
        return folder / name
    if lower_case not in design_names():
        raise unknown("design", str(name), [*design_names(), "or the path of a .toml file"])
    return BUILT_IN / f"{lower_case}.toml"


def load_design(name: str | Path | Design, folder: Path = Path()) -> Design:
    """Read and check a design.

    Parameters
    ----------
    name : a built-in design's name, or the path of a ``.toml`` file
    folder : what a relative path starts from

    Returns
    -------
    The design. Its `changed` gives a variant, and its `to_toml` the text of a file.

    Examples
    --------
    >>> load_design("ibre-basic").cues
    ('I', 'PC', 'PR')
    """
    if isinstance(name, Design):
        return name
    path = design_path(name, folder)
    if path.parent == BUILT_IN:
        return _read_built_in(path)
    return _read_design(path)


@cache
def _read_built_in(path: Path) -> Design:
    return _read_design(path)


def _read_design(path: Path) -> Design:
    content = read_toml(path)
    content.setdefault("name", path.stem)
    return validate(Design, content, path)


def load_designs(names: Designs, folder: Path = Path()) -> list[Design]:
    """Read one design or several, and check that their names differ."""
    designs = [load_design(name, folder) for name in several(names)]
    try:
        distinct("design", (design.name for design in designs))
    except ValueError as error:
        raise InputError(f"The {error}. Give each once, and give each file its own name key.") from None
    return designs
