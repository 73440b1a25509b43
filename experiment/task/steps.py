"""A run as plain data: a graph of named steps, each of which says what is shown and which step comes next.

`timeline_of` makes it, and `session` walks it. A walker draws no random number, and keeps only these:

- whether each trial so far was answered rightly, for gates and rests;
- whether the last screen was a page, after which a trial has its ready screen and no rest is due;
- the steps that it has passed, and the last trial, to know where a resumed run starts.
"""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from ..study.runs.course import Gate
from .screens import NO_BOX, FeedbackScreen, Page, QuestionScreen, ReadyScreen, TrialScreen


@dataclass(frozen=True)
class PageStep:
    """Shows a page.

    Attributes
    ----------
    next : the step that each button leads to
    back : the step that the Back button leads to, if the page has one
    answer, values : if the page is a question, the name that its answer is stored under, and each button's answer
    """

    kind: ClassVar[str] = "page"
    page: Page
    next: tuple[str, ...]
    back: str | None = None
    answer: str = ""
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class EntryStep:
    """Takes a typed number or a line of text."""

    kind: ClassVar[str] = "entry"
    asked: QuestionScreen
    next: str
    back: str | None = None


@dataclass(frozen=True)
class TrialForm:
    """All of a trial but its cues. Many trials share one, and `TrialStep.fill` puts a trial's cues on its screens.

    Attributes
    ----------
    asks : the kind of response
    screen : the screen that takes the response, or that is watched
    ready : what comes first, if the screen before the trial was a page
    right_box : the box that counts as a right answer at a gate, or `NO_BOX`
    confidence : for each box, the scale that follows its choice. It is empty if confidence is not rated.
    replies : what follows the choice of each box. A rating has one reply, whatever its value.
    timeout : what follows if the time limit passes
    """

    phase: str
    asks: Literal["choice", "rating", "nothing"]
    screen: TrialScreen
    ready: ReadyScreen | None = None
    right_box: int = NO_BOX
    confidence: tuple[TrialScreen, ...] = ()
    replies: tuple[FeedbackScreen, ...] = ()
    timeout: FeedbackScreen | None = None

    def reply(self, box: int | None) -> FeedbackScreen | None:
        """Return what follows an answer, or with None what follows no answer."""
        if box is None:
            return self.timeout
        return self.replies[box if self.asks == "choice" else 0]


@dataclass(frozen=True)
class TrialStep:
    """Runs one line of the plan. `form` is an index among the timeline's forms, and the rest is as in `TrialScreen`."""

    kind: ClassVar[str] = "trial"
    line: int
    form: int
    looks: tuple[str, ...]
    heights: tuple[float, ...] | None
    progress: float | None
    gap_ms: float
    next: str

    def fill(self, screen: TrialScreen, number: int = 1, step: str = "") -> TrialScreen:
        """Put this trial's cues on one of its form's screens."""
        return replace(
            screen,
            number=number,
            looks=self.looks,
            heights=self.heights,
            progress=self.progress,
            line=self.line,
            step=step,
        )


@dataclass(frozen=True)
class GateStep:
    """Shows nothing, and leads to `met` if the phase's criterion has been met, or else to `next`."""

    kind: ClassVar[str] = "gate"
    gate: Gate
    met: str
    next: str


@dataclass(frozen=True)
class RestStep:
    """Shows its page if the number of trials so far is a multiple of `every`, unless a page has just been shown."""

    kind: ClassVar[str] = "rest"
    page: Page
    every: int
    next: str


@dataclass(frozen=True)
class NoteStep:
    """Shows nothing, and has the session store a fact.

    The facts are that consent was given, that it was declined, that someone who declined went back, that the checks
    on the instructions were tried once more, and that the trials are complete.
    """

    kind: ClassVar[str] = "note"
    fact: Literal["consented", "declined", "reconsidered", "attempt", "complete"]
    next: str


@dataclass(frozen=True)
class EndStep:
    """Ends the session."""

    kind: ClassVar[str] = "end"
    exit: Literal["completed", "declined"]


Step = PageStep | EntryStep | TrialStep | GateStep | RestStep | NoteStep | EndStep


@dataclass(frozen=True)
class Checkpoint:
    """A run that has not passed the step `unless` resumes at `step`, or with None after its last saved trial."""

    unless: str
    step: str | None


@dataclass(frozen=True)
class Timeline:
    """Everything that one participant could meet.

    Attributes
    ----------
    steps : by name, in the order of a session
    forms : what the trials share
    checkpoints : the first that applies says where a sitting starts, whether the run is new or resumed
    resume : the page that opens a sitting if some trials are already saved
    """

    steps: dict[str, Step]
    forms: tuple[TrialForm, ...]
    checkpoints: tuple[Checkpoint, ...]
    resume: Page | None

    def start(self, passed: Container[str] = (), last_trial: str = "") -> str:
        """Name the step at which a sitting starts, given the steps that were passed and the last saved trial."""
        checkpoint = next(point for point in self.checkpoints if point.unless not in passed)
        if checkpoint.step is not None:
            return checkpoint.step
        trial = self.steps[last_trial]
        assert isinstance(trial, TrialStep)
        return trial.next

    def trials(self) -> list[TrialStep]:
        """List the trials' steps, in the order of the plan."""
        return [step for step in self.steps.values() if isinstance(step, TrialStep)]
