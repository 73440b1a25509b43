"""One job of `power`: some studies are simulated, and put through the exclusions and tests of `analyse`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from scipy import special

from ...experiment import Design, ExclusionRule, Sample, derive_seed
from ...experiment.design.comparisons import CHOICE
from ...models.core.population import Population
from ...models.core.simulation import SimulatedPeople
from ..behaviour.exclusions import passes
from ..behaviour.inference import HypothesisTest, contrast_tests, corrected, item_tests
from ..behaviour.planned import PER_PERSON, CountedComparison, count_comparisons
from ..behaviour.scores import Scores
from ..statistics import ALPHA
from .leans import observed_correlation, sides_in
from .power_anovas import AnovaScores, EffectCounts, count_effects, score_anovas
from .power_centring import shifted_tests
from .simulated_people import Leans, draw_participants, people_at_once

VERDICTS = ("above", "below", "even", "unclear", "untested")
"""What `HypothesisTest.verdict` can conclude."""


class PowerCounts(TypedDict):
    """What some simulated studies came to, as JSON data.

    Attributes
    ----------
    labels : each test's design, item, family, null value and measure
    totals : each of the `_tallies` by name, summed over the studies, as sizes x tests
    effects : the effects of the ANOVAs
    people : for each design, its name, the correlation within a person, the SD of ratings, and the share excluded
    """

    labels: list[tuple]
    totals: dict[str, list]
    effects: list[EffectCounts]
    people: list[dict[str, Any]]


@dataclass(frozen=True)
class _ScoredParticipants:
    """All that the tests need of simulated participants, which is far less than their trials.

    Attributes
    ----------
    scores : each design's test responses
    kept : for each design, whether each participant passes the exclusion rule
    planned : the planned comparisons that can be made, with their responses
    anovas : the ANOVAs that can be planned for, with their scores
    correlations : for each design, how alike a person's responses to repeats of one item are
    rating_sds : for each design, how much ratings of one item differ, or NaN if it has none
    """

    scores: list[Scores]
    kept: list[np.ndarray]
    planned: list[CountedComparison]
    anovas: list[AnovaScores]
    correlations: list[float]
    rating_sds: list[float]


def run_studies(
    designs: Sequence[Design],
    people: SimulatedPeople,
    leans: Leans,
    rule: ExclusionRule,
    rating_noise: float,
    studies: int,
    uncertain: bool,
    seed: int,
    sizes: Sequence[int],
    shifts: Sequence[float] = (),
) -> PowerCounts:
    """Simulate `studies` studies of the largest size. A smaller study is the first participants of one of those.

    If the fit behind the `people` is `uncertain`, each study has a population of its own, which all its designs share.
    Any `shifts` are added to the tests' effects, one for each test. An ANOVA's effects have no sign by which to
    shift or to count them, so they are left to the studies of the population as it was fitted.
    """
    largest = sizes[-1]
    if uncertain:
        assert isinstance(people, Population)
        parts = []
        for study in range(studies):
            study_seed = derive_seed(seed, "study", study)
            own_people = people.perturbed(study_seed)
            parts.append(_draw_and_score(designs, own_people, leans, rule, rating_noise, largest, study_seed))
        everyone = _joined(parts)
    else:
        everyone = _draw_and_score(designs, people, leans, rule, rating_noise, studies * largest, seed)

    totals: dict[str, np.ndarray] = {}
    tests = []
    for study in range(studies):
        for row, size in enumerate(sizes):
            tests = _test_study(everyone, rule, first=study * largest, size=size)
            if shifts:
                tests = shifted_tests(tests, shifts)
            for name, tally in _tallies(tests).items():
                if name not in totals:
                    totals[name] = np.zeros((len(sizes), len(tests)))
                totals[name][row] += tally

    effects = []
    if not uncertain:
        kept = {scores.name: passed for scores, passed in zip(everyone.scores, everyone.kept, strict=True)}
        for anova in everyone.anovas:
            effects += count_effects(anova, kept, studies, sizes)
    return {
        "labels": _labels(tests, everyone.planned),
        "totals": {name: total.tolist() for name, total in totals.items()},
        "effects": effects,
        "people": _describe_people(everyone),
    }


def _labels(tests: Sequence[HypothesisTest], comparisons: Sequence[CountedComparison]) -> list[tuple]:
    """Label a study's tests. The comparisons come first, and all the others are of choices."""
    labels = []
    for tested, counted in zip_longest(tests, comparisons):
        measure = counted.measure.name if counted else CHOICE
        labels.append((tested.design, tested.item, tested.family, tested.null, measure))
    return labels


def _describe_people(everyone: _ScoredParticipants) -> list[dict[str, Any]]:
    rows = []
    for index, scores in enumerate(everyone.scores):
        row = {
            "design": scores.name,
            "correlation": everyone.correlations[index],
            "excluded": 1 - everyone.kept[index].mean(),
            "rating_sd": everyone.rating_sds[index],
        }
        rows.append(row)
    return rows


def _tallies(tests: Sequence[HypothesisTest]) -> dict[str, np.ndarray]:
    """Give what one study adds to each sum, with a value for each test."""
    p = np.array([tested.test.p for tested in tests])
    p_holm = corrected(tests)
    verdicts = np.array([tested.verdict(own_p) for tested, own_p in zip(tests, p_holm, strict=True)])
    effect = np.array([tested.test.mean for tested in tests])
    is_above = effect > np.array([tested.null for tested in tests])
    margin = np.array([tested.test.high for tested in tests]) - effect
    standard_error = margin / special.stdtrit([tested.test.df for tested in tests], 1 - ALPHA / 2)
    has_effect = np.isfinite(effect)
    effect = np.where(has_effect, effect, 0)
    return {
        "significant_above": (p < ALPHA) & is_above,
        "significant_below": (p < ALPHA) & ~is_above,
        "holm_above": (p_holm < ALPHA) & is_above,
        "holm_below": (p_holm < ALPHA) & ~is_above,
        "has_effect": has_effect,
        "effect": effect,
        "squared_effect": effect**2,
        "squared_error": np.where(np.isfinite(standard_error), standard_error**2, 0),
        **{verdict: verdicts == verdict for verdict in VERDICTS},
    }


def _draw_and_score(
    designs: Sequence[Design],
    people: SimulatedPeople,
    leans: Leans,
    rule: ExclusionRule,
    rating_noise: float,
    count: int,
    seed: int,
) -> _ScoredParticipants:
    """Draw `count` participants in each design. Long designs are drawn in parts, which bounds memory."""

    def draw_part(size: int, part_seed: int) -> _ScoredParticipants:
        drawn = (draw_participants(people, leans, design, size, part_seed, rating_noise) for design in designs)
        samples = [replace(sample, heights=None) for sample in drawn]
        comparisons = [planned for planned in count_comparisons(samples) if planned.sides]
        return _ScoredParticipants(
            scores=[Scores.of(sample, rule) for sample in samples],
            kept=[passes(sample, rule) for sample in samples],
            planned=comparisons,
            anovas=score_anovas(samples),
            correlations=[observed_correlation(sample, sides_in(sample.design, comparisons)) for sample in samples],
            rating_sds=[_rating_sd(sample) for sample in samples],
        )

    at_once = min(map(people_at_once, designs))
    if count <= at_once:
        return draw_part(count, seed)
    starts = range(0, count, at_once)
    return _joined([draw_part(min(at_once, count - start), derive_seed(seed, "part", start)) for start in starts])


def _rating_sd(sample: Sample) -> float:
    """Give the SD of the ratings of one outcome on one item in one block, pooled over those. It is NaN with none."""
    if sample.rated is None or sample.rating is None:
        return math.nan
    is_rated = sample.rated >= 0
    questions = [sample.structure.first_alike[sample.slots[is_rated]], sample.rated[is_rated], sample.blocks[is_rated]]
    variances: Any = pd.Series(sample.rating[is_rated]).groupby(questions).var()
    return math.sqrt(variances.mean())


def _joined(parts: Sequence[_ScoredParticipants]) -> _ScoredParticipants:
    scores = [_stacked(pieces, ["counts"]) for pieces in zip(*(part.scores for part in parts), strict=True)]
    kept = [np.concatenate(pieces) for pieces in zip(*(part.kept for part in parts), strict=True)]
    planned = []
    for pieces in zip(*(part.planned for part in parts), strict=True):
        by_side = zip(*(piece.sides for piece in pieces), strict=True)
        sides = tuple(_stacked(tallies, PER_PERSON) for tallies in by_side)
        planned.append(replace(pieces[0], sides=sides))
    correlations = pd.DataFrame([part.correlations for part in parts]).mean().tolist()
    rating_sds = pd.DataFrame([part.rating_sds for part in parts]).mean().tolist()
    anovas = [first.joined(others) for first, *others in zip(*(part.anovas for part in parts), strict=True)]
    return _ScoredParticipants(scores, kept, planned, anovas, correlations, rating_sds)


def _stacked(pieces: Sequence[Any], names: Sequence[str]) -> Any:
    """Copy the first of some dataclasses, with the named arrays of them all joined end to end."""
    arrays = {name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in names}
    return replace(pieces[0], **arrays)


def _test_study(everyone: _ScoredParticipants, rule: ExclusionRule, first: int, size: int) -> list[HypothesisTest]:
    """Make every test of `analyse` on one study: those who pass the rule, of `size` participants from `first` on."""
    analysed = {}
    groups = []
    for scores, kept in zip(everyone.scores, everyone.kept, strict=True):
        analysed[scores.name] = first + np.flatnonzero(kept[first : first + size])
        groups.append(replace(scores, counts=scores.counts[analysed[scores.name]]))
    planned_tests = [planned.tested(rule.missing == "keep", analysed) for planned in everyone.planned]
    return [*planned_tests, *item_tests(groups), *contrast_tests(groups)]
