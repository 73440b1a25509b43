"""Commands for data: the demo, analysis, import and export."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..experiment import export_study, import_study, load_data
from . import options as o
from .printing import say, show_report, working


def demo(folder: Annotated[Path, Argument(help="Where to put it.")] = Path("ibre-demo"), seed: o.Seed = 0) -> None:
    """Do the whole job on simulated participants. No screen is needed."""
    from ..analysis.demo import demo

    with working(folder) as runner:
        report = demo(folder, seed, runner)
    show_report(report, folder)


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
    from ..analysis import analyse, load, write_report

    rule = {"min_accuracy": min_accuracy, "accuracy_on": accuracy_on, "last_blocks": last_blocks, "missing": missing}
    show_report(write_report(out, analyse(load(data, design or (), include or ()), **rule)), out)


def import_(
    files: Annotated[list[Path], Argument(help="CSV, TSV, space-separated or xlsx files.")],
    mapping: Annotated[Path, Option(help="The TOML file that says what the columns and codes mean.")],
    out: o.NewStudy,
) -> None:
    """Turn another lab's tables into a study."""
    # Windows shells leave patterns such as *.csv to the program, and Typer expands them only from sys.argv.
    found = [
        each for file in files for each in ([file] if file.exists() else sorted(file.parent.glob(file.name)) or [file])
    ]
    data = import_study(found, mapping, out)
    missing = (data.trials["response"] == "").to_numpy().sum()
    say(
        f"Imported {sum(map(len, data.samples)):,} participants and {len(data.trials):,} trials ({missing:,} with "
        f"no response) into {out}."
    )
    for note in data.notes:
        say(note)


def export(
    study: o.Study,
    out: Annotated[Path, Option(help="The folder to make.")],
    include: o.Include = None,
    seed: Annotated[int | None, Option(min=0, help="Makes the new IDs repeatable. Keep it secret.")] = None,
) -> None:
    """Write a Psych-DS data set to share, with new IDs and no dates."""
    data = load_data(study, include=include or ())
    export_study(data, out, seed)
    say(f"Exported {sum(map(len, data.samples)):,} participants to {out}.")
    for participant, reason in data.left_out:
        say(f"Left out {participant} ({reason}).")
