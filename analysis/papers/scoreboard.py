"""`findings`, which says which model shows which published finding, at its fit and over its parameter space."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...experiment import Design, InputError, structure_of
from ...experiment.arguments import several
from ...experiment.errors import argument
from ...models import Learner, Model, get_model, model_names
from ...models.core.mistakes import ModelError
from ...models.core.registry import Models
from ..jobs import Runner
from ..published.printed_results import ALL, load_published
from ..results import Tables
from .effects import Effects, check_takes, measure_effects
from .finding_files import Finding, load_findings
from .joint_fit import fit_jointly, goodness_of_fit, stored_fit
from .parameter_space import shares_of_space

MOST_SETS = 100_000
_FINDING_COLUMNS = {
    "finding": str,
    "model": str,
    "holds": "boolean",  # unlike bool, this type can be missing
    "share": float,
    "share_error": float,
    "ci_low": float,
    "ci_high": float,
    "close_call": bool,
    "note": str,
}
_COMPARISON_COLUMNS = ["finding", "model", "comparison", "expected", "effect", "error", "as_in_people"]
_STATED_COLUMNS = {"claim", "source", "observed", "note", "disputed", "second_hand"}

_Rows = list[dict[str, Any]]
_FittedModel = tuple[Model, Mapping[str, float]]


@dataclass(frozen=True)
class SimulationEffort:
    """How much to simulate.

    Attributes
    ----------
    sets : the number of random parameter sets
    rounds_at_fit : how many trial orders each round adds at the model's fit, while a verdict is in doubt
    rounds_in_space : the same, for each of the random sets
    """

    sets: int
    rounds_at_fit: tuple[int, ...]
    rounds_in_space: tuple[int, ...]


FULL_EFFORT = SimulationEffort(sets=1000, rounds_at_fit=(400, 3600), rounds_in_space=(16, 48, 192))
QUICK_EFFORT = SimulationEffort(sets=100, rounds_at_fit=(100, 300), rounds_in_space=(8, 24))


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
        """Give one column of `findings` as numbers, findings x models. It is NaN where a model cannot take one."""
        table = self.findings.pivot(index="finding", columns="model", values=column)
        return table.loc[list(self.sources["finding"]), list(self.fits["model"])].astype(float)

    def undisputed(self) -> pd.DataFrame:
        """Give ``wide("holds")`` for the findings that count for or against a model, which are the undisputed ones."""
        is_disputed = self.sources["disputed"].to_numpy()
        return self.wide("holds").loc[~is_disputed]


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
    A `Scoreboard`, for `write_report` or for your own use. Its table `findings` says whether each finding holds at each
    model's fit, and over what share of its parameter space. docs/findings.md lists the columns.

    Examples
    --------
    >>> scoreboard = findings("rescorla-wagner", sets=20, quick=True, runner=Runner(1))
    >>> scoreboard.findings["model"].unique().tolist()
    ['rescorla-wagner']
    """
    runner = runner or Runner()
    effort = _choose_effort(sets, quick)
    chosen_findings = load_findings(several(findings))
    chosen_models = _choose_models(several(models))
    if not quick:
        _warn_of_slow_models(chosen_models)

    stored = {model.label: stored_fit(model) for model in chosen_models}
    unfitted = [model for model in chosen_models if stored[model.label] is None]
    new_fits = fit_jointly(unfitted, seed, quick, runner)
    fitted: list[_FittedModel] = []
    for model in chosen_models:
        parameters = stored[model.label] or new_fits[model.label].parameters
        fitted.append((model, parameters))

    fit_table = _fit_table(fitted, runner)
    fit_table["stored"] = ~fit_table["model"].isin(list(new_fits))
    finding_table, comparison_table = _score_models(fitted, chosen_findings, effort, seed, runner)
    return Scoreboard(
        models=chosen_models,
        sets=effort.sets,
        seed=seed,
        quick=quick,
        findings=finding_table,
        comparisons=comparison_table,
        fits=fit_table,
        parameters=_parameter_table(fitted),
        sources=_source_table(chosen_findings),
    )


def _choose_effort(sets: int | None, quick: bool) -> SimulationEffort:
    effort = QUICK_EFFORT if quick else FULL_EFFORT
    if sets is None:
        return effort
    if not 1 <= sets <= MOST_SETS:
        raise InputError(f"{argument('sets')} must be from 1 to {MOST_SETS:,}.")
    return replace(effort, sets=sets)


def _choose_models(given: Sequence[str | Path | Model]) -> list[Model]:
    """Load the models, with the built-in ones in place of ``all``. A model that is given twice is kept once."""
    names = []
    for name in given or [ALL]:
        if str(name).lower() == ALL:
            names += model_names()
        else:
            names.append(name)

    models: dict[str, Model] = {}
    for name in names:
        model = get_model(name)
        first_of_that_label = models.setdefault(model.label, model)
        if first_of_that_label.identity() != model.identity():
            raise InputError(f"Two different models are named {model.label}. Give yours another name.")
    return list(models.values())


def _warn_of_slow_models(models: Sequence[Model]) -> None:
    for model in models:
        if not isinstance(model, Learner):
            warnings.warn(
                f"{model.label} runs as plain Python, so this may take hours. Use {argument('quick', True)}, or write "
                "it as a Learner.",
                stacklevel=3,
            )


def _score_models(
    fitted: Sequence[_FittedModel], findings: Sequence[Finding], effort: SimulationEffort, seed: int, runner: Runner
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Try every model on every finding, and give the tables `findings` and `comparisons`."""
    jobs = []
    for group in _replayed_together(findings):
        jobs += [(model, parameters, group, effort, seed) for model, parameters in fitted]

    finding_rows = []
    comparison_rows = []
    for own_findings, own_comparisons in runner.map("Trying the findings", _score_model, jobs):
        finding_rows += own_findings
        comparison_rows += own_comparisons
    finding_table = pd.DataFrame(finding_rows, columns=list(_FINDING_COLUMNS)).astype(_FINDING_COLUMNS)
    comparison_table = pd.DataFrame(comparison_rows, columns=_COMPARISON_COLUMNS)
    return _in_order_of(findings, finding_table), _in_order_of(findings, comparison_table)


def _replayed_together(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Group the findings that have the same designs, so that one replay serves them all.

    Findings about attention are kept apart, because a model may take the others and not those.
    """
    groups: dict[tuple, list[Finding]] = {}
    for finding in findings:
        needs_attention = bool(finding.stated.attention)
        groups.setdefault((finding.designs, needs_attention), []).append(finding)
    return list(groups.values())


def _score_model(
    model: Model, parameters: Mapping[str, float], group: Sequence[Finding], effort: SimulationEffort, seed: int
) -> tuple[_Rows, _Rows]:
    """Try one model on one group of findings, and give its rows of `findings` and of `comparisons`."""
    rows: _Rows = [{"finding": finding.id, "model": model.label, "close_call": False, "note": ""} for finding in group]
    try:
        check_takes(model, group[0])
        fitted_set = model.vector(parameters)[None]
        at_fit = measure_effects(model, group, fitted_set, effort.rounds_at_fit, seed)
        shares = shares_of_space(model, group, effort.sets, effort.rounds_in_space, seed)
    except ModelError:
        raise
    except InputError as refusal:
        return [row | {"note": str(refusal)} for row in rows], []

    for column, row in enumerate(rows):
        row["holds"] = bool(at_fit.holds()[0, column])
        row["close_call"] = bool(at_fit.in_doubt()[0, column])
        row.update(shares[column])
        if at_fit.diverged[0]:
            row["note"] = "Learning diverges at the fit."
    return rows, _comparison_rows(model, at_fit)


def _comparison_rows(model: Model, at_fit: Effects) -> _Rows:
    as_in_people = at_fit.as_in_people()
    rows: _Rows = []
    for finding in at_fit.findings:
        for comparison in finding.comparisons:
            column = len(rows)
            row = {
                "finding": finding.id,
                "model": model.label,
                "comparison": comparison.name,
                "expected": comparison.expected,
                "effect": float(at_fit.mean[0, column]),
                "error": float(at_fit.error[0, column]),
                "as_in_people": bool(as_in_people[0, column]),
            }
            rows.append(row)
    return rows


def _in_order_of(findings: Sequence[Finding], table: pd.DataFrame) -> pd.DataFrame:
    places = {finding.id: place for place, finding in enumerate(findings)}
    return table.sort_values("finding", key=lambda ids: ids.map(places), kind="stable", ignore_index=True)


def _fit_table(fitted: Sequence[_FittedModel], runner: Runner) -> pd.DataFrame:
    results = runner.map("Scoring the fits", goodness_of_fit, fitted)
    rows = []
    for (model, _), goodness in zip(fitted, results, strict=True):
        rows.append({"model": model.label, "free_parameters": len(model.free), **goodness})
    return pd.DataFrame(rows)


def _parameter_table(fitted: Sequence[_FittedModel]) -> pd.DataFrame:
    rows = []
    for model, parameters in fitted:
        rows += [(model.label, name, value) for name, value in parameters.items()]
    return pd.DataFrame(rows, columns=["model", "parameter", "value"])


def _source_table(findings: Sequence[Finding]) -> pd.DataFrame:
    fitted_designs = load_published(ALL).designs
    rows = []
    for finding in findings:
        row = {
            "finding": finding.id,
            "designs": ", ".join(design.name for design in finding.designs),
            **finding.stated.model_dump(include=_STATED_COLUMNS),
            "bars": finding.has_bars,
            "fitted": _is_fitted(finding, fitted_designs),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _is_fitted(finding: Finding, fitted_designs: Sequence[Design]) -> bool:
    """Say whether a finding rests wholly on test choices in the tables that the models are fitted to."""
    for comparison in finding.comparisons:
        for side in comparison.sides:
            if side.of_attention or side.design not in fitted_designs:
                return False
            if not structure_of(side.design).is_test[side.slots()].all():
                return False
    return True
