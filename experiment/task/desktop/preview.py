"""Pictures every kind of screen in a study without opening a window, and estimates how long a run takes."""

import io
from dataclasses import dataclass
from pathlib import Path

from ...design.phases import Phase
from ...study.settings.study_file import Condition
from ..script import Script
from ..study_checks import open_study
from .layout import Layout
from .preflight import check_screens_fit, fitting_scale, sample_scenes, sample_script
from .scene import paint
from .widgets import NOMINAL_PX_PER_MM, REFERENCE_SIZE

# Our guesses at a participant's pace. They are not measurements.
CHOICE_S = 2.5
RATING_S = 1.5
FEEDBACK_S = 1.5
QUESTION_S = 10
REST_S = 20
WORDS_A_MINUTE = 200


@dataclass(frozen=True)
class Walkthrough:
    """The preview of one condition.

    Attributes
    ----------
    screens : the content of a PNG file for each screen, by its title
    trials, minutes : the least and the most that a run takes. They differ only if the design has a criterion.
    """

    condition: Condition
    screens: dict[str, bytes]
    trials: tuple[int, int]
    minutes: tuple[float, float]


@dataclass(frozen=True)
class Preview:
    """The preview of each of a study's conditions, on a screen of `size` pixels."""

    study: str
    size: tuple[int, int]
    walkthroughs: tuple[Walkthrough, ...]


def preview(study: str | Path, size: tuple[int, int] = REFERENCE_SIZE) -> Preview:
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
    conditions = settings.conditions(designs)
    # Bars take the same share of any screen's height, if they fit.
    px_per_mm, _ = fitting_scale(size, NOMINAL_PX_PER_MM * size[1] / REFERENCE_SIZE[1], conditions)
    walkthroughs = []
    for condition in conditions:
        layout = Layout(size, px_per_mm, condition.settings, folder)
        walkthroughs.append(_walkthrough(condition, layout))
    return Preview(folder.resolve().name, size, tuple(walkthroughs))


def _walkthrough(condition: Condition, layout: Layout) -> Walkthrough:
    script = sample_script(condition)
    check_screens_fit(script, layout)
    screens = {}
    for title, scene in sample_scenes(script, layout):
        file = io.BytesIO()
        paint(scene, layout.size, layout.appearance).save(file, "PNG")
        screens[title] = file.getvalue()
    fewest_trials, least_minutes = _length(script, meets_criteria=True)
    most_trials, most_minutes = _length(script, meets_criteria=False)
    return Walkthrough(condition, screens, (fewest_trials, most_trials), (least_minutes, most_minutes))


def _length(script: Script, meets_criteria: bool) -> tuple[int, float]:
    """Return the trials and the minutes of someone who meets each criterion as soon as possible, or never."""
    seconds = _seconds_on_pages(script)
    trials = 0
    for phase in script.design.phases:
        blocks = phase.until.blocks if meets_criteria and phase.until else phase.blocks
        trials += blocks * phase.block_size
        seconds += blocks * phase.block_size * _seconds_a_trial(script, phase)
    rest_every = script.settings.pages.rest_every
    if rest_every:
        rests = (trials - 1) // rest_every
        seconds += REST_S * rests
    return trials, seconds / 60


def _seconds_on_pages(script: Script) -> float:
    """Estimate the time for reading and for questions. A check and the example each count as a question."""
    settings = script.settings
    texts = [settings.text.consent, script.story.instructions, settings.text.debrief, settings.text.closing]
    texts += [script.opening(name).text for name in script.phases]
    words = sum(len(text.split()) for text in texts)
    questions = len(script.questions("before")) + len(script.questions("after")) + len(settings.checks)
    if settings.pages.example:
        questions += 1
    return 60 * words / WORDS_A_MINUTE + QUESTION_S * questions


def _seconds_a_trial(script: Script, phase: Phase) -> float:
    timing = script.settings.timing
    gap = timing.gap_ms / 1000
    if phase.watch:
        return gap + timing.watch_ms / 1000
    answering = CHOICE_S
    if timing.limit_ms:
        answering = min(CHOICE_S, timing.limit_ms / 1000)
    if script.is_rated(phase.name):
        answering += RATING_S
    share_with_feedback = sum(item.count for item in phase.items if item.outcome) / phase.total_count
    feedback = share_with_feedback * min(FEEDBACK_S, timing.feedback_ms / 1000)
    acknowledgement = (1 - share_with_feedback) * timing.acknowledge_ms / 1000
    return gap + (answering + (feedback + acknowledgement))
