"""The command that fits models."""

from typing import Annotated

from typer import Option

from . import options
from .printing import say, show_report, show_table, working

Likelihood = Annotated[
    str | None,
    Option(
        help="population, or population-test for the test alone: people differ. table, test-trials or all-trials: "
        "they do not. By default population, or table for published counts."
    ),
]


def fit(
    data: options.Data,
    out: options.Out,
    model: options.Models = None,
    fix: Annotated[list[str] | None, Option(help="NAME=VALUE, held in every model that has it.")] = None,
    design: options.OnlyDesigns = None,
    likelihood: Likelihood = None,
    per_participant: Annotated[bool, Option("--per-participant", help="Also fit each participant alone.")] = False,
    bootstrap: Annotated[int, Option(min=0, max=100_000, help="Resamples of participants, for intervals.")] = 0,
    folds: Annotated[int, Option(min=0, help="Compare on held-out participants, in this many folds.")] = 0,
    nested_bootstrap: Annotated[int, Option(min=0, max=100_000, help="Simulated data sets for each nested test.")] = 0,
    quick: Annotated[bool, Option("--quick", help="Search less thoroughly.")] = False,
    nodes: options.Nodes = None,
    threshold_mm: options.Threshold = None,
    min_accuracy: options.MinAccuracy = None,
    min_overall_accuracy: options.MinOverallAccuracy = None,
    accuracy_on: options.AccuracyOn = None,
    last_blocks: options.LastBlocks = None,
    include: options.Include = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit models and compare them.

    With no --model, it fits exit, adit, novelty and rescorla-wagner, or on bars Corner and its three nested forms.
    """
    from ..analysis import fit, write_report

    with working(out, workers, scheduler) as runner:
        result = fit(
            data,
            model or None,
            designs=design or (),
            include=include or (),
            fix=options.parameters(fix, ranges=False),
            likelihood=likelihood,
            seed=seed,
            quick=quick,
            nodes=options.positions(nodes),
            threshold_mm=threshold_mm,
            per_participant=per_participant,
            bootstrap=bootstrap,
            folds=folds,
            nested_bootstrap=nested_bootstrap,
            runner=runner,
            min_accuracy=min_accuracy,
            min_overall_accuracy=min_overall_accuracy,
            accuracy_on=accuracy_on,
            last_blocks=last_blocks,
        )
    show_table(result.fits.loc[:, "model":"on_bounds"].round(2))
    say()
    show_report(write_report(out, result), out)


COMMANDS = (fit,)
