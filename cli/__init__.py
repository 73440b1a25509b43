"""The `ibre` command.

Each command reads its arguments, calls the library and prints. It imports the models and the analyses only when it
runs, so that the other commands start quickly.
"""

import sys
import warnings
from contextvars import copy_context
from typing import Annotated, Any

import typer

from ..experiment import InputError
from ..experiment.errors import SPELLING
from ..experiment.quick_exit import exit_quickly
from . import (
    analysis_commands,
    fitting_commands,
    import_commands,
    lab_commands,
    model_commands,
    online_commands,
    paper_commands,
    planning_commands,
    power_command,
    study_commands,
)
from .flags import as_flag
from .help_page import CommandsByUse, PlainCommand

_COMMAND_MODULES = (
    study_commands,
    lab_commands,
    analysis_commands,
    import_commands,
    model_commands,
    fitting_commands,
    online_commands,
    paper_commands,
    planning_commands,
    power_command,
)
"""Each lists its functions in ``COMMANDS``."""
_COMMANDS_WITH_OPTIONAL_DATA = ("predict", "trace")


def _show_version(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if version:
        from importlib import metadata

        print("ibre", metadata.version("ibre"))
        raise typer.Exit


def _make_app() -> typer.Typer:
    app = typer.Typer(
        help="Run, analyse and model experiments on the inverse base-rate effect.",
        epilog="`ibre COMMAND --help` lists a command's options.",
        cls=CommandsByUse,
        callback=_show_version,
        invoke_without_command=True,
        no_args_is_help=True,
        add_completion=False,
        context_settings={"max_content_width": 120},
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in _COMMAND_MODULES:
        for function in module.COMMANDS:
            name = function.__name__.rstrip("_")  # a function cannot be called import
            app.command(name, cls=PlainCommand)(function)
    return app


app = _make_app()


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit. The arguments are those of the command line, unless others are given."""
    if arguments is None:
        arguments = sys.argv[1:]
        if "run" not in arguments:  # a lab's file of event markers may leave its log for Python to close
            exit_quickly()
    # With a context of its own, the command does not leave a Python caller's messages spelling flags.
    copy_context().run(_run, arguments)


def _run(arguments: list[str]) -> None:
    """Run a command. A user's mistake, or a file that cannot be used, ends it with one message and no traceback."""
    SPELLING.set(as_flag)
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(_repeat_flags(arguments), prog_name="ibre")
        except InputError as error:
            sys.exit(f"Error: {error}")
        except OSError as error:
            file = error.filename or "a file"
            sys.exit(f"Error: cannot use {file}: {error.strerror}. Check the path and the free space.")


def _show_warning(message: Warning | str, *details: object, **named_details: object) -> None:
    """Print a warning without the file and line of source that Python would add."""
    print(f"Warning: {message}", file=sys.stderr)


def _repeat_flags(arguments: list[str]) -> list[str]:
    """Rewrite ``--model a b`` as ``--model a --model b``, unless ``b`` could be the command's own argument."""
    group: Any = typer.main.get_command(app)
    if len(arguments) < 2 or arguments[0] not in group.commands:
        return arguments
    parameters = group.commands[arguments[0]].params
    flag_comes_first = arguments[1].startswith("-")
    may_be_data = flag_comes_first and arguments[0] in _COMMANDS_WITH_OPTIONAL_DATA
    takes_argument = any(parameter.param_type_name == "argument" for parameter in parameters)
    if takes_argument and flag_comes_first and not may_be_data:
        return arguments

    repeatable = {flag for parameter in parameters if parameter.multiple for flag in parameter.opts}
    rewritten = []
    last_flag = ""
    for word in arguments:
        if word.startswith("-"):
            last_flag = word
        elif last_flag in repeatable and rewritten[-1] != last_flag:
            is_data = may_be_data and model_commands.names_data(word)
            if not is_data:
                rewritten.append(last_flag)
        rewritten.append(word)
    return rewritten
