"""Collecting the results of an online study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ....arguments import several
from ....errors import InputError, argument
from ....study.runs.locks import study_lock
from ....study.settings.study_file import read_settings
from ....wording import count_of
from ..bundle import bundles_in
from ..journal_files import served_files
from ..printable import Printable
from .collected_sizes import CollectedSizes
from .collector import Collector
from .journal_sources import find_journals
from .payments import OUTCOMES, check_payments_file, payments_table, write_payments


@dataclass(frozen=True, repr=False)
class CollectionSummary(Printable):
    """What `collect` did. Printing it shows no recruitment ID.

    Attributes
    ----------
    new, extended, unchanged : how many runs were added, had more to add, and had nothing more
    payments : a row for each person, as `collect` describes
    notes : who was passed over, and why
    problems : the journals that were damaged, or could not be collected
    """

    new: int
    extended: int
    unchanged: int
    payments: pd.DataFrame
    notes: tuple[str, ...]
    problems: tuple[str, ...]

    def __str__(self) -> str:
        lines = [
            f"Collected {count_of(self.new, 'new run')}. {self.extended:,} extended, {self.unchanged:,} unchanged."
        ]
        if len(self.payments):
            people = Counter(self.payments["outcome"])
            lines.append(
                "People: " + ", ".join(f"{people[outcome]:,} {outcome}" for outcome in OUTCOMES.values()) + "."
            )
        lines += self.notes
        if self.problems:
            lines += ["", "Problems:", *(f"- {problem}" for problem in self.problems)]
        return "\n".join(lines)


def collect(
    study: str | Path, files: str | Path | Sequence[str | Path] = (), payments: str | Path | None = None
) -> CollectionSummary:
    """Turn online participants' journals into ordinary records and rows in the study's data folder.

    Do it as often as you like. It only ever adds runs or extends them, and never brings back someone who was
    withdrawn. A damaged journal is collected up to its fault, and is reported.

    Parameters
    ----------
    study : the study that was published. The journals that `serve` stored in it are always collected.
    files : results archives from JATOS, packed or unpacked, and journals that participants downloaded.
        The study keeps their journals, so each file need be given only once.
    payments : a CSV file to write the list of payments to. Keep it private, since it holds recruitment IDs.

    Returns
    -------
    A summary. Its table `payments` has a row for each person, with these columns:

    - ``recruitment_id``: their ID on Prolific or SONA
    - ``participant``: their ID in the data
    - ``outcome``: completed if they did every trial, or else unfinished or declined
    - ``started``: when they began
    - ``runs``: how many times they began, in different browsers
    - ``notes``: anything unusual

    Examples
    --------
    >>> import tempfile
    >>> from ibre.experiment import init_study, publish
    >>> with tempfile.TemporaryDirectory() as study:
    ...     publication = publish(init_study(study, "ibre-basic"), pilot=True)
    ...     collect(study)  # Nobody has taken part yet.
    Collected 0 new runs. 0 extended, 0 unchanged.
    """
    study = Path(study)
    given = [Path(file) for file in several(files)]
    read_settings(study)
    if not bundles_in(study):
        raise InputError(f"{study} has not been published, so it has nothing to collect. Is it the right study?")
    if payments is not None:
        check_payments_file(Path(payments))
    collector, damage = collect_journals(study, served_files(study), given)
    table = payments_table(collector.runs.values())
    notes = _notes(collector)
    if payments is not None:
        write_payments(Path(payments), table)
        notes += _notes_on_payments(collector, Path(payments))
    elif len(table):
        notes.append(f"To list who is to be paid, add {argument('payments', 'payments.csv')}.")
    changes = Counter(run.change for run in collector.runs.values())
    problems = (*damage, *collector.failures, *collector.problems)
    return CollectionSummary(changes["new"], changes["extended"], changes["unchanged"], table, tuple(notes), problems)


def collect_journals(study: Path, served: Sequence[Path], given: Sequence[Path] = ()) -> tuple[Collector, list[str]]:
    """Collect some of a study's served journals, and the given files. Also returns the damage in those files."""
    damage: list[str] = []
    sources = find_journals(served, given, damage)
    with study_lock(study):
        sizes = CollectedSizes(study)
        sizes.measure(served)  # First, so that what arrives while this works is collected next time.
        collector = Collector(study)
        collector.collect(sources)
        sizes.add(collector.added_bytes)
        keys = {journal: run.record.session.key for journal, run in collector.runs.items() if run.change != "withdrawn"}
        sizes.save(dict.fromkeys(collector.runs, "") | keys)
    return collector, damage


def _notes(collector: Collector) -> list[str]:
    withdrawn = sum(run.change == "withdrawn" for run in collector.runs.values())
    pilots = sum(run.record.kind == "pilot" for run in collector.runs.values())
    notes = []
    if pilots:
        notes.append(f"Pilots, which analyses leave out: {pilots:,}.")
    if withdrawn:
        notes.append(f"Passed over {count_of(withdrawn, 'journal')} of people who were withdrawn.")
    if collector.erased:
        notes.append(
            f"Passed over {count_of(len(collector.erased), 'journal')} of people who were erased. If you gave files, "
            "those still hold them."
        )
    return notes


def _notes_on_payments(collector: Collector, path: Path) -> list[str]:
    """A record holds no recruitment ID, so the list lacks anyone whose journal the study has lost."""
    notes = [f"{path} lists who is to be paid. It holds recruitment IDs, so keep it private."]
    unread = [copy for journal, copy in collector.stored.items() if journal not in collector.runs]
    missing = sum(copy.record.kind == "person" for copy in unread)
    if missing:
        notes.append(
            f"It lacks {count_of(missing, 'run')} with no journal in online/journals. Restore that folder, or give "
            "their files again."
        )
    return notes
