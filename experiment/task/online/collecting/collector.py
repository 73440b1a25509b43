"""Bringing journals into a study's data folder, each run once, however often that is done."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ....errors import InputError, noting
from ....files import remove, short_digest, write_whole
from ....study.names import DATA_FOLDER, run_name
from ....study.plan_storage import with_plan
from ....study.runs.changes import Subject
from ....study.runs.copies import StoredCopy, progress_of
from ....study.runs.ids import runs_in
from ....study.runs.log import RunState
from ....study.runs.records import Record, write_record
from ....study.runs.run import OnlineOrigin
from ....study.runs.trial_file import header_line
from ....tables.tabular import csv_line
from ....trials.columns import run_columns
from ....trials.exclusion import normalised_id
from ....wording import count_of
from ..bundle import Bundle, bundles_in
from ..journal_events import (
    EventOrder,
    JoinedEvents,
    OpeningEvent,
    SittingEvent,
    StepEvent,
    TrialEvent,
    join_events,
    read_event,
)
from ..journal_files import add_missing_lines, is_marked_erased, journal_path, mark_erased, participant_id, people_among
from .journal_sources import JournalSource
from .replaying import first_sitting, replay

SUFFIX_DIGITS = 4


@dataclass(frozen=True)
class CollectedRun:
    """What became of one journal.

    Attributes
    ----------
    record : the run as it is now. That of someone who was withdrawn may be only in memory.
    change : what this collection did. Nothing is stored for someone who was withdrawn.
    """

    recruitment_id: str
    record: Record
    change: Literal["new", "extended", "unchanged", "withdrawn"]


class _Arrival(NamedTuple):
    """A journal, with the event that says whose it is."""

    source: JournalSource
    opening: OpeningEvent
    bundle: Bundle


class Collector:
    """Collects into one study, whose lock must be held.

    Attributes
    ----------
    runs : each journal that was read, by its name, apart from those of erased people
    stored : the copy of each online run that the study held at the start, by its journal's name
    added_bytes : how much the given files added to each journal that the study keeps, by its name
    erased : the names of the journals that were passed over, because their people have been erased
    problems : what is wrong with journals of which the rest was collected
    failures : why other journals could not be collected at all
    """

    def __init__(self, study: Path) -> None:
        self._study = study
        self._bundles = {bundle.name: bundle for bundle in bundles_in(study)}
        known = runs_in(study)
        self._history = known.history
        self.stored: dict[str, StoredCopy] = {}
        self._ids_in_use = set()
        for key, copies in known.copies.items():
            copy = max(copies, key=lambda copy: (copy.files.in_data, progress_of(copy.record)))
            if run := copy.record.run:
                self._ids_in_use.add(normalised_id(self._history.present_id(Subject(key), run.participant)))
                if run.online:
                    self.stored[run.online.journal] = copy
        for subject in self._history.subjects:
            self._ids_in_use |= set(map(normalised_id, self._history.recorded_ids(subject)))
        self._withdrawn_people = self._people_who("withdraw", "erase")
        self._erased_people = self._people_who("erase")
        self.runs: dict[str, CollectedRun] = {}
        self.added_bytes: dict[str, int] = {}
        self.erased: list[str] = []
        self.problems: list[str] = []
        self.failures: list[str] = []

    def collect(self, sources: Iterable[JournalSource]) -> None:
        """Collect people in the order in which they came. One journal's fault never stops another."""
        arrivals = []
        for source in sources:
            with noting(self.failures):
                if arrival := self._identify(source):
                    arrivals.append(arrival)
        by_person: defaultdict[str, list[_Arrival]] = defaultdict(list)
        for arrival in sorted(arrivals, key=lambda arrival: (arrival.opening.sitting, arrival.source.run)):
            by_person[participant_id(arrival.bundle.key, arrival.opening.id)].append(arrival)
        for person, own in by_person.items():
            if len(own) > 1:
                own.sort(key=_claim_to_plain_id)
            for arrival in own:
                with noting(self.failures):
                    self._collect_run(person, arrival)

    def _people_who(self, *actions: str) -> set[str]:
        """Find the people who were withdrawn by their ID. A withdrawal by a file's name is about that run only."""
        changes = [change for change in self._history.changes if change.action in actions and not change.by_file]
        return people_among(name for change in changes for name in self._history.recorded_ids(change.subject))

    def _identify(self, source: JournalSource) -> _Arrival | None:
        opening = source.opening()
        name = source.served or f"The journal {source.run}"
        if opening is None:
            if next(source.events(), None) is None:  # The server was stopped before its first line was whole.
                return None
            raise InputError(f"{name} lacks its first event, so it is unclear whose it is. Find a whole copy of it.")
        bundle = self._bundles.get(opening.bundle)
        if bundle is None:
            raise InputError(
                f"{name} is from the bundle {opening.bundle}, which {self._study} does not have. Collect it into the "
                f"study that published it, or restore online/{opening.bundle}.zip."
            )
        if opening.place > bundle.places:
            raise InputError(f"{name} names a place that its bundle does not have.")
        return _Arrival(source, opening, bundle)

    def _collect_run(self, person: str, arrival: _Arrival) -> None:
        journal = arrival.source.run
        joined = join_events(arrival.source.events())
        if not joined.events:
            raise InputError(f"The journal {journal} could not be collected: {joined.fault or 'it is gone'}.")
        if isinstance(first := joined.events[0], OpeningEvent) and first.identity != arrival.opening.identity:
            raise InputError(f"The journal {journal} could not be collected, as its copies disagree on whose it is.")
        stored = self.stored.get(journal)
        subject = Subject(stored.key if stored else _blank_record(arrival, joined, person).session.key)
        is_marked = is_marked_erased(self._study, person) or is_marked_erased(self._study, journal)
        if is_marked or person in self._erased_people or self._history.is_erased(subject):
            self._clear(arrival.source)
            return
        if arrival.source.lines:
            self._keep_journal(arrival, joined)
        if stored and not self._adds_to(stored, joined):
            change = "withdrawn" if self._history.withdrawal(subject) else "unchanged"
            self.runs[journal] = CollectedRun(arrival.opening.id, self._under_present_id(stored), change)
            return

        is_withdrawn = person in self._withdrawn_people or self._history.withdrawal(subject)
        if stored:
            participant = self._under_present_id(stored).session.participant
        else:
            participant = person if is_withdrawn else self._new_id(person, journal)
        state = self._replayed(arrival, joined, person, participant)
        if is_withdrawn:
            self.runs[journal] = CollectedRun(arrival.opening.id, state.record, "withdrawn")
        elif stored is None:
            self.runs[journal] = CollectedRun(arrival.opening.id, self._store_new(state, arrival.bundle), "new")
        else:
            self.runs[journal] = self._extend(stored, state, arrival)

    def _keep_journal(self, arrival: _Arrival, joined: JoinedEvents) -> None:
        """Keep what the given files hold of a journal, so that no later collection needs those files.

        Nothing past a gap or a conflict is kept, so such a file cannot spoil the study's own copy.
        """
        journal = arrival.source.run
        sound = {event.order for event in joined.all_events()}
        lines = [line for line in arrival.source.lines if (event := read_event(line)) and event.order in sound]
        path = journal_path(self._study, arrival.bundle.name, journal)
        self.added_bytes[journal] = add_missing_lines(path, lines)

    def _clear(self, source: JournalSource) -> None:
        """An erasure that was made in another copy of the study has left this journal behind."""
        self.erased.append(source.run)
        if source.served:
            mark_erased(self._study, source.run)
            remove(source.served)

    def _under_present_id(self, stored: StoredCopy) -> Record:
        participant = self._history.present_id(Subject(stored.key), stored.record.session.participant)
        return stored.record.with_run(participant=participant)

    def _adds_to(self, stored: StoredCopy, joined: JoinedEvents) -> bool:
        """Whether a journal tells all that was collected before, and something more."""
        run = stored.record.session
        assert run.online is not None
        last = joined.events[-1].order
        if last < run.online.last_event:
            if joined.fault:
                self.problems.append(f"{run.participant} was left as it is, though in its journal {joined.fault}.")
            return False
        if _digest(joined, run.online.last_event) != run.online.digest:
            self.problems.append(f"{run.participant} was left as it is. Its journal differs from what was collected.")
            return False
        has_new_fault = bool(joined.fault) and _cut_short(joined.fault) not in run.online.flags
        return last > run.online.last_event or has_new_fault or not stored.files.trials.exists()

    def _new_id(self, person: str, journal: str) -> str:
        """A person's first run gets their plain ID. An ID never changes, whichever run turns out to count."""
        participant = person
        digits = SUFFIX_DIGITS
        while normalised_id(participant) in self._ids_in_use:
            participant = f"{person}-{journal[:digits]}"
            digits += 1
        self._ids_in_use.add(normalised_id(participant))
        return participant

    def _replayed(self, arrival: _Arrival, joined: JoinedEvents, person: str, participant: str) -> RunState:
        state, fault = replay(_blank_record(arrival, joined, participant), joined.events)
        faults = [found for found in (fault, joined.fault) if found]
        if faults:
            self.problems.append(f"{participant} {_cut_short(faults[0])}.")
        last = joined.events[-1].order
        origin = OnlineOrigin(
            bundle=arrival.bundle.name,
            place=arrival.opening.place,
            person=person,
            journal=arrival.source.run,
            last_event=last,
            digest=_digest(joined, last),
            flags=(*_flags(joined), *map(_cut_short, faults)),
        )
        state.update(online=origin)
        return state

    def _store_new(self, state: RunState, bundle: Bundle) -> Record:
        """The record comes first. If the trials do not follow, the next collection sees that they are missing."""
        (self._study / DATA_FOLDER).mkdir(exist_ok=True)
        record = self._with_plan(state.record, bundle)
        path = self._study / DATA_FOLDER / f"{run_name(state.run.participant, state.run.key)}.json"
        write_record(path, record)
        write_whole(path.with_suffix(".csv"), _trials_as_csv(state))
        return record

    def _extend(self, stored: StoredCopy, state: RunState, arrival: _Arrival) -> CollectedRun:
        """The record comes last, since it says how much has been collected."""
        if state.done < len(stored.cells):  # After a crash, their browser is repeating trials that are stored.
            return CollectedRun(arrival.opening.id, self._under_present_id(stored), "unchanged")
        record = self._with_plan(state.record, arrival.bundle)
        write_whole(stored.files.trials, _trials_as_csv(state))
        write_record(stored.files.record, record)
        return CollectedRun(arrival.opening.id, record, "extended")

    def _with_plan(self, record: Record, bundle: Bundle) -> Record:
        """A journal's clock is not trusted to date the plan before the bundle was made."""
        if record.kind != "person" or not record.session.consented:
            return record
        if bundle.plan:
            record = record.model_copy(update={"plan": bundle.plan.fixed_at(max(record.session.started, bundle.made))})
        return with_plan(self._study, record)


def _claim_to_plain_id(arrival: _Arrival) -> tuple[bool, bool]:
    """Rank one person's new runs, so that the one which counts gets the ID without a suffix."""
    has_trials = any(isinstance(event, TrialEvent) for event in arrival.source.events())
    return arrival.bundle.pilot or arrival.opening.pilot, not has_trials


def _blank_record(arrival: _Arrival, joined: JoinedEvents, participant: str) -> Record:
    """Give the record of a run's place, as it is when this person begins. It is dated by their earliest event."""
    earliest = joined.all_events()[0]
    assert isinstance(earliest, OpeningEvent)
    record = arrival.bundle.record(arrival.opening.place)
    if arrival.opening.pilot:
        record = record.model_copy(update={"kind": "pilot"})
    return record.with_run(participant=participant, sittings=(first_sitting(earliest),))


def _digest(joined: JoinedEvents, last: EventOrder) -> str:
    events = [event for event in joined.all_events() if event.order <= last]
    return short_digest("".join(event.model_dump_json(exclude_defaults=True) for event in events).encode())


def _cut_short(fault: str) -> str:
    return f"was collected only up to a fault in their journal: {fault}"


def _flags(joined: JoinedEvents) -> list[str]:
    """Say what is unusual about a run. Each flag is a sentence without its subject."""
    sittings = [event for event in joined.events if isinstance(event, SittingEvent)]
    untrusted = sum(isinstance(event, StepEvent) and event.untrusted for event in joined.events)
    repeated = sum(isinstance(event, TrialEvent) for event in joined.replaced)
    flags = []
    if any(sitting.webdriver for sitting in sittings):
        flags.append("used a browser that said it was controlled by a program")
    if untrusted:
        flags.append(f"gave {count_of(untrusted, 'answer')} that a script made")
    if any(sitting.at_random for sitting in sittings):
        flags.append("took a place at random, because the board could not be reached")
    if repeated:
        flags.append(f"did {count_of(repeated, 'trial')} again after their browser crashed, and the later ones count")
    return flags


def _trials_as_csv(state: RunState) -> bytes:
    columns: Sequence[str] = run_columns(state.design)
    lines = (csv_line(row.get(name) for name in columns) for row in state.rows)
    return header_line(columns) + "".join(lines).encode()
