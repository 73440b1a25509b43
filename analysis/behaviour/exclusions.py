"""Applying the exclusion rule, which decides who is analysed.

People are first excluded by their ID or their answers to questions, and then by their accuracy on the trained items.
The rule's keys are declared in `ExclusionRule`.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Dataset, Design, ExclusionRule, InputError, Sample, draw_sample, unknown
from ...experiment.design.slots import NO_OUTCOME
from ...experiment.errors import argument
from ...experiment.trials.quality import check_codes
from ..report.privacy import known_ids, without_ids
from ..sources import Data
from ..statistics import NEGLIGIBLE
from .learning import accuracy_in
from .measures import TrialCells

_Exclusion = tuple[str, str, str]
"""A participant, their condition, and the reason."""
_Criteria = dict[str, tuple[np.ndarray, float]]
"""For an item, or for all the trained items, each participant's accuracy and the least that will do."""
NO_SCORED_RESPONSE = "no response to fit"
"""The reason that the table of exclusions gives for someone with no response that the likelihood scores."""
EXACT_DECIMALS = 12
"""Beyond these, an accuracy holds only rounding error, which could tip 37.5% to 37% in a reason for exclusion."""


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
    """Say whether each participant reaches the rule's accuracy, on every trained item and over them all."""
    passed = np.ones(len(sample), bool)
    for scores, least in _accuracy_criteria(sample, rule).values():
        passed &= _reaches(scores, least)
    return passed


def accuracy_asked(rule: ExclusionRule) -> str:
    """Say what accuracy a rule asks for, such as ``75% correct on every trained item``."""
    parts = []
    if rule.min_accuracy:
        parts.append(f"{rule.min_accuracy * 100:g}% correct on every trained item")
    if rule.min_overall_accuracy:
        parts.append(f"{rule.min_overall_accuracy * 100:g}% correct over all trained items")
    return " and ".join(parts)


def accuracy_keys(rule: ExclusionRule) -> list[str]:
    """List the keys by which a rule asks for accuracy."""
    return [key for key in ("min_accuracy", "min_overall_accuracy") if getattr(rule, key)]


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
            criteria = _accuracy_criteria(sample, rule)
            for person in np.flatnonzero(~passed):
                exclusions.append((sample.participants[person], sample.name, _failures(criteria, person)))
    if not kept:
        participant, _, reason = exclusions[0]
        keys = " or ".join(argument(key) for key in [*accuracy_keys(rule), "accuracy_on"])
        raise InputError(
            f"Nobody reaches {accuracy_asked(rule)} in {rule.accuracy_on} (for example, {participant}: {reason}). "
            f"Change {keys}."
        )
    return kept, exclusions


def _only(sample: Sample, kept: np.ndarray) -> Sample:
    """Keep some participants. A large sample is not copied if that is everyone."""
    return sample if kept.all() else sample.take(kept)


def _failures(criteria: _Criteria, person: int | np.integer) -> str:
    """Describe where one person fell short."""
    failures = []
    for items, (scores, least) in criteria.items():
        if np.isnan(scores[person]):
            failures.append(f"no response to {items}")
        elif not _reaches(scores[person], least):
            failures.append(f"{scores[person]:.0%} correct on {items}")
    return "; ".join(failures)


def _reaches(scores: np.ndarray, least: float) -> np.ndarray:
    return scores >= least - NEGLIGIBLE


def _accuracy_criteria(sample: Sample, rule: ExclusionRule) -> _Criteria:
    """Compute each participant's accuracy wherever the rule asks for one, over the trials that it looks at.

    The right answer is the outcome that the item was most often taught with, whatever the feedback on that trial.
    """
    if not rule.asks_for_accuracy:
        return {}
    structure = sample.structure
    phase_index = _accuracy_phase(sample.design, rule)
    is_trained = (structure.phase == phase_index) & (structure.best != NO_OUTCOME)
    if not is_trained.any():
        raise InputError(
            f"The {sample.design.phases[phase_index].name} phase of {sample.name} shows no trained item. "
            f"Use {argument('accuracy_on', 'training')}."
        )
    trials = _trials_looked_at(sample, phase_index, rule)

    def accuracy_of(cells: TrialCells) -> np.ndarray:
        return accuracy_in(cells, keep_missing=rule.missing == "keep").round(EXACT_DECIMALS)

    criteria = {}
    if rule.min_accuracy:
        items, item_of_slot = np.unique([*structure.items, ""], return_inverse=True)  # the last slot is padding
        by_item = accuracy_of(TrialCells(sample, trials, item_of_slot[sample.slots[trials]], len(items)))
        for item in item_of_slot[is_trained]:
            criteria[str(items[item])] = (by_item[:, item], rule.min_accuracy)
    if rule.min_overall_accuracy:
        overall = accuracy_of(TrialCells(sample, trials & is_trained[sample.slots]))
        criteria["the trained items together"] = (overall[:, 0], rule.min_overall_accuracy)
    return criteria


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
    of that name, or else the last test. Both pass over a phase of ratings, if there is one of choices.
    """
    names = [phase.name.casefold() for phase in design.phases]
    wanted = rule.accuracy_on.casefold()
    if wanted == "training":
        meant = [phase for phase in design.phases if not phase.is_test and any(item.outcome for item in phase.items)]
    elif wanted in names:
        meant = [design.phases[names.index(wanted)]]
    elif wanted == "test":
        meant = [phase for phase in design.phases if phase.is_test]
    else:
        raise unknown(f"phase of {design.name}", rule.accuracy_on, dict.fromkeys(["training", "test", *names]))

    if not meant:
        raise InputError(f"{design.name} has no test. Use {argument('accuracy_on', 'training')}.")
    with_choices = [phase for phase in meant if not phase.rate]
    if not with_choices:
        raise InputError(
            f"The {meant[-1].name} phase of {design.name} asks for ratings, which are neither right nor wrong. Name a "
            f"phase of choices with {argument('accuracy_on')}, or exclude nobody by accuracy."
        )
    return design.phases.index(with_choices[-1])


def check_rule_fits(design: Design, rule: ExclusionRule) -> None:
    """Refuse a rule whose accuracy could not be judged in a design, while there is still time to change the plan."""
    if rule.asks_for_accuracy:
        passes(draw_sample(design, 1, seed=0), rule)


def count_exclusions(exclusions: pd.DataFrame, data: Data, rule: ExclusionRule) -> pd.DataFrame:
    """Count the excluded people for a report, which names nobody. The columns are design, reason and participants.

    Each person is counted once. Everyone who missed the accuracy is counted together, whatever their scores.
    """
    if exclusions.empty or not isinstance(data, Dataset):
        return pd.DataFrame()
    # Each half of the rule is applied alone, since only a reason that a researcher typed can hold an ID.
    reasons_by_id = data.excluded(rule.changed(answers={}))
    reasons_by_answer = data.excluded(rule.changed(participants={}))
    inaccurate = f"did not reach {accuracy_asked(rule)}"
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
