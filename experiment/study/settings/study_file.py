"""The study file, and the settings that it gives to each condition.

Settings come in layers, and a later one wins: the defaults, the design's published procedure, study.toml, and the
condition's own keys.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import Field

from ...design.schema import Design
from ...errors import InputError, unknown
from ...files import read_text, read_toml, write_whole
from ...validation import validate
from .. import older_formats
from ..names import STUDY_FILE
from ..new_folders import check_finished
from .layers import Layer, layered
from .published_procedures import DEFAULT_PROCEDURE, read_procedure, without_idle_questions
from .run_settings import TEMPLATE, Settings, defaults

STUDY_WIDE_KEYS = ("format", "seed", "target_n", "exclusion", "online", "conditions")
"""A condition cannot change these."""
_INSTRUCTIONS_BY_RESPONSE = {"none": "watch_instructions", "rating": "rating_instructions"}


@dataclass(frozen=True)
class Condition:
    """What a participant is allocated to: a design, under one of the study's named variations or under none."""

    design: Design
    name: str
    settings: Settings

    @property
    def label(self) -> str:
        return f"{self.design.name}, {self.name}" if self.name else self.design.name


class StudySettings(Settings):
    """A study file. Its fields are the settings before any procedure is applied.

    Attributes
    ----------
    target_n : how many participants are to finish, in all conditions together, if the file says
    own : what the file itself says
    where : the file's path, for messages
    """

    target_n: int | None = Field(default=None, exclude=True)
    own: dict[str, Any] = Field(default={}, exclude=True)
    where: str = Field(default=STUDY_FILE, exclude=True)

    def conditions(self, designs: Sequence[Design], only: str | None = None) -> list[Condition]:
        """List each design under each variation that applies to it, or under the one named `only`."""
        variations = self._variations(only)
        conditions = []
        for design in designs:
            for name, variation in variations.items():
                applies_to = [entry.casefold() for entry in variation.get("designs", [design.name])]
                if design.name.casefold() in applies_to:
                    conditions.append(Condition(design, name, self._settings_for(design, variation)))
        if not conditions:
            raise InputError(f"{self.where}: no condition has the design {designs[0].name}. Check their designs keys.")
        return conditions

    def _variations(self, only: str | None) -> dict[str, Layer]:
        variations: dict[str, Layer] = self.own.get("conditions") or {"": {}}
        if only is None:
            return variations
        for name, variation in variations.items():
            if name.casefold() == only.casefold():
                return {name: variation}
        raise unknown("condition", only, [name or "(this study has no [conditions])" for name in variations])

    def _settings_for(self, design: Design, variation: Layer) -> Settings:
        own = layered(self.own, {key: value for key, value in variation.items() if key != "designs"})
        procedure = own.get("procedure") or older_formats.published_procedure(design, self.format)
        procedure = procedure.lower() or DEFAULT_PROCEDURE
        base = layered(defaults(), read_procedure(procedure))
        stand_in = _INSTRUCTIONS_BY_RESPONSE.get(design.phases[0].response)
        if stand_in:  # The usual instructions would tell people to choose.
            for story in ("bars", "words"):
                base[story]["instructions"] = layered(base, own)[story][stand_in]
        content = layered(base, without_idle_questions(own, base), {"procedure": procedure})
        content.pop("conditions", None)
        content.pop("target_n", None)
        content["exclusion"].pop("participants", None)  # One person's record must not name another.
        return validate(Settings, content, self.where)


def read_settings(folder: Path) -> StudySettings:
    """Read and check the study file in a folder."""
    check_finished(folder)
    path = folder / STUDY_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a study, as it has no {STUDY_FILE}. Make one with `ibre init`.")
    own = read_toml(path)
    shared = {key: value for key, value in own.items() if key not in ("conditions", "target_n")}
    settings = _checked(shared, str(path))
    _check_variations(own.get("conditions", {}), shared, path)
    return StudySettings.model_construct(**dict(settings), target_n=_target_n(own, path), own=own, where=str(path))


def _target_n(own: Layer, path: Path) -> int | None:
    target = own.get("target_n")
    if target is not None and (type(target) is not int or target < 1):
        raise InputError(f"{path}: target_n must be a whole number of participants, such as target_n = 60.")
    return target


def default_settings() -> StudySettings:
    return read_settings(TEMPLATE.parent)


def _checked(own: Layer, where: str) -> Settings:
    for section in ("questions", "checks", "phases"):
        if isinstance(own.get(section), list):
            raise InputError(f"{where}: give each entry of {section} a named section, such as [{section}.NAME].")
    settings = validate(Settings, layered(defaults(), without_idle_questions(own, {})), where)
    read_procedure(settings.procedure.lower() or DEFAULT_PROCEDURE)  # This refuses an unknown name.
    return settings


def _check_variations(variations: Any, shared: Layer, path: Path) -> None:
    if not isinstance(variations, dict) or not all(isinstance(keys, dict) for keys in variations.values()):
        raise InputError(f"{path}: give each condition a section of its own, such as [conditions.fast].")
    distinct_names = {name.strip().casefold() for name in variations} - {""}
    if len(distinct_names) < len(variations):
        raise InputError(f"{path}: each condition needs a name that differs from the others.")
    for name, variation in variations.items():
        for key in STUDY_WIDE_KEYS:
            if key in variation:
                raise InputError(f"{path}: {key} holds for the whole study. Move it above [conditions.{name}].")
        _checked(layered(shared, variation), f"{path}, condition {name}")


def check_single_study_file(folder: Path, section: str | None = None) -> None:
    """Refuse a second study file that disagrees with study.toml, in one `section` or anywhere.

    A sync service leaves such a file, under a longer name, when two computers have edited the study. Either may
    hold the edit that was meant.
    """
    for path in sorted(folder.glob("study?*.toml")):
        other: Layer = {}
        with suppress(InputError):
            other = read_toml(path)
        if "designs" not in other:  # It is a design, a mapping or the like.
            continue
        own = read_toml(folder / STUDY_FILE)
        sections = [section] if section else sorted({*own, *other})
        for name in sections:
            if own.get(name) != other.get(name):
                raise InputError(
                    f"{path} is a second study file, and differs from {STUDY_FILE} under {name}. A sync service may "
                    f"have made it. Put what is right in {STUDY_FILE}, and move the other file out of the study."
                )


def write_excluded(study: Path, participants: Mapping[str, str]) -> None:
    """Set the IDs that a study file excludes, and leave its comments and layout alone."""
    if read_settings(study).exclusion.participants == participants:
        return
    document = tomlkit.parse(read_text(study / STUDY_FILE))
    section = document.setdefault("exclusion", tomlkit.table())
    section.setdefault("participants", tomlkit.inline_table()).update(participants)
    for participant in list(section["participants"]):
        if participant not in participants:
            del section["participants"][participant]
    write_whole(study / STUDY_FILE, tomlkit.dumps(document))
