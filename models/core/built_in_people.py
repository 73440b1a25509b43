"""The built-in people: each built-in model, fitted as a population to the participants of two published studies.

benchmarks/built_in_people.py makes the file that holds them.
"""

import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ...experiment import InputError
from ...experiment.errors import argument
from .model import Model
from .population import Population
from .population_file import StoredPopulation, population_from
from .registry import Named, get_model

STORED_PEOPLE = Path(__file__).parents[1] / "populations.toml"
REFERENCE = "reference"
"""The people who are used where one population must be chosen. They were fitted to both studies at once."""
BUILT_IN_POPULATIONS = (REFERENCE, "dome2025", "kruschke2009")


def has_built_in_people(model: Named) -> bool:
    """Say whether a model has built-in people. A changed copy of a built-in model has none, even under its name."""
    model = get_model(model)
    if model.name not in _stored()["populations"][REFERENCE]["models"]:
        return False
    unchanged = get_model(model.name)
    if type(model) is not type(unchanged):
        return False
    return model.identity() == get_model(model.label).changed(encoding=model.encoding).identity()


def built_in_population(name: str, model: Model) -> Population:
    """Give a model's people in one of the `BUILT_IN_POPULATIONS`. The model keeps its own way of seeing bars."""
    if not has_built_in_people(model):
        raise InputError(
            f"{model.label} has no built-in people, since it is your own model or a changed one. Leave out "
            f"{argument('population')} to use its defaults, or give the folder of a fit of it."
        )
    stored = _stored()["populations"][name]
    entry = StoredPopulation.model_validate(stored["models"][model.name]["fit"])
    population = population_from(entry, model, stored["participants"], name)
    fitted_to = f"the {stored['participants']:,} participants of {stored['credit']}"
    return replace(population, model=model, fitted_to=fitted_to, built_in=name)


def printed_table_errors() -> pd.DataFrame:
    """Give each built-in model's error on the ten printed tables, to which the built-in people were not fitted.

    Returns
    -------
    A row for each model, population and table, with the columns model, population, table (the name of its design)
    and rmse, which is over the table's choice proportions. A table that a model cannot take has no row. The
    population ``defaults`` is the model's single learner, who may have been fitted to some of these tables.
    """
    rows = []
    for model, by_population in _stored()["rmse"].items():
        for population, by_table in by_population.items():
            rows += [(model, population, table, rmse) for table, rmse in by_table.items()]
    return pd.DataFrame(rows, columns=["model", "population", "table", "rmse"])


@cache
def best_predicting_model() -> str:
    """Name the model whose `reference` people have the lowest mean error, of those that take every printed table."""
    errors = printed_table_errors()
    of_reference = errors.loc[errors["population"] == REFERENCE]
    by_table = of_reference.pivot(index="model", columns="table", values="rmse")
    return str(by_table.dropna().mean(axis=1).idxmin())


@cache
def _stored() -> dict[str, Any]:
    return tomllib.loads(STORED_PEOPLE.read_text("utf-8"))
