"""How each kind of response becomes a trial's screens, and how an answer on those screens becomes cells of a row.

Wherever a method takes `correct` or `rated`, it is the name on an outcome's box, or "" if the trial has none.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..design.phases import Phase
from ..study.settings.sections import is_picture
from .screens import NO_BOX, FeedbackScreen, Scale, TrialScreen
from .script import Script
from .steps import TrialForm

HINT_AFTER_MS = 3000
"""Feedback that lasts longer than this says how to go on sooner."""


class PhaseScreens(ABC):
    """The trials of one phase of one run. There is a subclass for each kind of response; see `phase_screens`."""

    def __init__(self, script: Script, phase: Phase, boxes: tuple[str, ...]) -> None:
        self.script = script
        self.phase = phase
        self.boxes = boxes
        self.text = script.text
        self.timing = script.settings.timing
        self.device = script.settings.device
        self.cues_only = TrialScreen(number=0, looks=(), heights=None, caption=script.story.caption, boxes=())

    @abstractmethod
    def form(self, correct: str, rated: str) -> TrialForm:
        """Make all the screens of a trial, without its cues."""

    @abstractmethod
    def cells(self, form: TrialForm, box: int | None) -> dict[str, object]:
        """Give the cells that hold an answer. `box` is None if there was none."""

    @abstractmethod
    def box_of(self, row: Mapping[Any, Any]) -> int:
        """Do the reverse of `cells`: find the answer that a simulated row holds, so that a model can give it."""

    def _first(self, screen: TrialScreen, limit_ms: float) -> TrialScreen:
        """Make a screen the one that opens a trial."""
        return replace(screen, fixation_ms=self.timing.fixation_ms, limit_ms=limit_ms)

    def _outcome_alone(self, correct: str) -> TrialScreen:
        message = self.script.naming(self.text.outcome, chosen="", correct=correct)
        return replace(self.cues_only, boxes=(correct,), correct=0, message=message)

    def _feedback(self, kind: str, screen: TrialScreen) -> FeedbackScreen:
        hint = self.device.hint if self.timing.feedback_ms > HINT_AFTER_MS else ""
        return FeedbackScreen(kind, replace(screen, hint=hint), self.timing.feedback_ms, can_leave=True)

    def _acknowledgement(self, screen: TrialScreen) -> FeedbackScreen:
        screen = replace(screen, message=self.text.acknowledged)
        return FeedbackScreen("acknowledgement", screen, self.timing.acknowledge_ms)

    def _scale_screen(self, scale: Scale, message: str, about: str) -> TrialScreen:
        """Put a scale under the cues. `about` is the box that the message names."""
        points = () if scale.slider else tuple(f"{point:g}" for point in scale.points)
        picture = about if is_picture(about) else ""
        keys = self.script.point_keys(points)
        return replace(self.cues_only, boxes=points, keys=keys, scale=scale, message=message, picture=picture)


class WatchedScreens(PhaseScreens):
    """A watched trial shows its outcome with its cues, and takes no answer."""

    def form(self, correct: str, rated: str) -> TrialForm:
        screen = self._outcome_alone(correct) if correct else self.cues_only
        return TrialForm(self.phase.name, "nothing", self._first(screen, self.timing.watch_ms))

    def cells(self, form: TrialForm, box: int | None) -> dict[str, object]:
        return {"watched": 1}

    def box_of(self, row: Mapping[Any, Any]) -> int:
        return 0


class ChoiceScreens(PhaseScreens):
    """One box is chosen. A rating of confidence may follow, and then comes feedback or an acknowledgement."""

    def form(self, correct: str, rated: str) -> TrialForm:
        keys = tuple(self.script.key_of[name] for name in self.boxes if name in self.script.key_of)
        screen = replace(self.cues_only, boxes=self.boxes, keys=keys)
        right_box = self.boxes.index(correct) if correct else NO_BOX
        marked = replace(screen, correct=right_box)
        confidence = ()
        if self.script.asks_confidence(self.phase):
            confidence = tuple(map(self._confidence_scale, self.boxes))
        return TrialForm(
            self.phase.name,
            "choice",
            self._first(replace(screen, hint=self.device.prompt), self.timing.limit_ms),
            right_box=right_box,
            confidence=confidence,
            replies=tuple(self._reply(replace(marked, chosen=box), correct) for box in range(len(self.boxes))),
            timeout=self._warning(marked, correct),
        )

    def cells(self, form: TrialForm, box: int | None) -> dict[str, object]:
        chosen = "" if box is None else self.boxes[box]
        return {
            "response": self.script.outcome_of.get(chosen, ""),
            "accuracy": None if form.right_box == NO_BOX else int(box == form.right_box),
            "timed_out": int(box is None),
            "response_name": chosen,
            "response_key": self.script.key_of.get(chosen, ""),
        }

    def box_of(self, row: Mapping[Any, Any]) -> int:
        return self.boxes.index(self.script.run.outcome_names[row["response"]])

    def _confidence_scale(self, chosen: str) -> TrialScreen:
        text = self.text
        template = text.confidence if "{chosen}" in text.confidence else "{chosen}\n" + text.confidence
        scale = Scale(1, self.script.settings.answering.confidence_points, text.least_confident, text.most_confident)
        return self._scale_screen(scale, self.script.naming(template, chosen=chosen), about=chosen)

    def _reply(self, screen: TrialScreen, correct: str) -> FeedbackScreen:
        if not correct:
            return self._acknowledgement(screen)
        is_right = screen.chosen == screen.correct
        template = self.text.right if is_right else self.text.wrong
        message = self.script.naming(template, chosen=self.boxes[screen.chosen], correct=correct)
        kind = "feedback when right" if is_right else "feedback when wrong"
        return self._feedback(kind, replace(screen, message=message))

    def _warning(self, screen: TrialScreen, correct: str) -> FeedbackScreen:
        message = self.text.too_slow
        if correct:
            message += "\n" + self._outcome_alone(correct).message
        return FeedbackScreen("too slow", replace(screen, message=message), self.timing.warning_ms)


class RatingScreens(PhaseScreens):
    """One outcome is rated, with no time limit. Feedback shows the outcome, since a rating is not right or wrong."""

    def form(self, correct: str, rated: str) -> TrialForm:
        text = self.text
        rate = self.phase.rate
        assert rate
        scale = Scale(rate.low, rate.high, text.least_likely, text.most_likely)
        if not rate.has_points:
            scale = replace(scale, slider=True, confirm=text.confirm, decimals=rate.decimals)
        template = text.rating
        if "{outcome}" not in template and not rate.outcome:
            template = "{outcome}\n" + template
        screen = self._scale_screen(scale, self.script.naming(template, outcome=rated), about=rated)
        screen = self._first(replace(screen, hint=self.script.how_to_rate(self.phase)), limit_ms=0)
        reply = self._acknowledgement(self.cues_only)
        if correct:
            reply = self._feedback("feedback", self._outcome_alone(correct))
        return TrialForm(self.phase.name, "rating", screen, replies=(reply,))

    def cells(self, form: TrialForm, box: int | None) -> dict[str, object]:
        scale = form.screen.scale
        assert scale
        if box is None:
            return {"timed_out": 1}
        keys = form.screen.keys
        return {"rating": scale.points[box], "response_key": keys[box] if keys else ""}

    def box_of(self, row: Mapping[Any, Any]) -> int:
        rate = self.phase.rate
        assert rate
        return round((row["rating"] - rate.low) * 10**rate.decimals)


_BY_RESPONSE = {"none": WatchedScreens, "choice": ChoiceScreens, "rating": RatingScreens}


def phase_screens(script: Script, phase: Phase, boxes: tuple[str, ...] = ()) -> PhaseScreens:
    """Return the screens for a phase's kind of response. By default its boxes are those that it offers."""
    return _BY_RESPONSE[phase.response](script, phase, boxes or script.boxes(phase.name))
