"""The exclusion rule, which says who is left out of an analysis.

This file holds what a rule can say. `Dataset.excluded` applies its IDs and answers, and
analysis/behaviour/exclusions.py applies its accuracy criterion.
"""

import math
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from ..errors import InputError, argument
from ..tables.cells import number
from ..validation import Proportion, Strict, any_case, first_mistake


def normalised_id(participant: str) -> str:
    """Reduce an ID to the form in which IDs are compared: letter case, padding and Unicode variants do not count."""
    return unicodedata.normalize("NFKC", participant).strip().casefold()


class Limits(Strict):
    """The range of numeric answers that keeps a participant in. Both ends are inside it."""

    min: float | None = None
    max: float | None = None

    def __str__(self) -> str:
        ends = []
        if self.min is not None:
            ends.append(f"at least {self.min:g}")
        if self.max is not None:
            ends.append(f"at most {self.max:g}")
        return " and ".join(ends) or "a number"

    def __contains__(self, answer: str) -> bool:
        sign = -1 if answer.startswith("-") else 1  # an answer may be negative, but `number` reads no sign
        try:
            value = sign * number(answer.removeprefix("-"))
        except ValueError:
            return False
        lowest = -math.inf if self.min is None else self.min
        highest = math.inf if self.max is None else self.max
        return lowest <= value <= highest  # an empty answer is NaN, which is in no range


class ExclusionRule(Strict):
    """Who is left out, and what a trial with no response counts as.

    analysis/behaviour/exclusions.py applies the rule, and docs/analysis.md explains it.

    Attributes
    ----------
    min_accuracy : the accuracy that a person must reach on every trained item
    min_overall_accuracy : the accuracy that a person must reach over the trials of all trained items together
    accuracy_on : ``training`` for the last training phase, ``test`` for the last test, or a phase's name
    last_blocks : how many of a training phase's last blocks count
    missing : ``omit`` leaves trials with no response out of every share, and ``keep`` counts them in its denominator
    participants : IDs to leave out, each with its reason
    answers : for a question, the answers or the range that keep someone in

    Examples
    --------
    >>> rule = ExclusionRule(min_overall_accuracy=0.75, answers={"age": {"min": 18}})
    >>> rule.failures({"age": "17"})
    ['age was not at least 18']
    """

    min_accuracy: Proportion = 0.0
    min_overall_accuracy: Proportion = 0.0
    accuracy_on: str = "training"
    last_blocks: int = Field(default=5, ge=1)
    missing: Annotated[Literal["omit", "keep"], any_case()] = "omit"
    participants: dict[str, Annotated[str, Field(min_length=1)]] = {}
    answers: dict[str, tuple[str, ...] | Limits] = {}

    def __hash__(self) -> int:
        """Leave the two dictionaries out, since they cannot be hashed. Equal rules still have equal hashes."""
        return hash((self.min_accuracy, self.min_overall_accuracy, self.accuracy_on, self.last_blocks, self.missing))

    @property
    def asks_for_accuracy(self) -> bool:
        """Whether the rule has either criterion of accuracy."""
        return bool(self.min_accuracy or self.min_overall_accuracy)

    def changed(self, **changes: Any) -> "ExclusionRule":
        """Make a checked copy with some fields changed. A change of None is ignored, as an option not given."""
        given = {name: value for name, value in changes.items() if value is not None}
        try:
            return ExclusionRule.model_validate(self.model_dump() | given)
        except ValidationError as error:
            raise InputError(first_mistake(error, spelt=argument)) from None

    def wanted(self, question: str) -> str:
        """Say in words which answers to a question keep a participant in."""
        accepted = self.answers[question]
        if isinstance(accepted, Limits):
            return str(accepted)
        return " or ".join(f"“{answer}”" for answer in accepted)

    def failures(self, answers: Mapping[Any, str]) -> list[str]:
        """List the reasons why a participant with these answers is left out. There are none if they stay in."""
        reasons = []
        for question in self.answers:
            answer = answers.get(question, "").strip()
            if self._accepts(question, answer):
                continue
            if answer:
                reasons.append(f"{question} was not {self.wanted(question)}")
            else:
                reasons.append(f"no answer to {question}")
        return reasons

    def _accepts(self, question: str, answer: str) -> bool:
        accepted = self.answers[question]
        if isinstance(accepted, Limits):
            return answer in accepted
        return any(answer.casefold() == option.casefold() for option in accepted)
