"""Noticing a `State` that never changes, and the misspelt name that is the usual reason.

A state may rightly keep its value: at a learning rate of zero, or on a design that lacks what would move it. So what
counts here is whether the steps ever assign to it, on this design or on any other kind, whatever the value.
"""

import copy
from difflib import get_close_matches
from typing import Any

import numpy as np

from ..engine.recording import SymbolReader, record_trial
from .interfaces import StepwiseModel
from .mistakes import ModelError
from .plain_steps import PlainReader, plain_trials
from .trial_arrays import TrialArrays

_ALMOST_THE_SAME = 0.8
"""On difflib's scale, ``weight`` is .92 like ``weights`` and .83 like ``wieght``, but only .75 like ``old_weight``."""
_SOMEWHAT_ALIKE = 0.6
_KINDS_OF_DISPLAY = ((False, False), (True, False), (True, True))
"""The values that ``trial.bars`` and ``trial.graded`` can have."""


def check_states(model: StepwiseModel, arrays: TrialArrays, person: int, values: np.ndarray) -> list[str]:
    """Refuse a model whose state cannot be doing what was meant. Give a warning's text for each doubtful case."""
    usage = _AttributeUsage(model)
    usage.watch_person(arrays, person, values)
    tried_every_design = True
    if set(model.states) - usage.changed:
        tried_every_design = usage.watch_other_designs(arrays)
    still = [name for name in model.states if name not in usage.changed]

    # These are read, and yet are zero on every trial of every design.
    always_zero = []
    if tried_every_design:
        always_zero = [name for name in still if name in usage.read and name not in usage.set_in_begin]

    warnings = []
    reader = PlainReader(arrays, person, 0)
    shapes = {name: np.shape(reader.shaped(0.0, model.axes_of(name))) for name in model.quantities}
    for stray, shape in usage.never_read().items():
        same_shape = [name for name in shapes if shapes[name] == shape]
        meant = _meant_by(stray, same_shape, still, always_zero)
        if meant in model.states:
            raise ModelError(_misspelt(model, stray, meant, is_still=meant in still))
        if meant:
            warnings.append(_misspelt(model, stray, meant, is_still=False))

    learns_nothing = tried_every_design and still == model.states and usage.set_in_learn.isdisjoint(model.quantities)
    for name in still:
        is_own = name in vars(type(model))
        problem = (
            f"In the model {model.name}, the State {name} never changes, because neither respond nor learn sets "
            f"self.{name}."
        )
        advice = "how that name and those two methods are spelt."
        if (is_own and name in always_zero) or (learns_nothing and name in usage.read_in_learn):
            raise ModelError(f"{problem} Check {advice}")
        if is_own or name in usage.read:  # a variant need not use all that its parent declares
            warnings.append(f"{problem} Unless you mean that, check {advice}")
    return warnings


def _meant_by(stray: str, same_shape: list[str], still: list[str], always_zero: list[str]) -> str | None:
    """Find the quantity that a name was probably meant for. A state that never changes needs less likeness."""
    stills = [name for name in same_shape if name in still]
    candidates = [
        *get_close_matches(stray, stills, cutoff=_SOMEWHAT_ALIKE),
        *get_close_matches(stray, same_shape, cutoff=_ALMOST_THE_SAME),
        *(name for name in stills if name in always_zero),
    ]
    return candidates[0] if candidates else None


def _misspelt(model: StepwiseModel, stray: str, meant: str, is_still: bool) -> str:
    problem = f"The model {model.name} sets self.{stray}, which nothing reads and which is lost when the trial ends"
    if is_still:
        problem += f", and its State {meant} never changes"
    return f"{problem}. Did you mean self.{meant}? If not, remove that line, or declare {stray} with State or Traced."


class _AttributeUsage:
    """Runs a model, and notes which of its attributes the steps read and set.

    Attributes
    ----------
    read : the attributes that any step reads
    changed : the states that ``respond`` or ``learn`` assigns to, or changes in place
    set_in_begin : the attributes that ``begin`` assigns to, or changes in place
    read_in_learn, set_in_learn : the attributes that ``learn`` reads, and those that it assigns to
    """

    def __init__(self, model: StepwiseModel) -> None:
        self.read: set[str] = set()
        self.changed: set[str] = set()
        self.set_in_begin: set[str] = set()
        self.read_in_learn: set[str] = set()
        self.set_in_learn: set[str] = set()
        self._step = ""
        self._unread: dict[str, Any] = {}  # what has been set on this trial, and not read since
        self._left_unread: dict[str, Any] = {}
        self._put_to_use: set[str] = set()
        self._set_on_trial: set[str] = set()
        self._model = copy.copy(model)
        self._model.__class__ = self._watching_subclass(type(model))

    def watch_person(self, arrays: TrialArrays, person: int, values: np.ndarray) -> None:
        """Go through one person's trials, as plain NumPy."""
        for trial, (state, result) in enumerate(plain_trials(self._model, arrays, person, values)):
            for name, value in state.items():
                if trial == 0 and np.any(value):
                    self.set_in_begin.add(name)
                if not np.array_equal(value, result.after_learn[name], equal_nan=True):
                    self.changed.add(name)
            self._end_trial(had_feedback=arrays.inputs.feedback[person, trial] >= 0)

    def watch_other_designs(self, arrays: TrialArrays) -> bool:
        """Go through one trial of each kind of design, on stand-ins and with nothing fixed. Say whether all ran."""
        for bars, graded in _KINDS_OF_DISPLAY:
            reader = SymbolReader(arrays)
            reader.bars = bars
            reader.graded = graded
            reader.constants = {}
            try:
                _, before, result = record_trial(self._model.changed(fixed={}), reader)
            except Exception:  # whatever a run on real trials would raise is reported there
                return False
            for name, state in before.items():
                if result.after_learn[name].node != state.node:
                    self.changed.add(name)
            self._end_trial(had_feedback=True)
        return True

    def never_read(self) -> dict[str, tuple[int, ...]]:
        """Give the shape of each undeclared array or number whose last value on a trial is never read."""
        shapes = {}
        for name, value in self._left_unread.items():
            is_undeclared = name not in self._model.quantities
            if is_undeclared and name not in self._put_to_use and isinstance(value, np.ndarray | np.generic | float):
                shapes[name] = np.shape(value)
        return shapes

    def _end_trial(self, had_feedback: bool) -> None:
        if had_feedback:  # on other trials, what respond leaves for learn is rightly not read
            self._left_unread = self._unread | self._left_unread
            self._put_to_use |= self._set_on_trial - self._unread.keys()
        self._unread = {}
        self._set_on_trial = set()

    def _note_read(self, name: str) -> None:
        self.read.add(name)
        if self._step == "learn":
            self.read_in_learn.add(name)
        self._unread.pop(name, None)

    def _note_set(self, name: str, value: Any) -> None:
        if self._step == "begin":
            self.set_in_begin.add(name)
            return
        if self._step == "learn":
            self.set_in_learn.add(name)
        self.changed.add(name)
        self._set_on_trial.add(name)
        self._unread[name] = value

    def _watching_subclass(self, model_class: Any) -> Any:
        usage = self

        class Watched(model_class):
            name = model_class.name

            def __getattribute__(self, name: str) -> Any:
                usage._note_read(name)
                return super().__getattribute__(name)

            def __setattr__(self, name: str, value: Any) -> None:
                usage._note_set(name, value)
                super().__setattr__(name, value)

            def begin(self) -> None:
                usage._step = "begin"
                super().begin()
                usage._step = ""

            def learn(self, trial: Any) -> None:
                usage._step = "learn"
                super().learn(trial)
                usage._step = ""

        return Watched
