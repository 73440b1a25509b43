"""A study's settings, in layers: the defaults, a design's procedure, study.toml, and a condition's own keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from ...design.schema import Design
from ...errors import InputError, unknown
from ...files import Strict, read_toml, validate
from ...trials.exclusion import ExclusionRule
from .sections import (
    Answering,
    Appearance,
    Check,
    ColourVision,
    Device,
    Names,
    Pages,
    PhasePage,
    Question,
    Story,
    Text,
    Timing,
    WordStory,
)

STUDY_FILE = "study.toml"
TEMPLATE = Path(__file__).with_name(STUDY_FILE)
PROCEDURES = Path(__file__).with_name("procedures")
DEFAULT_PROCEDURE = "kalish2001"
UNACKNOWLEDGED = {"timing": {"acknowledge_ms": 0}}
"""Where format 1 differs from today's defaults."""
_STUDY_WIDE = ("format", "seed", "exclusion", "conditions")
_HOME_ROW, _INNERMOST_FIRST = "ASDFGHJKL", "FJGHDKSLA"

Layer = Mapping[str, Any]


class Settings(Strict):
    """All the settings of one run, as its record keeps them."""

    format: int
    designs: Names
    seed: int
    procedure: str = ""
    timing: Timing
    answering: Answering
    pages: Pages
    appearance: Appearance
    bars: Story
    words: WordStory
    mouse: Device
    keyboard: Device
    text: Text
    colour_vision: ColourVision
    phases: dict[str, PhasePage] = {}
    questions: dict[str, Question] = {}
    checks: dict[str, Check] = {}
    exclusion: ExclusionRule

    def __hash__(self) -> int:
        return hash((self.seed, self.timing, self.answering))

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, content: Any) -> Any:
        """A format 1 record lacks the later keys."""
        stored_by_format_1 = isinstance(content, dict) and "answering" not in content
        return layered(_defaults(), UNACKNOWLEDGED, content) if stored_by_format_1 else content

    @property
    def by_keys(self) -> bool:
        return self.answering.by == "keys"

    @property
    def device(self) -> Device:
        return self.keyboard if self.by_keys else self.mouse

    def story(self, design: Design) -> Story:
        return self.bars if design.display.has_heights else self.words

    def cue_looks(self, design: Design) -> tuple[str, ...]:
        """The colours, words or pictures that a design's cues can take."""
        return self.appearance.colours if design.display.has_heights else self.words.cue_names

    def answer_keys(self, design: Design) -> tuple[str, ...]:
        """The keys of the boxes, from left to right."""
        count = len(design.outcomes)
        return self.answering.keys[:count] or tuple(sorted(_INNERMOST_FIRST[:count], key=_HOME_ROW.index))

    def box_names(self, design: Design) -> tuple[str, ...]:
        """Names keep their places and keys, so an outcome's place and key are as random as its name."""
        return self.story(design).outcome_names[: len(design.outcomes)] or self.answer_keys(design)


@dataclass(frozen=True)
class Condition:
    """What a person is allocated to: a design, under one of the study's named variations or none."""

    design: Design
    name: str
    settings: Settings

    @property
    def label(self) -> str:
        return f"{self.design.name}, {self.name}" if self.name else self.design.name


class StudySettings(Settings):
    """A study file. Its fields are the settings before any procedure, and `own` is what the file itself says."""

    own: dict[str, Any] = Field(default={}, exclude=True)
    where: str = Field(default=STUDY_FILE, exclude=True)

    def conditions(self, designs: Sequence[Design], only: str | None = None) -> list[Condition]:
        """Each design under each variation that applies to it, or under the one named `only`."""
        variations: dict[str, Layer] = self.own.get("conditions") or {"": {}}
        names = [name for name in variations if only is None or name.casefold() == only.casefold()]
        if not names:
            raise unknown("condition", str(only), [name or "(this study has no [conditions])" for name in variations])
        found = [
            Condition(design, name, self._settle(design, variations[name]))
            for design in designs
            for name in names
            if design.name.casefold() in map(str.casefold, variations[name].get("designs", [design.name]))
        ]
        if not found:
            raise InputError(f"{self.where}: no condition has the design {designs[0].name}. Check their designs keys.")
        return found

    def _settle(self, design: Design, variation: Layer) -> Settings:
        own = layered(self.own, {key: value for key, value in variation.items() if key != "designs"})
        # A format 1 file was written before designs had procedures, and may be half way through its people.
        name = (own.get("procedure") or (design.procedure if self.format > 1 else "")).lower() or DEFAULT_PROCEDURE
        base = layered(_defaults(), read_procedure(name))
        if design.phases[0].watch:
            for kind in ("bars", "words"):
                base[kind] = base[kind] | {"instructions": layered(base, own)[kind]["watch_instructions"]}
        content = layered(base, _without_amendments(own, base), {"procedure": name})
        content.pop("conditions", None)
        content["exclusion"].pop("participants", None)  # one person's record must not name another
        return validate(Settings, content, self.where)


def layered(*layers: Layer) -> dict[str, Any]:
    """Later layers win, key by key."""

    def over(under: dict[str, Any], layer: Layer) -> dict[str, Any]:
        for key, value in layer.items():
            below = under.get(key)
            under[key] = over(below if isinstance(below, dict) else {}, value) if isinstance(value, dict) else value
        return under

    return reduce(over, layers, {})


@cache
def _defaults() -> Layer:
    content = layered(read_toml(TEMPLATE.with_name("defaults.toml")), read_toml(TEMPLATE))
    del content["designs"]  # or an emptied file would quietly run other conditions
    return content


def procedure_names() -> list[str]:
    return [DEFAULT_PROCEDURE, *sorted(path.stem for path in PROCEDURES.glob("*.toml"))]


@cache
def read_procedure(name: str) -> Layer:
    """A built-in procedure's keys, over those of the one that it `extends`."""
    if name not in procedure_names():
        raise unknown("procedure", name, procedure_names())
    if name == DEFAULT_PROCEDURE:
        return {}
    content = read_toml(PROCEDURES / f"{name}.toml")
    return layered(read_procedure(content.pop("extends", DEFAULT_PROCEDURE)), content)


def read_settings(folder: Path) -> StudySettings:
    path = folder / STUDY_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a study, as it has no {STUDY_FILE}. Make one with `ibre init`.")
    own = read_toml(path)
    variations = own.get("conditions", {})
    shared = {key: value for key, value in own.items() if key != "conditions"}
    settings = _checked(shared, str(path))
    if not isinstance(variations, dict) or not all(isinstance(each, dict) for each in variations.values()):
        raise InputError(f"{path}: give each condition a section of its own, such as [conditions.fast].")
    if len({name.strip().casefold() for name in variations} - {""}) < len(variations):
        raise InputError(f"{path}: each condition needs a name that differs from the others.")
    for name, variation in variations.items():
        if fixed := [key for key in _STUDY_WIDE if key in variation]:
            raise InputError(f"{path}: {fixed[0]} holds for the whole study. Move it above [conditions.{name}].")
        _checked(layered(shared, variation), f"{path}, condition {name}")
    return StudySettings.model_construct(**dict(settings), own=own, where=str(path))


def _checked(own: Layer, where: str) -> Settings:
    for section in ("questions", "checks", "phases"):
        if isinstance(own.get(section), list):
            raise InputError(f"{where}: give each entry of {section} a named section, such as [{section}.NAME].")
    settings = validate(Settings, layered(_defaults(), _without_amendments(own)), where)
    read_procedure(settings.procedure.lower() or DEFAULT_PROCEDURE)
    return settings


def _without_amendments(own: Layer, procedure: Layer | None = None) -> Layer:
    """Without the keys that only change a built-in question, unless this `procedure` asks it."""
    if not isinstance(asked := own.get("questions"), dict):
        return own
    built_in = {name for each in procedure_names() for name in read_procedure(each).get("questions", {})}
    idle = built_in - set((procedure or {}).get("questions", {}))
    amending = [name for name in idle if isinstance(asked.get(name), dict) and "text" not in asked[name]]
    return {**own, "questions": {name: each for name, each in asked.items() if name not in amending}}


def default_settings() -> StudySettings:
    return read_settings(TEMPLATE.parent)


def check_names(settings: Settings, design: Design) -> None:
    """Refuse a design that needs more colours, names or keys than the settings give."""
    section = "bars" if design.display.has_heights else "words"
    for key, have, need in (
        (
            "appearance.colours" if design.display.has_heights else "words.cue_names",
            settings.cue_looks(design),
            design.cues,
        ),
        ("answering.keys", settings.answer_keys(design), design.outcomes if settings.by_keys else ()),
        (f"{section}.outcome_names", settings.box_names(design), design.outcomes),
    ):
        if len(have) < len(need):
            raise InputError(f"{design.name} needs {len(need)} entries in {key}. List them in {STUDY_FILE}.")
