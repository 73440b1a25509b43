"""Lapses: trials on which a person guesses, whatever they have learned."""

from typing import Any


def with_lapses(probability: Any, guess: Any, lapse: Any) -> Any:
    """Mix a model's `probability` with the probability of a `guess`, which is made on a share `lapse` of trials.

    It is plain arithmetic, so it takes numbers, arrays and the compiler's symbols alike.
    """
    return (1 - lapse) * probability + lapse * guess
