"""Saying what went wrong in a user's model, and on which line."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import numpy as np

from ...experiment import InputError
from .fingerprint import is_installed, is_ours


class ModelError(InputError):
    """A mistake in a model's own code, as opposed to trials that a right model cannot take."""


@contextmanager
def naming_the_line(model: str) -> Iterator[None]:
    """Report any exception in a model's code in Python's own words, with the model's line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise ModelError(f"{model} failed at {line_of(error)}: {type(error).__name__}: {error}") from error


def line_of(error: Exception) -> str:
    """Name the last line of a user's own that an error passed through, or else its very last line."""
    stack = list(traceback.walk_tb(error.__traceback__))[::-1]
    return _users_line(stack) or _line_name(*stack[0])


def _users_line(stack: Iterable[tuple[FrameType, int]]) -> str | None:
    """`stack` starts with the innermost call."""
    for frame, line in stack:
        if not is_ours(_module_of(frame)) and not is_installed(_module_of(frame)):
            return _line_name(frame, line)
    return None


def _line_name(frame: FrameType, line: int) -> str:
    file = frame.f_code.co_filename
    if file.startswith("<"):  # code that was sent to a worker process has lost its file's name
        file = frame.f_globals.get("__file__", file)
    return f"line {line} of {Path(file).name}"


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


class FailureCause(NamedTuple):
    """Why a model gave no probabilities on some trial, when its learning had not diverged.

    Attributes
    ----------
    what : words that follow the model's name, such as ``divides by zero at line 3 of mine.py``
    is_fatal : whether it stops a prediction. Otherwise those trials count as guesses, with a warning.
    """

    what: str
    advice: str
    is_fatal: bool = False

    def message(self, model: str) -> str:
        """Say what the model does, and what to do about it."""
        return f"The model {model} {self.what}. {self.advice}"


_NEGATIVE_POWER = FailureCause(
    "raises a negative number to a power",
    "Unless the power is a whole number written in the code, the result is not a number. "
    "To keep the sign, write np.sign(x) * abs(x) ** power.",
    is_fatal=True,
)
_NEGATIVE_ROOT = FailureCause("takes the square root of a negative number", "Use abs or np.maximum first.")
_NEGATIVE_LOG = FailureCause("takes the logarithm of a negative number", "Use abs or np.maximum first.")
_ZERO_DIVISOR = FailureCause("divides by zero", "Use np.where for that case.")
_UNDEFINED = {
    "invalid value encountered in power": _NEGATIVE_POWER,
    "invalid value encountered in float_power": _NEGATIVE_POWER,
    "invalid value encountered in sqrt": _NEGATIVE_ROOT,
    "invalid value encountered in log": _NEGATIVE_LOG,
    "invalid value encountered in divide": _ZERO_DIVISOR,
    "divide by zero encountered in divide": _ZERO_DIVISOR,
}
"""How each of NumPy's complaints begins, and what it means."""


class ArithmeticLog:
    """Notes the arithmetic in a model's code that has no result, and any overflow.

    Such arithmetic is harmless if ``np.where`` discards its result. So ask for a cause only once the model has failed.
    """

    def __init__(self) -> None:
        self._overflowed = False
        self._causes: list[FailureCause] = []
        self._harmless: set[FailureCause] = set()

    def listening(self) -> np.errstate:
        """Have NumPy report to this log, inside a ``with`` block."""
        return np.errstate(call=self, invalid="log", divide="log", over="log", under="ignore")

    def write(self, complaint: str) -> None:
        """NumPy calls this, from inside the operation that it complains of."""
        complaint = complaint.removeprefix("Warning: ").replace("scalar ", "")
        if complaint.startswith("overflow"):
            self._overflowed = True
        stack = list(traceback.walk_stack(sys._getframe(1)))
        module = _module_of(stack[0][0])
        for start, cause in _UNDEFINED.items():
            if not complaint.startswith(start):
                continue
            if cause is _ZERO_DIVISOR and is_ours(module):  # we discard the result wherever we divide by zero
                continue
            line = _users_line(_within_model(stack)) or _line_name(*stack[0])
            self._causes.append(cause._replace(what=f"{cause.what} at {line}"))

    def proved_harmless(self) -> None:
        """Note that the model has come through all that is in the log so far."""
        self._harmless.update(self._causes)
        self._causes.clear()
        self._overflowed = False

    def likely_cause(self) -> FailureCause | None:
        """Give the first undefined operation, preferring one that has not been harmless before.

        After an overflow there is none, because the numbers had grown without bound.
        """
        if self._overflowed or not self._causes:
            return None
        return min(self._causes, key=lambda cause: cause in self._harmless)


def _within_model(stack: list[tuple[FrameType, int]]) -> Iterator[tuple[FrameType, int]]:
    """Leave out the calls that led to the model's being run, since those may be a user's too."""
    for frame, line in stack:
        if _module_of(frame).startswith(f"{__package__}."):
            return
        yield frame, line
