"""Commands for the lab computer: previewing, calibrating, and running people."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ..experiment import InputError
from . import options as o
from .printing import say, show_report


def preview(
    study: o.Study,
    out: Annotated[Path, Option(help="The folder for report.html and the pictures.")],
    size: Annotated[str, Option(help="The screen's width and height in pixels.")] = "1366x768",
) -> None:
    """Picture every kind of screen, and estimate how long a run takes."""
    from ..analysis import write_report
    from ..experiment.task.desktop.preview import preview

    sides = re.fullmatch(r"\s*(\d{3,4})\s*[xX×]\s*(\d{3,4})\s*", size)
    if not sides or int(sides[1]) < 800 or int(sides[2]) < 600:
        raise InputError(f"Cannot use --size {size}. Give a width and height from 800x600 up, such as 1920x1080.")
    show_report(write_report(out, preview(study, (int(sides[1]), int(sides[2])))), out)


def calibrate(
    px_per_mm: Annotated[float | None, Option(help="Store this scale, without the card or the mouse check.")] = None,
    screen: o.Screen = 0,
) -> None:
    """Measure this screen, so that bars have their true height."""
    from ..experiment.task.desktop.calibration import calibrate

    done = calibrate(screen, px_per_mm)
    say(
        "Screen {} is calibrated: {:g} pixels a millimetre, at {} x {}.".format(
            screen, done.px_per_mm, *done.resolution
        )
    )


def run(
    study: o.Study,
    participant: Annotated[str, Option(help="The participant's ID.")],
    design: Annotated[str | None, Option(help="The design. By default the next in a balanced order.")] = None,
    condition: Annotated[str | None, Option(help="One of the study's conditions. By default the next.")] = None,
    pilot: Annotated[bool, Option("--pilot", help="Try the task in a window, with no calibration needed.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was interrupted.")] = False,
    autopilot: Annotated[str | None, Option(help="Let this model take the task, to check the computer.")] = None,
    screen: o.Screen = 0,
) -> None:
    """Run one participant."""
    from ..experiment.task.desktop.launch import run_participant

    stand_in = None
    if autopilot:
        from ..models import get_model
        from ..models.core.stand_in import model_boxes

        model = get_model(autopilot)
        stand_in = (model.label, partial(model_boxes, model))
    log, measured = run_participant(
        study, participant, design, condition=condition, pilot=pilot, resume=resume, screen=screen, autopilot=stand_in
    )
    most = "at most " * any(phase.until for phase in log.design.phases)
    planned = log.done if log.course.finished else f"{most}{log.design.length}"
    label = ", ".join(filter(None, (log.design.name, log.run.condition)))
    saved = f"{log.done} of {planned} trials of {label} are saved in {log.path.with_suffix('.csv')}."
    if log.run.unanswered and log.course.finished:
        saved += " To ask the last questions, add --resume."
    if measured:
        saved += f" {measured} screens were read back, and every bar and button had its true size and place."
    endings = {"complete": f"finished. {saved}", "declined": "declined. No responses were stored."}
    say(f"{log.run.participant} " + endings.get(log.run.status, f"stopped. {saved} To go on, add --resume."))


COMMANDS = (preview, calibrate, run)
