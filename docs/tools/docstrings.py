"""A Sphinx extension that turns our docstrings into the reStructuredText that they mean.

They have NumPy's sections, but leave types to the signature. So an entry is ``name : meaning`` on one line, and
Returns is prose. Napoleon would show both as types.
"""

import dataclasses
import re

import pandas as pd
from ibre.analysis.results import Tables
from sphinx.application import Sphinx

SECTION = re.compile(r"(?m)^(\w+)\n-{3,}\n")
ENTRY = re.compile(r"(?m)^([\w*, ]+?) : ")
PAGE = re.compile(r"\bdocs/([\w-]+)\.md")
CLASS = re.compile(r"(?<!`)`([A-Z][a-z]\w+)`(?!`)")
FUNCTION = re.compile(r"(?<=\bfor )`(\w+)`(?!`)")


def as_rst(docstring):
    """Give each section a heading, and make its entries a definition list."""
    introduction, *sections = SECTION.split(docstring)
    parts = [with_links(introduction)]
    for heading, text in zip(sections[::2], sections[1::2], strict=True):
        if heading in ("Parameters", "Attributes"):
            text = ENTRY.sub(r"``\1``\n    ", text)
        if heading != "Examples":
            text = with_links(text)
        parts.append(f".. rubric:: {heading}\n\n{text}")
    return "\n".join(parts)


def with_links(text):
    """Link the manual's pages, classes, and a function as in "as for `fit`". An unknown name stays as code."""
    text = PAGE.sub(r":doc:`/\1`", text)
    text = CLASS.sub(r":py:class:`.\1`", text)
    return FUNCTION.sub(r":py:obj:`.\1`", text)


def is_result(described):
    return isinstance(described, type) and issubclass(described, Tables) and dataclasses.is_dataclass(described)


def rewrite(sphinx: Sphinx, what, name, described, options, lines):
    lines[:] = [*as_rst("\n".join(lines)).splitlines(), ""]
    if is_result(described):
        tables = [f"``{field.name}``" for field in dataclasses.fields(described) if field.type is pd.DataFrame]
        lines += [".. rubric:: Tables", "", ", ".join(tables), ""]


def hide_signature_of_result(sphinx: Sphinx, what, name, described, options, signature, return_annotation):
    """Users never make a result, so its arguments would only be in the way."""
    if is_result(described):
        return "", None
    return None


def setup(sphinx: Sphinx):
    sphinx.connect("autodoc-process-docstring", rewrite)
    sphinx.connect("autodoc-process-signature", hide_signature_of_result)
    return {"parallel_read_safe": True}
