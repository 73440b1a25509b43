"""Joint fits, in which a model has one parameter set for all the published tables together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...experiment import InputError
from ...experiment.files import read_toml
from ...models import Model, get_model
from ...models.core.mistakes import ModelError
from ..fitting.likelihood import Objective, Target
from ..fitting.pooled_fits import ORDERS, PooledFit, fit_targets, published_targets
from ..fitting.search import QUICK, SINGLE
from ..jobs import Runner
from ..published.printed_results import ALL, load_published
from .effects import takes_bars

STORED_FITS = Path(__file__).with_name("joint_fits.toml")
"""The fits of the built-in models, which benchmarks/joint_fits.py writes."""
TWO_SEARCHES = replace(SINGLE, searches=(2, 2))
QUICK_ORDERS = 16


def targets_for(model: Model, orders: int = ORDERS) -> list[Target]:
    """List the published tables that a model can take. If it refuses them all, raise its first refusal."""
    targets = []
    refusals = []
    for target in published_targets(load_published(ALL), orders):
        if target.sample.design.display.has_heights and not takes_bars(model):
            continue
        try:  # only running the model shows whether it refuses a design
            replay = model.bind(target.sample, target.scored("table"))
            replay(model.vector())
        except ModelError:
            raise
        except InputError as error:
            refusals.append(error)
        else:
            targets.append(target)
    if not targets:
        raise refusals[0]
    return targets


def fit_jointly(models: Sequence[Model], seed: int, quick: bool, runner: Runner) -> dict[str, PooledFit]:
    """Fit each model to the tables that it can take, and give the fits by the models' labels.

    Models that take the same tables are fitted together, so that a model can start from the forms nested in it.
    """
    orders = QUICK_ORDERS if quick else ORDERS
    effort = QUICK if quick else TWO_SEARCHES
    targets_by_tables: dict[tuple[str, ...], list[Target]] = {}
    models_by_tables: dict[tuple[str, ...], list[Model]] = {}
    for model in models:
        targets = targets_for(model, orders)
        tables = tuple(target.sample.name for target in targets)
        targets_by_tables.setdefault(tables, targets)
        models_by_tables.setdefault(tables, []).append(model)

    fits = {}
    for tables, group in models_by_tables.items():
        for fit in fit_targets(group, targets_by_tables[tables], seed=seed, effort=effort, runner=runner):
            fits[fit.model.label] = fit
    return fits


def stored_fit(model: Model) -> Mapping[str, float] | None:
    """Give the stored parameters of a built-in model. A variant has none, even if it has the same name."""
    stored = read_toml(STORED_FITS).get(model.label)
    if stored is None or model.identity() != get_model(model.label).identity():
        return None
    return stored["parameters"]


def goodness_of_fit(model: Model, parameters: Mapping[str, float]) -> dict[str, float]:
    """Compute G2 on the published tables, and count the tables and the responses that it covers."""
    targets = targets_for(model)
    objective = Objective(model, targets)
    return {"g2": objective.g2(model.vector(parameters)), "tables": len(targets), "responses": objective.responses}
