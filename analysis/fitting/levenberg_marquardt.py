"""G2 over a model's free parameters, and many Levenberg-Marquardt descents of it side by side.

A position is a point in the unit cube, where each free parameter runs from 0 at its lower bound to 1 at its upper.
Each round of all the descents is two calls to the model, so that its cost is the model's arithmetic and not Python's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...models import Model
from ...models.core.parameters import Cube
from .likelihood import Objective

FIRST_DAMPING = 0.003
DAMPING_FACTORS = np.array([0.15, 1, 8])
"""Each round tries a bolder and a more careful step beside its usual one."""
DAMPING_CUT = 2
DAMPING_RISE = 6
"""The damping is divided by the first after a step that gains, and multiplied by the second after one that fails."""
DAMPING_LIMITS = (1e-7, 10)
GIVE_UP_DAMPING = 0.5
"""A descent whose steps fail goes on with more careful ones, until its damping reaches this."""
RIDGE_SCALE = 30
LEAST_RIDGE = 1e-6
LONGEST_STEP = 0.3
ROUGHNESS_STEP = 0.003
"""The step over which roughness is measured, as a part of each parameter's range."""
MOST_NUMBERS = 10**7
"""No more residuals than this are held at a time, which bounds memory."""


class Descent(NamedTuple):
    """How to descend.

    Attributes
    ----------
    step : the distance over which slopes are taken. A wide one passes over roughness.
    rounds : the most rounds
    tolerance : a descent stops when a round gains less than this in G2
    """

    step: float
    rounds: int
    tolerance: float


@dataclass(frozen=True, eq=False)
class SearchPoints:
    """Positions (points x free parameters), with their residuals."""

    positions: np.ndarray
    residuals: np.ndarray

    @property
    def g2(self) -> np.ndarray:
        return np.vecdot(self.residuals, self.residuals)

    def best(self, count: int, apart: float = 0) -> np.ndarray:
        """Give the best positions, one from each basin.

        A point is in a better one's basin if the squared distance between their residuals is no more than `apart`.
        """
        kept: list[int] = []
        for index in np.argsort(self.g2, kind="stable"):
            distances = np.square(self.residuals[kept] - self.residuals[index]).sum(axis=1)
            if len(kept) < count and (distances > apart).all():
                kept.append(int(index))
        return self.positions[kept]

    def improve(self, chosen: np.ndarray, candidates: "SearchPoints") -> None:
        """Move each `chosen` point to the best of its row of candidates, if that is better."""
        rows = np.arange(len(chosen))
        best = candidates.g2.argmin(axis=1)
        better = candidates.g2[rows, best] < self.g2[chosen]
        self.positions[chosen[better]] = candidates.positions[rows, best][better]
        self.residuals[chosen[better]] = candidates.residuals[rows, best][better]


class DevianceSurface:
    """An `Objective` as a function of positions. Its methods take positions with any leading axes."""

    def __init__(self, model: Model, objective: Objective) -> None:
        self.objective = objective
        self.free = model.free
        self._defaults = model.vector()
        self._free_columns = [model.parameters.index(parameter) for parameter in self.free]
        self._cube = Cube(self.free)

    def values(self, positions: np.ndarray) -> np.ndarray:
        """Turn positions into sets x parameters, with the fixed parameters filled in."""
        positions = positions.reshape(-1, len(self.free))
        values = np.tile(self._defaults, (len(positions), 1))
        values[:, self._free_columns] = self._cube.values(positions)
        return values

    def positions(self, parameter_sets: Sequence[Mapping[str, float]]) -> np.ndarray:
        """Turn parameters, by name, into positions."""
        places = [[parameter.to_unit(values[parameter.name]) for parameter in self.free] for values in parameter_sets]
        return np.reshape(places, (len(parameter_sets), len(self.free))).clip(0, 1)

    def g2(self, positions: np.ndarray) -> np.ndarray:
        return self.objective.g2(self.values(positions)).reshape(positions.shape[:-1])

    def at(self, positions: np.ndarray) -> SearchPoints:
        residuals = self.objective.residuals(self.values(positions))
        return SearchPoints(positions, residuals.reshape(*positions.shape[:-1], -1))

    def descend(self, starts: np.ndarray, descent: Descent) -> SearchPoints:
        """Run Levenberg-Marquardt from each start, and give the points where they end."""
        if len(starts) > 1 and starts.size * self.objective.size > MOST_NUMBERS:
            halves = [self.descend(half, descent) for half in np.array_split(starts, 2)]
            positions = np.vstack([half.positions for half in halves])
            return SearchPoints(positions, np.vstack([half.residuals for half in halves]))

        points = self.at(starts.copy())
        damping = np.full(len(starts), FIRST_DAMPING)
        active = np.arange(len(starts))
        for number in range(descent.rounds):
            current = SearchPoints(points.positions[active], points.residuals[active])
            # The probes change sides each round, so that the bias of a wide step cancels.
            probes, slopes = self._probe(current, descent.step if number % 2 else -descent.step)
            dampings = damping[active, None] * DAMPING_FACTORS
            tried = self.at(_gauss_newton_steps(current, slopes, dampings))
            points.improve(active, probes)
            points.improve(active, tried)

            gained = tried.g2.min(axis=1) < current.g2
            best_damping = dampings[np.arange(len(active)), tried.g2.argmin(axis=1)]
            damping[active] = np.where(gained, best_damping / DAMPING_CUT, dampings[:, -1] * DAMPING_RISE)
            still_gaining = current.g2 - points.g2[active] >= descent.tolerance
            worth_another_try = ~gained & (damping[active] < GIVE_UP_DAMPING)
            active = active[still_gaining | worth_another_try]
            damping = damping.clip(*DAMPING_LIMITS)
            if not len(active):
                break
        return points

    def roughness(self, positions: np.ndarray, rng: np.random.Generator, directions: int = 6) -> np.ndarray:
        """Measure how far G2 strays from a smooth curve close to each position.

        The measure is a fourth difference, which is 0 for a cubic, averaged over random directions.
        """
        has_room = abs(positions - 0.5) < 0.5 - 2 * ROUGHNESS_STEP
        steps = rng.choice([-ROUGHNESS_STEP, ROUGHNESS_STEP], (len(positions), directions, 1, len(self.free)))
        steps = steps * has_room[:, None, None]
        around = self.g2(positions[:, None, None] + steps * np.array([-2, -1, 1, 2])[:, None])
        fourth_difference = around @ [1, -4, -4, 1] / 6 + self.g2(positions)[:, None]
        return abs(fourth_difference).mean(axis=1)

    def _probe(self, points: SearchPoints, step: float) -> tuple[SearchPoints, np.ndarray]:
        """Step along each parameter in turn. Give those points, and the slopes as points x parameters x residuals."""
        steps = np.full(points.positions.shape, step)
        leaves_cube = abs(points.positions + steps - 0.5) > 0.5
        steps[leaves_cube] *= -1
        probes = self.at(points.positions[:, None] + steps[..., None] * np.eye(len(self.free)))
        return probes, (probes.residuals - points.residuals[:, None]) / steps[..., None]


def _gauss_newton_steps(points: SearchPoints, slopes: np.ndarray, dampings: np.ndarray) -> np.ndarray:
    """Give where each step ends, as points x dampings x parameters. A parameter that presses on a bound stays."""
    gradient = (slopes @ points.residuals[..., None])[..., 0]
    presses_down = (points.positions <= 0) & (gradient > 0)
    presses_up = (points.positions >= 1) & (gradient < 0)
    can_move = ~(presses_down | presses_up)
    curvature = slopes @ slopes.mT * (can_move[:, None] & can_move[..., None])
    ridge_sizes = RIDGE_SCALE * dampings * np.sqrt(points.g2)[:, None] + LEAST_RIDGE
    ridge = ridge_sizes[..., None, None] * np.eye(can_move.shape[1])
    moves = np.linalg.solve(curvature[:, None] + ridge, -(gradient * can_move)[:, None, :, None])[..., 0]
    moves /= np.maximum(1, abs(moves).max(axis=-1, keepdims=True) / LONGEST_STEP)
    return (points.positions[:, None] + moves).clip(0, 1)
