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
    explanations = dict.fromkeys(_roles_explained(condition) for condition in by_design.values())
    return Section("The design", [*tables, *explanations])


def _shared_table(designs: list[Design]) -> ReportTable:
    """Make one table for designs that have the same trial types, as those do that differ only in their bars."""
    table = design_block(designs[0])
    if len(designs) == 1:
        return table
    others = listed(f"“{design.title or design.name}”" for design in designs[1:])
    return replace(table, caption=f"{table.caption} The table also holds for {others}.")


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
