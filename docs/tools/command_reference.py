"""A Sphinx extension that writes the reference of the commands from their own help."""

import typer
from ibre.cli import app
from ibre.cli.help_page import USES
from sphinx.application import Sphinx

PAGE = "commands"


def reference():
    """Write a section for each use, and under it each command's summary, usage and options."""
    group = typer.main.get_command(app)
    lines = []
    for use, names in USES.items():
        lines += ["", f"## {use}"]
        for name in names:
            lines += describe(name, group.commands[name])
    return "\n".join(lines)


def describe(name, command):
    context = typer.Context(command, info_name=f"ibre {name}")
    usage = " ".join(["ibre", name, *command.collect_usage_pieces(context)])
    lines = ["", f"### ibre {name}", "", command.help, "", "```text", usage, "```", ""]
    for rows in command.help_rows(context).values():
        for spelling, meaning in rows:
            if spelling != "--help":
                lines += [f"`{spelling}`", f": {meaning}", ""]
    return lines


def add_reference(sphinx: Sphinx, page, source):
    if page == PAGE:
        source[0] += reference()


def setup(sphinx: Sphinx):
    sphinx.connect("source-read", add_reference)
    return {"parallel_read_safe": True}
