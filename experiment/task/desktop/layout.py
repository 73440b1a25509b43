"""Turns each kind of screen into scenes. Pages and questions are laid out here, and trials in `trial_layout`.

A page is built from the bottom up: each part is told where it must end, and returns where the part above must end.
The constants are lengths on the reference screen of `widgets`.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ...design.schema import Design
from ...study.settings.run_settings import Settings
from ..screens import Page, QuestionScreen, ReadyScreen, TrialScreen
from ..stimuli import stimuli_for
from ..text_direction import with_ends
from .lettering import paginate
from .scale_layout import LEAST_SCALE_PX, add_rating
from .scene import Rect, Scene, paint
from .trial_layout import LEAST_BESIDE_CUES, LEAST_FOR_SCALE, BarArea, WordArea, fixation_scene, trial_scene
from .widgets import BOX_HEIGHT, HEAVY_BORDER, SIDE_MARGINS, Widgets

PAGE_TEXT = 24
TEXT_TOP = 24
TEXT_WIDTH = 960

LAST_BUTTONS_FROM_BOTTOM = 112
BUTTON_ROW_GAP = 10
BUTTON_ROW_WIDTH = 1250
WIDEST_BUTTON = 980
POINTER_ABOVE_BUTTONS = 44
TEXT_ABOVE_BUTTONS = 54
SHORT_NAME = 18
MEDIUM_NAME = 30
"""The most characters that fit on a button when there are five in a row, and when there are three."""
MOST_IN_ONE_COLUMN = 6
MOST_IN_TWO_COLUMNS = 14

PAGE_NUMBER_FROM_BOTTOM = 42
PAGE_NUMBER_HEIGHT = 30
PAGE_NUMBER_TEXT = 16
BACK_LEFT = 30
BACK_FROM_BOTTOM = 46
BACK_SIZE = (170, 36)
BACK_TEXT = 18

NUMBER_FIELD_ABOVE_BUTTONS = 210
NUMBER_FIELD_SIZE = (320, 76)
TEXT_FIELD_ABOVE_BUTTONS = 260
TEXT_FIELD_SIZE = (1240, 200)
FIELD_PADDING = 6
ADVICE_BELOW_FIELD = 10
ADVICE_HEIGHT = 40
ADVICE_TEXT = 20
QUESTION_ABOVE_FIELD = 20

PICTURE_SIZE = (230, 170)
PICTURE_PADDING = 12
EXAMPLE_SCALE = 0.6
THIN_BORDER_PX = 2


class Layout(Widgets):
    """Lays out every kind of screen, for a screen of one size with so many pixels per mm.

    Wherever a method takes `tallest_mm`, it is the design's, so that each trial leaves room for the tallest bar.
    """

    def __init__(self, size: tuple[int, int], px_per_mm: float, settings: Settings, folder: Path = Path()) -> None:
        super().__init__(size, settings, folder)
        self.px_per_mm = px_per_mm

    def largest_scale(self, design: Design) -> float:
        """Return the most pixels per mm at which the design's cues fit on this screen."""
        width = self.width - self.px(SIDE_MARGINS)
        height = self.height - self.px(LEAST_BESIDE_CUES)
        if design.has_ratings or self.settings.answering.confidence != "never":
            # On a small screen a scale needs more than its share. Half of any spare height goes above the cues.
            height -= 2 * max(LEAST_SCALE_PX - self.px(LEAST_FOR_SCALE), 0)
        return stimuli_for(self.settings, design).largest_scale(width, height)

    def trial(self, trial: TrialScreen, tallest_mm: float) -> Scene:
        """Lay out one screen of a trial."""
        return trial_scene(self, trial, self._cue_area(trial, tallest_mm))

    def rated(self, trial: TrialScreen, tallest_mm: float, shown: str, value: float | None, refused: bool) -> Scene:
        """Lay out a rating that is not yet confirmed. `value` is None if the number `shown` is off the scale."""
        scale = trial.scale
        assert scale
        if refused:
            message = self.settings.text.off_scale.replace("{step}", f"{10**-scale.decimals:g}")
            trial = replace(trial, hint=with_ends(message, scale.low, scale.high))
        scene = self.trial(trial, tallest_mm)
        add_rating(self, scene, scale, shown, value)
        return scene

    def ready(self, screen: ReadyScreen) -> Scene:
        """Lay out the screen that waits for the participant before a trial."""
        scene = Scene()
        self.write(scene, screen.text, self._text_area(self.height - self.px(TEXT_TOP)), PAGE_TEXT)
        if not self.settings.by_keys:
            scene.home = (self.width // 2, self.height - self.px(LAST_BUTTONS_FROM_BOTTOM))
        return scene

    def fixation(self, trial: TrialScreen, tallest_mm: float) -> Scene:
        """Lay out the cross that comes before a trial. It has the same place on every trial of a design."""
        return fixation_scene(self, self._cue_area(trial, tallest_mm))

    def pages(self, page: Page, tallest_mm: float = 0) -> list[Scene]:
        """Lay out a page, as a scene for each screenful. The last has the page's buttons, and the others have Next.

        In a locked study, the page that ends the session has no button but Back.
        """
        last = Scene()
        bottom = self._add_page_buttons(last, page.buttons)
        if page.last and self.settings.lab.lock:
            last = Scene(home=last.home)
        if page.example:
            bottom = self._add_example(last, page.example, tallest_mm, bottom)
        if page.picture:
            bottom = self._add_framed_picture(last, page.picture, bottom)
        area = self._text_area(bottom)
        parts = paginate(page.text, self.appearance.font, self.px(PAGE_TEXT), area.width, area.height)

        scenes = []
        for number, part in enumerate(parts, 1):
            if number == len(parts):
                scene = last
            else:
                scene = Scene()
                self._add_page_buttons(scene, [self.settings.text.next])
            self.write(scene, part, area, PAGE_TEXT, paragraphs=True)
            if len(parts) > 1:
                self._add_page_number(scene, number, len(parts))
            if number > 1 or page.back:
                self._add_back_button(scene)
            scenes.append(scene)
        return scenes

    def entry(self, asked: QuestionScreen, typed: str, acceptable: bool, objection: str = "") -> Scene:
        """Lay out a question with a field to type in. Next is hollow until what is typed is `acceptable`.

        An `objection` takes the place of the advice, and the field gets a heavy border to draw the eye to it.
        """
        question = asked.question
        scene = Scene()
        buttons = [self.settings.text.next]
        if question.optional:
            buttons.append(self.settings.text.skip)
        bottom = self._add_page_buttons(scene, buttons)
        if not acceptable:
            scene.shade(scene.buttons[0], self.appearance.background)
        if asked.back:
            self._add_back_button(scene)

        width, height = map(self.px, NUMBER_FIELD_SIZE if question.range else TEXT_FIELD_SIZE)
        above_buttons = self.px(NUMBER_FIELD_ABOVE_BUTTONS if question.range else TEXT_FIELD_ABOVE_BUTTONS)
        field = self.band(bottom - above_buttons, height, width)
        self.add_frame(scene, field, self.px(HEAVY_BORDER) if objection else THIN_BORDER_PX)
        self.write(scene, f"{typed}|", field.inset(self.px(FIELD_PADDING)), PAGE_TEXT)
        advice_area = self.band(field.bottom + self.px(ADVICE_BELOW_FIELD), self.px(ADVICE_HEIGHT))
        self.write(scene, objection or asked.rule.advice, advice_area, ADVICE_TEXT)

        bottom = field.top - self.px(QUESTION_ABOVE_FIELD)
        if asked.picture:
            bottom = self._add_framed_picture(scene, asked.picture, bottom)
        self.write(scene, question.text, self._text_area(bottom), PAGE_TEXT, paragraphs=True)
        return scene

    def _cue_area(self, trial: TrialScreen, tallest_mm: float) -> BarArea | WordArea:
        return BarArea(self, self.px_per_mm, tallest_mm) if trial.heights else WordArea(self)

    def _text_area(self, bottom: int) -> Rect:
        top = self.px(TEXT_TOP)
        return self.band(top, bottom - top, self.px(TEXT_WIDTH))

    def _add_page_buttons(self, scene: Scene, names: Sequence[str]) -> int:
        across = _buttons_across(names)
        rows = [names[start : start + across] for start in range(0, len(names), across)]
        row_step = self.px(BOX_HEIGHT + BUTTON_ROW_GAP)
        top = self.height - self.px(LAST_BUTTONS_FROM_BOTTOM) - row_step * (len(rows) - 1)
        pitch = min(BUTTON_ROW_WIDTH // across, WIDEST_BUTTON)
        for index, row in enumerate(rows):
            self.add_buttons(scene, row, top + index * row_step, pitch=pitch)
        scene.home = (self.width // 2, top - self.px(POINTER_ABOVE_BUTTONS))
        return top - self.px(TEXT_ABOVE_BUTTONS)

    def _add_page_number(self, scene: Scene, number: int, total: int) -> None:
        area = self.band(self.height - self.px(PAGE_NUMBER_FROM_BOTTOM), self.px(PAGE_NUMBER_HEIGHT))
        self.write(scene, f"{number} / {total}", area, PAGE_NUMBER_TEXT)

    def _add_back_button(self, scene: Scene) -> None:
        width, height = map(self.px, BACK_SIZE)
        scene.back = Rect(self.px(BACK_LEFT), self.height - self.px(BACK_FROM_BOTTOM), width, height)
        self.add_frame(scene, scene.back, border=1)
        self.write(scene, self.settings.text.back, scene.back.inset(1), BACK_TEXT)

    def _add_framed_picture(self, scene: Scene, name: str, bottom: int) -> int:
        width, height = map(self.px, PICTURE_SIZE)
        frame = self.band(bottom - height, height, width)
        self.add_frame(scene, frame, self.px(HEAVY_BORDER))
        self.add_picture(scene, name, frame.inset(self.px(PICTURE_PADDING)))
        return frame.top

    def _add_example(self, scene: Scene, trial: TrialScreen, tallest_mm: float, bottom: int) -> int:
        full_size = paint(self.trial(trial, tallest_mm), self.size, self.appearance)
        size = [round(side * EXAMPLE_SCALE) for side in self.size]
        miniature = full_size.resize(size, Image.Resampling.LANCZOS).convert("RGBA")
        width, height = (side + 2 * THIN_BORDER_PX for side in size)
        frame = self.band(bottom - height, height, width)
        self.add_frame(scene, frame, THIN_BORDER_PX)
        scene.place(miniature, frame)
        return frame.top


def _buttons_across(names: Sequence[str]) -> int:
    """Choose how many buttons go in a row: fewer if their names are long, unless that would take too many rows."""
    longest = max(map(len, names))
    if longest <= SHORT_NAME:
        return 5
    if longest <= MEDIUM_NAME or len(names) > MOST_IN_TWO_COLUMNS:
        return 3
    if len(names) > MOST_IN_ONE_COLUMN:
        return 2
    return 1
