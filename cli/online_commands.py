"""Commands that run a study in participants' browsers."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import experiment
from . import options
from .printing import say


def publish(
    study: options.Study,
    people: Annotated[int, Option(help="How many people you will recruit.")],
    out: Annotated[Path | None, Option(help="Also write this .jzip file, to import into JATOS.")] = None,
) -> None:
    """Prepare a study for browsers, with a place for each person."""
    say(str(experiment.publish(study, people, out=out)))
    if out is None:
        say(f'To offer it, use: ibre serve "{study}" --public-url https://YOUR.ADDRESS/')


def serve(
    study: options.Study,
    pilot: Annotated[bool, Option("--pilot", help="Try the study as it is now. It need not be published.")] = False,
    public_url: Annotated[str | None, Option(help="The HTTPS address at which your proxy offers the study.")] = None,
    port: Annotated[int, Option(help="The port to listen on, or 0 for any free one.")] = 8000,
) -> None:
    """Offer a study to browsers, and store their answers."""
    with suppress(KeyboardInterrupt), experiment.serve(study, pilot, public_url, port) as server:
        say(str(server))
        say("Press Ctrl-C to stop.")
        sys.stdout.flush()  # A service's log would otherwise show nothing until the server stops.
        server.wait()
    say("\nStopped. Every confirmed answer is saved, and anyone in mid-study can go on once you serve it again.")


def collect(
    study: options.Study,
    files: Annotated[
        list[Path] | None, Argument(help="Results archives from JATOS, and journals that participants downloaded.")
    ] = None,
    payments: Annotated[Path | None, Option(help="Write who is to be paid to this CSV file.")] = None,
) -> None:
    """Bring online results into the study, and list who is to be paid."""
    say(str(experiment.collect(study, files or (), payments)))


COMMANDS = (publish, serve, collect)
