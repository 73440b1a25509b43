"""The one exception that stands for a user's mistake, and help for wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can put right. The message says what, and how."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    known = list(known)
    near = get_close_matches(name, known, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")
