"""The PsychoPy window, which draws scenes and waits for clicks and keys.

This is the only module that imports PsychoPy. Calibration and runs both open their window here, so both see the
same pixels.
"""

import math
import os
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, Self

from PIL import Image

from ...errors import InputError, argument
from ...study.settings.sections import Appearance
from .input_events import InputEvent, InputQueue, clock
from .keyboard import ignore_repeats
from .scene import Rect, Scene, check_drawn
from .system_quirks import claim_keyboard, move_pointer

PILOT_SHARE = 0.85
"""The share of the screen's width and height that a pilot's window takes."""
WAIT_SLEEP_S = 0.0005
"""Events get their time when they are collected, so this sleep is the error that it adds to a response time."""
IDLE_SLEEP_S = 0.002
MOST_TEXTURES = 300


def check_available() -> None:
    """Refuse to go on if this computer cannot open a window."""
    if find_spec("psychopy") is None:
        raise InputError(
            "PsychoPy is not installed. In ibre's folder, install the lab extra: "
            'uv tool install --python 3.11 --compile-bytecode ".[lab]"'
        )
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("There is no display to open a window on. Run this on the lab computer's own desktop.")


def _load_graphics() -> tuple[Any, Any, list[Any]]:
    """Import pyglet and PsychoPy's `visual`, which takes seconds. Return both, and this computer's screens."""
    check_available()
    try:
        from psychopy import logging, prefs

        hardware: Any = prefs.hardware
        hardware["highDPI"] = True  # Windows gives true pixels only if this is set before `visual` is imported
        logging.console.setLevel(logging.ERROR)
        import pyglet
        from psychopy import visual

        return pyglet, visual, pyglet.canvas.get_display().get_screens()
    except Exception as error:
        raise InputError(f"Cannot open the display ({error}). Run this on the lab computer's own desktop.") from None


class Window:
    """A window that fills a screen, or most of it if `full` is false. Use it in a ``with`` block.

    With `read_back`, the pixels of every scene are read back and compared with what was meant.

    Attributes
    ----------
    size, resolution : the pixels of the window, and of the whole screen
    input : its clicks and keys
    moves_pointer : whether the pointer is moved. Calibration finds the computers on which it must be left alone.
    scenes_read : how many scenes have been read back
    """

    def __init__(self, screen: int, appearance: Appearance, full: bool = True, read_back: bool = False) -> None:
        self._pyglet, self._visual, screens = _load_graphics()
        if not 0 <= screen < len(screens):
            raise InputError(
                f"There is no screen {screen}. This computer has {argument('screen')} 0 to {len(screens) - 1}."
            )
        whole_screen = (screens[screen].width, screens[screen].height)
        # Even sides put the centre between pixels, so that whole-pixel rectangles stay sharp.
        pilot_size = [2 * round(side * PILOT_SHARE / 2) for side in whole_screen]
        self._win = self._visual.Window(
            size=whole_screen if full else pilot_size,
            fullscr=full,
            screen=screen,
            units="pix",
            color=appearance.background,
            winType="pyglet",
            allowGUI=True,
            checkTiming=False,  # it stalls under load, and nothing here is timed in frames
            autoLog=False,
        )
        # PsychoPy doubles `pix` on a Retina screen, and overrides this if it is given as an argument.
        self._win.useRetina = False
        self._handle = self._win.winHandle
        claim_keyboard(self._handle)
        ignore_repeats(self._handle)

        self.appearance = appearance
        self.read_back = read_back
        self.moves_pointer = True
        self.scenes_read = 0
        self.size = (int(self._win.frameBufferSize[0]), int(self._win.frameBufferSize[1]))
        self._rectangle = self._visual.Rect(self._win, lineColor=None, interpolate=False, autoLog=False)
        self._textures: dict[int, tuple[Image.Image, Any]] = {}
        self._shown = Scene()
        self._drawn = Scene()
        self.input = InputQueue(self._pyglet, self._handle, self.size)
        self.resolution = (round(whole_screen[0] * self.input.density), round(whole_screen[1] * self.input.density))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._win.close()

    def restyle(self, appearance: Appearance) -> None:
        """Take on the colours of the condition that the participant was given."""
        self.appearance = appearance
        self._win.color = appearance.background

    def draw(self, scene: Scene) -> None:
        """Prepare a scene out of sight, so that `flip` can show it on time."""
        self._drawn = scene
        is_blank = not scene.rectangles() and not scene.images
        if self.read_back and not is_blank and not self.input.away:
            self.check(scene)
            self.scenes_read += 1
        else:
            self._paint(scene)

    def check(self, scene: Scene) -> None:
        """Draw a scene out of sight, and refuse to go on unless its pixels are what was meant."""
        self._paint(scene)
        pixels = self._win.getMovieFrame(buffer="back")
        self._win.movieFrames.clear()
        check_drawn(scene, pixels, self.appearance)

    def flip(self, on_flip: Callable[[float], None] | None = None) -> float:
        """Show what was drawn, and return when it appeared. Earlier presses belong to no screen, and are dropped.

        `on_flip` is called with that time, before anything else is done.
        """
        self._win.flip(clearBuffer=False)  # clearing now would delay the time stamp
        shown_at = clock()
        if on_flip:
            on_flip(shown_at)
        self._shown = self._drawn
        self.input.drop_before(shown_at)
        return shown_at

    def show(self, scene: Scene) -> float:
        """Draw a scene and show it at once. Return when it appeared."""
        self.draw(scene)
        return self.flip()

    def update(self, scene: Scene) -> None:
        """Show another state of the same screen, and keep the keys that are typed meanwhile."""
        self.draw(scene)
        self._win.flip(clearBuffer=False)
        self._shown = scene

    def put_pointer(self, place: tuple[int, int] | None) -> None:
        """Show the pointer at a pixel, or hide it if `place` is None."""
        visible = place is not None
        if visible and self.moves_pointer:  # it is moved before it is shown, since Wayland moves only a hidden pointer
            self.input.collect()  # so that the last move is not taken for the participant's
            self.input.aim.sent_home(place)
            x, y = self.input.in_points(*place)
            landed = move_pointer(self._handle, round(x), round(y))
            if landed:
                self.input.aim.moved(self.input.in_pixels(*landed))
        if self._win.mouseVisible != visible:
            self._win.mouseVisible = visible
        self._handle.dispatch_events()  # sends the move now, ahead of the flip

    def wait(self, until: float = math.inf) -> InputEvent | None:
        """Return the next event, or None once `clock` reaches `until`.

        A participant's time is never up while the window is out of use. An autopilot's is, as nobody may be there
        to bring the window back.
        """
        while True:
            self._collect_input()
            event = self.input.pop()
            if event:
                return event
            if clock() >= until and (self.read_back or not self.input.away):
                return None
            time.sleep(WAIT_SLEEP_S)

    def idle(self, seconds: float) -> None:
        """Let time pass, and keep the events for later."""
        until = clock() + seconds
        while clock() < until:
            self._collect_input()
            time.sleep(IDLE_SLEEP_S)

    def _collect_input(self) -> None:
        """Take in new events. If the window has come back into view, draw again what it showed and had ready."""
        self.input.collect()
        if self.input.needs_repaint:
            self.input.needs_repaint = False
            self.input.disturbed = True
            self._paint(self._shown)
            self._win.flip(clearBuffer=False)
            self._paint(self._drawn)
            self.input.note_repainted()

    def _paint(self, scene: Scene) -> None:
        self._win.clearBuffer()
        for rect, colour in scene.rectangles():
            if rect.width and rect.height:
                self._rectangle.pos = self._position(rect)
                self._rectangle.size = (rect.width, rect.height)
                self._rectangle.fillColor = colour
                self._rectangle.draw()
        for rect, image in scene.images:
            texture = self._texture(image)
            texture.pos = self._position(rect)
            texture.draw()
        self._pyglet.gl.glFinish()

    def _position(self, rect: Rect) -> tuple[float, float]:
        """Return a rectangle's centre as PsychoPy measures it: from the window's centre, and upwards."""
        width, height = self.size
        return rect.left + (rect.width - width) / 2, (height - rect.height) / 2 - rect.top

    def _texture(self, image: Image.Image) -> Any:
        if id(image) not in self._textures:
            if len(self._textures) > MOST_TEXTURES:
                self._textures.clear()
            texture = self._visual.ImageStim(self._win, image, size=image.size, interpolate=False, autoLog=False)
            self._textures[id(image)] = (image, texture)  # holding the image keeps its id from being used again
        _, texture = self._textures[id(image)]
        return texture
