"""The error of recorded response times and of the gap, in the real window under Xvfb. For Linux.

    uv run python benchmarks/timing.py

This process watches one pixel of the screen, and sends clicks through the X server, by its own clock. So
its times owe nothing to the task's.
"""

import ctypes
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from conftest import make_study  # noqa: E402
from desktop import BOX, Desktop, saved  # noqa: E402

TRIALS = 100


class Probe:
    def __init__(self, display: str, x: int, y: int) -> None:
        self.x11, self.test, self.place = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6"), (int(x), int(y))
        self.x11.XOpenDisplay.restype = self.x11.XGetImage.restype = ctypes.c_void_p
        self.server = ctypes.c_void_p(self.x11.XOpenDisplay(display.encode()))
        self.root = ctypes.c_ulong(self.x11.XDefaultRootWindow(self.server))

    def wait(self, colour: str) -> float:
        """When the pixel takes this colour."""
        while True:
            image = ctypes.c_void_p(
                self.x11.XGetImage(self.server, self.root, *self.place, 1, 1, ctypes.c_ulong(0xFFFFFF), 2)
            )
            seen = self.x11.XGetPixel(image, 0, 0) & 0xFFFFFF
            self.x11.XDestroyImage(image)
            if seen == int(colour[1:], 16):
                return time.perf_counter()
            time.sleep(0.0003)

    def click(self) -> float:
        for down in (1, 0):
            self.test.XTestFakeButtonEvent(self.server, 1, down, 0)
        self.x11.XFlush(self.server)
        return time.perf_counter()


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Desktop(Path(name) / "home") as desktop:
        study = make_study(Path(name) / "study", ["kalish2001-exp2"], feedback_ms=100)
        desktop.ibre("calibrate", "--px-per-mm", 4)
        desktop.start("run", study, "--participant", "p1")
        desktop.begin()
        box = desktop.boxes(4)[0][0]
        desktop.do(*desktop.point(box))
        probe, rts, gaps = Probe(desktop.display, box[0] + 12, box[1] + 12), [], []
        time.sleep(0.4)
        probe.click()
        for delay in np.random.default_rng(0).uniform(0.2, 0.6, TRIALS):
            blank, onset = probe.wait("#FFFFFF"), probe.wait(BOX)
            time.sleep(delay)
            rts.append(1000 * (probe.click() - onset))
            gaps.append(1000 * (onset - blank))
        probe.wait("#FFFFFF")
        trials = saved(study, "p1").iloc[1:]
    print(f"{len(trials)} of {TRIALS} instant clicks were caught.")
    errors = {
        "Recorded minus scripted response time": trials["rt_ms"] - rts,
        "Gap on the screen minus 500 ms": np.array(gaps) - 500,
        "Recorded minus observed gap": trials["gap_ms"] - gaps,
    }
    for title, error in errors.items():
        print(
            "{}: median size {:.1f} ms, 95th percentile {:.1f} ms".format(title, *np.percentile(abs(error), [50, 95]))
        )


if __name__ == "__main__":
    main()
