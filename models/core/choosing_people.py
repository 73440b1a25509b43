"""Whose parameters a simulation uses: a model's defaults, the built-in people, or those of a user's own fit."""

from dataclasses import replace
from pathlib import Path

from ...experiment import Designs, InputError, load_designs
from ...experiment.design.schema import any_has_bars
from ...experiment.errors import argument
from ..corner import Corner
from .built_in_people import (
    BUILT_IN_POPULATIONS,
    REFERENCE,
    best_predicting_model,
    built_in_population,
    has_built_in_people,
)
from .population import Population
from .population_file import fitted_population, read_stored
from .registry import Named, get_model
from .simulation import GivenParameters, Parameters, SimulatedPeople

DEFAULTS = "defaults"
"""As a population, this asks for the single learner that has the model's default parameters."""


def load_population(folder: str | Path, model: Named | None = None) -> Population:
    """Load built-in people, or a population that `ibre fit` fitted.

    Parameters
    ----------
    folder : a fit's folder, or in its place ``reference``, ``dome2025`` or ``kruschke2009``. Write a folder that has
        one of those names as ``./reference``.
    model : by default the first in the fit's report, or the built-in model that best predicts the printed tables.
        A folder holds no code, so give your own model again, as its file or as an object.

    Returns
    -------
    The population, with the encoding and the fixed parameters of the fit. Its `draw` gives new people.

    Examples
    --------
    >>> values, lapse = load_population("dome2025", "exit").draw(100, seed=0)
    >>> values.shape
    (100, 7)
    """
    if folder in BUILT_IN_POPULATIONS:
        return built_in_population(str(folder), get_model(model or best_predicting_model()))
    _check_folder(folder)
    return fitted_population(folder, model)


def fitted_models(folder: str | Path) -> list[str]:
    """Name the models in a fit's folder, best first."""
    _check_folder(folder)
    return read_stored(folder).labels


def _check_folder(folder: str | Path) -> None:
    """Refuse a folder that is not there, which may be a misspelt name of built-in people."""
    if not Path(folder).exists():
        raise InputError(
            f"{folder} holds no fitted population, as there is no such folder. Give the folder of a report of "
            f"ibre fit, or the name of built-in people: {', '.join(BUILT_IN_POPULATIONS)}."
        )


def is_fit_folder(population: str | Path | None) -> bool:
    """Say whether an argument `population` stands for the folder of a user's own fit."""
    return population not in (None, DEFAULTS, *BUILT_IN_POPULATIONS)


def default_model(design: Designs) -> str:
    """Name the model to use where none is given: Corner on bars, or else the best predictor of the printed tables."""
    return Corner.name if _shows_bars(design) else best_predicting_model()


def choose_people(
    design: Designs,
    model: Named | SimulatedPeople | None = None,
    parameters: Parameters | None = None,
    population: str | Path | None = None,
) -> SimulatedPeople:
    """Decide whose parameters are used. The result's `whose` says so in words.

    Parameters
    ----------
    design : one design or several
    model : by default the `default_model`, or a fit's first model. Where the defaults are used, it is Corner.
    parameters : alone, they change the model's defaults. With a `population`, they are fixed for everyone.
    population : as for `load_population`, or ``defaults``. Without it the people are `reference`, except on bars,
        with `parameters`, and for a model that has no built-in people. Those use the defaults.
    """
    parameters = parameters or {}
    if isinstance(model, SimulatedPeople):
        if population is not None:
            raise InputError(f"The model is a population already, so leave out {argument('population')}.")
        return model.fixing(parameters)
    if population is None:
        population = default_population(design, model, parameters)
    if population == DEFAULTS:
        return GivenParameters(get_model(model or Corner.name), parameters)
    people = load_population(population, model)
    if people.built_in and _shows_bars(design):
        people = replace(people, fitted_to=f"{people.fitted_to}, who saw no bars")
    return people.fixing(parameters)


def default_population(design: Designs, model: Named | None, parameters: Parameters | None) -> str:
    """Name the population to use where none is given, which is ``reference`` or ``defaults``."""
    if parameters or _shows_bars(design):
        return DEFAULTS
    if model is None or has_built_in_people(model):
        return REFERENCE
    return DEFAULTS


def _shows_bars(designs: Designs) -> bool:
    return any_has_bars(load_designs(designs))
