"""The mapping file, which says what another lab's columns and codes mean."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from ...design.schema import Design, any_has_bars
from ...errors import InputError
from ...tables.cell_text import column_key
from ...validation import FORMAT, Strict, any_case
from ...wording import first_few
from .placeholders import PLACEHOLDER, placeholders

UNKNOWN = "?"
"""What a draft has where only the user knows."""
ANY = "*"
"""In ``[rows]``, any cell that is filled."""


def _as_list(value: Any) -> list[Any]:
    """Let one value stand for a list of it, and a number or a truth value for its text."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(entry) if isinstance(entry, int | float) else entry for entry in values]


def _as_column_list(value: Any) -> list[Any]:
    return [name for name in _as_list(value) if name != ""]


def _is_code_table(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(name, str) for name in value.values())


def _check_codes(section: Any) -> Any:
    """Explain the usual slips in a section of codes, which pydantic would describe in its own terms."""
    if not isinstance(section, dict):
        return section
    for code, meaning in section.items():
        if _is_code_table(meaning):
            raise ValueError(f'a code with a point in it needs quotes, as in "{code}.{next(iter(meaning), "")}"')
        has_a_table_for_each_value = isinstance(meaning, dict) and all(map(_is_code_table, meaning.values()))
        if not isinstance(meaning, str) and not has_a_table_for_each_value:
            raise ValueError(f"{code} must be given one name, in quotes. Other keys go above the first [section]")
    return {str(code): meaning for code, meaning in section.items()}


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
ColumnList = Annotated[tuple[str, ...], BeforeValidator(_as_column_list)]
Codes = Annotated[dict[str, str | dict[str, dict[str, str]]], BeforeValidator(_check_codes)]
"""A section of codes. It gives each code a name, or has a table of them for each value of some column::

    [responses]                # {"f": "C"}
    f = "C"

    [responses.version.a]      # {"version": {"a": {"f": "C"}}}, for rows whose column version holds a
    f = "C"
"""


class ColumnMapping(Strict):
    """Their columns, or templates over them, for each of our columns.

    Where there are several, an item's cues are spread over them. For the other keys, the first filled one counts.
    """

    participant: ColumnList = ()
    group: ColumnList = ()
    phase: ColumnList = ()
    block: ColumnList = ()
    trial: ColumnList = ()
    item: ColumnList = ()
    response: ColumnList = ()
    rating: ColumnList = ()
    rated: ColumnList = ()
    correct: ColumnList = ()
    accuracy: ColumnList = ()
    rt: ColumnList = ()
    confidence: ColumnList = ()

    @property
    def answers(self) -> tuple[str, ...]:
        """The columns that hold what people answered, whether choices or ratings."""
        return (*self.response, *self.rating)


class ImportMapping(Strict):
    """The content of a mapping file. docs/importing.md gives the meaning of each key."""

    format: int = FORMAT
    design: str
    source: str = ""
    path: str = ""
    names: Texts = ()
    trials_restart: bool = False
    watched_phases: Texts = ()
    expect_chance: bool = False
    missing: Texts = ()
    rt_unit: Annotated[Literal["ms", "s"], any_case()] | None = None
    rows: dict[str, Texts] = {}
    columns: ColumnMapping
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
            if UNKNOWN in names:
                raise ValueError(f"say in [columns] which column holds the {key}")
        if not self.columns.answers:
            raise ValueError("say in [columns] which column holds the response, or the rating")
        if self.columns.rated and not self.columns.rating:
            raise ValueError("columns.rated names the outcome that was rated, so it needs columns.rating")
        return self

    @property
    def templates(self) -> list[str]:
        """The entries of ``[columns]`` that build a cell from other columns."""
        return list(dict.fromkeys(name for _, names in self.columns for name in names if placeholders(name)))

    @property
    def named_columns(self) -> list[str]:
        """Every column that the mapping names, by itself or inside a template."""
        named = []
        for _, names in self.columns:
            for name in names:
                named += placeholders(name) or [name]
        named += [*self.rows, *self.cue_columns, *self.height_columns]
        for codes in (self.phases, self.cues, self.responses):
            named += deciding_columns(codes)
        return list(dict.fromkeys(named))

    @property
    def header_columns(self) -> list[str]:
        """The named columns that come from inside the files, and not from their paths."""
        from_path = set(map(column_key, placeholders(self.path)))
        return [name for name in self.named_columns if column_key(name) not in from_path]

    def without_ids(self) -> dict[str, Any]:
        """Return the keys that a study may keep, even after someone has been erased.

        Filters, paths and tables of codes are left out, because they can hold people's IDs.
        """
        kept = {"columns", "expect_chance", "rt_unit", "trials_restart", "watched_phases"}
        return self.model_dump(mode="json", include=kept, exclude_unset=True)

    def check_finished(self, where: object) -> None:
        """Refuse a draft in which some code has not been explained."""
        for section in ("phases", "cues", "cue_columns", "responses"):
            unknown = [code for code, name in meanings(getattr(self, section)) if name == UNKNOWN]
            if unknown:
                codes = first_few(unknown)
                raise InputError(f'{where}: [{section}] still has "{UNKNOWN}" for {codes}. Say what each code means.')

    def check_against(self, designs: list[Design], where: object) -> None:
        """Refuse a name that none of the designs has."""
        title = " or ".join(design.name for design in designs)

        def check(kind: str, names: Iterable[str], allowed: Iterable[str]) -> None:
            allowed = list(dict.fromkeys(allowed))
            for name in names:
                if name and name.casefold() not in map(str.casefold, allowed):
                    raise InputError(
                        f"{where}: {name!r} is not among the {kind} of {title}: {', '.join(allowed)}. "
                        "Their code goes on the left, and the design's name on the right."
                    )

        phases = [*names_in(self.phases), *self.watched_phases]
        check("phases", phases, [phase.name for design in designs for phase in design.phases])
        check("cues", self.named_cues, [cue for design in designs for cue in design.cues])
        check("outcomes", names_in(self.responses), [outcome for design in designs for outcome in design.outcomes])
        if self.height_columns and not any_has_bars(designs):
            raise InputError(f"{where}: {title} shows words, so the mapping can have no [height_columns].")
        if self.columns.rating and not any(design.has_ratings for design in designs):
            raise InputError(
                f"{where}: no phase of {title} has a rate key, so the mapping can have no rating. If that column "
                "holds confidence in a choice, name it as confidence."
            )
        if not self.columns.phase and any(len(design.phases) > 1 for design in designs):
            raise InputError(f"{where}: {title} has several phases, so say in [columns] which column holds the phase.")

    @property
    def named_cues(self) -> list[str]:
        """The cues that the mapping names, without their heights."""
        parts = [part for item in names_in(self.cues) for part in item.split("+")]
        cues = [part.partition("@")[0].strip() for part in parts]
        return [*cues, *self.cue_columns.values(), *self.height_columns.values()]


def meanings(codes: Codes) -> Iterator[tuple[str, str]]:
    """Give each code with its name. Where codes differ between people, give those of every table."""
    for code, meaning in codes.items():
        if isinstance(meaning, str):
            yield code, meaning
        else:
            for table in meaning.values():
                yield from table.items()


def names_in(codes: Codes) -> list[str]:
    """List the names that a section gives to its codes, each once."""
    return list(dict.fromkeys(name for _, name in meanings(codes) if name))


def column_in_braces(code: str) -> str:
    """Return the column that a code such as ``{common_key}`` points to, or "" for a plain code."""
    found = PLACEHOLDER.fullmatch(code)
    return found[1] if found else ""


def deciding_columns(codes: Codes) -> list[str]:
    """List the columns whose cells decide which codes hold in a row."""
    with_tables = [column for column, meaning in codes.items() if not isinstance(meaning, str)]
    in_braces = [column_in_braces(code) for code, _ in meanings(codes)]
    return list(dict.fromkeys(filter(None, [*with_tables, *in_braces])))
