"""Checking that the outcomes which a design calls common and rare really were so in the trials."""

import numpy as np

from ...experiment import Sample
from ...experiment.design.schema import BASE_RATE_ROLES, OutcomePair
from ...experiment.design.structure import Structure
from .scores import side_of_roles, taught_trials

MORE_OFTEN = 1.2
"""The common outcome must come at least this many times as often as the rare one."""

Frequencies = dict[str, tuple[float, float]]
"""For each item, how often training gave its common outcome, and how often its rare one."""


def showings(sample: Sample) -> np.ndarray:
    """Count how often each slot gave its feedback, on average over people.

    If no training was logged, the design's counts stand in.
    """
    taught = taught_trials(sample)
    if not taught.any():
        return sample.structure.showings()
    return np.bincount(sample.slots[taught], minlength=len(sample.structure.phase)) / len(sample)


def contradictions(structure: Structure, shown: np.ndarray) -> Frequencies:
    """Find the items whose "common" outcome was not clearly the more frequent, given each slot's `showings`.

    A design with its own words for the two roles makes no claim about frequency, so it has none.
    """
    if structure.design.roles != BASE_RATE_ROLES:
        return {}
    gives_feedback = structure.is_training & (structure.feedback >= 0)
    taught = np.where(gives_feedback, shown, 0)
    frequencies = _conflict_frequencies(structure, taught) or _pair_frequencies(structure, taught)
    return {item: (common, rare) for item, (common, rare) in frequencies.items() if common < MORE_OFTEN * rare}


def role_words(sample: Sample) -> OutcomePair | None:
    """Give the words for the two roles, or None if the design has no pairs or the trials contradict its words."""
    if not sample.design.pairs or contradictions(sample.structure, showings(sample)):
        return None
    return sample.design.roles


def _conflict_frequencies(structure: Structure, taught: np.ndarray) -> Frequencies:
    """Count how often each conflict item's cues had been taught with its common side, and with its rare side.

    The cues count, and not the outcomes. In blocking, one outcome is more frequent, but the two cues are not.
    """
    frequencies = {}
    for item_type in structure.of_kind("conflict"):
        counts = []
        for test_slot in np.flatnonzero(structure.type == item_type):
            comes_earlier = structure.phase < structure.phase[test_slot]
            shares_a_cue = (structure.present & structure.present[test_slot]).any(axis=1)
            role_of_feedback = structure.role[test_slot, structure.feedback]
            side_of_feedback = side_of_roles(structure, item_type)[role_of_feedback]
            counts.append(np.where(comes_earlier & shares_a_cue, taught, 0) @ side_of_feedback)
        if np.any(counts):  # a test before training has no frequencies yet
            frequencies[structure.type_names[item_type]] = tuple(np.mean(counts, axis=0))
    return frequencies


def _pair_frequencies(structure: Structure, taught: np.ndarray) -> Frequencies:
    """Count how often the two outcomes of each pair were taught, for a design that has no conflict item."""
    outcomes = structure.design.outcomes
    counts = np.bincount(structure.feedback.clip(min=0), weights=taught, minlength=len(outcomes))
    totals = dict(zip(outcomes, counts, strict=True))
    frequencies = {}
    for pair in structure.design.pairs:
        frequencies[f"{pair.common} and {pair.rare}"] = (totals[pair.common], totals[pair.rare])
    return frequencies
