"""Everything that a model declares, on every trial of a sample."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import InputError, Sample
from .lapses import with_lapses
from .learner import Learner
from .learner_replay import LearnerReplay
from .model import Model, check_trained
from .quantities import CUE, EXEMPLAR, OUTCOME, PROBABILITY
from .simulation import guessing_probabilities

CONTEXT = "(context)"
_SECOND_CUE = "second_cue"
_TRIAL_COLUMNS = ("participant", "design", "group", "phase", "block", "trial", "item")


class Workings:
    """A model's quantities on each trial: a state as the trial begins, and anything else as the trial works it out.

    `table` has every number. `axes` and `quantities` are for summaries, so of a cues x cues matrix they give the
    diagonal, such as each cue's variance.

    Attributes
    ----------
    axes : for each quantity, what it ranges over
    cues, nodes : for each of the model's inputs, its cue and its node's position in mm (or NaN)
    size : how many numbers there are, at most
    """

    def __init__(self, model: Model, sample: Sample, values: np.ndarray, lapse: np.ndarray | None = None) -> None:
        """`values` is one row of parameters, or a row for each person. `lapse` has each person's lapse rate."""
        check_trained(sample)
        replay = model.replay(sample)
        if not isinstance(model, Learner) or not isinstance(replay, LearnerReplay):
            raise InputError(
                f"{model.name} is written as a session, which shows only its probabilities: `ibre predict` gives "
                "those. To trace it, write it as a Learner. See docs/own-model.md."
            )
        self.model = model
        self.sample = sample
        self._replay = replay
        self._values = values
        self._lapse = lapse
        self._shapes = {name: replay.shape_of(name) for name in (*model.quantities, PROBABILITY)}
        self.axes = {name: tuple(dict.fromkeys(model.axes_of(name))) for name in self._shapes}
        self.size = int(replay.showings.is_row.sum()) * sum(math.prod(shape) for shape in self._shapes.values())

        inputs = replay.inputs
        self.cues = [cue for cue in sample.design.cues for _ in range(inputs.nodes_a_cue)]
        self.nodes = np.full(inputs.cues, np.nan)
        if model.encoding.kind == "thermometer" and inputs.bars:
            self.nodes = np.resize(inputs.nodes, inputs.cues)
        if model.context_cue:
            self.cues.append(CONTEXT)
            self.nodes = np.append(self.nodes, np.nan)

    @cached_property
    def inputs(self) -> np.ndarray:
        """Trials x the model's inputs."""
        return self._replay.showings.to_rows(self._replay.arrays["cues"][self._replay.shown])

    @cached_property
    def quantities(self) -> dict[str, np.ndarray]:
        """Trials x each quantity's `axes`, person by person. It is NaN where a trial does not work it out."""
        quantities = dict(self._whole_quantities)
        for name, values in quantities.items():
            cue_axes = [at for at, axis in enumerate(self.model.axes_of(name), start=1) if axis == CUE]
            if len(cue_axes) == 2:
                first, second = cue_axes
                quantities[name] = np.moveaxis(np.diagonal(values, axis1=first, axis2=second), -1, first)
        return quantities

    @cached_property
    def exemplars(self) -> np.ndarray:
        """People x exemplars: the trial on which each is first met, as a position in the session, or -1."""
        return self._replay.showings.row_positions(self._replay.arrays.memory.first_trials)

    def table(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Make a row for each number. `trials` are the sample's rows of the trial table, whose labels it takes.

        The zero attention (or the like) of an absent cue has no row, so that a mean is over the cue's showings.
        """
        numbers = pd.concat([self._rows(name, trials) for name in self._shapes], ignore_index=True)
        numbers = numbers.sort_values("row", kind="stable", ignore_index=True)
        numbers = numbers.astype(dict.fromkeys(numbers.select_dtypes("category"), "str"))
        labels = trials.filter([name for name in _TRIAL_COLUMNS if name in trials])
        labels.attrs = {}
        labels = labels.take(numbers.pop("row").to_numpy()).reset_index(drop=True)
        return pd.concat([labels, numbers], axis=1)

    @cached_property
    def _whole_quantities(self) -> dict[str, np.ndarray]:
        side_by_side = self._replay.on_every_trial(self._values, list(self._shapes))
        quantities = {}
        start = 0
        for name, shape in self._shapes.items():
            end = start + math.prod(shape)
            quantities[name] = side_by_side[:, start:end].reshape(-1, *shape)
            start = end
        if self._lapse is not None:
            person, _ = np.nonzero(self.sample.slots >= 0)
            guess = guessing_probabilities(self.sample)
            quantities[PROBABILITY] = with_lapses(quantities[PROBABILITY], guess, self._lapse[person, None])
        return quantities

    def _rows(self, name: str, trials: pd.DataFrame) -> pd.DataFrame:
        """Make the rows of one quantity. Their column ``row`` is the trial's position in `trials`."""
        whole = self._whole_quantities[name]
        values = whole.ravel()
        row, *indices = np.indices(whole.shape).reshape(whole.ndim, -1)
        index_along = {}
        for axis, index in zip(self.model.axes_of(name), indices, strict=True):
            index_along[_SECOND_CUE if axis in index_along else axis] = index
        missing = np.full(len(row), -1)
        cue = index_along.get(CUE, missing)

        names = list(self._shapes)
        columns: dict[str, Any] = {"row": row}
        columns["quantity"] = pd.Categorical.from_codes(np.full(len(row), names.index(name)), pd.Index(names))
        columns["cue"] = self._cue_names(cue)
        outcomes = pd.Index(self.sample.design.outcomes)
        columns["outcome"] = pd.Categorical.from_codes(index_along.get(OUTCOME, missing), outcomes)
        columns |= self._node_column("node_mm", cue)
        if any(quantity.axes.count(CUE) == 2 for quantity in self.model.quantities.values()):
            second_cue = index_along.get(_SECOND_CUE, missing)
            columns[_SECOND_CUE] = self._cue_names(second_cue)
            columns |= self._node_column("second_node_mm", second_cue)

        inputs = np.where(cue < 0, np.nan, self.inputs[row, cue])
        kept = np.ones(len(row), bool)
        if name not in self.model.states:
            zero_at_absent_cue = (inputs == 0) & (values == 0)
            kept = ~np.isnan(values) & ~zero_at_absent_cue

        if any(EXEMPLAR in axes for axes in self.axes.values()):
            first_rows = missing
            if EXEMPLAR in index_along:
                first_rows = self._rows_first_met(row, index_along[EXEMPLAR])
                kept &= first_rows >= 0
            columns["exemplar"] = pd.Categorical(trials["item"]).take(first_rows, allow_fill=True)
            numbers = pd.array(trials["trial"].to_numpy(), "Int64")
            columns["exemplar_trial"] = numbers.take(first_rows, allow_fill=True)
        return pd.DataFrame({**columns, "input": inputs, "value": values}).loc[kept]

    def _cue_names(self, inputs: np.ndarray) -> pd.Categorical:
        """Name the cue of each of these inputs. An input of -1 gets no name."""
        names = [*self.sample.design.cues, CONTEXT]
        codes = np.array([*(names.index(cue) for cue in self.cues), -1])
        return pd.Categorical.from_codes(codes[inputs], pd.Index(names))

    def _node_column(self, name: str, inputs: np.ndarray) -> dict[str, np.ndarray]:
        """Make a column of these inputs' node positions, if the model has nodes."""
        if np.isnan(self.nodes).all():
            return {}
        return {name: np.append(self.nodes, np.nan)[inputs]}

    def _rows_first_met(self, row: np.ndarray, exemplar: np.ndarray) -> np.ndarray:
        """Find the row on which each row's person first met an exemplar, or -1 if they have no such exemplar."""
        person_of_row, _ = np.nonzero(self.sample.slots >= 0)
        person = person_of_row[row]
        first_trial = self.exemplars[person, exemplar]
        persons_first_row = np.searchsorted(person_of_row, person)
        return np.where(first_trial < 0, -1, persons_first_row + first_trial)
