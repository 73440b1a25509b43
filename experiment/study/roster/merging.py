"""Bringing the folders of several computers together into one study."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...arguments import several
from ...errors import InputError
from ...files import read_toml, write_whole
from ..folder import check_outside_data
from ..runs.discovery import EXPORT_MARK, is_hidden, survey
from ..runs.locks import StudyLock
from ..settings.study_file import STUDY_FILE
from .changes import write_change
from .copies import Copy
from .members import WITHDRAWN, Member, Roster, take_roster
from .rules import shared_rule, write_excluded
from .storing import check_idle, folder_for, remove_but, store_run, store_table


@dataclass(frozen=True)
class Merged:
    """How many people's runs the study now holds, and what the one who merged should know."""

    runs: int
    notes: tuple[str, ...]


def merge_studies(studies: str | Path | Sequence[str | Path], out: str | Path) -> Merged:
    """Make one study of several. Of a run's copies the fullest is kept, and every withdrawal and rename holds.

    A conflict is refused before anything is written. Only `out` is changed.

    Parameters
    ----------
    studies : study folders, folders of them, or bare data folders. The first study's settings are kept.
    out : a new folder, or one of `studies`, which then takes in the others

    Returns
    -------
    The number of runs, and notes.
    """
    out, folders = Path(out), [Path(study) for study in several(studies)]
    inside = (out / STUDY_FILE).exists() and any(each.exists() and each.samefile(out) for each in folders)
    check_outside_data(out)
    if not inside and out.exists() and (out.is_file() or not all(map(is_hidden, out.iterdir()))):
        raise InputError(
            f"{out} is not empty. Choose a new folder, or, to add to that study, name it among the others."
        )
    if inside:
        folders = [out, *(each for each in folders if not (each.exists() and each.samefile(out)))]
    with StudyLock(out) if inside else nullcontext():
        roster = take_roster(survey(*folders, bare=True), everyone=True)
        _check(roster, folders)
        excluded = shared_rule(roster).participants
        runs = [member for member in roster.members if member.copies and member.copy.record.run]
        for member in runs:
            if any(copy.pair.study == out for copy in member.copies) and len(member.copies) > 1:
                check_idle(member)
        notes = _write(roster, runs, out)
        write_excluded(out, excluded)
    kept = [member for member in roster.members if member.copies and _is_carried(member, roster)]
    return Merged(len(kept), (*notes, *roster.remarks))


def _check(roster: Roster, folders: Sequence[Path]) -> None:
    found = roster.found
    if not found.studies:
        raise InputError(f"None of these folders has a {STUDY_FILE}. Name the study too.")
    for study in (each for each in found.studies if (each / EXPORT_MARK).exists()):
        raise InputError(f"{study} is an export, whose people may be here under other IDs. Merge only studies.")
    for folder in folders:
        if not any(path.is_relative_to(folder) for path in (*found.studies, *(pair.path for pair in found.pairs))):
            raise InputError(f"{folder} holds no study and no runs. Check the path.")
    roster.check()
    seen = {copy.pair for member in roster.members for copy in member.copies}
    if any(pair not in seen for pair in found.pairs):  # a pilot that cannot be read would be left behind unseen
        raise InputError(roster.remarks[0])


def _is_carried(member: Member, roster: Roster) -> bool:
    if member.subject[1] in roster.history.erased(member.subject[0]):
        return False
    return member.reason.startswith(WITHDRAWN) or any(copy.pair.placed for copy in member.copies)


def _write(roster: Roster, runs: Sequence[Member], out: Path) -> list[str]:
    (out / "data").mkdir(parents=True, exist_ok=True)
    had = [change for path, change in roster.changes.items() if path.parent == out / "data"]
    for change in (each for each in roster.history.changes if each not in had):
        write_change(out, change)
    notes = []
    for member in runs:
        own = [copy for copy in member.copies if copy.pair.study == out and copy.pair.placed]
        if member.reason.startswith(WITHDRAWN) and len(own) > 1:
            continue  # such copies were never compared, so neither may replace the other
        if _is_carried(member, roster):
            remove_but(own, store_run(member.copy, member.participant, folder_for(member, out)))
        elif member.holds_id:
            notes.append(f"{member.copy.pair.file} is not in a study's data folder, and was left behind.")
    tables = {member.copy: member for member in roster.members if member.copies and not member.copy.record.run}
    for member in tables.values():
        if any(copy.pair.placed for copy in member.copies):
            _write_table(member.copies, roster, out)
        else:
            notes.append(f"{member.copy.pair.file} is not in a study's data folder, and was left behind.")
    return notes + _carry_settings(roster.found.studies, out)


def _write_table(copies: Sequence[Copy], roster: Roster, out: Path) -> None:
    best = copies[0]
    own = next((copy.pair for copy in copies if copy.pair.study == out and copy.pair.placed), None)
    if own == best.pair:
        return
    path = own.path if own else out / "data" / best.pair.path.name
    if not own and path.exists():
        path = path.with_stem(f"{path.stem}-{best.key[:6]}")
    store_table(best, roster.history.erased(best.key), path, own.file if own else path.with_suffix(".csv"))


def _carry_settings(studies: Sequence[Path], out: Path) -> list[str]:
    """The study file comes last, so that a merge that fails leaves no folder that looks like a study."""
    notes, chosen = [], {}
    for study in studies:
        for name in _belongings(study):
            first = chosen.setdefault(name, study)
            if not _same(first / name, study / name):
                notes.append(f"{study / name} differs from {first / name}, which was kept. Each run has its own copy.")
    for name, study in sorted(chosen.items(), key=lambda each: each[0].name == STUDY_FILE):
        if study != out:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(out / name, (study / name).read_bytes())
    return notes


def _belongings(study: Path) -> list[Path]:
    """The study file, designs, pictures, and whatever else the study file names, as paths within the study."""
    named = {STUDY_FILE, *(Path(text).as_posix() for text in _texts(read_toml(study / STUDY_FILE)))}
    files = (path.relative_to(study) for path in study.rglob("*") if path.is_file() and not is_hidden(path))
    return [name for name in files if name.as_posix() in named or name.parts[0] in ("designs", "pictures")]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _same(first: Path, second: Path) -> bool:
    if first.name != STUDY_FILE:
        return first.read_bytes() == second.read_bytes()
    return read_toml(first) | {"exclusion": None} == read_toml(second) | {"exclusion": None}
