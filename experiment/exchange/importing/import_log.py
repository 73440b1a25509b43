"""The record of what an import did with each file and row, so that nothing is dropped without a word."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np


@dataclass
class ImportLog:
    """What became of the files and their rows.

    Attributes
    ----------
    tables : how many files or DataFrames were read
    files_left_out : the reason for each file that was not read
    empty_files : the files that were read and held no trials
    rows_left_out : how many rows are not trials, by reason
    remarks : sentences for the person who imports. They may name people, so they are not stored.
    notes : sentences that stay with the study and may be exported. They name nobody.
    """

    tables: int = 0
    files_left_out: dict[str, str] = field(default_factory=dict)
    empty_files: list[str] = field(default_factory=list)
    rows_left_out: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def leave_out_rows(self, count: int | np.integer, reason: str) -> None:
        """Count rows that are not imported. `reason` follows the word "where"."""
        if count:
            self.rows_left_out[reason] += int(count)
