"""A design as the table that papers print: a column for each phase, which lists its trial types."""

import math
from collections.abc import Sequence

import pandas as pd

from ...experiment.design.phases import Item, Phase
from ...experiment.design.schema import NO_CUE, Design
from ...experiment.wording import count_of
from .page import ReportTable

MOST_TEST_ROWS = 10
"""A test with more items than this has several to a row."""


def design_table(design: Design) -> pd.DataFrame:
    """List the trial types of each phase, under a heading that gives the phase's length.

    Examples
    --------
    >>> from ibre.experiment import load_design
    >>> design_table(load_design("kalish2001-exp1")).iloc[0].tolist()
    ['3 × I1+PC1 → C1', 'I: 2 × I1, 2 × I2']
    """
    columns = {_heading(phase): pd.Series(_cells(phase)) for phase in design.phases}
    return pd.DataFrame(columns).fillna("")


def design_block(design: Design) -> ReportTable:
    """Make the design's table for a report, with a caption that says how to read it."""
    table = design_table(design)
    caption = " ".join([f"The design of “{design.title or design.name}”.", *how_to_read(design)])
    return ReportTable(caption, table, {heading: heading for heading in table.columns})


def _heading(phase: Phase) -> str:
    length = count_of(phase.block_size, "trial")
    if phase.blocks > 1:
        length = f"{phase.blocks} blocks of {length}"
    if phase.until:
        length = f"up to {length}"
    if phase.watch:
        length += ", watched"
    if phase.rate:
        length += f", {phase.rate.outcome or 'each outcome'} rated from {phase.rate.low} to {phase.rate.high}"
    return f"{phase.name} ({length})"


def _cells(phase: Phase) -> list[str]:
    if not phase.is_test:
        return [_entry([item], phase) for item in phase.items]
    entries = _test_entries(phase)
    in_a_row = math.ceil(len(entries) / MOST_TEST_ROWS)
    return ["; ".join(entries[start : start + in_a_row]) for start in range(0, len(entries), in_a_row)]


def _test_entries(phase: Phase) -> list[str]:
    """Give an entry for each item type, which lists the cues that make it up."""
    items_by_type: dict[str, list[Item]] = {}
    for item in phase.items:
        items_by_type.setdefault(item.type or item.cues, []).append(item)
    return [_entry(items, phase) for items in items_by_type.values()]


def _entry(items: Sequence[Item], phase: Phase) -> str:
    """List some items of one type, after the type's name if it has one of its own."""
    name = items[0].type or items[0].cues
    trial_types = ", ".join(_trial_type(item, phase) for item in items)
    is_named_by_its_cues = all(item.cues == name for item in items)
    return trial_types if is_named_by_its_cues else f"{name}: {trial_types}"


def _trial_type(item: Item, phase: Phase) -> str:
    text = item.cues.strip() or NO_CUE
    if item.outcome:
        text += f" → {item.outcome}"
    elif not phase.is_test:
        text += " (no feedback)"
    if item.factors:
        text += f" [{', '.join(item.factors.values())}]"
    if phase.draw:
        return f"{text} ({item.count / phase.total_count:.1%})"
    if item.count > 1:
        return f"{item.count} × {text}"
    return text


def how_to_read(design: Design) -> list[str]:
    """Explain the notation that a design's table uses, in a sentence for each sign."""
    sentences = ["A plus joins the cues of one trial, and an arrow points to the outcome that is given as feedback."]
    if design.display.has_heights:
        sentences.append("The named bars are tall, and the others short.")
    if any(item.count > 1 for phase in design.phases if not phase.draw for item in phase.items):
        sentences.append("A number before × says how often a trial comes in each block.")
    if any(phase.draw for phase in design.phases):
        sentences.append("A percentage is the chance of that trial, where trials are drawn at random.")
    if any(item.type and item.type != item.cues for item in design.all_items):
        sentences.append("A name before a colon is an item type, whose items are analysed together.")
    if design.factors:
        sentences.append(f"Square brackets give an item’s level of {' and '.join(design.factors)}.")
    return sentences
