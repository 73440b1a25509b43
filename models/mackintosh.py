"""Mackintosh's model."""

import numpy as np

from .core.learner import Learner
from .core.parameters import Parameter
from .core.quantities import State, Traced
from .core.trial import Array, Feedback, Trial
from .parts import odds


class Mackintosh(Learner):
    """Mackintosh (1975): better predictors become easier to learn about.

    Attention follows the linear rule of Le Pelley et al. (2016). The theory has one outcome and no choice rule.
    Running it once for each outcome, and the choice rule, are ours.
    """

    name = "mackintosh"
    parameters = (
        Parameter("learning_rate", 0.001, 1, 0.3, "log", "θ"),
        Parameter("attention_rate", 0.001, 1, 0.3, "log", "θ α"),
        Parameter("initial_attention", 0.1, 1, 0.5, "linear", "α"),
        Parameter("decisiveness", 0.1, 20, 3, "log", "φ"),
    )

    weight = State("cue", "outcome")
    attention = State("cue", "outcome")
    output = Traced("outcome")

    def begin(self) -> None:
        self.attention += self.initial_attention

    def respond(self, trial: Trial) -> Array:
        self.output = trial.cues @ self.weight
        return odds(self.decisiveness * self.output)

    def learn(self, trial: Feedback) -> None:
        x = trial.cues[:, None]
        own_error = trial.teacher - self.weight * x
        others_error = trial.teacher - (self.output - self.weight * x)
        self.weight += self.learning_rate * self.attention * own_error * x
        moved = self.attention + self.attention_rate * (abs(others_error) - abs(own_error)) * x
        self.attention = np.where(x > 0, np.clip(moved, 0.1, 1), self.attention)
