"""Whether the outcomes that a design calls common and rare were so in the trials."""

import numpy as np

from ...experiment import Sample
from ...experiment.design.schema import BASE_RATE_ROLES, Pair
from ...experiment.design.structure import Structure

MORE_OFTEN = 1.2
"""Common must come at least this many times as often as rare."""


def showings(sample: Sample) -> np.ndarray:
    """How often each slot gave its feedback, on average over people. The design's, if no training was logged."""
    structure = sample.structure
    taught = structure.is_training[sample.slots] & (sample.feedback >= 0)
    if not taught.any():
        return structure.showings()
    return np.bincount(sample.slots[taught], minlength=len(structure.phase)) / len(sample)


def frequencies(structure: Structure, shown: np.ndarray) -> dict[str, tuple[float, float]]:
    """For each conflict item, how often its cues had been taught with its common and with its rare side.

    The cues count, not the outcomes: in blocking, one outcome is more frequent, but the two cues are not. A design
    with no conflict item gives its pairs' outcomes instead.
    """
    shown, found = shown * structure.is_training * (structure.feedback >= 0), {}
    for kind in structure.of_kind("conflict"):
        counts = []
        for slot in np.flatnonzero(structure.type == kind):
            earlier = (structure.phase < structure.phase[slot]) & (structure.present & structure.present[slot]).any(1)
            sides = np.pad(structure.sides()[kind], ((0, 1), (0, 0)))[structure.role[slot, structure.feedback]]
            counts.append((shown * earlier) @ sides)
        if np.any(counts):  # a test before training has no frequencies yet
            found[structure.type_names[kind]] = tuple(np.mean(counts, axis=0))
    outcomes = structure.design.outcomes
    totals = dict(zip(outcomes, np.bincount(structure.feedback.clip(0), shown, len(outcomes)), strict=True))
    return found or {f"{a.common} and {a.rare}": (totals[a.common], totals[a.rare]) for a in structure.design.pairs}


def unsupported(structure: Structure, shown: np.ndarray) -> dict[str, tuple[float, float]]:
    """Those of `frequencies` that go against the words common and rare, where the design uses these words."""
    if structure.design.roles != BASE_RATE_ROLES:
        return {}
    return {item: both for item, both in frequencies(structure, shown).items() if both[0] < MORE_OFTEN * both[1]}


def role_words(sample: Sample) -> Pair | None:
    """What to call the two roles. None if the design has no pairs, or the trials go against its words."""
    return sample.design.roles if sample.design.pairs and not unsupported(sample.structure, showings(sample)) else None
