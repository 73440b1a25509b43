"""Simulated participants: a schedule, a model, and responses drawn from its probabilities."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol, runtime_checkable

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
from .model import CHUNK, Model
from .parameters import Range
from .registry import get_model

Parameters = Mapping[str, float | Range]
LAPSE = "lapse"


@runtime_checkable
class Crowd(Protocol):
    """Where simulated people come from: a model's `Given` parameters, or a fitted population."""

    @property
    def model(self) -> Model: ...

    def draw(self, people: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """New people's parameters (people x parameters), and their lapse rates."""
        ...

    def identity(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Given:
    """People with the model's defaults, or with the values and ranges that are given. They never lapse."""

    model: Model
    parameters: Parameters = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.model.settle(self.parameters)

    def draw(self, people: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        return draw_parameters(self.model, self.parameters, people, seed), np.zeros(people)

    def identity(self) -> dict[str, Any]:
        return {"model": self.model.identity(), "parameters": self.model.settle(self.parameters)}


def crowd_of(source: str | Model | Crowd, parameters: Parameters | None = None) -> Crowd:
    if not isinstance(source, Crowd):
        return Given(get_model(source), parameters or {})
    if parameters:
        raise InputError("A fitted population has its own parameters, so give none with it.")
    return source


def chances(crowd: Crowd, values: np.ndarray, lapse: np.ndarray, sample: Sample) -> np.ndarray:
    """`Model.probabilities` for people whom the crowd drew, with their lapses mixed in."""
    # A population was fitted with whoever diverges in its tails, and its own report counts them.
    with warnings.catch_warnings(action=None if isinstance(crowd, Given) else "ignore"):
        probabilities = crowd.model.probabilities(sample, values)
    if not lapse.any():
        return probabilities
    shown = sample.slots >= 0
    offered, rate = sample.offered[shown], lapse[np.nonzero(shown)[0], None]
    return (1 - rate) * probabilities + rate * offered / offered.sum(axis=1, keepdims=True)


def varying(crowd: Crowd) -> list[str]:
    """The parameters in which its people differ."""
    values, lapse = crowd.draw(2, 0)
    names = [each.name for each in crowd.model.parameters]
    return [name for name, own in zip([*names, LAPSE], [*values.T, lapse], strict=True) if np.ptp(own)]


def draw_parameters(model: Model, parameters: Parameters | None, people: int, seed: int) -> np.ndarray:
    """People x parameters. A range gives each person their own uniform draw."""
    values = np.empty((people, len(model.parameters)))
    for column, (name, value) in enumerate(model.settle(parameters).items()):
        ranged = isinstance(value, tuple)
        values[:, column] = stream(seed, "parameter", name).uniform(value[0], value[1], people) if ranged else value
    return values


def draw_choices(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One outcome index for each row."""
    chance, below = rng.random(len(probabilities)), np.zeros(len(probabilities))
    choices = np.zeros(len(probabilities), int)
    for column in probabilities.T[:-1]:
        below += column
        choices += chance >= below
    return choices


def answered(sample: Sample, probabilities: np.ndarray, seed: int) -> Sample:
    """The same trials, with responses drawn from `probabilities`, as `Model.probabilities` gives them."""
    responses = np.full(sample.slots.shape, -1)
    responses[sample.slots >= 0] = draw_choices(probabilities, stream(seed, "responses"))
    responses[sample.watched] = -1
    return replace(sample, responses=responses, rt_ms=None, confidence=None)


def take_part(sample: Sample, probabilities: Callable[[Sample], np.ndarray], seed: int) -> Sample:
    """People go through whole schedules, and leave a phase once they meet its criterion.

    What comes after it is then answered again, by someone who has had only that much training.
    """
    sample = answered(sample, probabilities(sample), seed)
    for index, phase in enumerate(sample.design.phases):
        if phase.until:
            sample = sample.keep((sample.slots >= 0) & ~_after_criterion(sample, index))
            again = answered(sample, probabilities(sample), derive_seed(seed, "after", index))
            sample = replace(sample, responses=np.where(sample.phases > index, again.responses, sample.responses))
    return sample


def _after_criterion(sample: Sample, index: int) -> np.ndarray:
    """Participants x trials: the phase's trials that come after its criterion was met."""
    phase, inside = sample.design.phases[index], sample.phases == index
    assert phase.until
    feedback, responses = (
        each[inside].reshape(len(sample), phase.blocks, -1) for each in (sample.feedback, sample.responses)
    )
    met_after = phase.until.met_after(block_accuracy(responses == feedback, feedback >= 0))
    last = np.where(met_after > 0, met_after, phase.blocks)
    return inside & (sample.blocks > last[:, None])


def simulate_parts(designs: Sequence[Design], crowd: Crowd, participants: int, seed: int) -> Iterator[pd.DataFrame]:
    """The table of `simulate`, a few hundred people at a time."""
    check_participants(participants)
    digits, logged = len(str(participants * len(designs))), varying(crowd)
    for index, design in enumerate(designs):
        for start in range(0, participants, CHUNK):
            own = derive_seed(seed, design.name, start)
            sample = draw_sample(design, min(CHUNK, participants - start), own)
            names = [f"sim{index * participants + start + n + 1:0{digits}}" for n in range(len(sample))]
            values, lapse = crowd.draw(len(sample), own)
            sample = replace(sample, participants=np.array(names))
            sample = take_part(sample, partial(chances, crowd, values, lapse), own)
            lengths = (sample.slots >= 0).sum(axis=1)
            drawn = {LAPSE: lapse} | {each.name: values[:, n] for n, each in enumerate(crowd.model.parameters)}
            yield sample.table().assign(**{f"param_{name}": drawn[name].repeat(lengths) for name in logged})


def simulate(
    designs: Designs,
    model: str | Model | Crowd,
    participants: int,
    parameters: Parameters | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate people.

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
    """
    listed = load_designs(designs)
    crowd = crowd_of(model, parameters)
    table = pd.concat(simulate_parts(listed, crowd, participants, seed), ignore_index=True)
    table["kind"] = "simulated"
    table.attrs[SIMULATED_FROM] = crowd.model.label
    return with_designs(table, listed)
