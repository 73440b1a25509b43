"""Runs one participant in the window. Every check comes first, so that a run that has begun can be finished."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...design.catalogue import load_design
from ...design.schema import Design
from ...errors import InputError, argument
from ...study.runs.ids import check_new_id, find_run, runs_in
from ...study.runs.log import RunLog
from ...study.runs.records import Kind, Record
from ...study.runs.run import Calibration, Screen
from ...study.settings.study_file import Condition, StudySettings
from ..session import Responder, ScriptedByPlan, run_session
from ..study_checks import open_study
from .autopilot import Autopilot
from .calibration import check_plausible, read_calibration
from .layout import Layout
from .preflight import check_screens_fit, fitting_scale, sample_script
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
    if calibration is None and not pilot:
        raise InputError("This screen is not calibrated. Run `ibre calibrate` first, or add --pilot to try the task.")

    # The condition is allocated only when the run starts, so every one that it could be is checked.
    with Window(screen, conditions[0].settings.appearance, full=not pilot, read_back=bool(autopilot)) as window:
        px_per_mm = _scale(window, conditions, calibration, pilot)
        for possible in conditions:
            check_screens_fit(sample_script(possible), Layout(window.size, px_per_mm, possible.settings, folder))
        screen_used = Screen(number=screen, size=window.size, px_per_mm=px_per_mm, calibration=calibration)
        if study:
            about = {"model": autopilot.name} if autopilot else {}
            log = RunLog.start(folder, study, designs, participant, kind, screen_used, about, condition=condition)
        else:
            log = RunLog.resume(folder, participant, screen_used)
        with log:
            window.restyle(log.run.settings.appearance)
            layout = Layout(window.size, px_per_mm, log.run.settings, folder)
            run_session(log, _responder(window, layout, log, autopilot))
    return log, window.scenes_read


def _kind_of_run(pilot: bool, autopilot: AutopilotModel | None) -> Kind:
    if autopilot:
        return "autopilot"
    return "pilot" if pilot else "person"


def _responder(window: Window, layout: Layout, log: RunLog, autopilot: AutopilotModel | None) -> Responder:
    if autopilot:
        return Autopilot(window, layout, log.design, ScriptedByPlan(autopilot.boxes(log), log))
    return WindowResponder(window, layout, log.design)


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


def _scale(window: Window, conditions: list[Condition], calibration: Calibration | None, pilot: bool) -> float:
    """Return the pixels per mm to draw at: the true number, or for a pilot as near to it as fits."""
    true_scale = calibration.px_per_mm if calibration else NOMINAL_PX_PER_MM
    scale, tightest = fitting_scale(window.size, true_scale, conditions)
    if pilot or calibration is None:
        return scale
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
    return scale


def _dimensions(size: tuple[int, int]) -> str:
    return f"{size[0]} x {size[1]}"
