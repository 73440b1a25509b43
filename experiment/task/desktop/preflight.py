"""Lays out every screen of a condition before a run, so that none can fail once a participant has begun."""

from collections.abc import Iterator
from dataclasses import replace

from ...study.runs.plan import plan_run
from ...study.settings.study_file import Condition
from ..screens import Page, QuestionScreen, ReadyScreen, TrialScreen
from ..script import Script
from ..steps import EntryStep, PageStep, RestStep, Step, Timeline, TrialForm, TrialStep
from ..timeline import timeline_of
from ..trial_forms import phase_screens
from .layout import Layout
from .scene import Scene

TitledScenes = Iterator[tuple[str, Scene]]
AnyScreen = Page | QuestionScreen | ReadyScreen | TrialScreen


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
    timeline = timeline_of(script.run, script.design)
    cues = timeline.trials()[0]
    kinds = {(phase.response, phase.rate, script.asks_confidence(phase)): phase for phase in script.design.phases}
    screens: list[TrialScreen] = []
    for phase in kinds.values():
        with_every_box = phase_screens(script, phase, script.box_names)
        forms = [with_every_box.form(correct=name, rated=name) for name in script.box_names]
        for form in forms:
            screens += [cues.fill(screen) for _, screen in _titled_screens(form, "trial")]
        for looks in script.stimuli.hardest_to_fit(script.run):
            screens.append(replace(cues.fill(forms[0].screen), looks=looks))
    for screen in dict.fromkeys(screens):
        layout.trial(screen, tallest_mm)
        if screen.scale and screen.needs_confirming(script.settings.by_keys):
            layout.rated(screen, tallest_mm, str(screen.scale.high + 1), None, refused=True)
    for step in timeline.steps.values():
        if isinstance(step, EntryStep):
            rule = step.asked.rule
            for objection in (rule.too_long, rule.not_a_number, rule.out_of_range):
                layout.entry(step.asked, typed="", acceptable=False, objection=objection)


def sample_scenes(script: Script, layout: Layout) -> TitledScenes:
    """Lay out one of each kind of screen, with its title.

    They come in the order of the timeline, followed by those that can come at any time.
    """
    timeline = timeline_of(script.run, script.design)
    tallest_mm = script.design.tallest_mm
    titles: set[str] = set()
    for name, step in timeline.steps.items():
        for title, screen in _screens_of_step(script, timeline, name, step):
            if title not in titles:
                titles.add(title)
                yield from _scenes(layout, title, screen, tallest_mm)
    text = script.text
    yield from _scenes(layout, "after Escape", script.page(text.stop_question, text.stop, text.go_on), tallest_mm)
    if timeline.resume:
        yield from _scenes(layout, "on resuming", timeline.resume, tallest_mm)


def _screens_of_step(script: Script, timeline: Timeline, name: str, step: Step) -> Iterator[tuple[str, AnyScreen]]:
    match step:
        case PageStep():
            yield name, step.page
        case EntryStep():
            yield name, step.asked
        case RestStep():
            yield "rest", step.page
        case TrialStep():
            form = timeline.forms[step.form]
            if form.ready:
                yield "ready", form.ready
            has_cues = any(look in script.run.cue_looks.values() for look in step.looks)
            for title, screen in _titled_screens(form, "trial" if has_cues else "trial with no cue"):
                yield f"{form.phase} {title}", step.fill(screen)


def _titled_screens(form: TrialForm, title: str) -> Iterator[tuple[str, TrialScreen]]:
    """Go through all that a trial can show. What follows a right answer comes before what follows a wrong one."""
    yield (f"watched {title}" if form.asks == "nothing" else title), form.screen
    for scale in form.confidence:
        yield "confidence", scale
    first = max(form.right_box, 0)
    replies = [*form.replies[first:], *form.replies[:first]]
    if form.timeout and form.screen.limit_ms:
        replies.append(form.timeout)
    for reply in replies:
        if reply.ms:
            yield reply.kind, reply.screen


def _scenes(layout: Layout, title: str, screen: AnyScreen, tallest_mm: float) -> TitledScenes:
    match screen:
        case TrialScreen():
            if screen.fixation_ms and title.endswith("trial"):
                yield f"{title}, fixation cross", layout.fixation(screen, tallest_mm)
            yield title, layout.trial(screen, tallest_mm)
            if screen.scale and screen.scale.slider:
                high = screen.scale.high
                yield f"{title}, with a rating", layout.rated(screen, tallest_mm, str(high), high, refused=False)
        case QuestionScreen():
            yield title, layout.entry(screen, typed="", acceptable=False)
        case ReadyScreen():
            yield title, layout.ready(screen)
        case Page():
            scenes = layout.pages(screen, tallest_mm)
            for number, scene in enumerate(scenes, 1):
                yield (f"{title}, page {number}" if len(scenes) > 1 else title), scene
