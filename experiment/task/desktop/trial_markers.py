"""Describes what happens in the window as marker events, in the design's own labels."""

from ...study.runs.run import Run
from ..markers import MarkerEvent, Markers
from ..screens import TrialScreen
from .scene import Scene


class TrialMarkers:
    """Sends the events of one run's trials to a lab's `markers`."""

    def __init__(self, markers: Markers, run: Run) -> None:
        self._markers = markers
        self._plan = run.plan()
        self._cue_of = {look: cue for cue, look in run.cue_looks.items()}
        self._outcome_of = {name: outcome for outcome, name in run.outcome_names.items()}

    def send(self, name: str, trial: TrialScreen, scene: Scene, clock_s: float, time_s: float, box: int | None) -> None:
        """Send one event. `box` is the index of the box or point, if the event is an answer."""
        event = self.describe(name, trial, scene, box, clock_s=clock_s, time_s=time_s)
        self._markers.send(event)

    def describe(self, name: str, trial: TrialScreen, scene: Scene, box: int | None, **times: float) -> MarkerEvent:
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

    def _response(self, trial: TrialScreen, box: int | None) -> str | int | None:
        if box is None:
            return None
        if trial.scale:
            return trial.scale.points[box]
        return self._outcome_of[trial.boxes[box]]
