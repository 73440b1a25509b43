"""The order of a session, and what it saves. A participant at a screen and a model both go through this code."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from ..study.runs.log import RunLog
from ..study.runs.records import now
from .screens import BACK, Page, QuestionScreen, ReadyScreen, TrialScreen
from .script import COLOUR_VISION, Script
from .stimuli import PlannedTrial

CHECK_ATTEMPTS = "check_attempts"
"""The name of the answer that counts a participant's tries at the checks on the instructions."""


class Stopped(Exception):
    """The experimenter stopped the task."""


@dataclass(frozen=True)
class Response:
    """What happened on one screen of a trial.

    Attributes
    ----------
    box : the index of the chosen box or of the scale's point, or None if there was no answer
    rt_ms : the response time
    onset_s, onset_utc : when the screen appeared, from the start of the sitting and by the calendar
    gap_ms : how long the screen was blank before it
    paused : whether Escape or another window broke in
    fixation_s, response_s : when the fixation cross and the answer came, from the start of the sitting
    cue_rects : the left, top, width and height of each cue in pixels, in the order of the screen's `looks`
    """

    box: int | None
    rt_ms: float | None = None
    onset_s: float | None = None
    onset_utc: str | None = None
    gap_ms: float | None = None
    paused: bool = False
    fixation_s: float | None = None
    response_s: float | None = None
    cue_rects: tuple[tuple[int, int, int, int], ...] = ()


class Responder(Protocol):
    """Whatever shows the screens and gives the answers. Any of its methods may raise `Stopped`."""

    def read(self, page: Page) -> int:
        """Show a page, and return the index of the chosen button, or `BACK`."""
        ...

    def enter(self, asked: QuestionScreen) -> str | None:
        """Take a typed number or line of text. Return "" if the question is skipped, and None to go back."""
        ...

    def ready(self, screen: ReadyScreen) -> None:
        """Wait until the participant is ready for a trial."""
        ...

    def choose(self, trial: TrialScreen) -> Response:
        """Show the gap and any fixation cross, then the trial until it has its choice or rating, or the time is up."""
        ...

    def watch(self, trial: TrialScreen) -> Response:
        """Show the gap and any fixation cross, then a trial that takes no response."""
        ...

    def rate(self, scale: TrialScreen) -> Response:
        """Show the confidence scale until a point is chosen."""
        ...

    def tell(self, reply: TrialScreen, ms: float, can_leave: bool, shown: Callable[[float], None]) -> None:
        """Show what follows an answer for `ms`. With `can_leave`, the participant may go on sooner.

        Call `shown` as soon as it is up, with the seconds from the start of the sitting, to have that time saved.
        """
        ...


class Scripted:
    """A responder without a screen, which agrees to every page and gives prepared answers.

    `boxes` has an entry for each trial in turn, which is an index among the boxes on offer. None lets the time run
    out. Ratings and typed numbers are the middle of their scale.
    """

    def __init__(self, boxes: Sequence[int | None]) -> None:
        self.boxes = boxes

    def read(self, page: Page) -> int:
        return page.expected

    def enter(self, asked: QuestionScreen) -> str:
        if not asked.question.range:
            return "none"
        middle = sum(asked.question.range) / 2
        return f"{middle:.12g}"

    def ready(self, screen: ReadyScreen) -> None:
        pass

    def choose(self, trial: TrialScreen) -> Response:
        box = self._prepared_box(trial)
        if box is not None:
            box %= trial.options
        return Response(box, onset_utc=now())

    def watch(self, trial: TrialScreen) -> Response:
        return Response(None, onset_utc=now())

    def rate(self, scale: TrialScreen) -> Response:
        return Response(len(scale.boxes) // 2)

    def tell(
        self, reply: TrialScreen, ms: float, can_leave: bool, shown: Callable[[float], None] | None = None
    ) -> None:
        pass

    def _prepared_box(self, trial: TrialScreen) -> int | None:
        return self.boxes[trial.number - 1]


class ScriptedByPlan(Scripted):
    """Like `Scripted`, but `boxes` has an entry for each line of the run's plan.

    The plan holds every trial that could come, so the answers cannot run out, wherever a criterion ends a phase.
    """

    def __init__(self, boxes: Sequence[int], log: RunLog) -> None:
        super().__init__(boxes)
        self.log = log

    def _prepared_box(self, trial: TrialScreen) -> int | None:
        return self.boxes[self.log.course.place]


def run_session(log: RunLog, responder: Responder) -> None:
    """Go from the first thing that is not yet saved to the closing page, or until the task is stopped."""
    with suppress(Stopped):
        _Session(log, responder).run()


class _Session:
    def __init__(self, log: RunLog, responder: Responder) -> None:
        self.log = log
        self.responder = responder
        self.script = Script(log.run, log.design)
        self.settings = log.run.settings
        self.text = log.run.settings.text

    def run(self) -> None:
        if not self._get_consent():
            return
        self._ask_questions("before")
        if self.log.done:
            self._show_text(self.text.resume)
        else:
            self._instruct()
        self._run_trials()
        self.log.update(status="complete")
        self._ask_questions("after")
        self._show_text(self.text.debrief)
        self._show(self.script.closing())

    def _show(self, page: Page) -> int:
        """Show a page and return the chosen button. A page with no text is passed over, as if by its first button."""
        return self.responder.read(page) if page.has_text else 0

    def _show_text(self, text: str) -> None:
        self._show(self.script.page(text))

    def _get_consent(self) -> bool:
        while not self.log.run.consented:
            page = self.script.consent()
            if self._show(page) == page.expected:
                self.log.update(consented=True)
                break
            self.log.update(status="declined")
            if self._show(self.script.declined()) != BACK:
                return False
            self.log.update(status="started")
        return True

    def _ask_questions(self, when: str) -> None:
        for asked in self.script.questions(when):
            if not self._is_answered(asked.name):
                self._save_answer(asked.name, self._ask(asked))

    def _ask(self, asked: QuestionScreen) -> str:
        answers = asked.question.answers
        if not answers:
            return self.responder.enter(asked)
        button = self.responder.read(self.script.multiple_choice(asked))
        skipped = button == len(answers)
        return "" if skipped else answers[button]

    def _is_answered(self, name: str) -> bool:
        if name == COLOUR_VISION and self.log.run.colour_vision:
            return True
        return name in self.log.run.answers

    def _save_answer(self, name: str, answer: str) -> None:
        """The built-in question on colour vision has a field of its own in the record."""
        if name == COLOUR_VISION and name not in self.settings.questions:
            self.log.update(colour_vision=answer)
        else:
            self.log.update(answers=self.log.run.answers | {name: answer})

    def _instruct(self) -> None:
        """Show the instructions again and again, until every check on them is passed."""
        script = self.script
        attempts = int(self.log.run.answers.get(CHECK_ATTEMPTS, 0))
        while True:
            self._show_text(script.story.instructions)
            if self.settings.pages.example and self.responder.read(script.example()) == BACK:
                continue
            passed = all(self.responder.read(check) == check.expected for check in script.checks())
            attempts += 1
            if self.settings.checks:
                self._save_answer(CHECK_ATTEMPTS, str(attempts))
            if passed:
                return
            self._show_text(self.text.read_again)

    def _run_trials(self) -> None:
        log = self.log
        rest_every = self.settings.pages.rest_every
        done_at_start = log.done
        while not log.course.finished:
            planned = log.plan[log.course.place]
            opening = self.script.opening(planned["phase"]) if log.course.opens_phase else None
            rest_is_due = rest_every and log.done % rest_every == 0 and log.done > done_at_start
            if opening and opening.has_text:  # it serves as a rest too
                self._show(opening)
            elif rest_is_due:
                self._show_text(self.text.rest)

            if self.script.phases[planned["phase"]].watch:
                self._run_watched_trial(planned)
            else:
                self._run_choice_trial(planned)

    def _run_watched_trial(self, planned: PlannedTrial) -> None:
        trial = self.script.trial(planned, self.log.done + 1)
        trial = self.script.watched(trial, self.script.correct_box(planned))
        self._save_trial(planned, trial, self.responder.watch(trial), rating=Response(None))

    def _run_choice_trial(self, planned: PlannedTrial) -> None:
        script = self.script
        trial = script.trial(planned, self.log.done + 1)
        response = self.responder.choose(trial)
        answered = response.box is not None
        rating = Response(None)
        if answered and script.is_rated(planned["phase"]):
            rating = self.responder.rate(script.confidence_scale(trial))
        # Saved before the feedback, so that a crash never repeats a trial whose answer was shown.
        self._save_trial(planned, trial, response, rating)
        correct = script.correct_box(planned)
        feedback = script.feedback(trial, response.box, correct)
        self.responder.tell(feedback.screen, feedback.ms, can_leave=answered and correct is not None)

    def _save_trial(self, planned: PlannedTrial, trial: TrialScreen, response: Response, rating: Response) -> None:
        log = self.log
        script = self.script
        phase = script.phases[planned["phase"]]
        correct = script.correct_box(planned)
        chosen = "" if response.box is None else trial.boxes[response.box]
        log.append(
            {
                **planned,
                "participant": log.run.participant,
                "design": log.design.name,
                "trial": trial.number,
                "offered": "+".join(log.design.offered(phase)),
                "watched": int(phase.watch),
                "response": script.outcome_of.get(chosen, ""),
                "accuracy": int(chosen == correct) if correct and not phase.watch else None,
                "rt_ms": response.rt_ms,
                "timed_out": int(response.box is None and not phase.watch),
                "confidence": None if rating.box is None else rating.box + 1,
                "confidence_rt_ms": rating.rt_ms,
                "cues_shown": "|".join(trial.looks),
                "boxes": "|".join(trial.boxes),
                "response_name": chosen,
                "response_key": script.key_of.get(chosen, ""),
                "onset_s": response.onset_s,
                "onset_utc": response.onset_utc,
                "gap_ms": response.gap_ms,
                "paused": int(response.paused or rating.paused),
                "sitting": len(log.run.sittings),
            }
        )
