"""Saying what a design's tests ask and how they are made, for a report, a Method section and a preregistration."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ...experiment import Design
from ...experiment.design.comparisons import ACCURACY, CHOICE, CONFIDENCE, RATING, RT_MS, WEIGHTED_CHOICE
from ..report.apa import listed
from .score_wording import anova_question, comparison_question, measure_name


class Tense(NamedTuple):
    """The forms of "to be" that make a passive sentence."""

    was: str
    were: str


PAST = Tense("was", "were")
FUTURE = Tense("will be", "will be")

_MEASURES = {
    CHOICE: "A participant’s share of an outcome {was} taken among the responses that {were} compared.",
    ACCURACY: "Accuracy {was} the share of choices of the outcome that most often followed the item.",
    RATING: "Ratings {were} averaged for each participant.",
    WEIGHTED_CHOICE: (
        "Choices {were} weighted by confidence, which {was} counted as positive for the predicted outcome and as "
        "negative for its rival."
    ),
    RT_MS: "Response times {were} summed up by each participant’s median.",
    CONFIDENCE: "Confidence {was} averaged for each participant.",
}
_COMPARISONS = {
    1: "A comparison with a single score {was} tested against chance, or the level that it states.",
    2: "A difference between two scores {was} tested against zero.",
    4: "A difference of differences {was} tested against zero.",
}
"""How a comparison is tested, by the number of its sides."""
_T_TESTS = (
    "The t tests {were} two-sided and over participants, and Welch’s between conditions. Cohen’s d for a "
    "difference within participants {was} taken over the SD of the differences (d_z). Bayes factors {were} JZS, "
    "with a Cauchy prior of scale .707."
)
_ANOVAS = (
    "Analyses of variance (ANOVAs) {were} made with Type III sums of squares and the Greenhouse-Geisser correction, "
    "and their effect size {was} generalised eta squared. A participant with an empty cell {was} left out of that "
    "ANOVA. Reliable effects {were} followed up with Holm-corrected t tests."
)
_OVER_GROUPS = (
    "Means and follow-up tests over several groups {were} weighted equally by group, and those tests {were} given "
    "Welch-Satterthwaite degrees of freedom."
)


def planned_tests_table(designs: Sequence[Design]) -> pd.DataFrame:
    """List the comparisons and the ANOVAs. The columns are design, name and question.

    Several designs may state one test between them. It has one row, which lists those designs.
    """
    stated_by: dict[tuple[str, str, str], list[str]] = {}
    for design in designs:
        for comparison in design.comparisons:
            only_in = "" if comparison.condition else design.name
            key = (only_in, comparison.name, comparison_question(design, comparison))
            stated_by.setdefault(key, []).append(design.name)
        for anova in design.anovas:
            only_in = "" if "design" in map(str.casefold, anova.between) else design.name
            stated_by.setdefault((only_in, anova.name, anova_question(design, anova)), []).append(design.name)
    rows = [(listed(names), name, question) for (_, name, question), names in stated_by.items()]
    return pd.DataFrame(rows, columns=["design", "name", "question"])


def measures_used(designs: Sequence[Design]) -> set[str]:
    """Name the measures of the designs' comparisons and ANOVAs."""
    used = {anova.measure_name for design in designs for anova in design.anovas}
    for design in designs:
        used.update(measure_name(design, comparison.first) for comparison in design.comparisons)
    return used


def measure_sentences(designs: Sequence[Design], tense: Tense) -> list[str]:
    """Define each measure that the designs' comparisons and ANOVAs use."""
    used = measures_used(designs)
    return [text.format(**tense._asdict()) for measure, text in _MEASURES.items() if measure in used]


def statistics_sentences(designs: Sequence[Design], tense: Tense) -> list[str]:
    """Say how the designs' comparisons and ANOVAs are tested. Every study has t tests, if only those of training."""
    numbers_of_sides = {len(comparison.sides) for design in designs for comparison in design.comparisons}
    texts = [_COMPARISONS[sides] for sides in sorted(numbers_of_sides)]
    texts.append(_T_TESTS)
    anovas = [anova for design in designs for anova in design.anovas]
    if anovas:
        texts.append(_ANOVAS)
    if any(anova.between for anova in anovas):
        texts.append(_OVER_GROUPS)
    return [text.format(**tense._asdict()) for text in texts]
