"""Learning curves, for every phase that gives feedback.

A response is correct if it is the item's likeliest outcome, whatever the feedback on that trial. So someone who has
learned an 80/20 item perfectly is 100% correct, and matches the feedback on 80% of trials.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import ExclusionRule, Sample
from ...experiment.design.phases import TYPE
from ...experiment.design.slots import NO_OUTCOME
from ..statistics import one_sample
from .base_rates import role_words
from .measures import TrialCells

_ACCURACY_COLUMNS = ["participants", "accuracy", "ci_low", "ci_high", "matches_feedback"]


def learning_trials(sample: Sample) -> np.ndarray:
    """Mark the choices that were followed by feedback, on items that have one likeliest outcome."""
    has_right_answer = sample.structure.best != NO_OUTCOME
    return sample.asks_choice & (sample.feedback >= 0) & has_right_answer[sample.slots]


def accuracy_in(cells: TrialCells, keep_missing: bool) -> np.ndarray:
    """Score the share of choices that were the likeliest outcome, as participants x cells."""
    return cells.accuracy(cells.sample.structure.best[cells.slots]).proportions(keep_missing)


def feedback_matched_in(cells: TrialCells, keep_missing: bool) -> np.ndarray:
    """Score the share of choices that were the trial's own feedback, as participants x cells."""
    return cells.accuracy(cells.sample.structure.feedback[cells.slots]).proportions(keep_missing)


def curve_of_slots(sample: Sample) -> np.ndarray:
    """Name each slot's likeliest outcome: as common or rare where the design has such words, or else by its name."""
    design = sample.design
    names = {outcome: outcome for outcome in design.outcomes}
    words = role_words(sample)
    if words:
        names = dict.fromkeys(design.outcomes, "other")
        for pair in design.pairs:
            names[pair.common] = words.common
            names[pair.rare] = words.rare
    return np.array([*names.values(), ""], object)[sample.structure.best]


def learning_curves(samples: Sequence[Sample], rule: ExclusionRule) -> pd.DataFrame:
    """Compute the mean accuracy in each block, for the items of each likeliest outcome.

    Columns: design, phase, block, outcome, participants, accuracy, ci_low, ci_high, matches_feedback.
    """
    rows = []
    for sample in samples:
        rows += _accuracy_rows(sample, curve_of_slots(sample), rule)
    return pd.DataFrame(rows, columns=["design", "phase", "block", "outcome", *_ACCURACY_COLUMNS])


def learning_by_factor(samples: Sequence[Sample], rule: ExclusionRule) -> pd.DataFrame:
    """Compute the mean accuracy in each block, for each item type and for each level of the items' factors.

    The columns are those of `learning_curves`, with factor and level in place of outcome.
    """
    rows = []
    for sample in samples:
        for factor in (TYPE, *sample.design.factors):
            for design, phase, block, *rest in _accuracy_rows(sample, sample.structure.levels(factor), rule):
                rows.append((design, phase, block, factor, *rest))
    return pd.DataFrame(rows, columns=["design", "phase", "block", "factor", "level", *_ACCURACY_COLUMNS])


def rating_curves(samples: Sequence[Sample]) -> pd.DataFrame:
    """Compute the mean rating of each item type in each block, in the rated phases that give feedback.

    Columns: design, phase, block, item, rated (the outcome asked about), participants, rating, ci_low, ci_high.
    """
    rows = []
    for sample in samples:
        if sample.rating is None:
            continue
        structure = sample.structure
        in_phase_with_feedback = np.isin(structure.phase, structure.phase[structure.feedback >= 0])
        for index, outcome in enumerate(sample.design.outcomes):
            trials = in_phase_with_feedback[sample.slots] & (sample.rated == index)
            points, cells = _points(sample, trials, structure.levels(TYPE))
            for point, ratings in zip(points, cells.mean(sample.rating[trials]).scores.T, strict=True):
                test = one_sample(ratings, 0)
                if test.n:
                    rows.append((sample.name, *point, outcome, test.n, test.mean, test.low, test.high))
    columns = ["design", "phase", "block", "item", "rated", "participants", "rating", "ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=columns)


def _accuracy_rows(sample: Sample, curve_of_slot: np.ndarray, rule: ExclusionRule) -> list[tuple]:
    """List the points of some curves. A slot whose curve is "" belongs to none."""
    keep_missing = rule.missing == "keep"
    trials = learning_trials(sample) & (curve_of_slot != "")[sample.slots]
    points, cells = _points(sample, trials, curve_of_slot)
    accuracies = accuracy_in(cells, keep_missing).T
    matches = feedback_matched_in(cells, keep_missing).T
    rows = []
    for point, accuracy, matched in zip(points, accuracies, matches, strict=True):
        test = one_sample(accuracy, 0)
        if test.n:
            interval = np.clip([test.low, test.high], 0, 1)
            rows.append((sample.name, *point, test.n, test.mean, *interval, np.nanmean(matched)))
    return rows


def _points(sample: Sample, trials: np.ndarray, curve_of_slot: np.ndarray) -> tuple[list[tuple], TrialCells]:
    """Sort trials into the points of a figure, which lets them all be scored in one pass.

    Return each point's phase, block and curve, and the trials with the points as their cells.
    """
    phases = sample.design.phases
    slots = sample.slots[trials]
    blocks = sample.blocks[trials]
    curve_codes, curve_names = pd.factorize(curve_of_slot)
    shape = (len(phases), len(curve_names), int(blocks.max(initial=0)) + 1)
    numbers = np.ravel_multi_index((sample.structure.phase[slots], curve_codes[slots], blocks), shape)
    point_of_trial, point_numbers = pd.factorize(numbers, sort=True)
    points = []
    for phase, curve, block in zip(*np.unravel_index(point_numbers, shape), strict=True):
        points.append((phases[phase].name, int(block), curve_names[curve]))
    return points, TrialCells(sample, trials, point_of_trial, len(points))
