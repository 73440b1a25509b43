"""Commands for the lab: making a study, calibrating, running people, and checking on them."""

from functools import partial
from typing import Annotated

import pandas as pd
from typer import Argument, Option

from ..experiment import KALISH, design_names, init_study, load_design, structure_of, study_status
from ..experiment.design import design_path
from ..experiment.files import read_text
from . import options as o
from .printing import say, show_table


def init(
    study: o.Study,
    design: o.Designs = None,
    seed: Annotated[int | None, Option(min=0, help="The study's seed. By default a random one.")] = None,
) -> None:
    """Make a study folder. By default its conditions are Kalish's three experiments."""
    init_study(study, design or KALISH, seed)
    say(f"Made {study}. Edit {study / 'study.toml'}, and try the task with:")
    say(f'  ibre run "{study}" --participant try1 --pilot')


def designs(name: Annotated[str | None, Argument(help="Print this design's file, to copy and edit.")] = None) -> None:
    """List the built-in designs, or check and print one."""
    if name:
        kinds = structure_of(load_design(name)).types
        say(read_text(design_path(name)))
        say("# What the tests will compare:")
        for kind in kinds:
            say(f"#   {kind.name}: {kind.comparison}" + ("" if kind.kind == "other" else f" ({kind.kind})"))
    else:
        rows = [
            (each.name, each.display.kind, len(each.cues), each.length, each.title)
            for each in map(load_design, design_names())
        ]
        show_table(pd.DataFrame(rows, columns=["design", "display", "cues", "trials", "title"]))


def calibrate(
    px_per_mm: Annotated[float | None, Option(help="Store this scale, without the card or the mouse check.")] = None,
    screen: o.Screen = 0,
) -> None:
    """Measure this screen, so that bars have their true height."""
    from ..experiment.task.calibration import calibrate

    done = calibrate(screen, px_per_mm)
    say(
        "Screen {} is calibrated: {:g} pixels a millimetre, at {} x {}.".format(
            screen, done.px_per_mm, *done.resolution
        )
    )


def run(
    study: o.Study,
    participant: Annotated[str, Option(help="The participant's ID.")],
    design: Annotated[str | None, Option(help="The condition. By default the next in a balanced order.")] = None,
    pilot: Annotated[bool, Option("--pilot", help="Try the task in a window, with no calibration needed.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was interrupted.")] = False,
    autopilot: Annotated[str | None, Option(help="Let this model take the task, to check the computer.")] = None,
    screen: o.Screen = 0,
) -> None:
    """Run one participant."""
    from ..experiment.task.launch import run_participant

    stand_in = None
    if autopilot:
        from ..models import get_model
        from ..models.studies import model_boxes

        model = get_model(autopilot)
        stand_in = (model.label, partial(model_boxes, model))
    log = run_participant(study, participant, design, pilot=pilot, resume=resume, screen=screen, autopilot=stand_in)
    saved = (
        f"{log.done} of {log.design.length} trials of {log.design.name} are saved in {log.path.with_suffix('.csv')}."
    )
    endings = {"complete": f"finished. {saved}", "declined": "declined. No responses were stored."}
    say(f"{log.run.participant} " + endings.get(log.run.status, f"stopped. {saved} To go on, add --resume."))


def status(study: o.Study) -> None:
    """Show who has been run, in which condition, how far, and any problem."""
    found = study_status(study)
    if len(found.runs):
        show_table(found.runs)
        say()
    show_table(found.counts())
    say("\nProblems:" if found.problems else "\nNo problems.")
    for problem in found.problems:
        say(f"- {problem}")
