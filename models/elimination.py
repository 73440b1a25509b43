"""Eliminative inference."""

import numpy as np

from .core.learner import Learner, State, Traced
from .core.parameters import Parameter
from .core.trial import Array, Feedback, Trial


class Elimination(Learner):
    """Eliminative inference (ELMO; Juslin, Wennerholm and Winman, 2001, as stated by Kruschke, 2001).

    Each training item is a rule that a person may or may not know. A probe that fits no known rule is put down to an
    outcome that has none. The published model does not learn: the growth of `known` with practice is ours. Its defaults
    reach the published .957 and .671 after 45 and 15 showings.
    """

    name = "elimination"
    parameters = (
        Parameter("imperfect_similarity", 0.01, 1, 0.643, "linear", "s I"),
        Parameter("perfect_similarity", 0.01, 1, 0.388, "linear", "s P"),
        Parameter("learning_rate", 0.001, 1, 0.0727, "log"),
        Parameter("retention", 0.5, 0.999, 0.99, "linear"),
    )
    encodings = ("threshold",)
    exemplars = "rules"

    showings = State("exemplar")
    known = Traced("exemplar")

    def respond(self, trial: Trial) -> Array:
        rules, outcomes, subsets = trial.exemplars, trial.exemplar_outcomes, trial.subsets
        self.known = self.retention * (1 - (1 - self.learning_rate) ** self.showings)
        chance = np.where(subsets, self.known, 1 - self.known).prod(axis=1)  # of knowing just that subset

        imperfect = ((rules.T * self.showings) @ outcomes > 0).sum(axis=1) > 1
        mismatch = np.where(imperfect, np.log(self.imperfect_similarity), np.log(self.perfect_similarity))
        difference = abs(rules - trial.cues)
        relevant = 1.0 * (rules @ trial.cues > 0) * (outcomes @ trial.offered)
        induces = subsets @ (relevant * np.where(difference.sum(axis=1) <= 1, 2, 1)) >= 2  # one near rule, or any two
        induction = subsets @ (outcomes * (relevant * np.exp(difference @ mismatch))[:, None])

        unexplained = (subsets @ outcomes == 0) * trial.offered
        guess = np.where(unexplained.sum(axis=1, keepdims=True) > 0, unexplained, trial.offered)
        choice = np.where(induces[:, None], induction, guess)
        return (chance / choice.sum(axis=1)) @ choice

    def learn(self, trial: Feedback) -> None:
        self.showings += trial.exemplar
