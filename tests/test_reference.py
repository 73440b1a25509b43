"""The Python reference is complete, and the examples in docstrings really run."""

import doctest
import importlib
import re

import pytest
from conftest import ROOT

LAYERS = ("experiment", "models", "analysis", "cli")
MODULES_WITH_EXAMPLES = [
    ".".join(("ibre", *file.relative_to(ROOT).with_suffix("").parts))
    for layer in LAYERS
    for file in sorted((ROOT / layer).rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


def referenced():
    """Each name in the reference, with the object that it stands for."""
    found = {}
    for line in (ROOT / "docs" / "api.md").read_text("utf-8").splitlines():
        if line.startswith(".. currentmodule::"):
            module = importlib.import_module(line.split()[-1])
        elif re.fullmatch(r"   \w+", line):
            found[line.strip()] = getattr(module, line.strip())
    return found


@pytest.mark.parametrize("name", referenced())
def test_every_name_in_the_reference_has_a_docstring(name):
    assert referenced()[name].__doc__


@pytest.mark.slow
@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_the_examples_in_docstrings_give_what_they_show(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(importlib.import_module(module), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert results.attempted > 0
    assert results.failed == 0
