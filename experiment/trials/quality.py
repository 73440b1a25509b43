"""Signs that trials do not mean what they seem to: people who guess, swapped codes, heights in another unit."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .sample import Sample

FASTEST_MS = 200
"""Nobody sees the cues and chooses in less."""
FEWEST_TRIALS = 40
"""With fewer scored trials, chance cannot be told from slow learning."""


class Concern(NamedTuple):
    """`key` is ``at chance`` or ``too fast``, and `text` completes a sentence that starts with the ID."""

    participant: str
    key: str
    text: str


def concerns(sample: Sample) -> list[Concern]:
    """People who may not have done the task. Nobody is excluded for this alone."""
    found = []
    trials, right = _confusions(sample)
    accuracy, chance, error = _balanced(trials.sum(axis=2), right, _chance(sample, trials))
    for person in np.flatnonzero((trials.sum(axis=(1, 2)) >= FEWEST_TRIALS) & (accuracy < chance + 1.645 * error)):
        text = f"was not reliably above chance on trained items ({accuracy[person]:.0%}, against {chance[person]:.0%})"
        found.append(Concern(str(sample.participants[person]), "at chance", text))
    if sample.rt_ms is not None:
        timed = (sample.responses >= 0) & ~np.isnan(sample.rt_ms)
        fast = (timed & (sample.rt_ms < FASTEST_MS)).sum(axis=1) / timed.sum(axis=1).clip(min=1)
        for person in np.flatnonzero(fast > 0.25):
            text = f"was too fast to have seen the cues: {fast[person]:.0%} of responses took under {FASTEST_MS} ms"
            found.append(Concern(str(sample.participants[person]), "too fast", text))
    return found


def check_codes(sample: Sample) -> None:
    """Refuse responses that look mislabelled: half the people far below chance, overall or between two outcomes."""
    trials, right = _confusions(sample)
    views = {"trained items": (trials.sum(axis=2), right, _chance(sample, trials))}
    for pair in map(list, combinations(range(len(sample.design.outcomes)), 2)):
        names = " and ".join(sample.design.outcomes[each] for each in pair)
        views[f"telling {names} apart"] = (trials[:, pair][:, :, pair].sum(axis=2), right[:, pair], np.array(0.5))
    for name, view in views.items():
        accuracy, chance, error = _balanced(*view)
        judged = (view[0] > 0).sum(axis=1) >= 2
        below = judged & (accuracy < 0.75 * chance)
        if 2 * below.sum() >= len(sample) > 0 and (chance - accuracy)[below].sum() > 5 * np.hypot.reduce(error[below]):
            raise InputError(
                f"In {sample.name}, {below.sum()} of {len(sample)} participants are far below chance on {name}: "
                f"{accuracy[below].mean():.0%} correct, where guessing gives {chance[below].mean():.0%}. The codes of "
                "the responses, cues or outcomes look reversed or swapped. Check them, for each person."
            )


def check_heights(sample: Sample) -> None:
    """Refuse heights that are less than half, or more than twice, what the design says."""
    if sample.heights is None:
        return
    structure = sample.structure
    planned = sample.design.display.typical_values(structure.fixed_heights, structure.present) * structure.present
    logged = np.einsum("ptc,ptc->p", sample.heights, structure.present[sample.slots])
    expected = planned.sum(axis=1)[sample.slots].sum(axis=1)
    for person in np.flatnonzero((logged < expected / 2) | (logged > expected * 2)):
        raise InputError(
            f"The tall bars of participant {sample.participants[person]} are {logged[person] / expected[person]:.2g} "
            f"times as high as {sample.design.name} says. Give heights in millimetres (mm), not in centimetres or "
            "pixels, or correct the design."
        )


def _confusions(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Counts over trained items: people x right answers x responses, and the right ones as people x answers."""
    best, size = sample.structure.best[sample.slots], len(sample.design.outcomes)
    person, trial = np.nonzero((best >= 0) & (sample.responses >= 0))
    cells = (person * size + best[person, trial]) * size + sample.responses[person, trial]
    counts = np.bincount(cells, minlength=len(sample) * size * size).reshape(len(sample), size, size)
    return counts, counts.diagonal(axis1=1, axis2=2)


def _chance(sample: Sample, trials: np.ndarray) -> np.ndarray:
    """For each outcome, the chance of guessing it where it is the right answer."""
    structure = sample.structure
    scored, size = structure.best >= 0, trials.shape[1]
    shown = structure.showings()[scored]
    guessed = np.bincount(structure.best[scored], shown / structure.offered[scored].sum(axis=1), size)
    return guessed / np.bincount(structure.best[scored], shown, size).clip(min=1e-9)


def _balanced(trials: np.ndarray, right: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each person's accuracy, its chance level and its standard error under guessing.

    Outcomes weigh the same, so that always giving the common answer scores no better than guessing.
    """
    weight, trials = (trials > 0) / (trials > 0).sum(axis=1, keepdims=True).clip(min=1), trials.clip(min=1)
    variance = (weight**2 * chance * (1 - chance) / trials).sum(axis=1)
    return (weight * right / trials).sum(axis=1), (weight * chance).sum(axis=1), np.sqrt(variance)
