"""How far population fits can be trusted, on simulated people whose truth is known.

uv run python benchmarks/population.py coverage    how often 95% intervals hold the true means and SDs
uv run python benchmarks/population.py nested      how often a larger model is named when a nested form is true
uv run python benchmarks/population.py conditions  how often conditions that are alike are said to differ
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from ibre.analysis import Runner
from ibre.analysis.fitting.fit_setup import estimator_for
from ibre.analysis.fitting.likelihood import Target
from ibre.analysis.fitting.population.condition_means import condition_tables
from ibre.analysis.fitting.population.population_estimator import PopulationEstimator
from ibre.analysis.fitting.population.population_tables import UNIDENTIFIED, moments, population_parameter_table
from ibre.analysis.fitting.ranking import rank, winner
from ibre.analysis.jobs import IN_PROCESS
from ibre.experiment import Sample, derive_seed, draw_sample, load_design
from ibre.models import get_model
from ibre.models.core.normal import ProbitNormal
from ibre.models.core.population import Population
from ibre.models.core.simulation import answered
from scipy import special

DESIGN = "kruschke1996-exp1"
MEDIANS = {
    "capacity": 2.6,
    "learning_rate": 0.2,
    "decisiveness": 4.0,
    "base_rate_weight": 0.3,
    "shift_rate": 2.0,
    "value_shift": 2.0,
    "lapse": 0.06,
}
SDS = {"decisiveness": 0.2}
"""On the probit scale. The others have 0.5."""


def population(name: str) -> Population:
    start = Population.spread_evenly(get_model(name))
    means = special.ndtri([[parameter.to_unit(MEDIANS[parameter.name]) for parameter in start.varying]])
    sds = np.array([SDS.get(parameter.name, 0.5) for parameter in start.varying])
    return start.having(ProbitNormal(means, np.diag(sds**2)))


def study(true: Population, people: int, seed: int) -> Sample:
    sample = draw_sample(load_design(DESIGN), people, seed)
    values, lapse = true.draw(people, seed)
    return answered(sample, true.probabilities(values, lapse, sample), seed)


def coverage(name: str, people: int, seed: int, quick: bool = False) -> list[dict]:
    """For each parameter of one study: whether it was identified, and whether its intervals hold the truth."""
    true = population(name)
    fits = estimator_for("population", quick).fit([true.model], [Target(study(true, people, seed))], seed)
    found = population_parameter_table(fits).set_index("parameter")
    rows = []
    for index, parameter in enumerate(true.varying):
        mean, sd = moments(parameter, true.normal.means[0, index], true.normal.sds[index])
        own = found.loc[parameter.name]
        rows.append(
            {
                "parameter": parameter.name,
                "identified": own["status"] != UNIDENTIFIED,
                "mean_covered": bool(own["ci_low"] <= mean <= own["ci_high"]),
                "sd_covered": bool(own["sd_low"] <= sd <= own["sd_high"]),
                "true": float(mean),
                "estimate": own["value"],
                "width": own["ci_high"] - own["ci_low"],
            }
        )
    return rows


def nested(true: str, people: int, seed: int, likelihoods: tuple[str, ...], quick: bool = False) -> list[dict]:
    """For each likelihood on one study: whether the report names corner-value, and whether the lowest BIC would."""
    targets = [Target(study(population(true), people, seed))]
    rows = []
    for likelihood in likelihoods:
        estimator = estimator_for(likelihood, quick)
        small, large = fits = estimator.fit([get_model("corner-no-shift"), get_model("corner-value")], targets, seed)
        named = winner(rank({fit.model.label: estimator.score(fit, targets) for fit in fits}))
        rows.append({"likelihood": likelihood, "named": named == large.model.label, "by_bic": large.bic < small.bic})
    return rows


def conditions(name: str, people: int, seed: int, quick: bool = False) -> list[dict]:
    """Whether any parameter is said to differ between two groups from one population."""
    true = population(name)
    estimator = PopulationEstimator("population", quick)
    samples = [replace(study(true, people // 2, derive_seed(seed, group)), group=group) for group in "ab"]
    fits = estimator.fit([true.model], [Target(sample) for sample in samples], seed)
    _, differences = condition_tables(fits, samples, estimator.likelihood, estimator.effort, seed, IN_PROCESS)
    return [{"model": name, "differ": bool(min(differences["p_holm"]) < 0.05)}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["coverage", "nested", "conditions"])
    parser.add_argument("--model", help="the true model; by default adit, or corner-no-shift for nested")
    parser.add_argument("--people", type=int, default=40)
    parser.add_argument("--studies", type=int, default=60)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    model = given.model or ("corner-no-shift" if given.what == "nested" else "adit")
    more = [("population", "table", "all-trials")] if given.what == "nested" else []
    jobs = [(model, given.people, seed, *more) for seed in range(given.studies)]
    function = {"coverage": coverage, "nested": nested, "conditions": conditions}[given.what]
    rows = pd.DataFrame([row for rows in Runner(given.workers).map(given.what, function, jobs) for row in rows])
    print(f"{given.studies} studies of {given.people} people from {model}, on {DESIGN}")
    print(rows.groupby(rows.columns[0], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
