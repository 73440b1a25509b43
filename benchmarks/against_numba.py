"""Time two compiled models beside the same models written by hand as scalar loops in Numba, on one core.

uv run --with numba python benchmarks/against_numba.py
"""

import time
from functools import partial

import numba
import numpy as np
from ibre.experiment import Dataset
from ibre.models import get_model, simulate
from speed import processor_seconds

DESIGN = "kruschke1996-exp1"
PEOPLE = 16
SETS = 128
SHIFTS = 10
compiled = numba.njit(fastmath=True, error_model="numpy")
inlined = numba.njit(fastmath=True, error_model="numpy", inline="always")


@inlined
def log_probability(output, decisiveness, response):
    total = 0.0
    for outcome in range(len(output)):
        total += np.exp(decisiveness * (output[outcome] - output[response]))
    return -np.log(total)


@inlined
def weigh(present, attention, weight, output):
    for outcome in range(len(output)):
        total = 0.0
        for place in range(len(present)):
            total += attention[place] * weight[present[place], outcome]
        output[outcome] = total


@inlined
def find_error(output, correct, error):
    for outcome in range(len(output)):
        error[outcome] = (outcome == correct) - output[outcome]


@inlined
def learn(present, attention, learning_rate, error, weight):
    for place in range(len(present)):
        for outcome in range(len(error)):
            weight[present[place], outcome] += learning_rate * attention[place] * error[outcome]


@inlined
def attend(count, gain, capacity, attention, slope):
    """Fill in each present cue's attention and its slope, with one power for each cue. Return the gains' norm."""
    total = 0.0
    for place in range(count):
        slope[place] = gain[place] ** (capacity - 1)
        total += slope[place] * gain[place]
    norm = total ** (1 / capacity)
    for place in range(count):
        attention[place] = gain[place] / norm
        slope[place] *= norm / total
    return norm


@compiled
def rescorla_wagner(values, items, feedback, responses, cues_of, counts, distances, cues, outcomes):
    learning_rate, decisiveness = values
    weight = np.zeros((cues, outcomes))
    output = np.zeros(outcomes)
    error = np.zeros(outcomes)
    ones = np.ones(cues)
    total = 0.0
    for trial, item in enumerate(items):
        present = cues_of[item, : counts[item]]
        weigh(present, ones, weight, output)
        total += log_probability(output, decisiveness, responses[trial])
        if feedback[trial] >= 0:
            find_error(output, feedback[trial], error)
            learn(present, ones, learning_rate, error, weight)
    return total


@compiled
def exit_model(values, items, feedback, responses, cues_of, counts, distances, cues, outcomes):
    """The context is the cue after the last. It follows each item's own cues in `cues_of`."""
    specificity, capacity, decisiveness, shift_rate, learning_rate, attention_rate, context_salience = values
    similarities = np.exp(-specificity * distances)
    exemplars = distances.shape[1]
    recruited = np.zeros(exemplars)
    weight = np.zeros((cues + 1, outcomes))
    gain_weight = np.zeros((cues + 1, exemplars))
    first_gain, gain, attention, slope = np.zeros((4, cues + 1))
    output, error = np.zeros((2, outcomes))
    total = 0.0
    for trial, item in enumerate(items):
        count = counts[item] + 1
        present = cues_of[item, :count]
        correct = feedback[trial]
        if correct >= 0:
            recruited[item] = 1
        for place, cue in enumerate(present):
            drive = 0.0
            for exemplar in range(exemplars):
                drive += gain_weight[cue, exemplar] * similarities[item, exemplar] * recruited[exemplar]
            first_gain[place] = np.exp(drive) * (context_salience if cue == cues else 1.0)
            gain[place] = first_gain[place]
        norm = attend(count, gain, capacity, attention, slope)
        weigh(present, attention, weight, output)
        total += log_probability(output, decisiveness, responses[trial])
        if correct < 0:
            continue
        for _ in range(SHIFTS):
            find_error(output, correct, error)
            shared = 0.0
            for outcome in range(outcomes):
                shared += error[outcome] * output[outcome]
            for place, cue in enumerate(present):
                own = 0.0
                for outcome in range(outcomes):
                    own += weight[cue, outcome] * error[outcome]
                gain[place] = max(gain[place] + shift_rate * (own - slope[place] * shared) / norm, 0.0)
            norm = attend(count, gain, capacity, attention, slope)
            weigh(present, attention, weight, output)
        find_error(output, correct, error)
        learn(present, attention, learning_rate, error, weight)
        for place, cue in enumerate(present):
            step = attention_rate * (gain[place] - first_gain[place]) * first_gain[place]
            for exemplar in range(exemplars):
                gain_weight[cue, exemplar] += step * similarities[item, exemplar] * recruited[exemplar]
    return total


@numba.njit
def score_everyone(session, values, slots, feedback, responses, design):
    scores = np.zeros((len(slots), len(values)))
    for person in range(len(slots)):
        for index in range(len(values)):
            scores[person, index] = session(values[index], slots[person], feedback[person], responses[person], *design)
    return scores


def design_arrays(sample):
    """List each item's cues, and its distance from each training item. The training items come first."""
    present = sample.structure.present
    cues = present.shape[1]
    cues_of = np.full((len(present), cues + 1), cues)
    for item, row in enumerate(present):
        cues_of[item, : row.sum()] = np.flatnonzero(row)
    trained = present[sample.structure.is_training]
    distances = (present[:, None] != trained).sum(axis=2).astype(float)
    return cues_of, present.sum(axis=1), distances, cues, len(sample.design.outcomes)


def main() -> None:
    (sample,) = Dataset.from_table(simulate(DESIGN, "exit", PEOPLE)).samples
    trials = SETS * sample.slots.size
    for name, session in (("exit", exit_model), ("rescorla-wagner", rescorla_wagner)):
        model = get_model(name)
        values = model.vector() * np.random.default_rng(0).uniform(0.5, 0.9, (SETS, len(model.parameters)))
        arrays = (sample.slots, sample.feedback, sample.responses, design_arrays(sample))
        by_hand = partial(score_everyone, session, values, *arrays)
        ours = partial(model.replay(sample).log_likelihood, values, sample.slots >= 0)

        began = time.process_time()
        expected = by_hand()
        compiling = time.process_time() - began
        np.testing.assert_allclose(ours(), expected, rtol=1e-6)

        our_speed = trials / processor_seconds(ours) / 1e6
        numba_speed = trials / processor_seconds(by_hand) / 1e6
        print(
            f"{name}: {our_speed:.1f} million trials a second against Numba's {numba_speed:.1f}, "
            f"{our_speed / numba_speed:.1f} times as fast. Numba took {compiling:.1f} s to compile."
        )


if __name__ == "__main__":
    main()
