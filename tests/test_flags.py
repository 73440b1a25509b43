"""A message names an argument as its reader would type it: as a keyword in Python, and as a flag in a command."""

import ast

import pytest
import typer
from conftest import ROOT
from ibre.cli import app
from ibre.cli.flags import as_flag
from ibre.experiment import InputError, load_data
from ibre.experiment.errors import argument
from ibre.models import simulate


@pytest.mark.parametrize(
    ("name", "value", "keyword", "flag"),
    [
        ("min_accuracy", None, "min_accuracy", "--min-accuracy"),
        ("min_accuracy", 0, "min_accuracy=0", "--min-accuracy 0"),
        ("workers", 1, "workers=1", "--workers 1"),
        ("accuracy_on", "test", 'accuracy_on="test"', "--accuracy-on test"),
        ("quick", True, "quick=True", "--quick"),
        ("designs", None, "designs", "--design"),
        ("include", ["pilot", "simulated"], 'include=["pilot", "simulated"]', "--include pilot --include simulated"),
    ],
)
def test_each_kind_of_value_has_both_spellings(name, value, keyword, flag):
    assert argument(name, value) == keyword
    assert as_flag(name, value) == flag


def test_one_message_names_a_flag_in_the_command_and_an_argument_in_python_afterwards(tmp_path, ibre):
    table = tmp_path / "bare.csv"
    simulate(ROOT / "docs" / "examples" / "my_design.toml", "adit", 1).to_csv(table)
    from_command = ibre("analyse", table, "--out", tmp_path / "out", fails=True)
    with pytest.raises(InputError) as in_python:
        load_data(table)
    assert from_command.endswith("give its file with --design.")
    assert from_command.replace("--design", "designs") == f"Error: {in_python.value}"


def names_given_to_argument():
    """Yield each name that the source spells out in a call of `argument`, with its place."""
    for folder in ("experiment", "models", "analysis", "cli"):
        for file in (ROOT / folder).rglob("*.py"):
            text = file.read_text("utf-8")
            if "argument(" not in text:
                continue
            for node in ast.walk(ast.parse(text)):
                is_call = isinstance(node, ast.Call) and ast.unparse(node.func) in ("argument", "errors.argument")
                if is_call and isinstance(node.args[0], ast.Constant):
                    yield node.args[0].value, f"{file.relative_to(ROOT)}:{node.lineno}"


def test_every_argument_that_a_message_names_is_a_flag_of_some_command():
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for parameter in command.params for flag in parameter.opts}
    named = list(names_given_to_argument())
    assert named
    assert [f"{place}: {as_flag(name)}" for name, place in named if as_flag(name) not in flags] == []
