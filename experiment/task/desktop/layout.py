"""Where everything goes on each screen."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from ...design.schema import Design
from ...study.settings.sections import ARROWS, is_picture
from ...study.settings.study_file import Settings
from ..script import Ask, Page, Trial
from .lettering import paginate, render
from .pictures import picture
from .scene import Rect, Scene, paint

PAGE_TEXT = 24
BOX_HEIGHT = 58


class Layout:
    """Bars are in true millimetres. All else is measured on a 1366 x 768 screen, and scaled from there."""

    def __init__(self, size: tuple[int, int], px_per_mm: float, settings: Settings, folder: Path = Path()) -> None:
        self.size = self.width, self.height = size
        self.px_per_mm, self.settings, self.look, self.folder = px_per_mm, settings, settings.appearance, folder
        self.unit = min(self.width / 1366, self.height / 768)

    def px(self, length: float) -> int:
        return round(length * self.unit)

    def largest_scale(self, design: Design) -> float:
        """The most pixels per mm at which the design's bars fit."""
        if not design.display.has_heights:
            return math.inf
        wide = len(design.cues) * (self.look.bar_width_mm + self.look.bar_spacing_mm)
        return min((self.height - self.px(152)) / design.tallest_mm, (self.width - self.px(40)) / wide)

    def pages(self, page: Page, tallest_mm: float = 0) -> list[Scene]:
        """A scene for each screenful. The last has the page's buttons, and the others one to go on."""
        last = Scene()
        top = self._answers(last, page.buttons)
        if page.example:
            top = self._example(last, page.example, tallest_mm, top)
        top = self._subject(last, page.picture, top)
        room = self._band(self.px(24), top - self.px(24), self.px(960))
        parts = paginate(page.text, self.look.font, self.px(PAGE_TEXT), room.width, room.height)
        scenes = [*(Scene() for _ in parts[1:]), last]
        for index, (scene, part) in enumerate(zip(scenes, parts, strict=True)):
            if scene is not last:
                self._answers(scene, [self.settings.text.next])
            self.write(scene, part, room, PAGE_TEXT, paragraphs=True)
            if len(parts) > 1:
                self.write(scene, f"{index + 1} / {len(parts)}", self._band(self.height - self.px(42), self.px(30)), 16)
            if index or page.back:
                scene.back = Rect(self.px(30), self.height - self.px(46), self.px(170), self.px(36))
                scene.fills += [(scene.back, self.look.ink), (scene.back.inset(1), self.look.background)]
                self.write(scene, self.settings.text.back, scene.back.inset(self.px(3)), 18)
        return scenes

    def entry(self, ask: Ask, typed: str, acceptable: bool) -> Scene:
        """A question with a field to type in. Its first button is hollow until what is typed is `acceptable`."""
        scene, text, limits = Scene(), self.settings.text, ask.question.range
        top = self._answers(scene, [text.next, text.skip][: 1 + ask.question.optional])
        if not acceptable:
            scene.fills.append((scene.buttons[0].inset(1), self.look.background))
        field = self._band(top - self.px(210), self.px(76), self.px(320 if limits else 1100))
        scene.fills += [(field, self.look.ink), (field.inset(2), self.look.background)]
        self.write(scene, f"{typed}|", field.inset(self.px(4)), 24)
        advice = text.type_text
        if limits:
            advice = text.type_number.replace("{low}", f"{limits[0]:.12g}").replace("{high}", f"{limits[1]:.12g}")
        self.write(scene, advice, self._band(field.bottom + self.px(10), self.px(40)), 20)
        top = self._subject(scene, ask.picture, field.top - self.px(20))
        room = self._band(self.px(24), top - self.px(24), self.px(960))
        self.write(scene, ask.question.text, room, PAGE_TEXT, paragraphs=True)
        return scene

    def trial(self, trial: Trial, tallest_mm: float) -> Scene:
        """The cues stand over the message, the boxes and the hint. Nothing moves between a trial's displays."""
        scene, px = Scene(), self.px
        names = (self.settings.bars if trial.heights else self.settings.words).outcome_names
        cues = round(tallest_mm * self.px_per_mm) if trial.heights else px(350)
        spare = self.height - cues - px(152)  # tall bars may leave none
        taller = max(min(px(80), spare), 0) if any(map(is_picture, names)) else 0
        roomy = spare - taller >= px(110)
        message_height, hint_height = (px(96), px(50)) if roomy else (px(36), 0)
        base = (self.height + cues - px(104) - message_height - taller - hint_height) // 2
        if trial.heights:
            self._bars(scene, trial.looks, trial.heights, base)
            self.write(scene, trial.caption, self._band(base + px(6), px(32)), 20)
        else:
            self.write(scene, trial.caption, self._band(base - cues - px(14), px(36)), 20)
            area = self._band(base - cues + px(30), cues)
            (self._row if any(map(is_picture, trial.looks)) else self._list)(scene, trial.looks, area)
        line = self._band(base + px(40), message_height)
        top = line.bottom + px(4)
        if roomy:
            self.write(scene, trial.message, line, 28)
            self.write(scene, trial.hint, self._band(top + px(BOX_HEIGHT + 14) + taller, px(34)), 20)
        else:
            self.write(scene, "  ".join([*trial.message.splitlines(), trial.hint]), line, 24)
        self.add_buttons(scene, trial.boxes, top, trial.chosen, trial.correct, trial.keys, px(BOX_HEIGHT) + taller)
        if trial.boxes and not trial.keys:
            scene.home = (self.width // 2, top - px(40))
        if trial.progress is not None:
            done, thick = round(trial.progress * self.width), px(5)
            scene.fills.append((Rect(0, self.height - thick, self.width, 1), self.look.ink))
            scene.fills.append((Rect(0, self.height - thick, done, thick), self.look.ink))
        return scene

    def write(self, scene: Scene, text: str, room: Rect, size: int, paragraphs: bool = False) -> None:
        if text.strip():
            look = self.look
            scene.place(_inked(text, look.font, look.ink, self.px(size), room.width, room.height, paragraphs), room)

    def add_buttons(
        self,
        scene: Scene,
        names: Sequence[str],
        top: int,
        chosen: int = -1,
        correct: int = -1,
        keys: Sequence[str] = (),
        height: int = 0,
        widest: int = 250,
    ) -> None:
        """A row of boxes. The chosen one is shaded, and the correct one has a heavy frame."""
        space = self.px(20)
        pitch = min(self.px(widest), (self.width - space) // max(len(names), 1))
        left = (self.width - pitch * len(names) + space) // 2
        for index, name in enumerate(names):
            box = Rect(left + index * pitch, top, pitch - space, height or self.px(BOX_HEIGHT))
            inside = box.inset(self.px(5) if index == correct else 1)
            scene.fills += [(box, self.look.ink), (inside, self.look.chosen_box if index == chosen else self.look.box)]
            scene.buttons.append(box)
            room, key = box.inset(self.px(6)), keys[index] if keys else ""
            cap = ARROWS.get(key.casefold(), key)
            if key and key != name:
                side = min(self.px(46), room.width // 3)
                self.write(scene, f"[{cap}]", Rect(room.left, room.top, side, room.height), 22)
                room = Rect(room.left + side, room.top, room.width - side, room.height)
            self._show(scene, cap if key == name else name, room, 22)

    def _show(self, scene: Scene, look: str, room: Rect, size: int) -> None:
        if is_picture(look):
            scene.place(picture(look, self.folder, self.look.ink, room.width, room.height), room)
        else:
            self.write(scene, look, room, size)

    def _band(self, top: int, height: int, width: int | None = None) -> Rect:
        width = width or self.width - self.px(40)
        return Rect((self.width - width) // 2, top, width, height)

    def _answers(self, scene: Scene, names: Sequence[str]) -> int:
        """A page's buttons, in more rows if they are many or long. Returns where the room above them ends."""
        longest = max(map(len, names))
        across = 5 if longest <= 18 else 3 if longest <= 30 or len(names) > 14 else 2 if len(names) > 6 else 1
        rows, pitch = [names[at : at + across] for at in range(0, len(names), across)], self.px(BOX_HEIGHT + 10)
        top = self.height - self.px(112) - pitch * (len(rows) - 1)
        for index, row in enumerate(rows):
            self.add_buttons(scene, row, top + index * pitch, widest=min(1250 // across, 980))
        scene.home = (self.width // 2, top - self.px(44))
        return top - self.px(54)

    def _subject(self, scene: Scene, look: str, bottom: int) -> int:
        """The framed picture that a question is about, if any. Returns where the room above it ends."""
        if not look:
            return bottom
        frame = self._band(bottom - self.px(170), self.px(170), self.px(230))
        scene.fills += [(frame, self.look.ink), (frame.inset(self.px(5)), self.look.background)]
        self._show(scene, look, frame.inset(self.px(12)), 0)
        return frame.top

    def _example(self, scene: Scene, trial: Trial, tallest_mm: float, bottom: int) -> int:
        whole = paint(self.trial(trial, tallest_mm), self.size, self.look)
        small = whole.resize([round(side * 0.6) for side in self.size], Image.Resampling.LANCZOS).convert("RGBA")
        frame = self._band(bottom - small.height - 4, small.height + 4, small.width + 4)
        scene.fills.append((frame, self.look.ink))
        scene.place(small, frame)
        return frame.top

    def _bars(self, scene: Scene, colours: Sequence[str], heights: Sequence[float], base: int) -> None:
        width, space = (round(mm * self.px_per_mm) for mm in (self.look.bar_width_mm, self.look.bar_spacing_mm))
        span = len(colours) * (width + space) + space
        left = (self.width - span) // 2
        for index, (colour, mm) in enumerate(zip(colours, heights, strict=True)):
            height = round(mm * self.px_per_mm)
            scene.fills.append((Rect(left + space + index * (width + space), base - height, width, height), colour))
        scene.fills.append((Rect(left, base, span, 2), self.look.ink))

    def _list(self, scene: Scene, words: Sequence[str], area: Rect) -> None:
        """One list, in more columns if it is long."""
        columns = math.ceil(len(words) / 7)
        rows, pitch, width = math.ceil(len(words) / columns), area.height // 7, self.px(min(1300 / columns, 500))
        area = area.around_centre(width * columns, pitch * rows)
        for index, word in enumerate(words):
            column, row = divmod(index, rows)
            self.write(scene, word, Rect(area.left + column * width, area.top + row * pitch, width, pitch), 32)

    def _row(self, scene: Scene, looks: Sequence[str], area: Rect) -> None:
        """Pictures side by side. Up to five have the same size however many there are."""
        rows = 1 if len(looks) <= 7 else 2
        columns = math.ceil(len(looks) / rows)
        side = min(self.px(250), area.width // columns, area.height // rows)
        area = area.around_centre(side * columns, side * rows)
        for index, look in enumerate(looks):
            row, column = divmod(index, columns)
            cell = Rect(area.left + column * side, area.top + row * side, side, side)
            self._show(scene, look, cell.inset(side // 12), 32)


@lru_cache(maxsize=512)
def _inked(text: str, font: str, ink: str, size: int, width: int, height: int, paragraphs: bool) -> Image.Image:
    coverage = Image.fromarray(np.ascontiguousarray(render(text, font, size, width, height, paragraphs)))
    image = Image.new("RGBA", coverage.size, ink)
    image.putalpha(coverage)
    return image
