"""The delta rule with no attention: the baseline that cannot show the effect."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..experiment import Sample
from .lanes import compiled, constant, view, zeros
from .model import CompiledModel
from .network import activate, choose, compare, encode, input_count, learn, strongest
from .parameters import Parameter


@compiled
def rescorla_wagner_kernel(
    cues: np.ndarray,
    nodes: np.ndarray,
    feedback: np.ndarray,
    parameters: np.ndarray,
    choices: np.ndarray,
    peak: np.ndarray,
) -> None:
    inputs, outcomes = input_count(cues, nodes), choices.shape[2]
    x, attention, output, error = zeros(inputs), zeros(inputs), zeros(outcomes), zeros(outcomes)
    for i in range(inputs):
        attention[i] = constant(1.0)
    for group in range(len(cues)):
        values, shown, teacher, chosen = (
            view(parameters[group]),
            view(cues[group]),
            view(feedback[group]),
            view(choices[group]),
        )
        learning_rate, decisiveness = values[0], values[1]
        weights = zeros(inputs, outcomes)

        for trial in range(len(shown)):
            encode(shown[trial], nodes, x)
            activate(weights, attention, x, output)
            choose(output, decisiveness, chosen[trial])
            compare(output, teacher[trial], False, error)
            learn(weights, learning_rate, attention, x, error)
        view(peak)[group] = strongest(weights, 0, inputs - 1)


class RescorlaWagner(CompiledModel):
    name = "rescorla-wagner"
    parameters = (
        Parameter("learning_rate", 0.001, 1, 0.1, "log", "αβ"),
        Parameter("decisiveness", 0.1, 30, 3, "log", "φ"),
    )

    def kernel(self, sample: Sample) -> tuple[Callable[..., None], tuple[Any, ...]]:
        return rescorla_wagner_kernel, ()
