"""Checking one condition's cells against its design, and turning them into a `Sample`.

Until they are laid out as participants x trials, the arrays here have a value for each row of the cells.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..design.schema import MAX_TRIALS, Design
from ..design.structure import structure_of
from ..tables.cells import FILE, refuse
from ..tables.column_arrays import ColumnArrays
from ..tables.tabular import MAX_ROWS, ROW
from .cell_types import NOT_GIVEN
from .columns import (
    BLOCK,
    CORRECT,
    GROUP,
    HEIGHT,
    ITEM,
    MEASURES,
    OFFERED,
    PARTICIPANT,
    PAUSED,
    PHASE,
    RESPONSE,
    RT_MS,
    TRIAL,
    WATCHED,
    Column,
    design_headings,
)
from .rating_rows import ends_showing
from .response_kinds import read_rated, response_kinds
from .sample import Sample

MAX_PADDED_TRIALS = 4 * MAX_ROWS
"""Every session is padded to the length of the longest, so one very long session could fill the memory."""

_TRIAL_ORDER = "Trials count from 1 through the session"


class RowPositions:
    """Where each row of the cells goes in an array of participants x trials.

    Attributes
    ----------
    participants : the IDs, in order
    person : each row's participant, as an index
    position : each row's place in that participant's session, from 0
    """

    def __init__(self, cells: ColumnArrays) -> None:
        self.person, participants = pd.factorize(cells[PARTICIPANT.name])
        self.participants = np.array(participants, dtype=object)
        first_rows = np.flatnonzero(np.diff(self.person, prepend=-1))
        self.position = np.arange(len(cells)) - first_rows[self.person]
        longest = int(self.position.max()) + 1
        if longest > MAX_TRIALS or len(participants) * longest > MAX_PADDED_TRIALS:
            refuse(cells, self.position.argmax(), f"this participant has too many trials. The limit is {MAX_TRIALS:,}")
        self._shape = (len(participants), longest)

    def lay_out(self, column: Column, values: np.ndarray) -> np.ndarray:
        """Lay a column's values out as participants x trials, and pad the shorter sessions."""
        padded = np.full((*self._shape, *values.shape[1:]), column.type.none, values.dtype)
        padded[self.person, self.position] = values
        return padded


@dataclass(frozen=True, eq=False)
class CheckedTrials:
    """One condition's trials, once they have been read.

    Attributes
    ----------
    cells : the rows that they came from, in the sample's order
    own_columns : the columns that the trial table keeps as they were logged, and does not take from the sample
    """

    sample: Sample
    cells: ColumnArrays
    own_columns: dict[str, np.ndarray]

    def table(self) -> pd.DataFrame:
        """Make the trial table in standard spelling. Other columns, such as a lab's own, are carried along unread."""
        table = self.sample.table().set_axis(self.cells.rows).assign(**self.own_columns)
        # The table has a group, and what was offered or watched, wherever these add something to the design.
        unread = self.cells.without({*table.columns, FILE, ROW, GROUP.name, OFFERED.name, WATCHED.name})
        categorical = unread.select_dtypes("category").columns
        return pd.concat([table, unread.astype(dict.fromkeys(categorical, object))], axis=1)


def read_sample(cells: ColumnArrays, design: Design, group: str = "") -> CheckedTrials:
    """Read one condition's cells, which must be sorted by participant and trial."""
    cells = cells.respelt(design_headings(design))
    rows = RowPositions(cells)
    sample = _read_trials(cells, design, group, rows)
    measures = {column: column.read(cells, design) for column in MEASURES if column.name in cells}
    sample = replace(sample, **_measure_arrays(cells, design, measures, rows))

    own_columns = {TRIAL.name: cells[TRIAL.name]}
    if BLOCK.name in cells:
        counted = sample.blocks[rows.person, rows.position]
        phases = sample.phases[rows.person, rows.position]
        starts_phase = (np.diff(phases, prepend=-1) != 0) | (rows.position == 0)
        blocks = _read_blocks(cells, design, counted, starts_phase)
        own_columns[BLOCK.name] = blocks
        # The table keeps a lab's own numbers, but a sample counts each participant's blocks from 1 in every phase.
        first_blocks = blocks[starts_phase][starts_phase.cumsum() - 1]
        from_one = blocks - first_blocks + 1
        if (from_one != counted).any():
            sample = replace(sample, logged={**sample.logged, BLOCK.array: rows.lay_out(BLOCK, from_one)})
    for column, values in measures.items():
        own_columns[column.name] = values
    return CheckedTrials(sample, cells, own_columns)


def _read_trials(cells: ColumnArrays, design: Design, group: str, rows: RowPositions) -> Sample:
    """Read what was shown on each trial, and what the response was."""
    structure = structure_of(design)
    slots, feedback = _read_slots_and_feedback(cells, design, rows)
    offered = _read_offered(cells, design, structure.offered[slots])
    watched = _read_watched(cells, design, structure.watched[slots])
    answers: dict[Column, np.ndarray] = {}
    for kind in response_kinds(design):
        answers |= kind.read(cells, design, slots, watched)
    _check_on_offer(cells, design, RESPONSE, answers[RESPONSE], offered)
    _check_on_offer(cells, design, CORRECT, feedback, offered)
    heights = _read_heights(cells, design, slots)

    logged = {}
    for column, values, planned in (
        (CORRECT, feedback, structure.feedback),
        (OFFERED, offered, structure.offered),
        (WATCHED, watched, structure.watched),
    ):
        if (values != planned[slots]).any():
            logged[column.array] = rows.lay_out(column, values)
    return Sample(
        design,
        rows.participants,
        slots=rows.lay_out(ITEM, slots),
        heights=None if heights is None else rows.lay_out(HEIGHT, heights),
        group=group,
        logged=logged,
        **{column.array: rows.lay_out(column, values) for column, values in answers.items()},
    )


def _read_slots_and_feedback(cells: ColumnArrays, design: Design, rows: RowPositions) -> tuple[np.ndarray, np.ndarray]:
    """Find each row's slot from its phase, its item and its feedback. Also return the feedback that came."""
    structure = structure_of(design)
    phases = PHASE.read(cells, design)
    items = ITEM.read(cells, design)
    correct = CORRECT.read(cells, design) if CORRECT.name in cells else np.full(len(cells), CORRECT.type.none)
    slot_of = _slot_lookup(design)
    possible_slots = (slot_of >= 0).sum(axis=2)[phases, items]

    not_in_phase = possible_slots == 0
    if not_in_phase.any():
        row = not_in_phase.argmax()
        phase = design.phases[phases[row]]
        refuse(cells, row, f"{design.name} has no item {structure.items[items[row]]} in its {phase.name} phase")

    goes_back = (np.diff(phases, prepend=0) < 0) & (rows.position > 0)
    if goes_back.any():
        refuse(cells, goes_back.argmax(), f"this trial's phase comes before the last trial's. {_TRIAL_ORDER}")

    is_last = np.True_
    if design.rates_several_outcomes:
        is_last = ends_showing(rows.position > 0, slot_of.max(axis=2)[phases, items], read_rated(cells, design, phases))
        correct = _feedback_of_showing(cells, correct, is_last)

    # A row whose feedback matches no slot is matched by its phase and item alone. Its cell may be empty, and labs
    # often log the right answer of a test trial that gave no feedback.
    slots = slot_of[phases, items, correct]
    unmatched = slots < 0
    slots = np.where(unmatched, slot_of.max(axis=2)[phases, items], slots)

    not_taught = unmatched & (correct >= 0) & (correct != structure.best[slots])
    if not_taught.any():
        row = not_taught.argmax()
        refuse(cells, row, f"correct is {design.outcomes[correct[row]]}, which is not what {design.name} teaches here")

    ambiguous = unmatched & (possible_slots > 1)
    if ambiguous.any():
        row = ambiguous.argmax()
        item = structure.items[items[row]]
        refuse(cells, row, f"{item} can end in several outcomes, so the column correct must say which came")

    # An empty cell means that no feedback came only where the participant's other trials of that phase name theirs.
    person_and_phase = rows.person * len(design.phases) + phases
    withheld = (correct < 0) & _any_in_group(correct >= 0, person_and_phase)
    return slots, np.where(withheld | ~is_last, CORRECT.type.none, structure.feedback[slots])


def _feedback_of_showing(cells: ColumnArrays, correct: np.ndarray, is_last: np.ndarray) -> np.ndarray:
    """Give each row the feedback of its showing. A lab may have logged that with any of its ratings, or with all."""
    showing = is_last.cumsum() - is_last
    first_rows = np.flatnonzero(np.diff(showing, prepend=-1))
    feedback = np.maximum.reduceat(correct, first_rows)[showing]
    disagrees = (correct >= 0) & (correct != feedback)
    if disagrees.any():
        refuse(cells, disagrees.argmax(), "correct differs among the ratings of one showing, which has one feedback")
    return feedback


def _slot_lookup(design: Design) -> np.ndarray:
    """Tabulate the slots by phase, item and feedback, with -1 where the design has no such trial.

    An item is indexed by its first slot, as it is read. The last place on the third axis is for no feedback.
    """
    structure = structure_of(design)
    slot_of = np.full((len(design.phases), len(structure.items), len(design.outcomes) + 1), -1)
    first_slots: dict[str, int] = {}
    for slot, item in enumerate(structure.items):
        first_slot = first_slots.setdefault(item, slot)
        slot_of[structure.phase[slot], first_slot, structure.feedback[slot]] = slot
    return slot_of


def _read_offered(cells: ColumnArrays, design: Design, planned: np.ndarray) -> np.ndarray:
    """Read which outcomes could be chosen. Where the table does not say, they are as `planned`."""
    if OFFERED.name not in cells:
        return planned
    offered = OFFERED.read(cells, design)
    is_given = offered.any(axis=1, keepdims=True)
    return np.where(is_given, offered, planned)


def _read_watched(cells: ColumnArrays, design: Design, planned: np.ndarray) -> np.ndarray:
    """Read which trials asked for no choice. Where the table does not say, they are as `planned`."""
    if WATCHED.name not in cells:
        return planned
    flags = WATCHED.read(cells, design)
    return np.where(flags == NOT_GIVEN, planned, flags == 1)


def _check_on_offer(
    cells: ColumnArrays, design: Design, column: Column, outcomes: np.ndarray, offered: np.ndarray
) -> None:
    """Refuse a response, or feedback, that names an outcome which could not be chosen on its trial."""
    not_offered = (outcomes >= 0) & ~offered[np.arange(len(cells)), outcomes]
    if not_offered.any():
        row = not_offered.argmax()
        refuse(
            cells,
            row,
            f"{column.name} is {design.outcomes[outcomes[row]]}, which is not offered on this trial of {design.name}. "
            "If it was, list the outcomes on offer in a column named offered",
        )


def _read_heights(cells: ColumnArrays, design: Design, slots: np.ndarray) -> np.ndarray | None:
    """Read the bars' heights as rows x cues, and fill in those that the design fixes.

    Return None if the design has no bars, or if it draws heights at random and the table logs none at all.
    """
    headings = HEIGHT.headings(design)
    if not headings:
        return None
    heights = structure_of(design).fixed_heights[slots]
    logs_heights = any(heading in cells for heading in headings)
    if not logs_heights and np.isnan(heights).any():
        return None
    for cue, heading in enumerate(headings):
        if heading in cells:
            logged = HEIGHT.type.read(cells, heading, design)
            heights[:, cue] = np.where(np.isnan(logged), heights[:, cue], logged)
        missing = np.isnan(heights[:, cue])
        if missing.any():
            cause = f"{heading} is missing, and {design.name} does not fix it. Restore the height in mm"
            refuse(cells, missing.argmax(), cause)
    return heights


def _measure_arrays(
    cells: ColumnArrays, design: Design, measures: dict[Column, np.ndarray], rows: RowPositions
) -> dict[str, np.ndarray]:
    """Lay the measures out for a `Sample`.

    A paused trial's response time is not comparable, so it is left out. A run's file has a column for confidence
    even if none was asked for, so a measure with no values is left out too.
    """
    paused = PAUSED.read(cells, design) > 0 if PAUSED.name in cells else False
    arrays = {}
    for column, values in measures.items():
        if column is RT_MS:
            arrays[column.array] = rows.lay_out(column, np.where(paused, np.nan, values))
        elif not np.isnan(values).all():
            arrays[column.array] = rows.lay_out(column, values)
    return arrays


def _read_blocks(cells: ColumnArrays, design: Design, counted: np.ndarray, starts_phase: np.ndarray) -> np.ndarray:
    """Read the blocks as they were logged. Where a participant's phase logs none, they are as `counted`."""
    logged = BLOCK.read(cells, design)
    phase_logs_blocks = _any_in_group(logged != NOT_GIVEN, starts_phase.cumsum())

    missing = phase_logs_blocks & (logged == NOT_GIVEN)
    if missing.any():
        refuse(cells, missing.argmax(), "block is empty, though other trials of this phase have one")

    goes_back = (np.diff(logged, prepend=0) < 0) & ~starts_phase
    if goes_back.any():
        refuse(cells, goes_back.argmax(), f"this trial's block comes before the last trial's. {_TRIAL_ORDER}")
    return np.where(phase_logs_blocks, logged, counted)


def _any_in_group(is_true: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Say for each row whether any row with the same number in `groups` is true."""
    return np.bincount(groups, is_true)[groups] > 0
