"""The registry of the trial table's columns.

Each column is declared here once. Reading a table, the arrays of a `Sample`, a run's file, a simulated table and an
export's codebook all follow from its declaration.

To add a column, declare it in `COLUMNS` and describe it in docs/data.md. If it is a measure that analyses will use,
also give `Sample` a field of that name.
"""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ..design.schema import Design
from ..tables.column_arrays import ColumnArrays
from .cell_types import (
    BlockCell,
    CellType,
    DurationCell,
    FlagCell,
    HeightCell,
    ItemCell,
    NameCell,
    NumberCell,
    OutcomeCell,
    OutcomeSetCell,
    PhaseCell,
    SignedNumberCell,
    TextCell,
    WholeNumberCell,
)


def _always(design: Design) -> bool:
    return True


def _never(design: Design) -> bool:
    return False


def _has_ratings(design: Design) -> bool:
    return design.has_ratings


def _limits_outcomes(design: Design) -> bool:
    return any(phase.outcomes for phase in design.phases)


def _has_watched_phase(design: Design) -> bool:
    return any(phase.watch for phase in design.phases)


@dataclass(frozen=True)
class Column:
    """One column of the trial table.

    Attributes
    ----------
    name : its heading, in standard spelling
    type : how its cells are read and written, and what stands for none
    description : what an export's codebook says of it
    required : whether every table must have it
    exported : whether an export may hold it
    in_run_file : whether the task writes it in a run's file
    reserved : whether the name has this meaning in a table of a given design. If not, it is free for a lab's own use.
    generated : whether a table that is scheduled or simulated from a given design has it
    array : the attribute of `Sample` that holds it as participants x trials, if there is one
    measure : whether it is a number that is recorded with a response. A measure needs no check against the design,
        so it is read straight into its `array`.
    """

    name: str
    type: CellType
    description: str
    _: KW_ONLY
    required: bool = False
    exported: bool = True
    in_run_file: bool = True
    reserved: Callable[[Design], bool] = _always
    generated: Callable[[Design], bool] = _never
    array: str = ""
    measure: bool = False

    def headings(self, design: Design) -> list[str]:
        """List the headings that it has in a table of this design."""
        return [self.name] if self.reserved(design) else []

    def read(self, cells: ColumnArrays, design: Design) -> np.ndarray:
        """Read it from a table's cells, as a value for each trial."""
        return self.type.read(cells, self.name, design)

    def write(self, values: np.ndarray, design: Design) -> dict[str, Any]:
        """Turn a value for each trial into cells, under their heading."""
        return {self.name: self.type.write(values, design)}


class HeightColumn(Column):
    """The bars' heights, which take a heading for each cue. Its `name` is what those headings begin with."""

    def headings(self, design: Design) -> list[str]:
        return design.display.height_columns(design.cues)

    def write(self, values: np.ndarray, design: Design) -> dict[str, Any]:
        return dict(zip(self.headings(design), values.T, strict=True))


# The order is that of a run's file. A column that other code refers to is given a name with :=.
COLUMNS = (
    PARTICIPANT := Column("participant", NameCell(), "The participant's ID.", required=True, generated=_always),
    DESIGN := Column("design", NameCell(), "The design's name.", required=True, generated=_always),
    GROUP := Column("group", TextCell(), "The between-subject group, where a design has several.", in_run_file=False),
    PHASE := Column(
        "phase", PhaseCell(), "The phase of the session.", required=True, generated=_always, array="phases"
    ),
    BLOCK := Column("block", BlockCell(), "The block within the phase.", generated=_always, array="blocks"),
    TRIAL := Column(
        "trial", WholeNumberCell(), "The trial's place in the session, from 1.", required=True, generated=_always
    ),
    ITEM := Column(
        "item",
        ItemCell(),
        "The cues present (words) or tall (bars), joined by +, or none. A cue@number has that height in mm.",
        required=True,
        generated=_always,
        array="slots",
    ),
    CORRECT := Column(
        "correct",
        OutcomeCell(),
        "The outcome given as feedback. Empty on a trial without feedback.",
        generated=_always,
        array="feedback",
    ),
    RESPONSE := Column(
        "response",
        OutcomeCell(),
        "The outcome chosen. Empty where there was no response.",
        required=True,
        generated=_always,
        array="responses",
    ),
    RATED := Column(
        "rated",
        OutcomeCell(),
        "The outcome whose likelihood was rated. Empty on a trial that asked for no rating.",
        reserved=_has_ratings,
        generated=_has_ratings,
        array="rated",
    ),
    RATING := Column(
        "rating",
        SignedNumberCell(),
        "How likely the rated outcome was judged to be, on the design's scale. Empty where there was no rating.",
        reserved=_has_ratings,
        generated=_has_ratings,
        array="rating",
    ),
    Column("accuracy", TextCell(), "1 if the response was the correct outcome, and 0 if not.", exported=False),
    RT_MS := Column(
        "rt_ms", DurationCell(), "Milliseconds from the onset of the cues to the response.", array="rt_ms", measure=True
    ),
    OFFERED := Column(
        "offered",
        OutcomeSetCell(),
        "The outcomes that could be chosen, joined by +.",
        generated=_limits_outcomes,
        array="offered",
    ),
    WATCHED := Column(
        "watched",
        FlagCell(),
        "1 if the trial was only watched, and asked for no choice.",
        generated=_has_watched_phase,
        array="watched",
    ),
    Column("timed_out", TextCell(), "1 if the time limit passed, so that there is no response."),
    CONFIDENCE := Column(
        "confidence",
        SignedNumberCell(),
        "The rating given after the choice. Higher is surer.",
        array="confidence",
        measure=True,
    ),
    CONFIDENCE_RT_MS := Column(
        "confidence_rt_ms", TextCell(), "Milliseconds from the onset of the rating scale to the rating."
    ),
    HEIGHT := HeightColumn(
        "height_", HeightCell(), "The height of the {cue} bar, in mm.", generated=_always, array="heights"
    ),
    Column("cue_order", TextCell(), "The cues in the order shown, from left to right or top to bottom."),
    Column(
        "cues_shown",
        TextCell(),
        "How each cue in cue_order looked: its colour, word or picture, or ? for a missing cue.",
    ),
    Column("boxes", TextCell(), "The names in the response boxes, from left to right."),
    Column("response_name", TextCell(), "The name in the box that was chosen."),
    Column("response_key", TextCell(), "The key that was pressed. Empty with the mouse."),
    Column("onset_s", TextCell(), "Seconds from the start of the sitting to the onset."),
    Column("onset_utc", TextCell(), "The onset by the clock.", exported=False),
    Column("gap_ms", TextCell(), "The blank screen before the trial, as measured, in milliseconds."),
    Column("fixation_s", TextCell(), "Seconds from the start of the sitting to the fixation cross."),
    Column("response_s", TextCell(), "Seconds from the start of the sitting to the response."),
    Column(
        "cue_rects",
        TextCell(),
        "The left, top, width and height of each cue in cues_shown, in pixels from the window's top left corner.",
    ),
    PAUSED := Column(
        "paused",
        NumberCell(),
        "1 if Escape or a hidden window interrupted the trial, so that rt_ms is not comparable.",
    ),
    KIND := Column("kind", TextCell(), "What answered: person, pilot, autopilot or simulated (a model), or imported."),
    Column("sitting", TextCell(), "1 at first, and one more after each resume."),
    # This one must stay last. A line of a run's file is saved without it, and is ended once the feedback is shown.
    Column("feedback_s", TextCell(), "Seconds from the start of the sitting to the feedback."),
)

NAMES = tuple(column.name for column in COLUMNS if column is not HEIGHT and column.reserved is _always)
"""The headings that mean the same in every table. `design_headings` has the others."""
REQUIRED = tuple(column.name for column in COLUMNS if column.required)
MEASURES = tuple(column for column in COLUMNS if column.measure)

_FIRST_IN_AN_EXPORT = (
    *(PARTICIPANT, DESIGN, GROUP, KIND),  # who answered
    *(PHASE, BLOCK, TRIAL, ITEM, OFFERED, WATCHED, CORRECT),  # what they saw
    *(RESPONSE, RATED, RATING, RT_MS, CONFIDENCE, CONFIDENCE_RT_MS),  # what they did
)
"""An export's other columns follow these, in the order of `COLUMNS`."""


def design_headings(design: Design) -> list[str]:
    """List the headings that have a meaning only because of what this design holds, such as bars or ratings."""
    return [heading for column in COLUMNS if column.name not in NAMES for heading in column.headings(design)]


def run_columns(design: Design) -> list[str]:
    """List the headings of a run's file. They never vary, however the run ends."""
    headings = []
    for column in COLUMNS:
        if column.in_run_file:
            headings += column.headings(design)
    return headings


def codebook(columns: Iterable[str], designs: Iterable[Design]) -> dict[str, str]:
    """Describe those of a table's `columns` that may be exported, in an export's order.

    `designs` are those of the table. The heights of their bars come last.
    """
    designs = list(designs)
    descriptions = {}
    for column in (*_FIRST_IN_AN_EXPORT, *COLUMNS):
        if column.exported and column is not HEIGHT and any(map(column.reserved, designs)):
            descriptions[column.name] = column.description
    for design in designs:
        for heading in HEIGHT.headings(design):
            descriptions[heading] = HEIGHT.description.format(cue=heading.removeprefix(HEIGHT.name))
    present = set(columns)
    return {name: description for name, description in descriptions.items() if name in present}
