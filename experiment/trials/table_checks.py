"""Checking a whole trial table: its size, its designs and groups, and that each participant appears once."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NoReturn

import numpy as np
import pandas as pd

from ..design.catalogue import Designs, design_names, load_design, load_designs
from ..design.schema import Design
from ..errors import InputError, argument
from ..tables.cell_text import column_key
from ..tables.cells import FILE, located, parse, place, refuse
from ..tables.column_arrays import ColumnArrays
from ..tables.tabular import MAX_ROWS, ROW
from ..wording import count_of
from .columns import DESIGN, GROUP, NAMES, PARTICIPANT, REQUIRED, TRIAL
from .exclusion import normalised_id
from .rating_rows import with_a_number_for_each_rating
from .reading import CheckedTrials, read_sample
from .sample import DESIGNS

MAX_GROUPS = 50


def read_conditions(table: pd.DataFrame, designs: Designs = ()) -> list[CheckedTrials]:
    """Split a trial table by design and group, and read each part against its design.

    One of the `designs`, or one that the table remembers, takes the place of a built-in one of the same name.
    """
    cells = _cells_to_read(table)
    remembered = [_remembered_design(text) for text in table.attrs.get(DESIGNS, ())]
    cells, by_name = _read_identifiers(cells, [*remembered, *load_designs(designs)])

    ranks = np.array([pd.factorize(cells[name], sort=True)[0] for name in ("design", "group", "participant")])
    order = np.lexsort((cells["trial"], *ranks[::-1]))
    cells = cells.take(order)
    new_design, new_group, new_id = np.diff(ranks[:, order], prepend=-1) != 0
    starts_condition = new_design | new_group
    starts_session = starts_condition | new_id

    _check_participants_appear_once(cells.take(starts_session))
    cells = with_a_number_for_each_rating(cells, by_name.values())
    _check_trials_appear_once(cells, starts_session)

    conditions = []
    for start, end in pairwise([*np.flatnonzero(starts_condition), len(cells)]):
        design = by_name[cells["design"][start]]
        conditions.append(read_sample(cells.take(slice(start, end)), design, cells["group"][start]))
    return conditions


def notes_on(trials: pd.DataFrame) -> tuple[str, ...]:
    """Point out what looks like a slip in a table that can be read. The notes name no participant."""
    notes = []
    follows_gap = trials.groupby("participant")["trial"].diff() > 1
    with_gaps = trials.loc[follows_gap, "participant"].nunique()
    if with_gaps:
        notes.append(f"Trial numbers skip for {count_of(int(with_gaps), 'participant')}: rows may be missing.")
    if "group" not in trials:
        for name in trials.columns:
            if column_key(name) in ("condition", "cond") and _is_between_subjects(trials, name):
                notes.append(
                    f"The column {name} divides the participants, who are pooled. To compare them, name it group."
                )
    return tuple(notes)


def _cells_to_read(table: pd.DataFrame) -> ColumnArrays:
    """Give a table's headings their standard spelling. Refuse it if it lacks a column, or is empty or too long."""
    cells = ColumnArrays.of(table).respelt(NAMES)
    for name in REQUIRED:
        if name not in cells:
            raise InputError(f"The table has no column {name!r}. It needs: {', '.join(REQUIRED)}.")
    if not 0 < len(cells) <= MAX_ROWS:
        raise InputError(f"The data hold {len(cells):,} trials. There must be from 1 to {MAX_ROWS:,}.")
    return located(cells)


@lru_cache(maxsize=64)
def _remembered_design(text: str) -> Design:
    return Design.model_validate_json(text)


def _read_identifiers(cells: ColumnArrays, given: Iterable[Design]) -> tuple[ColumnArrays, dict[str, Design]]:
    """Read the columns that say whose trial a row is, and which. Also return the designs that they name."""
    design_of_row, designs = _read_designs(cells, given)
    cells = cells.assign(
        design=design_of_row,
        group=_read_groups(cells) if GROUP.name in cells else np.full(len(cells), "", object),
        participant=parse(cells, PARTICIPANT.name, PARTICIPANT.type.read_cell),
        trial=TRIAL.type.read_alone(cells, TRIAL.name),
    )
    return cells, designs


def _read_designs(cells: ColumnArrays, given: Iterable[Design]) -> tuple[np.ndarray, dict[str, Design]]:
    """Read each row's design as its name in standard spelling. Also return those designs, by name."""
    own = {design.name.casefold(): design for design in given}
    used: dict[str, Design] = {}

    def standard_name(cell: str) -> str:
        name = DESIGN.type.read_cell(cell).casefold()
        if name in own:
            design = own[name]
        elif name in design_names():
            design = load_design(cell)
        else:
            built_in = ", ".join(design_names())
            raise ValueError(f"{cell!r} is unknown. Use one of {built_in}, or give its file with {argument('designs')}")
        used[design.name] = design
        return design.name

    return parse(cells, DESIGN.name, standard_name), used


def _read_groups(cells: ColumnArrays) -> np.ndarray:
    """Read each row's group. Names that differ only in letter case are one group, spelt as it first is."""
    spellings: dict[str, str] = {}

    def first_spelling(cell: str) -> str:
        if len(spellings) > MAX_GROUPS:
            raise ValueError(f"has more than {MAX_GROUPS} values. It must hold only the between-subject group")
        return spellings.setdefault(cell.casefold(), cell)

    return parse(cells, GROUP.name, first_spelling)


def _check_participants_appear_once(first_rows: ColumnArrays) -> None:
    """Refuse a participant whose ID has two spellings, or who is in two designs or groups."""
    seen_in_row: dict[str, int] = {}
    for row, participant in enumerate(first_rows["participant"].tolist()):
        earlier_row = seen_in_row.setdefault(normalised_id(participant), row)
        if earlier_row != row:
            _refuse_second_appearance(first_rows, row, earlier_row)


def _check_trials_appear_once(cells: ColumnArrays, starts_session: np.ndarray) -> None:
    """Refuse a participant's trial that is there twice. The cells are sorted, so its twin is the row before."""
    is_repeat = (np.diff(cells["trial"], prepend=-1) == 0) & ~starts_session
    if not is_repeat.any():
        return
    row = int(is_repeat.argmax())
    if cells[FILE][row] != cells[FILE][row - 1]:
        _refuse_second_appearance(cells, row, row - 1)
    refuse(
        cells,
        row,
        f"trial {cells['trial'][row]} of participant {cells['participant'][row]!r} is a duplicate "
        f"of row {cells[ROW][row - 1]}. Trials count from 1 through the session, each once",
    )


def _refuse_second_appearance(cells: ColumnArrays, row: int, earlier_row: int) -> NoReturn:
    earlier = {name: cells[name][earlier_row] for name in ("design", "group", "participant")}
    condition = earlier["design"]
    if earlier["group"]:
        condition += f", group {earlier['group']},"
    refuse(
        cells,
        row,
        f"participant {cells['participant'][row]!r} appears twice, also as {earlier['participant']!r} of "
        f"{condition} in {place(cells, earlier_row)}. Each person must have one ID, one design and one group",
    )


def _is_between_subjects(trials: pd.DataFrame, column: str) -> bool:
    """Say whether a column varies within a design, but never within a participant."""
    most_in_a_design = max(trials.groupby("design")[column].nunique())
    most_in_a_participant = max(trials.groupby("participant")[column].nunique())
    return most_in_a_design > 1 and most_in_a_participant == 1
