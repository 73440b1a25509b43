"""Learning curves, response times, confidence, missing responses, and each participant's scores."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Dataset, ExclusionRule, Sample
from ...experiment.trials.quality import concerns
from ..statistics import one_sample
from .base_rates import role_words
from .inference import HypothesisTest, tests_table
from .scores import Scores, accuracy, response_share, side_of_roles, taught_trials


def learning_curves(samples: Sequence[Sample], rule: ExclusionRule) -> pd.DataFrame:
    """Compute the mean accuracy in each block of training, for common and for rare outcomes.

    Where outcomes have no roles, each outcome has its own curve. A response is right if it matches the feedback.
    Columns: design, phase, block, outcome, participants, accuracy, ci_low, ci_high.
    """
    rows = []
    for sample in samples:
        rows += _learning_rows(sample, keep_missing=rule.missing == "keep")
    columns = ["design", "phase", "block", "outcome", "participants", "accuracy", "ci_low", "ci_high"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(ci_low=table["ci_low"].clip(0, 1), ci_high=table["ci_high"].clip(0, 1))


def _learning_rows(sample: Sample, keep_missing: bool) -> list[tuple]:
    phases = sample.design.phases
    curve_of_outcome, curve_names = pd.factorize(np.array(_curve_names(sample)))
    scored = taught_trials(sample) & ~sample.watched
    person = np.nonzero(scored)[0]
    feedback = sample.feedback[scored]
    responses = sample.responses[scored]
    blocks = sample.blocks[scored]

    # A point of the figure is one phase, curve and block. Numbering the points lets us count them all in one pass.
    shape = (len(phases), len(curve_names), int(blocks.max(initial=0)) + 1)
    numbers = np.ravel_multi_index((sample.phases[scored], curve_of_outcome[feedback], blocks), shape)
    points, point_of_trial = np.unique(numbers, return_inverse=True)
    cell_of_trial = point_of_trial * len(sample) + person

    def count(trials: np.ndarray) -> np.ndarray:
        """Count some of the trials, as points x participants."""
        counts = np.bincount(cell_of_trial, weights=trials, minlength=len(points) * len(sample))
        return counts.reshape(-1, len(sample))

    right = responses == feedback
    missing = responses < 0
    accuracies = response_share(count(right), count(~right & ~missing), count(missing), keep_missing)
    rows = []
    for point, scores in zip(points, accuracies, strict=True):
        phase, curve, block = np.unravel_index(point, shape)
        test = one_sample(scores, 0)
        if test.n:
            labels = (sample.name, phases[phase].name, block, curve_names[curve])
            rows.append((*labels, test.n, test.mean, test.low, test.high))
    return rows


def _curve_names(sample: Sample) -> list[str]:
    """Name the learning curve that each outcome belongs to."""
    words = role_words(sample)
    if words is None:
        return list(sample.design.outcomes)
    names = dict.fromkeys(sample.design.outcomes, "other")
    for pair in sample.design.pairs:
        names[pair.common] = words.common
        names[pair.rare] = words.rare
    return list(names.values())


def participants(data: Dataset, exclusions: pd.DataFrame) -> pd.DataFrame:
    """List everyone in the data, whether or not they were excluded.

    Columns: participant, design, trials, training_accuracy, concerns, excluded (the reason), and their answer to
    each question.
    """
    table = pd.concat([_participant_rows(sample) for sample in data.samples], ignore_index=True)
    reasons = dict(zip(exclusions["participant"], exclusions["reason"], strict=True))
    table["excluded"] = [reasons.get(participant, "") for participant in table["participant"]]
    answers = data.answers.reindex(table["participant"]).fillna("").reset_index(drop=True)
    clashing_names = {question: f"{question}_answer" for question in answers if question in table}
    return table.join(answers.rename(columns=clashing_names))


def _participant_rows(sample: Sample) -> pd.DataFrame:
    concern_texts = defaultdict(list)
    for concern in concerns(sample):
        concern_texts[concern.participant].append(concern.text)
    columns = {
        "participant": sample.participants,
        "design": sample.name,
        "trials": (sample.slots >= 0).sum(axis=1),
        "training_accuracy": accuracy(sample.responses, sample.feedback, taught_trials(sample)),
        "concerns": ["; ".join(concern_texts[participant]) for participant in sample.participants],
    }
    return pd.DataFrame(columns)


def participant_scores(samples: Sequence[Sample], groups: Sequence[Scores]) -> pd.DataFrame:
    """List each participant's responses to each item type, in the designs that have pairs.

    Columns: participant, design, item, common (responses on the first side), rare, missing, rare_share.
    """
    parts = []
    for sample, group in zip(samples, groups, strict=True):
        if not sample.design.pairs:
            continue
        sides = group.sides()
        items = group.structure.type_names
        columns = {
            "participant": np.repeat(sample.participants, len(items)),
            "design": group.name,
            "item": np.tile(items, len(sample)),
            "common": sides[..., 0].ravel(),
            "rare": sides[..., 1].ravel(),
            "missing": group.missing.ravel(),
            "rare_share": group.shares().ravel(),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def missing_responses(samples: Sequence[Sample]) -> pd.DataFrame:
    """Count the trials that asked for a choice and got none.

    Columns: design, phase, trials, missing, participants_affected.
    """
    rows = []
    for sample in samples:
        phases = sample.phases
        asked = ~sample.watched
        for index, phase in enumerate(sample.design.phases):
            trials = asked & (phases == index)
            if trials.any():
                missing = trials & (sample.responses < 0)
                rows.append((sample.name, phase.name, trials.sum(), missing.sum(), missing.any(axis=1).sum()))
    return pd.DataFrame(rows, columns=["design", "phase", "trials", "missing", "participants_affected"])


def by_item(samples: Sequence[Sample], measure: str, average: str, family: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Summarise a measure on each item type, and test rare minus common choices on the conflict items.

    Parameters
    ----------
    measure : ``rt_ms`` or ``confidence``
    average : ``median`` or ``mean``, which is taken within each participant
    family : the name of the tests' family, for Holm's correction

    Returns
    -------
    The means, with the columns design, item, participants, the measure, ci_low and ci_high; and the tests.
    """
    rows = []
    tests = []
    for sample in samples:
        values = getattr(sample, measure)
        if values is None or np.isnan(values).all():
            continue
        structure = sample.structure
        item_types = structure.type[sample.slots]
        roles = structure.role[sample.slots, sample.responses]
        for index, name in enumerate(structure.type_names):
            answered = (item_types == index) & (sample.responses >= 0)
            test = one_sample(_participant_averages(values, answered, average), 0)
            rows.append((sample.name, name, test.n, test.mean, test.low, test.high))
        for index in structure.of_kind("conflict"):
            sides = side_of_roles(structure, index)[roles]
            common = _participant_averages(values, (item_types == index) & sides[..., 0], average)
            rare = _participant_averages(values, (item_types == index) & sides[..., 1], average)
            tests.append(HypothesisTest(sample.name, structure.type_names[index], family, one_sample(rare - common, 0)))
    means = pd.DataFrame(rows, columns=["design", "item", "participants", measure, "ci_low", "ci_high"])
    return means, tests_table(tests, "difference").drop(columns="verdict")


def _participant_averages(values: np.ndarray, trials: np.ndarray, average: str) -> np.ndarray:
    """Average each participant's values over some trials. Someone with no value among them gets NaN."""
    person = np.nonzero(trials)[0]
    averages = pd.Series(values[trials]).groupby(person).agg(average)
    return averages.reindex(range(len(values))).to_numpy()
