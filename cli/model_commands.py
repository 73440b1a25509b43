"""Commands that look at the models."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..experiment import InputError
from ..experiment.files import file_digest, short_digest, write_whole
from . import options
from .printing import ProgressDisplay, say, show_report, show_table, working

DataIfAny = Annotated[
    str | None, Argument(help="A study folder, a trial-table file, or published:NAME. Leave it out to simulate.")
]
DesignsOrFilter = Annotated[
    list[str] | None, Option("--design", help="The design to simulate. With DATA, use only this one. May be repeated.")
]
Populations = Annotated[
    list[str] | None,
    Option(
        "--population",
        metavar="NAME",
        help="reference, dome2025, kruschke2009, the folder of a fit, or defaults. Without DATA, it may be repeated.",
    ),
]
Values = Annotated[list[str] | None, Option("--param", help="NAME=VALUE. May be repeated.")]


def models(name: Annotated[str | None, Argument(help="Show this model's parameters.")] = None) -> None:
    """List the models, or one model's parameters."""
    import pandas as pd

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
    out: Annotated[Path, Option(help="The folder for the report. With DATA, the CSV file to make.")],
    data: DataIfAny = None,
    design: DesignsOrFilter = None,
    model: options.Models = None,
    population: Populations = None,
    param: Values = None,
    vary: Annotated[list[str] | None, Option(help="NAME=V1,V2,... draws the predictions against a parameter.")] = None,
    participants: Annotated[
        int | None, Option(help="How many of each population to simulate. By default 4000.")
    ] = None,
    include: options.Include = None,
    nodes: options.Nodes = None,
    threshold_mm: options.Threshold = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
) -> None:
    """Show what the models predict for a design. With DATA, add one model's probabilities to its trials."""
    from ..analysis import Runner, predict, predict_trials, write_report
    from ..analysis.report.output_folder import check_folder
    from ..experiment.study.new_folders import check_outside_data
    from ..experiment.tables.tabular import csv_parts
    from ..experiment.trials.dataset import WHOSE_PARAMETERS
    from ..experiment.trials.response_kinds import RATING_ASSUMPTION
    from ..models.core.model import PREDICTED_RATING

    _check_not_a_design(data)
    parameters = options.parameters(param, ranges=False)
    populations = [str(options.unambiguous_population(name)) for name in population or []]
    shared: dict[str, Any] = {"seed": seed, "nodes": options.positions(nodes), "threshold_mm": threshold_mm}
    if data is None:
        _check_for_design(out, include)
        check_folder(out)
        if participants is not None:
            shared["participants"] = participants
        result = predict(
            design or (), model or (), parameters, population=populations, vary=_varied(vary or []), **shared
        )
        show_report(write_report(out, result), out)
        return

    _check_for_data(model or [], populations, simulates=bool(vary) or participants is not None)
    check_outside_data(out)
    progress = ProgressDisplay()
    with progress.bars:
        table = predict_trials(
            data,
            (model or [])[0],
            parameters,
            population=populations[0] if populations else None,
            designs=design or (),
            include=include or (),
            runner=Runner(workers, progress=progress.update),
            **shared,
        )
    _write_new_file(out, (text.encode() for text in csv_parts(table)))
    say(table.attrs[WHOSE_PARAMETERS])
    if PREDICTED_RATING in table:
        say(RATING_ASSUMPTION)
    if not populations:
        say("For each participant's own parameters, give the folder of a fit with --population.")
    if _is_published(data):
        say("Published tables hold no trials, so these are the trial orders that their fits replay.")
    say(f"Wrote {len(table):,} trials to {out}.")


def trace(
    model: options.OneModel,
    out: options.Out,
    data: DataIfAny = None,
    design: DesignsOrFilter = None,
    population: options.Population = None,
    param: Values = None,
    participant: Annotated[list[str] | None, Option(help="Trace only this ID. May be repeated.")] = None,
    first: Annotated[int | None, Option(min=1, help="Trace only this many people in each condition.")] = None,
    quick: Annotated[bool, Option("--quick", help="If a fit is made, search less thoroughly.")] = False,
    include: options.Include = None,
    nodes: options.Nodes = None,
    threshold_mm: options.Threshold = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Show a model's attention, weights and other workings, for each participant or for simulated people."""
    from ..analysis import trace, write_report

    _check_not_a_design(data)
    with working(out, workers, scheduler) as runner:
        result = trace(
            data,
            model,
            options.parameters(param, ranges=False),
            population=population,
            designs=design or (),
            include=include or (),
            participant=participant or (),
            first=first,
            quick=quick,
            seed=seed,
            nodes=options.positions(nodes),
            threshold_mm=threshold_mm,
            runner=runner,
        )
    show_report(write_report(out, result), out)


def names_data(word: str) -> bool:
    """Say whether a word of a command is its DATA, and not one more design, model or fit's folder."""
    from ..models.core.population_file import FILE

    path = Path(word)
    if path.is_dir():
        return not (path / FILE).is_file()
    return _is_published(word) or (path.is_file() and path.suffix.lower() not in (".toml", ".py"))


def _is_published(data: str) -> bool:
    from ..analysis.published.printed_results import PREFIX

    return data.lower().startswith(PREFIX)


def _check_not_a_design(data: str | None) -> None:
    from ..experiment import design_names

    if data is None or Path(data).is_dir():
        return
    is_design_file = data.lower().endswith(".toml") and Path(data).name != "study.toml"
    if is_design_file or data in design_names():
        raise InputError(f"{data} is a design, and not data. Write --design {data}.")


def _check_for_design(out: Path, include: list[str] | None) -> None:
    """Refuse the options of `predict` that make sense only with data."""
    if include:
        raise InputError("--include chooses among a study's runs, so it needs DATA.")
    if out.suffix.lower() == ".csv":
        raise InputError("For a CSV file of trials, give DATA. Without it, --out is the folder for a report.")


def _check_for_data(models: list[str], populations: list[str], simulates: bool) -> None:
    """Refuse the options of `predict` that make sense only with no data."""
    if simulates:
        raise InputError("--vary and --participants are for simulated people. Give --design, and no DATA.")
    if len(models) != 1:
        raise InputError("With DATA, give one --model, whose probabilities are added to the trials.")
    if len(populations) > 1:
        raise InputError("With DATA, give one --population.")


def _varied(texts: list[str]) -> dict[str, list[float]]:
    """Read each ``NAME=V1,V2,...``."""
    varied = {}
    for text in texts:
        name, _, values = text.partition("=")
        try:
            numbers = [float(value) for value in values.split(",")]
        except ValueError:
            raise InputError(f"Cannot read --vary {text!r}. Write it as in learning_rate=0.1,0.2,0.4.") from None
        varied.setdefault(name.strip(), []).extend(numbers)
    return varied


def _write_new_file(path: Path, parts: Iterable[bytes]) -> None:
    """Write a file whole or not at all, and never over other content.

    A file with this very content is no obstacle, since a command that is stopped at its last moment leaves one.
    """
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, parts)
    elif file_digest(path) != short_digest(parts):
        raise InputError(f"{path} exists already. Choose a new file, or delete that one.")


COMMANDS = (models, predict, trace)
