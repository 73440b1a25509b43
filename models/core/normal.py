"""The multivariate normal distribution of people's probits, the penalty that steadies it, and steps that move it.

A step is written in the distribution's own standard units. In those units, one person whose parameters were known
exactly would carry the identity matrix as information. A step holds a shift for each row of means, followed by the
lower triangle of a change in the log covariance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import linalg

MEAN_SD = 1.5
"""The penalty on a mean is that of a normal prior with this SD. On the probit scale it spans the whole range."""
CORRELATION_WEIGHT = 5.0
"""This pulls correlations towards zero about as hard as ten people would whose parameters were known."""


@dataclass(frozen=True, eq=False)
class ProbitNormal:
    """`means` has one row for everyone, or a row for each condition. Conditions share the `covariance`."""

    means: np.ndarray
    covariance: np.ndarray

    @classmethod
    def around(cls, means: np.ndarray, sd: float) -> "ProbitNormal":
        """Make a distribution with one SD for every parameter, and no correlations."""
        return cls(np.atleast_2d(means), sd**2 * np.eye(np.shape(means)[-1]))

    @classmethod
    def from_lists(cls, means: list, covariance: list) -> "ProbitNormal":
        return cls(np.array(means, float), np.array(covariance, float))

    def lists(self) -> dict[str, list]:
        """Give the distribution as JSON data, which `from_lists` reads."""
        return {"means": self.means.tolist(), "covariance": self.covariance.tolist()}

    @property
    def size(self) -> int:
        """The number of parameters."""
        return len(self.covariance)

    @property
    def quantities(self) -> int:
        """The number of means, SDs and correlations, which is also the length of a step."""
        return self.means.size + self.size * (self.size + 1) // 2

    @cached_property
    def cholesky(self) -> np.ndarray:
        return np.linalg.cholesky(self.covariance)

    @cached_property
    def sds(self) -> np.ndarray:
        return np.sqrt(self.covariance.diagonal())

    @property
    def means_and_sds(self) -> np.ndarray:
        """All the means and then the SDs, which is the order of `Assessment.uncertainty`."""
        return np.concatenate([self.means.ravel(), self.sds])

    @property
    def correlations(self) -> np.ndarray:
        return self.covariance / np.outer(self.sds, self.sds)

    def probits(self, standard: np.ndarray, row: int = 0) -> np.ndarray:
        """Turn points in standard units (... x parameters x points) into probits around one row of means."""
        return self.means[row, :, None] + self.cholesky @ standard

    def only(self, parameters: Sequence[int]) -> "ProbitNormal":
        """Give the marginal distribution of the parameters at these positions."""
        kept = np.array(parameters, int)
        return ProbitNormal(self.means[:, kept], self.covariance[np.ix_(kept, kept)])

    def moved(self, step: np.ndarray) -> "ProbitNormal":
        """Take a step. The covariance stays positive definite, since the step changes its logarithm."""
        shifts, change = np.split(step, [self.means.size])
        means = self.means + shifts.reshape(self.means.shape) @ self.cholesky.T
        log_change = np.tensordot(change, _basis(self.size), 1)
        root = self.cholesky @ linalg.expm(log_change / 2)
        return ProbitNormal(means, root @ root.T)

    def slopes(self) -> np.ndarray:
        """Say how each of the `means_and_sds` (rows) moves along each part of a step (columns)."""
        mean_slopes = [self.cholesky] * len(self.means)
        variance_slopes = np.einsum("kii->ik", self._covariance_slopes)
        sd_slopes = variance_slopes / (2 * self.sds[:, None])
        return np.asarray(linalg.block_diag(*mean_slopes, sd_slopes))

    def penalty(self) -> float:
        """Give the log prior, which is added to the log likelihood. It is lower for less plausible populations.

        Alone, it would spread a parameter evenly over its range, which is an SD of 1. The term in log SD keeps a
        spread off zero, where intervals for the mean would be too narrow.
        """
        on_means = -np.square(self.means / MEAN_SD).sum() / 2
        on_sds = (np.log(self.sds) - self.sds**2 / 2).sum()
        _, log_determinant = np.linalg.slogdet(self.correlations)
        return float(on_means + on_sds + CORRELATION_WEIGHT * log_determinant)

    def penalty_slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the penalty's gradient along a step, and its curvature in the means, SDs and correlations."""
        slopes = self.slopes()
        sds = self.sds
        first_derivatives = np.concatenate([-self.means.ravel() / MEAN_SD**2, 1 / sds - sds])
        second_derivatives = np.concatenate([np.full(self.means.size, MEAN_SD**-2), 1 / sds**2 + 1])
        gradient = first_derivatives @ slopes
        curvature = slopes.T @ (second_derivatives[:, None] * slopes)

        # The correlations' term bears only on the parts of a step that change the covariance.
        parts = slice(self.means.size, None)
        log_sd_slopes = (slopes[parts, parts] / sds[:, None]).T
        from_sds = self.correlations * (log_sd_slopes[:, :, None] + log_sd_slopes[:, None, :])
        correlation_slopes = self._covariance_slopes / np.outer(sds, sds) - from_sds
        # With R the correlations and D_k their slope along entry k, log det R has the gradient trace(R^-1 D_k).
        # Its curvature is taken as trace(R^-1 D_k R^-1 D_l). `relative` is R^-1 D_k, as entries x rows x columns.
        relative = np.linalg.inv(self.correlations) @ correlation_slopes
        gradient[parts] += CORRELATION_WEIGHT * np.einsum("kii->k", relative)
        curvature[parts, parts] += CORRELATION_WEIGHT * np.einsum("kij,lji->kl", relative, relative)
        return gradient, curvature

    @cached_property
    def _covariance_slopes(self) -> np.ndarray:
        return self.cholesky @ _basis(self.size) @ self.cholesky.T


def point_scores(standard: np.ndarray) -> np.ndarray:
    """Give the score, or slope of the log density along a step, at points in standard units (parameters x points)."""
    rows, columns = np.tril_indices(len(standard))
    on_diagonal = rows == columns
    products = standard[rows] * standard[columns]
    products[on_diagonal] = (products[on_diagonal] - 1) / np.sqrt(2)
    return np.concatenate([standard, products])


def mean_scores(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give the mean of `point_scores` over points that have these first and second moments."""
    size = len(first)
    return np.concatenate([first, np.tensordot(_basis(size), second - np.eye(size)) / 2])


@cache
def _basis(size: int) -> np.ndarray:
    """Give the symmetric matrix that each part of a step adds to the log covariance."""
    rows, columns = np.tril_indices(size)
    parts = np.arange(len(rows))
    entries = np.where(rows == columns, np.sqrt(2), 1)
    basis = np.zeros((len(rows), size, size))
    basis[parts, rows, columns] = entries
    basis[parts, columns, rows] = entries
    return basis
