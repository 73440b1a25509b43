"""Numbering each person's trials through their session, without ever reordering them on a guess."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...tables.cells import FILE, place, refuse
from ...tables.tabular import ROW
from .identities import USE_A_TEMPLATE
from .import_log import ImportLog
from .translating import NO_BLOCK

_STRETCH = ["person", "phase", "block"]
"""The keys that the trials of one block of one person share."""
_MOSTLY = 0.9
"""The share of rows in order from which a file counts as unsorted. In a shuffled file it is about a half."""


def numbered(trials: pd.DataFrame, phases: Sequence[str], restart: bool, log: ImportLog) -> pd.DataFrame:
    """Count `trial` through each session, from the files' own numbers or else from the order of their rows.

    `phases` are in the design's order. `restart` says that numbers start again in each phase.
    """
    trials = trials.reset_index(drop=True)
    phase_codes, phase_names = pd.factorize(trials["phase"])
    phase_order = pd.Index([name.casefold() for name in phases]).get_indexer([name.casefold() for name in phase_names])
    keys = pd.DataFrame(
        {
            "person": pd.factorize(trials["participant"])[0],
            "phase": phase_order[phase_codes],
            "block": trials.get("block", NO_BLOCK),
            "file": pd.factorize(trials[FILE])[0],
        }
    )
    if "trial" in trials:
        keys = keys.assign(trial=trials["trial"])
        trials["trial"] = _from_numbers_of_showings(trials, keys, restart, log)
    else:
        trials["trial"] = _from_rows(trials, keys)
    if "block" in trials:
        trials["block"] = keys["block"].astype(object).where(keys["block"] != NO_BLOCK, "")
    return trials


def rows_follow_numbers(trials: pd.DataFrame) -> bool:
    """Tell whether the rows stand in the order in which the trials came, as far as their numbers show.

    They do not if a table was sorted by another column, such as the item. The order of its rows then means nothing.
    """
    return "trial" not in trials or _share_in_order(trials) >= _MOSTLY


def _share_in_order(trials: pd.DataFrame) -> float:
    """Return the share of rows whose trial number is above that of the row before, in the same block and file."""
    stretch = [key for key in ("participant", FILE, "phase", "block") if key in trials]
    steps = trials.groupby(stretch)["trial"].diff().dropna().to_numpy()
    if "rated" in trials:
        steps = steps[steps != 0]  # ratings of several outcomes may share a number
    return float(np.mean(steps > 0)) if len(steps) else 1.0


def _from_rows(trials: pd.DataFrame, keys: pd.DataFrame) -> pd.Series:
    """Keep the order within each file. A person's files follow each other as their first phases and blocks do."""
    _refuse_repeats(trials, keys.drop_duplicates(), _STRETCH)
    _refuse_going_back(trials, keys)
    _refuse_returning_ids(trials, keys)
    file_starts = keys.groupby(["person", "file"])[["phase", "block"]].transform("first")
    ordered = keys.assign(**file_starts).sort_values(_STRETCH, kind="stable")
    return ordered.groupby("person").cumcount() + 1


def _from_numbers_of_showings(trials: pd.DataFrame, keys: pd.DataFrame, restart: bool, log: ImportLog) -> np.ndarray:
    """Let ratings of different outcomes share a trial's number. Reading the table later gives each its own."""
    if "rated" not in trials:
        return _from_numbers(trials, keys, restart, log)
    same_trial = [*_STRETCH, "trial"]
    _refuse_repeats(trials, keys.assign(rated=trials["rated"]), [*same_trial, "rated"])
    showing = keys.groupby(same_trial, sort=False).ngroup().to_numpy()
    is_first = ~keys.duplicated(same_trial)
    first_trials = trials.loc[is_first].reset_index(drop=True)
    return _from_numbers(first_trials, keys.loc[is_first].reset_index(drop=True), restart, log)[showing]


def _from_numbers(trials: pd.DataFrame, keys: pd.DataFrame, restart: bool, log: ImportLog) -> np.ndarray:
    """Carry on numbers that start again in each phase or block from the one before. Gaps stay gaps."""
    _refuse_repeats(trials, keys, [*_STRETCH, "trial"])
    person = keys["person"].to_numpy()
    restarts = restart | np.isin(person, person[keys.duplicated(["person", "trial"])])
    in_order = _share_in_order(trials)
    if in_order >= _MOSTLY:
        # Numbers that restart do not say which phase or block came first, so the rows must agree with the design.
        _refuse_going_back(trials, keys.loc[restarts])
    if in_order < 1:
        log.remarks.append("Some rows are not in the order of their trial numbers. The numbers were followed.")
    counts_from_zero = np.isin(person, person[keys["trial"] == 0])
    phase_counts_from_one = restarts & (keys.groupby(["person", "phase"])["trial"].transform("min") == 1)
    keys["trial"] += counts_from_zero & ~phase_counts_from_one
    stretches = keys.groupby(_STRETCH)
    ends = stretches.agg(first=("trial", "min"), last=("trial", "max"))
    last_before = ends.groupby(level="person")["last"].shift(fill_value=0)
    offsets = last_before.where(ends["first"] <= last_before, 0).groupby(level="person").cumsum()
    return keys["trial"].to_numpy() + np.where(restarts, offsets.to_numpy()[stretches.ngroup()], 0)


def _refuse_going_back(trials: pd.DataFrame, keys: pd.DataFrame) -> None:
    """Refuse a row that belongs to an earlier phase or block than that person's row before it in the same file."""
    previous = keys.groupby(["person", "file"])[["phase", "block"]].shift()
    earlier_phase = keys["phase"] < previous["phase"]
    earlier_block = (keys["phase"] == previous["phase"]) & (keys["block"] < previous["block"])
    earlier_block &= keys["block"] != NO_BLOCK
    going_back = keys.index.to_numpy()[earlier_phase | earlier_block]
    if not len(going_back):
        return
    row = going_back[0]
    trial = trials.iloc[row]
    if earlier_phase.loc[row]:
        cause = (
            f"participant {trial['participant']!r} has a {trial['phase']} trial after a later phase, and ibre does not "
            "reorder trials. If phases alternate, give each stretch its own phase, in the design and with a template "
            'such as phase = "{phase}{block}"'
        )
    else:
        cause = (
            f"participant {trial['participant']!r} has block {trial['block']} after a later block, and ibre does not "
            'reorder trials. If that column does not count the blocks as they came, put block = "" under [columns]'
        )
    refuse(trials, row, f"{cause}. If the rows were sorted, restore their order. {USE_A_TEMPLATE}")


def _refuse_returning_ids(trials: pd.DataFrame, keys: pd.DataFrame) -> None:
    """Refuse an ID that has two separate runs of rows in one phase and block, as two people with one ID would.

    Single rows do not count, since a table that is sorted by trial has the people take turns.
    """
    starts_run = (keys != keys.shift()).any(axis=1)
    run_goes_on = ~starts_run.shift(-1, fill_value=True)
    runs = keys.loc[starts_run & run_goes_on]
    again = runs.index[runs.duplicated()]
    if len(again):
        trial = trials.iloc[again[0]]
        refuse(
            trials,
            again[0],
            f"participant {trial['participant']!r} comes back with more {trial['phase']} trials, after other people's "
            f"rows. {USE_A_TEMPLATE}. If this is the same person, name the trial or block column",
        )


def _refuse_repeats(trials: pd.DataFrame, keys: pd.DataFrame, same: list[str]) -> None:
    """Refuse the first row of `keys` that repeats an earlier one in the columns `same`."""
    repeats = keys.index[keys.duplicated(same)]
    if repeats.empty:
        return
    row = repeats[0]
    first = int((keys[same] == keys.loc[row, same]).all(axis=1).idxmax())
    trial = trials.iloc[row]
    what = f"{trial['phase']} trial {trial['trial']}" if "trial" in same else f"{trial['phase']} trials"
    if trial[FILE] != trials[FILE].iloc[first]:
        refuse(
            trials,
            row,
            f"participant {trial['participant']!r} appears twice, with {what} also in {place(trials, first)}. Take "
            "one copy away, or give different people different IDs: the mapping's path can take them from the files' "
            "paths. If the files hold different blocks, name the block column",
        )
    cause = f"{what} is a duplicate of row {trials[ROW].iloc[first]}, for participant {trial['participant']!r}."
    if "block" not in trials:
        cause += " If numbers start again in each block, name the block column."
    refuse(trials, row, f"{cause} If a trial has several rows, keep one with [rows]. {USE_A_TEMPLATE}")
