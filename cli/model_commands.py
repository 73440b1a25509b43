"""Commands that look at the models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import pandas as pd
from typer import Argument, Option

from ..experiment import Dataset, InputError
from ..experiment.files import write_whole
from ..experiment.study.new_folders import check_outside_data
from ..experiment.tables.tabular import csv_text
from . import options
from .printing import say, show_report, show_table

if TYPE_CHECKING:
    from ..analysis.published.printed_results import Published

Values = Annotated[list[str] | None, Option("--param", help="NAME=VALUE. May be repeated.")]


def models(name: Annotated[str | None, Argument(help="Show this model's parameters.")] = None) -> None:
    """List the models, or one model's parameters."""
    from ..models import get_model, model_names

    if not name:
        say("\n".join(model_names()))
        return
    model = get_model(name)
    defaults = model.settle()
    rows = []
    for parameter in model.parameters:
        bounds = "fixed" if parameter.name in model.fixed else f"{parameter.low:g} to {parameter.high:g}"
        rows.append((parameter.name, parameter.symbol, f"{defaults[parameter.name]:.4g}", bounds))
    show_table(pd.DataFrame(rows, columns=["parameter", "symbol", "default", "range"]))


def predict(
    data: options.Data,
    model: options.OneModel,
    out: Annotated[Path, Option(help="The CSV file to make.")],
    param: Values = None,
    design: options.OnlyDesigns = None,
    include: options.Include = None,
    nodes: options.Nodes = None,
    threshold_mm: options.Threshold = None,
) -> None:
    """Write the trials again, with the model's probability of each outcome."""
    from ..analysis import load
    from ..models import get_model

    check_outside_data(out)
    chosen = get_model(model, nodes=options.positions(nodes), threshold_mm=threshold_mm)
    trials = load(data, design or (), include or ())
    if not isinstance(trials, Dataset):
        trials = _replayed_trials(trials)
        say("Published tables hold no trials, so these are the trial orders that their fits replay.")
    table = chosen.predict(trials, options.parameters(param, ranges=False))
    _write_new_file(out, csv_text(table).encode())
    say(f"Wrote {len(table):,} trials to {out}.")


def trace(
    data: options.Data,
    model: options.OneModel,
    out: options.Out,
    param: Values = None,
    participant: Annotated[list[str] | None, Option(help="Trace only this ID. May be repeated.")] = None,
    first: Annotated[int | None, Option(min=1, help="Trace only this many people in each condition.")] = None,
    design: options.OnlyDesigns = None,
    include: options.Include = None,
    nodes: options.Nodes = None,
    threshold_mm: options.Threshold = None,
) -> None:
    """Show a model's attention, weights and other workings on every trial."""
    from ..analysis import trace, write_report
    from ..analysis.report.output_folder import check_folder

    check_folder(out)
    result = trace(
        data,
        model,
        options.parameters(param, ranges=False),
        designs=design or (),
        include=include or (),
        participant=participant or (),
        first=first,
        nodes=options.positions(nodes),
        threshold_mm=threshold_mm,
    )
    show_report(write_report(out, result), out)


def _replayed_trials(published: "Published") -> pd.DataFrame:
    """Make a table of the trial orders that fits to published tables replay, with each order as a participant."""
    from ..analysis.fitting.pooled_fits import published_targets

    tables = []
    for target in published_targets(published):
        table = target.sample.table()
        table["participant"] = table["design"] + " order " + table["participant"]
        tables.append(table)
    return pd.concat(tables)


def _write_new_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, and never over other content.

    A file with this very content is no obstacle, since a command that is stopped at its last moment leaves one.
    """
    if path.exists() and not _holds(path, content):
        raise InputError(f"{path} exists already. Choose a new file, or delete that one.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


COMMANDS = (models, predict, trace)
