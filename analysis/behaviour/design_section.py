"""The section of a report that shows the design, and defines the terms by which responses are named."""

from dataclasses import replace

from ...experiment import Design
from ..report.apa import listed
from ..report.design_table import design_block, design_table
from ..report.page import ReportTable, Section
from .condition_labels import ConditionLabels, Conditions


def design_section(conditions: Conditions) -> Section:
    """Show each design once, as papers print it, and explain the roles of the responses to its test items."""
    by_design = {condition.design.name: condition for condition in conditions.values()}
    alike: dict[str, list[ConditionLabels]] = {}
    for condition in by_design.values():
        alike.setdefault(design_table(condition.design).to_csv(), []).append(condition)
    tables = [_shared_table([condition.design for condition in group]) for group in alike.values()]
    explanations = dict.fromkeys(_terms_explained(condition) for condition in by_design.values())
    return Section("The design", [*tables, *explanations])


def _shared_table(designs: list[Design]) -> ReportTable:
    """Make one table for designs that have the same trial types, as those do that differ only in their bars."""
    table = design_block(designs[0])
    if len(designs) == 1:
        return table
    others = listed(f"“{design.title or design.name}”" for design in designs[1:])
    return replace(table, caption=f"{table.caption} The table also holds for {others}.")


def _terms_explained(condition: ConditionLabels) -> str:
    return f"{_predictors_explained(condition)} {_roles_explained(condition)}".strip()


def _predictors_explained(condition: ConditionLabels) -> str:
    """Say which cues predict the first pair of outcomes, if each has one cue of its own, and they share one."""
    design = condition.design
    if not condition.words:
        return ""
    outcomes_of: dict[str, set[str]] = {}
    for item in design.all_items:
        if item.outcome:
            for cue in design.parse(item.cues):
                outcomes_of.setdefault(cue, set()).add(item.outcome)
    pair = design.pairs[0]
    common = [cue for cue, outcomes in outcomes_of.items() if outcomes == {pair.common}]
    rare = [cue for cue, outcomes in outcomes_of.items() if outcomes == {pair.rare}]
    shared = [cue for cue, outcomes in outcomes_of.items() if outcomes == {pair.common, pair.rare}]
    if not len(common) == len(rare) == len(shared) == 1:
        return ""
    return (
        f"The cue {common[0]} is a perfect predictor of the {condition.words.common} outcome {pair.common}: it is "
        f"followed by no other. {rare[0]} is a perfect predictor of the {condition.words.rare} outcome {pair.rare}. "
        f"{shared[0]} is followed by both, so it is an imperfect predictor."
    )


def _roles_explained(condition: ConditionLabels) -> str:
    if not condition.design.pairs or not condition.design.has_choice_test:
        return ""
    words = condition.words
    if words:
        text = f"On a test item, C is the {words.common} outcome of its own set of cues, and R the {words.rare} one."
    else:
        text = "On a test item, C and R are the two outcomes that the design pairs for its own set of cues."
    text += f" The {condition.share} is the share of R among the choices of C or R."
    if len(condition.design.pairs) > 1:
        text += (
            " An “o”, as in Co and Ro, stands for the other set. An item with cues from two sets is scored on the "
            "outcomes that each set’s cues predict."
        )
    return text
