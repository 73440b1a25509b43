"""A search for the test items that best tell models apart.

A truth is one model with plausible parameters, and the other models are its rivals. A rival is free to refit, so a set
of items is worth only the divergence that remains between the truth and the rival's closest parameters. Refitting is
slow, so a bank of each rival's predictions stands in for it while items are exchanged. The rivals are then refitted to
the chosen items, those fits join the bank, and the search runs again.

A pool is a design that tests the kept items and every candidate. Predictions are pools x item types x roles.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ...experiment import Design
from ...models import Model
from ...models.core.simulation import GivenParameters, SimulatedPeople
from ..fitting.likelihood import Target
from ..fitting.pooled_fits import fit_targets
from ..fitting.search import QUICK
from ..jobs import Runner
from .candidates import CandidateItems, trials_per_type
from .expected_choices import ORDERS, expected_shares, sessions_for

MOST_SWEEPS = 6
LEAST_SHARE = 1e-4
"""Shares are raised to this in a divergence, so that no one item is infinitely telling."""
SAVED_DECIMALS = 5


def search_items(
    candidates: CandidateItems,
    truths: Sequence[SimulatedPeople],
    participants: int,
    correlation: float,
    rounds: int,
    seed: int,
    runner: Runner,
) -> list[int]:
    """Pick the candidates to test. `correlation` is that between two responses of one person to an item."""
    count = len(candidates.items)
    pools = candidates.designs_for(range(count), [1] * count)
    weights = _effective_responses(candidates, pools[0], participants, correlation)
    jobs = [(candidates.designs, pools, truth, seed) for truth in truths]
    true_predictions = np.array(runner.map("Predicting candidate items", _predict, jobs))

    models = {truth.model.label: truth.model for truth in truths}
    true_labels = np.array([truth.model.label for truth in truths])
    contests = [(truth, rival) for truth in truths for rival in models if rival != truth.model.label]
    rival_labels = np.array([rival for _, rival in contests])
    banks = {label: true_predictions[true_labels == label] for label in models}
    designs = candidates.designs
    picks: list[int] = []
    for number in range(1, rounds + 1):
        jobs = [(designs, pools, truth, models[rival], seed) for truth, rival in contests]
        refits = np.array(runner.map(f"Refitting rivals, round {number} of {rounds}", _refit, jobs))
        divergences = []
        for label in models:
            banks[label] = np.concatenate([banks[label], refits[rival_labels == label]])
            divergences.append(_divergence(true_predictions[true_labels != label], banks[label]) * weights)
        picks = best_items(divergences, candidates.kept_types, len(candidates.counts), picks)
        designs = candidates.designs_for(sorted(picks), candidates.counts)
    return sorted(picks)


def _effective_responses(candidates: CandidateItems, pool: Design, participants: int, correlation: float) -> np.ndarray:
    """Say how many independent responses each item type would give. One person's repeats are worth fewer."""
    trials = trials_per_type(pool).astype(float)
    trials[candidates.kept_types :] = np.mean(candidates.counts)
    design_effect = 1 + (trials - 1) * correlation
    return (participants * trials / design_effect).astype(np.float32)


def _predict(designs: Sequence[Design], pools: Sequence[Design], people: SimulatedPeople, seed: int) -> list:
    predictions = []
    for design, pool in zip(designs, pools, strict=True):
        shares = expected_shares(pool, people, seed, design.length)
        predictions.append(shares.round(SAVED_DECIMALS).tolist())
    return predictions


def _refit(designs: Sequence[Design], pools: Sequence[Design], truth: SimulatedPeople, rival: Model, seed: int) -> list:
    """Fit the rival to the truth's expected responses in the `designs`, and give its predictions for the pools."""
    targets = []
    for design in designs:
        expected_counts = expected_shares(design, truth, seed) * trials_per_type(design)[:, None] * ORDERS
        targets.append(Target(sessions_for(design, design.length, truth, seed), expected_counts))
    (fit,) = fit_targets([rival], targets, "table", seed, QUICK)
    return _predict(designs, pools, GivenParameters(rival, fit.parameters), seed)


def _divergence(true_predictions: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """Give the Kullback-Leibler divergence for one response, summed over the pools, as truths x bank x item types."""
    log_bank = np.log(np.maximum(bank, LEAST_SHARE))
    divergences = []
    for shares in true_predictions:
        log_ratio = np.log(np.maximum(shares, LEAST_SHARE)) - log_bank
        divergences.append((shares * log_ratio).sum(axis=(1, 3)))
    return np.array(divergences, np.float32)


def best_items(divergences: Sequence[np.ndarray], kept: int, places: int, picks: list[int]) -> list[int]:
    """Fill each place with the best candidate given the others, and go round until none changes.

    Parameters
    ----------
    divergences : for each rival, truths x bank x item types. The `kept` types come first, and then the candidates.
    places : the number of candidates to pick
    picks : those to start from, if any
    """
    picks = list(picks)
    for _ in range(MOST_SWEEPS):
        before = list(picks)
        for place in range(places):
            others = picks[:place] + picks[place + 1 :]
            best = int(_error_rates(divergences, kept, others).argmin())
            picks = [*picks[:place], best, *picks[place + 1 :]]
        if picks == before:
            break
    return picks


def _error_rates(divergences: Sequence[np.ndarray], kept: int, others: list[int]) -> np.ndarray:
    """Estimate the share of wrong selections if each candidate joined the kept items and the `others`.

    Between two simple hypotheses, a divergence D gives about Phi(-sqrt(D / 2)). That is averaged over the truths.
    """
    in_test = [*range(kept), *(kept + pick for pick in others)]
    to_closest_fit = []
    for divergence in divergences:
        with_each_candidate = divergence[..., in_test].sum(axis=2, keepdims=True) + divergence[..., kept:]
        to_closest_fit.append(with_each_candidate.min(axis=1))
    remaining = np.concatenate(to_closest_fit).clip(min=0).astype(float)
    rates = special.ndtr(-np.sqrt(remaining / 2)).mean(axis=0)
    rates[others] = np.inf
    return rates
