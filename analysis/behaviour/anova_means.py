"""What it takes to read an analysis of variance: the means behind each effect, and tests that follow up on it.

A mean over several groups gives each group the same weight, as Type III tests do. R's emmeans calls that an
estimated marginal mean. Each interval and test rests only on the scores that it is about, so it assumes neither
sphericity nor equal variances.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...experiment.design.phases import BLOCK
from ..statistics import ALPHA, MeanTest, contrast_of_means
from .inference import HypothesisTest, tests_table
from .scored_anovas import ScoredAnova

FOLLOW_UP = "follow-up"
"""The family of the tests that follow a reliable effect. The data decide which are run, so they are never planned."""
MOST_LEVELS_COMPARED = 6
"""A factor with more levels than this has too many pairs to follow up."""

Levels = Mapping[str, str]
"""One level of each of some factors."""


class FollowUp(NamedTuple):
    """A test of the `first` level of a factor minus the `second`, `at` one level of each other factor of an effect."""

    factor: str
    first: str
    second: str
    at: Levels
    test: MeanTest


def combinations_of(scored: ScoredAnova, factors: Sequence[str]) -> list[Levels]:
    """List every combination of the levels of some factors."""
    levels = [scored.factors[factor] for factor in factors]
    return [dict(zip(factors, combination, strict=True)) for combination in product(*levels)]


def marginal_mean(scored: ScoredAnova, levels: Levels) -> MeanTest:
    """Estimate the mean at some `levels`, averaged over all the other factors."""
    groups = _scores_at(scored, levels)
    return contrast_of_means(groups, [1 / len(groups)] * len(groups))


def _scores_at(scored: ScoredAnova, levels: Levels) -> list[np.ndarray]:
    """Give the scores of each group that has these `levels`, averaged over a participant's cells that have them."""
    cells = [
        names.index(levels[factor]) if factor in levels else slice(None) for factor, names in scored.within.items()
    ]
    scores = scored.scores[(slice(None), *cells)].reshape(len(scored.scores), -1).mean(axis=1)
    wanted = []
    for factor, names in scored.between.items():
        wanted.append([names.index(levels[factor])] if factor in levels else range(len(names)))
    return [scores[scored.analysed & (scored.groups == group).all(axis=1)] for group in product(*wanted)]


def follow_ups(scored: ScoredAnova, effect: str) -> list[FollowUp]:
    """Compare the levels of one of an effect's factors, at each combination of the others: its simple effects.

    The factor is the one with the fewest levels, and one within participants if there is a tie. Blocks are compared
    only in their own main effect, and then the last with the first. A main effect with two levels needs no such test.
    """
    factors = effect.split(":")

    def preference(factor: str) -> tuple[bool, int, bool]:
        return factor.casefold() == BLOCK, len(scored.factors[factor]), factor in scored.between

    compared = min(factors, key=preference)
    levels = scored.factors[compared]
    if len(factors) == 1 and len(levels) == 2:
        return []
    if compared.casefold() == BLOCK:
        pairs = [(levels[-1], levels[0])]
    elif len(levels) <= MOST_LEVELS_COMPARED:
        pairs = list(combinations(levels, 2))
    else:
        return []
    found = []
    for at in combinations_of(scored, [factor for factor in factors if factor != compared]):
        for first, second in pairs:
            found.append(FollowUp(compared, first, second, at, _difference(scored, compared, first, second, at)))
    return found


def _difference(scored: ScoredAnova, factor: str, first: str, second: str, at: Levels) -> MeanTest:
    first_groups = _scores_at(scored, {**at, factor: first})
    second_groups = _scores_at(scored, {**at, factor: second})
    weights = np.full(len(first_groups), 1 / len(first_groups))
    if factor in scored.between:
        return contrast_of_means([*first_groups, *second_groups], [*weights, *-weights])
    differences = [own - other for own, other in zip(first_groups, second_groups, strict=True)]
    return contrast_of_means(differences, list(weights))


def describe_levels(levels: Levels) -> str:
    """Name some levels for a table.

    Examples
    --------
    >>> describe_levels({"block": "2", "role": "control"})
    'block = 2, role = control'
    """
    return ", ".join(f"{factor} = {level}" for factor, level in levels.items())


def means_of(scored: ScoredAnova, factors: Sequence[str]) -> pd.DataFrame:
    """List the mean at every combination of the levels of some factors, in the order of `combinations_of`.

    Columns: levels, participants, mean, sd (pooled over any groups), ci_low, ci_high.
    """
    rows = []
    for levels in combinations_of(scored, factors):
        test = marginal_mean(scored, levels)
        interval = np.clip([test.low, test.high], scored.measure.low, scored.measure.high)
        rows.append((describe_levels(levels), test.n, test.mean, test.sd, *interval))
    return pd.DataFrame(rows, columns=["levels", "participants", "mean", "sd", "ci_low", "ci_high"])


def anova_means(anovas: Sequence[ScoredAnova]) -> pd.DataFrame:
    """List the means behind every effect. Those of an analysis's highest interaction are its cells' means.

    Columns: anova, design, family, effect, and those of `means_of`.
    """
    parts = []
    for scored in anovas:
        if scored.note:
            continue
        for effect in scored.tests.effects:
            labels = {"anova": scored.anova.name, "design": scored.design, "family": scored.family, "effect": effect}
            means = means_of(scored, effect.split(":"))
            parts.append(pd.DataFrame(labels, index=means.index).join(means))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def follow_up_table(scored: ScoredAnova, effect: str) -> pd.DataFrame:
    """Make the table of one effect's `follow_ups`, over which Holm's correction runs.

    Columns: anova, anova_family, effect, contrast, at, and those of `tests_table`, without its item.
    """
    found = follow_ups(scored, effect)
    tests = [HypothesisTest(scored.design, effect, FOLLOW_UP, follow_up.test, near_null=0) for follow_up in found]
    labels = {
        "anova": scored.anova.name,
        "anova_family": scored.family,
        "effect": effect,
        "contrast": [f"{follow_up.factor}: {follow_up.first} minus {follow_up.second}" for follow_up in found],
        "at": [describe_levels(follow_up.at) for follow_up in found],
    }
    return pd.DataFrame(labels).join(tests_table(tests, "difference").drop(columns="item"))


def reliable_effects(scored: ScoredAnova) -> list[str]:
    """List the effects whose p is below .05 after the Greenhouse-Geisser correction."""
    if scored.note:
        return []
    return [effect for effect, p in zip(scored.tests.effects, scored.tests.p_corrected, strict=True) if p < ALPHA]


def anova_follow_ups(anovas: Sequence[ScoredAnova]) -> pd.DataFrame:
    """Stack the `follow_up_table` of every reliable effect."""
    tables = [follow_up_table(scored, effect) for scored in anovas for effect in reliable_effects(scored)]
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
