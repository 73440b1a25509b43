"""One condition's trials as arrays, with a row for each participant. Models and statistics work on this form."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..design.schema import Design
from ..design.structure import Structure, structure_of
from .cell_types import names_at
from .columns import COLUMNS, DESIGN, GROUP, HEIGHT, PARTICIPANT, TRIAL, Column

DESIGNS = "ibre_designs"
"""The key in a table's ``attrs`` that holds its designs as JSON, so that the table can be analysed as it is."""

_PADDING = {column.array: column.type.none for column in COLUMNS if column.array}


@dataclass(frozen=True, eq=False)
class Sample:
    """The trial table of one design and group, as arrays of participants x trials.

    A session that is shorter than the longest is padded, with what stands for none in each column's type.

    Attributes
    ----------
    participants : their IDs
    slots : each trial's slot (see `Structure`), or -1 where there is no trial
    heights : participants x trials x cues in mm. It is None for words, or where drawn heights were not logged.
    responses : the chosen outcome's index, or -1 for none
    rt_ms, confidence : response times and ratings of confidence, if there are any
    group : the between-subject group, if there is one
    logged : the table's own `feedback`, `blocks`, `watched` and `offered`. The design supplies any that it lacks.
    rated, rating : the index of the outcome that was asked about, or -1, and its rating, or NaN. They are None
        unless the design has ratings. Each rating is a trial of its own here (see `rating_rows.py`).
    """

    design: Design
    participants: np.ndarray
    slots: np.ndarray
    heights: np.ndarray | None
    responses: np.ndarray
    rt_ms: np.ndarray | None = None
    confidence: np.ndarray | None = None
    group: str = ""
    logged: Mapping[str, np.ndarray] = field(default_factory=dict)
    rated: np.ndarray | None = None
    rating: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.participants)

    @property
    def name(self) -> str:
        """The condition's name: the design's, and the group's if that adds anything."""
        if self.group in ("", self.design.name):
            return self.design.name
        return f"{self.design.name} ({self.group})"

    @cached_property
    def structure(self) -> Structure:
        """The design's look-up arrays."""
        return structure_of(self.design)

    @property
    def phases(self) -> np.ndarray:
        """Each trial's phase, as an index."""
        return self.structure.phase[self.slots]

    @property
    def feedback(self) -> np.ndarray:
        """The outcome that was shown on each trial, or -1."""
        return self._logged_or_planned("feedback", self.structure.feedback)

    @property
    def watched(self) -> np.ndarray:
        """Whether the trial asked for no response."""
        return self._logged_or_planned("watched", self.structure.watched)

    @property
    def asks_choice(self) -> np.ndarray:
        """Whether there is a trial that asked for a choice, and not for a rating or for nothing."""
        return (self.slots >= 0) & ~self.watched & ~self.structure.is_rated[self.slots]

    @property
    def has_response(self) -> np.ndarray:
        """Whether the trial has a choice or a rating."""
        if self.rating is None:
            return self.responses >= 0
        return (self.responses >= 0) | ~np.isnan(self.rating)

    @property
    def offered(self) -> np.ndarray:
        """Whether each outcome could be chosen, as participants x trials x outcomes."""
        return self._logged_or_planned("offered", self.structure.offered)

    @property
    def correct(self) -> np.ndarray:
        """The right answer: the trial's feedback, or else what its item was taught with. It is -1 if there is none."""
        feedback = self.feedback
        return np.where(feedback >= 0, feedback, self.structure.best[self.slots])

    @property
    def blocks(self) -> np.ndarray:
        """Each trial's block within its phase, from 1."""
        if "blocks" in self.logged:
            return self.logged["blocks"]
        phases = self.phases
        blocks = np.zeros(self.slots.shape, int)
        for index, phase in enumerate(self.design.phases):
            in_phase = phases == index
            earlier_trials = in_phase.cumsum(axis=1) - 1
            np.copyto(blocks, earlier_trials // self.design.rows_in_block(phase) + 1, where=in_phase)
        return blocks

    @property
    def announced(self) -> np.ndarray:
        """Whether the trial is the first of a training phase that participants were told is new."""
        is_announced = [phase.announce and not phase.is_test for phase in self.design.phases]
        is_announced.append(False)  # for phase -1, where there is no trial
        phases = self.phases
        starts_phase = np.diff(phases, prepend=-1) != 0
        return np.array(is_announced)[phases] & starts_phase

    @property
    def base_rates(self) -> np.ndarray:
        """Each outcome's share of a participant's feedback in training, as participants x outcomes.

        A participant who had no feedback gets the design's base rates.
        """
        taught = np.where(self.structure.is_training[self.slots], self.feedback, -1)
        outcomes = range(len(self.design.outcomes))
        counts = np.column_stack([(taught == outcome).sum(axis=1) for outcome in outcomes])
        totals = counts.sum(axis=1, keepdims=True)
        return np.where(totals > 0, counts / totals.clip(min=1), self.structure.base_rates)

    def take(self, people: np.ndarray | slice) -> "Sample":
        """Select participants, by index, mask or slice."""
        return self._with_arrays(self.participants[people], lambda values, padding: values[people])

    def keep(self, trials: np.ndarray) -> "Sample":
        """Select trials, by a mask of participants x trials. Later trials move up to fill the gaps."""
        longest = trials.sum(axis=1).max()
        kept_first = np.argsort(~trials, axis=1, kind="stable")[:, :longest]
        rows = np.arange(len(self))[:, None]
        is_padding = ~trials[rows, kept_first]

        def move_up(values: np.ndarray, padding: Any) -> np.ndarray:
            kept = values[rows, kept_first]
            kept[is_padding] = padding
            return kept

        return self._with_arrays(self.participants, move_up)

    def counts(self) -> np.ndarray:
        """Count the test choices, as participants x item types x roles. An extra, last role counts no response."""
        structure = self.structure
        person, trial = np.nonzero(structure.is_choice_test[self.slots])
        slots = self.slots[person, trial]
        roles = structure.role[slots, self.responses[person, trial]]
        shape = (len(self), len(structure.types), len(structure.roles) + 1)
        if not structure.types:
            return np.zeros(shape, int)
        cells = np.ravel_multi_index((person, structure.type[slots], roles), shape)
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)

    def table(self) -> pd.DataFrame:
        """Make the trial table.

        It has the columns that `sample_columns` lists, the group if there is one, and whatever is `logged`.
        """
        is_trial = self.slots >= 0
        person, position = np.nonzero(is_trial)
        identifiers = {
            PARTICIPANT.name: names_at(person, list(self.participants)),
            DESIGN.name: self.design.name,
            TRIAL.name: position + 1,
        }
        if self.group:
            identifiers[GROUP.name] = self.group

        cells = {}
        for column in COLUMNS:
            if column.name in identifiers:
                cells[column.name] = identifiers[column.name]
            elif column.generated(self.design) or column.array in self.logged:
                cells |= self._cells(column, is_trial)
        return pd.DataFrame(cells)

    def _cells(self, column: Column, is_trial: np.ndarray) -> dict[str, Any]:
        values = getattr(self, column.array)
        if values is None:
            return {}
        return column.write(values[is_trial], self.design)

    def _logged_or_planned(self, name: str, planned_by_slot: np.ndarray) -> np.ndarray:
        if name in self.logged:
            return self.logged[name]
        return planned_by_slot[self.slots]

    def _with_arrays(self, participants: np.ndarray, change: Callable[[np.ndarray, Any], np.ndarray]) -> "Sample":
        """Make a copy in which every array of trials has been through `change`, which is also given its padding."""
        arrays = {}
        for name in _ARRAY_FIELDS:
            values = getattr(self, name)
            if values is not None:
                arrays[name] = change(values, _PADDING[name])
        logged = {name: change(values, _PADDING[name]) for name, values in self.logged.items()}
        return replace(self, participants=participants, logged=logged, **arrays)


_ARRAY_FIELDS = [attribute.name for attribute in fields(Sample) if attribute.name in _PADDING]


def height_columns(design: Design) -> list[str]:
    """List the headings of the bars' heights. A design of words has none."""
    return HEIGHT.headings(design)


def sample_columns(designs: Iterable[Design]) -> list[str]:
    """List the headings of a table that is scheduled or simulated from these designs."""
    designs = list(designs)
    headings = []
    for column in COLUMNS:
        for design in designs:
            if column.generated(design):
                headings += column.headings(design)
    return list(dict.fromkeys(headings))


def with_designs(table: pd.DataFrame, designs: Iterable[Design]) -> pd.DataFrame:
    """Store the designs in the table's ``attrs``, and return the table."""
    table.attrs[DESIGNS] = [design.model_dump_json() for design in designs]
    return table
