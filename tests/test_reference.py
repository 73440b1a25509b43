"""The Python reference is complete, and the examples in docstrings really run."""

import doctest
import importlib
import inspect
import pkgutil
import re
import typing

import pytest
from conftest import ROOT

LAYERS = ("experiment", "models", "analysis", "cli")
MODULES_WITH_EXAMPLES = [
    ".".join(("ibre", *file.relative_to(ROOT).with_suffix("").parts))
    for layer in LAYERS
    for file in sorted((ROOT / layer).rglob("*.py"))
    if re.search(r">>> (?!.*\+SKIP)", file.read_text("utf-8"))
]


def referenced():
    """Each name in the reference, with the object that it stands for."""
    found = {}
    for line in (ROOT / "docs" / "api.md").read_text("utf-8").splitlines():
        if line.startswith(".. currentmodule::"):
            module = line.split()[-1]
        elif entry := re.fullmatch(r"   ~?((?:\w+\.)*)(\w+)", line):
            inner_module, name = entry.groups()
            found[name] = pkgutil.resolve_name(f"{module}.{inner_module}".rstrip(".") + f":{name}")
    return found


REFERENCE = referenced()
FUNCTIONS = [name for name, described in REFERENCE.items() if inspect.isfunction(described)]


def section(name, heading):
    """The text under one heading of a docstring, which is empty if there is no such heading."""
    found = re.search(rf"(?ms)^{heading}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", inspect.getdoc(REFERENCE[name]))
    return found[1] if found else ""


@pytest.mark.parametrize("name", REFERENCE)
def test_every_name_in_the_reference_has_a_docstring(name):
    assert REFERENCE[name].__doc__


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_describes_just_the_parameters_that_it_has(name):
    entries = re.findall(r"(?m)^(\w[\w, ]*) : \S", section(name, "Parameters"))
    described = {parameter for entry in entries for parameter in entry.split(", ")}
    assert described == set(inspect.signature(REFERENCE[name]).parameters)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_says_what_it_returns(name):
    returns_something = inspect.signature(REFERENCE[name]).return_annotation is not None
    assert bool(section(name, "Returns")) == returns_something


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_an_example_that_is_run(name):
    examples = doctest.DocTestParser().get_examples(section(name, "Examples"))
    calls = [example for example in examples if f"{name}(" in example.source]
    assert calls
    if name != "reproduce":  # it takes minutes, and has tests of its own
        assert not all(call.options.get(doctest.SKIP) for call in calls)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_class_that_a_function_returns_is_in_the_reference(name):
    returned = inspect.signature(REFERENCE[name]).return_annotation
    for kind in typing.get_args(returned) or [returned]:
        if getattr(kind, "__module__", "").startswith("ibre."):
            assert kind.__name__ in REFERENCE


@pytest.mark.slow
@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_the_examples_in_docstrings_give_what_they_show(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(importlib.import_module(module), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert results.attempted > 0
    assert results.failed == 0
