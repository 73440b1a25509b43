"""Whose trials a result rests on. Results and saved jobs store this, so that an erasure can find them."""

from ..files import short_digest
from ..trials.dataset import Dataset
from ..trials.exclusion import normalised_id
from .runs.changes import Subject


def people_in(data: Dataset) -> tuple[str, ...]:
    """List a key for each participant in the data."""
    if data.origins:
        return tuple(data.origins[participant] for participant in data.participants)
    if data.kinds == {"simulated"}:  # They were simulated in Python, so they are in no study.
        return ()
    return tuple(map(key_by_id, data.participants))


def person_key(subject: Subject) -> str:
    """Make the key of someone in a stored run or table. It gives no ID away."""
    return short_digest(f"{subject.key}/{subject.id_in_table}".encode())


def key_by_id(participant: str) -> str:
    """Make the key of someone in a table that has no record, of whom nothing is known but the ID."""
    return person_key(Subject("", normalised_id(participant)))
