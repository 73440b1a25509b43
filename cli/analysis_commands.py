"""Commands for designs and what people did in them."""

from typing import Annotated

from typer import Argument

from ..experiment.files import read_text
from . import options
from .printing import say, show_report, show_table


def designs(name: Annotated[str | None, Argument(help="Print this design's file, to copy and edit.")] = None) -> None:
    """List the built-in designs, or check and print one."""
    if name:
        _show_design(name)
    else:
        _list_designs()


def analyse(
    data: options.Data,
    out: options.Out,
    design: options.OnlyDesigns = None,
    min_accuracy: options.MinAccuracy = None,
    min_overall_accuracy: options.MinOverallAccuracy = None,
    accuracy_on: options.AccuracyOn = None,
    last_blocks: options.LastBlocks = None,
    missing: options.Missing = None,
    include: options.Include = None,
) -> None:
    """Compute the statistics, and write a report."""
    from ..analysis import analyse, write_report

    result = analyse(
        data,
        designs=design or (),
        include=include or (),
        min_accuracy=min_accuracy,
        min_overall_accuracy=min_overall_accuracy,
        accuracy_on=accuracy_on,
        last_blocks=last_blocks,
        missing=missing,
    )
    show_report(write_report(out, result), out)


def _show_design(name: str) -> None:
    """Print a design's file. What follows from it comes after, as comments, so the output is still a design file."""
    from ..analysis.behaviour.condition_labels import preview
    from ..experiment import load_design
    from ..experiment.design.catalogue import design_path

    summary = preview(load_design(name))
    say(read_text(design_path(name)))
    for line in summary:
        say(f"# {line}")


def _list_designs() -> None:
    import pandas as pd

    from ..experiment import design_names, load_design

    rows = []
    for name in design_names():
        design = load_design(name)
        rows.append((design.name, design.display.kind, len(design.cues), design.length, design.title))
    show_table(pd.DataFrame(rows, columns=["design", "display", "cues", "trials", "title"]))


COMMANDS = (designs, analyse)
