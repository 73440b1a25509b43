"""Putting an exclusion rule into words, for a report, a Method section and a preregistration."""

from ...experiment import ExclusionRule
from ..report.apa import listed, people
from .exclusions import accuracy_asked


def requirements(rule: ExclusionRule) -> str:
    """List what a participant has to do to be analysed, to follow "had to". The text is empty if there is nothing."""
    parts = []
    if rule.asks_for_accuracy:
        parts.append(f"be at least {accuracy_asked(rule)} {_where_accuracy_counts(rule)}")
    for question in rule.answers:
        parts.append(f"give {rule.wanted(question)} for {question}")
    return listed(parts)


def _where_accuracy_counts(rule: ExclusionRule) -> str:
    if rule.accuracy_on.casefold() == "test":
        return "at test"
    if rule.last_blocks == 1:
        return f"in the last block of {rule.accuracy_on}"
    return f"in the last {rule.last_blocks} blocks of {rule.accuracy_on}"


def missing_treatment(rule: ExclusionRule) -> str:
    """Say what becomes of the trials with no response, to follow "they were"."""
    return "counted in the denominator" if rule.missing == "keep" else "left out"


def exclusion_sentence(rule: ExclusionRule, excluded: int) -> str:
    """State the exclusion rule and how many people it `excluded`, without naming them."""
    sentences = []
    if requirements(rule):
        sentences.append(f"Participants had to {requirements(rule)}.")
    if rule.participants:
        sentences.append("Some were excluded by ID, each with a reason.")
    if not sentences:
        return "Nobody was excluded."
    sentences.append(f"In all, this excluded {people(excluded)}.")
    return " ".join(sentences)
