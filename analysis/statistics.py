"""Statistical tests on one score for each participant.

Where a sample is too small or too uniform for a test, the result says so in a note and holds NaN.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

PRIOR_SCALE = math.sqrt(0.5)
"""The default scale of the Cauchy prior on effect size, which is .707."""
ALPHA = 0.05
NEGLIGIBLE = 1e-12
"""A difference or a standard deviation below this is only rounding error."""
_LARGEST_LOG10 = 308
"""A float cannot hold a greater power of ten."""


@dataclass(frozen=True)
class MeanTest:
    """A two-sided test of a mean, or of a difference between means.

    Whatever cannot be computed is NaN, and `note` then says why.

    Attributes
    ----------
    n : the number of participants with a score, over all the `groups`
    mean, low, high : the estimate and its 95% confidence interval
    d : Cohen's d
    effective_n : the sample size for the Bayes factor, which is n for one group and n1 × n2 / (n1 + n2) for two
    sd : the standard deviation of the scores, pooled over the groups
    """

    n: int
    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan
    t: float = math.nan
    df: float = math.nan
    p: float = math.nan
    d: float = math.nan
    effective_n: float = math.nan
    note: str = ""
    sd: float = math.nan
    groups: int = 1

    def log10_bf(self, scale: float = PRIOR_SCALE) -> float:
        """Compute log10 of the JZS Bayes factor for an effect. It takes the variances of groups as equal."""
        if math.isnan(self.d):
            return math.nan
        student_t = self.d * math.sqrt(self.effective_n)
        return jzs_log10_bf(student_t, self.effective_n, self.n - self.groups, scale)

    def columns(self, mean: str) -> dict[str, float | str]:
        """Give the test as a row of a table, in which the estimate's column is named `mean`."""
        log10_bf = self.log10_bf()
        return {
            "participants": self.n,
            mean: self.mean,
            "ci_low": self.low,
            "ci_high": self.high,
            "t": self.t,
            "df": self.df,
            "p": self.p,
            "d": self.d,
            "bf10": from_log10(log10_bf),
            "log10_bf10": log10_bf,
            "note": self.note,
            "sd": self.sd,
        }


def from_log10(value: float) -> float:
    """Raise ten to a power, giving infinity where a float would overflow."""
    return math.inf if value > _LARGEST_LOG10 else 10.0**value


def one_sample(scores: np.ndarray, null: float) -> MeanTest:
    """Test a mean against `null` with a t test, leaving out scores that are NaN.

    If everyone has the same score, there is no t, and p comes from an exact sign test.

    Examples
    --------
    >>> test = one_sample(np.array([0.5, 0.75, 1.0]), null=0.5)
    >>> round(test.t, 3), round(test.p, 3)
    (1.732, 0.225)
    """
    scores = scores[~np.isnan(scores)]
    n = len(scores)
    if n == 0:
        return MeanTest(0, note="No participant gave a response that counts here.")
    mean = float(scores.mean())
    if n == 1:
        return MeanTest(1, mean, note="One participant is too few for a test.")
    sd = float(scores.std(ddof=1))
    if sd < NEGLIGIBLE:
        p = 1.0 if abs(mean - null) < NEGLIGIBLE else 0.5 ** (n - 1)
        return MeanTest(n, mean, p=p, sd=0, note="Everyone has the same score, so p is from an exact sign test.")
    return _t_test(n, mean, null, standard_error=sd / math.sqrt(n), df=n - 1, sd=sd, effective_n=n)


def two_sample(first: np.ndarray, second: np.ndarray) -> MeanTest:
    """Test the first group's mean minus the second's with Welch's t test, leaving out scores that are NaN.

    Cohen's d uses the pooled standard deviation. If neither group varies, p comes from an exact permutation test.
    """
    return contrast_of_means([first, second], weights=[1, -1])


def contrast_of_means(groups: Sequence[np.ndarray], weights: Sequence[float]) -> MeanTest:
    """Test a weighted sum of independent groups' means against zero, leaving out scores that are NaN.

    The groups need not vary alike: the degrees of freedom are Welch and Satterthwaite's.

    Examples
    --------
    A difference of differences between four groups:

    >>> test = contrast_of_means(np.array([[7, 9], [1, 3], [4, 6], [3, 5]]), weights=[1, -1, -1, 1])
    >>> test.mean, test.t, test.df
    (5.0, 2.5, 4.0)
    """
    if len(groups) == 1:
        return one_sample(weights[0] * groups[0], 0)
    groups = [scores[~np.isnan(scores)] for scores in groups]
    sizes = np.array([len(scores) for scores in groups])
    n = int(sizes.sum())
    total = float(np.dot(weights, [scores.mean() for scores in groups])) if sizes.min() else math.nan
    if sizes.min() < 2:
        return MeanTest(n, total, note="Each group needs two participants for a test.")

    variances = np.array([scores.var(ddof=1) for scores in groups])
    if variances.max() < NEGLIGIBLE**2:
        return _without_variance(total, sizes)
    variance_weights = np.square(weights) / sizes
    squared_errors = variances * variance_weights
    return _t_test(
        n,
        total,
        null=0,
        standard_error=math.sqrt(squared_errors.sum()),
        df=squared_errors.sum() ** 2 / (squared_errors**2 / (sizes - 1)).sum(),
        sd=math.sqrt((variances * (sizes - 1)).sum() / (n - len(groups))),
        effective_n=1 / variance_weights.sum(),
        groups=len(groups),
    )


def _without_variance(total: float, sizes: np.ndarray) -> MeanTest:
    """Test a contrast of groups in which everyone has their group's score. Only two groups have an exact test."""
    n = int(sizes.sum())
    if len(sizes) > 2:
        return MeanTest(n, total, note="No group varies, so there is no test.")
    # Only the observed split of the scores is this extreme, and its mirror image if the groups are equal in size.
    extreme_splits = 2 if sizes[0] == sizes[1] else 1
    p = 1.0 if abs(total) < NEGLIGIBLE else extreme_splits / math.comb(n, int(sizes[0]))
    return MeanTest(n, total, p=p, note="Neither group varies, so p is from an exact permutation test.")


def _t_test(
    n: int,
    mean: float,
    null: float,
    *,
    standard_error: float,
    df: float,
    sd: float,
    effective_n: float,
    groups: int = 1,
) -> MeanTest:
    # The functions of scipy.special are much faster than those of scipy.stats, and `power` runs a great many tests.
    t = (mean - null) / standard_error
    margin = float(special.stdtrit(df, 1 - ALPHA / 2)) * standard_error
    return MeanTest(
        n=n,
        mean=mean,
        low=mean - margin,
        high=mean + margin,
        t=t,
        df=float(df),
        p=float(2 * special.stdtr(df, -abs(t))),
        d=(mean - null) / sd,
        effective_n=float(effective_n),
        sd=sd,
        groups=groups,
    )


def jzs_log10_bf(t: float, n: float, df: float, scale: float) -> float:
    """Compute log10 of the JZS Bayes factor of Rouder et al. (2009), from a t statistic.

    The Cauchy prior on effect size is written as a normal prior whose variance g has an inverse gamma distribution.
    The integral is taken over log g, and summed in logs, so that it neither misses the peak nor overflows at large N.
    """
    log_g, step = np.linspace(start=-15, stop=75, num=4501, retstep=True)
    inflation = 1 + n * scale**2 * np.exp(log_g)
    change_in_fit = np.log1p(t**2 / (inflation * df)) - math.log1p(t**2 / df)
    log_likelihood_ratio = -0.5 * np.log(inflation) - (df + 1) / 2 * change_in_fit
    log_prior = -0.5 * (math.log(2 * math.pi) + log_g + np.exp(-log_g))
    log_integral = float(np.logaddexp.reduce(log_likelihood_ratio + log_prior)) + math.log(step)
    return log_integral / math.log(10)


def holm(p: np.ndarray) -> np.ndarray:
    """Apply Holm's correction to the p values of a family of tests. Tests that could not be run (NaN) do not count.

    Examples
    --------
    >>> holm(np.array([0.04, 0.01, 0.03]))
    array([0.06, 0.03, 0.06])
    """
    order = np.argsort(p)
    tests_remaining = np.isfinite(p).sum() - np.arange(len(p))
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * tests_remaining).clip(max=1)
    return adjusted


def yates(first: int, second: int) -> tuple[float, float]:
    """Test two counts against an even split, with Yates's continuity correction. Return chi-square and p."""
    if first + second == 0:
        return math.nan, math.nan
    chi2 = max(abs(first - second) - 1, 0) ** 2 / (first + second)
    return chi2, float(stats.chi2.sf(chi2, 1))


def wilson(successes: np.ndarray | float, n: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Compute the two ends of Wilson's 95% interval for a proportion, such as a simulated power."""
    z_squared = float(special.ndtri(1 - ALPHA / 2)) ** 2
    centre = successes + z_squared / 2
    margin = np.sqrt(z_squared * (successes * (n - successes) / n + z_squared / 4))
    low = (centre - margin) / (n + z_squared)
    high = (centre + margin) / (n + z_squared)
    return low.clip(min=0), high.clip(max=1)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Divide, giving NaN where there is nothing to divide by."""
    undefined = np.full(np.broadcast(top, bottom).shape, np.nan)
    return np.divide(top, bottom, out=undefined, where=bottom > 0)
