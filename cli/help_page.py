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
    """A command whose help says ``DATA`` and ``--seed INTEGER``, where Typer would show Python's types."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        for parameter in self.params:
            if parameter.param_type_name == "option" and parameter.metavar is None:
                parameter.metavar = _placeholder(self.callback.__annotations__[str(parameter.name)])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = ["[OPTIONS]"]
        for parameter in self.params:
            if parameter.param_type_name == "argument":
                name = _argument_name(parameter)
                pieces.append(name if parameter.required else f"[{name}]")
        return pieces

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, rows in self.help_rows(ctx).items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def help_rows(self, ctx: Any) -> dict[str, list[tuple[str, str]]]:
        """Give the spelling and the meaning of each argument and each option, under their headings."""
        rows: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                _, meaning = record
                if parameter.param_type_name == "argument":
                    rows["Arguments"].append((_argument_name(parameter), meaning))
                else:
                    rows["Options"].append(record)
        return rows


def _argument_name(parameter: Any) -> str:
    name = parameter.name.upper()
    return name if parameter.nargs == 1 else f"{name}..."


def _placeholder(annotation: Any) -> str | None:
    """Name the innermost type of an annotation such as ``Annotated[list[int] | None, ...]``."""
    while get_args(annotation):
        annotation = get_args(annotation)[0]
    return _PLACEHOLDERS.get(annotation)
