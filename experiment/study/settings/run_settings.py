"""All the settings of one run, as its record keeps them."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import model_validator

from ...design.schema import Design
from ...errors import InputError
from ...files import read_toml
from ...trials.exclusion import ExclusionRule
from ...validation import Strict
from .. import older_formats
from ..names import STUDY_FILE
from .layers import Layer, layered
from .online_section import OnlineSettings
from .sections import (
    Answering,
    Appearance,
    ColourVision,
    ComprehensionCheck,
    DeviceWording,
    LabSection,
    Names,
    Pages,
    PhasePage,
    Question,
    Story,
    Timing,
    Wording,
    WordStory,
)

TEMPLATE = Path(__file__).with_name(STUDY_FILE)
"""The study file that a new study starts with."""
HOME_ROW = "ASDFGHJKL"
KEYS_BY_EASE = "FJGHDKSLA"
"""The keys that answer by default. A design with two outcomes takes the first two, and so on."""


@cache
def defaults() -> Layer:
    content = layered(read_toml(TEMPLATE.with_name("defaults.toml")), read_toml(TEMPLATE))
    del content["designs"]  # Otherwise an emptied study file would quietly run other conditions.
    return content


class Settings(Strict):
    """Every setting, with nothing left to a default. defaults.toml says what each key means."""

    format: int
    designs: Names
    seed: int
    procedure: str = ""
    timing: Timing
    answering: Answering
    pages: Pages
    lab: LabSection
    appearance: Appearance
    bars: Story
    words: WordStory
    mouse: DeviceWording
    keyboard: DeviceWording
    text: Wording
    colour_vision: ColourVision
    phases: dict[str, PhasePage] = {}
    questions: dict[str, Question] = {}
    checks: dict[str, ComprehensionCheck] = {}
    online: OnlineSettings = OnlineSettings()
    exclusion: ExclusionRule

    def __hash__(self) -> int:
        return hash((self.seed, self.timing, self.answering))

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, content: Any) -> Any:
        return older_formats.complete_settings(content, defaults())

    @property
    def by_keys(self) -> bool:
        return self.answering.by == "keys"

    @property
    def device(self) -> DeviceWording:
        return self.keyboard if self.by_keys else self.mouse

    def story(self, design: Design) -> Story:
        """Give the section that is named after the design's kind of display."""
        return getattr(self, design.display.kind)

    def cue_looks(self, design: Design) -> tuple[str, ...]:
        """List the colours, words or pictures that a design's cues can take."""
        section, key = self.story(design).cue_looks_key
        return getattr(getattr(self, section), key)

    def answer_keys(self, design: Design) -> tuple[str, ...]:
        """List the keys of the response boxes, from left to right."""
        count = len(design.outcomes)
        if self.answering.keys:
            return self.answering.keys[:count]
        return tuple(sorted(KEYS_BY_EASE[:count], key=HOME_ROW.index))

    def box_names(self, design: Design) -> tuple[str, ...]:
        """List the names in the response boxes, from left to right.

        Names keep their places and keys. So giving the names to the outcomes at random also shuffles those. Names
        that are not shuffled stand in the order of the design's outcomes.
        """
        names = self.story(design).outcome_names
        if isinstance(names, dict):
            return _names_by_label(names, design)
        return names[: len(design.outcomes)] or self.answer_keys(design)


def _names_by_label(names: dict[str, str], design: Design) -> tuple[str, ...]:
    key = f"{design.display.kind}.outcome_names"
    by_label = {label.casefold(): name for label, name in names.items()}
    boxes: dict[str, str] = {}
    for outcome in design.outcomes:
        name = by_label.get(outcome.casefold(), "")
        if not name.strip():
            labels = ", ".join(design.outcomes)
            raise InputError(f"{key} has no name for {outcome}. {design.name} needs one for each of: {labels}.")
        if name.strip().casefold() in boxes:
            raise InputError(f"{key} gives the name {name!r} to two outcomes of {design.name}. Change one.")
        boxes[name.strip().casefold()] = name
    return tuple(boxes.values())


def check_names(settings: Settings, design: Design) -> None:
    """Refuse a design that needs more colours, names or keys than the settings give."""

    def require(key: str, given: tuple[str, ...], needed: int) -> None:
        if len(given) < needed:
            raise InputError(f"{design.name} needs {needed} entries in {key}. List them in {STUDY_FILE}.")

    require(".".join(settings.story(design).cue_looks_key), settings.cue_looks(design), len(design.cues))
    if settings.by_keys:
        require("answering.keys", settings.answer_keys(design), len(design.outcomes))
    require(f"{design.display.kind}.outcome_names", settings.box_names(design), len(design.outcomes))
