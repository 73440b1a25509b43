"""The section of a report that shows the design, and defines the terms by which responses are named."""

from ..report.design_table import design_block
from ..report.page import Section
from .condition_labels import ConditionLabels, Conditions


def design_section(conditions: Conditions) -> Section:
    """Show each design once, as papers print it, and explain the roles of the responses to its test items."""
    by_design = {condition.design.name: condition for condition in conditions.values()}
    tables = [design_block(condition.design) for condition in by_design.values()]
    explanations = dict.fromkeys(_roles_explained(condition) for condition in by_design.values())
    return Section("The design", [*tables, *explanations])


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
