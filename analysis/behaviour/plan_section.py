"""What the report of `analyse` and its drafted Method say about the study's plan."""

from ..report.apa import people, test_columns
from ..report.page import ReportTable, Section
from . import inference
from .analysis import Analysis
from .plan_changes import design_changes
from .plan_review import PlanReview
from .plan_wording import planned_tests_table
from .planned import EXPLORATORY
from .rule_sentences import exclusion_sentence, missing_treatment, requirements
from .scores import Scores

TITLE = "The plan"
_WHEN_FIXED = {
    "study": "The analysis plan was stored when the first participant began.",
    "records": (
        "This study began before ibre stored plans. The plan is taken from the records that remain: the exclusion "
        "rule as the earliest participant’s record has it, and each design as its own earliest participant had it."
    ),
    "simulation": "The plan of a simulated study is the designs that it was simulated with, with no exclusion rule.",
}
_NO_PLAN = "ibre holds no plan for these data, so it cannot say which tests were chosen before they were collected."


def plan_cautions(analysis: Analysis) -> list[str]:
    """Say, for the top of the report, what was changed after the plan was fixed, and what did not go to plan."""
    review = analysis.review
    if review is None:
        return []
    cautions = []
    if review.changes:
        cautions.append(" ".join(["Changed after the plan was fixed:", *review.changes, _consequence(analysis)]))
    if review.departures:
        cautions.append(" ".join(["Departures from the plan:", *review.departures]))
    return cautions


def plan_paragraph(analysis: Analysis) -> list[str]:
    """Write the Method's paragraph on the plan. Data with no plan have none, since only their owner knows."""
    review = analysis.review
    if review is None or review.plan is None:
        return []
    sentences = ["Plan.", _WHEN_FIXED[review.plan.source]]
    if review.plan.target_n == len(review.data.participants):  # Any other N is among the departures.
        sentences += _target_sentence(review)
    if review.changes:
        sentences += ["The following changes were made later.", *review.changes, _consequence(analysis)]
    if review.departures:
        sentences += review.departures
    if not review.changes and not review.departures:
        sentences.append("The analysis followed it.")
    return [" ".join(sentences)]


def exclusion_sentences(analysis: Analysis) -> str:
    """State the exclusion rule and how many it excluded. If that was changed, the plan's comes first."""
    present = exclusion_sentence(analysis.rule, len(analysis.exclusions), analysis.data.designs)
    review = analysis.review
    if review is None or not review.changes or not review.samples:
        return present
    planned = exclusion_sentence(review.rule, review.excluded, review.data.designs)
    if planned == present:
        return present
    return f"The planned tests follow the planned rule. {planned} All other results follow a later rule. {present}"


def plan_section(analysis: Analysis) -> Section:
    """Make the section that states the plan in full, with any changes to it."""
    review = analysis.review
    if review is None or review.plan is None:
        return Section(TITLE, [_NO_PLAN])
    plan = review.plan
    rule = plan.exclusion
    sentences = [_WHEN_FIXED[plan.source], *_target_sentence(review)]
    required = requirements(rule, plan.designs)
    if required:
        sentences.append(f"To be analysed, participants had to {required}.")
    elif plan.source != "simulation":
        sentences.append("Nobody was to be excluded.")
    sentences.append(f"Trials with no response were to be {missing_treatment(rule)}.")

    tests = planned_tests_table(plan.designs)
    if tests.empty:
        sentences.append("The plan states no comparison and no ANOVA.")
    columns = {"Design": "design", "Test": "name", "What it asks": "question"}
    if len(plan.designs) == 1:
        del columns["Design"]
    blocks = [
        " ".join(sentences),
        ReportTable("The planned tests.", tests, columns),
        *(plan_cautions(analysis) or ["Nothing has been changed since."]),
        *_conflict_items_as_planned(analysis, review),
    ]
    return Section(TITLE, blocks)


def _target_sentence(review: PlanReview) -> list[str]:
    if review.plan is None or review.plan.target_n is None:
        return []
    return [f"Its target was {people(review.plan.target_n)}, before exclusions."]


def _consequence(analysis: Analysis) -> str:
    """Say which results the changes bear on."""
    review = analysis.review
    assert review is not None
    sentences = []
    tests = [*review.comparisons, *review.anovas]
    if any(test.family != EXPLORATORY for test in tests):
        sentence = "The planned tests are reported as they were planned"
        if _has_other_people(analysis, review):
            sentence += f", on {people(sum(map(len, review.samples)))}"
        sentences.append(f"{sentence}.")
    if any(test.family == EXPLORATORY for test in tests):
        sentences.append("The tests that were added or changed are exploratory, and are corrected separately.")
    if follows_changes(analysis):
        sentences.append("Every other result follows the changes, and so is exploratory.")
    return " ".join(sentences)


def _has_other_people(analysis: Analysis, review: PlanReview) -> bool:
    planned = [sample.participants.tolist() for sample in review.samples]
    return planned != [sample.participants.tolist() for sample in analysis.samples]


def follows_changes(analysis: Analysis) -> bool:
    """Say whether the results that are not planned tests, such as the test items', follow a change to the plan."""
    review = analysis.review
    if review is None or not review.changes:
        return False
    if _has_other_people(analysis, review) or analysis.rule.missing != review.rule.missing:
        return True
    for planned, present in zip(review.samples, analysis.samples, strict=True):
        if planned.design != present.design and design_changes(planned.design, present.design):
            return True
    return False


def _conflict_items_as_planned(analysis: Analysis, review: PlanReview) -> list[ReportTable]:
    """Test the conflict items as the plan has them, if the rest of the report does not.

    They are the main result of a design that states no test of its own.
    """
    if not review.samples or not follows_changes(analysis):
        return []
    tests = inference.choice_tests([Scores.of(sample, review.rule) for sample in review.samples])
    caption = "The conflict items, with the plan’s participants and designs. Each share is tested against .5."
    columns = {"Condition": "design", "Item": "item", "Sides": "comparison"}
    columns |= test_columns("Share of the second side", "rare_share")
    return [ReportTable(caption, tests.loc[tests["family"] == "conflict"], columns)]
