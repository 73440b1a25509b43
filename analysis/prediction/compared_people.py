"""Which models and populations `predict` sets side by side, what a report says of them, and their record."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ...experiment import Design, InputError, unknown
from ...experiment.arguments import several
from ...experiment.design.schema import any_has_bars
from ...experiment.errors import argument
from ...models import Model
from ...models.core.built_in_people import BUILT_IN_POPULATIONS, has_built_in_people, printed_table_errors
from ...models.core.choosing_people import DEFAULTS, choose_people, default_population, is_fit_folder
from ...models.core.model_titles import all_in_prose
from ...models.core.population import Population
from ...models.core.population_file import read_stored
from ...models.core.simulation import LAPSE_NAME, GivenParameters, SimulatedPeople, describe_values
from ..report.apa import listed

MODELS_FOR_WORDS = ("exit", "adit", "novelty", "rescorla-wagner")
MODELS_FOR_BARS = ("corner", "exit", "novelty", "rescorla-wagner")
"""Each list has two models whose attention follows error, one whose attention follows novelty, and one with none."""
_LEGEND_LETTERS = 72
"""A longer line would not fit under a figure of one panel."""

ComparedPeople = Mapping[tuple[str, str], SimulatedPeople]
"""Simulated people, by their model's label and their population's name."""
PopulationSource = str | Path


def default_models(designs: Sequence[Design], populations: Sequence[PopulationSource]) -> Sequence[str]:
    """Name the models to compare where none are given. A fit's folder gives its own."""
    for population in populations:
        if is_fit_folder(population) and Path(population).exists():
            return read_stored(population).labels
    return MODELS_FOR_BARS if any_has_bars(designs) else MODELS_FOR_WORDS


def people_to_compare(
    designs: Sequence[Design],
    models: Sequence[Model],
    parameters: Mapping[str, float],
    populations: Sequence[PopulationSource],
) -> ComparedPeople:
    """Give each model under each of the `populations`.

    If none is named, a model gets every built-in population wherever a simulation would get ``reference``.
    """
    names = _population_names(populations)
    compared = {}
    for model in models:
        own = names
        if not own:
            uses_defaults = default_population(designs, model, parameters) == DEFAULTS
            own = _population_names([DEFAULTS] if uses_defaults else BUILT_IN_POPULATIONS)
        for name, population in own.items():
            compared[model.label, name] = choose_people(designs, model, None, population)
    for name in parameters:
        _check_known(name, compared)
    return {key: _fixing(people, parameters) for key, people in compared.items()}


def people_with_each_value(
    compared: ComparedPeople, vary: Mapping[str, Sequence[float]], parameters: Mapping[str, float]
) -> tuple[str, dict[float, ComparedPeople]]:
    """Give the name of the varied parameter, and for each of its values the people who have that parameter."""
    if not vary:
        return "", {}
    if len(vary) > 1:
        raise InputError(f"Give {argument('vary')} one parameter at a time.")
    ((name, given),) = vary.items()
    values = sorted(set(several(given)))
    if len(values) < 2:
        raise InputError(
            f"Give {argument('vary')} two or more values of {name}. For one, use {argument('parameters')}."
        )
    if name in parameters:
        raise InputError(f"{name} is in both {argument('vary')} and {argument('parameters')}. Leave one out.")
    _check_known(name, compared)
    able = {key: people for key, people in compared.items() if name in _settable(people)}
    by_value = {}
    for value in values:
        by_value[float(value)] = {key: _fixing(people, {name: value}) for key, people in able.items()}
    return name, by_value


def whose_sentences(compared: ComparedPeople, designs: Sequence[Design]) -> list[str]:
    """Say whose parameters these are. Each population is described once, however many models it has."""
    fitted = {}
    given = {}
    with_defaults = []
    for (model, name), people in compared.items():
        if isinstance(people, Population):
            fitted[name] = f"“{name}” to {people.fitted_to}"
        else:
            with_defaults.append(model)
        given |= _given_values(people)

    sentences = []
    if fitted:
        sentences.append(f"Parameters come from fitted populations: {'; '.join(fitted.values())}.")
    if with_defaults:
        sentences.append(
            f"For {listed(all_in_prose(with_defaults))}, everyone has the model’s default parameters. Real people "
            "differ, which makes d smaller for the same mean."
        )
    without_people = [model for model in with_defaults if not has_built_in_people(compared[model, DEFAULTS].model)]
    if with_defaults and any_has_bars(designs):
        sentences.append("There are no built-in people for bars.")
    elif without_people:
        sentences.append(f"There are no built-in people for {listed(all_in_prose(without_people))}.")
    if given:
        sentences.append(f"Where a model has the parameter, everyone is given {describe_values(given)}.")
    return sentences


def population_labels(compared: ComparedPeople) -> dict[str, str]:
    """Describe each population for a figure's legend, which has to make sense outside the report."""
    labels = {}
    given = defaultdict(dict)
    for (_, name), people in compared.items():
        given[name] |= _given_values(people)
        if not isinstance(people, Population):
            labels[name] = "Simulated with default parameters"
        elif people.built_in:
            labels[name] = f"Simulated from a fit to {people.fitted_to}"
        else:
            labels[name] = f"Simulated from a fit to {people.fitted_to} ({name})"
    for name, values in given.items():
        if values:
            labels[name] += f", but with {describe_values(values)}"
    # The built-in populations come first, so that each has the same colour in every report that shows all three.
    built_in = {name: labels[name] for name in BUILT_IN_POPULATIONS if name in labels}
    return {name: textwrap.fill(label, _LEGEND_LETTERS) for name, label in (built_in | labels).items()}


def record_of(compared: ComparedPeople) -> pd.DataFrame:
    """Give the rows of `printed_table_errors` that describe these very people. Changed people have none."""
    unchanged = []
    for key, people in compared.items():
        if has_built_in_people(people.model) and not _given_values(people):
            unchanged.append(key)
    keys = pd.DataFrame(unchanged, columns=["model", "population"], dtype=str)
    return keys.merge(printed_table_errors())


def _population_names(populations: Sequence[PopulationSource]) -> dict[str, PopulationSource]:
    """Name each population. A fit goes by its folder's own name, or by its whole path where that is taken."""
    named = {}
    for population in dict.fromkeys(populations):
        name = str(population)
        if is_fit_folder(population):
            name = Path(population).resolve().name
            if name in named or not is_fit_folder(name):
                name = str(Path(population).resolve())
        named[name] = population
    return named


def _settable(people: SimulatedPeople) -> list[str]:
    """Name the parameters that these people can be given."""
    names = [parameter.name for parameter in people.model.free]
    if isinstance(people, Population):
        names.append(LAPSE_NAME)
    return names


def _check_known(name: str, compared: ComparedPeople) -> None:
    known = dict.fromkeys(own for people in compared.values() for own in _settable(people))
    if name not in known:
        raise unknown("free parameter", name, known)


def _fixing(people: SimulatedPeople, parameters: Mapping[str, float]) -> SimulatedPeople:
    """Fix those of the parameters that the people have. Ranges differ between models, so an error names the model."""
    own = {name: value for name, value in parameters.items() if name in _settable(people)}
    try:
        return people.fixing(own)
    except InputError as error:
        raise InputError(f"In {people.model.label}: {error}") from None


def _given_values(people: SimulatedPeople) -> dict:
    if isinstance(people, Population):
        return dict(people.held)
    assert isinstance(people, GivenParameters)
    return dict(people.parameters)
