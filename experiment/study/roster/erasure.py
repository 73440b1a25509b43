"""Erasing a withdrawn person from a study's folder.

Only what is known to be theirs is deleted: a file whose content is their run, their rows in a table, and unedited
results that rest on their trials. Whatever else names them is left, and `traces` lists it.
"""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import InputError
from ...files import draft_of, remove, remove_if_empty
from ...task.online.journal_files import mark_erased
from .. import older_formats
from ..names import BEFORE_RESUME, STUDY_FILE
from ..plan_storage import keep_plans
from ..provenance import person_key
from ..runs.copies import StoredCopy
from ..runs.discovery import FolderContents, LooseTable, begins_as_record, begins_as_run, is_export, walk
from ..runs.grouping import Recogniser, first_onset
from ..runs.locks import lock_folders
from ..runs.records import read_record
from ..settings.study_file import read_settings, write_excluded
from ..stored_results import files_resting_on
from .inconsistencies import respelt_id_problem
from .members import Member, Roster
from .online_members import origin_of
from .planned_sample import plans_of
from .served_runs import journals_of
from .shared_rule import member_named_in
from .storing import store_rows, store_table


class Erasure:
    """The plan for erasing one person, who may have several runs. Making it changes nothing.

    `people` has their hashed recruitment ID, if they took part online and all that they do there is to be erased.

    Attributes
    ----------
    online_names : their recruitment ID where it is known, and their journals' names, which a downloaded file holds
    ids : every ID that the person has had
    onsets : the clock time of the first trial of each of their runs
    contents : the folder's exports, and the places in it that could not be looked into
    all_files : every file that was in the folder, hidden ones too
    deleted : the files to delete, in an order that lets a second try find what a first one left
    tables : the copies of tables to take their rows out of
    rules : for each study file that excludes them, the IDs that it will still exclude
    """

    def __init__(self, folder: Path, roster: Roster, members: Sequence[Member], people: set[str]) -> None:
        self.roster = roster
        self.members = members
        self.ids = {participant for member in members for participant in roster.all_ids(member)}
        self.onsets = self._onsets()
        self.contents = FolderContents()
        self.all_files = list(walk(folder, self.contents, hidden=True))
        self.tables = self._tables()
        self.rules = self._rules()
        keys = {person_key(member.subject) for member in members}
        results = files_resting_on(keys, self.ids, self.all_files)
        self._result_folders = {path.parent for path in results} - {folder}
        runs = {origin.journal for origin in map(origin_of, members) if origin}
        journals: dict[Path, str] = {}
        if runs or people:
            for study in roster.found.studies:
                journals |= journals_of(study, people, runs)
        runs |= {path.stem for path in journals}
        self._marks = sorted(people | runs)
        self.online_names = (runs | set(journals.values())) - {""}
        own_files = [*self._locks(), *self._stray_copies(), *self._run_files()]
        self.deleted = list(dict.fromkeys([*journals, *results, *own_files]))

    @property
    def files(self) -> list[Path]:
        """Every file that is deleted or changed."""
        tables = [copy.files.trials for copy in self.tables]
        study_files = [study / STUDY_FILE for study in self.rules]
        return sorted({*self.deleted, *tables, *study_files})

    def carry_out(self) -> None:
        for study in self.roster.found.studies:
            if not is_export(study):
                with suppress(InputError):  # A damaged plan must not stand in the way of an erasure.
                    keep_plans(study, plans_of(self.roster))  # The plan outlives the records that hold it.
                for name in self._marks:
                    mark_erased(study, name)
        for study, participants in self.rules.items():
            write_excluded(study, participants)
        remove(*self.deleted)
        for copy in self.tables:
            erased = self.roster.history.erased_from(copy.key) | self._ids_in_table(copy.key)
            if copy.is_paired:
                store_table(copy, erased, copy.files.record, copy.files.trials)
            else:
                store_rows(copy, erased, copy.files.trials)
        remove_if_empty(*self._result_folders, *(folder.parent for folder in self._result_folders))

    def _ids_in_table(self, key: str) -> set[str]:
        return {member.subject.id_in_table for member in self.members if member.subject.key == key}

    def _tables(self) -> list[StoredCopy]:
        """Find the copies of tables that hold the person, and refuse one in which their rows cannot be told."""
        tables = []
        for member in self.members:
            wanted = member.subject.id_in_table
            if not wanted:
                continue
            if problem := respelt_id_problem(self.roster, member.subject):
                raise InputError(problem)
            for copy in self.roster.copies.get(member.subject.key, ()):
                if copy.listed_people:
                    copy.check_ids_are_listed(self.roster.history.erased_from(copy.key))
                elif copy.is_paired:
                    copy.check_whole(erased=())
                if wanted in copy.listed_people or (copy.ids == wanted).any():
                    tables.append(copy)
        # A file without a record is recognised only while it holds no more than the table that has one.
        return sorted(tables, key=lambda copy: copy.is_paired)

    def _rules(self) -> dict[Path, dict[str, str]]:
        rules = {}
        for study in self.roster.found.studies:
            excluded = read_settings(study).exclusion.participants
            others = {
                participant: reason
                for participant, reason in excluded.items()
                if member_named_in(study, participant, self.roster) not in self.members
            }
            if others != excluded:
                rules[study] = others
        return rules

    def _run_copies(self) -> list[StoredCopy]:
        return [copy for member in self.members for copy in member.copies if copy.record.run]

    def _onsets(self) -> set[str]:
        onsets = set()
        for copy in self._run_copies():
            with suppress(InputError):
                onsets.add(first_onset(copy))
        return onsets - {""}

    def _run_files(self) -> list[Path]:
        """The records go last, since they lead a second try to the other files."""
        copies = sorted(self._run_copies(), key=lambda copy: copy.is_paired)
        paths = [*(copy.files.trials for copy in copies), *(copy.files.record for copy in copies)]
        return [path for path in paths if path.exists()]

    def _stray_copies(self) -> list[Path]:
        """Find backups and drafts of their runs, wherever they lie and whatever they are called."""
        keys = {member.subject.key for member in self.members if not member.subject.id_in_table}
        if not keys:
            return []
        their_runs = {key: copies for key, copies in self.roster.copies.items() if key in keys}
        recogniser = Recogniser(their_runs, self.roster.history)
        on_roster = {path for copies in self.roster.copies.values() for copy in copies for path in copy.paths}
        return [
            path
            for path in self.all_files
            if path not in on_roster
            and (self._is_our_backup(path) or _is_record_of(path, keys) or _is_run_of(path, recogniser))
        ]

    def _is_our_backup(self, path: Path) -> bool:
        """Whether ibre wrote this beside one of their files. A crash may have left too little in it to recognise."""
        for copy in self._run_copies():
            is_backup = path.name.startswith(copy.files.record.stem + BEFORE_RESUME) and path.suffix == ".bak"
            if path.parent == copy.files.record.parent and (is_backup or path in map(draft_of, copy.paths)):
                return True
        return False

    def _locks(self) -> list[Path]:
        """Find the locks that earlier releases named by the ID. They are empty, and none is needed any more."""
        folders = [folder for study in self.roster.found.studies for folder in lock_folders(study)]
        locks = [lock for folder in folders for lock in folder.glob("*.lock")]
        return [lock for lock in locks if any(older_formats.is_named_lock(lock, name) for name in self.ids)]


def _is_record_of(path: Path, keys: set[str]) -> bool:
    with suppress(InputError, OSError):
        if begins_as_record(path):
            run = read_record(path).run
            return run is not None and run.key in keys
    return False


def _is_single_sheet(path: Path) -> bool:
    """Whether this is a workbook of one sheet. With more, it may hold other work beside a run."""
    if path.suffix.lower() != ".xlsx" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as workbook:
        return sum(name.startswith("xl/worksheets/sheet") for name in workbook.namelist()) == 1


def _is_run_of(path: Path, recogniser: Recogniser) -> bool:
    with suppress(OSError, zipfile.BadZipFile):
        if path.suffix.lower() == ".csv" or begins_as_run(path) or _is_single_sheet(path):
            return recogniser.as_copy(LooseTable(path, None, in_data=False)) is not None
    return False
