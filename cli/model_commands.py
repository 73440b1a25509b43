"""Commands that look at the models."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument, Option

from ..experiment import Dataset, InputError
from ..experiment.tables.tabular import csv_text
from . import options as o
from .printing import say, show_report, show_table

Values = Annotated[list[str] | None, Option("--param", help="NAME=VALUE. May be repeated.")]


def models(name: Annotated[str | None, Argument(help="Show this model's parameters.")] = None) -> None:
    """List the models, or one model's parameters."""
    from ..models import get_model, model_names

    if not name:
        return say("\n".join(model_names()))
    model = get_model(name)
    values = model.settle()
    rows = [
        (
            each.name,
            each.symbol,
            f"{values[each.name]:.4g}",
            "fixed" if each.name in model.fixed else f"{each.low:g} to {each.high:g}",
        )
        for each in model.parameters
    ]
    show_table(pd.DataFrame(rows, columns=["parameter", "symbol", "default", "range"]))


def predict(
    data: o.Data,
    model: o.OneModel,
    out: Annotated[Path, Option(help="The CSV file to make.")],
    param: Values = None,
    design: o.OnlyDesigns = None,
    include: o.Include = None,
    nodes: o.Nodes = None,
    threshold_mm: o.Threshold = None,
) -> None:
    """Write the trials again, with the model's probability of each outcome."""
    from ..analysis import load
    from ..analysis.fitting.pooled_fits import published_targets
    from ..analysis.report.output_folder import check_out
    from ..models import get_model

    check_out(out)
    if out.exists():
        raise InputError(f"{out} exists already. Choose a new file, or delete that one.")
    chosen = get_model(model, nodes=o.positions(nodes), threshold_mm=threshold_mm)
    loaded = load(data, design or (), include or ())
    if not isinstance(loaded, Dataset):
        tables = [each.sample.table() for each in published_targets(loaded)]
        loaded = pd.concat(
            [each.assign(participant=each["design"] + " order " + each["participant"]) for each in tables]
        )
        say("Published tables hold no trials, so these are the trial orders that their fits replay.")
    table = chosen.predict(loaded, o.parameters(param, ranges=False))
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(csv_text(table).encode())
    say(f"Wrote {len(table):,} trials to {out}.")


def trace(
    data: o.Data,
    model: o.OneModel,
    out: o.Out,
    param: Values = None,
    participant: Annotated[list[str] | None, Option(help="Trace only this ID. May be repeated.")] = None,
    first: Annotated[int | None, Option(min=1, help="Trace only this many people in each condition.")] = None,
    design: o.OnlyDesigns = None,
    include: o.Include = None,
    nodes: o.Nodes = None,
    threshold_mm: o.Threshold = None,
) -> None:
    """Show a model's attention, weights and other workings on every trial."""
    from ..analysis import trace, write_report
    from ..analysis.report.output_folder import check_folder

    check_folder(out)
    result = trace(
        data,
        model,
        o.parameters(param, ranges=False),
        designs=design or (),
        include=include or (),
        participant=participant or (),
        first=first,
        nodes=o.positions(nodes),
        threshold_mm=threshold_mm,
    )
    show_report(write_report(out, result), out)


COMMANDS = (models, predict, trace)
