"""Lays out every screen of a condition before a run, so that none can fail once a participant has begun."""

from collections.abc import Iterator
from dataclasses import replace

from ...study.runs.plan import plan_run
from ...study.settings.study_file import Condition
from ..screens import Page, TrialScreen
from ..script import Script
from ..stimuli import PlannedTrial
from .layout import Layout
from .scene import Scene

TitledScenes = Iterator[tuple[str, Scene]]


def sample_script(condition: Condition) -> Script:
    """Make the script of a participant who does not exist."""
    run = plan_run(condition.settings, condition.design, "preview")
    return Script(run, condition.design)


def fitting_scale(size: tuple[int, int], px_per_mm: float, conditions: list[Condition]) -> tuple[float, Condition]:
    """Return the largest scale up to `px_per_mm` at which all bars fit, and the condition with the least to spare."""

    def largest_scale(condition: Condition) -> float:
        return Layout(size, px_per_mm, condition.settings).largest_scale(condition.design)

    tightest = min(conditions, key=largest_scale)
    return min(px_per_mm, largest_scale(tightest)), tightest


def check_screens_fit(script: Script, layout: Layout) -> None:
    """Lay out each kind of screen, and each word and picture in every place that it could take for anyone.

    This raises an `InputError` for a text that does not fit, and for a letter that no font has.
    """
    for _ in sample_scenes(script, layout):
        pass
    tallest_mm = script.design.tallest_mm
    trial = script.trial(script.run.plan()[0], 1)
    trial = replace(trial, boxes=script.box_names, keys=tuple(script.key_of.values()))
    for looks in script.stimuli.hardest_to_fit(script.run):
        layout.trial(replace(trial, looks=looks), tallest_mm)
    for correct in script.box_names:
        for box in (None, *range(len(script.box_names))):
            layout.trial(script.feedback(trial, box, correct).screen, tallest_mm)


def sample_scenes(script: Script, layout: Layout) -> TitledScenes:
    """Lay out one of each kind of screen, with its title.

    They come in the order in which a participant meets them, followed by those that can come at any time or never.
    """
    settings = script.settings
    text = script.text
    tallest_mm = script.design.tallest_mm

    def pages(title: str, page: Page) -> TitledScenes:
        return _page_scenes(layout, title, page, tallest_mm)

    yield from pages("consent", script.consent())
    yield from _question_scenes(script, layout, "before")
    yield from pages("instructions", script.page(script.story.instructions))
    if settings.pages.example:
        yield from pages("example", script.example())
    for name, check in zip(settings.checks, script.checks(), strict=True):
        yield from pages(f"check {name}", check)
    if settings.checks:
        yield from pages("after a failed check", script.page(text.read_again))
    for phase_name in script.phases:
        yield from pages(f"{phase_name} instructions", script.opening(phase_name))
        for title, screen in _sample_trial_screens(script, phase_name).items():
            yield f"{phase_name} {title}", layout.trial(screen, tallest_mm)
    yield from _question_scenes(script, layout, "after")
    yield from pages("debrief", script.page(text.debrief))
    yield from pages("closing", script.closing())

    if settings.pages.rest_every:
        yield from pages("rest", script.page(text.rest))
    if text.consent.strip():
        yield from pages("after declining", script.declined())
    yield from pages("after Escape", script.page(text.stop_question, text.stop, text.go_on))
    yield from pages("on resuming", script.page(text.resume))


def _page_scenes(layout: Layout, title: str, page: Page, tallest_mm: float = 0) -> TitledScenes:
    if not page.has_text and not page.example:
        return
    scenes = layout.pages(page, tallest_mm)
    if len(scenes) == 1:
        yield title, scenes[0]
        return
    for number, scene in enumerate(scenes, 1):
        yield f"{title}, page {number}", scene


def _question_scenes(script: Script, layout: Layout, when: str) -> TitledScenes:
    for asked in script.questions(when):
        title = f"question {asked.name}"
        if asked.question.answers:
            yield from _page_scenes(layout, title, script.multiple_choice(asked))
        else:
            yield title, layout.entry(asked, typed="", acceptable=False)


def _sample_trial_screens(script: Script, phase_name: str) -> dict[str, TrialScreen]:
    """Find the first of each kind of trial screen in a phase, by its title."""
    screens: dict[str, TrialScreen] = {}
    for planned in script.run.plan():
        if planned["phase"] == phase_name:
            for title, screen in _possible_screens(script, planned):
                screens.setdefault(title, screen)
    return screens


def _possible_screens(script: Script, planned: PlannedTrial) -> Iterator[tuple[str, TrialScreen]]:
    """Go through one trial's screens, with what follows a right answer, a wrong one and a missed time limit."""
    trial = script.trial(planned, 1)
    correct = script.correct_box(planned)
    title = "trial" if planned["cue_order"] else "trial with no cue"
    if script.phases[planned["phase"]].watch:
        yield f"watched {title}", script.watched(trial, correct)
        return
    yield title, trial
    if script.is_rated(planned["phase"]):
        yield "confidence", script.confidence_scale(trial)

    right_box = trial.boxes.index(correct) if correct else 0
    wrong_box = (right_box + 1) % len(trial.boxes)
    answers: list[int | None] = [right_box, wrong_box]
    if script.settings.timing.limit_ms:
        answers.append(None)
    for box in answers:
        feedback = script.feedback(trial, box, correct)
        if feedback.ms:
            yield feedback.kind, feedback.screen
