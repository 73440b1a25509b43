"""The dissimilarity model."""

import numpy as np

from .context import Context
from .core.encoding import Encoding
from .core.parameters import Parameter
from .core.trial import Array, Trial


class Dissimilarity(Context):
    """The dissimilarity model (O'Bryan, Worthy, Livesey and Davis, 2018): being unlike the other outcomes is evidence.

    The published model covers only the test. Counting the training trials, and equal weights for the cues, are ours.
    Defaults are the paper's fit, with its background multiplied by 15 blocks.
    """

    name = "dissimilarity"
    parameters = (
        Parameter("specificity", 0.1, 30, 9.05, "log", "c"),
        Parameter("similarity_weight", 0, 1, 0.946, "linear", "s"),
        Parameter("background", 0.001, 100, 0.338, "log", "b"),
    )
    native_bars = False
    encoding = Encoding()

    def respond(self, trial: Trial) -> Array:
        similarity = self.similarity(trial)
        shares_a_cue = trial.exemplars @ trial.cues > 0
        counted = self.memory * shares_a_cue[:, None]
        like = similarity @ counted
        unlike = (1 - similarity) @ counted
        unlike_the_others = unlike.sum() - unlike
        evidence = self.similarity_weight * like + (1 - self.similarity_weight) * unlike_the_others
        self.output = np.where(counted.sum(axis=0) > 0, evidence, 0)
        return self.output + self.background
