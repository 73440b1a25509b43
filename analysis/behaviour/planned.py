"""The comparisons that a design states, tested over participants.

Each side of a comparison gives every participant one score. One side is tested against chance, and two against each
other. Four sides are a difference of differences.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...experiment import Design, InputError, Sample
from ...experiment.design.comparisons import ComparisonSide, PlannedComparison
from ...experiment.design.selection import select
from ...experiment.design.structure import Structure
from ..statistics import MeanTest, contrast_of_means, one_sample
from .inference import NEAR_NULL, HypothesisTest
from .measures import CHOICE_SHARE, CellScores, Measure, TrialCells, guessing_score, measure_on, score, trials_of

PLANNED = "planned"
"""The family of the tests that a study stated before its first participant ran."""
EXPLORATORY = "exploratory"
"""The family of the tests that were added or changed later."""
STATED = "stated"
"""The family of a design's tests where nothing shows when they were stated, as in imported data."""

PER_PERSON = ("participants", "scores", "counted", "missing", "trials")
"""The attributes of `SideScores` that have a value for each participant."""


@dataclass(frozen=True)
class SideScores(CellScores):
    """The scores on one side of a comparison. Each array has a value for each participant of the `condition`.

    Attributes
    ----------
    stated : the side, as the design has it
    chance : the score of someone who knows nothing
    """

    condition: str
    participants: np.ndarray
    stated: ComparisonSide
    measure: Measure
    chance: float

    def shares(self, keep_missing: bool = False) -> np.ndarray:
        """Give each participant's score. Only a proportion can count the trials with no response."""
        return self.proportions(keep_missing and self.measure.is_proportion)


def count_responses(sample: Sample, side: ComparisonSide, probabilities: np.ndarray | None = None) -> SideScores:
    """Score each participant on one side of a comparison.

    Given a model's `probabilities` (trials x outcomes, as `Model.probabilities` has them), score its expected choices.
    """
    cells = TrialCells(sample, trials_of(sample, side))
    if probabilities is None:
        scored = score(cells, side)
    else:
        is_choice, is_against = select(sample.structure, side)
        expected = probabilities[cells.trials[sample.slots >= 0]]
        chosen = (expected * is_choice[cells.slots]).sum(axis=1)
        others = (expected * is_against[cells.slots]).sum(axis=1)
        scored = cells.share(chosen, others)
    return SideScores(
        scores=scored.scores.ravel(),
        counted=scored.counted.ravel(),
        missing=scored.missing.ravel(),
        trials=scored.trials.ravel(),
        condition=sample.name,
        participants=sample.participants,
        stated=side,
        measure=measure_on(sample.structure, side),
        chance=guessing_score(cells, side),
    )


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
    """A comparison in one condition, with the scores on each of its sides.

    If the comparison cannot be made in these data, it has no `sides`, and `note` says why.

    Attributes
    ----------
    family : `PLANNED`, `EXPLORATORY` or `STATED`. Holm's correction runs within a family.
    keep_missing : whether trials with no response count in the denominator of a proportion
    """

    comparison: PlannedComparison
    condition: str
    sides: tuple[SideScores, ...] = ()
    note: str = ""
    family: str = PLANNED
    keep_missing: bool = False

    @property
    def conditions(self) -> list[str]:
        """The conditions whose people it compares, each once."""
        return list(dict.fromkeys(side.condition for side in self.sides))

    @property
    def between(self) -> bool:
        """Whether the sides are not all the same people."""
        return len(self.conditions) > 1

    @property
    def measure(self) -> Measure:
        return self.sides[0].measure if self.sides else CHOICE_SHARE

    @property
    def null(self) -> float:
        """The value that is tested against: chance for a single score, and 0 for a difference."""
        if len(self.sides) != 1:
            return 0
        return self.sides[0].chance if self.comparison.chance is None else self.comparison.chance

    def scores_tested(self) -> list[np.ndarray]:
        """Give each side's scores, with NaN for anyone whom the test leaves out for want of another side."""
        contrasts = self._contrasts(self.keep_missing)
        return [
            np.where(np.isnan(contrasts[side.condition]), np.nan, side.shares(self.keep_missing)) for side in self.sides
        ]

    def tested(
        self, keep_missing: bool | None = None, people: Mapping[str, np.ndarray] | None = None
    ) -> HypothesisTest:
        """Test the comparison. To test only some participants, give their indices by condition as `people`."""
        if keep_missing is None:
            keep_missing = self.keep_missing
        conditions = self.conditions
        scale = self.measure.high - self.measure.low
        return HypothesisTest(
            design=" vs ".join(conditions) or self.condition,
            item=self.comparison.name,
            family=self.family,
            test=self._test(keep_missing, people),
            null=self.null,
            without_missing=self._test(False, people) if keep_missing else None,
            between=(conditions[0], conditions[1]) if self.between else ("", ""),
            near_null=NEAR_NULL * scale if math.isfinite(scale) else 0,
        )

    def _contrasts(self, keep_missing: bool) -> dict[str, np.ndarray]:
        """Add up each participant's own sides with their signs, for each condition."""
        signed = defaultdict(list)
        for side, weight in zip(self.sides, self.comparison.weights, strict=False):
            signed[side.condition].append(weight * side.shares(keep_missing))
        return {condition: np.sum(scores, axis=0) for condition, scores in signed.items()}

    def _test(self, keep_missing: bool, people: Mapping[str, np.ndarray] | None) -> MeanTest:
        if not self.sides:
            return MeanTest(0, note=self.note)
        groups = []
        for condition, everyone in self._contrasts(keep_missing).items():
            groups.append(everyone[people[condition]] if people else everyone)
        if len(groups) == 1:
            return one_sample(groups[0], self.null)
        return contrast_of_means(groups, weights=[1] * len(groups))


def count_comparisons(
    samples: Sequence[Sample], keep_missing: bool = False, family: str = PLANNED
) -> list[CountedComparison]:
    """Score the participants for every design's comparisons.

    A comparison is made in each condition of its design, unless it names a condition of its own.
    """
    designs = {sample.design.name: sample.design for sample in samples}
    found: dict[Hashable, CountedComparison] = {}
    for design in designs.values():
        own_samples = [sample for sample in samples if sample.design.name == design.name]
        for comparison in design.comparisons:
            try:
                instances = _in_each_condition(comparison, own_samples, samples)
            except InputError as error:
                instances = [CountedComparison(comparison, design.name, note=str(error))]
            if not instances and not _is_stated_elsewhere(comparison, design, designs.values()):
                note = f"It needs a condition besides {comparison.sides[-1].condition}, and these data hold none."
                instances = [CountedComparison(comparison, design.name, note=note)]
            for counted in instances:
                # Two designs may both state the comparison between them, and it counts once.
                found.setdefault(_identity(counted, samples), counted)
    return [replace(counted, family=family, keep_missing=keep_missing) for counted in found.values()]


def _identity(counted: CountedComparison, samples: Sequence[Sample]) -> Hashable:
    """Reduce a comparison to its name and the responses that it counts, however its design spells those."""
    structures = {sample.name: sample.structure for sample in samples}
    sides = []
    for side in counted.sides:
        responses = np.array(select(structures[side.condition], side.stated))
        sides.append((side.condition, side.measure, side.stated.blocks, responses.tobytes()))
    return counted.comparison.name, counted.condition, *sides


def _is_stated_elsewhere(comparison: PlannedComparison, design: Design, designs: Iterable[Design]) -> bool:
    """A control's design may state the comparison that the other designs make with it."""
    names = [stated.name for other in designs if other.name != design.name for stated in other.comparisons]
    return comparison.name in names


def _in_each_condition(
    comparison: PlannedComparison, own_samples: Sequence[Sample], samples: Sequence[Sample]
) -> list[CountedComparison]:
    stated = comparison.sides
    named = {side.condition: _find_condition(side.condition, own_samples, samples) for side in stated if side.condition}
    if comparison.condition:
        first_samples = [named[comparison.condition]]
    else:
        first_samples = [sample for sample in own_samples if sample not in named.values()]

    instances = []
    for sample in first_samples:
        sides = tuple(count_responses(named.get(side.condition, sample), side) for side in stated)
        if len({side.measure for side in sides}) > 1:
            raise InputError("Its sides are not all on the same measure and scale.")
        instances.append(CountedComparison(comparison, sample.name, sides))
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
