"""One set of parameters for each person: drawn for someone simulated, or estimated from a participant's responses.

A person's responses allow many sets, because parameters trade off. The mean of those sets need not be among them:
halfway between two learners who both answer like the person, there may be one who does not. So we draw sets from the
person's posterior distribution, and keep the one whose predictions are nearest to the mean of all their predictions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...experiment import Design, Sample, derive_seed, draw_sample, stream
from ...models import Model
from ...models.core.model import check_trained
from ...models.core.population import Population
from ...models.core.simulation import LAPSE_NAME, SimulatedPeople, take_part
from ..fitting.population.em import THOROUGH, adapt_proposals
from ..fitting.population.sampling import samplers_for
from ..jobs import Runner

WEIGHTED_POINTS = 2048
"""A person's posterior distribution is represented by this many weighted sets."""
POSTERIOR_DRAWS = 128
"""This many of them are drawn by their weights, and replayed on every trial."""
PEOPLE_IN_A_JOB = 64


@dataclass(frozen=True, eq=False)
class PersonalParameters:
    """The parameters of the people in one sample.

    Attributes
    ----------
    values : people x parameters, in the model's order
    lapse : each person's lapse rate
    """

    values: np.ndarray
    lapse: np.ndarray

    def take(self, people: np.ndarray | slice) -> "PersonalParameters":
        """Select people, as `Sample.take` does."""
        return PersonalParameters(self.values[people], self.lapse[people])

    def by_name(self, model: Model) -> dict[str, np.ndarray]:
        """Give everyone's values of each of the model's parameters, and then the lapse rates if anyone lapses."""
        columns = {parameter.name: self.values[:, index] for index, parameter in enumerate(model.parameters)}
        if self.lapse.any():
            columns[LAPSE_NAME] = self.lapse
        return columns

    def replacing(self, model: Model, given: Mapping[str, float]) -> "PersonalParameters":
        """Give everyone these values, and leave the rest as they are. The values must have been checked."""
        names = [parameter.name for parameter in model.parameters]
        values = self.values.copy()
        lapse = self.lapse.copy()
        for name, value in given.items():
            if name in names:
                values[:, names.index(name)] = value
            else:
                lapse[:] = value
        return PersonalParameters(values, lapse)


def simulate_condition(
    design: Design, people: SimulatedPeople, participants: int, seed: int
) -> tuple[Sample, PersonalParameters]:
    """Take new people through a design, and give their trials and their parameters.

    With one seed, every model gets the same trial orders and the same random numbers.
    """
    seed = derive_seed(seed, design.name)
    values, lapse = people.draw(participants, seed)
    sample = take_part(draw_sample(design, participants, seed), partial(people.probabilities, values, lapse), seed)
    return sample, PersonalParameters(values, lapse)


def estimate_people(
    population: Population, samples: Sequence[Sample], likelihood: str, seed: int, runner: Runner
) -> list[PersonalParameters]:
    """Estimate the parameters of everyone in each sample. They need not be those whom the population was fitted to.

    A person's estimates do not depend on who else is in the samples.
    """
    jobs = []
    for sample in samples:
        check_trained(sample)
        for start in range(0, len(sample), PEOPLE_IN_A_JOB):
            jobs.append((population, sample.take(slice(start, start + PEOPLE_IN_A_JOB)), likelihood, seed))
    rows = np.vstack(runner.map("Estimating each participant", _estimate_some, jobs))
    ends = np.cumsum([len(sample) for sample in samples])
    return [PersonalParameters(own[:, :-1], own[:, -1]) for own in np.split(rows, ends[:-1])]


def _estimate_some(population: Population, sample: Sample, likelihood: str, seed: int) -> list[list[float]]:
    """Give a row for each person, with their parameters and then their lapse rate."""
    rows = []
    for index, participant in enumerate(sample.participants):
        person = sample.take(slice(index, index + 1))
        draws = _posterior_draws(population, person, likelihood, stream(seed, "estimates", str(participant)))
        typical = _most_typical(population, person, draws)
        rows.append([*draws.values[typical].tolist(), float(draws.lapse[typical])])
    return rows


def _posterior_draws(
    population: Population, person: Sample, likelihood: str, rng: np.random.Generator
) -> PersonalParameters:
    """Draw sets that one person may have, with the importance sampler of `fit`."""
    (sampler,) = samplers_for(population, [person], likelihood)
    adapt_proposals([sampler], THOROUGH, rng)
    points = sampler.draw(WEIGHTED_POINTS, rng)
    drawn = rng.choice(WEIGHTED_POINTS, POSTERIOR_DRAWS, p=points.weights()[0])
    probits = population.normal.probits(points.standard[0][:, drawn])
    return PersonalParameters(*population.values(probits))


def _most_typical(population: Population, person: Sample, draws: PersonalParameters) -> int:
    """Find the draw whose probabilities, over all the person's trials, are nearest to the mean of the draws'."""
    copies = person.take(np.zeros(POSTERIOR_DRAWS, int))
    probabilities = population.probabilities(draws.values, draws.lapse, copies).reshape(POSTERIOR_DRAWS, -1)
    distances = np.square(probabilities - probabilities.mean(axis=0)).sum(axis=1)
    return int(distances.argmin())
