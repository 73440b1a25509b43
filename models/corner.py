"""Corner."""

import numpy as np

from .core.encoding import Encoding
from .core.learner import Learner
from .core.parameters import Parameter
from .core.quantities import State, Traced
from .core.trial import Array, Feedback, Trial
from .parts import normalise, odds


class Corner(Learner):
    """Corner (Kalish, 2001): errors shift attention between a bar's values and between bars, before weights change.

    Equation numbers are the paper's. docs/departures.md gives our reading of Equations 4, 6, 8 and 9. Equation 1, by
    which a node is active where its bar exceeds its position, is the thermometer encoding.
    """

    name = "corner"
    parameters = (
        Parameter("capacity", 0.5, 20, 2.63, "log", "η"),
        Parameter("learning_rate", 0.001, 1, 0.05, "log", "λ"),
        Parameter("decisiveness", 0.1, 30, 4.16, "log", "φ"),
        Parameter("base_rate_weight", 0, 30, 0.268, "log", "β"),
        Parameter("value_shift", 0, 30, 1, "log", "γ value"),
        Parameter("dimension_shift", 0, 10, 0.1, "log", "γ dimension"),
    )
    forms = {
        "corner-value": {"dimension_shift": 0.0},
        "corner-dimension": {"value_shift": 0.0},
        "corner-no-shift": {"value_shift": 0.0, "dimension_shift": 0.0},
    }
    native_bars = True
    encoding = Encoding("thermometer")

    weight = State("cue", "outcome")
    attention = Traced("cue")
    shifted_attention = Traced("cue")
    output = Traced("outcome")

    def respond(self, trial: Trial) -> Array:
        x = trial.cues
        if trial.graded:
            self.attention = normalise(x, self.capacity)  # (2)
        else:
            self.attention = x * np.maximum(x.sum(), 1) ** (-1 / self.capacity)  # (2), as active nodes are equal
        self.output = (self.attention * x) @ self.weight  # (3)
        rates = self.base_rates(trial)
        shown = self.cues_shown(trial)
        reliance = np.where(shown > 0, self.base_rate_weight / (self.base_rate_weight + shown), 1)
        return odds(self.decisiveness * self.output + reliance * np.log(np.maximum(rates, 1e-300)))  # (11, 12)

    def learn(self, trial: Feedback) -> None:
        x = trial.cues
        self.shifted_attention = self.attention
        if not {"value_shift", "dimension_shift"} <= self.switched_off:
            node_error = self.weight @ trial.error(self.output, humble=0)  # (4, 5)
            shifted = np.maximum(self.attention + x * self.shift(node_error, trial), 0)
            self.shifted_attention = normalise(shifted, self.capacity)
        attended = self.shifted_attention * x
        error = trial.error(attended @ self.weight, humble=0)
        self.weight += np.outer(attended, self.learning_rate * error)  # (10)

    def shift(self, node_error: Array, trial: Feedback) -> Array:
        dimension_error = trial.by_dimension(node_error)  # (7)
        return self.value_shift * node_error + self.dimension_shift * dimension_error  # (6, 8, 9)

    def base_rates(self, trial: Trial) -> Array:
        return trial.base_rates

    def cues_shown(self, trial: Trial) -> Array:
        return trial.dimensions if trial.bars else trial.cues.sum()
