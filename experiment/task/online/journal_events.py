"""The events of a journal, which is the list of a participant's answers that their browser sends.

A journal is text, with one event on each line as JSON. It comes from a stranger's computer, so nothing in it is
trusted. This file checks the fields' types, and `collecting.replaying` checks that the events could have happened.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from ...validation import FORMAT, Strict
from ..session import Response
from .journal_files import RECRUITMENT_ID, RUN_NAME

LONGEST_LINE = 20_000
LATEST_TIME_MS = 10**13
"""A time in the 23rd century, in milliseconds since 1970."""
MOST_PIXELS = 10**5
LARGEST_SCALE = 1000

EventOrder = tuple[int, int]
"""An event's sitting and number. It grows with each event that a browser adds."""


class JournalPart(Strict):
    """Unlike a settings file, a journal may not give a number as text."""

    model_config = ConfigDict(strict=True)


class BrowserScreen(JournalPart):
    """A participant's screen, in device pixels. If they `matched` a card, `px_per_mm` is its true scale."""

    width: int = Field(ge=0, le=MOST_PIXELS)
    height: int = Field(ge=0, le=MOST_PIXELS)
    ratio: float = Field(gt=0, le=LARGEST_SCALE)
    px_per_mm: float = Field(gt=0, le=LARGEST_SCALE)
    matched: bool


class EventBase(JournalPart):
    """What every event has.

    Attributes
    ----------
    run : the journal's random name
    n : the event's number, from 0
    sitting : when the page was last loaded, in milliseconds since 1970 by the server's clock
    """

    run: str = Field(pattern=f"^{RUN_NAME.pattern}$")
    n: int = Field(ge=0)
    sitting: int = Field(ge=0, le=LATEST_TIME_MS)

    @property
    def order(self) -> EventOrder:
        return self.sitting, self.n


class OpeningEvent(EventBase):
    """An event that says whose run this is. Its `id` is the recruitment ID."""

    format: int = Field(ge=1, le=FORMAT)
    bundle: str = Field(pattern=r"^[0-9a-f]{1,32}$")
    place: int = Field(ge=1)
    id: str = Field(pattern=f"^{RECRUITMENT_ID.pattern}$")
    pilot: bool

    @property
    def identity(self) -> tuple[str, int, str]:
        """What all of a run's opening events must share."""
        return self.bundle, self.place, self.id.lower()


class SittingEvent(OpeningEvent):
    """The page was loaded. A place was taken `at_random` if the board could not be reached."""

    kind: Literal["sitting"]
    at_random: bool = False
    screen: BrowserScreen
    browser: Literal["chromium", "firefox", "safari", "other"]
    webdriver: bool


class DeclinedEvent(OpeningEvent):
    """Consent was refused. This is the only event of such a run."""

    kind: Literal["declined"]


class ScreenEvent(EventBase):
    """The screen changed, and was measured again."""

    kind: Literal["screen"]
    screen: BrowserScreen


class StepEvent(EventBase):
    """The answer to a step of the timeline.

    Attributes
    ----------
    step : the index of the step among those of the timeline
    untrusted : whether the browser says that a script made the click or the key press
    feedback_s : when the feedback of the trial before this step appeared. That trial was saved before it did.
    """

    step: int
    untrusted: bool = False
    feedback_s: float | None = None


class PageEvent(StepEvent):
    """The `answer` is a button's index, or -1 for Back."""

    kind: Literal["page"]
    answer: int


class EntryEvent(StepEvent):
    """The `answer` is the text as it was typed, or None for Back."""

    kind: Literal["entry"]
    answer: str | None


class TrialEvent(StepEvent):
    kind: Literal["trial"]
    response: Response
    confidence: Response | None = None


Event = SittingEvent | DeclinedEvent | ScreenEvent | PageEvent | EntryEvent | TrialEvent
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def read_event(line: bytes) -> Event | None:
    """Read one line of a journal, or return None if it is not an event."""
    if len(line) > LONGEST_LINE or not line.isascii():
        return None
    try:
        return _EVENT.validate_json(line)
    except ValidationError:
        return None


@dataclass
class JoinedEvents:
    """One run's events, each once and in order, as far as they make an unbroken whole.

    Attributes
    ----------
    events : those that count
    replaced : those that the browser lost in a crash, so that a later sitting took their numbers
    fault : why later events could not be joined on, if there are any
    """

    events: list[Event] = field(default_factory=list)
    replaced: list[Event] = field(default_factory=list)
    fault: str = ""

    def all_events(self) -> list[Event]:
        """List the events that count and those that were replaced, in the order in which they happened."""
        return sorted(self.replaced + self.events, key=lambda event: event.order)


def follows(event: Event, last: EventOrder | None) -> bool:
    """Whether a later event comes straight after the `last` one. A new sitting may go back to an earlier number."""
    if last is None:
        return event.n == 0 and isinstance(event, OpeningEvent)
    sitting, number = last
    if event.sitting == sitting:
        return event.n == number + 1
    return isinstance(event, OpeningEvent) and event.n <= number + 1


def join_events(events: Iterable[Event]) -> JoinedEvents:
    """Put together one run's events, which may have come in any order and any number of times."""
    by_order: dict[EventOrder, Event] = {}
    disputed = set()
    for event in events:
        if by_order.setdefault(event.order, event) != event:
            disputed.add(event.order)
    joined = JoinedEvents()
    last = None
    identities = set()
    for order, event in sorted(by_order.items()):
        if order in disputed:
            joined.fault = f"there are two different events with the number {event.n}"
            break
        if not follows(event, last):
            joined.fault = f"an event is missing or damaged before number {event.n}"
            break
        if isinstance(event, OpeningEvent):
            identities.add(event.identity)
        if len(identities) > 1:
            joined.fault = f"event {event.n} belongs to another person or place"
            break
        joined.replaced += joined.events[event.n :]
        joined.events[event.n :] = [event]
        last = order
    return joined
