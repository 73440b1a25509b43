"""The commands that simulate. If one is interrupted, the same command goes on from where it stopped."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..experiment import InputError
from ..experiment.wording import count_of
from . import options
from .printing import ProgressDisplay, say, show_report, working

Correlation = Annotated[
    float | None,
    Option(help="Between one person's repeated responses. By default as in real data; 0 adds no personal lean."),
]
SimulatedModel = Annotated[
    str | None,
    Option(
        "--model", help="A name from `ibre models`, NAME:ENCODING or FILE.py. With --population, one of its models."
    ),
]
Participants = Annotated[int, Option(help="How many in each design.")]
Spread = Annotated[float, Option(help="True parameters lie within this factor of the people's medians.")]
TrueParams = Annotated[
    list[str] | None, Option("--param", help="NAME=VALUE or NAME=LOW:HIGH, for the true parameters.")
]


def demo(
    folder: Annotated[Path, Argument(help="Where to put it.")] = Path("ibre-demo"), seed: options.Seed = 0
) -> None:
    """Do the whole job on simulated participants. No screen is needed."""
    from ..analysis.demo import demo

    with working(folder) as runner:
        report = demo(folder, seed, runner)
    show_report(replace(report, findings=report.headline), folder)


def simulate(
    participants: Participants,
    out: options.NewStudy,
    model: SimulatedModel = None,
    population: options.Population = None,
    design: options.Designs = None,
    param: options.Params = None,
    blocks: Annotated[int | None, Option(help="Another number of blocks for the first training phase.")] = None,
    nodes: options.Nodes = None,
    threshold_mm: options.Threshold = None,
    seed: options.Seed = 0,
) -> None:
    """Write a study of simulated participants. On words, they are by default the built-in people."""
    from ..analysis.planning.simulated_study import simulate_study
    from ..experiment import KALISH, load_design, load_designs
    from ..models import get_model
    from ..models.core.choosing_people import choose_people, default_model, is_fit_folder
    from ..models.core.model_titles import in_prose
    from ..models.core.simulated_table import how_simulated

    designs = design or KALISH
    chosen = model
    if nodes or threshold_mm is not None:
        if is_fit_folder(population):
            raise InputError(
                "A fitted population sees bars as it did in its fit, so leave out --nodes and --threshold-mm."
            )
        chosen = get_model(model or default_model(designs), nodes=options.positions(nodes), threshold_mm=threshold_mm)
    people = choose_people(designs, chosen, options.parameters(param), population)
    if blocks is not None:
        designs = [load_design(name).with_blocks(blocks) for name in designs]
    progress = ProgressDisplay()
    with progress.bars:
        simulate_study(out, designs, people, participants, seed, partial(progress.update, "Simulating"))
    simulated = count_of(participants * len(designs), "participant")
    say(f"Simulated {simulated} from {in_prose(people.model.label)} into {out}.")
    say(how_simulated(people, load_designs(designs)))


def recover(
    out: options.Out,
    design: options.Designs = None,
    model: options.Models = None,
    participants: Participants = 50,
    datasets: Annotated[
        int | None, Option(min=0, help="Simulated studies from each model. By default 50, or 100 if the fit is pooled.")
    ] = None,
    param: TrueParams = None,
    spread: Spread = 1.5,
    population: options.Population = None,
    correlation: Correlation = None,
    likelihood: Annotated[str | None, Option(help="What is fitted, as in `ibre fit`. By default population.")] = None,
    criterion: Annotated[str | None, Option(help="What selects a model. By default aic, or bic if pooled.")] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find whether a design recovers parameters and models. By default, as `ibre fit` would fit them."""
    from ..analysis import Uncertainty, recover, write_report
    from ..experiment import KALISH

    with working(out, workers, scheduler) as runner:
        result = recover(
            design or KALISH,
            model or [],
            participants,
            datasets,
            uncertainty=Uncertainty(spread, options.parameters(param)),
            population=population,
            correlation=correlation,
            likelihood=likelihood,
            criterion=criterion,
            seed=seed,
            runner=runner,
        )
    show_report(write_report(out, result), out)


def discriminate(
    out: options.Out,
    design: options.Designs = None,
    model: options.Models = None,
    against: Annotated[
        list[str] | None, Option(help="A rival family of models. The training is then searched too. May be repeated.")
    ] = None,
    trials: Annotated[
        int | None, Option(help="With --against: the most training trials, with the control's 48. By default 200.")
    ] = None,
    cues: Annotated[
        int | None, Option(help="With --against: the most cues, with the control's 3. By default 7.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="With --against: a short search, for a first look.")] = False,
    participants: Annotated[int | None, Option(help="How many in each design. By default 15.")] = None,
    datasets: Annotated[
        int | None, Option(min=0, help="Fresh studies from each model to check the items. By default 100; 0 skips it.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(help="An item type that stays, or none. By default those of the main effect.")
    ] = None,
    param: TrueParams = None,
    spread: Annotated[
        float | None, Option(help="True parameters lie within this factor of the people's medians. By default 1.5.")
    ] = None,
    population: options.Population = None,
    correlation: Correlation = None,
    likelihood: Annotated[
        str | None, Option(help="What the check fits. By default population if people come from one, or else table.")
    ] = None,
    draws: Annotated[
        int | None, Option(min=1, max=200, help="Plausible parameter sets for each model. By default 24.")
    ] = None,
    rounds: Annotated[
        int | None, Option(min=1, max=20, help="Rounds of refitting the rivals and searching again. By default 4.")
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Search for test items that tell models apart or, with --against, for an experiment that decides between them."""
    from ..analysis import Uncertainty, discriminate, write_report
    from ..analysis.planning.discrimination import only_for_test_items

    uncertainty = None
    if param or spread is not None:
        if against:
            raise only_for_test_items("parameters" if param else "spread")
        uncertainty = Uncertainty(Uncertainty().spread if spread is None else spread, options.parameters(param))
    with working(out, workers, scheduler) as runner:
        result = discriminate(
            design or None,
            model or [],
            participants,
            datasets,
            against=against or [],
            trials=trials,
            cues=cues,
            quick=quick,
            keep=keep,
            uncertainty=uncertainty,
            population=population,
            correlation=correlation,
            likelihood=likelihood,
            draws=draws,
            rounds=rounds,
            seed=seed,
            runner=runner,
        )
    show_report(write_report(out, result), out)


COMMANDS = (demo, simulate, recover, discriminate)
