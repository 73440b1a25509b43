"""Running a `Learner`'s steps as plain NumPy, one person and one trial at a time."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .interfaces import StepwiseModel
from .learner_steps import TrialResult, first_state, run_trial
from .mistakes import ArithmeticLog, FailureCause
from .quantities import DIVERGED
from .trial import Array
from .trial_arrays import FIELDS, TrialArrays

_ODDS_ADVICE = "It must return the probabilities, or something in proportion to them, such as np.exp(evidence)."


class PlainReader:
    """Gives the real arrays of one trial of one person. It is a `TrialReader`."""

    def __init__(self, arrays: TrialArrays, person: int, trial: int) -> None:
        self.arrays = arrays
        self.person = person
        self.bars = arrays.inputs.bars
        self.graded = arrays.inputs.graded
        self._rows = {"trial": (person, trial), "person": (person,), "fixed": ()}

    def read(self, name: str) -> Array:
        varies_with, axes = FIELDS[name]
        without_padding = [slice(length) for length in self._shape(axes)]
        return self.arrays[name][(*self._rows[varies_with], *without_padding)].copy()

    def cues(self) -> Array:
        return self.read("cues")

    def by_dimension(self, values: Array) -> Array:
        is_context = self.read("is_context")
        dimension_of = self.arrays.dimension_of
        totals = np.bincount(dimension_of, np.where(is_context, 0, values))
        return np.where(is_context, values, totals[dimension_of])

    def shaped(self, value: Array, axes: tuple[str, ...]) -> Array:
        return np.full(self._shape(axes), value, float)[()]  # the index makes a scalar of an array with no axes

    def _shape(self, axes: tuple[str, ...]) -> list[int]:
        return [self.arrays.length(axis, self.person) for axis in axes]


def plain_trials(
    model: StepwiseModel, arrays: TrialArrays, person: int, values: np.ndarray
) -> Iterator[tuple[dict[str, Array], TrialResult]]:
    """Go through a person's trials. For each, give the state as the trial begins, and what the trial makes of it."""
    parameters = {parameter.name: value for parameter, value in zip(model.parameters, values, strict=True)}
    parameters |= dict.fromkeys(model.switched_off, np.float64(0))
    state = first_state(model, parameters, PlainReader(arrays, person, 0))
    for trial in range(arrays.inputs.lengths[person]):
        has_feedback = arrays.inputs.feedback[person, trial] >= 0
        result = run_trial(model, parameters | state, PlainReader(arrays, person, trial), has_feedback)
        yield state, result
        state = {name: result.after_learn[name] for name in state}


def plain_quantities(
    model: StepwiseModel, arrays: TrialArrays, person: int, values: np.ndarray, quantities: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Give one person's trials x the quantities, flattened, and for each trial whether the model failed on it.

    A quantity is NaN on a trial that does not work it out, and at the exemplars that this person lacks.
    """
    trials = int(arrays.inputs.lengths[person])
    tables = {}
    for name in quantities:
        shape = [arrays.length(axis) for axis in model.axes_of(name)]
        tables[name] = np.full((trials, *shape), np.nan)
    failed = np.zeros(trials, bool)

    last_values = {}
    for trial, (state, result) in enumerate(plain_trials(model, arrays, person, values)):
        earliest_values = result.after_learn | result.after_respond | state
        for name, value in earliest_values.items():
            if name in tables:
                own_entries = [slice(length) for length in np.shape(value)]
                tables[name][(trial, *own_entries)] = value
        failed[trial] = not result.choice.usable
        last_values = result.after_learn
    if _has_diverged(model, last_values):
        failed[:] = True
    return np.hstack([table.reshape(trials, -1) for table in tables.values()]), failed


def first_failure(model: StepwiseModel, arrays: TrialArrays, person: int, values: np.ndarray) -> FailureCause | None:
    """Find what first spoils a person's probabilities or state. Give None if nothing does, or if learning diverges."""
    log = ArithmeticLog()
    with log.listening():
        for state, result in plain_trials(model, arrays, person, values):
            odds = result.choice.odds
            results = [odds, *(result.after_learn[name] for name in state)]
            if not all(np.isfinite(value).all() for value in results):
                return log.likely_cause()
            if _has_diverged(model, result.after_learn):
                return None
            if (odds < 0).any():
                return FailureCause("returns a negative number from respond", _ODDS_ADVICE)
            if not odds.any():
                return FailureCause("returns zero for every offered outcome from respond", _ODDS_ADVICE)
            log.proved_harmless()
    return None


def _has_diverged(model: StepwiseModel, values: Mapping[str, Array]) -> bool:
    bounded = [values[name] for name in model.states if name in model.bounded and name in values]
    return not all(np.all(abs(value) < DIVERGED) for value in bounded)
