"""Whose trials a result rests on."""

from ..trials.dataset import Dataset


def people_in(data: Dataset) -> tuple[str, ...]:
    """List a key for each participant in the data. Results store these, so that an erasure can find them."""
    return tuple(data.participants)
