"""The server's copy of a bundle's board.

It knows no rule for choosing a place. The browser ranks the places (player/board.js), and the server gives it the
first that nobody has claimed since it read the board. So people who arrive together need not take turns.
"""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from ....errors import InputError
from ....files import read_json, write_whole
from ....validation import FORMAT, Strict, validate
from ..journal_files import JOURNAL_SUFFIX, PLACE_SUFFIX, journals_folder, served_files

PlaceState = Literal["active", "finished", "freed"]


class PlaceEntry(Strict):
    """One run's entry. Its `version` is that of the board once the place had been taken."""

    format: int = FORMAT
    place: int
    state: PlaceState
    version: int


class ServedBoard:
    """Holds each run's entry, in memory and in a file of its own. Calls for different runs may overlap."""

    def __init__(self, study: Path, bundle: str) -> None:
        self._folder = journals_folder(study) / bundle
        self._lock = threading.Lock()
        self._entries: dict[str, PlaceEntry] = {}
        self._seen_s: dict[str, float] = {}
        for path in served_files(study, PLACE_SUFFIX, bundle):
            with suppress(InputError):  # A damaged entry only makes its place look free.
                self._entries[path.stem] = validate(PlaceEntry, read_json(path), path)
                self._seen_s[path.stem] = _last_written(path, path.with_suffix(JOURNAL_SUFFIX))
        self._on_disk = dict(self._entries)
        self._version = max((entry.version for entry in self._entries.values()), default=0)

    def view(self) -> dict[str, Any]:
        """Give what any participant may read, which names no run."""
        with self._lock:
            entries = [
                {"place": entry.place, "seen": round(1000 * self._seen_s[run]), "finished": entry.state == "finished"}
                for run, entry in self._entries.items()
                if entry.state != "freed"
            ]
            return {"entries": entries, "version": self._version}

    def claim(self, run: str, ranked: Sequence[int], version: int) -> int | None:
        """Give a run the first of the `ranked` places that was not taken after `version`, or None if all were.

        A run that asks again, because the answer was lost, gets the same place.
        """
        with self._lock:
            if run not in self._entries:
                taken = {entry.place for entry in self._entries.values() if entry.version > version}
                place = next((place for place in ranked if place not in taken), None)
                if place is None:
                    return None
                self._set(run, place, "active")
        self._store(run)
        return self._entries[run].place

    def mark(self, run: str, place: int, state: PlaceState) -> None:
        """Note that a run has advanced, finished or left. Once it has finished or left, that stands."""
        with self._lock:
            if run not in self._entries or self._entries[run].state == "active":
                self._set(run, place, state)
        self._store(run)

    def _set(self, run: str, place: int, state: PlaceState) -> None:
        entry = self._entries.get(run)
        if entry and entry.place == place:
            self._entries[run] = entry.model_copy(update={"state": state})
        else:
            self._version += 1
            self._entries[run] = PlaceEntry(place=place, state=state, version=self._version)
        self._seen_s[run] = time.time()

    def _store(self, run: str) -> None:
        """When a run last advanced is not stored. After a restart, the time of its journal's file tells."""
        entry = self._entries[run]
        if self._on_disk.get(run) != entry:
            write_whole(self._folder / f"{run}{PLACE_SUFFIX}", entry.model_dump_json() + "\n")
            self._on_disk[run] = entry


def _last_written(*paths: Path) -> float:
    return max(path.stat().st_mtime for path in paths if path.exists())
