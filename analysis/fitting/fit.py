"""`fit`: models fitted to data and compared, as tidy tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Dataset, Designs, ExclusionRule, InputError, Sample, unknown
from ...experiment.arguments import several
from ...models import Model, get_model
from ...models.core.registry import Models, split_encoding
from ...models.corner import Corner
from ..behaviour.exclusions import apply_rule
from ..jobs import Runner
from ..results import Tables
from ..sources import Data, Source, check_rule_changes, load, settle_rule
from ..statistics import ratio
from . import resampling
from .estimator import AnyFit, Method, learners_of
from .fit_tables import fit_table, nested_tests, parameter_table, prediction_table, score_table
from .likelihood import Target
from .model_checks import check_fits
from .notes import Note, notes_on
from .pooled_fits import published_targets
from .population import population_tables as population
from .population.distribution import LAPSE
from .population.sampling import scored_trials
from .ranking import rank, winner

CORNER_FORMS = (Corner.name, *Corner.forms)
SILENT = "no response to fit"


def _table() -> Any:
    return field(default_factory=pd.DataFrame)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Tables):
    """`results` holds each model's fit by its label. docs/fitting.md lists the tables."""

    data: Data
    rule: ExclusionRule
    method: Method
    seed: int
    effort: Mapping[str, int]
    samples: Sequence[Sample]
    results: Mapping[str, AnyFit]
    notes: tuple[Note, ...]
    fits: pd.DataFrame
    parameters: pd.DataFrame
    nested_tests: pd.DataFrame
    predictions: pd.DataFrame
    exclusions: pd.DataFrame
    ranking: pd.DataFrame = _table()
    ranking_scores: pd.DataFrame = _table()
    model_checks: pd.DataFrame = _table()
    held_out: pd.DataFrame = _table()
    participant_fits: pd.DataFrame = _table()
    participant_parameters: pd.DataFrame = _table()
    parameter_correlations: pd.DataFrame = _table()
    condition_parameters: pd.DataFrame = _table()
    condition_differences: pd.DataFrame = _table()

    @property
    def likelihood(self) -> str:
        return self.method.likelihood

    @property
    def decisive(self) -> pd.DataFrame:
        """The ranking that conclusions rest on: on held-out people, if there are any. Empty for published counts."""
        return self.held_out.loc[self.held_out["verdict"] != ""] if len(self.held_out) else self.ranking

    @property
    def winner(self) -> str | None:
        """The model that is reliably ahead of every other that could be ranked."""
        return winner(self.decisive)

    @property
    def order(self) -> list[str]:
        """The models from best to worst, and then those with no degrees of freedom."""
        ranked = self.decisive if len(self.decisive) else self.fits.loc[self.fits["df"] > 0].sort_values("bic")
        return list(dict.fromkeys([*ranked["model"], *self.results]))


def fit(
    source: Source,
    models: Models = CORNER_FORMS,
    *,
    designs: Designs = (),
    include: Collection[str] = (),
    fix: Mapping[str, float] | None = None,
    likelihood: str | None = None,
    seed: int = 0,
    quick: bool = False,
    nodes: tuple[float, ...] | None = None,
    threshold_mm: float | None = None,
    per_participant: bool = False,
    bootstrap: int = 0,
    folds: int = 0,
    nested_bootstrap: int = 0,
    runner: Runner | None = None,
    **rule_changes: Any,
) -> Comparison:
    """Fit models to all the data's conditions at once, and compare them.

    Parameters
    ----------
    source : a study folder, a trial table or ``published:NAME``
    models : names, ``.py`` files or `Model` objects
    designs, include : as for `analyse`
    fix : values to hold in every model that has the parameter. A population also has ``lapse``.
    likelihood : ``population`` or ``population-test``, in which people differ; ``table``, ``test-trials`` or
        ``all-trials``, in which they do not. By default ``population``, or ``table`` for published counts.
    quick : search less thoroughly
    nodes, threshold_mm : how models see bars
    per_participant : also fit each participant alone
    bootstrap : resamples of participants, for intervals
    folds : also compare on held-out participants, in this many folds
    nested_bootstrap : simulated data sets for each nested test
    runner : the workers, and where finished work is kept
    rule_changes : `min_accuracy`, `accuracy_on` and `last_blocks` override the study's exclusion rule

    Returns
    -------
    The comparison, for `write_report`. Its `winner` is None unless the data single one out.
    """
    check_rule_changes(rule_changes, fit)
    if not (names := several(models)):
        raise InputError("Give at least one model to fit.")
    if min(bootstrap, nested_bootstrap) < 0:
        raise InputError("--bootstrap and --nested-bootstrap count samples, so they cannot be negative.")
    data, runner, fix = load(source, designs, include), runner or Runner(), dict(fix or {})
    rule = settle_rule(data, rule_changes)
    if isinstance(data, Dataset):
        method, samples, exclusions = _people(data, rule, likelihood, quick)
        targets = [Target(sample) for sample in samples]
        resampling.check_sizes(samples, bootstrap, folds)
    else:
        method, samples, exclusions = Method(likelihood or "table", quick), [], pd.DataFrame()
        if method.likelihood != "table":
            raise InputError("Published tables hold no single trials. Use --likelihood table.")
        if per_participant or bootstrap or folds:
            raise InputError("Published tables hold no single participants to fit, resample or hold out.")
        targets = published_targets(data)
    if method.is_population:
        method = replace(method, lapse=fix.get(LAPSE.name))
    bars = any(each.display.has_heights for each in data.designs)
    chosen = choose_models(names, bars, fix, nodes, threshold_mm, [LAPSE.name] * method.is_population)

    fits = method.fit(chosen, targets, seed, runner)
    tables, diverged = _tables(fits, targets, samples, method, seed, runner)
    if folds:
        tables["held_out"] = resampling.held_out(fits, targets, method, folds, seed, runner)
    if bootstrap:
        intervals = resampling.bootstrap(fits, targets, method, bootstrap, seed, runner)
        tables["parameters"] = _with_intervals(tables["parameters"], intervals)
    if nested_bootstrap and len(nested := tables["nested_tests"]):
        nested["p_bootstrap"] = resampling.nested_p(fits, nested, targets, method, nested_bootstrap, seed, runner)
    if per_participant:
        tables["participant_fits"] = resampling.fit_participants(fits, targets, method, seed, runner)
    effort = {"quick": quick, "bootstrap": bootstrap, "folds": folds, "nested_bootstrap": nested_bootstrap}
    results = {each.model.label: each for each in fits}
    notes = tuple(note for each in fits for note in notes_on(each, targets, diverged.get(each.model.label, 0)))
    return Comparison(data, rule, method, seed, effort, samples, results, notes, exclusions=exclusions, **tables)


def choose_models(
    names: Sequence[str | Model],
    bars: bool,
    fix: Mapping[str, float],
    nodes: tuple[float, ...] | None = None,
    threshold_mm: float | None = None,
    also_known: Sequence[str] = (),
) -> list[Model]:
    """In a comparison on bars, a present/absent model that names no encoding takes part with each."""
    models: dict[str, Model] = {}
    for name in dict.fromkeys(names):
        model = get_model(name, nodes=nodes, threshold_mm=threshold_mm)
        each_way = (
            bars and len(names) > 1 and isinstance(name, str) and not split_encoding(name)[1] and not model.native_bars
        )
        for one in (
            [get_model(f"{name}:{kind}", nodes=nodes, threshold_mm=threshold_mm) for kind in model.encodings]
            if each_way
            else [model]
        ):
            if type(models.setdefault(one.label, one)) is not type(one):
                raise InputError(f"Two different models are named {one.label}. Give yours another name.")
    known = dict.fromkeys([*(each.name for model in models.values() for each in model.parameters), *also_known])
    for name in set(fix) - set(known):
        raise unknown("parameter", name, known)
    return [
        model.fixing({each.name: fix[each.name] for each in model.parameters if each.name in fix})
        for model in models.values()
    ]


def _people(
    data: Dataset, rule: ExclusionRule, likelihood: str | None, quick: bool
) -> tuple[Method, list[Sample], pd.DataFrame]:
    """The method, the people whom it can fit, and a table of the others."""
    samples, exclusions = apply_rule(data, rule)
    method = Method(likelihood or ("population" if sum(map(len, samples)) > 1 else "table"), quick)
    kept, silent = [], []
    for sample in samples:
        answered = scored_trials(sample, method.trials == "test-trials").sum(axis=1) > 0
        kept += [sample.take(answered)] if answered.any() else []
        silent += [(each, sample.name, SILENT) for each in sample.participants[~answered]]
    if not kept:
        raise InputError("There are no responses to fit. Check the data's phase and response columns.")
    if method.is_population and sum(map(len, kept)) < 2:
        raise InputError("One participant is no population. Use --likelihood all-trials.")
    if silent:
        more = pd.DataFrame(silent, columns=["participant", "design", "reason"])
        exclusions = pd.concat([exclusions, more], ignore_index=True)
    return method, kept, exclusions


def _tables(
    fits: Sequence[Any], targets: Sequence[Target], samples: Sequence[Sample], method: Method, seed: int, runner: Runner
) -> tuple[dict[str, pd.DataFrame], dict[str, float]]:
    """The tables that every fit has, and the share of each model's simulated people whose learning diverged."""
    tables, simulated = {"fits": fit_table(fits), "nested_tests": nested_tests(fits)}, {}
    if samples:
        scores = {each.model.label: method.score(each, targets) for each in fits if each.df > 0}
        tables |= {"ranking": rank(scores), "ranking_scores": score_table(scores, samples)}
    if sum(map(len, samples)) > 1:
        populations = [learners_of(each) for each in fits]
        tables["model_checks"], simulated = check_fits(populations, samples, seed, method.quick, runner)

    def simulated_shares(fit: AnyFit, target: Target) -> np.ndarray:
        counts = np.array(simulated[fit.model.label, target.sample.name]["counts"])
        return ratio(counts, counts.sum(axis=1, keepdims=True))

    if not method.is_population:
        return tables | {"parameters": parameter_table(fits), "predictions": prediction_table(fits, targets)}, {}
    conditions = population.condition_tables(fits, samples, method.likelihood, method.effort, seed, runner)
    tables |= {
        "parameters": population.parameter_table(fits),
        "predictions": prediction_table(fits, targets, simulated_shares),
        "participant_parameters": population.people_table(fits, samples),
        "parameter_correlations": population.correlation_table(fits),
        "condition_parameters": conditions[0],
        "condition_differences": conditions[1],
    }
    labels = [each.model.label for each in fits]
    return tables, {label: max(simulated[label, each.name]["diverged"] for each in samples) for label in labels}


def _with_intervals(parameters: pd.DataFrame, intervals: pd.DataFrame) -> pd.DataFrame:
    keys = ["model", "parameter"]
    merged = parameters.drop(columns=intervals.columns.drop(keys), errors="ignore").merge(intervals, "left", keys)
    return merged.reindex(columns=list(dict.fromkeys([*parameters.columns, *intervals.columns])))
