"""Learning curves, response times, confidence, missing responses, and each participant's scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Dataset, ExclusionRule, Sample
from ...experiment.trials.quality import concerns
from ..statistics import one_sample, ratio
from .base_rates import role_words
from .inference import Tested, tests_table
from .scores import Scores, share


def learning_curves(samples: Sequence[Sample], rule: ExclusionRule) -> pd.DataFrame:
    """Mean accuracy by training block, for each role of outcome; or for each outcome, where there are no roles.

    Columns: design, phase, block, outcome, participants, accuracy, ci_low, ci_high.
    """
    rows = []
    for sample in samples:
        design, feedback, words = sample.design, sample.feedback, role_words(sample)
        named = {pair.common: words.common for pair in design.pairs} if words else {}
        named |= {pair.rare: words.rare for pair in design.pairs} if words else {}
        codes, labels = pd.factorize(
            np.array([named.get(each, "other" if words else each) for each in design.outcomes])
        )
        person, trial = np.nonzero(sample.structure.is_training[sample.slots] & (feedback >= 0) & ~sample.watched)
        taught, given, blocks = (each[person, trial] for each in (feedback, sample.responses, sample.blocks))
        size = int(blocks.max(initial=0)) + 1
        places, cells = np.unique(
            (sample.phases[person, trial] * len(labels) + codes[taught]) * size + blocks, return_inverse=True
        )
        right, wrong, missing = (
            np.bincount(cells * len(sample) + person, each, len(places) * len(sample)).reshape(-1, len(sample))
            for each in (given == taught, (given != taught) & (given >= 0), given < 0)
        )
        for place, accuracy in zip(places, share(right, wrong, (rule.missing == "keep") * missing), strict=True):
            phase, label, block = np.unravel_index(place, (len(design.phases), len(labels), size))
            if (test := one_sample(accuracy, 0)).n:
                cell = (sample.name, design.phases[phase].name, block, labels[label])
                rows.append((*cell, test.n, test.mean, test.low, test.high))
    columns = ["design", "phase", "block", "outcome", "participants", "accuracy", "ci_low", "ci_high"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(ci_low=table["ci_low"].clip(0, 1), ci_high=table["ci_high"].clip(0, 1))


def participants(data: Dataset, exclusions: pd.DataFrame) -> pd.DataFrame:
    """Everyone in the data.

    Columns: participant, design, trials, training_accuracy, concerns, excluded (the reason), and their answer to
    each question.
    """
    parts = []
    for sample in data.samples:
        feedback, found = sample.feedback, {}
        scored = sample.structure.is_training[sample.slots] & (feedback >= 0) & (sample.responses >= 0)
        for each in concerns(sample):
            found.setdefault(each.participant, []).append(each.text)
        columns = {
            "participant": sample.participants,
            "design": sample.name,
            "trials": (sample.slots >= 0).sum(axis=1),
            "training_accuracy": ratio((scored & (sample.responses == feedback)).sum(axis=1), scored.sum(axis=1)),
            "concerns": ["; ".join(found.get(person, ())) for person in sample.participants],
        }
        parts.append(pd.DataFrame(columns))
    table = pd.concat(parts, ignore_index=True)
    reasons = dict(zip(exclusions["participant"], exclusions["reason"], strict=True))
    table["excluded"] = [reasons.get(person, "") for person in table["participant"]]
    answers = data.answers.reindex(table["participant"]).fillna("").reset_index(drop=True)
    return table.join(answers.rename(columns=lambda name: f"{name}_answer" if name in table else name))


def participant_scores(samples: Sequence[Sample], groups: Sequence[Scores]) -> pd.DataFrame:
    """Columns: participant, design, item, common (responses on the first side), rare, missing, rare_share."""
    parts = []
    for sample, group in zip(samples, groups, strict=True):
        if not sample.design.pairs:
            continue
        sides, items = group.sides(), group.structure.type_names
        columns = {
            "participant": np.repeat(sample.participants, len(items)),
            "design": group.name,
            "item": np.tile(items, len(sample)),
            "common": sides[..., 0].ravel(),
            "rare": sides[..., 1].ravel(),
            "missing": group.counts[..., -1].ravel(),
            "rare_share": group.shares().ravel(),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def missing_responses(samples: Sequence[Sample]) -> pd.DataFrame:
    """Over trials that asked for a choice. Columns: design, phase, trials, missing, participants_affected."""
    rows = []
    for sample in samples:
        phases = np.where(sample.watched, -1, sample.phases)
        for index, phase in enumerate(sample.design.phases):
            if (trials := phases == index).any():
                missing = trials & (sample.responses < 0)
                rows.append((sample.name, phase.name, trials.sum(), missing.sum(), missing.any(axis=1).sum()))
    return pd.DataFrame(rows, columns=["design", "phase", "trials", "missing", "participants_affected"])


def by_item(samples: Sequence[Sample], measure: str, average: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """``rt_ms`` or ``confidence`` on each item type, and for rare minus common choices on conflict items.

    `average` is ``median`` or ``mean``, within a person. Columns of the first table: design, item, participants,
    the measure, ci_low, ci_high.
    """
    rows, tests, family = [], [], "times" if measure == "rt_ms" else measure
    for sample in samples:
        structure, values = sample.structure, getattr(sample, measure)
        if values is None or np.isnan(values).all():
            continue
        kinds, roles = structure.type[sample.slots], structure.role[sample.slots, sample.responses]
        for index, name in enumerate(structure.type_names):
            test = one_sample(_averages(values, (kinds == index) & (sample.responses >= 0), average), 0)
            rows.append((sample.name, name, test.n, test.mean, test.low, test.high))
        for index in structure.of_kind("conflict"):
            sides = np.pad(structure.sides()[index], ((0, 1), (0, 0)))[roles]
            common, rare = (_averages(values, (kinds == index) & sides[..., side], average) for side in (0, 1))
            tests.append(Tested(sample.name, structure.type_names[index], family, one_sample(rare - common, 0)))
    columns = ["design", "item", "participants", measure, "ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=columns), tests_table(tests, "difference").drop(columns="verdict")


def _averages(values: np.ndarray, trials: np.ndarray, average: str) -> np.ndarray:
    """NaN for a participant with no value among the trials."""
    averages = pd.Series(values[trials]).groupby(np.nonzero(trials)[0]).agg(average)
    return averages.reindex(range(len(values))).to_numpy()
