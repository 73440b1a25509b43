"""The fitted populations in a fit's folder, from which the planning commands draw their people."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from ....experiment import InputError, unknown
from ....experiment.errors import argument
from ....experiment.files import read_text
from ....experiment.validation import FORMAT, Strict, validate
from ....models import Model, Parameter, get_model, model_names
from .distribution import LAPSE, Population
from .normal import ProbitNormal

FILE = "population.json"


class _StoredParameter(Strict):
    name: str
    low: float
    high: float
    scale: Literal["linear", "log"]


class _StoredPopulation(Strict):
    label: str
    name: str
    own_code: bool
    encoding: str
    nodes: tuple[float, ...]
    threshold_mm: float | None
    fixed: dict[str, float]
    held_lapse: float | None
    varying: list[_StoredParameter]
    means: list[float]
    covariance: list[list[float]]


class PopulationFile(Strict):
    """The content of population.json. The `populations` are in the report's order, best first."""

    format: int
    likelihood: str
    participants: int
    designs: list[str]
    simulated: bool
    populations: list[_StoredPopulation]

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
        populations=[_entry_for(population) for population in populations],
    )
    return content.model_dump_json(indent=1) + "\n"


def _entry_for(population: Population) -> _StoredPopulation:
    model = population.model
    built_in = model.name in model_names() and type(get_model(model.name)) is type(model)
    return _StoredPopulation(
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


def load_population(folder: str | Path, model: str | Model | None = None) -> Population:
    """Load a population that `ibre fit` fitted.

    Parameters
    ----------
    folder : the fit's folder
    model : which of its models; by default the first in its report. The folder holds no code, so give your own
        model again, as its file or as an object.

    Returns
    -------
    The population, with the encoding and the fixed parameters of the fit. Its `draw` gives new people.
    """
    stored = read_stored(folder)
    entries = {entry.label: entry for entry in stored.populations}
    if model is None:
        model = stored.labels[0]
    if isinstance(model, str) and model in entries:
        entry = entries[model]
        if entry.own_code:
            raise InputError(f"{entry.label} in {folder} is your own model. Give its file with {argument('model')}.")
        return _population_from(entry, get_model(entry.name), folder)
    given = get_model(model)
    if given.label not in entries:
        raise unknown(f"model fitted in {folder}", given.label, entries)
    return _population_from(entries[given.label], given, folder)


def _population_from(entry: _StoredPopulation, model: Model, folder: str | Path) -> Population:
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
    return Population(model, varying, ProbitNormal.from_lists([entry.means], entry.covariance), entry.held_lapse)


def _is_a_distribution(entry: _StoredPopulation) -> bool:
    """Say whether there is a mean for each varying parameter, and a positive definite covariance of that size."""
    size = len(entry.varying)
    lengths = [len(entry.means), len(entry.covariance), *map(len, entry.covariance)]
    if not size or any(length != size for length in lengths):
        return False
    return bool(np.linalg.eigvalsh(entry.covariance).min() > 0)
