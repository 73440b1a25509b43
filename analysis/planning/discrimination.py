"""`discriminate`: search for the test items that tell models apart, and check them against the original test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Design, Designs, InputError, derive_seed, load_designs, stream, structure_of
from ...models import Model
from ...models.core.population import Population
from ...models.core.registry import Models
from ...models.core.simulation import SimulatedPeople
from ..fitting.fit_setup import default_likelihood
from ..jobs import Runner
from ..results import Tables
from ..statistics import one_sample, wilson
from .candidates import CandidateItems, trials_per_type
from .expected_choices import expected_shares
from .generating_parameters import Uncertainty, generating_people, people_settings
from .item_search import search_items
from .recovery import MOST_DATASETS, Recovery, recover, recovery_estimator
from .simulated_people import REAL_CORRELATION

MIDDLE_80_PERCENT = (0.1, 0.9)


@dataclass(frozen=True, eq=False, repr=False)
class Discrimination(Tables):
    """The result of `discriminate`.

    Attributes
    ----------
    designs : the designs with the searched test
    predictions : design, item, trials, model, role, predicted (the mean over plausible parameters), low, high
    validation : test (original or searched), datasets, wrong, share_wrong, ci_low, ci_high
    change : the searched minus the original share of wrong selections, with its paired 95% interval
    recoveries : the two recovery studies behind `validation`
    dropped : the planned comparisons that the searched test can no longer make
    """

    settings: dict[str, Any]
    designs: list[Design]
    models: list[Model]
    predictions: pd.DataFrame
    validation: pd.DataFrame
    change: tuple[float, float, float] | None
    recoveries: dict[str, Recovery]
    dropped: tuple[str, ...]


def discriminate(
    designs: Designs,
    models: Models = (),
    participants: int = 15,
    datasets: int = 100,
    *,
    keep: Sequence[str] | None = None,
    uncertainty: Uncertainty | None = None,
    population: str | Path | None = None,
    correlation: float | None = None,
    likelihood: str | None = None,
    draws: int = 24,
    rounds: int = 4,
    seed: int = 0,
    runner: Runner | None = None,
) -> Discrimination:
    """Search for a test with the same numbers of trials and item types that tells models apart better.

    Parameters
    ----------
    designs : built-in names, files or designs, which must share their test
    models : at least two; by default those of a fit's folder
    participants : how many in each design
    datasets : fresh studies from each model, on which both tests are checked by `recover`; 0 skips that
    keep : item types that stay, or ``["none"]``. By default the first conflict item and those of the first planned
        comparison, so that the study still measures its effect.
    uncertainty, population, correlation : as for `recover`
    likelihood : of the check; by default ``population`` if people are drawn from one, and otherwise ``table``
    draws : plausible parameter sets for each model
    rounds : of refitting the rivals and searching again
    runner : the workers, and where finished work is kept

    Returns
    -------
    The searched designs and their check, for `write_report`.
    """
    runner = runner or Runner()
    loaded = load_designs(designs)
    uncertainty = uncertainty or Uncertainty()
    generators = generating_people(loaded, models, uncertainty, population)
    if len(generators) < 2:
        raise InputError("Give at least two models to tell apart.")
    has_populations = any(isinstance(people, Population) for people in generators)
    if likelihood is None:
        likelihood = default_likelihood(participants * len(loaded)) if has_populations else "table"
    recovery_estimator(likelihood, participants)
    if not (0 <= datasets <= MOST_DATASETS and draws >= 1 and rounds >= 1):
        raise InputError(f"Give 0 to {MOST_DATASETS:,} datasets, and at least one draw and one round.")
    about_people = people_settings(generators, population, correlation)

    search_seed = derive_seed(seed, "search")
    candidates = CandidateItems(loaded, keep, stream(search_seed, "candidates"))
    truths = []
    for people in generators:
        for number in range(draws):
            truths.append(people.centred_on(uncertainty.draw(people, derive_seed(seed, "search", number))))
    # A fitted population's people need no lean to make their own responses alike, and the search must allow for that.
    search_correlation = about_people["correlation"]
    if has_populations:
        search_correlation = max(search_correlation, REAL_CORRELATION)
    picks = search_items(candidates, truths, participants, search_correlation, rounds, search_seed, runner)
    searched = candidates.finished_designs(picks)

    def check(tested: Sequence[Design]) -> Recovery:
        return recover(
            tested,
            models,
            participants,
            datasets,
            uncertainty=uncertainty,
            population=population,
            correlation=correlation,
            likelihood=likelihood,
            seed=derive_seed(seed, "validation"),
            runner=runner,
        )

    recoveries = {"original": check(loaded), "searched": check(searched)} if datasets else {}
    settings = {
        "designs": [design.model_dump() for design in loaded],
        "models": uncertainty.settings(generators),
        **about_people,
        "participants": participants,
        "kept": candidates.kept,
        "draws": draws,
        "seed": seed,
        "rounds": rounds,
        "datasets": datasets,
        "likelihood": likelihood,
        "candidates": len(candidates.items),
    }
    return Discrimination(
        settings,
        designs=searched,
        models=[people.model for people in generators],
        predictions=_predictions(searched, truths, seed),
        validation=_validation(recoveries),
        change=_change(recoveries),
        recoveries=recoveries,
        dropped=_dropped_comparisons(loaded, searched),
    )


def _predictions(designs: Sequence[Design], truths: Sequence[SimulatedPeople], seed: int) -> pd.DataFrame:
    by_model: dict[str, list[SimulatedPeople]] = {}
    for truth in truths:
        by_model.setdefault(truth.model.label, []).append(truth)
    rows = []
    for design in designs:
        structure = structure_of(design)
        trials = trials_per_type(design)
        for label, own_truths in by_model.items():
            shares = np.array([expected_shares(design, truth, seed) for truth in own_truths])
            mean = shares.mean(axis=0)
            low, high = np.quantile(shares, MIDDLE_80_PERCENT, axis=0)
            for item, role in np.argwhere(structure.possible_roles()):
                cell = (design.name, structure.type_names[item], trials[item], label, structure.roles[role])
                rows.append((*cell, mean[item, role], low[item, role], high[item, role]))
    return pd.DataFrame(rows, columns=["design", "item", "trials", "model", "role", "predicted", "low", "high"])


def _validation(recoveries: Mapping[str, Recovery]) -> pd.DataFrame:
    rows = []
    for test, recovery in recoveries.items():
        wrong = recovery.wrong
        rows.append((test, len(wrong), wrong.sum(), wrong.mean(), *wilson(wrong.sum(), len(wrong))))
    return pd.DataFrame(rows, columns=["test", "datasets", "wrong", "share_wrong", "ci_low", "ci_high"])


def _change(recoveries: Mapping[str, Recovery]) -> tuple[float, float, float] | None:
    """Both tests were checked with the same true parameters, so their wrong selections are compared in pairs."""
    if not recoveries:
        return None
    test = one_sample(recoveries["searched"].wrong.astype(float) - recoveries["original"].wrong, 0)
    return test.mean, test.low, test.high


def _dropped_comparisons(original: Sequence[Design], searched: Sequence[Design]) -> tuple[str, ...]:
    stated = dict.fromkeys(comparison.name for design in original for comparison in design.comparisons)
    remaining = {comparison.name for design in searched for comparison in design.comparisons}
    return tuple(name for name in stated if name not in remaining)
