"""The Rescorla-Wagner model."""

import numpy as np

from .core.learner import Learner
from .core.parameters import Parameter
from .core.quantities import State, Traced
from .core.trial import Array, Feedback, Trial
from .parts import odds


class RescorlaWagner(Learner):
    """The delta rule with no attention (Rescorla and Wagner, 1972): Gluck and Bower's (1988) component-cue model."""

    name = "rescorla-wagner"
    parameters = (
        Parameter("learning_rate", 0.001, 1, 0.1, "log", "αβ"),
        Parameter("decisiveness", 0.1, 30, 3, "log", "φ"),
    )

    weight = State("cue", "outcome")
    output = Traced("outcome")

    def respond(self, trial: Trial) -> Array:
        self.output = trial.cues @ self.weight
        return odds(self.decisiveness * self.output)

    def learn(self, trial: Feedback) -> None:
        self.weight += np.outer(trial.cues, self.learning_rate * trial.error(self.output))
