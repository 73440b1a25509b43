"""Estimates how long a run takes, by walking its timeline at a guessed pace."""

import math
from collections.abc import Callable

from ..design.schema import Design
from ..study.runs.log import RunState
from ..study.runs.records import Record
from ..study.runs.run import Run
from ..validation import FORMAT
from .screens import Page, QuestionScreen, ReadyScreen, TrialScreen
from .session import Response, Scripted, run_session
from .steps import RestStep, Timeline
from .timeline import CONSENT, timeline_of

# Our guesses at a participant's pace. They are not measurements.
CHOICE_S = 2.5
RATING_S = 4
CONFIDENCE_S = 1.5
FEEDBACK_S = 1.5
QUESTION_S = 10
REST_S = 20
WORDS_A_MINUTE = 200


def run_length(run: Run, design: Design, meets_criteria: bool) -> tuple[int, float]:
    """Return the trials and the minutes of someone who meets each criterion as soon as possible, or never."""
    timeline = timeline_of(run, design)
    state = RunState(Record(format=FORMAT, kind="simulated", run=run, designs=(design,)))
    stopwatch = _Stopwatch(timeline, is_right=meets_criteria)
    run_session(state, stopwatch, timeline)
    return state.done, stopwatch.seconds / 60


class _Stopwatch(Scripted):
    """A responder who is always right or always wrong, and adds up the time that each screen would take."""

    def __init__(self, timeline: Timeline, is_right: bool) -> None:
        right_boxes = [timeline.forms[trial.form].right_box for trial in timeline.trials()]
        super().__init__(right_boxes if is_right else [box + 1 for box in right_boxes])
        self.timeline = timeline
        self.seconds = 0.0

    def read(self, page: Page) -> int:
        is_question = len(page.buttons) > 1 and page.step != CONSENT
        if isinstance(self.timeline.steps[page.step], RestStep):
            self.seconds += REST_S
        elif is_question or page.example:
            self.seconds += QUESTION_S
        else:
            self.seconds += _reading_s(page.text)
        return super().read(page)

    def enter(self, asked: QuestionScreen) -> str:
        self.seconds += QUESTION_S
        return super().enter(asked)

    def ready(self, screen: ReadyScreen) -> None:
        self.seconds += _reading_s(screen.text)

    def choose(self, trial: TrialScreen) -> Response:
        answer_s = RATING_S if trial.scale else CHOICE_S
        self.seconds += (trial.gap_ms + trial.fixation_ms) / 1000 + min(answer_s, trial.limit_ms / 1000 or math.inf)
        return super().choose(trial)

    def watch(self, trial: TrialScreen) -> Response:
        self.seconds += (trial.gap_ms + trial.fixation_ms + trial.limit_ms) / 1000
        return super().watch(trial)

    def rate(self, scale: TrialScreen) -> Response:
        self.seconds += CONFIDENCE_S
        return super().rate(scale)

    def tell(
        self, reply: TrialScreen, ms: float, can_leave: bool, shown: Callable[[float], None] | None = None
    ) -> None:
        self.seconds += min(FEEDBACK_S, ms / 1000) if can_leave else ms / 1000

    def _prepared_box(self, trial: TrialScreen) -> int | None:
        return self.boxes[trial.line]


def _reading_s(text: str) -> float:
    return 60 * len(text.split()) / WORDS_A_MINUTE
