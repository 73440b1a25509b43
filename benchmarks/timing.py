"""Measures the error of response times, the gap and the time limit, and the delay of markers, in the real window.

    uv run python benchmarks/timing.py

It needs Linux and Xvfb. This process watches one pixel of the screen, and sends clicks and keys through the X
server. It times both by its own clock, so its times do not depend on the task's.
"""

import ctypes
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from conftest import make_study  # noqa: E402
from desktop import BOX, Desktop, saved  # noqa: E402

ANSWERED_TRIALS = 60
UNANSWERED_TRIALS = 30
LIMIT_MS = 800
DEFAULT_GAP_MS = 500
BLANK = "#FFFFFF"
POLL_S = 0.0003
INSIDE_BOX_PX = 8
"""How far the watched pixel is from the corner of a box, which keeps it clear of the border and the text."""
MARKED_TRIALS = 60
MARKERS_FILE = """
from pathlib import Path
from psychopy import core, logging

delays = open(Path(__file__).with_name("delays.txt"), "w")

def on_event(event):
    now = logging.defaultClock.getTime()
    if event.trial and event.name in ("fixation", "display", "feedback"):
        window = core.openWindows[0]()
        print(now - window._frameTime, file=delays, flush=True)
"""
"""It measures from PsychoPy's own time stamp of the flip, and not from the task's."""

# X11's own numbers.
F_KEY = 41
LEFT_BUTTON = 1
CURRENT_SCREEN = -1
Z_PIXMAP = 2
RGB_BITS = 0xFFFFFF


class PixelProbe:
    """Watches one pixel of an X display, and can answer a trial there."""

    def __init__(self, display: str, x: int, y: int) -> None:
        self.x11 = ctypes.CDLL("libX11.so.6")
        self.xtest = ctypes.CDLL("libXtst.so.6")
        self.x11.XOpenDisplay.restype = ctypes.c_void_p
        self.x11.XGetImage.restype = ctypes.c_void_p
        self.server = ctypes.c_void_p(self.x11.XOpenDisplay(display.encode()))
        self.root = ctypes.c_ulong(self.x11.XDefaultRootWindow(self.server))
        self.place = (int(x), int(y))

    def wait(self, colour: str, leaving: bool = False) -> float:
        """Wait until the pixel has this colour, or with `leaving` until it has another. Return the time."""
        wanted = int(colour.removeprefix("#"), 16)
        while (self._colour() == wanted) == leaving:
            time.sleep(POLL_S)
        return time.perf_counter()

    def answer(self, by: str) -> float:
        """Press F, or move to the pixel and click, with no time between down and up. Return the time."""
        if by == "mouse":
            for place in ((0, 0), self.place):
                self.xtest.XTestFakeMotionEvent(self.server, CURRENT_SCREEN, *place, 0)
        for is_down in (True, False):
            if by == "mouse":
                self.xtest.XTestFakeButtonEvent(self.server, LEFT_BUTTON, is_down, 0)
            else:
                self.xtest.XTestFakeKeyEvent(self.server, F_KEY, is_down, 0)
        self.x11.XFlush(self.server)
        return time.perf_counter()

    def _colour(self) -> int:
        address = self.x11.XGetImage(self.server, self.root, *self.place, 1, 1, ctypes.c_ulong(RGB_BITS), Z_PIXMAP)
        image = ctypes.c_void_p(address)
        colour = self.x11.XGetPixel(image, 0, 0) & RGB_BITS
        self.x11.XDestroyImage(image)
        return colour


@contextmanager
def running_task(by: str, **keys: object) -> Iterator[tuple[PixelProbe, Path]]:
    """Start a run and answer its first trial. Give a probe on its first box, and the study's folder."""
    with tempfile.TemporaryDirectory() as name, Desktop(Path(name) / "home") as desktop:
        study = make_study(Path(name) / "study", ["kalish2001-exp2"], feedback_ms=100, answering={"by": by}, **keys)
        (study / "markers.py").write_text(MARKERS_FILE, "utf-8")
        desktop.calibrate(4).start("run", study, "--participant", "p1")
        desktop.begin()
        if by == "keys":
            desktop.get_ready()
        boxes, _ = desktop.boxes(4)
        left, top, _, _ = boxes[0]
        probe = PixelProbe(desktop.display, left + INSIDE_BOX_PX, top + INSIDE_BOX_PX)
        probe.answer(by)
        yield probe, study


def report(title: str, errors: np.ndarray) -> None:
    median, high = np.percentile(abs(errors), [50, 95])
    print(f"{title}: median size {median:.2f} ms, 95th percentile {high:.2f} ms")


def measure_responses(by: str) -> None:
    """Answer after known delays, and compare them and the gaps with what the task recorded."""
    response_times = []
    gaps = []
    with running_task(by) as (probe, study):
        for delay in np.random.default_rng(0).uniform(0.1, 0.5, ANSWERED_TRIALS):
            gap_began = probe.wait(BLANK)
            onset = probe.wait(BOX)
            time.sleep(delay)
            response_times.append(1000 * (probe.answer(by) - onset))
            gaps.append(1000 * (onset - gap_began))
        probe.wait(BLANK)
        trials = saved(study, "p1").iloc[1:]
    print(f"By {by}: {len(trials)} of {ANSWERED_TRIALS} instant answers were caught.")
    report("  Recorded minus scripted response time", trials["rt_ms"].to_numpy() - response_times)
    report(f"  Gap on the screen minus {DEFAULT_GAP_MS} ms", np.array(gaps) - DEFAULT_GAP_MS)
    report("  Recorded minus observed gap", trials["gap_ms"].to_numpy() - gaps)


def measure_time_limit() -> None:
    """Let trials time out. With no warning, the screen goes blank at the limit, which is when keys stop counting."""
    shown_ms = []
    with running_task("keys", limit_ms=LIMIT_MS, warning_ms=0, gap_ms=100) as (probe, _):
        probe.wait(BLANK)
        for _ in range(UNANSWERED_TRIALS):
            onset = probe.wait(BOX)
            shown_ms.append(1000 * (probe.wait(BOX, leaving=True) - onset))
    report(f"Time on the screen minus a limit of {LIMIT_MS} ms", np.array(shown_ms) - LIMIT_MS)


def measure_markers() -> None:
    """Answer trials that have a fixation cross and feedback, and let the markers file time its own calls."""
    with running_task("mouse", lab={"markers": "markers.py"}, gap_ms=100, fixation_ms=100) as (probe, study):
        for _ in range(MARKED_TRIALS - 1):
            probe.wait(BLANK)
            probe.wait(BOX)
            time.sleep(0.1)
            probe.answer("mouse")
        probe.wait(BLANK)
        delays = np.loadtxt(study / "delays.txt")
    report(f"From a flip to its marker, over {len(delays)} flips", 1000 * delays)


if __name__ == "__main__":
    measure_responses("mouse")
    measure_responses("keys")
    measure_time_limit()
    measure_markers()
