"""One job of `power`: some studies are simulated, and put through the exclusions and tests of `analyse`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from scipy import special

from ...experiment import Design, ExclusionRule, derive_seed
from ...models.core.population import Population
from ...models.core.simulation import SimulatedPeople
from ..behaviour.exclusions import passes
from ..behaviour.inference import HypothesisTest, contrast_tests, corrected, item_tests
from ..behaviour.planned import CountedComparison, plan
from ..behaviour.scores import Scores
from ..statistics import ALPHA
from .leans import observed_correlation, sides_in
from .power_centring import shifted_tests
from .simulated_people import Leans, draw_participants, people_at_once

VERDICTS = ("above", "below", "even", "unclear", "untested")
"""What `HypothesisTest.verdict` can conclude."""
_TALLIED_BY_PERSON = ("participants", "choice", "against", "missing", "trials")


class PowerCounts(TypedDict):
    """What some simulated studies came to, as JSON data.

    Attributes
    ----------
    labels : each test's design, item, family and null value
    totals : each of the `_tallies` by name, summed over the studies, as sizes x tests
    people : for each design, its name, the correlation within a person, and the share excluded
    """

    labels: list[tuple]
    totals: dict[str, list]
    people: list[dict[str, Any]]


@dataclass(frozen=True)
class _ScoredParticipants:
    """All that the tests need of simulated participants, which is far less than their trials.

    Attributes
    ----------
    scores : each design's test responses
    kept : for each design, whether each participant passes the exclusion rule
    planned : the planned comparisons that can be made, with their responses
    correlations : for each design, how alike a person's responses to repeats of one item are
    """

    scores: list[Scores]
    kept: list[np.ndarray]
    planned: list[CountedComparison]
    correlations: list[float]


def run_studies(
    designs: Sequence[Design],
    people: SimulatedPeople,
    leans: Leans,
    rule: ExclusionRule,
    studies: int,
    uncertain: bool,
    seed: int,
    sizes: Sequence[int],
    shifts: Sequence[float] = (),
) -> PowerCounts:
    """Simulate `studies` studies of the largest size. A smaller study is the first participants of one of those.

    If the fit behind the `people` is `uncertain`, each study has a population of its own, which all its designs share.
    Any `shifts` are added to the tests' effects, one for each test.
    """
    largest = sizes[-1]
    if uncertain:
        assert isinstance(people, Population)
        parts = []
        for study in range(studies):
            study_seed = derive_seed(seed, "study", study)
            parts.append(_draw_and_score(designs, people.perturbed(study_seed), leans, rule, largest, study_seed))
        everyone = _joined(parts)
    else:
        everyone = _draw_and_score(designs, people, leans, rule, studies * largest, seed)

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
    return {
        "labels": [(tested.design, tested.item, tested.family, tested.null) for tested in tests],
        "totals": {name: total.tolist() for name, total in totals.items()},
        "people": [
            {"design": scores.name, "correlation": correlation, "excluded": 1 - kept.mean()}
            for scores, kept, correlation in zip(everyone.scores, everyone.kept, everyone.correlations, strict=True)
        ],
    }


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
    designs: Sequence[Design], people: SimulatedPeople, leans: Leans, rule: ExclusionRule, count: int, seed: int
) -> _ScoredParticipants:
    """Draw `count` participants in each design. Long designs are drawn in parts, which bounds memory."""

    def draw_part(size: int, part_seed: int) -> _ScoredParticipants:
        samples = [
            replace(draw_participants(people, leans, design, size, part_seed), heights=None) for design in designs
        ]
        comparisons = [planned for planned in plan(samples) if planned.sides]
        return _ScoredParticipants(
            scores=[Scores.of(sample, rule) for sample in samples],
            kept=[passes(sample, rule) for sample in samples],
            planned=comparisons,
            correlations=[observed_correlation(sample, sides_in(sample.design, comparisons)) for sample in samples],
        )

    at_once = min(map(people_at_once, designs))
    if count <= at_once:
        return draw_part(count, seed)
    starts = range(0, count, at_once)
    return _joined([draw_part(min(at_once, count - start), derive_seed(seed, "part", start)) for start in starts])


def _joined(parts: Sequence[_ScoredParticipants]) -> _ScoredParticipants:
    scores = [_stacked(pieces, ["counts"]) for pieces in zip(*(part.scores for part in parts), strict=True)]
    kept = [np.concatenate(pieces) for pieces in zip(*(part.kept for part in parts), strict=True)]
    planned = []
    for pieces in zip(*(part.planned for part in parts), strict=True):
        by_side = zip(*(piece.sides for piece in pieces), strict=True)
        sides = tuple(_stacked(tallies, _TALLIED_BY_PERSON) for tallies in by_side)
        planned.append(replace(pieces[0], sides=sides))
    correlations = pd.DataFrame([part.correlations for part in parts]).mean().tolist()
    return _ScoredParticipants(scores, kept, planned, correlations)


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
