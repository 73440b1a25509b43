"""Another lab's rows as a trial table, in the design's names."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...design.schema import Design
from ...errors import InputError
from ...tables.cells import FILE, durations, filled, number, parse, whole
from ...tables.tabular import ROW
from .codes import BLANK, Reader, decode, entries, item_reader, name_reader, spelling
from .gathering import Account
from .mapping import Codes, Rules


def translate(cells: pd.DataFrame, rules: Rules, design: Design | None, account: Account) -> pd.DataFrame:
    """The trials among `cells`, in the rows' order. With no design yet, the mapping's names are taken as they are."""
    columns = rules.columns
    bare = is_bare(cells, rules)
    account.leave_out(bare.sum(), "there is no phase, item or response")
    cells = cells.loc[~bare]
    phases = [phase.name for phase in design.phases] if design else []
    phase = _named(cells, columns.phase, rules.phases, phases, "phases")
    for code, count in pd.Series(first_filled(cells, columns.phase)[phase == ""]).value_counts().items():
        account.leave_out(count, f"the phase is {code or 'empty'}")
    cells = cells.loc[phase != ""]
    if cells.empty:
        raise InputError("No row is a trial of any phase. Check the mapping's [columns] and [phases].")

    outcomes = design.outcomes if design else ()
    table = cells.loc[:, [FILE, ROW]].assign(
        participant=_participants(cells, columns.participant),
        phase=phase[phase != ""],
        item=_items(cells, rules, design.cues if design else ()),
        response=_named(cells, columns.response, rules.responses, outcomes, "responses", rules.missing),
    )
    if columns.correct:
        table["correct"] = _named(cells, columns.correct, rules.responses, outcomes, "responses", rules.missing)
    if columns.trial:
        table["trial"] = parse(*_one_column(cells, columns.trial), whole)
    if columns.rt:
        table["rt_ms"] = _times(cells, rules, account)
    if columns.confidence:
        ratings = pd.Series(first_filled(cells, columns.confidence), cells.index)
        table["confidence"] = ratings.mask(ratings.map(spelling).isin([*BLANK, *map(spelling, rules.missing)]), "")
    if columns.group or _divides(cells, table, rules, "group"):
        table["group"] = first_filled(cells, columns.group or ["group"])
    elif _divides(cells, table, rules, "condition"):
        account.notes.append(
            'The column condition divides the people, who are pooled. To compare them, put group = "condition" '
            "under [columns]."
        )
    if columns.block or _has_blocks(cells, table, rules):
        table["block"] = parse(*_one_column(cells, columns.block or ["block"]), _block)
    for key in ("group", "block"):
        if key in table and not getattr(columns, key):
            account.notes.append(f'The files\' {key} column was read. To ignore it, put {key} = "" under [columns].')
    if rules.watched_phases:
        watched = table["phase"].str.casefold().isin([name.casefold() for name in rules.watched_phases])
        table["watched"] = np.where(watched, "1", "")  # elsewhere the design says
        table["response_while_watching"] = table["response"].where(watched, "")
    for column, cue in rules.height_columns.items():
        table[f"height_{cue}"] = parse(cells, column, number)
    return table.reset_index(drop=True)


def is_bare(cells: pd.DataFrame, rules: Rules) -> np.ndarray:
    """Rows that say nothing of a trial, such as those of instructions."""
    telling = (*rules.columns.phase, *rules.columns.item, *rules.cue_columns, *rules.columns.response)
    return np.all([_among(cells[name].to_numpy(), BLANK) for name in telling], axis=0)


def first_filled(cells: pd.DataFrame, names: Sequence[str], missing: Sequence[str] = ()) -> np.ndarray:
    """Each row's first cell that says something, or failing that its first that is not empty."""
    values = cells[names[0]].to_numpy()
    for name in names[1:]:
        other = cells[name].to_numpy()
        blank = (*BLANK, "[]", *map(spelling, missing))
        values = np.where((values == "") | (_among(values, blank) & ~_among(other, blank)), other, values)
    return values


def _among(values: np.ndarray, spellings: Collection[str]) -> np.ndarray:
    codes, distinct = pd.factorize(values)
    return np.array([spelling(each) in spellings for each in distinct], bool)[codes]


def _one_column(cells: pd.DataFrame, names: Sequence[str], missing: Sequence[str] = ()) -> tuple[pd.DataFrame, str]:
    """The first filled cells as a column, under the name that a message should use."""
    label = " or ".join(names)
    values = pd.Series(first_filled(cells, names, missing), cells.index, object)
    return cells.loc[:, [FILE, ROW]].assign(**{label: values}), label


def _named(
    cells: pd.DataFrame,
    columns: Sequence[str],
    codes: Codes,
    names: Sequence[str],
    section: str,
    missing: Sequence[str] | None = None,
) -> np.ndarray:
    """Phases or outcomes, spelt as the design's `names` are."""
    spelt = {name.casefold(): name for name in names}

    def reader(own: dict[str, str]) -> Reader:
        return name_reader({code: spelt.get(name.casefold(), name) for code, name in own.items()}, section, missing)

    values = first_filled(cells, columns, missing or ())
    return decode(cells, values, " or ".join(columns), codes or _as_codes(names), reader)


def _as_codes(names: Iterable[str]) -> Codes:
    return {name: name for name in names}


def _participants(cells: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    return parse(*_one_column(cells, columns), filled) if columns else parse(cells, FILE, lambda file: Path(file).stem)


def _items(cells: pd.DataFrame, rules: Rules, cues: Sequence[str]) -> np.ndarray:
    codes = rules.cues or _as_codes(cues)
    parts = [decode(cells, cells[name].to_numpy(), name, codes, item_reader) for name in rules.columns.item]
    parts += [np.array(["", cue], object)[parse(cells, name, _flag)] for name, cue in rules.cue_columns.items()]
    items = parts[0]
    for part in parts[1:]:
        items = np.where((items != "") & (part != ""), items + "+" + part, items + part)
    return items


def _flag(cell: str) -> int:
    if spelling(cell) not in ("0", "1", "false", "true"):
        raise ValueError(f"{cell!r} is not 0 or 1")
    return int(spelling(cell) in ("1", "true"))


def _times(cells: pd.DataFrame, rules: Rules, account: Account) -> np.ndarray:
    table, label = _one_column(cells, rules.columns.rt, rules.missing)
    none = {*BLANK, *map(spelling, rules.missing)}
    codes, distinct = pd.factorize(table[label])
    lists = [entries(cell) for cell in distinct]
    if several := np.array([len(each) > 1 for each in lists])[codes].sum():
        account.notes.append(f"{several:,} trials list several times, as for a click beside a box. The last was taken.")
    last = np.array([each[-1] if each and spelling(each[-1]) not in none else "" for each in lists], object)
    return durations(table.assign(**{label: last[codes]}), label, str(rules.rt_unit))


def _block(cell: str) -> int:
    """-1 where none is logged."""
    return -1 if spelling(cell) in BLANK else whole(cell)


def _divides(cells: pd.DataFrame, table: pd.DataFrame, rules: Rules, name: str) -> bool:
    """Whether a column of which the mapping says nothing puts the people into groups."""
    if name not in cells or name in rules.named_columns:
        return False
    pairs = pd.DataFrame({"person": table["participant"], "group": cells[name]}).drop_duplicates()
    return pairs["person"].is_unique and 1 < len(set(pairs["group"])) < len(pairs) and all(pairs["group"])


def _has_blocks(cells: pd.DataFrame, table: pd.DataFrame, rules: Rules) -> bool:
    """Whether a column named block, of which the mapping says nothing, counts blocks within a phase."""
    if "block" not in cells or "block" in rules.named_columns:
        return False
    if not all(spelling(cell).isdecimal() for cell in cells["block"].unique()):
        return False
    return bool((cells["block"].groupby([table["participant"], table["phase"]]).nunique() > 1).any())
