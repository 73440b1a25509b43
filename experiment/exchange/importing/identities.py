"""Whose trial each row is, and which group each person is in."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...tables.cell_text import column_key
from ...tables.cells import FILE, filled, parse, place, refuse
from ...wording import count_of, first_few
from .codes import as_one_column, first_filled, is_among
from .import_log import ImportLog
from .mapping import ColumnMapping, ImportMapping
from .placeholders import BLANK, placeholders

USE_A_TEMPLATE = 'If IDs start again in each group, join the two under [columns], as in participant = "{group}-{id}"'
_PEOPLE_LISTED = 50


def fill_in_ids(columns: dict[str, np.ndarray], mapped: ColumnMapping) -> None:
    """Give an ID and a group that are stated only once, as on the row of a form, to all of that person's rows.

    `columns` are one file's, and are changed in place. In one person's file, the ID may be on any row. In a file of
    several people, each person's rows run from their ID to the next one.
    """
    id_columns = [name for name in mapped.participant if name in columns]
    group_columns = [name for name in mapped.group or ["group"] if name in columns]
    for name in (*id_columns, *group_columns):
        columns[name] = columns[name].copy()
    starts = _first_rows(columns, id_columns)
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        for names in (id_columns, group_columns):
            _repeat_the_only_value([columns[name][start:end] for name in names])


def read_participants(cells: pd.DataFrame, mapping: ImportMapping) -> np.ndarray:
    """Read each row's ID. Without a participant column, it is the name of the row's file."""
    if mapping.columns.participant:
        return parse(*as_one_column(cells, mapping.columns.participant), filled)
    return parse(cells, FILE, lambda file: Path(file).stem)


def with_groups(trials: pd.DataFrame, cells: pd.DataFrame, mapping: ImportMapping, log: ImportLog) -> pd.DataFrame:
    """Add each person's group, from the mapping's column or else from a column named group that divides the people."""
    if mapping.columns.group:
        groups = _stated(cells, mapping.columns.group)
        _check_one_group_each(trials, groups, USE_A_TEMPLATE)
        return _in_groups(trials, groups, log)
    if column := _default_column("group", cells, mapping):
        groups = _stated(cells, [column])
        ignore = 'put group = "" under [columns]'
        if _changes_seldom(trials, groups):
            _check_one_group_each(trials, groups, f"{USE_A_TEMPLATE}. To ignore the column, {ignore}")
        if _divides_people(trials, groups):
            log.remarks.append(f"The files' group column was read. To ignore it, {ignore}.")
            return _in_groups(trials, groups, log)
    column = _default_column("condition", cells, mapping)
    if column and _divides_people(trials, _stated(cells, [column])):
        log.remarks.append(
            'The column condition divides the people, who are pooled. To compare them, put group = "condition" '
            "under [columns]."
        )
    return trials


def _first_rows(columns: dict[str, np.ndarray], id_columns: list[str]) -> list[int]:
    """Find the row at which each person starts. There are none if several IDs are stated row by row."""
    ids = {cell for name in id_columns for cell in set(columns[name]) if cell.strip()}
    if len(ids) <= 1:
        return [0]
    is_stated = np.any([~is_among(columns[name], BLANK) for name in id_columns], axis=0)
    if (is_stated[1:] & is_stated[:-1]).any():
        return []
    for name in id_columns:
        columns[name][~is_stated] = ""  # R writes NA in the rows between
    starts = np.flatnonzero(is_stated).tolist()
    return [0] if len(starts) == 1 else starts


def _repeat_the_only_value(columns: list[np.ndarray]) -> None:
    """If the columns hold one value between them, fill the first with it."""
    values = {cell for column in columns for cell in set(column) if cell.strip()}
    if len(values) > 1:
        values = {value for value in values if value.strip().casefold() not in BLANK}
    if len(values) == 1:
        columns[0][:] = values.pop()


def _default_column(key: str, cells: pd.DataFrame, mapping: ImportMapping) -> str:
    """Find the column with this name, unless the mapping has another use for it than as a part of the ID."""
    if "group" in mapping.columns.model_fields_set:
        return ""
    parts_of_id = [name for template in mapping.columns.participant for name in placeholders(template)]
    for name in cells.columns:
        if column_key(name) == key and (name in parts_of_id or name not in mapping.named_columns):
            return name
    return ""


def _stated(cells: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Read the groups as they are stated, with NaN where a cell is blank."""
    values = first_filled(cells, names)
    return pd.Series(values, cells.index, object).mask(is_among(values, BLANK))


def _memberships(trials: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """List each pair of a person and a group once, whatever its letter case, under the index of its first row."""
    pairs = pd.DataFrame({"person": trials["participant"], "group": groups}).dropna().drop_duplicates()
    return pairs.assign(group=pairs["group"].map(str.casefold)).drop_duplicates()


def _divides_people(trials: pd.DataFrame, groups: pd.Series) -> bool:
    pairs = _memberships(trials, groups)
    return pairs["person"].is_unique and 1 < len(set(pairs["group"])) < len(pairs)


def _changes_seldom(trials: pd.DataFrame, groups: pd.Series) -> bool:
    """Tell whether a column could hold groups of people. A property of the stimuli changes from trial to trial."""
    stated = trials.loc[groups.notna(), ["participant", "phase"]].assign(group=groups.dropna())
    stretches = stated.loc[stated["group"] != stated.groupby(["participant", "phase"])["group"].shift()]
    spans_phases = stated.groupby("group")["phase"].nunique() == stated["phase"].nunique()
    return bool(spans_phases.all()) and not stretches.duplicated().any()


def _check_one_group_each(trials: pd.DataFrame, groups: pd.Series, advice: str) -> None:
    pairs = _memberships(trials, groups)
    again = pairs.loc[pairs["person"].duplicated(), "person"]
    if again.empty:
        return
    person = again.iloc[0]
    first, second = trials.index.get_indexer(pairs.index[pairs["person"] == person][:2])
    refuse(
        trials,
        second,
        f"participant {person!r} is in group {groups.iloc[second]} here, and in group {groups.iloc[first]} in "
        f"{place(trials, first)}. {advice}",
    )


def _in_groups(trials: pd.DataFrame, groups: pd.Series, log: ImportLog) -> pd.DataFrame:
    """Add the groups. People with none are left out, since they would be analysed as one more group.

    If only one group has a name, then a blank cell is how the files mark the other, and everyone is kept.
    """
    first_spellings: dict[str, str] = {}
    spelt = {group: first_spellings.setdefault(group.casefold(), group) for group in groups.dropna().unique()}
    groups = groups.map(spelt).groupby(trials["participant"]).transform("first")
    without = trials.loc[groups.isna(), "participant"].unique().tolist()
    if not without:
        return trials.assign(group=groups)
    if len(first_spellings) < 2:
        log.remarks.append(f"No group is stated for {first_few(without, _PEOPLE_LISTED)}.")
        return trials.assign(group=groups.astype(object).fillna(""))
    log.leave_out_rows(groups.isna().sum(), "the participant has no group")
    log.notes.append(f"The import left out {count_of(len(without), 'participant')} with no group.")
    log.remarks.append(f"No group is stated for {first_few(without, _PEOPLE_LISTED)}. To keep them, state one.")
    return trials.assign(group=groups).loc[groups.notna()]
