"""Finds a placeholder, such as ``{outcome}``, that would reach a participant's screen without being filled in."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from ..errors import InputError
from ..study.names import STUDY_FILE
from ..study.runs.plan import plan_run
from ..study.settings.study_file import Condition
from .steps import EntryStep, PageStep, RestStep, Timeline
from .timeline import timeline_of

PLACEHOLDERS = {
    "answer": "pages",
    "go_on": "pages",
    "confidence": "the instructions of a phase",
    "rate": "the instructions of a rated phase",
    "low": "the texts about a scale or a range",
    "high": "the texts about a scale or a range",
    "least": "the instructions about a scale",
    "most": "the instructions about a scale",
    "outcome": "text.rating and in questions",
    "chosen": "feedback and in text.confidence",
    "correct": "feedback",
    "seconds": "text.limit",
    "longest": "text.too_long",
}
"""Each placeholder, and where it is filled in."""
LEAST_LIKENESS = 0.8
"""A word in braces is taken for a misspelt placeholder if it is this much like one, from 0 to 1."""


def check_placeholders(condition: Condition) -> None:
    """Refuse a placeholder that is misspelt, or stands where nothing fills it. Other words in braces are only text."""
    run = plan_run(condition.settings, condition.design, "preview")
    for text in _texts(timeline_of(run, condition.design)):
        for word in re.findall(r"\{( *\w+ *)\}", text):
            near = get_close_matches(word.strip().casefold(), PLACEHOLDERS, n=1, cutoff=LEAST_LIKENESS)
            if near:
                line = next(line for line in text.splitlines() if "{" + word + "}" in line)
                raise InputError(
                    f"Participants would see {{{word}}} in {line!r}. Correct that in {STUDY_FILE}. "
                    f"The placeholder is spelt {{{near[0]}}}, and is filled in only in {PLACEHOLDERS[near[0]]}."
                )


def _texts(timeline: Timeline) -> Iterator[str]:
    """Go through the pages, the questions, and the lines above and below a trial's boxes."""
    for step in timeline.steps.values():
        if isinstance(step, PageStep | RestStep):
            yield step.page.text
        elif isinstance(step, EntryStep):
            rule = step.asked.rule
            yield from (step.asked.question.text, rule.advice, rule.too_long, rule.not_a_number, rule.out_of_range)
    for form in timeline.forms:
        replies = [reply.screen for reply in (*form.replies, form.timeout) if reply]
        for screen in (form.screen, *form.confidence, *replies):
            yield from (screen.message, screen.hint)
