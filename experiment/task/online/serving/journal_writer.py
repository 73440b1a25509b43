"""Storing the events that browsers send, each once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from http import HTTPStatus
from pathlib import Path

from ....files import remove
from ..bundle import Bundle
from ..journal_events import Event, EventOrder, OpeningEvent, follows, join_events, read_event
from ..journal_files import (
    LARGEST_JOURNAL,
    append_lines,
    is_marked_erased,
    journal_path,
    mark_erased,
    participant_id,
)
from .refusals import RefusedRequest

SentLine = tuple[bytes, Event]
NEWLINES_PER_LINE = 2


@dataclass(frozen=True)
class JournalEnd:
    """All that the server remembers of a journal: its size in bytes, its last event, and its participant's ID."""

    size: int = 0
    last: EventOrder | None = None
    participant: str = ""


class JournalWriter:
    """Appends to one bundle's journals. Calls for different runs may overlap."""

    def __init__(self, study: Path, bundle: Bundle) -> None:
        self._study = study
        self._bundle = bundle
        self._ends: dict[str, JournalEnd] = {}

    def checked_lines(self, run: str, body: bytes) -> list[SentLine]:
        """Read what a browser sent, and refuse all of it if any line is not an event of this run."""
        sent = []
        for line in body.splitlines():
            if not line:
                continue
            event = read_event(line)
            if event is None or event.run != run or not self._fits_bundle(event):
                raise RefusedRequest(HTTPStatus.BAD_REQUEST, f"Event {len(sent) + 1} of this request is malformed.")
            sent.append((line, event))
        if not sent:
            raise RefusedRequest(HTTPStatus.BAD_REQUEST, "There are no events.")
        return sent

    def append(self, run: str, sent: Sequence[SentLine]) -> bool:
        """Store the events that are new, and return True once they are on the disk.

        Returns False, and stores nothing, if earlier events are missing. An erased person's events are confirmed
        and dropped, so that the answer does not tell a stranger who was erased.
        """
        path = journal_path(self._study, self._bundle.name, run)
        end = self._end_of(run, path)
        new_lines = []
        for line, event in sent:
            if end.last is not None and event.order <= end.last:
                continue
            if not follows(event, end.last):
                return self._drop_if_erased(run, end, path)
            new_lines.append(line)
            end = self._after(end, event, end.size + len(line) + NEWLINES_PER_LINE)
        if end.size > LARGEST_JOURNAL:
            raise RefusedRequest(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The journal is too long.")
        if not self._drop_if_erased(run, end, path):
            # Even with no new line the file is synced, since a server that crashed may have written without that.
            append_lines(path, new_lines)
            self._ends[run] = end
            self._drop_if_erased(run, end, path)
        return True

    def _fits_bundle(self, event: Event) -> bool:
        if not isinstance(event, OpeningEvent):
            return True
        return event.bundle == self._bundle.name and event.place <= self._bundle.places

    def _after(self, end: JournalEnd, event: Event, size: int) -> JournalEnd:
        if not end.participant and isinstance(event, OpeningEvent):
            end = replace(end, participant=participant_id(self._bundle.key, event.id))
        return replace(end, size=size, last=event.order)

    def _end_of(self, run: str, path: Path) -> JournalEnd:
        """Find where a journal ends. The file is read only if it is not as this server left it."""
        try:
            known = self._ends.get(run)
            if known and known.size == path.stat().st_size:
                return known
            content = path.read_bytes()
        except FileNotFoundError:
            return JournalEnd()
        joined = join_events(filter(None, map(read_event, content.splitlines())))
        end = JournalEnd(len(content))
        for event in joined.events:
            end = self._after(end, event, end.size)
        return end

    def _drop_if_erased(self, run: str, end: JournalEnd, path: Path) -> bool:
        """Delete a journal whose run or participant has been erased, and say whether that is so."""
        if end.participant and is_marked_erased(self._study, end.participant):
            mark_erased(self._study, run)  # Its later events do not say whose they are.
        if not is_marked_erased(self._study, run):
            return False
        remove(path)
        return True
