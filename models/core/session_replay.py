"""Replaying a model that is written as a whole session."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...experiment import InputError
from .choice_probabilities import ChoiceProbabilities
from .mistakes import ArithmeticLog, FailureCause, ModelError
from .quantities import PROBABILITY
from .replay import Replay

_SUM_TOLERANCE = 1e-6


class SessionReplay(Replay):
    """Calls the model's ``session`` once for each person and set of values."""

    def shape_of(self, quantity: str) -> tuple[int, ...]:
        if quantity != PROBABILITY:
            raise InputError(f"{self.model.name} is written as a session, so it cannot show {quantity}.")
        return (self.inputs.outcomes,)

    def cause_of_failure(self, person: int, values: np.ndarray) -> FailureCause | None:
        log = ArithmeticLog()
        with log.listening():
            self._call_session(person, values)
        return log.likely_cause()

    def _run_plain(self, person: int, values: np.ndarray, quantities: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        offered = self.inputs.offered[person, : self.inputs.lengths[person]]
        returned = self._call_session(person, values)
        if np.iscomplexobj(returned):
            raise ModelError(
                f"{self.model.name}.session returns complex numbers, which is what Python gives when a negative "
                "number is raised to a power. To keep the sign, write np.sign(x) * abs(x) ** power."
            )
        if returned.shape != offered.shape or _are_not_probabilities(returned):
            raise ModelError(f"{self.model.name}.session must return trials x outcomes, each row summing to 1.")
        return ChoiceProbabilities(returned, offered).probabilities, ~np.isfinite(returned.sum(axis=1))

    def _call_session(self, person: int, values: np.ndarray) -> np.ndarray:
        """The session gets arrays of its own, so it may change them."""
        inputs = self.inputs
        own_trials = (person, slice(inputs.lengths[person]))
        names = [parameter.name for parameter in self.model.parameters]
        arguments: dict[str, Any] = dict(zip(names, values.tolist(), strict=True))
        if self._takes_offered:
            arguments["offered"] = inputs.offered[own_trials].copy()
        cues = inputs.activations(inputs.values[own_trials])
        feedback = inputs.feedback[own_trials].copy()
        return np.asarray(self.model.session(cues, feedback, inputs.outcomes, **arguments))

    @cached_property
    def _takes_offered(self) -> bool:
        is_a_parameter = any(parameter.name == "offered" for parameter in self.model.parameters)
        return "offered" in inspect.signature(self.model.session).parameters and not is_a_parameter


def _are_not_probabilities(rows: np.ndarray) -> bool:
    """Rows with NaN or infinity are let through, because those are reported as a failure of learning."""
    if not np.isfinite(rows).all():
        return False
    return bool((rows < 0).any() or (abs(rows.sum(axis=1) - 1) > _SUM_TOLERANCE).any())
