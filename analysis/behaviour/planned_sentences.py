"""Putting a design's comparisons into words. Only a test of the study's plan is ever called planned."""

import math
from collections.abc import Iterator

from ...experiment.design.comparisons import RATING, RivalTheories
from ..published.printed_results import Published
from ..report.apa import NumberFormat, Row, apa, final_p, listed, losses, mean_and_sd, percent
from ..statistics import one_sample
from .analysis import Analysis
from .condition_labels import Conditions
from .planned import STATED, CountedComparison, table_share
from .score_wording import describe_measure, describe_side, describe_trials

_HEADLINES = {
    "above": ("is supported", "are supported"),
    "below": ("came out the other way", "came out the other way"),
    "even": ("shows no difference", "show no difference"),
    "unclear": ("is not reliably shown", "are not reliably shown"),
    "untested": ("could not be tested", "could not be tested"),
}
"""For each verdict, what is said of one comparison and what is said of several."""
_RELATIONS = {"above": "above", "below": "below", "even": "about the same as", "unclear": "not reliably different from"}
_ESTIMATES = {1: "M", 2: "difference", 4: "difference of differences"}
"""What is tested, by the number of sides."""


def of_family(family: str, noun: str) -> str:
    """Put a family before a noun, unless nothing is known of when its tests were stated.

    Examples
    --------
    >>> of_family("exploratory", "comparison"), of_family("stated", "comparison")
    ('exploratory comparison', 'comparison')
    """
    return noun if family == STATED else f"{family} {noun}"


def comparison_label(counted: CountedComparison, conditions: Conditions) -> str:
    """Quote the comparison's name, and add its condition if there are several that it could be about."""
    name = f"“{counted.comparison.name}”"
    if counted.condition not in conditions:  # it could not be made, and has only its design's name
        is_only_design = {condition.design.name for condition in conditions.values()} == {counted.condition}
        return name if is_only_design else f"{name} in “{counted.condition}”"
    if len(conditions) == 1 or counted.between:
        return name
    return f"{name} in {conditions[counted.condition].title}"


def verdict_phrase(verdict: str, theories: RivalTheories | None) -> str:
    """Give a verdict in words that can follow one comparison's name."""
    return _decision(theories, verdict) or _HEADLINES[verdict][0]


def comparison_headline(analysis: Analysis, conditions: Conditions, family: str) -> list[str]:
    """Give the verdict of every comparison of a family, in a sentence for each kind of verdict.

    A comparison that has decided between two theories comes first, in a sentence of its own.
    """
    sentences = []
    names_by_verdict: dict[str, list[str]] = {verdict: [] for verdict in _HEADLINES}
    for counted, row in _rows(analysis, family):
        name = comparison_label(counted, conditions)
        decision = _decision(counted.comparison.theories, row["verdict"])
        if decision:
            sentences.append(f"The {of_family(family, 'comparison')} {name} {decision}.")
        else:
            names_by_verdict[row["verdict"]].append(name)
    for verdict, (singular, plural) in _HEADLINES.items():
        names = names_by_verdict[verdict]
        if len(names) == 1:
            sentences.append(f"The {of_family(family, 'comparison')} {names[0]} {singular}.")
        elif names:
            sentences.append(f"The {of_family(family, 'comparisons')} {listed(names)} {plural}.")
    return sentences


def _decision(theories: RivalTheories | None, verdict: str) -> str | None:
    """Say which theory predicted a verdict, if the comparison names two and came out clearly."""
    if theories and verdict == "above":
        return f"came out as predicted by {theories.above}, and against {theories.below}"
    if theories and verdict == "below":
        return f"came out as predicted by {theories.below}, and against {theories.above}"
    return None


def comparison_details(analysis: Analysis, conditions: Conditions, family: str) -> list[str]:
    """Write a paragraph for each comparison of a family, with its means, its interval and its corrected p."""
    details = []
    for counted, row in _rows(analysis, family):
        label = comparison_label(counted, conditions)
        if family != STATED:
            label += f" ({family})"
        if row["verdict"] == "untested":
            details.append(f"{label}: no test was possible. {row['note']}")
            continue
        write = percent if counted.measure.is_proportion else counted.measure.write
        means = [write(one_sample(scores, 0).mean) for scores in counted.scores_tested()]
        evidence = [final_p(row)]
        if not math.isnan(row["t"]):
            interval = "95% CI" if len(means) == 1 else f"{_ESTIMATES[len(means)]} {write(row['estimate'])}, 95% CI"
            evidence.insert(0, f"{interval} {write(row['ci_low'])} to {write(row['ci_high'])}")
        statement = _statement(counted, row, conditions, means, write)
        details.append(f"{label}: {statement}; {', '.join(evidence)}.{losses(row)}")
    return details


def comparison_results(analysis: Analysis, conditions: Conditions, family: str) -> list[str]:
    """Write the paragraph of a paper's Results on a family's comparisons, or none if it has none."""
    sentences = []
    for counted, row in _rows(analysis, family):
        label = comparison_label(counted, conditions)
        if row["verdict"] == "untested":
            sentences.append(f"For {label}, no test was possible. {row['note']}")
            continue
        write = counted.measure.write
        means = []
        if len(counted.sides) > 1:  # a single mean comes with its test
            summaries = [one_sample(scores, 0) for scores in counted.scores_tested()]
            means = [mean_and_sd(summary.mean, summary.sd, write) for summary in summaries]
        statement = _statement(counted, row, conditions, means, write)
        statistics = apa(row, "estimate", write, symbol=_ESTIMATES[len(counted.sides)])
        sentences.append(f"For {label}, {statement}, {statistics}{losses(row)}")
    if not sentences:
        return []
    return [f"{of_family(family, 'comparisons').capitalize()}. {' '.join(sentences)}"]


def published_shares(data: Published, conditions: Conditions) -> list[str]:
    """State the designs' comparisons in published counts, which give their shares but allow no test."""
    sentences = []
    for condition in conditions.values():
        counts = data.counts(condition.design)
        where = f" in {condition.title}" if len(conditions) > 1 else ""
        for comparison in condition.design.comparisons:
            shares = []
            for side in comparison.sides:
                share = table_share(condition.structure, counts, side)
                shares.append(f"{percent(share)} for {describe_side(side)}")
            sentences.append(f"“{comparison.name}”{where}: {', compared with '.join(shares)}.")
    return sentences


def _rows(analysis: Analysis, family: str) -> Iterator[tuple[CountedComparison, Row]]:
    """Pair each comparison of a family with its row of the table of tests."""
    for counted, row in zip(analysis.planned, analysis.comparisons.to_dict("records"), strict=True):
        if counted.family == family:
            yield counted, row


def _statement(
    counted: CountedComparison, row: Row, conditions: Conditions, means: list[str], write: NumberFormat
) -> str:
    """Say how the sides compared with each other, or with chance. Any `means` follow their sides, in brackets."""
    scores = _describe_scores(counted, conditions)
    if means:
        scores = [f"{score} ({mean})" for score, mean in zip(scores, means, strict=True)]
    relation = _RELATIONS[row["verdict"]]
    if len(scores) == 1:
        return f"{scores[0]} was {relation} {_benchmark(counted, write)}"
    if len(scores) == 2:
        return f"{scores[0]} was {relation} {scores[1]}"
    return f"{scores[0]} minus {scores[1]} was {relation} {scores[2]} minus {scores[3]}"


def _describe_scores(counted: CountedComparison, conditions: Conditions) -> list[str]:
    """Say what each side measures. A later side repeats neither the first one's measure, nor trials that all share."""
    measures = []
    trials = []
    for side in counted.sides:
        condition = conditions[side.condition]
        measures.append(describe_measure(condition.design, side.stated, condition.words))
        trials.append(describe_trials(condition.design, side.stated))
    scores = []
    for side, measure, own_trials in zip(counted.sides, measures, trials, strict=True):
        score = "that" if scores and measure == measures[0] else measure
        if not scores or len(set(trials)) > 1:
            score += f" on {own_trials}"
        if counted.between:
            score += f" in {conditions[side.condition].title}"
        scores.append(score)
    return scores


def _benchmark(counted: CountedComparison, write: NumberFormat) -> str:
    value = write(counted.null)
    if counted.comparison.chance is not None or counted.measure.is_difference:
        return value
    if counted.measure.name == RATING:
        return f"the middle of the scale, {value}"
    return f"the chance level of {value}"
