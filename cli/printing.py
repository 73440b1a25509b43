"""What the commands print and ask: text, tables, reports, questions and progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..experiment import InputError

if TYPE_CHECKING:
    import pandas as pd
    from rich.progress import TaskID

    from ..analysis.jobs import Runner
    from ..analysis.report.page import Report


def say(text: str = "") -> None:
    """Print a line. A letter that the console lacks becomes a question mark, where print would fail."""
    from rich.console import Console

    encoding = Console().encoding
    print(text.encode(encoding, "replace").decode(encoding))


def agreed(question: str, flag: str, warning: str = "") -> bool:
    """Ask for a yes. Where nobody can answer, as in a script, stop and name the `flag` that says yes."""
    if warning:
        say(warning)
    try:
        answer = input(f"{question} [y/N] ")
    except (EOFError, OSError):
        say()
        message = f"{warning} Nothing was done, as nobody answered. To say yes, add {flag}."
        raise InputError(message.strip()) from None
    return answer.strip().casefold() in ("y", "yes")


def show_table(table: "pd.DataFrame") -> None:
    """Print a table in full, without its index."""
    say(table.to_string(index=False))


def show_report(report: "Report", out: Path) -> None:
    """Print a report's cautions and findings, and where to read the rest."""
    for line in (*report.cautions, *report.findings):
        say(line)
    say(f"\nReport: {out / 'report.html'}")


class ProgressDisplay:
    """Shows how far each task has got: as a bar in a terminal, and as a line for each tenth in a log file."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        self._console = Console(stderr=True)
        self.bars = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
            console=self._console,
            disable=not self._console.is_terminal,
        )
        self._bar_of: dict[str, TaskID] = {}
        self._tenths_logged: dict[str, int] = {}

    def update(self, task: str, done: int, total: int) -> None:
        """Show that `done` of a task's `total` jobs are finished."""
        if self._console.is_terminal:
            self._move_bar(task, done, total)
        else:
            self._log(task, done, total)

    def _move_bar(self, task: str, done: int, total: int) -> None:
        from rich.markup import escape

        if task not in self._bar_of:
            self._bar_of[task] = self.bars.add_task(escape(task))
        self.bars.update(self._bar_of[task], completed=done, total=total)

    def _log(self, task: str, done: int, total: int) -> None:
        tenths = 10 * done // total
        if self._tenths_logged.get(task) != tenths:
            self._tenths_logged[task] = tenths
            self._console.print(f"{task}: {done} of {total}", markup=False)


@contextmanager
def working(out: Path, workers: int | None = None, scheduler: str | None = None) -> Iterator["Runner"]:
    """Provide a runner that shows its progress and saves its work. First check that results can go to `out`."""
    from ..analysis.jobs import Runner
    from ..analysis.report.output_folder import check_folder
    from ..experiment.study.stored_results import PROGRESS_FOLDER

    check_folder(out)
    progress = ProgressDisplay()
    try:
        with progress.bars:
            yield Runner(workers, scheduler, out / PROGRESS_FOLDER, progress.update)
    except KeyboardInterrupt:
        say("Stopped. Give the same command again, and it goes on from here.")
        raise
