"""Replaying a `Learner`: compiled, or else as plain Python."""

import sys
import traceback
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING

import numpy as np

from ...experiment import InputError
from .. import parts
from ..core.fingerprint import is_installed, is_ours
from ..core.inputs import Inputs
from ..core.replay import Replay, Request, Result
from .fields import Fields
from .graph import EXEMPLAR, LOOPED
from .lanes import WIDTH
from .machine import Kernel, is_compiled, kernel_for
from .steps import LAPSE, PROBABILITY, RESPONSE, run_plain, write_program
from .symbols import NotCompiled

if TYPE_CHECKING:
    from ..core.learner import Learner

_BUILT_IN: dict[tuple, Kernel] = {}


class LearnerReplay(Replay):
    def __init__(self, model: "Learner", inputs: Inputs, responses: np.ndarray) -> None:
        super().__init__(model, inputs, responses)
        self.learner, self.fields = model, Fields(inputs, model.context_cue, model.exemplars)
        self._kernels: dict[tuple[str, ...], Kernel | None] = {}

    def __getstate__(self) -> dict:
        return vars(self) | {"_kernels": {}}

    def shape_of(self, quantity: str) -> tuple[int, ...]:
        return tuple(map(self.fields.length, self.learner.axes_of(quantity)))

    def _person(self, person: int, values: np.ndarray, quantities: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        return run_plain(self.learner, self.fields, person, values, quantities)

    def _run(self, request: Request, values: np.ndarray, lapse: np.ndarray) -> Result:
        if request.quantities not in self._kernels:
            self._kernels[request.quantities] = self._compile(request.quantities) if self.learner.compiled else None
        kernel = self._kernels[request.quantities]
        if kernel is None or not lapse.size:
            return super()._run(request, values, lapse)

        learners, sets, columns = lapse.size, lapse.shape[1], [each.name for each in self.model.parameters]
        scores, diverged, sums = np.zeros(learners + WIDTH), np.zeros(learners + WIDTH), self._blank(request, sets)
        arrays: dict[object, np.ndarray] = {
            RESPONSE: np.ascontiguousarray(request.responses, float),
            LAPSE: np.ascontiguousarray(lapse),
            "dimension_of": self.fields.dimension_of,
            "cells": request.cells,
            "sums": sums,
            "log_likelihood": scores,
            "diverged": diverged,
        }
        for node in kernel.schedule.inputs:
            if node.op != "state" and node not in arrays:
                name = node.detail[0]
                own = node.op == "parameter"
                arrays[node] = np.ascontiguousarray(values[..., columns.index(name)]) if own else self.fields[name]
        for node in kernel.schedule.inputs:  # machine code would read past the end of a short array
            if node.op == "trial" and arrays[node].shape[:2] != self.shown.shape:
                raise ValueError(f"The {node.detail[0]} array is {arrays[node].shape}, for {self.shown.shape} trials.")
        numbers = {axis: self.fields.length(axis) if axis in kernel.schedule.axes else 0 for axis in LOOPED}
        numbers |= {"learners": learners, "sets": sets, "trials": self.shown.shape[1]}
        numbers |= {"summing": request.cells.ndim == 3, "cues_in_dimension": self.inputs.nodes_a_cue}
        kernel(arrays, numbers, self._width(request))
        return Result(scores[:learners].reshape(lapse.shape), sums, diverged[:learners].reshape(lapse.shape) > 0)

    def _kernel(self, quantities: tuple[str, ...]) -> Kernel:
        """A user's steps may read anything, so they are gone through afresh. That takes a few milliseconds."""
        model, code = self.learner, _built_in_code(self.learner)
        if code is None:
            program = write_program(model, self.fields, quantities)
            if not is_compiled(program) and program.key != write_program(model, self.fields, quantities).key:
                raise InputError(
                    f"The steps of {model.name} differ each time they run. They must not draw random numbers."
                )
            return kernel_for(program)
        ragged = any(EXEMPLAR in each.axes for each in model.quantities.values()) and self.fields.ragged
        key = (type(model), code, frozenset(model.switched_off), quantities, ragged, self.fields.layout)
        if key not in _BUILT_IN:
            _BUILT_IN[key] = kernel_for(write_program(model, self.fields, quantities))
        return _BUILT_IN[key]

    def _compile(self, quantities: tuple[str, ...]) -> Kernel | None:
        try:
            return self._kernel(quantities)
        except InputError:
            raise
        except Exception as error:
            self._try_plain()
            cause = str(error) if isinstance(error, NotCompiled) else f"something that does not compile ({error})"
            warnings.warn(
                f"{self.model.name} runs as plain Python, hundreds of times more slowly, because {_place(error)} "
                f"uses {cause}.",
                stacklevel=2,
            )
            return None

    def _try_plain(self) -> None:
        """A real mistake shows itself here, in NumPy's own words."""
        try:
            with np.errstate(all="ignore"):
                self._person(0, self.learner.vector(), (PROBABILITY,))
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.model.name} failed at {_place(error)}: {type(error).__name__}: {error}") from error


def _place(error: Exception) -> str:
    """The last line of a model's own that an error passed through."""
    frames = list(traceback.walk_tb(error.__traceback__))
    names = [str(frame.f_globals.get("__name__")) for frame, _ in frames]
    outside = [each for each, name in zip(frames, names, strict=True) if not (is_ours(name) or is_installed(name))]
    frame, line = (outside or frames)[-1]
    return f"line {line} of {Path(frame.f_code.co_filename).name}"


def _built_in_code(model: "Learner") -> tuple | None:
    """Its functions and constants as they are now, since a notebook may reload one. None if any is a user's."""
    classes = type(model).__mro__[:-1]
    modules = [sys.modules.get(each.__module__) for each in (*classes, *(vars(parts)[name] for name in parts.__all__))]
    named = [pair for space in (model, *classes, *filter(None, modules)) for pair in vars(space).items()]
    homes = {value.__module__ for _, value in named if isinstance(value, FunctionType)}
    if not is_ours(type(model).__module__) or not all(is_ours(each) or is_installed(each) for each in homes):
        return None
    kinds = FunctionType | int | float | np.generic
    return tuple((name, getattr(value, "__code__", value)) for name, value in named if isinstance(value, kinds))
