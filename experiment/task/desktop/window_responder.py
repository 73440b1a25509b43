"""Shows a session's trials in the window, times them, and takes the participant's clicks and keys as answers."""

import math
from collections.abc import Callable
from dataclasses import astuple, replace
from functools import partial

from ...design.schema import Design
from ...study.runs.records import now
from ..screens import TrialScreen
from ..session import Response
from .input_events import InputEvent, clock
from .layout import Layout
from .page_responder import BLANK, TIME_UP, PageResponder
from .rating_input import RatingInput
from .scene import Scene
from .trial_markers import TrialMarkers
from .window import Window


class WindowResponder(PageResponder):
    """The `Responder` for a participant at the window. It tells `markers` of each event of a trial."""

    def __init__(self, window: Window, layout: Layout, design: Design, markers: TrialMarkers | None = None) -> None:
        super().__init__(window, layout, design)
        self._markers = markers
        self._began = clock()

    def choose(self, trial: TrialScreen) -> Response:
        at_limit = BLANK
        if trial.limit_ms and self.timing.warning_ms:
            # This warning leaves out the right answer, which must wait until the trial is saved.
            warning = replace(trial, message=self.settings.text.too_slow, hint="")
            at_limit = self.layout.trial(warning, self._tallest_mm)
        return self._run_screen(trial, at_limit)

    def watch(self, trial: TrialScreen) -> Response:
        return self._run_screen(trial, answerable=False)

    def rate(self, scale: TrialScreen) -> Response:
        return self._run_screen(replace(scale, gap_ms=0, fixation_ms=0, limit_ms=0), is_confidence=True)

    def tell(
        self, reply: TrialScreen, ms: float, can_leave: bool, shown: Callable[[float], None] | None = None
    ) -> None:
        if not ms:
            return
        scene = self.layout.trial(reply, self._tallest_mm)
        self._blank_since = None
        self.window.draw(scene)
        onset = self._flip("feedback", reply, scene)
        if shown:
            shown(self._seconds(onset))
        until = onset + ms / 1000
        self.on_feedback(can_leave)
        while (event := self._next_event(until)) is not TIME_UP:
            if event is None or event.kind == "restored":
                until = self.window.show(scene) + ms / 1000
            elif can_leave and self._means_go_on(event):
                return

    # `Autopilot` overrides these, to answer each screen once it is up.

    def on_trial(self, scene: Scene, trial: TrialScreen, is_confidence: bool) -> None:
        """This is called once a trial, or its confidence scale, is waiting for an answer."""

    def on_feedback(self, can_leave: bool) -> None:
        """This is called once feedback is up."""

    def _run_screen(
        self, trial: TrialScreen, at_limit: Scene = BLANK, answerable: bool = True, is_confidence: bool = False
    ) -> Response:
        """Lead up to one screen of a trial, then show it until it is answered or `at_limit` takes its place."""
        scene = self.layout.trial(trial, self._tallest_mm)
        if not answerable:
            scene = replace(scene, home=None)
        while True:
            gap_began, cross_onset = self._lead_up(trial, scene, leave_gap=not is_confidence)
            onset = self._flip("confidence" if is_confidence else "display", trial, scene)
            onset_utc = now()
            if trial.limit_ms:
                self.window.draw(at_limit)  # ready now, so that saving the trial cannot stretch the limit
            if answerable:
                self.on_trial(scene, trial, is_confidence)
            event, box = self._wait_for_answer(scene, trial, onset, answerable)
            if event is not None:  # after Escape, the gap and the screen begin again
                break

        answered_at = None
        if event is TIME_UP:
            ended = self._flip("timeout", trial, scene) if answerable else self.window.flip()
            self._blank_since = ended if at_limit is BLANK else None
        else:
            answered_at = event.time
            self._mark("confidence_response" if is_confidence else "response", trial, scene, answered_at, box)
        paused = self.window.input.disturbed
        self.window.input.disturbed = False
        return Response(
            box,
            rt_ms=None if answered_at is None else _milliseconds(answered_at - onset),
            onset_s=self._seconds(onset),
            onset_utc=onset_utc,
            gap_ms=_milliseconds((cross_onset or onset) - gap_began),
            paused=paused,
            fixation_s=None if cross_onset is None else self._seconds(cross_onset),
            response_s=None if answered_at is None else self._seconds(answered_at),
            cue_rects=tuple(astuple(place) for place in scene.cues),
        )

    def _lead_up(self, trial: TrialScreen, scene: Scene, leave_gap: bool) -> tuple[float, float | None]:
        """Show the gap and any fixation cross, and get `scene` ready behind them. Return when each of the two began.

        They begin again after Escape, and after another window has covered this one.
        """
        cross = self.layout.fixation(trial, self._tallest_mm) if trial.fixation_ms else None
        while True:
            self.window.put_pointer(None)
            gap_began = self._begin_gap() if leave_gap else clock()
            if leave_gap and self._markers:
                self._markers.keep_faults()
            self.window.draw(scene)  # its images are made during the gap, even if the cross comes first
            if cross:
                self.window.draw(cross)
            if not self._wait_undisturbed(gap_began + trial.gap_ms / 1000):
                continue
            cross_onset = None
            if cross:
                cross_onset = self._flip("fixation", trial, scene)
                self.window.draw(scene)
                if not self._wait_undisturbed(cross_onset + trial.fixation_ms / 1000):
                    continue
            self.window.put_pointer(scene.home)
            return gap_began, cross_onset

    def _begin_gap(self) -> float:
        """Make the screen blank, unless the last trial left it so. Return when it went blank."""
        began = self._blank_since
        self._blank_since = None
        return self.window.show(BLANK) if began is None else began

    def _wait_undisturbed(self, until: float) -> bool:
        """Wait, and ignore clicks and keys. Return False as soon as Escape or another window breaks in."""
        while (event := self._next_event(until)) is not TIME_UP:
            if event is None or event.kind == "restored":
                return False
        return True

    def _wait_for_answer(
        self, scene: Scene, trial: TrialScreen, onset: float, answerable: bool
    ) -> tuple[InputEvent | None, int | None]:
        """Return the event that ends a trial's screen, as `_next_event` gives it, and the box or point that it gives.

        The time limit begins again when the window comes back into view.
        """
        limit_s = trial.limit_ms / 1000 or math.inf
        until = onset + limit_s
        rating = None
        if trial.scale and trial.needs_confirming(self.settings.by_keys):
            rating = RatingInput(trial.scale, scene, mouse=not self.settings.by_keys)
        while True:
            event = self._next_event(until)
            if event is None or event is TIME_UP:
                return event, None
            box = None
            if event.kind == "restored":
                until = event.time + limit_s
            elif rating:
                box = self._change_rating(rating, trial, event)
            elif answerable:
                box = event.button(scene, trial.keys, mouse=not trial.keys)
            if box is not None:
                return event, box

    def _change_rating(self, rating: RatingInput, trial: TrialScreen, event: InputEvent) -> int | None:
        """Apply an event to a rating, and show the result. Return the point's index once it is confirmed."""
        is_confirmation = rating.is_confirmation(event)
        if is_confirmation and rating.point is not None:
            return rating.point
        shown_before = rating.shown
        rating.apply(event)
        is_refused = is_confirmation and bool(rating.shown)
        if rating.shown != shown_before or is_refused:
            self.window.update(self.layout.rated(trial, self._tallest_mm, rating.shown, rating.value, is_refused))
        return None

    def _flip(self, name: str, trial: TrialScreen, scene: Scene) -> float:
        """Show what has been drawn, and mark that as an event of the trial whose cues are in `scene`."""
        return self.window.flip(partial(self._mark, name, trial, scene))

    def _mark(self, name: str, trial: TrialScreen, scene: Scene, time: float, box: int | None = None) -> None:
        if self._markers:
            self._markers.send(name, trial, scene, time, self._seconds(time), box)

    def _seconds(self, time: float) -> float:
        """Convert a reading of `clock` to the seconds since the sitting began."""
        return round(time - self._began, 4)


def _milliseconds(seconds: float) -> float:
    return round(seconds * 1000, 1)
