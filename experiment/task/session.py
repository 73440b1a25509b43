"""The course of a session. Whoever answers, a person at a screen or a model, goes through this same code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..study.runs.log import RunLog
from ..study.runs.records import now
from .script import COLOUR_VISION, Ask, Page, Row, Script, Trial

BACK = -1
CHECK_ATTEMPTS = "check_attempts"


class Stopped(Exception):
    """The experimenter stopped the task."""


@dataclass(frozen=True)
class Response:
    """The chosen box, if any. `onset_s` counts from the start of the sitting; `gap_ms` is the blank before it."""

    box: int | None
    rt_ms: float | None = None
    onset_s: float | None = None
    onset_utc: str | None = None
    gap_ms: float | None = None
    paused: bool = False


class Responder(Protocol):
    def read(self, page: Page) -> int:
        """Show a page, and return the button chosen, or `BACK`."""
        ...

    def enter(self, ask: Ask) -> str:
        """Take a typed number or line of text, or "" if the question is skipped."""
        ...

    def choose(self, trial: Trial) -> Response:
        """Leave the gap, then show the trial until a box is chosen or the time is up."""
        ...

    def watch(self, trial: Trial) -> Response:
        """Leave the gap, then show the trial for its time."""
        ...

    def rate(self, scale: Trial) -> Response:
        """Show the scale of confidence until a point is chosen."""
        ...

    def tell(self, reply: Trial, ms: float, can_leave: bool) -> None:
        """Show what follows a choice for so long, or with `can_leave` until the person goes on."""
        ...


class Scripted:
    """Stands in for a person without a screen: agrees to every page, and gives prepared answers.

    `boxes` has an entry for each trial in turn, which counts among the boxes on offer. None lets the time run out.
    """

    def __init__(self, boxes: Sequence[int | None]) -> None:
        self.boxes = boxes

    def read(self, page: Page) -> int:
        return page.expected

    def enter(self, ask: Ask) -> str:
        return f"{sum(ask.question.range) / 2:.12g}" if ask.question.range else "none"

    def choose(self, trial: Trial) -> Response:
        box = self.boxes[trial.number - 1]
        return Response(None if box is None else box % len(trial.boxes), onset_utc=now())

    def watch(self, trial: Trial) -> Response:
        return Response(None, onset_utc=now())

    def rate(self, scale: Trial) -> Response:
        return Response(len(scale.boxes) // 2)

    def tell(self, reply: Trial, ms: float, can_leave: bool) -> None:
        pass


def run_session(log: RunLog, responder: Responder) -> None:
    """Go from the first thing not yet saved to the closing page, or until the task is stopped."""
    session = _Session(log, responder)
    try:
        if session.consent():
            session.questions("before")
            session.instruct()
            session.trials()
            log.update(status="complete")
            session.questions("after")
            session.show(session.script.page(session.text.debrief))
            session.show(session.script.page(session.text.closing, session.text.finish))
    except Stopped:
        pass


class _Session:
    def __init__(self, log: RunLog, responder: Responder) -> None:
        self.log, self.responder, self.script = log, responder, Script(log.run, log.design)
        self.settings, self.text = log.run.settings, log.run.settings.text

    def show(self, page: Page) -> int:
        return self.responder.read(page) if page.text.strip() else 0

    def consent(self) -> bool:
        text, page = self.text, self.script.page
        while not self.log.run.consented:
            if self.show(page(text.consent, text.agree, text.decline)) == 0:
                self.log.update(consented=True)
                break
            self.log.update(status="declined")
            if self.show(self.script.declined()) != BACK:
                return False
            self.log.update(status="started")
        return True

    def questions(self, when: str) -> None:
        for ask in self.script.questions(when):
            if ask.name in self.log.run.answers or (ask.name == COLOUR_VISION and self.log.run.colour_vision):
                continue
            if ask.question.answers:
                answer = (*ask.question.answers, "")[self.responder.read(self.script.choice(ask))]
            else:
                answer = self.responder.enter(ask)
            self._save(ask.name, answer)

    def instruct(self) -> None:
        """The instructions, again and again until every check on them is passed."""
        script = self.script
        if self.log.done:
            self.show(script.page(self.text.resume))
            return
        attempts = int(self.log.run.answers.get(CHECK_ATTEMPTS, 0))
        while True:
            self.show(script.page(script.story.instructions))
            if self.settings.pages.example and self.responder.read(script.example()) == BACK:
                continue
            passed, attempts = all(self.responder.read(each) == each.expected for each in script.checks()), attempts + 1
            if self.settings.checks:
                self._save(CHECK_ATTEMPTS, str(attempts))
            if passed:
                return
            self.show(script.page(self.text.read_again))

    def trials(self) -> None:
        log, every, began = self.log, self.settings.pages.rest_every, self.log.done
        while not log.course.finished:
            row = log.plan[log.course.place]
            opening = self.script.opening(row["phase"]) if log.course.opens_phase else self.script.page("")
            if opening.text.strip():
                self.show(opening)
            elif every and log.done % every == 0 and log.done > began:
                self.show(self.script.page(self.text.rest))
            self._trial(row)

    def _trial(self, row: Row) -> None:
        script, responder, log = self.script, self.responder, self.log
        phase, correct = script.phases[row["phase"]], log.run.outcome_names.get(row["correct"])
        trial = script.trial(row, log.done + 1)
        if phase.watch:
            trial = script.watched(trial, correct)
        response = responder.watch(trial) if phase.watch else responder.choose(trial)
        box, rating = response.box, Response(None)
        if box is not None and script.is_rated(phase.name):
            rating = responder.rate(script.rating(trial))
        chosen = "" if box is None else trial.boxes[box]
        # Saved before the feedback, so that a crash never repeats a trial whose answer was shown.
        log.append(
            {
                **row,
                **vars(response),
                "participant": log.run.participant,
                "design": log.design.name,
                "trial": trial.number,
                "offered": "+".join(log.design.offered(phase)),
                "watched": int(phase.watch),
                "response": script.outcome_of.get(chosen, ""),
                "accuracy": int(chosen == correct) if correct and not phase.watch else None,
                "timed_out": int(box is None and not phase.watch),
                "confidence": None if rating.box is None else rating.box + 1,
                "confidence_rt_ms": rating.rt_ms,
                "cues_shown": "|".join(trial.looks),
                "boxes": "|".join(trial.boxes),
                "response_name": chosen,
                "response_key": script.key_of.get(chosen, ""),
                "paused": int(response.paused or rating.paused),
                "sitting": len(log.run.sittings),
            }
        )
        if not phase.watch:
            _, reply, ms = script.reply(trial, box, correct)
            responder.tell(reply, ms, can_leave=bool(chosen and correct))

    def _save(self, name: str, answer: str) -> None:
        if name == COLOUR_VISION and name not in self.settings.questions:
            self.log.update(colour_vision=answer)
        else:
            self.log.update(answers=self.log.run.answers | {name: answer})
