"""The help: commands grouped by what people use ibre for, and plain words for what each option takes."""

from pathlib import Path
from typing import Any, get_args

from typer.core import TyperCommand, TyperGroup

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
_PLACEHOLDERS = {str: "TEXT", int: "INTEGER", float: "NUMBER", Path: "PATH"}


def summary(command: Any) -> str:
    """Give the first paragraph of a command's help, whole."""
    return " ".join(command.help.split("\n\n")[0].split())


class CommandsByUse(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        for use, names in USES.items():
            with formatter.section(use):
                formatter.write_dl([(name.ljust(widest), summary(self.commands[name])) for name in names])


class PlainCommand(TyperCommand):
    """A command whose help says ``--seed INTEGER``, where Typer would show a Python type."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        for parameter in self.params:
            if parameter.param_type_name == "option" and parameter.metavar is None:
                parameter.metavar = _placeholder(self.callback.__annotations__[str(parameter.name)])


def _placeholder(annotation: Any) -> str | None:
    """Name the innermost type of an annotation such as ``Annotated[list[int] | None, ...]``."""
    while get_args(annotation):
        annotation = get_args(annotation)[0]
    return _PLACEHOLDERS.get(annotation)
