"""The text of a drafted mapping: each guess with what the files hold, and "?" where only the user knows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit
from tomlkit.items import Table

from ...design.phases import TEST
from ...design.schema import Design
from ...errors import InputError
from ...tables.cell_text import clean, column_key
from ...tables.cells import FILE
from ...tables.header import NoHeaderError
from ...validation import FORMAT, validate
from ...wording import first_few
from .codes import cue_codes, entries, first_filled, is_among, is_number, spelling
from .file_search import FoundFiles, describe_left_out
from .gathering import gather
from .guessing import NONE_CODES, ColumnGuesses, counterbalancing_columns, guess_columns, guess_unit, is_loop_counter
from .mapping import UNKNOWN, ColumnMapping, ImportMapping
from .placeholders import BLANK
from .raw_files import read_tables
from .toml_comments import add_comment, with_remark
from .translating import is_bare

_FILES_AT_EACH_END = 25
"""Columns are guessed from this many files at each end of the list. Codes come from all the files."""
_ROWS_INSPECTED = 200_000
_TIMES_INSPECTED = 2000
_MOST_CODES = 100
_LONGEST_EXAMPLE = 30
_NAMES_A_TEST = "(?i)transfer|probe|generali[sz]"

_OPTIONAL_COLUMNS = {
    "participant": "without it, the file's name is the ID",
    "group": "between-subject groups",
    "block": "without it, blocks are counted by the design's size",
    "trial": "without it, the rows give the order",
    "rating": "how likely an outcome was judged, in phases that asked for that in place of a choice",
    "rated": "the outcome that a rating is about, if each is rated",
    "correct": "the outcome given as feedback",
    "accuracy": "1 if the feedback agreed with the response, and 0 if not",
    "rt": "the response time, which needs rt_unit",
    "confidence": "a rating of the choice, as a number",
}
_SECTION_ADVICE = {
    "phases": f'"" leaves a phase out. In a drafted design, a name with "{TEST}" in it is a test.',
    "cues": 'A code may be a whole item, as in "X+Y", or no cue, "".',
    "cue_columns": "Each column holds 1 where its cue is present.",
    "responses": '"" is no response.',
}


@dataclass(frozen=True)
class FileSurvey:
    """What a draft has learned about the files.

    Attributes
    ----------
    names : names for the columns, if the files have no header
    preview : every column, from some of the files
    guesses : the columns and rows that seem to hold the trials
    rows : the guessed columns, from all the files if the guesses are complete enough to read them
    trials : those of `rows` that show an item
    """

    names: list[str]
    preview: pd.DataFrame
    guesses: ColumnGuesses
    rows: pd.DataFrame
    trials: pd.DataFrame

    @property
    def unused(self) -> list[str]:
        """The columns that no guess uses."""
        used = {FILE, *self.guesses.cue_columns, *self.guesses.rows}
        used.update(*self.guesses.columns.values())
        return [name for name in self.preview if name not in used]

    def counterbalancing(self, codes: list[str]) -> list[str]:
        """Find the unused columns that seem to say which of `codes` had which role for each person."""
        id_columns = self.guesses.columns["participant"]
        return counterbalancing_columns(self.preview.loc[:, [FILE, *id_columns, *self.unused]], id_columns, codes)


def mapping_text(files: FoundFiles, design_key: str, design: Design | None) -> str:
    """Draft a mapping. `design_key` is how it names its design, and `design` is None if that has yet to be drafted."""
    survey = _survey(files, design)
    columns = survey.guesses.columns
    answers = _codes_in(survey.trials, [*columns["response"], *columns["correct"], *columns.get("rated", ())])
    missing = [code for code in (*answers, *_codes_in(survey.trials, columns["rt"])) if spelling(code) in NONE_CODES]
    ratings = _codes_in(survey.trials, columns["rating"])
    missing += [code for code in ratings if not is_number(code)]  # -1 may be a rating

    document = _top_keys(survey, files, design_key, design is None, list(dict.fromkeys(missing)))
    if survey.guesses.rows:
        document["rows"] = _rows_section(survey)
    document["columns"] = _columns_section(survey, design)
    phases = [phase.name for phase in design.phases] if design else None
    document["phases"] = _codes_section("phases", phases, _phase_codes(survey, phases))
    cues = design.cues if design else None
    if survey.guesses.cue_columns:
        document["cue_columns"] = _codes_section("cue_columns", cues, _named(survey.guesses.cue_columns, cues))
    else:
        document["cues"] = _codes_section("cues", cues, _cue_codes(survey, cues))
    if design and design.display.has_heights:
        heights = tomlkit.table()
        add_comment(heights, 'Their column of heights in mm for each bar, as in left = "cue".')
        document["height_columns"] = heights
    answers = [code for code in answers if code not in missing]
    document["responses"] = _responses_section(survey, answers, design.outcomes if design else None)
    return tomlkit.dumps(document)


def _survey(files: FoundFiles, design: Design | None) -> FileSurvey:
    first_files = files.tables[:_FILES_AT_EACH_END]
    last_files = files.tables[_FILES_AT_EACH_END:][-_FILES_AT_EACH_END:]
    names = []
    try:
        preview = _every_column([*first_files, *last_files], names)
    except NoHeaderError as error:
        names = [f"column{number + 1}" for number in range(error.width)]
        preview = _every_column([*first_files, *last_files], names)
    guesses = guess_columns(preview.drop(columns=FILE))
    if design:
        guesses.columns.pop("accuracy", None)  # the design gives the feedback
    if design and not design.has_ratings:
        guesses.columns.update(rating=[], rated=[])
    rows = preview
    if not _unknown_columns(guesses):
        cue_columns = dict.fromkeys(guesses.cue_columns, "")
        keys = {"design": "", "rt_unit": "ms", "rows": guesses.rows, "columns": guesses.columns}
        mapping = validate(ImportMapping, keys | {"cue_columns": cue_columns}, "The draft")
        rows, _ = gather(files, mapping)
        rows = rows.loc[~is_bare(rows, mapping)]
    trials = rows
    if guesses.columns["item"]:
        trials = rows.loc[first_filled(rows, guesses.columns["item"]) != ""]
    return FileSurvey(names, preview, guesses, rows, trials)


def _every_column(sources: Sequence[Path | pd.DataFrame], names: list[str]) -> pd.DataFrame:
    """Read the first rows of each source, with all their columns, into one table."""
    first_spellings: dict[str, str] = {}
    frames = []
    for table in read_tables(sources, names=names):
        header = [first_spellings.setdefault(column_key(name), name) for name in table.header]
        frame = pd.DataFrame(table.body[: _ROWS_INSPECTED // len(sources)], columns=header, dtype=object)
        frame = frame.loc[:, ~frame.columns.duplicated() & (frame.columns != "")]
        frames.append(frame.assign(**{FILE: table.source}))
    cells = pd.concat(frames, ignore_index=True)
    if cells.empty:
        raise InputError("The files hold no rows. Check that they are the right ones.")
    return cells.fillna("").map(clean).astype(object)


def _unknown_columns(guesses: ColumnGuesses) -> list[str]:
    """List the required keys of ``[columns]`` for which there is no guess."""
    required = ["phase"]
    if not guesses.cue_columns:
        required.append("item")
    if not guesses.columns["rating"]:
        required.append("response")
    return [key for key in required if not guesses.columns[key]]


def _rating_columns(design: Design | None) -> list[str]:
    """List the keys of ``[columns]`` that a design's ratings need."""
    if design is None or not design.has_ratings:
        return []
    return ["rating", "rated"] if design.rates_several_outcomes else ["rating"]


def _top_keys(
    survey: FileSurvey, files: FoundFiles, design_key: str, drafts_design: bool, missing: list[str]
) -> tomlkit.TOMLDocument:
    document = tomlkit.document()
    add_comment(document, "A draft: check each guess, and replace each question mark. docs/importing.md has the keys.")
    add_comment(document, "In the last sections, their code is on the left and the design's name on the right.")
    if drafts_design:
        add_comment(
            document, "The design is drafted with those names. If you change one, delete the design and draft again."
        )
    for sentence in describe_left_out(files.left_out):
        add_comment(document, sentence)
    document["format"] = FORMAT
    document["design"] = design_key
    document["source"] = with_remark("", "a citation, for the Method section")
    if survey.names:
        document["names"] = with_remark(survey.names, "the files have no header")
    document["missing"] = with_remark(missing, "response and time codes that mean none")
    if time_columns := survey.guesses.columns["rt"]:
        times = first_filled(survey.trials, time_columns)[:_TIMES_INSPECTED]
        document["rt_unit"] = with_remark(guess_unit(times), '"ms" or "s"')
    return document


def _rows_section(survey: FileSurvey) -> Table:
    section = tomlkit.table()
    add_comment(section, "Only rows that hold one of these are trials.")
    for name, kept in survey.guesses.rows.items():
        section[name] = with_remark(kept, f"the files have: {_examples(survey.preview[name], most=8)}")
    return section


def _columns_section(survey: FileSurvey, design: Design | None) -> Table:
    section = tomlkit.table()
    required = [*_unknown_columns(survey.guesses), *_rating_columns(design)]
    not_guessed = []
    for key in ColumnMapping.model_fields:
        if names := survey.guesses.columns.get(key):
            examples = _examples(first_filled(survey.trials, names))
            section[key] = with_remark(names if len(names) > 1 else names[0], examples)
        elif key == "phase":
            section[key] = with_remark(UNKNOWN, "delete this line if the experiment had only one phase")
        elif key in required:
            section[key] = UNKNOWN
        elif key in _OPTIONAL_COLUMNS:
            not_guessed.append(key)
    for key in not_guessed:
        add_comment(section, f'{key} = ""  # {_OPTIONAL_COLUMNS[key]}')
    others = [name for name in survey.unused if any(survey.preview[name])]
    if others:
        add_comment(section, "The other columns:")
    for name in others:
        add_comment(section, f"  {name}: {_examples(survey.preview[name])}")
    return section


def _codes_section(section_name: str, design_names: Sequence[str] | None, codes: dict[str, str]) -> Table:
    advice = _SECTION_ADVICE[section_name]
    if design_names:
        advice = f"The design has {', '.join(design_names)}. {advice}"
    section = tomlkit.table()
    add_comment(section, advice)
    if design_names and not codes:
        add_comment(section, f'Add a line for each code in the column that you choose, as in x = "{design_names[0]}".')
    for code in list(codes)[:_MOST_CODES]:
        section[code] = codes[code]
    if len(codes) > _MOST_CODES:
        add_comment(section, f"And {len(codes) - _MOST_CODES:,} more. Is the column right?")
    return section


def _phase_codes(survey: FileSurvey, design_phases: Sequence[str] | None) -> dict[str, str]:
    columns = survey.guesses.columns["phase"]
    if not columns:
        return {}
    if is_loop_counter(columns[0]):
        loops = {f"{{{column}}}": column.rpartition(".")[0] for column in columns}
        codes = {code: _design_name(loop, design_phases) for code, loop in loops.items()}
    else:
        with_items = list(pd.unique(first_filled(survey.trials, columns)))
        without_items = [code for code in pd.unique(first_filled(survey.rows, columns)) if code not in with_items]
        codes = _named(filter(None, with_items), design_phases) | dict.fromkeys(without_items, "")
    if design_phases or any(TEST in name.casefold() for name in codes.values()):
        return codes
    return _with_a_test(codes, survey)


def _with_a_test(codes: dict[str, str], survey: FileSurvey) -> dict[str, str]:
    """Mark the test among phases of which none is called one. If nothing shows which it is, the user must say."""
    tests = [code for code, name in codes.items() if re.search(_NAMES_A_TEST, name)]
    if len(tests) == 1:
        return codes | {tests[0]: TEST}
    columns = survey.guesses.columns
    if columns["rating"] and columns["response"]:
        return codes  # the phases with ratings will be drafted as tests
    if columns["correct"]:
        has_feedback = ~is_among(first_filled(survey.trials, columns["correct"]), (*NONE_CODES, "0"))
        phases = first_filled(survey.trials, columns["phase"])
        if set(phases[has_feedback]) != set(phases):
            return codes  # the phases without feedback will be drafted as tests
    return {code: UNKNOWN if name else "" for code, name in codes.items()}


def _cue_codes(survey: FileSurvey, design_cues: Sequence[str] | None) -> dict[str, str]:
    columns = survey.guesses.columns["item"]
    cells = sorted({cell for name in columns for cell in survey.trials[name].unique()} - {""})
    no_cue = {cell: "" for cell in cells if spelling(cell) in BLANK}
    items = [cell for cell in cells if cell not in no_cue]
    codes = items if len(columns) > 1 else cue_codes(items)
    if len(columns) == 1 and codes == items:  # nothing shows which cues such an item has
        return dict.fromkeys(codes, UNKNOWN) | no_cue
    roles = survey.counterbalancing(codes)
    if len(roles) > 1:
        return _by_role(roles, design_cues) | no_cue
    return _named(codes, design_cues) | no_cue


def _responses_section(survey: FileSurvey, codes: list[str], outcomes: Sequence[str] | None) -> Table:
    deciding = survey.counterbalancing(codes)
    if not deciding:
        named = _named(codes, outcomes)
        if "0" in codes and "0" not in _codes_in(survey.trials, survey.guesses.columns["response"]):
            named["0"] = ""  # only the feedback is ever 0, so it means that there was none
        return _codes_section("responses", outcomes, named)
    if len(deciding) == len(codes):
        return _codes_section("responses", outcomes, _by_role(deciding, outcomes))
    by_value = tomlkit.table(is_super_table=True)
    for value in _codes_in(survey.preview, deciding[:1]):
        by_value[value] = _codes_section("responses", outcomes, dict.fromkeys(codes, UNKNOWN))
    section = tomlkit.table(is_super_table=True)
    section[deciding[0]] = by_value
    return section


def _by_role(columns: list[str], design_names: Sequence[str] | None) -> dict[str, str]:
    """Make codes in braces, which stand for whatever those columns hold."""
    return {f"{{{column}}}": _design_name(column, design_names) for column in columns}


def _named(codes: Iterable[str], design_names: Sequence[str] | None) -> dict[str, str]:
    """Give a name to the first spelling of each code."""
    first_spellings: dict[str, str] = {}
    for code in codes:
        first_spellings.setdefault(spelling(code), code)
    return {code: _design_name(code, design_names) for code in first_spellings.values()}


def _design_name(code: str, design_names: Sequence[str] | None) -> str:
    """Return the design's name if it is the same as the code, and else "?". With no design, a code is its own name."""
    if design_names is None:
        return code
    return next((name for name in design_names if name.casefold() == code.casefold()), UNKNOWN)


def _codes_in(cells: pd.DataFrame, names: Sequence[str]) -> list[str]:
    distinct = {cell for name in names for cell in cells[name].unique()}
    return sorted({entry for cell in distinct for entry in entries(cell)})


def _examples(column: Any, most: int = 4) -> str:
    cells = [cell for cell in pd.unique(column) if cell]
    return first_few([_shortened(cell) for cell in cells], most)


def _shortened(cell: str) -> str:
    if len(cell) <= _LONGEST_EXAMPLE:
        return cell
    return cell[: _LONGEST_EXAMPLE - len("...")] + "..."
