"""What a report is made of, and how it becomes HTML. All text is plain, and is escaped here."""

import base64
import importlib
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, singledispatch
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from ...experiment.study.runs.records import software

FOR_THE_PAPER = "For the paper"
"""How the title of a drafted Method or Results section begins."""
MAX_TABLE_ROWS = 200
"""A page shows this many rows of a table. The CSV file has them all."""
_SAVING = {
    "svg.hashsalt": "ibre",  # the same figure gives the same file every time
    "svg.fonttype": "none",  # text stays text, which can be edited, and does not become outlines
    "pdf.fonttype": 42,  # TrueType, which can be edited, and which journals accept
}
_SYMBOL = re.compile(r"(?<![\w+&])(t|p|d|M|SD|N|F|G)(?=²|\(\d| =| &lt;| &gt;|$)")
"""A statistical symbol in escaped text. It stands before a square, its degrees of freedom or a relation, or last."""
_CODE = re.compile(r"`([^`]+)`")
"""A command, which a sentence puts in backticks for the terminal."""
_RELATION = re.compile(r"(?<=[>)²0]) (=|&lt;|&gt;) ")
"""The sign between a symbol and its value."""

Column = str | tuple[str, Callable[[Any], str]]
"""The name of a column of text, or a column's name and the function that writes its numbers."""
_Cell = tuple[str, bool]
"""A cell's text, and whether it is a number."""


@dataclass(frozen=True)
class Picture:
    """A figure with its caption. It is shown on the page, and saved beside it under its `name`."""

    name: str
    figure: Figure
    caption: str

    def saved(self, kind: str) -> bytes:
        """Give the contents of its ``svg`` or ``pdf`` file. The file has no date, so that it can be reproduced."""
        buffer = io.BytesIO()
        date_key = "Date" if kind == "svg" else "CreationDate"
        with matplotlib.rc_context(_SAVING):  # pyright: ignore[reportArgumentType]
            self.figure.savefig(buffer, format=kind, dpi=300, metadata={date_key: None})
        self.figure.set_layout_engine("none")  # the layout is settled, and working it out again is slow
        return buffer.getvalue()

    @cached_property
    def svg(self) -> bytes:
        return self.saved("svg")

    @property
    def address(self) -> str:
        """A URL that holds the image itself, so that the page stands alone."""
        return _data_url("image/svg+xml", self.svg)


@dataclass(frozen=True)
class Screenshot:
    """An image with its caption. It is only shown on the page."""

    png: bytes
    caption: str

    @property
    def address(self) -> str:
        """A URL that holds the image itself, so that the page stands alone."""
        return _data_url("image/png", self.png)


@dataclass(frozen=True)
class ReportTable:
    """A table as the page shows it.

    Attributes
    ----------
    columns : for each heading, the column of `data` that goes under it
    by : a column whose values group the rows, if any
    """

    caption: str
    data: pd.DataFrame
    columns: Mapping[str, Column]
    by: str | None = None

    @cached_property
    def shown(self) -> dict[str, tuple[str, Callable[[Any], str] | None]]:
        """The columns that exist and hold something, each with its name and the function that writes any numbers."""
        cells = self.data.head(MAX_TABLE_ROWS).to_dict("list")
        shown = {}
        for heading, column in self.columns.items():
            name, write = (column, None) if isinstance(column, str) else column
            if any(not pd.isna(cell) and cell != "" for cell in cells.get(name, ())):
                shown[heading] = (name, write)
        return shown

    def groups(self) -> list[tuple[str, list[list[_Cell]]]]:
        """List each group's title and its rows of cells. Without `by`, there is one group with no title."""
        groups: dict[str, list[list[_Cell]]] = {}
        for row in self.data.head(MAX_TABLE_ROWS).to_dict("records"):
            title = str(row[self.by]) if self.by else ""
            cells = [_cell(row[name], write) for name, write in self.shown.values()]
            groups.setdefault(title, []).append(cells)
        return list(groups.items())

    @property
    def hidden(self) -> int:
        """The number of rows that the page leaves out."""
        return max(len(self.data) - MAX_TABLE_ROWS, 0)


_Content = str | Picture | Screenshot | ReportTable


@dataclass(frozen=True)
class Section:
    """A titled part of the page. A block of text is a paragraph."""

    title: str
    blocks: Sequence[_Content]

    @property
    def filled(self) -> list[_Content]:
        """The blocks to show, which leaves out empty paragraphs and tables with no rows."""
        return [block for block in self.blocks if not _is_empty(block)]


@dataclass(frozen=True, repr=False)
class Report:
    """A page, with the files that are saved beside it.

    Reports get passed round, so only `tables` may hold participants' IDs. See `privacy`.

    Attributes
    ----------
    command : the command that makes such a report
    findings : the conclusions in words. The page opens with the first `lead` of them, the `opening` figure and the
        `cautions`, and the others follow.
    tables : saved as CSV files. A key such as ``private/exclusions`` puts the file in a folder.
    settings : stored in the output folder's manifest
    cautions : what needs the reader's attention, in a sentence or two each
    files : other files, which are saved as they are
    long_tables : tables that may be too long to hold in memory. Each is a function that gives its rows in parts.
    """

    command: str
    title: str
    subtitle: str
    findings: Sequence[str]
    sections: Sequence[Section]
    tables: Mapping[str, pd.DataFrame]
    settings: Mapping[str, Any]
    cautions: Sequence[str] = ()
    files: Mapping[str, str | bytes] = field(default_factory=dict)
    opening: Picture | None = None
    lead: int = 1
    long_tables: Mapping[str, Callable[[], Iterable[pd.DataFrame]]] = field(default_factory=dict)

    def followed_by(self, other: "Report") -> "Report":
        """Put two reports on one page. Each keeps the order of its sections, but the drafts for a paper come last."""
        own_titles = {section.title for section in self.sections}
        sections = list(self.sections)
        if self.opening and other.opening:
            sections.append(Section(other.title, [other.opening]))
        sections += [section for section in other.sections if section.title not in own_titles]
        sections.sort(key=lambda section: section.title.startswith(FOR_THE_PAPER))

        files = {**self.files, **other.files}
        for name in self.files.keys() & other.files.keys():
            files[name] = f"{self.files[name]}\n{other.files[name]}"

        return replace(
            self,
            findings=[*self.headline, *other.headline, *self.details, *other.details],
            lead=len(self.headline) + len(other.headline),
            opening=self.opening or other.opening,
            files=files,
            sections=sections,
            tables={**self.tables, **other.tables},
            long_tables={**self.long_tables, **other.long_tables},
            settings={**other.settings, **self.settings},
            cautions=list(dict.fromkeys([*self.cautions, *other.cautions])),
        )

    @property
    def headline(self) -> Sequence[str]:
        return self.findings[: self.lead]

    @property
    def details(self) -> Sequence[str]:
        return self.findings[self.lead :]

    @property
    def pictures(self) -> list[Picture]:
        """Every figure, in the order of the page."""
        pictures = [self.opening] if self.opening else []
        for section in self.sections:
            pictures += [block for block in section.blocks if isinstance(block, Picture)]
        return pictures

    def __repr__(self) -> str:
        return f"<Report: {' '.join(self.headline)}>"

    def _repr_html_(self) -> str:
        return self.summary()

    def summary(self, tables: Sequence[str] = ()) -> str:
        """Write the HTML for a notebook: the findings, the opening figure, and the names of a result's `tables`."""
        return self._render("summary.html", tables=tables)

    def html(self) -> str:
        """Write the whole page."""
        sections = [section for section in self.sections if section.filled]
        return self._render("template.html", sections=sections, version=software().get("ibre", ""))

    def _render(self, template_file: str, **values: object) -> str:
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["styled"] = _styled
        environment.tests["picture"] = lambda block: isinstance(block, Picture | Screenshot)
        template = environment.from_string(Path(__file__).with_name(template_file).read_text("utf-8"))
        return template.render(report=self, **values)


@singledispatch
def report_of(result: object) -> Report:
    """Build the report of a result. Each kind of result registers its own function, with `report_of.register`."""
    if isinstance(result, tuple(reported_classes())):
        return report_of(result)
    raise TypeError(f"There is no report for a {type(result).__name__}. Give the result of analyse, fit or the like.")


def reported_classes() -> list[type]:
    """List the kinds of result that have a report. Their modules are slow to import, so that waits until now."""
    importlib.import_module("..all_reports", __package__)
    return [kind for kind in report_of.registry if kind is not object]


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _cell(value: Any, write: Callable[[Any], str] | None) -> _Cell:
    is_number = write is not None
    if pd.isna(value):
        return "–", is_number
    return (write or str)(value), is_number


def _is_empty(block: _Content) -> bool:
    if isinstance(block, ReportTable):
        return len(block.data) == 0
    return not block


def _styled(text: str) -> Markup:
    """Escape text, and give its statistical symbols the italics and subscripts of APA style."""
    html = str(escape(text))
    html = _SYMBOL.sub(r"<i>\1</i>", html)
    html = _RELATION.sub(r"&nbsp;\1&nbsp;", html)  # a symbol stays on one line with its value
    html = _CODE.sub(r"<code>\1</code>", html)
    html = html.replace("BF10", "BF<sub>10</sub>")
    html = html.replace("(d_z)", "(<i>d</i><sub>z</sub>)")
    return Markup(html.replace("η²G", "η<sup>2</sup><sub>G</sub>"))
