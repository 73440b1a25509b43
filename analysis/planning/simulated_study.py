"""A study folder of simulated participants, on which to rehearse an analysis."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from ...experiment import Design, InputError, check_participants, load_designs
from ...experiment.files import MAX_BYTES
from ...experiment.study.folder import new_study
from ...experiment.study.runs.records import Record, software, write_table
from ...experiment.tables.tabular import MAX_ROWS, csv_text
from ...experiment.trials.dataset import WHOSE_PARAMETERS
from ...experiment.trials.sample import sample_columns
from ...experiment.validation import FORMAT
from ...models.core.simulated_table import how_simulated, simulate_parts
from ...models.core.simulation import SimulatedPeople

KIND = "simulated"
PROBE_PARTICIPANTS = 20
"""This many participants are simulated first, to see how long a row is."""
EXTRA_ID_DIGITS = 5
"""A large study's IDs may be this much longer than theirs."""


def simulate_study(
    out: Path,
    designs: Sequence[str | Path | Design],
    people: SimulatedPeople,
    participants: int,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Write a new study with `participants` in each design. `progress` is told how many are done, and of how many."""
    loaded = load_designs(designs)
    check_participants(participants)
    _check_size(loaded, people, participants, seed)

    def parts_with_progress() -> Iterator[pd.DataFrame]:
        done = 0
        for part in _table_parts(loaded, people, participants, seed):
            yield part
            done += len(part["participant"].unique())
            progress(done, participants * len(loaded))

    record = _record(loaded, people, seed)
    with new_study(out, designs, seed) as study:
        write_table(study / "data" / "simulated.csv", record, parts_with_progress(), _columns(loaded, people))


def _record(designs: Sequence[Design], people: SimulatedPeople, seed: int) -> Record:
    about = {"model": people.model.label, "encoding": vars(people.model.encoding), "seed": seed}
    about[WHOSE_PARAMETERS] = how_simulated(people, designs)
    about |= {name: value for name, value in people.settings().items() if name != "model"}
    about["software"] = software()
    return Record(format=FORMAT, kind=KIND, about=about, designs=tuple(designs))


def _columns(designs: Sequence[Design], people: SimulatedPeople) -> list[str]:
    columns = [*sample_columns(designs), *(f"param_{name}" for name in people.varying_names())]
    columns.insert(columns.index("phase"), "kind")
    return columns


def _table_parts(
    designs: Sequence[Design], people: SimulatedPeople, participants: int, seed: int
) -> Iterator[pd.DataFrame]:
    columns = _columns(designs, people)
    for part in simulate_parts(designs, people, participants, seed):
        yield part.assign(kind=KIND).reindex(columns=columns)


def _check_size(designs: Sequence[Design], people: SimulatedPeople, participants: int, seed: int) -> None:
    """Refuse a study that would have too many rows or bytes to be read back."""
    trials = sum(design.length for design in designs)  # for one participant in each design
    most = (MAX_ROWS - 1) // trials
    if participants > PROBE_PARTICIPANTS:
        probe = list(_table_parts(designs, people, PROBE_PARTICIPANTS, seed))
        probe_bytes = sum(len(csv_text(part, header=False).encode()) for part in probe)
        row_bytes = probe_bytes / sum(map(len, probe)) + EXTRA_ID_DIGITS
        most = min(most, int(MAX_BYTES / (row_bytes * trials)))
    if participants > most:
        raise InputError(
            f"{participants:,} participants in each design would be too many to analyse: a study may have {MAX_ROWS:,} "
            f"trials, in a file of {MAX_BYTES // 10**6} MB. Simulate at most {most:,}."
        )
