"""Checks a study's settings before anyone is run.

These checks are not in the settings' schema, because a stored record may hold such settings and must still open.
"""

from pathlib import Path

import numpy as np
from PIL import ImageColor

from ..design.schema import Design
from ..design.structure import structure_of
from ..errors import InputError, unknown
from ..study.opening import people_who_began, read_study
from ..study.runs.picture_files import check_pictures_unchanged, picture_digests
from ..study.settings.layers import layered
from ..study.settings.run_settings import check_names
from ..study.settings.sections import Appearance, Timing, is_picture
from ..study.settings.study_file import Condition, StudySettings
from .markers import check_marker_file
from .pictures import picture
from .stimuli import stimuli_for
from .unfilled_text import check_placeholders

FRAME_MS = 17
SHORTEST_TO_SEE_MS = 100
LEAST_CONTRAST = 3
"""The least contrast ratio that the Web Content Accessibility Guidelines (WCAG) allow for large text."""
CHECKED_PICTURE_PX = 100
"""The size at which a picture is made to see whether it can be read. Any size would do."""


def open_study(folder: Path) -> tuple[StudySettings, list[Design]]:
    """Read a study's settings and designs, and refuse any that cannot be what the researcher meant."""
    study, designs = read_study(folder)
    _check_design_names(study, designs)
    conditions = study.conditions(designs)
    _check_phase_names(conditions)
    _check_outcome_labels(study, designs)
    for condition in conditions:
        structure_of(condition.design)  # checks its item types and comparisons
        check_names(condition.settings, condition.design)
        _check_shuffling_is_stated(study, condition, folder)
        _check_timing(condition.settings.timing)
        _check_pictures(condition, folder)
        _check_contrast(condition.settings.appearance)
        stimuli_for(condition.settings, condition.design).check_distinct()
        check_placeholders(condition)
        if condition.settings.lab.markers:
            check_marker_file(folder, condition.settings.lab.markers)
    _check_pictures_as_seen(conditions, folder)
    return study, designs


def _check_design_names(study: StudySettings, designs: list[Design]) -> None:
    known = [design.name for design in designs]
    for keys in study.own.get("conditions", {}).values():
        for name in keys.get("designs", ()):
            _check_known("design under [conditions]", name, known)


def _check_phase_names(conditions: list[Condition]) -> None:
    """Instructions for a phase that no design has would never be shown."""
    names = [phase.name for condition in conditions for phase in condition.design.phases]
    known = list(dict.fromkeys(names))
    for condition in conditions:
        for name in condition.settings.phases:
            _check_known("phase in study.toml", name, known)


def _check_outcome_labels(study: StudySettings, designs: list[Design]) -> None:
    """A name under a misspelt label would never be shown, and a procedure's name might be shown in its place."""
    known = list(dict.fromkeys(outcome for design in designs for outcome in design.outcomes))
    for keys in (study.own, *study.own.get("conditions", {}).values()):
        for section in sorted({design.display.kind for design in designs}):
            names = keys.get(section, {}).get("outcome_names")
            if isinstance(names, dict):
                if keys[section].get("shuffle_outcomes"):
                    raise InputError(
                        f"{study.where}: names that are given by label are never shuffled. Remove "
                        f"{section}.shuffle_outcomes, or give {section}.outcome_names as a list."
                    )
                for label in names:
                    _check_known(f"outcome in {section}.outcome_names", label, known)


def _check_known(kind: str, name: str, known: list[str]) -> None:
    if name.casefold() not in map(str.casefold, known):
        raise unknown(kind, name, known)


def _check_shuffling_is_stated(study: StudySettings, condition: Condition, folder: Path) -> None:
    """Refuse a list of outcome names that could be meant in order or at random.

    A study whose participants have had its names shuffled goes on in that way.
    """
    design = condition.design
    section = design.display.kind
    variation = study.own.get("conditions", {}).get(condition.name, {})
    own = layered(study.own, variation).get(section, {})
    names = own.get("outcome_names")
    if not names or isinstance(names, dict) or "shuffle_outcomes" in own:
        return
    stories = [record.session.settings.story(design) for record in people_who_began(folder)]
    if not stories or not all(story.is_shuffled for story in stories):
        raise InputError(
            f"{study.where}: say whether {section}.outcome_names is shuffled. Under it, write shuffle_outcomes = true "
            "to give the names to the outcomes at random for each person, or shuffle_outcomes = false to give them "
            f"to {', '.join(design.outcomes)} in that order."
        )


def _check_timing(timing: Timing) -> None:
    """Refuse a time that is so short that it was probably given in seconds. Only `watch_ms` cannot be turned off."""
    for key, ms in timing:
        shortest = SHORTEST_TO_SEE_MS if key in ("limit_ms", "watch_ms") else FRAME_MS
        turned_off = ms == 0 and key != "watch_ms"
        if ms < shortest and not turned_off:
            message = f"timing.{key} = {ms:g} is too short, as times are in milliseconds."
            if ms:
                message += f" For {ms:g} seconds, write {key} = {1000 * ms:g}."
            raise InputError(message)


def _check_pictures(condition: Condition, folder: Path) -> None:
    settings = condition.settings
    design = condition.design
    cue_looks = settings.cue_looks(design)[: len(design.cues)]
    for name in (*cue_looks, *settings.box_names(design)):
        if is_picture(name):
            picture(name, folder, settings.appearance.ink, CHECKED_PICTURE_PX, CHECKED_PICTURE_PX)


def _check_pictures_as_seen(conditions: list[Condition], folder: Path) -> None:
    """Refuse a picture file that has been replaced since someone took part."""
    in_use = {name for given in conditions for name in picture_digests(given.settings, given.design, folder)}
    if not in_use:
        return
    seen = {pair for record in people_who_began(folder) for pair in record.session.pictures.items()}
    way_out = "To change the study on purpose, give the new file a new name, here and in study.toml."
    for name, digest in sorted(seen):
        if name in in_use:
            check_pictures_unchanged({name: digest}, folder, "earlier participants", way_out)


def _check_contrast(appearance: Appearance) -> None:
    for key in ("background", "box", "chosen_box"):
        colour = getattr(appearance, key)
        if _contrast_ratio(appearance.ink, colour) < LEAST_CONTRAST:
            raise InputError(
                f"Text in appearance.ink ({appearance.ink}) cannot be read on appearance.{key} ({colour}). "
                "Make one of them dark and the other light."
            )


def _contrast_ratio(first: str, second: str) -> float:
    """Compute WCAG's contrast ratio, which runs from 1 for equal colours to 21 for black on white."""
    darker, lighter = sorted([_relative_luminance(first), _relative_luminance(second)])
    return (lighter + 0.05) / (darker + 0.05)


def _relative_luminance(colour: str) -> float:
    """Compute the luminance of an sRGB colour. The formula and its constants are WCAG's."""
    levels = np.array(ImageColor.getrgb(colour)) / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return float(linear @ (0.2126, 0.7152, 0.0722))
