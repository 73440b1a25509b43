"""The one exception that stands for a user's mistake, and help for wording it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can put right. The message says what, and how."""


@contextmanager
def noting(problems: list[str]) -> Iterator[None]:
    """Turn an `InputError` into one more of the `problems`, and go on."""
    try:
        yield
    except InputError as error:
        problems.append(str(error))


def as_keyword(name: str, value: object = None) -> str:
    """Spell an argument as it is typed in Python, such as ``accuracy_on="test"``."""
    if value is None:
        return name
    typed = repr(value).replace("'", '"')
    return f"{name}={typed}"


SPELLING: ContextVar[Callable[[str, object], str]] = ContextVar("spelling", default=as_keyword)
"""How messages spell an argument. The `ibre` command puts its own function here, which spells flags."""


def argument(name: str, value: object = None) -> str:
    """Name an argument in a message, in the way that the reader would type it.

    `name` is the argument's name in Python. Call this when the message is made, and never at import.

    Examples
    --------
    >>> argument("accuracy_on", "test")  # the command shows --accuracy-on test
    'accuracy_on="test"'
    """
    return SPELLING.get()(name, value)


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Make the error for a name that is not among the known ones."""
    known = list(known)
    near = get_close_matches(name, known, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")


def proportion_advice(given: object) -> str:
    """Say what to give in place of something that is not a proportion. A percentage is the usual mistake.

    Examples
    --------
    >>> proportion_advice(60)
    'give a proportion from 0 to 1. For 60%, give 0.6'
    """
    advice = "give a proportion from 0 to 1"
    with suppress(ValueError):
        percent = float(str(given).removesuffix("%"))
        if 1 < percent <= 100:
            return f"{advice}. For {percent:g}%, give {percent / 100:g}"
    return f"{advice}, such as 0.75"
