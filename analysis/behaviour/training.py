"""The statistics of training: how accurate people were, whether they learned, and whether conditions differed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ...experiment import Sample
from ..statistics import one_sample, two_sample
from .base_rates import role_words
from .inference import HypothesisTest, tests_table, with_conditions
from .learning import accuracy_in, curve_of_slots, feedback_matched_in, learning_trials
from .measures import TrialCells

TRAINING = "training"
"""The family of the tests of training."""
ABOVE_CHANCE = "last block against chance"
IMPROVEMENT = "last block minus first"
BETWEEN_CONDITIONS = "whole phase, between conditions"


@dataclass(frozen=True)
class PhaseAccuracy:
    """The proportion correct in one condition's phase of training. Each array has a value for each participant.

    Attributes
    ----------
    first_block, last_block : in the participant's own first and last block
    matches_feedback : the share of choices that were the trial's own feedback, and not the likeliest outcome
    blocks : how many blocks the participant had
    by_role : on the items of the common and of the rare outcomes, by the design's words. It is empty without those.
    """

    condition: str
    phase: str
    chance: float
    overall: np.ndarray
    first_block: np.ndarray
    last_block: np.ndarray
    matches_feedback: np.ndarray
    blocks: np.ndarray
    by_role: dict[str, np.ndarray]


def phase_accuracies(samples: Sequence[Sample], keep_missing: bool) -> list[PhaseAccuracy]:
    """Score each phase of training in which people made choices and had feedback."""
    found = []
    for sample in samples:
        scored = learning_trials(sample)
        phases = sample.phases
        for index, phase in enumerate(sample.design.phases):
            trials = scored & (phases == index)
            if not phase.is_test and (sample.responses[trials] >= 0).any():
                found.append(_phase_accuracy(sample, phase.name, trials, keep_missing))
    return found


def _phase_accuracy(sample: Sample, phase: str, trials: np.ndarray, keep_missing: bool) -> PhaseAccuracy:
    def accuracy_on(some: np.ndarray) -> np.ndarray:
        return accuracy_in(TrialCells(sample, trials & some), keep_missing).ravel()

    blocks = sample.blocks
    last = blocks.max(axis=1, where=trials, initial=0)
    first = blocks.min(axis=1, where=trials, initial=last.max())
    by_role = {}
    words = role_words(sample)
    if words:
        for role in (words.common, words.rare):
            by_role[role] = accuracy_on((curve_of_slots(sample) == role)[sample.slots])
    whole_phase = TrialCells(sample, trials)
    last_block = trials & (blocks == last[:, None])
    return PhaseAccuracy(
        condition=sample.name,
        phase=phase,
        chance=float(np.mean(1 / sample.offered[last_block].sum(axis=1))),
        overall=accuracy_in(whole_phase, keep_missing).ravel(),
        first_block=accuracy_on(blocks == first[:, None]),
        last_block=accuracy_on(last_block),
        matches_feedback=feedback_matched_in(whole_phase, keep_missing).ravel(),
        blocks=np.where(trials.any(axis=1), last - first + 1, np.nan),
        by_role=by_role,
    )


def training_table(phases: Sequence[PhaseAccuracy]) -> pd.DataFrame:
    """Sum up each condition's phases of training.

    Columns: design, phase, participants, chance, and the mean and the standard deviation (such as accuracy_sd) of
    accuracy, first_block, last_block, matches_feedback and blocks.
    """
    rows = []
    for phase in phases:
        participants = np.isfinite(phase.overall).sum()
        row = {"design": phase.condition, "phase": phase.phase, "participants": participants, "chance": phase.chance}
        measures = {
            "accuracy": phase.overall,
            "first_block": phase.first_block,
            "last_block": phase.last_block,
            "matches_feedback": phase.matches_feedback,
            "blocks": phase.blocks,
        }
        for name, scores in measures.items():
            summary = one_sample(scores, 0)
            row[name] = summary.mean
            row[f"{name}_sd"] = summary.sd
        rows.append(row)
    return pd.DataFrame(rows)


def training_tests(phases: Sequence[PhaseAccuracy]) -> pd.DataFrame:
    """Test whether people learned in each phase, and whether conditions that share a phase differed in it.

    The columns are phase, test, those of `tests_table` with estimate, and first_condition and second_condition.
    """
    tests = []
    phase_names = []
    for phase in phases:
        own_tests = _within_condition(phase)
        tests += own_tests
        phase_names += [phase.phase] * len(own_tests)
    for first, second in combinations(phases, 2):
        if first.phase == second.phase:
            between = (first.condition, second.condition)
            test = two_sample(first.overall, second.overall)
            tests.append(HypothesisTest(" vs ".join(between), BETWEEN_CONDITIONS, TRAINING, test, between=between))
            phase_names.append(first.phase)
    table = with_conditions(tests_table(tests, "estimate"), tests).rename(columns={"item": "test"})
    table.insert(1, "phase", phase_names)
    is_proportion = table["test"] == ABOVE_CHANCE
    for end in ("ci_low", "ci_high"):
        table[end] = table[end].mask(is_proportion, table[end].clip(0, 1))
    return table


def _within_condition(phase: PhaseAccuracy) -> list[HypothesisTest]:
    above_chance = one_sample(phase.last_block, phase.chance)
    tests = [HypothesisTest(phase.condition, ABOVE_CHANCE, TRAINING, above_chance, phase.chance)]
    differences = {}
    if np.nanmax(phase.blocks) > 1:
        differences[IMPROVEMENT] = phase.last_block - phase.first_block
    if phase.by_role:
        common, rare = phase.by_role.values()
        differences[" minus ".join(phase.by_role)] = common - rare
    for name, difference in differences.items():
        if np.isfinite(difference).any():
            tests.append(HypothesisTest(phase.condition, name, TRAINING, one_sample(difference, 0)))
    return tests
