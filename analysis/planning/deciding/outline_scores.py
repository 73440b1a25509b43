"""How good an outline is: its worst effect size, less what it costs in escapes, difficulty and complexity.

The score is in units of Cohen's d. docs/deciding.md explains each term.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ....experiment import derive_seed
from ....models import Model
from .contenders import FIRST, SECOND, Contender
from .outline import Outline, SearchSpace
from .outline_replay import MeasuredTrials, Responses, TrialOrders, outline_trials

AMPLE_EFFECT = 1.2
WORTH_BEYOND_AMPLE = 0.25
"""An effect beyond the ample one saves few participants, so it counts for only this part of its size."""
ESCAPE_COST = 5.0
"""So each percent of a model's parameter sets that escapes costs as much as 0.05 of d."""
ESCAPE_BLUR = 0.01
"""A set whose share is about this near to one half counts as escaping in part, which keeps the score smooth."""
LEAST_ACCURACY = 0.75
DIFFICULTY_COST = 4.0
"""This is the cost of each unit by which the lowest accuracy falls short."""
NEUTRAL_EFFECT = 0.1
BASELINE_COST = 0.4
"""This is the cost of each unit by which the d of the model with no attention passes the neutral one."""

STAGE_COST = 0.04
TRIAL_TYPE_COST = 0.04
FILLER_COST = 0.03
CUE_COST = 0.01
"""This is for each cue of each trial type."""
RATIO_COST = 0.01
"""This is for each showing of a trial type in a block, after the first."""
TRIAL_COST = 0.0003
MONOTONY_COST = 1.0

LEARNERS_AT_ONCE = 8
"""The compiled models run this many learners side by side, so each order of trials gets a multiple of it."""


class SampleSize(NamedTuple):
    """How many learners a score rests on.

    Attributes
    ----------
    people : from each population, each with one order of trials
    sets : of each model's parameter sets
    orders_a_set : a set's prediction is its mean over this many orders
    """

    people: int
    sets: int
    orders_a_set: int

    @property
    def orders(self) -> int:
        return self.people // LEARNERS_AT_ONCE


class _Learners(NamedTuple):
    """Learners of one contender, as orders x sets, with their parameters on a last axis of `values`."""

    contender: Contender
    values: np.ndarray
    lapse: np.ndarray


class ScoreTerms:
    """The worst case of each term of a score, over the learners so far. More learners can only lower the score.

    Attributes
    ----------
    effects : for each side, the smallest d in its own direction
    baseline_effect : the d furthest from zero of the model with no attention
    escapes : the largest share of a model's parameter sets that is on the wrong side
    accuracy : the lowest accuracy of any population on any check
    """

    def __init__(self, cost: float) -> None:
        self.cost = cost
        self.effects = {FIRST: math.inf, SECOND: math.inf}
        self.baseline_effect = 0.0
        self.escapes = 0.0
        self.accuracy = 1.0

    def add_people(self, contender: Contender, populations: Sequence[Responses]) -> None:
        side = contender.side
        for responses in populations:
            effect = responses.effect_size()
            if not contender.is_in_a_family:
                self.baseline_effect = max(self.baseline_effect, effect, key=abs)
                continue
            self.effects[side] = min(self.effects[side], side * effect)
            if contender.populations:  # many parameter sets learn nothing, which says nothing about people
                self.accuracy = min(self.accuracy, responses.lowest_accuracy())

    def add_sets(self, contender: Contender, shares: np.ndarray) -> None:
        escaping = special.expit(contender.side * (0.5 - shares) / ESCAPE_BLUR)
        self.escapes = max(self.escapes, float(escaping.mean()))

    @property
    def score(self) -> float:
        effect = min(self.effects.values())
        worth = min(effect, AMPLE_EFFECT) + WORTH_BEYOND_AMPLE * max(effect - AMPLE_EFFECT, 0)
        difficulty = DIFFICULTY_COST * max(LEAST_ACCURACY - self.accuracy, 0)
        taking_sides = BASELINE_COST * max(abs(self.baseline_effect) - NEUTRAL_EFFECT, 0)
        return worth - ESCAPE_COST * self.escapes - difficulty - taking_sides - self.cost


class Scorer:
    """Scores outlines, always with the same people, parameter sets and random numbers."""

    def __init__(self, space: SearchSpace, contenders: Sequence[Contender], size: SampleSize, seed: int) -> None:
        self.space = space
        self._size = size
        self._orders = TrialOrders(space, size.orders, seed)
        self._people = []
        self._sets = []
        for contender in sorted(contenders, key=_order_of_scoring):
            self._people.append(self._draw_people(contender, seed))
            if contender.is_in_a_family:
                self._sets.append(self._draw_sets(contender, seed))

    def score(self, outline: Outline, needed: float = -math.inf) -> float:
        """Give an outline's score or, as soon as it cannot reach what is `needed`, some lower number than that."""
        return self.terms(outline, needed).score

    def terms(self, outline: Outline, needed: float = -math.inf) -> ScoreTerms:
        """Work out the terms of the score. They are left unfinished as soon as it cannot reach what is `needed`."""
        trials = outline_trials(outline, self._orders)
        terms = ScoreTerms(complexity(outline))
        for learners in self._people:
            terms.add_people(learners.contender, self._responses(trials, learners))
            if terms.score < needed:
                return terms
        for learners in self._sets:
            terms.add_sets(learners.contender, self._shares_of_sets(trials, learners))
            if terms.score < needed:
                return terms
        return terms

    def _draw_people(self, contender: Contender, seed: int) -> _Learners:
        """Put the populations side by side, so that one run of the model serves them all."""
        shape = (self._size.orders, LEARNERS_AT_ONCE)
        all_values = []
        all_lapses = []
        for name, people in contender.people.items():
            values, lapse = people.draw(self._size.people, derive_seed(seed, "people", name))
            all_values.append(values.reshape(*shape, -1))
            all_lapses.append(lapse.reshape(shape))
        return _Learners(contender, np.hstack(all_values), np.hstack(all_lapses))

    def _draw_sets(self, contender: Contender, seed: int) -> _Learners:
        """Give each set to `orders_a_set` orders in a row."""
        assert contender.sets
        size = self._size
        values, _ = contender.sets.draw(size.sets, derive_seed(seed, "sets"))
        in_groups = values.reshape(size.orders // size.orders_a_set, -1, values.shape[-1])
        by_order = in_groups.repeat(size.orders_a_set, axis=0)
        return _Learners(contender, by_order, np.zeros(by_order.shape[:2]))

    def _responses(self, trials: MeasuredTrials, learners: _Learners) -> list[Responses]:
        """Give the responses of each population."""
        everyone = trials.responses(learners.contender.model, learners.values, learners.lapse)
        by_population = []
        for start in range(0, learners.lapse.shape[1], LEARNERS_AT_ONCE):
            own = slice(start, start + LEARNERS_AT_ONCE)
            by_population.append(Responses(everyone.deciding[:, own], everyone.accuracies[:, own]))
        return by_population

    def _shares_of_sets(self, trials: MeasuredTrials, learners: _Learners) -> np.ndarray:
        shares = trials.responses(learners.contender.model, learners.values).shares
        return shares.reshape(-1, self._size.orders_a_set, shares.shape[1]).mean(axis=1)


def complexity(outline: Outline) -> float:
    """Give the cost of an outline's parts. A part stays in the design only if it adds more than it costs."""
    cost = TRIAL_COST * outline.trials + FILLER_COST * len(outline.fillers)
    cost += STAGE_COST * len(outline.stages) + MONOTONY_COST * outline.monotonous_stages
    for trial_type in outline.trial_types:
        cost += TRIAL_TYPE_COST + CUE_COST * len(trial_type.cues) + RATIO_COST * (trial_type.frequency - 1)
    return cost


def is_compiled(model: Model) -> bool:
    return getattr(model, "compiled", False)


def _order_of_scoring(contender: Contender) -> tuple[bool, bool, int]:
    """Order the models so that a poor outline fails early: the quick ones first, and the one on neither side last."""
    model = contender.model
    size = len(model.parameters) + len(getattr(model, "quantities", ()))
    return not contender.is_in_a_family, not is_compiled(model), size
