"""Runs one participant in the window. Every check comes first, so that a run that has begun can be finished."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from ...design.catalogue import load_design
from ...design.schema import Design, any_has_bars
from ...errors import InputError, argument
from ...study.runs.ids import check_new_id, find_run, runs_in
from ...study.runs.log import RunLog
from ...study.runs.plan import plan_run
from ...study.runs.records import Kind, Record
from ...study.runs.run import Calibration, Screen
from ...study.settings.study_file import Condition, StudySettings
from ..markers import Markers, check_marker_file
from ..session import ScriptedByPlan, run_session
from ..study_checks import open_study
from .autopilot import Autopilot
from .calibration import check_drawing, check_plausible, read_calibration
from .layout import Layout
from .preflight import check_screens_fit, fitting_scale, sample_script
from .trial_markers import TrialMarkers
from .widgets import NOMINAL_PX_PER_MM
from .window import Window, check_available
from .window_responder import WindowResponder

RESUME_WITH = {"person": "no --pilot or --autopilot", "pilot": "--pilot", "autopilot": "--autopilot MODEL"}


@dataclass(frozen=True)
class AutopilotModel:
    """A model that takes the task: its name, and a function that gives its box for each line of a run's plan."""

    name: str
    boxes: Callable[[RunLog], Sequence[int]]


def run_participant(
    folder: Path,
    participant: str,
    design: str | None = None,
    *,
    condition: str | None = None,
    pilot: bool = False,
    resume: bool = False,
    screen: int = 0,
    autopilot: AutopilotModel | None = None,
) -> tuple[RunLog, int]:
    """Start or resume a run, and go on until it ends or is stopped. The arguments are those of `ibre run`.

    Returns
    -------
    The run, and how many screens were read back and measured.
    """
    kind = _kind_of_run(pilot, autopilot)
    study = None
    designs = []
    if resume:
        _, record = find_run(folder, participant)
        _check_same_kind(participant, record, kind)
        if autopilot:
            _check_same_model(participant, record, autopilot)
        conditions = [_condition_to_resume(folder, participant, record, design, condition)]
        pilot = pilot or record.kind == "pilot"
    else:
        study, designs = open_study(folder)
        if design:
            designs = _designs_named(design, study, designs)
        conditions = study.conditions(designs, condition)
        check_new_id(participant, runs_in(folder))
    check_available()
    calibration = read_calibration(screen)
    needs_true_scale = any_has_bars(possible.design for possible in conditions) and not pilot
    if needs_true_scale and calibration is None:
        raise InputError("This screen is not calibrated. Run `ibre calibrate` first, or add --pilot to try the task.")

    with (
        _open_markers(folder, participant, conditions) as markers,
        Window(screen, conditions[0].settings.appearance, full=not pilot, read_back=bool(autopilot)) as window,
    ):
        window.moves_pointer = calibration is None or calibration.moves_pointer
        if calibration and needs_true_scale:
            _check_true_scale(window, conditions, calibration)
        elif calibration and calibration.resolution != window.resolution:
            calibration = None
        true_scale = calibration.px_per_mm if calibration else NOMINAL_PX_PER_MM
        px_per_mm, _ = fitting_scale(window.size, true_scale, conditions)
        _check_conditions(window, px_per_mm, conditions, folder, markers)
        if calibration is None and not pilot:
            check_drawing(window)

        screen_used = Screen(number=screen, size=window.size, px_per_mm=px_per_mm, calibration=calibration)
        if study:
            about = {"model": autopilot.name} if autopilot else {}
            log = RunLog.start(folder, study, designs, participant, kind, screen_used, about, condition=condition)
        else:
            log = RunLog.resume(folder, participant, screen_used)
        with log:
            window.restyle(log.run.settings.appearance)
            layout = Layout(window.size, px_per_mm, log.run.settings, folder)
            responder = _responder(window, layout, log, markers, autopilot)
            run_session(log, responder)
            if markers:
                markers.close()
                log.note_marker_faults(markers.faults())
        responder.wait_to_close()
    return log, window.scenes_read


def _open_markers(
    folder: Path, participant: str, conditions: list[Condition]
) -> AbstractContextManager[Markers | None]:
    """Run the study's markers file, if it has one."""
    names = {condition.settings.lab.markers for condition in conditions}
    if len(names) > 1:
        raise InputError("All conditions must have the same lab.markers. Give it once, under [lab] in study.toml.")
    (name,) = names
    if not name:
        return nullcontext()
    check_marker_file(folder, name)
    return Markers(folder / name, participant)


def _check_conditions(
    window: Window, px_per_mm: float, conditions: list[Condition], folder: Path, markers: Markers | None
) -> None:
    """Try the screens and markers of every condition, since one is allocated only when the run starts."""
    sample_events = []
    for condition in conditions:
        layout = Layout(window.size, px_per_mm, condition.settings, folder)
        check_screens_fit(sample_script(condition), layout)
        if markers:
            run = plan_run(condition.settings, condition.design, "preview")
            sample_events += TrialMarkers(markers, run).sample(condition.design, layout)
    if markers:
        markers.check(sample_events)


def _kind_of_run(pilot: bool, autopilot: AutopilotModel | None) -> Kind:
    if autopilot:
        return "autopilot"
    return "pilot" if pilot else "person"


def _responder(
    window: Window, layout: Layout, log: RunLog, markers: Markers | None, autopilot: AutopilotModel | None
) -> WindowResponder:
    trial_markers = TrialMarkers(markers, log.run, log.note_marker_faults) if markers else None
    if autopilot:
        return Autopilot(window, layout, log.design, trial_markers, ScriptedByPlan(autopilot.boxes(log), log))
    return WindowResponder(window, layout, log.design, trial_markers)


def _designs_named(wanted: str, study: StudySettings, designs: list[Design]) -> list[Design]:
    """Pick out a study's design by its name, by its entry in study.toml, or by the path of its file."""
    name = load_design(wanted).name if Path(wanted).is_file() else wanted
    matching = []
    for design, entry in zip(designs, study.designs, strict=True):
        if name.casefold() in (design.name.casefold(), entry.casefold()):
            matching.append(design)
    if not matching:
        names = ", ".join(design.name for design in designs)
        raise InputError(f"{wanted!r} is not a design of this study ({names}). Add it to study.toml first.")
    return matching


def _check_same_kind(participant: str, record: Record, kind: Kind) -> None:
    """A run keeps its kind when it is resumed. A pilot may be resumed without --pilot, and stays a pilot."""
    if kind == record.kind or (kind == "person" and record.kind == "pilot"):
        return
    raise InputError(f"Resume {participant!r} as the run began, with {RESUME_WITH.get(record.kind, 'ibre demo')}.")


def _check_same_model(participant: str, record: Record, autopilot: AutopilotModel) -> None:
    """Reports credit all of a run's choices to the model in its record, so no other may add to them."""
    began_with = record.about.get("model")
    if began_with and began_with != autopilot.name:
        raise InputError(
            f"{participant!r} began with the model {began_with}, so {autopilot.name} cannot go on with it. "
            f"Give --autopilot the same model to resume, or run {autopilot.name} under a new ID."
        )


def _condition_to_resume(
    folder: Path, participant: str, record: Record, design: str | None, condition: str | None
) -> Condition:
    """Return the condition that a run began in, and refuse a `design` or a `condition` that is another."""
    assert record.run
    begun = Condition(record.designs[0], record.run.condition, record.run.settings)
    if design and design != begun.design.name and load_design(design, folder).name != begun.design.name:
        raise InputError(f"{participant!r} began in {begun.label}. Leave out {argument('design')} to resume.")
    if condition and condition.casefold() != begun.name.casefold():
        raise InputError(f"{participant!r} began in {begun.label}. Leave out {argument('condition')} to resume.")
    return begun


def _check_true_scale(window: Window, conditions: list[Condition], calibration: Calibration) -> None:
    """Refuse a screen on which bars would not have their true size."""
    true_scale = calibration.px_per_mm
    scale, tightest = fitting_scale(window.size, true_scale, conditions)
    if not calibration.resolution == window.resolution == window.size:
        raise InputError(
            f"The screen is now {_dimensions(window.size)} pixels, but was calibrated at "
            f"{_dimensions(calibration.resolution)}. Set the resolution back, or run `ibre calibrate` again."
        )
    check_plausible(true_scale, window.resolution)
    if scale < true_scale:
        design = tightest.design
        raise InputError(
            f"This screen is too small for {design.name}, whose bars reach {design.tallest_mm:g} mm. It would need "
            f"to be {true_scale / scale - 1:.0%} larger. Use a larger screen, or add --pilot to try the task."
        )


def _dimensions(size: tuple[int, int]) -> str:
    return f"{size[0]} x {size[1]}"
