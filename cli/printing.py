"""What the commands print."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from ..experiment import InputError

if TYPE_CHECKING:
    from ..analysis.jobs import Runner
    from ..analysis.report.page import Report

CHECKPOINTS = ".progress"


def say(text: str = "") -> None:
    """A console that lacks a letter shows a question mark, where print would fail."""
    encoding = Console().encoding
    print(text.encode(encoding, "replace").decode(encoding))


def agreed(question: str, flag: str, warning: str = "") -> bool:
    """Ask for a yes. Where nobody can answer, as in a script, stop and name the `flag` that says yes."""
    if warning:
        say(warning)
    try:
        return input(f"{question} [y/N] ").strip().casefold() in ("y", "yes")
    except (EOFError, OSError):
        say()
        raise InputError(f"{warning} Nothing was done, as nobody answered. To say yes, add {flag}.".strip()) from None


def show_table(table: pd.DataFrame) -> None:
    say(table.to_string(index=False))


def show_report(report: "Report", out: Path) -> None:
    for line in (*report.cautions, *report.findings):
        say(line)
    say(f"\nReport: {out / 'report.html'}")


@contextmanager
def working(out: Path, workers: int | None = None, scheduler: str | None = None) -> Iterator["Runner"]:
    """A runner that shows its progress. Checks first that results can go to `out`."""
    from ..analysis.jobs import Runner
    from ..analysis.report.output_folder import check_folder

    check_folder(out)
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    tasks: dict[str, TaskID] = {}
    tenths: dict[str, int] = {}
    with Progress(*columns, console=console, disable=not console.is_terminal) as bars:

        def progress(name: str, done: int, total: int) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(escape(name))
            bars.update(tasks[name], completed=done, total=total)
            if not console.is_terminal and tenths.get(name) != 10 * done // total:  # a log file gets lines
                tenths[name] = 10 * done // total
                console.print(f"{name}: {done} of {total}", markup=False)

        yield Runner(workers, scheduler, out / CHECKPOINTS, progress)
