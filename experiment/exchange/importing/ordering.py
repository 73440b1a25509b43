"""Numbering each person's trials through their session."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...tables.cells import FILE, place, refuse
from ...tables.tabular import ROW

_ONE_ROW = "If a trial has several rows, keep one with [rows]"
_ONE_ID = "Give different people different IDs, or take one copy away"


def numbered(table: pd.DataFrame, phases: Sequence[str], restart: bool) -> pd.DataFrame:
    """The table with `trial` counted through the session, from its own numbers or else from the order of its rows."""
    keys = pd.DataFrame(
        {
            "person": pd.factorize(table["participant"])[0],
            "phase": pd.Index(phases).get_indexer(table["phase"].to_numpy()),
            "block": table.get("block", -1),
            "file": pd.factorize(table[FILE])[0],
        }
    )
    trial = _from_numbers(table, keys, restart) if "trial" in table else _from_rows(table, keys)
    blocks = {"block": keys["block"].astype(object).where(keys["block"] >= 0, "")} if "block" in table else {}
    return table.assign(trial=trial, **blocks)


def _from_rows(table: pd.DataFrame, keys: pd.DataFrame) -> pd.Series:
    """A person's files follow each other as their first trials do, by phase and block."""
    firsts = keys.drop_duplicates()
    _refuse_repeats(table, firsts, ["person", "phase", "block"], "trials")
    start = keys.groupby(["person", "file"])[["phase", "block"]].transform("first")
    ordered = keys.assign(**start).sort_values(["person", "phase", "block"], kind="stable")
    return ordered.groupby("person").cumcount() + 1


def _from_numbers(table: pd.DataFrame, keys: pd.DataFrame, restart: bool) -> np.ndarray:
    """Numbers that start again in each phase or block are carried on from the one before. Gaps stay gaps."""
    keys = keys.assign(trial=table["trial"])
    _refuse_repeats(table, keys, ["person", "phase", "block", "trial"], "trial {}")
    person = keys["person"].to_numpy()
    again = restart | np.isin(person, person[keys.duplicated(["person", "trial"])])
    keys["trial"] += np.isin(person, person[keys["trial"] == 0])
    stretches = keys.groupby(["person", "phase", "block"])
    ends = stretches.agg(first=("trial", "min"), last=("trial", "max"))
    before = ends.groupby(level="person")["last"].shift(fill_value=0)
    carried = before.where(ends["first"] <= before, 0).groupby(level="person").cumsum()
    return keys["trial"].to_numpy() + again * carried.to_numpy()[stretches.ngroup()]


def _refuse_repeats(table: pd.DataFrame, keys: pd.DataFrame, same: list[str], what: str) -> None:
    for row in keys.index[keys.duplicated(same)]:
        first = int((keys[same] == keys.loc[row, same]).all(axis=1).idxmax())
        trial = table.iloc[row]
        what = f"{trial['phase']} {what.format(trial.get('trial'))}"
        if trial[FILE] != table[FILE].iloc[first]:
            cause = f"participant {trial['participant']!r} appears twice, with {what} also in {place(table, first)}"
            refuse(table, row, f"{cause}. {_ONE_ID}. If the files hold different blocks, name the block column")
        blocks = "" if "block" in table else " If numbers start again in each block, name the block column."
        cause = f"{what} is a duplicate of row {table[ROW].iloc[first]}, for participant {trial['participant']!r}"
        refuse(table, row, f"{cause}.{blocks} {_ONE_ROW}")
