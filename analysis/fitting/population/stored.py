"""The fitted populations in a fit's folder, from which the planning commands draw their people."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from ....experiment import InputError, unknown
from ....experiment.files import FORMAT, Strict, read_text, validate
from ....models import Model, Parameter, get_model, model_names
from .distribution import LAPSE, Learners
from .normal import Normal

FILE = "population.json"


class _Varying(Strict):
    name: str
    low: float
    high: float
    scale: Literal["linear", "log"]


class _Population(Strict):
    label: str
    name: str
    own_code: bool
    encoding: str
    nodes: tuple[float, ...]
    threshold_mm: float | None
    fixed: dict[str, float]
    held_lapse: float | None
    varying: list[_Varying]
    means: list[float]
    covariance: list[list[float]]


class Stored(Strict):
    """The file. `populations` are in the report's order, best first."""

    format: int
    likelihood: str
    participants: int
    designs: list[str]
    simulated: bool
    populations: list[_Population]

    @property
    def labels(self) -> list[str]:
        return [each.label for each in self.populations]


def stored_text(
    populations: Sequence[Learners], likelihood: str, participants: int, designs: Sequence[str], simulated: bool
) -> str:
    entries = [
        _Population(
            label=each.model.label,
            name=each.model.name,
            own_code=not _built_in(each.model),
            encoding=each.model.encoding.kind,
            nodes=tuple(each.model.encoding.nodes),
            threshold_mm=each.model.encoding.threshold_mm,
            fixed=dict(each.model.fixed),
            held_lapse=each.held_lapse,
            varying=[_Varying(name=one.name, low=one.low, high=one.high, scale=one.scale) for one in each.varying],
            means=each.normal.means[0].tolist(),
            covariance=each.normal.covariance.tolist(),
        )
        for each in populations
    ]
    about = {"likelihood": likelihood, "participants": participants, "designs": list(designs), "simulated": simulated}
    return Stored(format=FORMAT, populations=entries, **about).model_dump_json(indent=1) + "\n"


def read_stored(folder: str | Path) -> Stored:
    """What a population fit left in its folder, which may also be given as the file itself."""
    path = Path(folder) if Path(folder).name == FILE else Path(folder) / FILE
    if not path.is_file():
        raise InputError(
            f"{folder} holds no fitted population ({FILE}). Give the --out folder of ibre fit on trial-level data, "
            "run with its default likelihood."
        )
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError:
        content = None
    if not isinstance(content, dict) or not content.get("populations"):
        raise InputError(f"{path} is damaged. Run ibre fit again.")
    return validate(Stored, content, path)


def load_population(folder: str | Path, model: str | Model | None = None) -> Learners:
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
    entries = {each.label: each for each in read_stored(folder).populations}
    if model is None or (isinstance(model, str) and model in entries):
        entry = entries[model] if model else next(iter(entries.values()))
        if entry.own_code:
            raise InputError(f"{entry.label} in {folder} is your own model. Give its file with --model.")
        chosen = get_model(entry.name)
    else:
        chosen = get_model(model)
        if chosen.label not in entries:
            raise unknown(f"model fitted in {folder}", chosen.label, entries)
        entry = entries[chosen.label]
    return _learners(entry, chosen, folder)


def _learners(entry: _Population, model: Model, folder: str | Path) -> Learners:
    encoding = replace(model.encoding, kind=entry.encoding, nodes=entry.nodes, threshold_mm=entry.threshold_mm)
    names = [*entry.fixed, *(each.name for each in entry.varying)]
    wanted = [each.name for each in model.parameters] + [LAPSE.name] * (entry.held_lapse is None)
    if sorted(names) != sorted(wanted):
        raise InputError(f"{entry.label} has other parameters now than when {folder} was fitted. Run ibre fit again.")
    # The means and SDs belong to the ranges of the day of the fit, whatever the model's are now.
    varying = tuple(Parameter(each.name, each.low, each.high, each.low, each.scale) for each in entry.varying)
    size, rows = len(varying), entry.covariance
    square = {len(entry.means), len(rows), *map(len, rows)} == {size}
    if not square or not size or np.linalg.eigvalsh(rows).min() <= 0:
        raise InputError(f"The population of {entry.label} in {folder} is damaged. Run ibre fit again.")
    model = model.changed(encoding=encoding, fixed={}).fixing(entry.fixed)
    return Learners(model, varying, Normal.from_lists([entry.means], rows), entry.held_lapse)


def _built_in(model: Model) -> bool:
    return model.name in model_names() and type(get_model(model.name)) is type(model)
