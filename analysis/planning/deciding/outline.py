"""The form in which the search holds an experiment. Unlike a `Design`, it takes almost no time to make or compare.

Cues and outcomes are numbers here. `outline_designs.py` names them, and adds the control.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ....experiment.design.slots import NO_OUTCOME

Cues = tuple[int, ...]
"""The cues that are shown together, in rising order."""

TEST_BLOCKS = 8
"""Each test item is shown this many times."""
FEWEST_BLOCKS = 2


class TrialType(NamedTuple):
    """Some cues, their outcome (`NO_OUTCOME` for no feedback), and how often they come in a block."""

    cues: Cues
    outcome: int
    frequency: int


class Stage(NamedTuple):
    """A phase of training. It has each set of cues only once, so its feedback is never probabilistic."""

    blocks: int
    trial_types: tuple[TrialType, ...]

    @property
    def block_size(self) -> int:
        return sum(trial_type.frequency for trial_type in self.trial_types)

    @property
    def trials(self) -> int:
        return self.blocks * self.block_size

    @property
    def taught(self) -> list[TrialType]:
        """The trial types that have feedback."""
        return [trial_type for trial_type in self.trial_types if trial_type.outcome != NO_OUTCOME]

    @property
    def is_monotonous(self) -> bool:
        """Whether it shows only one item or teaches only one outcome, so that nobody needs to look at the cues."""
        outcomes = {trial_type.outcome for trial_type in self.taught}
        return len(self.trial_types) == 1 or len(outcomes) == 1

    @property
    def repeats_an_item(self) -> bool:
        return len({trial_type.cues for trial_type in self.trial_types}) < len(self.trial_types)

    def in_lowest_terms(self) -> "Stage":
        """Give the same numbers of trials in the smallest blocks, with the trial types in a standard order."""
        divisor = math.gcd(*(trial_type.frequency for trial_type in self.trial_types))
        reduced = [TrialType(cues, outcome, frequency // divisor) for cues, outcome, frequency in self.trial_types]
        return Stage(self.blocks * divisor, tuple(sorted(reduced)))


class Outline(NamedTuple):
    """Stages of training, and a test on which one item decides.

    Attributes
    ----------
    item : the deciding item
    choice, against : the outcomes that the first and the second family should choose for it
    fillers : other untrained test items. They matter to a model that learns during the test.
    """

    stages: tuple[Stage, ...]
    item: Cues
    choice: int
    against: int
    fillers: tuple[Cues, ...] = ()

    @property
    def trials(self) -> int:
        """The number of training trials."""
        return sum(stage.trials for stage in self.stages)

    @property
    def trial_types(self) -> list[TrialType]:
        """The trial types of every stage."""
        return [trial_type for stage in self.stages for trial_type in stage.trial_types]

    @property
    def monotonous_stages(self) -> int:
        return sum(stage.is_monotonous for stage in self.stages)

    @property
    def last_taught(self) -> list[TrialType]:
        """What the last stage with feedback teaches. The test repeats these items, to show that they were learned."""
        for stage in reversed(self.stages):
            if stage.taught:
                return stage.taught
        return []

    @property
    def test_items(self) -> list[Cues]:
        """The deciding item, then those that were last taught, and then the fillers."""
        return [self.item, *(trial_type.cues for trial_type in self.last_taught), *self.fillers]

    @property
    def repeats_an_item(self) -> bool:
        """Whether a stage or the test lists some item twice."""
        tested = self.test_items
        return len(set(tested)) < len(tested) or any(stage.repeats_an_item for stage in self.stages)

    @property
    def is_possible(self) -> bool:
        """Whether it repeats no item, teaches both outcomes of the comparison, and never teaches the deciding item.

        If that item had been taught, mere memory for it could explain one of the results.
        """
        if any(cues == self.item and outcome != NO_OUTCOME for cues, outcome, _ in self.trial_types):
            return False
        taught = {trial_type.outcome for trial_type in self.trial_types}
        return {self.choice, self.against} <= taught and not self.repeats_an_item

    def with_stage(self, index: int, stage: Stage) -> "Outline":
        """Replace one stage. A stage with no trial types is dropped."""
        if not stage.trial_types:
            return self.without_stage(index)
        return self._replace(stages=(*self.stages[:index], stage.in_lowest_terms(), *self.stages[index + 1 :]))

    def without_stage(self, index: int) -> "Outline":
        return self._replace(stages=(*self.stages[:index], *self.stages[index + 1 :]))

    def with_trial_type(self, index: int, old: TrialType | None, new: TrialType | None) -> "Outline":
        """In one stage, put `new` in the place of `old`. With None for either, a trial type is added or dropped."""
        stage = self.stages[index]
        trial_types = [trial_type for trial_type in stage.trial_types if trial_type != old]
        if new:
            trial_types.append(new)
        return self.with_stage(index, Stage(stage.blocks, tuple(trial_types)))

    def toggling_filler(self, cues: Cues) -> "Outline":
        """Add a filler, or drop it if the test has it already."""
        return self._replace(fillers=tuple(sorted(set(self.fillers) ^ {cues})))

    def within(self, trials: int) -> "Outline":
        """Shorten the longest stages until training has at most this many trials, or no stage can be shorter."""
        outline = self
        while outline.trials > trials:
            can_shorten = [stage for stage in outline.stages if stage.blocks > FEWEST_BLOCKS]
            if not can_shorten:
                break
            longest = max(can_shorten, key=lambda stage: stage.trials)
            outline = outline.with_stage(outline.stages.index(longest), longest._replace(blocks=longest.blocks - 1))
        return outline


def outline_from_json(content: Sequence) -> Outline:
    """Make an outline again from the nested lists into which JSON turns it."""
    listed_stages, item, choice, against, fillers = content
    stages = []
    for blocks, listed_types in listed_stages:
        trial_types = [TrialType(tuple(cues), outcome, frequency) for cues, outcome, frequency in listed_types]
        stages.append(Stage(blocks, tuple(trial_types)))
    return Outline(tuple(stages), tuple(item), choice, against, tuple(map(tuple, fillers)))


class SearchSpace(NamedTuple):
    """What an outline may use. The control has its own cues, outcomes and trials, which are not counted here.

    Attributes
    ----------
    cues, outcomes : their names
    items : the sets of cues that may be shown
    trials : the most training trials
    starts : the outlines from which a search may start
    start_name : the name of the user's design that those come from, if there is one
    """

    cues: tuple[str, ...]
    outcomes: tuple[str, ...]
    items: tuple[Cues, ...]
    trials: int
    starts: tuple[Outline, ...]
    start_name: str | None
