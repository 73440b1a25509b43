"""Checks of data quality: participants who guess or rush, swapped codes, and heights in another unit.

Accuracy here is balanced accuracy on trained items: the mean, over the outcomes, of the proportion correct on the
trials where that outcome is the right answer. So always giving the common answer scores no better than guessing.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .sample import Sample

FEWEST_TRIALS = 40
"""With fewer scored trials, chance cannot be told from slow learning."""
CRITICAL_Z = 1.645
"""Accuracy is reliably above chance if it passes a one-tailed z test at the 5% level."""

FASTEST_MS = 200
"""Nobody sees the cues and chooses in less. A faster response is an anticipation."""
MOST_ANTICIPATIONS = 0.25
"""The share of a participant's responses that may be anticipations before that is pointed out."""

FAR_BELOW_CHANCE = 0.75
"""Accuracy is far below chance if it is under this fraction of the chance level."""
SWAPPED_CODES_Z = 5
"""Swapped codes stop an analysis, so the shortfall must be this many standard errors, which luck does not give."""

HEIGHT_TOLERANCE = 2
"""The factor by which logged heights may differ from the design's, either way."""


class Concern(NamedTuple):
    """A doubt about one participant.

    `key` is ``at chance`` or ``too fast``, and `text` completes a sentence that starts with the ID.
    """

    participant: str
    key: str
    text: str


@dataclass(frozen=True)
class BalancedAccuracy:
    """Balanced accuracy beside what guessing would give. Each array has a value for each participant.

    Attributes
    ----------
    observed : the balanced accuracy
    chance : its expected value under guessing
    standard_error : its binomial standard error under guessing
    outcomes_scored : how many outcomes it is the mean of. One that was never the right answer does not count.
    """

    observed: np.ndarray
    chance: np.ndarray
    standard_error: np.ndarray
    outcomes_scored: np.ndarray

    @classmethod
    def from_confusion_matrices(cls, matrices: np.ndarray, chance: np.ndarray | float) -> "BalancedAccuracy":
        """Score participants x right answers x responses. `chance` is that of guessing each right answer."""
        trials = matrices.sum(axis=2)
        hits = matrices.diagonal(axis1=1, axis2=2)
        is_scored = trials > 0
        outcomes_scored = is_scored.sum(axis=1)
        weights = is_scored / outcomes_scored.clip(min=1)[:, None]
        trials = trials.clip(min=1)  # an outcome with no trials has no weight, so this only avoids 0 / 0
        variance = (weights**2 * chance * (1 - chance) / trials).sum(axis=1)
        return cls(
            observed=(weights * hits / trials).sum(axis=1),
            chance=(weights * chance).sum(axis=1),
            standard_error=np.sqrt(variance),
            outcomes_scored=outcomes_scored,
        )


def concerns(sample: Sample) -> list[Concern]:
    """Find the participants who may not have done the task. Nobody is excluded for this alone."""
    return _at_chance(sample) + _too_fast(sample)


def check_codes(sample: Sample) -> None:
    """Refuse responses that look mislabelled.

    They do if at least half of the participants are far below chance, either overall or between two outcomes.
    """
    matrices = _confusion_matrices(sample)
    overall = BalancedAccuracy.from_confusion_matrices(matrices, _chance_levels(sample))
    _check_not_below_chance(sample, overall, "trained items")

    outcomes = sample.design.outcomes
    for first, second in combinations(range(len(outcomes)), 2):
        pair = [first, second]
        within_pair = BalancedAccuracy.from_confusion_matrices(matrices[:, pair][:, :, pair], chance=0.5)
        _check_not_below_chance(sample, within_pair, f"telling {outcomes[first]} and {outcomes[second]} apart")


def check_heights(sample: Sample) -> None:
    """Refuse a participant whose tall bars are less than half, or more than twice, as high as the design says."""
    if sample.heights is None:
        return
    structure = sample.structure
    is_tall = structure.present
    typical_heights = sample.design.display.typical_values(structure.fixed_heights, is_tall)
    expected_by_slot = (typical_heights * is_tall).sum(axis=1)
    # Both are the total height of a participant's tall bars, over all trials and cues.
    expected = expected_by_slot[sample.slots].sum(axis=1)
    logged = np.einsum("ptc,ptc->p", sample.heights, is_tall[sample.slots])

    implausible = (logged < expected / HEIGHT_TOLERANCE) | (logged > expected * HEIGHT_TOLERANCE)
    if implausible.any():
        person = implausible.argmax()
        raise InputError(
            f"The tall bars of participant {sample.participants[person]} are {logged[person] / expected[person]:.2g} "
            f"times as high as {sample.design.name} says. Give heights in millimetres (mm), not in centimetres or "
            "pixels, or correct the design."
        )


def _at_chance(sample: Sample) -> list[Concern]:
    matrices = _confusion_matrices(sample)
    accuracy = BalancedAccuracy.from_confusion_matrices(matrices, _chance_levels(sample))
    enough_trials = matrices.sum(axis=(1, 2)) >= FEWEST_TRIALS
    not_above_chance = accuracy.observed < accuracy.chance + CRITICAL_Z * accuracy.standard_error
    found = []
    for person in np.flatnonzero(enough_trials & not_above_chance):
        figures = f"{accuracy.observed[person]:.0%}, against {accuracy.chance[person]:.0%}"
        text = f"was not reliably above chance on trained items ({figures})"
        found.append(Concern(str(sample.participants[person]), "at chance", text))
    return found


def _too_fast(sample: Sample) -> list[Concern]:
    if sample.rt_ms is None:
        return []
    is_timed = sample.has_response & ~np.isnan(sample.rt_ms)
    is_anticipation = is_timed & (sample.rt_ms < FASTEST_MS)
    shares = is_anticipation.sum(axis=1) / is_timed.sum(axis=1).clip(min=1)
    found = []
    for person in np.flatnonzero(shares > MOST_ANTICIPATIONS):
        text = f"was too fast to have seen the cues: {shares[person]:.0%} of responses took under {FASTEST_MS} ms"
        found.append(Concern(str(sample.participants[person]), "too fast", text))
    return found


def _check_not_below_chance(sample: Sample, accuracy: BalancedAccuracy, scored_on: str) -> None:
    """Refuse a sample in which at least half are far below chance, and together are so beyond doubt."""
    far_below = (accuracy.outcomes_scored >= 2) & (accuracy.observed < FAR_BELOW_CHANCE * accuracy.chance)
    if not far_below.any() or far_below.sum() < len(sample) / 2:
        return
    shortfall = (accuracy.chance - accuracy.observed)[far_below].sum()
    standard_error = np.hypot.reduce(accuracy.standard_error[far_below])  # of a sum of independent scores
    if shortfall > SWAPPED_CODES_Z * standard_error:
        observed = accuracy.observed[far_below].mean()
        chance = accuracy.chance[far_below].mean()
        raise InputError(
            f"In {sample.name}, {far_below.sum()} of {len(sample)} participants are far below chance on {scored_on}: "
            f"{observed:.0%} correct, where guessing gives {chance:.0%}. The codes of "
            "the responses, cues or outcomes look reversed or swapped. Check them, for each person."
        )


def _confusion_matrices(sample: Sample) -> np.ndarray:
    """Count the responses to trained items, as participants x right answers x responses."""
    right_answers = sample.structure.best[sample.slots]
    person, trial = np.nonzero((right_answers >= 0) & (sample.responses >= 0))
    outcomes = len(sample.design.outcomes)
    shape = (len(sample), outcomes, outcomes)
    cells = np.ravel_multi_index((person, right_answers[person, trial], sample.responses[person, trial]), shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def _chance_levels(sample: Sample) -> np.ndarray:
    """Find the chance of guessing each outcome, on average over the trials where it is the right answer."""
    structure = sample.structure
    outcomes = len(sample.design.outcomes)
    is_scored = structure.best >= 0
    right_answers = structure.best[is_scored]
    showings = structure.showings()[is_scored]
    choices = structure.offered[is_scored].sum(axis=1)
    lucky_guesses = np.bincount(right_answers, showings / choices, minlength=outcomes)
    trials = np.bincount(right_answers, showings, minlength=outcomes)
    return np.divide(lucky_guesses, trials, out=np.zeros(outcomes), where=trials > 0)
