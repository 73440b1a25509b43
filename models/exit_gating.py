"""EXIT with attention gating alone."""

import numpy as np

from .core.learner import Learner
from .core.parameters import Parameter
from .core.quantities import State, Traced
from .core.trial import Array, Feedback, Trial
from .parts import attend, gain_gradient, odds

LEAST_GAIN = 0.01
"""Absent cues have it too, and count in the norm."""


class ExitGating(Learner):
    """Paskewitz and Jones's (2020) Model 4: EXIT with a learned salience for each cue, and no rapid shifts.

    Equation numbers are EXIT's.
    """

    name = "exit-gating"
    parameters = (
        Parameter("capacity", 1, 10, 4.4, "log", "P"),
        Parameter("decisiveness", 0.1, 20, 5.9, "log", "φ"),
        Parameter("learning_rate", 0.001, 1, 0.042, "log", "λ"),
        Parameter("attention_rate", 0.001, 10, 4.1, "log", "μ"),
    )

    weight = State("cue", "outcome")
    salience = State("cue")
    attention = Traced("cue")
    output = Traced("outcome")

    def begin(self) -> None:
        self.salience += 1

    def respond(self, trial: Trial) -> Array:
        self.gain = np.maximum(self.salience * trial.cues, LEAST_GAIN)
        self.attention = attend(self.gain, self.capacity).share  # (5)
        self.output = (self.attention * trial.cues) @ self.weight  # (1)
        return odds(self.decisiveness * self.output)  # (2)

    def learn(self, trial: Feedback) -> None:
        x = trial.cues
        gradient = gain_gradient(attend(self.gain, self.capacity), self.weight, trial)
        self.salience = np.maximum(self.salience + self.attention_rate * x * gradient, LEAST_GAIN)
        self.weight += np.outer(self.attention * x, self.learning_rate * trial.error(self.output))  # (8)
