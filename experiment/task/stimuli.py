"""What the cues of a trial look like, with one class for each kind of display."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import combinations

from PIL import ImageColor

from ..design.schema import Design
from ..design.seeds import stream
from ..errors import InputError
from ..study.runs.run import Run
from ..study.settings.run_settings import Settings
from ..study.settings.sections import SHAPE, is_picture
from .pictures import SHAPES

PlannedTrial = Mapping[str, str]
"""One line of a run's plan, as cells of text."""
LooksAndHeights = tuple[tuple[str, ...], tuple[float, ...] | None]
"""The `looks` and the `heights` of a `TrialScreen`."""

EXAMPLE_BAR_COLOURS = ("#8A8A8A", "#5C5C5C", "#B0B0B0")
EXAMPLE_BAR_SHARES = (0.5, 0.9, 0.25)
"""The heights of the example's bars, as shares of the design's tallest."""
EXAMPLE_WORDS = 2
LEAST_COLOUR_DISTANCE = 30
"""Two colours that are nearer than this in RGB, with levels from 0 to 255, cannot be told apart."""


class Stimuli(ABC):
    """What the task needs to know about a design's cues under a study's settings. Get one with `stimuli_for`."""

    def __init__(self, settings: Settings, design: Design) -> None:
        self.settings = settings
        self.design = design

    @abstractmethod
    def on_trial(self, run: Run, planned: PlannedTrial) -> LooksAndHeights:
        """Return the cues of one trial of a run, in the order in which they are shown."""

    @abstractmethod
    def example(self) -> LooksAndHeights:
        """Return cues that the participant will never meet again, so that an example teaches nothing."""

    @abstractmethod
    def hardest_to_fit(self, run: Run) -> list[tuple[str, ...]]:
        """List sets of looks such that, if each fits on the screen, so does any trial of any participant."""

    @abstractmethod
    def largest_scale(self, width: int, height: int) -> float:
        """Return the most pixels per mm at which the cues fit in an area of so many pixels."""

    @abstractmethod
    def check_distinct(self) -> None:
        """Refuse settings under which a participant could not tell the cues apart."""


class BarStimuli(Stimuli):
    """Coloured bars, which are drawn at their true size."""

    def on_trial(self, run: Run, planned: PlannedTrial) -> LooksAndHeights:
        cues = _cue_order(planned)
        colours = tuple(run.cue_looks[cue] for cue in cues)
        heights = tuple(float(planned[column]) for column in self.design.display.height_columns(cues))
        return colours, heights

    def example(self) -> LooksAndHeights:
        return EXAMPLE_BAR_COLOURS, tuple(self.design.tallest_mm * share for share in EXAMPLE_BAR_SHARES)

    def hardest_to_fit(self, run: Run) -> list[tuple[str, ...]]:
        return []  # a bar's colour does not change its size

    def largest_scale(self, width: int, height: int) -> float:
        appearance = self.settings.appearance
        width_mm = len(self.design.cues) * (appearance.bar_width_mm + appearance.bar_spacing_mm)
        return min(height / self.design.tallest_mm, width / width_mm)

    def check_distinct(self) -> None:
        background = self.settings.appearance.background
        bar_colours = self.settings.appearance.colours[: len(self.design.cues)]
        for first, second in combinations((background, *bar_colours), 2):
            if math.dist(ImageColor.getrgb(first), ImageColor.getrgb(second)) < LEAST_COLOUR_DISTANCE:
                other = "the background" if first == background else f"one of {first}"
                raise InputError(f"A bar of {second} cannot be told from {other}. Change it in appearance.colours.")


class WordStimuli(Stimuli):
    """Words or pictures, which are scaled with the screen."""

    def __init__(self, settings: Settings, design: Design) -> None:
        super().__init__(settings, design)
        self.most_cues = max(len(design.parse(item.cues)) for item in design.all_items)

    def on_trial(self, run: Run, planned: PlannedTrial) -> LooksAndHeights:
        """If the study has a mark for missing cues, it fills each trial up to the most cues, in random places."""
        words = self.settings.words
        looks = [run.cue_looks[cue] for cue in _cue_order(planned)]
        if words.missing_cue:
            rng = stream(run.seed, "missing cues", planned["trial"])
            while len(looks) < self.most_cues:
                place = int(rng.integers(len(looks) + 1))
                looks.insert(place, words.missing_cue)
        return tuple(looks or [words.no_cue]), None

    def example(self) -> LooksAndHeights:
        """The example has pictures if the trials have, and otherwise words."""
        words = self.settings.words
        used = words.cue_names[: len(self.design.cues)]
        has_pictures = any(map(is_picture, used))
        unused = tuple(name for name in words.cue_names[len(used) :] if is_picture(name) == has_pictures)
        if len(unused) >= EXAMPLE_WORDS:
            return unused[:EXAMPLE_WORDS], None
        if has_pictures and not any(map(is_picture, words.example_cues)):
            return self._unused_shapes(used)[:EXAMPLE_WORDS] or words.example_cues, None
        return words.example_cues, None

    def _unused_shapes(self, cue_names: tuple[str, ...]) -> tuple[str, ...]:
        taken = {name.lower().replace(" ", "") for name in (*cue_names, *self.settings.box_names(self.design))}
        return tuple(SHAPE + shape for shape in SHAPES if SHAPE + shape not in taken)

    def hardest_to_fit(self, run: Run) -> list[tuple[str, ...]]:
        """Each word or picture has the least room on a trial with the most cues."""
        return [(look,) * max(self.most_cues, 1) for look in run.cue_looks.values()]

    def largest_scale(self, width: int, height: int) -> float:
        return math.inf

    def check_distinct(self) -> None:
        """There is nothing to check, as the study file already refuses a name that is listed twice."""


_STIMULI = {"bars": BarStimuli, "words": WordStimuli}


def stimuli_for(settings: Settings, design: Design) -> Stimuli:
    """Return the stimuli for the design's kind of display."""
    return _STIMULI[design.display.kind](settings, design)


def _cue_order(planned: PlannedTrial) -> list[str]:
    return [cue for cue in planned["cue_order"].split("+") if cue]
