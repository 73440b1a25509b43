"""One seeded global search for the parameters with the least G2.

G2 has flat ridges, several basins and, where attention is clipped to zero, a roughness that traps a search with
exact gradients. So many starts race downhill on a few of the people, with slopes taken over wide steps, and only
the best basins go on to more people. Where those are rough, SciPy's differential evolution takes over from them.
benchmarks/optimiser.py sets this against differential evolution alone, and against CMA-ES.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from scipy import optimize
from scipy.stats import qmc

from ...experiment import stream
from ...models import Model
from .levenberg_marquardt import Surface
from .likelihood import Objective, Target

FEW, MORE = 24, 72
"""People replayed in the first and the second race, over all targets."""
ROUGH = 0.25
"""From this `Surface.roughness`, descents stop short of the best points."""
REACH = 15
"""A rough basin is taken to hide points as many times its roughness below where a descent stopped."""
MEMBERS = 24


@dataclass(frozen=True)
class SearchEffort:
    """How hard to search.

    Attributes
    ----------
    searches : the least and the most independent searches; there are more while the best two disagree
    screen : space-filling points scored
    starts, basins, finalists : the points that descend on a few people, on more, and on everyone
    leaps : further descents, from the basins with one parameter moved far along its range
    generations : of differential evolution, where G2 is rough. With any, parameters near zero are also tried higher.
    """

    searches: tuple[int, int]
    screen: int
    starts: int
    basins: int
    finalists: int
    leaps: int
    generations: int


THOROUGH = SearchEffort(searches=(2, 4), screen=512, starts=48, basins=12, finalists=4, leaps=24, generations=40)
SINGLE = SearchEffort(searches=(1, 1), screen=256, starts=24, basins=8, finalists=3, leaps=8, generations=12)
"""For tables of many fits, at about a fifth of the cost."""
QUICK = SearchEffort(searches=(1, 1), screen=128, starts=10, basins=4, finalists=2, leaps=0, generations=0)


class SearchResult(TypedDict):
    """Where a search ended, as JSON data. `roughness` is that of `Surface`."""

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
    """The best parameters that it finds, which are never worse than any of the `hints`."""
    rng, full = stream(seed, "search", model.label), Surface(model, Objective(model, targets, likelihood))
    if not model.free:
        return {"parameters": model.settle(), "g2": full.objective.g2(model.vector()), "roughness": 0}

    def thinned(people: int) -> Surface:
        some = [each.thinned(math.ceil(people / len(targets)), likelihood, rng) for each in targets]
        same = all(own is each for own, each in zip(some, targets, strict=True))
        return full if same else Surface(model, Objective(model, some, likelihood))

    few, more = thinned(FEW), thinned(MORE)
    field = qmc.Sobol(len(model.free), rng=rng).random(effort.screen)
    field = field[np.argsort(few.g2(field))[: effort.starts]]
    field = few.descend(field, 0.04, 6, 0.5).best(effort.basins, apart=6)
    field = more.descend(field, 0.03, 6, 0.2).best(effort.basins, apart=3)
    if effort.leaps:
        leaps = more.at(_leaps(field, rng)).best(effort.leaps, apart=6)
        field = np.vstack([field, more.descend(leaps, 0.03, 4, 0.3).best(effort.basins, apart=3)])
    field = full.at(np.vstack([full.positions(hints), field])).best(effort.basins, apart=3)
    finalists = full.descend(field[: effort.finalists], 0.01, 8, 0.2)
    best = finalists.best(1)
    if effort.generations:
        field[: effort.finalists] = finalists.positions
        best = full.descend(best, 0.02, 12, 0.01).positions  # along a flat ridge, each round gains little
        if len(woken := _woken(best[0])):
            best = np.vstack([best, full.descend(woken, 0.02, 12, 0.05).best(1)])
        if len(rough := _promising_and_rough(full, field, rng)):
            best = np.vstack([best, _evolved(full, rough, effort.generations, rng)])
    best = full.descend(best, 1e-4, 20, 0.01).best(1)

    # The hints are scored as they came: on a rough surface, even rounding on the way into the cube would show.
    given = [model.vector({each.name: hint[each.name] for each in model.free}) for hint in hints]
    values = np.vstack([full.values(best), *given])
    g2 = full.objective.g2(values)
    parameters = dict(zip((each.name for each in model.parameters), values[g2.argmin()].tolist(), strict=True))
    return {"parameters": parameters, "g2": float(g2.min()), "roughness": float(full.roughness(best, rng)[0])}


def _leaps(positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each position with each parameter in turn near either bound, where that is far from its place."""
    size = positions.shape[1]
    ends = np.array([-0.05, 0.9])[:, None, None, None] + rng.uniform(0, 0.15, (2, len(positions), 1, size))
    leaps = np.where(np.eye(size, dtype=bool), ends.clip(0, 1), positions[:, None])
    return leaps[abs(leaps - positions[:, None]).max(axis=-1) > 0.15]


def _woken(position: np.ndarray) -> np.ndarray:
    """The position with each parameter that is near its lower bound put back in the middle of its range.

    Down there on a log scale, a parameter does next to nothing, so no slope leads a descent back.
    """
    asleep = np.eye(len(position), dtype=bool)[position < 0.2]
    return np.where(asleep, np.array([0.4, 0.6])[:, None, None], position).reshape(-1, len(position))


def _promising_and_rough(surface: Surface, basins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A descent stops early where G2 is rough, so such a basin may hold the optimum although it looks worse."""
    g2, roughness = surface.g2(basins), surface.roughness(basins, rng, directions=2)
    return basins[(roughness > ROUGH) & (g2 - REACH * roughness < g2.min())][: MEMBERS // 4]


def _evolved(surface: Surface, basins: np.ndarray, generations: int, rng: np.random.Generator) -> np.ndarray:
    """The best point of a population that starts as the basins, and points around them."""
    members = basins[np.arange(MEMBERS) % len(basins)]
    members[len(basins) :] += rng.normal(0, 0.04, members[len(basins) :].shape)
    settings: dict[str, Any] = {"recombination": 0.9, "tol": 0, "atol": 0.15, "polish": False, "updating": "deferred"}
    found = optimize.differential_evolution(
        lambda columns: surface.g2(columns.T),
        [(0, 1)] * len(surface.free),
        maxiter=generations,
        init=members.clip(0, 1),  # pyright: ignore[reportArgumentType]
        vectorized=True,
        rng=rng,
        **settings,
    )
    return found.x[None]
