"""One parameter set for each model, fitted to all the published tables together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...experiment import InputError
from ...experiment.files import read_toml
from ...models import Model, get_model
from ..fitting.likelihood import Objective, Target
from ..fitting.pooled_fits import ORDERS, PooledFit, fit_targets, published_targets
from ..fitting.search import QUICK, SINGLE
from ..jobs import Runner
from ..published.printed_results import ALL, load_published
from .effects import takes_bars

STORED = Path(__file__).with_name("joint_fits.toml")
TWO_SEARCHES = replace(SINGLE, searches=(2, 2))
QUICK_ORDERS = 16


def targets_for(model: Model, orders: int = ORDERS) -> list[Target]:
    """The published tables that the model can take."""
    taken, refusals = [], []
    for target in published_targets(load_published(ALL), orders):
        try:
            if takes_bars(model) or not target.sample.design.display.has_heights:
                model.bind(target.sample, target.scored("table"))(model.vector())
                taken.append(target)
        except InputError as error:
            refusals.append(error)
    if not taken:
        raise refusals[0]
    return taken


def fit_jointly(models: Sequence[Model], seed: int, quick: bool, runner: Runner) -> dict[str, PooledFit]:
    """By label. Models that take the same tables go together, so that nested forms help each other."""
    groups: dict[tuple[str, ...], tuple[list[Target], list[Model]]] = {}
    for model in models:
        targets = targets_for(model, QUICK_ORDERS if quick else ORDERS)
        groups.setdefault(tuple(each.sample.name for each in targets), (targets, []))[1].append(model)
    return {
        fit.model.label: fit
        for targets, group in groups.values()
        for fit in fit_targets(group, targets, seed=seed, effort=QUICK if quick else TWO_SEARCHES, runner=runner)
    }


def stored_fit(model: Model) -> Mapping[str, float] | None:
    """Only for a built-in model as it comes: a variant under the same name is another model."""
    stored = read_toml(STORED).get(model.label)
    return stored["parameters"] if stored and model.identity() == get_model(model.label).identity() else None


def goodness(model: Model, parameters: Mapping[str, float]) -> dict[str, float]:
    """G2, and the number of tables and of responses that it is for."""
    targets = targets_for(model)
    objective = Objective(model, targets)
    return {"g2": objective.g2(model.vector(parameters)), "tables": len(targets), "responses": objective.responses}
