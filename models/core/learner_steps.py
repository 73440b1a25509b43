"""One trial of a `Learner`. The same lines serve real arrays and the compiler's stand-ins, which is why they agree."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .choice_probabilities import ChoiceProbabilities
from .interfaces import StepwiseModel
from .mistakes import ModelError
from .quantities import OUTCOME, PROBABILITY
from .trial import Array, Feedback, Trial, TrialReader


class TrialResult(NamedTuple):
    """The model's quantities once it has responded, and once it has learned."""

    after_respond: dict[str, Array]
    after_learn: dict[str, Array]
    choice: ChoiceProbabilities


def first_state(model: StepwiseModel, parameters: Mapping[str, Array], reader: TrialReader) -> dict[str, Array]:
    """Run ``begin``, and give each state's value before the first trial."""
    zeros = {name: reader.shaped(0.0, model.axes_of(name)) for name in model.states}
    learner = model.changed(**parameters, **zeros)
    before = dict(vars(learner))
    learner.begin()
    for name, value in vars(learner).items():
        if name not in zeros and (name not in before or value is not before[name]):
            raise _would_not_last(model, name)
    return _declared_values(learner, reader)


def run_trial(model: StepwiseModel, known: Mapping[str, Array], reader: TrialReader, has_feedback: bool) -> TrialResult:
    """Run ``respond`` and, on a trial with feedback, ``learn``.

    `known` holds the parameters and the state. The steps run on a copy of the model, so nothing else that they set
    on it outlives the trial.
    """
    learner = model.changed(**{name: value.copy() for name, value in known.items()})
    before = dict(vars(learner))
    trial = Trial(reader)
    odds = _shaped(model, "What respond returns", learner.respond(trial), (OUTCOME,), reader)
    choice = ChoiceProbabilities(odds, trial.offered)
    after_respond = _declared_values(learner, reader) | {PROBABILITY: choice.probabilities}
    if not has_feedback:
        return TrialResult(after_respond, after_respond, choice)

    learner.learn(Feedback(reader))
    _check_only_quantities_changed(learner, before)
    after_learn = _declared_values(learner, reader)
    for name in model.states:
        axes = model.axes_of(name)
        if OUTCOME in axes:  # nothing is learned about an outcome that is not offered
            along_outcomes = tuple(slice(None) if axis == OUTCOME else None for axis in axes)
            after_learn[name] = np.where(trial.offered[along_outcomes], after_learn[name], after_respond[name])
    return TrialResult(after_respond, after_learn, choice)


def _check_only_quantities_changed(learner: StepwiseModel, before: Mapping[str, Any]) -> None:
    """Refuse a step that sets a parameter or a constant, which would be back at its old value on the next trial."""
    for name, value in vars(learner).items():
        existed = name in before or hasattr(type(learner), name)
        if existed and name not in learner.quantities and value is not before.get(name):
            raise _would_not_last(learner, name)


def _would_not_last(model: StepwiseModel, name: str) -> ModelError:
    return ModelError(
        f"The model {model.name} sets self.{name}, which would not last until the next trial. Keep what changes in a "
        "State of its own, and give that its first value in begin."
    )


def _declared_values(learner: StepwiseModel, reader: TrialReader) -> dict[str, Array]:
    """Copy each declared quantity that has a value, in its declared shape."""
    values = {}
    for name, quantity in learner.quantities.items():
        if name in vars(learner):
            values[name] = _shaped(learner, name, vars(learner)[name], quantity.axes, reader)
    return values


def _shaped(model: StepwiseModel, what: str, value: Any, axes: tuple[str, ...], reader: TrialReader) -> Array:
    """Broadcast a value to these axes. A stand-in that does not fit raises the compiler's own error."""
    found = "None"
    if value is not None:
        try:
            return reader.shaped(value, axes)
        except ValueError:
            found = f"of shape {np.shape(value)}"
    wanted = " x ".join(f"{axis}s" for axis in axes) or "one number"
    raise ModelError(f"{what} in the model {model.name} must be {wanted}, but is {found}.")
