"""Tests on one score a participant, with plain statements where a sample is too small or too uniform."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

PRIOR_SCALE = math.sqrt(0.5)
ALPHA = 0.05


@dataclass(frozen=True)
class Test:
    """A two-sided test of a mean or a difference, with its 95% interval and Cohen's d.

    What cannot be computed is NaN, and `note` then says why. `effective_n` is for the Bayes factor.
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

    __test__ = False

    def log10_bf(self, scale: float = PRIOR_SCALE) -> float:
        """The JZS Bayes factor for an effect, which takes group variances as equal."""
        if math.isnan(self.d):
            return math.nan
        df = self.n - (1 if self.effective_n == self.n else 2)
        return jzs_log10_bf(self.d * math.sqrt(self.effective_n), self.effective_n, df, scale)

    def columns(self, mean: str) -> dict[str, float | str]:
        log10 = self.log10_bf()
        return {
            "participants": self.n,
            mean: self.mean,
            "ci_low": self.low,
            "ci_high": self.high,
            "t": self.t,
            "df": self.df,
            "p": self.p,
            "d": self.d,
            "bf10": from_log10(log10),
            "log10_bf10": log10,
            "note": self.note,
        }


def from_log10(value: float) -> float:
    return math.inf if value > 308 else 10.0**value


def one_sample(scores: np.ndarray, null: float) -> Test:
    """A t test. If everyone has the same score, an exact sign test. NaN scores are left out."""
    scores = scores[~np.isnan(scores)]
    n = len(scores)
    if n == 0:
        return Test(0, note="No participant gave a response that counts here.")
    mean = float(scores.mean())
    if n == 1:
        return Test(1, mean, note="One participant is too few for a test.")
    sd = float(scores.std(ddof=1))
    if sd < 1e-12:
        p = 1.0 if abs(mean - null) < 1e-12 else 0.5 ** (n - 1)
        return Test(n, mean, p=p, note="Everyone has the same score, so p is from an exact sign test.")
    return _t_test(n, mean, null, sd / math.sqrt(n), n - 1, sd, n)


def two_sample(first: np.ndarray, second: np.ndarray) -> Test:
    """Welch's t test of first minus second. If neither group varies, an exact permutation test."""
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    sizes = np.array([len(first), len(second)])
    n = int(sizes.sum())
    difference = float(first.mean() - second.mean()) if sizes.min() else math.nan
    if sizes.min() < 2:
        return Test(n, difference, note="Each group needs two participants for a test.")
    variances = np.array([first.var(ddof=1), second.var(ddof=1)])
    if variances.max() < 1e-24:
        extreme = 2 if sizes[0] == sizes[1] else 1
        p = 1.0 if abs(difference) < 1e-12 else extreme / math.comb(n, len(first))
        return Test(n, difference, p=p, note="Neither group varies, so p is from an exact permutation test.")
    shares = variances / sizes
    df = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
    pooled = math.sqrt((variances * (sizes - 1)).sum() / (n - 2))
    return _t_test(n, difference, 0, math.sqrt(shares.sum()), df, pooled, sizes.prod() / n)


def _t_test(n: int, mean: float, null: float, error: float, df: float, sd: float, effective_n: float) -> Test:
    t = (mean - null) / error
    margin = float(special.stdtrit(df, 1 - ALPHA / 2)) * error
    p = float(2 * special.stdtr(df, -abs(t)))
    return Test(n, mean, mean - margin, mean + margin, t, float(df), p, (mean - null) / sd, float(effective_n))


def jzs_log10_bf(t: float, n: float, df: float, scale: float) -> float:
    """Rouder et al. (2009): a Cauchy prior on effect size, as a normal whose variance g is inverse gamma.

    The integral is over log g and in logs, so that it neither misses the peak nor overflows at large N.
    """
    log_g, step = np.linspace(-15, 75, 4501, retstep=True)
    spread = 1 + n * scale**2 * np.exp(log_g)
    ratio = -0.5 * np.log(spread) - (df + 1) / 2 * (np.log1p(t**2 / (spread * df)) - math.log1p(t**2 / df))
    prior = -0.5 * (math.log(2 * math.pi) + log_g + np.exp(-log_g))
    return (float(np.logaddexp.reduce(ratio + prior)) + math.log(step)) / math.log(10)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment for a family of tests. Tests that could not be run (NaN) do not count."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * (np.isfinite(p).sum() - np.arange(len(p)))).clip(max=1)
    return adjusted


def yates(first: int, second: int) -> tuple[float, float]:
    """Chi-square and p for two counts against an even split, with the continuity correction."""
    if first + second == 0:
        return math.nan, math.nan
    chi2 = max(abs(first - second) - 1, 0) ** 2 / (first + second)
    return chi2, float(stats.chi2.sf(chi2, 1))


def wilson(successes: np.ndarray | float, n: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a simulated proportion."""
    z2 = float(special.ndtri(1 - ALPHA / 2)) ** 2
    margin = np.sqrt(z2 * (successes * (n - successes) / n + z2 / 4))
    return ((successes + z2 / 2 - margin) / (n + z2)).clip(0), ((successes + z2 / 2 + margin) / (n + z2)).clip(max=1)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, np.nan), where=bottom > 0)
