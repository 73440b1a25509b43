"""A screen as plain data, in whole pixels from the top left corner, and as the picture that it should make."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from ...errors import InputError
from ...study.settings.sections import Appearance

SAME_COLOUR = 8
"""Levels out of 255 by which a graphics card may round a colour differently."""


@dataclass(frozen=True)
class Rect:
    left: int
    top: int
    width: int
    height: int

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def centre(self) -> tuple[int, int]:
        return self.left + self.width // 2, self.top + self.height // 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.left + self.width and self.top <= y < self.bottom

    def inset(self, by: int) -> "Rect":
        return Rect(self.left + by, self.top + by, self.width - 2 * by, self.height - 2 * by)

    def around_centre(self, width: int, height: int) -> "Rect":
        x, y = self.centre
        return Rect(x - width // 2, y - height // 2, width, height)


@dataclass
class Scene:
    """Coloured rectangles, then RGBA images of text and pictures over them.

    `buttons` take a click, and so does `back`. The pointer starts at `home`, which is on none of them; with no
    home it is hidden.
    """

    fills: list[tuple[Rect, str]] = field(default_factory=list)
    images: list[tuple[Rect, Image.Image]] = field(default_factory=list)
    buttons: list[Rect] = field(default_factory=list)
    back: Rect | None = None
    home: tuple[int, int] | None = None

    def place(self, image: Image.Image, room: Rect) -> None:
        self.images.append((room.around_centre(*image.size), image))


def paint(scene: Scene, size: tuple[int, int], look: Appearance) -> Image.Image:
    """The scene as a picture, made without a window."""
    canvas = Image.new("RGB", size, look.background)
    for rect, colour in scene.fills:
        canvas.paste(colour, (rect.left, rect.top, rect.left + rect.width, rect.bottom))
    for rect, image in scene.images:
        canvas.paste(image, (rect.left, rect.top), image)
    return canvas


def check_drawn(scene: Scene, drawn: Image.Image, look: Appearance) -> None:
    """Refuse a window's pixels unless every bar, button and text is within a pixel of its size and place."""
    meant, found = (np.asarray(each, np.int16) for each in (paint(scene, drawn.size, look), drawn))
    wrong = _differs(meant - found)
    if (wrong[1:, 1:] & wrong[:-1, 1:] & wrong[1:, :-1] & wrong[:-1, :-1]).any():
        empty = np.asarray(Image.new("RGB", (1, 1), look.background), np.int16)
        raise InputError(
            f"This computer does not draw the task truly: a display of {_extent(meant - empty)} came out as "
            f"{_extent(found - empty)}. Do not run people on it. Set the display's scaling to 100%, update its "
            "graphics driver, and try again."
        )


def _differs(difference: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(abs(difference) > SAME_COLOUR, 2, 0)
    return red | green | blue


def _extent(difference: np.ndarray) -> str:
    rows, columns = np.nonzero(_differs(difference))
    if not len(rows):
        return "nothing"
    return f"{np.ptp(columns) + 1} x {np.ptp(rows) + 1} pixels at ({columns.min()}, {rows.min()})"
