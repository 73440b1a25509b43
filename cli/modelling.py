"""Commands for the models: listing, simulating, predicting, fitting and reproducing."""

from functools import partial
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument, Option

from ..experiment import KALISH, Dataset, InputError, load_design
from ..experiment.tabular import csv_text
from . import options as o
from .printing import say, show_report, show_table, working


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


def simulate(
    model: o.OneModel,
    participants: Annotated[int, Option(help="How many in each design.")],
    out: o.NewStudy,
    design: o.Designs = None,
    param: o.Params = None,
    blocks: Annotated[int | None, Option(help="Another number of blocks for the first training phase.")] = None,
    nodes: o.Nodes = None,
    threshold_mm: o.Threshold = None,
    seed: o.Seed = 0,
) -> None:
    """Write a study of simulated participants."""
    from ..models import get_model
    from ..models.studies import simulate_study

    chosen = get_model(model, nodes=o.positions(nodes), threshold_mm=threshold_mm)
    designs = [each if blocks is None else load_design(each).with_blocks(blocks) for each in design or KALISH]
    with working(out) as runner:
        simulate_study(
            out, designs, chosen, participants, o.parameters(param), seed, partial(runner.progress, "Simulating")
        )
    say(f"Simulated {participants * len(designs):,} participants from {chosen.label} into {out}.")


def predict(
    data: o.Data,
    model: o.OneModel,
    out: Annotated[Path, Option(help="The CSV file to make.")],
    param: Annotated[list[str] | None, Option(help="NAME=VALUE. May be repeated.")] = None,
    design: o.OnlyDesigns = None,
    include: o.Include = None,
    nodes: o.Nodes = None,
    threshold_mm: o.Threshold = None,
) -> None:
    """Write the trials again, with the model's probability of each outcome."""
    from ..analysis import load
    from ..analysis.fitting.fits import published_targets
    from ..analysis.report.output import check_out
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


def fit(
    data: o.Data,
    out: o.Out,
    model: o.Models = None,
    fix: Annotated[list[str] | None, Option(help="NAME=VALUE, held in every model that has it.")] = None,
    design: o.OnlyDesigns = None,
    likelihood: o.Likelihood = "table",
    per_participant: Annotated[bool, Option("--per-participant", help="Also fit each participant alone.")] = False,
    bootstrap: Annotated[int, Option(min=0, max=100_000, help="Resamples of participants, for intervals.")] = 0,
    folds: Annotated[int, Option(min=0, help="Compare on held-out participants, in this many folds.")] = 0,
    nested_bootstrap: Annotated[int, Option(min=0, max=100_000, help="Simulated data sets for each nested test.")] = 0,
    quick: Annotated[bool, Option("--quick", help="Search less thoroughly.")] = False,
    nodes: o.Nodes = None,
    threshold_mm: o.Threshold = None,
    min_accuracy: o.MinAccuracy = None,
    accuracy_on: o.AccuracyOn = None,
    last_blocks: o.LastBlocks = None,
    include: o.Include = None,
    seed: o.Seed = 0,
) -> None:
    """Fit models and compare them. By default, Corner and its three nested forms."""
    from ..analysis import fit, load, write_report
    from ..analysis.fitting.comparison import CORNER_FORMS

    with working(out) as runner:
        result = fit(
            load(data, design or (), include or ()),
            model or CORNER_FORMS,
            fix=o.parameters(fix, ranges=False),
            likelihood=likelihood,
            seed=seed,
            quick=quick,
            nodes=o.positions(nodes),
            threshold_mm=threshold_mm,
            per_participant=per_participant,
            bootstrap=bootstrap,
            folds=folds,
            nested_bootstrap=nested_bootstrap,
            runner=runner,
            min_accuracy=min_accuracy,
            accuracy_on=accuracy_on,
            last_blocks=last_blocks,
        )
    show_table(result.fits.round(2))
    say()
    show_report(write_report(out, result), out)


def reproduce(out: o.Out, seed: o.Seed = 0) -> None:
    """Set the papers' results beside ours."""
    from ..analysis import reproduce, write_report

    with working(out) as runner:
        result = reproduce(seed, runner)
    show_report(write_report(out, result), out)
