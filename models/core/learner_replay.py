"""Replaying a `Learner`: compiled, or else as plain Python."""

import sys
import warnings
from collections.abc import Sequence
from functools import cached_property
from types import FunctionType

import numpy as np

from ...experiment import InputError, Sample
from ..engine.graph import CUE_AXES, LOOPED, Node
from ..engine.machine import FEWEST_LANES, Kernel, kernel_for, lanes_for
from ..engine.recording import LAPSE, RESPONSE, SymbolReader, record_program
from ..engine.shapes import NotCompiled
from ..parts import attention, response
from .fingerprint import is_installed, is_ours
from .interfaces import StepwiseModel
from .mistakes import FailureCause, line_of
from .plain_steps import first_failure, plain_quantities
from .quantities import CUE, EXEMPLAR, PROBABILITY
from .repeated_trials import first_alike_trials
from .replay import Replay, ReplayRequest, ReplayResult
from .trial_arrays import TrialArrays

_BUILT_IN_KERNELS: dict[tuple, Kernel] = {}
_OFF_A_WHOLE_NUMBER = 1e-9
_NUMBER = (int, float, np.generic)


class LearnerReplay(Replay):
    """Runs the model's kernel, which it compiles on first use for each set of quantities that is asked for."""

    def __init__(self, model: StepwiseModel, sample: Sample) -> None:
        super().__init__(model, sample)
        self.learner = model
        self.arrays = TrialArrays(self.inputs, model.context_cue, model.exemplars)
        self._kernels: dict[tuple[tuple[str, ...], int], Kernel] = {}
        self._not_compiled: set[tuple[str, ...]] = set()

    def __getstate__(self) -> dict:
        """Machine code cannot be sent to another process, which compiles its own."""
        return vars(self) | {"_kernels": {}}

    def shape_of(self, quantity: str) -> tuple[int, ...]:
        return tuple(self.arrays.length(axis) for axis in self.learner.axes_of(quantity))

    def cause_of_failure(self, person: int, values: np.ndarray) -> FailureCause | None:
        cause = first_failure(self.learner, self.arrays, person, values)
        if cause or not self.learner.compiled:
            return cause
        # NumPy can raise a negative number to a parameter that happens to be whole, but compiled code cannot.
        is_free = np.array([parameter.name not in self.model.fixed for parameter in self.model.parameters], bool)
        is_whole = is_free & (values % 1 == 0)
        if not is_whole.any():
            return None
        moved = np.where(is_whole, values + _OFF_A_WHOLE_NUMBER, values)
        cause = first_failure(self.learner, self.arrays, person, moved)
        return cause if cause and cause.is_fatal else None

    def compile(self, quantities: tuple[str, ...], lanes: int = FEWEST_LANES) -> Exception | None:
        """Compile the kernel that gives these quantities. If the steps do not compile, give the error."""
        try:
            self._kernels[quantities, lanes] = self._find_kernel(quantities, lanes)
        except InputError:
            raise
        except Exception as error:
            self._not_compiled.add(quantities)
            return error
        return None

    def _run_plain(self, person: int, values: np.ndarray, quantities: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        return plain_quantities(self.learner, self.arrays, person, values, quantities)

    def _run(self, request: ReplayRequest, values: np.ndarray, lapse: np.ndarray) -> ReplayResult:
        quantities = request.quantities
        lanes = lanes_for(sets=lapse.shape[1], cues=self.arrays.length(CUE))
        may_compile = self.learner.compiled and quantities not in self._not_compiled
        if may_compile and (quantities, lanes) not in self._kernels:
            error = self.compile(quantities, lanes)
            if error:
                self._warn_of_running_plain(error)
        kernel = self._kernels.get((quantities, lanes))
        if kernel is None or not lapse.size:
            return super()._run(request, values, lapse)
        return self._run_kernel(kernel, request, values, lapse)

    def _run_kernel(
        self, kernel: Kernel, request: ReplayRequest, values: np.ndarray, lapse: np.ndarray
    ) -> ReplayResult:
        people, sets = lapse.shape
        learners = people * sets
        log_likelihood = np.zeros(learners + kernel.lanes)  # the last group of lanes writes past the last learner
        diverged = np.zeros(learners + kernel.lanes)
        sums = self._empty_sums(request, sets)
        arrays: dict[object, np.ndarray] = {
            "dimension_of": self.arrays.dimension_of,
            "cells": request.cells,
            "sums": sums,
            "log_likelihood": log_likelihood,
            "diverged": diverged,
        }
        if kernel.plan.skips_repeats:
            arrays["first_alike"] = self._first_scored_alike(request.responses)
        for node in kernel.plan.inputs:
            if node.op != "state":
                arrays[node] = self._input_array(node, request, values, lapse)

        numbers = {
            "learners": learners,
            "sets": sets,
            "trials": self.shown.shape[1],
            "summing": request.summing,
            "cues_in_dimension": self.inputs.nodes_a_cue,
        }
        for axis in LOOPED:  # an unused axis gets no length, since counting exemplars takes time
            kind = CUE if axis in CUE_AXES else axis
            numbers[axis] = self.arrays.length(kind) if axis in kernel.plan.axes else 0

        kernel(arrays, numbers, self._numbers_a_trial(request))
        return ReplayResult(
            log_likelihood[:learners].reshape(people, sets), sums, diverged[:learners].reshape(people, sets) > 0
        )

    @cached_property
    def _first_alike(self) -> np.ndarray:
        return first_alike_trials(self.sample)

    def _first_scored_alike(self, responses: np.ndarray) -> np.ndarray:
        """A trial counts as a repeat only if both it and the first like it are scored, or neither is."""
        is_scored_alike = np.take_along_axis(responses, self._first_alike, axis=1) == responses
        own_position = np.arange(responses.shape[1])
        return np.ascontiguousarray(np.where(is_scored_alike, self._first_alike, own_position))

    def _input_array(self, node: Node, request: ReplayRequest, values: np.ndarray, lapse: np.ndarray) -> np.ndarray:
        name, _ = node.detail
        if node.op == "parameter":
            if node == LAPSE:
                return np.ascontiguousarray(lapse)
            names = [parameter.name for parameter in self.model.parameters]
            return np.ascontiguousarray(values[..., names.index(name)])
        array = np.ascontiguousarray(request.responses, float) if node == RESPONSE else self.arrays[name]
        if node.op == "trial" and array.shape[:2] != self.shown.shape:  # machine code would read past its end
            raise ValueError(f"The {name} array is {array.shape}, for {self.shown.shape} trials.")
        return array

    def _find_kernel(self, quantities: tuple[str, ...], lanes: int) -> Kernel:
        """Record a built-in model once for each kind of design. A user's steps may read anything, so record afresh."""
        model = self.learner
        code = _built_in_code(model) if self.is_built_in else None
        if code is None:
            return kernel_for(record_program(model, SymbolReader(self.arrays), quantities), lanes)

        has_exemplars = any(EXEMPLAR in quantity.axes for quantity in model.quantities.values())
        counts_differ = has_exemplars and self.arrays.exemplar_counts_differ
        model_key = (type(model), code, frozenset(model.switched_off))
        key = (model_key, quantities, counts_differ, self.inputs.design_features, lanes)
        if key not in _BUILT_IN_KERNELS:
            reader = SymbolReader(self.arrays, any_length=True)
            _BUILT_IN_KERNELS[key] = kernel_for(record_program(model, reader, quantities), lanes)
        return _BUILT_IN_KERNELS[key]

    def _warn_of_running_plain(self, error: Exception) -> None:
        self.run_plain(0, self.model.vector(), (PROBABILITY,))  # a real mistake shows itself here, in NumPy's words
        cause = str(error) if isinstance(error, NotCompiled) else f"something that does not compile ({error})"
        warnings.warn(
            f"{self.model.name} runs as plain Python, often thousands of times more slowly, because {line_of(error)} "
            f"uses {cause}.",
            stacklevel=2,
        )


def _built_in_code(model: StepwiseModel) -> tuple | None:
    """List a built-in model's functions and constants as they are now, since a notebook may reload or replace one.

    Give None if any of the functions is a user's.
    """
    classes = type(model).__mro__[:-1]
    modules = [sys.modules[parent.__module__] for parent in classes if parent.__module__ in sys.modules]
    code = []
    for owner in (model, *classes, *modules, attention, response):
        for name, value in vars(owner).items():
            if isinstance(value, FunctionType):
                if not is_ours(value.__module__) and not is_installed(value.__module__):
                    return None
                code.append((name, value.__code__))
            elif isinstance(value, _NUMBER):
                code.append((name, value))
    return tuple(code)
