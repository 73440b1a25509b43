"""Makes the screens of one participant's run from the run's settings and plan."""

from dataclasses import replace

from ..design.phases import Phase
from ..design.schema import Design
from ..study.runs.run import Run
from ..study.settings.sections import Question, is_picture
from .screens import NO_BOX, FeedbackScreen, Page, QuestionScreen, TrialScreen
from .stimuli import PlannedTrial, stimuli_for
from .typed_answers import entry_rule

HINT_AFTER_MS = 3000
"""Feedback that lasts longer than this says how to go on sooner."""
COLOUR_VISION = "colour_vision"


class Script:
    """The pages, questions and trial screens of one run.

    A participant never sees the design's own outcomes, such as ``C1``. They see boxes, whose names were given to the
    outcomes at random. Wherever a method takes `correct`, it is the name on the right box, or None on a trial
    without feedback.

    Attributes
    ----------
    box_names : the names of all the boxes, from left to right
    outcome_of, key_of : each box's outcome and key, by its name. There are no keys if boxes are clicked.
    phases : the design's phases, by name
    """

    def __init__(self, run: Run, design: Design) -> None:
        self.run = run
        self.design = design
        self.settings = run.settings
        self.text = run.settings.text
        self.story = run.settings.story(design)
        self.stimuli = stimuli_for(run.settings, design)
        self.box_names = run.settings.box_names(design)
        self.outcome_of = {name: outcome for outcome, name in run.outcome_names.items()}
        self.key_of: dict[str, str] = {}
        if run.settings.by_keys:
            self.key_of = dict(zip(self.box_names, run.settings.answer_keys(design), strict=False))
        self.phases = {phase.name: phase for phase in design.phases}

    # Pages

    def page(self, text: str, *buttons: str) -> Page:
        """Make a page, and fill in what its text says about how to answer. By default its one button is Next."""
        device = self.settings.device
        go_on = device.go_on
        if self.settings.timing.limit_ms:
            seconds = self.settings.timing.limit_ms / 1000
            go_on += " " + self.text.limit.replace("{seconds}", f"{seconds:g}")
        text = text.replace("{answer}", device.answer).replace("{go_on}", go_on)
        text = text.replace("{confidence}", "").strip()
        return Page(text, buttons or (self.text.next,))

    def consent(self) -> Page:
        """Make the consent page, whose first button agrees."""
        return self.page(self.text.consent, self.text.agree, self.text.decline)

    def declined(self) -> Page:
        """Make the page for someone who has declined. It has a way back, in case the mouse slipped."""
        return replace(self.page(self.text.declined, self.text.finish), back=True)

    def closing(self) -> Page:
        """Make the last page of the session."""
        return self.page(self.text.closing, self.text.finish)

    def example(self) -> Page:
        """Make the page that shows what a trial will look like."""
        first_phase = self.design.phases[0]
        looks, heights = self.stimuli.example()
        boxes = () if first_phase.watch else self.boxes(first_phase.name)
        trial = TrialScreen(0, looks, heights, self.story.caption, boxes, self._keys(boxes))
        return replace(self.page(self.text.example), example=trial, back=True)

    def checks(self) -> list[Page]:
        """Make the pages that check whether the instructions were understood."""
        pages = []
        for check in self.settings.checks.values():
            page = self.page(check.text, *check.answers)
            pages.append(replace(page, expected=check.answers.index(check.correct)))
        return pages

    def opening(self, phase_name: str) -> Page:
        """Make the page that comes before a phase. It has no text if the phase begins unannounced."""
        for name, own_page in self.settings.phases.items():
            if name.casefold() == phase_name.casefold():
                return self.page(own_page.instructions)
        phase = self.phases[phase_name]
        if not self._is_announced(phase):
            return self.page("")
        if phase.watch:
            return self.page(self.story.watch_instructions)
        if phase.is_test:
            return self.page(self.story.test_instructions)
        return self.page(self.story.stage_instructions)

    def _is_announced(self, phase: Phase) -> bool:
        phases = self.design.phases
        index = phases.index(phase)
        if index == 0:  # the instructions have just been read
            return False
        if phase.announce:
            return True
        if self._what_is_asked(phase) == self._what_is_asked(phases[index - 1]):
            return False
        only_tests_remain = all(later.is_test for later in phases[index:])
        return only_tests_remain or self.settings.pages.announce_changes

    def _what_is_asked(self, phase: Phase) -> tuple:
        return phase.is_test, phase.watch, self.design.offered(phase)

    # Questions

    def questions(self, when: str) -> list[QuestionScreen]:
        """List the questions that come ``before`` or ``after`` the trials."""
        questions = dict(self.settings.questions)
        vision = self.settings.colour_vision
        if vision.ask:
            questions.setdefault(COLOUR_VISION, Question(text=vision.question, answers=vision.answers))
        screens = []
        for name, question in questions.items():
            if question.when == when:
                screens += self._question_screens(name, question)
        return screens

    def _question_screens(self, name: str, question: Question) -> list[QuestionScreen]:
        """A question about each outcome is put once for each, in the order of the boxes. Any other is put once."""
        outcomes = [self.outcome_of[box] for box in self.box_names]
        screens = []
        for answer_name, outcome in question.names(name, outcomes).items():
            box = self.run.outcome_names.get(outcome, "")
            text = question.text.replace("{outcome}", self._in_words(box))
            picture = box if is_picture(box) else ""
            worded = question.model_copy(update={"text": text})
            screens.append(QuestionScreen(answer_name, worded, entry_rule(question, self.text), picture))
        return screens

    def multiple_choice(self, asked: QuestionScreen) -> Page:
        """Make the page of a question that has answers to choose from. An optional one ends in a Skip button."""
        question = asked.question
        buttons = list(question.answers)
        if question.optional and self.text.skip not in buttons:
            buttons.append(self.text.skip)
        return replace(self.page(question.text, *buttons), picture=asked.picture)

    # Trials

    def boxes(self, phase_name: str) -> tuple[str, ...]:
        """List the names of the boxes that a phase offers, from left to right."""
        offered = self.design.offered(self.phases[phase_name])
        return tuple(name for name in self.box_names if self.outcome_of[name] in offered)

    def correct_box(self, planned: PlannedTrial) -> str | None:
        """Return the name of the box that a trial's feedback points to, or None if it has no feedback."""
        return self.run.outcome_names.get(planned["correct"])

    def is_rated(self, phase_name: str) -> bool:
        """Say whether each choice in a phase is followed by a rating of confidence."""
        phase = self.phases[phase_name]
        when = self.settings.answering.confidence
        if phase.watch:
            return False
        return when == "always" or (when == "test" and phase.is_test)

    def trial(self, planned: PlannedTrial, number: int) -> TrialScreen:
        """Make the screen that asks for a choice. `number` falls behind the plan's once a criterion ends a phase."""
        looks, heights = self.stimuli.on_trial(self.run, planned)
        boxes = self.boxes(planned["phase"])
        progress = None
        if self.settings.pages.progress_bar:
            progress = (int(planned["trial"]) - 1) / self.design.length
        hint = self.settings.device.prompt
        timing = self.settings.timing
        limit_ms = timing.watch_ms if self.phases[planned["phase"]].watch else timing.limit_ms
        return TrialScreen(
            number,
            looks,
            heights,
            self.story.caption,
            boxes,
            self._keys(boxes),
            hint=hint,
            progress=progress,
            gap_ms=timing.gap_ms,
            fixation_ms=timing.fixation_ms,
            limit_ms=limit_ms,
        )

    def watched(self, trial: TrialScreen, correct: str | None) -> TrialScreen:
        """Turn a trial into one that asks for no choice, and shows its outcome if it has one."""
        trial = replace(trial, boxes=(), keys=(), hint="")
        if not correct:
            return trial
        return replace(trial, boxes=(correct,), correct=0, message=self._fill(self.text.outcome, "", correct))

    def confidence_scale(self, trial: TrialScreen) -> TrialScreen:
        """Put the points of the confidence scale in place of a trial's boxes."""
        points = tuple(str(point) for point in range(1, self.settings.answering.confidence_points + 1))
        ends = f"1 = {self.text.least_confident}        {points[-1]} = {self.text.most_confident}"
        keys = points if self.settings.by_keys else ()
        return replace(trial, boxes=points, keys=keys, message=self.text.confidence, hint=ends)

    def feedback(self, trial: TrialScreen, box: int | None, correct: str | None) -> FeedbackScreen:
        """Make what follows the choice of `box`, which is None if the time ran out."""
        text = self.text
        timing = self.settings.timing
        screen = replace(trial, correct=trial.boxes.index(correct) if correct else NO_BOX, hint="")
        if box is None:
            message = text.too_slow
            if correct:
                message += "\n" + self._fill(text.outcome, "", correct)
            return FeedbackScreen("too slow", replace(screen, message=message), timing.warning_ms)

        screen = replace(screen, chosen=box)
        if not correct:
            return FeedbackScreen("acknowledgement", replace(screen, message=text.acknowledged), timing.acknowledge_ms)

        is_right = box == screen.correct
        kind = "feedback when right" if is_right else "feedback when wrong"
        message = self._fill(text.right if is_right else text.wrong, trial.boxes[box], correct)
        hint = self.settings.device.hint if timing.feedback_ms > HINT_AFTER_MS else ""
        return FeedbackScreen(kind, replace(screen, message=message, hint=hint), timing.feedback_ms)

    def _keys(self, boxes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.key_of[name] for name in boxes if name in self.key_of)

    def _in_words(self, box: str) -> str:
        """Say how a sentence refers to a box. It cannot use the name of a picture's file."""
        return self.text.picture if is_picture(box) else box

    def _fill(self, template: str, chosen: str, correct: str) -> str:
        return template.replace("{chosen}", self._in_words(chosen)).replace("{correct}", self._in_words(correct))
