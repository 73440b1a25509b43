"""Commands for designs and what people did in them."""

from typing import Annotated

import pandas as pd
from typer import Argument

from ..experiment import design_names, load_design
from ..experiment.design.catalogue import design_path
from ..experiment.files import read_text
from . import options as o
from .printing import say, show_report, show_table


def designs(name: Annotated[str | None, Argument(help="Print this design's file, to copy and edit.")] = None) -> None:
    """List the built-in designs, or check and print one."""
    if name:
        from ..analysis.behaviour.condition_labels import preview

        lines = preview(load_design(name))
        say(read_text(design_path(name)))
        for line in lines:
            say(f"# {line}")
    else:
        rows = [
            (each.name, each.display.kind, len(each.cues), each.length, each.title)
            for each in map(load_design, design_names())
        ]
        show_table(pd.DataFrame(rows, columns=["design", "display", "cues", "trials", "title"]))


def analyse(
    data: o.Data,
    out: o.Out,
    design: o.OnlyDesigns = None,
    min_accuracy: o.MinAccuracy = None,
    accuracy_on: o.AccuracyOn = None,
    last_blocks: o.LastBlocks = None,
    missing: o.Missing = None,
    include: o.Include = None,
) -> None:
    """Compute the statistics, and write a report."""
    from ..analysis import analyse, write_report

    rule = {"min_accuracy": min_accuracy, "accuracy_on": accuracy_on, "last_blocks": last_blocks, "missing": missing}
    show_report(write_report(out, analyse(data, designs=design or (), include=include or (), **rule)), out)


COMMANDS = (designs, analyse)
