"""The effects that simulated people show, measured with the tests of `analyse`, and the verdict on each.

A verdict must not depend on which people happened to be drawn. So it takes in the error of the simulation: an effect
size within that error of a boundary is given the verdicts on both sides of it.
"""

import math
from collections.abc import Sequence

import pandas as pd

from ...experiment import ExclusionRule, Sample
from ..behaviour.inference import HypothesisTest, contrast_tests, item_tests
from ..behaviour.planned import count_comparisons
from ..behaviour.scores import Scores
from ..statistics import NEGLIGIBLE, MeanTest

SMALLEST_EFFECT = 0.1
"""A smaller d counts as little or no effect. To find this one with 80% power would take about 790 participants."""
STANDARD_ERRORS = 3
"""A verdict has to hold within this many standard errors of the simulated d."""

ABOVE = "above"
NO_EFFECT = "little or none"
BELOW = "below"
VERDICTS = (ABOVE, NO_EFFECT, BELOW)
_BETWEEN_VERDICTS = " / "

EFFECT_COLUMNS = (
    *("design", "effect", "family", "first_condition", "second_condition"),
    *("estimate", "null", "d", "d_error", "verdict"),
)


def effects_table(samples: Sequence[Sample]) -> pd.DataFrame:
    """Measure the effects that an analysis of these people would lead with. The columns are `EFFECT_COLUMNS`.

    `estimate` is a score or a difference between scores, and `null` is what it is set against. `d_error` is the
    standard error that `d` has from the simulation.
    """
    rows = []
    for hypothesis in _main_tests(samples):
        test = hypothesis.test
        labels = (hypothesis.design, hypothesis.item, hypothesis.family, *hypothesis.between)
        error = _error_of_d(test)
        verdict = _BETWEEN_VERDICTS.join(possible_verdicts(_signed_d(hypothesis), error))
        rows.append((*labels, test.mean, hypothesis.null, test.d, error, verdict))
    return pd.DataFrame(rows, columns=list(EFFECT_COLUMNS))


def possible_verdicts(d: float, error: float) -> list[str]:
    """List the verdicts that a simulated effect size allows, given its standard error. If `d` is NaN, any may hold.

    Examples
    --------
    >>> possible_verdicts(0.5, error=0.02)
    ['above']
    >>> possible_verdicts(0.11, error=0.02)
    ['above', 'little or none']
    """
    if math.isnan(d):
        return list(VERDICTS)
    low = d - STANDARD_ERRORS * error
    high = d + STANDARD_ERRORS * error
    is_possible = {
        ABOVE: high >= SMALLEST_EFFECT,
        NO_EFFECT: low < SMALLEST_EFFECT and high > -SMALLEST_EFFECT,
        BELOW: low <= -SMALLEST_EFFECT,
    }
    return [verdict for verdict in VERDICTS if is_possible[verdict]]


def verdicts_in(cell: str) -> frozenset[str]:
    """Read a cell of the column ``verdict``."""
    return frozenset(cell.split(_BETWEEN_VERDICTS))


def _main_tests(samples: Sequence[Sample]) -> list[HypothesisTest]:
    """Test the planned comparisons. In designs that take part in none, test the conflict items."""
    comparisons = [planned for planned in count_comparisons(samples) if planned.sides]
    compared = {side.condition for planned in comparisons for side in planned.sides}
    others = [sample for sample in samples if sample.name not in compared and sample.design.has_choice_test]
    groups = [Scores.of(sample, ExclusionRule()) for sample in others]
    conflict_tests = [hypothesis for hypothesis in item_tests(groups) if hypothesis.family == "conflict"]
    return [*(planned.tested() for planned in comparisons), *conflict_tests, *contrast_tests(groups)]


def _signed_d(hypothesis: HypothesisTest) -> float:
    """Give Cohen's d. Where everyone has the same score it has no value, and counts as infinite or as zero."""
    test = hypothesis.test
    if not math.isnan(test.d) or math.isnan(test.p):
        return test.d
    difference = test.mean - hypothesis.null
    if abs(difference) < NEGLIGIBLE:
        return 0
    return math.copysign(math.inf, difference)


def _error_of_d(test: MeanTest) -> float:
    """Give the large-sample standard error of Cohen's d, for one group or for two."""
    if math.isnan(test.d):
        return 0
    return math.sqrt(1 / test.effective_n + test.d**2 / (2 * test.n))
