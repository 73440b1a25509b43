"""ALCOVE."""

import numpy as np

from .core.encoding import Encoding
from .core.learner import Learner
from .core.parameters import Parameter
from .core.quantities import State, Traced
from .core.trial import Array, Feedback, Trial
from .parts import odds


class Alcove(Learner):
    """ALCOVE (Kruschke, 1992): exemplars learn outcomes, and errors slowly stretch the dimensions of their space.

    Equation numbers are the paper's. Every exemplar is in place from the first trial.
    """

    name = "alcove"
    parameters = (
        Parameter("specificity", 0.1, 30, 3.6, "log", "c"),
        Parameter("decisiveness", 0.1, 20, 4.2, "log", "φ"),
        Parameter("learning_rate", 0.001, 1, 0.16, "log", "λ w"),
        Parameter("attention_rate", 0.001, 1, 0.0065, "log", "λ α"),
    )
    native_bars = True
    encoding = Encoding("graded")
    exemplars = "trials"

    weight = State("exemplar", "outcome")
    attention = State("cue")
    output = Traced("outcome")

    def begin(self) -> None:
        self.attention += 1 / self.attention.size

    def respond(self, trial: Trial) -> Array:
        self.difference = abs(trial.exemplars - trial.cues)
        self.similarity = np.exp(-self.specificity * (self.difference @ self.attention))  # (1)
        self.output = self.similarity @ self.weight  # (2)
        return odds(self.decisiveness * self.output)  # (3)

    def learn(self, trial: Feedback) -> None:
        error = trial.error(self.output, humble=-1)  # (4b)
        gradient = self.specificity * ((self.similarity * (self.weight @ error)) @ self.difference)
        self.attention = np.maximum(self.attention - self.attention_rate * gradient, 0)  # (6)
        self.weight += np.outer(self.similarity, self.learning_rate * error)  # (5)
