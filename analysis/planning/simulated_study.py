"""A study folder of simulated people, to rehearse an analysis on."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from ...experiment import Design, InputError, check_participants, load_designs
from ...experiment.files import FORMAT, MAX_BYTES
from ...experiment.study.folder import new_study
from ...experiment.study.runs.records import Record, software, write_table
from ...experiment.tables.tabular import MAX_ROWS, csv_text
from ...experiment.trials.sample import sample_columns
from ...models.core.model import Model
from ...models.core.simulation import SimulatedPeople, people_from, simulate_parts

PROBE = 20
"""So many people are simulated first, to see how long a row is."""
_LONGER_IDS = 5


def simulate_study(
    out: Path,
    designs: Sequence[str | Path | Design],
    source: Model | SimulatedPeople,
    participants: int,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Write a new study of simulated people, `participants` in each design."""
    loaded, crowd = load_designs(designs), people_from(source)
    check_participants(participants)
    columns = [*sample_columns(loaded), *(f"param_{name}" for name in crowd.varying_names())]
    columns.insert(columns.index("phase"), "kind")
    people = {name: value for name, value in crowd.settings().items() if name != "model"}
    about = {"model": crowd.model.label, "encoding": vars(crowd.model.encoding), "seed": seed} | people
    record = Record(format=FORMAT, kind="simulated", about=about | {"software": software()}, designs=tuple(loaded))

    def parts(count: int) -> Iterator[pd.DataFrame]:
        for part in simulate_parts(loaded, crowd, count, seed):
            yield part.assign(kind=record.kind).reindex(columns=columns)

    def counted() -> Iterator[pd.DataFrame]:
        done = 0
        for part in parts(participants):
            yield part
            done += len(part["participant"].unique())
            progress(done, participants * len(loaded))

    _check_size(participants, sum(design.length for design in loaded), parts)
    with new_study(out, designs, seed) as study:
        write_table(study / "data" / "simulated.csv", record, counted(), columns)


def _check_size(participants: int, trials: int, parts: Callable[[int], Iterator[pd.DataFrame]]) -> None:
    """Refuse a study that could not be read back. `trials` is the most for one person in each design."""
    most = (MAX_ROWS - 1) // trials
    if participants > PROBE:
        probe = list(parts(PROBE))
        size = sum(len(csv_text(part, header=False).encode()) for part in probe) / sum(map(len, probe))
        most = min(most, int(MAX_BYTES / ((size + _LONGER_IDS) * trials)))
    if participants > most:
        raise InputError(
            f"{participants:,} participants in each design would be too many to analyse: a study may have {MAX_ROWS:,} "
            f"trials, in a file of {MAX_BYTES // 10**6} MB. Simulate at most {most:,}."
        )
