"""Works out which key was meant, on any keyboard layout.

A key goes by the character that it types. On a layout without Latin letters it also goes by the letter that a US
keyboard has in its place, since such keyboards print both. The top row gives digits even where they need Shift.

`handle` is always pyglet's own window, which PsychoPy wraps.
"""

import sys
from ctypes import byref, c_int
from importlib import import_module
from typing import Any

# What a US keyboard has at each hardware key code. Each entry gives a code, and the characters at that code and the
# ones that follow it. Windows needs no table, as it already names its keys in this way.
_X11 = {10: "1234567890", 24: "qwertyuiop", 38: "asdfghjkl", 52: "zxcvbnm"}
_MAC = {0: "asdfhgzxcv", 11: "bqweryt123465", 25: "97", 28: "80", 31: "ou", 34: "ip", 37: "lj", 40: "k", 45: "nm"}

_CONTROL_KEYS = ("escape", "space", "return", "enter", "backspace", "left", "right", "up", "down")
_UNNAMED_SHIFT = 32
"""For a key that it has no name for, pyglet's symbol is the hardware code shifted up by this many bits."""
_LAST_CHARACTER_SYMBOL = 0xFF
"""Symbols above this are modifiers and function keys."""


def ignore_repeats(handle: Any) -> None:
    """Keep a held key from counting as new presses. Windows and macOS do so by themselves.

    pyglet asks X11 for this only on its first connection, and PsychoPy opens another for the window.
    """
    if sys.platform == "linux":
        xlib = import_module("pyglet.window.xlib")
        xlib.XkbSetDetectableAutoRepeat(handle._x_display, 1, byref(c_int()))


def key_names(pyglet: Any, handle: Any, symbol: int | None) -> tuple[str, ...]:
    """Name the key that is being pressed, from pyglet's `symbol` for it. The character that it types comes apart."""
    has_name = symbol is not None and symbol < 1 << _UNNAMED_SHIFT
    if has_name:
        # pyglet spells the digit 1 as _1, or as NUM_1 on the keypad.
        name = pyglet.window.key.symbol_string(symbol).lower().removeprefix("num_").lstrip("_")
        if len(name) == 1 or name in _CONTROL_KEYS:
            return (name,)
    on_us_keyboard = _us_character(handle, symbol, has_name)
    if on_us_keyboard.isdigit() or (on_us_keyboard and not has_name):
        return (on_us_keyboard,)
    return ()


def _us_character(handle: Any, symbol: int | None, has_name: bool) -> str:
    """Return the letter or digit that a US keyboard has in this key's place, or "" if that is not known."""
    if sys.platform == "darwin":
        if symbol is not None and symbol > _LAST_CHARACTER_SYMBOL:
            return ""
        from pyglet.libs.darwin.cocoapy import ObjCClass

        event = ObjCClass("NSApplication").sharedApplication().currentEvent()
        return us_letter(_MAC, event.keyCode())
    if sys.platform == "win32" or symbol is None:
        return ""
    if not has_name:
        return us_letter(_X11, symbol >> _UNNAMED_SHIFT)
    xlib: Any = import_module("pyglet.libs.x11.xlib")
    return us_letter(_X11, xlib.XKeysymToKeycode(handle._x_display, symbol))


def us_letter(table: dict[int, str], code: int) -> str:
    """Look a hardware key code up in one system's table. Return "" if it is not a letter or a digit."""
    for first_code, characters in table.items():
        if first_code <= code < first_code + len(characters):
            return characters[code - first_code]
    return ""
