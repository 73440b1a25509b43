"""Replaying a journal through the ordinary session, which scores each answer and makes the rows, as in the lab."""

import re
import unicodedata
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from pydantic import ValidationError

from ....study.runs.log import RunState
from ....study.runs.records import Record, software
from ....study.runs.run import Calibration, Screen, Sitting
from ...screens import BACK, Page, QuestionScreen, ReadyScreen, TrialScreen
from ...session import Response, Stopped, run_session
from ...steps import RestStep, Timeline
from ...timeline import timeline_of
from ...typed_answers import accepted
from ..journal_events import (
    MOST_PIXELS,
    BrowserScreen,
    DeclinedEvent,
    EntryEvent,
    Event,
    OpeningEvent,
    PageEvent,
    ScreenEvent,
    SittingEvent,
    StepEvent,
    TrialEvent,
)

MOST_SITTINGS = 1000
LONGEST_TIME_S = 366 * 24 * 3600
"""A tab can be left open for a very long time."""
EARLIEST_MS = -1000
"""A browser may date a key press slightly before the frame that it answers."""
SHORTEST_HIDDEN_ID = 5
"""A shorter recruitment ID could be part of an honest answer by chance."""
HIDDEN_ID = "[recruitment ID]"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Wanted = TypeVar("Wanted", bound=StepEvent)


class ImpossibleEvent(Exception):
    """An event that the player could not have written. The message never repeats what the event holds."""


def first_sitting(opening: OpeningEvent) -> Sitting:
    """Give the sitting with which a run began, as yet without its screen. The run's key follows from this."""
    browser = {"browser": opening.browser} if isinstance(opening, SittingEvent) else {}
    return Sitting(
        first_trial=1,
        started=_spelt(_EPOCH + timedelta(milliseconds=opening.sitting)),
        computer=f"online:{opening.run}",
        software={"ibre": software().get("ibre", ""), **browser},
        screen=None,
    )


def replay(record: Record, events: Sequence[Event]) -> tuple[RunState, str]:
    """Go through a run's joined events, starting from the `record` of its place with its `first_sitting`.

    Returns the run with its rows. If an event is impossible, the run stops before it, and the text says why.
    """
    state = RunState(record)
    fault = ""
    if isinstance(events[0], DeclinedEvent):
        state.update(status="declined")
    else:
        timeline = timeline_of(state.run, state.design)
        responder = JournalResponder(state, timeline, events)
        try:
            run_session(state, responder, timeline)
            responder.check_nothing_is_left()
        except ImpossibleEvent as error:
            fault = f"event {responder.event.n} {error}"
    status = "stopped" if state.run.status == "started" else state.run.status
    *earlier, last = state.run.sittings
    state.update(status=status, sittings=(*earlier, last.model_copy(update={"ended_by": status})))
    return state, fault


class JournalResponder:
    """A `Responder` that answers each step from a journal, and stops the session where the journal ends.

    A browser that is reloaded goes on from its first unanswered step, so all of a run's sittings make one walk.

    Attributes
    ----------
    event : the event that was read last
    """

    def __init__(self, state: RunState, timeline: Timeline, events: Sequence[Event]) -> None:
        assert isinstance(events[0], OpeningEvent)
        self._state = state
        self._steps = timeline.steps
        self._index_of = {name: index for index, name in enumerate(timeline.steps)}
        self._opening = events[0]
        self._events = deque(events)
        self.event: Event = events[0]

    def read(self, page: Page) -> int:
        if isinstance(self._steps[page.step], RestStep):  # A rest decides nothing, so it has no event.
            return 0
        button = self._answer_to(page.step, PageEvent).answer
        if not 0 <= button < len(page.buttons) and not (button == BACK and page.back):
            raise ImpossibleEvent("presses a button that its page does not have")
        return button

    def enter(self, asked: QuestionScreen) -> str | None:
        typed = self._answer_to(asked.step, EntryEvent).answer
        if typed is None:
            if not asked.back:
                raise ImpossibleEvent("goes back from a question that has no way back")
            return None
        answer = accepted(asked.question, _without_control_characters(typed))
        is_skipped = asked.question.optional and not typed.strip()
        if len(typed.strip()) > asked.rule.longest or not (answer or is_skipped):
            raise ImpossibleEvent("gives an answer that its question does not take")
        return answer if asked.question.range else self._without_recruitment_id(answer)

    def ready(self, screen: ReadyScreen) -> None:
        pass

    def choose(self, trial: TrialScreen) -> Response:
        response = self._answer_to(trial.step, TrialEvent).response
        timed_out = response.box is None and trial.limit_ms > 0
        if not timed_out:
            _check_box(response, trial)
        return _tidied(response, trial)

    def watch(self, trial: TrialScreen) -> Response:
        response = self._answer_to(trial.step, TrialEvent).response
        if response.box is not None:
            raise ImpossibleEvent("answers a trial that is only watched")
        return _tidied(response, trial)

    def rate(self, scale: TrialScreen) -> Response:
        assert isinstance(self.event, TrialEvent)
        if self.event.confidence is None:
            raise ImpossibleEvent("lacks its rating of confidence")
        _check_box(self.event.confidence, scale)
        return _tidied(self.event.confidence, scale)

    def tell(self, reply: TrialScreen, ms: float, can_leave: bool, shown: Callable[[float], None]) -> None:
        following = next((event for event in self._events if not isinstance(event, ScreenEvent)), None)
        if isinstance(following, StepEvent) and following.feedback_s is not None:
            seconds = following.feedback_s
            if 0 <= seconds <= LONGEST_TIME_S:
                shown(round(seconds, 4))

    def check_nothing_is_left(self) -> None:
        for event in self._events:
            if isinstance(event, StepEvent):
                self.event = event
                raise ImpossibleEvent("comes after the end of the study")

    def _answer_to(self, step: str, kind: type[Wanted]) -> Wanted:
        """Take the next answer, after any new sittings and screens that come before it."""
        while self._events:
            event = self.event = self._events.popleft()
            if isinstance(event, SittingEvent):
                self._begin_sitting(event)
            elif isinstance(event, ScreenEvent):
                # A sitting has one screen, so this begins another. Its times still count from the same start.
                self._add_sitting(self._state.run.sittings[-1], event.screen)
            elif isinstance(event, kind) and event.step == self._index_of[step]:
                return event
            else:
                raise ImpossibleEvent("is not an answer to the step that was due")
        raise Stopped

    def _begin_sitting(self, event: SittingEvent) -> None:
        # The run's key rests on its first sitting, which stays as it is even if a crash made the browser start afresh.
        sitting = self._state.run.sittings[0] if event is self._opening else first_sitting(event)
        self._add_sitting(sitting, event.screen)

    def _add_sitting(self, sitting: Sitting, screen: BrowserScreen) -> None:
        state = self._state
        earlier = () if self.event is self._opening else state.run.sittings
        if len(earlier) >= MOST_SITTINGS:
            raise ImpossibleEvent(f"is past the limit of {MOST_SITTINGS:,} sittings")
        changes = {"first_trial": state.done + 1, "screen": _screen_of(screen, sitting.started)}
        state.update(sittings=(*earlier, sitting.model_copy(update=changes)))

    def _without_recruitment_id(self, answer: str) -> str:
        """Many studies ask people to type their ID, and some people add it unasked."""
        if len(self._opening.id) < SHORTEST_HIDDEN_ID:
            return answer
        return re.sub(re.escape(self._opening.id), HIDDEN_ID, answer, flags=re.IGNORECASE)


def _screen_of(screen: BrowserScreen, made: str) -> Screen:
    size = (screen.width, screen.height)
    calibration = None
    if screen.matched:
        try:
            calibration = Calibration(
                px_per_mm=screen.px_per_mm, resolution=size, method="matched", made=made, moves_pointer=False
            )
        except ValidationError:
            raise ImpossibleEvent("gives a scale that no screen has") from None
    return Screen(number=0, size=size, px_per_mm=screen.px_per_mm, calibration=calibration)


def _without_control_characters(text: str) -> str:
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)


def _check_box(response: Response, screen: TrialScreen) -> None:
    if response.box is None or not 0 <= response.box < screen.options:
        raise ImpossibleEvent("gives an answer that its trial does not offer")


def _tidied(response: Response, screen: TrialScreen) -> Response:
    """Check a response's times and places, and round the times to a tenth of a millisecond."""
    rectangles = response.cue_rects
    if len(rectangles) > len(screen.looks) or any(abs(pixels) > MOST_PIXELS for cue in rectangles for pixels in cue):
        raise ImpossibleEvent("puts cues where its trial has none")
    rt_ms = _milliseconds(response.rt_ms)
    return replace(
        response,
        rt_ms=None if rt_ms is None else max(rt_ms, 0.0),
        gap_ms=_milliseconds(response.gap_ms),
        onset_s=_seconds(response.onset_s),
        fixation_s=_seconds(response.fixation_s),
        response_s=_seconds(response.response_s),
        onset_utc=_calendar_time(response.onset_utc),
    )


def _milliseconds(value: float | None) -> float | None:
    if value is None:
        return None
    if not EARLIEST_MS <= value <= 1000 * LONGEST_TIME_S:
        raise ImpossibleEvent("has an impossible time")
    return round(value, 1)


def _seconds(value: float | None) -> float | None:
    if value is None:
        return None
    _milliseconds(1000 * value)
    return round(value, 4)


def _calendar_time(text: str | None) -> str | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is not None:
            return _spelt(moment.astimezone(UTC))
    except (ValueError, OverflowError):
        pass
    raise ImpossibleEvent("has an impossible time")


def _spelt(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")
