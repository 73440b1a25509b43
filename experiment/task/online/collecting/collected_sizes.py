"""Telling at a glance which served journals have grown since they were collected.

What this stores only saves time. If it is lost or damaged, every journal is read again.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ....errors import InputError
from ....files import read_json, write_whole
from ....study.names import DATA_FOLDER, TAG_LENGTH
from ....validation import FORMAT, Strict, validate


class SizesFile(Strict):
    """For each journal, its size when it was collected, and the tag in its run's file names if it was stored."""

    format: int = FORMAT
    journals: dict[str, tuple[int, str]] = {}


def sizes_file(study: Path) -> Path:
    """It lies with the data, so that it is not copied from a server along with the journals alone."""
    return study / DATA_FOLDER / ".collected"


class CollectedSizes:
    def __init__(self, study: Path) -> None:
        self._path = sizes_file(study)
        self._collected: dict[str, tuple[int, str]] = {}
        self._measured: dict[str, int] = {}
        with suppress(InputError):
            self._collected = validate(SizesFile, read_json(self._path), self._path).journals

    def waiting(self, journals: Iterable[Path]) -> list[Path]:
        """Pick the journals that have changed, or whose runs are no longer in the data folder."""
        tags = {path.stem[-TAG_LENGTH:] for path in self._path.parent.rglob("*.json")} | {""}
        waiting = []
        for path in journals:
            size, tag = self._collected.get(path.stem, (0, ""))
            if _size_of(path) != size or tag not in tags:
                waiting.append(path)
        return waiting

    def measure(self, journals: Iterable[Path]) -> None:
        self._measured = {path.stem: _size_of(path) for path in journals}

    def add(self, added_bytes: Mapping[str, int]) -> None:
        """Count what the collection itself has added to journals since they were measured."""
        for name, size in added_bytes.items():
            self._measured[name] = self._measured.get(name, 0) + size

    def save(self, keys: Mapping[str, str]) -> None:
        """Store the measured sizes of the journals that were collected. `keys` has each one's run's key, or ""."""
        done = {name: (size, keys[name][:TAG_LENGTH]) for name, size in self._measured.items() if name in keys}
        if not done.items() <= self._collected.items():
            self._path.parent.mkdir(exist_ok=True)
            write_whole(self._path, SizesFile(journals=self._collected | done).model_dump_json() + "\n")


def _size_of(journal: Path) -> int:
    with suppress(FileNotFoundError):
        return journal.stat().st_size
    return 0
