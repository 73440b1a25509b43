"""The context model."""

import numpy as np

from .core.encoding import Encoding
from .core.learner import Learner
from .core.parameters import Parameter
from .core.quantities import State, Traced
from .core.trial import Array, Feedback, Trial


class Context(Learner):
    """The context model (Medin and Schaffer, 1978; Nosofsky, 1986): choice follows summed similarity to stored trials.

    The originals fit a weight for each cue. Holding the weights equal is our restriction.
    """

    name = "context"
    parameters = (
        Parameter("specificity", 0.1, 30, 9, "log", "c"),
        Parameter("background", 0.001, 100, 0.3, "log", "b"),
        Parameter("decisiveness", 0.1, 10, 1, "log", "γ"),
    )
    native_bars = True
    encoding = Encoding("graded")
    exemplars = "trials"

    memory = State("exemplar", "outcome")  # how often each pair has been seen
    output = Traced("outcome")

    def respond(self, trial: Trial) -> Array:
        self.output = self.similarity(trial) @ self.memory
        return (self.output + self.background) ** self.decisiveness

    def learn(self, trial: Feedback) -> None:
        self.memory += np.outer(trial.exemplar, trial.teacher)

    def similarity(self, trial: Trial) -> Array:
        distance = abs(trial.exemplars - trial.cues).sum(axis=1)
        return np.exp(-self.specificity / trial.cues.size * distance)
