"""A virtual desktop on which tests see and click the real window, knowing nothing of its layout."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from ibre.experiment.study.runs.computer import computer_id
from ibre.experiment.study.runs.run import Calibration
from PIL import ImageColor, ImageGrab
from scipy import ndimage

IBRE = str(Path(sys.executable).with_name("ibre"))
BOX, CHOSEN = "#ECEEF1", "#BFC6D0"
NOTE_PROGRESS = """
import math, os, time
from ibre.experiment.task.desktop.window import Window
progress = os.open({path!r}, os.O_WRONLY | os.O_APPEND)
def between(before, method, after):
    def noted(*arguments):
        os.write(progress, before)
        result = method(*arguments)
        os.write(progress, after)
        return result
    return noted
Window.flip = between(b"(", Window.flip, b")")
Window.update = between(b"(", Window.update, b")")
brief_wait = Window.wait
long_wait = between(b"[", Window.wait, b"]")
def wait(window, until=math.inf):
    is_long = until - time.perf_counter() > 0.5
    return long_wait(window, until) if is_long else brief_wait(window, until)
Window.wait = wait
"""
"""Pixels cannot show whether the task is listening. A page stays up while its answer is saved, a key that comes
during a flip is dropped, and two screens can look the same. So the task writes ( and ) around each flip, and [ and ]
around each wait that is long enough for a person to answer in."""


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if result := condition():
            return result
        time.sleep(0.01)
    raise TimeoutError("waited too long for the window")


def patches(screen, colour, least=1):
    """The (left, top, right, bottom) of each patch of exactly one colour, from left to right."""
    red, green, blue = ImageColor.getrgb(colour)
    mask = screen == red | green << 8 | blue << 16 | 255 << 24
    rows = np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        return []
    found = ndimage.find_objects(ndimage.label(mask[rows[0] : rows[-1] + 1])[0])
    rects = [(x.start, y.start + rows[0], x.stop, y.stop + rows[0]) for y, x in found]
    return sorted(rect for rect in rects if rect[2] - rect[0] >= least)


def saved(study, participant):
    """A run's trials as they stand on disk."""
    files = list(Path(study, "data").glob(f"{participant}_*.csv"))
    return pd.read_csv(files[0], dtype={"participant": str}) if files else pd.DataFrame()


def record(study, participant):
    return json.loads(next(Path(study, "data").glob(f"{participant}_*.json")).read_text("utf-8"))


def lines_saved(study, participant):
    return sum(file.read_bytes().count(b"\n") - 1 for file in Path(study, "data").glob(f"{participant}_*.csv"))


class Desktop:
    def __init__(self, home, size=(1366, 768)):
        self.size = size
        read, write = os.pipe()
        screen = ["-screen", "0", "{}x{}x24".format(*size)]
        command = ["Xvfb", "-displayfd", str(write), *screen, "-nolisten", "tcp", "-noreset"]
        self.processes = [subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL)]
        os.close(write)
        with os.fdopen(read) as number:
            self.display = ":" + number.readline().strip()
        self.env = os.environ | {"DISPLAY": self.display, "HOME": str(home), "XDG_CONFIG_HOME": str(home)}
        self.env.setdefault("MPLCONFIGDIR", str(Path(home).parent / "matplotlib"))
        Path(home).mkdir(parents=True, exist_ok=True)
        self._progress = Path(home, "progress")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes):
            process.terminate()
            process.wait()

    def start(self, *arguments, first=""):
        """`first` is Python to run before the command, to make this computer act like another."""
        self._progress.write_bytes(b"")
        note_progress = NOTE_PROGRESS.format(path=str(self._progress))
        program = "\n".join([first, note_progress, "from ibre.cli import main", "main()"])
        command = [sys.executable, "-c", program, *map(str, arguments)]
        process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.processes.append(process)
        self.task = process
        return process

    def finish(self, process):
        return process.communicate(timeout=120)[0], process.returncode

    def ibre(self, *arguments, first=""):
        return self.finish(self.start(*arguments, first=first))

    def calibrate(self, px_per_mm=4.1):
        """Store what `ibre calibrate` would, without the seconds that it takes to open a window."""
        stored = Calibration(px_per_mm=px_per_mm, resolution=self.size, method="typed", made="")
        folder = Path(self.env["XDG_CONFIG_HOME"], "ibre")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{computer_id()}-screen0.json").write_text(stored.model_dump_json(), "utf-8")
        return self

    def picture(self):
        return ImageGrab.grab(xdisplay=self.display)

    def screen(self):
        return np.asarray(self.picture().convert("RGBA")).view("<u4")[..., 0]

    def flips(self):
        """How many screens the task has shown. It ends in a half while one is on its way."""
        progress = self._progress.read_text()
        return (progress.count("(") + progress.count(")")) / 2

    def look(self, find):
        """If the task is waiting for input, and `find` finds something on its screen, return that and the screen."""
        progress = self._progress.read_text()
        if not progress.endswith("["):
            return None
        screen = self.screen()
        found = find(screen)
        if found and self._progress.read_text() == progress:
            return found, screen
        return None

    def see(self, find):
        """Wait for a screen that is taking input, and on which `find` finds something. Returns that and the screen."""

        def look_while_running():
            assert self.task.poll() is None, self.finish(self.task)[0]
            return self.look(find)

        return until(look_while_running)

    def boxes(self, count):
        """Wait for a screen with this many boxes and none chosen. Returns the boxes and the screen."""

        def find(screen):
            found = patches(screen, BOX, least=60)
            return len(found) == count and not patches(screen, CHOSEN, least=60) and found

        return self.see(find)

    def chosen_boxes(self):
        """Wait for feedback that stays until it is left, and return the boxes that it shows as chosen."""
        return self.see(lambda screen: patches(screen, CHOSEN, least=60))[0]

    @contextmanager
    def changing_screen(self):
        """Wait at the end of the block until the task has shown another screen, or has ended."""
        flips = self.flips()
        yield
        until(lambda: self.flips() >= flips + 1 or self.task.poll() is not None)

    def do(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.env, check=True, capture_output=True, text=True).stdout

    def pointer(self):
        return tuple(int(part[2:]) for part in self.do("getmouselocation").split()[:2])

    def point(self, rect):
        return "mousemove", (rect[0] + rect[2]) // 2, (rect[1] + rect[3]) // 2

    def click(self, rect):
        """Travel to a place as a mouse does, and click. The button goes down and up with no time between."""
        _, x, y = self.point(rect)
        self.do("mousemove", x, y + 30, "mousemove", x, y, "mousedown", 1, "mouseup", 1)

    def tap(self, rect):
        """Press as a finger does, which reports no place on its way."""
        self.do(*self.point(rect), "click", 1)

    def keys(self, *keys):
        """Press each key, and wait for it to change the screen."""
        for key in keys:
            with self.changing_screen():
                self.do("key", key)

    def press(self, count, index=0):
        """Click one of a page's buttons, and wait for the page to go."""
        boxes, _ = self.boxes(count)
        with self.changing_screen():
            self.click(boxes[index])

    def get_ready(self):
        """Wait for the ready screen, which has text and no box, and press the space bar."""
        self.see(lambda screen: (screen != screen[0, 0]).any() and not patches(screen, BOX, least=60))
        self.keys("space")

    def begin(self):
        """Agree, and pass the instructions."""
        self.press(2)
        self.press(1)

    def answer(self, study, participant, box, count=4):
        """Answer one trial with a click on a box, or with keys if `box` is text. Returns the screen as it was."""
        before = lines_saved(study, participant)
        boxes, screen = self.boxes(count)
        with self.changing_screen():
            if isinstance(box, str):
                self.do("key", *box.split())
            else:
                self.click(boxes[box])
        until(lambda: lines_saved(study, participant) > before)
        return screen
