"""Saying what a design's tests ask and how they are made, for a report, a Method section and a preregistration."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ...experiment import Design
from ...experiment.design.comparisons import ACCURACY, CHOICE, CONFIDENCE, RATING, RT_MS, WEIGHTED_CHOICE
from .score_wording import anova_question, comparison_question
from .score_wording import measure_name as measure_name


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
_COMPARISONS = "Each comparison {was} tested against chance, or against another such score."
_DIFFERENCES = "A difference of differences {was} tested against zero."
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


def planned_tests_table(designs: Sequence[Design]) -> pd.DataFrame:
    """List the comparisons and the ANOVAs. The columns are design, name and question."""
    rows = []
    for design in designs:
        rows += [(design.name, stated.name, comparison_question(design, stated)) for stated in design.comparisons]
        rows += [(design.name, stated.name, anova_question(design, stated)) for stated in design.anovas]
    return pd.DataFrame(rows, columns=["design", "name", "question"])


def measure_sentences(designs: Sequence[Design], tense: Tense) -> list[str]:
    """Define each measure that the designs' comparisons and ANOVAs use."""
    used = {anova.measure_name for design in designs for anova in design.anovas}
    for design in designs:
        used.update(measure_name(design, comparison.first) for comparison in design.comparisons)
    return [text.format(**tense._asdict()) for measure, text in _MEASURES.items() if measure in used]


def statistics_sentences(designs: Sequence[Design], tense: Tense) -> list[str]:
    """Say how the designs' comparisons, test items and ANOVAs are tested."""
    comparisons = [comparison for design in designs for comparison in design.comparisons]
    texts = []
    if comparisons:
        texts.append(_COMPARISONS)
    if any(comparison.versus_difference for comparison in comparisons):
        texts.append(_DIFFERENCES)
    if comparisons or any(design.pairs and design.has_choice_test for design in designs):
        texts.append(_T_TESTS)
    if any(design.anovas for design in designs):
        texts.append(_ANOVAS)
    return [text.format(**tense._asdict()) for text in texts]
