"""`fit`: models are fitted to data and compared."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...experiment import Dataset, Designs, InputError, Sample
from ...experiment.arguments import several
from ...experiment.design.schema import any_has_bars
from ...experiment.errors import argument
from ...experiment.study.provenance import people_in
from ...models.core.registry import Models
from ...models.corner import Corner
from ..behaviour.exclusions import apply_rule
from ..jobs import Runner
from ..prediction.compared_people import MODELS_FOR_WORDS
from ..sources import Source, check_rule_changes, load, settle_rule
from . import resampling
from .estimator import Estimator
from .fit_setup import (
    check_has_choices,
    choose_models,
    default_likelihood,
    drop_unresponsive,
    estimator_for,
    hold_parameters,
)
from .fit_tables import fit_table, nested_tests, score_table
from .likelihood import Target, no_single_trials
from .model_checks import Simulations, check_fits
from .model_comparison import ModelComparison
from .model_fit import FitNote, ModelFit, notes_on
from .pooled_fits import published_targets
from .ranking import rank
from .rating_predictions import rating_table

CORNER_FORMS = (Corner.name, *Corner.forms)


def fit(
    source: Source,
    models: Models | None = None,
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
) -> ModelComparison:
    """Fit models to all the data's conditions at once, and compare them.

    Parameters
    ----------
    source : a study folder, a trial table or ``published:NAME``
    models : names, ``.py`` files or `Model` objects. By default ``exit``, ``adit``, ``novelty`` and
        ``rescorla-wagner``, or on bars Corner and its three nested forms.
    designs, include : as for `analyse`
    fix : values to hold in every model that has the parameter. A population also has ``lapse``.
    likelihood : ``population`` or ``population-test``, in which people differ; ``table``, ``test-trials`` or
        ``all-trials``, in which they do not. By default ``population``, or ``table`` for published counts.
    seed : fixes every random step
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
    A `ModelComparison`, for `write_report` or for your own use. Its `winner` is None unless the data single one out.
    Its main tables are `fits`, `parameters`, `predictions`, `ranking` and `model_checks`. docs/fitting.md lists all.

    Examples
    --------
    >>> models = ["corner-no-shift", "corner-value"]
    >>> comparison = fit("published:kalish2001", models, designs="kalish2001-exp1", quick=True, runner=Runner(1))
    >>> comparison.fits.sort_values("g2")["model"].tolist()
    ['corner-value', 'corner-no-shift']
    """
    check_rule_changes(rule_changes, fit)
    _check_sample_counts(bootstrap, nested_bootstrap)
    data = load(source, designs, include)
    on_bars = any_has_bars(data.designs)
    names = _models_to_fit(models, on_bars)
    rule = settle_rule(data, rule_changes)
    runner = runner or Runner()

    if isinstance(data, Dataset):
        runner = replace(runner, people=people_in(data))
        samples, exclusions = apply_rule(data, rule)
        estimator = estimator_for(likelihood or default_likelihood(sum(map(len, samples)), data.designs), quick)
        check_has_choices(data.designs, estimator.likelihood)
        samples, exclusions = drop_unresponsive(samples, exclusions, estimator)
        resampling.check_sizes(samples, bootstrap, folds)
        targets = [Target(sample) for sample in samples]
    else:
        samples = []
        exclusions = pd.DataFrame()
        estimator = estimator_for(likelihood or "table", quick)
        _check_published(estimator, needs_participants=bool(per_participant or bootstrap or folds))
        targets = published_targets(data)

    chosen = hold_parameters(choose_models(names, on_bars, nodes, threshold_mm), fix or {}, estimator)
    estimator = estimator.fixing(fix or {})
    for model in chosen:  # A user's model is checked on first use. In a worker, its warnings could go unseen.
        model.replay(targets[0].sample)
    fits = estimator.fit(chosen, targets, seed, runner)

    tables, notes = _evaluate(fits, targets, samples, estimator, seed, runner)
    if folds:
        tables["held_out"] = resampling.held_out(fits, targets, estimator, folds, seed, runner)
    if bootstrap:
        intervals = resampling.bootstrap(fits, targets, estimator, bootstrap, seed, runner)
        tables["parameters"] = _with_intervals(tables["parameters"], intervals)
    nested = tables["nested_tests"]
    if nested_bootstrap and len(nested):
        nested["p_bootstrap"] = resampling.nested_p(fits, nested, targets, estimator, nested_bootstrap, seed, runner)
    if per_participant:
        tables["participant_fits"] = resampling.fit_participants(fits, targets, estimator, seed, runner)

    effort = {"quick": quick, "bootstrap": bootstrap, "folds": folds, "nested_bootstrap": nested_bootstrap}
    results = {result.model.label: result for result in fits}
    return ModelComparison(
        data, rule, estimator, seed, effort, samples, results, notes, exclusions=exclusions, **tables
    )


def _models_to_fit(models: Models | None, on_bars: bool) -> Sequence[Any]:
    """List the models given, or the default ones. On words, Corner's two shifts are the same, so its forms tie."""
    if models is None:
        return CORNER_FORMS if on_bars else MODELS_FOR_WORDS
    names = several(models)
    if not names:
        raise InputError("Give at least one model to fit.")
    return names


def _check_sample_counts(bootstrap: int, nested_bootstrap: int) -> None:
    if bootstrap < 0 or nested_bootstrap < 0:
        raise InputError(
            f"{argument('bootstrap')} and {argument('nested_bootstrap')} count samples, so they cannot be negative."
        )


def _check_published(estimator: Estimator, needs_participants: bool) -> None:
    if estimator.likelihood != "table":
        raise no_single_trials()
    if needs_participants:
        raise InputError("Published tables hold no single participants to fit, resample or hold out.")


def _evaluate(
    fits: Sequence[ModelFit],
    targets: Sequence[Target],
    samples: Sequence[Sample],
    estimator: Estimator,
    seed: int,
    runner: Runner,
) -> tuple[dict[str, pd.DataFrame], tuple[FitNote, ...]]:
    """Make the tables and the notes that every comparison has."""
    tables = {"fits": fit_table(fits), "nested_tests": nested_tests(fits)}
    if samples:
        scores = {result.model.label: estimator.score(result, targets) for result in fits if result.df > 0}
        tables["ranking"] = rank(scores)
        tables["ranking_scores"] = score_table(scores, samples)
        tables["predicted_ratings"] = rating_table(fits, samples, seed)
    simulations: Simulations = {}
    if sum(map(len, samples)) > 1:
        populations = [result.population for result in fits]
        tables["model_checks"], simulations = check_fits(populations, samples, seed, estimator.quick, runner)
    tables |= estimator.tables(fits, targets, simulations, seed, runner)

    notes = []
    for result in fits:
        diverged = [summary["diverged"] for (label, _), summary in simulations.items() if label == result.model.label]
        notes += notes_on(result, targets, max(diverged, default=0))
    return tables, tuple(notes)


def _with_intervals(parameters: pd.DataFrame, intervals: pd.DataFrame) -> pd.DataFrame:
    """Put bootstrap intervals in the table of parameters, in the place of any that it has."""
    keys = ["model", "parameter"]
    without_intervals = parameters.drop(columns=intervals.columns.drop(keys), errors="ignore")
    merged = without_intervals.merge(intervals, how="left", on=keys)
    columns = list(dict.fromkeys([*parameters.columns, *intervals.columns]))
    return merged.reindex(columns=columns)
