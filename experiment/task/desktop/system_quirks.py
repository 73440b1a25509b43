"""What pyglet leaves undone on macOS and Windows. This follows their documentation and pyglet's source.

`handle` is always pyglet's own window, which PsychoPy wraps. Places are in its points, from its bottom left corner.
"""

import ctypes
import sys
from importlib import import_module
from typing import Any


def claim_keyboard(handle: Any) -> None:
    """Have every key come to the task, and not to the system."""
    handle.activate()  # or on macOS the keys go to the terminal
    if sys.platform == "darwin":
        # This turns off the menu's Quit, which would end the program without the question whether to stop.
        handle._is_keyboard_exclusive = True
    elif sys.platform == "win32":
        # A Chinese, Japanese or Korean input method would keep the letter keys to itself.
        for window in (handle._hwnd, handle._view_hwnd):
            ctypes.windll.imm32.ImmAssociateContext(ctypes.c_void_p(window), None)


def move_pointer(handle: Any, x: int, y: int) -> tuple[float, float] | None:
    """Move the pointer. Return where it landed on macOS, where no event will tell, and elsewhere None."""
    if sys.platform != "darwin":
        handle.set_mouse_position(x, y)
        return None
    quartz = import_module("pyglet.libs.darwin.cocoapy").quartz
    # pyglet's own conversion is right only on the main screen. Windows are placed from that screen's bottom left
    # corner, and the pointer from its top left corner.
    origin = handle._nswindow.frame().origin
    main_height = quartz.CGDisplayBounds(quartz.CGMainDisplayID()).size.height
    handle.set_mouse_position(origin.x + x, main_height - origin.y - y, absolute=True)
    quartz.CGAssociateMouseAndMouseCursorPosition(True)  # or the mouse is dead for a quarter of a second
    landed = handle._nswindow.mouseLocationOutsideOfEventStream()
    return landed.x, landed.y
