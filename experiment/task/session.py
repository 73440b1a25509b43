"""Walks a run's timeline, and saves what happens. A participant at a screen and a model both go through this code."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from ..study.runs.log import RunState
from ..study.runs.records import now
from .screens import BACK, Page, QuestionScreen, ReadyScreen, TrialScreen
from .script import COLOUR_VISION, Script
from .steps import EndStep, EntryStep, GateStep, NoteStep, PageStep, RestStep, Timeline, TrialForm, TrialStep
from .timeline import COMPLETE, CONSENTED, question_step_name, timeline_of, trial_step_name
from .trial_forms import phase_screens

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

    `boxes` has an entry for each trial in turn, which is an index among the boxes or the scale's points. None lets
    the time run out. Confidence and typed numbers are the middle of their scale.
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

    def __init__(self, boxes: Sequence[int], log: RunState) -> None:
        super().__init__(boxes)
        self.log = log

    def _prepared_box(self, trial: TrialScreen) -> int | None:
        return self.boxes[self.log.course.place]


def run_session(log: RunState, responder: Responder, timeline: Timeline | None = None) -> None:
    """Walk from the first thing that is not yet saved to the end, or until the task is stopped.

    The run's `timeline` is made here, unless the caller has it already.
    """
    with suppress(Stopped):
        _Walker(log, responder, timeline or timeline_of(log.run, log.design)).walk()


class _Walker:
    """Each method that takes a step does what the step says, and returns the name of the next."""

    def __init__(self, log: RunState, responder: Responder, timeline: Timeline) -> None:
        self.log = log
        self.responder = responder
        self.timeline = timeline
        script = Script(log.run, log.design)
        self.screens = {phase.name: phase_screens(script, phase) for phase in log.design.phases}
        self.after_page = True

    def walk(self) -> None:
        last = self.log.course.last
        name = self.timeline.start(self._passed(), "" if last is None else trial_step_name(last))
        if self.log.done and self.timeline.resume:
            self._read(self.timeline.resume, "resume")
        while True:
            match self.timeline.steps[name]:
                case PageStep() as step:
                    name = self._page(step, name)
                case EntryStep() as step:
                    name = self._entry(step, name)
                case TrialStep() as step:
                    name = self._trial(step, name)
                case GateStep() as step:
                    name = step.met if step.gate.is_met(self.log.course.right) else step.next
                case RestStep() as step:
                    name = self._rest(step, name)
                case NoteStep() as step:
                    name = self._note(step)
                case EndStep():
                    return

    def _passed(self) -> set[str]:
        """Name the checkpoints' steps that the record and the saved trials show to have been passed."""
        run = self.log.run
        passed = set(map(question_step_name, run.answers))
        if run.colour_vision:
            passed.add(question_step_name(COLOUR_VISION))
        if run.consented:
            passed.add(CONSENTED)
        if self.log.done:
            passed.add(trial_step_name(0))
        if self.log.course.finished:
            passed.add(COMPLETE)
        return passed

    def _read(self, page: Page, name: str) -> int:
        self.after_page = True
        return self.responder.read(replace(page, step=name))

    def _page(self, step: PageStep, name: str) -> str:
        button = self._read(step.page, name)
        if button == BACK:
            return step.back or name
        if step.answer:
            self._save_answer(step.answer, step.values[button])
        return step.next[button]

    def _entry(self, step: EntryStep, name: str) -> str:
        self.after_page = True
        earlier = self.log.run.answers.get(step.asked.name, "")
        answer = self.responder.enter(replace(step.asked, earlier=earlier, step=name))
        if answer is None:
            return step.back or name
        self._save_answer(step.asked.name, answer)
        return step.next

    def _rest(self, step: RestStep, name: str) -> str:
        if self.log.done % step.every == 0 and not self.after_page:
            self._read(step.page, name)
        return step.next

    def _note(self, step: NoteStep) -> str:
        log = self.log
        match step.fact:
            case "consented":
                log.update(consented=True)
            case "declined":  # They may have come back from the questions, and are told that nothing is kept.
                log.update(status="declined", consented=False, answers={}, colour_vision=None)
            case "reconsidered":
                log.update(status="started")
            case "attempt":
                self._save_answer(CHECK_ATTEMPTS, str(int(log.run.answers.get(CHECK_ATTEMPTS, 0)) + 1))
            case "complete":
                log.update(status="complete")
        return step.next

    def _save_answer(self, name: str, answer: str) -> None:
        """The built-in question on colour vision has a field of its own in the record."""
        if name == COLOUR_VISION and name not in self.log.run.settings.questions:
            self.log.update(colour_vision=answer)
        else:
            self.log.update(answers=self.log.run.answers | {name: answer})

    def _trial(self, step: TrialStep, name: str) -> str:
        responder = self.responder
        form = self.timeline.forms[step.form]
        number = self.log.done + 1
        if self.after_page and form.ready:
            responder.ready(replace(form.ready, step=name))
        self.after_page = False

        screen = replace(step.fill(form.screen, number, name), gap_ms=step.gap_ms)
        response = responder.watch(screen) if form.asks == "nothing" else responder.choose(screen)
        confidence = Response(None)
        if form.confidence and response.box is not None:
            confidence = responder.rate(step.fill(form.confidence[response.box], number, name))
        # Saved before the feedback, so that a crash never repeats a trial whose answer was shown.
        self.log.append(self._row(form, screen, response, confidence))

        if reply := form.reply(response.box):
            responder.tell(step.fill(reply.screen, number, name), reply.ms, reply.can_leave, self.log.end_trial)
        self.log.end_trial()
        return step.next

    def _row(self, form: TrialForm, screen: TrialScreen, response: Response, confidence: Response) -> dict[str, object]:
        log = self.log
        screens = self.screens[form.phase]
        return {
            **log.plan[screen.line],
            "participant": log.run.participant,
            "design": log.design.name,
            "trial": screen.number,
            "offered": "+".join(log.design.offered(screens.phase)),
            "response": "",
            "watched": 0,
            "timed_out": 0,
            **screens.cells(form, response.box),
            "rt_ms": response.rt_ms,
            "confidence": None if confidence.box is None else confidence.box + 1,
            "confidence_rt_ms": confidence.rt_ms,
            "cues_shown": "|".join(screen.looks),
            "cue_rects": "|".join(" ".join(map(str, rect)) for rect in response.cue_rects),
            "boxes": "|".join(screen.boxes),
            "onset_s": response.onset_s,
            "onset_utc": response.onset_utc,
            "gap_ms": response.gap_ms,
            "fixation_s": response.fixation_s,
            "response_s": response.response_s,
            "paused": int(response.paused or confidence.paused),
            "sitting": len(log.run.sittings),
        }
