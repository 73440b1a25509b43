"""Whose parameters a model has when it replays a study's trials, in `trace` and in `predict_trials`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...experiment import Dataset, InputError, Sample, derive_seed
from ...experiment.errors import argument
from ...experiment.study.provenance import people_in
from ...models import Model
from ...models.core.choosing_people import choose_people, is_fit_folder
from ...models.core.model_titles import in_prose
from ...models.core.population import Population
from ...models.core.population_file import read_stored
from ...models.core.simulation import SimulatedPeople, describe_values
from ..fitting.likelihood import Target
from ..fitting.population.em import QUICK, THOROUGH
from ..fitting.population.population_fits import fit_populations
from ..jobs import Runner
from ..report.apa import people
from .personal_parameters import PersonalParameters, estimate_people

LIKELIHOOD = "population"
"""The default likelihood of `fit`, which scores every response."""


@dataclass(frozen=True)
class AssignedParameters:
    """Parameters for everyone in some samples.

    Attributes
    ----------
    source : the people from whom the parameters come. Their model has the encoding of any fit.
    by_sample : the people's parameters, in the order of the samples
    whose : the sentences that say whose they are
    estimated : whether they come from each person's own responses
    """

    source: SimulatedPeople
    by_sample: Sequence[PersonalParameters]
    whose: str
    estimated: bool = False


def has_responses(samples: Sequence[Sample]) -> bool:
    """Say whether anyone made a response that a fit would score."""
    return any(Target(sample).scored(LIKELIHOOD).any() for sample in samples)


def check_encoding(population: str | Path | None, nodes: tuple[float, ...] | None, threshold_mm: float | None) -> None:
    """Refuse a way of seeing bars beside a fit's folder, whose parameters hold only for the way that it used."""
    if is_fit_folder(population) and (nodes or threshold_mm is not None):
        raise InputError(
            f"A fit’s people see bars as they did in the fit, so leave out {argument('nodes')} and "
            f"{argument('threshold_mm')}."
        )


def runner_for(data: Dataset, runner: Runner | None) -> Runner:
    """Give a runner whose saved work says that it rests on everyone in the data."""
    return replace(runner or Runner(), people=people_in(data))


def assign_parameters(
    data: Dataset,
    model: Model,
    parameters: Mapping[str, float],
    population: str | Path | None,
    seed: int,
    runner: Runner,
) -> AssignedParameters:
    """Give parameters to everyone in the data, without making a fit.

    With a population, people who responded get their own estimates. Otherwise they are drawn as for a simulation.
    """
    source = choose_people(data.designs, model, parameters, population)
    if not isinstance(source, Population) or not has_responses(data.samples):
        return _drawn(source, data.samples, seed)
    assert population is not None
    likelihood = read_stored(population).likelihood if is_fit_folder(population) else LIKELIHOOD
    unchanged = choose_people(data.designs, model, None, population)
    assert isinstance(unchanged, Population)
    assigned = _estimated(unchanged, data.samples, likelihood, seed, runner)
    if not parameters:
        return assigned
    # The values are set afterwards. Otherwise the estimates of the other parameters would make up for them.
    return replace(
        assigned,
        by_sample=[own.replacing(source.model, source.held) for own in assigned.by_sample],
        whose=f"{assigned.whose} Then everyone was given {describe_values(source.held)}.",
        source=source,
    )


def fit_and_assign(
    fitted: Sequence[Sample], wanted: Sequence[Sample], model: Model, quick: bool, seed: int, runner: Runner
) -> AssignedParameters:
    """Fit a population to the `fitted` people as `fit` does, and give each of the `wanted` people their estimates."""
    responders = []
    for sample in fitted:
        responded = Target(sample).scored(LIKELIHOOD).sum(axis=1) > 0
        if responded.any():
            responders.append(sample.take(responded))
    (fit,) = fit_populations([model], responders, LIKELIHOOD, seed, QUICK if quick else THOROUGH, runner=runner)
    population = replace(fit.population, fitted_to=f"the {people(fit.participants)} of these data")
    assigned = _estimated(population, wanted, LIKELIHOOD, seed, runner)
    if fit.settled:
        return assigned
    doubt = f"That fit has not settled: {fit.why_unsettled()}, so a better one may exist."
    return replace(assigned, whose=f"{assigned.whose} {doubt}")


def _drawn(source: SimulatedPeople, samples: Sequence[Sample], seed: int) -> AssignedParameters:
    by_sample = [PersonalParameters(*source.draw(len(sample), derive_seed(seed, sample.name))) for sample in samples]
    whose = source.whose
    if isinstance(source, Population):
        whose += " The trials have no responses, so each person’s were drawn from it at random."
    return AssignedParameters(source, by_sample, whose)


def _estimated(
    population: Population, samples: Sequence[Sample], likelihood: str, seed: int, runner: Runner
) -> AssignedParameters:
    source = f"a population of {in_prose(population.model.label)} fitted to {population.fitted_to}"
    if population.built_in:
        source = f"the built-in people “{population.built_in}”, {source}"
    whose = f"Each participant has their own parameters, estimated from their responses and from {source}."
    silent = sum(int((~Target(sample).scored(likelihood).any(axis=1)).sum()) for sample in samples)
    if silent:
        whose += f" For {people(silent)} with no response to go by, they are those of a typical person."
    by_sample = estimate_people(population, samples, likelihood, seed, runner)
    return AssignedParameters(population, by_sample, whose, estimated=True)
