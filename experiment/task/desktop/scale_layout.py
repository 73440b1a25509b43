"""Lays out a rating scale: numbered points or a slider, with a label under each end.

A scale runs from left to right in every language. The constants are lengths on the reference screen of `widgets`.
"""

from dataclasses import replace

from ..screens import Scale, TrialScreen
from .scene import Rect, Scene, Slider
from .widgets import BOX_GAP, BOX_HEIGHT, BOX_PITCH, Widgets

SCALE_WIDTH = 1040
"""This leaves room for a label to be centred under each end."""
SCALE_HEIGHT = 116
"""The height of the points or the slider, with the labels. Under tall bars there may be less."""
LEAST_SCALE_PX = 48
"""The height that a scale needs on any screen, for two lines of the smallest text."""
CONTROL_SHARE = 0.52
"""The most of the scale's height that the points or the slider take."""
LABEL_WIDTH = 310
LABEL_TEXT = 20
GAP_PARTS = 6
"""The gap between two points is at most one part in this many of their pitch."""

LINE_THICKNESS = 4
TICK_HEIGHT = 20
HANDLE_WIDTH = 12
HANDLE_HEIGHT = 34
END_NUMBER_WIDTH = 70
BEYOND_ENDS = 80
READOUT_WIDTH = 130
READOUT_TEXT = 26
CONFIRM_WIDTH = 230
CONFIRM_HEIGHT = 50
ENTER_KEY = "↵"


def add_scale(widgets: Widgets, scene: Scene, trial: TrialScreen, scale: Scale, area: Rect) -> None:
    """Put a trial's scale in an area that runs across the screen."""
    control_height = min(widgets.px(BOX_HEIGHT), round(CONTROL_SHARE * area.height))
    control = widgets.band(area.top, control_height, widgets.px(SCALE_WIDTH))
    below = widgets.band(control.bottom, area.height - control_height)
    if scale.slider:
        ends = _add_slider(widgets, scene, scale, control, below)
    else:
        ends = _add_points(widgets, scene, trial, control)

    low_end, high_end = ends
    width = min(widgets.px(LABEL_WIDTH), high_end - low_end)
    for label, end in ((scale.low_label, low_end), (scale.high_label, high_end)):
        widgets.write(scene, label, Rect(end - width // 2, below.top, width, below.height), LABEL_TEXT)


def add_rating(widgets: Widgets, scene: Scene, scale: Scale, shown: str, value: float | None) -> None:
    """Write a number under a scale. A `value` also gets a slider's handle and solid button, or a shaded point."""
    appearance = widgets.appearance
    if scene.slider:
        widgets.write(scene, shown, scene.slider.readout, READOUT_TEXT)
        if value is not None:
            scene.fill(scene.slider.handle_at(value), appearance.ink)
            scene.shade(scene.buttons[0], appearance.box)
        return
    first = scene.buttons[0]
    height = min(widgets.px(CONFIRM_HEIGHT), widgets.height - first.bottom)
    widgets.write(scene, shown, widgets.band(first.bottom, height, widgets.px(READOUT_WIDTH)), READOUT_TEXT)
    if value is not None:
        scene.shade(scene.buttons[scale.points.index(value)], appearance.chosen_box)


def _add_points(widgets: Widgets, scene: Scene, trial: TrialScreen, row: Rect) -> tuple[int, int]:
    """Add a box for each point. Return the columns of the two ends."""
    pitch = min(BOX_PITCH, SCALE_WIDTH // len(trial.boxes))
    gap = min(BOX_GAP, pitch // GAP_PARTS)
    widgets.add_buttons(scene, trial.boxes, row.top, trial.chosen, trial.correct, trial.keys, row.height, pitch, gap)
    low_end, _ = scene.buttons[0].centre
    high_end, _ = scene.buttons[-1].centre
    return low_end, high_end


def _add_slider(widgets: Widgets, scene: Scene, scale: Scale, row: Rect, below: Rect) -> tuple[int, int]:
    """Add the line between its two numbers, and under it a field and the button. Return the columns of its ends."""
    px = widgets.px
    ink = widgets.appearance.ink
    thickness = px(LINE_THICKNESS)
    line = row.around_centre(row.width, thickness)
    scene.fill(line, ink)
    for end in (line.left, line.right):
        scene.fill(Rect(end, line.top, 0, thickness).around_centre(thickness, px(TICK_HEIGHT)), ink)
    width = px(END_NUMBER_WIDTH)
    for number, left in (
        (scale.low, line.left - px(HANDLE_WIDTH) - width),
        (scale.high, line.right + px(HANDLE_WIDTH)),
    ):
        widgets.write(scene, str(number), Rect(left, row.top, width, row.height), LABEL_TEXT)

    height = min(px(CONFIRM_HEIGHT), below.height)
    pair = below.around_centre(px(READOUT_WIDTH + BOX_GAP + CONFIRM_WIDTH), height)
    confirm = Rect(pair.right - px(CONFIRM_WIDTH), pair.top, px(CONFIRM_WIDTH), height)
    widgets.add_button(scene, confirm, scale.confirm, ENTER_KEY if widgets.settings.by_keys else "")
    scene.shade(confirm, widgets.appearance.background)
    readout = Rect(pair.left, pair.top, px(READOUT_WIDTH), height)
    scene.fill(Rect(readout.left, readout.bottom - 1, readout.width, 1), ink)

    handle_height = min(px(HANDLE_HEIGHT), row.height)
    scene.slider = Slider(
        area=row.around_centre(row.width + 2 * px(BEYOND_ENDS), row.height),
        line=line,
        lowest=scale.low,
        highest=scale.high,
        decimals=scale.decimals,
        handle=Rect(line.left, line.top, 0, thickness).around_centre(px(HANDLE_WIDTH), handle_height),
        readout=replace(readout, height=readout.height - 1),
        readout_px=px(READOUT_TEXT),
    )
    return line.left, line.right
