"""Saying in words what a comparison or an analysis of variance measures, and what it asks."""

from contextlib import suppress

from ...experiment import Design, InputError, structure_of
from ...experiment.design.anova_selection import anova_side
from ...experiment.design.anovas import PlannedAnova
from ...experiment.design.comparisons import (
    ACCURACY,
    CHOICE,
    CONFIDENCE,
    CORRECT,
    RATING,
    RT_MS,
    WEIGHTED_CHOICE,
    Choices,
    ComparisonSide,
    PlannedComparison,
)
from ...experiment.design.phases import RATED
from ...experiment.design.schema import OutcomePair
from ...experiment.design.selection import measure_of
from ..report.apa import listed

_PREDICTED = "the predicted outcome"
_RIVAL = "its rival"


def describe_side(side: ComparisonSide) -> str:
    """Say briefly what one side of a comparison counts, such as ``o6 against o1 on B+H``."""
    trials = f"{listed(side.items)}{_when(side)}"
    if not side.choice:
        return trials
    text = _outcomes(side.choice, _PREDICTED)
    if side.against:
        text += f" against {_outcomes(side.against, _RIVAL)}"
    return f"{text} on {trials}"


def describe_measure(design: Design, side: ComparisonSide, words: OutcomePair | None = None) -> str:
    """Say what a side measures, such as ``the rating of “ill”``. With the `words` for roles, C and R go by those."""
    measure = measure_name(design, side)
    choice = _outcomes(side.choice, _PREDICTED, design, words)
    against = _outcomes(side.against, _RIVAL, design, words)
    if measure == ACCURACY:
        return "the proportion correct"
    if measure == RATING:
        choice = choice or _only_outcome_rated(design)
        text = f"the rating of {choice}" if choice else "the rating"
        return f"{text} minus that of {against}" if against else text
    if measure in (RT_MS, CONFIDENCE):
        text = "the response time in ms" if measure == RT_MS else "the confidence"
        return f"{text} for choices of {choice}" if choice else text
    text = "the confidence-weighted choice" if measure == WEIGHTED_CHOICE else "the share of choices"
    return f"{text} of {choice} over {against}" if against else f"{text} of {choice}"


def describe_trials(design: Design, side: ComparisonSide) -> str:
    """Say which trials a side counts, such as ``the control items in blocks 1 to 2 of test``."""
    types = {item.type.casefold() for item in design.all_items if item.type and item.type != item.cues}
    items = listed(side.items)
    if any(item.casefold() in types for item in side.items):
        items = f"the {items} items"
    return items + _when(side)


def describe_anova_measure(design: Design, anova: PlannedAnova, words: OutcomePair | None = None) -> str:
    """Say what an analysis of variance measures, and where, such as ``the proportion correct in training``."""
    side = anova_side(structure_of(design), anova)
    text = describe_measure(design, side, words)
    if RATED in map(str.casefold, anova.within) and anova.measure == RATING:
        text = "the rating"
    if anova.item:
        return f"{text} on {describe_trials(design, side)}"
    return text + _when(side)


def comparison_question(design: Design, comparison: PlannedComparison) -> str:
    """Put a comparison as a question, such as ``Is the rating of “ill” on D above that on B?``."""
    first_measure = describe_measure(design, comparison.first)
    scores = []
    for side in comparison.sides:
        measure = describe_measure(design, side)
        if scores and measure == first_measure:
            measure = "that"
        score = f"{measure} on {describe_trials(design, side)}"
        scores.append(f"{score} in {side.condition}" if side.condition else score)
    if len(scores) == 4:
        return f"Is {scores[0]} minus {scores[1]} larger than {scores[2]} minus {scores[3]}?"
    if len(scores) == 2:
        return f"Is {scores[0]} above {scores[1]}?"
    if comparison.chance is not None:
        return f"Is {scores[0]} above {comparison.chance:g}?"
    is_rating = measure_name(design, comparison.first) == RATING
    if is_rating:
        return f"Is {scores[0]} above {'0' if comparison.against else 'the middle of the scale'}?"
    return f"Is {scores[0]} above chance?"


def anova_question(design: Design, anova: PlannedAnova) -> str:
    """Put an analysis of variance as a question, which names its measure and its factors."""
    factors = []
    if anova.within:
        factors.append(f"on {listed(anova.within)} (within participants)")
    if anova.between:
        factors.append(f"on {listed(anova.between)} (between participants)")
    return f"How does {describe_anova_measure(design, anova)} depend {', and '.join(factors)}?"


def measure_name(design: Design, side: ComparisonSide) -> str:
    """Name the measure of a side, whether or not the design has its items."""
    with suppress(InputError):  # a side may be about another design's items
        return measure_of(structure_of(design), side)
    return side.measure or (CHOICE if side.choice else RATING)


def _when(side: ComparisonSide) -> str:
    parts = []
    if side.blocks:
        first, last = side.blocks
        parts.append(f"block {first}" if first == last else f"blocks {first} to {last}")
    if side.phase:
        parts.append(listed(side.phase))
    return f" in {' of '.join(parts)}" if parts else ""


def _only_outcome_rated(design: Design) -> str:
    rated = {outcome for phase in design.phases for outcome in design.rated(phase)}
    return f"“{rated.pop()}”" if len(rated) == 1 else ""


def _outcomes(
    choices: Choices, if_set_by_item: str, design: Design | None = None, words: OutcomePair | None = None
) -> str:
    if isinstance(choices, dict):
        return if_set_by_item
    return " or ".join(_outcome(name, design, words) for name in choices)


def _outcome(name: str, design: Design | None, words: OutcomePair | None) -> str:
    """Name an outcome or a role. In a sentence about a `design`, an outcome's own name is quoted."""
    if design and name.casefold() in map(str.casefold, design.outcomes):
        return f"“{name}”"
    meanings = {CORRECT: CORRECT}
    if words:
        meanings |= {"c": words.common, "r": words.rare}
        meanings |= {word.casefold(): word for word in (words.common, words.rare)}
    if name.casefold() in meanings:
        return f"the {meanings[name.casefold()]} outcome"
    return name
