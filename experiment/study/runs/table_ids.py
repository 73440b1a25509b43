"""The IDs in a table of many people, which a spreadsheet may have spelt anew: it saves 002 as 2."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal, InvalidOperation
from pathlib import Path

from ...errors import InputError
from ...tables.cell_text import clean
from ...tables.tabular import read_cells
from ...trials.exclusion import normalised_id


def spreadsheet_form(participant: str) -> str | Decimal:
    """Reduce an ID to what a spreadsheet keeps of it: the value of a number, or else the text in any letter case."""
    try:
        value = Decimal(participant.replace(",", "."))
    except InvalidOperation:
        return normalised_id(participant)
    return value if value.is_finite() else normalised_id(participant)


def ids_in_file(table: Path) -> list[str]:
    """List the IDs in any table's column ``participant``. A file that is no such table has none."""
    try:
        cells = read_cells(table, ["participant"])
    except InputError:
        return []
    return [clean(cell) for cell in cells["participant"].unique()]


def stored_spellings(found: Iterable[str], stored: Collection[str]) -> dict[str, str]:
    """Map each ID that was `found` in a file to the `stored` ID that it came from, where only one fits."""
    changed = [participant for participant in found if participant not in stored]
    if not changed:
        return {}
    by_form: defaultdict[str | Decimal, list[str]] = defaultdict(list)
    for participant in stored:
        by_form[spreadsheet_form(participant)].append(participant)
    candidates = {participant: by_form[spreadsheet_form(participant)] for participant in changed}
    return {participant: fitting[0] for participant, fitting in candidates.items() if len(fitting) == 1}
