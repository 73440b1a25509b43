"""Draws schedules from a seed: which item comes on each trial, and how tall its bars are."""

import numpy as np

from ..errors import InputError
from .phases import ROUNDING, SampledBlock
from .seeds import stream
from .slots import Slots

MOST_TRIES = 20_000
"""If a sampled block takes more tries than this on average, its `within` is too tight."""
SPARE_BLOCKS = 10
"""The tries of this many more blocks are allowed, so that bad luck at the start is not taken for a tight limit."""
TRIES_AT_ONCE = 2048


def draw_trials(slots: Slots, people: int, seed: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Draw a whole session for each of some participants. Each block is shuffled on its own.

    Returns
    -------
    Each trial's slot (participants x trials), and the heights of its bars (participants x trials x cues) if the
    design has bars.
    """
    phases = [_draw_phase(slots, index, people, seed) for index in range(len(slots.design.phases))]
    trials = np.hstack(phases)
    heights = slots.design.display.draw(slots.fixed_heights, slots.present, trials, seed)
    return trials, heights


def _draw_phase(slots: Slots, index: int, people: int, seed: int) -> np.ndarray:
    phase = slots.design.phases[index]
    members = slots.in_phase(index)
    rng = stream(seed, "order", index)
    if phase.draw:
        counts = _sample_counts(slots, members, phase.draw, people * phase.blocks, rng)
        in_order = np.repeat(np.tile(members, len(counts)), counts.ravel())
        blocks = in_order.reshape(people, phase.blocks, -1)
    else:
        one_block = np.repeat(members, slots.count[members])
        blocks = np.tile(one_block, (people, phase.blocks, 1))
    return rng.permuted(blocks, axis=2).reshape(people, -1)


def _sample_counts(
    slots: Slots, members: np.ndarray, block: SampledBlock, blocks: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw how often each of a phase's slots comes in each block, by rejection sampling. Returns blocks x slots."""
    weights = slots.count[members] / slots.count[members].sum()
    intended = _rates(slots, members, weights[None])
    tolerance = (block.within or 1) + ROUNDING
    accepted = []
    found = 0
    tried = 0
    while found < blocks:
        if tried > MOST_TRIES * (found + SPARE_BLOCKS):
            raise InputError(f"Design {slots.design.name}: almost no draw is within {block.within}. Allow more.")
        counts = rng.multinomial(block.trials, weights, TRIES_AT_ONCE)
        largest_error = abs(_rates(slots, members, counts) - intended).max(axis=1)
        near_enough = counts[largest_error <= tolerance]
        accepted.append(near_enough)
        found += len(near_enough)
        tried += TRIES_AT_ONCE
    return np.concatenate(accepted)[:blocks]


def _rates(slots: Slots, members: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each row of `counts`, return each outcome's rate, and then each cue's rate given each outcome."""
    feedback = slots.feedback[members]
    has_outcome = (feedback[:, None] == np.unique(feedback)).astype(float)
    has_outcome_and_cue = has_outcome[:, :, None] * slots.present[members, None, :]
    outcome_counts = counts @ has_outcome
    joint_counts = counts @ has_outcome_and_cue.reshape(len(members), -1)
    outcome_rates = outcome_counts / outcome_counts.sum(axis=1, keepdims=True)
    divisors = outcome_counts.repeat(len(slots.design.cues), axis=1).clip(min=ROUNDING)  # an outcome may never come
    return np.hstack([outcome_rates, joint_counts / divisors])
