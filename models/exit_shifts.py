"""EXIT with rapid shifts and no exemplars."""

import numpy as np

from .core.parameters import Parameter
from .core.quantities import Traced
from .core.trial import Feedback
from .exit_gating import LEAST_GAIN, ExitGating
from .parts import attend, gain_gradient


class ExitShifts(ExitGating):
    """Paskewitz and Jones's (2020) Model 5: EXIT's rapid shifts, with a learned salience for each cue.

    Equation numbers are EXIT's.
    """

    name = "exit-shifts"
    parameters = (
        Parameter("capacity", 1, 10, 2.3, "log", "P"),
        Parameter("decisiveness", 0.1, 20, 4.2, "log", "φ"),
        Parameter("learning_rate", 0.001, 1, 0.19, "log", "λ"),
        Parameter("attention_rate", 0.001, 1, 0.01, "log", "μ"),
        Parameter("shift_rate", 0.01, 10, 0.78, "log", "ρ"),
    )
    shifts = 10

    shifted_attention = Traced("cue")

    def learn(self, trial: Feedback) -> None:
        x = trial.cues
        gain = self.gain
        for _ in range(self.shifts):
            step = self.shift_rate * gain_gradient(attend(gain, self.capacity), self.weight, trial)
            gain = np.maximum(gain + step, LEAST_GAIN)  # (7)
        self.shifted_attention = attend(gain, self.capacity).share
        attended = self.shifted_attention * x
        self.weight += np.outer(attended, self.learning_rate * trial.error(attended @ self.weight))  # (8)
        self.salience = np.maximum(self.salience + self.attention_rate * x * (gain - self.gain), LEAST_GAIN)
