"""A search for the test items that best tell models apart.

For plausible true parameters of each model, a rival is free to refit. So a set of items is worth what
divergence remains between the truth and the rival's closest parameters. A bank of rival parameter sets
stands in for the refit while items are exchanged; then the rivals really are refitted to the chosen set,
those fits join the bank, and the search runs again.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from scipy import special

from ...experiment import Design, Sample, draw_sample, structure_of
from ...models import Model
from ...models.core.simulation import Given, SimulatedPeople, take_part
from ..fitting.likelihood import Target, predicted_shares, unanswered
from ..fitting.pooled_fits import fit_targets
from ..fitting.search import QUICK
from ..jobs import Runner
from .candidates import CandidateItems, type_trials

ORDERS = 48
"""Trial orders behind each prediction."""
LEARNERS = 32
"""People behind the prediction of a fitted population, each on every order."""


def search_items(
    choice: CandidateItems,
    truths: Sequence[SimulatedPeople],
    people: int,
    correlation: float,
    rounds: int,
    seed: int,
    runner: Runner,
) -> list[int]:
    """The candidates to test. A pool is a design that tests the kept items and every candidate."""
    pools = choice.designs_for(range(len(choice.candidates)), [1] * len(choice.candidates))
    trials = type_trials(pools[0]).astype(float)
    trials[choice.kept_types :] = np.mean(choice.counts)
    # Repeats of an item within a person are worth less than their number.
    weights = (people * trials / (1 + (trials - 1) * correlation)).astype(np.float32)
    jobs = [(choice.designs, pools, truth, seed) for truth in truths]
    true = np.array(runner.map("Predicting candidate items", _predict, jobs))
    models = {truth.model.label: truth.model for truth in truths}
    owners = np.array([truth.model.label for truth in truths])
    rivals = [(truth, rival) for truth in truths for rival in models if rival != truth.model.label]
    banks, current, picks = {label: true[owners == label] for label in models}, choice.designs, []
    for turn in range(rounds):
        jobs = [(current, pools, truth, models[rival], seed) for truth, rival in rivals]
        refits = np.array(runner.map(f"Refitting rivals, round {turn + 1} of {rounds}", _refit, jobs))
        for label in models:
            banks[label] = np.concatenate([banks[label], refits[[rival == label for _, rival in rivals]]])
        gaps = [_divergence(true[owners != label], bank) * weights for label, bank in banks.items()]
        picks = best_items(gaps, choice.kept_types, len(choice.counts), picks)
        current = choice.designs_for(sorted(picks), choice.counts)
    return sorted(picks)


def expected_shares(design: Design, crowd: SimulatedPeople, seed: int, length: int | None = None) -> np.ndarray:
    """Item types x roles, for the crowd as a whole."""
    sample, structure = _sessions(design, length or design.length, crowd, seed), structure_of(design)
    values, lapse = crowd.draw(1 if isinstance(crowd, Given) else LEARNERS, seed)
    shares, guesses = (
        predicted_shares(crowd.model, unanswered(sample), values),
        np.zeros(structure.possible_roles().shape),
    )
    slot, outcome = np.nonzero(structure.offered & structure.is_test[:, None])
    np.add.at(guesses, (structure.type[slot], structure.role[slot, outcome]), structure.count[slot])
    guesses /= guesses.sum(axis=1, keepdims=True)
    return np.average(shares, 0, 1 - lapse) * (1 - lapse.mean()) + guesses * lapse.mean()


def _sessions(design: Design, length: int, crowd: SimulatedPeople, seed: int) -> Sample:
    """With a criterion, as much training as these people would get."""
    sample = _schedules(design, length, seed)
    if not design.has_criterion:
        return sample
    with warnings.catch_warnings(action="ignore"):  # a truth that diverges is part of the uncertainty
        return take_part(sample, partial(crowd.probabilities, *crowd.draw(len(sample), seed)), seed)


@lru_cache(maxsize=16)
def _schedules(design: Design, length: int, seed: int) -> Sample:
    """Sessions of a real session's `length`, enough of them to show each test item about `ORDERS` times.

    A pool is never shown whole, because a model that goes on learning at test would drift over it.
    """
    test = int(type_trials(design).sum())
    sample = draw_sample(design, math.ceil(ORDERS * test / (length - design.length + test)), seed)
    heights = None if sample.heights is None else sample.heights[:, :length].copy()
    return replace(sample, slots=sample.slots[:, :length], heights=heights, responses=sample.responses[:, :length])


def _predict(designs: Sequence[Design], pools: Sequence[Design], crowd: SimulatedPeople, seed: int) -> list:
    pairs = zip(designs, pools, strict=True)
    return [expected_shares(pool, crowd, seed, design.length).round(5).tolist() for design, pool in pairs]


def _refit(designs: Sequence[Design], pools: Sequence[Design], truth: SimulatedPeople, rival: Model, seed: int) -> list:
    """The rival's predictions for the pools, once it is fitted to the truth's expected responses in `designs`."""
    targets = [
        Target(
            _sessions(design, design.length, truth, seed),
            expected_shares(design, truth, seed) * type_trials(design)[:, None] * ORDERS,
        )
        for design in designs
    ]
    (fit,) = fit_targets([rival], targets, "table", seed, QUICK)
    return _predict(designs, pools, Given(rival, fit.parameters), seed)


def _divergence(true: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """Truths x bank x item types: Kullback-Leibler divergence for one response, summed over the designs."""
    log_true, log_bank = (np.log(np.maximum(each, 1e-4)) for each in (true, bank))
    return np.array(
        [(own * (log_own - log_bank)).sum(axis=(1, 3)) for own, log_own in zip(true, log_true, strict=True)], np.float32
    )


def best_items(gaps: Sequence[np.ndarray], kept: int, places: int, picks: list[int]) -> list[int]:
    """Fill each place with the best candidate given the others, and go round until none changes.

    Between two simple hypotheses a divergence D gives about Phi(-sqrt(D / 2)) wrong selections; the mean of
    that over the truths is the cost.
    """
    picks = list(picks)
    for _ in range(6):
        before = list(picks)
        for place in range(places):
            others = picks[:place] + picks[place + 1 :]
            columns = [*range(kept), *(kept + pick for pick in others)]
            closest = np.concatenate(
                [(gap[..., columns].sum(axis=2, keepdims=True) + gap[..., kept:]).min(axis=1) for gap in gaps]
            )
            cost = special.ndtr(-np.sqrt(closest.clip(0).astype(float) / 2)).mean(axis=0)
            cost[others] = np.inf
            picks[place : place + 1] = [int(cost.argmin())]
        if picks == before:
            break
    return picks
