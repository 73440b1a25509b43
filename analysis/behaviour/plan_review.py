"""Holding an analysis to the study's plan.

The planned tests are always run as the plan states them: with its designs and its exclusion rule, on the people whom
it is about. The tests that are asked for now are run as well. Any that does not come to the very same scores as a
planned test is exploratory.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...experiment import Dataset, Design, ExclusionRule, InputError, Sample
from ...experiment.study.analysis_plan import AnalysisPlan
from ...experiment.trials.exclusion import normalised_id
from .design_tests import DesignTests, run_design_tests, untested
from .exclusions import apply_rule
from .plan_changes import changes_to, departures_from
from .planned import EXPLORATORY, PLANNED, STATED, CountedComparison
from .scored_anovas import ScoredAnova

NOBODY_RAN = "No participant in this condition of the plan was analysed."
RULE_FAILS = "The planned exclusion rule leaves nobody, or cannot be applied to these data."


@dataclass(frozen=True)
class PlanReview:
    """Which tests were run on whom, and how that stands to the plan.

    Attributes
    ----------
    plan : the study's plan. Without one, the tests' family is ``stated``.
    data, rule, samples : the people whom the planned tests are about, the rule that they were held to, and those
        whom it kept. Without a plan, these are the analysis's own.
    tests : the designs' comparisons and ANOVAs, with the planned ones first
    tests_of_everyone : the same with nobody excluded. It is empty if nobody was.
    changes : sentences on what was added or changed after the plan was fixed
    departures : sentences on what did not go to plan, but makes no test exploratory
    """

    plan: AnalysisPlan | None
    data: Dataset
    rule: ExclusionRule
    samples: Sequence[Sample]
    tests: DesignTests
    tests_of_everyone: DesignTests
    changes: Sequence[str] = ()
    departures: Sequence[str] = ()

    @property
    def comparisons(self) -> Sequence[CountedComparison]:
        return self.tests.comparisons

    @property
    def anovas(self) -> Sequence[ScoredAnova]:
        return self.tests.anovas

    @property
    def comparisons_everyone(self) -> Sequence[CountedComparison]:
        return self.tests_of_everyone.comparisons

    @property
    def anovas_everyone(self) -> Sequence[ScoredAnova]:
        return self.tests_of_everyone.anovas

    @property
    def excluded(self) -> int:
        """How many of the people in `data` the `rule` left out."""
        return _size(self.data.samples) - _size(self.samples)


def review_plan(data: Dataset, rule: ExclusionRule, samples: Sequence[Sample]) -> PlanReview:
    """Run the planned tests and those that are asked for now. The `samples` are whom `rule` keeps of `data`."""
    plan = data.plan
    if plan is None:
        return PlanReview(None, data, rule, samples, *_with_and_without_exclusions(data, rule, samples, STATED))

    planned_data = data.as_planned or replace(data, samples=(), rule=plan.exclusion)
    planned_rule = _with_present_ids(planned_data, data.rule, rule)
    is_unchanged = planned_data.samples is data.samples and planned_rule == rule
    planned_samples = samples if is_unchanged else _kept_by_plan(planned_data, planned_rule)
    tests, of_everyone = _with_and_without_exclusions(planned_data, planned_rule, planned_samples, PLANNED)

    if not is_unchanged:
        later, later_of_everyone = _with_and_without_exclusions(data, rule, samples, EXPLORATORY)
        later = later.apart_from(tests)
        of_everyone += later_of_everyone.also_in(later)
        tests += later
    note = RULE_FAILS if planned_data.samples and not planned_samples else NOBODY_RAN
    tests += untested(_designs_without_people(plan, planned_samples), PLANNED, note, apart_from=tests)

    return PlanReview(
        plan,
        planned_data,
        planned_rule,
        planned_samples,
        tests.planned_first(),
        of_everyone,
        changes=changes_to(plan, data, rule, samples, planned_samples),
        departures=departures_from(plan, planned_data, planned_rule, planned_samples),
    )


def _with_and_without_exclusions(
    data: Dataset, rule: ExclusionRule, kept: Sequence[Sample], family: str
) -> tuple[DesignTests, DesignTests]:
    """If anyone was excluded, the tests are run again with everyone, to show whether that mattered."""
    keep_missing = rule.missing == "keep"
    everyone = data.samples if _size(kept) < _size(data.samples) else ()
    return run_design_tests(data, kept, keep_missing, family), run_design_tests(data, everyone, keep_missing, family)


def _with_present_ids(planned_data: Dataset, study_rule: ExclusionRule, rule: ExclusionRule) -> ExclusionRule:
    """Give the plan's rule, with any IDs that an argument has added to the study file's, or has taken from them."""
    if rule.participants == study_rule.participants:
        return planned_data.rule
    present = {normalised_id(participant) for participant in planned_data.participants}
    by_id = {person: reason for person, reason in rule.participants.items() if normalised_id(person) in present}
    return planned_data.rule.changed(participants=by_id)


def _kept_by_plan(planned_data: Dataset, rule: ExclusionRule) -> list[Sample]:
    """A planned rule that turns out to be unusable must not stand in the way of an analysis with a better one."""
    if not planned_data.samples:
        return []
    try:
        return apply_rule(planned_data, rule)[0]
    except InputError:
        return []


def _designs_without_people(plan: AnalysisPlan, samples: Sequence[Sample]) -> list[Design]:
    analysed = {sample.design.name for sample in samples}
    return [design for design in plan.designs if design.name not in analysed]


def _size(samples: Sequence[Sample]) -> int:
    return sum(map(len, samples))
