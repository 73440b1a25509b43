"""Where a model fails: statistics of the real people, beside those of studies simulated from its fit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...experiment import Sample, derive_seed
from ..jobs import Runner
from ..statistics import ALPHA, ratio
from .population.distribution import Learners
from .population.sampling import scored_trials
from .replicas import simulate_studies
from .work import run

KEYS = ["check", "item", "level", "phase", "block"]
PATTERN_ITEMS = 4
BINS = ("0 to .2", ".2 to .4", ".4 to .6", ".6 to .8", ".8 to 1")
SIMULATED_PEOPLE = 20_000
"""The aim, over all of a condition's simulated studies."""


class Statistics:
    """What is checked in one condition. `keys` names each value that `of` gives, by `KEYS`.

    A person's share on a test item is their rare share. Without pairs, it is the share of the response that the
    group gave most often.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, structure = sample, sample.structure
        self.correct = sample.correct
        self.taught = scored_trials(sample, False) & structure.is_training[sample.slots] & (self.correct >= 0)
        self.keys: list[tuple] = []
        self.blocks = self._learning_cells()

        counts, self.sides = sample.counts()[..., :-1], structure.sides()
        if not sample.design.pairs:
            self.sides[..., 1] = np.eye(len(structure.roles), dtype=bool)[counts.sum(axis=0).argmax(axis=1)]
            self.sides[..., 0] = ~self.sides[..., 1]
        shares = self._shares(counts)
        self.items = np.flatnonzero(np.isfinite(shares).sum(axis=0) > 1)
        names = np.array(structure.type_names, object)
        counted = ["+".join(np.array(structure.roles)[side]) for side in self.sides[..., 1]]
        for check in ("mean", "spread"):
            self.keys += [(check, names[item], counted[item], "", None) for item in self.items]
        conflicts = structure.of_kind("conflict")
        telling = sorted(self.items, key=lambda item: -np.inf if item in conflicts else -np.nanstd(shares[:, item]))
        self.telling = telling[:PATTERN_ITEMS]
        if self.telling:
            self.keys += [("shares", names[telling[0]], level, "", None) for level in BINS]
            levels = product(("low", "high"), repeat=len(self.telling))
            self.keys += [("pattern", ", ".join(names[self.telling]), ", ".join(each), "", None) for each in levels]

    def of(self, responses: np.ndarray, counts: np.ndarray) -> np.ndarray:
        right = (responses == self.correct)[self.taught]
        parts = [np.bincount(self.blocks, right) / np.bincount(self.blocks)] if len(right) else []
        shares = self._shares(counts)
        parts += _mean_and_sd(shares[:, self.items])
        if self.telling:
            first = shares[:, self.telling[0]]
            bins = np.histogram(first[np.isfinite(first)], len(BINS), (0, 1))[0]
            patterns = (shares[:, self.telling] > 0.5) @ 2 ** np.arange(len(self.telling))[::-1]
            parts += [bins / max(bins.sum(), 1), np.bincount(patterns, minlength=2 ** len(self.telling)) / len(shares)]
        return np.concatenate(parts)

    def _shares(self, counts: np.ndarray) -> np.ndarray:
        sides = np.einsum("ptr,trs->pts", counts, self.sides.astype(int))
        return ratio(sides[..., 1], sides.sum(axis=2))

    def _learning_cells(self) -> np.ndarray:
        """Each taught trial's place among the keys: its phase, its kind of outcome and its block."""
        sample, design = self.sample, self.sample.design
        kinds = ("C", "R", "other") if design.pairs else ("all",)
        named = {pair.common: 0 for pair in design.pairs} | {pair.rare: 1 for pair in design.pairs}
        kind = np.array([named.get(outcome, len(kinds) - 1) for outcome in design.outcomes])[self.correct]
        trials = np.stack([sample.phases, kind, sample.blocks], axis=-1)[self.taught]
        cells, places = np.unique(trials, axis=0, return_inverse=True)
        self.keys += [
            ("learning", kinds[kind], "", design.phases[phase].name, int(block)) for phase, kind, block in cells
        ]
        return places.ravel()


def check_fits(
    populations: Sequence[Learners], samples: Sequence[Sample], seed: int, quick: bool, runner: Runner
) -> tuple[pd.DataFrame, dict[tuple[str, str], dict[str, Any]]]:
    """Simulate each condition many times from each population, on the participants' own trials.

    Returns
    -------
    A table with the columns model, design, those of `KEYS`, observed, predicted, low and high (the range of 95% of
    studies) and misfit (outside that range, after Bonferroni's correction over a model's checks). Then, by model
    and condition: the predicted test `counts`, and the share of simulated people whose learning `diverged`.
    """
    jobs = [
        (each, sample, derive_seed(seed, "checks", sample.name), quick) for each in populations for sample in samples
    ]
    results = run(runner, "Checking the fits", _simulate, jobs)
    parts, extras = [], {}
    statistics = {sample.name: Statistics(sample) for sample in samples}
    for (learners, sample, *_), result in zip(jobs, results, strict=True):
        own, mean, sd = statistics[sample.name], np.array(result["mean"]), np.array(result["sd"])
        observed, margin = own.of(sample.responses, sample.counts()[..., :-1]), special.ndtri(1 - ALPHA / 2) * sd
        table = pd.DataFrame(own.keys, columns=KEYS).astype({"block": "Int64"})
        table = table.assign(
            observed=observed, predicted=mean, low=(mean - margin).clip(0), high=(mean + margin).clip(max=1)
        )
        # One person more or less is no misfit, however rare their pattern.
        table["z"] = (observed - mean) / np.hypot(sd, 1 / len(sample))
        parts.append(table.assign(model=learners.model.label, design=sample.name))
        extras[learners.model.label, sample.name] = result
    checks = pd.concat(parts, ignore_index=True)
    limit = special.ndtri(1 - ALPHA / 2 / max(len(checks) // len(populations), 1))
    columns = ["model", "design", *KEYS, "observed", "predicted", "low", "high", "misfit"]
    return checks.assign(misfit=checks["z"].abs() > limit).reindex(columns=columns), extras


def _simulate(learners: Learners, sample: Sample, seed: int, quick: bool) -> dict[str, Any]:
    count = int(np.clip(SIMULATED_PEOPLE / len(sample), 200, 400)) // (4 if quick else 1)
    studies, widening = simulate_studies(learners, sample, count, seed)
    statistics, values, counts, diverged = Statistics(sample), [], 0, 0.0
    for study in studies:
        tested = replace(sample, responses=study.responses).counts()[..., :-1]
        values.append(statistics.of(study.responses, tested))
        counts, diverged = counts + tested.sum(axis=0), diverged + study.diverged / count
    mean, sd = _mean_and_sd(np.array(values))
    lists = {"mean": mean.tolist(), "sd": (widening * sd).tolist(), "counts": np.asarray(counts).tolist()}
    return lists | {"diverged": diverged}


def _mean_and_sd(rows: np.ndarray) -> list[np.ndarray]:
    """Of each column, without its NaNs. NumPy's own would warn of a column that has nothing else."""
    known = np.isfinite(rows).sum(axis=0)
    mean = ratio(np.nansum(rows, axis=0), known)
    return [mean, np.sqrt(ratio(np.nansum((rows - mean) ** 2, axis=0), known))]
