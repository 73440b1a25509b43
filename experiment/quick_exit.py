"""Ending a process without the wait for Python to tidy its memory."""

import atexit
import gc


def exit_quickly() -> None:
    """Spare this process the collection of garbage as it ends, which takes 0.3 s once pandas is loaded.

    A file that nobody closed may then lose its last lines. ibre closes all of its own.
    """
    atexit.register(gc.freeze)
