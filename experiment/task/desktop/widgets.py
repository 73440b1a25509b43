"""The parts that screens are made of: text, pictures, frames and rows of buttons."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from PIL import Image

from ...study.settings.run_settings import Settings
from ...study.settings.sections import ARROWS, is_picture
from ..pictures import picture
from ..screens import NO_BOX
from ..text_direction import is_right_to_left, runs_right_to_left
from .lettering import LEAST_LINE_PX, render
from .scene import Frame, Rect, Scene

REFERENCE_SIZE = (1366, 768)
"""Lengths and font sizes are written as pixels on a screen of this size. `Widgets.px` scales them."""
NOMINAL_PX_PER_MM = 96 / 25.4
"""The scale that is assumed for a screen that has not been calibrated: 96 pixels an inch."""
SIDE_MARGINS = 40
"""The left and the right margin together."""
BOX_HEIGHT = 58
BOX_PITCH = 250
"""From the left edge of one box to that of the next, unless there are too many boxes for that."""
BOX_GAP = 20
BOX_PADDING = 6
SMALL_BOX_PADDING = 1
HEAVY_BORDER = 5
KEY_LABEL_WIDTH = 46
BOX_TEXT = 22


class Widgets:
    """Adds parts to scenes, for a screen of one size and in a study's font and colours.

    Pictures are read from the study's `folder`.
    """

    def __init__(self, size: tuple[int, int], settings: Settings, folder: Path = Path()) -> None:
        self.size = size
        self.width, self.height = size
        self.settings = settings
        self.appearance = settings.appearance
        self.folder = folder
        self.right_to_left = is_right_to_left(settings)
        self.zoom = min(self.width / REFERENCE_SIZE[0], self.height / REFERENCE_SIZE[1])

    def px(self, length: float) -> int:
        """Convert a length on the reference screen to pixels on this one."""
        return round(length * self.zoom)

    def band(self, top: int, height: int, width: int | None = None) -> Rect:
        """Return an area that is centred across the screen. By default it runs from margin to margin."""
        width = width or self.width - self.px(SIDE_MARGINS)
        return Rect((self.width - width) // 2, top, width, height)

    def write(self, scene: Scene, text: str, area: Rect, size: int, paragraphs: bool = False) -> Rect:
        """Put text in the middle of an area, and return its place. `size` is its font size on the reference screen."""
        if not text.strip():
            return area.around_centre(0, 0)
        appearance = self.appearance
        right_to_left = runs_right_to_left(text, self.right_to_left)
        height = max(area.height, LEAST_LINE_PX)  # on a small screen, text stops shrinking before its place does
        image = _text_image(
            text, appearance.font, appearance.ink, self.px(size), area.width, height, paragraphs, right_to_left
        )
        return scene.place(image, area)

    def write_or_picture(self, scene: Scene, name: str, area: Rect, size: int) -> Rect:
        """Show a cue or an outcome, as a picture if it names one and otherwise as text. Return its place."""
        if is_picture(name):
            return self.add_picture(scene, name, area)
        return self.write(scene, name, area, size)

    def add_picture(self, scene: Scene, name: str, area: Rect) -> Rect:
        """Put a picture in an area, as large as fits, and return its place."""
        return scene.place(picture(name, self.folder, self.appearance.ink, area.width, area.height), area)

    def add_frame(self, scene: Scene, area: Rect, border: int, inside: str | None = None) -> None:
        """Draw a border of so many pixels. By default the area inside it has the background's colour."""
        scene.frames.append(Frame(area, border, self.appearance.ink, inside or self.appearance.background))

    def add_buttons(
        self,
        scene: Scene,
        names: Sequence[str],
        top: int,
        chosen: int = NO_BOX,
        correct: int = NO_BOX,
        keys: Sequence[str] = (),
        height: int | None = None,
        pitch: int = BOX_PITCH,
        gap: int = BOX_GAP,
    ) -> None:
        """Add a centred row of boxes. The chosen one is shaded, and the correct one has a heavy border.

        `top` and `height` are pixels on this screen, and `pitch` and `gap` are lengths on the reference screen.
        """
        gap = self.px(gap)
        step = min(self.px(pitch), (self.width - gap) // max(len(names), 1))
        left = (self.width - step * len(names) + gap) // 2
        for index, name in enumerate(names):
            box = Rect(left + index * step, top, step - gap, height or self.px(BOX_HEIGHT))
            self.add_button(scene, box, name, keys[index] if keys else "", index == chosen, index == correct)

    def add_button(
        self, scene: Scene, box: Rect, name: str, key: str = "", is_chosen: bool = False, is_correct: bool = False
    ) -> None:
        """Add one box that takes a click."""
        border = self.px(HEAVY_BORDER) if is_correct else 1
        colour = self.appearance.chosen_box if is_chosen else self.appearance.box
        self.add_frame(scene, box, border, colour)
        scene.buttons.append(box)
        self._label_box(scene, box, name, key)

    def _label_box(self, scene: Scene, box: Rect, name: str, key: str) -> None:
        """Show a box's key to the left of its name. A box that is named after its key shows only the key."""
        is_small = min(box.width, box.height) < self.px(BOX_HEIGHT)
        area = box.inset(self.px(SMALL_BOX_PADDING if is_small else BOX_PADDING))
        key_label = ARROWS.get(key.casefold(), key)
        if key == name:
            name = key_label
        elif key:
            key_area = Rect(area.left, area.top, min(self.px(KEY_LABEL_WIDTH), area.width // 3), area.height)
            self.write(scene, f"[{key_label}]", key_area, BOX_TEXT)
            area = Rect(key_area.right, area.top, area.width - key_area.width, area.height)
        self.write_or_picture(scene, name, area, BOX_TEXT)


@lru_cache(maxsize=512)
def _text_image(
    text: str, font: str, ink: str, size: int, width: int, height: int, paragraphs: bool, right_to_left: bool
) -> Image.Image:
    coverage = Image.fromarray(render(text, font, size, width, height, paragraphs, right_to_left))
    image = Image.new("RGBA", coverage.size, ink)
    image.putalpha(coverage)
    return image
