"""Pooled fits, in which one set of parameters for everyone is found by maximum likelihood."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...experiment import InputError, derive_seed
from ...models import Learner, Model
from ...models.core.model_titles import in_prose
from ...models.core.population import Population
from ..jobs import Runner
from ..published.printed_results import Published
from .likelihood import NO_RESPONSES, Objective, Target
from .model_fit import ModelFit, disagreement_clause
from .search import THOROUGH, SearchEffort, SearchResult, search

ORDERS = 100
"""The trial orders that stand in for the participants of a published table. With 15, G2 moves by about 14."""
AGREEMENT = 0.5
"""Searches that end this close in G2 have found the same optimum."""
TOO_ROUGH = 0.6
"""From this roughness at the optimum, searches can agree by chance while a better point lies close by."""
NEAR_BOUND = 0.002
"""A parameter is on a bound if it is within this part of its range from it."""
FEW_TRIALS = 1000
"""Compiled models are fitted to this many trials, summed over the models, before a worker could have started."""


@dataclass(frozen=True)
class PooledFit:
    """A `ModelFit` with one set of parameters for everyone.

    `aic` and `bic` are G2 plus their penalties, so only their differences between models mean anything.

    Attributes
    ----------
    disagreement : how far in G2 the next best independent search fell short; NaN after only one
    roughness : by how much G2 jumps with tiny changes in the fitted parameters
    """

    model: Model
    parameters: Mapping[str, float]
    g2: float
    responses: int
    independent_cells: int
    disagreement: float = math.nan
    roughness: float = 0

    @property
    def settled(self) -> bool:
        return not (self.disagreement > AGREEMENT or self.roughness > TOO_ROUGH)

    @property
    def values(self) -> np.ndarray:
        return self.model.vector(self.parameters)

    @property
    def population(self) -> Population:
        return Population.alike(self.model, self.parameters)

    @property
    def df(self) -> int:
        return self.independent_cells - len(self.model.free)

    @property
    def aic(self) -> float:
        return self.g2 + 2 * len(self.model.free)

    @property
    def bic(self) -> float:
        return self.g2 + math.log(self.responses) * len(self.model.free)

    @property
    def on_bounds(self) -> dict[str, str]:
        places = {parameter.name: parameter.to_unit(self.parameters[parameter.name]) for parameter in self.model.free}
        return bounds_reached(places, NEAR_BOUND)

    def diagnostics(self) -> dict[str, float]:
        return {}

    def why_unsettled(self) -> str:
        if self.disagreement > AGREEMENT:
            return disagreement_clause(self)
        return f"G² jumps by about {self.roughness:.1f} with tiny changes in the parameters"

    def cautions(self, targets: Sequence[Target], diverged: float) -> dict[str, str]:
        label = in_prose(self.model.label)
        texts = {}
        if self.on_bounds:
            clauses = [
                f"{name} ended on its {bound} bound ({self.parameters[name]:.3g})"
                for name, bound in self.on_bounds.items()
            ]
            texts["bounds"] = f"In {label}, {', and '.join(clauses)}."
        if any(self._diverges_on(target) for target in targets):
            texts["diverged"] = (
                f"In {label}, learning diverges for some participants at the best parameters, so treat it as a bad fit."
            )
        return texts

    def _diverges_on(self, target: Target) -> bool:
        checked = "table" if target.sample.design.has_choice_test else "all-trials"
        replay = self.model.bind(target.sample, target.scored(checked))
        _, diverged = replay(self.values)
        return bool(diverged.any())


def bounds_reached(places: Mapping[str, float], margin: float) -> dict[str, str]:
    """Find the parameters within `margin` of their ``lower`` or ``upper`` bound, from places that run from 0 to 1."""
    bounds = {}
    for name, place in places.items():
        if place < margin:
            bounds[name] = "lower"
        elif 1 - place < margin:
            bounds[name] = "upper"
    return bounds


def published_targets(published: Published, orders: int = ORDERS, sample: int = 0) -> list[Target]:
    """Pair each published table with trial orders for the model to replay.

    `sample` picks the set of orders. They do not depend on a search's seed, so that fits can be compared.
    """
    return [
        Target(published.sample(design, orders, derive_seed(sample, design.name)), published.counts(design))
        for design in published.designs
    ]


def fit_targets(
    models: Sequence[Model],
    targets: Sequence[Target],
    likelihood: str = "table",
    seed: int = 0,
    effort: SearchEffort = THOROUGH,
    runner: Runner | None = None,
) -> list[PooledFit]:
    """Fit each model, with one parameter set for all the targets.

    A search starts from no stored fit and no default, only from the model's own `starts`. A model also starts
    from the optima of those of the `models` that are nested in it, so it never fits worse than they do.

    Parameters
    ----------
    runner : runs the independent searches as its jobs; without one, they run in this process

    Returns
    -------
    A fit for each model, in order.
    """
    objective = Objective(models[0], targets, likelihood)
    if not objective.responses:
        raise InputError(NO_RESPONSES)
    if runner and _too_small_for_workers(models, targets):
        runner = replace(runner, workers=1)
    results = _search_until_agreed(models, targets, likelihood, seed, effort, runner)
    return [_best_fit(model, results, objective) for model in models]


def starting_from(fit: ModelFit) -> Model:
    """Give the fitted model, with its optimum as its only start."""
    return fit.model.changed(starts=(dict(fit.parameters),))


def families(models: Iterable[Model]) -> list[list[Model]]:
    """Group the models that are forms of one model with one encoding, and so may be nested in each other."""
    groups: dict[tuple, list[Model]] = {}
    for model in models:
        groups.setdefault((type(model), model.encoding), []).append(model)
    return list(groups.values())


def _too_small_for_workers(models: Sequence[Model], targets: Sequence[Target]) -> bool:
    trials = sum(target.sample.slots.size for target in targets) * len(models)
    return trials <= FEW_TRIALS and all(isinstance(model, Learner) and model.compiled for model in models)


def _search_until_agreed(
    models: Sequence[Model],
    targets: Sequence[Target],
    likelihood: str,
    seed: int,
    effort: SearchEffort,
    runner: Runner | None,
) -> dict[Model, list[SearchResult]]:
    """Run independent searches for each model, and more of them for those whose best two disagree."""
    simplest_first = sorted(models, key=lambda model: len(model.free))
    results: dict[Model, list[SearchResult]] = {model: [] for model in simplest_first}
    least, most = effort.searches
    for done in range(0, most, least):
        unsettled = [model for model in results if not _agree(results[model])]
        seeds = [derive_seed(seed, "searches", number) for number in range(done, done + least)]
        jobs = [(family, targets, likelihood, own_seed, effort) for family in families(unsettled) for own_seed in seeds]
        if runner and jobs:
            name = "Searching again where searches disagree" if done else "Fitting models"
            finished = runner.map(name, _search_family, jobs)
        else:
            finished = [_search_family(*job) for job in jobs]
        for (family, *_), family_results in zip(jobs, finished, strict=True):
            for model, result in zip(family, family_results, strict=True):
                results[model].append(result)
    return results


def _search_family(
    models: Sequence[Model], targets: Sequence[Target], likelihood: str, seed: int, effort: SearchEffort
) -> list[SearchResult]:
    """Search once for each form of a model. They come simplest first, and each starts from those nested in it."""
    results: list[SearchResult] = []
    for model in models:
        hints = [model.settle() | dict(start) for start in model.starts]
        for earlier, result in zip(models, results, strict=False):
            if model.contains(earlier):
                hints.append(result["parameters"])
        results.append(search(model, targets, likelihood, seed, hints, effort))
    return results


def _best_fit(model: Model, results: Mapping[Model, Sequence[SearchResult]], objective: Objective) -> PooledFit:
    """Take the best of a model's own searches, and of those for the forms that are nested in it."""
    own = results[model]
    candidates = list(own)
    for other, theirs in results.items():
        if model.contains(other):
            candidates += theirs
    best = min(candidates, key=lambda result: result["g2"])
    own_best_g2 = min(result["g2"] for result in own)
    return PooledFit(
        model,
        best["parameters"],
        best["g2"],
        objective.responses,
        objective.independent_cells,
        disagreement=_gap_between_best_two(own) + own_best_g2 - best["g2"],
        roughness=best["roughness"],
    )


def _agree(results: Sequence[SearchResult]) -> bool:
    return len(results) > 1 and _gap_between_best_two(results) <= AGREEMENT


def _gap_between_best_two(results: Sequence[SearchResult]) -> float:
    if len(results) < 2:
        return math.nan
    best, second, *_ = sorted(result["g2"] for result in results)
    return second - best
