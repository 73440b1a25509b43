"""What one person is shown and asked, as plain data that owes nothing to a window."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..design.schema import Design
from ..design.seeds import stream
from ..study.runs.run import Run
from ..study.settings.sections import Question, is_picture

Row = Mapping[str, str]
HINT_AFTER_MS = 3000
COLOUR_VISION = "colour_vision"
_EXAMPLE_BARS = ("#8A8A8A", "#5C5C5C", "#B0B0B0")


@dataclass(frozen=True)
class Trial:
    """A display: each cue's colour, word or picture in order, bar heights in mm, and the boxes with their keys."""

    number: int
    looks: tuple[str, ...]
    heights: tuple[float, ...] | None
    caption: str
    boxes: tuple[str, ...]
    keys: tuple[str, ...] = ()
    chosen: int = -1
    correct: int = -1
    message: str = ""
    hint: str = ""
    progress: float | None = None


@dataclass(frozen=True)
class Page:
    """Text of any length, over its buttons. `back` adds a way back to the page before."""

    text: str
    buttons: tuple[str, ...]
    back: bool = False
    picture: str = ""
    example: Trial | None = None
    expected: int = 0
    """The button that someone who agrees and understands would press."""


@dataclass(frozen=True)
class Ask:
    """One question as it is put: `picture` is the outcome that it is about, if that is a picture."""

    name: str
    question: Question
    picture: str = ""


class Script:
    """The displays, pages and questions of one run."""

    def __init__(self, run: Run, design: Design) -> None:
        self.run, self.design, self.settings = run, design, run.settings
        self.text, self.story = run.settings.text, run.settings.story(design)
        self.names = run.settings.box_names(design)
        self.outcome_of = {name: outcome for outcome, name in run.outcome_names.items()}
        keys = run.settings.answer_keys(design) if run.settings.by_keys else ()
        self.key_of = dict(zip(self.names, keys, strict=False))
        self.phases = {phase.name: phase for phase in design.phases}
        self.most_cues = max(len(design.parse(item.cues)) for phase in design.phases for item in phase.items)

    def page(self, text: str, *buttons: str) -> Page:
        device, seconds = self.settings.device, self.settings.timing.limit_ms / 1000
        limit = " " + self.text.limit.replace("{seconds}", f"{seconds:g}") if seconds else ""
        text = text.replace("{answer}", device.answer).replace("{go_on}", device.go_on + limit)
        return Page(text, buttons or (self.text.next,))

    def opening(self, name: str) -> Page:
        """The page before a phase. Its text is empty if there is none."""
        phases, phase = self.design.phases, self.phases[name]
        for key, own in self.settings.phases.items():
            if key.casefold() == name.casefold():
                return self.page(own.instructions)
        if phase is phases[0]:
            return self.page("")
        before, now = (
            (each.is_test, each.watch, self.design.offered(each)) for each in (phases[phases.index(phase) - 1], phase)
        )
        last_test = phase.is_test and all(each.is_test for each in phases[phases.index(phase) :])
        if not (phase.announce or (before != now and (last_test or self.settings.pages.announce_changes))):
            return self.page("")
        if phase.watch:
            return self.page(self.story.watch_instructions)
        return self.page(self.story.test_instructions if phase.is_test else self.story.stage_instructions)

    def boxes(self, phase: str) -> tuple[str, ...]:
        offered = self.design.offered(self.phases[phase])
        return tuple(name for name in self.names if self.outcome_of[name] in offered)

    def trial(self, row: Row, number: int) -> Trial:
        """The display of a line of the plan, which is the person's trial `number`."""
        order = [cue for cue in row["cue_order"].split("+") if cue]
        looks = [self.run.cue_looks[cue] for cue in order]
        heights = tuple(float(row[f"height_{cue}"]) for cue in order) if self.design.display.has_heights else None
        words, places = self.settings.words, stream(self.run.seed, "missing cues", row["trial"])
        while not heights and words.missing_cue and len(looks) < self.most_cues:
            looks.insert(int(places.integers(len(looks) + 1)), words.missing_cue)
        boxes = self.boxes(row["phase"])
        done = (int(row["trial"]) - 1) / self.design.length if self.settings.pages.progress_bar else None
        shown, prompt = tuple(looks) or (words.no_cue,), self.settings.device.prompt
        return Trial(number, shown, heights, self.story.caption, boxes, self._keys(boxes), hint=prompt, progress=done)

    def watched(self, trial: Trial, correct: str | None) -> Trial:
        trial = replace(trial, boxes=(), keys=(), hint="")
        if not correct:
            return trial
        return replace(trial, boxes=(correct,), correct=0, message=self._fill(self.text.outcome, "", correct))

    def rating(self, trial: Trial) -> Trial:
        points = tuple(str(point + 1) for point in range(self.settings.answering.confidence_points))
        ends = f"1 = {self.text.least_confident}        {points[-1]} = {self.text.most_confident}"
        keys = points if self.settings.by_keys else ()
        return replace(trial, boxes=points, keys=keys, message=self.text.confidence, hint=ends)

    def is_rated(self, phase: str) -> bool:
        when = self.settings.answering.confidence
        return not self.phases[phase].watch and (when == "always" or (when == "test" and self.phases[phase].is_test))

    def reply(self, trial: Trial, box: int | None, correct: str | None) -> tuple[str, Trial, float]:
        """What follows a choice, or the lack of one: its kind, its display, and its length in ms."""
        text, timing = self.text, self.settings.timing
        shown = replace(trial, correct=trial.boxes.index(correct) if correct else -1, hint="")
        if box is None:
            message = f"{text.too_slow}\n{self._fill(text.outcome, '', correct)}" if correct else text.too_slow
            return "too slow", replace(shown, message=message), timing.warning_ms
        if not correct:
            return "acknowledgement", replace(shown, chosen=box, message=text.acknowledged), timing.acknowledge_ms
        message = self._fill(text.right if box == shown.correct else text.wrong, trial.boxes[box], correct)
        hint = self.settings.device.hint if timing.feedback_ms > HINT_AFTER_MS else ""
        kind = "feedback when right" if box == shown.correct else "feedback when wrong"
        return kind, replace(shown, chosen=box, message=message, hint=hint), timing.feedback_ms

    def example(self) -> Page:
        """A trial with cues that the person will never meet, so that it teaches nothing."""
        first, spare = self.design.phases[0], self.settings.words.cue_names[len(self.design.cues) :]
        looks, heights = spare[:2] if len(spare) >= 2 else self.settings.words.example_cues, None
        if self.design.display.has_heights:
            looks, heights = _EXAMPLE_BARS, tuple(self.design.tallest_mm * share for share in (0.5, 0.9, 0.25))
        boxes = () if first.watch else self.boxes(first.name)
        trial = Trial(0, looks, heights, self.story.caption, boxes, self._keys(boxes))
        return replace(self.page(self.text.example), example=trial, back=True)

    def declined(self) -> Page:
        """With a way back, for a slip of the mouse."""
        return replace(self.page(self.text.declined, self.text.finish), back=True)

    def displays(self, phase: str) -> dict[str, Trial]:
        """One of each kind of display in a phase, by its title."""
        shown: dict[str, Trial] = {}
        for row in (row for row in self.run.plan() if row["phase"] == phase):
            trial, correct = self.trial(row, 1), self.run.outcome_names.get(row["correct"])
            title = "trial" if row["cue_order"] else "trial with no cue"
            if self.phases[phase].watch:
                shown.setdefault(f"watched {title}", self.watched(trial, correct))
                continue
            shown.setdefault(title, trial)
            if self.is_rated(phase):
                shown.setdefault("confidence", self.rating(trial))
            right = trial.boxes.index(correct) if correct else 0
            for box in (right, (right + 1) % len(trial.boxes), *[None] * bool(self.settings.timing.limit_ms)):
                kind, reply, ms = self.reply(trial, box, correct)
                if ms:
                    shown.setdefault(kind, reply)
        return shown

    def checks(self) -> list[Page]:
        return [
            replace(self.page(check.text, *check.answers), expected=check.answers.index(check.correct))
            for check in self.settings.checks.values()
        ]

    def questions(self, when: str) -> list[Ask]:
        """A question about each outcome goes through them in the order of the boxes."""
        questions, vision = dict(self.settings.questions), self.settings.colour_vision
        if vision.ask:
            questions.setdefault(COLOUR_VISION, Question(text=vision.question, answers=vision.answers))
        asks = []
        for key, question in ((key, each) for key, each in questions.items() if each.when == when):
            for name, outcome in question.names(key, [self.outcome_of[box] for box in self.names]).items():
                box = self.run.outcome_names.get(outcome, "")
                worded = question.model_copy(update={"text": question.text.replace("{outcome}", self._spoken(box))})
                asks.append(Ask(name, worded, box if is_picture(box) else ""))
        return asks

    def choice(self, ask: Ask) -> Page:
        """The page of a question that has answers to choose from."""
        skip = (self.text.skip,) if ask.question.optional and self.text.skip not in ask.question.answers else ()
        return replace(self.page(ask.question.text, *ask.question.answers, *skip), picture=ask.picture)

    def _keys(self, boxes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.key_of[name] for name in boxes if name in self.key_of)

    def _spoken(self, name: str) -> str:
        return self.text.picture if is_picture(name) else name

    def _fill(self, template: str, chosen: str, correct: str) -> str:
        return template.replace("{chosen}", self._spoken(chosen)).replace("{correct}", self._spoken(correct))
