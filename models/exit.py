"""EXIT (Kruschke, 2001): errors shift attention, and exemplars learn where it went.

Equation numbers are those of the paper's appendix.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..experiment import Sample
from .lanes import (
    TINY,
    Lanes,
    absolute,
    compiled,
    constant,
    exp,
    inlined,
    maximum,
    minimum,
    power,
    powers,
    view,
    where,
    zeros,
)
from .model import CompiledModel
from .network import activate, anyone_learns, blame, choose, compare, encode, input_count, learn, strongest
from .parameters import Parameter

SHIFTS = 10
GAIN_LIMIT = 100.0
"""Holds the exponent of Equation 4, so that attention learning which diverges stays finite."""


@inlined
def _attend(gain: Lanes, capacity: Lanes, attention: Lanes, slope: Lanes) -> Lanes:
    """Equation 5, with attention ** (P - 1) in `slope` from the same powers. Returns 1 / G, or 0 if G is 0."""
    largest = constant(TINY)
    for i in range(len(gain)):
        largest = maximum(largest, gain[i])
    scale, total = 1.0 / largest, constant(0.0)
    powers(gain, scale, capacity - 1.0, slope)
    for i in range(len(gain)):
        attention[i] = gain[i] * scale
        total += slope[i] * attention[i]
    shrink = power(total, -1.0 / capacity)
    shrink_slope = where(total > 0.0, 1.0 / (total * shrink), 0.0)
    for i in range(len(gain)):
        attention[i] *= shrink
        slope[i] *= shrink_slope
    return minimum(scale * shrink, 1e100)


@compiled
def exit_kernel(
    cues: np.ndarray,
    nodes: np.ndarray,
    feedback: np.ndarray,
    parameters: np.ndarray,
    choices: np.ndarray,
    peak: np.ndarray,
    exemplars: np.ndarray,
) -> None:
    context, outcomes = input_count(cues, nodes), choices.shape[2]  # the context is the last input
    inputs = context + 1
    x, gain, first_gain, attention, slope = (zeros(inputs), zeros(inputs), zeros(inputs), zeros(inputs), zeros(inputs))
    output, error, similarity = zeros(outcomes), zeros(outcomes), zeros(len(exemplars))
    x[context] = constant(1.0)
    for group in range(len(cues)):
        values, shown, teacher, chosen = (
            view(parameters[group]),
            view(cues[group]),
            view(feedback[group]),
            view(choices[group]),
        )
        specificity, capacity, decisiveness, shift_rate = values[0], values[1], values[2], values[3]
        learning_rate, attention_rate, context_salience = values[4], values[5], values[6]
        weights, habits = zeros(inputs, outcomes), zeros(inputs, len(exemplars))

        for trial in range(len(shown)):
            encode(shown[trial], nodes, x)
            for e in range(len(exemplars)):
                distance = constant(0.0)
                for i in range(context):  # the context never differs
                    distance += absolute(exemplars[e, i] - x[i])
                similarity[e] = exp(0.0 - specificity * distance)  # (3)
            for i in range(inputs):
                drive = constant(0.0)
                for e in range(len(exemplars)):
                    drive += habits[i, e] * similarity[e]
                salience = context_salience if i == context else x[i]
                gain[i] = first_gain[i] = salience * exp(minimum(drive, GAIN_LIMIT))  # (4)
            per_gain = _attend(gain, capacity, attention, slope)  # (5)
            activate(weights, attention, x, output)  # (1)
            choose(output, decisiveness, chosen[trial])  # (2)
            if not anyone_learns(feedback[group, trial]):
                continue

            compare(output, teacher[trial], False, error)
            for _ in range(SHIFTS):
                shared = constant(0.0)
                for k in range(outcomes):
                    shared += error[k] * output[k]
                for i in range(inputs):
                    own = blame(weights, i, error)
                    moved = gain[i] + shift_rate * per_gain * (own * x[i] - slope[i] * shared)  # (7)
                    gain[i] = where(x[i] > 0.0, maximum(moved, 0.0), 0.0)
                per_gain = _attend(gain, capacity, attention, slope)
                activate(weights, attention, x, output)
                compare(output, teacher[trial], False, error)
            learn(weights, learning_rate, attention, x, error)  # (8)
            for i in range(inputs):
                step = attention_rate * (gain[i] - first_gain[i]) * first_gain[i]
                for e in range(len(exemplars)):
                    habits[i, e] += step * similarity[e]  # (9)
        view(peak)[group] = strongest(weights, 0, context)


class Exit(CompiledModel):
    """Defaults are Kruschke's (2001) fit to Experiment 1 of Kruschke (1996)."""

    name = "exit"
    parameters = (
        Parameter("specificity", 0.01, 20, 2.87, "log", "c"),
        Parameter("capacity", 1, 20, 2.48, "log", "P"),
        Parameter("decisiveness", 0.1, 30, 4.42, "log", "φ"),
        Parameter("shift_rate", 0, 10, 4.42, "log", "λ g"),
        Parameter("learning_rate", 0.001, 1, 0.212, "log", "λ w"),
        Parameter("attention_rate", 0, 5, 1.13, "log", "λ x"),
        Parameter("context_salience", 0, 1, 0.401, "linear", "σ"),
    )

    def kernel(self, sample: Sample) -> tuple[Callable[..., None], tuple[Any, ...]]:
        return exit_kernel, (self.encoding.trained_patterns(sample.design),)
