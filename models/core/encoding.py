"""How bars become a model's inputs. For present/absent models, all three ways are our extension."""

from dataclasses import dataclass

import numpy as np

from ...experiment import Design, InputError, Sample, structure_of, unknown

ENCODINGS = ("threshold", "graded", "thermometer")
DEFAULT_NODES = tuple(float(mm) for mm in range(10, 101, 10))
MOST_NODES = 100


@dataclass(frozen=True)
class Encoding:
    """A way to turn bar heights into inputs. Words are present or absent whatever the encoding.

    Attributes
    ----------
    kind : ``threshold`` (present above a height), ``graded`` (height over the test's tall height) or
        ``thermometer`` (one input for each node that the bar exceeds)
    threshold_mm : by default midway between the test's short and tall heights
    nodes : thermometer node positions in mm
    """

    kind: str = "threshold"
    threshold_mm: float | None = None
    nodes: tuple[float, ...] = DEFAULT_NODES

    def __post_init__(self) -> None:
        if self.kind not in ENCODINGS:
            raise unknown("encoding", self.kind, ENCODINGS)
        heights = (*self.nodes, self.threshold_mm or 0)
        if not 1 <= len(self.nodes) <= MOST_NODES or not all(0 <= mm < np.inf for mm in heights):
            raise InputError(f"Give 1 to {MOST_NODES} nodes. Node positions and the threshold must be 0 mm or more.")

    def positions(self, design: Design) -> np.ndarray:
        """Give each bar's node positions. There are none where a cue's value is itself its activation."""
        if self.kind == "graded":
            return np.empty(0)
        if self.kind == "thermometer":
            return design.display.thresholds(self.nodes)
        return design.display.thresholds(None if self.threshold_mm is None else [self.threshold_mm])

    def values(self, sample: Sample) -> np.ndarray:
        """Give each cue's value, before any nodes, as participants x trials x cues."""
        if not sample.design.display.has_heights:
            return sample.structure.present[sample.slots]
        if sample.heights is None:
            raise InputError(
                f"The models need the bar heights shown in {sample.design.name}. Add the columns "
                f"height_{sample.design.cues[0]} and so on, in mm."
            )
        return self._scaled(sample.design, sample.heights)

    def item_patterns(self, design: Design) -> np.ndarray:
        """Give the inputs of each slot's item, with bars at the centre of their distribution."""
        structure = structure_of(design)
        values = design.display.typical_values(structure.fixed_heights, structure.present)
        return activations(self._scaled(design, values), self.positions(design))

    def _scaled(self, design: Design, heights: np.ndarray) -> np.ndarray:
        return design.display.relative_values(heights) if self.kind == "graded" else heights


def activations(values: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Give the inputs for `values`, which have cues on their last axis. A node is active where its bar exceeds it."""
    if not len(nodes):
        return values.astype(float)
    *other_axes, cues = values.shape
    active = values[..., None] > nodes
    return active.reshape(*other_axes, cues * len(nodes)).astype(float)
