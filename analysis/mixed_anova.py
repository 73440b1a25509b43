"""The mixed analysis of variance, as a function of arrays, for one study or for a stack of simulated ones.

Each effect within participants is a set of orthonormal contrasts among a participant's cells. The groups' means of
those contrasts are then tested as in a one-way analysis, with every group given equal weight. That gives Type III
sums of squares. See Maxwell and Delaney (2004), Designing experiments and analyzing data, chapters 12 and 14.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations

import numpy as np
from scipy import linalg, special

from .statistics import NEGLIGIBLE, ratio

_Term = tuple[int, ...]
"""The factors of one main effect or interaction, by their positions. The empty term is the grand mean."""


@dataclass(frozen=True)
class AnovaTable:
    """The tests of one analysis of variance. The last axis of each array runs over the `effects`.

    An effect that cannot be tested holds NaN. That is so if a group is empty, if no group has two participants, or
    if the scores do not vary about their groups' means.

    Attributes
    ----------
    effects : their names. An interaction joins its factors with a colon.
    df1, df2, p : without any correction
    epsilon, p_corrected : Greenhouse and Geisser's measure of sphericity, and p with both df multiplied by it
    ges : generalised eta squared (Olejnik and Algina, 2003), with every factor taken as manipulated
    participants : how many were analysed. This array has no axis for the effects.
    """

    effects: tuple[str, ...]
    f: np.ndarray
    df1: np.ndarray
    df2: np.ndarray
    p: np.ndarray
    epsilon: np.ndarray
    p_corrected: np.ndarray
    ges: np.ndarray
    participants: np.ndarray


def mixed_anova(
    scores: np.ndarray,
    groups: np.ndarray,
    within: Sequence[str] = (),
    between: Sequence[str] = (),
    included: np.ndarray | None = None,
) -> AnovaTable:
    """Run a Type III analysis of variance, with any number of factors within and between participants.

    The results were checked against `aov_ez` in the R package afex 1.2.1.

    Parameters
    ----------
    scores : participants x the levels of each factor `within`. Any axes before those are a stack of studies. A
        participant with NaN in any cell is left out.
    groups : participants x the factors `between`, with each level as a number from 0. All studies share it.
    within, between : the factors' names. A factor with one level has no effects.
    included : whether to analyse each participant, with the same leading axes as `scores`

    Returns
    -------
    Every main effect and interaction.

    Examples
    --------
    >>> scores = np.array([[1, 2], [2, 4], [3, 3], [2, 6], [3, 6], [1, 6]])
    >>> table = mixed_anova(scores, np.array([[0], [0], [0], [1], [1], [1]]), ["time"], ["group"])
    >>> table.effects
    ('group', 'time', 'group:time')
    >>> table.f.round(2).tolist()
    [6.75, 37.5, 13.5]
    """
    first_within_axis = scores.ndim - len(within)
    within_levels = scores.shape[first_within_axis:]
    cells = scores.reshape(*scores.shape[:first_within_axis], math.prod(within_levels))
    analysed = np.isfinite(cells.sum(axis=-1))
    if included is not None:
        analysed &= included
    between_levels = tuple(int(highest) + 1 for highest in groups.max(axis=0, initial=0))
    sizes, means, residuals = _group_means(cells, groups, between_levels, analysed)
    error_df = sizes.sum(axis=-1) - sizes.shape[-1]
    is_testable = (sizes > 0).all(axis=-1) & (error_df > 0)
    error_products = np.swapaxes(residuals, -1, -2) @ residuals

    names = []
    tests = []
    for within_term in _terms(within_levels):
        contrasts = _contrasts(within_levels, within_term)
        error_squares, epsilon = _error_term(contrasts @ error_products @ contrasts.T)
        for between_term in _terms(between_levels):
            factors = [between[factor] for factor in between_term] + [within[factor] for factor in within_term]
            if not factors:
                continue
            hypothesis = _contrasts(between_levels, between_term)
            squares = _sum_of_squares(hypothesis, means @ contrasts.T, sizes.clip(min=1))
            names.append(":".join(factors))
            df1 = len(hypothesis) * len(contrasts)
            tests.append(np.broadcast_arrays(squares, error_squares, df1, error_df * len(contrasts), epsilon))

    by_effect = np.array(tests, float).reshape(len(names), 5, *error_df.shape)
    squares, error_squares, df1, df2, epsilon = np.where(is_testable[..., None], np.moveaxis(by_effect, 0, -1), np.nan)
    f = ratio(squares * df2, error_squares * df1)
    all_error_squares = np.trace(error_products, axis1=-2, axis2=-1)[..., None]
    return AnovaTable(
        effects=tuple(names),
        f=f,
        df1=df1,
        df2=df2,
        p=special.fdtrc(df1, df2, f),
        epsilon=epsilon,
        p_corrected=special.fdtrc(epsilon * df1, epsilon * df2, f),
        ges=np.where(np.isnan(f), np.nan, ratio(squares, squares + all_error_squares)),
        participants=analysed.sum(axis=-1),
    )


def _group_means(
    cells: np.ndarray, groups: np.ndarray, levels: tuple[int, ...], analysed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each group's size and its mean in each cell, and each participant's distance from those means.

    A group is one combination of the levels between participants. Someone who is not `analysed` has a distance of 0.
    """
    group = np.ravel_multi_index(tuple(groups.T), levels) if levels else np.zeros(len(groups), int)
    is_member = group == np.arange(math.prod(levels))[:, None]
    membership = is_member.astype(float)
    cells = np.where(analysed[..., None], cells, 0.0)
    sizes = analysed @ membership.T
    means = membership @ cells / sizes.clip(min=1)[..., None]
    residuals = np.where(analysed[..., None], cells - means[..., group, :], 0.0)
    return sizes, means, residuals


def _terms(levels: tuple[int, ...]) -> list[_Term]:
    """List the grand mean, the main effects and the interactions of the factors that have several levels."""
    factors = [factor for factor, count in enumerate(levels) if count > 1]
    return [term for order in range(len(factors) + 1) for term in combinations(factors, order)]


@cache
def _contrasts(levels: tuple[int, ...], term: _Term) -> np.ndarray:
    """Make the orthonormal contrasts of a term, as contrasts x cells. They average over the other factors."""
    by_factor = []
    for factor, count in enumerate(levels):
        helmert = linalg.helmert(count, full=True)  # its first row is the mean
        by_factor.append(helmert[1:] if factor in term else helmert[:1])
    return reduce(np.kron, by_factor, np.ones((1, 1)))


def _error_term(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the error's sum of squares and epsilon, from the residuals' cross-products on a term's contrasts."""
    squares = np.trace(products, axis1=-2, axis2=-1)
    squares = np.where(squares > NEGLIGIBLE, squares, 0)
    epsilon = ratio(squares**2, products.shape[-1] * (products**2).sum(axis=(-2, -1)))
    return squares, np.where(squares > 0, epsilon, np.nan)


def _sum_of_squares(hypothesis: np.ndarray, means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Compute the sum of squares for the `hypothesis` that some contrasts of the groups' `means` are all zero."""
    estimates = hypothesis @ means
    covariance = (hypothesis / sizes[..., None, :]) @ hypothesis.T
    return (estimates * np.linalg.solve(covariance, estimates)).sum(axis=(-2, -1))
