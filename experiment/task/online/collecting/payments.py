"""The list of who is to be paid. Apart from the journals, it is the only file that holds recruitment IDs."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ....errors import InputError
from ....files import write_whole
from ....study.new_folders import check_outside_data
from ....tables.tabular import csv_text
from .collector import CollectedRun

COLUMNS = ("recruitment_id", "participant", "outcome", "started", "runs", "notes")
OUTCOMES = {"complete": "completed", "stopped": "unfinished", "declined": "declined"}
"""The word for each status of a run, with the one that earns most first."""
_START_BYTES = 40


def payments_table(runs: Iterable[CollectedRun]) -> pd.DataFrame:
    """List each person once, by their run that went furthest. Pilots are left out."""
    by_person: defaultdict[str, list[CollectedRun]] = defaultdict(list)
    for run in runs:
        if run.record.kind == "person":
            by_person[run.recruitment_id.lower()].append(run)
    rows = [_row_for(own) for own in by_person.values()]
    rows.sort(key=lambda row: (list(OUTCOMES.values()).index(row["outcome"]), row["started"]))
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _row_for(own: list[CollectedRun]) -> dict:
    best = min(own, key=lambda run: (list(OUTCOMES).index(run.record.session.status), run.record.session.started))
    run = best.record.session
    assert run.online is not None
    notes = list(run.online.flags)
    if best.change == "withdrawn":
        notes.append("withdrew")
    return {
        "recruitment_id": best.recruitment_id,
        "participant": run.participant,
        "outcome": OUTCOMES[run.status],
        "started": run.started,
        "runs": len(own),
        "notes": "; ".join(notes),
    }


def check_payments_file(path: Path) -> None:
    """Refuse a place among the data, and any file but an earlier list."""
    check_outside_data(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the payments, such as payments.csv.")
    if path.exists():
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
        if start and COLUMNS[0].encode() not in start:
            raise InputError(f"{path} is not a list of payments, and would be overwritten. Choose another name.")
    if path.suffix.lower() != ".csv":
        raise InputError(f"The list of payments is a CSV file. Name it {path.stem}.csv.")


def write_payments(path: Path, table: pd.DataFrame) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, csv_text(table).encode("utf-8-sig"))
