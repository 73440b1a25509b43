"""Which typed answers a question accepts, and what it says about the others."""

import re

from ..study.settings.sections import Question, Wording
from .screens import EntryRule, QuestionScreen
from .text_direction import with_ends

LONGEST_NUMBER = 12
LONGEST_TEXT = 500
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def longest_answer(question: Question) -> int:
    """Return how many characters can be typed."""
    return LONGEST_NUMBER if question.range else LONGEST_TEXT


def entry_rule(question: Question, text: Wording) -> EntryRule:
    """Fill in a study's wording for one question."""
    longest = longest_answer(question)
    too_long = text.too_long.replace("{longest}", str(longest))
    if not question.range:
        return EntryRule(longest, text.type_text, too_long, not_a_number="", out_of_range="")
    advice = with_ends(text.type_number, *question.range)
    not_a_number = with_ends(text.not_a_number, *question.range)
    out_of_range = with_ends(text.out_of_range, *question.range)
    return EntryRule(longest, advice, too_long, not_a_number, out_of_range)


def accepted(question: Question, typed: str) -> str:
    """Return what is stored for a typed answer, or "" if it cannot be accepted."""
    if not question.range:
        return typed.strip()
    lowest, highest = question.range
    number = _number(typed, question.range)
    if number is None or not lowest <= number <= highest:
        return ""
    return f"{number:.12g}"


def objection(asked: QuestionScreen, typed: str) -> str:
    """Say why a typed answer cannot be accepted. Return "" if it can be, or if nothing has been typed."""
    question = asked.question
    if len(typed) > asked.rule.longest:
        return asked.rule.too_long
    if not question.range or not typed.strip() or accepted(question, typed):
        return ""
    if _number(typed, question.range) is None:
        return asked.rule.not_a_number
    return asked.rule.out_of_range


def _number(typed: str, ends: tuple[float, float]) -> float | None:
    """Read a number, which may have a decimal comma.

    So "1,500" is refused where the range reaches 1000 or -1000, as it could mean 1500 or 1.5.
    """
    typed = typed.strip()
    if not _NUMBER.fullmatch(typed):
        return None
    if max(map(abs, ends)) >= 1000 and _MAY_BE_THOUSANDS.fullmatch(typed):
        return None
    return float(typed.replace(",", "."))
