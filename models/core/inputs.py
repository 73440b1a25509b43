"""A sample's trials as the arrays that a model reads."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...experiment import InputError, Sample
from .encoding import Encoding, activations

Exemplars = Literal["items", "trials", "rules"]


class Inputs:
    """Arrays are people x trials x ..., unless stated. Each is made when a model first asks for it.

    Attributes
    ----------
    values : each cue's activation or, if there are `nodes`, its height
    nodes : the positions of each bar's nodes
    nodes_a_cue, cues : the number of inputs for each cue, and in all
    lengths : each person's number of trials
    base_rates : people x outcomes
    items : each trial's item, as a row of `item_patterns`; None where only the `values` are known
    """

    def __init__(self, sample: Sample, encoding: Encoding) -> None:
        self._sample, self._encoding, design = sample, encoding, sample.design
        self.nodes, self.outcomes = encoding.positions(design), len(design.outcomes)
        self.nodes_a_cue = max(len(self.nodes), 1)
        self.cues, self.bars = len(design.cues) * self.nodes_a_cue, design.display.has_heights
        self.graded = self.bars and encoding.kind == "graded"
        self.lengths = (sample.slots >= 0).sum(axis=1)

    @cached_property
    def values(self) -> np.ndarray:
        return self._encoding.values(self._sample)

    @cached_property
    def feedback(self) -> np.ndarray:
        return self._sample.feedback

    @cached_property
    def offered(self) -> np.ndarray:
        return self._sample.offered

    @cached_property
    def all_offered(self) -> bool:
        return bool(self._sample.logged.get("offered", self._sample.structure.offered).all())

    @cached_property
    def announced(self) -> np.ndarray:
        return self._sample.announced

    @cached_property
    def any_announced(self) -> bool:
        return any(phase.announce for phase in self._sample.design.phases)

    @cached_property
    def base_rates(self) -> np.ndarray:
        return self._sample.base_rates

    @cached_property
    def item_patterns(self) -> np.ndarray:
        return self._encoding.item_patterns(self._sample.design)

    @cached_property
    def items(self) -> np.ndarray | None:
        first_alike: dict[bytes, int] = {}
        rows = [first_alike.setdefault(each.tobytes(), slot) for slot, each in enumerate(self.item_patterns)]
        return np.array(rows)[self._sample.slots]

    def activations(self, values: np.ndarray) -> np.ndarray:
        return activations(values, self.nodes)

    def person(self, index: int) -> "Inputs":
        """One person, without the padding."""
        who, length = slice(index, index + 1), self.lengths[index]
        trials = {name: getattr(self, name) for name in ("values", "feedback", "offered", "announced", "items")}
        trials = {name: None if array is None else array[who, :length] for name, array in trials.items()}
        return _listed(vars(self), **trials, base_rates=self.base_rates[who], lengths=self.lengths[who])


def session_inputs(cues: np.ndarray, feedback: np.ndarray, outcomes: int, known: Inputs | None) -> Inputs:
    """The arguments of `Model.session`, with what is `known` of that person where it still fits them."""
    cues, feedback = np.array(cues, float)[None], np.array(feedback, int)[None]
    if cues.ndim != 3 or feedback.shape != cues.shape[:2]:
        raise InputError("A session needs trials x cues, and feedback for each trial.")
    if known and known.offered.shape != (*feedback.shape, outcomes):
        known = None
    if known and np.array_equal(known.activations(known.values), cues):
        return _listed(vars(known), feedback=feedback)
    shown = np.bincount(feedback[feedback >= 0], minlength=outcomes) + (feedback < 0).all()
    return _listed(
        {"values": cues, "feedback": feedback, "outcomes": outcomes, "cues": cues.shape[2], "items": None},
        offered=known.offered if known else np.ones((*feedback.shape, outcomes), bool),
        all_offered=known.all_offered if known else True,
        announced=known.announced if known else np.zeros(feedback.shape, bool),
        any_announced=bool(known and known.any_announced),
        base_rates=shown[None] / shown.sum(),
        lengths=np.array([feedback.size]),
        nodes=np.empty(0),
        nodes_a_cue=known.nodes_a_cue if known and known.cues == cues.shape[2] else 1,
        bars=bool(known and known.bars),
        graded=not np.isin(cues, (0, 1)).all(),
    )


def _listed(attributes: dict[str, Any], **more: Any) -> Inputs:
    inputs = object.__new__(Inputs)
    vars(inputs).update(attributes, **more)
    return inputs


class Memory:
    """Each person's exemplars: the distinct patterns on their trials with feedback, in the order first met.

    Attributes
    ----------
    index : people x trials, the trial's exemplar or -1
    counts : each person's number of them
    patterns : people x exemplars x cues
    first_trials, outcomes : people x exemplars, where each first came and with what outcome, or -1
    """

    def __init__(self, inputs: Inputs, kind: Exemplars) -> None:
        taught = inputs.feedback >= 0
        person, trial = np.nonzero(taught)
        items = inputs.items if kind == "items" or not inputs.bars else None
        marks = [items[taught]] if items is not None else [*inputs.activations(inputs.values[taught]).T]
        codes = person
        for mark in [*marks, inputs.feedback[taught]] if kind == "rules" else marks:
            mark, kinds = pd.factorize(mark)
            codes = pd.factorize(codes * len(kinds) + mark)[0]  # numbered as they first appear
        new = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
        self.counts = np.bincount(person[new], minlength=len(taught))
        own = codes - (self.counts.cumsum() - self.counts)[person]
        self.index = np.full(taught.shape, -1)
        self.index[taught] = own
        self.size = int(self.counts.max(initial=1))
        first, place = (person[new], trial[new]), (person[new], own[new])
        self.first_trials = np.full((len(taught), self.size), -1)
        self.first_trials[place] = trial[new]
        self.patterns = np.zeros((len(taught), self.size, inputs.cues))
        self.outcomes = np.full((len(taught), self.size), -1)
        self.outcomes[place] = inputs.feedback[first]
        if items is None:
            self.patterns[place] = inputs.activations(inputs.values[first])
        else:
            self.patterns[place] = inputs.item_patterns[items[first]]

    @cached_property
    def met(self) -> np.ndarray:
        """People x trials: how many exemplars have come so far, this trial's included."""
        return np.maximum.accumulate(self.index, axis=1) + 1
