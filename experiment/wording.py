"""Counts and lists as a message or a report words them."""

from collections.abc import Sequence


def count_of(number: int, noun: str) -> str:
    """Spell a count with its noun, as in "1 row" or "1,200 rows"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(names: Sequence[str], most: int = 5) -> str:
    """List the first names, and count the rest."""
    listed = ", ".join(names[:most])
    if len(names) > most:
        listed += f" and {len(names) - most:,} more"
    return listed
