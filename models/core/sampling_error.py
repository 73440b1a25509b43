"""How precisely a fit knows a population, and other populations drawn within that uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, special

from .normal import ProbitNormal

UPPER_END = 0.975
"""The quantile at the top of a 95% interval."""
LEAST_SD = 1e-3
"""A perturbed SD is at least this, so that the covariance stays positive definite."""
WORTH_OF_A_PARTICIPANT = 0.5
"""Responses show a person's parameters only roughly. An approximation counts them as this part of a known person."""


@dataclass(frozen=True, eq=False)
class SamplingError:
    """The uncertainty of a fitted population.

    Attributes
    ----------
    covariance : the sampling covariance of its means and then its SDs, on the probit scale
    participants : how many it was fitted to
    is_approximate : whether it comes from that number alone, and not from the fit's information matrix
    """

    covariance: np.ndarray
    participants: int
    is_approximate: bool = False

    @classmethod
    def approximate(cls, normal: ProbitNormal, participants: int) -> "SamplingError":
        """Stand in for an uncertainty that was not stored, with that of a normal sample's means and SDs.

        It cannot know which parameters the data left open, so it is too narrow for those.
        """
        known_people = WORTH_OF_A_PARTICIPANT * participants
        of_means = normal.covariance / known_people
        of_sds = normal.covariance * normal.correlations / (2 * known_people)
        return cls(np.asarray(linalg.block_diag(of_means, of_sds)), participants, is_approximate=True)

    def only(self, parameters: Sequence[int]) -> "SamplingError":
        """Keep the uncertainty of the parameters at these positions."""
        size = len(self.covariance) // 2
        kept = np.array([*parameters, *(size + index for index in parameters)], int)
        return replace(self, covariance=self.covariance[np.ix_(kept, kept)])

    def perturb(self, normal: ProbitNormal, rng: np.random.Generator) -> ProbitNormal:
        """Draw other means and SDs, spread as the fit's intervals are. The correlations stay as they were fitted."""
        variances, axes = np.linalg.eigh(self.covariance)
        root = (axes * np.sqrt(variances.clip(min=0))) @ axes.T
        errors = t_widening(self.participants - 1) * root @ rng.standard_normal(len(root))
        means, sds = np.split(normal.means_and_sds + errors, [normal.size])
        sds = sds.clip(min=LEAST_SD)
        return ProbitNormal(means[None], normal.correlations * np.outer(sds, sds))


def t_widening(df: int) -> float:
    """Say how many times as wide a 95% t interval is as a normal one."""
    return float(special.stdtrit(max(df, 1), UPPER_END) / special.ndtri(UPPER_END))
