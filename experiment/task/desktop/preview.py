"""Every kind of screen in a study as a picture, made without a window, and how long a run should take."""

import io
from dataclasses import dataclass
from pathlib import Path

from ...study.settings.study_file import Condition
from ..script import Script
from .launch import PILOT_PX_PER_MM, open_study
from .layout import Layout
from .preflight import fitted, rehearse, sample_script, tour
from .scene import paint

CHOICE_S, RATING_S, FEEDBACK_S, QUESTION_S, REST_S, WORDS_A_MINUTE = 2.5, 1.5, 1.5, 10, 20, 200
"""Our guesses at a person's pace."""


@dataclass(frozen=True)
class Walkthrough:
    """One condition's screens as PNG files by title. The pairs are the least and the most that a criterion allows."""

    condition: Condition
    screens: dict[str, bytes]
    trials: tuple[int, int]
    minutes: tuple[float, float]


@dataclass(frozen=True)
class Preview:
    study: str
    size: tuple[int, int]
    walkthroughs: tuple[Walkthrough, ...]


def preview(study: str | Path, size: tuple[int, int] = (1366, 768)) -> Preview:
    """Picture a study's screens, after the same checks as a run.

    Parameters
    ----------
    study : the study folder
    size : the screen's width and height in pixels

    Returns
    -------
    A result for `write_report`.
    """
    folder = Path(study)
    settings, designs = open_study(folder)
    conditions, walkthroughs = settings.conditions(designs), []
    scale, _ = fitted(size, PILOT_PX_PER_MM * size[1] / 768, conditions)
    for condition in conditions:
        script, layout, screens = sample_script(condition), Layout(size, scale, condition.settings, folder), {}
        rehearse(script, layout)
        for title, scene in tour(script, layout):
            paint(scene, size, layout.look).save(file := io.BytesIO(), "PNG")
            screens[title] = file.getvalue()
        trials, seconds = zip(*(_length(script, quickest) for quickest in (True, False)), strict=True)
        walkthroughs.append(Walkthrough(condition, screens, (trials[0], trials[1]), (seconds[0] / 60, seconds[1] / 60)))
    return Preview(folder.resolve().name, size, tuple(walkthroughs))


def _length(script: Script, quickest: bool) -> tuple[int, float]:
    """Trials and seconds for someone who meets each criterion at once, or never."""
    settings, timing, trials = script.settings, script.settings.timing, 0
    pages = [settings.text.consent, script.story.instructions, settings.text.debrief, settings.text.closing]
    pages += [script.opening(name).text for name in script.phases]
    asked = len(script.questions("before")) + len(script.questions("after")) + len(settings.checks)
    seconds = 60 * sum(len(page.split()) for page in pages) / WORDS_A_MINUTE
    seconds += QUESTION_S * (asked + settings.pages.example)
    for phase in script.design.phases:
        count = phase.block_size * (phase.until.blocks if quickest and phase.until else phase.blocks)
        taught = sum(item.count for item in phase.items if item.outcome) / sum(item.count for item in phase.items)
        choice = min(CHOICE_S, timing.limit_ms / 1000 or CHOICE_S) + RATING_S * script.is_rated(phase.name)
        reply = taught * min(FEEDBACK_S, timing.feedback_ms / 1000) + (1 - taught) * timing.acknowledge_ms / 1000
        seconds += count * (timing.gap_ms / 1000 + (timing.watch_ms / 1000 if phase.watch else choice + reply))
        trials += count
    rests = (trials - 1) // settings.pages.rest_every if settings.pages.rest_every else 0
    return trials, seconds + REST_S * rests
