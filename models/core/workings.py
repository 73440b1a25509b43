"""Everything that a model declares, on every trial of a sample."""

import math
from functools import cached_property

import numpy as np
import pandas as pd

from ...experiment import InputError, Sample
from ..engine.runner import LearnerReplay
from ..engine.steps import PROBABILITY
from .model import Model, check_trained, warn_of_divergence

CONTEXT = "(context)"


class Workings:
    """A state is given as each trial begins, and anything else as that trial works it out.

    Attributes
    ----------
    cues, nodes : for each of the model's inputs, its cue and its node's position in mm (or NaN)
    size : how many numbers there are, at most
    """

    def __init__(self, model: Model, sample: Sample, values: np.ndarray) -> None:
        check_trained(sample)
        replay = model.replay(sample)
        if not isinstance(replay, LearnerReplay):
            raise InputError(
                f"{model.name} is written as a session, which shows only its probabilities: `ibre predict` gives "
                "those. To trace it, write it as a Learner. See docs/models.md."
            )
        self.model, self.sample, self._replay, self._values = replay.learner, sample, replay, values
        self.axes = {name: self.model.axes_of(name) for name in (*self.model.quantities, PROBABILITY)}
        self._shapes = {name: replay.shape_of(name) for name in self.axes}
        self.size = int(replay.shown.sum()) * sum(map(math.prod, self._shapes.values()))
        inputs, context = replay.inputs, self.model.context_cue
        self.cues = [cue for cue in sample.design.cues for _ in range(inputs.nodes_a_cue)] + [CONTEXT] * context
        nodes = inputs.nodes if model.encoding.kind == "thermometer" and inputs.bars else np.nan
        self.nodes = np.append(np.resize(nodes, inputs.cues), [np.nan] * context)

    @cached_property
    def inputs(self) -> np.ndarray:
        """Trials x the model's inputs."""
        return self._replay.fields["cues"][self._replay.shown]

    @cached_property
    def quantities(self) -> dict[str, np.ndarray]:
        """Trials x each quantity's axes, person by person. NaN where a trial does not work it out."""
        found, diverged = self._replay.bind(self._replay.shown, [*self.axes])(self._values)
        if diverged.any():
            warn_of_divergence(self.model, self.sample)
        parts = np.split(found, np.cumsum([math.prod(each) for each in self._shapes.values()])[:-1], axis=1)
        return {name: part.reshape(-1, *shape) for (name, shape), part in zip(self._shapes.items(), parts, strict=True)}

    @cached_property
    def exemplars(self) -> np.ndarray:
        """People x exemplars: the trial on which each is first met, as a position in the session, or -1."""
        return self._replay.fields.memory.first_trials

    def table(self, trials: pd.DataFrame) -> pd.DataFrame:
        """A row for each number. `trials` are the sample's rows of the trial table, whose labels it takes.

        The zero attention (or the like) of an absent cue has no row, so that a mean is over the cue's showings.
        """
        labels = [
            name for name in ("participant", "design", "group", "phase", "block", "trial", "item") if name in trials
        ]
        about = trials.filter(labels)
        about.attrs = {}
        numbers = pd.concat([self._rows(name, trials) for name in self.axes], ignore_index=True)
        numbers = numbers.sort_values("row", kind="stable", ignore_index=True)
        numbers = numbers.astype(dict.fromkeys(numbers.select_dtypes("category"), "str"))
        return pd.concat([about.take(numbers.pop("row").to_numpy()).reset_index(drop=True), numbers], axis=1)

    def _rows(self, name: str, trials: pd.DataFrame) -> pd.DataFrame:
        values, person = self.quantities[name], np.nonzero(self._replay.shown)[0]
        row, *indices = np.indices(values.shape).reshape(values.ndim, -1)
        at, none = dict(zip(self.axes[name], indices, strict=True)), np.full(len(row), -1)
        cue, design = at.get("cue", none), self.sample.design
        cues = [*design.cues, CONTEXT]
        columns = {
            "row": row,
            "quantity": pd.Categorical.from_codes(none * 0 + [*self.axes].index(name), pd.Index([*self.axes])),
            "cue": pd.Categorical.from_codes(np.append([*map(cues.index, self.cues)], -1)[cue], pd.Index(cues)),
            "outcome": pd.Categorical.from_codes(at.get("outcome", none), pd.Index(design.outcomes)),
        }
        if not np.isnan(self.nodes).all():
            columns["node_mm"] = np.append(self.nodes, np.nan)[cue]
        inputs, values = np.where(cue < 0, np.nan, self.inputs[row, cue]), values.ravel()
        lasting = name in self.model.quantities and self.model.quantities[name].lasting
        kept = lasting | ~(np.isnan(values) | (inputs == 0) & (values == 0))
        if any("exemplar" in axes for axes in self.axes.values()):
            first = self.exemplars[person[row], at["exemplar"]] if "exemplar" in at else none
            source = np.where(first < 0, -1, np.searchsorted(person, person[row]) + first)
            items = pd.Categorical(trials["item"])
            columns["exemplar"] = items.take(source, allow_fill=True)
            columns["exemplar_trial"] = pd.array(trials["trial"].to_numpy(), "Int64").take(source, allow_fill=True)
            kept &= (first >= 0) | ("exemplar" not in at)
        return pd.DataFrame({**columns, "input": inputs, "value": values}).loc[kept]
