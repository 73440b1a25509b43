"""Corner (Kalish, 2001) and ADIT (Kruschke, 1996): errors shift attention before weights change.

Equation numbers are Kalish's. docs/departures.md gives our reading of Equations 4, 6, 8 and 9.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..experiment import Sample
from .encoding import Encoding
from .lanes import TINY, compiled, constant, maximum, power, view, zeros
from .model import CompiledModel
from .network import (
    activate,
    anyone_learns,
    blame,
    choose,
    compare,
    encode,
    favour,
    input_count,
    learn,
    normalise,
    strongest,
)
from .parameters import Parameter


@compiled
def corner_kernel(
    cues: np.ndarray,
    nodes: np.ndarray,
    feedback: np.ndarray,
    parameters: np.ndarray,
    choices: np.ndarray,
    peak: np.ndarray,
    given_base_rates: np.ndarray,
    dimensions_shown: int,
    graded: bool,
) -> None:
    """Without `given_base_rates` they are learned. With `dimensions_shown` 0, the cues present are counted."""
    inputs, outcomes, per_cue = input_count(cues, nodes), choices.shape[2], max(len(nodes), 1)
    x, attention, shifted, node_error = zeros(inputs), zeros(inputs), zeros(inputs), zeros(inputs)
    output, error, base_rates = zeros(outcomes), zeros(outcomes), zeros(outcomes)
    for group in range(len(cues)):
        values, shown, teacher, chosen = (
            view(parameters[group]),
            view(cues[group]),
            view(feedback[group]),
            view(choices[group]),
        )
        capacity, learning_rate, decisiveness, base_rate_weight = values[0], values[1], values[2], values[3]
        value_shift, dimension_shift = values[4], values[5] if len(values) > 5 else constant(0.0)
        weights, taught = zeros(inputs, outcomes), constant(0.0)
        for k in range(outcomes):
            base_rates[k] = constant(given_base_rates[k] if len(given_base_rates) else 1 / outcomes)

        for trial in range(len(shown)):
            encode(shown[trial], nodes, x)  # (1)
            active = constant(0.0)
            for i in range(inputs):
                active += x[i] > 0.0
            if graded:
                normalise(x, capacity, attention)  # (2)
            else:
                share = power(active, -1.0 / capacity)  # (2), as all active nodes are equal
                for i in range(inputs):
                    attention[i] = x[i] * share
            activate(weights, attention, x, output)  # (3)
            choose(output, decisiveness, chosen[trial])  # (11)
            count = constant(dimensions_shown) if dimensions_shown else active
            favour(base_rates, base_rate_weight / maximum(base_rate_weight + count, TINY), chosen[trial])  # (12)
            if not anyone_learns(feedback[group, trial]):
                continue

            compare(output, teacher[trial], True, error)  # (4, 5)
            if parameters[group, 4:].max() > 0:  # without a shift rate, attention stays where it is
                for first in range(0, inputs, per_cue):
                    dimension_error = constant(0.0)
                    for i in range(first, first + per_cue):
                        node_error[i] = blame(weights, i, error)
                        dimension_error += node_error[i]  # (7)
                    for i in range(first, first + per_cue):
                        shift = value_shift * node_error[i] + dimension_shift * dimension_error  # (6, 8, 9)
                        shifted[i] = maximum(attention[i] + x[i] * shift, 0.0)
                normalise(shifted, capacity, attention)
                activate(weights, attention, x, output)
                compare(output, teacher[trial], True, error)
            learn(weights, learning_rate, attention, x, error)  # (10)

            if not len(given_base_rates):
                informed = teacher[trial] > -1.0
                taught += informed
                for k in range(outcomes):
                    base_rates[k] += informed * ((teacher[trial] == k) - base_rates[k]) / (1.0 + taught)
        view(peak)[group] = strongest(weights, 0, inputs - 1)


class Corner(CompiledModel):
    """Attention shifts between the values of a dimension, between dimensions, or both."""

    name = "corner"
    parameters = (
        Parameter("capacity", 0.5, 20, 2.63, "log", "η"),
        Parameter("learning_rate", 0.001, 1, 0.05, "log", "λ"),
        Parameter("decisiveness", 0.1, 30, 4.16, "log", "φ"),
        Parameter("base_rate_weight", 0, 30, 0.268, "log", "β"),
        Parameter("value_shift", 0, 30, 1, "log", "γ value"),
        Parameter("dimension_shift", 0, 10, 0.1, "log", "γ dimension"),
    )
    forms = {
        "corner-value": {"dimension_shift": 0.0},
        "corner-dimension": {"value_shift": 0.0},
        "corner-no-shift": {"value_shift": 0.0, "dimension_shift": 0.0},
    }
    native_bars = True
    encoding = Encoding("thermometer")

    def kernel(self, sample: Sample) -> tuple[Callable[..., None], tuple[Any, ...]]:
        shown = len(sample.design.cues) if sample.design.bars else 0
        return corner_kernel, (sample.structure.base_rates, shown, False)


class Adit(CompiledModel):
    """Corner with one shift rate, and base rates that are learned. Defaults are Kruschke's (1996) fit."""

    name = "adit"
    parameters = (
        Parameter("capacity", 0.5, 20, 2.63, "log", "η"),
        Parameter("learning_rate", 0.001, 1, 0.324, "log", "λ w"),
        Parameter("decisiveness", 0.1, 30, 4.16, "log", "φ"),
        Parameter("base_rate_weight", 0, 30, 0.268, "log", "β"),
        Parameter("shift_rate", 0, 30, 2.35, "log", "λ α"),
    )

    def kernel(self, sample: Sample) -> tuple[Callable[..., None], tuple[Any, ...]]:
        return corner_kernel, (np.empty(0), 0, self.encoding.kind == "graded" and sample.design.bars is not None)
