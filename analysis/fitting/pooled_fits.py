"""Maximum-likelihood fits of several models to the same targets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...experiment import InputError, derive_seed
from ...models import Learner, Model
from ..jobs import Runner
from ..published.printed_results import Published
from .likelihood import Objective, Target
from .search import THOROUGH, Effort, End, search
from .work import run

ORDERS = 100
"""Trial orders that stand in for the participants of a published table. With 15, G2 moves by about 14."""
AGREEMENT = 0.5
"""In G2: searches that end this close have found the same optimum."""
JAGGED = 0.6
"""From this roughness at the optimum, searches can agree by chance while a better point lies close by."""
FEW_TRIALS = 1000
"""Over all the models. Compiled models are fitted to so few before a worker could have started."""


@dataclass(frozen=True)
class Fit:
    """`aic` and `bic` are G2 plus their penalties, so only their differences between models mean anything.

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
        """Whether nothing suggests that another seed would end elsewhere."""
        return not (self.disagreement > AGREEMENT or self.roughness > JAGGED)

    @property
    def values(self) -> np.ndarray:
        return self.model.vector(self.parameters)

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
        """The free parameters that ended on their ``lower`` or ``upper`` bound."""
        places = {each.name: each.to_unit(self.parameters[each.name]) for each in self.model.free}
        return {name: "lower" if at < 0.5 else "upper" for name, at in places.items() if abs(at - 0.5) > 0.498}


def published_targets(published: Published, orders: int = ORDERS, sample: int = 0) -> list[Target]:
    """The orders are the same whatever the optimiser's seed, so that fits can be compared."""
    return [
        Target(published.sample(design, orders, derive_seed(sample, design.name)), published.counts(design))
        for design in published.designs
    ]


def fit_targets(
    models: Sequence[Model],
    targets: Sequence[Target],
    likelihood: str = "table",
    seed: int = 0,
    effort: Effort = THOROUGH,
    runner: Runner | None = None,
) -> list[Fit]:
    """Fit each model, with one parameter set for all the targets.

    A search starts from no stored fit and no default, only from the model's own `starts`. A model also starts
    from the optima of those of the `models` that are nested in it, so it never fits worse than they do.

    Parameters
    ----------
    runner : runs the independent searches as its jobs; without one, they run here

    Returns
    -------
    A fit for each model, in order.
    """
    sizes = Objective(models[0], targets, likelihood)
    if not sizes.responses:
        raise InputError("There are no responses to fit. Check the data's phase and response columns.")
    small = sum(each.sample.slots.size for each in targets) * len(models) <= FEW_TRIALS
    if runner and small and all(isinstance(each, Learner) and each.compiled for each in models):
        runner = replace(runner, workers=1)
    ends: dict[Model, list[End]] = {model: [] for model in sorted(models, key=lambda each: len(each.free))}
    least, most = effort.searches
    for first in range(0, most, least):
        families: dict[tuple, list[Model]] = {}
        for model in (model for model, own in ends.items() if not _gap(own) <= AGREEMENT):
            families.setdefault((type(model), model.encoding), []).append(model)
        seeds = [derive_seed(seed, "searches", first + number) for number in range(least)]
        jobs = [(family, targets, likelihood, own, effort) for family in families.values() for own in seeds]
        name = "Searching again where searches disagree" if first else "Fitting models"
        results = run(runner, name, _search_family, jobs) if runner and jobs else [_search_family(*job) for job in jobs]
        for (family, *_), found in zip(jobs, results, strict=True):
            for model, end in zip(family, found, strict=True):
                ends[model].append(end)
    fits = {}
    for model, own in ends.items():
        nested = (end for other, theirs in ends.items() if model.contains(other) for end in theirs)
        best = min([*own, *nested], key=lambda end: end["g2"])
        gap = _gap(own) + min(end["g2"] for end in own) - best["g2"]
        counts = sizes.responses, sizes.independent_cells
        fits[model] = Fit(model, best["parameters"], best["g2"], *counts, gap, best["roughness"])
    return [fits[model] for model in models]


def starting_from(fit: Fit) -> Model:
    """The fitted model, with its optimum as its only start."""
    return fit.model.changed(starts=(dict(fit.parameters),))


def _search_family(
    models: Sequence[Model], targets: Sequence[Target], likelihood: str, seed: int, effort: Effort
) -> list[End]:
    """One search for each form of a model, the simplest first."""
    ends: list[End] = []
    for model in models:
        nested = [end["parameters"] for other, end in zip(models, ends, strict=False) if model.contains(other)]
        hints = [*(model.settle() | dict(each) for each in model.starts), *nested]
        ends.append(search(model, targets, likelihood, seed, hints, effort))
    return ends


def _gap(ends: Sequence[End]) -> float:
    g2 = sorted(end["g2"] for end in ends)
    return g2[1] - g2[0] if len(g2) > 1 else math.nan
