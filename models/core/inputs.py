"""A sample's trials as the arrays that a model reads."""

from functools import cached_property

import numpy as np

from ...experiment import Sample
from .encoding import Encoding, activations


class ModelInputs:
    """A sample under one encoding. Each large array is made when a model first asks for it.

    Attributes
    ----------
    outcomes : how many the design has
    nodes : the positions of each bar's nodes
    nodes_a_cue, cues : the number of inputs for each of the design's cues, and in all
    bars, graded : as on a `Trial`
    lengths : each person's number of trials
    """

    def __init__(self, sample: Sample, encoding: Encoding) -> None:
        design = sample.design
        self._sample = sample
        self._encoding = encoding
        self.outcomes = len(design.outcomes)
        self.nodes = encoding.positions(design)
        self.nodes_a_cue = max(len(self.nodes), 1)
        self.cues = len(design.cues) * self.nodes_a_cue
        self.bars = design.display.has_heights
        self.graded = self.bars and encoding.kind == "graded"
        self.lengths = (sample.slots >= 0).sum(axis=1)

    @cached_property
    def values(self) -> np.ndarray:
        """People x trials x the design's cues: each one's activation or, if there are `nodes`, its height."""
        return self._encoding.values(self._sample)

    @cached_property
    def feedback(self) -> np.ndarray:
        """People x trials: the correct outcome, or -1 for no feedback."""
        return self._sample.feedback

    @cached_property
    def offered(self) -> np.ndarray:
        """People x trials x outcomes: whether each can be chosen."""
        return self._sample.offered

    @cached_property
    def all_offered(self) -> bool:
        """Whether every trial offers every outcome."""
        return bool(self._sample.logged.get("offered", self._sample.structure.offered).all())

    @cached_property
    def announced(self) -> np.ndarray:
        """People x trials: whether it is the first trial of a training phase that people are told is new."""
        return self._sample.announced

    @cached_property
    def any_announced(self) -> bool:
        """Whether the design has such a phase."""
        return any(phase.announce for phase in self._sample.design.phases)

    @cached_property
    def base_rates(self) -> np.ndarray:
        """People x outcomes: each one's share of that person's training."""
        return self._sample.base_rates

    @cached_property
    def item_patterns(self) -> np.ndarray:
        """Slots x inputs: each item's inputs, with bars at the centre of their distribution."""
        return self._encoding.item_patterns(self._sample.design)

    @cached_property
    def items(self) -> np.ndarray:
        """People x trials: the first row of `item_patterns` that has the pattern of the trial's item."""
        first_with_pattern: dict[bytes, int] = {}
        rows = []
        for slot, pattern in enumerate(self.item_patterns):
            rows.append(first_with_pattern.setdefault(pattern.tobytes(), slot))
        return np.array(rows)[self._sample.slots]

    @property
    def design_features(self) -> tuple:
        """All that a built-in model's compiled code depends on, but for whether people differ in their exemplars."""
        return (len(self.nodes), self.outcomes, self.bars, self.graded, self.all_offered, self.any_announced)

    def activations(self, values: np.ndarray) -> np.ndarray:
        """Turn some rows of `values` into the model's inputs."""
        return activations(values, self.nodes)
