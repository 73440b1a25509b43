"""Putting an exclusion rule into words, for a report, a Method section and a preregistration."""

from collections.abc import Sequence

from ...experiment import Design, ExclusionRule
from ..report.apa import listed, people
from .exclusions import accuracy_asked


def requirements(rule: ExclusionRule, designs: Sequence[Design]) -> str:
    """List what a participant has to do to be analysed, to follow "had to". The text is empty if there is nothing."""
    parts = []
    if rule.asks_for_accuracy:
        parts.append(f"be at least {accuracy_asked(rule)} {_where_accuracy_counts(rule, designs)}")
    for question in rule.answers:
        parts.append(f"give {rule.wanted(question)} for {question}")
    return listed(parts)


def looks_at_a_test(rule: ExclusionRule, designs: Sequence[Design]) -> bool:
    """Say whether the rule judges accuracy in a test. The whole of a test counts, and not only its last blocks."""
    tests = {phase.name.casefold() for design in designs for phase in design.phases if phase.is_test}
    return rule.accuracy_on.casefold() in {"test", *tests}


def _where_accuracy_counts(rule: ExclusionRule, designs: Sequence[Design]) -> str:
    if rule.accuracy_on.casefold() == "test":
        return "at test"
    if looks_at_a_test(rule, designs):
        return f"in the phase “{rule.accuracy_on}”"
    if rule.last_blocks == 1:
        return f"in the last block of {rule.accuracy_on}"
    return f"in the last {rule.last_blocks} blocks of {rule.accuracy_on}"


def missing_treatment(rule: ExclusionRule) -> str:
    """Say what becomes of the trials with no response, to follow "they were"."""
    return "counted in the denominator" if rule.missing == "keep" else "left out"


def exclusion_sentence(rule: ExclusionRule, excluded: int, designs: Sequence[Design] = ()) -> str:
    """State the exclusion rule and how many people it `excluded`, without naming them."""
    sentences = []
    required = requirements(rule, designs)
    if required:
        sentences.append(f"Participants had to {required}.")
    if rule.participants:
        sentences.append("Some were excluded by ID, each with a reason.")
    if not sentences:
        return "Nobody was excluded."
    sentences.append(f"In all, this excluded {people(excluded)}." if excluded else "This excluded nobody.")
    return " ".join(sentences)
