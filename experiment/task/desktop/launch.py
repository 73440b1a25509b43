"""Running one participant in the window: every check first, then the session."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...design.catalogue import load_design
from ...design.schema import Design
from ...design.structure import structure_of
from ...errors import InputError, unknown
from ...study.opening import read_study
from ...study.runs.ids import check_new_id, runs_in
from ...study.runs.log import RunLog, find_run
from ...study.runs.records import Kind
from ...study.runs.run import Calibration, Screen
from ...study.settings.study_file import Condition, StudySettings
from ..session import run_session
from .calibration import check_plausible, read_calibration
from .layout import Layout
from .preflight import check_phase_names, check_settings, fitted, rehearse, sample_script
from .screens import Autopilot, Person
from .window import Window, check_available

PILOT_PX_PER_MM = 96 / 25.4


def run_participant(
    folder: Path,
    participant: str,
    design: str | None = None,
    *,
    condition: str | None = None,
    pilot: bool = False,
    resume: bool = False,
    screen: int = 0,
    autopilot: tuple[str, Callable[[RunLog], Sequence[int]]] | None = None,
) -> tuple[RunLog, int]:
    """Returns the run, and how many screens were read back and measured.

    `autopilot` is a model's name, and a function that gives its box for each trial of a run.
    """
    kind: Kind = "autopilot" if autopilot else "pilot" if pilot else "person"
    study, designs = None, []
    if resume:
        begun, began_as = _begun(folder, participant, kind, design, condition)
        conditions, pilot = [begun], pilot or began_as == "pilot"
    else:
        study, designs = open_study(folder)
        designs = _chosen(designs, study, design)
        conditions = study.conditions(designs, condition)
        check_new_id(participant, runs_in(folder))
    check_available()
    calibration = read_calibration(screen)
    if calibration is None and not pilot:
        raise InputError("This screen is not calibrated. Run `ibre calibrate` first, or add --pilot to try the task.")

    with Window(screen, conditions[0].settings.appearance, full=not pilot, read_back=bool(autopilot)) as window:
        scale = _scale(window, conditions, calibration, pilot)
        for each in conditions:
            rehearse(sample_script(each), Layout(window.size, scale, each.settings, folder))
        shown = Screen(number=screen, size=window.size, px_per_mm=scale, calibration=calibration)
        about = {"model": autopilot[0]} if autopilot else {}
        log = (
            RunLog.start(folder, study, designs, participant, kind, shown, about, condition=condition)
            if study
            else RunLog.resume(folder, participant, shown)
        )
        with log:
            window.restyle(log.run.settings.appearance)
            arguments = (window, Layout(window.size, scale, log.run.settings, folder), log.design)
            run_session(log, Autopilot(*arguments, autopilot[1](log)) if autopilot else Person(*arguments))
    return log, window.scenes_read


def open_study(folder: Path) -> tuple[StudySettings, list[Design]]:
    """A study's settings and designs, checked."""
    study, designs = read_study(folder)
    names = [each.name for each in designs]
    for name in (name for each in study.own.get("conditions", {}).values() for name in each.get("designs", ())):
        if name.casefold() not in map(str.casefold, names):
            raise unknown("design under [conditions]", name, names)
    conditions = study.conditions(designs)
    check_phase_names(conditions)
    for each in conditions:
        structure_of(each.design)
        check_settings(each, folder)
    return study, designs


def _chosen(designs: list[Design], study: StudySettings, wanted: str | None) -> list[Design]:
    if not wanted:
        return designs
    name = load_design(wanted).name if Path(wanted).is_file() else wanted
    pairs = zip(designs, study.designs, strict=True)
    chosen = [each for each, entry in pairs if name.casefold() in (each.name.casefold(), entry.casefold())]
    if not chosen:
        names = ", ".join(each.name for each in designs)
        raise InputError(f"{wanted!r} is not a design of this study ({names}). Add it to study.toml first.")
    return chosen


def _begun(
    folder: Path, participant: str, kind: Kind, design: str | None, condition: str | None
) -> tuple[Condition, Kind]:
    """The condition and the kind of a run that is to be resumed."""
    _, record = find_run(folder, participant)
    assert record.run
    begun = Condition(record.designs[0], record.run.condition, record.run.settings)
    if kind != record.kind and (kind, record.kind) != ("person", "pilot"):
        flags = {"person": "no --pilot or --autopilot", "pilot": "--pilot", "autopilot": "--autopilot MODEL"}
        raise InputError(f"Resume {participant!r} as the run began, with {flags.get(record.kind, 'ibre demo')}.")
    if design and design != begun.design.name and load_design(design, folder).name != begun.design.name:
        raise InputError(f"{participant!r} began in {begun.label}. Leave out --design to resume.")
    if condition and condition.casefold() != begun.name.casefold():
        raise InputError(f"{participant!r} began in {begun.label}. Leave out --condition to resume.")
    return begun, record.kind


def _scale(window: Window, conditions: list[Condition], calibration: Calibration | None, pilot: bool) -> float:
    """Pixels per mm: the true number, or for a pilot as near to it as fits."""
    true = calibration.px_per_mm if calibration else PILOT_PX_PER_MM
    scale, tightest = fitted(window.size, true, conditions)
    if pilot or calibration is None:
        return scale
    if not calibration.resolution == window.resolution == window.size:
        raise InputError(
            "The screen is now {} x {} pixels, but was calibrated at {} x {}. Set the resolution back, or run "
            "`ibre calibrate` again.".format(*window.size, *calibration.resolution)
        )
    check_plausible(true, window.resolution)
    if scale < true:
        raise InputError(
            f"This screen is too small for {tightest.design.name}, whose bars reach {tightest.design.tallest_mm:g} mm. "
            f"It would need to be {true / scale - 1:.0%} larger. Use a larger screen, or add --pilot to try the task."
        )
    return scale
