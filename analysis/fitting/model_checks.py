"""Predictive checks, which set statistics of the participants beside those of studies simulated from a fit."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from typing import TypedDict

import numpy as np
import pandas as pd
from scipy import special

from ...experiment import Sample, derive_seed
from ...experiment.design.selection import side_slots
from ...models.core.population import Population
from ..behaviour.planned import count_comparisons
from ..jobs import Runner
from ..statistics import ALPHA, ratio
from .likelihood import Target, role_counts
from .replicated_studies import simulate_studies

KEYS = ["check", "item", "level", "phase", "block"]
PATTERN_ITEMS = 4
BINS = ("0 to .2", ".2 to .4", ".4 to .6", ".6 to .8", ".8 to 1")
SIMULATED_PEOPLE = 20_000
"""The number of people to aim for, over all of a condition's simulated studies."""
FEWEST_STUDIES = 200
MOST_STUDIES = 400
QUICK_DIVISOR = 4


class SimulationSummary(TypedDict):
    """What the studies simulated from one model in one condition came to, as JSON data.

    Attributes
    ----------
    mean, sd : those of each statistic, over the studies
    counts : all their test responses, as item types x roles
    diverged : the share of their people whose learning diverged
    """

    mean: list[float]
    sd: list[float]
    counts: list[list[int]]
    diverged: float


Simulations = dict[tuple[str, str], SimulationSummary]
"""The summaries, by the model's label and the condition's name."""


class CheckStatistics:
    """The statistics that are checked in one condition.

    They are the learning curves, the mean and SD of people's shares on each test item, a histogram of the shares on
    one item, and how many people show each pattern of low and high shares over a few items. A person's share is their
    rare share. In a design without pairs, it is their share of the response that the group gave most often.

    Attributes
    ----------
    keys : for each value that `of` gives, its entries in the columns `KEYS`
    items : the item types on which two or more participants have a share
    pattern_items : the conflict items, and then those on which participants differ most
    """

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.correct = sample.structure.best[sample.slots]  # each item's likeliest outcome
        in_training = sample.structure.is_training[sample.slots]
        self.taught = Target(sample).scored("all-trials") & in_training & (self.correct >= 0)
        learning_keys, self.curve_points = self._learning_curves()

        counts = role_counts(sample)
        self.sides = self._sides(counts)
        shares = self._shares(counts)
        self.items = np.flatnonzero(np.isfinite(shares).sum(axis=0) > 1)
        self.pattern_items = self._pattern_items(shares)
        self.keys = [*learning_keys, *self._test_keys()]

    def of(self, responses: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Work out the statistics of one study, from its responses and their `role_counts`."""
        parts = []
        right = (responses == self.correct)[self.taught]
        if len(right):
            parts.append(np.bincount(self.curve_points, right) / np.bincount(self.curve_points))
        shares = self._shares(counts)
        parts += _mean_and_sd(shares[:, self.items])
        if self.pattern_items:
            parts.append(_histogram(shares[:, self.pattern_items[0]]))
            parts.append(_pattern_shares(shares[:, self.pattern_items]))
        return np.concatenate(parts)

    def _sides(self, counts: np.ndarray) -> np.ndarray:
        """Mark, as item types x roles x 2, the responses that count against a person's share and for it."""
        structure = self.sample.structure
        sides = structure.sides()
        if not self.sample.design.pairs:
            commonest = counts.sum(axis=0).argmax(axis=1)
            sides[..., 1] = np.eye(len(structure.roles), dtype=bool)[commonest]
            sides[..., 0] = ~sides[..., 1]
        return sides

    def _shares(self, counts: np.ndarray) -> np.ndarray:
        by_side = np.einsum("ptr,trs->pts", counts, self.sides.astype(int))
        return ratio(by_side[..., 1], by_side.sum(axis=2))

    def _pattern_items(self, shares: np.ndarray) -> list[int]:
        conflict_types = self.sample.structure.of_kind("conflict")
        conflicts = [item for item in self.items if item in conflict_types]
        others = [item for item in self.items if item not in conflict_types]
        others.sort(key=lambda item: -np.nanstd(shares[:, item]))
        return [*conflicts, *others][:PATTERN_ITEMS]

    def _learning_curves(self) -> tuple[list[tuple], np.ndarray]:
        """Give a key for each phase, kind of outcome and block, and each taught trial's place among those keys."""
        design = self.sample.design
        kind_names = ("C", "R", "other") if design.pairs else ("all",)
        kind_of = dict.fromkeys(design.outcomes, len(kind_names) - 1)
        kind_of |= {pair.common: kind_names.index("C") for pair in design.pairs}
        kind_of |= {pair.rare: kind_names.index("R") for pair in design.pairs}
        kinds = np.array([kind_of[outcome] for outcome in design.outcomes])[self.correct]
        trials = np.stack([self.sample.phases, kinds, self.sample.blocks], axis=-1)[self.taught]
        points, places = np.unique(trials, axis=0, return_inverse=True)
        keys = [
            ("learning", kind_names[kind], "", design.phases[phase].name, int(block)) for phase, kind, block in points
        ]
        return keys, places.ravel()

    def _test_keys(self) -> list[tuple]:
        structure = self.sample.structure
        keys = []
        for check in ("mean", "spread"):
            for item in self.items:
                counted_roles = "+".join(np.array(structure.roles)[self.sides[item, :, 1]])
                keys.append((check, structure.type_names[item], counted_roles, "", None))
        names = [structure.type_names[item] for item in self.pattern_items]
        if names:
            keys += [("shares", names[0], level, "", None) for level in BINS]
            for levels in product(("low", "high"), repeat=len(names)):
                keys.append(("pattern", ", ".join(names), ", ".join(levels), "", None))
        return keys


def _histogram(shares: np.ndarray) -> np.ndarray:
    people, _ = np.histogram(shares[np.isfinite(shares)], len(BINS), (0, 1))
    return people / max(people.sum(), 1)


def _pattern_shares(shares: np.ndarray) -> np.ndarray:
    """Give the share of people with each pattern, numbered as a binary number in which a high share is a 1."""
    people, items = shares.shape
    place_values = 2 ** np.arange(items)[::-1]
    return np.bincount((shares > 0.5) @ place_values, minlength=2**items) / people


def check_fits(
    populations: Sequence[Population], samples: Sequence[Sample], seed: int, quick: bool, runner: Runner
) -> tuple[pd.DataFrame, Simulations]:
    """Simulate each condition many times from each population, on the participants' own trials.

    Returns
    -------
    A table of checks, and the summaries of the simulations. The table has the columns model, design, those of `KEYS`,
    observed, predicted, low and high (the range of 95% of studies), misfit (outside that range, after Bonferroni's
    correction over a model's checks) and planned. The planned checks are the means of the items that the planned
    comparisons count. As the study was made for them, they share half of alpha, and all the others the other half.
    """
    cases = list(product(populations, samples))
    jobs = [(population, sample, derive_seed(seed, "checks", sample.name), quick) for population, sample in cases]
    summaries = runner.map("Checking the fits", _simulate, jobs)
    statistics = {sample.name: CheckStatistics(sample) for sample in samples}
    planned_items = _planned_items(samples)
    parts = []
    simulations = {}
    for (population, sample), summary in zip(cases, summaries, strict=True):
        label = population.model.label
        compared = _compare(statistics[sample.name], summary, planned_items[sample.name])
        parts.append(compared.assign(model=label, design=sample.name))
        simulations[label, sample.name] = summary

    checks = pd.concat(parts, ignore_index=True)
    is_planned = checks["planned"].to_numpy()
    families = 2 if is_planned.any() else 1
    checks_in_family = np.where(is_planned, is_planned.sum(), (~is_planned).sum()) // len(populations)
    checks["misfit"] = checks["z"].abs() > special.ndtri(1 - ALPHA / 2 / families / checks_in_family)
    columns = ["model", "design", *KEYS, "observed", "predicted", "low", "high", "misfit", "planned"]
    return checks.reindex(columns=columns), simulations


def _planned_items(samples: Sequence[Sample]) -> dict[str, set[str]]:
    """Name, for each condition, the item types whose test choices a planned comparison counts."""
    structures = {sample.name: sample.structure for sample in samples}
    items: dict[str, set[str]] = {name: set() for name in structures}
    for comparison in count_comparisons(samples):
        for side in comparison.sides:
            structure = structures[side.condition]
            for slot in side_slots(structure, side.stated):
                if side.measure.is_proportion and structure.is_choice_test[slot]:
                    items[side.condition].add(structure.type_names[structure.type[slot]])
    return items


def _compare(statistics: CheckStatistics, summary: SimulationSummary, planned_items: Collection[str]) -> pd.DataFrame:
    sample = statistics.sample
    counts = role_counts(sample)
    observed = statistics.of(sample.responses, counts)
    mean = np.array(summary["mean"])
    sd = np.array(summary["sd"])
    margin = special.ndtri(1 - ALPHA / 2) * sd
    table = pd.DataFrame(statistics.keys, columns=KEYS).astype({"block": "Int64"})
    is_planned = (table["check"] == "mean") & table["item"].isin(list(planned_items))

    # One person more or less is no misfit, however rare their pattern. For a planned check, nor is one response.
    responses = dict(zip(sample.structure.type_names, counts.sum(axis=(0, 2)), strict=True))
    allowance = np.full(len(table), 1 / len(sample))
    allowance[is_planned] = [1 / responses[item] for item in table.loc[is_planned, "item"]]
    return table.assign(
        observed=observed,
        predicted=mean,
        low=(mean - margin).clip(min=0),
        high=(mean + margin).clip(max=1),
        z=(observed - mean) / np.hypot(sd, allowance),
        planned=is_planned,
    )


def _simulate(population: Population, sample: Sample, seed: int, quick: bool) -> SimulationSummary:
    count = int(np.clip(SIMULATED_PEOPLE / len(sample), FEWEST_STUDIES, MOST_STUDIES))
    if quick:
        count //= QUICK_DIVISOR
    studies, widening = simulate_studies(population, sample, count, seed)
    statistics = CheckStatistics(sample)
    values = []
    total_counts = np.zeros_like(Target(sample).counts())
    diverged = 0.0
    for study in studies:
        counts = role_counts(replace(sample, responses=study.responses))
        values.append(statistics.of(study.responses, counts))
        total_counts += counts.sum(axis=0)
        diverged += study.diverged / count
    mean, sd = _mean_and_sd(np.array(values))
    return {
        "mean": mean.tolist(),
        "sd": (widening * sd).tolist(),
        "counts": total_counts.tolist(),
        "diverged": diverged,
    }


def _mean_and_sd(rows: np.ndarray) -> list[np.ndarray]:
    """Give each column's mean and SD, without its NaNs. NumPy's own would warn of a column that has nothing else."""
    known = np.isfinite(rows).sum(axis=0)
    mean = ratio(np.nansum(rows, axis=0), known)
    variance = ratio(np.nansum((rows - mean) ** 2, axis=0), known)
    return [mean, np.sqrt(variance)]
