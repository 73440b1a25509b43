"""Describes what happens in the window as marker events, in the design's own labels."""

from collections.abc import Callable, Iterator

from ...design.schema import Design
from ...study.runs.run import Run
from ..markers import MarkerEvent, Markers
from ..screens import TrialScreen
from ..steps import TrialForm
from ..timeline import timeline_of
from .layout import Layout
from .scene import Scene


class TrialMarkers:
    """Sends the events of one run's trials to a lab's `markers`, and hands their faults to `save_faults`."""

    def __init__(self, markers: Markers, run: Run, save_faults: Callable[[str], None] | None = None) -> None:
        self._save_faults = save_faults
        self._saved_faults = ""
        self._markers = markers
        self._run = run
        self._plan = run.plan()
        self._cue_of = {look: cue for cue, look in run.cue_looks.items()}
        self._outcome_of = {name: outcome for outcome, name in run.outcome_names.items()}

    def send(self, name: str, trial: TrialScreen, scene: Scene, clock_s: float, time_s: float, box: int | None) -> None:
        """Send one event. `box` is the index of the box or point, if the event is an answer."""
        event = self._describe(name, trial, scene, box, clock_s=clock_s, time_s=time_s)
        self._markers.send(event)

    def keep_faults(self) -> None:
        """Save any new fault, so that a crash cannot hide it. Call this between trials, where there is time."""
        faults = self._markers.faults()
        if self._save_faults and faults != self._saved_faults:
            self._save_faults(faults)
            self._saved_faults = faults

    def sample(self, design: Design, layout: Layout) -> Iterator[MarkerEvent]:
        """Make events for trial 0 that cover the run: each item's display, and in each phase each kind of event."""
        timeline = timeline_of(self._run, design)
        displayed = set()
        covered = set()
        for step in timeline.trials():
            form = timeline.forms[step.form]
            item = (form.phase, self._plan[step.line]["item"])
            if item in displayed:
                continue
            displayed.add(item)
            trial = step.fill(form.screen, number=0)
            scene = layout.trial(trial, design.tallest_mm)
            for name, screen, box in _possible_events(form):
                if name == "display" or (form.phase, name, box) not in covered:
                    covered.add((form.phase, name, box))
                    yield self._describe(name, step.fill(screen, number=0), scene, box)

    def _describe(self, name: str, trial: TrialScreen, scene: Scene, box: int | None, **times: float) -> MarkerEvent:
        """Make an event. A mark for a missing cue is no cue, and is left out."""
        planned = self._plan[trial.line]
        cues = {}
        for look, place in zip(trial.looks, scene.cues, strict=True):
            if look in self._cue_of:
                cues[self._cue_of[look]] = (place.left, place.top, place.width, place.height)
        return MarkerEvent(
            name,
            self._markers.participant,
            trial=trial.number,
            phase=planned["phase"],
            item=planned["item"],
            cues=cues,
            response=self._response(trial, box),
            **times,
        )

    def _response(self, trial: TrialScreen, box: int | None) -> str | float | None:
        if box is None:
            return None
        if trial.scale:
            return trial.scale.points[box]
        return self._outcome_of[trial.boxes[box]]


def _possible_events(form: TrialForm) -> Iterator[tuple[str, TrialScreen, int | None]]:
    """Go through the events that a trial can have, each with its screen and any answer. A scale gives its two ends."""
    screen = form.screen
    if screen.fixation_ms:
        yield "fixation", screen, None
    yield "display", screen, None
    if form.asks == "nothing":
        return
    for box in (0, screen.options - 1) if screen.scale else range(screen.options):
        yield "response", screen, box
    if screen.limit_ms:
        yield "timeout", screen, None
    if form.confidence:
        yield "confidence", form.confidence[0], None
        yield "confidence_response", form.confidence[0], 0
    if any(reply and reply.ms for reply in (*form.replies, form.timeout)):
        yield "feedback", screen, None
