"""Shows a session's screens in the window, times them, and takes the participant's clicks and keys as answers."""

import math
from contextlib import suppress
from dataclasses import replace

from ...design.schema import Design
from ...errors import InputError
from ...study.runs.records import now
from ..screens import BACK, Page, QuestionScreen, TrialScreen
from ..session import Response, Stopped
from ..typed_answers import accepted, longest_answer
from .input_events import InputEvent, clock
from .layout import Layout
from .scene import Scene
from .window import Window

BLANK = Scene()
TIME_UP = InputEvent("time up", math.nan)

# The buttons of a question that takes typing, and those of the page that Escape brings up.
NEXT_BUTTON = 0
SKIP_BUTTON = 1
STOP_BUTTON = 0
GO_ON_BUTTON = 1


class WindowResponder:
    """The `Responder` for a participant at the window.

    Escape can break in at any time, to ask whether to stop. If the answer is no, the screen that it broke into is
    shown again from its start.
    """

    def __init__(self, window: Window, layout: Layout, design: Design) -> None:
        self.window = window
        self.layout = layout
        self.settings = layout.settings
        self.timing = layout.settings.timing
        self._tallest_mm = design.tallest_mm
        self._began = clock()
        self._last_click = InputEvent("click", -math.inf)
        self._blank_since: float | None = None  # set if a trial ended in a blank screen, where the next gap began

    def read(self, page: Page) -> int:
        scenes = self.layout.pages(page, self._tallest_mm)
        index = 0
        while True:
            is_last = index == len(scenes) - 1
            self._present(scenes[index])
            self.on_page(scenes[index], page.expected if is_last else 0)
            button = self._wait_for_button(scenes[index])
            if button is None:
                continue
            index += -1 if button == BACK else 1
            if not 0 <= index < len(scenes):
                self.window.input.disturbed = False
                return button

    def enter(self, asked: QuestionScreen) -> str:
        typed = ""
        scene = self.layout.entry(asked, typed, acceptable=False)
        while True:
            self._present(scene)
            self.on_entry(asked)
            while event := self._next_event():
                button = NEXT_BUTTON if {"return", "enter"} & set(event.names) else event.button(scene)
                answer = accepted(asked.question, typed) if button == NEXT_BUTTON else ""
                if answer or button == SKIP_BUTTON:
                    self.window.input.disturbed = False
                    return answer
                typed, scene = self._edit(asked, typed, scene, event)

    def choose(self, trial: TrialScreen) -> Response:
        timing = self.timing
        at_limit = BLANK
        if timing.limit_ms and timing.warning_ms:
            # This warning leaves out the right answer, which must wait until the trial is saved.
            warning = replace(trial, message=self.settings.text.too_slow, hint="")
            at_limit = self.layout.trial(warning, self._tallest_mm)
        return self._run_screen(trial, timing.gap_ms, timing.limit_ms or math.inf, at_limit)

    def watch(self, trial: TrialScreen) -> Response:
        return self._run_screen(trial, self.timing.gap_ms, self.timing.watch_ms, answerable=False)

    def rate(self, scale: TrialScreen) -> Response:
        return self._run_screen(scale, gap_ms=None, limit_ms=math.inf)

    def tell(self, reply: TrialScreen, ms: float, can_leave: bool) -> None:
        if not ms:
            return
        scene = self.layout.trial(reply, self._tallest_mm)
        self._blank_since = None
        until = self.window.show(scene) + ms / 1000
        self.on_feedback(can_leave)
        while (event := self._next_event(until)) is not TIME_UP:
            if event is None or event.kind == "restored":
                until = self.window.show(scene) + ms / 1000
            elif can_leave and self._means_go_on(event):
                return

    # `Autopilot` overrides these four, to answer each screen once it is up.

    def on_page(self, scene: Scene, expected: int) -> None:
        """This is called once a page is waiting for a click."""

    def on_entry(self, asked: QuestionScreen) -> None:
        """This is called once a question is waiting for typing."""

    def on_trial(self, scene: Scene, trial: TrialScreen, is_rating: bool) -> None:
        """This is called once a trial, or its confidence scale, is waiting for an answer."""

    def on_feedback(self, can_leave: bool) -> None:
        """This is called once feedback is up."""

    def _means_go_on(self, event: InputEvent) -> bool:
        if self.settings.by_keys:
            return "space" in event.names
        return event.kind == "click"

    def _edit(self, asked: QuestionScreen, typed: str, scene: Scene, event: InputEvent) -> tuple[str, Scene]:
        """Apply an event to what has been typed, and show the result. Return the new text and its scene."""
        edited = typed[:-1] if "backspace" in event.names else typed + event.text
        edited = edited[: longest_answer(asked.question)]
        if edited != typed:
            with suppress(InputError):  # a letter that no font has, or that does not fit, is not taken
                scene = self.layout.entry(asked, edited, acceptable=bool(accepted(asked.question, edited)))
                typed = edited
            self.window.update(scene)
        return typed, scene

    def _run_screen(
        self,
        trial: TrialScreen,
        gap_ms: float | None,
        limit_ms: float,
        at_limit: Scene = BLANK,
        answerable: bool = True,
    ) -> Response:
        """Leave a gap, then show one screen of a trial until it is answered or `at_limit` takes its place.

        A `gap_ms` of None is for the confidence scale, which follows its trial with no blank screen between.
        """
        scene = self.layout.trial(trial, self._tallest_mm)
        if not answerable:
            scene = replace(scene, home=None)
        while True:
            gap_began = self._leave_gap(scene, gap_ms)
            onset = self.window.flip()
            onset_utc = now()
            if math.isfinite(limit_ms):
                self.window.draw(at_limit)  # ready now, so that saving the trial cannot stretch the limit
            if answerable:
                self.on_trial(scene, trial, is_rating=gap_ms is None)
            event, box = self._wait_for_box(scene, trial, onset, limit_ms, answerable)
            if event is not None:  # after Escape, the gap and the screen begin again
                break

        rt_ms = None
        if event is TIME_UP:
            ended = self.window.flip()
            self._blank_since = ended if at_limit is BLANK else None
        else:
            rt_ms = _milliseconds(event.time - onset)
        paused = self.window.input.disturbed
        self.window.input.disturbed = False
        onset_s = round(onset - self._began, 4)
        return Response(box, rt_ms, onset_s, onset_utc, _milliseconds(onset - gap_began), paused)

    def _leave_gap(self, scene: Scene, gap_ms: float | None) -> float:
        """Get a scene ready behind a blank screen, and wait out the gap. Return when the gap began.

        The gap begins again after Escape, and after another window has covered this one.
        """
        while True:
            self.window.put_pointer(None)
            if gap_ms is None:
                began = clock()
            elif self._blank_since is not None:
                began = self._blank_since
            else:
                began = self.window.show(BLANK)
            self._blank_since = None
            self.window.draw(scene)
            if self._wait_undisturbed(began + (gap_ms or 0) / 1000):
                self.window.put_pointer(scene.home)
                return began

    def _wait_undisturbed(self, until: float) -> bool:
        """Wait, and ignore clicks and keys. Return False as soon as Escape or another window breaks in."""
        while (event := self._next_event(until)) is not TIME_UP:
            if event is None or event.kind == "restored":
                return False
        return True

    def _wait_for_box(
        self, scene: Scene, trial: TrialScreen, onset: float, limit_ms: float, answerable: bool
    ) -> tuple[InputEvent | None, int | None]:
        """Return the event that ends a trial's screen, as `_next_event` gives it, and the box that it chooses.

        The time limit begins again when the window comes back into view.
        """
        until = onset + limit_ms / 1000
        while True:
            event = self._next_event(until)
            if event is None or event is TIME_UP:
                return event, None
            if event.kind == "restored":
                until = event.time + limit_ms / 1000
            elif answerable:
                box = event.button(scene, trial.keys, mouse=not trial.keys)
                if box is not None:
                    return event, box

    def _wait_for_button(self, scene: Scene) -> int | None:
        """Return the button that is clicked, or None if Escape broke in."""
        while event := self._next_event():
            button = event.button(scene)
            if button is not None:
                return button
        return None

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
                self._last_click = event
                return event
        return TIME_UP

    def _ends_double_click(self, click: InputEvent) -> bool:
        soon_after = click.time - self._last_click.time < self.timing.double_click_ms / 1000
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
            raise Stopped


def _milliseconds(seconds: float) -> float:
    return round(seconds * 1000, 1)
