"""A design's planned comparisons in words."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ..published.printed_results import Published
from ..report.apa import apa, listed, losses, p_is, percent, share
from .analysis import Analysis
from .condition_labels import Condition, measured
from .planned import Planned, table_share

Conditions = Mapping[str, Condition]
_HEADLINES = {
    "above": ("is supported", "are supported"),
    "below": ("came out the other way", "came out the other way"),
    "even": ("shows no difference", "show no difference"),
    "unclear": ("is not reliably shown", "are not reliably shown"),
    "untested": ("could not be tested", "could not be tested"),
}
_RELATIONS = {"above": "above", "below": "below", "even": "about the same as", "unclear": "not reliably different from"}


def _rows(analysis: Analysis) -> Iterator[tuple[Planned, dict[Any, Any]]]:
    return zip(analysis.planned, analysis.comparisons.to_dict("records"), strict=True)


def label(planned: Planned, conditions: Conditions) -> str:
    """The comparison's name, with its condition where there are several."""
    alone = len(conditions) == 1 or planned.between or planned.condition not in conditions
    return f"“{planned.comparison.name}”" + ("" if alone else f" in {conditions[planned.condition].title}")


def planned_headline(analysis: Analysis, conditions: Conditions) -> list[str]:
    sentences = []
    for verdict, (one, several) in _HEADLINES.items():
        names = [label(planned, conditions) for planned, row in _rows(analysis) if row["verdict"] == verdict]
        if names:
            subject = "" if sentences else "The planned comparison" + "s" * (len(names) > 1) + " "
            sentences.append(f"{subject}{listed(names)} {several if len(names) > 1 else one}.")
    return [" ".join(sentences)] if sentences else []


def _statement(planned: Planned, row: Mapping[Any, Any], conditions: Conditions) -> str:
    first, second = planned.comparison.first, planned.comparison.second
    text, relation = f"the share of {measured(first)} was {percent(row['first_share'])}", _RELATIONS[row["verdict"]]
    if second is None:
        return f"{text}, {relation} {'' if planned.comparison.chance else 'the chance level of '}{percent(row['null'])}"
    other = "" if measured(second) == measured(first) else f" for {measured(second)}"
    here, there = (f" in {conditions[side.condition].title}" if planned.between else "" for side in planned.sides)
    return f"{text}{here}, {relation} the {percent(row['second_share'])}{other}{there}"


def planned_details(analysis: Analysis, conditions: Conditions) -> list[str]:
    details = []
    for planned, row in _rows(analysis):
        if row["verdict"] == "untested":
            details.append(f"{label(planned, conditions)}: no test was possible. {row['note']}")
            continue
        interval = "95% CI" if len(planned.sides) == 1 else "95% CI of the difference"
        interval = "" if math.isnan(row["t"]) else f"{interval} {percent(row['ci_low'])} to {percent(row['ci_high'])}, "
        details.append(
            f"{label(planned, conditions)}: {_statement(planned, row, conditions)} ({interval}corrected "
            f"{p_is(row['p_holm'])}).{losses(row)}"
        )
    return details


def published_shares(data: Published, conditions: Conditions) -> list[str]:
    """The designs' comparisons in published counts, which give their shares but allow no test."""
    sentences = []
    for condition in conditions.values():
        counts, where = data.counts(condition.design), f" in {condition.title}" * (len(conditions) > 1)
        for each in condition.design.comparisons:
            sides = [side for side in (each.first, each.second) if side]
            shares = (
                f"{percent(table_share(condition.structure, counts, side))} for {measured(side)}" for side in sides
            )
            sentences.append(f"“{each.name}”{where}: {', compared with '.join(shares)}.")
    return sentences


def planned_results(analysis: Analysis, conditions: Conditions) -> list[str]:
    sentences = [
        f"For {label(planned, conditions)}, no test was possible. {row['note']}"
        if row["verdict"] == "untested"
        else f"For {label(planned, conditions)}, {_statement(planned, row, conditions)}, "
        f"{apa(row, 'estimate', share, 'M' if len(planned.sides) == 1 else 'difference')}{losses(row)}"
        for planned, row in _rows(analysis)
    ]
    return [f"Planned comparisons. {' '.join(sentences)}"] if sentences else []
