"""The steps that all the models share: encode, attend, respond, learn.

In every kernel, ``x`` is input activation, ``weights`` is inputs x outcomes, and ``feedback`` is the index
of the correct outcome, or -1 on a trial without feedback.
"""

import numpy as np

from .lanes import TINY, Lanes, absolute, constant, exp, inlined, log, maximum, minimum, power, powers, where

ERROR_LIMIT = 1e6
"""Errors are held to this size, so that learning which diverges stays finite."""


@inlined
def input_count(cues: np.ndarray, nodes: np.ndarray) -> int:
    return cues.shape[2] * max(len(nodes), 1)


@inlined
def encode(cues: Lanes, nodes: np.ndarray, x: Lanes) -> None:
    """With nodes, each is active where its cue's height exceeds its position (Kalish, Equation 1)."""
    for j in range(len(cues)):
        if len(nodes) == 0:
            x[j] = cues[j]
        for i in range(len(nodes)):
            x[j * len(nodes) + i] = cues[j] > nodes[i]


@inlined
def normalise(gain: Lanes, capacity: Lanes, attention: Lanes) -> None:
    """Attention is gain divided by its P-norm. All-zero gains give no attention."""
    largest = constant(TINY)
    for i in range(len(gain)):
        largest = maximum(largest, gain[i])
    scale = 1.0 / largest  # keeps gain ** capacity inside the range of a float
    powers(gain, scale, capacity, attention)
    total = constant(0.0)
    for i in range(len(gain)):
        total += attention[i]
    scale *= power(total, -1.0 / capacity)
    for i in range(len(gain)):
        attention[i] = gain[i] * scale


@inlined
def activate(weights: Lanes, attention: Lanes, x: Lanes, output: Lanes) -> None:
    for k in range(len(output)):
        total = constant(0.0)
        for i in range(len(x)):
            total += weights[i, k] * (attention[i] * x[i])
        output[k] = total


@inlined
def choose(output: Lanes, decisiveness: Lanes, probabilities: Lanes) -> None:
    """The exponential choice rule."""
    largest = output[0]
    for k in range(len(output)):
        largest = maximum(largest, output[k])
    total = constant(0.0)
    for k in range(len(output)):
        probabilities[k] = exp(decisiveness * (output[k] - largest))
        total += probabilities[k]
    scale = 1.0 / total
    for k in range(len(output)):
        probabilities[k] *= scale


@inlined
def favour(base_rates: Lanes, exponent: Lanes, probabilities: Lanes) -> None:
    """Weight each choice by its base rate to a power (Kalish, Equation 12)."""
    total = constant(0.0)
    for k in range(len(probabilities)):
        probabilities[k] *= exp(exponent * log(base_rates[k]))
        total += probabilities[k]
    for k in range(len(probabilities)):
        probabilities[k] /= total


@inlined
def compare(output: Lanes, feedback: Lanes, humble: bool, error: Lanes) -> None:
    """Teacher minus output. Teachers are 1 and 0; humble ones accept an output beyond that."""
    for k in range(len(output)):
        correct = feedback == k
        difference = correct - output[k]
        if humble:
            difference = where(correct, maximum(difference, 0.0), minimum(difference, 0.0))
        error[k] = where(feedback > -1.0, minimum(maximum(difference, -ERROR_LIMIT), ERROR_LIMIT), 0.0)


@inlined
def blame(weights: Lanes, i: int, error: Lanes) -> Lanes:
    """The error passed back to input `i`. It is positive where more attention would reduce the error."""
    total = constant(0.0)
    for k in range(len(error)):
        total += error[k] * weights[i, k]
    return total


@inlined
def learn(weights: Lanes, rate: Lanes, attention: Lanes, x: Lanes, error: Lanes) -> None:
    """The delta rule."""
    for i in range(len(x)):
        step = rate * attention[i] * x[i]
        for k in range(len(error)):
            weights[i, k] += step * error[k]


@inlined
def strongest(weights: Lanes, first: int, last: int) -> Lanes:
    """The largest absolute weight of inputs `first` to `last`, inclusive."""
    largest = constant(0.0)
    for i in range(first, last + 1):
        for k in range(weights.shape[1]):
            largest = maximum(largest, absolute(weights[i, k]))
    return largest


@inlined
def anyone_learns(feedback: np.ndarray) -> bool:
    return feedback.max() >= 0
