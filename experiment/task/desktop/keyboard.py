"""Which key was meant, on any keyboard layout.

A key goes by the character that it types. On a layout without Latin letters it also goes by the letter that a
US keyboard has in its place, as such keyboards print both. The top row gives digits even where it needs Shift.
"""

import sys
from ctypes import byref, c_int
from importlib import import_module
from typing import Any

_X11 = {10: "1234567890", 24: "qwertyuiop", 38: "asdfghjkl", 52: "zxcvbnm"}
_MAC = {0: "asdfhgzxcv", 11: "bqweryt123465", 25: "97", 28: "80", 31: "ou", 34: "ip", 37: "lj", 40: "k", 45: "nm"}
"""Runs of hardware key codes, and what a US keyboard has there. Windows already names its keys that way."""
_CONTROLS = ("escape", "space", "return", "enter", "backspace", "left", "right", "up", "down")


def ignore_repeats(handle: Any) -> None:
    """Keep a held key from counting as new presses, as it does by itself on Windows and macOS.

    pyglet asks X11 for this only on its first connection, and PsychoPy opens another for the window.
    """
    if sys.platform == "linux":
        import_module("pyglet.window.xlib").XkbSetDetectableAutoRepeat(handle._x_display, 1, byref(c_int()))


def key_names(pyglet: Any, handle: Any, symbol: int | None) -> tuple[str, ...]:
    """The names of a key that is being pressed, apart from the character that it types."""
    known = symbol is not None and symbol < 1 << 32  # for a key that it has no name for, pyglet shifts up the code
    name = pyglet.window.key.symbol_string(symbol).lower().removeprefix("num_").lstrip("_") if known else ""
    if len(name) == 1 or name in _CONTROLS:
        return (name,)
    place = _place(handle, symbol, known)
    return (place,) if place.isdigit() or (place and not known) else ()


def _place(handle: Any, symbol: int | None, known: bool) -> str:
    if sys.platform == "darwin":
        if symbol is not None and symbol > 0xFF:  # a modifier or function key
            return ""
        from pyglet.libs.darwin.cocoapy import ObjCClass

        return us_letter(_MAC, ObjCClass("NSApplication").sharedApplication().currentEvent().keyCode())
    if sys.platform == "win32" or symbol is None:
        return ""
    xlib: Any = import_module("pyglet.libs.x11.xlib")
    return us_letter(_X11, xlib.XKeysymToKeycode(handle._x_display, symbol) if known else symbol >> 32)


def us_letter(runs: dict[int, str], code: int) -> str:
    return next((run[code - first] for first, run in runs.items() if 0 <= code - first < len(run)), "")
