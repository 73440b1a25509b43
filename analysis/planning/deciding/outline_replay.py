"""Taking many simulated people through an outline, quickly enough for a search.

Every outline gets the same random numbers for its trial orders, so that the difference between two is not noise.
"""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ....experiment import Design, Sample, draw_sample, stream
from ....experiment.design.slots import NO_OUTCOME
from ....models import Model
from ....models.core.lapses import with_lapses
from ....models.core.replay import Replay
from .outline import TEST_BLOCKS, Cues, Outline, SearchSpace
from .outline_designs import design_of_every_trial, item_and_outcomes

_CHOICE = 0
_AGAINST = 1
_FIRST_ACCURACY = 2
"""The probabilities that are added up for a learner: of the two deciding outcomes, and then of right answers."""
_LEAST_PROBABILITY = 1e-9
_LEAST_VARIANCE = 1e-4
"""This keeps d finite where everyone always gives the same answer."""


class Responses(NamedTuple):
    """What some learners are expected to do. Both arrays have the learners on their first two axes.

    Attributes
    ----------
    deciding : orders x sets x 2, the probabilities of the outcomes `choice` and `against` on the deciding item
    accuracies : orders x sets x checks, in the last block of each stage and on each taught item of the test
    """

    deciding: np.ndarray
    accuracies: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        """Each learner's share of `choice` among the two outcomes."""
        return self.deciding[..., _CHOICE] / self.deciding.sum(axis=-1)

    def effect_size(self) -> float:
        """Give Cohen's d of the shares against one half. Their variance includes that of a person's few responses."""
        shares = self.shares
        responses = np.maximum(TEST_BLOCKS * self.deciding.sum(axis=-1), 1)
        variance = shares.var() + np.mean(shares * (1 - shares) / responses)
        return float((shares.mean() - 0.5) / np.sqrt(max(variance, _LEAST_VARIANCE)))

    def lowest_accuracy(self) -> float:
        """Give the mean accuracy on the check that these learners do worst on."""
        return float(self.accuracies.mean(axis=(0, 1)).min())


class TrialOrders:
    """Turns any outline of a search space into several orders of its trials."""

    def __init__(self, space: SearchSpace, orders: int, seed: int) -> None:
        self.design = design_of_every_trial(space)
        self.outcomes = len(space.outcomes)
        self.orders = orders
        self._item_numbers = {item: number for number, item in enumerate(space.items)}
        self._first_test_slot = len(self.design.phases[0].items)
        self._training_keys = stream(seed, "training").random((orders, space.trials))
        self._test_keys = stream(seed, "test").random((orders, TEST_BLOCKS, len(space.items)))

    def slots(self, outline: Outline) -> np.ndarray:
        """Give orders x trials of the slots of `design_of_every_trial`. Each block is shuffled on its own."""
        phases = []
        start = 0
        for stage in outline.stages:
            block = []
            for cues, outcome, frequency in stage.trial_types:
                block += [self._training_slot(cues, outcome)] * frequency
            keys = self._training_keys[:, start : start + stage.trials].reshape(self.orders, stage.blocks, -1)
            phases.append(np.array(block)[keys.argsort(axis=2)])
            start += stage.trials
        tested = np.array([self._item_numbers[item] for item in outline.test_items])
        phases.append(self._first_test_slot + tested[self._test_keys[..., tested].argsort(axis=2)])
        return np.hstack([phase.reshape(self.orders, -1) for phase in phases])

    def test_slot(self, item: Cues) -> int:
        return self._first_test_slot + self._item_numbers[item]

    def _training_slot(self, item: Cues, outcome: int) -> int:
        """An item's first slot has no feedback, and a slot for each outcome follows it."""
        first = self._item_numbers[item] * (1 + self.outcomes)
        return first if outcome == NO_OUTCOME else first + 1 + outcome


class MeasuredTrials:
    """Trials in several orders, on which any model can be run.

    Parameters
    ----------
    sample : has one person for each order
    measures : orders x trials x outcomes, the sum in which each probability counts, or -1 for none
    offered : the number of outcomes among which someone who lapses guesses
    """

    def __init__(self, sample: Sample, measures: np.ndarray, offered: int) -> None:
        self._sample = sample
        self._offered = offered
        self._replays: dict[int, Replay] = {}
        self._trials_counted = np.bincount(measures[0][measures[0] >= 0])
        first_cells = np.arange(len(sample))[:, None, None] * len(self._trials_counted)
        self._cells = np.where(measures >= 0, first_cells + measures, -1)

    def responses(self, model: Model, values: np.ndarray, lapse: np.ndarray | float = 0.0) -> Responses:
        """Run a model. `values` is orders x sets x parameters, or sets x parameters to run each set in every order."""
        if id(model) not in self._replays:
            self._replays[id(model)] = model.replay(self._sample)
        orders = len(self._sample)
        sums = self._replays[id(model)].sums(values, self._cells, orders * len(self._trials_counted))
        means = sums.reshape(len(sums), orders, -1).swapaxes(0, 1) / self._trials_counted
        means = with_lapses(means, 1 / self._offered, np.asarray(lapse)[..., None])
        return Responses(np.maximum(means[..., :_FIRST_ACCURACY], _LEAST_PROBABILITY), means[..., _FIRST_ACCURACY:])


def outline_trials(outline: Outline, orders: TrialOrders) -> MeasuredTrials:
    """Give an outline's trials, without the control. The deciding item and every check of accuracy are measured."""
    slots = orders.slots(outline)
    sample = Sample(orders.design, np.arange(len(slots)), slots, None, np.full(slots.shape, -1))
    measures = np.full((*slots.shape, orders.outcomes), -1)
    is_deciding = slots == orders.test_slot(outline.item)
    measures[is_deciding, outline.choice] = _CHOICE
    measures[is_deciding, outline.against] = _AGAINST

    number = _FIRST_ACCURACY
    for trial_type in outline.last_taught:
        measures[slots == orders.test_slot(trial_type.cues), trial_type.outcome] = number
        number += 1
    is_right = sample.feedback[..., None] == np.arange(orders.outcomes)
    end = 0
    for stage in outline.stages:
        end += stage.trials
        if stage.taught:
            last_block = slice(end - stage.block_size, end)
            measures[:, last_block][is_right[:, last_block]] = number
            number += 1
    return MeasuredTrials(sample, measures, orders.outcomes)


def written_trials(design: Design, orders: int, seed: int) -> MeasuredTrials:
    """Give the trials of a design that `design_of` wrote. Only the deciding item is measured.

    A model may answer differently here than on the outline. The context model and ALCOVE, for example, divide their
    attention among all of a design's cues, and those include the control's.
    """
    stages = list(takewhile(lambda phase: not phase.is_test, design.phases))
    test = design.phases[len(stages)]
    deciding_slot = sum(len(stage.items) for stage in stages)  # the test lists the deciding item first
    _, choice, against = item_and_outcomes(design)

    sample = draw_sample(design, orders, seed)
    measures = np.full((*sample.slots.shape, len(design.outcomes)), -1)
    is_deciding = sample.slots == deciding_slot
    measures[is_deciding, design.outcomes.index(choice)] = _CHOICE
    measures[is_deciding, design.outcomes.index(against)] = _AGAINST
    return MeasuredTrials(sample, measures, len(test.outcomes or design.outcomes))
