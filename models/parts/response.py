"""From evidence to choice."""

import numpy as np

from ..core.trial import Array


def odds(evidence: Array) -> Array:
    """Apply the exponential choice rule: give odds in proportion to exp(evidence), without overflow."""
    return np.exp(evidence - evidence.max())
