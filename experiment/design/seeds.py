"""Gives each purpose its own stream of random numbers, so that drawing more for one never changes another."""

import hashlib

import numpy as np

SEPARATOR = "\x1f"
"""A control character that no label holds, so that the labels ("a", "b") differ from ("ab",)."""
SEED_BYTES = 6


def derive_seed(seed: int, *labels: object) -> int:
    """Make the seed for the purpose that `labels` name. It is the same on every computer."""
    text = SEPARATOR.join(str(part) for part in (seed, *labels))
    digest = hashlib.sha256(text.encode()).digest()
    return int.from_bytes(digest[:SEED_BYTES])


def stream(seed: int, *labels: object) -> np.random.Generator:
    """Make the random number generator for the purpose that `labels` name."""
    return np.random.default_rng(derive_seed(seed, *labels))
