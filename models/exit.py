"""EXIT."""

import numpy as np

from .core.learner import Learner
from .core.parameters import Parameter
from .core.quantities import State, Traced
from .core.trial import Array, Feedback, Trial
from .parts import attend, gain_gradient, odds


class Exit(Learner):
    """EXIT (Kruschke, 2001): errors shift attention, and exemplars learn where it went.

    Equation numbers are those of the paper's appendix. Defaults are its fit to Experiment 1 of Kruschke (1996).
    """

    name = "exit"
    parameters = (
        Parameter("specificity", 0.001, 20, 2.87, "log", "c"),
        Parameter("capacity", 1, 20, 2.48, "log", "P"),
        Parameter("decisiveness", 0.1, 30, 4.42, "log", "φ"),
        Parameter("shift_rate", 0, 10, 4.42, "log", "λ g"),
        Parameter("learning_rate", 0.001, 1, 0.212, "log", "λ w"),
        Parameter("attention_rate", 0, 10, 1.13, "log", "λ x"),
        Parameter("context_salience", 0, 1, 0.401, "linear", "σ"),
    )
    context_cue = True
    shifts = 10

    weight = State("cue", "outcome")
    gain_weight = State("cue", "exemplar")
    gain = Traced("cue")
    attention = Traced("cue")
    shifted_attention = Traced("cue")
    output = Traced("outcome")

    def respond(self, trial: Trial) -> Array:
        x = trial.cues
        distance = abs(trial.exemplars - x).sum(axis=1)
        self.similarity = trial.recruited * np.exp(-self.specificity * distance)  # (3)
        drive = np.minimum(self.gain_weight @ self.similarity, 100)  # so that learning which diverges stays finite
        self.gain = x * self.salience(trial) * np.exp(drive)  # (4)
        self.attention = attend(self.gain, self.capacity).share  # (5)
        self.output = (self.attention * x) @ self.weight  # (1)
        return odds(self.decisiveness * self.output)  # (2)

    def learn(self, trial: Feedback) -> None:
        x = trial.cues
        gain = self.gain
        for _ in range(self.shifts):
            step = self.shift_rate * gain_gradient(attend(gain, self.capacity), self.weight, trial)
            gain = np.where(x > 0, np.maximum(gain + step, 0), 0)  # (7)
        self.shifted_attention = attend(gain, self.capacity).share
        attended = self.shifted_attention * x
        self.weight += np.outer(attended, self.learning_rate * trial.error(attended @ self.weight))  # (8)
        self.gain_weight += np.outer(self.attention_rate * (gain - self.gain) * self.gain, self.similarity)  # (9)

    def salience(self, trial: Trial) -> Array:
        return np.where(trial.is_context, self.context_salience, 1)
