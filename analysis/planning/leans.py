"""Personal leans, our extension that makes one simulated person's responses as alike as a real person's.

A lean is a person's own bias between the two sides of a test, such as the common and the rare outcome. It moves
their probability on the probit scale, and is drawn so that the group's mean probabilities stay exactly the model's.
The mean of people's shares on every test must stay too, so a lean that would move one is left out or replaced.

Here `probabilities` always means trials x outcomes, as `Model.probabilities` gives them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy import optimize, special

from ...experiment import Design, Sample, stream, structure_of
from ...experiment.design.anova_selection import anova_side
from ...experiment.design.comparisons import ComparisonSide
from ...experiment.design.selection import select
from ..behaviour.measures import measure_on
from ..behaviour.planned import CountedComparison

LARGEST_LEAN = 0.995
BETWEEN_ITEMS = 0.5
"""The correlation between a person's scores for two items under one lean.

In Kruschke's (2009) people, repeats of one conflict item correlate .28, and the items of two sets .14.
"""
_QUADRATURE_SCORES, _QUADRATURE_WEIGHTS = special.roots_hermitenorm(32)
"""These give a mean over people's standard normal scores."""
_LEAST_SHARE = 1e-12
"""Shares stay this far from 0 and 1, whose probits are infinite."""
_LEAST_DIVISOR = 1e-300
_LEAST_VARIANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Lean:
    """A bias on some trials. Each person draws a score for each of its items, which shifts their responses to it.

    Attributes
    ----------
    sides : slots x outcomes x 2, whether the outcome is on the first side and whether it is on the second
    blocks : the first and last block that it bears on, if not all
    size : its part of the variance on the probit scale
    """

    sides: np.ndarray
    blocks: tuple[int, int] | None = None
    size: float = 0

    def trials(self, sample: Sample) -> np.ndarray:
        """Mark the trials that it bears on, as participants x trials."""
        chosen = (self.sides.sum(axis=(1, 2)) > 0)[sample.slots]
        if self.blocks:
            first, last = self.blocks
            blocks = sample.blocks
            chosen &= (first <= blocks) & (blocks <= last)
        return chosen

    def would_bias(self, tests: Sequence["Lean"], offered: np.ndarray) -> bool:
        """Say whether it would move the mean of people's shares on a test. Each test is given as a lean on its sides.

        A share is a ratio. Its mean is safe if the lean keeps its denominator, or scales both of its sides alike.
        """
        first = self.sides[..., 0] & offered
        second = self.sides[..., 1] & offered
        moved = first | second
        for test in tests:
            counted = test.sides.any(axis=-1) & offered
            scaled_alike = _within(counted, first) | _within(counted, second) | _within(counted, ~moved)
            if not (_within(moved, counted) | scaled_alike).all():
                return True
        return False

    def apply(self, sample: Sample, probabilities: np.ndarray, rng: np.random.Generator) -> None:
        """Draw each person's scores, and shift the probabilities in place."""
        trials = self.trials(sample)
        rows = np.flatnonzero(trials[sample.slots >= 0])
        sides = self.sides[sample.slots[trials]]
        share = _second_share(np.einsum("tk,tks->ts", probabilities[rows], sides))
        shifted = _shifted_share(share, self.size, _draw_scores(sample, trials, rng))
        factors = np.column_stack([(1 - shifted) / (1 - share), shifted / share])
        probabilities[rows] *= 1 + np.einsum("tks,ts->tk", sides, factors - 1)


@dataclass(frozen=True, eq=False)
class DirichletLean(Lean):
    """A bias among all the outcomes, for trials whose tests have only some outcomes in common.

    A person's probabilities are drawn from a Dirichlet distribution around the model's, with this `concentration`.
    That keeps the mean share of any outcomes against any others, but takes far longer than a lean between two sides.
    """

    concentration: float = 1

    def apply(self, sample: Sample, probabilities: np.ndarray, rng: np.random.Generator) -> None:
        trials = self.trials(sample)
        rows = np.flatnonzero(trials[sample.slots >= 0])
        scores = np.column_stack([_draw_scores(sample, trials, rng) for _ in sample.design.outcomes])
        shapes = self.concentration * probabilities[rows]
        weights = special.gammaincinv(shapes.clip(min=_LEAST_SHARE), special.ndtr(scores))
        weights += _LEAST_DIVISOR * shapes  # every weight may have underflowed
        probabilities[rows] = weights / weights.sum(axis=1, keepdims=True)


def _item_numbers(sample: Sample, trials: np.ndarray) -> np.ndarray:
    """Number the items of the marked trials, and give each trial's number. Repeats have the same cues and type."""
    structure = sample.structure
    slots = sample.slots[trials]
    numbers: dict[tuple[str, int], int] = {}
    by_slot = np.zeros(len(structure.items), int)
    for slot in np.flatnonzero(np.bincount(slots)):
        by_slot[slot] = numbers.setdefault((structure.items[slot], int(structure.type[slot])), len(numbers))
    return by_slot[slots]


def _draw_scores(sample: Sample, trials: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a standard normal score for each person and item, and give that of each marked trial."""
    items = _item_numbers(sample, trials)
    shared = rng.standard_normal((len(sample), 1))
    own = rng.standard_normal((len(sample), items.max(initial=0) + 1))
    scores = math.sqrt(BETWEEN_ITEMS) * shared + math.sqrt(1 - BETWEEN_ITEMS) * own
    return scores[np.nonzero(trials)[0], items]


def _within(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Say for each slot whether all its `inner` outcomes are among its `outer` ones."""
    return (inner & ~outer).sum(axis=1) == 0


def leaned(leans: Sequence[Lean], sample: Sample, probabilities: np.ndarray, seed: int) -> np.ndarray:
    """Apply every lean to the probabilities, in place, and return them."""
    for number, lean in enumerate(leans):
        lean.apply(sample, probabilities, stream(seed, "lean", number))
    return probabilities


def calibrate(
    sample: Sample, probabilities: np.ndarray, compared: Sequence[ComparisonSide], correlation: float
) -> list[Lean]:
    """Find the leans that bring a person's repeats of one item to `correlation`, where they fall short of it.

    The item types get theirs first, unless it would bias a test. The `compared` sides of the planned comparisons, and
    the tested item types that were passed over, then get whatever they still lack.
    """
    structure = sample.structure
    on_comparisons = [_lean_on_comparison(sample, side) for side in compared]
    on_types = [_lean_on_type(sample, probabilities, item_type) for item_type in range(len(structure.types))]
    tested_types = on_types if sample.design.pairs else []
    tests = [*on_comparisons, *tested_types]
    harmless = [lean for lean in on_types if not lean.would_bias(tests, structure.offered)]
    passed_over = [lean for lean in tested_types if lean not in harmless]

    leans = [lean for lean in _item_leans(on_types, harmless, sample, probabilities, correlation) if lean.size]
    for lean in [*on_comparisons, *passed_over]:
        so_far = leaned(leans, sample, probabilities.copy(), seed=0)
        size = _size_for([lean], sample, so_far, correlation)
        if not size:
            continue
        if lean.would_bias(tests, structure.offered):
            concentration = _concentration_for(lean, sample, so_far, correlation)
            leans.append(DirichletLean(lean.sides, lean.blocks, concentration=concentration))
        else:
            leans.append(replace(lean, size=size))
    return leans


def observed_correlation(sample: Sample, compared: Sequence[ComparisonSide]) -> float:
    """Correlate a person's responses to repeats of one item: on the conflict items, or else on the `compared` sides.

    It is NaN if no such item is repeated, or if the responses do not vary.
    """
    responses = sample.responses[sample.slots >= 0]
    chosen = (responses[:, None] == np.arange(len(sample.design.outcomes))).astype(float)
    leans = [_lean_on_type(sample, chosen, item_type) for item_type in sample.structure.of_kind("conflict")]
    leans = leans or [_lean_on_comparison(sample, side) for side in compared]
    parts = [_RepeatedResponses(lean, sample, chosen) for lean in leans]
    moments = [part.moments(0) for part in parts if part.has_repeats]
    if not moments:
        return math.nan
    covariance, variance = np.sum(moments, axis=0)
    return float(covariance / variance) if variance > _LEAST_VARIANCE else math.nan


def sides_in(design: Design, comparisons: Sequence[CountedComparison]) -> list[ComparisonSide]:
    """Find the sides of comparisons that count this design's choices, whichever design states them.

    Ratings take no lean, since their own noise already makes people differ.
    """
    sides = []
    for planned in comparisons:
        for side in planned.sides:
            if side.condition == design.name and side.measure.is_proportion:
                sides.append(side.stated)
    return list(dict.fromkeys(sides))


def anova_sides(design: Design) -> list[ComparisonSide]:
    """State the choices that each of a design's ANOVAs counts as one side of a comparison."""
    structure = structure_of(design)
    sides = [anova_side(structure, anova) for anova in design.anovas]
    return [side for side in sides if measure_on(structure, side).is_proportion]


def _lean_on_comparison(sample: Sample, side: ComparisonSide) -> Lean:
    return Lean(np.stack(select(sample.structure, side), axis=-1), side.blocks)


def _item_leans(
    on_types: Sequence[Lean], wanted: Sequence[Lean], sample: Sample, probabilities: np.ndarray, correlation: float
) -> list[Lean]:
    """Give their sizes to the `wanted` ones among the leans of all the item types.

    In a design with pairs, every type has the size of lean that the conflict items need, and those share one lean.
    In any other design, each type has the size that it needs itself.
    """
    if not sample.design.pairs or not on_types:
        return [replace(lean, size=_size_for([lean], sample, probabilities, correlation)) for lean in wanted]
    on_conflicts = [on_types[item_type] for item_type in sample.structure.of_kind("conflict")]
    size = _size_for(on_conflicts or on_types, sample, probabilities, correlation)
    leans = [lean for lean in wanted if lean not in on_conflicts]
    conflict_sides = [lean.sides for lean in wanted if lean in on_conflicts]
    if conflict_sides:
        leans.insert(0, Lean(np.any(conflict_sides, axis=0)))
    return [replace(lean, size=size) for lean in leans]


def _lean_on_type(sample: Sample, probabilities: np.ndarray, item_type: int) -> Lean:
    """Make a lean between an item type's two sides. Without pairs, those are its likeliest outcome and the rest."""
    structure = sample.structure
    own_slots = structure.type == item_type
    sides = np.zeros((*structure.offered.shape, 2), bool)
    if sample.design.pairs:
        sides[own_slots] = structure.sides()[item_type, structure.role[own_slots, :-1]]
    else:
        own_trials = own_slots[sample.slots[sample.slots >= 0]]
        totals = probabilities[own_trials].sum(axis=0)
        is_likeliest = np.arange(len(totals)) == totals.argmax()
        sides[own_slots] = np.column_stack([~is_likeliest, is_likeliest])
    return Lean(sides)


def _size_for(leans: Sequence[Lean], sample: Sample, probabilities: np.ndarray, correlation: float) -> float:
    """Find the size that gives `correlation`, on average over these leans' trials."""
    parts = [_RepeatedResponses(lean, sample, probabilities) for lean in leans]

    def excess(size: float) -> float:
        covariance, variance = np.sum([part.moments(size) for part in parts], axis=0)
        return covariance / max(variance, _LEAST_VARIANCE) - correlation

    if excess(0) >= 0:
        return 0
    if excess(LARGEST_LEAN) <= 0:
        return LARGEST_LEAN
    return cast(float, optimize.brentq(excess, 0, LARGEST_LEAN, xtol=1e-3))


def _concentration_for(lean: Lean, sample: Sample, probabilities: np.ndarray, correlation: float) -> float:
    """Find the concentration of a Dirichlet lean that brings this lean's trials up to `correlation`.

    Alone, it gives a correlation of 1 / (1 + concentration × the chance of a response on either side).
    """
    responses = _RepeatedResponses(lean, sample, probabilities)
    covariance, variance = responses.moments(0)
    so_far = covariance / max(variance, _LEAST_VARIANCE)
    lacking = (correlation - so_far) / (1 - so_far)
    return (1 / lacking - 1) / max(responses.on_either_side, _LEAST_SHARE)


class _RepeatedResponses:
    """The trials of one lean. Each array has a row for each person and item, of its repeats padded with zeros.

    Attributes
    ----------
    counted : the chance of a response on either side
    share : the chance that such a response is on the second side
    mean : the group's share on that item
    on_either_side : the mean of `counted` over the trials, which is one number
    has_repeats : whether anyone sees an item twice
    """

    def __init__(self, lean: Lean, sample: Sample, probabilities: np.ndarray) -> None:
        trials = lean.trials(sample)
        slots = sample.slots[trials]
        by_side = np.einsum("tk,tks->ts", probabilities[trials[sample.slots >= 0]], lean.sides[slots])
        on_either = by_side.sum(axis=1)
        # Items that are pooled may differ in their means, which is no difference between people.
        slot_means = np.bincount(slots, by_side[:, 1]) / np.bincount(slots, on_either).clip(min=_LEAST_DIVISOR)
        rows = _item_numbers(sample, trials) * len(sample) + np.nonzero(trials)[0]
        order = np.argsort(rows)
        counts = np.bincount(rows, minlength=1)[:, None]
        filled = np.arange(counts.max()) < counts
        self.has_repeats = bool(counts.max() > 1)

        def by_row(values: np.ndarray) -> np.ndarray:
            padded = np.zeros(filled.shape)
            padded[filled] = values[order]
            if not self.has_repeats:  # for an item that is shown once, take what a second showing would give
                return padded.repeat(2, axis=1)
            return padded

        self.on_either_side = float(on_either.sum() / max(len(on_either), 1))
        self.counted = by_row(on_either)
        self.share = by_row(_second_share(by_side))
        self.mean = by_row(slot_means[slots])

    def moments(self, size: float) -> tuple[float, float]:
        """Give the covariance of two of a person's responses under a lean of this size, and the variance of one."""
        if size:
            shifted = _shifted_share(self.share.clip(_LEAST_SHARE), size, _QUADRATURE_SCORES[:, None, None])
            products = np.average(_sum_over_pairs(self.counted * (shifted - self.mean)), weights=_QUADRATURE_WEIGHTS)
        else:
            products = _sum_over_pairs(self.counted * (self.share - self.mean))
        covariance = products / max(_sum_over_pairs(self.counted), _LEAST_DIVISOR)
        variance = (self.counted * self.mean * (1 - self.mean)).sum() / max(self.counted.sum(), _LEAST_DIVISOR)
        return float(covariance), float(variance)


def _sum_over_pairs(values: np.ndarray) -> np.ndarray:
    """Sum, over rows, the products of every two different trials of one row. `values` is ... x rows x trials."""
    return (values.sum(axis=-1) ** 2 - (values**2).sum(axis=-1)).sum(axis=-1)


def _second_share(by_side: np.ndarray) -> np.ndarray:
    share = by_side[..., 1] / by_side.sum(axis=-1).clip(min=_LEAST_DIVISOR)
    return share.clip(_LEAST_SHARE, 1 - _LEAST_SHARE)


def _shifted_share(share: np.ndarray, size: float, score: np.ndarray) -> np.ndarray:
    """Give the share of someone with this standard normal `score`. Its mean over scores is `share` again."""
    return special.ndtr((special.ndtri(share) + math.sqrt(size) * score) / math.sqrt(1 - size))
