"""Whether the studies that `power` recommends after a small pilot reach the power that it promised.

    uv run python benchmarks/pilot_power.py

Each simulated pilot gets the fit that `ibre fit` makes by default. `power` then recommends an N, with the pilot's
uncertainty and without. A recommended study's real power is the chance, in the true population, of a significant
result in the planned direction. It is found with SciPy's t test, and with none of the code of `power`.

Two more plans come from the textbook formula for assurance, which simulates nothing and tries every N. One is given
the mean and SD that the fit predicts, and the other those of the pilot's own scores.

With ``--population prior``, each pilot has a true population of its own, drawn from the prior that steadies a fit.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd
from ibre.analysis import Runner, load_population, power
from ibre.analysis.fitting.fit_setup import estimator_for
from ibre.analysis.fitting.likelihood import Target, role_counts
from ibre.analysis.jobs import IN_PROCESS
from ibre.analysis.planning.power_tables import AS_FITTED, PILOT
from ibre.analysis.planning.simulated_people import draw_participants
from ibre.analysis.statistics import ALPHA, one_sample, wilson
from ibre.experiment import Sample, derive_seed, load_design, stream
from ibre.models import get_model
from ibre.models.core.normal import CORRELATION_WEIGHT, MEAN_SD, ProbitNormal
from ibre.models.core.population import Population
from scipy import stats

ITEM = "PC+PR"
CHANCE = 0.5
MODEL = "adit"
PRIOR = "prior"
PILOT_SIZE = 20
TARGET = 0.8
SIZES = (5, 10, 20, 30, 45, 65, 100, 150)
STUDIES = 150
MANY_PEOPLE = 5000
"""The scores of this many people stand for a population."""
TRUE_STUDIES = 2000
METHODS = {PILOT: "With the pilot's uncertainty", AS_FITTED: "Without it"}


def true_population(name: str, seed: int) -> Population:
    """Load built-in people, or draw a population from the distribution whose log is `ProbitNormal.penalty`."""
    if name != PRIOR:
        return load_population(name, MODEL)
    rng = stream(seed, PRIOR)
    people = Population.spread_evenly(get_model(MODEL))
    size = people.normal.size
    means = rng.normal(0, MEAN_SD, (1, size))
    sds = rng.rayleigh(1, size)
    # The correlations of a Wishart matrix have a density of their determinant to the power (df - size - 1) / 2.
    wishart = stats.wishart.rvs(2 * CORRELATION_WEIGHT + size + 1, np.eye(size), random_state=rng)
    correlations = ProbitNormal(means, wishart).correlations
    return people.having(ProbitNormal(means, correlations * np.outer(sds, sds)))


def rare_shares(sample: Sample) -> np.ndarray:
    """Give the rare share on the item, of everyone who has one."""
    item = sample.structure.type_names.index(ITEM)
    common, rare = (role_counts(sample)[:, item] @ sample.structure.sides()[item]).T
    has_share = common + rare > 0
    return rare[has_share] / (common + rare)[has_share]


def size_by_formula(scores: np.ndarray) -> float:
    """Find the first N whose assurance reaches the target, if the scores' mean is as uncertain as a pilot's.

    With a true d that is normal around the estimate, t divided by `widening` has a noncentral t distribution.
    """
    sizes = np.arange(SIZES[0], SIZES[-1] + 1)
    d = abs(scores.mean() - CHANCE) / scores.std(ddof=1)
    widening = np.sqrt(1 + sizes / PILOT_SIZE)
    critical = stats.t.isf(ALPHA / 2, sizes - 1)
    assurance = stats.nct.sf(critical / widening, sizes - 1, d * np.sqrt(sizes) / widening)
    enough = sizes[assurance >= TARGET]
    return float(enough[0]) if len(enough) else math.nan


def real_power(true_scores: np.ndarray, size: float, effect: float, seed: int) -> float:
    """Give the chance of a significant result on the side of `effect`. A plan with no N is run at the largest size."""
    participants = SIZES[-1] if math.isnan(size) else int(size)
    studies = stream(seed, "true studies").choice(true_scores, (TRUE_STUDIES, participants))
    side = "greater" if effect > CHANCE else "less"
    return float(np.mean(stats.ttest_1samp(studies, CHANCE, axis=1, alternative=side).pvalue < ALPHA / 2))


def plans_after_pilot(design_name: str, population: str, seed: int) -> list[dict]:
    """Run and fit one pilot. Give each method's N, the effect that it planned for, and its real power."""
    design = load_design(design_name)
    truth = true_population(population, seed)
    pilot = draw_participants(truth, {}, design, PILOT_SIZE, derive_seed(seed, "pilot"))
    (fit,) = estimator_for("population").fit([truth.model], [Target(pilot)], seed)
    result = power(design, fit.population, SIZES, studies=STUDIES, target=TARGET, seed=seed, runner=IN_PROCESS)
    sizes = result.sample_sizes_by_population.astype({"participants": float})
    plans = []
    for row in sizes.loc[sizes["item"] == ITEM].to_dict("records"):
        plans.append({"method": METHODS[row["population"]], "size": row["participants"], "effect": row["effect"]})

    fitted_people = draw_participants(fit.population, {}, design, MANY_PEOPLE, seed)
    for source, sample in (("the fit", fitted_people), ("the pilot's scores", pilot)):
        scores = rare_shares(sample)
        plans.append({"method": f"The formula, on {source}", "size": size_by_formula(scores), "effect": scores.mean()})

    true_scores = rare_shares(draw_participants(truth, {}, design, MANY_PEOPLE, derive_seed(seed, "truth")))
    for plan in plans:
        plan["true_effect"] = true_scores.mean()
        plan["real_power"] = real_power(true_scores, plan["size"], plan["effect"], seed)
    return plans


def mean_in_words(values: np.ndarray) -> str:
    test = one_sample(values, 0)
    return f"{test.mean:.1%} (95% CI {test.low:.1%} to {min(test.high, 1):.1%})"


def rate_in_words(happened: np.ndarray) -> str:
    low, high = wilson(float(happened.sum()), len(happened))
    return f"{happened.sum()} of {len(happened)}, {happened.mean():.0%} (95% CI {low:.0%} to {high:.0%})"


def summarise(plans: pd.DataFrame) -> None:
    """Print the results of one method."""
    recommended = plans["size"].notna().to_numpy()
    reached = plans["real_power"].to_numpy()
    errors = plans["effect"] - plans["true_effect"]
    print(f"  error of the share that was planned for: mean {errors.mean():+.3f}, SD {errors.std():.3f}")
    print(f"  pilots that gave an N: {rate_in_words(recommended)}")
    if not recommended.any():
        return
    print(f"  quartiles of that N: {plans['size'].quantile([0.25, 0.5, 0.75]).tolist()}")
    print(f"  mean real power of those studies: {mean_in_words(reached[recommended])}")
    print(f"  those that reach {TARGET:.0%}: {rate_in_words(reached[recommended] >= TARGET)}")
    print(f"  mean real power if the others run {SIZES[-1]}: {mean_in_words(reached)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--design", default="ibre-basic")
    parser.add_argument("--population", default="reference", help="the built-in people who are the truth, or prior")
    parser.add_argument("--pilots", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path, help="a folder for finished pilots, from which a later run goes on")
    given = parser.parse_args()
    runner = Runner(given.workers, checkpoints=given.keep)
    jobs = [(given.design, given.population, seed) for seed in range(given.first_seed, given.first_seed + given.pilots)]
    plans = pd.DataFrame([row for rows in runner.map("Pilots", plans_after_pilot, jobs) for row in rows])

    print(f"{given.pilots} simulated pilots of {PILOT_SIZE} on {given.design}, from {MODEL}'s {given.population}")
    print(f"The true share on {ITEM} is {plans['true_effect'].mean():.3f} on average.")
    for method, own in plans.groupby("method", sort=False):
        print(method)
        summarise(own)


if __name__ == "__main__":
    main()
