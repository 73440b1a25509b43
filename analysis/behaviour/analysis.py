"""The function `analyse`, which computes every statistic of a study as tidy tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Dataset, Designs, ExclusionRule, Sample, structure_of
from ..published.printed_results import ALL, Published
from ..results import Tables
from ..sources import Data, Source, check_rule_changes, load, settle_rule
from . import descriptives, inference, learning, pooled, rated_items, training
from .analysed_trials import analysed_trials
from .anova_means import anova_follow_ups, anova_means
from .comparison_tables import comparison_scores, comparison_tests
from .exclusions import apply_rule
from .plan_review import PlanReview, review_plan
from .planned import CountedComparison
from .scored_anovas import ScoredAnova, anova_tests
from .scores import Scores


def _empty_table() -> Any:
    return field(default_factory=pd.DataFrame)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Tables):
    """What `analyse` returns. docs/analysis.md describes its tables.

    Published counts have no single participants, so they fill only `transfer` and `chi_square`.

    Attributes
    ----------
    samples : the people who were kept, by condition
    planned : what each row of `comparisons` was made from
    review : the study's plan, the people whom its tests are about, and what was changed since
    """

    data: Data
    rule: ExclusionRule
    transfer: pd.DataFrame
    chi_square: pd.DataFrame
    samples: Sequence[Sample] = ()
    planned: Sequence[CountedComparison] = ()
    review: PlanReview | None = None
    comparisons: pd.DataFrame = _empty_table()
    comparisons_everyone: pd.DataFrame = _empty_table()
    comparison_scores: pd.DataFrame = _empty_table()
    anova: pd.DataFrame = _empty_table()
    anova_everyone: pd.DataFrame = _empty_table()
    anova_means: pd.DataFrame = _empty_table()
    anova_follow_ups: pd.DataFrame = _empty_table()
    ratings: pd.DataFrame = _empty_table()
    rating_scores: pd.DataFrame = _empty_table()
    choice_tests: pd.DataFrame = _empty_table()
    choice_tests_everyone: pd.DataFrame = _empty_table()
    contrasts: pd.DataFrame = _empty_table()
    omnibus: pd.DataFrame = _empty_table()
    predictor_accuracy: pd.DataFrame = _empty_table()
    response_times: pd.DataFrame = _empty_table()
    response_time_tests: pd.DataFrame = _empty_table()
    confidence: pd.DataFrame = _empty_table()
    confidence_tests: pd.DataFrame = _empty_table()
    learning_curves: pd.DataFrame = _empty_table()
    learning_by_factor: pd.DataFrame = _empty_table()
    rating_curves: pd.DataFrame = _empty_table()
    training: pd.DataFrame = _empty_table()
    training_tests: pd.DataFrame = _empty_table()
    analysed_trials: pd.DataFrame = _empty_table()
    participants: pd.DataFrame = _empty_table()
    participant_scores: pd.DataFrame = _empty_table()
    missing_responses: pd.DataFrame = _empty_table()
    exclusions: pd.DataFrame = _empty_table()

    @property
    def anovas(self) -> Sequence[ScoredAnova]:
        """What the rows of `anova` were made from."""
        return self.review.anovas if self.review else ()


def analyse(source: Source, *, designs: Designs = (), include: Collection[str] = (), **rule_changes: Any) -> Analysis:
    """Compute a study's statistics.

    Parameters
    ----------
    source : a study folder, a trial table (a file or a DataFrame), or ``published:NAME``
    designs : use only these designs. A file also defines its design, in place of the stored one.
    include : also take in ``pilot``, ``autopilot``, ``unfinished`` or ``simulated`` runs
    rule_changes : keys of `ExclusionRule`, such as ``min_accuracy=0.75``, in place of the study file's

    Returns
    -------
    An `Analysis`, for `write_report` or for your own use. Its tables are DataFrames, with the names of their CSV
    files. The main ones are `comparisons`, `anova`, `anova_means`, `choice_tests`, `ratings`, `training`,
    `learning_curves` and `analysed_trials`.

    Examples
    --------
    >>> tests = analyse("published:kalish2001").chi_square
    >>> tests.loc[tests["design"] == "between all", ["n", "df", "chi2"]].round(2).to_dict("records")
    [{'n': 317, 'df': 2, 'chi2': 15.06}]
    """
    check_rule_changes(rule_changes, analyse)
    data = load(source, designs, include)
    rule = settle_rule(data, rule_changes)
    if isinstance(data, Published):
        return _analyse_published_counts(data, rule)
    return _analyse_trials(data, rule)


def _analyse_trials(data: Dataset, rule: ExclusionRule) -> Analysis:
    samples, exclusions = apply_rule(data, rule)
    groups = [Scores.of(sample, rule) for sample in samples]
    review = review_plan(data, rule, samples)
    planned = review.comparisons
    # If anyone was excluded, the main tests are run again with everyone, to show whether that mattered.
    everyone = data.samples if len(exclusions) else ()
    times, time_tests = descriptives.by_item(samples, "rt_ms", average="median", family="times")
    confidence, confidence_tests = descriptives.by_item(samples, "confidence", average="mean", family="confidence")
    rating_scores = rated_items.rating_scores(samples)
    phases_of_training = training.phase_accuracies(samples, keep_missing=rule.missing == "keep")
    return Analysis(
        data,
        rule,
        transfer=pooled.transfer_table(groups),
        chi_square=pooled.chi_square(groups),
        samples=samples,
        planned=planned,
        review=review,
        comparisons=comparison_tests(planned),
        comparisons_everyone=comparison_tests(review.comparisons_everyone),
        comparison_scores=comparison_scores(planned),
        anova=anova_tests(review.anovas),
        anova_everyone=anova_tests(review.anovas_everyone),
        anova_means=anova_means(review.anovas),
        anova_follow_ups=anova_follow_ups(review.anovas),
        ratings=rated_items.ratings_table(rating_scores),
        rating_scores=rating_scores,
        choice_tests=inference.choice_tests(groups),
        choice_tests_everyone=inference.choice_tests([Scores.of(sample, rule) for sample in everyone]),
        contrasts=inference.contrasts(groups),
        omnibus=inference.omnibus(groups),
        predictor_accuracy=inference.predictor_accuracy(groups),
        response_times=times,
        response_time_tests=time_tests,
        confidence=confidence,
        confidence_tests=confidence_tests,
        learning_curves=learning.learning_curves(samples, rule),
        learning_by_factor=learning.learning_by_factor(samples, rule),
        rating_curves=learning.rating_curves(samples),
        training=training.training_table(phases_of_training),
        training_tests=training.training_tests(phases_of_training),
        analysed_trials=analysed_trials(samples),
        participants=descriptives.participants(data, exclusions),
        participant_scores=descriptives.participant_scores(samples, groups),
        missing_responses=descriptives.missing_responses(samples),
        exclusions=exclusions,
    )


def _analyse_published_counts(data: Published, rule: ExclusionRule) -> Analysis:
    groups = []
    for design in data.designs:
        counts = np.pad(data.counts(design), ((0, 0), (0, 1)))  # a last column of zeros, for missing responses
        groups.append(Scores(structure_of(design), counts[np.newaxis]))  # as if one participant gave them all
    if data.name == ALL:
        # Experiments from different papers are not conditions of one study, so they are not compared.
        tables = [pooled.chi_square([group]) for group in inference.with_pairs(groups)]
        chi_square = pd.concat(tables, ignore_index=True) if tables else pooled.chi_square([])
    else:
        chi_square = pooled.chi_square(groups)
    return Analysis(data, rule, pooled.transfer_table(groups), chi_square)
