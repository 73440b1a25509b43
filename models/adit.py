"""ADIT."""

import numpy as np

from .core.encoding import Encoding
from .core.parameters import Parameter
from .core.quantities import State
from .core.trial import Array, Feedback, Trial
from .corner import Corner


class Adit(Corner):
    """ADIT (Kruschke, 1996), from which Corner grew: it has one shift rate, and learns the base rates.

    Defaults are the paper's fit to its Experiment 1.
    """

    name = "adit"
    parameters = (
        Parameter("capacity", 0.5, 20, 2.63, "log", "η"),
        Parameter("learning_rate", 0.001, 1, 0.324, "log", "λ w"),
        Parameter("decisiveness", 0.1, 30, 4.16, "log", "φ"),
        Parameter("base_rate_weight", 0, 30, 0.268, "log", "β"),
        Parameter("shift_rate", 0, 30, 2.35, "log", "λ α"),
    )
    native_bars = False
    encoding = Encoding()

    base_rate = State("outcome")
    trials_counted = State()

    def begin(self) -> None:
        self.base_rate += 1 / self.base_rate.size

    def respond(self, trial: Trial) -> Array:
        self.trials_counted = np.where(trial.announced, 0, self.trials_counted)  # as in the paper's Experiment 2
        return super().respond(trial)

    def learn(self, trial: Feedback) -> None:
        super().learn(trial)
        self.trials_counted += 1
        self.base_rate += (trial.teacher - self.base_rate) * (1 / (1 + self.trials_counted))

    def shift(self, node_error: Array, trial: Feedback) -> Array:
        return self.shift_rate * node_error

    def base_rates(self, trial: Trial) -> Array:
        return self.base_rate

    def cues_shown(self, trial: Trial) -> Array:
        return (trial.cues > 0).sum()
