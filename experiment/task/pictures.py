"""Pictures as cues and outcomes: files in the study's folder, and a few built-in shapes."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ..errors import InputError, unknown
from ..study.runs.picture_files import picture_path
from ..study.settings.sections import SHAPE

SHAPE_PX = 800
"""A shape is drawn this large and then scaled down, which smooths its edges."""

Corners = list[tuple[float, float]]


def _around_centre(corners: int, *radii: float, turn: float = 0) -> Corners:
    """Space corners evenly around the centre, clockwise from the top, taking each of `radii` in turn.

    `turn` rotates the shape, in steps from one corner to the next.
    """
    angles = (np.arange(corners) + turn) * 2 * np.pi / corners
    distances = np.resize(radii, corners)
    return list(zip(distances * np.sin(angles), -distances * np.cos(angles), strict=True))


def _cross() -> Corners:
    arm = [(0.3, -0.3), (0.92, -0.3), (0.92, 0.3)]
    corners = []
    for _ in range(4):
        corners += arm
        arm = [(-y, x) for x, y in arm]  # a quarter turn
    return corners


SHAPES = {
    "circle": _around_centre(180, 0.9),
    "square": _around_centre(4, 1.13, turn=0.5),
    "triangle": [(0, -0.85), (0.95, 0.8), (-0.95, 0.8)],
    "star": _around_centre(10, 1, 0.42),
    "cross": _cross(),
    "diamond": _around_centre(4, 1, 0.65),
    "hexagon": _around_centre(6, 0.95, turn=0.5),
    "arrow": [(0, -0.95), (0.8, 0), (0.3, 0), (0.3, 0.95), (-0.3, 0.95), (-0.3, 0), (-0.8, 0)],
    "hourglass": [(-0.75, -0.9), (0.75, -0.9), (0.12, 0), (0.75, 0.9), (-0.75, 0.9), (-0.12, 0)],
    "sun": _around_centre(24, 1, 0.65),
}
"""Each shape's corners, from -1 to 1 across and down."""


@lru_cache(maxsize=256)
def picture(name: str, folder: Path, ink: str, width: int, height: int) -> Image.Image:
    """Return a picture in RGBA, as large as fits in `width` x `height`. A shape is drawn in the colour `ink`."""
    if name.lower().startswith(SHAPE):
        image = _draw_shape(name[len(SHAPE) :].strip().lower(), ink)
    else:
        image = _read_file(name, folder)
    return ImageOps.contain(image, (width, height), Image.Resampling.LANCZOS)


def _draw_shape(name: str, ink: str) -> Image.Image:
    if name not in SHAPES:
        raise unknown("shape", name, SHAPES)
    corners = [((x + 1) * SHAPE_PX / 2, (y + 1) * SHAPE_PX / 2) for x, y in SHAPES[name]]
    mask = Image.new("L", (SHAPE_PX, SHAPE_PX))
    ImageDraw.Draw(mask).polygon(corners, fill=255)
    image = Image.new("RGBA", mask.size, ink)
    image.putalpha(mask)
    return image


def _read_file(name: str, folder: Path) -> Image.Image:
    path = picture_path(name, folder)
    try:
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image) or image
            if upright.mode.startswith("I;16"):  # Pillow would clip 16-bit greys to white, so keep their top 8 bits
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return upright.convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError(f"The picture {path} cannot be read. Save it again as a PNG or JPEG file.") from None
