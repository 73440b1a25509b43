"""Attention of limited capacity: each cue's gain over the P-norm of all the gains."""

from typing import NamedTuple

import numpy as np

from ..core.trial import Array, Feedback


class Attention(NamedTuple):
    """With G the P-norm: `share` is a = gain / G, `slope` is a ** (P - 1), and `per_gain` is 1 / G."""

    share: Array
    slope: Array
    per_gain: Array


def normalise(gain: Array, capacity: Array) -> Array:
    """Gains over their P-norm, with P the capacity. Gains that are all zero give no attention."""
    ratio = gain * _per_largest(gain)
    total = np.where(ratio > 0, ratio**capacity, 0).sum()
    return ratio * np.maximum(total, 1) ** (-1 / capacity)


def attend(gain: Array, capacity: Array) -> Attention:
    """`normalise` for a capacity of 1 or more, with what `gain_gradient` needs from the same powers."""
    scale = _per_largest(gain)
    ratio = gain * scale
    raised = ratio ** (capacity - 1)
    total = np.maximum(raised @ ratio, 1)
    shrink = total ** (-1 / capacity)
    return Attention(ratio * shrink, raised * (1 / (total * shrink)), scale * shrink)


def gain_gradient(attention: Attention, weight: Array, trial: Feedback) -> Array:
    """How fast the error falls as each gain grows (Kruschke, 2001, Equation 7)."""
    output = (attention.share * trial.cues) @ weight
    error = trial.error(output)
    return (trial.cues * (weight @ error) - attention.slope * (error @ output)) * attention.per_gain


def _per_largest(gain: Array) -> Array:
    """Gains are divided by their largest, or their powers would overflow and underflow."""
    largest = gain.max()
    return np.where(largest > 1e-300, 1 / largest, 0)
