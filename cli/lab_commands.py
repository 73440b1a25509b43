"""Commands for the lab computer: previewing a study, calibrating the screen, and running participants.

Each command imports what it needs when it is called, so that the other commands start quickly.
"""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..experiment import InputError
from . import options
from .printing import say, show_report

if TYPE_CHECKING:
    from ..experiment.study.runs.log import RunLog

LEAST_WIDTH = 800
LEAST_HEIGHT = 600


def preview(
    study: options.Study,
    out: Annotated[Path, Option(help="The folder for report.html and the pictures.")],
    size: Annotated[str, Option(help="The screen's width and height in pixels.")] = "1366x768",
    power: Annotated[Path | None, Option(help="The folder of a power report, for the drafted preregistration.")] = None,
) -> None:
    """Picture every kind of screen, and estimate how long a run takes."""
    from ..analysis import write_report
    from ..experiment.task.desktop.preview import preview

    result = preview(study, _screen_size(size), power)
    show_report(write_report(out, result), out)


def _screen_size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"\s*(\d{3,4})\s*[xX×]\s*(\d{3,4})\s*", text)
    if not sides or int(sides[1]) < LEAST_WIDTH or int(sides[2]) < LEAST_HEIGHT:
        raise InputError(
            f"Cannot use --size {text}. Give a width and height from {LEAST_WIDTH}x{LEAST_HEIGHT} up, such as "
            "1920x1080."
        )
    return int(sides[1]), int(sides[2])


def calibrate(
    px_per_mm: Annotated[float | None, Option(help="Store this scale, without the card or the mouse check.")] = None,
    screen: options.Screen = 0,
) -> None:
    """Measure this screen, so that bars have their true height. Words and pictures do not need it."""
    from ..experiment.task.desktop.calibration import calibrate

    calibration = calibrate(screen, px_per_mm)
    width, height = calibration.resolution
    say(f"Screen {screen} is calibrated: {calibration.px_per_mm:g} pixels a millimetre, at {width} x {height}.")
    if not calibration.moves_pointer:
        say(
            "The pointer did not land where it was sent, so on this screen it will stay where people leave it. "
            "Mouse response times will then depend on the answer before."
        )


def run(
    study: options.Study,
    participant: Annotated[str, Option(help="The participant's ID.")],
    design: Annotated[str | None, Option(help="The design. By default the next in a balanced order.")] = None,
    condition: Annotated[str | None, Option(help="One of the study's conditions. By default the next.")] = None,
    pilot: Annotated[bool, Option("--pilot", help="Try the task in a window, with no calibration needed.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was interrupted.")] = False,
    autopilot: Annotated[str | None, Option(help="Let this model take the task, to check the computer.")] = None,
    screen: options.Screen = 0,
) -> None:
    """Run one participant."""
    from ..experiment.task.desktop.launch import AutopilotModel, run_participant

    stand_in = None
    if autopilot:
        from ..models import get_model
        from ..models.core.stand_in import planned_boxes

        model = get_model(autopilot)
        stand_in = AutopilotModel(model.label, partial(planned_boxes, model))
    log, screens_read = run_participant(
        study, participant, design, condition=condition, pilot=pilot, resume=resume, screen=screen, autopilot=stand_in
    )
    say(_how_it_ended(log, screens_read))
    marker_faults = log.run.sittings[-1].marker_faults
    if marker_faults:
        say(f"Some markers cannot be trusted, so tell the researcher. No trial was lost. {marker_faults}")


def _how_it_ended(log: "RunLog", screens_read: int) -> str:
    run = log.run
    if run.status == "declined":
        return f"{run.participant} declined. No responses were stored."
    is_complete = run.status == "complete"
    sentences = [f"{run.participant} {'finished' if is_complete else 'stopped'}.", _what_was_saved(log)]
    if run.unanswered and log.course.finished:
        sentences.append("To ask the last questions, add --resume.")
    if screens_read:
        sentences.append(
            f"{screens_read} screens were read back, and every bar and button had its true size and place."
        )
    if not is_complete:
        sentences.append("To go on, add --resume.")
    return " ".join(sentences)


def _what_was_saved(log: "RunLog") -> str:
    design = log.design
    if log.course.finished:
        total = f"{log.done}"
    elif design.has_criterion:
        total = f"at most {design.length}"
    else:
        total = f"{design.length}"
    label = f"{design.name}, {log.run.condition}" if log.run.condition else design.name
    return f"{log.done} of {total} trials of {label} are saved in {log.path.with_suffix('.csv')}."


COMMANDS = (preview, calibrate, run)
