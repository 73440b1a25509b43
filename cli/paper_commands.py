"""Commands that set the models against published results."""

from typing import Annotated

from typer import Option

from . import options
from .printing import show_report, working

Models = Annotated[list[str] | None, Option(help="A model or FILE.py, or all (the default). May be repeated.")]
Findings = Annotated[
    list[str] | None, Option(help="A finding's id or FILE.toml, or all (the default). May be repeated.")
]


def reproduce(out: options.Out, seed: options.Seed = 0, workers: options.Workers = None) -> None:
    """Set the papers' results beside ours."""
    from ..analysis import reproduce, write_report

    with working(out, workers) as runner:
        result = reproduce(seed, runner)
    report = write_report(out, result)
    show_report(report, out)


def findings(
    out: options.Out,
    model: Models = None,
    finding: Findings = None,
    sets: Annotated[int | None, Option(help="Random parameter sets for each share. By default 1,000.")] = None,
    quick: Annotated[bool, Option("--quick", help="Fewer sets and trial orders, and a lighter search.")] = False,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Show which model explains which published finding."""
    from ..analysis import findings, write_report

    with working(out, workers, scheduler) as runner:
        result = findings(model or (), finding or (), sets=sets, quick=quick, seed=seed, runner=runner)
    report = write_report(out, result)
    show_report(report, out)


COMMANDS = (reproduce, findings)
