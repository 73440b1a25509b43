"""What might be true, for a simulation that must not assume the answer: plausible parameters, and their people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from ...experiment import InputError, stream, unknown
from ...experiment.arguments import several
from ...models import Model, get_model
from ...models.core.registry import Models
from ...models.core.simulation import Crowd, Given, Parameters
from ..fitting.population.distribution import Learners
from ..fitting.population.stored import load_population, read_stored


@dataclass(frozen=True)
class Uncertainty:
    """What a model's true parameters might be.

    Attributes
    ----------
    spread : they lie within this factor of the model's defaults, or of a fitted population's medians
    given : values, or ranges as ``(low, high)``, to use instead
    """

    spread: float = 1.5
    given: Parameters | None = None

    def ranges(self, model: Model) -> dict[str, tuple[float, float]]:
        """Free parameters' ranges. One whose default is near 0 covers the lowest third of its scale."""
        own = {name: value for name, value in (self.given or {}).items() if name in {each.name for each in model.free}}
        model.settle(own)
        ranges = {}
        for each in model.free:
            low, high = sorted((each.default / self.spread, each.default * self.spread))
            if each.low == 0 and self.spread > 1:
                high = max(high, each.from_unit(1 / 3))
            ends = np.ravel(own[each.name])[[0, -1]] if each.name in own else np.clip([low, high], each.low, each.high)
            ranges[each.name] = (float(ends[0]), float(ends[1]))
        return ranges

    def check(self, models: Sequence[Model]) -> None:
        if not 1 <= self.spread <= 100:
            raise InputError("--spread must be from 1 to 100.")
        if len({model.label for model in models}) < len(models):
            raise InputError("Give each model once.")
        known = dict.fromkeys(each.name for model in models for each in model.free)
        for name in set(self.given or {}) - set(known):
            raise unknown("free parameter", name, known)


@dataclass(frozen=True, eq=False)
class Theory:
    """A model that might be true, with the `ranges` of its parameters, and its population in a pilot if it has one."""

    model: Model
    ranges: dict[str, tuple[float, float]]
    pilot: Learners | None = None

    def truth(self, seed: int) -> dict[str, float]:
        """Uniform on each parameter's own scale."""
        rng, drawn = stream(seed, "truth", self.model.label), {}
        for name, (low, high) in self.ranges.items():
            each = self.model.parameter(name)
            drawn[name] = low if low == high else each.from_unit(rng.uniform(each.to_unit(low), each.to_unit(high)))
        return drawn

    def crowd(self, truth: dict[str, float]) -> Crowd:
        """People who all have the true values, or else the pilot's population with them as its medians."""
        if self.pilot is None:
            return Given(self.model, truth)
        means = self.pilot.normal.means.copy()
        for index, each in enumerate(self.pilot.varying):
            if each.name in truth:
                means[0, index] = special.ndtri(np.clip(each.to_unit(truth[each.name]), 1e-6, 1 - 1e-6))
        return self.pilot.having(replace(self.pilot.normal, means=means))

    def identity(self) -> dict[str, Any]:
        return (self.pilot.identity() if self.pilot else {"model": self.model.identity()}) | {"ranges": self.ranges}


def theories_of(models: Models, uncertainty: Uncertainty | None, population: str | Path | None) -> list[Theory]:
    """With a `population` folder and no `models`, every model in it."""
    uncertainty, models = uncertainty or Uncertainty(), several(models)
    if population is None:
        chosen = [get_model(model) for model in models]
        uncertainty.check(chosen)
        return [Theory(model, uncertainty.ranges(model)) for model in chosen]
    pilots = [load_population(population, model) for model in models or read_stored(population).labels]
    uncertainty.check([each.model for each in pilots])
    return [Theory(each.model, uncertainty.ranges(_around_medians(each)), each) for each in pilots]


def _around_medians(pilot: Learners) -> Model:
    medians = pilot.medians()
    parameters = (
        replace(each, default=min(max(medians[each.name], each.low), each.high)) for each in pilot.model.parameters
    )
    return pilot.model.changed(parameters=tuple(parameters))
