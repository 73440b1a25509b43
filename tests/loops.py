"""Each model as a plain per-trial NumPy loop, written from its equations and sharing no code with ibre.

They are what the kernels are tested against, and what the benchmark times them against. Each takes one
person's inputs (trials x inputs) and feedback (an outcome's index, or -1), and gives trials x outcomes.
"""

import numpy as np


def softmax(evidence, offered=1):
    scaled = np.exp(evidence - evidence.max()) * offered
    return scaled / scaled.sum()


def p_norm(gain, power):
    largest = gain.max()
    return largest * ((gain / largest) ** power).sum() ** (1 / power) if largest > 0 else np.inf


def humble_error(output, correct):
    teacher = np.minimum(0, output)
    teacher[correct] = max(1, output[correct])
    return teacher - output


def corner(
    inputs,
    feedback,
    outcomes,
    base_rates,
    nodes,
    bars,
    capacity,
    learning_rate,
    decisiveness,
    base_rate_weight,
    value_shift,
    dimension_shift,
):
    """`nodes` is the number for each cue. `base_rates` of None are learned, as in ADIT."""
    weights, choices, taught = np.zeros((inputs.shape[1], outcomes)), [], 0
    rates = np.full(outcomes, 1 / outcomes) if base_rates is None else np.array(base_rates)
    for x, correct in zip(inputs, feedback, strict=True):
        attention = x / p_norm(x, capacity)
        output = (attention * x) @ weights
        shown = bars or np.count_nonzero(x)
        choice = softmax(decisiveness * output) * rates ** (
            base_rate_weight and base_rate_weight / (base_rate_weight + shown)
        )
        choices.append(choice / choice.sum())
        if correct < 0:
            continue
        back = weights @ humble_error(output, correct)
        by_dimension = back.reshape(-1, nodes).sum(axis=1).repeat(nodes)
        attention = np.maximum(attention + x * (value_shift * back + dimension_shift * by_dimension), 0)
        attention /= p_norm(attention, capacity)
        weights += learning_rate * np.outer(attention * x, humble_error((attention * x) @ weights, correct))
        if base_rates is None:
            taught += 1
            rates += ((np.arange(outcomes) == correct) - rates) / (1 + taught)
    return np.array(choices)


def novelty(
    inputs,
    feedback,
    outcomes,
    learning_rate,
    context_rate,
    context_salience,
    capacity,
    decisiveness,
    novelty_scale,
    association_scale,
):
    weights, expected, choices = np.zeros((inputs.shape[1] + 1, outcomes)), np.zeros(inputs.shape[1]), []
    teachers, salience = np.eye(outcomes), np.full(inputs.shape[1] + 1, float(context_salience))
    for x, correct in zip(np.column_stack([inputs, np.ones(len(inputs))]), feedback, strict=True):
        salience[:-1] = novelty_scale * np.exp(-novelty_scale * expected)
        gain = x * salience * (1 + association_scale * np.abs(weights).max(axis=1))
        attended = gain / p_norm(gain, capacity) * x
        output = attended @ weights
        choices.append(softmax(decisiveness * output))
        if correct >= 0:
            weights += learning_rate * np.outer(attended, teachers[correct] - output)
        expected += context_rate * (x[:-1] - expected)
    return np.array(choices)


def exit_model(
    inputs,
    feedback,
    outcomes,
    items,
    specificity,
    capacity,
    decisiveness,
    shift_rate,
    learning_rate,
    attention_rate,
    context_salience,
    offered=None,
):
    """`items` holds each trial's pattern as an exemplar would store it."""
    exemplars, kinds = np.unique(np.column_stack([items, np.ones(len(items))]), axis=0, return_inverse=True)
    trained = np.unique(kinds[np.array(feedback) >= 0])
    exemplars, recruited = exemplars[trained], np.zeros(len(trained), bool)
    salience, teachers, choices = np.append(np.ones(inputs.shape[1]), context_salience), np.eye(outcomes), []
    weights, habits = np.zeros((len(salience), outcomes)), np.zeros((len(salience), len(exemplars)))
    inputs, menus = (
        np.column_stack([inputs, np.ones(len(inputs))]),
        np.ones(len(inputs)) if offered is None else offered,
    )
    for x, correct, kind, menu in zip(inputs, feedback, kinds, menus, strict=True):
        recruited |= (trained == kind) & (correct >= 0)
        similarity = recruited * np.exp(-specificity * (np.abs(exemplars - x) @ salience))
        gain = first = x * salience * np.exp(habits @ similarity)
        norm = p_norm(gain, capacity)
        output = (gain / norm * x) @ weights
        choices.append(softmax(decisiveness * output, menu))
        if correct < 0:
            continue
        for _ in range(10):
            error = (teachers[correct] - output) * menu
            slope = x * (weights @ error) - (gain / norm) ** (capacity - 1) * (error @ output)
            gain = np.maximum(0, gain + shift_rate * slope / norm) * (x > 0)
            norm = p_norm(gain, capacity)
            output = (gain / norm * x) @ weights
        weights += learning_rate * np.outer(gain / norm * x, (teachers[correct] - output) * menu)
        habits += attention_rate * np.outer((gain - first) * first, similarity)
    return np.array(choices)


def rescorla_wagner(inputs, feedback, outcomes, learning_rate, decisiveness):
    weights, teachers, choices = np.zeros((inputs.shape[1], outcomes)), np.eye(outcomes), []
    for x, correct in zip(inputs, feedback, strict=True):
        output = x @ weights
        choices.append(softmax(decisiveness * output))
        if correct >= 0:
            weights += learning_rate * np.outer(x, teachers[correct] - output)
    return np.array(choices)


def kalman(inputs, feedback, offered, prior_variance, diffusion, noise, decisiveness):
    """Also gives the covariance as each trial begins. It updates the precision, which the model never forms."""
    identity = np.eye(inputs.shape[1])
    weights = np.zeros((inputs.shape[1], offered.shape[1]))
    covariance = prior_variance * identity
    choices = []
    covariances = []
    for x, correct, menu in zip(inputs.astype(float), feedback, offered, strict=True):
        choices.append(softmax(decisiveness * x @ weights, menu))
        covariances.append(covariance)
        if correct >= 0:
            precision = np.linalg.inv(covariance + diffusion * identity) + np.outer(x, x) / noise
            covariance = np.linalg.inv(precision)
            error = ((np.arange(len(menu)) == correct) - x @ weights) * menu
            weights = weights + np.outer(covariance @ x / noise, error)
    return np.array(choices), np.array(covariances)


def for_person(name, design, trials, parameters):
    """A function that runs the named model's loop on one person's rows of a trial table."""
    family, _, encoding = name.partition(":")
    encoding = "thermometer" if family.startswith("corner") else encoding or "threshold"

    def present(items):
        return np.array([[cue in item.split("+") for cue in design.cues] for item in items], float)

    def encoded(heights):
        if encoding == "graded":
            return heights / 100
        nodes = np.arange(10, 101, 10) if encoding == "thermometer" else np.array([55])
        return (heights[:, :, None] > nodes).reshape(len(heights), -1).astype(float)

    inputs = patterns = present(trials["item"])
    if design.display.has_heights:
        inputs = encoded(trials[[f"height_{cue}" for cue in design.cues]].to_numpy())
        patterns = encoded(np.where(patterns, design.display.tall.centre, design.display.short.centre))
    common = (inputs, [design.outcomes.index(each) if each else -1 for each in trials["correct"]], len(design.outcomes))
    if family.startswith("corner"):
        counts = np.array([(trials["correct"] == each).sum() for each in design.outcomes])
        nodes, bars = (10, len(design.cues)) if design.display.has_heights else (1, 0)
        return lambda: corner(*common, counts / counts.sum(), nodes, bars, **parameters)
    if family == "adit":
        return lambda: corner(*common, None, 1, 0, *parameters.values(), 0)
    if family == "exit":
        menus = {phase.name: np.isin(design.outcomes, design.offered(phase)) for phase in design.phases}
        offered = [menus[name] for name in trials["phase"]]
        return lambda: exit_model(*common, patterns, **parameters, offered=offered)
    return lambda: (rescorla_wagner if family == "rescorla-wagner" else novelty)(*common, **parameters)
