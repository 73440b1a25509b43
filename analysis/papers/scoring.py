"""`findings`: which model shows which published finding, at its fit and over its parameter space."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import InputError, derive_seed, stream, structure_of
from ...experiment.arguments import several
from ...models import Learner, Model, get_model, model_names
from ...models.core.registry import Models
from ..jobs import Runner
from ..published.printed_results import ALL, load_published
from ..results import Tables
from ..statistics import wilson
from .effects import check_takes, measure
from .finding_files import Finding, load_findings
from .joint_fit import fit_jointly, goodness, stored_fit

MOST_SETS = 100_000
BATCH = 100
"""The most parameter sets that share trial orders."""
_NUMBERS = dict.fromkeys(["share", "share_error", "ci_low", "ci_high"], float)
_COLUMNS = {"finding": str, "model": str, "holds": "boolean", **_NUMBERS, "close_call": bool, "note": str}
_COMPARISON_COLUMNS = ["finding", "model", "comparison", "expected", "effect", "error", "as_in_people"]


@dataclass(frozen=True)
class ScoringEffort:
    """How many parameter sets; and the trial orders that each round adds, at the fit and for each set."""

    sets: int
    at_fit: tuple[int, ...]
    in_space: tuple[int, ...]


FULL, QUICK = ScoringEffort(1000, (400, 3600), (16, 48, 192)), ScoringEffort(100, (100, 300), (8, 24))


@dataclass(frozen=True, eq=False, repr=False)
class Scoreboard(Tables):
    """What `findings` returns. docs/findings.md lists the columns of its tables."""

    models: Sequence[Model]
    sets: int
    seed: int
    quick: bool
    findings: pd.DataFrame
    comparisons: pd.DataFrame
    fits: pd.DataFrame
    parameters: pd.DataFrame
    sources: pd.DataFrame

    def wide(self, column: str) -> pd.DataFrame:
        """One column of `findings` as numbers, findings x models. NaN where the model cannot take the finding."""
        table = self.findings.pivot(index="finding", columns="model", values=column)
        return table.loc[list(self.sources["finding"]), list(self.fits["model"])].astype(float)

    def counted(self) -> pd.DataFrame:
        """Undisputed findings x models: 1 where it holds."""
        return self.wide("holds").loc[~self.sources["disputed"].to_numpy()]


def findings(
    models: Models = (),
    findings: str | Path | Sequence[str | Path] = (),
    *,
    sets: int | None = None,
    quick: bool = False,
    seed: int = 0,
    runner: Runner | None = None,
) -> Scoreboard:
    """Set models against the published findings.

    Parameters
    ----------
    models : names, files or `Model` objects; ``all``, the default, is every built-in one. A model with no stored fit
        is first fitted to all the published tables.
    findings : ids of built-in findings, or files of your own; ``all``, the default, is every built-in one
    sets : how many random parameter sets give each share
    quick : fewer sets and trial orders, and a lighter search
    seed : fixes every random step
    runner : where the work runs; by default on every core

    Returns
    -------
    Whether each finding holds at each model's fit, and over what share of its parameter space.
    """
    depth, runner = QUICK if quick else FULL, runner or Runner()
    depth = depth if sets is None else replace(depth, sets=sets)
    if not 1 <= depth.sets <= MOST_SETS:
        raise InputError(f"--sets must be from 1 to {MOST_SETS:,}.")
    listed = load_findings(several(findings))
    chosen = _choose(several(models), quick)

    stored = {model.label: stored_fit(model) for model in chosen}
    fresh = fit_jointly([model for model in chosen if stored[model.label] is None], seed, quick, runner)
    fits = [(model, stored[model.label] or fresh[model.label].parameters) for model in chosen]
    scores = runner.map("Scoring the fits", goodness, fits)

    groups: dict[tuple, list[Finding]] = {}
    for each in listed:
        groups.setdefault((each.designs, bool(each.stated.attention)), []).append(each)
    jobs = [(*fit, group, depth, seed) for group in groups.values() for fit in fits]
    results = runner.map("Trying the findings", _try, jobs)
    rows, comparisons = ([row for result in results for row in result[part]] for part in (0, 1))
    return Scoreboard(
        chosen,
        depth.sets,
        seed,
        quick,
        findings=_in_order(pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS), listed),
        comparisons=_in_order(pd.DataFrame(comparisons, columns=_COMPARISON_COLUMNS), listed),
        fits=pd.DataFrame(
            {"model": model.label, "free_parameters": len(model.free), **score, "stored": model.label not in fresh}
            for model, score in zip(chosen, scores, strict=True)
        ),
        parameters=pd.DataFrame(
            [(model.label, *pair) for model, values in fits for pair in values.items()],
            columns=["model", "parameter", "value"],
        ),
        sources=_source_table(listed),
    )


def _choose(names: Sequence[str | Path | Model], quick: bool) -> list[Model]:
    models: dict[str, Model] = {}
    for name in (
        each for given in names or [ALL] for each in (model_names() if str(given).lower() == ALL else [given])
    ):
        model = get_model(name)
        if models.setdefault(model.label, model).identity() != model.identity():
            raise InputError(f"Two different models are named {model.label}. Give yours another name.")
        if not quick and not (isinstance(model, Learner) and type(model).session is Learner.session):
            warnings.warn(
                f"{model.label} runs as plain Python, so this may take hours. Use --quick, or write it as a Learner.",
                stacklevel=3,
            )
    return list(models.values())


def draw_sets(model: Model, sets: int, seed: int) -> np.ndarray:
    """Sets x parameters: each free one drawn evenly between its bounds, on its own scale."""
    return np.column_stack(
        [
            each.from_unit(stream(seed, "space", each.name).random(sets))
            if each in model.free
            else np.full(sets, model.fixed[each.name])
            for each in model.parameters
        ]
        or [np.empty((sets, 0))]
    )


def _try(
    model: Model, parameters: Mapping[str, float], group: Sequence[Finding], depth: ScoringEffort, seed: int
) -> tuple[list[dict[str, Any]], list[tuple]]:
    """Rows of `findings` and of `comparisons`, for findings that share their designs."""
    rows: list[dict[str, Any]] = [{"finding": each.id, "model": model.label, "close_call": False} for each in group]
    batches = np.array_split(draw_sets(model, depth.sets, seed), math.ceil(depth.sets / BATCH))
    try:
        check_takes(model, group[0])
        at_fit = measure(model, group, model.vector(parameters)[None], depth.at_fit, seed)
        held = [
            measure(model, group, own, depth.in_space, derive_seed(seed, n)).holds() for n, own in enumerate(batches)
        ]
    except InputError as error:
        return [row | {"note": str(error)} for row in rows], []
    for index, row in enumerate(rows):
        row |= {"holds": bool(at_fit.holds()[0, index]), "close_call": bool(at_fit.in_doubt()[0, index])}
        row |= share_of([each[:, index] for each in held])
        row["note"] = "Learning diverges at the fit." if at_fit.diverged[0] else ""
    checks = [(each.id, model.label, check.name, check.expected) for each in group for check in each.checks]
    found = zip(at_fit.mean[0].tolist(), at_fit.error[0].tolist(), at_fit.passed()[0].tolist(), strict=True)
    return rows, [(*check, *numbers) for check, numbers in zip(checks, found, strict=True)]


def share_of(batches: Sequence[np.ndarray]) -> dict[str, float]:
    """A batch's sets share trial orders, so where batches differ by more than chance, their spread is the error."""
    held = np.concatenate(batches)
    between = np.var([each.mean() for each in batches], ddof=1) / len(batches) if len(batches) > 1 else 0
    variance = max(held.var() / len(held), between)
    effective = held.var() / variance if variance else len(held)
    low, high = wilson(held.mean() * effective, effective)
    return {"share": held.mean(), "share_error": math.sqrt(variance), "ci_low": float(low), "ci_high": float(high)}


def _in_order(table: pd.DataFrame, listed: Sequence[Finding]) -> pd.DataFrame:
    places = {each.id: place for place, each in enumerate(listed)}
    return table.sort_values("finding", key=lambda ids: ids.map(places), kind="stable", ignore_index=True)


def _source_table(listed: Sequence[Finding]) -> pd.DataFrame:
    """A finding is `fitted` if it rests on test choices in the tables that the models are fitted to."""
    tables = load_published(ALL).designs
    return pd.DataFrame(
        {"finding": each.id, "designs": ", ".join(design.name for design in each.designs)}
        | each.stated.model_dump(include={"claim", "source", "observed", "note", "disputed", "second_hand"})
        | {
            "bars": any(design.display.has_heights for design in each.designs),
            "fitted": all(
                score.design in tables
                and not score.of_attention
                and structure_of(score.design).is_test[score.masks()[0].any(axis=1)].all()
                for check in each.checks
                for score in check.scores
            ),
        }
        for each in listed
    )
