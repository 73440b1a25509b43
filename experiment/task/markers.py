"""Calls a lab's own function at each event of a trial, so that it can signal an eye tracker or an EEG amplifier."""

import ast
import inspect
import logging
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Self

from ..errors import InputError
from ..files import read_text

FUNCTION = "on_event"
HEAD_START_S = 0.002
"""The task stands still for up to this long at each event, so that the lab's function has the processor."""
LATE_S = 0.005
SLOW_S = 0.05
"""A call is reported if it began more than `LATE_S` after its event, or took more than `SLOW_S`."""
PATIENCE_S = 30
"""How long the function may take before the first screen, and how long it has to catch up after the last."""


@dataclass(frozen=True)
class MarkerEvent:
    """What a study's ``on_event`` function is given.

    Attributes
    ----------
    name : ``start``, ``fixation``, ``display``, ``response``, ``timeout``, ``confidence``, ``confidence_response``,
        ``feedback`` or ``end``
    participant : the participant's ID
    clock_s : when it happened, by Python's `time.perf_counter`
    time_s : when it happened, on the clock of the trial table's ``onset_s``. It is 0 before the first screen.
    trial : the trial's number. It is 0 at the start, at the end, and in the check before the first screen.
    phase, item : as in the trial table
    cues : each cue's place on the screen, as (left, top, width, height) in pixels from the top left corner
    response : the chosen outcome or the rating if the event is an answer, and otherwise None

    Examples
    --------
    >>> event = MarkerEvent("display", "007", trial=3, item="A+B")
    >>> f"{event.name} {event.trial} {event.item}"
    'display 3 A+B'
    """

    name: str
    participant: str
    clock_s: float = field(default_factory=time.perf_counter)
    time_s: float = 0
    trial: int = 0
    phase: str = ""
    item: str = ""
    cues: dict[str, tuple[int, int, int, int]] = field(default_factory=dict)
    response: str | float | None = None


def check_marker_file(folder: Path, name: str) -> None:
    """Refuse a file that is missing, is not Python or lacks the function. It is not run, so this needs no drivers."""
    path = folder / name
    if not path.is_file():
        raise InputError(f"The markers file {path} is missing. Copy it there, or correct its name in study.toml.")
    text = read_text(path)
    try:
        ast.parse(text)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {str(error).replace('<unknown>, ', '')}.") from None
    if FUNCTION not in text:
        raise _lacks_function(path)


class Markers:
    """Runs a lab's file, and passes events to its function. Use it in a ``with`` block.

    The function runs in a thread of its own and gets the events in order. So however long it takes, and whatever it
    raises, the task goes on and keeps its timing.
    """

    def __init__(self, path: Path, participant: str) -> None:
        self.path = path.resolve()
        self.participant = participant
        self._function = self._load()
        self._queue: SimpleQueue[tuple[MarkerEvent, threading.Event] | None] = SimpleQueue()
        self._sent = 0
        self._finished = 0
        self._failures: list[str] = []
        self._late: list[tuple[int, float]] = []  # each call's trial, and its seconds
        self._slow: list[tuple[int, float]] = []
        self._is_checked = False
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="markers", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Send ``end`` if ``start`` was sent, and let the function catch up. Closing again does nothing."""
        if self._is_closed:
            return
        self._is_closed = True
        if self._sent:
            self.send(MarkerEvent("end", self.participant), wait_s=PATIENCE_S)
        self._queue.put(None)

    def check(self, sample: Iterable[MarkerEvent]) -> None:
        """Send ``start`` and then a sample of each kind of event, and refuse a function that fails on any."""
        for event in (MarkerEvent("start", self.participant), *sample):
            if not self.send(event, wait_s=PATIENCE_S):
                raise InputError(f"{FUNCTION} in {self.path} did not return from the event {event.name!r}.")
            if self._failures:
                raise InputError(f"{FUNCTION} in {self.path} failed {self._failures[0]}. Mend it, and start again.")
        self._is_checked = True

    def send(self, event: MarkerEvent, wait_s: float = HEAD_START_S) -> bool:
        """Pass an event on. Return whether the function was done with it in `wait_s`."""
        done = threading.Event()
        self._sent += 1
        self._queue.put((event, done))
        return done.wait(wait_s)

    def faults(self) -> str:
        """Describe what has gone wrong with the markers, or return "" if nothing has."""
        sentences = []
        if self._failures:
            sentences.append(f"Calls that failed: {len(self._failures)}, first {self._failures[0]}.")
        if self._late:
            sentences.append(_describe_delays("began late", self._late))
        if self._slow:
            sentences.append(_describe_delays("were slow", self._slow))
        if self._finished < self._sent:
            sentences.append(f"Calls that never finished: {self._sent - self._finished}.")
        return " ".join(sentences)

    def _load(self) -> Callable[[MarkerEvent], object]:
        """Run the file. As for a script, it can import the files beside it."""
        sys.path.append(str(self.path.parent))
        module = ModuleType("ibre_markers")
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module
        text = read_text(self.path)
        try:
            exec(compile(text, self.path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.path} failed to load: {self._describe(error)}") from None
        function = vars(module).get(FUNCTION)
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise _lacks_function(self.path)
        return function

    def _work(self) -> None:
        while job := self._queue.get():
            event, done = job
            self._call(event)
            self._finished += 1
            done.set()

    def _call(self, event: MarkerEvent) -> None:
        began = time.perf_counter()
        try:
            self._function(event)
        except BaseException as error:  # even sys.exit() must not end the markers
            self._note_failure(event, error)
        took = time.perf_counter() - began
        if event.trial and began - event.clock_s > LATE_S:
            self._late.append((event.trial, began - event.clock_s))
        if event.trial and took > SLOW_S:
            self._slow.append((event.trial, took))

    def _note_failure(self, event: MarkerEvent, error: BaseException) -> None:
        when = f"at the event {event.name!r}"
        if event.trial:
            when += f" of trial {event.trial}"
        self._failures.append(f"{when} ({self._describe(error)})")
        if self._is_checked and len(self._failures) == 1:  # an experimenter who can see the terminal may act now
            logging.getLogger(__name__).warning("A marker failed %s. The task goes on.", self._failures[0])

    def _describe(self, error: BaseException) -> str:
        """Give an error's kind and message, and the line of the lab's file that it came from."""
        description = f"{type(error).__name__}: {error}"
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
        return f"line {lines[-1]}, {description}" if lines else description


def _lacks_function(path: Path) -> InputError:
    return InputError(f"{path} must define a plain function, `def {FUNCTION}(event):`.")


def _describe_delays(what: str, delays: list[tuple[int, float]]) -> str:
    first_trial, _ = delays[0]
    worst_ms = 1000 * max(seconds for _, seconds in delays)
    return f"Calls that {what}: {len(delays)}, first on trial {first_trial}, and at worst {worst_ms:.0f} ms."
