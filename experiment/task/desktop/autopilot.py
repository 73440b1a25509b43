"""Takes the task in the real window with prepared answers, to check a lab's computer."""

import math

from ...design.schema import Design
from ..screens import QuestionScreen, TrialScreen
from ..session import Scripted
from .input_events import EXPERIMENTER_KEYS
from .layout import Layout
from .scene import Scene
from .trial_markers import TrialMarkers
from .window import Window
from .window_responder import WindowResponder

LONGEST_PAUSE_MS = 300
PAUSES_IN_LIMIT = 3
"""A pause is short enough for this many to fit in the time limit, so that the answer comes well within it."""
PAUSES_ON_FEEDBACK = 2


class Autopilot(WindowResponder):
    """Sends `answers` to the window as clicks and keys, at a pace that someone can watch."""

    def __init__(
        self, window: Window, layout: Layout, design: Design, markers: TrialMarkers | None, answers: Scripted
    ) -> None:
        super().__init__(window, layout, design, markers)
        self.answers = answers
        limit_ms = self.timing.limit_ms or math.inf
        self.pause_s = min(self.timing.gap_ms, LONGEST_PAUSE_MS, limit_ms / PAUSES_IN_LIMIT) / 1000

    def on_page(self, scene: Scene, expected: int) -> None:
        self.window.idle(self.pause_s)
        if scene.buttons:
            self.window.input.send_click(*scene.buttons[expected].centre)
        else:
            self.window.input.send_key(EXPERIMENTER_KEYS)

    def on_entry(self, asked: QuestionScreen) -> None:
        self._type(self.answers.enter(asked))

    def on_ready(self) -> None:
        self.window.idle(self.pause_s)
        self._go_on()

    def on_trial(self, scene: Scene, trial: TrialScreen, is_confidence: bool) -> None:
        self.window.idle(self.pause_s)
        response = self.answers.rate(trial) if is_confidence else self.answers.choose(trial)
        box = response.box or 0
        if trial.scale and trial.needs_confirming(self.settings.by_keys):
            self._give_rating(scene, trial.scale.points[box])
        elif trial.keys:
            self.window.input.send_key(trial.keys[box])
        else:
            self.window.input.send_click(*scene.buttons[box].centre)

    def on_feedback(self, can_leave: bool) -> None:
        reading_s = PAUSES_ON_FEEDBACK * self.pause_s
        if can_leave and self.timing.feedback_ms / 1000 > reading_s:
            self.window.idle(reading_s)
            self._go_on()

    def _give_rating(self, scene: Scene, value: float) -> None:
        """A scale that has more points than its slider has pixels needs the keys."""
        slider = scene.slider
        if slider and not self.settings.by_keys:
            x, y = slider.handle_at(value).centre
            if math.isclose(slider.value_at(x), value):
                self.window.input.send_click(x, y)
                self.window.input.send_click(*scene.buttons[0].centre)
                return
        self._type(f"{value:g}")

    def _type(self, text: str) -> None:
        for letter in text:
            self.window.input.send_key(letter, text=letter)
        self.window.input.send_key("return")

    def _go_on(self) -> None:
        if self.settings.by_keys:
            self.window.input.send_key("space")
        else:
            self.window.input.send_click(0, 0)
