"""The comparisons that a design plans, tested over participants.

A comparison has one side, which is tested against chance, or two, which are tested against each other. Each side
gives every participant one share: that of its `choice` among its `choice` and `against` responses.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...experiment import InputError, Sample
from ...experiment.design.comparisons import ComparisonSide, PlannedComparison
from ...experiment.design.selection import select
from ...experiment.design.structure import Structure
from ..statistics import MeanTest, one_sample, two_sample
from .inference import HypothesisTest, tests_table, with_conditions
from .scores import response_share

FAMILY = "planned"
"""The family within which Holm's correction is applied to these tests."""


@dataclass(frozen=True)
class ResponseCounts:
    """The responses on one side of a comparison. Each array has a value for each participant of the `condition`.

    Attributes
    ----------
    choice, against : how many responses were the predicted ones, and how many were those that they are set against
    missing, trials : how many of the side's trials had no response, and how many there were in all
    chance : the share that guessing among the outcomes on offer would give
    """

    condition: str
    participants: np.ndarray
    choice: np.ndarray
    against: np.ndarray
    missing: np.ndarray
    trials: np.ndarray
    chance: float

    def shares(self, keep_missing: bool = False) -> np.ndarray:
        """Compute each participant's share of the predicted responses."""
        return response_share(self.choice, self.against, self.missing, keep_missing)


def count_responses(sample: Sample, side: ComparisonSide, probabilities: np.ndarray | None = None) -> ResponseCounts:
    """Count each participant's responses on one side of a comparison.

    GivenParameters a model's `probabilities` (trials x outcomes, as `Model.probabilities` has them), sum those instead.
    """
    is_choice, is_against = select(sample.structure, side)
    trials = is_choice[sample.slots].any(axis=2) & ~sample.watched
    if side.blocks:
        first_block, last_block = side.blocks
        blocks = sample.blocks
        trials &= (first_block <= blocks) & (blocks <= last_block)

    # From here on, arrays have a row for each of those trials, and a column for each outcome.
    person = np.nonzero(trials)[0]
    slots = sample.slots[trials]
    choice = is_choice[slots]
    against = is_against[slots]
    if probabilities is None:
        given = sample.responses[trials][:, None] == np.arange(choice.shape[1])
    else:
        given = probabilities[trials[sample.slots >= 0]]

    def sum_by_person(values: np.ndarray) -> np.ndarray:
        return np.bincount(person, weights=values, minlength=len(sample))

    return ResponseCounts(
        condition=sample.name,
        participants=sample.participants,
        choice=sum_by_person((given * choice).sum(axis=1)),
        against=sum_by_person((given * against).sum(axis=1)),
        missing=sum_by_person(given.sum(axis=1) == 0),
        trials=np.bincount(person, minlength=len(sample)),
        chance=_chance(choice, against, sample.offered[trials]),
    )


def _chance(choice: np.ndarray, against: np.ndarray, offered: np.ndarray) -> float:
    """Compute the share that someone would get by guessing among the outcomes on offer, or NaN with no trials."""
    options = offered.sum(axis=1)
    expected_choice = ((choice & offered).sum(axis=1) / options).sum()
    expected_against = ((against & offered).sum(axis=1) / options).sum()
    expected_total = expected_choice + expected_against
    return expected_choice / expected_total if expected_total else np.nan


def table_share(structure: Structure, table: np.ndarray, side: ComparisonSide) -> float:
    """Compute the share on one side of a comparison from a table of item types x roles, such as a paper prints."""

    def total(responses: np.ndarray) -> float:
        slots, outcomes = np.nonzero(responses)
        cells = np.zeros(table.shape, bool)
        cells[structure.type[slots], structure.role[slots, outcomes]] = True
        return table[cells].sum()

    choice, against = select(structure, side)
    return total(choice) / (total(choice) + total(against))


@dataclass(frozen=True)
class CountedComparison:
    """A planned comparison in one condition, with the responses on each of its sides.

    If the comparison cannot be made in these data, it has no `sides`, and `note` says why.
    """

    comparison: PlannedComparison
    condition: str
    sides: tuple[ResponseCounts, ...] = ()
    note: str = ""

    @property
    def between(self) -> bool:
        """Whether the two sides are different people."""
        return len({side.condition for side in self.sides}) == 2

    @property
    def null(self) -> float:
        """The value that is tested against: chance for a single share, and 0 for a difference."""
        if len(self.sides) != 1:
            return 0
        return self.comparison.chance or self.sides[0].chance

    def tested(self, keep_missing: bool = False, people: dict[str, np.ndarray] | None = None) -> HypothesisTest:
        """Test the comparison. To test only some participants, give their indices by condition as `people`."""
        name = self.condition
        between = ("", "")
        if self.between:
            between = (self.sides[0].condition, self.sides[1].condition)
            name = " vs ".join(between)
        test = self._test(keep_missing, people)
        without_missing = self._test(False, people) if keep_missing else None
        return HypothesisTest(name, self.comparison.name, FAMILY, test, self.null, without_missing, between)

    def _test(self, keep_missing: bool, people: dict[str, np.ndarray] | None) -> MeanTest:
        if not self.sides:
            return MeanTest(0, note=self.note)
        shares = []
        for side in self.sides:
            everyone = side.shares(keep_missing)
            shares.append(everyone[people[side.condition]] if people else everyone)
        if len(shares) == 1:
            return one_sample(shares[0], self.null)
        if self.between:
            return two_sample(shares[0], shares[1])
        return one_sample(shares[0] - shares[1], 0)


def plan(samples: Sequence[Sample]) -> list[CountedComparison]:
    """Count the responses for every design's comparisons.

    A comparison is made in each condition of its design, unless it names a condition of its own.
    """
    designs = {sample.design.name: sample.design for sample in samples}
    found: dict[tuple[str, ...], CountedComparison] = {}
    for design in designs.values():
        own_samples = [sample for sample in samples if sample.design.name == design.name]
        for comparison in design.comparisons:
            try:
                instances = _in_each_condition(comparison, own_samples, samples)
            except InputError as error:
                instances = [CountedComparison(comparison, design.name, note=str(error))]
            for planned in instances:
                # Two designs may both state the comparison between them, and it counts once.
                key = (comparison.name, planned.condition, *(side.condition for side in planned.sides))
                found.setdefault(key, planned)
    return list(found.values())


def _in_each_condition(
    comparison: PlannedComparison, own_samples: Sequence[Sample], samples: Sequence[Sample]
) -> list[CountedComparison]:
    first = comparison.first
    second = comparison.second
    other_sample = None
    if second and second.condition != first.condition:
        other_sample = _find_condition(second.condition, own_samples, samples)
    first_samples = own_samples
    if first.condition:
        first_samples = [_find_condition(first.condition, own_samples, samples)]

    instances = []
    for sample in first_samples:
        if sample is other_sample:
            continue
        sides = [count_responses(sample, first)]
        if second:
            sides.append(count_responses(other_sample or sample, second))
        instances.append(CountedComparison(comparison, sample.name, tuple(sides)))
    return instances


def _find_condition(name: str, own_samples: Sequence[Sample], samples: Sequence[Sample]) -> Sample:
    """Find a condition by its full name, its group's or its design's. Look among the design's own groups first."""

    def has_name(sample: Sample) -> bool:
        return name.casefold() in (sample.name.casefold(), sample.group.casefold(), sample.design.name.casefold())

    for candidates in (own_samples, samples):
        matches = [sample for sample in candidates if has_name(sample)]
        if len(matches) == 1:
            return matches[0]
    held = ", ".join(sample.name for sample in samples)
    raise InputError(f"It needs one condition named {name}. The data hold {held}.")


def comparison_tests(comparisons: Sequence[CountedComparison], keep_missing: bool) -> pd.DataFrame:
    """Make the table of tests, with a row for each comparison and condition.

    `estimate` is the share, or the first share minus the second, and `null` is what it is tested against. The other
    columns are those of `choice_tests`, with first_share and second_share.
    """
    tests = [planned.tested(keep_missing) for planned in comparisons]
    table = with_conditions(tests_table(tests, "estimate"), tests).rename(columns={"item": "comparison"})
    is_share = np.array([len(planned.sides) == 1 for planned in comparisons], bool)  # and not a difference
    return table.assign(
        ci_low=table["ci_low"].mask(is_share, table["ci_low"].clip(0, 1)),
        ci_high=table["ci_high"].mask(is_share, table["ci_high"].clip(0, 1)),
        null=[planned.null for planned in comparisons],
        first_share=[_mean_share(planned, 0, keep_missing) for planned in comparisons],
        second_share=[_mean_share(planned, 1, keep_missing) for planned in comparisons],
        of_participants=[_participants_in_conditions(planned) for planned in comparisons],
        responses_counted=np.array([_responses_counted(planned) for planned in comparisons], float),
    )


def _mean_share(planned: CountedComparison, side: int, keep_missing: bool) -> float:
    if side >= len(planned.sides):
        return np.nan
    return one_sample(planned.sides[side].shares(keep_missing), 0).mean


def _participants_in_conditions(planned: CountedComparison) -> int:
    sizes = {side.condition: len(side.participants) for side in planned.sides}
    return sum(sizes.values())


def _responses_counted(planned: CountedComparison) -> float:
    """Compute the part of the comparison's trials whose response was one of those that it compares."""
    counted = sum((side.choice + side.against).sum() for side in planned.sides)
    trials = sum(side.trials.sum() for side in planned.sides)
    return counted / trials if trials else np.nan


def comparison_scores(comparisons: Sequence[CountedComparison], keep_missing: bool) -> pd.DataFrame:
    """List each participant's shares. Columns: participant, design, comparison, side (1 or 2), share."""
    parts = []
    for planned in comparisons:
        for number, side in enumerate(planned.sides, start=1):
            columns = {
                "participant": side.participants,
                "design": side.condition,
                "comparison": planned.comparison.name,
                "side": number,
                "share": side.shares(keep_missing),
            }
            parts.append(pd.DataFrame(columns))
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, ignore_index=True).drop_duplicates()
