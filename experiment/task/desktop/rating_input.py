"""Turns clicks, drags and keys into a rating that must be confirmed: on a slider, or on points that have no keys."""

import re

from ..screens import Scale
from .input_events import InputEvent
from .scene import Scene

ARROW_STEPS = {"left": -1, "down": -1, "right": 1, "up": 1}
DECIMAL_MARKS = (".", ",", "\N{ARABIC DECIMAL SEPARATOR}")
LONGEST_TYPED = 7
_NUMBER = re.compile(r"-?(?=\.?\d)\d{0,4}(\.\d*)?")


class RatingInput:
    """What a participant has done so far on a scale.

    There is no rating until they point at one or type one. So the arrow keys, which would need a place to start
    from, do nothing until then.

    Attributes
    ----------
    shown : the number under the scale. If it was typed, it may be unfinished or off the scale.
    """

    def __init__(self, scale: Scale, scene: Scene, mouse: bool) -> None:
        self.shown = ""
        self._scale = scale
        self._scene = scene
        self._mouse = mouse
        self._is_typing = False
        self._is_dragging = False

    @property
    def point(self) -> int | None:
        """The index of the scale's point that is shown, or None if the scale has no such point.

        A number is never rounded. One with too many decimal places has no point, even 1.000, which may mean a thousand.
        """
        scale = self._scale
        if not _NUMBER.fullmatch(self.shown):
            return None
        number = float(self.shown)
        _, _, decimal_places = self.shown.partition(".")
        if len(decimal_places) > scale.decimals or not scale.low <= number <= scale.high:
            return None
        return round((number - scale.low) * 10**scale.decimals)

    @property
    def value(self) -> float | None:
        """The rating at that point."""
        return None if self.point is None else self._scale.points[self.point]

    def is_confirmation(self, event: InputEvent) -> bool:
        """Say whether an event is Enter, or a click on a slider's button."""
        return event.is_enter or event.button(self._scene, mouse=self._mouse) == 0

    def apply(self, event: InputEvent) -> None:
        """Change the number as an event asks."""
        if event.kind == "key":
            self._apply_key(event)
        elif event.text in DECIMAL_MARKS and "." not in self._typed:
            self._type(".")
        elif event.text == "-" and not self._typed:
            self._type("-")
        elif self._mouse:
            self._apply_mouse(event)

    @property
    def _typed(self) -> str:
        """What has been typed of the number that is under way."""
        return self.shown if self._is_typing else ""

    def _apply_mouse(self, event: InputEvent) -> None:
        slider = self._scene.slider
        assert slider
        if event.kind == "click":
            is_meant = event.aimed or self.point is not None  # a small correction is near the last click
            self._is_dragging = is_meant and slider.area.holds(event.x, event.y)
        if event.kind in ("click", "drag") and self._is_dragging:
            self._set(slider.value_at(event.x))

    def _apply_key(self, event: InputEvent) -> None:
        if event.is_enter:  # the number was refused, so the next digit begins another
            self._is_typing = False
        for name in event.names:
            if name == "-" and not self._typed and self._scale.low < 0:  # on a French keyboard, this key is also 6
                self._type("-")
                return
            if name.isdecimal():
                self._type(str(int(name)))
                return
            if name == "backspace":
                self.shown = self.shown[:-1]
                self._is_typing = True
            elif name in ARROW_STEPS and self.point is not None:
                points = self._scale.points
                self._set(points[min(max(self.point + ARROW_STEPS[name], 0), len(points) - 1)])

    def _type(self, character: str) -> None:
        self.shown = (self._typed + character)[:LONGEST_TYPED]
        self._is_typing = True

    def _set(self, value: float) -> None:
        self.shown = f"{value:.{self._scale.decimals}f}"
        self._is_typing = False
