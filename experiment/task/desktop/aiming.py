"""Tells a click or a tap that was meant from one that only repeats the last.

A mouse travels to its target, and reports the places on its way. A finger reports only the place that it touches.
The task's own move of the pointer is reported too, but shows nothing of what the participant meant.
"""

import math

Point = tuple[float, float]

SAME_PLACE_PX = 8
"""A pointer that is no further than this from the last click has not been moved on purpose."""
ROUNDING_PX = 3
"""Two reports of one place can differ by this much."""
FINGER_SHARE = 0.08
"""The two taps of a double tap can be this far apart, as a share of the screen's height."""
NOWHERE = (-math.inf, -math.inf)


class Aim:
    """Follows the pointer on a screen that is `height` pixels high, and judges each press.

    Attributes
    ----------
    double_tap_s : a tap that comes sooner than this after another, and near it, is not aimed
    reached_home : whether the pointer has been seen where the task last put it
    """

    def __init__(self, height: int) -> None:
        self.double_tap_s = 0.0
        self.reached_home = False
        self._finger_px = FINGER_SHARE * height
        self._home = NOWHERE
        self._last_press = NOWHERE
        self._last_press_time = -math.inf
        self._first_stop: Point | None = None  # where the participant first moved to, after the last press
        self._has_left = False  # whether anything has taken the pointer from the place of the last press

    def sent_home(self, place: Point) -> None:
        """Note that the task is about to move the pointer."""
        self._home = place
        self.reached_home = False

    def moved(self, place: Point) -> None:
        """Note where the system says that the pointer is."""
        is_home = math.dist(place, self._home) <= ROUNDING_PX
        if is_home:
            self.reached_home = True
        if math.dist(place, self._last_press) > SAME_PLACE_PX:
            self._has_left = True
            if not is_home and self._first_stop is None:
                self._first_stop = place

    def pressed(self, place: Point, time: float) -> bool:
        """Note a press, and say whether it was aimed."""
        self.moved(place)
        travelled = self._first_stop is not None and math.dist(self._first_stop, place) > ROUNDING_PX
        is_elsewhere = math.dist(place, self._last_press) > self._finger_px
        is_new_tap = self._has_left and time - self._last_press_time >= self.double_tap_s
        self._last_press = place
        self._last_press_time = time
        self._first_stop = None
        self._has_left = False
        return travelled or is_elsewhere or is_new_tap
