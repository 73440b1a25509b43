"""Whether the studies that `power` recommends after a small pilot reach the power that it promised.

    uv run python benchmarks/pilot_power.py

Each simulated pilot is drawn from one true population, and gets the fit that `ibre fit` makes by default. `power` then
recommends an N, with the pilot's uncertainty and without. A recommended study's real power is the chance, in the true
population, of a significant result in the true direction. So a plan for the wrong direction gets none.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from ibre.analysis import Runner, load_population, power
from ibre.analysis.fitting.fit_setup import estimator_for
from ibre.analysis.fitting.likelihood import Target
from ibre.analysis.jobs import IN_PROCESS
from ibre.analysis.planning.power_tables import AS_FITTED, PILOT
from ibre.analysis.planning.simulated_people import draw_participants
from ibre.analysis.statistics import one_sample, wilson
from ibre.experiment import derive_seed, load_design

ITEM = "PC+PR"
MODEL = "adit"
PILOT_SIZE = 20
TARGET = 0.8
SIZES = (10, 20, 30, 45, 65, 100, 150)
STUDIES = 150
TRUE_SIZES = (10, 15, 20, 25, 30, 40, 50, 65, 80, 100, 125, 150)
TRUE_STUDIES = 2000
METHODS = {PILOT: "With the pilot's uncertainty", AS_FITTED: "Without it"}


def recommendations(design: str, population: str, seed: int) -> list[dict]:
    """Run and fit one pilot, and give what `power` recommends by each method."""
    truth = load_population(population, MODEL)
    pilot = draw_participants(truth, {}, load_design(design), PILOT_SIZE, derive_seed(seed, "pilot"))
    (fit,) = estimator_for("population").fit([truth.model], [Target(pilot)], seed)
    result = power(design, fit.population, SIZES, studies=STUDIES, target=TARGET, seed=seed, runner=IN_PROCESS)
    sizes = result.sample_sizes_by_population.astype({"participants": float})
    return sizes.loc[sizes["item"] == ITEM, ["population", "participants", "effect", "note"]].to_dict("records")


def true_curve(design: str, population: str, runner: Runner) -> pd.DataFrame:
    """Find the power of each size in the true population."""
    curves = power(design, MODEL, TRUE_SIZES, population=population, studies=TRUE_STUDIES, runner=runner).power
    return curves.loc[curves["item"] == ITEM]


def real_power(plans: pd.DataFrame, curve: pd.DataFrame) -> np.ndarray:
    """Give each plan's real power. A plan with no N is run at the largest size that was tried."""
    truth = curve.iloc[-1]
    same_direction = (plans["effect"] > truth["null"]) == (truth["effect"] > truth["null"])
    reached = np.interp(plans["participants"].fillna(SIZES[-1]), curve["participants"], curve["power"])
    return np.where(same_direction, reached, 0)


def mean_in_words(values: np.ndarray) -> str:
    test = one_sample(values, 0)
    return f"{test.mean:.1%} (95% CI {test.low:.1%} to {min(test.high, 1):.1%})"


def rate_in_words(happened: np.ndarray) -> str:
    low, high = wilson(float(happened.sum()), len(happened))
    return f"{happened.sum()} of {len(happened)}, {happened.mean():.0%} (95% CI {low:.0%} to {high:.0%})"


def summarise(plans: pd.DataFrame, curve: pd.DataFrame) -> None:
    """Print the results of one method."""
    recommended = plans["participants"].notna().to_numpy()
    reached = real_power(plans, curve)
    print(f"  pilots that gave an N: {rate_in_words(recommended)}")
    print(f"  why the others gave none: {plans.loc[~recommended, 'note'].value_counts().to_dict()}")
    if not recommended.any():
        return
    print(f"  quartiles of that N: {plans['participants'].quantile([0.25, 0.5, 0.75]).tolist()}")
    print(f"  mean real power of those studies: {mean_in_words(reached[recommended])}")
    print(f"  those that reach {TARGET:.0%}: {rate_in_words(reached[recommended] >= TARGET)}")
    print(f"  mean real power if the others run {SIZES[-1]}: {mean_in_words(reached)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--design", default="ibre-basic")
    parser.add_argument("--population", default="reference", help="the built-in people who are the truth")
    parser.add_argument("--pilots", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path, help="a folder for finished pilots, from which a later run goes on")
    given = parser.parse_args()
    runner = Runner(given.workers, checkpoints=given.keep)
    curve = true_curve(given.design, given.population, runner)
    jobs = [(given.design, given.population, seed) for seed in range(given.first_seed, given.first_seed + given.pilots)]
    plans = pd.DataFrame([row for rows in runner.map("Pilots", recommendations, jobs) for row in rows])

    true_size = np.interp(TARGET, curve["power"], curve["participants"])
    print(
        f"{given.pilots} simulated pilots of {PILOT_SIZE}: the {given.population} people of {MODEL} on {given.design}"
    )
    print(f"The true share on {ITEM} is {curve['effect'].iloc[-1]:.3f}, and {TARGET:.0%} power takes {true_size:.0f}.")
    for method, own in plans.groupby("population", sort=False):
        print(METHODS[str(method)])
        summarise(own, curve)


if __name__ == "__main__":
    main()
