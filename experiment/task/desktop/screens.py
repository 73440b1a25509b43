"""A person at the window: pages, questions, trials, feedback, the gap, and the Escape question."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...design.schema import Design
from ...errors import InputError
from ...study.runs.records import now
from ...study.settings.sections import Question
from ..script import Ask, Page, Trial
from ..session import BACK, Response, Scripted, Stopped
from .layout import Layout
from .scene import Scene
from .window import SAME_PLACE_PX, Event, Window, clock

LONGEST_NUMBER, LONGEST_TEXT = 12, 100
_BLANK = Scene()
_TIME_UP = Event("time", math.nan)


def pick(event: Event, scene: Scene, keys: Sequence[str] = (), mouse: bool = True) -> int | None:
    """The button that an event chooses, if any. A click that was never aimed chooses none."""
    wanted = [key.casefold() for key in keys]
    for name in event.names:
        if name in wanted:
            return wanted.index(name)
    if not (mouse and event.aimed):
        return None
    if scene.back and scene.back.holds(event.x, event.y):
        return BACK
    return next((index for index, button in enumerate(scene.buttons) if button.holds(event.x, event.y)), None)


def accepted(question: Question, typed: str) -> str:
    """What is stored for a typed answer, or "" if it will not do."""
    if not question.range:
        return typed.strip()
    with suppress(ValueError):
        number = float(typed.replace(",", "."))
        unsure = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", typed) and question.range[1] >= 1000  # 1,500 or 1.5?
        if question.range[0] <= number <= question.range[1] and not unsure:
            return f"{number:.12g}"
    return ""


class Person:
    """The `Responder` that shows everything in the window, and takes answers from the mouse and the keys."""

    def __init__(self, window: Window, layout: Layout, design: Design) -> None:
        self.window, self.layout, self.settings = window, layout, layout.settings
        self.timing, self.tallest_mm = layout.settings.timing, design.tallest_mm
        self.began, self.last_click = clock(), Event("click", -math.inf)
        self.blank_since: float | None = None

    def read(self, page: Page) -> int:
        scenes, at = self.layout.pages(page, self.tallest_mm), 0
        while True:
            self._present(scenes[at])
            self.on_page(scenes[at], page.expected if at == len(scenes) - 1 else 0)
            chosen = None
            while chosen is None and (event := self._next()):
                chosen = pick(event, scenes[at])
            if chosen is None:
                continue
            at += -1 if chosen == BACK else 1
            if not 0 <= at < len(scenes):
                self.window.disturbed = False
                return chosen

    def enter(self, ask: Ask) -> str:
        typed, longest = "", LONGEST_NUMBER if ask.question.range else LONGEST_TEXT
        scene = self.layout.entry(ask, typed, False)
        event = None
        while True:
            if not event:
                self._present(scene)
                self.on_entry(ask)
            if not (event := self._next()):
                continue
            chosen = 0 if {"return", "enter"} & set(event.names) else pick(event, scene)
            if chosen == 1 or (chosen == 0 and accepted(ask.question, typed)):
                self.window.disturbed = False
                return "" if chosen else accepted(ask.question, typed)
            changed = typed[:-1] if "backspace" in event.names else (typed + event.text)[:longest]
            if changed != typed:
                with suppress(InputError):  # a letter that no font has, or that does not fit, is not taken
                    scene, typed = self.layout.entry(ask, changed, bool(accepted(ask.question, changed))), changed
                self.window.update(scene)

    def choose(self, trial: Trial) -> Response:
        timing, late = self.timing, _BLANK
        if timing.limit_ms and timing.warning_ms:  # without the right answer, which waits until the trial is saved
            late = self.layout.trial(replace(trial, message=self.settings.text.too_slow, hint=""), self.tallest_mm)
        return self._trial(trial, timing.limit_ms or math.inf, timing.gap_ms, late)

    def watch(self, trial: Trial) -> Response:
        return self._trial(trial, self.timing.watch_ms, self.timing.gap_ms, answerable=False)

    def rate(self, scale: Trial) -> Response:
        return self._trial(scale, math.inf, None)

    def tell(self, reply: Trial, ms: float, can_leave: bool) -> None:
        if not ms:
            return
        scene, self.blank_since = self.layout.trial(reply, self.tallest_mm), None
        until = self.window.show(scene) + ms / 1000
        self.on_reply(can_leave)
        while (event := self._next(until)) is not _TIME_UP:
            if not event or event.kind == "return":
                until = self.window.show(scene) + ms / 1000
            elif can_leave and ("space" in event.names if self.settings.by_keys else event.kind == "click"):
                return

    def _trial(
        self, trial: Trial, limit_ms: float, gap_ms: float | None, then: Scene = _BLANK, answerable: bool = True
    ) -> Response:
        """At the limit, `then` takes its place. After Escape it begins again, and after a pop-up its limit does."""
        scene = self.layout.trial(trial, self.tallest_mm)
        scene = scene if answerable else replace(scene, home=None)
        while True:
            blank = self._gap(scene, gap_ms)
            onset, onset_utc = self.window.flip(), now()
            until, box = onset + limit_ms / 1000, None
            if math.isfinite(limit_ms):
                self.window.draw(then)  # ready, so that saving the trial cannot stretch the limit
            if answerable:
                self.on_trial(scene, trial, rating=gap_ms is None)
            while (event := self._next(until)) and event is not _TIME_UP:
                if event.kind == "return":
                    until = event.time + limit_ms / 1000
                elif answerable and (box := pick(event, scene, trial.keys, mouse=not trial.keys)) is not None:
                    break
            if event is _TIME_UP:
                ended = self.window.flip()
                self.blank_since = ended if then is _BLANK else None
            if event:
                rt_ms = None if box is None else round((event.time - onset) * 1000, 1)
                paused, self.window.disturbed = self.window.disturbed, False
                gap = round((onset - blank) * 1000, 1)
                return Response(box, rt_ms, round(onset - self.began, 4), onset_utc, gap, paused)

    def _gap(self, scene: Scene, gap_ms: float | None) -> float:
        """Get a scene ready behind a blank screen, or with None behind the present one. Returns when that began."""
        while True:
            self.window.point(None)
            blank = clock() if gap_ms is None else self.blank_since or self.window.show(_BLANK)
            self.blank_since = None
            self.window.draw(scene)
            while (event := self._next(blank + (gap_ms or 0) / 1000)) and event.kind not in ("return", "time"):
                pass
            if event is _TIME_UP:
                self.window.point(scene.home)
                return blank

    def _present(self, scene: Scene) -> None:
        self.blank_since = None
        self.window.point(None)
        self.window.draw(scene)
        self.window.point(scene.home)
        self.window.flip()

    def _next(self, until: float = math.inf) -> Event | None:
        """The next event but for half of a double click. None if Escape broke in, so the screen must be shown anew."""
        while event := self.window.wait(until):
            if event.escape:
                self._offer_stop()
                return None
            if event.kind != "click":
                return event
            last, within = self.last_click, self.timing.double_click_ms / 1000
            near = math.dist((event.x, event.y), (last.x, last.y)) <= SAME_PLACE_PX
            if event.aimed or not near or event.time - last.time >= within:
                self.last_click = event
                return event
        return _TIME_UP

    def _offer_stop(self) -> None:
        text = self.settings.text
        scene = self.layout.pages(Page(text.stop_question, (text.stop, text.go_on)))[-1]
        self._present(scene)
        while not (event := self.window.wait()) or (chosen := pick(event, scene, ("y", "n"))) not in (0, 1):
            pass
        self.window.disturbed = True
        if chosen == 0:
            raise Stopped

    def on_page(self, scene: Scene, expected: int) -> None:
        """Called once a page is waiting for a click."""

    def on_entry(self, ask: Ask) -> None:
        """Called once a question is waiting for typing."""

    def on_trial(self, scene: Scene, trial: Trial, rating: bool) -> None:
        """Called once a trial or its scale of confidence is waiting for an answer."""

    def on_reply(self, can_leave: bool) -> None:
        """Called once feedback is up."""


class Autopilot(Person):
    """Sends prepared answers to the real window as clicks and keys, at a pace that someone can watch."""

    def __init__(self, window: Window, layout: Layout, design: Design, boxes: Sequence[int]) -> None:
        super().__init__(window, layout, design)
        self.script = Scripted(boxes)
        self.pause = min(self.timing.gap_ms, 300, (self.timing.limit_ms or math.inf) / 3) / 1000

    def on_page(self, scene: Scene, expected: int) -> None:
        self.window.idle(self.pause)
        self.window.click(*scene.buttons[expected].centre)

    def on_entry(self, ask: Ask) -> None:
        for letter in self.script.enter(ask):
            self.window.press(letter, letter)
        self.window.press("return")

    def on_trial(self, scene: Scene, trial: Trial, rating: bool) -> None:
        self.window.idle(self.pause)
        box = (self.script.rate(trial) if rating else self.script.choose(trial)).box or 0
        if trial.keys:
            self.window.press(trial.keys[box])
        else:
            self.window.click(*scene.buttons[box].centre)

    def on_reply(self, can_leave: bool) -> None:
        if can_leave and self.timing.feedback_ms > 2000 * self.pause:
            self.window.idle(2 * self.pause)
            self.window.press("space") if self.settings.by_keys else self.window.click(0, 0)
