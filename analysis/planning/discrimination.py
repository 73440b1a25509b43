"""`discriminate`: search for the test items that tell models apart, and check them against the original test."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Design, Designs, InputError, derive_seed, load_designs, stream, structure_of
from ...models import Model
from ...models.core.registry import Models
from ...models.core.simulation import SimulatedPeople
from ..jobs import Runner
from ..results import Tables
from ..statistics import one_sample, wilson
from .candidates import CandidateItems, type_trials
from .generating_parameters import Uncertainty, generating_people
from .item_search import expected_shares, search_items
from .recovery import Recovery, method_for, recover
from .simulated_people import REAL_CORRELATION, describe_pilot, settle_correlation


@dataclass(frozen=True, eq=False, repr=False)
class Discrimination(Tables):
    """Attributes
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
    models : at least two; by default those of the `population`
    participants : how many in each design
    datasets : fresh studies from each model, on which both tests are checked by `recover`; 0 skips that
    keep : item types that stay, or ``["none"]``. By default the first conflict item and those of the first planned
        comparison, so that the study still measures its effect.
    uncertainty, population, correlation, likelihood : as for `recover`
    draws : plausible parameter sets for each model
    rounds : of refitting the rivals and searching again
    runner : the workers, and where finished work is kept

    Returns
    -------
    The searched designs and their check, for `write_report`.
    """
    method, runner = method_for(likelihood, population, participants), runner or Runner()
    loaded, theories = load_designs(designs), generating_people(models, population)
    uncertainty = uncertainty or Uncertainty()
    uncertainty.check(theories)
    if len(theories) < 2:
        raise InputError("Give at least two models to tell apart.")
    if not (0 <= datasets <= 10_000 and draws >= 1 and rounds >= 1):
        raise InputError("Give 0 to 10,000 datasets, and at least one draw and one round.")
    own, correlation = derive_seed(seed, "search"), settle_correlation(correlation, population)
    choice = CandidateItems(loaded, keep, stream(own, "candidates"))
    settings = {
        "designs": [design.model_dump() for design in loaded],
        "models": uncertainty.settings(theories),
        "pilot": describe_pilot(population),
        "participants": participants,
        "correlation": correlation,
        "kept": choice.kept,
        "draws": draws,
        "seed": seed,
    }
    truths = [
        each.centred_on(uncertainty.draw(each, derive_seed(seed, "search", n)))
        for each in theories
        for n in range(draws)
    ]
    alike = correlation if population is None else max(correlation, REAL_CORRELATION)
    searched = choice.finished(search_items(choice, truths, participants, alike, rounds, own, runner))

    recoveries = {
        name: recover(
            each,
            models,
            participants,
            datasets,
            uncertainty=uncertainty,
            population=population,
            correlation=correlation,
            likelihood=method.likelihood,
            seed=derive_seed(seed, "validation"),
            runner=runner,
        )
        for name, each in (("original", loaded), ("searched", searched))
        if datasets
    }
    rows = [
        (name, len(each.wrong), each.wrong.sum(), each.wrong.mean(), *wilson(each.wrong.sum(), len(each.wrong)))
        for name, each in recoveries.items()
    ]
    test = one_sample(1.0 * recoveries["searched"].wrong - recoveries["original"].wrong, 0) if datasets else None
    stated, still = ([each.name for design in both for each in design.comparisons] for both in (loaded, searched))
    about = {"rounds": rounds, "datasets": datasets, "likelihood": method.likelihood}
    return Discrimination(
        settings | about | {"candidates": len(choice.candidates)},
        searched,
        [each.model for each in theories],
        _predictions(searched, truths, seed),
        pd.DataFrame(rows, columns=["test", "datasets", "wrong", "share_wrong", "ci_low", "ci_high"]),
        (test.mean, test.low, test.high) if test else None,
        recoveries,
        tuple(name for name in dict.fromkeys(stated) if name not in still),
    )


def _predictions(designs: Sequence[Design], truths: Sequence[SimulatedPeople], seed: int) -> pd.DataFrame:
    rows = []
    for design in designs:
        structure, trials = structure_of(design), type_trials(design)
        for label in dict.fromkeys(each.model.label for each in truths):
            shares = np.array([expected_shares(design, each, seed) for each in truths if each.model.label == label])
            mean, (low, high) = shares.mean(axis=0), np.quantile(shares, [0.1, 0.9], axis=0)
            for kind, role in np.argwhere(structure.possible_roles()):
                cell = (design.name, structure.type_names[kind], trials[kind], label, structure.roles[role])
                rows.append((*cell, mean[kind, role], low[kind, role], high[kind, role]))
    return pd.DataFrame(rows, columns=["design", "item", "trials", "model", "role", "predicted", "low", "high"])
