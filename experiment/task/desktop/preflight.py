"""Every screen of a condition, laid out before a run, so that nothing can fail once a person has begun."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import ImageColor

from ...errors import InputError, unknown
from ...study.runs.plan import plan_run
from ...study.settings.sections import is_picture
from ...study.settings.study_file import Condition, check_names
from ..script import Page, Script
from .layout import Layout
from .pictures import picture
from .scene import Scene

FRAME_MS = 17
SHORTEST_TO_SEE_MS = 100
LEAST_CONTRAST = 3
"""The least that the Web Content Accessibility Guidelines allow for large text."""
LEAST_COLOUR_DISTANCE = 30


def check_settings(condition: Condition, folder: Path) -> None:
    """Refuse what cannot be meant. A record may hold such settings, so the schema must not."""
    settings, design = condition.settings, condition.design
    check_names(settings, design)
    for key, ms in settings.timing:
        least = SHORTEST_TO_SEE_MS if key in ("limit_ms", "watch_ms") else FRAME_MS
        if 0 < ms < least or (key == "watch_ms" and not ms):
            seconds = f" For {ms:g} seconds, write {key} = {1000 * ms:g}." if ms else ""
            raise InputError(f"timing.{key} = {ms:g} is too short, as times are in milliseconds.{seconds}")
    look = settings.appearance
    for name in filter(is_picture, (*settings.cue_looks(design)[: len(design.cues)], *settings.box_names(design))):
        picture(name, folder, look.ink, 100, 100)
    for key in ("background", "box", "chosen_box"):
        if _contrast(look.ink, getattr(look, key)) < LEAST_CONTRAST:
            raise InputError(
                f"Text in appearance.ink ({look.ink}) cannot be read on appearance.{key} ({getattr(look, key)}). "
                "Make one of them dark and the other light."
            )
    for pair in combinations(
        (look.background, *look.colours[: len(design.cues)]) if design.display.has_heights else (), 2
    ):
        if math.dist(*map(ImageColor.getrgb, pair)) < LEAST_COLOUR_DISTANCE:
            first = "the background" if pair[0] == look.background else f"one of {pair[0]}"
            raise InputError(f"A bar of {pair[1]} cannot be told from {first}. Change it in appearance.colours.")


def check_phase_names(conditions: list[Condition]) -> None:
    """Instructions for a phase that no design has would never be shown."""
    names = list(dict.fromkeys(phase.name for each in conditions for phase in each.design.phases))
    for name in (name for each in conditions for name in each.settings.phases):
        if name.casefold() not in map(str.casefold, names):
            raise unknown("phase in study.toml", name, names)


def _contrast(*colours: str) -> float:
    levels = np.array([ImageColor.getrgb(colour) for colour in colours]) / 255
    light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ (0.2126, 0.7152, 0.0722)
    return (light.max() + 0.05) / (light.min() + 0.05)


def sample_script(condition: Condition) -> Script:
    """The script of a person who does not exist."""
    return Script(plan_run(condition.settings, condition.design, "preview"), condition.design)


def tour(script: Script, layout: Layout) -> Iterator[tuple[str, Scene]]:
    """One of each kind of screen, with its title, in the order in which a person meets them."""
    settings, text, page, tallest = script.settings, script.text, script.page, script.design.tallest_mm

    def pages(title: str, shown: Page) -> Iterator[tuple[str, Scene]]:
        scenes = layout.pages(shown, tallest) if shown.text.strip() or shown.example else []
        for number, scene in enumerate(scenes, 1):
            yield (f"{title}, page {number}" if len(scenes) > 1 else title), scene

    def questions(when: str) -> Iterator[tuple[str, Scene]]:
        for ask in script.questions(when):
            if ask.question.answers:
                yield from pages(f"question {ask.name}", script.choice(ask))
            else:
                yield f"question {ask.name}", layout.entry(ask, "", False)

    yield from pages("consent", page(text.consent, text.agree, text.decline))
    yield from questions("before")
    yield from pages("instructions", page(script.story.instructions))
    if settings.pages.example:
        yield from pages("example", script.example())
    for name, check in zip(settings.checks, script.checks(), strict=True):
        yield from pages(f"check {name}", check)
    if settings.checks:
        yield from pages("after a failed check", page(text.read_again))
    for name in script.phases:
        yield from pages(f"{name} instructions", script.opening(name))
        for title, shown in script.displays(name).items():
            yield f"{name} {title}", layout.trial(shown, tallest)
    yield from questions("after")
    yield from pages("debrief", page(text.debrief))
    yield from pages("closing", page(text.closing, text.finish))
    if settings.pages.rest_every:
        yield from pages("rest", page(text.rest))
    if text.consent.strip():
        yield from pages("after declining", script.declined())
    yield from pages("after Escape", page(text.stop_question, text.stop, text.go_on))
    yield from pages("on resuming", page(text.resume))


def rehearse(script: Script, layout: Layout) -> None:
    """Lay out the tour, and every word and picture in each place that it could take for anyone."""
    for _ in tour(script, layout):
        pass
    design, names = script.design, script.names
    trial = replace(script.trial(script.run.plan()[0], 1), boxes=names, keys=tuple(script.key_of.values()))
    for look in () if design.display.has_heights else script.run.cue_looks.values():
        layout.trial(replace(trial, looks=(look,) * max(script.most_cues, 1)), 0)
    for correct in names:
        for box in (None, *range(len(names))):
            layout.trial(script.reply(trial, box, correct)[1], design.tallest_mm)


def fitted(size: tuple[int, int], px_per_mm: float, conditions: list[Condition]) -> tuple[float, Condition]:
    """The largest scale up to `px_per_mm` at which all bars fit, and the condition that is tightest."""
    scales = [Layout(size, px_per_mm, each.settings).largest_scale(each.design) for each in conditions]
    return min(px_per_mm, *scales), conditions[int(np.argmin(scales))]
