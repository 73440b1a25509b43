"""A population: a model, and how its parameters and the lapse rate are distributed over people."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ....experiment import InputError, Sample, stream
from ....experiment.errors import argument
from ....models import Model, Parameter
from ....models.core.lapses import with_lapses
from ....models.core.simulation import LAPSE_NAME, SimulatedPeople, answered, guessing_probabilities
from .normal import ProbitNormal

LAPSE = Parameter(LAPSE_NAME, 0, 1, 0.02)
"""The share of trials on which a person chooses at random among the outcomes offered."""
STARTING_LAPSE_PROBIT = -1.5
"""This is a median lapse rate of about 7%."""
_BOUND_MARGIN = 1e-6
"""The probit of a bound is infinite, so a median stays this part of its range away from one."""


@dataclass(frozen=True, eq=False)
class Population(SimulatedPeople):
    """People who follow one model, each with their own parameters.

    Each varying parameter is scaled from its range to 0 to 1, and put through the probit. These probits are
    multivariate normal over people.

    Attributes
    ----------
    model : its `fixed` parameters are the same for everyone
    varying : the other parameters, and the lapse rate unless it is held
    normal : the distribution of their probits
    held_lapse : everyone's lapse rate, or None if it varies
    """

    model: Model
    varying: tuple[Parameter, ...]
    normal: ProbitNormal
    held_lapse: float | None = None

    @classmethod
    def spread_evenly(cls, model: Model, lapse: float | None = None) -> "Population":
        """Make people who lie all over the parameters' ranges, and who seldom lapse.

        `lapse` is a rate to hold for everyone. A model with its own parameter of that name gets no second one.
        """
        if any(parameter.name == LAPSE.name for parameter in model.parameters):
            lapse = 0.0
        varying = (*model.free, LAPSE) if lapse is None else model.free
        if not varying:
            raise InputError(
                f"Nothing in {model.label} is free to differ between people. "
                f"Use {argument('likelihood', 'all-trials')}."
            )
        means = np.array([STARTING_LAPSE_PROBIT if parameter.name == LAPSE.name else 0.0 for parameter in varying])
        held_lapse = None if lapse is None else LAPSE.check(lapse)
        return cls(model, varying, ProbitNormal.around(means, sd=1), held_lapse)

    @classmethod
    def alike(cls, model: Model, parameters: Mapping[str, float]) -> "Population":
        """Make people who all have these parameters and never lapse, as a pooled fit assumes."""
        return cls(model.fixing(parameters), (), ProbitNormal.around(np.empty(0), sd=1), held_lapse=0.0)

    def having(self, normal: ProbitNormal) -> "Population":
        """Give a copy with another distribution."""
        return replace(self, normal=normal)

    def draw(self, people: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        standard = stream(seed, "learners").standard_normal((self.normal.size, people))
        return self.values(self.normal.probits(standard))

    def values(self, probits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn probits (... x varying parameters x sets) into the parameters' own units.

        Returns
        -------
        The model's values (... x sets x parameters), and the lapse rates (... x sets).
        """
        shape = (*probits.shape[:-2], probits.shape[-1])
        by_name: dict[str, Any] = dict(self.model.fixed)
        for index, parameter in enumerate(self.varying):
            by_name[parameter.name] = from_probit(parameter, probits[..., index, :])
        values = np.empty((*shape, len(self.model.parameters)))
        for index, parameter in enumerate(self.model.parameters):
            values[..., index] = by_name[parameter.name]
        if self.held_lapse is None:
            return values, by_name[LAPSE.name]
        return values, np.full(shape, self.held_lapse)

    def medians(self) -> dict[str, float]:
        values, _ = self.values(self.normal.means[0, :, None])
        names = [parameter.name for parameter in self.model.parameters]
        return dict(zip(names, values[0].tolist(), strict=True))

    def centred_on(self, medians: Mapping[str, float]) -> "Population":
        """Move the population to these medians, and keep its covariance."""
        means = self.normal.means.copy()
        for index, parameter in enumerate(self.varying):
            if parameter.name in medians:
                place = parameter.to_unit(medians[parameter.name])
                means[0, index] = special.ndtri(np.clip(place, _BOUND_MARGIN, 1 - _BOUND_MARGIN))
        return self.having(replace(self.normal, means=means))

    def settings(self) -> dict[str, Any]:
        varying = [asdict(parameter) for parameter in self.varying]
        return {"model": self.model.identity(), "varying": varying, "lapse": self.held_lapse, **self.normal.lists()}

    def probabilities(self, values: np.ndarray, lapse: np.ndarray, sample: Sample) -> np.ndarray:
        # Learning may diverge for people in the tails. They were part of the fit, and its report counts them.
        with warnings.catch_warnings(action="ignore"):
            return super().probabilities(values, lapse, sample)

    def bind(self, sample: Sample) -> Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """Prepare to replay one sample many times, with new people from `draw` each time.

        Returns
        -------
        A function of their parameters and lapse rates. It gives what `probabilities` does, and for each person
        whether learning diverged.
        """
        shown = sample.slots >= 0
        replay = self.model.bind(sample, shown)
        person = np.nonzero(shown)[0]
        guess = guessing_probabilities(sample)

        def replay_with_lapses(values: np.ndarray, lapse: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            probabilities, diverged = replay(values)
            return with_lapses(probabilities, guess, lapse[person, None]), diverged

        return replay_with_lapses

    def answer(self, sample: Sample, seed: int) -> Sample:
        """Put new people on the sample's own trials. They leave the same trials unanswered."""
        values, lapse = self.draw(len(sample), seed)
        simulated = answered(sample, self.probabilities(values, lapse, sample), seed)
        simulated.responses[sample.responses < 0] = -1
        return simulated


def from_probit(parameter: Parameter, probits: Any) -> np.ndarray:
    """Turn one parameter's probits into its own units."""
    return np.asarray(parameter.from_unit(special.ndtr(probits)))
