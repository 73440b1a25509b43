"""One stored copy of a run or of a table, and which of several copies holds everything."""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ...errors import InputError
from ...files import check_file
from ...tables.cells import FILE, filled, parse, whole, with_own_times
from ...tables.tabular import read_cells, respelt
from ...trials.columns import NAMES, REQUIRED
from .. import older_formats
from ..names import EXPORT_RECORD, EXPORT_TABLE
from .discovery import StoredFiles
from .records import Record
from .table_ids import stored_spellings
from .trial_file import is_finished, saved_trials

RESTORE = "Restore the file from a backup."


class TrialFacts(NamedTuple):
    """What two copies of a trial share, even after a spreadsheet has saved one of them.

    `sitting_started` tells apart two resumptions of one run that gave the same answers by chance.
    """

    id_in_table: str
    trial: int
    item: str
    response: str
    sitting_started: str


def table_cells(file: Path) -> pd.DataFrame:
    """Read a table of many people as cells of text."""
    cells = respelt(read_cells(file, REQUIRED), NAMES).assign(**{FILE: str(file)})
    if cells.empty:
        raise InputError(f"{file} has a header but no trials. Check that it is the right file.")
    return cells


@dataclass(eq=False)
class StoredCopy:
    """A record with its trials, which are read when they are first needed."""

    files: StoredFiles
    record: Record

    @cached_property
    def key(self) -> str:
        """What every copy shares, whatever has become of its name, its ID or its length."""
        if self.record.run:
            return self.record.run.key
        if self.record.table:
            return self.record.table.key
        return older_formats.table_key(self.cells)

    @cached_property
    def cells(self) -> pd.DataFrame:
        if self.record.run:
            return with_own_times(saved_trials(self.files.trials))
        if self.listed_people and not self.files.trials.exists():  # A merge may have been stopped after the record.
            return pd.DataFrame(columns=[*REQUIRED, FILE])
        return with_own_times(table_cells(self.files.trials))

    @property
    def listed_people(self) -> dict[str, int]:
        """Each ID that a table's record lists, with their number of trials."""
        return self.record.table.people if self.record.table else {}

    @cached_property
    def ids(self) -> pd.Series:
        """Whose each row of a table is, spelt as the record has it."""
        ids = pd.Series(parse(self.cells, "participant", filled), index=self.cells.index, dtype=object)
        spellings = stored_spellings(ids.unique(), self.listed_people)
        return ids.map(spellings).fillna(ids).astype(object) if spellings else ids

    @property
    def paths(self) -> tuple[Path, Path]:
        return self.files.trials, self.files.record

    @property
    def is_paired(self) -> bool:
        """Whether the trials are in the file that ibre wrote for this record, and not in a copy of it."""
        record = self.files.record
        own = record.parent / EXPORT_TABLE if record.name == EXPORT_RECORD else record
        return self.files.trials.with_suffix("") == own.with_suffix("")

    def trial_facts(self, erased: Collection[str] = ()) -> set[TrialFacts]:
        """Describe each trial, apart from those of anyone who is `erased` from a table."""
        if self.cells.empty:
            return set()
        numbers = parse(self.cells, "trial", whole).tolist()
        items = parse(self.cells, "item", str.casefold)
        responses = parse(self.cells, "response", str.casefold)
        nothing = [""] * len(numbers)
        if run := self.record.run:
            firsts = [sitting.first_trial for sitting in run.sittings]
            started = [run.sittings[bisect(firsts, number) - 1].started for number in numbers]
            return set(map(TrialFacts, nothing, numbers, items, responses, started))
        trials = map(TrialFacts, self.ids, numbers, items, responses, nothing)
        return {trial for trial in trials if trial.id_in_table not in erased}

    def check_whole(self, erased: Collection[str]) -> None:
        """Refuse a file that has lost rows since it was written. Those who are `erased` are meant to be gone."""
        if self.record.run:
            self._check_run_whole()
        elif self.listed_people:
            self.check_ids_are_listed(erased)
            self._check_people_whole(erased)
        else:
            self._check_older_table_whole()

    def check_ids_are_listed(self, erased: Collection[str]) -> None:
        for participant in self.ids.unique():
            if participant not in self.listed_people and participant not in erased:
                raise InputError(
                    f"{self.files.trials} holds the ID {participant!r}, which it was not written with. A spreadsheet "
                    f"may have changed it. {RESTORE} To correct an ID, use `ibre rename`."
                )

    def _check_run_whole(self) -> None:
        design = self.record.designs[0]
        if self.record.session.status == "complete" and not is_finished(design, self.cells):
            if not self.files.trials.exists():
                raise InputError(
                    f"{self.files.trials} is missing, though its run finished. If it was saved under another name or "
                    "as a workbook, save it as that CSV file again. Otherwise restore it from a backup."
                )
            planned = "more" if design.has_criterion else design.length
            raise InputError(
                f"{self.files.trials} holds {len(self.cells)} trials, but its run finished with {planned}. {RESTORE}"
            )

    def _check_people_whole(self, erased: Collection[str]) -> None:
        found = Counter(self.ids)
        for participant, written in self.listed_people.items():
            if participant not in erased and found[participant] != written:
                check_file(self.files.trials)
                raise self._lost_rows(f"{found[participant]:,} trials of {participant!r}", written)

    def _check_older_table_whole(self) -> None:
        record = self.record
        if record.table and len(self.cells) != record.table.rows:
            raise self._lost_rows(f"{len(self.cells):,} trials", record.table.rows)
        from_simulate = not record.table and record.kind == "simulated" and "seed" in record.about
        if from_simulate and not older_formats.simulation_is_whole(self.cells, record.designs):
            raise InputError(
                f"{self.files.trials} has been cut short: some simulated people or trials are missing. {RESTORE}"
            )

    def _lost_rows(self, held: str, written: int) -> InputError:
        return InputError(
            f"{self.files.trials} holds {held}, but was written with {written:,}. {RESTORE} To take someone out, use "
            "`ibre withdraw` or the exclusion rule."
        )


def fullest(copies: Sequence[StoredCopy], erased: Collection[str] = ()) -> StoredCopy:
    """Choose the copy that holds all that the others do, and refuse copies that disagree.

    Among equals, one that lies in its place in a data folder is chosen.
    """
    if len(copies) == 1:
        return copies[0]
    facts = {copy: copy.trial_facts(erased) for copy in copies}

    def merit(copy: StoredCopy) -> tuple:
        return len(facts[copy]), progress_of(copy.record), copy.files.in_data, copy.is_paired

    best = max(copies, key=merit)
    for copy in copies:
        if extra := facts[copy] - facts[best]:
            raise InputError(
                f"{best.files.trials} and {copy.files.trials} began as one, but differ from trial {min(extra).trial} "
                "on. One was edited, or both were resumed. Move the wrong one's files out of the study."
            )
    return best


def progress_of(record: Record) -> tuple:
    """Rank the records of one run. A record that was written later in the run ranks higher."""
    run = record.run
    if run is None:
        return ()
    answered = len(run.answers) + bool(run.colour_vision)
    last_event = run.online.last_event if run.online else ()
    has_ended = bool(run.sittings[-1].ended)
    return last_event, run.status == "complete", answered, run.consented, len(run.sittings), has_ended
