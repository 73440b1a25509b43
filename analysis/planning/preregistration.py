"""Drafting a preregistration from a study's files, under the headings of AsPredicted's form."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from ...experiment import Design, InputError, structure_of
from ...experiment.design.anova_selection import BETWEEN_FACTORS
from ...experiment.study.analysis_plan import AnalysisPlan, combined_plan
from ...experiment.study.opening import read_study
from ...experiment.study.plan_storage import draft_plan
from ...experiment.study.roster.planned_sample import plans_of
from ...experiment.study.roster.roll_call import take_roster
from ...experiment.study.roster.served_runs import survey_collected
from ...experiment.study.settings.study_file import Condition
from ...experiment.wording import count_of
from ..behaviour.exclusions import check_rule_fits
from ..behaviour.plan_wording import FUTURE, measure_sentences, planned_tests_table, statistics_sentences
from ..behaviour.rule_sentences import missing_treatment, requirements
from ..report.apa import listed, people
from ..report.design_table import design_table, how_to_read
from ..report.page import Section
from .power_summary import power_sentences_for, to_do

FILE = "preregistration.md"


@dataclass(frozen=True, repr=False)
class Preregistration:
    """What `draft_preregistration` returns.

    Attributes
    ----------
    answers : the paragraphs under each of the form's headings
    problems : what would keep the plan from being carried out. Put these right before the first participant.
    """

    answers: dict[str, list[str]]
    problems: tuple[str, ...]

    @property
    def text(self) -> str:
        """The whole draft, in Markdown."""
        parts = ["# Preregistration"]
        for heading, paragraphs in self.answers.items():
            parts += [f"## {heading}", *paragraphs]
        return "\n\n".join(parts) + "\n"

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(self.text)}</pre>'


def draft_preregistration(study: str | Path, power: str | Path | None = None) -> Preregistration:
    """Draft a study's preregistration. ``[TO DO: ...]`` marks what only the researcher can answer.

    Once a real participant has begun, the draft states the plan that was then fixed, whatever the files now say.

    Parameters
    ----------
    study : the study folder
    power : the folder of a report of `power`, to justify the sample size

    Returns
    -------
    The draft. Its `text` is what `ibre preview` saves as preregistration.md.

    Examples
    --------
    >>> import tempfile
    >>> from ibre.experiment import init_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     draft = draft_preregistration(init_study(folder, "ibre-basic"))
    >>> list(draft.answers)[:3]
    ['1. Data collection', '2. Hypothesis', '3. Dependent variable']
    """
    folder = Path(study)
    settings, designs = read_study(folder)
    present = draft_plan(settings, designs)
    roster = take_roster(survey_collected(folder))
    fixed = combined_plan(plans_of(roster))
    has_data = fixed is not None or any(copies[0].record.kind == "imported" for copies in roster.copies.values())
    plan = fixed or present
    problems = _problems(plan, settings.conditions(designs))

    answers = {
        "1. Data collection": [_data_collection(has_data)],
        "2. Hypothesis": _hypotheses(plan.designs),
        "3. Dependent variable": [_dependent_variables(plan.designs)],
        "4. Conditions": _conditions(plan),
        "5. Analyses": _analyses(plan.designs),
        "6. Outliers and exclusions": [_exclusions(plan)],
        "7. Sample size": [_sample_size(plan), *power_sentences_for(plan, power)],
        "8. Other": [_other(fixed, present), *map(to_do, problems)],
    }
    return Preregistration(answers, tuple(problems))


def preregistration_section(draft: Preregistration) -> Section:
    """Lay a draft out for the report of `preview`."""
    blocks = [f"This draft is also saved as {FILE}. It follows AsPredicted’s form. Answer each [TO DO] yourself."]
    for heading, (first, *others) in draft.answers.items():
        blocks += [f"{heading}. {first}", *others]
    return Section("Preregistration", blocks)


def _data_collection(has_data: bool) -> str:
    if has_data:
        return f"Data have already been collected. {to_do('Say why this still counts as a preregistration.')}"
    check = to_do("Check that no other computer, and no online run, has any.")
    return f"No data have been collected for this study yet, apart from any pilots. {check}"


def _hypotheses(designs: Sequence[Design]) -> list[str]:
    paragraphs = [to_do("State the main question, and why you expect these results.")]
    comparisons = [comparison for design in designs for comparison in design.comparisons]
    for name, theories in dict.fromkeys((comparison.name, comparison.theories) for comparison in comparisons):
        if theories:
            paragraphs.append(
                f"The comparison “{name}” sets two predictions against each other. Its answer is yes according to "
                f"{theories.above}, and the reverse according to {theories.below}."
            )
    names = dict.fromkeys(f"“{comparison.name}”" for comparison in comparisons if not comparison.theories)
    if names:
        paragraphs.append(f"We predict that the answer is yes for {listed(names)}, as set out under Analyses.")
    if any(design.anovas for design in designs):
        paragraphs.append(to_do("Say which effects of each ANOVA you predict, and in which direction."))
    if not comparisons and _conflict_items(designs):
        paragraphs.append(to_do(f"Say which outcome you expect to be preferred on {listed(_conflict_items(designs))}."))
    return paragraphs


def _conflict_items(designs: Sequence[Design]) -> list[str]:
    names = []
    for design in designs:
        structure = structure_of(design)
        names += [structure.type_names[index] for index in structure.of_kind("conflict")]
    return list(dict.fromkeys(names))


def _dependent_variables(designs: Sequence[Design]) -> str:
    sentences = []
    for design in designs:
        for phase in design.phases:
            if phase.rate:
                rated = f"“{phase.rate.outcome}”" if phase.rate.outcome else "each outcome"
                scale = f"from {phase.rate.low} to {phase.rate.high}"
                sentences.append(f"In the {phase.name} phase, participants will rate how likely {rated} is, {scale}.")
    sentences += measure_sentences(designs, FUTURE)
    for design in designs:
        if design.pairs and design.has_choice_test:
            common = f"{design.roles.common} outcome (C)"
            rare = f"{design.roles.rare} outcome (R)"
            sentences.append(
                f"On each test item, we will take a participant’s share of the {rare} among their choices of it and "
                f"of the {common}."
            )
    return " ".join(dict.fromkeys(sentences)) or to_do("Say what you will measure.")


def _conditions(plan: AnalysisPlan) -> list[str]:
    conditions = plan.conditions or tuple((design.name, "") for design in plan.designs)
    if len(conditions) == 1:
        paragraphs = ["There is one condition, which every participant will be in."]
    else:
        names = listed(f"{group} ({design})" if group else design for design, group in conditions)
        paragraphs = [
            f"Participants will be assigned to {len(conditions)} conditions, in shuffled rounds that keep their "
            f"sizes level: {names}."
        ]
    if any(group for _, group in conditions):
        paragraphs.append(to_do("Say how the conditions differ in their procedure."))
    paragraphs += [_design_paragraph(design) for design in plan.designs]
    notation = dict.fromkeys(sentence for design in plan.designs for sentence in how_to_read(design))
    return [*paragraphs, " ".join(notation)]


def _design_paragraph(design: Design) -> str:
    sentences = [f"The design {design.name} has {count_of(len(design.phases), 'phase')}."]
    for heading, cells in design_table(design).items():
        sentences.append(f"Phase {heading}: {'; '.join(cell for cell in cells if cell)}.")
    return " ".join(sentences)


def _analyses(designs: Sequence[Design]) -> list[str]:
    paragraphs = []
    for test in planned_tests_table(designs).to_dict("records"):
        where = f" in {test['design']}" if len(designs) > 1 else ""
        paragraphs.append(f"“{test['name']}”{where}: {test['question']}")
    conflict_items = _conflict_items(designs)
    if conflict_items:
        paragraphs.append(
            f"On {listed(conflict_items)}, where the cues point to different outcomes, the share of R will be tested "
            "against .5, with Holm’s correction over these items."
        )
    if not paragraphs:
        return [to_do("The designs state no test. Add [[comparisons]] or [[anovas]] to them, and preview again.")]
    sentences = [*statistics_sentences(designs, FUTURE), "The level of significance will be .05."]
    if any(design.comparisons for design in designs):
        sentences.append("Holm’s correction will be applied over all the planned comparisons.")
    return [*paragraphs, " ".join(sentences)]


def _exclusions(plan: AnalysisPlan) -> str:
    rule = plan.exclusion
    sentences = ["Only participants who finish the task, and do not withdraw, will be analysed."]
    required = requirements(rule, plan.designs)
    if required:
        sentences.append(f"They must also {required}.")
    else:
        sentences.append("None of them will be excluded by a rule.")
    if rule.asks_for_accuracy:
        sentences.append("A response is correct if it is the outcome that most often follows the item.")
    sentences.append(f"Trials with no response will be {missing_treatment(rule)}, and no other trial will be removed.")
    sentences.append("Any other exclusion will be reported as a departure from this plan.")
    return " ".join(sentences)


def _sample_size(plan: AnalysisPlan) -> str:
    if plan.target_n is None:
        return to_do("Say how many participants you will run. Set target_n in study.toml, and preview again.")
    together = " in all conditions together" if len(plan.conditions) > 1 else ""
    return f"We will stop when {people(plan.target_n)} have finished{together}, counted before exclusions."


def _other(fixed: AnalysisPlan | None, present: AnalysisPlan) -> str:
    sentences = ["Any test that is added or changed once the first participant has begun will be called exploratory."]
    if fixed and _content(fixed) != _content(present):
        sentences.append("This draft states the plan as it then stood. The study’s files have been edited since.")
    sentences.append(to_do("Add anything else, such as secondary analyses or model fits."))
    return " ".join(sentences)


def _content(plan: AnalysisPlan) -> tuple:
    return set(plan.designs), plan.exclusion, plan.target_n


def _problems(plan: AnalysisPlan, conditions: Sequence[Condition]) -> list[str]:
    """Find what the plan relies on that the study will not provide."""
    problems = []
    for design in plan.designs:
        try:
            check_rule_fits(design, plan.exclusion)
        except InputError as error:
            problems.append(f"The exclusion rule cannot be applied. {error}")
    for condition in conditions:
        asked = _questions_asked(condition)
        for question in plan.exclusion.answers:
            if question.casefold() not in asked:
                problems.append(f"The exclusion rule needs an answer to {question}, which is not asked.")
        for anova in condition.design.anovas:
            for factor in anova.between:
                if factor.casefold() not in (*BETWEEN_FACTORS, *asked):
                    problems.append(f"The ANOVA “{anova.name}” needs an answer to {factor}, which is not asked.")
    return list(dict.fromkeys(problems))


def _questions_asked(condition: Condition) -> set[str]:
    settings = condition.settings
    outcome_names = {outcome: outcome for outcome in condition.design.outcomes}
    asked = {"colour_vision"} if settings.colour_vision.ask else set()
    for key, question in settings.questions.items():
        if question.when != "never":
            asked.update(name.casefold() for name in question.names(key, outcome_names))
    return asked
