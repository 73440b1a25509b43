"""The list of commands in ``ibre --help``, which is grouped by what people use ibre for."""

from typing import Any

from typer.core import TyperGroup

USES = {
    "Try it": ("demo",),
    "Run participants": (
        "designs",
        "init",
        "preview",
        "calibrate",
        "run",
        "status",
        "rename",
        "withdraw",
        "merge",
    ),
    "Run participants online": ("publish", "serve", "collect"),
    "Analyse data": ("import", "analyse", "fit", "export"),
    "Simulate predictions": (
        "models",
        "predict",
        "trace",
        "simulate",
        "power",
        "recover",
        "discriminate",
        "findings",
        "reproduce",
    ),
}
"""The commands of each use, in the order in which a study needs them."""


def summary(command: Any) -> str:
    """Give the first paragraph of a command's help, whole."""
    return " ".join(command.help.split("\n\n")[0].split())


class CommandsByUse(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        for use, names in USES.items():
            with formatter.section(use):
                formatter.write_dl([(name.ljust(widest), summary(self.commands[name])) for name in names])
