"""Who has been run, in which condition, how far, and what is wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...design.catalogue import load_designs
from ...errors import InputError, noting
from ...trials.dataset import Dataset
from ...trials.exclusion import ExclusionRule
from ...trials.quality import concerns
from ..analysis_plan import AnalysisPlan, combined_plan
from ..runs.records import PEOPLE
from ..runs.trial_file import is_finished, progress_in_words
from ..settings.study_file import check_single_study_file, read_settings
from .assembly import cells_of, dataset_of, members_by_copy
from .members import REPEAT, WITHDRAWN, Member, Roster
from .online_members import online_flags, online_notes, origin_of
from .planned_sample import plans_of
from .roll_call import take_roster
from .served_runs import survey_collected
from .shared_rule import shared_rule, shared_target

Row = dict[str, Any]

BLANK_ROW: Row = {
    "participant": "",
    "design": "",
    "group": "",
    "kind": "",
    "status": "",
    "trials": 0,
    "planned": 0,
    "breaks": 0,
    "computer": "",
    "started": "",
    "left_out": "",
}
EXCLUDED = "excluded"
ROWS_IN_A_NOTEBOOK = 60


@dataclass(frozen=True)
class StudyStatus:
    """What `study_status` found.

    Attributes
    ----------
    runs : a row for each participant. Its column ``left_out`` says why someone is not analysed.
    conditions : those of the study file, as (design, group)
    problems : what needs putting right
    concerns : people who are analysed, but may not have done the task, or whose event markers failed
    notes : corrected IDs, copies that count once, and exports that do not count
    target_n : how many participants are to finish: as the plan has it, or else as the study file does
    plan : the analysis plan, once a real participant has fixed it
    """

    runs: pd.DataFrame
    conditions: tuple[tuple[str, str], ...]
    problems: tuple[str, ...]
    concerns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    target_n: int | None = None
    plan: AnalysisPlan | None = None

    @property
    def designs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(design for design, _ in self.conditions))

    def _repr_html_(self) -> str:
        tables = [table.to_html(index=False, max_rows=ROWS_IN_A_NOTEBOOK) for table in (self.runs, self.counts())]
        lines = (*self.progress(), *(self.problems or ["No problems."]), *self.concerns, *self.notes)
        return "".join([*tables, *(f"<p>{escape(line)}</p>" for line in lines)])

    @property
    def finished(self) -> int:
        """How many people count towards the target: those who finished, whether or not the rule excludes them."""
        left_out = self.runs["left_out"]
        is_in_sample = (left_out == "") | left_out.str.startswith(EXCLUDED)
        return int((self._tallies()["finished"] & is_in_sample).sum())

    def progress(self) -> list[str]:
        """Say how far the study is towards its target N, if it has one, and when its plan was fixed."""
        sentences = []
        if self.target_n:
            done = f"{self.finished:,} of the target of {self.target_n:,} have finished"
            if self.finished < self.target_n:
                sentences.append(f"{done}, with {self.target_n - self.finished:,} to go.")
            else:
                sentences.append(f"{done}. The target is reached.")
        if self.plan and self.plan.fixed:
            sentences.append(f"The analysis plan was fixed on {self.plan.fixed.date()}, by the first participant.")
        return sentences

    def counts(self) -> pd.DataFrame:
        """Count each condition's finished and unfinished people, its other runs, and those whom the rule excludes."""
        conditions = self._conditions_to_show()
        tallies = self._tallies()
        rows = []
        for design, group in conditions:
            inside = (self.runs["design"] == design) & (self.runs["group"] == group)
            counts = {title: (counted & inside).sum() for title, counted in tallies.items()}
            rows.append({"design": design, "group": group} | counts)
        table = pd.DataFrame(rows)
        return table if any(group for _, group in conditions) else table.drop(columns="group", errors="ignore")

    def _tallies(self) -> dict[str, np.ndarray]:
        """Say which runs each column of `counts` counts. All but the first three are shown only if there are any."""
        status = self.runs["status"].to_numpy()
        withdrawn = status == WITHDRAWN
        finished = status == "complete"
        repeated = (self.runs["left_out"] == REPEAT).to_numpy()
        people = self.runs["kind"].isin(PEOPLE).to_numpy() & ~withdrawn & ~repeated
        excluded = people & self.runs["left_out"].str.startswith(EXCLUDED).to_numpy(bool)
        declined = people & (status == "declined")
        tallies = {
            "finished": people & finished,
            "not finished": people & ~finished & ~declined,
            "pilot or model": ~people & ~withdrawn & ~repeated,
        }
        if declined.any():
            tallies["declined"] = declined
        if withdrawn.any():
            tallies[WITHDRAWN] = withdrawn
        if repeated.any():
            tallies[REPEAT] = repeated
        if excluded.any():
            tallies["of the finished, excluded"] = excluded
        return tallies

    def _conditions_to_show(self) -> list[tuple[str, str]]:
        """The study file of an import knows nothing of the table's groups, so those in the data take its place."""
        in_data = zip(self.runs["design"], self.runs["group"], strict=True)
        met = sorted({(design, group) for design, group in in_data if design})
        has_groups = {design for design, group in met if group}
        listed = [(design, group) for design, group in self.conditions if group or design not in has_groups]
        return list(dict.fromkeys([*listed, *met]))


def study_status(folder: str | Path) -> StudyStatus:
    """Look over a study, or a folder of studies. A bad file never raises an error, but becomes one of the problems.

    Parameters
    ----------
    folder : the study

    Returns
    -------
    Its runs, with the problems that an analysis would stop at, and the runs that could be resumed. The table `runs`
    has the columns participant, design, group, kind, status, trials, planned, breaks, computer, started and left_out.

    Examples
    --------
    >>> import tempfile
    >>> from ibre.experiment import init_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     status = study_status(init_study(folder, "ibre-basic"))
    >>> status.finished, status.problems
    (0, ())
    """
    roster = take_roster(survey_collected(Path(folder)), read_all=True)
    problems = [*roster.problems, *roster.remarks]
    conditions = _conditions(roster, problems)
    rule = ExclusionRule()
    with noting(problems):
        rule = shared_rule(roster)
    rows = _rows(roster, problems)
    excluded, worries = _look_at_trials(roster, rule, problems)
    for row in rows.values():
        if not row["left_out"] and row["participant"] in excluded:
            row["left_out"] = f"{EXCLUDED}: {excluded[row['participant']]}"
    problems += _runs_to_resume(rows)
    runs = pd.DataFrame(rows.values(), columns=list(BLANK_ROW)).astype({"left_out": str})
    runs = runs.sort_values(["started", "participant"], ignore_index=True)
    worries += _marker_faults(roster, analysed=True)
    worries += online_flags(roster, analysed=True)
    notes = [*_notes(roster), *_marker_faults(roster, analysed=False), *online_notes(roster)]
    plan, target_n = _plan_and_target(roster, problems, notes)
    return StudyStatus(runs, conditions, tuple(dict.fromkeys(problems)), tuple(worries), tuple(notes), target_n, plan)


def _plan_and_target(roster: Roster, problems: list[str], notes: list[str]) -> tuple[AnalysisPlan | None, int | None]:
    plan = None
    present_target = None
    with noting(problems):
        plan = combined_plan(plans_of(roster))
        present_target = shared_target(roster)
    if plan is None or plan.target_n is None:
        return plan, present_target
    if present_target != plan.target_n:
        notes.append(f"The plan's target is {plan.target_n:,}. The study file's target_n has been changed since.")
    return plan, plan.target_n


def _conditions(roster: Roster, problems: list[str]) -> tuple[tuple[str, str], ...]:
    found = []
    for study in roster.found.studies:
        with noting(problems):
            settings = read_settings(study)
            found += settings.conditions(load_designs(settings.designs, study))
            check_single_study_file(study)
    return tuple(dict.fromkeys((condition.design.name, condition.name) for condition in found))


def _rows(roster: Roster, problems: list[str]) -> dict[Member, Row]:
    rows = {
        member: BLANK_ROW | {"participant": member.participant, "left_out": member.why_left_out}
        for member in roster.members
    }
    for copy, members in members_by_copy(roster.members).items():
        matters = any(member.holds_id for member in members)
        with noting(problems if matters else []):
            facts = {members[0]: _run_facts(members[0])} if copy.record.run else _table_facts(members)
            for member in members:
                rows[member] |= facts[member] | {"kind": copy.record.kind}
    for member, row in rows.items():
        if withdrawal := roster.history.withdrawal(member.subject):
            row["status"] = WITHDRAWN
            if withdrawal.reason:
                row["left_out"] += f": {withdrawal.reason}"
    return rows


def _table_facts(members: Sequence[Member]) -> dict[Member, Row]:
    copy = members[0].copy
    trials = Counter(copy.ids)
    conditions = copy.cells.reindex(columns=["design", "group"], fill_value="").groupby(copy.ids).first()
    condition_of = conditions.to_dict("index")
    facts = {}
    for member in members:
        stored_id = member.subject.id_in_table
        planned = copy.listed_people.get(stored_id, trials[stored_id])
        status = "complete" if trials[stored_id] >= planned else "cut short"
        facts[member] = condition_of.get(stored_id, {}) | {
            "status": status,
            "trials": trials[stored_id],
            "planned": planned,
        }
    return facts


def _run_facts(member: Member) -> Row:
    run = member.copy.record.session
    design = member.copy.record.designs[0]
    return {
        "design": design.name,
        "group": run.condition,
        "status": _run_status(member),
        "trials": len(member.copy.cells),
        "planned": design.length,
        "breaks": len(run.sittings) - 1,
        "computer": "online" if run.online else run.sittings[0].computer,
        "started": run.started[: len("2000-01-01T00:00")].replace("T", " "),
    }


def _run_status(member: Member) -> str:
    record = member.copy.record
    if is_finished(record.designs[0], member.copy.cells):
        return "complete"
    if record.session.status == "complete":
        return "cut short"
    if record.session.status == "started":
        return "running" if _is_running(member) else "interrupted"
    return record.session.status


def _is_running(member: Member) -> bool:
    return any(member.is_running(study) for study in member.studies)


def _runs_to_resume(rows: dict[Member, Row]) -> Iterator[str]:
    for member, row in rows.items():
        if not member.holds_id or row["kind"] != "person" or origin_of(member):  # Online, people open their link again.
            continue
        record = member.copy.record
        if row["status"] in ("stopped", "interrupted"):
            done = progress_in_words(record.designs[0], row["trials"])
            yield f"{member.participant} has done {done}. To go on, run them with --resume."
        elif row["status"] == "complete" and record.run and record.run.unanswered and not _is_running(member):
            yield f"{member.participant} has not answered the closing questions. To ask them, use --resume."


def _marker_faults(roster: Roster, analysed: bool) -> Iterator[str]:
    """Say what went wrong with the event markers of the runs that are analysed, or of the others, such as pilots."""
    for member in roster.members:
        is_analysed = not member.why_left_out
        if is_analysed != analysed or member.is_withdrawn or not member.copies:
            continue
        run = member.copy.record.run
        sittings = run.sittings if run else ()
        faults = " ".join(sitting.marker_faults for sitting in sittings if sitting.marker_faults)
        if faults:
            yield f"{member.participant} has markers that cannot be trusted. {faults}"


def _look_at_trials(roster: Roster, rule: ExclusionRule, problems: list[str]) -> tuple[dict[str, str], list[str]]:
    """Find whom the rule excludes by ID or by an answer, and any concerns about the others."""
    if all(member.why_left_out for member in roster.members):
        return {}, []
    try:
        data = dataset_of(roster, rule)
    except InputError as error:
        faults = _faults_in_each_file(roster)
        problems += faults if faults or roster.problems else [str(error)]
        return {}, []
    excluded = {}
    with noting(problems):
        excluded = data.excluded()
    if data.kinds <= {"simulated"}:
        return excluded, []
    found = [concern for sample in data.samples for concern in concerns(sample)]
    return excluded, [
        f"{concern.participant} {concern.text}." for concern in found if concern.participant not in excluded
    ]


def _faults_in_each_file(roster: Roster) -> list[str]:
    """When the files are read together, the first fault hides the others."""
    faults: list[str] = []
    for copy, members in members_by_copy([member for member in roster.members if not member.why_left_out]).items():
        with noting(faults):
            Dataset.from_table(cells_of(members, {}), copy.record.designs)
    return faults


def _notes(roster: Roster) -> list[str]:
    notes = [
        f"{change.was} was renamed to {change.participant} on {change.made.partition('T')[0]}."
        for change in roster.history.changes
        if change.action == "rename"
    ]
    spare = {copy for member in roster.members for copy in member.copies[1:]}
    if spare:
        example = min(copy.files.trials for copy in spare)
        if len(spare) == 1:
            notes.append(f"{example} is a further copy of a run, and adds nothing.")
        else:
            notes.append(f"{len(spare):,} files are further copies of runs, and add nothing, such as {example}.")
    return notes + [f"{folder} is an export, and is not counted." for folder in roster.found.exports]
