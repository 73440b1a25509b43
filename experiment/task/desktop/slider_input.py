"""Turns clicks, drags and keys into a value on a slider."""

from .input_events import InputEvent
from .scene import Scene

ARROW_STEPS = {"left": -1, "down": -1, "right": 1, "up": 1}


class SliderInput:
    """What a participant has done so far on a scene's slider.

    There is no value until they point at one or type one. So the arrow keys, which would need a place to start
    from, do nothing until then.

    Attributes
    ----------
    shown : the number under the slider. If it was typed, it may be unfinished or off the scale.
    """

    def __init__(self, scene: Scene, mouse: bool) -> None:
        assert scene.slider
        self.shown = ""
        self._scene = scene
        self._slider = scene.slider
        self._mouse = mouse
        self._longest = max(len(str(self._slider.lowest)), len(str(self._slider.highest)))
        self._is_typing = False
        self._is_dragging = False

    @property
    def value(self) -> int | None:
        """The number that is shown, if it is on the scale."""
        if not self.shown.lstrip("-"):
            return None
        number = int(self.shown)
        return number if self._slider.lowest <= number <= self._slider.highest else None

    def is_confirmation(self, event: InputEvent) -> bool:
        """Say whether an event is Enter, or a click on the button."""
        return event.is_enter or event.button(self._scene, mouse=self._mouse) == 0

    def apply(self, event: InputEvent) -> None:
        """Change the number as an event asks."""
        if event.kind == "click":
            is_meant = event.aimed or self.value is not None  # a small correction is near the last click
            self._is_dragging = self._mouse and is_meant and self._slider.area.holds(event.x, event.y)
        if event.kind in ("click", "drag") and self._is_dragging:
            self._set(self._slider.value_at(event.x))
        elif event.kind == "key":
            self._apply_key(event.names)
        elif event.text == "-" and self._slider.lowest < 0:
            self.shown = "-"
            self._is_typing = True

    def _apply_key(self, names: tuple[str, ...]) -> None:
        for name in names:
            if name.isdecimal():
                self._type(str(int(name)))
                return
            if name == "backspace":
                self.shown = self.shown[:-1]
                self._is_typing = True
            elif name in ARROW_STEPS and self.value is not None:
                self._set(self.value + ARROW_STEPS[name])

    def _type(self, digit: str) -> None:
        """One digit too many is still shown, so that "1000" is not taken for 100."""
        if not self._is_typing:
            self.shown = ""
        self.shown = (self.shown + digit)[: self._longest + 1]
        self._is_typing = True

    def _set(self, value: int) -> None:
        self.shown = str(min(max(value, self._slider.lowest), self._slider.highest))
        self._is_typing = False
