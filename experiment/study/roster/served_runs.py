"""What the commands that keep a study do about the journals of `ibre serve`.

In the lab, a trial is in the data folder as soon as it is answered. To make that so online too, whatever reads a
study first collects the journals that have grown.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import noting
from ...files import patiently, write_whole
from ...task.online.bundle import ONLINE_FOLDER, bundles_in
from ...task.online.collecting.collected_sizes import CollectedSizes, sizes_file
from ...task.online.journal_files import (
    PLACE_SUFFIX,
    add_missing_lines,
    erased_folder,
    is_marked_erased,
    journal_path,
    mark_erased,
    participant_id,
    recruitment_id_in,
    served_files,
)
from ..names import is_hidden
from ..runs.discovery import FolderContents, survey


def survey_collected(folder: Path) -> FolderContents:
    """Do what `survey` does, once any served journals are collected. One that cannot be is among the problems."""
    found = survey(folder)
    problems: list[str] = []
    has_collected = False
    for study in found.studies:
        journals = served_files(study)
        if journals and (waiting := CollectedSizes(study).waiting(journals)):
            problems += _collect(study, waiting)
            has_collected = True
    if has_collected:
        found = survey(folder)
    found.problems += problems
    return found


def _collect(study: Path, journals: Sequence[Path]) -> list[str]:
    from ...task.online.collecting.collection import collect_journals  # A study in the lab need not load this.

    problems: list[str] = []
    try:
        with noting(problems):
            collector, _ = collect_journals(study, journals)
            problems += collector.failures
    except OSError as error:
        problems.append(
            f"{study} has online answers that are not collected, and cannot be: {error.strerror}. Make the folder "
            "writable, or free some space."
        )
    return problems


def people_with(studies: Iterable[Path], recruitment_id: str) -> set[str]:
    """Find the ID that a recruitment ID has in the data. Studies that were published apart give different ones."""
    return {participant_id(bundle.key, recruitment_id) for study in studies for bundle in bundles_in(study)}


def journals_of(study: Path, people: set[str], runs: set[str]) -> dict[Path, str]:
    """Find the served journals of these people and these runs, each with its recruitment ID."""
    journals = {}
    for bundle in bundles_in(study):
        for path in served_files(study, bundle=bundle.name):
            recruitment_id = recruitment_id_in(path)
            if participant_id(bundle.key, recruitment_id) in people:
                journals[path] = recruitment_id
    return journals | {path: recruitment_id_in(path) for path in served_files(study) if path.stem in runs}


def online_files(study: Path) -> set[Path]:
    """List the files that publishing, serving and collecting keep. Only a journal says anything about a person."""
    bundles = [bundle.path for bundle in bundles_in(study)]
    marks = erased_folder(study).glob("*")
    return {*bundles, *served_files(study), *served_files(study, PLACE_SUFFIX), *marks, sizes_file(study)}


def copy_online(studies: Sequence[Path], out: Path) -> None:
    """Give a merged study every bundle, board and journal of its sources, apart from journals that were erased."""
    for study in studies:
        for mark in erased_folder(study).glob("*"):
            if not is_hidden(mark):
                mark_erased(out, mark.name)
    for study in studies:
        bundles = bundles_in(study)
        for path in (*(bundle.path for bundle in bundles), *served_files(study, PLACE_SUFFIX)):
            copy = out / ONLINE_FOLDER / path.relative_to(study / ONLINE_FOLDER)
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                write_whole(copy, patiently(path.read_bytes))
        keys = {bundle.key for bundle in bundles}
        for journal in served_files(study):
            names = [journal.stem, *(participant_id(key, recruitment_id_in(journal)) for key in keys)]
            if not any(is_marked_erased(out, name) for name in names):
                lines = patiently(journal.read_bytes).splitlines()
                add_missing_lines(journal_path(out, journal.parent.name, journal.stem), lines)
