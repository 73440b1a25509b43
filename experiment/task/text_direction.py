"""Which way a study's text runs. Hebrew and Arabic run from right to left, even where a line begins in Latin letters.

Software usually takes the direction from a line's first letter. That swaps the keys in a Hebrew "F for this, J for
that", so here the direction belongs to the study.
"""

import re
import unicodedata
from collections.abc import Iterator

from ..study.settings.run_settings import Settings

RIGHT_TO_LEFT_MARK = "\u200f"
LEFT_TO_RIGHT_MARK = "\u200e"
"""Unicode's invisible letters, which have a direction and nothing else."""
_PLACEHOLDER = re.compile(r"\{\w+\}")


def is_right_to_left(settings: Settings) -> bool:
    """Say whether a study is written from right to left.

    Unless the study says, it is if any of its pages or messages has mostly such letters. So wording that is left in
    English makes no difference. Placeholders, and the names of cues and outcomes, do not count.
    """
    if settings.appearance.text_direction != "auto":
        return settings.appearance.text_direction == "rtl"
    for text in _wording(settings):
        if text.isascii():  # It has no right-to-left letter, and counting is slow.
            continue
        left_to_right, right_to_left = _count_letters(_PLACEHOLDER.sub("", text))
        if right_to_left > left_to_right:
            return True
    return False


def runs_right_to_left(text: str, study_is_right_to_left: bool) -> bool:
    """Say which way to set one whole text, such as a page or a label.

    A text with letters of both directions follows the study. Any other follows its own letters, so that an
    untranslated sentence keeps its full stop at its end, and a number keeps its minus sign in front.
    """
    left_to_right, right_to_left = _count_letters(text)
    if left_to_right and right_to_left:
        return study_is_right_to_left
    return right_to_left > 0


def embedded(name: str, study_is_right_to_left: bool) -> str:
    """Prepare a name for its place in a sentence.

    In right-to-left text, two Latin names with only punctuation between them would be set as one phrase, and so
    change places. A mark on each side keeps them apart.
    """
    if study_is_right_to_left:
        return RIGHT_TO_LEFT_MARK + name + RIGHT_TO_LEFT_MARK
    return name


def with_ends(template: str, low: float, high: float) -> str:
    """Put the ends of a range in a text's ``{low}`` and ``{high}``.

    Among right-to-left letters a minus sign would be set behind its number, unless a mark comes before it.
    """
    _, right_to_left = _count_letters(template)
    for placeholder, number in (("{low}", low), ("{high}", high)):
        mark = LEFT_TO_RIGHT_MARK if right_to_left and number < 0 else ""
        template = template.replace(placeholder, f"{mark}{number:.12g}")
    return template


def _wording(settings: Settings) -> Iterator[str]:
    """Go through the study's pages, messages and questions."""
    for section in (settings.text, settings.bars, settings.words, *settings.phases.values()):
        for _, value in section:
            if isinstance(value, str):
                yield value
    for question in (*settings.questions.values(), *settings.checks.values()):
        yield question.text


def _count_letters(text: str) -> tuple[int, int]:
    """Count the letters that run from left to right, and those that run from right to left."""
    directions = [unicodedata.bidirectional(letter) for letter in text if letter.isalpha()]
    return directions.count("L"), directions.count("R") + directions.count("AL")
