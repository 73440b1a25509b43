"""The parameters that might be true, for simulations that must not assume the answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...experiment import Design, InputError, stream, unknown
from ...experiment.arguments import several
from ...experiment.errors import argument
from ...experiment.trials.dataset import WHOSE_PARAMETERS
from ...models import Parameter
from ...models.core.choosing_people import choose_people, default_population, fitted_models, is_fit_folder
from ...models.core.population import Population
from ...models.core.registry import Models
from ...models.core.simulation import Parameters, SimulatedPeople
from .simulated_people import describe_pilot, lean_correlation

MOST_SPREAD = 100
NEAR_ZERO_PART = 1 / 3
"""A factor says little about a value near 0, so a parameter that can be 0 ranges over this part of its scale."""


@dataclass(frozen=True)
class Uncertainty:
    """What a model's true parameters might be.

    Attributes
    ----------
    spread : they lie within this factor of the model's defaults, or of a fitted population's medians
    given : values, or ranges as ``(low, high)``, to use instead. In a population, everyone has a given value.
    """

    spread: float = 1.5
    given: Parameters | None = None

    def check(self, generators: Sequence[SimulatedPeople]) -> None:
        """Refuse a spread, models or given values that cannot be used."""
        models = [people.model for people in generators]
        if not 1 <= self.spread <= MOST_SPREAD:
            raise InputError(f"{argument('spread')} must be from 1 to {MOST_SPREAD}.")
        if len({model.label for model in models}) < len(models):
            raise InputError("Give each model once.")
        known = dict.fromkeys(parameter.name for model in models for parameter in model.free)
        for people in generators:
            if isinstance(people, Population):
                known |= dict.fromkeys(people.held)  # these may include the lapse rate
        for name in self.given or {}:
            if name not in known:
                raise unknown("free parameter", name, known)

    def single_values(self, people: Population) -> Parameters:
        """Pick out the given values that are not ranges, for the parameters in which these people differ."""
        varying = [parameter.name for parameter in people.varying]
        return {name: value for name, value in (self.given or {}).items() if name in varying and np.size(value) == 1}

    def ranges(self, people: SimulatedPeople) -> dict[str, tuple[float, float]]:
        """Give the range of each free parameter's true value."""
        given = self.given or {}
        medians = people.medians()
        ranges = {}
        for parameter in people.model.free:
            name = parameter.name
            if name in given:
                ends = np.ravel(people.model.settle({name: given[name]})[name])
            else:
                ends = self._around(medians[name], parameter)
            ranges[name] = (float(ends[0]), float(ends[-1]))
        return ranges

    def draw(self, people: SimulatedPeople, seed: int) -> dict[str, float]:
        """Draw one set of true values from the `ranges`, uniformly on each parameter's own scale."""
        rng = stream(seed, "truth", people.model.label)
        truth = {}
        for name, (low, high) in self.ranges(people).items():
            parameter = people.model.parameter(name)
            if low == high:
                truth[name] = low
            else:
                truth[name] = parameter.from_unit(rng.uniform(parameter.to_unit(low), parameter.to_unit(high)))
        return truth

    def settings(self, generators: Sequence[SimulatedPeople]) -> list[dict[str, Any]]:
        """Describe each model's people and their ranges, for the record that is stored with a result."""
        return [{**people.settings(), "ranges": self.ranges(people)} for people in generators]

    def _around(self, median: float, parameter: Parameter) -> np.ndarray:
        centre = min(max(median, parameter.low), parameter.high)
        low, high = sorted((centre / self.spread, centre * self.spread))
        if parameter.low == 0 and self.spread > 1:
            high = max(high, parameter.from_unit(NEAR_ZERO_PART))
        return np.clip([low, high], parameter.low, parameter.high)


def generating_people(
    designs: Sequence[Design], models: Models, uncertainty: Uncertainty, population: str | Path | None
) -> list[SimulatedPeople]:
    """Give the people of each model that might be true. A fit's folder without `models` gives all of its own.

    In a population, a parameter that is given one value is fixed for everyone. A range is for the median person.
    """
    names = several(models)
    if not names and population is not None and is_fit_folder(population):
        names = fitted_models(population)
    generators = []
    for name in names:
        source = population
        if source is None:
            source = default_population(designs, name, uncertainty.given)
        people = choose_people(designs, name, population=source)
        if isinstance(people, Population):
            people = people.fixing(uncertainty.single_values(people))
        generators.append(people)
    uncertainty.check(generators)
    return generators


def people_settings(
    generators: Sequence[SimulatedPeople], population: str | Path | None, correlation: float | None
) -> dict[str, Any]:
    """Give what a result stores about whose parameters were used, and about how its people differ."""
    return {
        WHOSE_PARAMETERS: [people.whose for people in generators],
        "populations": [people.model.label for people in generators if isinstance(people, Population)],
        "pilot": describe_pilot(population),
        "correlation": max(lean_correlation(correlation, people) for people in generators),
        "leaning": [people.model.label for people in generators if lean_correlation(correlation, people)],
    }
