"""Population fits: a hierarchical model, in which each participant has their own parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ....experiment import InputError, Sample, derive_seed, stream
from ....models import Model
from ....models.core.model import check_trained
from ....models.core.model_titles import in_prose
from ....models.core.normal import ProbitNormal
from ....models.core.population import LAPSE, Population
from ....models.core.sampling_error import SamplingError
from ...jobs import IN_PROCESS, Runner
from .. import search
from ..likelihood import NO_RESPONSES, Target, independent_trial_cells, single_trial_likelihood
from ..model_fit import disagreement_clause
from ..pooled_fits import bounds_reached, fit_targets
from .assessment import Assessment, assess
from .em import THOROUGH, EmEffort, adapt_proposals, run_em
from .sampling import ImportanceSampler, samplers_for

NEAR_BOUND = 0.01
"""Most people are on a bound if the median is within this part of the range from it."""
AGREEMENT_PER_PERSON = 0.1
AGREEMENT_MONTE_CARLO_ERRORS = 4
LEAST_AGREEMENT = 2
"""Searches agree if their G2 differs by no more than the largest of these three allowances."""
FEWEST_EFFECTIVE_POINTS = 10
"""A person's likelihood is poorly known if their weighted points are worth fewer than this."""
MOST_DIVERGED = 0.01
"""A fit gets a note if learning diverges for a larger share of its population."""
POOLED_START_SD = 0.5
POOLED_START_MARGIN = 0.05
"""A search that starts from a pooled fit keeps its medians this part of each range away from the bounds."""
MOST_EXTENSIONS = 2
"""Searches that end apart go on for as many rounds again, up to this many times."""

SearchEnd = tuple[ProbitNormal, Assessment]
"""The distribution at which a search ended, and how well it explains the participants."""


@dataclass(frozen=True, eq=False)
class PopulationFit:
    """A `ModelFit` in which people differ, and in which participants are the observations.

    Attributes
    ----------
    population : the fitted population
    people : each participant's deviance and estimates
    """

    population: Population
    people: Assessment
    responses: int
    independent_cells: int
    disagreement: float

    @property
    def model(self) -> Model:
        return self.population.model

    @property
    def parameters(self) -> dict[str, float]:
        return self.population.medians()

    @property
    def values(self) -> np.ndarray:
        return self.model.vector(self.parameters)

    @property
    def participants(self) -> int:
        return len(self.people.deviance)

    @property
    def g2(self) -> float:
        return float(self.people.deviance.sum())

    @property
    def monte_carlo_error(self) -> float:
        return self.people.monte_carlo_error

    @property
    def settled(self) -> bool:
        allowance = max(
            AGREEMENT_PER_PERSON * self.participants,
            AGREEMENT_MONTE_CARLO_ERRORS * self.monte_carlo_error,
            LEAST_AGREEMENT,
        )
        return math.isnan(self.disagreement) or self.disagreement <= allowance

    @property
    def df(self) -> int:
        return self.independent_cells - self.population.normal.quantities

    @property
    def effective_parameters(self) -> float:
        """These are fewer than the means, SDs and correlations, as the penalty settles what the data leave open."""
        return float(self.people.optimism.sum() / 2)

    @property
    def aic(self) -> float:
        return self.g2 + 2 * self.effective_parameters

    @property
    def bic(self) -> float:
        """It counts a mean and an SD for each varying parameter, since an idle one adds no effective parameters."""
        return self.g2 + math.log(self.participants) * 2 * len(self.population.varying)

    @property
    def on_bounds(self) -> dict[str, str]:
        """The model's parameters that most people have at their ``lower`` or ``upper`` bound."""
        names = [parameter.name for parameter in self.model.free]
        places = special.ndtr(self.population.normal.means[0])  # the lapse rate comes last, and is left out
        return bounds_reached(dict(zip(names, places, strict=False)), NEAR_BOUND)

    def diagnostics(self) -> dict[str, float]:
        return {
            "effective_parameters": self.effective_parameters,
            "monte_carlo_error": self.monte_carlo_error,
            "fewest_effective_points": self.people.effective.min(),
        }

    def why_unsettled(self) -> str:
        return disagreement_clause(self)

    def cautions(self, targets: Sequence[Target], diverged: float) -> dict[str, str]:
        label = in_prose(self.model.label)
        texts = {}
        if self.on_bounds:
            clauses = [f"{name} at its {bound} bound" for name, bound in self.on_bounds.items()]
            texts["bounds"] = f"In {label}, most people have {', and '.join(clauses)}."
        if diverged > MOST_DIVERGED:
            texts["diverged"] = f"In {label}, learning diverges for up to {diverged:.0%} of the fitted population."
        poorly_known = int((self.people.effective < FEWEST_EFFECTIVE_POINTS).sum())
        if poorly_known:
            whose = f"{poorly_known:,} of {self.participants:,} participants"
            texts["few points"] = f"In {label}, the estimates of {whose} are rough, as few sampled points fit them."
        return texts


def fit_populations(
    models: Sequence[Model],
    samples: Sequence[Sample],
    likelihood: str = "population",
    seed: int = 0,
    effort: EmEffort = THOROUGH,
    lapse: float | None = None,
    runner: Runner = IN_PROCESS,
) -> list[PopulationFit]:
    """For each model, fit one population to the participants of all the samples.

    EM crawls along a ridge, so searches that end apart have often not finished. They go on, each from its own end, so
    that they stay independent and their agreement still means something.

    Parameters
    ----------
    likelihood : ``population`` or ``population-test``
    lapse : a lapse rate to hold for everyone; by default it is fitted
    runner : runs the independent searches as its jobs
    """
    responses = 0
    cells = 0
    for sample in samples:
        check_trained(sample)
        scored = Target(sample).scored(likelihood)
        responses += int(scored.sum())
        cells += independent_trial_cells(sample, scored)
    if not responses:
        raise InputError(NO_RESPONSES)

    starts = [Population.spread_evenly(model, lapse) for model in models]
    jobs = []
    for start in starts:
        for number in range(effort.searches):
            search_seed = derive_seed(seed, "population", start.model.label, number)
            from_pooled_fit = number % 2 == 1
            jobs.append((start, samples, likelihood, effort, search_seed, from_pooled_fit))
    results = iter(runner.map("Fitting populations", _search, jobs))
    ends = {start: [unpack_search(next(results)) for _ in range(effort.searches)] for start in starts}

    for extension in range(MOST_EXTENSIONS):
        unsettled = {start: own for start, own in ends.items() if not _best_fit(start, own, responses, cells).settled}
        if not unsettled:
            break
        extension_seed = derive_seed(seed, "extension", extension)
        ends |= _extend_searches(unsettled, samples, likelihood, effort, extension_seed, runner)
    return [_best_fit(start, ends[start], responses, cells) for start in starts]


def refit(start: Population, samples: Sequence[Sample], likelihood: str, effort: EmEffort, seed: int) -> dict[str, Any]:
    """Run one short search from a population that is already close. Read the result with `unpack_search`."""
    return _search_onwards(start, samples, likelihood, effort, seed, rounds=effort.rounds // 2)


def unpack_search(result: dict[str, Any]) -> SearchEnd:
    """Read the JSON data that a search returns as a job."""
    return ProbitNormal.from_lists(**result["normal"]), Assessment.from_lists(**result["people"])


def score_people(
    population: Population, samples: Sequence[Sample], likelihood: str, seed: int = 0, effort: EmEffort = THOROUGH
) -> Assessment:
    """Set a population against participants whom it need not have been fitted to."""
    rng = stream(seed, "scoring")
    samplers = samplers_for(population, samples, likelihood)
    adapt_proposals(samplers, effort, rng)
    return assess(samplers, effort, rng)


def _search(
    start: Population, samples: Sequence[Sample], likelihood: str, effort: EmEffort, seed: int, from_pooled_fit: bool
) -> dict[str, Any]:
    if from_pooled_fit:
        start = _around_pooled_fit(start, samples, likelihood, seed)
    rng = stream(seed)
    samplers = samplers_for(start, samples, likelihood)
    normal = run_em(samplers, effort, rng)
    return _pack_search(normal, samplers, effort, rng)


def _search_onwards(
    start: Population, samples: Sequence[Sample], likelihood: str, effort: EmEffort, seed: int, rounds: int
) -> dict[str, Any]:
    """Search from a population that has already found its place, and so need not be kept wide at first."""
    rng = stream(seed)
    samplers = samplers_for(start, samples, likelihood)
    adapt_proposals(samplers, effort, rng)
    normal = run_em(samplers, replace(effort, rounds=rounds), rng, annealed=False)
    return _pack_search(normal, samplers, effort, rng)


def _extend_searches(
    ends: Mapping[Population, Sequence[SearchEnd]],
    samples: Sequence[Sample],
    likelihood: str,
    effort: EmEffort,
    seed: int,
    runner: Runner,
) -> dict[Population, list[SearchEnd]]:
    """Let each search go on. One that gets worse keeps its earlier end, or searches could agree by getting worse."""
    jobs = []
    for start, own_ends in ends.items():
        for number, (normal, _) in enumerate(own_ends):
            search_seed = derive_seed(seed, start.model.label, number)
            jobs.append((start.having(normal), samples, likelihood, effort, search_seed, effort.rounds))
    results = iter(runner.map("Going on where searches disagree", _search_onwards, jobs))
    extended = {}
    for start, own_ends in ends.items():
        extended[start] = [min(end, unpack_search(next(results)), key=_penalised_deviance) for end in own_ends]
    return extended


def _pack_search(
    normal: ProbitNormal, samplers: Sequence[ImportanceSampler], effort: EmEffort, rng: np.random.Generator
) -> dict[str, Any]:
    """Assess the population at which a search ended, and give both as JSON data."""
    return {"normal": normal.lists(), "people": assess(samplers, effort, rng).lists()}


def _around_pooled_fit(start: Population, samples: Sequence[Sample], likelihood: str, seed: int) -> Population:
    targets = [Target(sample) for sample in samples]
    (pooled,) = fit_targets([start.model], targets, single_trial_likelihood(likelihood), seed, search.QUICK)
    values = {LAPSE.name: LAPSE.default, **pooled.parameters}
    places = [parameter.to_unit(values[parameter.name]) for parameter in start.varying]
    means = special.ndtri(np.clip(places, POOLED_START_MARGIN, 1 - POOLED_START_MARGIN))
    return start.having(ProbitNormal.around(means, POOLED_START_SD))


def _penalised_deviance(end: SearchEnd) -> float:
    normal, people = end
    return people.deviance.sum() - 2 * normal.penalty()


def _best_fit(start: Population, searches: Sequence[SearchEnd], responses: int, cells: int) -> PopulationFit:
    """Take the best search. Its uncertainty grows by how far from it the others ended."""
    searches = sorted(searches, key=_penalised_deviance)
    best_normal, best_people = searches[0]
    disagreement = math.nan
    if len(searches) > 1:
        disagreement = float(np.ptp([people.deviance.sum() for _, people in searches]))
        estimates = np.array([normal.means_and_sds for normal, _ in searches])
        best_people = replace(best_people, uncertainty=best_people.uncertainty + np.cov(estimates.T))
    error = SamplingError(best_people.uncertainty, participants=len(best_people.deviance))
    population = replace(start, normal=best_normal, sampling_error=error)
    return PopulationFit(population, best_people, responses, cells, disagreement)
