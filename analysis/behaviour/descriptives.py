"""Response times, confidence, missing responses, and each participant's scores."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Dataset, Sample
from ...experiment.trials.quality import concerns
from ..statistics import one_sample
from .inference import HypothesisTest, tests_table
from .learning import accuracy_in, learning_trials
from .measures import TrialCells
from .scores import Scores, side_of_roles, taught_trials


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
    training = TrialCells(sample, learning_trials(sample) & taught_trials(sample))
    columns = {
        "participant": sample.participants,
        "design": sample.name,
        "trials": (sample.slots >= 0).sum(axis=1),
        "training_accuracy": accuracy_in(training, keep_missing=False).ravel(),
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
    """Count the trials that asked for a choice or a rating, and got none.

    Columns: design, phase, trials, missing, participants_affected.
    """
    rows = []
    for sample in samples:
        phases = sample.phases
        asked = ~sample.watched
        unanswered = sample.responses < 0
        if sample.rating is not None:
            unanswered &= np.isnan(sample.rating)
        for index, phase in enumerate(sample.design.phases):
            trials = asked & (phases == index)
            if trials.any():
                missing = trials & unanswered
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
            test = one_sample(_participant_averages(sample, values, answered, average), 0)
            rows.append((sample.name, name, test.n, test.mean, test.low, test.high))
        for index in structure.of_kind("conflict"):
            sides = side_of_roles(structure, index)[roles]
            common = _participant_averages(sample, values, (item_types == index) & sides[..., 0], average)
            rare = _participant_averages(sample, values, (item_types == index) & sides[..., 1], average)
            tests.append(HypothesisTest(sample.name, structure.type_names[index], family, one_sample(rare - common, 0)))
    means = pd.DataFrame(rows, columns=["design", "item", "participants", measure, "ci_low", "ci_high"])
    return means, tests_table(tests, "difference").drop(columns="verdict")


def _participant_averages(sample: Sample, values: np.ndarray, trials: np.ndarray, average: str) -> np.ndarray:
    """Average each participant's values over some trials. Someone with no value among them gets NaN."""
    cells = TrialCells(sample, trials)
    averaged = cells.median(values[trials]) if average == "median" else cells.mean(values[trials])
    return averaged.scores.ravel()
