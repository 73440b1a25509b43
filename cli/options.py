"""The arguments and options that several commands share, and the reading of their values."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..experiment import InputError
from ..experiment.errors import argument, proportion_advice


def unambiguous_population(population: str | None) -> str | None:
    """Refuse a name that stands for built-in people, if a fit's folder here has it too."""
    if population is None:
        return None
    from ..models.core.choosing_people import is_fit_folder
    from ..models.core.population_file import FILE

    if not is_fit_folder(population) and Path(population, FILE).is_file():
        raise InputError(
            f"{population} is both a built-in name and the folder of a fit. Write ./{population} for your fit, or "
            "rename its folder to use the built-in name."
        )
    return population


def proportion_option(name: str, meaning: str) -> Any:
    """Make the option for an argument that is a proportion. It has one message for 60, 60% and 0,6."""

    def read(text: str) -> float:
        with suppress(ValueError):
            if 0 <= float(text) <= 1:
                return float(text)
        raise InputError(f"{argument(name)}: {proportion_advice(text)}.")

    return Option(parser=read, metavar="PROPORTION", help=meaning)


Study = Annotated[Path, Argument(help="The study folder.")]
Data = Annotated[str, Argument(help="A study folder, a trial-table file, or published:NAME.")]
Out = Annotated[Path, Option(help="The folder for report.html and its tables.")]
NewStudy = Annotated[Path, Option("--out", help="The study folder to make.")]
Seed = Annotated[int, Option(min=0, help="Seed of every random step.")]
Designs = Annotated[list[str] | None, Option("--design", help="A built-in design or a design file. May be repeated.")]
OnlyDesigns = Annotated[
    list[str] | None, Option("--design", help="Use only this design. A file also defines it for a bare table.")
]
OneModel = Annotated[str, Option("--model", help="A name from `ibre models`, NAME:ENCODING, or your own FILE.py.")]
Models = Annotated[list[str] | None, Option("--model", help="A model, NAME:ENCODING or FILE.py. May be repeated.")]
Params = Annotated[list[str] | None, Option("--param", help="NAME=VALUE, or NAME=LOW:HIGH to draw it at random.")]
Population = Annotated[
    str | None,
    Option(
        "--population",
        metavar="NAME",
        callback=unambiguous_population,
        help="Whose parameters: reference, dome2025, kruschke2009, the folder of a fit, or defaults for one learner.",
    ),
]
Nodes = Annotated[str | None, Option(help="Node positions in mm, such as 5,15,25. By default 10,20,...,100.")]
Threshold = Annotated[float | None, Option(help="Height above which a bar is present. By default midway at test.")]
Include = Annotated[list[str] | None, Option(help="Also take in pilot, autopilot, unfinished or simulated runs.")]
MinAccuracy = Annotated[
    float | None, proportion_option("min_accuracy", "Keep people who reach this accuracy on every trained item.")
]
MinOverallAccuracy = Annotated[
    float | None,
    proportion_option(
        "min_overall_accuracy", "Keep people who reach this accuracy over all the trained items together."
    ),
]
AccuracyOn = Annotated[str | None, Option(help="Where accuracy is judged: training (its last blocks) or test.")]
LastBlocks = Annotated[int | None, Option(help="How many of training's last blocks count for accuracy.")]
Missing = Annotated[str | None, Option(help="omit leaves trials with no response out of shares; keep counts them.")]
Likelihood = Annotated[str, Option(help="What is fitted: table, test-trials or all-trials.")]
Workers = Annotated[int | None, Option(min=1, max=1024, help="Processes to use. By default one for each core.")]
Scheduler = Annotated[str | None, Option(help="The address of a dask.distributed scheduler to send the work to.")]
Screen = Annotated[int, Option(min=0, help="Which screen, from 0.")]


def parameters(pairs: list[str] | None, ranges: bool = True) -> dict[str, Any]:
    """Read each ``NAME=VALUE`` as a number. If `ranges` are allowed, read ``NAME=LOW:HIGH`` as a pair of numbers."""
    values: dict[str, Any] = {}
    for pair in pairs or []:
        name, _, text = pair.partition("=")
        name = name.strip()
        try:
            value = _number_or_range(text) if ranges else float(text)
        except ValueError:
            form = "NAME=VALUE or NAME=LOW:HIGH" if ranges else "NAME=VALUE"
            raise InputError(
                f"Cannot read {pair!r}. Write {form}, with a decimal point, as in learning_rate=0.2."
            ) from None
        if name in values:
            raise InputError(f"{name} is given twice. Give it once.")
        values[name] = value
    return values


def positions(nodes: str | None) -> tuple[float, ...] | None:
    """Read the value of ``--nodes``, which is positions in mm with commas between them."""
    if nodes is None:
        return None
    try:
        return tuple(float(position) for position in nodes.split(","))
    except ValueError:
        raise InputError(f"Cannot read --nodes {nodes!r}. Give positions in mm, such as 5,15,25.") from None


def _number_or_range(text: str) -> float | tuple[float, float]:
    if ":" not in text:
        return float(text)
    low, _, high = text.partition(":")
    return float(low), float(high)
