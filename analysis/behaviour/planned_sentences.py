"""Putting a design's planned comparisons into words."""

import math
from collections.abc import Iterator

from ..published.printed_results import Published
from ..report.apa import Row, apa, listed, losses, p_is, percent
from .analysis import Analysis
from .condition_labels import Conditions, describe_side
from .planned import CountedComparison, table_share

_HEADLINES = {
    "above": ("is supported", "are supported"),
    "below": ("came out the other way", "came out the other way"),
    "even": ("shows no difference", "show no difference"),
    "unclear": ("is not reliably shown", "are not reliably shown"),
    "untested": ("could not be tested", "could not be tested"),
}
"""For each verdict, what is said of one comparison and what is said of several."""
_RELATIONS = {"above": "above", "below": "below", "even": "about the same as", "unclear": "not reliably different from"}


def comparison_label(planned: CountedComparison, conditions: Conditions) -> str:
    """Quote the comparison's name, and add its condition if there are several that it could be about."""
    name = f"“{planned.comparison.name}”"
    if len(conditions) == 1 or planned.between or planned.condition not in conditions:
        return name
    return f"{name} in {conditions[planned.condition].title}"


def planned_headline(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write one paragraph that gives every comparison's verdict, or none if nothing was planned."""
    sentences = []
    for verdict, (singular, plural) in _HEADLINES.items():
        names = [comparison_label(planned, conditions) for planned, row in _rows(analysis) if row["verdict"] == verdict]
        if not names:
            continue
        several = len(names) > 1
        sentence = f"{listed(names)} {plural if several else singular}."
        if not sentences:
            subject = "The planned comparisons" if several else "The planned comparison"
            sentence = f"{subject} {sentence}"
        sentences.append(sentence)
    return [" ".join(sentences)] if sentences else []


def planned_details(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write a paragraph for each comparison, with its shares, its interval and its corrected p."""
    details = []
    for planned, row in _rows(analysis):
        label = comparison_label(planned, conditions)
        if row["verdict"] == "untested":
            details.append(f"{label}: no test was possible. {row['note']}")
            continue
        evidence = f"corrected {p_is(row['p_holm'])}"
        if not math.isnan(row["t"]):
            interval = "95% CI" if len(planned.sides) == 1 else "95% CI of the difference"
            evidence = f"{interval} {percent(row['ci_low'])} to {percent(row['ci_high'])}, {evidence}"
        details.append(f"{label}: {_statement(planned, row, conditions)} ({evidence}).{losses(row)}")
    return details


def planned_results(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write the paragraph of a paper's Results on the comparisons, or none if nothing was planned."""
    sentences = []
    for planned, row in _rows(analysis):
        label = comparison_label(planned, conditions)
        if row["verdict"] == "untested":
            sentences.append(f"For {label}, no test was possible. {row['note']}")
            continue
        statistics = apa(row, "estimate", symbol="M" if len(planned.sides) == 1 else "difference")
        sentences.append(f"For {label}, {_statement(planned, row, conditions)}, {statistics}{losses(row)}")
    return [f"Planned comparisons. {' '.join(sentences)}"] if sentences else []


def published_shares(data: Published, conditions: Conditions) -> list[str]:
    """State the designs' comparisons in published counts, which give their shares but allow no test."""
    sentences = []
    for condition in conditions.values():
        counts = data.counts(condition.design)
        where = f" in {condition.title}" if len(conditions) > 1 else ""
        for comparison in condition.design.comparisons:
            shares = []
            for side in (comparison.first, comparison.second):
                if side:
                    share = table_share(condition.structure, counts, side)
                    shares.append(f"{percent(share)} for {describe_side(side)}")
            sentences.append(f"“{comparison.name}”{where}: {', compared with '.join(shares)}.")
    return sentences


def _rows(analysis: Analysis) -> Iterator[tuple[CountedComparison, Row]]:
    """Pair each comparison with its row of the table of tests."""
    return zip(analysis.planned, analysis.comparisons.to_dict("records"), strict=True)


def _statement(planned: CountedComparison, row: Row, conditions: Conditions) -> str:
    """Say how the first share compared with chance, or with the second share."""
    first_side = describe_side(planned.comparison.first)
    first = f"the share of {first_side} was {percent(row['first_share'])}"
    if planned.comparison.second is None:
        second = percent(row["null"])
        if not planned.comparison.chance:
            second = f"the chance level of {second}"
    else:
        second = f"the {percent(row['second_share'])}"
        second_side = describe_side(planned.comparison.second)
        if second_side != first_side:
            second += f" for {second_side}"
    if planned.between:
        first += f" in {conditions[planned.sides[0].condition].title}"
        second += f" in {conditions[planned.sides[1].condition].title}"
    return f"{first}, {_RELATIONS[row['verdict']]} {second}"
