"""Which computer this is. Its name cannot say, since macOS changes that with the network."""

import platform
from collections.abc import Collection
from functools import cache
from pathlib import Path

import machineid
from platformdirs import user_config_path

from ...files import DIGEST_LENGTH
from .. import older_formats
from ..names import file_name
from .records import Record


@cache
def computer_id() -> str:
    """Give a digest of the system's own ID for this machine, or the machine's name on a system that has none."""
    try:
        return machineid.hashed_id("ibre")[:DIGEST_LENGTH]
    except machineid.MachineIdNotFound:
        return file_name(platform.node())


def computer_file(name: str) -> Path:
    """Find this computer's file in the user's settings folder, which may roam between computers."""
    path = user_config_path("ibre", appauthor=False) / f"{computer_id()}-{name}"
    return older_formats.adopt_computer_file(path, name)


def runs_begun_here(records: Collection[Record]) -> list[Record]:
    """Pick the runs that began on this computer.

    A sitting that has no computer ID is judged by its name, against every name that this computer has had.
    """
    sittings = [sitting for record in records for sitting in record.session.sittings]
    names = {sitting.computer for sitting in sittings if sitting.computer_id == computer_id()}
    names.add(platform.node())

    def began_here(record: Record) -> bool:
        first = record.session.sittings[0]
        return first.computer_id == computer_id() if first.computer_id else first.computer in names

    return [record for record in records if began_here(record)]
