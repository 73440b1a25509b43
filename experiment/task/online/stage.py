"""The stage: the imaginary screen on which a bundle's trials are laid out. The player scales it to the real one."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...design.schema import any_has_bars
from ...study.settings.study_file import Condition
from ..desktop.layout import Layout
from ..desktop.widgets import REFERENCE_SIZE

ZOOM = 2
"""The stage has this many pixels for each of the reference screen's, so that text stays sharp on most screens."""
WIDTH = ZOOM * REFERENCE_SIZE[0]
LEAST_HEIGHT = ZOOM * REFERENCE_SIZE[1]
LEAST_WIDTH_MM = 250
"""With bars, the stage is drawn this wide, which fits a laptop of 11.6 inches."""
NARROWEST_CSS_PX = 850
"""Without bars, the stage fits the window. In a narrower one than this, its smallest text could not be read."""
_TALLER_THAN_ANY_BAR = 10**6


@dataclass(frozen=True)
class StageSize:
    """A stage's size in its own pixels. If it `has_bars`, it is drawn so that `px_per_mm` of them are a millimetre."""

    width: int
    height: int
    px_per_mm: float
    has_bars: bool

    def layout(self, condition: Condition, folder: Path = Path()) -> Layout:
        """Make the layout of one condition's screens on this stage."""
        return Layout((self.width, self.height), self.px_per_mm, condition.settings, folder)

    def smallest_screen(self) -> str:
        """Describe the smallest screen that a participant can have."""
        if self.has_bars:
            return f"{math.ceil(self.width / self.px_per_mm)} x {math.ceil(self.height / self.px_per_mm)} mm"
        return f"{NARROWEST_CSS_PX} x {math.ceil(NARROWEST_CSS_PX * self.height / self.width)} pixels"


def stage_for(conditions: Sequence[Condition]) -> StageSize:
    """Find the smallest stage that holds every condition's cues at their true size.

    Everyone gets this one stage. Otherwise people with small screens could be in only some of the conditions.
    """
    has_bars = any_has_bars([condition.design for condition in conditions])

    def largest_scale(height: int) -> float:
        stage = StageSize(WIDTH, height, 1, has_bars)
        return min(stage.layout(condition).largest_scale(condition.design) for condition in conditions)

    px_per_mm = min(WIDTH / LEAST_WIDTH_MM, largest_scale(_TALLER_THAN_ANY_BAR))
    heights = range(LEAST_HEIGHT, _TALLER_THAN_ANY_BAR + 1, ZOOM)
    height = heights[bisect_left(heights, px_per_mm, key=largest_scale)]
    return StageSize(WIDTH, height, px_per_mm, has_bars)
