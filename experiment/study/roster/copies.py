"""One stored copy of a run or table, and which of several copies holds everything."""

import hashlib
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...tables.cells import FILE, filled, parse, whole, with_own_times
from ...tables.tabular import clean, read_cells, respelt
from ...trials.columns import NAMES, REQUIRED
from ..runs.discovery import Pair
from ..runs.log import is_finished, saved_trials
from ..runs.records import Record, run_key


def table_cells(file: Path) -> pd.DataFrame:
    cells = respelt(read_cells(file, REQUIRED), NAMES).assign(**{FILE: str(file)})
    if cells.empty:
        raise InputError(f"{file} has a header but no trials. Check that it is the right file.")
    return cells


@dataclass(eq=False)
class Copy:
    """A record with its trials, which are read when they are first needed."""

    pair: Pair
    record: Record

    @cached_property
    def key(self) -> str:
        """The same for every copy, whatever has become of its name, its ID or its length."""
        if self.record.run:
            return run_key(self.record.run)
        if self.record.table:
            return self.record.table.key
        return _content_key(self.cells)

    @cached_property
    def cells(self) -> pd.DataFrame:
        if self.record.run:
            return with_own_times(respelt(saved_trials(self.pair.path, self.record), NAMES))
        return with_own_times(table_cells(self.pair.file))

    @cached_property
    def ids(self) -> pd.Series:
        """Whose each row of a table is."""
        return pd.Series(parse(self.cells, "participant", filled), index=self.cells.index, dtype=object)

    def facts(self, without: Collection[str] = ()) -> set[tuple]:
        """Each trial, in a form that saving the file again leaves alone."""
        cells = self.cells
        if cells.empty:
            return set()
        run, numbers = self.record.run, parse(cells, "trial", whole).tolist()
        people = [""] * len(cells) if run else self.ids
        texts: list[Iterable[str]] = [parse(cells, name, str.casefold) for name in ("item", "response")]
        if run:  # two resumptions may give the same answers by chance, but never begin at the same moment
            firsts = [sitting.first_trial for sitting in run.sittings]
            texts.append([run.sittings[bisect(firsts, number) - 1].started for number in numbers])
        trials = zip(people, numbers, *texts, strict=True)
        return {trial for trial in trials if trial[0] not in without}

    def check_whole(self) -> None:
        """Refuse a file that has lost rows since it was written."""
        record, file, rows = self.record, self.pair.file, len(self.cells)
        advice = "Restore the file from a backup."
        if record.run:
            if record.run.status == "complete" and not is_finished(record, self.cells):
                design = record.designs[0]
                planned = "more" if design.has_criterion else design.length
                raise InputError(f"{file} holds {rows} trials, but its run finished with {planned}. {advice}")
        elif record.table and rows != record.table.rows:
            raise InputError(
                f"{file} holds {rows:,} trials, but was written with {record.table.rows:,}. {advice} To take someone "
                "out, use `ibre withdraw` or the exclusion rule."
            )
        elif not record.table and record.kind == "simulated" and "seed" in record.about and not self._is_even():
            raise InputError(f"{file} has been cut short: some simulated people or trials are missing. {advice}")

    def _is_even(self) -> bool:
        """Format 1 kept no count, but it simulated as many people in each design, all with every trial."""
        rows = Counter(parse(self.cells, "design", str.casefold))
        people = {rows[design.name.casefold()] / design.length for design in self.record.designs}
        return len(people) == 1 and float(people.pop()).is_integer()


def fullest(copies: Sequence[Copy], erased: Collection[str]) -> Copy:
    """The copy that holds all that the others do. Of equal ones, one that is in its place."""
    if len(copies) == 1:
        return copies[0]
    facts = {copy: copy.facts(erased) for copy in copies}
    best = max(copies, key=lambda copy: (len(facts[copy]), _progress(copy.record), copy.pair.placed))
    for copy in copies:
        if extra := facts[copy] - facts[best]:
            raise InputError(
                f"{best.pair.file} and {copy.pair.file} began as one, but differ from trial {min(extra)[1]} on. "
                "One was edited, or both were resumed. Move the wrong one's files out of the study."
            )
    return best


def _content_key(cells: pd.DataFrame) -> str:
    """For a table of format 1, in any order and letter case. Stored changes hold such keys, so this cannot change."""
    digest, columns = hashlib.sha256(), [parse(cells, "trial", whole)]
    for name in ("participant", "item", "response"):
        codes, distinct = pd.factorize(cells[name])
        texts, ranks = np.unique([clean(cell).casefold() for cell in distinct], return_inverse=True)
        digest.update("\n".join(texts).encode())
        columns.append(ranks[codes])
    digest.update(np.array(columns, "<i8")[:, np.lexsort(columns)].tobytes())
    return digest.hexdigest()[:16]


def _progress(record: Record) -> tuple:
    run = record.run
    if run is None:
        return ()
    answered = len(run.answers) + bool(run.colour_vision)
    return run.status == "complete", answered, run.consented, len(run.sittings), bool(run.sittings[-1].ended)
