"""Where everything goes on the screens of a trial.

From the top, a trial has its cues, a message, the boxes and a hint. Their places do not depend on what they hold,
so nothing moves when the feedback comes. Bars are in true millimetres. The constants are lengths on the reference
screen of `widgets`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...study.settings.sections import is_picture
from ..screens import TrialScreen
from .scale_layout import SCALE_HEIGHT, add_scale
from .scene import Rect, Scene
from .widgets import BOX_HEIGHT, BOX_PITCH, HEAVY_BORDER, Widgets

LEAST_BESIDE_CUES = 152
"""The height that all but the cues needs, with the message and the hint sharing one line."""
LEAST_FOR_SCALE = 58
"""The part of that height which a rating scale can have."""
EXTRA_FOR_OWN_LINES = 110
"""The further height that gives the message two lines, and the hint one of its own."""
EXTRA_FOR_PICTURE_BOXES = 80
CAPTION_AND_BOXES = 104
MESSAGE_BELOW_CUES = 40
MESSAGE_HEIGHT = 96
MESSAGE_TEXT = 28
SHARED_LINE_HEIGHT = 36
SHARED_LINE_TEXT = 24
BOXES_BELOW_MESSAGE = 4
HINT_SPACE = 50
HINT_BELOW_BOXES = 14
HINT_HEIGHT = 34
SMALL_TEXT = 20
POINTER_ABOVE_BOXES = 40
PROGRESS_BAR_HEIGHT = 5
SHORT_BOX_NAME = 12
WIDE_BOX_PITCH = 340
BELOW_SCALE = 6
LARGEST_PICTURE = 80
BESIDE_PICTURE = 16
CROSS_LENGTH = 32
CROSS_THICKNESS = 4


class BarArea:
    """The cues as bars that stand on a line, with the caption under them."""

    CAPTION_GAP = 6
    CAPTION_HEIGHT = 32
    LINE_PX = 2

    def __init__(self, widgets: Widgets, px_per_mm: float, tallest_mm: float) -> None:
        self.widgets = widgets
        self.px_per_mm = px_per_mm
        self.height = self._px(tallest_mm)
        self.outcome_names = widgets.settings.bars.names

    def area(self, bottom: int) -> Rect:
        return self.widgets.band(bottom - self.height, self.height)

    def draw(self, scene: Scene, trial: TrialScreen, bottom: int) -> None:
        widgets = self.widgets
        width = self._px(widgets.appearance.bar_width_mm)
        spacing = self._px(widgets.appearance.bar_spacing_mm)
        line = widgets.band(bottom, self.LINE_PX, len(trial.looks) * (width + spacing) + spacing)
        for index, (colour, mm) in enumerate(zip(trial.looks, trial.heights or (), strict=True)):
            left = line.left + spacing + index * (width + spacing)
            height = self._px(mm)
            bar = Rect(left, bottom - height, width, height)
            scene.fill(bar, colour)
            scene.cues.append(bar)
        scene.fill(line, widgets.appearance.ink)
        scene.baseline = line
        caption = widgets.band(bottom + widgets.px(self.CAPTION_GAP), widgets.px(self.CAPTION_HEIGHT))
        widgets.write(scene, trial.caption, caption, SMALL_TEXT)

    def _px(self, mm: float) -> int:
        return round(mm * self.px_per_mm)


class WordArea:
    """The cues as a list of words or a row of pictures, with the caption over them."""

    HEIGHT = 350
    CAPTION_ABOVE_TOP = 14
    CAPTION_HEIGHT = 36
    CUES_BELOW_TOP = 30
    MOST_IN_LINE = 7
    """The most words in a column, and the most pictures in a single row."""
    LIST_WIDTH = 1300
    COLUMN_WIDTH = 500
    PICTURE_SIDE = 250
    PICTURE_MARGIN_PARTS = 12
    """A picture's margin is one part in this many of its cell."""
    TEXT = 32

    def __init__(self, widgets: Widgets) -> None:
        self.widgets = widgets
        self.height = widgets.px(self.HEIGHT)
        self.outcome_names = widgets.settings.words.names

    def area(self, bottom: int) -> Rect:
        return self.widgets.band(bottom - self.height + self.widgets.px(self.CUES_BELOW_TOP), self.height)

    def draw(self, scene: Scene, trial: TrialScreen, bottom: int) -> None:
        widgets = self.widgets
        top = bottom - self.height
        caption = widgets.band(top - widgets.px(self.CAPTION_ABOVE_TOP), widgets.px(self.CAPTION_HEIGHT))
        widgets.write(scene, trial.caption, caption, SMALL_TEXT)
        area = self.area(bottom)
        if any(map(is_picture, trial.looks)):
            self._draw_row(scene, trial.looks, area)
        else:
            self._draw_list(scene, trial.looks, area)

    def _draw_list(self, scene: Scene, words: Sequence[str], area: Rect) -> None:
        """Write the words one under another, in more columns if they are many."""
        columns = math.ceil(len(words) / self.MOST_IN_LINE)
        rows = math.ceil(len(words) / columns)
        width = self.widgets.px(min(self.LIST_WIDTH / columns, self.COLUMN_WIDTH))
        height = area.height // self.MOST_IN_LINE
        grid = area.around_centre(width * columns, height * rows)
        for index, word in enumerate(words):
            column, row = divmod(index, rows)
            cell = Rect(grid.left + column * width, grid.top + row * height, width, height)
            self._draw_cue(scene, word, cell)

    def _draw_row(self, scene: Scene, looks: Sequence[str], area: Rect) -> None:
        """Put pictures side by side. With up to five, their size does not depend on how many there are."""
        rows = 1 if len(looks) <= self.MOST_IN_LINE else 2
        columns = math.ceil(len(looks) / rows)
        side = min(self.widgets.px(self.PICTURE_SIDE), area.width // columns, area.height // rows)
        grid = area.around_centre(side * columns, side * rows)
        for index, look in enumerate(looks):
            row, column = divmod(index, columns)
            cell = Rect(grid.left + column * side, grid.top + row * side, side, side)
            self._draw_cue(scene, look, cell.inset(side // self.PICTURE_MARGIN_PARTS))

    def _draw_cue(self, scene: Scene, look: str, cell: Rect) -> None:
        scene.cues.append(self.widgets.write_or_picture(scene, look, cell, self.TEXT))


@dataclass(frozen=True)
class TrialRows:
    """The heights at which the parts of a trial stand, which centre it from top to bottom.

    `hint` is None if tall bars leave it no line of its own, so that it shares that of the message.
    """

    cues_bottom: int
    message: Rect
    boxes: Rect
    hint: Rect | None


def trial_rows(widgets: Widgets, cues: BarArea | WordArea) -> TrialRows:
    """Share out the screen's height."""
    px = widgets.px
    spare = widgets.height - cues.height - px(LEAST_BESIDE_CUES)  # tall bars may leave none
    extra_box_height = 0
    if any(map(is_picture, cues.outcome_names)):
        extra_box_height = max(min(px(EXTRA_FOR_PICTURE_BOXES), spare), 0)
    has_own_lines = spare - extra_box_height >= px(EXTRA_FOR_OWN_LINES)
    message_height = px(MESSAGE_HEIGHT if has_own_lines else SHARED_LINE_HEIGHT)
    hint_space = px(HINT_SPACE) if has_own_lines else 0
    below_cues = px(CAPTION_AND_BOXES) + message_height + extra_box_height + hint_space
    cues_bottom = (widgets.height + cues.height - below_cues) // 2

    message = widgets.band(cues_bottom + px(MESSAGE_BELOW_CUES), message_height)
    boxes = widgets.band(message.bottom + px(BOXES_BELOW_MESSAGE), px(BOX_HEIGHT) + extra_box_height)
    hint_top = boxes.top + px(BOX_HEIGHT + HINT_BELOW_BOXES) + extra_box_height
    hint = widgets.band(hint_top, px(HINT_HEIGHT)) if has_own_lines else None
    return TrialRows(cues_bottom, message, boxes, hint)


def fixation_scene(widgets: Widgets, cues: BarArea | WordArea) -> Scene:
    """Lay out a cross in the middle of the area where the cues will come."""
    middle = cues.area(trial_rows(widgets, cues).cues_bottom)
    # Even lengths keep the arms equal.
    length = 2 * widgets.px(CROSS_LENGTH / 2)
    thickness = 2 * widgets.px(CROSS_THICKNESS / 2)
    scene = Scene()
    scene.fill(middle.around_centre(length, thickness), widgets.appearance.ink)
    scene.fill(middle.around_centre(thickness, length), widgets.appearance.ink)
    return scene


def trial_scene(widgets: Widgets, trial: TrialScreen, cues: BarArea | WordArea) -> Scene:
    """Lay out one screen of a trial."""
    rows = trial_rows(widgets, cues)
    scene = Scene()
    cues.draw(scene, trial, rows.cues_bottom)
    if trial.scale:
        rows = _rows_for_scale(widgets, rows)
    _add_messages(widgets, scene, trial, rows)
    if trial.scale:
        add_scale(widgets, scene, trial, trial.scale, rows.boxes)
    else:
        _add_boxes(widgets, scene, trial, rows.boxes)

    by_keys = widgets.settings.by_keys if trial.scale else bool(trial.keys)
    if scene.buttons and not by_keys:
        scene.home = (widgets.width // 2, rows.boxes.top - widgets.px(POINTER_ABOVE_BOXES))
    if trial.progress is not None:
        _add_progress_bar(widgets, scene, trial.progress)
    return scene


def _add_boxes(widgets: Widgets, scene: Scene, trial: TrialScreen, row: Rect) -> None:
    """Long names get wider boxes if there is room, since a name that had to shrink would look less important."""
    has_long_name = any(len(name) > SHORT_BOX_NAME and not is_picture(name) for name in trial.boxes)
    pitch = WIDE_BOX_PITCH if has_long_name else BOX_PITCH
    widgets.add_buttons(scene, trial.boxes, row.top, trial.chosen, trial.correct, trial.keys, row.height, pitch)


def _rows_for_scale(widgets: Widgets, rows: TrialRows) -> TrialRows:
    """Give a scale the place of the boxes and what room there is below them. The cues and the message stay put."""
    px = widgets.px
    room = widgets.height - px(BELOW_SCALE) - rows.boxes.top
    scale = widgets.band(rows.boxes.top, min(px(SCALE_HEIGHT), room))
    hint = None
    if room >= scale.height + px(HINT_HEIGHT):
        hint = widgets.band(scale.bottom, px(HINT_HEIGHT))
    return replace(rows, boxes=scale, hint=hint)


def _add_messages(widgets: Widgets, scene: Scene, trial: TrialScreen, rows: TrialRows) -> None:
    """Write the message and the hint. A picture that the message refers to stands where the message ends."""
    area = rows.message
    picture_side = min(area.height, widgets.px(LARGEST_PICTURE))
    if trial.picture:
        area = area.around_centre(area.width - 2 * (picture_side + widgets.px(BESIDE_PICTURE)), area.height)
    if rows.hint:
        text = widgets.write(scene, trial.message, area, MESSAGE_TEXT)
        widgets.write(scene, trial.hint, rows.hint, SMALL_TEXT)
    else:
        one_line = "  ".join([*trial.message.splitlines(), trial.hint])
        text = widgets.write(scene, one_line, area, SHARED_LINE_TEXT)
    if trial.picture:
        left = text.right + widgets.px(BESIDE_PICTURE)
        if widgets.right_to_left:
            left = text.left - widgets.px(BESIDE_PICTURE) - picture_side
        frame = Rect(left, area.top, picture_side, area.height).around_centre(picture_side, picture_side)
        widgets.add_frame(scene, frame, widgets.px(HEAVY_BORDER))
        widgets.add_picture(scene, trial.picture, frame.inset(widgets.px(HEAVY_BORDER) + 1))


def _add_progress_bar(widgets: Widgets, scene: Scene, progress: float) -> None:
    height = widgets.px(PROGRESS_BAR_HEIGHT)
    top = widgets.height - height
    scene.fill(Rect(0, top, widgets.width, 1), widgets.appearance.ink)
    scene.fill(Rect(0, top, round(progress * widgets.width), height), widgets.appearance.ink)
