"""The rule that says who is left out of an analysis."""

import math
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from ..files import Strict, any_case, validate
from ..tables.cells import number


def same_id(participant: str) -> str:
    """IDs with the same value of this are one ID."""
    return unicodedata.normalize("NFKC", participant).strip().casefold()


class Limits(Strict):
    """The range of numbers that keeps someone in."""

    min: float | None = None
    max: float | None = None

    def __str__(self) -> str:
        ends = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{words} {end:g}" for words, end in ends if end is not None) or "a number"

    def __contains__(self, answer: str) -> bool:
        try:
            value = -number(answer[1:]) if answer.startswith("-") else number(answer)
        except ValueError:
            return False
        return (-math.inf if self.min is None else self.min) <= value <= (math.inf if self.max is None else self.max)


class ExclusionRule(Strict):
    """Who is left out, and what a trial with no response counts as. See docs/analysis.md.

    Attributes
    ----------
    min_accuracy : the accuracy that a person must reach on every trained item
    accuracy_on : ``training`` for the last training phase, ``test`` for the last test, or a phase's name
    last_blocks : how many of a training phase's last blocks count
    missing : ``omit`` or ``keep``
    participants : IDs to leave out, each with its reason
    answers : for a question, the answers or the range that keep someone in
    """

    min_accuracy: float = Field(default=0.0, ge=0, le=1)
    accuracy_on: str = "training"
    last_blocks: int = Field(default=5, ge=1)
    missing: Annotated[Literal["omit", "keep"], any_case()] = "omit"
    participants: dict[str, Annotated[str, Field(min_length=1)]] = {}
    answers: dict[str, tuple[str, ...] | Limits] = {}

    def __hash__(self) -> int:
        return hash((self.min_accuracy, self.accuracy_on, self.last_blocks, self.missing))

    def changed(self, **changes: Any) -> "ExclusionRule":
        """With those of the changes that are not None."""
        given = {name: value for name, value in changes.items() if value is not None}
        return validate(ExclusionRule, self.model_dump() | given, "The exclusion rule")

    def wanted(self, question: str) -> str:
        """The answers that keep someone in, in words."""
        kept = self.answers[question]
        return str(kept) if isinstance(kept, Limits) else " or ".join(f"“{each}”" for each in kept)

    def failures(self, answers: Mapping[Any, str]) -> list[str]:
        """Why someone with these answers is left out, if they are."""
        reasons = []
        for question, kept in self.answers.items():
            answer = answers.get(question, "").strip()
            if answer.casefold() not in (kept if isinstance(kept, Limits) else [each.casefold() for each in kept]):
                reasons.append(f"{question} was not {self.wanted(question)}" if answer else f"no answer to {question}")
        return reasons
