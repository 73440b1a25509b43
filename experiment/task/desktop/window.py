"""The PsychoPy window: it draws scenes, and reports clicks and keys with their times.

This is the only module that imports PsychoPy. Calibration and runs both open their window here, so both
see the same pixels.
"""

import math
import os
import sys
import time
from collections import deque
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, Literal

from PIL import Image

from ...errors import InputError
from ...study.settings.sections import Appearance
from .keyboard import ignore_repeats, key_names
from .scene import Rect, Scene, check_drawn

clock = time.perf_counter
SAME_PLACE_PX = 8
_MOST_TEXTURES = 300


@dataclass(frozen=True)
class Event:
    """A press of the left button, a new press of a key, typed text, the window's return to view, or time up.

    A click is `aimed` if the pointer has been somewhere else since the click before. A key has several `names`,
    the likeliest first. Closing the window counts as Escape.
    """

    kind: Literal["click", "key", "text", "return", "time"]
    time: float
    x: float = -1
    y: float = -1
    aimed: bool = False
    names: tuple[str, ...] = ()
    text: str = ""

    @property
    def escape(self) -> bool:
        return "escape" in self.names


def check_available() -> None:
    if find_spec("psychopy") is None:
        raise InputError(
            "PsychoPy is not installed. In ibre's folder, install the lab extra: "
            'uv tool install --python 3.11 --compile-bytecode ".[lab]"'
        )
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("There is no display to open a window on. Run this on the lab computer's own desktop.")


class Window:
    """Full screen, or for a pilot most of it. Use it in a ``with`` block.

    With `read_back`, every scene's pixels are read back and compared with what was meant. `disturbed` becomes
    true when the window is covered, is minimised or loses the keyboard.
    """

    def __init__(self, screen: int, look: Appearance, full: bool = True, read_back: bool = False) -> None:
        check_available()
        try:
            from psychopy import logging, prefs

            hardware: Any = prefs.hardware
            hardware["highDPI"] = True  # Windows gives true pixels only if this precedes `visual`
            logging.console.setLevel(logging.ERROR)
            import pyglet
            from psychopy import visual

            screens = pyglet.canvas.get_display().get_screens()
        except Exception as error:
            raise InputError(
                f"Cannot open the display ({error}). Run this on the lab computer's own desktop."
            ) from None
        if not 0 <= screen < len(screens):
            raise InputError(f"There is no screen {screen}. This computer has --screen 0 to {len(screens) - 1}.")
        whole = (screens[screen].width, screens[screen].height)
        self._visual: Any = visual
        self._pyglet: Any = pyglet
        self._win = self._visual.Window(
            size=whole if full else [round(side * 0.425) * 2 for side in whole],
            fullscr=full,
            screen=screen,
            units="pix",
            color=look.background,
            winType="pyglet",
            allowGUI=True,
            checkTiming=False,  # stalls under load, and nothing here is timed in frames
            autoLog=False,
        )
        # PsychoPy doubles `pix` on a Retina screen, and overrides this if it is given as an argument.
        self._win.useRetina = False
        self._handle = self._win.winHandle
        self._handle.activate()  # or on macOS the keys go to the terminal
        ignore_repeats(self._handle)
        self.look, self.read_back, self.scenes_read, self.disturbed = look, read_back, 0, False
        self.size = (int(self._win.frameBufferSize[0]), int(self._win.frameBufferSize[1]))
        self._density = self.size[0] / self._handle.width  # 2 on a Retina screen, where the mouse is in points
        self.resolution = (round(whole[0] * self._density), round(whole[1] * self._density))
        self._block = self._visual.Rect(self._win, lineColor=None, interpolate=False, autoLog=False)
        self._textures: dict[int, tuple[Image.Image, Any]] = {}
        self._events: deque[Event] = deque()
        self._shown = self._drawn = Scene()
        self._last_click: tuple[float, float] = (-math.inf, -math.inf)
        self._moved = self._away = self._stale = False
        # Polling the mouse misses quick clicks and carries a held button over; the event queue does neither.
        self._handle.push_handlers(
            on_mouse_press=self._pressed,
            on_mouse_motion=self._pointed,
            on_key_press=self._key_down,
            on_text=self._typed,
            on_close=self._closed,
            on_hide=self._left,
            on_deactivate=self._left,
            on_show=self._returned,
            on_activate=self._returned,
            on_expose=self._returned,
        )

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, *_: object) -> None:
        self._win.close()

    def restyle(self, look: Appearance) -> None:
        """Take on the colours of the condition that the person was given."""
        self.look, self._win.color = look, look.background

    def draw(self, scene: Scene) -> None:
        """Prepare a scene out of sight, so that `flip` can show it on time."""
        self._drawn = scene
        self._paint(scene)
        if self.read_back and (scene.fills or scene.images) and not self._away:
            drawn = self._win.getMovieFrame(buffer="back")
            self._win.movieFrames.clear()
            check_drawn(scene, drawn, self.look)
            self.scenes_read += 1

    def flip(self) -> float:
        """Show what was drawn, and return when. Presses from before that belong to no screen, and are dropped.

        A key that waits in the queue may be older than the flip. So may a click, but then the pointer was at home.
        """
        self._win.flip(clearBuffer=False)  # clearing now would delay the time stamp
        shown, self._shown = clock(), self._drawn
        self._handle.dispatch_events()
        self._events = deque(event for event in self._events if event.escape or (event.aimed and event.time > shown))
        return shown

    def show(self, scene: Scene) -> float:
        self.draw(scene)
        return self.flip()

    def update(self, scene: Scene) -> None:
        """Show another state of the same screen, and keep the keys that are typed meanwhile."""
        self.draw(scene)
        self._win.flip(clearBuffer=False)
        self._shown = scene

    def point(self, home: tuple[int, int] | None) -> None:
        """Put the pointer there, or hide it."""
        if home:  # first, since Wayland moves only a hidden pointer
            self._handle.set_mouse_position(*(round(each) for each in self._points(*home)))
        if self._win.mouseVisible != bool(home):
            self._win.mouseVisible = bool(home)
        self._handle.dispatch_events()  # sends the move now, ahead of the flip

    def wait(self, until: float = math.inf) -> Event | None:
        """The next event, or None at `until`. A person's time is never up while the window is out of use."""
        while True:
            self._dispatch()
            if self._events:
                return self._events.popleft()
            if clock() >= until and (self.read_back or not self._away):
                return None
            time.sleep(0.0005)  # events are stamped when dispatched, so never sleep long

    def idle(self, seconds: float) -> None:
        """Let time pass, and keep the events for later."""
        until = clock() + seconds
        while clock() < until:
            self._dispatch()
            time.sleep(0.002)

    def click(self, x: float, y: float) -> None:
        """Send the window a move and a click, as the mouse would."""
        self._moved = True
        self._pressed(*self._points(x, y), self._pyglet.window.mouse.LEFT, 0)

    def press(self, name: str, text: str = "") -> None:
        """Send the window a key, with what it types."""
        self._events.append(Event("key", clock(), names=(name.casefold(),)))
        self._typed(text)

    def _dispatch(self) -> None:
        waiting = len(self._events)
        self._handle.dispatch_events()
        # A key and its character are two events, in an order that differs by system. Held, it repeats only the text.
        new = range(waiting, len(self._events))
        keys = [index for index in new if self._events[index].kind == "key"]
        texts = [self._events[index].text for index in new if self._events[index].kind == "text"]
        if len(keys) == len(texts) == 1:
            key = self._events[keys[0]]
            self._events[keys[0]] = replace(key, names=(texts[0].casefold(), *key.names))
        if self._stale:
            self._stale, self.disturbed = False, True
            self._paint(self._shown)
            self._win.flip(clearBuffer=False)
            self._paint(self._drawn)
            self._events.append(Event("return", clock()))

    def _pressed(self, x: float, y: float, button: int, modifiers: int) -> bool:
        self._in_use()
        if button == self._pyglet.window.mouse.LEFT:
            self._pointed(x, y)
            # pyglet counts y upwards, and on X11 gives the top row as the height
            place = (x * self._density, self.size[1] - y * self._density)
            self._events.append(Event("click", clock(), *place, aimed=self._moved))
            self._last_click, self._moved = (x, y), False
        return True

    def _pointed(self, x: float, y: float, *_: float) -> bool:
        self._moved |= math.dist((x, y), self._last_click) > SAME_PLACE_PX
        return True

    def _key_down(self, symbol: int | None, modifiers: int) -> bool:
        self._in_use()
        key = self._pyglet.window.key
        if not key.LSHIFT <= (symbol or 0) <= key.ROPTION:  # Shift would be taken to type what a held key repeats
            self._events.append(Event("key", clock(), names=key_names(self._pyglet, self._handle, symbol)))
        return True

    def _typed(self, text: str) -> bool:
        if text and text.isprintable():
            self._events.append(Event("text", clock(), text=text))
        return True

    def _closed(self) -> bool:
        self._events.append(Event("key", clock(), names=("escape",)))
        return True

    def _left(self) -> None:
        self._away = self.disturbed = True

    def _returned(self) -> None:
        self._away, self._stale = False, True

    def _in_use(self) -> None:
        if self._away:
            self._returned()

    def _points(self, x: float, y: float) -> tuple[float, float]:
        return x / self._density, (self.size[1] - y) / self._density

    def _paint(self, scene: Scene) -> None:
        self._win.clearBuffer()
        for rect, colour in scene.fills:
            if rect.width and rect.height:
                self._block.pos, self._block.size = self._centre(rect), (rect.width, rect.height)
                self._block.fillColor = colour
                self._block.draw()
        for rect, image in scene.images:
            texture = self._texture(image)
            texture.pos = self._centre(rect)
            texture.draw()
        self._pyglet.gl.glFinish()

    def _centre(self, rect: Rect) -> tuple[float, float]:
        return rect.left + (rect.width - self.size[0]) / 2, (self.size[1] - rect.height) / 2 - rect.top

    def _texture(self, image: Image.Image) -> Any:
        if id(image) not in self._textures:
            if len(self._textures) > _MOST_TEXTURES:
                self._textures.clear()
            texture = self._visual.ImageStim(self._win, image, size=image.size, interpolate=False, autoLog=False)
            self._textures[id(image)] = (image, texture)  # holding the image keeps its id from being used again
        return self._textures[id(image)][1]
