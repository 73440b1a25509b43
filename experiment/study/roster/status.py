"""Who has been run, in which condition, how far, and what is wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd

from ...design.catalogue import load_designs
from ...errors import InputError
from ...trials.dataset import Dataset
from ...trials.quality import concerns
from ..runs.discovery import survey
from ..runs.log import is_finished
from ..settings.study_file import read_settings
from .copies import Copy
from .loading import cells_of, dataset_of
from .members import PEOPLE, WITHDRAWN, Member, Roster, noting, progress, take_roster
from .rules import shared_rule

COLUMNS = ["participant", "design", "group", "kind", "status", "trials", "planned", "breaks", "computer", "started"]
EXCLUDED = "excluded"


@dataclass(frozen=True)
class Status:
    """Attributes
    ----------
    runs : a row a participant. Its column ``left_out`` says why someone is not analysed.
    conditions : those of the study file, as (design, group)
    problems : what needs putting right
    concerns : people who are analysed, but may not have done the task
    notes : corrected IDs, copies that count once, and exports that do not count
    """

    runs: pd.DataFrame
    conditions: tuple[tuple[str, str], ...]
    problems: tuple[str, ...]
    concerns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def designs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(design for design, _ in self.conditions))

    def _repr_html_(self) -> str:
        lines = (*(self.problems or ["No problems."]), *self.concerns, *self.notes)
        tables = (each.to_html(index=False, max_rows=60) for each in (self.runs, self.counts()))
        return "".join([*tables, *(f"<p>{escape(line)}</p>" for line in lines)])

    def counts(self) -> pd.DataFrame:
        """For each condition: people finished and not, others, and how many of the finished the rule excludes."""
        runs = self.runs
        gone = runs["status"] == WITHDRAWN
        people, finished = runs["kind"].isin(PEOPLE) & ~gone, runs["status"] == "complete"
        groups = {"finished": people & finished, "not finished": people & ~finished, "pilot or model": ~people & ~gone}
        rare = {WITHDRAWN: gone, "of the finished, excluded": people & runs["left_out"].str.startswith(EXCLUDED)}
        groups |= {title: rows for title, rows in rare.items() if rows.any()}
        met = sorted({each for each in zip(runs["design"], runs["group"], strict=True) if each[0]})
        # The study file of an import knows nothing of the table's groups.
        grouped = {design for design, group in met if group}
        listed = [(design, group) for design, group in self.conditions if group or design not in grouped] + met
        table = pd.DataFrame(
            {"design": design, "group": group}
            | {
                title: (rows & (runs["design"] == design) & (runs["group"] == group)).sum()
                for title, rows in groups.items()
            }
            for design, group in dict.fromkeys(listed)
        )
        return table if any(group for _, group in listed) else table.drop(columns="group", errors="ignore")


def study_status(folder: str | Path) -> Status:
    """Look over a study, or a folder of studies. A bad file never raises: it becomes one of the problems.

    Parameters
    ----------
    folder : the study

    Returns
    -------
    Its runs, with the problems that an analysis would stop at, and the runs that could be resumed.
    """
    roster = take_roster(survey(Path(folder)), everyone=True)
    problems, conditions = [*roster.problems, *roster.remarks], {}
    for study in roster.found.studies:
        with noting(problems):
            settings = read_settings(study)
            for each in settings.conditions(load_designs(settings.designs, study)):
                conditions[each.design.name, each.name] = None
    with noting(problems):
        shared_rule(roster)
    rows = {
        member: row for members in _by_copy(roster).values() for member, row in _rows(members, roster, problems).items()
    }
    excluded, worries = _look_at_trials(roster, problems)
    for row in rows.values():
        if not row["left_out"] and row["participant"] in excluded:
            row["left_out"] = f"{EXCLUDED}: {excluded[row['participant']]}"
    problems += _to_resume(rows)
    runs = pd.DataFrame(rows.values(), columns=[*COLUMNS, "left_out"]).astype({"left_out": str})
    runs = runs.sort_values(["started", "participant"], ignore_index=True)
    return Status(runs, tuple(conditions), tuple(dict.fromkeys(problems)), tuple(worries), tuple(_notes(roster)))


def _by_copy(roster: Roster) -> dict[Copy | None, list[Member]]:
    groups = defaultdict(list)
    for member in roster.members:
        groups[member.copy if member.copies else None].append(member)
    return groups


def _rows(members: Sequence[Member], roster: Roster, problems: list[str]) -> dict[Member, dict]:
    blank = dict.fromkeys(COLUMNS, "") | {"trials": 0, "planned": 0, "breaks": 0}
    rows = {each: blank | {"participant": each.participant, "left_out": each.reason} for each in members}
    if members[0].copies:
        with noting(problems if any(member.holds_id for member in members) else []):
            for member, facts in _facts(members).items():
                rows[member] |= {"kind": member.copy.record.kind} | facts
    for member in members:
        if change := roster.history.withdrawal(member.subject):
            rows[member] |= {
                "status": WITHDRAWN,
                "left_out": member.reason + f": {change.reason}" * bool(change.reason),
            }
    return rows


def _facts(members: Sequence[Member]) -> dict[Member, dict]:
    copy = members[0].copy
    record, run = copy.record, copy.record.run
    if run is None:
        sizes = Counter(copy.ids)
        firsts = (
            copy.cells.reindex(columns=["design", "group"], fill_value="").groupby(copy.ids).first().to_dict("index")
        )
        counted = {who: {"status": "complete", "trials": size, "planned": size} for who, size in sizes.items()}
        return {member: firsts[member.subject[1]] | counted[member.subject[1]] for member in members}
    design, first = record.designs[0], run.sittings[0]
    status = "complete" if is_finished(record, copy.cells) else "cut short" if run.status == "complete" else run.status
    if status == "started":
        status = "running" if members[0].running else "interrupted"
    facts = {"design": design.name, "group": run.condition, "status": status, "trials": len(copy.cells)}
    facts |= {"planned": design.length, "breaks": len(run.sittings) - 1, "computer": first.computer}
    return {members[0]: facts | {"started": first.started[:16].replace("T", " ")}}


def _to_resume(rows: dict[Member, dict]) -> Iterator[str]:
    for member, row in rows.items():
        run = member.copy.record.run if member.holds_id and row["kind"] == "person" else None
        if run and row["status"] in ("stopped", "interrupted"):
            done = progress(member.copy.record, row["trials"])
            yield f"{member.participant} has done {done}. To go on, run them with --resume."
        elif run and row["status"] == "complete" and run.unanswered and not member.running:
            yield f"{member.participant} has not answered the closing questions. To ask them, use --resume."


def _look_at_trials(roster: Roster, problems: list[str]) -> tuple[dict[str, str], list[str]]:
    """Whom the rule excludes by ID or answer, and concerns about the others."""
    if all(member.reason for member in roster.members):
        return {}, []
    try:
        data = dataset_of(roster)
    except InputError as error:
        # One file's fault hides the others', so go through them one at a time.
        before = len(problems)
        for copy, members in _by_copy(roster).items():
            if copy and (counted := [member for member in members if not member.reason]):
                with noting(problems):
                    Dataset.from_table(cells_of(counted, {}), copy.record.designs)
        problems += [str(error)] * (len(problems) == before and not roster.problems)
        return {}, []
    excluded = {}
    with noting(problems):
        excluded = data.excluded()
    found = [] if data.kinds <= {"simulated"} else [each for sample in data.samples for each in concerns(sample)]
    return excluded, [f"{each.participant} {each.text}." for each in found if each.participant not in excluded]


def _notes(roster: Roster) -> list[str]:
    notes = [
        f"{change.was} was renamed to {change.participant} on {change.made[:10]}."
        for change in roster.history.changes
        if change.action == "rename"
    ]
    spare = {copy for member in roster.members for copy in member.copies[1:]}
    if spare:
        example = min(copy.pair.file for copy in spare)
        notes.append(f"{len(spare)} file(s) are further copies of a run, and add nothing, such as {example}.")
    return notes + [f"{folder} is an export, and is not counted." for folder in roster.found.exports]
