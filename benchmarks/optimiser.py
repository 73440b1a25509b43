"""Whether seeds find the same optimum, on Kalish's (2001) tables or on a study. Each model is fitted by itself.

uv run python benchmarks/optimiser.py                         as `ibre fit` searches
uv run python benchmarks/optimiser.py --fresh                 on 45 people simulated from Corner
uv run python benchmarks/optimiser.py --data STUDY            on a study
uv run --with cmaes python benchmarks/optimiser.py --rivals   one search, against library optimisers given its time
uv run python benchmarks/optimiser.py --store                 also save any better defaults in models/defaults.toml
"""

import argparse
import time
import tomllib
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import tomlkit
from ibre.analysis.fitting.levenberg_marquardt import DevianceSurface
from ibre.analysis.fitting.likelihood import Objective, Target
from ibre.analysis.fitting.pooled_fits import PooledFit, fit_targets, published_targets
from ibre.analysis.fitting.search import search
from ibre.analysis.published.printed_results import load_published
from ibre.experiment import KALISH, Dataset, load_data
from ibre.models import Model, get_model, simulate
from ibre.models.core.registry import DEFAULTS
from scipy import optimize
from threadpoolctl import threadpool_limits

MODELS = ("corner", "corner-value", "corner-dimension", "corner-no-shift", "novelty", "exit")
HEADER = "# Each model's best known fit to Kalish (2001), Tables 3-5. Written by benchmarks/optimiser.py --store.\n\n"
Optimiser = Callable[[DevianceSurface, np.random.Generator, float], float]


def evolution(surface: DevianceSurface, rng: np.random.Generator, deadline: float) -> float:
    settings: dict[str, Any] = {"recombination": 0.9, "tol": 0, "atol": 0.05, "polish": False, "updating": "deferred"}
    return optimize.differential_evolution(
        lambda columns: surface.g2(columns.T),
        [(0, 1)] * len(surface.free),
        popsize=6,
        callback=lambda intermediate_result: time.process_time() > deadline,
        vectorized=True,
        rng=rng,
        **settings,
    ).fun


def cma_es(surface: DevianceSurface, rng: np.random.Generator, deadline: float) -> float:
    """Points outside the cube are scored on its surface, with a penalty, since optima often lie on a bound."""
    start = rng.uniform(0.2, 0.8, len(surface.free))
    best = np.inf
    strategy = import_module("cmaes").CMA(start, 0.25, seed=int(rng.integers(2**31)), population_size=16)
    while time.process_time() < deadline:
        asked = np.array([strategy.ask() for _ in range(16)])
        g2 = surface.g2(asked.clip(0, 1))
        strategy.tell(list(zip(asked, g2 + 200 * np.square(asked - asked.clip(0, 1)).sum(axis=1), strict=True)))
        best = min(best, g2.min())
        if np.median(g2) - g2.min() < 0.05:
            break
    return best


def restarted(optimiser: Optimiser, surface: DevianceSurface, seed: int, seconds: float) -> float:
    rng = np.random.default_rng(seed)
    deadline = time.process_time() + seconds
    best = np.inf
    while time.process_time() < deadline:
        best = min(best, optimiser(surface, rng, deadline))
    return best


def show(name: str, g2: Sequence[float], seconds: float) -> None:
    values = (f"{value:.2f}" for value in g2)
    print(f"{name:28} spread {np.ptp(g2):5.2f}  {seconds:5.1f} s a fit   G2", *values, flush=True)


def against_rivals(model: Model, targets: list[Target], seeds: Sequence[int]) -> None:
    began = time.process_time()
    g2 = [search(model, targets, "table", seed)["g2"] for seed in seeds]
    seconds = (time.process_time() - began) / len(seeds)
    surface = DevianceSurface(model, Objective(model, targets))
    show(model.label, g2, seconds)
    for name, optimiser in (("  differential evolution", evolution), ("  CMA-ES", cma_es)):
        show(name, [restarted(optimiser, surface, seed, seconds) for seed in seeds], seconds)


def store(fit: PooledFit, targets: list[Target]) -> None:
    stored = tomllib.loads(DEFAULTS.read_text("utf-8"))
    if fit.model.label in stored and fit.g2 < Objective(fit.model, targets).g2(fit.model.vector()) - 0.5:
        stored[fit.model.label] = dict(fit.parameters)
        DEFAULTS.write_text(HEADER + tomlkit.dumps(stored), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--rivals", action="store_true")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--store", action="store_true")
    source.add_argument("--fresh", action="store_true")
    source.add_argument("--data")
    arguments = parser.parse_args()
    targets = published_targets(load_published("kalish2001"))
    if arguments.data or arguments.fresh:
        data = load_data(arguments.data) if arguments.data else Dataset.from_table(simulate(KALISH, "corner", 15))
        targets = [Target(sample) for sample in data.samples]
    for model in map(get_model, arguments.models):
        Objective(model, targets).g2(model.vector())  # compiles it
        if arguments.rivals:
            against_rivals(model, targets, arguments.seeds)
            continue
        began = time.process_time()
        fits = []
        for seed in arguments.seeds:
            (fit,) = fit_targets([model], targets, seed=seed)
            fits.append(fit)
            figures = f"G2 {fit.g2:.2f}, disagreement {fit.disagreement:.2f}, roughness {fit.roughness:.2f}"
            if not fit.settled:
                figures += ", unsettled"
            print(f"  seed {seed}: {figures}", flush=True)
        show(model.label, [fit.g2 for fit in fits], (time.process_time() - began) / len(fits))
        if arguments.store:
            store(min(fits, key=lambda fit: fit.g2), targets)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
