"""Turns one place's timeline into the script that the player walks. player/types.js lists a script's fields.

Anyone can read a script. So it holds no seed, and no name of a condition, a phase, a cue or an outcome. Steps go
by their index in the timeline, since their names can hold those.
"""

import json

from ...study.settings.run_settings import Settings
from ...validation import FORMAT
from ..desktop.lettering import PAGE_BREAK
from ..screens import FeedbackScreen, Page, QuestionScreen, TrialScreen
from ..steps import EndStep, EntryStep, GateStep, NoteStep, PageStep, RestStep, Step, Timeline, TrialForm, TrialStep
from ..text_direction import is_right_to_left, runs_right_to_left
from .marks import Data, LayerMaker


def compile_script(timeline: Timeline, settings: Settings, maker: LayerMaker) -> Data:
    """Make the script of one place. This lays out every screen, and raises an `InputError` if one does not fit."""
    return _ScriptCompiler(timeline, settings, maker).script()


def as_words(text: str, study_is_right_to_left: bool) -> Data:
    """Give a text with the direction in which it runs."""
    return {"text": text, "dir": "rtl" if runs_right_to_left(text, study_is_right_to_left) else "ltr"}


def colours_of(settings: Settings) -> Data:
    """Give the colours that the pages take from a study's appearance."""
    return settings.appearance.model_dump(include={"background", "ink", "box", "chosen_box"})


class _ScriptCompiler:
    def __init__(self, timeline: Timeline, settings: Settings, maker: LayerMaker) -> None:
        self.timeline = timeline
        self.settings = settings
        self.maker = maker
        self.right_to_left = is_right_to_left(settings)
        self.index_of = {name: index for index, name in enumerate(timeline.steps)}
        self.layers: list[Data] = []
        self.layer_indices: dict[str, int] = {}
        self.page_pictures: set[str] = set()

    def script(self) -> Data:
        timeline = self.timeline
        text = self.settings.text
        any_trial = timeline.trials()[0]
        steps = [{"kind": step.kind, **self._step(step)} for step in timeline.steps.values()]
        forms = [self._form(form, any_trial) for form in timeline.forms]
        resume = self._page(timeline.resume) if timeline.resume else None
        return {
            "format": FORMAT,
            "start": self.index_of[timeline.start()],
            "steps": steps,
            "may_decline": self._steps_that_may_decline(),
            "resume": resume,
            "forms": forms,
            "layers": self.layers,
            "images": self._image_files(),
            "colours": colours_of(self.settings),
            "by_keys": self.settings.by_keys,
            "double_click_ms": self.settings.timing.double_click_ms,
            "text": {"next": self._words(text.next), "back": self._words(text.back), "skip": self._words(text.skip)},
        }

    def _step(self, step: Step) -> Data:
        index_of = self.index_of
        match step:
            case PageStep():
                following = [index_of[name] for name in step.next]
                return {"page": self._page(step.page), "next": following, "back": self._back(step)}
            case EntryStep():
                return {"entry": self._entry(step.asked), "next": index_of[step.next], "back": self._back(step)}
            case TrialStep():
                cues = self._kept(self.maker.cues(step.fill(self.timeline.forms[step.form].screen)))
                return {"form": step.form, "cues": cues, "gap_ms": step.gap_ms, "next": index_of[step.next]}
            case GateStep():
                exits = {"met": index_of[step.met], "next": index_of[step.next]}
                return {"size": step.gate.size, "needed": step.gate.needed, **exits}
            case RestStep():
                return {"page": self._page(step.page), "every": step.every, "next": index_of[step.next]}
            case NoteStep():
                return {"next": index_of[step.next], "forgets_answers": step.fact == "declined"}
            case EndStep():
                return {"exit": step.exit}

    def _back(self, step: PageStep | EntryStep) -> int | None:
        return None if step.back is None else self.index_of[step.back]

    def _page(self, page: Page) -> Data:
        whole = self._words(page.text)
        parts = [part.strip() for part in PAGE_BREAK.split(page.text) if part.strip()] or [""]
        return {
            "parts": [whole | {"text": part} for part in parts],
            "buttons": [self._words(button) for button in page.buttons],
            "picture": self._picture(page.picture),
            "example": self._kept(self.maker.whole(page.example)) if page.example else None,
        }

    def _entry(self, asked: QuestionScreen) -> Data:
        rule = asked.rule
        return {
            "text": self._words(asked.question.text),
            "picture": self._picture(asked.picture),
            "range": asked.question.range,
            "optional": asked.question.optional,
            "longest": rule.longest,
            "advice": self._words(rule.advice),
            "too_long": self._words(rule.too_long),
            "not_a_number": self._words(rule.not_a_number),
            "out_of_range": self._words(rule.out_of_range),
        }

    def _form(self, form: TrialForm, any_trial: TrialStep) -> Data:
        def layer(screen: TrialScreen) -> int:
            return self._kept(self.maker.without_cues(screen, any_trial.fill(screen)))

        def reply(feedback: FeedbackScreen) -> Data:
            return {"layer": layer(feedback.screen), "ms": feedback.ms, "can_leave": feedback.can_leave}

        return {
            "asks": form.asks,
            "layer": layer(form.screen),
            "ready": self._kept(self.maker.ready(form.ready)) if form.ready else None,
            "cross": self._kept(self.maker.cross(any_trial.fill(form.screen))),
            "fixation_ms": form.screen.fixation_ms,
            "limit_ms": form.screen.limit_ms,
            "right_box": form.right_box,
            "confidence": [layer(screen) for screen in form.confidence],
            "replies": [reply(feedback) for feedback in form.replies],
            "timeout": reply(form.timeout) if form.timeout else None,
        }

    def _words(self, text: str) -> Data:
        return as_words(text, self.right_to_left)

    def _picture(self, name: str) -> str | None:
        if not name:
            return None
        file = self.maker.page_picture(name)
        self.page_pictures.add(file)
        return file

    def _kept(self, layer: Data) -> int:
        """Add a layer to the script unless it has the same one already, and return its index."""
        key = json.dumps(layer)
        if key not in self.layer_indices:
            self.layer_indices[key] = len(self.layers)
            self.layers.append(layer)
        return self.layer_indices[key]

    def _image_files(self) -> list[str]:
        files = set(self.page_pictures)
        for layer in self.layers:
            refused = layer["rating"]["refused"] if "rating" in layer else []
            files.update(mark["file"] for mark in (*layer["marks"], *refused) if mark["kind"] == "image")
        return sorted(files)

    def _steps_that_may_decline(self) -> list[int]:
        """List the steps from which pages and their Back buttons still lead to the refusal of consent."""
        steps = self.timeline.steps
        leads_to = {name: _ways_on(step) for name, step in steps.items()}
        found: set[str] = set()
        newly_found = {name for name, step in steps.items() if isinstance(step, EndStep) and step.exit == "declined"}
        while newly_found:
            found |= newly_found
            newly_found = {name for name, ways in leads_to.items() if ways & newly_found} - found
        return sorted(self.index_of[name] for name in found)


def _ways_on(step: Step) -> set[str | None]:
    """Name the steps that can follow one. Nothing leads back over a trial, so the steps among trials are left out."""
    match step:
        case PageStep():
            return {*step.next, step.back}
        case EntryStep():
            return {step.next, step.back}
        case NoteStep():
            return {step.next}
    return set()
