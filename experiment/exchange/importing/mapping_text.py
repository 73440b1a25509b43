"""The text of a drafted mapping: each guess with what the files hold, and "?" where only the user knows."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...design.phases import TEST
from ...design.schema import Design
from ...errors import InputError
from ...files import FORMAT, validate
from ...tables.cells import FILE
from ...tables.tabular import clean, column_key
from .codes import BLANK, entries, spelling
from .gathering import gather
from .guessing import NONE_CODES, by_person, cue_codes, guess_columns, guess_unit
from .mapping import UNSAID, Columns, Rules
from .plausibility import some
from .raw_files import grids
from .toml_text import comment, key, line
from .translating import first_filled, is_bare

_LOOKED_AT = 25
"""Columns are guessed from this many files at each end of the list. Codes come from them all."""
_MOST_CODES = 100


def mapping_text(sources: Sequence[Path | pd.DataFrame], entry: str, design: Design | None) -> str:
    """`entry` is how the mapping names its design, which is None if it has yet to be drafted."""
    sample = _every_column([*sources[:_LOOKED_AT], *sources[_LOOKED_AT:][-_LOOKED_AT:]])
    columns, flags, rows = guess_columns(sample.drop(columns=FILE))
    unknown = [name for name in ("phase", "item", "response") if not columns[name] and not (name == "item" and flags)]
    cells = sample
    if not unknown:
        guessed = {"rows": rows, "columns": columns, "cue_columns": dict.fromkeys(flags, "")}
        rules = validate(Rules, {"design": entry, "rt_unit": "ms", **guessed}, "The draft")
        cells = gather(sources, rules)[0]
        cells = cells.loc[~is_bare(cells, rules)]
    shown = cells.loc[first_filled(cells, columns["item"]) != ""] if columns["item"] else cells
    answers = _codes(shown, [*columns["response"], *columns["correct"]])
    missing = [code for code in (*answers, *_codes(shown, columns["rt"])) if spelling(code) in NONE_CODES]

    lines = comment(f'A draft: check each guess, and replace each "{UNSAID}". docs/importing.md has the keys.')
    lines += comment("In the last sections, their code is on the left and the design's name on the right.")
    if not design:
        lines += comment(
            "The design is drafted with those names. If you change one, delete the design and draft again."
        )
    lines += [line("format", FORMAT), line("design", entry), line("source", "", "a citation, for the Method section")]
    lines.append(line("missing", list(dict.fromkeys(missing)), "response and time codes that mean none"))
    if columns["rt"]:
        lines.append(line("rt_unit", guess_unit(first_filled(shown, columns["rt"])[:2000]), '"ms" or "s"'))
    lines += ["", "[rows]", *comment("Only rows that hold one of these are trials.")] if rows else []
    lines += [line(name, kept, f"the files have: {_examples(sample[name], 8)}") for name, kept in rows.items()]
    used = [FILE, *flags, *rows, *(name for names in columns.values() for name in names)]
    spare = sample.drop(columns=[name for name in used if name not in (FILE, *columns["participant"])])
    lines += _column_lines(sample, shown, columns, unknown, used)

    phases = design and [phase.name for phase in design.phases]
    lines += _section("phases", phases, _phases(cells, shown, columns["phase"], phases))
    cues = design and design.cues
    if flags:
        lines += _section("cue_columns", cues, _named(flags, cues))
    else:
        lines += _section("cues", cues, _cues(shown, spare, columns, cues))
    if design and design.display.has_heights:
        lines += ["", "[height_columns]", *comment('Their column of heights in mm for each bar, as in left = "cue".')]
    answers = [code for code in answers if code not in missing]
    lines += _response_lines(shown, spare, columns, answers, design and design.outcomes)
    return "\n".join(lines) + "\n"


def _every_column(sources: Sequence[Path | pd.DataFrame]) -> pd.DataFrame:
    spelt: dict[str, str] = {}
    tables = []
    for grid in grids(sources):
        names = [spelt.setdefault(column_key(name), name) for name in grid.header]
        table = pd.DataFrame(grid.body[: 200_000 // len(sources)], columns=names, dtype=object)
        tables.append(table.loc[:, ~table.columns.duplicated() & (table.columns != "")].assign(**{FILE: grid.source}))
    cells = pd.concat(tables, ignore_index=True)
    if cells.empty:
        raise InputError("The files hold no rows. Check that they are the right ones.")
    return cells.fillna("").map(clean).astype(object)


def _column_lines(
    sample: pd.DataFrame, shown: pd.DataFrame, columns: dict[str, list[str]], unknown: list[str], used: list[str]
) -> list[str]:
    optional = {
        "participant": "without it, the file's name is the ID",
        "group": "between-subject groups",
        "block": "without it, blocks are counted by the design's size",
        "trial": "without it, the rows give the order",
        "correct": "the outcome given as feedback",
        "rt": "the response time, which needs rt_unit",
        "confidence": "a rating of the choice, as a number",
    }
    lines = ["", "[columns]"]
    for ours in Columns.model_fields:
        if names := columns.get(ours):
            lines.append(line(ours, names if len(names) > 1 else names[0], _examples(first_filled(shown, names))))
        elif ours in unknown:
            lines.append(line(ours, UNSAID))
        elif ours in optional:
            lines.append(f"# {line(ours, '', optional[ours])}")
    if others := [name for name in sample if name not in used and any(sample[name])]:
        lines += comment("The other columns:") + [comment(f"  {name}: {_examples(sample[name])}")[0] for name in others]
    return lines


def _section(name: str, ours: Sequence[str] | None, codes: dict[str, str], heading: str = "") -> list[str]:
    advice = {
        "phases": '"" leaves a phase out.',
        "cues": 'A code may be a whole item, as in "X+Y", or no cue, "".',
        "cue_columns": "Each column holds 1 where its cue is present.",
        "responses": '"" is no response.',
    }
    names = f"The design has {', '.join(ours)}. " if ours else ""
    lines = ["", f"[{name}{heading}]", *comment(names + advice[name])]
    lines += [line(*pair) for pair in list(codes.items())[:_MOST_CODES]]
    return lines + comment(f"And {len(codes) - _MOST_CODES:,} more. Is the column right?") * (len(codes) > _MOST_CODES)


def _phases(cells: pd.DataFrame, shown: pd.DataFrame, names: list[str], ours: Sequence[str] | None) -> dict[str, str]:
    if names and column_key(names[0]).endswith(".thisn"):
        loops = _named([name[: -len(".thisN")] for name in names], ours)
        codes = {f"{{{name}}}": phase for name, phase in zip(names, loops.values(), strict=True)}
    else:
        found, with_items = (list(pd.unique(first_filled(each, names))) if names else [] for each in (cells, shown))
        codes = _named(filter(None, with_items), ours) | {code: "" for code in found if code not in with_items}
    phases = [code for code, name in codes.items() if name]
    if not ours and len(phases) > 1 and not any(TEST in name.casefold() for name in codes.values()):
        codes[phases[-1]] = TEST
    return codes


def _cues(
    shown: pd.DataFrame, spare: pd.DataFrame, columns: dict[str, list[str]], ours: Sequence[str] | None
) -> dict[str, str]:
    names = columns["item"]
    cells = sorted({cell for name in names for cell in shown[name].unique()} - {""})
    blank = dict.fromkeys((cell for cell in cells if spelling(cell) in BLANK), "")
    items = [cell for cell in cells if cell not in blank]
    codes = items if len(names) > 1 else cue_codes(items)
    if len(names) == 1 and codes == items:  # nothing shows which cues such an item has
        return dict.fromkeys(codes, UNSAID) | blank
    if len(roles := _telling(spare, columns, codes)) > 1:
        return {f"{{{role}}}": cue for role, cue in _named(roles, ours).items()} | blank
    return _named(codes, ours) | blank


def _response_lines(
    shown: pd.DataFrame,
    spare: pd.DataFrame,
    columns: dict[str, list[str]],
    codes: list[str],
    ours: Sequence[str] | None,
) -> list[str]:
    telling = _telling(spare, columns, codes)
    if len(telling) == len(codes) > 0:
        return _section("responses", ours, {f"{{{role}}}": name for role, name in _named(telling, ours).items()})
    if telling:
        headings = (f".{key(telling[0])}.{key(value)}" for value in _codes(spare, telling[:1]))
        return [text for each in headings for text in _section("responses", ours, dict.fromkeys(codes, UNSAID), each)]
    no_feedback = {"0"} & set(codes) - set(_codes(shown, columns["response"]))
    return _section("responses", ours, _named(codes, ours) | dict.fromkeys(no_feedback, ""))


def _telling(spare: pd.DataFrame, columns: dict[str, list[str]], codes: list[str]) -> list[str]:
    """Small numbers stand in many columns by chance, so only codes in words are looked for."""
    words = [code for code in codes if not code.isdecimal()]
    return [name for name in by_person(spare, columns["participant"], words) if name not in columns["participant"]]


def _named(codes: Iterable[str], ours: Sequence[str] | None) -> dict[str, str]:
    """Each code with the design's name if that is the same. With no design yet, a code is its own name."""
    known = {name.casefold(): name for name in ours or ()}
    once = {spelling(code): code for code in reversed(list(codes))}.values()
    return {code: known.get(code.casefold(), UNSAID) if ours else code for code in reversed(once)}


def _codes(cells: pd.DataFrame, names: Sequence[str]) -> list[str]:
    return sorted({entry for name in names for cell in cells[name].unique() for entry in entries(cell)})


def _examples(column: Any, most: int = 4) -> str:
    texts = [cell if len(cell) <= 30 else cell[:27] + "..." for cell in pd.unique(column) if cell]
    return some(texts, most)
