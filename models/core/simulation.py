"""Simulated participants: their parameters are drawn, and then their responses are drawn from a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import (
    Design,
    Designs,
    InputError,
    Sample,
    check_participants,
    derive_seed,
    draw_sample,
    load_designs,
    stream,
)
from ...experiment.design.phases import block_accuracy
from ...experiment.trials.dataset import SIMULATED_FROM
from ...experiment.trials.sample import with_designs
from .lapses import with_lapses
from .model import CHUNK, Model
from .parameters import Range
from .registry import get_model

Parameters = Mapping[str, float | Range]
LAPSE_NAME = "lapse"


class SimulatedPeople(ABC):
    """Where simulated participants come from. They follow one `model`, and may differ in its parameters.

    There are two kinds: `GivenParameters` has the values that a user gives, and a `Population` is fitted to data.
    """

    model: Model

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

    def draw(self, people: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        return draw_parameters(self.model, self.parameters, people, seed), np.zeros(people)

    def medians(self) -> dict[str, float]:
        return {name: float(np.mean(value)) for name, value in self.model.settle(self.parameters).items()}

    def centred_on(self, medians: Mapping[str, float]) -> "GivenParameters":
        """Give people who all have these values."""
        return GivenParameters(self.model, {**self.parameters, **medians})

    def settings(self) -> dict[str, Any]:
        return {"model": self.model.identity(), "parameters": self.model.settle(self.parameters)}


def people_from(source: str | Model | SimulatedPeople, parameters: Parameters | None = None) -> SimulatedPeople:
    """Turn a model and its parameters into people. A fitted population is returned as it is."""
    if not isinstance(source, SimulatedPeople):
        return GivenParameters(get_model(source), parameters or {})
    if parameters:
        raise InputError("A fitted population has its own parameters, so give none with it.")
    return source


def guessing_probabilities(sample: Sample) -> np.ndarray:
    """Give trials x outcomes for someone who picks at random among the outcomes on offer."""
    offered = sample.offered[sample.slots >= 0]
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


def draw_choices(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw the index of one outcome for each row of probabilities."""
    uniform = rng.random(len(probabilities))
    cumulative = np.zeros(len(probabilities))
    choices = np.zeros(len(probabilities), int)
    for column in probabilities.T[:-1]:
        cumulative += column
        choices += uniform >= cumulative
    return choices


def answered(sample: Sample, probabilities: np.ndarray, seed: int) -> Sample:
    """Give the same trials, with responses drawn from `probabilities`, which are as `Model.probabilities` has them."""
    responses = np.full(sample.slots.shape, -1)
    responses[sample.slots >= 0] = draw_choices(probabilities, stream(seed, "responses"))
    responses[sample.watched] = -1
    return replace(sample, responses=responses, rt_ms=None, confidence=None)


def take_part(sample: Sample, probabilities: Callable[[Sample], np.ndarray], seed: int) -> Sample:
    """Take people through their whole schedules. They leave a phase once they meet its criterion.

    The later phases are then answered again, by someone who has had only that much training.
    """
    sample = answered(sample, probabilities(sample), seed)
    for index, phase in enumerate(sample.design.phases):
        if phase.until:
            sample = sample.keep((sample.slots >= 0) & ~_after_criterion(sample, index))
            again = answered(sample, probabilities(sample), derive_seed(seed, "after", index))
            responses = np.where(sample.phases > index, again.responses, sample.responses)
            sample = replace(sample, responses=responses)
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


def simulate_parts(
    designs: Sequence[Design], people: SimulatedPeople, participants: int, seed: int
) -> Iterator[pd.DataFrame]:
    """Yield the table of `simulate`, a few hundred participants at a time."""
    check_participants(participants)
    digits = len(str(participants * len(designs)))
    for index, design in enumerate(designs):
        for start in range(0, participants, CHUNK):
            count = min(CHUNK, participants - start)
            first_number = index * participants + start + 1
            ids = [f"sim{number:0{digits}}" for number in range(first_number, first_number + count)]
            yield _simulated_table(design, people, ids, derive_seed(seed, design.name, start))


def _simulated_table(design: Design, people: SimulatedPeople, ids: Sequence[str], seed: int) -> pd.DataFrame:
    sample = replace(draw_sample(design, len(ids), seed), participants=np.array(ids))
    values, lapse = people.draw(len(ids), seed)
    sample = take_part(sample, partial(people.probabilities, values, lapse), seed)

    drawn = {LAPSE_NAME: lapse}
    for column, parameter in enumerate(people.model.parameters):
        drawn[parameter.name] = values[:, column]
    trial_counts = (sample.slots >= 0).sum(axis=1)
    logged = {f"param_{name}": drawn[name].repeat(trial_counts) for name in people.varying_names()}
    return sample.table().assign(**logged)


def simulate(
    designs: Designs,
    model: str | Model | SimulatedPeople,
    participants: int,
    parameters: Parameters | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate participants.

    Parameters
    ----------
    designs : one design or several, each a built-in name or a file
    model : a name from `model_names`, ``NAME:ENCODING``, a file or a `Model`; or a fitted population, from
        `ibre.analysis.load_population`
    participants : how many in each design
    parameters : values in place of the defaults. ``(low, high)`` is drawn for each person.
    seed : fixes every random step

    Returns
    -------
    A trial table, which remembers its designs and that it is simulated. Each parameter in which people differ is
    logged as ``param_<name>``.

    Examples
    --------
    >>> trials = simulate("ibre-basic", "adit", 3, {"learning_rate": (0.1, 0.3)})
    >>> trials["param_learning_rate"].nunique()
    3
    """
    loaded = load_designs(designs)
    people = people_from(model, parameters)
    table = pd.concat(simulate_parts(loaded, people, participants, seed), ignore_index=True)
    table["kind"] = "simulated"
    table.attrs[SIMULATED_FROM] = people.model.label
    return with_designs(table, loaded)
