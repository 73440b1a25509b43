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
        quantities = {}
        for name, shape in self._shapes.items():
            values = self._side_by_side[:, self._columns_of(name)].reshape(-1, *shape)
            cue_axes = [at for at, axis in enumerate(self.model.axes_of(name), start=1) if axis == CUE]
            if len(cue_axes) == 2:
                first, second = cue_axes
                values = np.moveaxis(np.diagonal(values, axis1=first, axis2=second), -1, first)
            quantities[name] = values
        return quantities

    @cached_property
    def exemplars(self) -> np.ndarray:
        """People x exemplars: the trial on which each is first met, as a position in the session, or -1."""
        return self._replay.showings.row_positions(self._replay.arrays.memory.first_trials)

    def table(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Make a row for each number. `trials` are the sample's rows of the trial table, whose labels it takes.

        The zero attention (or the like) of an absent cue has no row, so that a mean is over the cue's showings.
        Columns of text are categorical.
        """
        places = self._places()
        values = self._side_by_side
        cue = places[CUE].to_numpy()
        inputs = np.where(cue < 0, np.nan, self.inputs[:, cue])
        is_state = places["quantity"].isin(list(self.model.states)).to_numpy()
        zero_at_absent_cue = (inputs == 0) & (values == 0)
        kept = is_state | (~np.isnan(values) & ~zero_at_absent_cue)

        first_rows = None
        if any(EXEMPLAR in axes for axes in self.axes.values()):
            exemplar = places[EXEMPLAR].to_numpy()
            first_rows = self._rows_first_met(exemplar)
            kept &= (exemplar < 0) | (first_rows >= 0)

        row, place = np.nonzero(kept)
        columns: dict[str, Any] = {}
        for name in _TRIAL_COLUMNS:
            if name in trials:
                is_number = pd.api.types.is_numeric_dtype(trials[name])
                labels = trials[name].array if is_number else pd.Categorical(trials[name])
                columns[name] = labels[row]
        for name, labels in self._labels(places).items():
            columns[name] = labels[place]
        if first_rows is not None:
            columns["exemplar"] = pd.Categorical(trials["item"]).take(first_rows[kept], allow_fill=True)
            numbers = pd.array(trials["trial"].to_numpy(), "Int64")
            columns["exemplar_trial"] = numbers.take(first_rows[kept], allow_fill=True)
        return pd.DataFrame({**columns, "input": inputs[kept], "value": values[kept]}, copy=False)

    @cached_property
    def _side_by_side(self) -> np.ndarray:
        """Trials x the numbers of all the quantities."""
        values = self._replay.on_every_trial(self._values, list(self._shapes))
        if self._lapse is not None:
            person, _ = np.nonzero(self.sample.slots >= 0)
            guess = guessing_probabilities(self.sample)
            columns = self._columns_of(PROBABILITY)
            values[:, columns] = with_lapses(values[:, columns], guess, self._lapse[person, None])
        return values

    def _columns_of(self, quantity: str) -> slice:
        """Find a quantity in `_side_by_side`."""
        widths = [math.prod(shape) for shape in self._shapes.values()]
        position = list(self._shapes).index(quantity)
        start = sum(widths[:position])
        return slice(start, start + widths[position])

    def _places(self) -> pd.DataFrame:
        """Give a row for each column of `_side_by_side`, with its quantity, and its index along each axis or -1."""
        tables = []
        for name, shape in self._shapes.items():
            count = math.prod(shape)
            index_along = {}
            for axis, index in zip(self.model.axes_of(name), np.indices(shape), strict=True):
                index_along[_SECOND_CUE if axis in index_along else axis] = index.ravel()
            missing = dict.fromkeys((CUE, _SECOND_CUE, OUTCOME, EXEMPLAR), -1)
            tables.append(pd.DataFrame({"quantity": [name] * count, **missing, **index_along}))
        return pd.concat(tables, ignore_index=True)

    def _labels(self, places: pd.DataFrame) -> dict[str, Any]:
        """Make the columns that say what each of the `places` holds."""
        cue = places[CUE].to_numpy()
        columns: dict[str, Any] = {
            "quantity": pd.Categorical(places["quantity"]),
            "cue": self._cue_names(cue),
            "outcome": pd.Categorical.from_codes(places[OUTCOME], pd.Index(self.sample.design.outcomes)),
            **self._node_column("node_mm", cue),
        }
        second_cue = places[_SECOND_CUE].to_numpy()
        if (second_cue >= 0).any():
            columns[_SECOND_CUE] = self._cue_names(second_cue)
            columns |= self._node_column("second_node_mm", second_cue)
        return columns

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

    def _rows_first_met(self, exemplars: np.ndarray) -> np.ndarray:
        """Give trials x `exemplars`: the row on which the trial's person first met each.

        It is -1 for an exemplar of -1, and for one that the person does not have.
        """
        person, _ = np.nonzero(self.sample.slots >= 0)
        first_trial = np.pad(self.exemplars, ((0, 0), (0, 1)), constant_values=-1)[person[:, None], exemplars]
        persons_first_row = np.searchsorted(person, person)[:, None]
        return np.where(first_trial < 0, -1, persons_first_row + first_trial)
