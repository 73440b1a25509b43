"""One seeded global search for the parameters with the least G2.

G2 has flat ridges, several basins and, where attention is clipped to zero, a roughness that traps a search with
exact gradients. So many starts descend on a few of the participants, with slopes taken over wide steps, and only
the best basins go on to more participants. Where those are rough, SciPy's differential evolution takes over.
benchmarks/optimiser.py sets this against differential evolution alone, and against CMA-ES.

Distances and places are parts of each parameter's range, as levenberg_marquardt.py explains.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from scipy import optimize
from scipy.stats import qmc

from ...experiment import stream
from ...models import Model
from .levenberg_marquardt import Descent, DevianceSurface
from .likelihood import Objective, Target

# The participants who are replayed in the first stage and in the second, over all the targets.
FEW_PEOPLE = 24
MORE_PEOPLE = 72

# The descents, in the order in which they are made.
ON_FEW_PEOPLE = Descent(step=0.04, rounds=6, tolerance=0.5)
ON_MORE_PEOPLE = Descent(step=0.03, rounds=6, tolerance=0.2)
AFTER_A_JUMP = Descent(step=0.03, rounds=4, tolerance=0.3)
ON_EVERYONE = Descent(step=0.01, rounds=8, tolerance=0.2)
ALONG_A_RIDGE = Descent(step=0.02, rounds=12, tolerance=0.01)  # each round gains little there
AFTER_A_RESTART = Descent(step=0.02, rounds=12, tolerance=0.05)
POLISH = Descent(step=1e-4, rounds=20, tolerance=0.01)

# How far apart two points must be to count as different basins. See `SearchPoints.best`.
COARSELY_APART = 6
FINELY_APART = 3

# A jump moves one parameter to a random place in a band at either end of its range. The lower band reaches past the
# bound, so that some jumps land on it.
JUMP_BAND_STARTS = np.array([-0.05, 0.9])
JUMP_BAND_WIDTH = 0.15
SHORTEST_JUMP = 0.15

NEAR_LOWER_BOUND = 0.2
MIDRANGE_PLACES = np.array([0.4, 0.6])

ROUGH = 0.25
"""From this `DevianceSurface.roughness`, descents stop short of the best points."""
HIDDEN_DEPTH = 15
"""A rough basin is taken to hide points this many times its roughness below where a descent stopped."""
EVOLUTION_MEMBERS = 24
MOST_EVOLVED_BASINS = 6
EVOLUTION_SCATTER = 0.04
"""The SD with which the first members are scattered around the basins."""


@dataclass(frozen=True)
class SearchEffort:
    """How hard to search.

    Attributes
    ----------
    searches : the least and the most independent searches; there are more while the best two disagree
    screen : the number of space-filling points that are scored
    starts, basins, finalists : the numbers of points that descend on a few people, on more, and on everyone
    jumps : the number of further descents, from the basins with one parameter moved to an end of its range
    generations : those of differential evolution, where G2 is rough. With any, parameters that end near their lower
        bound are also tried again from the middle of their range.
    """

    searches: tuple[int, int]
    screen: int
    starts: int
    basins: int
    finalists: int
    jumps: int
    generations: int


THOROUGH = SearchEffort(searches=(2, 4), screen=512, starts=48, basins=12, finalists=4, jumps=24, generations=40)
SINGLE = SearchEffort(searches=(1, 1), screen=256, starts=24, basins=8, finalists=3, jumps=8, generations=12)
"""This is for tables of many fits, and costs about a fifth as much."""
QUICK = SearchEffort(searches=(1, 1), screen=128, starts=10, basins=4, finalists=2, jumps=0, generations=0)


class SearchResult(TypedDict):
    """Where a search ended, as JSON data. `roughness` is that of `DevianceSurface`."""

    parameters: dict[str, float]
    g2: float
    roughness: float


def search(
    model: Model,
    targets: Sequence[Target],
    likelihood: str,
    seed: int,
    hints: Sequence[Mapping[str, float]] = (),
    effort: SearchEffort = THOROUGH,
) -> SearchResult:
    """Find the best parameters that it can. They are never worse than any of the `hints`."""
    rng = stream(seed, "search", model.label)
    everyone = DevianceSurface(model, Objective(model, targets, likelihood))
    if not model.free:
        return {"parameters": model.settle(), "g2": everyone.objective.g2(model.vector()), "roughness": 0}

    def surface_for(people: int) -> DevianceSurface:
        people_per_target = math.ceil(people / len(targets))
        if all(len(target.sample) <= people_per_target for target in targets):
            return everyone
        thinned = [target.thinned(people_per_target, likelihood, rng) for target in targets]
        return DevianceSurface(model, Objective(model, thinned, likelihood))

    basins = _find_basins(surface_for(FEW_PEOPLE), surface_for(MORE_PEOPLE), effort, rng)
    basins = everyone.at(np.vstack([everyone.positions(hints), basins])).best(effort.basins, FINELY_APART)
    best = _refine(everyone, basins, effort, rng)

    # The hints are scored as they came. On a rough surface, even the rounding of turning them into positions shows.
    hinted = [model.vector({parameter.name: hint[parameter.name] for parameter in model.free}) for hint in hints]
    values = np.vstack([everyone.values(best), *hinted])
    g2 = everyone.objective.g2(values)
    names = [parameter.name for parameter in model.parameters]
    return {
        "parameters": dict(zip(names, values[g2.argmin()].tolist(), strict=True)),
        "g2": float(g2.min()),
        "roughness": float(everyone.roughness(best, rng)[0]),
    }


def _find_basins(
    few: DevianceSurface, more: DevianceSurface, effort: SearchEffort, rng: np.random.Generator
) -> np.ndarray:
    """Explore the whole space cheaply, on a `few` of the participants and then on `more`."""
    screened = qmc.Sobol(len(few.free), rng=rng).random(effort.screen)
    starts = screened[np.argsort(few.g2(screened))[: effort.starts]]
    basins = few.descend(starts, ON_FEW_PEOPLE).best(effort.basins, COARSELY_APART)
    basins = more.descend(basins, ON_MORE_PEOPLE).best(effort.basins, FINELY_APART)
    if not effort.jumps:
        return basins
    jumps = more.at(_jumps_to_bounds(basins, rng)).best(effort.jumps, COARSELY_APART)
    further_basins = more.descend(jumps, AFTER_A_JUMP).best(effort.basins, FINELY_APART)
    return np.vstack([basins, further_basins])


def _refine(surface: DevianceSurface, basins: np.ndarray, effort: SearchEffort, rng: np.random.Generator) -> np.ndarray:
    """Finish the search from the basins, which come best first. Give the best position, as one row."""
    finalists = surface.descend(basins[: effort.finalists], ON_EVERYONE)
    candidates = finalists.best(1)
    if effort.generations:
        candidates = surface.descend(candidates, ALONG_A_RIDGE).positions
        restarts = _restarts_from_midrange(candidates[0])
        if len(restarts):
            candidates = np.vstack([candidates, surface.descend(restarts, AFTER_A_RESTART).best(1)])
        basins = np.vstack([finalists.positions, basins[effort.finalists :]])
        rough_basins = _promising_and_rough(surface, basins, rng)
        if len(rough_basins):
            candidates = np.vstack([candidates, _evolve(surface, rough_basins, effort.generations, rng)])
    return surface.descend(candidates, POLISH).best(1)


def _jumps_to_bounds(positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move each parameter of each position in turn to near either bound, where that is far from its place."""
    count, size = positions.shape
    offsets = rng.uniform(0, JUMP_BAND_WIDTH, (len(JUMP_BAND_STARTS), count, 1, size))
    landings = (JUMP_BAND_STARTS[:, None, None, None] + offsets).clip(0, 1)
    jumps = np.where(np.eye(size, dtype=bool), landings, positions[:, None])
    lengths = abs(jumps - positions[:, None]).max(axis=-1)
    return jumps[lengths > SHORTEST_JUMP]


def _restarts_from_midrange(position: np.ndarray) -> np.ndarray:
    """Put each parameter that is near its lower bound, in turn, back in the middle of its range.

    Near the bottom of a log scale a parameter does next to nothing, so no slope leads a descent back.
    """
    size = len(position)
    moved = np.eye(size, dtype=bool)[position < NEAR_LOWER_BOUND]
    return np.where(moved, MIDRANGE_PLACES[:, None, None], position).reshape(-1, size)


def _promising_and_rough(surface: DevianceSurface, basins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Find the basins that may hold the optimum although they look worse, since descents stop early in rough ones."""
    g2 = surface.g2(basins)
    roughness = surface.roughness(basins, rng, directions=2)
    could_be_best = g2 - HIDDEN_DEPTH * roughness < g2.min()
    return basins[(roughness > ROUGH) & could_be_best][:MOST_EVOLVED_BASINS]


def _evolve(surface: DevianceSurface, basins: np.ndarray, generations: int, rng: np.random.Generator) -> np.ndarray:
    """Run differential evolution from the basins and from points around them. Give the best position, as one row."""
    members = basins[np.arange(EVOLUTION_MEMBERS) % len(basins)]
    copies = members[len(basins) :]
    copies += rng.normal(0, EVOLUTION_SCATTER, copies.shape)
    result = optimize.differential_evolution(
        lambda columns: surface.g2(columns.T),
        bounds=[(0, 1)] * len(surface.free),
        maxiter=generations,
        init=members.clip(0, 1),  # pyright: ignore[reportArgumentType]
        recombination=0.9,
        tol=0,
        atol=0.15,  # pyright: ignore[reportArgumentType]
        polish=False,
        updating="deferred",
        vectorized=True,
        rng=rng,
    )
    return result.x[None]
