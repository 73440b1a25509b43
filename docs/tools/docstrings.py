"""A Sphinx extension that turns our docstrings into the reStructuredText that they mean.

They have NumPy's sections, but leave types to the signature. So an entry is ``name : meaning`` on one line, and
Returns is prose. Napoleon would show both as types.
"""

import re

from sphinx.application import Sphinx

SECTION = re.compile(r"(?m)^(\w+)\n-{3,}\n")
ENTRY = re.compile(r"(?m)^([\w*, ]+?) : ")
PAGE = re.compile(r"\bdocs/([\w-]+)\.md")


def as_rst(docstring):
    """Give each section a heading, make its entries a definition list, and link the manual's pages."""
    introduction, *sections = SECTION.split(PAGE.sub(r":doc:`/\1`", docstring))
    parts = [introduction]
    for heading, text in zip(sections[::2], sections[1::2], strict=True):
        if heading in ("Parameters", "Attributes"):
            text = ENTRY.sub(r"``\1``\n    ", text)
        parts.append(f".. rubric:: {heading}\n\n{text}")
    return "\n".join(parts)


def rewrite(sphinx: Sphinx, what, name, described, options, lines):
    lines[:] = [*as_rst("\n".join(lines)).splitlines(), ""]


def setup(sphinx: Sphinx):
    sphinx.connect("autodoc-process-docstring", rewrite)
    return {"parallel_read_safe": True}
