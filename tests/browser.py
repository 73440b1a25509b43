"""A participant in real Chromium, who sees only what is on the page and answers with real clicks and keys."""

import json
import os
import random
import shutil
from dataclasses import astuple
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from conftest import make_study
from ibre.experiment.study.runs.log import RunState
from ibre.experiment.study.settings.layers import layered
from ibre.experiment.study.settings.study_file import Condition
from ibre.experiment.task.online.collecting.collection import collect
from ibre.experiment.task.online.publishing import publish
from ibre.experiment.task.online.stage import StageSize
from ibre.experiment.task.screens import BACK
from ibre.experiment.task.session import Response, Scripted, run_session

DISABLED_FEATURES = [
    # These would load the address bar's own pages for each visitor, which costs more than a short test.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "SpareRendererForSitePerProcess",
    # This list replaces Playwright's, so it repeats those that bear on input, closing tabs and staying offline.
    "PaintHolding",
    "SuppressFullscreenFromUnfocusedView",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "AimEnabled",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
]
QUIET_FLAGS = [
    f"--disable-features={','.join(DISABLED_FEATURES)}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 120_000
CARD_MM = 85.6
CONSENT = "This is a test of the task.\n\nDo you agree to take part?"
EXITS = {
    f"{name}_url": f"https://recruiter.invalid/{name}?who={{id}}" for name in ("completed", "declined", "unsuitable")
}
NO_WAITS = {"feedback_ms": 0, "gap_ms": 0, "acknowledge_ms": 0, "limit_ms": 0, "warning_ms": 0}
KEYS = {"left": "ArrowLeft", "right": "ArrowRight", "up": "ArrowUp", "down": "ArrowDown"}
TIMES = ["rt_ms", "confidence_rt_ms", "onset_s", "onset_utc", "gap_ms", "fixation_s", "response_s", "feedback_s"]
MAY_DIFFER = ["participant", "cue_rects", *TIMES]

WATCH_CANVAS = Path(__file__).with_name("watch_canvas.js").read_text("utf-8")


def installed(name):
    """Find a program. Without it a test is skipped, but in CI it fails."""
    program = shutil.which(name)
    if program:
        return program
    if os.environ.get("CI"):
        pytest.fail(f"this test needs {name}")
    pytest.skip(f"this test needs {name}")


@pytest.fixture(scope="module")
def chromium():
    program = installed("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_FLAGS)


def online_study(folder, designs, people=1, **keys):
    """Publish a study that has no waits, and whose places are the same every time. Return its bundle."""
    usual = {"timing": NO_WAITS, "text": {"consent": CONSENT}, "online": EXITS}
    make_study(folder, designs, **layered(usual, keys))
    return published(folder, people)


def published(folder, people=1):
    with patch("secrets.randbits", random.Random(1).getrandbits):
        return publish(folder, people).bundle


def at_random(seed=1):
    rng = random.Random(seed)
    return lambda screen: rng.randrange(screen.options)


def collected(folder):
    """Collect a study's one run, and return its rows as text, and its record."""
    assert collect(folder).problems == ()
    (file,) = (folder / "data").glob("*.csv")
    record = json.loads(file.with_suffix(".json").read_text("utf-8"))
    return pd.read_csv(file, dtype=str, keep_default_na=False), record["run"]


def assert_same_rows(online, lab_rows, may_differ=()):
    compared = [column for column in online if column not in (*MAY_DIFFER, *may_differ)]
    lab = [["" if row.get(column) is None else str(row[column]) for column in compared] for row in lab_rows]
    assert online[compared].to_numpy().tolist() == lab


class Visitor:
    """One person's browser. `px_per_mm` is the true scale of their screen, in device pixels."""

    def __init__(self, chromium, link, size=(1366, 768), ratio=1, px_per_mm=4.4, **options):
        self.link = link
        self.size = [round(side * ratio) for side in size]
        self.ratio = ratio
        self.px_per_mm = px_per_mm
        self.requests = []
        self.errors = []
        viewport = {"width": size[0], "height": size[1]}
        self.context = chromium.new_context(viewport=viewport, device_scale_factor=ratio, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.add_init_script(WATCH_CANVAS)
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.context.on("weberror", lambda error: self.errors.append(str(error.error)))
        self._last_x = 0

    def __enter__(self):
        self.page = self.new_tab()
        return self

    def __exit__(self, *error):
        self.context.close()

    def new_tab(self):
        page = self.context.new_page()
        page.goto(self.link)
        return page

    def sees(self, text):
        """Wait until the page holds a text."""
        self.until("(text) => document.querySelector('#pages').innerText.includes(text)", text)

    def until(self, condition, *arguments):
        call = f"(given) => waitUntil(() => ({condition})(...given), {PATIENCE_MS})"
        self.page.evaluate(call, list(arguments))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.click(*self.button(name).evaluate("(b) => (b.scrollIntoView(false), b.getBoundingClientRect())").values())

    def click(self, left, top, width, height, *_):
        """Click in a rectangle of CSS pixels. Like a hand, it never lands twice running in one place."""
        self._last_x = max(left + 0.2 * width, left + 0.8 * width, key=lambda x: abs(x - self._last_x))
        self.page.mouse.click(self._last_x, top + height / 2)

    def match_card(self, instruction, px_per_mm=None):
        self.sees(instruction)
        self.page.get_by_role("slider").fill(str(round(CARD_MM * (px_per_mm or self.px_per_mm))))
        self.button("It matches").press("Enter")

    def begin(self, has_bars=False):
        """Go from the welcome to the study's own first page."""
        self.button("Continue in full screen").press("Enter")
        if has_bars:
            self.match_card("Hold a bank card")
            self.match_card("once more")

    def exit_link(self):
        return self.page.get_by_role("link", name="Return to the recruitment site").get_attribute("href")


class AtBrowser(Scripted):
    """Is shown the lab's session, waits until the browser shows the same, and gives both the same answer.

    What the stage should hold is laid out afresh by the lab's `Layout`, and not read from the script. `answer`
    takes a screen and gives a box, or None to let the time run out. `presses` has buttons for the first pages.
    """

    def __init__(self, visitor, bundle, folder, answer, presses=(), place=1):
        self.visitor = visitor
        self.answer = answer
        self.presses = list(presses)
        self.state = RunState(bundle.record(place))
        self.settings = self.state.run.settings
        self.answered = 0
        size = json.loads(bundle.read("manifest.json"))["stage"]
        self.stage = StageSize(size["width"], size["height"], size["px_per_mm"], bool(self.state.design.tallest_mm))
        self.layout = self.stage.layout(Condition(self.state.design, "", self.settings), folder)

    def take_part(self):
        """Go from the welcome to the end, and return the rows that the lab would have written."""
        self.visitor.begin(self.stage.has_bars)
        run_session(self.state, self)
        return self.state.rows

    def resume(self):
        """Go from a reopened link back to the trials."""
        self.visitor.sees("Welcome back")
        self.visitor.begin()
        self.visitor.sees(self.settings.text.resume)
        self.visitor.press(self.settings.text.next)

    def on_screen(self, name):
        """This is called once a screen is up, before it is answered."""

    def read(self, page):
        button = self.presses.pop(0) if self.presses else page.expected
        *earlier_parts, last_part = page.text.split("\n---\n")
        for part in earlier_parts:
            self._await_page(part, page.step)
            self.visitor.press(self.settings.text.next)
        self._await_page(last_part, page.step)
        self.visitor.press(self.settings.text.back if button == BACK else page.buttons[button])
        if not page.step.startswith("rest"):
            self.answered += 1
        return button

    def enter(self, asked):
        answer = super().enter(asked)
        self._await_page(asked.question.text, asked.step)
        self.visitor.page.keyboard.type(answer + "\n")
        self.answered += 1
        return answer

    def ready(self, screen):
        self.await_scene(self.layout.ready(screen), "ready")
        self._go_on()

    def choose(self, trial):
        box = self.answer(trial)
        scene = self.await_trial(trial, f"{trial.step} choice")
        if box is not None:
            self._give(trial, scene, box)
        self.answered += 1
        return Response(box)

    def watch(self, trial):
        self.await_trial(trial, f"{trial.step} watched")
        self.answered += 1
        return Response(None)

    def rate(self, scale):
        box = self.answer(scale)
        self.answered -= 1  # The trial is not saved until its confidence is rated.
        self._give(scale, self.await_trial(scale, f"{scale.step} confidence"), box)
        self.answered += 1
        return Response(box)

    def tell(self, reply, ms, can_leave, shown):
        if ms and can_leave:
            self.await_trial(reply, f"{reply.step} feedback")
            self._go_on()

    def await_trial(self, screen, name):
        return self.await_scene(self.layout.trial(screen, self.state.design.tallest_mm), name)

    def await_scene(self, scene, name):
        rects = [self.on_canvas(rect) for rect, _ in (*scene.rectangles(), *scene.images)]
        condition = "(count, rects, images) => stageShows(rects, images) && hasAnswered(count)"
        # A border of one pixel is kept whole, which moves the inside of its frame.
        outer = [rect for index, rect in enumerate(rects) if index >= 2 * len(scene.frames) or index % 2 == 0]
        self.visitor.until(condition, self.answered, outer, len(scene.images))
        self.on_screen(name)
        return scene

    def on_canvas(self, rect):
        """Work out where a rectangle of the stage should be, in device pixels."""
        width, height = self.visitor.size
        stage = self.stage
        scale = min(width / stage.width, height / stage.height)
        if stage.has_bars:
            scale = round(CARD_MM * self.visitor.px_per_mm) / CARD_MM / stage.px_per_mm
        left, top, across, down = (side * scale for side in astuple(rect))
        return [left + (width - stage.width * scale) / 2, top + (height - stage.height * scale) / 2, across, down]

    def _in_css(self, rect):
        return [side / self.visitor.ratio for side in self.on_canvas(rect)]

    def _await_page(self, text, name):
        self.visitor.until("hasAnswered", self.answered)
        self.visitor.sees(text.strip().split("\n")[0])
        self.on_screen(name)

    def _go_on(self):
        if self.settings.by_keys:
            self.visitor.page.keyboard.press("Space")
        else:
            self.visitor.click(0, 0, 200, 40)

    def _give(self, screen, scene, box):
        page = self.visitor.page
        if screen.keys:
            key = screen.keys[box].lower()
            page.keyboard.press(KEYS.get(key, key))
        elif self.settings.by_keys:
            page.keyboard.type(f"{screen.scale.points[box]:g}\n")
        elif scene.slider:
            left, top, width, height = self._in_css(scene.slider.line)
            page.mouse.click(left + width * box / (screen.options - 1), top + height / 2)
            self.on_screen(f"{screen.step} slider set")
            self.visitor.click(*self._in_css(scene.buttons[0]))
        else:
            self.visitor.click(*self._in_css(scene.buttons[box]))
