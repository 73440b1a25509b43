"""Which typed answers a question accepts."""

import re

from ..study.settings.sections import Question

LONGEST_NUMBER = 12
LONGEST_TEXT = 100
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def longest_answer(question: Question) -> int:
    """Return how many characters can be typed."""
    return LONGEST_NUMBER if question.range else LONGEST_TEXT


def accepted(question: Question, typed: str) -> str:
    """Return what is stored for a typed answer, or "" if it cannot be accepted.

    A number may have a decimal comma. So "1,500" is refused where the range reaches 1000, as it could mean 1500
    or 1.5.
    """
    if not question.range:
        return typed.strip()
    lowest, highest = question.range
    if highest >= 1000 and _MAY_BE_THOUSANDS.fullmatch(typed):
        return ""
    try:
        number = float(typed.replace(",", "."))
    except ValueError:
        return ""
    return f"{number:.12g}" if lowest <= number <= highest else ""
