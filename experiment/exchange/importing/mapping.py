"""The mapping file: what another lab's columns and codes mean."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from ...design.schema import Design
from ...errors import InputError
from ...files import FORMAT, Strict, any_case

UNSAID = "?"
"""What a drafted mapping has where only the user knows."""
ANY = "*"
"""In ``[rows]``, any cell that is filled."""


def _as_list(value: Any) -> Any:
    """One value stands for a list of it, and a number or a truth value for its text."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each) if isinstance(each, int | float) else each for each in values]


def _check_codes(section: Any) -> Any:
    def flat(table: Any) -> bool:
        return isinstance(table, dict) and all(isinstance(name, str) for name in table.values())

    for code, meaning in section.items() if isinstance(section, dict) else ():
        if flat(meaning):
            raise ValueError(f'a code with a point in it needs quotes, as in "{code}.{next(iter(meaning), "")}"')
        if not isinstance(meaning, str) and not (isinstance(meaning, dict) and all(map(flat, meaning.values()))):
            raise ValueError(f"{code} must be given one name, in quotes. Other keys go above the first [section]")
    return {str(code): meaning for code, meaning in section.items()} if isinstance(section, dict) else section


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: [name for name in _as_list(value) if name != ""])]
Codes = Annotated[dict[str, str | dict[str, dict[str, str]]], BeforeValidator(_check_codes)]
"""Code -> name, or column -> its value -> code -> name where codes differ by person."""


class Columns(Strict):
    """Their columns for each of ours. An item's cues are spread over them; otherwise the first filled one counts."""

    participant: Names = ()
    group: Names = ()
    phase: Names
    block: Names = ()
    trial: Names = ()
    item: Names = ()
    response: Names
    correct: Names = ()
    rt: Names = ()
    confidence: Names = ()


class Rules(Strict):
    """See docs/importing.md for the meaning of each key."""

    format: int = FORMAT
    design: str
    source: str = ""
    trials_restart: bool = False
    watched_phases: Texts = ()
    missing: Texts = ()
    rt_unit: Annotated[Literal["ms", "s"], any_case()] | None = None
    rows: dict[str, Texts] = {}
    columns: Columns
    phases: Codes = {}
    cues: Codes = {}
    cue_columns: dict[str, str] = {}
    height_columns: dict[str, str] = {}
    responses: Codes = {}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.columns.item) == bool(self.cue_columns):
            raise ValueError("give either columns.item or a [cue_columns] section")
        if self.columns.rt and not self.rt_unit:
            raise ValueError('columns.rt needs rt_unit = "ms" or "s"')
        for key, names in self.columns:
            if UNSAID in names or (key in ("phase", "response") and not names):
                raise ValueError(f"say in [columns] which column holds the {key}")
        return self

    @property
    def named_columns(self) -> list[str]:
        """Every column that the mapping names."""
        told = [column for codes in (self.phases, self.cues, self.responses) for column in telling_columns(codes)]
        mapped = [name for _, names in self.columns for name in names]
        return list(dict.fromkeys([*mapped, *self.rows, *self.cue_columns, *self.height_columns, *told]))

    def check_said(self, where: object) -> None:
        """Refuse a draft that is not finished."""
        for section in ("phases", "cues", "cue_columns", "responses"):
            if unsaid := [code for code, name in meanings(getattr(self, section)) if name == UNSAID]:
                raise InputError(
                    f'{where}: [{section}] still has "{UNSAID}" for {", ".join(unsaid[:8])}. Say what each code means.'
                )

    def check_against(self, design: Design, where: object) -> None:
        """Refuse a name that the design does not have."""
        items = [name for _, name in meanings(self.cues)]
        cues = [cue.partition("@")[0].strip() for item in items for cue in item.split("+")]
        for kind, names, allowed in (
            ("phases", [*(n for _, n in meanings(self.phases)), *self.watched_phases], [p.name for p in design.phases]),
            ("cues", [*cues, *self.cue_columns.values(), *self.height_columns.values()], design.cues),
            ("outcomes", [name for _, name in meanings(self.responses)], design.outcomes),
        ):
            known = {"", *(name.casefold() for name in allowed)}
            if wrong := [name for name in names if name.casefold() not in known]:
                raise InputError(
                    f"{where}: {wrong[0]!r} is not among the {kind} of {design.name}: {', '.join(allowed)}. "
                    "Their code goes on the left, and the design's name on the right."
                )
        if self.height_columns and not design.display.has_heights:
            raise InputError(f"{where}: {design.name} shows words, so the mapping can have no [height_columns].")


def meanings(codes: Codes) -> Iterator[tuple[str, str]]:
    """Each code with its name, for whichever person."""
    for code, meaning in codes.items():
        if isinstance(meaning, str):
            yield code, meaning
        else:
            yield from (pair for table in meaning.values() for pair in table.items())


def held_in(code: str) -> str:
    """The column that a code such as ``{common_key}`` points to, if any."""
    found = re.fullmatch(r'\{([^{}"]+)\}', code)
    return found[1] if found else ""


def telling_columns(codes: Codes) -> list[str]:
    """The columns that say which codes hold in a row."""
    choosing = [column for column, meaning in codes.items() if not isinstance(meaning, str)]
    return list(dict.fromkeys([*choosing, *filter(None, (held_in(code) for code, _ in meanings(codes)))]))
