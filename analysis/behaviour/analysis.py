"""`analyse`: every statistic of a study, as tidy tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import Designs, ExclusionRule, Sample, structure_of
from ..published.printed_results import ALL, Published
from ..results import Tables
from ..sources import Data, Source, check_rule_changes, load, settle_rule
from . import descriptives, inference, pooled
from .exclusions import apply_rule
from .planned import Planned, comparison_scores, comparison_tests, plan
from .scores import Scores


def _table() -> Any:
    return field(default_factory=pd.DataFrame)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Tables):
    """What `analyse` returns. docs/analysis.md lists its tables; published counts allow only the first two.

    Attributes
    ----------
    samples : the people who were kept, by condition
    planned : what each row of `comparisons` was made from
    """

    data: Data
    rule: ExclusionRule
    transfer: pd.DataFrame
    chi_square: pd.DataFrame
    samples: Sequence[Sample] = ()
    planned: Sequence[Planned] = ()
    comparisons: pd.DataFrame = _table()
    comparisons_everyone: pd.DataFrame = _table()
    comparison_scores: pd.DataFrame = _table()
    choice_tests: pd.DataFrame = _table()
    choice_tests_everyone: pd.DataFrame = _table()
    contrasts: pd.DataFrame = _table()
    omnibus: pd.DataFrame = _table()
    predictor_accuracy: pd.DataFrame = _table()
    response_times: pd.DataFrame = _table()
    response_time_tests: pd.DataFrame = _table()
    confidence: pd.DataFrame = _table()
    confidence_tests: pd.DataFrame = _table()
    learning_curves: pd.DataFrame = _table()
    participants: pd.DataFrame = _table()
    participant_scores: pd.DataFrame = _table()
    missing_responses: pd.DataFrame = _table()
    exclusions: pd.DataFrame = _table()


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
    The tables, for `write_report` or for your own use.
    """
    check_rule_changes(rule_changes, analyse)
    data = load(source, designs, include)
    rule = settle_rule(data, rule_changes)
    if isinstance(data, Published):
        groups = [
            Scores(structure_of(each), np.pad(data.counts(each), ((0, 0), (0, 1)))[None]) for each in data.designs
        ]
        studies = [[each] for each in groups] if data.name == ALL else [groups]  # different papers are no conditions
        tests = pd.concat(
            [table for each in studies if len(table := pooled.chi_square(each))] or [pooled.chi_square([])]
        )
        return Analysis(data, rule, pooled.transfer_table(groups), tests.reset_index(drop=True))
    samples, exclusions = apply_rule(data, rule)
    groups, planned, keep = [Scores.of(sample, rule) for sample in samples], plan(samples), rule.missing == "keep"
    everyone = data.samples if len(exclusions) else ()
    times, time_tests = descriptives.by_item(samples, "rt_ms", "median")
    confidence, confidence_tests = descriptives.by_item(samples, "confidence", "mean")
    return Analysis(
        data,
        rule,
        transfer=pooled.transfer_table(groups),
        chi_square=pooled.chi_square(groups),
        samples=samples,
        planned=planned,
        comparisons=comparison_tests(planned, keep),
        comparisons_everyone=comparison_tests(plan(everyone), keep),
        comparison_scores=comparison_scores(planned, keep),
        choice_tests=inference.choice_tests(groups),
        choice_tests_everyone=inference.choice_tests([Scores.of(sample, rule) for sample in everyone]),
        contrasts=inference.contrasts(groups),
        omnibus=inference.omnibus(groups),
        predictor_accuracy=inference.predictor_accuracy(groups),
        response_times=times,
        response_time_tests=time_tests,
        confidence=confidence,
        confidence_tests=confidence_tests,
        learning_curves=descriptives.learning_curves(samples, rule),
        participants=descriptives.participants(data, exclusions),
        participant_scores=descriptives.participant_scores(samples, groups),
        missing_responses=descriptives.missing_responses(samples),
        exclusions=exclusions,
    )
