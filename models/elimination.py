"""Eliminative inference."""

import numpy as np

from .core.learner import Learner
from .core.parameters import Parameter
from .core.quantities import State, Traced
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
        """Average the choices over every subset of the rules, by the chance of knowing just that subset."""
        self.known = self.retention * (1 - (1 - self.learning_rate) ** self.showings)
        chance = np.where(trial.subsets, self.known, 1 - self.known).prod(axis=1)
        can_induce, induction = self.induction(trial)
        choice = np.where(can_induce[:, None], induction, self.elimination(trial))
        return (chance / choice.sum(axis=1)) @ choice

    def learn(self, trial: Feedback) -> None:
        self.showings += trial.exemplar

    def induction(self, trial: Trial) -> tuple[Array, Array]:
        """For each subset, say whether the probe fits its rules, and how similar it is to those of each outcome."""
        rules = trial.exemplars
        outcomes = trial.exemplar_outcomes
        outcomes_of_cue = ((rules.T * self.showings) @ outcomes > 0).sum(axis=1)
        log_mismatch = np.where(outcomes_of_cue > 1, np.log(self.imperfect_similarity), np.log(self.perfect_similarity))
        difference = abs(rules - trial.cues)
        similarity = np.exp(difference @ log_mismatch)

        shares_a_cue = rules @ trial.cues > 0
        relevant = np.where(shares_a_cue, 1, 0) * (outcomes @ trial.offered)
        is_near = difference.sum(axis=1) <= 1
        fits = trial.subsets @ (relevant * np.where(is_near, 2, 1)) >= 2  # one near rule, or any two
        return fits, trial.subsets @ (outcomes * (relevant * similarity)[:, None])

    def elimination(self, trial: Trial) -> Array:
        """For each subset, mark the outcomes that have no rule in it or, if they all have one, every outcome."""
        unexplained = (trial.subsets @ trial.exemplar_outcomes == 0) * trial.offered
        return np.where(unexplained.sum(axis=1, keepdims=True) > 0, unexplained, trial.offered)
