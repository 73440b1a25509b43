"""What a report is made of, and how it becomes HTML. All text is plain, and is escaped here."""

import base64
import io
import re
from collections.abc import Callable, Mapping, Sequence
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

MAX_TABLE_ROWS = 200
_SAVING = {"svg.hashsalt": "ibre", "pdf.fonttype": 42}
Column = str | tuple[str, Callable[[Any], str]]
"""The name of a column of text, or a column's name and how to write its numbers."""


@dataclass(frozen=True)
class Picture:
    name: str
    figure: Figure
    caption: str

    def saved(self, kind: str) -> bytes:
        buffer = io.BytesIO()
        undated = {"Date" if kind == "svg" else "CreationDate": None}
        with matplotlib.rc_context(_SAVING):  # pyright: ignore[reportArgumentType]
            self.figure.savefig(buffer, format=kind, dpi=300, metadata=undated)
        self.figure.set_layout_engine("none")  # the layout is settled, and working it out again is slow
        return buffer.getvalue()

    @cached_property
    def svg(self) -> bytes:
        return self.saved("svg")

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


@dataclass(frozen=True)
class Screenshot:
    png: bytes
    caption: str

    @property
    def address(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()


@dataclass(frozen=True)
class Table:
    """`columns` maps each heading to its column. Rows are grouped under the values of `by`, if it is given."""

    caption: str
    data: pd.DataFrame
    columns: Mapping[str, Column]
    by: str | None = None

    @cached_property
    def shown(self) -> dict[str, tuple[str, Callable[[Any], str] | None]]:
        """The columns that exist and hold something."""
        columns = {heading: (each, None) if isinstance(each, str) else each for heading, each in self.columns.items()}
        top = self.data.head(MAX_TABLE_ROWS).to_dict("list")
        filled = {name for name, cells in top.items() if any(not pd.isna(cell) and cell != "" for cell in cells)}
        return {heading: column for heading, column in columns.items() if column[0] in filled}

    def groups(self) -> list[tuple[str, list[list[tuple[str, bool]]]]]:
        groups: dict[str, list] = {}
        for row in self.data.head(MAX_TABLE_ROWS).to_dict("records"):
            cells = [
                ("–" if pd.isna(row[name]) else (write or str)(row[name]), write is not None)
                for name, write in self.shown.values()
            ]
            groups.setdefault(str(row[self.by]) if self.by else "", []).append(cells)
        return list(groups.items())

    @property
    def hidden(self) -> int:
        return max(len(self.data) - MAX_TABLE_ROWS, 0)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Picture | Screenshot | Table]

    def holds(self, kind: type) -> bool:
        return any(isinstance(block, kind) for block in self.blocks)

    @property
    def filled(self) -> list[str | Picture | Screenshot | Table]:
        return [each for each in self.blocks if (len(each.data) if isinstance(each, Table) else each)]


@dataclass(frozen=True, repr=False)
class Report:
    """The page opens with the first `lead` findings and the `opening` figure, and the other findings follow.

    `tables` become CSV files, and `files` are written as they are.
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

    def followed_by(self, other: "Report") -> "Report":
        """One page for both, with the figures first, then the tables, then the prose."""
        sections = [
            *self.sections,
            *(each for each in other.sections if each.title not in {own.title for own in self.sections}),
        ]
        if self.opening and other.opening:
            sections.append(Section(other.title, [other.opening]))
        both = self.files.keys() & other.files.keys()
        return replace(
            self,
            findings=[*self.headline, *other.headline, *self.details, *other.details],
            lead=len(self.headline) + len(other.headline),
            opening=self.opening or other.opening,
            files={**self.files, **other.files, **{name: f"{self.files[name]}\n{other.files[name]}" for name in both}},
            sections=sorted(sections, key=lambda each: (not each.holds(Picture), not each.holds(Table))),
            tables={**self.tables, **other.tables},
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
        blocks = [self.opening, *(block for section in self.sections for block in section.blocks)]
        return [block for block in blocks if isinstance(block, Picture)]

    def __repr__(self) -> str:
        return f"<Report: {' '.join(self.headline)}>"

    def _repr_html_(self) -> str:
        return self.summary()

    def summary(self, tables: Sequence[str] = ()) -> str:
        """For a notebook: the findings, the opening figure, and the names of a result's `tables`."""
        return self.html("summary.html", tables=tables)

    def html(self, page: str = "template.html", **more: object) -> str:
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["styled"] = _styled
        environment.tests["picture"] = lambda block: isinstance(block, Picture | Screenshot)
        template = environment.from_string(Path(__file__).with_name(page).read_text("utf-8"))
        sections = [section for section in self.sections if section.filled]
        return template.render(report=self, sections=sections, version=software().get("ibre", ""), **more)


@singledispatch
def report_of(result: object) -> Report:
    """Each kind of result registers its own builder."""
    raise TypeError(f"There is no report for a {type(result).__name__}. Give the result of analyse, fit or the like.")


def _styled(text: str) -> Markup:
    """Statistical symbols in italics and with their subscripts, as APA style has them."""
    html = re.sub(r"(?<![\w+&])(t|p|d|M|SD|N|F|G)(?=²|\(\d| =| &lt;| &gt;|$)", r"<i>\1</i>", str(escape(text)))
    html = re.sub(r"(?<=[>)²0]) (=|&lt;|&gt;) ", r"&nbsp;\1&nbsp;", html)  # a symbol stays with its value
    return Markup(html.replace("BF10", "BF<sub>10</sub>"))
