"""A population of learners: a model, and how its parameters and the lapse rate are spread over people."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ....experiment import InputError, Sample, stream
from ....models import Model, Parameter
from ....models.core.simulation import answered
from .normal import Normal

LAPSE = Parameter("lapse", 0, 1, 0.02)
"""The share of trials on which a person chooses at random among the outcomes offered."""


@dataclass(frozen=True, eq=False)
class Learners:
    """Each varying parameter is put on its unit scale and through the probit, where it is normal over people.

    Attributes
    ----------
    model : its `fixed` parameters are the same for everyone
    varying : the other parameters, and the lapse rate unless it is held
    normal : the distribution of their probits
    held_lapse : everyone's lapse rate, or None where it varies
    """

    model: Model
    varying: tuple[Parameter, ...]
    normal: Normal
    held_lapse: float | None = None

    @classmethod
    def spread_evenly(cls, model: Model, lapse: float | None = None) -> "Learners":
        """People all over the parameters' ranges, who seldom lapse. A model with its own `lapse` gets no second."""
        if any(each.name == LAPSE.name for each in model.parameters):
            lapse = 0.0
        varying = (*model.free, LAPSE) if lapse is None else model.free
        if not varying:
            raise InputError(f"Nothing in {model.label} is free to differ between people. Use --likelihood all-trials.")
        means = np.array([-1.5 * (each.name == LAPSE.name) for each in varying])
        return cls(model, varying, Normal.around(means, 1), lapse if lapse is None else LAPSE.check(lapse))

    @classmethod
    def alike(cls, model: Model, parameters: Mapping[str, float]) -> "Learners":
        """People who all have these parameters and never lapse, as a pooled fit has them."""
        return cls(model.fixing(parameters), (), Normal.around(np.empty(0), 1), 0.0)

    def having(self, normal: Normal) -> "Learners":
        return replace(self, normal=normal)

    def draw(self, people: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Draw new people.

        Returns
        -------
        Their parameters, as people x parameters in the model's order, and their lapse rates.
        """
        standard = stream(seed, "learners").standard_normal((self.normal.size, people))
        return self.values(self.normal.means[0, :, None] + self.normal.root @ standard)

    def values(self, probits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From ... x varying x sets: the model's values (... x sets x parameters) and the lapse rates (... x sets)."""
        shape = (*probits.shape[:-2], probits.shape[-1])
        own = {each.name: natural(each, probits[..., index, :]) for index, each in enumerate(self.varying)}
        values = np.empty((*shape, len(self.model.parameters)))
        for index, each in enumerate(self.model.parameters):
            values[..., index] = own[each.name] if each.name in own else self.model.fixed[each.name]
        return values, own[LAPSE.name] if self.held_lapse is None else np.full(shape, self.held_lapse)

    def medians(self) -> dict[str, float]:
        """The median person's value of each of the model's parameters."""
        values = self.values(self.normal.means[0, :, None])[0][0]
        return {each.name: float(value) for each, value in zip(self.model.parameters, values, strict=True)}

    def bind(self, sample: Sample) -> Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """Prepare to replay people from `draw`, one on each participant's trials.

        Returns
        -------
        A function of their parameters and lapse rates. It gives trials x outcomes with the lapses mixed in, in the
        order of `Model.probabilities`, and whose learning diverged.
        """
        shown = sample.slots >= 0
        replay, offered, person = self.model.bind(sample, shown), sample.offered[shown], np.nonzero(shown)[0]
        guess = offered / offered.sum(axis=1, keepdims=True)

        def lapsing(values: np.ndarray, lapse: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            probabilities, diverged = replay(values)
            return probabilities + lapse[person, None] * (guess - probabilities), diverged

        return lapsing

    def answer(self, sample: Sample, seed: int) -> Sample:
        """New people on the sample's own trials, who leave the same ones unanswered."""
        drawn = answered(sample, self.bind(sample)(*self.draw(len(sample), seed))[0], seed)
        drawn.responses[sample.responses < 0] = -1
        return drawn

    def identity(self) -> dict[str, Any]:
        """Everything that results depend on, as JSON data."""
        varying = [asdict(each) for each in self.varying]
        return {"model": self.model.identity(), "varying": varying, "lapse": self.held_lapse, **self.normal.lists()}


def natural(parameter: Parameter, probits: Any) -> np.ndarray:
    """Values in the parameter's own units."""
    return np.asarray(parameter.from_unit(special.ndtr(probits)))
