import numpy as np
from ibre.models import Learner, Parameter, State, Traced
from scipy.special import softmax


class Kalman(Learner):
    """The Kalman filter: the cues whose weights are least certain learn fastest."""

    name = "kalman"
    parameters = (
        Parameter("prior_variance", low=0.01, high=10, default=1, scale="log"),
        Parameter("diffusion", low=0, high=1, default=0.01, scale="log"),
        Parameter("noise", low=0.01, high=10, default=1, scale="log"),
        Parameter("decisiveness", low=0.1, high=20, default=4, scale="log"),
    )

    weight = State("cue", "outcome")
    covariance = State("cue", "cue")
    output = Traced("outcome")

    def begin(self):
        self.covariance = self.prior_variance * np.eye(len(self.covariance))

    def respond(self, trial):
        self.output = trial.cues @ self.weight
        return softmax(self.decisiveness * self.output)

    def learn(self, trial):
        x = trial.cues
        covariance = self.covariance + self.diffusion * np.eye(len(x))
        gain = covariance @ x / (x @ covariance @ x + self.noise)
        self.weight += np.outer(gain, trial.error(self.output))
        self.covariance = covariance - np.outer(gain, x @ covariance)
