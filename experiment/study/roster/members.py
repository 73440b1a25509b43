"""Who is in the sample. Every run that ibre can see is on the roster, either counted or with the reason why not.

Status, analysis, export and merging all start here, so they cannot disagree.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError, unknown
from ...tables.tabular import MAX_ROWS
from ...trials.exclusion import same_id
from ..runs.discovery import Found, Pair
from ..runs.locks import is_running
from ..runs.log import is_finished
from ..runs.records import Record, read_record
from .changes import Change, History, Subject, read_change
from .copies import Copy, fullest

OPTIONAL = ("pilot", "autopilot", "unfinished", "simulated")
"""Runs that are left out of the analysis of people unless asked for."""
PEOPLE = ("person", "imported")
WITHDRAWN, DECLINED = "withdrawn", "declined consent"


@dataclass(frozen=True, eq=False)
class Member:
    """One person's trials.

    Attributes
    ----------
    participant : the ID, after any correction
    copies : every copy of the run or table, with the one that counts first. Empty for someone erased.
    reason : why they are not analysed, or nothing if they are
    """

    participant: str
    subject: Subject
    copies: tuple[Copy, ...]
    reason: str

    @property
    def copy(self) -> Copy:
        return self.copies[0]

    @property
    def running(self) -> bool:
        return any(copy.pair.study and is_running(copy.pair.study, copy.pair.path) for copy in self.copies)

    @property
    def holds_id(self) -> bool:
        return not self.reason.startswith((WITHDRAWN, DECLINED))


@dataclass
class Roster:
    """`problems` leave the sample unclear, so they stop an analysis. `remarks` do not."""

    found: Found
    changes: dict[Path, Change] = field(default_factory=dict)
    history: History = field(default_factory=lambda: History(()))
    members: list[Member] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def check(self) -> "Roster":
        """Stop at the first problem."""
        if self.problems:
            more = f" `ibre status` lists {len(self.problems) - 1} more." if len(self.problems) > 1 else ""
            raise InputError(self.problems[0] + more)
        return self

    def named(self, participant: str) -> list[Member]:
        return [member for member in self.members if same_id(member.participant) == same_id(participant)]


def take_roster(found: Found, include: Collection[str] = (), everyone: bool = False) -> Roster:
    """Never raises for a bad file: each becomes one of the problems.

    `include` counts runs of the `OPTIONAL` kinds. Without `everyone`, files that do not count are left unread, and
    a table of that kind is one member.
    """
    for kind in set(include) - set(OPTIONAL):
        raise unknown("kind of run", kind, OPTIONAL)
    roster = Roster(found, problems=list(found.problems))
    for path in found.changes:
        with noting(roster.problems):
            roster.changes[path] = read_change(path)
    roster.history = History(roster.changes.values())
    groups = _grouped(found.pairs, roster.problems)
    placed = {copy.record.kind for copies in groups for copy in copies if copy.pair.placed}
    usual = set(PEOPLE) if placed & set(PEOPLE) else {*PEOPLE, "simulated"}
    rows = 0
    for copies in groups:
        counts = copies[0].record.kind in (*usual, *include)
        if not counts and not everyone:
            roster.members.append(_unread(copies, roster.history))
            continue
        with noting(roster.problems if counts else roster.remarks):
            members = _members(copies, roster, counts, "unfinished" in include)
            roster.members += members
            rows += len(members[0].copy.cells) if any(not member.reason for member in members) else 0
        if rows > MAX_ROWS:
            raise InputError(f"The study is past the limit of {MAX_ROWS:,} trials.")
    _add_erased(roster)
    roster.problems += _shared_ids(roster, usual)
    return roster


def progress(record: Record, trials: int) -> str:
    design = record.designs[0]
    return f"{trials} of {'at most ' * design.has_criterion}{design.length} trials"


@contextmanager
def noting(problems: list[str]) -> Iterator[None]:
    """Turn an `InputError` into one more of the `problems`."""
    try:
        yield
    except InputError as error:
        problems.append(str(error))


def _grouped(pairs: Sequence[Pair], problems: list[str]) -> list[list[Copy]]:
    """The copies of each run or table. Records drop their schedules and share the rest, so that thousands fit."""
    groups: defaultdict[str, list[Copy]] = defaultdict(list)
    designs, settings = {}, []
    for pair in pairs:
        with noting(problems):
            record = read_record(pair.path)
            record = record.model_copy(update={"designs": designs.setdefault(record.designs, record.designs)})
            if record.run:
                if record.run.settings not in settings:
                    settings.insert(0, record.run.settings)
                record = record.with_run(schedule=(), settings=settings[settings.index(record.run.settings)])
            copy = Copy(pair, record)
            groups[copy.key].append(copy)
    return list(groups.values())


def _unread(copies: list[Copy], history: History) -> Member:
    copy = copies[0]
    subject, run = (copy.key, ""), copy.record.run
    name = history.id_of(subject, run.participant) if run else copy.pair.file.name
    return Member(name, subject, tuple(copies), _withdrawn(history.withdrawal(subject)) or copy.record.kind)


def _members(copies: list[Copy], roster: Roster, counts: bool, unfinished: bool) -> list[Member]:
    history, key, run = roster.history, copies[0].key, copies[0].record.run
    if run and (gone := history.withdrawal((key, ""))):  # whatever is wrong with its files no longer matters
        ordered = sorted(copies, key=lambda copy: -copy.pair.file.stat().st_size if copy.pair.file.exists() else 0)
        return [Member(history.id_of((key, ""), gone.participant), (key, ""), tuple(ordered), _withdrawn(gone))]
    best = fullest(copies, history.erased(key))
    ordered, record = (best, *(copy for copy in copies if copy is not best)), best.record
    reason = "" if counts else record.kind
    if record.run and counts and record.run.status == "declined":
        reason = DECLINED
    elif record.run and counts and not is_finished(record, best.cells) and (best.cells.empty or not unfinished):
        reason = f"unfinished: {progress(record, len(best.cells))}"
    members = []
    for within in [""] if record.run else best.ids.unique():
        subject = (key, within)
        name = history.id_of(subject, record.run.participant if record.run else within)
        members.append(Member(name, subject, ordered, _withdrawn(history.withdrawal(subject)) or reason))
    # From here on the members are kept in spite of a problem, so that they can be withdrawn or renamed.
    with noting(roster.problems if counts else roster.remarks):
        for member in members:
            history.check(member.subject, best.pair.file)
        _check_ids(ordered, history)
        best.check_whole()
    if best.pair.placed:
        return members
    if record.kind in PEOPLE and any(member.holds_id for member in members) and len(best.cells):
        roster.problems.append(_astray(ordered, members[0].participant))
    outside = f"outside the data folder: {best.pair.file}"
    return [Member(each.participant, each.subject, ordered, each.reason or outside) for each in members]


def _withdrawn(change: Change | None) -> str:
    """The reason for a withdrawal stays out of this, as reports are passed around."""
    return "" if change is None else WITHDRAWN + (", and erased" if change.action == "erase" else "")


def _check_ids(copies: Sequence[Copy], history: History) -> None:
    """Someone may have changed an ID by hand in one copy of a record."""
    names = {same_id(copy.record.run.participant): copy for copy in copies if copy.record.run}
    if len(names) > 1 and not history.of((copies[0].key, ""), "rename"):
        first, second, *_ = (copy.pair.path for copy in names.values())
        raise InputError(
            f"{first} and {second} are one run under two IDs. Say which is right, with "
            f"`ibre rename STUDY {first.stem} ID`."
        )


def _astray(copies: Sequence[Copy], participant: str) -> str:
    file = copies[0].pair.file
    if placed := [copy.pair.file for copy in copies if copy.pair.placed]:
        return f"{file} is a fuller copy of {placed[0]}. Bring it in with `ibre merge STUDY FOLDER --out STUDY`."
    return (
        f"{file} is not in the study's data folder, so it is unclear whether {participant!r} is in the sample. To "
        f'count that folder, use `ibre merge STUDY "{file.parent}" --out STUDY`. Otherwise use `ibre withdraw`, or '
        "move the folder out of the study."
    )


def _add_erased(roster: Roster) -> None:
    """People of whom only the withdrawal is left."""
    seen = {member.subject: member for member in roster.members}
    for change in roster.history.withdrawals():
        name = roster.history.id_of(change.subject, change.participant)
        if change.subject not in seen:
            roster.members.append(Member(name, change.subject, (), _withdrawn(change)))
        elif change.action == "erase":
            roster.remarks.append(
                f"{name} was erased, but {seen[change.subject].copy.pair.file} still holds their trials. Use "
                "`ibre withdraw` with --erase again."
            )


def _shared_ids(roster: Roster, kinds: Collection[str]) -> Iterator[str]:
    """An ID with two runs may be two people, or one who was run twice."""
    uses: defaultdict[str, list[Member]] = defaultdict(list)
    for member in roster.members:
        if member.holds_id and member.copy.record.kind in kinds and member.copy.pair.placed:
            uses[same_id(member.participant)].append(member)
    for first, second, *_ in (members for members in uses.values() if len(members) > 1):
        yield (
            f"The ID {first.participant!r} is used more than once: {first.copy.pair.file} and {second.copy.pair.file}. "
            f"If these are two people, use `ibre rename STUDY {second.copy.pair.path.stem} NEW`. If not, withdraw "
            "one run, by its file's name."
        )
    for change in roster.history.withdrawals():
        for member in () if change.by_file else uses.get(same_id(change.participant), ()):
            yield (
                f"{change.participant!r} was withdrawn, but {member.copy.pair.file} is another run with that ID. If it "
                "is the same person, use `ibre withdraw` again. If not, use `ibre rename`."
            )
