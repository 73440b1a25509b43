"""The design files that a mapping names: one for everyone, or one for each group."""

from pathlib import Path
from typing import Any

from ...design.catalogue import load_design
from ...design.schema import Design
from ...errors import InputError
from ...files import read_toml
from ...study.names import file_name
from .mapping import UNKNOWN


def group_design_file(file: Path, group: str) -> Path:
    """Return where a group's own design is, such as ``design-control.toml`` in place of ``design.toml``."""
    return file.with_stem(f"{file.stem}-{file_name(group.casefold())}")


def has_group_designs(file: Path) -> bool:
    """Tell whether any file beside `file` is named as a group's design would be."""
    return any(other.name.startswith(f"{file.stem}-") for other in file.parent.glob(f"*{file.suffix}"))


def is_unfinished(file: Path) -> bool:
    """Tell whether a drafted mapping or design still has a "?" for the user to replace."""
    return _holds_unknown(read_toml(file))


def load_finished_design(file: Path, where: object) -> Design:
    """Load the design that the mapping `where` names, and refuse a draft that is not finished."""
    if not file.exists():
        raise InputError(f"{where}: there is no design file {file}. Check the path, or draft again to have it written.")
    try:
        return load_design(file)
    except InputError:
        if is_unfinished(file):
            raise InputError(
                f'{file} still has "{UNKNOWN}". Replace each with the outcome that the item was taught with, or '
                "in rate with the outcome that was rated."
            ) from None
        raise


def _holds_unknown(content: Any) -> bool:
    if isinstance(content, dict):
        return any(map(_holds_unknown, content.values()))
    if isinstance(content, list):
        return any(map(_holds_unknown, content))
    return content == UNKNOWN
