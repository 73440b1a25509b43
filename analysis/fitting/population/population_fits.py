"""Population fits of several models to the same people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ....experiment import InputError, Sample, derive_seed, stream
from ....models import Model
from ....models.core.model import check_trained
from ...jobs import Runner
from .. import search
from ..likelihood import Target
from ..pooled_fits import fit_targets
from ..work import HERE, run
from .distribution import LAPSE, Learners
from .em import THOROUGH, Assessment, Effort, approach, assess, climb
from .normal import Normal
from .sampling import batches, scored_trials

POPULATIONS = ("population", "population-test")
"""The likelihoods that let people differ: on all trials, and on the test alone."""
NEAR_BOUND = 0.01
AGREEMENT = 0.1


@dataclass(frozen=True, eq=False)
class PopulationFit:
    """It has the figures of a pooled `Fit`, with people as the observations.

    Attributes
    ----------
    learners : the fitted population
    people : each participant's deviance and estimates
    responses, independent_cells : what was scored, and its degrees of freedom before any fitting
    disagreement : how far apart in G2 the searches ended; NaN after only one
    """

    learners: Learners
    people: Assessment
    responses: int
    independent_cells: int
    disagreement: float

    @property
    def model(self) -> Model:
        return self.learners.model

    @property
    def parameters(self) -> dict[str, float]:
        """The median person's."""
        return self.learners.medians()

    @property
    def values(self) -> np.ndarray:
        return self.model.vector(self.parameters)

    @property
    def g2(self) -> float:
        return float(self.people.deviance.sum())

    @property
    def monte_carlo_error(self) -> float:
        """The standard error of `g2` that comes from sampling points."""
        return math.sqrt(self.people.variance.sum())

    @property
    def settled(self) -> bool:
        """Whether the searches agree, within `AGREEMENT` a person or within what sampling points alone explains."""
        return not self.disagreement > max(AGREEMENT * len(self.people.deviance), 4 * self.monte_carlo_error, 2)

    @property
    def df(self) -> int:
        return self.independent_cells - self.learners.normal.quantities

    @property
    def effective_parameters(self) -> float:
        """Fewer than the means, SDs and correlations, since the penalty settles those that the data leave open."""
        return float(self.people.optimism.sum() / 2)

    @property
    def aic(self) -> float:
        return self.g2 + 2 * self.effective_parameters

    @property
    def bic(self) -> float:
        """It counts a mean and an SD for each varying parameter, since an idle one adds no effective parameters."""
        return self.g2 + math.log(len(self.people.deviance)) * 2 * len(self.learners.varying)

    @property
    def on_bounds(self) -> dict[str, str]:
        """The model's parameters that most people have at their ``lower`` or ``upper`` bound."""
        places = zip(self.model.free, special.ndtr(self.learners.normal.means[0]), strict=False)
        return {each.name: "lower" if at < 0.5 else "upper" for each, at in places if min(at, 1 - at) < NEAR_BOUND}


def fit_populations(
    models: Sequence[Model],
    samples: Sequence[Sample],
    likelihood: str = "population",
    seed: int = 0,
    effort: Effort = THOROUGH,
    lapse: float | None = None,
    runner: Runner = HERE,
) -> list[PopulationFit]:
    """Fit one population to all the samples' people, for each model.

    Parameters
    ----------
    likelihood : one of `POPULATIONS`
    lapse : a lapse rate to hold for everyone; by default it is fitted
    runner : by default the work is done in this process
    """
    test_only, responses, cells = is_test_only(likelihood), 0, 0
    for sample in samples:
        check_trained(sample)
        offered = sample.offered[scored_trials(sample, test_only)]
        responses, cells = responses + len(offered), cells + int(offered.sum()) - len(offered)
    if not responses:
        raise InputError("There are no responses to fit. Check the data's phase and response columns.")
    starts = [Learners.spread_evenly(model, lapse) for model in models]
    work = [
        (start, samples, test_only, effort, derive_seed(seed, "population", start.model.label, number), number % 2)
        for start in starts
        for number in range(effort.searches)
    ]
    ends = iter(run(runner, "Fitting populations", _search, work))
    return [_best(start, [next(ends) for _ in range(effort.searches)], responses, cells) for start in starts]


def refit(start: Learners, samples: Sequence[Sample], likelihood: str, effort: Effort, seed: int) -> dict[str, Any]:
    """One search from a population that is already close, as JSON data for `unpacked`."""
    rng, people = stream(seed), batches(start, samples, is_test_only(likelihood))
    approach(people, effort, rng)
    normal = climb(people, replace(effort, rounds=effort.rounds // 2), rng, heated=False)
    return {"normal": normal.lists(), "people": assess(people, effort, rng).lists()}


def unpacked(end: dict[str, Any]) -> tuple[Normal, Assessment]:
    return Normal.from_lists(**end["normal"]), Assessment.from_lists(**end["people"])


def score_people(
    learners: Learners, samples: Sequence[Sample], likelihood: str, seed: int = 0, effort: Effort = THOROUGH
) -> Assessment:
    """Set a population against people whom it need not have been fitted to."""
    rng, people = stream(seed, "scoring"), batches(learners, samples, is_test_only(likelihood))
    approach(people, effort, rng)
    return assess(people, effort, rng)


def is_test_only(likelihood: str) -> bool:
    return likelihood == "population-test"


def _search(
    start: Learners, samples: Sequence[Sample], test_only: bool, effort: Effort, seed: int, from_pooled: int
) -> dict[str, Any]:
    if from_pooled:
        targets, scored = [Target(each) for each in samples], "test-trials" if test_only else "all-trials"
        (pooled,) = fit_targets([start.model], targets, scored, seed, search.QUICK)
        places = [each.to_unit(pooled.parameters.get(each.name, LAPSE.default)) for each in start.varying]
        start = start.having(Normal.around(special.ndtri(np.clip(places, 0.05, 0.95)), 0.5))
    rng, people = stream(seed), batches(start, samples, test_only)
    normal = climb(people, effort, rng)
    return {"normal": normal.lists(), "people": assess(people, effort, rng).lists()}


def _best(start: Learners, ends: Sequence[dict[str, Any]], responses: int, cells: int) -> PopulationFit:
    """The best search. Its uncertainty grows by how far from it the others ended."""
    found = sorted(map(unpacked, ends), key=lambda end: end[1].deviance.sum() - 2 * end[0].penalty())
    (normal, people), gap = found[0], math.nan
    if len(found) > 1:
        gap = float(np.ptp([each.deviance.sum() for _, each in found]))
        places = np.array([np.r_[each.means.ravel(), each.sds] for each, _ in found])
        people = replace(people, uncertainty=people.uncertainty + np.cov(places.T))
    return PopulationFit(start.having(normal), people, responses, cells, gap)
