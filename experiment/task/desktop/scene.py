"""A laid-out screen as plain data, in whole pixels from the top left corner, and the picture that it should make."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image, ImageColor

from ...errors import InputError
from ...study.settings.sections import Appearance

SAME_COLOUR = 8
"""A graphics card may round a colour differently by this many levels out of 255."""


@dataclass(frozen=True)
class Rect:
    """A rectangle of pixels. Its right and bottom edges are just outside it."""

    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def centre(self) -> tuple[int, int]:
        return self.left + self.width // 2, self.top + self.height // 2

    def holds(self, x: float, y: float) -> bool:
        """Say whether a point is inside it."""
        return self.left <= x < self.right and self.top <= y < self.bottom

    def inset(self, by: int) -> "Rect":
        """Return the rectangle that is so many pixels further in on every side."""
        return Rect(self.left + by, self.top + by, self.width - 2 * by, self.height - 2 * by)

    def around_centre(self, width: int, height: int) -> "Rect":
        """Return a rectangle of another size with the same centre."""
        x, y = self.centre
        return Rect(x - width // 2, y - height // 2, width, height)


@dataclass(frozen=True)
class Frame:
    """A rectangle in the colour `inside`, whose outermost `border` pixels are in the colour `ink`."""

    rect: Rect
    border: int
    ink: str
    inside: str


@dataclass(frozen=True)
class Slider:
    """A line on which a number is chosen. It has no handle until the participant puts one there.

    Attributes
    ----------
    area : the place that takes a click. It reaches beyond the line, so that the ends are easy to hit.
    line : the line itself, with `lowest` at its left edge and `highest` at its right
    decimals : the decimal places of a value
    handle : the handle, as it stands at `lowest`
    readout : where the chosen or typed number is written, in a font of `readout_px` pixels
    """

    area: Rect
    line: Rect
    lowest: int
    highest: int
    decimals: int
    handle: Rect
    readout: Rect
    readout_px: int

    def value_at(self, x: float) -> float:
        """Return the value that is nearest to a column of pixels."""
        share = min(max((x - self.line.left) / self.line.width, 0), 1)
        return self.lowest + round(share * (self.highest - self.lowest), self.decimals)

    def handle_at(self, value: float) -> Rect:
        """Return where the handle stands for a value."""
        share = (value - self.lowest) / (self.highest - self.lowest)
        return replace(self.handle, left=self.handle.left + round(share * self.line.width))


@dataclass
class Scene:
    """All that is on the screen at one time.

    Attributes
    ----------
    fills : coloured rectangles, which are drawn in order
    frames : rectangles with a border, which are drawn before the fills
    images : RGBA images of text and pictures, which are drawn last
    cues : the place of each cue, in the order shown. It is also that of a fill or an image.
    baseline : the line that bars stand on, which is also a fill, or None if there are no bars
    slider : the slider, if there is one. Its line is among the fills.
    buttons : the places that take a click
    back : the place of the Back button, if there is one
    home : where the pointer starts, which is on no button. With None, the pointer is hidden.
    """

    fills: list[tuple[Rect, str]] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    images: list[tuple[Rect, Image.Image]] = field(default_factory=list)
    cues: list[Rect] = field(default_factory=list)
    baseline: Rect | None = None
    slider: Slider | None = None
    buttons: list[Rect] = field(default_factory=list)
    back: Rect | None = None
    home: tuple[int, int] | None = None

    def fill(self, rect: Rect, colour: str) -> None:
        """Add a coloured rectangle."""
        self.fills.append((rect, colour))

    def place(self, image: Image.Image, area: Rect) -> Rect:
        """Add an image in the middle of an area, and return its place."""
        rect = area.around_centre(*image.size)
        self.images.append((rect, image))
        return rect

    def shade(self, rect: Rect, colour: str) -> None:
        """Change the colour inside the frame that is at `rect`."""
        index = [frame.rect for frame in self.frames].index(rect)
        self.frames[index] = replace(self.frames[index], inside=colour)

    def rectangles(self) -> list[tuple[Rect, str]]:
        """List the frames and the fills as plain coloured rectangles, in the order in which they are drawn."""
        rectangles = []
        for frame in self.frames:
            rectangles.append((frame.rect, frame.ink))
            rectangles.append((frame.rect.inset(frame.border), frame.inside))
        return rectangles + self.fills


def paint(scene: Scene, size: tuple[int, int], appearance: Appearance) -> Image.Image:
    """Make the picture of a scene, without a window."""
    canvas = Image.new("RGB", size, appearance.background)
    for rect, colour in scene.rectangles():
        canvas.paste(colour, (rect.left, rect.top, rect.right, rect.bottom))
    for rect, image in scene.images:
        canvas.paste(image, (rect.left, rect.top), image)
    return canvas


def check_drawn(scene: Scene, drawn: Image.Image, appearance: Appearance) -> None:
    """Refuse what a window drew, unless every bar, button and text is within a pixel of its size and place."""
    intended = np.asarray(paint(scene, drawn.size, appearance), np.int16)
    actual = np.asarray(drawn, np.int16)
    wrong = _differs(intended, actual)
    # An edge that is out by one pixel leaves a line of wrong pixels. Anything worse leaves a square of four.
    wrong_squares = wrong[1:, 1:] & wrong[:-1, 1:] & wrong[1:, :-1] & wrong[:-1, :-1]
    if wrong_squares.any():
        background = np.array(ImageColor.getrgb(appearance.background), np.int16)
        raise InputError(
            f"This computer does not draw the task truly: a display of {_extent(intended, background)} came out as "
            f"{_extent(actual, background)}. Do not run people on it. Set the display's scaling to 100%, update its "
            "graphics driver, and try again."
        )


def _differs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Mark the pixels whose colours differ. Joining the channels with ``|`` is much faster than `np.any`."""
    red, green, blue = np.moveaxis(abs(first - second) > SAME_COLOUR, 2, 0)
    return red | green | blue


def _extent(pixels: np.ndarray, background: np.ndarray) -> str:
    """Describe the size and place of all that is not background."""
    rows, columns = np.nonzero(_differs(pixels, background))
    if not len(rows):
        return "nothing"
    return f"{np.ptp(columns) + 1} x {np.ptp(rows) + 1} pixels at ({columns.min()}, {rows.min()})"
