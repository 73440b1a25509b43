"""Pictures as cues and outcomes: files in the study's folder, and a few built-in shapes."""

from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ...errors import InputError, unknown
from ...study.settings.sections import SHAPE

_SIDE = 800


def _ring(corners: int, *radii: float, turn: float = 0) -> list[tuple[float, float]]:
    angles = (np.arange(corners) + turn) * 2 * np.pi / corners
    reach = np.resize(radii, corners)
    return list(zip(reach * np.sin(angles), -reach * np.cos(angles), strict=True))


def _cross(turn: float) -> list[tuple[float, float]]:
    points = [corner * 1j**arm * 1j**turn for arm in range(4) for corner in (0.3 - 0.3j, 0.92 - 0.3j, 0.92 + 0.3j)]
    return [(point.real, point.imag) for point in points]


SHAPES = {
    "circle": _ring(180, 0.9),
    "square": _ring(4, 1.13, turn=0.5),
    "triangle": [(0, -0.85), (0.95, 0.8), (-0.95, 0.8)],
    "star": _ring(10, 1, 0.42),
    "cross": _cross(0),
    "diamond": _ring(4, 1, 0.65),
    "hexagon": _ring(6, 0.95, turn=0.5),
    "arrow": [(0, -0.95), (0.8, 0), (0.3, 0), (0.3, 0.95), (-0.3, 0.95), (-0.3, 0), (-0.8, 0)],
    "hourglass": [(-0.75, -0.9), (0.75, -0.9), (0.12, 0), (0.75, 0.9), (-0.75, 0.9), (-0.12, 0)],
    "sun": _ring(24, 1, 0.65),
}
"""Corners, from -1 to 1 across and down."""


@lru_cache(maxsize=256)
def picture(name: str, folder: Path, ink: str, width: int, height: int) -> Image.Image:
    """The picture in RGBA, as large as fits. A shape is drawn in `ink`."""
    whole = _shape(name[len(SHAPE) :].strip().lower(), ink) if name.lower().startswith(SHAPE) else _file(name, folder)
    return ImageOps.contain(whole, (width, height), Image.Resampling.LANCZOS)


def _shape(name: str, ink: str) -> Image.Image:
    if name not in SHAPES:
        raise unknown("shape", name, SHAPES)
    image, mask = Image.new("RGBA", (_SIDE, _SIDE), ink), Image.new("L", (_SIDE, _SIDE))
    ImageDraw.Draw(mask).polygon([((x + 1) * _SIDE / 2, (y + 1) * _SIDE / 2) for x, y in SHAPES[name]], fill=255)
    image.putalpha(mask)
    return image


def _file(name: str, folder: Path) -> Image.Image:
    relative = PurePosixPath(name.replace("\\", "/"))
    if relative.is_absolute() or ".." in relative.parts or ":" in name:
        raise InputError(f"Copy the picture {name} into the study's folder, and name it from there: pictures/cat.png.")
    path = folder / relative
    if not path.is_file():
        raise InputError(f"The picture {path} is missing. Copy it there, or correct its name in study.toml.")
    try:
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image) or image
            if upright.mode.startswith("I;16"):  # converting would clip it to white
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return upright.convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError(f"The picture {path} cannot be read. Save it again as a PNG or JPEG file.") from None
