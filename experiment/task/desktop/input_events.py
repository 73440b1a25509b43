"""Collects a window's clicks and keys with their times, and says which button each one chooses."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..screens import BACK
from .aiming import Aim
from .keyboard import key_names
from .scene import Scene

clock = time.perf_counter
EXPERIMENTER_KEYS = "ctrl+shift+q"
"""These do what Escape does, even in a study that keeps Escape from the participant."""


@dataclass(frozen=True)
class InputEvent:
    """One thing that the participant, or another window, did.

    Attributes
    ----------
    kind : a ``click`` of the left button, a ``drag`` with it, a new press of a ``key``, typed ``text``, the window's
        being ``restored`` to view, or ``time up``. Closing the window, and Cmd+Q, count as the Escape key.
    time : when it happened, by `clock`
    x, y : where a click was, in a scene's pixels
    aimed : whether a click was meant, as `Aim` judges. A click from habit and a double tap's second half are not.
    names : the names of a key, with the likeliest first
    text : what was typed
    """

    kind: Literal["click", "drag", "key", "text", "restored", "time up"]
    time: float
    x: float = -1
    y: float = -1
    aimed: bool = False
    names: tuple[str, ...] = ()
    text: str = ""

    @property
    def is_escape(self) -> bool:
        return "escape" in self.names or EXPERIMENTER_KEYS in self.names

    @property
    def is_enter(self) -> bool:
        return "return" in self.names or "enter" in self.names

    def button(self, scene: Scene, keys: Sequence[str] = (), mouse: bool = True) -> int | None:
        """Return the index of the button that it chooses, or `BACK`, or None. `keys` are the buttons' keys.

        A click that was not aimed chooses nothing.
        """
        key_list = [key.casefold() for key in keys]
        for name in self.names:
            if name in key_list:
                return key_list.index(name)
        if not (mouse and self.kind == "click" and self.aimed):
            return None
        if scene.back and scene.back.holds(self.x, self.y):
            return BACK
        for index, button in enumerate(scene.buttons):
            if button.holds(self.x, self.y):
                return index
        return None


class InputQueue:
    """The events of one pyglet window, in the order in which they came.

    It listens to pyglet's events, because polling the mouse misses quick clicks and carries a held button over to
    the next screen. Its handlers return True to keep an event from PsychoPy's own.

    Attributes
    ----------
    aim : what judges the clicks
    locked : whether the Escape key is ignored
    density : pixels for each of the points that the mouse is measured in. It is 2 on a Retina screen.
    away : whether the window is now covered, minimised or without the keyboard
    disturbed : whether that has happened since this was last set to False
    needs_repaint : whether the window has come back into view, and must be drawn again
    """

    def __init__(self, pyglet: Any, handle: Any, size: tuple[int, int]) -> None:
        self._pyglet = pyglet
        self._handle = handle
        self._height = size[1]
        self._events: deque[InputEvent] = deque()
        self.aim = Aim(self._height)
        self.locked = False
        self.density: float = size[0] / handle.width
        self.away = False
        self.disturbed = False
        self.needs_repaint = False
        handle.push_handlers(
            on_mouse_press=self._on_mouse_press,
            on_mouse_motion=self._on_mouse_motion,
            on_mouse_drag=self._on_mouse_drag,
            on_key_press=self._on_key_press,
            on_text=self._on_text,
            on_close=self._on_close,
            on_hide=self._on_leave,
            on_deactivate=self._on_leave,
            on_show=self._on_restore,
            on_activate=self._on_restore,
            on_expose=self._on_restore,
        )

    def collect(self) -> None:
        """Take in what has happened since the last call.

        A key and the character that it types are two events, in an order that differs by system, and a held key
        repeats only the character. So the character becomes the key's first name only if one of each came together.
        """
        already_waiting = len(self._events)
        self._handle.dispatch_events()
        new = range(already_waiting, len(self._events))
        keys = [index for index in new if self._events[index].kind == "key"]
        texts = [self._events[index].text for index in new if self._events[index].kind == "text"]
        if len(keys) == 1 and len(texts) == 1:
            key = self._events[keys[0]]
            self._events[keys[0]] = replace(key, names=(texts[0].casefold(), *key.names))

    def pop(self) -> InputEvent | None:
        """Take the oldest event, if there is one."""
        return self._events.popleft() if self._events else None

    def drop_before(self, shown: float) -> None:
        """Drop the presses that may have been made before a screen was `shown`. Escape is always kept.

        A key that is waiting in the system's queue may be older than the screen. So may a click, but then the
        pointer was at its home, on no button.
        """
        self._handle.dispatch_events()
        self._events = deque(event for event in self._events if event.is_escape or (event.aimed and event.time > shown))

    def note_repainted(self) -> None:
        """Add the event that says that the window is back in view."""
        self._events.append(InputEvent("restored", clock()))

    def send_click(self, x: float, y: float) -> None:
        """Act as if the mouse had been moved to a pixel and clicked."""
        self.aim.moved((x, y + self._height))  # by way of a place that is off the screen
        self._on_mouse_press(*self.in_points(x, y), self._pyglet.window.mouse.LEFT, 0)

    def send_key(self, name: str, text: str = "") -> None:
        """Act as if a key had been pressed, and had typed `text`."""
        self._events.append(InputEvent("key", clock(), names=(name.casefold(),)))
        self._on_text(text)

    def in_points(self, x: float, y: float) -> tuple[float, float]:
        """Convert a scene's pixel to pyglet's points. pyglet counts upwards, and on X11 its top row is the height."""
        return x / self.density, (self._height - y) / self.density

    def in_pixels(self, x: float, y: float) -> tuple[float, float]:
        """Convert pyglet's points to a scene's pixel."""
        return x * self.density, self._height - y * self.density

    def _on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> bool:
        self._note_use()
        if button == self._pyglet.window.mouse.LEFT:
            pressed_at = clock()
            place = self.in_pixels(x, y)
            self._events.append(InputEvent("click", pressed_at, *place, aimed=self.aim.pressed(place, pressed_at)))
        return True

    def _on_mouse_motion(self, x: float, y: float, *_: float) -> bool:
        self.aim.moved(self.in_pixels(x, y))
        return True

    def _on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> bool:
        if buttons & self._pyglet.window.mouse.LEFT:
            if self._events and self._events[-1].kind == "drag":  # only the latest place is worth drawing
                self._events.pop()
            self._events.append(InputEvent("drag", clock(), *self.in_pixels(x, y)))
        return True

    def _on_key_press(self, symbol: int | None, modifiers: int) -> bool:
        self._note_use()
        key = self._pyglet.window.key
        is_modifier = symbol is not None and key.LSHIFT <= symbol <= key.ROPTION
        if is_modifier:  # or Shift would be taken to type the character that a held key repeats
            return True
        names = key_names(self._pyglet, self._handle, symbol)
        if "q" in names and modifiers & key.MOD_CTRL and modifiers & key.MOD_SHIFT:
            self.send_key(EXPERIMENTER_KEYS)
        elif "escape" in names or ("q" in names and modifiers & key.MOD_COMMAND):
            self._on_close()
        else:
            self._events.append(InputEvent("key", clock(), names=names))
        return True

    def _on_text(self, text: str) -> bool:
        if text and text.isprintable():
            self._events.append(InputEvent("text", clock(), text=text))
        return True

    def _on_close(self) -> bool:
        if not self.locked:
            self.send_key("escape")
        return True

    def _on_leave(self) -> None:
        self.away = True
        self.disturbed = True

    def _on_restore(self) -> None:
        self.away = False
        self.needs_repaint = True

    def _note_use(self) -> None:
        """A window that gets a press is back in use, even if the system has not said so."""
        if self.away:
            self._on_restore()
