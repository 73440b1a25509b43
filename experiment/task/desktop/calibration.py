"""Measuring a screen's pixels per millimetre, and keeping the result for this computer and screen."""

import json
import math
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...files import read_text, validate, write_whole
from ...study.runs.computer import computer_file
from ...study.runs.records import now
from ...study.runs.run import Calibration
from ...study.settings.study_file import default_settings
from .layout import Layout
from .scene import Rect, Scene
from .screens import pick
from .window import Window

CARD_MM = (85.60, 53.98)
"""ISO/IEC 7810 ID-1, the size of a bank card."""
RULER_MM = 100
LIMITS = (1.0, 40.0)
SCREEN_MM = (150, 1250)
"""The longer side of any monitor, from a small tablet's to that of one of 55 inches."""
TARGETS = ((0.08, 0.12), (0.92, 0.12), (0.92, 0.88), (0.08, 0.88))
ALLOWED_MISSES = 2
_ADJUSTMENTS = {"Much smaller": -20, "Smaller": -1, "Larger": 1, "Much larger": 20}
"""Buttons, and the pixels that each adds to the card's width."""


def calibration_path(screen: int) -> Path:
    return computer_file(f"screen{screen}.json")


def read_calibration(screen: int) -> Calibration | None:
    path = calibration_path(screen)
    try:
        return validate(Calibration, json.loads(read_text(path)), path) if path.exists() else None
    except json.JSONDecodeError:
        raise InputError(f"{path} is damaged. Run `ibre calibrate` again.") from None


def check_plausible(px_per_mm: float, resolution: tuple[int, int]) -> None:
    """Refuse a scale that no monitor of this resolution has."""
    width = max(resolution) / px_per_mm
    if not SCREEN_MM[0] <= width <= SCREEN_MM[1]:
        raise InputError(
            f"At {px_per_mm:.3g} pixels a millimetre this screen would be {width / 10:.0f} cm wide, which no monitor "
            "is. Run `ibre calibrate` again, and match the card."
        )


def calibrate(screen: int = 0, px_per_mm: float | None = None) -> Calibration:
    """Match a card or ruler and check the mouse, or store a `px_per_mm` that was measured another way."""
    if px_per_mm is not None and not LIMITS[0] <= px_per_mm <= LIMITS[1]:
        raise InputError(f"--px-per-mm must be from {LIMITS[0]:g} to {LIMITS[1]:g}. Most screens have 3 to 10.")
    settings = default_settings()
    with Window(screen, settings.appearance, read_back=True) as window:
        layout = Layout(window.size, 1, settings)
        scale = px_per_mm or _match(window, layout)
        check_plausible(scale, window.resolution)
        if px_per_mm:
            window.draw(match_scene(layout, scale))  # never shown, but read back
        else:
            _check_mouse(window, layout)
        method = "matched" if px_per_mm is None else "typed"
        calibration = Calibration(px_per_mm=scale, resolution=window.resolution, method=method, made=now())
    calibration_path(screen).parent.mkdir(parents=True, exist_ok=True)
    write_whole(calibration_path(screen), calibration.model_dump_json(indent=1))
    return calibration


def match_scene(layout: Layout, px_per_mm: float) -> Scene:
    scene, px = Scene(), layout.px
    text = (
        "Hold a bank card against the screen. Change the size until the blue card is exactly as wide, or until "
        f"the black line is {RULER_MM} mm long on a ruler. The arrow keys work too."
    )
    layout.write(scene, text, Rect(px(120), px(10), layout.width - px(240), px(80)), 22)
    card, tall, line = (round(mm * px_per_mm) for mm in (*CARD_MM, RULER_MM))
    left = layout.width // 4  # the left edges stay still, so that the card can stay where it is held
    scene.fills += [(Rect(left, px(110), line, px(6)), "#000000"), (Rect(left, px(140), card, tall), "#0072B2")]
    layout.add_buttons(scene, [*_ADJUSTMENTS, "It matches"], layout.height - px(80))
    return scene


def target_scene(layout: Layout, index: int) -> Scene:
    scene, side = Scene(), layout.px(44)
    x, y = TARGETS[index]
    target = Rect(round(x * layout.width) - side // 2, round(y * layout.height) - side // 2, side, side)
    scene.fills.append((target, "#D55E00"))
    scene.buttons.append(target)
    text = f"Click the orange square ({index + 1} of {len(TARGETS)})."
    layout.write(scene, text, Rect(0, layout.height // 2 - side, layout.width, 2 * side), 24)
    return scene


def _cancelled() -> InputError:
    return InputError("Calibration was cancelled, and nothing was saved.")


def _match(window: Window, layout: Layout) -> float:
    width = round(CARD_MM[0] * 4 * layout.unit)
    widest = min((layout.height - layout.px(230)) / CARD_MM[1], 0.74 * layout.width / RULER_MM, LIMITS[1]) * CARD_MM[0]
    while True:
        window.update(scene := match_scene(layout, width / CARD_MM[0]))
        event = window.wait()
        if not event or event.escape:
            raise _cancelled()
        # Here the same button is clicked again and again on purpose.
        chosen = pick(replace(event, aimed=True), scene, ("down", "left", "right", "up", "return"))
        if chosen is None:
            continue
        if chosen == len(_ADJUSTMENTS):
            return round(width / CARD_MM[0], 4)
        width = min(max(width + list(_ADJUSTMENTS.values())[chosen], math.ceil(LIMITS[0] * CARD_MM[0])), int(widest))


def _check_mouse(window: Window, layout: Layout) -> None:
    """Display scaling can make clicks land away from the pointer, which the corners show up."""
    index = misses = 0
    while index < len(TARGETS):
        window.show(scene := target_scene(layout, index))
        while (event := window.wait()) and not (event.aimed or event.escape):
            pass
        if not event or event.escape:
            raise _cancelled()
        hit = scene.buttons[0].holds(event.x, event.y)
        index, misses = index + hit, misses + (not hit)
        if misses > ALLOWED_MISSES:
            raise InputError(
                "The clicks did not land on the squares, so nothing was saved. If you aimed well, set the "
                "display's scaling to 100% and calibrate again."
            )
