"""The novelty model."""

import numpy as np

from .core.learner import Learner
from .core.parameters import Parameter, Range
from .core.quantities import State, Traced
from .core.trial import Array, Feedback, Trial
from .parts import normalise, odds

CHEN_RANGES: dict[str, Range] = {
    "learning_rate": (0.01, 1),
    "context_rate": (0.01, 1),
    "context_salience": (0.05, 1),
    "capacity": (1, 20),
    "decisiveness": (1, 20),
    "novelty_scale": (10, 20),
    "association_scale": (0.1, 2),
}
"""The paper's Table 3, from which it draws each simulated participant."""


class Novelty(Learner):
    """The novelty model (Chen, Don and Livesey, 2023): attention goes to what is unexpected and well learned.

    Its bounds are wider than the paper's simulation ranges, so that a fit is not cramped by them.
    """

    name = "novelty"
    parameters = (
        Parameter("learning_rate", 0.001, 1, 0.2, "log", "L"),
        Parameter("context_rate", 0, 1, 0.1, "log", "S"),
        Parameter("context_salience", 0, 1, 0.2, "log", "B"),
        Parameter("capacity", 1, 20, 2, "log", "P"),
        Parameter("decisiveness", 0.1, 30, 4, "log", "T"),
        Parameter("novelty_scale", 0.1, 20, 10, "log", "C"),
        Parameter("association_scale", 0, 20, 1, "log", "D"),
    )
    forms = {"novelty-only": {"association_scale": 0.0}, "association-only": {"context_rate": 0.0}}
    context_cue = True

    weight = State("cue", "outcome")
    expectation = State("cue")
    gain = Traced("cue")
    attention = Traced("cue")
    output = Traced("outcome")

    def respond(self, trial: Trial) -> Array:
        x = trial.cues
        novelty = self.novelty_scale * np.exp(-self.novelty_scale * self.expectation)
        association = 1 + self.association_scale * abs(self.weight).max(axis=1)
        self.gain = x * np.where(trial.is_context, self.context_salience, novelty) * association
        self.attention = normalise(self.gain, self.capacity)
        self.output = (self.attention * x) @ self.weight
        self.expectation += self.context_rate * (x - self.expectation)  # on test trials too
        return odds(self.decisiveness * self.output)

    def learn(self, trial: Feedback) -> None:
        self.weight += np.outer(self.attention * trial.cues, self.learning_rate * trial.error(self.output))
