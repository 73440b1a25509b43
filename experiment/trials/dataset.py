"""A checked trial table with its designs: what every analysis and fit starts from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from ..design.catalogue import design_names, load_design, load_designs
from ..design.schema import Design
from ..errors import InputError, unknown
from ..files import FORMAT
from ..study.runs.records import Kind, Record
from ..tables.cells import FILE, filled, located, parse, place, refuse, whole
from ..tables.tabular import MAX_ROWS, ROW, clean, column_key, respelt
from .columns import NAMES, REQUIRED
from .exclusion import ExclusionRule, same_id
from .reading import read_sample
from .sample import DESIGNS, Sample, with_designs

SIMULATED_FROM = "simulated_from"
"""The key in a table's ``attrs`` that names the model behind it, so that reports can say so."""
MAX_GROUPS = 50


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Checked trials, from `load_data` or `Dataset.from_table`.

    Attributes
    ----------
    trials : the trial table in standard spelling, sorted by design, group, participant and trial. Its index is
        each row's position in the table that it was made from.
    samples : the same trials as arrays, one for each condition: a design, or a group within one
    records : how the data came to be, where that is known
    left_out : runs that are on disk but not in `trials`, as (participant, reason)
    notes : what a reader of the results should know about the data. Reports get passed round, so these give
        counts and name no participant.
    rule : the study's exclusion rule
    answers : participants x questions, as text
    origins : for each ID in `trials` or `left_out`, a key that says which stored run or table row it came from.
        It is empty unless the data were loaded from disk.
    """

    trials: pd.DataFrame
    samples: tuple[Sample, ...]
    records: tuple[Record, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    rule: ExclusionRule = field(default_factory=ExclusionRule)
    answers: pd.DataFrame = field(default_factory=pd.DataFrame)
    origins: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Dataset({', '.join(f'{len(each):,} in {each.name}' for each in self.samples)})"

    @property
    def designs(self) -> list[Design]:
        return list({sample.design.name: sample.design for sample in self.samples}.values())

    @property
    def participants(self) -> list[str]:
        return [str(person) for sample in self.samples for person in sample.participants]

    @cached_property
    def kinds(self) -> set[str]:
        """What answered, by the records and by the column ``kind``, which a table keeps when it travels alone."""
        marked = self.trials["kind"].dropna().unique() if "kind" in self.trials else ()
        return {record.kind for record in self.records} | {clean(each).casefold() for each in marked} & {
            *get_args(Kind)
        }

    def excluded(self, rule: ExclusionRule | None = None) -> dict[str, str]:
        """The people whom the rule leaves out by their ID or their answers, each with the reason."""
        rule, people = rule or self.rule, {same_id(person): person for person in self.participants}
        known = {*people, *(same_id(person) for person, _ in self.left_out)}
        for person in (each for each in rule.participants if same_id(each) not in known):
            raise InputError(
                f"The exclusion rule names {person!r}, who is not in these data. Check the ID, with any leading zeros."
            )
        reasons = {people[same_id(who)]: [why] for who, why in rule.participants.items() if same_id(who) in people}
        if rule.answers:
            answers = self.answers.reindex(self.participants).fillna("")
            for question in (each for each in rule.answers if each not in answers):
                raise unknown("question in the exclusion rule", question, list(answers) or ["none was asked"])
            for person, own in answers.to_dict("index").items():
                reasons[str(person)] = reasons.get(str(person), []) + rule.failures(own)
        return {person: "; ".join(found) for person, found in reasons.items() if found}

    @classmethod
    def from_table(cls, table: pd.DataFrame, designs: Iterable[str | Path | Design] = ()) -> "Dataset":
        """Check a trial table.

        Parameters
        ----------
        table : a row a trial, with the columns in docs/data.md
        designs : those that are not built in, unless the table came from `simulate`, `schedule` or `load_data`
        """
        cells = located(respelt(table, NAMES))
        cells.attrs = {}  # pandas copies them at every step
        if missing := [name for name in REQUIRED if name not in cells]:
            raise InputError(f"The table has no column {missing[0]!r}. It needs: {', '.join(REQUIRED)}.")
        if cells.empty or len(cells) > MAX_ROWS:
            raise InputError(f"The data hold {len(cells):,} trials. There must be from 1 to {MAX_ROWS:,}.")
        known = [*map(Design.model_validate_json, table.attrs.get(DESIGNS, ())), *load_designs(designs)]
        data = _check(cells.reset_index(drop=True), {each.name.casefold(): each for each in known})
        if SIMULATED_FROM not in table.attrs:
            return data
        data.trials.attrs[SIMULATED_FROM] = table.attrs[SIMULATED_FROM]
        about = {"model": table.attrs[SIMULATED_FROM]}
        return replace(
            data, records=(Record(format=FORMAT, kind="simulated", about=about, designs=tuple(data.designs)),)
        )

    def only(self, names: Sequence[str]) -> "Dataset":
        """The trials of some of the designs."""
        have = [design.name for design in self.designs]
        if absent := [name for name in names if name not in have]:
            raise InputError(f"The data hold no trials of {absent[0]}. They hold: {', '.join(have)}.")
        others = {same_id(who) for each in self.samples if each.design.name not in names for who in each.participants}
        named = {who: why for who, why in self.rule.participants.items() if same_id(who) not in others}
        return replace(
            self,
            trials=self.trials.loc[self.trials["design"].isin(names)],
            samples=tuple(sample for sample in self.samples if sample.design.name in names),
            records=tuple(each for each in self.records if any(design.name in names for design in each.designs)),
            rule=self.rule.changed(participants=named),
        )


def _check(cells: pd.DataFrame, given: Mapping[str, Design]) -> Dataset:
    designs: dict[str, Design] = {}
    groups: dict[str, str] = {}

    def find_design(cell: str) -> str:
        if filled(cell).casefold() not in (*given, *design_names()):
            raise ValueError(
                f"{cell!r} is unknown. Use one of {', '.join(design_names())}, or give its file with --design"
            )
        design = given.get(cell.casefold()) or load_design(cell)
        designs[design.name] = design
        return design.name

    def find_group(cell: str) -> str:
        if len(groups) > MAX_GROUPS:
            raise ValueError(f"has more than {MAX_GROUPS} values. It must hold only the between-subject group")
        return groups.setdefault(cell.casefold(), cell)

    cells = cells.assign(
        design=parse(cells, "design", find_design),
        group=parse(cells, "group", find_group) if "group" in cells else "",
        participant=parse(cells, "participant", filled),
        trial=parse(cells, "trial", whole),
    ).sort_values(["design", "group", "participant", "trial"], kind="stable")
    _check_people(cells)
    parts = [
        read_sample(rows, designs[rows["design"].iloc[0]], rows["group"].iloc[0])
        for _, rows in cells.groupby(["design", "group"])
    ]
    trials = pd.concat([table for table, _ in parts])
    notes = _notes(trials)
    return Dataset(with_designs(trials, designs.values()), tuple(sample for _, sample in parts), notes=notes)


def _check_people(cells: pd.DataFrame) -> None:
    """Each person appears once: in one spelling, design and group, with each trial once."""

    def twice(rows: pd.DataFrame, again: int | np.integer, first: int | np.integer) -> None:
        other = rows.iloc[int(first)]
        condition = other["design"] + (f", group {other['group']}," if other["group"] else "")
        refuse(
            rows,
            again,
            f"participant {rows['participant'].iloc[int(again)]!r} appears twice, also as {other['participant']!r} of "
            f"{condition} in {place(rows, int(first))}. Each person must have one ID, one design and one group",
        )

    firsts = cells.drop_duplicates(["participant", "design", "group"])
    folded = firsts["participant"].map(same_id).to_numpy()
    for again in np.flatnonzero(pd.Series(folded).duplicated()):
        twice(firsts, again, int(np.argmax(folded == folded[again])))
    for again in np.flatnonzero(cells.duplicated(["participant", "trial"])):
        if cells[FILE].iloc[again] != cells[FILE].iloc[again - 1]:
            twice(cells, again, again - 1)
        refuse(
            cells,
            again,
            f"trial {cells['trial'].iloc[again]} of participant {cells['participant'].iloc[again]!r} is a duplicate "
            f"of row {cells[ROW].iloc[again - 1]}. Trials count from 1 through the session, each once",
        )


def _notes(trials: pd.DataFrame) -> tuple[str, ...]:
    notes = []
    gaps = trials.loc[trials.groupby("participant")["trial"].diff() > 1, "participant"].unique()
    if len(gaps):
        notes.append(f"Trial numbers skip for {len(gaps)} participant(s): rows may be missing.")
    for name in (each for each in trials if column_key(each) in ("condition", "cond") and "group" not in trials):
        within_design, within_person = (max(trials.groupby(key)[name].nunique()) for key in ("design", "participant"))
        if within_design > within_person == 1:
            notes.append(f"The column {name} divides the participants, who are pooled. To compare them, name it group.")
    return tuple(notes)
