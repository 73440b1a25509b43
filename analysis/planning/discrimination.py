"""`discriminate`, and its search for the test items that tell models apart. `deciding` has its other search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import KALISH, Design, Designs, InputError, derive_seed, load_designs, stream, structure_of
from ...experiment.arguments import several
from ...experiment.errors import argument
from ...models import Model
from ...models.core.population import Population
from ...models.core.registry import Models
from ...models.core.simulation import SimulatedPeople
from ..fitting.fit_setup import default_likelihood
from ..jobs import Runner
from ..results import Tables
from ..statistics import one_sample, wilson
from .candidates import CandidateItems, trials_per_type
from .deciding.deciding_experiment import DecidingExperiment, find_deciding_experiment
from .expected_choices import expected_shares
from .generating_parameters import Uncertainty, generating_people, people_settings
from .item_search import search_items
from .recovery import MOST_DATASETS, Recovery, recover, recovery_estimator
from .simulated_people import REAL_CORRELATION

MIDDLE_80_PERCENT = (0.1, 0.9)


@dataclass(frozen=True, eq=False, repr=False)
class Discrimination(Tables):
    """The result of `discriminate` without `against`.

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
    designs: Designs | None = None,
    models: Models = (),
    participants: int | None = None,
    datasets: int | None = None,
    *,
    against: Models = (),
    trials: int | None = None,
    cues: int | None = None,
    quick: bool = False,
    keep: Sequence[str] | None = None,
    uncertainty: Uncertainty | None = None,
    population: str | Path | None = None,
    correlation: float | None = None,
    likelihood: str | None = None,
    draws: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    runner: Runner | None = None,
) -> Discrimination | DecidingExperiment:
    """Search for an experiment that tells models apart.

    With `against`, it searches the training and the test for a design on which two families of models predict
    opposite results. Without it, it searches only for better test items, and keeps the numbers of trials and of item
    types.

    Parameters
    ----------
    designs : built-in names, files or designs. With `against`, one design of words to start from, by default the
        standard one. Otherwise they must share their test, and are by default Kalish's three.
    models : with `against`, the first family. Otherwise at least two models, by default those of a fit's folder.
    participants : for test items, how many in each design; by default 15
    datasets : for test items, the fresh studies from each model on which `recover` checks both tests; by default
        100, and 0 skips that
    against : the second family
    trials, cues : with `against`, the most training trials and cues, counting the control's 48 and 3; by default 200
        and 7
    quick : with `against`, whether to make only a short search
    keep : item types that stay, or ``["none"]``. By default the first conflict item and those of the first planned
        comparison, so that the study still measures its effect.
    uncertainty, correlation : for test items, as for `recover`
    population : the folder of a pilot's fit, or the name of built-in people. With `against`, the search uses by
        default both ``dome2025`` and ``kruschke2009``.
    likelihood : of the check of test items; by default ``population`` if people are drawn from one, or else ``table``
    draws : for test items, the plausible parameter sets for each model; by default 24
    rounds : for test items, of refitting the rivals and searching again; by default 4
    seed : fixes every random step
    runner : the workers, and where finished work is kept

    Returns
    -------
    A result for `write_report`. With `against` it is a `DecidingExperiment`, whose `design` is None if none was
    found, and whose tables include `predicted_effects`, `sample_sizes`, `escapes` and `contributions`. Otherwise it
    is a `Discrimination`, with the searched `designs` and the tables `predictions` and `validation`.

    Examples
    --------
    >>> items = discriminate("ibre-basic", ["adit", "novelty"], datasets=0, draws=1, rounds=1, runner=Runner(1))
    >>> items.designs[0].name
    'ibre-basic-searched'

    The search for a deciding experiment takes a few minutes.

    >>> result = discriminate(models=["exit", "adit"], against="novelty")  # doctest: +SKIP
    >>> [comparison.name for comparison in result.design.comparisons]  # doctest: +SKIP
    ['deciding', 'standard effect']
    """
    runner = runner or Runner()
    for_items = _given(
        participants=participants,
        datasets=datasets,
        keep=keep,
        uncertainty=uncertainty,
        correlation=correlation,
        likelihood=likelihood,
        draws=draws,
        rounds=rounds,
    )
    if not against:
        for_families = _given(trials=trials, cues=cues, quick=quick or None)
        if for_families:
            raise InputError(f"{argument(next(iter(for_families)))} is only for a search with {argument('against')}.")
        designs = KALISH if designs is None else designs
        return _search_test_items(designs, models, population, seed, runner, **for_items)

    if for_items:
        raise only_for_test_items(next(iter(for_items)))
    starts = several(designs or ())
    if len(starts) > 1:
        raise InputError(f"With {argument('against')}, give at most one design to start from.")
    start = starts[0] if starts else None
    return find_deciding_experiment(models, against, start, trials, cues, population, quick, seed, runner)


def only_for_test_items(name: str) -> InputError:
    """Make the error for an argument that means nothing in a search with `against`."""
    return InputError(f"{argument(name)} is for the search of test items, so leave it out with {argument('against')}.")


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _search_test_items(
    designs: Designs,
    models: Models,
    population: str | Path | None,
    seed: int,
    runner: Runner,
    participants: int = 15,
    datasets: int = 100,
    keep: Sequence[str] | None = None,
    uncertainty: Uncertainty | None = None,
    correlation: float | None = None,
    likelihood: str | None = None,
    draws: int = 24,
    rounds: int = 4,
) -> Discrimination:
    """Search for test items, and check them against the original test by model recovery."""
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
