"""Long work as a list of jobs: spread over cores or a cluster, and picked up again after an interruption.

Each job carries its own seed and results are kept in job order, so the workers make no difference.
"""

import hashlib
import json
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from ..experiment import InputError
from ..experiment.files import write_whole
from ..models.core.model import Model

WORKER_WAIT_S = 30

Done = tuple[int, str]
"""A job's number, and its result as JSON."""
Progress = Callable[[str, int, int], None]
"""Told the name of the work, how much is done, and how much there is."""


def _silent(name: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Runner:
    """Attributes
    ----------
    workers : processes; by default one a core
    scheduler : the address of a dask.distributed scheduler, to use its workers instead
    checkpoints : a folder in which each finished job is kept
    """

    workers: int | None = None
    scheduler: str | None = None
    checkpoints: Path | None = None
    progress: Progress = _silent

    def map(self, name: str, function: Callable[..., Any], jobs: Sequence[tuple], identity: object = None) -> list[Any]:
        """``function(*job)`` for each job. Results must be JSON data.

        Work is kept under `identity`, which must describe everything that the results depend on except the
        job's number and the models in it.
        """
        folder = None
        if self.checkpoints and identity is not None:
            models = [model.identity() for model in _models_in(jobs, set())]
            folder = self.checkpoints / _fingerprint(name, [identity, sorted({json.dumps(each) for each in models})])
            folder.mkdir(parents=True, exist_ok=True)
        saved = {index: folder / f"{index}.json" for index in range(len(jobs))} if folder else {}
        texts = {index: path.read_text("utf-8") for index, path in saved.items() if path.exists()}
        self.progress(name, len(texts), len(jobs))
        if waiting := [partial(_work, index, function, job) for index, job in enumerate(jobs) if index not in texts]:
            with closing(self._on_cluster(waiting) if self.scheduler else self._here(waiting)) as results:
                for index, text in results:
                    texts[index] = text
                    if saved:
                        write_whole(saved[index], text)
                    self.progress(name, len(texts), len(jobs))
        return [json.loads(texts[index]) for index in range(len(jobs))]

    def _here(self, calls: Sequence[Callable[[], Done]]) -> Generator[Done, None, None]:
        parallel: Any = joblib.Parallel(self.workers or -1, "loky", return_as="generator_unordered")
        yield from parallel(joblib.delayed(call)() for call in calls)

    def _on_cluster(self, calls: Sequence[Callable[[], Done]]) -> Generator[Done, None, None]:
        """Not through joblib, which does the work itself when the cluster has one worker."""
        try:
            from distributed import Client, as_completed
        except ImportError:
            raise InputError('--scheduler needs dask. In ibre\'s folder, install the extra: ".[cluster]"') from None
        try:
            client = Client(self.scheduler, timeout="10s")
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a dask scheduler at {self.scheduler} ({error}). Check the address."
            ) from None
        with client:
            try:
                client.wait_for_workers(1, timeout=WORKER_WAIT_S)
            except TimeoutError:
                raise InputError(
                    f"The dask scheduler at {self.scheduler} still has no worker after {WORKER_WAIT_S:g} s. Start one "
                    f"with `dask worker {self.scheduler}`, or wait for your queue, and run this command again."
                ) from None
            finished: Any = as_completed([client.submit(call, pure=False) for call in calls])
            for future in finished:
                yield future.result()


def _models_in(value: Any, seen: set[int]) -> Iterator[Model]:
    """Two classes may share a name, so only the models themselves can say whether saved work is theirs."""
    if isinstance(value, Model | list | tuple | dict) or is_dataclass(value):
        if id(value) in seen:
            return
        seen.add(id(value))
    if isinstance(value, Model):
        yield value
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _models_in(each, seen)
    elif is_dataclass(value):
        for field in fields(value):
            yield from _models_in(getattr(value, field.name), seen)


def _work(index: int, function: Callable[..., Any], job: tuple) -> Done:
    with threadpool_limits(1):  # the number of threads would change the order of sums
        return index, json.dumps(function(*job))


def _fingerprint(name: str, identity: object) -> str:
    """Also covers ibre's own code, so that work saved by another version is never mixed in."""
    root = Path(__file__).parents[1]
    files = [path for folder in ("experiment", "models", "analysis") for path in sorted((root / folder).rglob("*.py"))]
    digest = hashlib.sha256(json.dumps([name, identity], sort_keys=True).encode())
    for path in files:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
