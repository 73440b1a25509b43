"""The order of a session. This is the only place where it is written.

Each part of a session is a dictionary of steps, whose first step is its way in. A part is told which step follows
it, as `then`, so the parts are made from the last to the first.
"""

from dataclasses import replace
from itertools import groupby

from ..design.phases import Phase
from ..design.schema import Design
from ..design.seeds import stream
from ..study.runs.course import gate_after
from ..study.runs.plan import first_lines_of_showings
from ..study.runs.run import Run
from .screens import Page, QuestionScreen, ReadyScreen
from .script import Script
from .steps import (
    Checkpoint,
    EndStep,
    EntryStep,
    GateStep,
    NoteStep,
    PageStep,
    RestStep,
    Step,
    Timeline,
    TrialForm,
    TrialStep,
)
from .trial_forms import phase_screens

Steps = dict[str, Step]

CONSENT = "consent"
CONSENTED = "consented"
COMPLETE = "complete"
END = "end"
ALWAYS = 1
"""The `every` of a rest that does not depend on the number of trials so far."""


def trial_step_name(line: int) -> str:
    """Name the step of a line of the plan. Lines count from 0, and the names from 1."""
    return f"trial {line + 1}"


def question_step_name(answer_name: str) -> str:
    """Name the step of the question whose answer is stored under `answer_name`."""
    return f"question {answer_name}"


def timeline_of(run: Run, design: Design) -> Timeline:
    """Turn a run into every step that its participant could meet. Nothing is left to be drawn at random.

    Parameters
    ----------
    run : the run, with its settings and its plan
    design : the design that it was planned from

    Returns
    -------
    The timeline, which is the same each time for one run.

    Examples
    --------
    >>> from ibre.experiment import load_design
    >>> from ibre.experiment.study.runs.plan import plan_run
    >>> from ibre.experiment.study.settings.study_file import default_settings
    >>> (condition,) = default_settings().conditions([load_design("ibre-basic")])
    >>> timeline = timeline_of(plan_run(condition.settings, condition.design, "p1"), condition.design)
    >>> timeline.steps[timeline.start()].page.buttons
    ('I agree', 'I do not agree')
    >>> timeline.steps["instructions"].next
    ('trial 1',)
    """
    script = Script(run, design)
    trials = _TrialPart(script)
    before = script.questions("before")
    after = script.questions("after")
    last_before = question_step_name(before[-1].name) if before else None
    last_after = question_step_name(after[-1].name) if after else None

    steps = _closing(script, back=last_after)
    closing = _first(steps)
    steps = _questions(script, after, back=None, then=closing) | steps
    steps = {COMPLETE: NoteStep("complete", _first(steps))} | steps
    for phase in reversed(design.phases):
        steps = trials.of_phase(phase, then=_first(steps)) | steps
    steps = _instructions(script, back=last_before, then=_first(steps)) | steps
    instructions = _first(steps)
    consent_page = CONSENT if script.text.consent.strip() else None
    steps = _questions(script, before, back=consent_page, then=instructions) | steps
    steps = _consent(script, then=_first(steps)) | steps

    checkpoints = (
        Checkpoint(unless=CONSENTED, step=_first(steps)),
        *map(_question_checkpoint, before),
        Checkpoint(unless=trial_step_name(0), step=instructions),
        Checkpoint(unless=COMPLETE, step=None),
        *map(_question_checkpoint, after),
        Checkpoint(unless=END, step=closing),
    )
    resume = script.page(script.text.resume)
    return Timeline(steps, tuple(trials.forms), checkpoints, resume if resume.has_text else None)


def _first(steps: Steps, otherwise: str = "") -> str:
    return next(iter(steps), otherwise)


def _page(name: str, page: Page, then: str, back: str | None = None) -> Steps:
    """Make the step of a page with one button, or no step if the study has left the page without text."""
    if not page.has_text and not page.example:
        return {}
    return {name: PageStep(replace(page, back=back is not None), (then,), back)}


def _question_checkpoint(asked: QuestionScreen) -> Checkpoint:
    name = question_step_name(asked.name)
    return Checkpoint(unless=name, step=name)


def _consent(script: Script, then: str) -> Steps:
    """Ask for consent. Someone who declines has a way back, in case the mouse slipped."""
    text = script.text
    agreed: Steps = {CONSENTED: NoteStep("consented", then)}
    page = script.page(text.consent, text.agree, text.decline)
    if not page.has_text:
        return agreed
    last_page = replace(script.page(text.declined, text.finish), last=True)
    declined = _page("after declining", last_page, then="end declined", back="reconsidered")
    if declined:
        declined["reconsidered"] = NoteStep("reconsidered", CONSENT)
    return {
        CONSENT: PageStep(page, (CONSENTED, "declined")),
        "declined": NoteStep("declined", _first(declined, otherwise="end declined")),
        **declined,
        "end declined": EndStep("declined"),
        **agreed,
    }


def _questions(script: Script, questions: list[QuestionScreen], back: str | None, then: str) -> Steps:
    """Put questions in turn, each with a way back to the one before. The first leads back to `back`."""
    names = [question_step_name(asked.name) for asked in questions]
    steps: Steps = {}
    for asked, name, following in zip(questions, names, [*names[1:], then], strict=False):
        answers = asked.question.answers
        if answers:
            page = replace(script.multiple_choice(asked), back=back is not None)
            values = (*answers, "")[: len(page.buttons)]  # a Skip button stores an empty answer
            steps[name] = PageStep(page, (following,) * len(values), back, asked.name, values)
        else:
            steps[name] = EntryStep(replace(asked, back=back is not None), following, back)
        back = name
    return steps


def _instructions(script: Script, back: str | None, then: str) -> Steps:
    """Show the instructions and the example, again and again until every check on them is passed."""
    instructions = script.instructions()
    first_page = "instructions" if instructions.has_text else None
    example_page = "example" if script.settings.pages.example else None
    steps = _checks(script, reread=first_page or example_page, then=then)
    if example_page:
        steps = _page("example", _example(script), _first(steps, then), back=first_page or back) | steps
    return _page("instructions", instructions, _first(steps, then), back) | steps


def _example(script: Script) -> Page:
    """Make the page that shows what a trial of the first phase will look like."""
    phase = script.design.phases[0]
    rated = script.design.rated(phase)
    form = phase_screens(script, phase).form(correct="", rated=script.run.outcome_names[rated[0]] if rated else "")
    looks, heights = script.stimuli.example()
    return replace(
        script.page(script.text.example), example=replace(form.screen, looks=looks, heights=heights, hint="")
    )


def _checks(script: Script, reread: str | None, then: str) -> Steps:
    """Put the checks in turn. Going back to `reread` is free, and a wrong answer leads there too, but counts."""
    pages = {f"check {name}": page for name, page in script.checks().items()}
    if not pages:
        return {}
    names = list(pages)
    steps: Steps = {}
    for name, following in zip(names, [*names[1:], "checks passed"], strict=True):
        page = replace(pages[name], back=reread is not None)
        targets = ["checks failed"] * len(page.buttons)
        targets[page.expected] = following
        steps[name] = PageStep(page, tuple(targets), reread)
    again = reread or names[0]
    told = _page("after a failed check", script.page(script.text.read_again), then=again)
    steps["checks failed"] = NoteStep("attempt", _first(told, otherwise=again))
    return steps | told | {"checks passed": NoteStep("attempt", then)}


def _closing(script: Script, back: str | None) -> Steps:
    """End the session. Nobody goes back to a question from the debrief, which could change their answer."""
    debrief = script.page(script.text.debrief)
    last_page = replace(script.page(script.text.closing, script.text.finish), last=True)
    steps = _page("closing", last_page, END, None if debrief.has_text else back) | {END: EndStep("completed")}
    return _page("debrief", debrief, _first(steps)) | steps


class _TrialPart:
    """Makes the steps of a run's phases, and gathers the forms that their trials share."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.plan = script.run.plan()
        self.forms: list[TrialForm] = []
        self._form_index: dict[tuple[str, str, str], int] = {}
        by_phase = groupby(range(len(self.plan)), key=lambda line: self.plan[line]["phase"])
        self._lines = {name: list(lines) for name, lines in by_phase}
        self._first_lines = first_lines_of_showings(script.design)
        timing = script.settings.timing
        jitters = stream(script.run.seed, "gaps").uniform(0, timing.jitter_ms, len(self.plan))
        self._gaps_ms = (timing.gap_ms + jitters.round()).tolist()

    def of_phase(self, phase: Phase, then: str) -> Steps:
        """Make a phase's page, and its trials with the rests before them and the gates after them."""
        lines = self._lines[phase.name]
        rests = self._rests(phase)
        rest_page = self.script.page(self.script.text.rest)
        ways_in = [f"rest {line + 1}" if line in rests else trial_step_name(line) for line in lines]
        steps = _page(f"before {phase.name}", self.script.opening(phase.name), then=ways_in[0])
        has_feedback = []
        for line, way_in, following in zip(lines, ways_in, [*ways_in[1:], then], strict=True):
            name = trial_step_name(line)
            if line in rests:
                steps[way_in] = RestStep(rest_page, rests[line], name)
            has_feedback.append(self.plan[line]["correct"] != "")
            gate = gate_after(phase, has_feedback)
            gate_name = f"gate {line + 1}"
            steps[name] = self._trial(phase, line, then=gate_name if gate else following)
            if gate:
                steps[gate_name] = GateStep(gate, met=then, next=following)
        return steps

    def _rests(self, phase: Phase) -> dict[int, int]:
        """Give the lines before which a rest could come, each with the `every` of its `RestStep`."""
        every = self.script.settings.pages.rest_every
        if not every or not self.script.text.rest.strip():
            return {}
        if self.script.design.rows_per_showing(phase) > 1:
            return dict.fromkeys(self._rest_lines_between_showings(phase, every), ALWAYS)
        return dict.fromkeys(self._possible_rest_lines(phase, every), every)

    def _rest_lines_between_showings(self, phase: Phase, every: int) -> list[int]:
        """Place the rests of a phase that rates each outcome. A rest that falls due within a showing waits for its end.

        They go by the lines of the plan, so after a criterion the first may come sooner or later than usual.
        """
        starts = [line for line in self._lines[phase.name] if line and self._first_lines[line] == line]
        return [line for line in starts if line // every > self._first_lines[line - 1] // every]

    def _possible_rest_lines(self, phase: Phase, every: int) -> set[int]:
        """Find the lines before which a rest could be due, however many trials earlier criteria have spared."""
        phases = self.script.design.phases
        remainders = {0}
        for earlier in phases[: phases.index(phase)]:
            if earlier.until:
                spared = [blocks * earlier.block_size for blocks in range(earlier.blocks - earlier.until.blocks + 1)]
                remainders = {(remainder + trials) % every for remainder in remainders for trials in spared}
        return {line for line in self._lines[phase.name] if line and line % every in remainders}

    def _trial(self, phase: Phase, line: int, then: str) -> TrialStep:
        script = self.script
        looks, heights = script.stimuli.on_trial(script.run, self.plan[self._first_lines[line]])
        progress = line / len(self.plan) if script.settings.pages.progress_bar else None
        return TrialStep(line, self._form(phase, line), looks, heights, progress, self._gaps_ms[line], then)

    def _form(self, phase: Phase, line: int) -> int:
        """Return the index of a trial's form, which is made when it is first needed."""
        names = self.script.run.outcome_names
        correct = names.get(self.plan[line]["correct"], "")
        rated = names.get(self.plan[line].get("rated", ""), "")
        key = (phase.name, correct, rated)
        if key not in self._form_index:
            form = phase_screens(self.script, phase).form(correct, rated)
            ready = self.script.settings.device.ready
            if ready.strip() and not phase.watch:
                form = replace(form, ready=ReadyScreen(ready))
            self._form_index[key] = len(self.forms)
            self.forms.append(form)
        return self._form_index[key]
