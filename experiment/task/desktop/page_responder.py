"""Shows the screens that are not timed: pages, questions, the ready screen and the question whether to stop."""

import math

from ...design.schema import Design
from ...errors import InputError
from ..screens import BACK, Page, QuestionScreen, ReadyScreen
from ..session import Stopped
from ..typed_answers import accepted, objection
from .input_events import InputEvent
from .layout import Layout
from .scene import Scene
from .window import Window

BLANK = Scene()
TIME_UP = InputEvent("time up", math.nan)
TAP_IN_CLICKS = 2
"""A finger is slower than a mouse button, so a double tap may take this many times as long as a double click."""

# The buttons of a question that takes typing, and those of the page that Escape brings up.
NEXT_BUTTON = 0
SKIP_BUTTON = 1
STOP_BUTTON = 0
GO_ON_BUTTON = 1


class PageResponder:
    """The half of `WindowResponder` that shows everything but trials.

    Escape can break in at any time, to ask whether to stop. If the answer is no, the screen that it broke into is
    shown again from its start.
    """

    def __init__(self, window: Window, layout: Layout, design: Design) -> None:
        self.window = window
        self.layout = layout
        self.settings = layout.settings
        self.timing = layout.settings.timing
        self._tallest_mm = design.tallest_mm
        self._last_click_time = -math.inf
        self._blank_since: float | None = None  # set if a trial ended in a blank screen, where the next gap began
        self._may_close = not self.settings.lab.lock
        window.input.locked = self.settings.lab.lock
        window.input.aim.double_tap_s = TAP_IN_CLICKS * self.timing.double_click_ms / 1000

    def read(self, page: Page) -> int:
        scenes = self.layout.pages(page, self._tallest_mm)
        index = 0
        while True:
            scene = scenes[index]
            self._present(scene)
            self.on_page(scene, page.expected if scene is scenes[-1] else 0)
            button = self._wait_for_button(scene) if scene.buttons else self._wait_for_experimenter(scene)
            if button is None:
                continue
            index += -1 if button == BACK else 1
            if not 0 <= index < len(scenes):
                self.window.input.disturbed = False
                return button

    def enter(self, asked: QuestionScreen) -> str | None:
        typed = asked.earlier
        scene = self.layout.entry(asked, typed, acceptable=bool(accepted(asked.question, typed)))
        while True:
            self._present(scene)
            self.on_entry(asked)
            while event := self._next_event():
                button = NEXT_BUTTON if event.is_enter else event.button(scene)
                answer = accepted(asked.question, typed) if button == NEXT_BUTTON else ""
                if answer or button in (SKIP_BUTTON, BACK):
                    self.window.input.disturbed = False
                    return None if button == BACK else answer
                if button == NEXT_BUTTON:
                    scene = self._update_entry(asked, typed, objection(asked, typed))
                elif event.text or "backspace" in event.names:
                    typed, scene = self._edit(asked, typed, event)

    def ready(self, screen: ReadyScreen) -> None:
        scene = self.layout.ready(screen)
        while True:
            self._present(scene)
            self.on_ready()
            while event := self._next_event():
                if self._means_go_on(event):
                    self.window.input.disturbed = False
                    return

    def wait_to_close(self) -> None:
        """Keep a locked study's window open until the experimenter comes, even if the study has no last page."""
        if not self._may_close:
            self._present(BLANK)
            self.on_page(BLANK, 0)
            self._wait_for_experimenter(BLANK)

    # `Autopilot` overrides these, to answer each screen once it is up.

    def on_page(self, scene: Scene, expected: int) -> None:
        """This is called once a page is waiting for a click."""

    def on_entry(self, asked: QuestionScreen) -> None:
        """This is called once a question is waiting for typing."""

    def on_ready(self) -> None:
        """This is called once the ready screen is up."""

    def _means_go_on(self, event: InputEvent) -> bool:
        if self.settings.by_keys:
            return "space" in event.names
        return event.kind == "click"

    def _edit(self, asked: QuestionScreen, typed: str, event: InputEvent) -> tuple[str, Scene]:
        """Apply a key to what has been typed, and show the result. Return the new text and its scene."""
        edited = typed + event.text if event.text else typed[:-1]
        if len(edited) > asked.rule.longest:
            return typed, self._update_entry(asked, typed, asked.rule.too_long)
        try:
            return edited, self._update_entry(asked, edited)
        except InputError:  # a letter that no font has is not taken
            return typed, self._update_entry(asked, typed)

    def _update_entry(self, asked: QuestionScreen, typed: str, message: str = "") -> Scene:
        scene = self.layout.entry(asked, typed, bool(accepted(asked.question, typed)), message)
        self.window.update(scene)
        return scene

    def _wait_for_button(self, scene: Scene) -> int | None:
        """Return the button that is clicked, or None if Escape broke in."""
        while event := self._next_event():
            button = event.button(scene)
            if button is not None:
                return button
        return None

    def _wait_for_experimenter(self, scene: Scene) -> int:
        """Wait on a locked study's last page. The experimenter's keys stand for the button that it lacks."""
        while True:
            event = self.window.wait()
            if event and event.is_escape:
                self._may_close = True
                return 0
            if event and event.button(scene) == BACK:
                return BACK

    def _present(self, scene: Scene) -> None:
        self._blank_since = None
        self.window.put_pointer(None)
        self.window.draw(scene)
        self.window.put_pointer(scene.home)
        self.window.flip()

    def _next_event(self, until: float = math.inf) -> InputEvent | None:
        """Return the next event, or `TIME_UP`. None means that Escape broke in, so the screen must be shown anew."""
        while event := self.window.wait(until):
            if event.is_escape:
                self._ask_whether_to_stop()
                return None
            if event.kind != "click":
                return event
            if not self._ends_double_click(event):
                self._last_click_time = event.time
                return event
        return TIME_UP

    def _ends_double_click(self, click: InputEvent) -> bool:
        soon_after = click.time - self._last_click_time < self.timing.double_click_ms / 1000
        return soon_after and not click.aimed

    def _ask_whether_to_stop(self) -> None:
        text = self.settings.text
        scene = self.layout.pages(Page(text.stop_question, (text.stop, text.go_on)))[-1]
        self._present(scene)
        button = None
        while button not in (STOP_BUTTON, GO_ON_BUTTON):
            if event := self.window.wait():
                button = event.button(scene, keys=("y", "n"))
        self.window.input.disturbed = True
        if button == STOP_BUTTON:
            self._may_close = True
            raise Stopped
