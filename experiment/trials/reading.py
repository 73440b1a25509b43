"""One condition's cells, checked against its design and turned into a `Sample`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..design.schema import MAX_TRIALS, Design
from ..design.structure import structure_of
from ..tables.cells import FILE, durations, number, one_of, parse, refuse, whole
from ..tables.tabular import MAX_ROWS, ROW, respelt
from .sample import Sample, height_columns

_ABSENT = ("", "na", "n/a", "nan")


def read_sample(cells: pd.DataFrame, design: Design, group: str = "") -> tuple[pd.DataFrame, Sample]:
    """The table in standard spelling, and its arrays. `cells` are sorted by participant and trial."""
    cells = respelt(cells, height_columns(design))
    person, people = pd.factorize(cells["participant"])
    position = cells.groupby("participant").cumcount().to_numpy()
    shape = (len(people), int(position.max()) + 1)
    if shape[1] > MAX_TRIALS or shape[0] * shape[1] > 4 * MAX_ROWS:
        refuse(cells, position.argmax(), f"this participant has too many trials. The limit is {MAX_TRIALS:,}")

    def spread(values: np.ndarray, padding: float) -> np.ndarray:
        padded = np.full((*shape, *values.shape[1:]), padding, values.dtype)
        padded[person, position] = values
        return padded

    structure = structure_of(design)
    slots, feedback = _slots(cells, design, person, position)
    offered, watched = _offered(cells, design, slots), _watched(cells, structure.watched[slots])
    responses = np.where(watched, -1, parse(cells, "response", one_of(design.outcomes, empty=-1)))
    for column, outcomes in (("response", responses), ("correct", feedback)):
        for row in np.flatnonzero((outcomes >= 0) & ~offered[np.arange(len(cells)), outcomes]):
            refuse(
                cells,
                row,
                f"{column} is {design.outcomes[outcomes[row]]}, which is not offered on this trial of {design.name}. "
                "If it was, list the outcomes on offer in a column named offered",
            )
    facts = {"feedback": (feedback, -1), "offered": (offered, True), "watched": (watched, False)}
    logged = {name: spread(*fact) for name, fact in facts.items() if (fact[0] != getattr(structure, name)[slots]).any()}
    heights = _heights(cells, design, slots)
    times = durations(cells, "rt_ms") if "rt_ms" in cells else None
    ratings = parse(cells, "confidence", _signed).astype(float) if "confidence" in cells else None
    paused = parse(cells, "paused", number) > 0 if "paused" in cells else False
    sample = Sample(
        design,
        np.array(people, dtype=object),
        spread(slots, -1),
        None if heights is None else spread(heights, 0),
        spread(responses, -1),
        None if times is None else spread(np.where(paused, np.nan, times), np.nan),
        None if ratings is None or np.isnan(ratings).all() else spread(ratings, np.nan),
        group,
        logged,
    )
    table = sample.table().set_axis(cells.index).assign(trial=cells["trial"])
    if "block" in cells:
        counted, phases = table["block"].to_numpy(), structure.phase[slots]
        table["block"] = blocks = _blocks(cells, counted, (np.diff(phases, prepend=-1) != 0) | (position == 0))
        blocks = blocks + 1 - pd.Series(blocks).groupby([person, phases]).transform("min").to_numpy()
        sample = sample if (blocks == counted).all() else replace(sample, logged=logged | {"blocks": spread(blocks, 0)})
    table = table.assign(
        **{name: each for name, each in (("rt_ms", times), ("confidence", ratings)) if each is not None}
    )
    others = [name for name in cells if name not in table and name not in (FILE, ROW, "group", "offered", "watched")]
    plain = {name: object for name in others if cells[name].dtype == "category"}
    return pd.concat([table, cells.loc[:, others].astype(plain)], axis=1), sample


def _slots(
    cells: pd.DataFrame, design: Design, person: np.ndarray, position: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's slot, and the feedback that came."""
    structure = structure_of(design)
    items = sorted(set(structure.items))

    def find_item(cell: str) -> int:
        try:
            return items.index(design.spell(cell))
        except ValueError:
            raise ValueError(f"{cell!r} is not an item of {design.name}, such as {items[-1]}") from None

    phase = parse(cells, "phase", one_of(each.name for each in design.phases))
    item = parse(cells, "item", find_item)
    logged = parse(cells, "correct", one_of(design.outcomes, -1)) if "correct" in cells else np.full(len(cells), -1)
    places = (structure.phase[:-1], [items.index(each) for each in structure.items])
    exact = np.full((len(design.phases), len(items), len(design.outcomes) + 1), -1)
    exact[(*places, structure.feedback[:-1])] = range(len(structure.items))
    variants, slots = (exact >= 0).sum(axis=2)[phase, item], exact[phase, item, logged]
    for row in np.flatnonzero(variants == 0):
        refuse(
            cells, row, f"{design.name} has no item {items[item[row]]} in its {design.phases[phase[row]].name} phase"
        )
    for row in np.flatnonzero((np.diff(phase, prepend=0) < 0) & (position > 0)):
        refuse(cells, row, "this trial's phase comes before the last trial's. Trials count from 1 through the session")
    unmatched = slots < 0
    slots = np.where(unmatched, exact.max(axis=2)[phase, item], slots)
    # Labs often log the right answer of a test trial that gave no feedback.
    for row in np.flatnonzero(unmatched & (logged >= 0) & (logged != structure.best[slots])):
        refuse(cells, row, f"correct is {design.outcomes[logged[row]]}, which is not what {design.name} teaches here")
    for row in np.flatnonzero(unmatched & (variants > 1)):
        refuse(cells, row, f"{items[item[row]]} can end in several outcomes, so the column correct must say which came")
    # An empty cell means that no feedback came only where that person's other trials of the phase name theirs.
    session = person * len(design.phases) + phase
    withheld = (logged < 0) & (np.bincount(session, logged >= 0)[session] > 0)
    return slots, np.where(withheld, -1, structure.feedback[slots])


def _offered(cells: pd.DataFrame, design: Design, slots: np.ndarray) -> np.ndarray:
    planned = structure_of(design).offered[slots]
    if "offered" not in cells:
        return planned
    outcome, bits = one_of(design.outcomes), 2 ** np.arange(len(design.outcomes))
    spelt = {"+".join(names): names for names in map(design.offered, design.phases)}  # a name may hold a +

    def read(cell: str) -> int:
        if cell.casefold() in _ABSENT:
            return 0
        return sum({int(bits[outcome(name.strip())]) for name in spelt.get(cell) or cell.split("+")})

    menus = parse(cells, "offered", read)[:, None]
    return np.where(menus > 0, menus & bits > 0, planned)


def _watched(cells: pd.DataFrame, planned: np.ndarray) -> np.ndarray:
    if "watched" not in cells:
        return planned
    codes = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1} | dict.fromkeys(_ABSENT, -1)

    def read(cell: str) -> int:
        if cell.casefold() not in codes:
            raise ValueError(f"{cell!r} is not 0 or 1")
        return codes[cell.casefold()]

    logged = parse(cells, "watched", read)
    return np.where(logged < 0, planned, logged > 0)


def _blocks(cells: pd.DataFrame, counted: np.ndarray, first: np.ndarray) -> np.ndarray:
    """As logged. Where one person's phase logs none, they are `counted`. `first` marks each such stretch's start."""
    logged = parse(cells, "block", lambda cell: -1 if cell.casefold() in _ABSENT else whole(cell))
    stretch = first.cumsum()
    numbered = np.bincount(stretch, logged >= 0)[stretch] > 0
    for row in np.flatnonzero(numbered & (logged < 0)):
        refuse(cells, row, "block is empty, though other trials of this phase have one")
    for row in np.flatnonzero((np.diff(logged, prepend=0) < 0) & ~first):
        refuse(cells, row, "this trial's block comes before the last trial's. Trials count from 1 through the session")
    return np.where(numbered, logged, counted)


def _signed(cell: str) -> float:
    return -number(cell[1:]) if cell[:1] in ("-", "−") else number(cell)


def _heights(cells: pd.DataFrame, design: Design, slots: np.ndarray) -> np.ndarray | None:
    """Logged heights, filled in where the design fixes them. None if the table logs no heights but needs them."""
    columns = height_columns(design)
    if not columns:
        return None
    heights = structure_of(design).fixed_heights[slots]
    if np.isnan(heights).any() and not any(name in cells for name in columns):
        return None
    for cue, name in enumerate(columns):
        if name in cells:
            logged = parse(cells, name, number)
            heights[:, cue] = np.where(np.isnan(logged), heights[:, cue], logged)
        for row in np.flatnonzero(np.isnan(heights[:, cue])):
            refuse(cells, row, f"{name} is missing, and {design.name} does not fix it. Restore the height in mm")
    return heights
