"""A population: a model, and how its parameters and the lapse rate are distributed over people."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy import special

from ...experiment import InputError, Sample, stream
from ...experiment.errors import argument
from .lapses import with_lapses
from .model import Model
from .model_titles import in_prose
from .normal import ProbitNormal
from .parameters import Parameter
from .sampling_error import SamplingError
from .simulation import LAPSE_NAME, Parameters, SimulatedPeople, answered, describe_values, guessing_probabilities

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
    held : the values that `fixing` gave to everyone. The model leaves them free, so a fit of it must find them.
    sampling_error : how precisely the fit knew the distribution
    fitted_to : whom it was fitted to, as a phrase
    built_in : the name of the built-in people that these are, if they are
    """

    model: Model
    varying: tuple[Parameter, ...]
    normal: ProbitNormal
    held_lapse: float | None = None
    held: Mapping[str, float] = field(default_factory=dict)
    sampling_error: SamplingError | None = None
    fitted_to: str = ""
    built_in: str = ""

    @classmethod
    def spread_evenly(cls, model: Model, lapse: float | None = None) -> "Population":
        """Make people who lie all over the parameters' ranges, and who seldom lapse.

        `lapse` is a rate to hold for everyone. A model with its own parameter of that name gets no second one.
        """
        if _has_own_lapse(model):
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

    @property
    def whose(self) -> str:
        label = in_prose(self.model.label)
        if self.built_in:
            source = f"the built-in people “{self.built_in}”, a population of {label}"
        else:
            source = f"a population of {label}"
        if self.fitted_to:
            source += f" fitted to {self.fitted_to}"
        if self.held:
            source += f", except that everyone has {describe_values(self.held)}"
        return f"The parameters are those of {source}."

    def fixing(self, parameters: Parameters) -> "Population":
        """Give everyone these values, of which ``lapse`` may be one. The others keep their marginal distribution."""
        if not parameters:
            return self
        values = {name: self._checked(name, value) for name, value in parameters.items()}
        kept = [index for index, parameter in enumerate(self.varying) if parameter.name not in values]
        held_lapse = self.held_lapse
        if LAPSE.name in values and not _has_own_lapse(self.model):
            held_lapse = values[LAPSE.name]
        return replace(
            self,
            varying=tuple(self.varying[index] for index in kept),
            normal=self.normal.only(kept),
            held_lapse=held_lapse,
            held={**self.held, **values},
            sampling_error=self.sampling_error.only(kept) if self.sampling_error else None,
        )

    def _checked(self, name: str, value: Any) -> float:
        if np.size(value) != 1:
            raise InputError(f"With a population, {name} is fixed for everyone. Give it one value, and not a range.")
        if name == LAPSE.name and not _has_own_lapse(self.model):
            return LAPSE.check(value)
        return self.model.settle({name: value})[name]

    def perturbed(self, seed: int) -> "Population":
        """Draw other means and SDs, from a normal approximation to the fit's sampling distribution.

        Such populations show how uncertain a prediction is. Their mean prediction can drift from the fit's.
        """
        if self.sampling_error is None:
            raise InputError(f"This population of {self.model.label} was not fitted, so it has no uncertainty.")
        return self.having(self.sampling_error.perturb(self.normal, stream(seed, "perturbed")))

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
        by_name: dict[str, Any] = {**self.model.fixed, **self.held}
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
        held = {"lapse": self.held_lapse, "held": dict(self.held)}
        return {"model": self.model.identity(), "varying": varying, **held, **self.normal.lists()}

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


def _has_own_lapse(model: Model) -> bool:
    return any(parameter.name == LAPSE.name for parameter in model.parameters)


def from_probit(parameter: Parameter, probits: Any) -> np.ndarray:
    """Turn one parameter's probits into its own units."""
    return np.asarray(parameter.from_unit(special.ndtr(probits)))
