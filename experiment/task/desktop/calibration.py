"""Measures a screen's pixels per millimetre, and stores the result for this computer and screen."""

import json
import math
from dataclasses import replace
from pathlib import Path

from ...errors import InputError, argument
from ...files import read_text, write_whole
from ...study.runs.computer import computer_file
from ...study.runs.records import now
from ...study.runs.run import Calibration
from ...study.settings.study_file import default_settings
from ...validation import validate
from .input_events import InputEvent, clock
from .scene import Rect, Scene
from .widgets import Widgets
from .window import Window

CARD_WIDTH_MM = 85.60
CARD_HEIGHT_MM = 53.98
"""The size of a bank card, which is ID-1 of ISO/IEC 7810."""
RULER_MM = 100
LEAST_PX_PER_MM = 1.0
MOST_PX_PER_MM = 40.0
NARROWEST_SCREEN_MM = 150
WIDEST_SCREEN_MM = 1250
"""The longer side of any monitor lies between a small tablet's and that of one of 55 inches."""

FIRST_PX_PER_MM = 4
"""The scale at which the card is first shown, on the reference screen of `widgets`."""
RULER_SHARE = 0.74
"""The most of the screen's width that the ruler can take, as it starts a quarter of the way across."""
ADJUSTMENTS = {"Much smaller": -20, "Smaller": -1, "Larger": 1, "Much larger": 20}
"""Each button, and the pixels that it adds to the card's width. A last button accepts the size."""
BUTTON_KEYS = ("down", "left", "right", "up", "return")

TARGETS = ((0.08, 0.12), (0.92, 0.12), (0.92, 0.88), (0.08, 0.88))
"""The places to click, as shares of the screen's width and height."""
ALLOWED_MISSES = 2
POINTER_TRIES = 3
"""A hand on the mouse can spoil a try at moving the pointer."""
POINTER_WAIT_S = 0.5
POINTER_POLL_S = 0.01

# Lengths on the reference screen of `widgets`.
ADVICE_MARGIN = 120
ADVICE_TOP = 10
ADVICE_HEIGHT = 80
RULER_TOP = 110
RULER_THICKNESS = 6
CARD_TOP = 140
BUTTONS_FROM_BOTTOM = 80
HEIGHT_BESIDE_CARD = 230
TARGET_SIDE = 44

BLACK = "#000000"
BLUE = "#0072B2"
ORANGE = "#D55E00"


def calibration_path(screen: int) -> Path:
    """Return where this computer keeps the calibration of one of its screens."""
    return computer_file(f"screen{screen}.json")


def read_calibration(screen: int) -> Calibration | None:
    """Read a screen's calibration, or return None if it has none."""
    path = calibration_path(screen)
    if not path.exists():
        return None
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError:
        raise InputError(f"{path} is damaged. Run `ibre calibrate` again.") from None
    return validate(Calibration, content, path)


def check_plausible(px_per_mm: float, resolution: tuple[int, int]) -> None:
    """Refuse a scale that no monitor of this resolution has."""
    width_mm = max(resolution) / px_per_mm
    if not NARROWEST_SCREEN_MM <= width_mm <= WIDEST_SCREEN_MM:
        raise InputError(
            f"At {px_per_mm:.3g} pixels a millimetre this screen would be {width_mm / 10:.0f} cm wide, which no "
            "monitor is. Run `ibre calibrate` again, and match the card."
        )


def calibrate(screen: int = 0, px_per_mm: float | None = None) -> Calibration:
    """Have the user match a card or a ruler and check the mouse, or store a `px_per_mm` that they measured.

    Either way, this finds out whether the pointer lands where the task puts it.
    """
    if px_per_mm is not None and not LEAST_PX_PER_MM <= px_per_mm <= MOST_PX_PER_MM:
        raise InputError(
            f"{argument('px_per_mm')} must be from {LEAST_PX_PER_MM:g} to {MOST_PX_PER_MM:g}. "
            "Most screens have 3 to 10."
        )
    method = "matched" if px_per_mm is None else "typed"
    settings = default_settings()
    with Window(screen, settings.appearance, read_back=True) as window:
        widgets = Widgets(window.size, settings)
        if px_per_mm is None:
            px_per_mm = _match_card(window, widgets)
            check_plausible(px_per_mm, window.resolution)
            _check_mouse(window, widgets)
        else:
            check_plausible(px_per_mm, window.resolution)
            check_drawing(window)
        calibration = Calibration(
            px_per_mm=px_per_mm,
            resolution=window.resolution,
            method=method,
            made=now(),
            moves_pointer=_can_move_pointer(window, widgets),
        )
    path = calibration_path(screen)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, calibration.model_dump_json(indent=1))
    return calibration


def check_drawing(window: Window) -> None:
    """Refuse a window that does not draw truly. The scene that is tried is never shown."""
    widgets = Widgets(window.size, default_settings())
    window.check(match_scene(widgets, FIRST_PX_PER_MM * widgets.zoom))


def match_scene(widgets: Widgets, px_per_mm: float) -> Scene:
    """Lay out the card and the ruler, at the size that they would have on a screen of this scale."""
    px = widgets.px
    scene = Scene()
    advice = (
        "Hold a bank card against the screen. Change the size until the blue card is exactly as wide, or until "
        f"the black line is {RULER_MM} mm long on a ruler. The arrow keys work too."
    )
    advice_area = Rect(px(ADVICE_MARGIN), px(ADVICE_TOP), widgets.width - px(2 * ADVICE_MARGIN), px(ADVICE_HEIGHT))
    widgets.write(scene, advice, advice_area, size=22)
    left = widgets.width // 4  # the left edges stay still, so that the real card can stay where it is held
    scene.fill(Rect(left, px(RULER_TOP), round(RULER_MM * px_per_mm), px(RULER_THICKNESS)), BLACK)
    scene.fill(Rect(left, px(CARD_TOP), round(CARD_WIDTH_MM * px_per_mm), round(CARD_HEIGHT_MM * px_per_mm)), BLUE)
    widgets.add_buttons(scene, [*ADJUSTMENTS, "It matches"], widgets.height - px(BUTTONS_FROM_BOTTOM))
    return scene


def target_scene(widgets: Widgets, index: int) -> Scene:
    """Lay out one of the squares that check the mouse."""
    scene = Scene()
    side = widgets.px(TARGET_SIDE)
    across, down = TARGETS[index]
    target = Rect(round(across * widgets.width) - side // 2, round(down * widgets.height) - side // 2, side, side)
    scene.fill(target, ORANGE)
    scene.buttons.append(target)
    advice = f"Click the orange square ({index + 1} of {len(TARGETS)})."
    widgets.write(scene, advice, Rect(0, widgets.height // 2 - side, widgets.width, 2 * side), size=24)
    return scene


def _next_event(window: Window) -> InputEvent:
    event = window.wait()
    if not event or event.is_escape:
        raise InputError("Calibration was cancelled, and nothing was saved.")
    return event


def _match_card(window: Window, widgets: Widgets) -> float:
    """Let the user resize the card until it matches a real one. Return the pixels per mm."""
    largest_scale = min(
        (widgets.height - widgets.px(HEIGHT_BESIDE_CARD)) / CARD_HEIGHT_MM,
        RULER_SHARE * widgets.width / RULER_MM,
        MOST_PX_PER_MM,
    )
    narrowest = math.ceil(LEAST_PX_PER_MM * CARD_WIDTH_MM)
    widest = int(largest_scale * CARD_WIDTH_MM)
    steps = list(ADJUSTMENTS.values())
    width = widgets.px(CARD_WIDTH_MM * FIRST_PX_PER_MM)
    while True:
        scene = match_scene(widgets, width / CARD_WIDTH_MM)
        window.update(scene)
        # Every click counts as aimed, since here the same button is clicked again and again on purpose.
        event = replace(_next_event(window), aimed=True)
        button = event.button(scene, BUTTON_KEYS)
        if button == len(steps):
            return round(width / CARD_WIDTH_MM, 4)
        if button is not None:
            width = min(max(width + steps[button], narrowest), widest)


def _check_mouse(window: Window, widgets: Widgets) -> None:
    """Have the user click near each corner, where display scaling makes clicks land furthest from the pointer."""
    hits = 0
    misses = 0
    while hits < len(TARGETS):
        scene = target_scene(widgets, hits)
        window.show(scene)
        event = _next_event(window)
        while not event.aimed:
            event = _next_event(window)
        if scene.buttons[0].holds(event.x, event.y):
            hits += 1
        else:
            misses += 1
        if misses > ALLOWED_MISSES:
            raise InputError(
                "The clicks did not land on the squares, so nothing was saved. If you aimed well, set the "
                "display's scaling to 100% and calibrate again."
            )


def _can_move_pointer(window: Window, widgets: Widgets) -> bool:
    """Say whether the pointer lands on each of the squares when it is sent there."""
    window.show(Scene())
    for index in range(len(TARGETS)):
        place = target_scene(widgets, index).buttons[0].centre
        if not any(_pointer_lands(window, place) for _ in range(POINTER_TRIES)):
            return False
    return True


def _pointer_lands(window: Window, place: tuple[int, int]) -> bool:
    window.put_pointer(None)
    window.put_pointer(place)
    until = clock() + POINTER_WAIT_S
    while not window.input.aim.reached_home and clock() < until:
        window.idle(POINTER_POLL_S)
    window.input.collect()
    return window.input.aim.reached_home
