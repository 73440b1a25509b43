"""The fitted populations in a fit's folder, from which the planning commands draw their people."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from ...experiment import InputError
from ...experiment.errors import argument
from ...experiment.files import read_text
from ...experiment.validation import FORMAT, Strict, validate
from .model import Model
from .normal import ProbitNormal
from .parameters import Parameter
from .population import LAPSE, Population
from .registry import Named, get_model, model_names
from .sampling_error import SamplingError

FILE = "population.json"


class _StoredParameter(Strict):
    name: str
    low: float
    high: float
    scale: Literal["linear", "log"]


class StoredPopulation(Strict):
    """One model's population. `uncertainty` is the covariance of a `SamplingError`, which format 2 lacks."""

    label: str
    name: str
    own_code: bool
    encoding: str
    nodes: tuple[float, ...]
    threshold_mm: float | None = None
    fixed: dict[str, float]
    held_lapse: float | None = None
    varying: list[_StoredParameter]
    means: list[float]
    covariance: list[list[float]]
    uncertainty: list[list[float]] | None = None


class PopulationFile(Strict):
    """The content of population.json. The `populations` are in the report's order, best first."""

    format: int
    likelihood: str
    participants: PositiveInt
    designs: list[str]
    simulated: bool
    populations: list[StoredPopulation]

    @property
    def labels(self) -> list[str]:
        return [population.label for population in self.populations]


def stored_text(
    populations: Sequence[Population], likelihood: str, participants: int, designs: Sequence[str], simulated: bool
) -> str:
    """Give the text of population.json. The other arguments describe the data that were fitted."""
    content = PopulationFile(
        format=FORMAT,
        likelihood=likelihood,
        participants=participants,
        designs=list(designs),
        simulated=simulated,
        populations=[entry_for(population) for population in populations],
    )
    return content.model_dump_json(indent=1) + "\n"


def entry_for(population: Population) -> StoredPopulation:
    """Put a population in the form in which it is stored."""
    model = population.model
    error = population.sampling_error
    built_in = model.name in model_names() and type(get_model(model.name)) is type(model)
    return StoredPopulation(
        label=model.label,
        name=model.name,
        own_code=not built_in,
        encoding=model.encoding.kind,
        nodes=tuple(model.encoding.nodes),
        threshold_mm=model.encoding.threshold_mm,
        fixed=dict(model.fixed),
        held_lapse=population.held_lapse,
        varying=[
            _StoredParameter(name=parameter.name, low=parameter.low, high=parameter.high, scale=parameter.scale)
            for parameter in population.varying
        ],
        means=population.normal.means[0].tolist(),
        covariance=population.normal.covariance.tolist(),
        uncertainty=error.covariance.tolist() if error else None,
    )


def read_stored(folder: str | Path) -> PopulationFile:
    """Read what a population fit left in its folder. The file itself may be given in place of the folder."""
    path = Path(folder)
    if path.name != FILE:
        path /= FILE
    if not path.is_file():
        raise InputError(
            f"{folder} holds no fitted population ({FILE}). Give the folder of the report of ibre fit on trial-level "
            "data, run with its default likelihood."
        )
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError:
        content = None
    if not isinstance(content, dict) or not content.get("populations"):
        raise InputError(f"{path} is damaged. Run ibre fit again.")
    return validate(PopulationFile, content, path)


def fitted_population(folder: str | Path, model: Named | None = None) -> Population:
    """Load one model's population from a fit's folder. By default it is the first model in the fit's report."""
    stored = read_stored(folder)
    entry, found = _find_entry(stored, model or stored.labels[0], folder)
    population = population_from(entry, found, stored.participants, folder)
    who = "simulated participants" if stored.simulated else "participants"
    return replace(population, fitted_to=f"{stored.participants:,} {who} in {', '.join(stored.designs)}")


def _find_entry(stored: PopulationFile, model: Named, folder: str | Path) -> tuple[StoredPopulation, Model]:
    entries = {entry.label: entry for entry in stored.populations}
    if isinstance(model, str) and model in entries:
        entry = entries[model]
        if entry.own_code:
            raise InputError(f"{entry.label} in {folder} is your own model. Give its file with {argument('model')}.")
        return entry, get_model(entry.name)
    given = get_model(model)
    if given.label not in entries:
        raise InputError(f"{folder} holds no fit of {given.label}. It has {', '.join(entries)}.")
    return entries[given.label], given


def population_from(entry: StoredPopulation, model: Model, participants: int, folder: str | Path) -> Population:
    """Check a stored population against its model, and build it. `folder` names its place in messages."""
    stored_names = [*entry.fixed, *(parameter.name for parameter in entry.varying)]
    needed_names = [parameter.name for parameter in model.parameters]
    if entry.held_lapse is None:
        needed_names.append(LAPSE.name)
    if sorted(stored_names) != sorted(needed_names):
        raise InputError(f"{entry.label} has other parameters now than when {folder} was fitted. Run ibre fit again.")
    if not _is_a_distribution(entry):
        raise InputError(f"The population of {entry.label} in {folder} is damaged. Run ibre fit again.")

    # The means and SDs belong to the ranges that the parameters had in the fit, whatever the model's are now.
    varying = tuple(
        Parameter(stored.name, stored.low, stored.high, default=stored.low, scale=stored.scale)
        for stored in entry.varying
    )
    encoding = replace(model.encoding, kind=entry.encoding, nodes=entry.nodes, threshold_mm=entry.threshold_mm)
    model = model.changed(encoding=encoding, fixed={}).fixing(entry.fixed)
    normal = ProbitNormal.from_lists([entry.means], entry.covariance)
    if entry.uncertainty is None:
        error = SamplingError.approximate(normal, participants)
    else:
        error = SamplingError(np.array(entry.uncertainty), participants)
    return Population(model, varying, normal, entry.held_lapse, sampling_error=error)


def _is_a_distribution(entry: StoredPopulation) -> bool:
    """Say whether there is a mean for each varying parameter, and matrices that go with them."""
    size = len(entry.varying)
    lengths = [len(entry.means), len(entry.covariance), *map(len, entry.covariance)]
    if not size or any(length != size for length in lengths):
        return False
    if entry.uncertainty is not None:
        lengths = [len(entry.uncertainty), *map(len, entry.uncertainty)]
        if any(length != 2 * size for length in lengths):
            return False
    return bool(np.linalg.eigvalsh(entry.covariance).min() > 0)
