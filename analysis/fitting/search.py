"""A seeded global search for the parameters with the least G2.

G2 has flat ridges, several basins and, where attention is clipped to zero, a fine roughness that traps a
search with exact gradients. So slopes are taken over wide steps, many starts race on a thinned sample,
and only the best few basins are finished on everyone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import qmc

from ...experiment import stream
from ...models import Model
from .likelihood import Objective, Target

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
MOST_HOPS = 5
WIDE, FINE = 0.01, 1e-4
"""Steps for slopes, as parts of a parameter's range."""


@dataclass(frozen=True)
class Effort:
    """How hard to search.

    Attributes
    ----------
    screen : space-filling points scored
    starts : the best of them, which race on a thinned sample
    finalists : the basins finished on everyone
    hops : fresh descents from near the best point, repeated while they gain
    nested : whether nested forms are fitted for their optima, even if nobody asked for them
    """

    screen: int
    starts: int
    finalists: int
    hops: int
    nested: bool


THOROUGH = Effort(screen=256, starts=32, finalists=4, hops=4, nested=True)
QUICK = Effort(screen=64, starts=6, finalists=2, hops=0, nested=False)


@dataclass(frozen=True)
class Point:
    g2: float
    position: np.ndarray
    residuals: np.ndarray


class Surface:
    """An objective over the unit cube of a model's free parameters."""

    def __init__(self, model: Model, objective: Objective) -> None:
        self.model, self.objective = model, objective

    def parameters(self, position: np.ndarray) -> dict[str, float]:
        free = {each.name: each.from_unit(float(at)) for each, at in zip(self.model.free, position, strict=True)}
        return {each.name: {**self.model.fixed, **free}[each.name] for each in self.model.parameters}

    def position(self, parameters: Mapping[str, float]) -> np.ndarray:
        return np.array([each.to_unit(parameters[each.name]) for each in self.model.free])

    def at(self, position: np.ndarray) -> Point:
        position = position.clip(0, 1)
        residuals = self.objective.residuals(np.array(list(self.parameters(position).values())))
        return Point(float(residuals @ residuals), position, residuals)

    def descend(self, point: Point, step: float, rounds: int, tolerance: float) -> Point:
        """Levenberg-Marquardt inside the cube, with slopes taken over `step`."""
        damping, identity = 0.003, np.eye(len(point.position))
        for turn in range(rounds):
            # The probes change sides each round, so that the bias of a wide step cancels.
            steps = np.full(len(identity), step if turn % 2 else -step)
            steps[abs(point.position + steps - 0.5) > 0.5] *= -1
            probes = [self.at(point.position + each) for each in steps[:, None] * identity]
            slopes = np.array([each.residuals - point.residuals for each in probes]) / steps[:, None]
            gradient, curvature = slopes @ point.residuals, slopes @ slopes.T
            held = ((point.position <= 0) & (gradient > 0)) | ((point.position >= 1) & (gradient < 0))
            gradient[held], curvature[held], curvature[:, held] = 0, 0, 0
            best = min([point, *probes], key=_g2)
            for _ in range(5):
                move = np.linalg.solve(curvature + (damping * 30 * np.sqrt(point.g2) + 1e-9) * identity, -gradient)
                tried = self.at(point.position + move / max(1, abs(move).max() / 0.3))
                if tried.g2 < point.g2:
                    best, damping = min(best, tried, key=_g2), damping / 4
                    break
                damping *= 6
            gain, point, damping = point.g2 - best.g2, best, min(damping, 10)
            if gain < tolerance:
                break
        return point

    def finish(self, point: Point) -> Point:
        for step, tolerance in ((WIDE, 0.05), (FINE, 0.005)):
            point = self.descend(point, step, 20, tolerance)
        return point


def search(
    model: Model,
    targets: Sequence[Target],
    likelihood: str,
    seed: int,
    hints: Sequence[Mapping[str, float]] = (),
    effort: Effort = THOROUGH,
    mapper: Mapper = map,
) -> tuple[dict[str, float], float]:
    """The best parameters and their G2, which is never above that of any of the `hints`."""
    full = Surface(model, Objective(model, targets, likelihood))
    if not model.free:
        return full.parameters(np.empty(0)), full.at(np.empty(0)).g2
    rng = stream(seed, "search", model.label)
    points = [full.at(full.position(hint)) for hint in hints]
    coarse, finer = (
        Surface(model, Objective(model, [each.thinned(people, likelihood) for each in targets], likelihood))
        for people in (8, 16)
    )
    screen = qmc.Sobol(len(model.free), rng=rng).random(effort.screen)
    field = sorted(mapper(coarse.at, screen), key=_g2)[: effort.starts]
    field = _apart(mapper(lambda point: coarse.descend(point, WIDE, 5, 0.3), field))[: effort.starts * 3 // 8]
    field = _apart(mapper(lambda point: finer.descend(finer.at(point.position), WIDE, 10, 0.1), field))
    points += mapper(full.at, [point.position for point in field])
    best = min(mapper(full.finish, _apart(points)[: effort.finalists]), key=_g2)
    for _ in range(MOST_HOPS):
        nearby = best.position + rng.normal(0, 0.03, (effort.hops, len(model.free)))
        before, best = best, min([best, *mapper(lambda start: full.finish(full.at(start)), nearby)], key=_g2)
        if before.g2 - best.g2 < 0.5:
            break
    return full.parameters(best.position), best.g2


def _g2(point: Point) -> float:
    return point.g2


def _apart(points: Iterable[Point]) -> list[Point]:
    """Best first, without those that lie in the basin of a better one, judged by their residuals."""
    kept: list[Point] = []
    for point in sorted(points, key=_g2):
        if all(np.square(point.residuals - other.residuals).sum() > 1 for other in kept):
            kept.append(point)
    return kept
