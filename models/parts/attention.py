"""Attention of limited capacity: each cue's gain over the P-norm of all the gains."""

from typing import NamedTuple

import numpy as np

from ..core.trial import Array, Feedback

_LEAST_GAIN = 1e-300
"""Gains that are all below this count as zero, since dividing by them could overflow."""


class Attention(NamedTuple):
    """With G the P-norm: `share` is a = gain / G, `slope` is a ** (P - 1), and `per_gain` is 1 / G."""

    share: Array
    slope: Array
    per_gain: Array


def normalise(gain: Array, capacity: Array) -> Array:
    """Divide the gains by their P-norm, with P the capacity. Gains that are all zero give no attention."""
    ratio = gain * _per_largest(gain)
    total = np.where(ratio > 0, ratio**capacity, 0).sum()
    return ratio * np.maximum(total, 1) ** (-1 / capacity)


def attend(gain: Array, capacity: Array) -> Attention:
    """Do as `normalise` for a capacity of 1 or more, and give what `gain_gradient` needs from the same powers."""
    scale = _per_largest(gain)
    ratio = gain * scale
    raised = ratio ** (capacity - 1)
    total = np.maximum(raised @ ratio, 1)
    shrink = total ** (-1 / capacity)
    return Attention(ratio * shrink, raised * (1 / (total * shrink)), scale * shrink)


def gain_gradient(attention: Attention, weight: Array, trial: Feedback) -> Array:
    """Give how fast the error falls as each gain grows (Kruschke, 2001, Equation 7)."""
    output = (attention.share * trial.cues) @ weight
    error = trial.error(output)
    return (trial.cues * (weight @ error) - attention.slope * (error @ output)) * attention.per_gain


def _per_largest(gain: Array) -> Array:
    """Give one over the largest gain. Gains are scaled by it, or their powers would overflow and underflow."""
    largest = gain.max()
    return np.where(largest > _LEAST_GAIN, 1 / largest, 0)
