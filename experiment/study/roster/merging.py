"""Bringing the folders of several computers together into one study.

A merge only reads its sources. All that it replaces or removes lies in the data folder of the study that it adds to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...arguments import several
from ...errors import InputError
from ...files import read_toml, remove, write_whole
from ...task.online.bundle import bundles_in
from ..names import DATA_FOLDER, MERGE_MARK, STUDY_FILE, is_hidden
from ..new_folders import check_outside_data, is_empty, is_unfinished, new_folder
from ..plan_storage import keep_plans
from ..runs.changes import write_change
from ..runs.discovery import is_export, survey
from ..runs.locks import study_lock
from ..settings.sections import is_picture
from ..settings.study_file import write_excluded
from .inconsistencies import stopped_merge
from .members import ERASED, Member, Roster
from .planned_sample import plans_of
from .roll_call import take_roster
from .served_runs import copy_online
from .shared_rule import shared_rule
from .storing import place_run, place_table


@dataclass(frozen=True)
class MergeSummary:
    """How many people's runs the study now holds, and what the one who merged should know."""

    runs: int
    notes: tuple[str, ...]


def merge_studies(studies: str | Path | Sequence[str | Path], out: str | Path) -> MergeSummary:
    """Make one study of several. Of a run's copies the fullest is kept, and every withdrawal and rename holds.

    The earliest analysis plan becomes the plan of the whole. A conflict is refused before anything is written. Only
    `out` is changed.

    Parameters
    ----------
    studies : study folders, folders of them, or bare data folders
    out : a new folder, which gets the first study's settings; or a study, which keeps its own and is added to

    Returns
    -------
    The number of runs, and notes.

    Examples
    --------
    >>> import tempfile
    >>> from ibre.experiment import init_study
    >>> with tempfile.TemporaryDirectory() as lab:
    ...     booths = [init_study(Path(lab, name), "ibre-basic", seed=1) for name in ("booth1", "booth2")]
    ...     merge_studies(booths, Path(lab, "everyone"))
    MergeSummary(runs=0, notes=())
    """
    out = Path(out)
    sources = [Path(study) for study in several(studies)]
    check_outside_data(out)
    if (out / STUDY_FILE).exists() and not is_unfinished(out):
        return _add_to_study(sources, out)
    with new_folder(out) as draft:
        if not is_empty(out):
            raise InputError(f"{out} is not empty, and is not a study. Choose a new folder, or a study to add to.")
        roster = _checked_roster(sources, draft)
        return _write(roster, shared_rule(roster).participants, draft)


def _add_to_study(sources: Sequence[Path], study: Path) -> MergeSummary:
    if is_export(study):
        raise InputError(f"{study} is an export. Choose a new folder, or a study to add to.")
    with study_lock(study):
        roster = _checked_roster([study, *sources], study)
        excluded = shared_rule(roster).participants
        for member in roster.members:
            if len(member.copies) > 1 or roster.history.of(member.subject):
                member.check_idle(study)
        # Until the mark is gone, the study may have only a part of what it is to get, so it cannot be analysed.
        write_whole(study / MERGE_MARK, "")
        summary = _write(roster, excluded, study)
        remove(study / MERGE_MARK)
    return summary


def _checked_roster(folders: Sequence[Path], out: Path) -> Roster:
    """Take the roster of all the folders together, and refuse anything that would make the merged study unclear."""
    for folder in folders:
        found = survey(folder, allow_bare=True)
        if not found.studies and not found.stored:
            raise InputError(f"{folder} holds no study and no runs. Check the path.")
    roster = take_roster(survey(*folders, allow_bare=True), read_all=True)
    if not roster.found.studies:
        raise InputError(f"None of these folders has a {STUDY_FILE}. Name the study too.")
    for study in roster.found.studies:
        if is_export(study):
            raise InputError(f"{study} is an export, whose people may be here under other IDs. Merge only studies.")
        bundles_in(study)  # This refuses a bundle that cannot be read.
    roster.problems = [problem for problem in roster.problems if problem != stopped_merge(out)]
    roster.check()
    plans_of(roster)  # This refuses a plan that cannot be read.
    unread = roster.copies.keys() - {member.subject.key for member in roster.members if member.copies}
    if unread and roster.remarks:  # A pilot that cannot be read would be left behind unseen.
        raise InputError(roster.remarks[0])
    return roster


def _is_carried(member: Member) -> bool:
    """Whether the merged study gets this person's trials."""
    if member.why_left_out == ERASED or not member.copies:
        return False
    in_data = any(copy.files.in_data for copy in member.copies)
    return in_data or (member.is_withdrawn and member.copy.record.run is not None)


def _write(roster: Roster, excluded: dict[str, str], out: Path) -> MergeSummary:
    (out / DATA_FOLDER).mkdir(exist_ok=True)
    carried = [member for member in roster.members if _is_carried(member)]
    left_behind = [member for member in roster.members if member.copies and not _is_carried(member)]
    keep_plans(out, plans_of(roster))
    _write_trials(roster, carried, out)
    _write_changes(roster, left_behind, out)
    copy_online(roster.found.studies, out)
    notes = [
        f"{file} is not in a study's data folder, and was left behind."
        for file in dict.fromkeys(member.copy.files.trials for member in left_behind if member.holds_id)
    ]
    notes += _copy_settings(roster.found.studies, _pictures_seen(carried), out)
    write_excluded(out, excluded)
    return MergeSummary(len(carried), (*notes, *roster.remarks))


def _write_changes(roster: Roster, left_behind: Sequence[Member], out: Path) -> None:
    """A rename of a run that stays behind would match nobody. A withdrawal always holds."""
    not_needed = {member.subject for member in left_behind if not member.is_withdrawn}
    already_there = roster.changes_in(out)
    for change in roster.history.changes:
        if change not in already_there and change.subject not in not_needed:
            write_change(out, change)


def _write_trials(roster: Roster, carried: Sequence[Member], out: Path) -> None:
    one_for_each_file = {member.subject.key: member for member in carried}
    for key, member in one_for_each_file.items():
        if member.copy.record.run:
            place_run(member, member.copies, out, roster.history)
        else:
            place_table(member, out, roster.history.erased_from(key))


def _pictures_seen(members: Sequence[Member]) -> set[str]:
    """Name the picture files that these people were shown, which the study file may no longer name."""
    runs = [member.copy.record.run for member in members]
    return {name for run in runs if run for name in run.pictures}


def _copy_settings(studies: Sequence[Path], pictures: set[str], out: Path) -> list[str]:
    """Copy each settings file from the first study that has it, and say where another study's differs."""
    notes = []
    first_with: dict[Path, Path] = {}
    for study in studies:
        for name in _settings_files(study, pictures):
            first = first_with.setdefault(name, study)
            if not _same_settings(first / name, study / name):
                notes.append(f"{study / name} differs from {first / name}, which was kept. {_consequence(name)}")
    for name, study in first_with.items():
        if not (out / name).exists():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(out / name, (study / name).read_bytes())
    return notes


def _consequence(name: Path) -> str:
    """Say what it means for the data that two computers have different files of this name."""
    if is_picture(name.name):
        return "People may have seen different pictures under this name."
    if name.suffix == ".py":
        return "The computers may have sent different markers."
    return "Each run has its own copy."


def _settings_files(study: Path, pictures: set[str]) -> list[Path]:
    """List the study file, the designs, the pictures, and whatever else the study file names, within the study.

    A markers file can import the Python files beside it, so those come too.
    """
    texts = {STUDY_FILE, *pictures, *_texts_in(read_toml(study / STUDY_FILE))}
    named = {Path(text.replace("\\", "/")) for text in texts}
    code_folders = {name.parent for name in named if name.suffix == ".py"}
    names = (path.relative_to(study) for path in study.rglob("*") if path.is_file() and not is_hidden(path))
    wanted = []
    for name in names:
        can_be_imported = name.suffix == ".py" and name.parent in code_folders
        if name in named or can_be_imported or name.parts[0] in ("designs", "pictures"):
            wanted.append(name)
    return wanted


def _texts_in(value: Any) -> Iterator[str]:
    """Find every string in what a TOML file holds."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)


def _same_settings(first: Path, second: Path) -> bool:
    """Study files may differ in their exclusions, which are combined."""
    if first.name != STUDY_FILE:
        return first.read_bytes() == second.read_bytes()
    return read_toml(first) | {"exclusion": None} == read_toml(second) | {"exclusion": None}
