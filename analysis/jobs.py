"""Long work as a list of jobs, which are spread over cores or a cluster, and picked up again after an interruption.

Each job carries its own seed, and results are returned in the order of the jobs, so the workers make no difference.
"""

import json
import pickle
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from ..experiment import InputError
from ..experiment.errors import SPELLING, argument
from ..experiment.quick_exit import exit_quickly
from .saved_jobs import SavedJobs, job_key

WORKER_WAIT_S = 30

FinishedJob = tuple[int, str]
"""A job's number, and its result as JSON."""
Progress = Callable[[str, int, int], None]
"""A function that is told the name of the work, how many jobs are done, and how many there are."""


def _show_nothing(name: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Runner:
    """Where long work is done, and where its finished parts are kept.

    Attributes
    ----------
    workers : the number of processes; by default one for each core
    scheduler : the address of a dask.distributed scheduler, whose workers are then used instead
    checkpoints : a folder in which each finished job is saved
    progress : is called whenever a job finishes
    people : the participants whose trials the jobs rest on, as `people_in` lists them. They are saved beside the
        results, so that erasing a participant can find those.
    """

    workers: int | None = None
    scheduler: str | None = None
    checkpoints: Path | None = None
    progress: Progress = _show_nothing
    people: tuple[str, ...] = ()

    def map(self, name: str, function: Callable[..., Any], jobs: Sequence[tuple]) -> list[Any]:
        """Return ``function(*job)`` for each job. The results must be JSON data.

        A result must depend only on the job's arguments, because saved results are found by those.
        """
        saved = None
        texts: dict[int, str] = {}
        if self.checkpoints:
            saved = SavedJobs(self.checkpoints / job_key(name, function, jobs))
            saved.prepare(self.people)
            texts = saved.read(len(jobs))
        self.progress(name, len(texts), len(jobs))

        waiting = [number for number in range(len(jobs)) if number not in texts]
        calls = [partial(_run_job, number, function, jobs[number], SPELLING.get()) for number in waiting]
        with closing(self._run(calls)) as finished:
            for number, text in finished:
                texts[number] = text
                if saved:
                    saved.write(number, text)
                self.progress(name, len(texts), len(jobs))
        return [json.loads(texts[number]) for number in range(len(jobs))]

    def _run(self, calls: Sequence[Callable[[], FinishedJob]]) -> Generator[FinishedJob, None, None]:
        """Yield the result of each call as soon as it is ready."""
        if not calls:
            return
        if self.scheduler:
            yield from _run_on_cluster(calls, self.scheduler)
            return
        workers = self.workers or -1  # to joblib, -1 means one for each core
        if len(calls) == 1:  # starting a worker would only add to the wait
            workers = 1
        parallel: Any = joblib.Parallel(workers, "loky", return_as="generator_unordered", initializer=exit_quickly)
        yield from parallel(joblib.delayed(call)() for call in calls)


IN_PROCESS = Runner(workers=1)
"""Does the work in the calling process and saves nothing. It is for work that is itself part of a job."""


def _run_job(
    number: int, function: Callable[..., Any], job: tuple, spelling: Callable[[str, object], str]
) -> FinishedJob:
    """Run one job. A worker does not inherit the way in which messages spell arguments, so it is given that."""
    earlier_spelling = SPELLING.set(spelling)
    try:
        with threadpool_limits(1):  # the number of threads would change the order of sums
            return number, json.dumps(function(*job))
    finally:
        SPELLING.reset(earlier_spelling)


def _run_on_cluster(calls: Sequence[Callable[[], FinishedJob]], address: str) -> Generator[FinishedJob, None, None]:
    """Run the calls on a dask cluster. This avoids joblib, which does the work itself if there is only one worker."""
    try:
        from distributed import Client, as_completed
        from distributed.protocol.pickle import dumps
    except ImportError:
        raise InputError(
            f'{argument("scheduler")} needs dask. In ibre\'s folder, install the extra: ".[cluster]"'
        ) from None

    # The calls travel as bytes and are unpacked inside the task, so that a missing module comes back as that task's
    # error. A local function is sent as code, so this holds even for a worker that lacks ibre.
    def unpack_and_run(packed: bytes) -> Any:
        return pickle.loads(packed)()

    try:
        client = Client(address, timeout="10s")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a dask scheduler at {address} ({error}). Check the address.") from None
    with client:
        _wait_for_a_worker(client, address)
        futures = [client.submit(unpack_and_run, dumps(call), pure=False) for call in calls]
        finished: Any = as_completed(futures)
        try:
            for future in finished:
                yield future.result()
        except ImportError as error:
            raise InputError(
                f"A worker of the dask scheduler at {address} lacks a module that this work needs ({error}). Install "
                "it on every worker, with the same version of ibre, and run this command again."
            ) from None


def _wait_for_a_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_S)
    except TimeoutError:
        raise InputError(
            f"The dask scheduler at {address} still has no worker after {WORKER_WAIT_S:g} s. Start one "
            f"with `dask worker {address}`, or wait for your queue, and run this command again."
        ) from None
