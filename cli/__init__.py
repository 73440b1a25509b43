"""The `ibre` command: parse, call the library, print. Commands import the models only when they need them."""

import sys
import warnings
from contextvars import copy_context
from importlib import metadata
from typing import Annotated, Any

import typer

from ..experiment import InputError
from ..experiment.errors import SPELLING
from . import (
    analysis_commands,
    fitting_commands,
    import_commands,
    lab_commands,
    model_commands,
    paper_commands,
    planning_commands,
    study_commands,
)
from .flags import as_flag

app = typer.Typer(
    help="Run, analyse and model experiments on the inverse base-rate effect.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 120},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _module in (
    study_commands,
    lab_commands,
    analysis_commands,
    import_commands,
    model_commands,
    fitting_commands,
    paper_commands,
    planning_commands,
):
    for _command in _module.COMMANDS:
        app.command(_command.__name__.rstrip("_"))(_command)


@app.callback(invoke_without_command=True)
def _start(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if version:
        print("ibre", metadata.version("ibre"))
        raise typer.Exit


_REPEATED = (
    "--design",
    "--model",
    "--participants",
    "--param",
    "--fix",
    "--include",
    "--keep",
    "--answer",
    "--participant",
)
_NO_ARGUMENT = ("simulate", "power", "recover", "discriminate")


def main(arguments: list[str] | None = None) -> None:
    copy_context().run(_run, sys.argv[1:] if arguments is None else arguments)


def _run(arguments: list[str]) -> None:
    SPELLING.set(as_flag)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
        try:
            app(_spread(arguments), prog_name="ibre")
        except InputError as error:
            sys.exit(f"Error: {error}")
        except OSError as error:
            sys.exit(
                f"Error: cannot use {error.filename or 'a file'}: {error.strerror}. Check the path and the free space."
            )


def _spread(arguments: list[str]) -> list[str]:
    """Read ``--model a b`` as ``--model a --model b``, unless ``b`` could be the command's own argument."""
    group: Any = typer.main.get_command(app)
    if len(arguments) < 2 or arguments[0] not in group.commands:
        return arguments
    parameters = group.commands[arguments[0]].params
    if arguments[1].startswith("-") and any(each.param_type_name == "argument" for each in parameters):
        return arguments
    repeated = {flag for each in parameters if each.multiple for flag in each.opts}
    spread, option = [], ""
    for argument in arguments:
        if argument.startswith("-"):
            option = argument
        elif option in repeated and spread[-1] != option:
            spread.append(option)
        spread.append(argument)
    return spread
