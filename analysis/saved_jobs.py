"""The results of finished jobs on disk, from which an interrupted command goes on.

Each list of jobs has a folder, named by `job_key`. It holds ``<number>.json`` for each finished job, and
``people.json``, which says whose trials the results rest on.
"""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..experiment.files import write_whole
from ..experiment.study.stored_results import JOB_KEY_DIGITS, JOB_PEOPLE
from ..models.core.fingerprint import fingerprint, source_fingerprint


def job_key(name: str, function: Callable[..., Any], jobs: Sequence[tuple]) -> str:
    """Name a list of jobs by all that their results depend on.

    The key covers every argument, the code of any model among them, and ibre's own source. So results are never
    used for other data, other settings, an edited model or another version of ibre.
    """
    source = source_fingerprint("experiment", "models", "analysis")
    return fingerprint(source, name, function.__qualname__, jobs)[:JOB_KEY_DIGITS]


@dataclass(frozen=True)
class SavedJobs:
    """The folder of one list of jobs. Results go in and come out as JSON text."""

    folder: Path

    def prepare(self, people: Collection[str]) -> None:
        """Make the folder, and add `people` to its list. Call this before any result is read or written."""
        self.folder.mkdir(parents=True, exist_ok=True)
        listed = _read_json(self.folder / JOB_PEOPLE)
        if isinstance(listed, list) and all(isinstance(person, str) for person in listed):
            if set(people) <= set(listed):
                return
        else:
            # Without the list, an erasure could not tell whose results these are.
            for path in self.folder.glob("[0-9]*.json"):
                path.unlink(missing_ok=True)
            listed = []
        write_whole(self.folder / JOB_PEOPLE, json.dumps(sorted({*listed, *people})))

    def read(self, count: int) -> dict[int, str]:
        """Give the results of the first `count` jobs by number, without those that are missing or damaged."""
        texts = {}
        for number in range(count):
            content = _read_json(self._path(number))
            if isinstance(content, dict):
                text = json.dumps(content.get("result"))
                if content.get("checksum") == self._checksum(number, text):
                    texts[number] = text
        return texts

    def write(self, number: int, text: str) -> None:
        """Save one result with a checksum, which shows any damage that leaves it valid JSON."""
        checksum = self._checksum(number, text)
        write_whole(self._path(number), f'{{"checksum": "{checksum}", "result": {text}}}')

    def _path(self, number: int) -> Path:
        return self.folder / f"{number}.json"

    def _checksum(self, number: int, text: str) -> str:
        return fingerprint(self.folder.name, number, text)


def _read_json(path: Path) -> Any:
    """Give a file's content, or None if it is missing or is not JSON."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
