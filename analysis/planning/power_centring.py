"""Centring the studies that carry a pilot's uncertainty on the effects that its fit predicts.

Those studies draw their populations from a normal approximation to the fit's sampling distribution. It gives an
effect's spread correctly to first order, as the delta method does. But where the pilot left parameters open, the
draws combine them in ways that its data rule out, and the mean effect drifts, usually towards chance. That drift is
error of the approximation, so it is taken out of each test, and the spread is kept.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from scipy import special

from ..behaviour.inference import HypothesisTest
from ..statistics import ALPHA, MeanTest


def shifted_tests(tests: Sequence[HypothesisTest], shifts: Sequence[float]) -> list[HypothesisTest]:
    """Give each test as it would be if its effect were greater by its shift, with the same standard error."""
    shifted = []
    for tested, shift in zip(tests, shifts, strict=True):
        without_missing = _shifted(tested.without_missing, shift) if tested.without_missing else None
        shifted.append(replace(tested, test=_shifted(tested.test, shift), without_missing=without_missing))
    return shifted


def _shifted(test: MeanTest, shift: float) -> MeanTest:
    """Move a t test's estimate. A test with no t, as when everyone has the same score, stays as it is.

    Cohen's d is exact for one group, and for two of equal size.
    """
    if math.isnan(test.t):
        return test
    standard_error = (test.high - test.mean) / float(special.stdtrit(test.df, 1 - ALPHA / 2))
    change_in_t = shift / standard_error
    t = test.t + change_in_t
    return replace(
        test,
        mean=test.mean + shift,
        low=test.low + shift,
        high=test.high + shift,
        t=t,
        p=2 * float(special.stdtr(test.df, -abs(t))),
        d=test.d + change_in_t / math.sqrt(test.effective_n),
    )
