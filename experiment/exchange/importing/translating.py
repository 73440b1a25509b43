"""Translating another lab's rows into a trial table, with the design's names in place of their codes."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ...design.schema import Design
from ...errors import InputError
from ...tables.cells import FILE, durations, number, parse, whole
from ...tables.tabular import ROW
from ...trials.columns import RATING
from ...wording import count_of
from .codes import (
    Reader,
    as_one_column,
    cue_codes,
    decode,
    entries,
    first_filled,
    is_among,
    is_number,
    item_reader,
    name_reader,
    spelling,
)
from .identities import read_participants, with_groups
from .import_log import ImportLog
from .mapping import Codes, ImportMapping, meanings
from .placeholders import BLANK

NO_BLOCK = -1
ONLY_PHASE = "training"
"""What a drafted design calls the phase of files that have no column of phases."""


def translate(cells: pd.DataFrame, mapping: ImportMapping, design: Design | None, log: ImportLog) -> pd.DataFrame:
    """Turn the rows that are trials into a trial table, which keeps their order and their index.

    Feedback and the final trial numbers are added later. With no design, the mapping's names are taken as they are,
    and a code that the mapping has no section for is its own name.
    """
    cells, phases = _rows_in_phases(cells, mapping, design, log)
    columns = mapping.columns
    trials = cells.loc[:, [FILE, ROW]].assign(
        participant=read_participants(cells, mapping),
        phase=phases,
        item=_read_items(cells, mapping, design),
        response="",
    )
    trials = _with_answers(trials, cells, mapping, design, log)
    if columns.trial:
        trials["trial"] = parse(*as_one_column(cells, columns.trial), whole)
    if columns.rt:
        trials["rt_ms"] = _read_times(cells, mapping, log)
    if columns.confidence:
        ratings = first_filled(cells, columns.confidence)
        trials["confidence"] = np.where(is_among(ratings, _none_codes(mapping)), "", ratings)
    if columns.block:
        trials["block"] = parse(*as_one_column(cells, columns.block), _read_block)
    elif _has_unmapped_blocks(cells, trials, mapping):
        trials["block"] = parse(cells, "block", _read_block)
        log.remarks.append('The files\' block column was read. To ignore it, put block = "" under [columns].')
    if mapping.watched_phases:
        watched = trials["phase"].str.casefold().isin([name.casefold() for name in mapping.watched_phases])
        trials["watched"] = np.where(watched, "1", "")  # where it is empty, the design says
        trials["response_while_watching"] = trials["response"].where(watched, "")
    for column, cue in mapping.height_columns.items():
        trials[f"height_{cue}"] = parse(cells, column, number)
    return with_groups(trials, cells, mapping, log)


def is_bare(cells: pd.DataFrame, mapping: ImportMapping) -> np.ndarray:
    """Mark the rows that have no phase, item or response, such as those of instructions."""
    names = (*mapping.columns.phase, *mapping.columns.item, *mapping.cue_columns, *mapping.columns.answers)
    return np.all([is_among(cells[name].to_numpy(), BLANK) for name in names], axis=0)


def read_outcomes(
    cells: pd.DataFrame, columns: Sequence[str], mapping: ImportMapping, design: Design | None
) -> np.ndarray:
    """Read responses or feedback by the codes of ``[responses]``. No outcome is read as ""."""
    outcomes = design.outcomes if design else None
    return _read_names(cells, columns, mapping.responses, outcomes, "responses", mapping.missing)


def read_flag(cell: str) -> int:
    """Read 0 or 1, which may be spelt false or true."""
    if spelling(cell) in ("0", "false"):
        return 0
    if spelling(cell) in ("1", "true"):
        return 1
    raise ValueError(f"{cell!r} is not 0 or 1")


def _rows_in_phases(
    cells: pd.DataFrame, mapping: ImportMapping, design: Design | None, log: ImportLog
) -> tuple[pd.DataFrame, np.ndarray]:
    """Keep the rows that belong to a phase, and give their phases."""
    bare = is_bare(cells, mapping)
    log.leave_out_rows(bare.sum(), "there is no phase, item or response")
    cells = cells.loc[~bare]
    names = [phase.name for phase in design.phases] if design else None
    if not mapping.columns.phase:
        return cells, np.full(len(cells), names[0] if names else ONLY_PHASE, object)
    phases = _read_names(cells, mapping.columns.phase, mapping.phases, names, "phases")
    kept = phases != ""
    for code, count in Counter(first_filled(cells, mapping.columns.phase)[~kept]).items():
        log.leave_out_rows(count, f"the phase is {code or 'empty'}")
    if not kept.any():
        raise InputError("No row is a trial of any phase. Check the mapping's [columns] and [phases].")
    return cells.loc[kept], phases[kept]


def _with_answers(
    trials: pd.DataFrame, cells: pd.DataFrame, mapping: ImportMapping, design: Design | None, log: ImportLog
) -> pd.DataFrame:
    """Fill in the choices and the ratings, each in the phases that ask for them."""
    columns = mapping.columns
    is_rated = _in_rated_phase(cells, trials["phase"].to_numpy(), mapping, design)
    if columns.response and not is_rated.any():
        trials["response"] = read_outcomes(cells, columns.response, mapping, design)
    elif columns.response and not is_rated.all():
        trials.loc[~is_rated, "response"] = read_outcomes(cells.loc[~is_rated], columns.response, mapping, design)
    if is_rated.any():
        trials = _with_ratings(trials, cells.loc[is_rated], mapping, design)
    if columns.rating and columns.response:
        _remark_on_unused_answers(cells, is_rated, mapping, log)
    return trials


def _in_rated_phase(
    cells: pd.DataFrame, phases: np.ndarray, mapping: ImportMapping, design: Design | None
) -> np.ndarray:
    """Mark the rows of phases that asked for ratings. With no design, those are where ratings stand without choices.

    One column may hold the choices of one phase and the ratings of another, as jsPsych's `response` does.
    """
    if design and not design.has_ratings:
        return np.zeros(len(cells), bool)
    if design:
        return is_among(phases, [spelling(phase.name) for phase in design.phases if phase.rate])
    columns = mapping.columns
    if not columns.rating:
        return np.zeros(len(cells), bool)
    ratings = first_filled(cells, columns.rating, mapping.missing)
    is_rating = ~is_among(ratings, _none_codes(mapping))
    if columns.response:
        responses = first_filled(cells, columns.response, mapping.missing)
        codes = {spelling(code) for code, _ in meanings(mapping.responses)}
        numbers = {spelling(cell) for cell in pd.unique(responses) if is_number(cell)}
        is_the_rating = (responses == ratings) & is_among(responses, numbers - codes)
        is_rating &= is_the_rating | is_among(responses, _none_codes(mapping))
    return np.isin(phases, pd.unique(phases[is_rating]))


def _with_ratings(
    trials: pd.DataFrame, rated_cells: pd.DataFrame, mapping: ImportMapping, design: Design | None
) -> pd.DataFrame:
    """Add the columns `rating` and `rated`, from the cells of the phases that asked for ratings."""
    columns = mapping.columns
    if not columns.rating:
        phase = trials.loc[rated_cells.index[0], "phase"]
        raise InputError(f"The design asks for ratings in {phase}. Say in [columns] which column holds the rating.")
    none_codes = _none_codes(mapping)

    def read_rating(cell: str) -> float:
        last = (entries(cell) or [""])[-1]
        return np.nan if spelling(last) in none_codes else RATING.type.read_cell(last)

    ratings = parse(*as_one_column(rated_cells, columns.rating, mapping.missing), read_rating)
    trials = trials.assign(rating=pd.Series(ratings, rated_cells.index, float))
    if columns.rated:
        trials["rated"] = ""
        trials.loc[rated_cells.index, "rated"] = read_outcomes(rated_cells, columns.rated, mapping, design)
    return trials


def _remark_on_unused_answers(
    cells: pd.DataFrame, is_rated: np.ndarray, mapping: ImportMapping, log: ImportLog
) -> None:
    """Count the ratings in phases that ask for choices, and the choices in phases that ask for ratings."""
    ratings = first_filled(cells, mapping.columns.rating, mapping.missing)
    responses = first_filled(cells, mapping.columns.response, mapping.missing)
    for kind, answers, is_unused in (("rating", ratings, ~is_rated), ("choice", responses, is_rated)):
        count = int((is_unused & (ratings != responses) & ~is_among(answers, _none_codes(mapping))).sum())
        if count:
            log.remarks.append(f"The import leaves out {count_of(count, kind)}, from phases that ask for none.")


def _read_names(
    cells: pd.DataFrame,
    columns: Sequence[str],
    codes: Codes,
    names: Sequence[str] | None,
    section: str,
    missing: Sequence[str] | None = None,
) -> np.ndarray:
    """Read phases or outcomes, and spell them as the design's `names` are spelt. With no design, `names` is None."""
    values = first_filled(cells, columns, missing or ())
    if names is None and not codes:
        found = [entry for cell in pd.unique(values) for entry in entries(cell)]
        names = _each_once(found, but=(*BLANK, *map(spelling, missing or ())))
    spellings = {name.casefold(): name for name in names or ()}

    def make_reader(in_force: dict[str, str]) -> Reader:
        respelt = {code: spellings.setdefault(name.casefold(), name) for code, name in in_force.items()}
        return name_reader(respelt, section, missing)

    return decode(cells, values, " or ".join(columns), codes or _as_codes(names or ()), make_reader)


def _each_once(codes: Iterable[str], but: Sequence[str]) -> list[str]:
    """Keep the first spelling of each code, and drop those whose spelling is in `but`."""
    first_spellings: dict[str, str] = {}
    for code in codes:
        first_spellings.setdefault(spelling(code), code)
    return [code for spelt, code in first_spellings.items() if spelt not in but]


def _as_codes(names: Iterable[str]) -> Codes:
    return {name: name for name in names}


def _read_items(cells: pd.DataFrame, mapping: ImportMapping, design: Design | None) -> np.ndarray:
    """Read each row's cues from all the columns that hold them, and join them with +."""
    if mapping.cues:
        codes = mapping.cues
    elif design:
        codes = _as_codes(design.cues)
    else:
        found = [cell for name in mapping.columns.item for cell in cells[name].unique()]
        codes = _as_codes(cue_codes(_each_once(found, but=BLANK)))
    parts = [decode(cells, cells[name].to_numpy(), name, codes, item_reader) for name in mapping.columns.item]
    for name, cue in mapping.cue_columns.items():
        parts.append(np.array(["", cue], object)[parse(cells, name, read_flag)])
    items = parts[0]
    for part in parts[1:]:
        items = np.where((items != "") & (part != ""), items + "+" + part, items + part)
    return items


def _none_codes(mapping: ImportMapping) -> set[str]:
    return {*BLANK, *map(spelling, mapping.missing)}


def _read_times(cells: pd.DataFrame, mapping: ImportMapping, log: ImportLog) -> np.ndarray:
    """Read response times in ms. Of a list of times, the last is the one that ended the trial."""
    table, label = as_one_column(cells, mapping.columns.rt, mapping.missing)
    codes, distinct = pd.factorize(table[label])
    lists = [entries(cell) or [""] for cell in distinct]
    with_several = np.array([len(times) > 1 for times in lists])[codes].sum()
    if with_several:
        log.remarks.append(
            f"{with_several:,} trials list several times, as for a click beside a box. The last was taken."
        )
    last = np.array([times[-1] for times in lists], object)
    last[is_among(last, _none_codes(mapping))] = ""
    return durations(table.assign(**{label: last[codes]}), label, str(mapping.rt_unit))


def _read_block(cell: str) -> int:
    return NO_BLOCK if spelling(cell) in BLANK else whole(cell)


def _has_unmapped_blocks(cells: pd.DataFrame, trials: pd.DataFrame, mapping: ImportMapping) -> bool:
    """Tell whether a column named block, of which the mapping says nothing, counts blocks within a phase."""
    if "block" not in cells or "block" in mapping.named_columns:
        return False
    if not all(spelling(cell).isdecimal() for cell in cells["block"].unique()):
        return False
    blocks_in_phase = cells["block"].groupby([trials["participant"], trials["phase"]]).nunique()
    return bool((blocks_in_phase > 1).any())
