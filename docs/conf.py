"""How Sphinx builds the manual. development.md has the command."""

import sys
from importlib import metadata
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("tools")))

project = "ibre"
release = metadata.version("ibre")
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_copybutton",
    "command_reference",
    "docstrings",
]

myst_enable_extensions = ["deflist", "html_image"]
myst_heading_anchors = 4
default_role = "code"  # in a docstring, as in Markdown, text in single backticks is code

templates_path = ["tools/templates"]
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "exclude-members": "model_config"}
autodoc_inherit_docstrings = False

html_theme = "pydata_sphinx_theme"
html_title = f"ibre {release}"
html_static_path = ["tools/static"]
html_css_files = ["manual.css"]
html_show_copyright = False
html_show_sourcelink = False
html_context = {"default_mode": "light"}  # the figures have white backgrounds
html_sidebars = {"index": [], "effect": []}
html_theme_options = {"navbar_end": [], "header_links_before_dropdown": 6}
