import numpy as np
from ibre.models import Model, Parameter


class Forgetful(Model):
    """The delta rule, with weights that fade."""

    name = "forgetful"
    parameters = (
        Parameter("learning_rate", low=0.01, high=1, default=0.2, scale="log"),
        Parameter("decay", low=0, high=0.5, default=0.02),
    )

    def session(self, cues, feedback, outcomes, learning_rate, decay):
        weights = np.zeros((cues.shape[1], outcomes))
        evidence = np.zeros((len(cues), outcomes))
        for trial, (x, correct) in enumerate(zip(cues, feedback, strict=True)):
            evidence[trial] = x @ weights
            if correct >= 0:
                error = (np.arange(outcomes) == correct) - evidence[trial]
                weights += learning_rate * np.outer(x, error) - decay * weights
        odds = np.exp(4 * evidence)
        return odds / odds.sum(axis=1, keepdims=True)
