"""The words of one participant's run: its pages and questions, and the names that they see for the outcomes."""

from dataclasses import replace

from ..design.phases import Phase
from ..design.schema import Design
from ..study.runs.run import Run
from ..study.settings.sections import Question, is_picture
from .screens import Page, QuestionScreen
from .stimuli import stimuli_for
from .text_direction import embedded, is_right_to_left, with_ends
from .typed_answers import entry_rule

COLOUR_VISION = "colour_vision"


class Script:
    """Fills in a study's wording for one run. It says what each page holds, and `timeline` says when it comes.

    A participant never sees the design's own outcomes, such as ``C1``. They see boxes, whose names stand for them.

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
        self._right_to_left = is_right_to_left(run.settings)

    # Pages

    def page(self, text: str, *buttons: str) -> Page:
        """Make a page, and fill in what its text says about how to answer. By default its one button is Next."""
        device = self.settings.device
        go_on = device.go_on
        if self.settings.timing.limit_ms:
            seconds = self.settings.timing.limit_ms / 1000
            go_on += " " + self.text.limit.replace("{seconds}", f"{seconds:g}")
        text = text.replace("{answer}", device.answer).replace("{go_on}", go_on)
        return Page(text, buttons or (self.text.next,))

    def instructions(self) -> Page:
        """Make the page that introduces the task, and so its first phase."""
        return self._page_about(self.design.phases[0], self.story.instructions)

    def checks(self) -> dict[str, Page]:
        """Make the pages that check whether the instructions were understood, by the checks' names."""
        pages = {}
        for name, check in self.settings.checks.items():
            page = self.page(check.text, *check.answers)
            pages[name] = replace(page, expected=check.answers.index(check.correct))
        return pages

    def opening(self, phase_name: str) -> Page:
        """Make the page that comes before a phase. It has no text if the phase begins unannounced."""
        phase = self.phases[phase_name]
        return self._page_about(phase, self._opening_text(phase))

    def _opening_text(self, phase: Phase) -> str:
        for name, own_page in self.settings.phases.items():
            if name.casefold() == phase.name.casefold():
                return own_page.instructions
        if not self._is_announced(phase):
            return ""
        if phase.watch:
            return self.story.watch_instructions
        if phase.rate:
            return self.story.rating_instructions
        if phase.is_test:
            return self.story.test_instructions
        return self.story.stage_instructions

    def _page_about(self, phase: Phase, text: str) -> Page:
        """Make a page, and fill in what its text says about the scales of a phase."""
        wording = self.text
        about_confidence = ""
        if self.asks_confidence(phase):
            ends = (1, self.settings.answering.confidence_points)
            labels = (wording.least_confident, wording.most_confident)
            about_confidence = _with_scale(wording.confidence_instructions, ends, labels)
        text = text.replace("{confidence}", about_confidence).rstrip()
        if phase.rate:
            text = _with_scale(text, phase.rate.scale, (wording.least_likely, wording.most_likely))
            text = text.replace("{rate}", self.how_to_rate(phase))
        return self.page(text)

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
        return phase.is_test, phase.watch, phase.rate, self.design.offered(phase)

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
        rule = entry_rule(question, self.text)
        screens = []
        for answer_name, outcome in question.names(name, outcomes).items():
            box = self.run.outcome_names.get(outcome, "")
            worded = question.model_copy(update={"text": self.naming(question.text, outcome=box)})
            screens.append(QuestionScreen(answer_name, worded, rule, picture=box if is_picture(box) else ""))
        return screens

    def multiple_choice(self, asked: QuestionScreen) -> Page:
        """Make the page of a question that has answers to choose from. An optional one ends in a Skip button."""
        question = asked.question
        buttons = list(question.answers)
        if question.optional and self.text.skip not in buttons:
            buttons.append(self.text.skip)
        return replace(self.page(question.text, *buttons), picture=asked.picture)

    # What the pages and the trials share

    def boxes(self, phase_name: str) -> tuple[str, ...]:
        """List the names of the boxes that a phase offers, from left to right."""
        offered = self.design.offered(self.phases[phase_name])
        return tuple(name for name in self.box_names if self.outcome_of[name] in offered)

    def asks_confidence(self, phase: Phase) -> bool:
        """Say whether each choice in a phase is followed by a rating of confidence."""
        when = self.settings.answering.confidence
        if phase.response != "choice":
            return False
        return when == "always" or (when == "test" and phase.is_test)

    def point_keys(self, points: tuple[str, ...]) -> tuple[str, ...]:
        """Give the keys of a scale's points. There are none if they are clicked, or take several keys to type."""
        if self.settings.by_keys and all(len(point) == 1 for point in points):
            return points
        return ()

    def how_to_rate(self, phase: Phase) -> str:
        """Give the sentence that says how a phase's ratings are made."""
        assert phase.rate
        device = self.settings.device
        points = tuple(map(str, phase.rate.points))
        must_be_typed = self.settings.by_keys and not self.point_keys(points)
        return device.points if phase.rate.has_points and not must_be_typed else device.slider

    def naming(self, template: str, **boxes: str) -> str:
        """Put boxes' names in the places that a sentence has for them. It cannot use the name of a picture's file."""
        for placeholder, box in boxes.items():
            words = self.text.picture if is_picture(box) else embedded(box, self._right_to_left)
            template = template.replace("{" + placeholder + "}", words)
        return template


def _with_scale(template: str, ends: tuple[int, int], labels: tuple[str, str]) -> str:
    least, most = labels
    return with_ends(template.replace("{least}", least).replace("{most}", most), *ends)
