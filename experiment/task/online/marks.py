"""Turns scenes into the layers that the player draws, and keeps their images as PNG files.

A layer is a list of marks, and a mark is a rectangle with a colour or an image. player/types.js lists their fields.
"""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from ...files import short_digest
from ...study.settings.study_file import Condition
from ..desktop.scale_layout import READOUT_TEXT
from ..desktop.scene import Rect, Scene, Slider
from ..pictures import picture
from ..screens import ReadyScreen, Scale, TrialScreen
from .stage import StageSize

Data = dict[str, Any]
PAGE_PICTURE_PX = 440


class ImageFiles:
    """The PNG files of a bundle. Each is named by its content, so all places share it, and the name tells nothing."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._names: dict[int, tuple[Image.Image, str]] = {}  # Holding each image keeps its id from being reused.

    def name(self, image: Image.Image) -> str:
        """Keep an image, and return the name of its file."""
        if id(image) not in self._names:
            pixels = Image.frombytes("RGBA", image.size, image.tobytes())  # This drops what a camera wrote in it.
            content = io.BytesIO()
            pixels.save(content, "PNG")
            name = f"{short_digest(content.getvalue())}.png"
            self.files[name] = content.getvalue()
            self._names[id(image)] = image, name
        return self._names[id(image)][1]


class LayerMaker:
    """Lays out the screens of one condition.

    A trial's screens are each split in two: the cues, and the rest. The rest does not move with the cues, so it is
    laid out once and shared by many trials and places.
    """

    def __init__(self, condition: Condition, stage: StageSize, images: ImageFiles, folder: Path) -> None:
        self._layout = stage.layout(condition, folder)
        self._tallest_mm = condition.design.tallest_mm
        self._images = images
        self._without_cues: dict[TrialScreen, Data] = {}

    def cues(self, screen: TrialScreen) -> Data:
        """Make the layer of a screen's cues, with their caption and any progress bar."""
        bare = TrialScreen(screen.number, screen.looks, screen.heights, screen.caption, (), progress=screen.progress)
        scene = self._layout.trial(bare, self._tallest_mm)
        return {"marks": self._marks(scene), "cues": [_sides(rect) for rect in scene.cues]}

    def without_cues(self, shared: TrialScreen, filled: TrialScreen) -> Data:
        """Make the layer of all but the cues. `filled` is the `shared` screen with the cues of any one trial."""
        if shared not in self._without_cues:
            self._without_cues[shared] = self._lay_out_without_cues(filled)
        return self._without_cues[shared]

    def whole(self, screen: TrialScreen) -> Data:
        """Make one layer of a whole screen."""
        return {"marks": self._marks(self._layout.trial(screen, self._tallest_mm))}

    def cross(self, screen: TrialScreen) -> Data:
        """Make the layer of the fixation cross that comes before a screen."""
        return {"marks": self._marks(self._layout.fixation(screen, self._tallest_mm))}

    def ready(self, screen: ReadyScreen) -> Data:
        """Make the layer that waits for the participant before a trial."""
        return {"marks": self._marks(self._layout.ready(screen))}

    def page_picture(self, name: str) -> str:
        """Keep a picture that stands on a page, and return the name of its file."""
        layout = self._layout
        return self._images.name(picture(name, layout.folder, layout.appearance.ink, PAGE_PICTURE_PX, PAGE_PICTURE_PX))

    def _lay_out_without_cues(self, screen: TrialScreen) -> Data:
        scene = self._layout.trial(screen, self._tallest_mm)
        layer: Data = {"marks": self._marks_beside_cues(scene, screen), "buttons": list(map(_sides, scene.buttons))}
        if screen.keys:
            layer["keys"] = [key.lower() for key in screen.keys]
        elif screen.scale and screen.needs_confirming(self._layout.settings.by_keys):
            layer["rating"] = self._rating_plan(screen, screen.scale, scene.slider)
        return layer

    def _rating_plan(self, screen: TrialScreen, scale: Scale, slider: Slider | None) -> Data:
        """Say where the player should draw a rating that is not yet confirmed."""
        layout = self._layout
        refused = layout.rated(screen, self._tallest_mm, shown="", value=None, refused=True)
        with_number = layout.rated(screen, self._tallest_mm, shown="0", value=None, refused=False)
        readout, _ = with_number.images[-1]
        slider_places = None
        if slider:
            slider_places = {"area": _sides(slider.area), "line": _sides(slider.line), "handle": _sides(slider.handle)}
        return {
            "low": scale.low,
            "high": scale.high,
            "decimals": scale.decimals,
            "slider": slider_places,
            "readout": _sides(readout),
            "text_px": layout.px(READOUT_TEXT),
            "refused": self._marks_beside_cues(refused, screen),
        }

    def _marks_beside_cues(self, scene: Scene, screen: TrialScreen) -> list[Data]:
        marks = self._marks(scene)
        for mark in self.cues(screen)["marks"]:
            marks.remove(mark)
        return marks

    def _marks(self, scene: Scene) -> list[Data]:
        marks: list[Data] = []
        for frame in scene.frames:
            border = {"colour": frame.ink, "border": frame.border, "inside": frame.inside}
            marks.append({"kind": "frame", "rect": _sides(frame.rect), **border})
        for rect, colour in scene.fills:
            kind = "bar" if rect in scene.cues else "fill"
            marks.append({"kind": kind, "rect": _sides(rect), "colour": colour})
        for rect, image in scene.images:
            marks.append({"kind": "image", "rect": _sides(rect), "file": self._images.name(image)})
        return marks


def _sides(rect: Rect) -> list[int]:
    return [rect.left, rect.top, rect.width, rect.height]
