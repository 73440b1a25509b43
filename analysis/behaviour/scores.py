"""Turning counts of a participant's test responses into the share of one kind of response."""

from dataclasses import dataclass

import numpy as np

from ...experiment import ExclusionRule, Sample
from ...experiment.design.structure import Structure
from ..statistics import ratio


def response_share(chosen: np.ndarray, others: np.ndarray, missing: np.ndarray, keep_missing: bool) -> np.ndarray:
    """Compute the share of `chosen` responses, from counts.

    With `keep_missing`, the trials with no response join the denominator. Either way, someone with no response at
    all has no score, which is NaN.

    Examples
    --------
    >>> response_share(np.array([3, 0]), np.array([0, 0]), missing=np.array([1, 4]), keep_missing=True)
    array([0.75,  nan])
    """
    responses = chosen + others
    if not keep_missing:
        return ratio(chosen, responses)
    return ratio(chosen, np.where(responses > 0, responses + missing, 0))


def taught_trials(sample: Sample) -> np.ndarray:
    """Mark the training trials that gave feedback, as participants x trials."""
    return sample.structure.is_training[sample.slots] & (sample.feedback >= 0)


def side_of_roles(structure: Structure, item_type: int) -> np.ndarray:
    """Say which side of an item type's test each role is on, as roles x 2.

    One more row, the last, stands for no response and is on neither side. So `Structure.role` can index the result.
    """
    return np.pad(structure.sides()[item_type], ((0, 1), (0, 0)))


@dataclass(frozen=True)
class Scores:
    """One condition's test responses, counted for each participant.

    An item's test sets two sides against each other. The first is usually the common outcome and the second the rare
    one, so the share of the second side is called the rare share.

    Attributes
    ----------
    counts : participants x item types x roles. One more role, the last, counts the trials with no response.
    keep_missing : whether those trials count in the denominator of a share
    condition : the condition's name, if it is not simply the design's
    """

    structure: Structure
    counts: np.ndarray
    keep_missing: bool = False
    condition: str = ""

    @classmethod
    def of(cls, sample: Sample, rule: ExclusionRule) -> "Scores":
        """Count a sample's test responses."""
        return cls(sample.structure, sample.counts(), rule.missing == "keep", sample.name)

    @property
    def name(self) -> str:
        return self.condition or self.structure.design.name

    @property
    def missing(self) -> np.ndarray:
        """The number of trials with no response, as participants x item types."""
        return self.counts[..., -1]

    def sides(self) -> np.ndarray:
        """Count the responses on the first and on the second side, as participants x item types x 2."""
        return np.einsum("ptr,trs->pts", self.counts[..., :-1], self.structure.sides().astype(int))

    def shares(self) -> np.ndarray:
        """Compute the rare share, as participants x item types. It is NaN with no response on either side."""
        sides = self.sides()
        return response_share(sides[..., 1], sides[..., 0], self.missing, self.keep_missing)

    def conflict_share(self) -> np.ndarray:
        """Compute each participant's rare share over all the items that set a common predictor against a rare one."""
        conflict_types = self.structure.of_kind("conflict")
        sides = self.sides()[:, conflict_types].sum(axis=1)
        missing = self.missing[:, conflict_types].sum(axis=1)
        return response_share(sides[:, 1], sides[:, 0], missing, self.keep_missing)

    def role_share(self, item_type: int, role: str) -> np.ndarray:
        """Compute the share of each participant's responses to an item type that went to one role."""
        responses = self.counts[:, item_type, :-1]
        chosen = responses[:, self.structure.roles.index(role)]
        others = responses.sum(axis=1) - chosen
        return response_share(chosen, others, self.missing[:, item_type], self.keep_missing)
