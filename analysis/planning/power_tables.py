"""From the counts of simulated studies to power curves, sample sizes and a recommendation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..statistics import ALPHA, NEGLIGIBLE, ratio, wilson
from .power_anovas import ANOVA, GES, EffectCounts
from .power_studies import VERDICTS, PowerCounts
from .simulated_people import MAX_PEOPLE

# These are the reasons why a test has no sample size. They fill the column `note`.
TOO_FEW = "needs more than were tried"
NO_EFFECT = "no effect"
DIRECTION_IN_DOUBT = "direction in doubt"
SIGNS_DIFFER = "signs differ"
NO_SIZE_WILL_DO = (NO_EFFECT, DIRECTION_IN_DOUBT, SIGNS_DIFFER)
"""The reasons that trying larger sizes would not remove."""

# These are the names that the tables give to a user's own fit, with its uncertainty and without.
PILOT = "pilot"
AS_FITTED = "pilot as fitted"

TEST_COLUMNS = ["design", "item", "family"]
"""Together these name a test."""
_SIZE_COLUMNS = ("participants", "participants_holm", "participants_even")
_CRITICAL_Z = float(special.ndtri(1 - ALPHA / 2))


@dataclass(frozen=True)
class SimulatedTest:
    """What the simulated studies of one population came to, on one test.

    Attributes
    ----------
    labels : the population, design, item, family and measure
    totals : the sums over the studies, each with a value for each of the `sizes`
    """

    labels: dict[str, str]
    null: float
    totals: dict[str, np.ndarray]
    sizes: np.ndarray
    studies: int

    @property
    def uncertain(self) -> bool:
        """Whether the true effect differed from study to study, by a pilot's uncertainty."""
        return self.labels["population"] == PILOT

    def mean(self, name: str) -> np.ndarray:
        """Average one of the totals over the studies that had an effect to measure, at each size."""
        return ratio(self.totals[name], self.totals["has_effect"])

    @property
    def departure(self) -> float:
        """How far the mean effect lies above the null value."""
        return float(self.mean("effect")[-1] - self.null)

    def successes(self, kind: str) -> np.ndarray:
        """Count the studies that were ``significant``, or significant after ``holm``, at each size.

        Where the true effect is uncertain, only the expected direction counts. Otherwise a pilot that showed nothing
        would promise high power, from effects of either sign.
        """
        above = self.totals[f"{kind}_above"]
        below = self.totals[f"{kind}_below"]
        if not self.uncertain:
            return above + below
        return above if self.departure > 0 else below

    def has_no_effect(self) -> bool:
        """Say whether the effect is so small that the largest study allowed would more often miss it than find it."""
        least_error = math.sqrt(self.mean("squared_error")[-1] * self.sizes[-1] / MAX_PEOPLE)
        return abs(self.departure) < _CRITICAL_Z * least_error + NEGLIGIBLE

    def sign(self) -> int:
        """Give the sign of the effect, or 0 if there is none or the simulation was too small to show it."""
        simulation_error = math.sqrt(self.mean("squared_error")[-1] / self.studies)
        if self.has_no_effect() or not abs(self.departure) > _CRITICAL_Z * simulation_error:
            return 0
        return 1 if self.departure > 0 else -1

    def chance_of_direction(self) -> float:
        """Estimate the chance that the true effect has the expected sign, which is the most power that any N can give.

        The studies' effects vary by their sampling error, and the rest of their variance is that of the true effect.
        """
        if not self.uncertain:
            return math.nan
        variance = self.mean("squared_effect")[-1] - self.mean("effect")[-1] ** 2
        true_variance = max(variance - self.mean("squared_error")[-1], NEGLIGIBLE)
        return float(special.ndtr(abs(self.departure) / math.sqrt(true_variance)))

    def curve(self) -> pd.DataFrame:
        """Give its rows of `Power.power`."""
        significant = self.successes("significant")
        after_holm = self.successes("holm")
        ci_low, ci_high = wilson(significant, self.studies)
        holm_low, holm_high = wilson(after_holm, self.studies)
        columns = {
            "participants": self.sizes,
            "power": significant / self.studies,
            "ci_low": ci_low,
            "ci_high": ci_high,
            "power_holm": after_holm / self.studies,
            "holm_low": holm_low,
            "holm_high": holm_high,
            "effect": self.mean("effect"),
            "null": self.null,
        }
        return pd.DataFrame(self.labels | columns)

    def verdicts(self) -> pd.DataFrame:
        """Give its rows of `Power.verdicts`."""
        chances = {verdict: self.totals[verdict] / self.studies for verdict in VERDICTS}
        return pd.DataFrame(self.labels | {"participants": self.sizes} | chances)

    def sample_size(self, target: float) -> dict[str, Any]:
        """Give its row of `Power.sample_sizes`."""
        needed = _size_needed(self.sizes, self.successes("significant") / self.studies, target)
        return self.labels | {
            "effect": self.mean("effect")[-1],
            "null": self.null,
            "participants": needed,
            "participants_holm": _size_needed(self.sizes, self.successes("holm") / self.studies, target),
            "participants_even": _size_needed(self.sizes, self.totals["even"] / self.studies, target),
            "chance_of_direction": self.chance_of_direction(),
            "note": "" if needed else self._why_no_size(target),
        }

    def _why_no_size(self, target: float) -> str:
        if self.chance_of_direction() < target:
            return DIRECTION_IN_DOUBT
        return NO_EFFECT if self.has_no_effect() else TOO_FEW


class SimulatedEffect(SimulatedTest):
    """The same for one effect of an ANOVA. It has no sign, and `analyse` corrects it for no other test."""

    @classmethod
    def of(cls, population: str, jobs: Sequence[EffectCounts], sizes: Sequence[int]) -> "SimulatedEffect":
        """Add up one population's jobs."""
        labels = {"population": population, "design": jobs[0]["design"], "item": jobs[0]["item"]}
        tested = [job for job in jobs if not math.isnan(job["ges"])]
        same_at_each_size = {
            "has_effect": sum(job["studies"] for job in tested),
            "effect": sum(job["ges"] * job["studies"] for job in tested),
            "noncentrality": sum(job["noncentrality"] for job in tested),
            "even": 0,
        }
        totals = {name: np.full(len(sizes), total, float) for name, total in same_at_each_size.items()}
        totals["significant"] = np.sum([job["significant"] for job in jobs], axis=0)
        studies = sum(job["studies"] for job in jobs)
        return cls(labels | {"family": ANOVA, "measure": GES}, 0, totals, np.array(sizes), studies)

    def successes(self, kind: str) -> np.ndarray:
        return self.totals["significant"]

    def has_no_effect(self) -> bool:
        """Scale the noncentrality of a study of the largest size tried up to the largest that is allowed."""
        return self.mean("noncentrality")[-1] * MAX_PEOPLE / self.sizes[-1] < _CRITICAL_Z**2

    def sign(self) -> int:
        return 0


def power_tables(
    results: Mapping[str, Sequence[PowerCounts]], sizes: Sequence[int], studies: int, target: float
) -> dict[str, pd.DataFrame]:
    """Make the tables of `Power`, by name, from each population's jobs.

    A pilot as it was fitted is shown beside the pilot with its uncertainty. It sets the N only for the ANOVAs.
    """
    by_population = {name: _simulated_tests(name, counts, sizes, studies) for name, counts in results.items()}
    deciding = [PILOT] if PILOT in results else list(results)
    by_test = list(zip(*(by_population[name] for name in deciding), strict=True))
    everything = [test for rivals in zip(*by_population.values(), strict=True) for test in rivals]
    verdicts = [test.verdicts() for rivals in by_test for test in rivals]

    with_effects = [AS_FITTED] if PILOT in results else list(results)
    by_effect = list(zip(*(_simulated_effects(name, results[name], sizes) for name in with_effects), strict=True))
    by_test += by_effect
    everything += [effect for rivals in by_effect for effect in rivals]
    tables = {
        "power": _stacked([_least_favourable(rivals, target).curve() for rivals in by_test]),
        "sample_sizes": _sizes_table([_recommendation(rivals, target) for rivals in by_test]),
        "people": _stacked([_people_table(name, results[name]) for name in deciding]),
        "verdicts": _stacked(verdicts).drop(columns="measure") if verdicts else pd.DataFrame(),
        "power_by_population": pd.DataFrame(),
        "sample_sizes_by_population": pd.DataFrame(),
    }
    if len(results) > 1:
        tables["power_by_population"] = _stacked([test.curve() for test in everything])
        tables["sample_sizes_by_population"] = _sizes_table([test.sample_size(target) for test in everything])
    return tables


def mean_effects(results: Sequence[PowerCounts]) -> np.ndarray:
    """Give each test's mean effect over one population's jobs, at the largest size."""
    effects = np.sum([result["totals"]["effect"][-1] for result in results], axis=0)
    studies = np.sum([result["totals"]["has_effect"][-1] for result in results], axis=0)
    return ratio(effects, studies)


def _simulated_tests(
    population: str, results: Sequence[PowerCounts], sizes: Sequence[int], studies: int
) -> list[SimulatedTest]:
    """Add up one population's jobs."""
    sums = {name: np.sum([result["totals"][name] for result in results], axis=0) for name in results[0]["totals"]}
    tests = []
    for index, (design, item, family, null, measure) in enumerate(results[0]["labels"]):
        labels = {"population": population, "design": design, "item": item, "family": family, "measure": measure}
        totals = {name: total[:, index] for name, total in sums.items()}
        tests.append(SimulatedTest(labels, null, totals, np.array(sizes), studies))
    return tests


def _simulated_effects(population: str, results: Sequence[PowerCounts], sizes: Sequence[int]) -> list[SimulatedTest]:
    by_effect = zip(*(result["effects"] for result in results), strict=True)
    return [SimulatedEffect.of(population, jobs, sizes) for jobs in by_effect]


def _size_needed(sizes: np.ndarray, curve: np.ndarray, target: float) -> int | None:
    """Find the N from which a chance stays at the target, by interpolating between the sizes tried."""
    too_low = np.flatnonzero(curve < target)
    if not len(too_low):
        return int(sizes[0])
    last = too_low[-1]
    if last == len(sizes) - 1:
        return None
    between = float(np.interp(target, curve[last : last + 2], sizes[last : last + 2]))
    return math.ceil(between - NEGLIGIBLE)


def _least_favourable(rivals: Sequence[SimulatedTest], target: float) -> SimulatedTest:
    """Choose, of one test under each population, that which needs the most participants."""

    def difficulty(test: SimulatedTest) -> tuple[float, bool, float]:
        row = test.sample_size(target)
        return row["participants"] or math.inf, row["note"] == NO_EFFECT, -test.successes("significant").sum()

    return max(rivals, key=difficulty)


def _recommendation(rivals: Sequence[SimulatedTest], target: float) -> dict[str, Any]:
    """Give the largest of each sample size that one test needs under the populations, or none if their signs differ."""
    rows = [test.sample_size(target) for test in rivals]
    recommended = _least_favourable(rivals, target).sample_size(target)
    for column in _SIZE_COLUMNS:
        needed = [row[column] for row in rows]
        recommended[column] = None if None in needed else max(needed)

    signs = {test.sign() for test in rivals}
    if 1 in signs and -1 in signs:
        recommended |= {"participants": None, "participants_holm": None, "note": SIGNS_DIFFER}
    return recommended


def _sizes_table(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    return _stacked([pd.DataFrame(rows).astype(dict.fromkeys(_SIZE_COLUMNS, "Int64"))])


def _people_table(population: str, results: Sequence[PowerCounts]) -> pd.DataFrame:
    by_job = pd.DataFrame([row for result in results for row in result["people"]])
    return pd.DataFrame(by_job.groupby("design", as_index=False, sort=False).mean()).assign(population=population)


def _stacked(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join the parts of a table end to end, and put its columns `measure` and `population` last."""
    table = pd.concat(parts, ignore_index=True)
    last = [name for name in ("measure", "population") if name in table]
    return table.loc[:, [*table.columns.drop(last), *last]]
