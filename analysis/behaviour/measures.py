"""The measures that give a participant a score: choices, accuracy, ratings, response times and confidence.

Comparisons, analyses of variance, learning curves and their figures all score trials here. They differ only in how
they sort the trials into cells.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...experiment import InputError, Sample
from ...experiment.design.comparisons import (
    ACCURACY,
    CHOICE,
    CONFIDENCE,
    RATING,
    RT_MS,
    WEIGHTED_CHOICE,
    ComparisonSide,
)
from ...experiment.design.selection import measure_of, select, side_slots
from ...experiment.design.structure import Structure
from ..report.apa import NumberFormat, share, two, whole
from ..statistics import ratio

_NOUNS = {
    CHOICE: "share of choices",
    ACCURACY: "proportion correct",
    RATING: "rating",
    RT_MS: "response time",
    CONFIDENCE: "confidence",
    WEIGHTED_CHOICE: "choice weighted by confidence",
}


@dataclass(frozen=True)
class Measure:
    """A kind of score, with the least and the most that it can be. Those are infinite where they are not known.

    A rating `is_difference` if one outcome's rating is taken from another's.
    """

    name: str
    low: float = -math.inf
    high: float = math.inf
    is_difference: bool = False

    @property
    def is_proportion(self) -> bool:
        return self.name in (CHOICE, ACCURACY)

    @property
    def noun(self) -> str:
        """What a sentence calls the measure."""
        return "difference in ratings" if self.is_difference else _NOUNS[self.name]

    @property
    def label(self) -> str:
        """What an axis or a column calls the measure, with its unit."""
        label = self.noun.capitalize()
        if self.name == RT_MS:
            return f"{label} (ms)"
        if self.name == RATING:
            return f"{label} ({whole(self.low)} to {whole(self.high)})"
        return label

    @property
    def write(self) -> NumberFormat:
        """The function that writes a score."""
        if self.is_proportion:
            return share
        return whole if self.name == RT_MS else two


CHOICE_SHARE = Measure(CHOICE, 0, 1)
PROPORTION_CORRECT = Measure(ACCURACY, 0, 1)


def measure_on(structure: Structure, side: ComparisonSide) -> Measure:
    """Find the measure of one side of a comparison."""
    name = measure_of(structure, side)
    if name in (CHOICE, ACCURACY):
        return Measure(name, 0, 1)
    if name != RATING:
        return Measure(name)
    low, high = structure.scale[side_slots(structure, side)[0]].tolist()
    if side.against:
        return Measure(name, low - high, high - low, is_difference=True)
    return Measure(name, low, high)


@dataclass(frozen=True)
class CellScores:
    """Each participant's score in each cell, and what it rests on. The arrays are participants x cells.

    Attributes
    ----------
    scores : the scores, without the trials that had no response. A cell with nothing to score holds NaN.
    counted, missing, trials : how many trials the score rests on, how many had no response, and how many there were
    """

    scores: np.ndarray
    counted: np.ndarray
    missing: np.ndarray
    trials: np.ndarray

    def proportions(self, keep_missing: bool) -> np.ndarray:
        """Give scores that are proportions. With `keep_missing`, trials with no response join their denominators."""
        if not keep_missing:
            return self.scores
        return ratio(self.scores * self.counted, self.counted + self.missing)


class TrialCells:
    """Some of a sample's trials, sorted into cells.

    Parameters
    ----------
    trials : participants x trials, whether the trial is among them
    cell : the cell of each of those trials, in order, as a number below `count`. By default there is one cell.
    """

    def __init__(self, sample: Sample, trials: np.ndarray, cell: np.ndarray | int = 0, count: int = 1) -> None:
        self.sample = sample
        self.trials = trials
        self.slots = sample.slots[trials]
        self.responses = sample.responses[trials]
        self._shape = (len(sample), count)
        self._index = np.nonzero(trials)[0] * count + cell
        self._sizes = self.total(None)
        self._unanswered = self.total(self.responses < 0)

    def total(self, values: np.ndarray | None) -> np.ndarray:
        """Sum a value for each trial, as participants x cells. With no values, count the trials."""
        return np.bincount(self._index, values, minlength=math.prod(self._shape)).reshape(self._shape)

    def share(self, chosen: np.ndarray, others: np.ndarray) -> CellScores:
        """Score the share of `chosen` responses among those and the `others`. Both have a value for each trial."""
        counted = self.total(chosen + others)
        return CellScores(ratio(self.total(chosen), counted), counted, self._unanswered, self._sizes)

    def accuracy(self, right_answers: np.ndarray) -> CellScores:
        """Score the share of responses that are the trials' `right_answers`."""
        is_answered = self.responses >= 0
        is_right = is_answered & (self.responses == right_answers)
        return self.share(is_right, is_answered & ~is_right)

    def mean(self, values: np.ndarray) -> CellScores:
        """Score the mean of a value for each trial, leaving out any that is NaN."""
        has_value = ~np.isnan(values)
        counted = self.total(has_value)
        return CellScores(
            ratio(self.total(np.nan_to_num(values)), counted), counted, self._sizes - counted, self._sizes
        )

    def median(self, values: np.ndarray) -> CellScores:
        """Score the median of a value for each trial, leaving out any that is NaN."""
        medians = pd.Series(values).groupby(self._index).median().reindex(range(math.prod(self._shape)))
        counted = self.total(~np.isnan(values))
        return CellScores(medians.to_numpy().reshape(self._shape), counted, self._sizes - counted, self._sizes)


def trials_of(sample: Sample, side: ComparisonSide) -> np.ndarray:
    """Mark the trials that one side of a comparison is about, as participants x trials."""
    is_choice, is_against = select(sample.structure, side)
    trials = (is_choice.sum(axis=1) > 0)[sample.slots] & ~sample.watched
    if side.blocks:
        first_block, last_block = side.blocks
        blocks = sample.blocks
        trials &= (first_block <= blocks) & (blocks <= last_block)
    if sample.rated is not None:
        trials &= (sample.rated < 0) | (is_choice | is_against)[sample.slots, sample.rated]
    return trials


def score(cells: TrialCells, side: ComparisonSide) -> CellScores:
    """Score trials on the measure of one side of a comparison. It is an `InputError` if the data lack that measure."""
    structure = cells.sample.structure
    measure = measure_of(structure, side)
    is_choice, is_against = select(structure, side)
    outcome = _outcome_of_trial(cells)
    chosen = is_choice[cells.slots, outcome] & (outcome >= 0)
    others = is_against[cells.slots, outcome] & (outcome >= 0)
    if measure in (CHOICE, ACCURACY):
        return cells.share(chosen, others)
    if measure == RT_MS:
        return cells.median(np.where(chosen, _recorded(cells, RT_MS), np.nan))
    if measure == WEIGHTED_CHOICE:
        return _weighted_choice(cells, side, chosen, others)

    values = _recorded(cells, measure)
    own = cells.mean(np.where(chosen, values, np.nan))
    if measure == CONFIDENCE or not side.against:
        return own
    rival = cells.mean(np.where(others, values, np.nan))
    counted = own.counted + rival.counted
    return CellScores(own.scores - rival.scores, counted, own.trials - counted, own.trials)


def guessing_score(cells: TrialCells, side: ComparisonSide) -> float:
    """Give the score of someone who knows nothing: a guesser's share, or the middle of a rating scale.

    It is NaN for a measure that has no such score.
    """
    measure = measure_on(cells.sample.structure, side)
    if measure.is_proportion:
        choice, against = _chances(cells, side)
        return float(ratio(choice.sum(), choice.sum() + against.sum()))
    if measure.name == RATING:
        return (measure.low + measure.high) / 2
    return 0 if measure.name == WEIGHTED_CHOICE else math.nan


def _outcome_of_trial(cells: TrialCells) -> np.ndarray:
    """Give the outcome that each trial's response is about: the one that was chosen or rated, or else -1."""
    sample = cells.sample
    if sample.rated is None or sample.rating is None:
        return cells.responses
    was_rated = ~np.isnan(sample.rating[cells.trials])
    return np.where(was_rated, sample.rated[cells.trials], cells.responses)


def _recorded(cells: TrialCells, name: str) -> np.ndarray:
    values = getattr(cells.sample, name)
    if values is None or np.isnan(values).all():
        raise InputError(f"The data of {cells.sample.name} hold no {_NOUNS[name]}.")
    return values[cells.trials]


def _chances(cells: TrialCells, side: ComparisonSide) -> tuple[np.ndarray, np.ndarray]:
    """Give each trial's chance that a guess among the outcomes on offer is the side's choice, and is against it."""
    is_choice, is_against = select(cells.sample.structure, side)
    offered = cells.sample.offered[cells.trials]
    options = offered.sum(axis=1)
    choice = (is_choice[cells.slots] & offered).sum(axis=1)
    against = (is_against[cells.slots] & offered).sum(axis=1)
    return choice / options, against / options


def _weighted_choice(cells: TrialCells, side: ComparisonSide, chosen: np.ndarray, others: np.ndarray) -> CellScores:
    """Score the mean confidence, taken as positive for the predicted outcome and as negative for its rival.

    Where one outcome has two rivals, each counts half, and so on. So guessing always scores 0.
    """
    confidence = _recorded(cells, CONFIDENCE)
    if (confidence < 0).any():
        raise InputError("Choices can be weighted only by a confidence that is never below 0.")
    rival_weight = ratio(*_chances(cells, side))
    sign = np.select([chosen, others], [1, -rival_weight], np.nan)
    return cells.mean(sign * confidence)
