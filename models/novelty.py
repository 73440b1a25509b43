"""The novelty model (Chen, Don and Livesey, 2023): attention goes to what is unexpected and well learned."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..experiment import Sample
from .lanes import compiled, constant, exp, view, zeros
from .model import CompiledModel
from .network import activate, choose, compare, encode, input_count, learn, normalise, strongest
from .parameters import Parameter, Range

CHEN_RANGES: dict[str, Range] = {
    "learning_rate": (0.01, 1),
    "context_rate": (0.01, 1),
    "context_salience": (0.05, 1),
    "capacity": (1, 20),
    "decisiveness": (1, 20),
    "novelty_scale": (10, 20),
    "association_scale": (0.1, 2),
}
"""The paper's Table 3, from which it draws each simulated participant."""


@compiled
def novelty_kernel(
    cues: np.ndarray,
    nodes: np.ndarray,
    feedback: np.ndarray,
    parameters: np.ndarray,
    choices: np.ndarray,
    peak: np.ndarray,
) -> None:
    context, outcomes = input_count(cues, nodes), choices.shape[2]  # the context is the last input
    x, gain, attention = zeros(context + 1), zeros(context + 1), zeros(context + 1)
    output, error = zeros(outcomes), zeros(outcomes)
    x[context] = constant(1.0)
    for group in range(len(cues)):
        values, shown, teacher, chosen = (
            view(parameters[group]),
            view(cues[group]),
            view(feedback[group]),
            view(choices[group]),
        )
        learning_rate, context_rate, context_salience, capacity = values[0], values[1], values[2], values[3]
        decisiveness, novelty_scale, association_scale = values[4], values[5], values[6]
        weights, expected = zeros(context + 1, outcomes), zeros(context)

        for trial in range(len(shown)):
            encode(shown[trial], nodes, x)
            for i in range(context):
                novelty = novelty_scale * exp(0.0 - novelty_scale * expected[i])
                gain[i] = x[i] * novelty * (1.0 + association_scale * strongest(weights, i, i))
            gain[context] = context_salience * (1.0 + association_scale * strongest(weights, context, context))
            normalise(gain, capacity, attention)
            activate(weights, attention, x, output)
            choose(output, decisiveness, chosen[trial])
            compare(output, teacher[trial], False, error)
            learn(weights, learning_rate, attention, x, error)
            for i in range(context):  # test trials too
                expected[i] += context_rate * (x[i] - expected[i])
        view(peak)[group] = strongest(weights, 0, context)


class Novelty(CompiledModel):
    """Its bounds are wider than the paper's simulation ranges, so that a fit is not cramped by them."""

    name = "novelty"
    parameters = (
        Parameter("learning_rate", 0.001, 1, 0.2, "log", "L"),
        Parameter("context_rate", 0, 1, 0.1, "log", "S"),
        Parameter("context_salience", 0, 1, 0.2, "log", "B"),
        Parameter("capacity", 1, 20, 2, "log", "P"),
        Parameter("decisiveness", 0.1, 30, 4, "log", "T"),
        Parameter("novelty_scale", 0.1, 20, 10, "log", "C"),
        Parameter("association_scale", 0, 20, 1, "log", "D"),
    )
    forms = {"novelty-only": {"association_scale": 0.0}, "association-only": {"context_rate": 0.0}}

    def kernel(self, sample: Sample) -> tuple[Callable[..., None], tuple[Any, ...]]:
        return novelty_kernel, ()
