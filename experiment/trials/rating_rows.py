"""Rows for a phase that asks for a rating of each outcome.

Each rating is a row of the trial table, with its own trial number. So one showing of an item takes several rows,
which differ in `rated`. Its feedback comes after the last rating, and stands in that row alone, so that a model
learns from it once.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..design.schema import Design
from ..design.seeds import stream
from ..tables.cells import FILE
from ..tables.column_arrays import ColumnArrays
from .columns import CORRECT, RATED
from .sample import Sample


def with_rating_rows(sample: Sample, seed: int) -> Sample:
    """Give a row to each rating of a sample that was just drawn, in which each showing has one row.

    Each participant rates the outcomes in a random order of their own, which stays the same throughout.
    """
    design = sample.design
    orders = np.tile(np.arange(len(design.outcomes)), (len(sample), 1))
    orders = stream(seed, "rating order").permuted(orders, axis=1)

    rated = []
    rows_by_showing = []
    for phase in design.phases:
        showings = phase.blocks * phase.block_size
        rows_by_showing += [design.rows_per_showing(phase)] * showings
        if phase.rate:
            is_asked = np.isin(design.outcomes, design.rated(phase))
            rated.append(np.tile(orders[is_asked[orders]].reshape(len(sample), -1), showings))
        else:
            rated.append(np.full((len(sample), showings), RATED.type.none))

    slots = sample.slots.repeat(rows_by_showing, axis=1)
    logged = {}
    is_last = np.zeros(slots.shape[1], bool)
    is_last[np.cumsum(rows_by_showing) - 1] = True
    feedback = sample.structure.feedback[slots]
    if (feedback[:, ~is_last] >= 0).any():
        logged[CORRECT.array] = np.where(is_last, feedback, CORRECT.type.none)
    return replace(
        sample,
        slots=slots,
        heights=None if sample.heights is None else sample.heights.repeat(rows_by_showing, axis=1),
        responses=sample.responses.repeat(rows_by_showing, axis=1),
        rated=np.hstack(rated),
        rating=np.full(slots.shape, np.nan),
        logged=logged,
    )


def with_a_number_for_each_rating(cells: ColumnArrays, designs: Iterable[Design]) -> ColumnArrays:
    """Give each rating a trial number of its own, where a table gave one number to the ratings of a showing.

    The cells are sorted by participant and trial. Later numbers move up to make room.
    """
    with_several = [design.name for design in designs if design.rates_several_outcomes]
    if not with_several:
        return cells
    with_rated = cells.respelt([RATED.name])
    if RATED.name not in with_rated:
        return cells
    same_trial = ["participant", FILE, "trial", "phase", "item"]
    rows = pd.DataFrame({name: with_rated[name] for name in (*same_trial, "design", RATED.name)})
    is_further_rating = rows.duplicated(same_trial) & ~rows.duplicated([*same_trial, RATED.name])
    is_further_rating &= rows["design"].isin(with_several)
    further_so_far = is_further_rating.groupby(rows["participant"]).cumsum().to_numpy()
    return cells.assign(trial=cells["trial"] + further_so_far)


def ends_showing(continues_session: np.ndarray, items: np.ndarray, rated: np.ndarray) -> np.ndarray:
    """Say for each row of a table whether it is the last of its showing.

    The next row belongs to the same showing if it rates the same item, for an outcome that has not yet been rated.
    `continues_session` is false on each participant's first row. `items` numbers each phase's items apart.
    """
    is_alike = continues_session[1:] & (np.diff(items) == 0)
    could_continue = is_alike & (rated[:-1] >= 0) & (np.diff(rated) != 0)
    is_last = np.ones(len(rated), bool)
    outcomes = rated.tolist()
    so_far: set[int] = set()
    for row in np.flatnonzero(could_continue).tolist():
        if is_last[row - 1]:
            so_far = set()
        so_far.add(outcomes[row])
        is_last[row] = outcomes[row + 1] in so_far
    return is_last
