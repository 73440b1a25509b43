"""Simulated participants: their parameters are drawn, and then their responses are drawn from a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...experiment import (
    Sample,
    derive_seed,
    stream,
)
from ...experiment.design.phases import block_accuracy
from ...experiment.trials.response_kinds import RATING_NOISE, response_kinds
from .lapses import with_lapses
from .model import Model
from .parameters import Range

Parameters = Mapping[str, float | Range]
LAPSE_NAME = "lapse"


class SimulatedPeople(ABC):
    """Where simulated participants come from. They follow one `model`, and may differ in its parameters.

    There are two kinds: `GivenParameters` has the values that a user gives, and a `Population` is fitted to data.
    """

    model: Model

    @property
    @abstractmethod
    def whose(self) -> str:
        """The sentence that says whose parameters these are, for the top of a report."""

    @abstractmethod
    def fixing(self, parameters: Parameters) -> "SimulatedPeople":
        """Give the same people, except that all of them have these values."""

    @abstractmethod
    def draw(self, people: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Draw new people.

        Returns
        -------
        Their parameters, as people x parameters in the model's order, and their lapse rates.
        """

    @abstractmethod
    def medians(self) -> dict[str, float]:
        """Give the median person's value of each of the model's parameters."""

    @abstractmethod
    def centred_on(self, medians: Mapping[str, float]) -> "SimulatedPeople":
        """Give people of the same kind whose median person has these values."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Describe the people as JSON data, for the record that is stored with a result."""

    def probabilities(self, values: np.ndarray, lapse: np.ndarray, sample: Sample) -> np.ndarray:
        """Give `Model.probabilities` for people from `draw`, one on each participant's trials, with their lapses."""
        probabilities = self.model.probabilities(sample, values)
        if not lapse.any():
            return probabilities
        person = np.nonzero(sample.slots >= 0)[0]
        return with_lapses(probabilities, guessing_probabilities(sample), lapse[person, None])

    def varying_names(self) -> list[str]:
        """Name the parameters in which the people differ."""
        values, lapse = self.draw(2, seed=0)
        names = [parameter.name for parameter in self.model.parameters]
        columns = zip([*names, LAPSE_NAME], [*values.T, lapse], strict=True)
        return [name for name, (first, second) in columns if first != second]


@dataclass(frozen=True)
class GivenParameters(SimulatedPeople):
    """People with the model's defaults, or with the values and ranges that are given. They never lapse."""

    model: Model
    parameters: Parameters = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.model.settle(self.parameters)  # refuses unknown names, and values out of range

    @property
    def whose(self) -> str:
        label = self.model.label
        if not self.parameters:
            return f"The parameters are the defaults of {label}: one learner, and not a population fitted to people."
        given = describe_values(self.parameters)
        if all(parameter.name in self.parameters for parameter in self.model.free):
            return f"The parameters of {label} are those that were given: {given}."
        return f"The parameters are the defaults of {label}, except for those that were given: {given}."

    def fixing(self, parameters: Parameters) -> "GivenParameters":
        return GivenParameters(self.model, {**self.parameters, **parameters})

    def draw(self, people: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        return draw_parameters(self.model, self.parameters, people, seed), np.zeros(people)

    def medians(self) -> dict[str, float]:
        return {name: float(np.mean(value)) for name, value in self.model.settle(self.parameters).items()}

    def centred_on(self, medians: Mapping[str, float]) -> "GivenParameters":
        """Give people who all have these values."""
        return self.fixing(medians)

    def settings(self) -> dict[str, Any]:
        return {"model": self.model.identity(), "parameters": self.model.settle(self.parameters)}


def describe_values(parameters: Parameters) -> str:
    """List parameters with their values or ranges, for a sentence."""
    clauses = []
    for name, value in parameters.items():
        ends = np.ravel(value)
        if len(ends) == 1:
            clauses.append(f"{name} = {ends[0]:g}")
        else:
            clauses.append(f"{name} from {ends[0]:g} to {ends[-1]:g}")
    return ", ".join(clauses)


def guessing_probabilities(sample: Sample) -> np.ndarray:
    """Give trials x outcomes for someone who picks at random among the outcomes on offer."""
    shown = sample.slots >= 0
    if "offered" in sample.logged:
        return _evenly_over(sample.offered[shown])
    return _evenly_over(sample.structure.offered)[sample.slots[shown]]  # far quicker than trial by trial


def _evenly_over(offered: np.ndarray) -> np.ndarray:
    return offered / offered.sum(axis=1, keepdims=True)


def draw_parameters(model: Model, parameters: Parameters | None, people: int, seed: int) -> np.ndarray:
    """Give people x parameters. A range gives each person their own uniform draw."""
    values = np.empty((people, len(model.parameters)))
    for column, (name, value) in enumerate(model.settle(parameters).items()):
        if isinstance(value, tuple):
            low, high = value
            values[:, column] = stream(seed, "parameter", name).uniform(low, high, people)
        else:
            values[:, column] = value
    return values


def answered(sample: Sample, probabilities: np.ndarray, seed: int, rating_noise: float = RATING_NOISE) -> Sample:
    """Give the same trials, with responses drawn from `probabilities`, which are as `Model.probabilities` has them."""
    responses = {}
    for kind in response_kinds(sample.design, rating_noise):
        responses |= kind.simulate(sample, probabilities, seed)
    return replace(sample, rt_ms=None, confidence=None, **responses)


def take_part(
    sample: Sample, probabilities: Callable[[Sample], np.ndarray], seed: int, rating_noise: float = RATING_NOISE
) -> Sample:
    """Take people through their whole schedules. They leave a phase once they meet its criterion.

    The later phases are then answered again, by someone who has had only that much training.
    """
    sample = answered(sample, probabilities(sample), seed, rating_noise)
    arrays = [column.array for kind in response_kinds(sample.design) for column in kind.columns]
    for index, phase in enumerate(sample.design.phases):
        if phase.until:
            sample = sample.keep((sample.slots >= 0) & ~_after_criterion(sample, index))
            again = answered(sample, probabilities(sample), derive_seed(seed, "after", index), rating_noise)
            is_later = sample.phases > index
            responses = {name: np.where(is_later, getattr(again, name), getattr(sample, name)) for name in arrays}
            sample = replace(sample, **responses)
    return sample


def _after_criterion(sample: Sample, phase_index: int) -> np.ndarray:
    """Mark, as participants x trials, the trials of a phase that come after its criterion was met."""
    phase = sample.design.phases[phase_index]
    assert phase.until
    in_phase = sample.phases == phase_index
    by_block = (len(sample), phase.blocks, -1)
    feedback = sample.feedback[in_phase].reshape(by_block)
    responses = sample.responses[in_phase].reshape(by_block)
    met_after = phase.until.met_after(block_accuracy(responses == feedback, feedback >= 0))
    last_block = np.where(met_after > 0, met_after, phase.blocks)
    return in_phase & (sample.blocks > last_block[:, None])
