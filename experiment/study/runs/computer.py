"""Which computer this is. Its name cannot say: macOS changes that with the network."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import machineid
from platformdirs import user_config_path

from ...files import write_whole
from ..folder import file_name
from .run import Run


@cache
def computer_id() -> str:
    """A digest of the system's own ID for this machine, or the name on a system that has none."""
    try:
        return machineid.hashed_id("ibre")[:16]
    except machineid.MachineIdNotFound:
        return file_name(platform.node())


def computer_file(name: str) -> Path:
    """This computer's file in the user's settings folder, which may roam between computers.

    Format 1 kept it under the computer's name. That file is copied the first time that it is met.
    """
    folder = user_config_path("ibre", appauthor=False)
    path, named = folder / f"{computer_id()}-{name}", folder / f"{file_name(platform.node())}-{name}"
    if named.exists() and not path.exists():
        with suppress(OSError):
            write_whole(path, named.read_bytes())
        return path if path.exists() else named
    return path


def names_here(runs: Iterable[Run]) -> set[str]:
    """Every name that this computer is known to have had."""
    sittings = (sitting for run in runs for sitting in run.sittings)
    return {platform.node(), *(each.computer for each in sittings if each.computer_id == computer_id())}


def began_here(run: Run, names: set[str]) -> bool:
    """A run of format 1 knows only the computer's name, which is looked for in `names`."""
    first = run.sittings[0]
    return first.computer_id == computer_id() if first.computer_id else first.computer in names
