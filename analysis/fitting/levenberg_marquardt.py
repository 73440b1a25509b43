"""G2 over the unit cube of a model's free parameters, and many descents of it side by side.

Each round of all the descents is two calls to the model, whose cost is then its arithmetic and not Python's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...models import Model
from ...models.core.parameters import Cube
from .likelihood import Objective

DAMPINGS = np.array([0.15, 1, 8])
"""Each round tries a bolder and a more careful step beside its usual one."""
LONGEST_STEP = 0.3
TINY = 0.003
"""The step over which roughness is measured, as a part of each parameter's range."""
MOST_NUMBERS = 10**7
"""Residuals held at a time, which bounds memory."""


@dataclass(frozen=True, eq=False)
class Points:
    """Places in the cube (points x free parameters), with their residuals."""

    positions: np.ndarray
    residuals: np.ndarray

    @property
    def g2(self) -> np.ndarray:
        return np.vecdot(self.residuals, self.residuals)

    def best(self, count: int, apart: float = 0) -> np.ndarray:
        """The best positions, without any whose residuals are within `apart`, in squares, of a better one's."""
        kept: list[int] = []
        for index in np.argsort(self.g2, kind="stable"):
            gaps = np.square(self.residuals[kept] - self.residuals[index]).sum(axis=1)
            if len(kept) < count and (gaps > apart).all():
                kept.append(int(index))
        return self.positions[kept]


class Surface:
    def __init__(self, model: Model, objective: Objective) -> None:
        self.model, self.objective, self.free = model, objective, model.free
        self._defaults, self._columns = model.vector(), [model.parameters.index(each) for each in self.free]
        self._cube = Cube(self.free)

    def values(self, positions: np.ndarray) -> np.ndarray:
        """Sets x parameters."""
        values = np.tile(self._defaults, (len(positions), 1))
        values[:, self._columns] = self._cube.values(positions)
        return values

    def positions(self, parameters: Sequence[Mapping[str, float]]) -> np.ndarray:
        places = [[each.to_unit(own[each.name]) for each in self.free] for own in parameters]
        return np.reshape(places, (len(parameters), len(self.free))).clip(0, 1)

    def g2(self, positions: np.ndarray) -> np.ndarray:
        """For positions with any leading axes."""
        return self.objective.g2(self.values(positions.reshape(-1, len(self.free)))).reshape(positions.shape[:-1])

    def at(self, positions: np.ndarray) -> Points:
        residuals = self.objective.residuals(self.values(positions.reshape(-1, len(self.free))))
        return Points(positions, residuals.reshape(*positions.shape[:-1], -1))

    def descend(self, starts: np.ndarray, step: float, rounds: int, tolerance: float) -> Points:
        """Levenberg-Marquardt from each start, with slopes taken over `step`, until a round gains under `tolerance`."""
        if len(starts) > 1 and starts.size * self.objective.size > MOST_NUMBERS:
            halves = [self.descend(half, step, rounds, tolerance) for half in np.array_split(starts, 2)]
            return Points(
                np.vstack([each.positions for each in halves]), np.vstack([each.residuals for each in halves])
            )
        points, damping, going = self.at(starts.copy()), np.full(len(starts), 0.003), np.arange(len(starts))
        for turn in range(rounds):
            here = Points(points.positions[going], points.residuals[going])
            # The probes change sides each round, so that the bias of a wide step cancels.
            steps = np.full(here.positions.shape, step if turn % 2 else -step)
            steps[abs(here.positions + steps - 0.5) > 0.5] *= -1
            probes = self.at(here.positions[:, None] + steps[..., None] * np.eye(len(self.free)))
            dampings, rows = damping[going, None] * DAMPINGS, np.arange(len(going))
            tried = self.at(_moved(here, (probes.residuals - here.residuals[:, None]) / steps[..., None], dampings))

            gained = tried.g2.min(axis=1) < here.g2
            damping[going] = np.where(gained, dampings[rows, tried.g2.argmin(axis=1)] / 2, dampings[:, -1] * 6)
            for others in (probes, tried):
                best = others.g2.argmin(axis=1)
                better = others.g2[rows, best] < points.g2[going]
                points.positions[going[better]] = others.positions[rows, best][better]
                points.residuals[going[better]] = others.residuals[rows, best][better]
            going = going[(here.g2 - points.g2[going] >= tolerance) | (~gained & (damping[going] < 0.5))]
            damping = damping.clip(1e-7, 10)
            if not len(going):
                break
        return points

    def roughness(self, positions: np.ndarray, rng: np.random.Generator, directions: int = 6) -> np.ndarray:
        """How far G2 strays from a smooth curve close to each position: a fourth difference, which is 0 for a cubic."""
        inside = abs(positions - 0.5) < 0.5 - 2 * TINY
        steps = rng.choice([-TINY, TINY], (len(positions), directions, 1, len(self.free))) * inside[:, None, None]
        around = self.g2(positions[:, None, None] + steps * np.array([-2, -1, 1, 2])[:, None])
        return abs(around @ [1, -4, -4, 1] / 6 + self.g2(positions)[:, None]).mean(axis=1)


def _moved(points: Points, slopes: np.ndarray, dampings: np.ndarray) -> np.ndarray:
    """Points x dampings x parameters: where each Gauss-Newton step ends. A parameter that presses on a bound stays."""
    gradient = (slopes @ points.residuals[..., None])[..., 0]
    free = ~(((points.positions <= 0) & (gradient > 0)) | ((points.positions >= 1) & (gradient < 0)))
    curvature = slopes @ slopes.mT * (free[:, None] & free[..., None])
    ridge = (30 * dampings * np.sqrt(points.g2)[:, None] + 1e-6)[..., None, None] * np.eye(free.shape[1])
    moves = np.linalg.solve(curvature[:, None] + ridge, -(gradient * free)[:, None, :, None])[..., 0]
    moves /= np.maximum(1, abs(moves).max(axis=-1, keepdims=True) / LONGEST_STEP)
    return (points.positions[:, None] + moves).clip(0, 1)
