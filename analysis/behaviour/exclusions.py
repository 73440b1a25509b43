"""Applying the exclusion rule, which decides who is analysed.

People are first excluded by their ID or their answers to questions, and then by their accuracy on the trained items.
The rule's keys are declared in `ExclusionRule`.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Dataset, Design, ExclusionRule, InputError, Sample, unknown
from ...experiment.design.slots import NO_OUTCOME
from ...experiment.errors import argument
from ...experiment.trials.quality import check_codes
from ..report.privacy import known_ids, without_ids
from ..sources import Data
from ..statistics import NEGLIGIBLE
from .scores import accuracy

_Exclusion = tuple[str, str, str]
"""A participant, their condition, and the reason."""
NO_SCORED_RESPONSE = "no response to fit"
"""The reason that the table of exclusions gives for someone with no response that the likelihood scores."""


def apply_rule(data: Dataset, rule: ExclusionRule) -> tuple[list[Sample], pd.DataFrame]:
    """Split the people into those who are kept and those who are excluded.

    Data from another program are also refused here if their responses look mislabelled, since an accuracy rule would
    then exclude the wrong people.

    Returns
    -------
    The kept people, as a sample for each condition that still has any; and a table of the others, with the columns
    participant, design (the condition's name) and reason.
    """
    samples, by_id_or_answers = _exclude_by_id_or_answers(data, rule)
    run_in_ibre = bool(data.records) and all(record.run for record in data.records)
    if not run_in_ibre:  # our own task cannot mislabel a response
        for sample in samples:
            check_codes(sample)
    samples, by_accuracy = _exclude_by_accuracy(samples, rule)
    return samples, pd.DataFrame([*by_id_or_answers, *by_accuracy], columns=["participant", "design", "reason"])


def passes(sample: Sample, rule: ExclusionRule) -> np.ndarray:
    """Say whether each participant reaches the rule's accuracy on every trained item."""
    if not rule.min_accuracy:
        return np.ones(len(sample), bool)
    reached = [_reaches(scores, rule) for scores in _item_accuracy(sample, rule).values()]
    return np.all(reached, axis=0)


def _exclude_by_id_or_answers(data: Dataset, rule: ExclusionRule) -> tuple[list[Sample], list[_Exclusion]]:
    reasons = data.excluded(rule)
    kept = []
    exclusions = []
    for sample in data.samples:
        excluded = np.array([participant in reasons for participant in sample.participants])
        for participant in sample.participants[excluded]:
            exclusions.append((participant, sample.name, reasons[participant]))
        if not excluded.all():
            kept.append(_only(sample, ~excluded))
    if not kept:
        participant, _, reason = exclusions[0]
        raise InputError(f"The exclusion rule leaves nobody (for example, {participant}: {reason}).")
    return kept, exclusions


def _exclude_by_accuracy(samples: Sequence[Sample], rule: ExclusionRule) -> tuple[list[Sample], list[_Exclusion]]:
    kept = []
    exclusions = []
    for sample in samples:
        passed = passes(sample, rule)
        if passed.any():
            kept.append(_only(sample, passed))
        if not passed.all():
            accuracies = _item_accuracy(sample, rule)
            for person in np.flatnonzero(~passed):
                exclusions.append((sample.participants[person], sample.name, _failures(accuracies, person, rule)))
    if not kept:
        participant, _, reason = exclusions[0]
        raise InputError(
            f"Nobody reaches {rule.min_accuracy:g} on every trained item in {rule.accuracy_on} (for example, "
            f"{participant}: {reason}). Change {argument('min_accuracy')} or {argument('accuracy_on')}."
        )
    return kept, exclusions


def _only(sample: Sample, kept: np.ndarray) -> Sample:
    """Keep some participants. A large sample is not copied if that is everyone."""
    return sample if kept.all() else sample.take(kept)


def _failures(accuracies: dict[str, np.ndarray], person: int | np.integer, rule: ExclusionRule) -> str:
    """Describe the items on which one person fell short."""
    failures = []
    for item, scores in accuracies.items():
        if np.isnan(scores[person]):
            failures.append(f"no response to {item}")
        elif not _reaches(scores[person], rule):
            failures.append(f"{scores[person]:.0%} correct on {item}")
    return "; ".join(failures)


def _reaches(scores: np.ndarray, rule: ExclusionRule) -> np.ndarray:
    return scores >= rule.min_accuracy - NEGLIGIBLE


def _item_accuracy(sample: Sample, rule: ExclusionRule) -> dict[str, np.ndarray]:
    """Compute each participant's accuracy on each trained item, over the trials that the rule looks at.

    The right answer is the outcome that the item was most often taught with, whatever the feedback on that trial.
    """
    structure = sample.structure
    phase_index = _accuracy_phase(sample.design, rule)
    trials = _trials_looked_at(sample, phase_index, rule)
    has_right_answer = structure.best != NO_OUTCOME
    trained_slots = np.flatnonzero((structure.phase == phase_index) & has_right_answer)
    if not len(trained_slots):
        raise InputError(
            f"The {sample.design.phases[phase_index].name} phase of {sample.name} shows no trained item. "
            f"Use {argument('accuracy_on', 'training')}."
        )
    right_answers = structure.best[sample.slots]
    accuracies = {}
    for item in dict.fromkeys(structure.items[slot] for slot in trained_slots):
        slot_shows_item = np.append(np.array(structure.items) == item, False)  # the last slot is padding
        scored = trials & slot_shows_item[sample.slots]
        accuracies[item] = accuracy(sample.responses, right_answers, scored, keep_missing=rule.missing == "keep")
    return accuracies


def _trials_looked_at(sample: Sample, phase_index: int, rule: ExclusionRule) -> np.ndarray:
    """Mark the trials that asked for a choice, in the whole of a test or in each person's last blocks of training."""
    phase = sample.design.phases[phase_index]
    trials = sample.phases == phase_index
    watched = sample.watched
    if trials.any() and watched[trials].all():
        raise InputError(
            f"People only watched {phase.name}, so it has no accuracy. Use {argument('accuracy_on', 'test')}."
        )
    if not phase.is_test:
        blocks = np.where(trials, sample.blocks, 0)
        last_block = blocks.max(axis=1, keepdims=True)
        trials &= blocks > last_block - rule.last_blocks
    return trials & ~watched


def _accuracy_phase(design: Design, rule: ExclusionRule) -> int:
    """Find the index of the phase that the rule's `accuracy_on` means.

    ``training`` always means the last phase that teaches, whatever the phases are called. ``test`` means the phase
    of that name, or else the last test.
    """
    names = [phase.name.casefold() for phase in design.phases]
    wanted = rule.accuracy_on.casefold()
    if wanted == "training":
        teaches = [not phase.is_test and any(item.outcome for item in phase.items) for phase in design.phases]
        return int(np.flatnonzero(teaches)[-1])
    if wanted in names:
        return names.index(wanted)
    if wanted == "test":
        return max(index for index, phase in enumerate(design.phases) if phase.is_test)
    raise unknown(f"phase of {design.name}", rule.accuracy_on, dict.fromkeys(["training", "test", *names]))


def count_exclusions(exclusions: pd.DataFrame, data: Data, rule: ExclusionRule) -> pd.DataFrame:
    """Count the excluded people for a report, which names nobody. The columns are design, reason and participants.

    Each person is counted once. Everyone who missed the accuracy is counted together, whatever their scores.
    """
    if exclusions.empty or not isinstance(data, Dataset):
        return pd.DataFrame()
    # Each half of the rule is applied alone, since only a reason that a researcher typed can hold an ID.
    reasons_by_id = data.excluded(rule.changed(answers={}))
    reasons_by_answer = data.excluded(rule.changed(participants={}))
    inaccurate = f"did not reach {rule.min_accuracy * 100:g}% correct on every trained item"
    ids = known_ids(data)
    counts: Counter[tuple[str, str]] = Counter()
    for row in exclusions.to_dict("records"):
        reasons = []
        if row["participant"] in reasons_by_id:
            reasons.append(without_ids(reasons_by_id[row["participant"]], ids))
        if row["participant"] in reasons_by_answer:
            reasons.append(reasons_by_answer[row["participant"]])
        if not reasons:
            reasons.append(NO_SCORED_RESPONSE if row["reason"] == NO_SCORED_RESPONSE else inaccurate)
        counts[row["design"], "; ".join(reasons)] += 1
    rows = [(condition, reason, count) for (condition, reason), count in sorted(counts.items())]
    return pd.DataFrame(rows, columns=["design", "reason", "participants"])
