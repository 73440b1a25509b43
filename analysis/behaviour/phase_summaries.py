"""What each phase really held, read from the trials, and where that departs from the design."""

from dataclasses import dataclass

import numpy as np

from ...experiment import InputError, Sample
from ...experiment.design.phases import Criterion, Phase, block_accuracy
from ...experiment.trials.quality import check_heights

SHARE_TOLERANCE = 0.03
"""An item's share of a phase may differ this much from the design's without remark."""

TrialKind = tuple[str, str]
"""An item and the outcome that was given as feedback, which is "" if there was none."""


@dataclass(frozen=True)
class PhaseSummary:
    """What one phase held, over the people who reached it.

    Attributes
    ----------
    trials : each person's number of trials
    shown : for each kind of trial, the mean number that a person saw
    block : how many of each kind one block held. It is None unless all blocks were alike, but for a shorter last one.
    offered : each set of outcomes that was on offer
    watched, answered : the part of the trials that were only watched, and the part that had a response
    met_criterion : whether each person met the phase's criterion. It is empty if the phase has none.
    stopped_right : whether each person's training ended where the criterion says. It is empty likewise.
    """

    phase: Phase
    trials: np.ndarray
    shown: dict[TrialKind, float]
    block: dict[TrialKind, int] | None
    offered: list[tuple[str, ...]]
    watched: float
    answered: float
    met_criterion: np.ndarray
    stopped_right: np.ndarray


def summarise_phases(sample: Sample) -> list[PhaseSummary]:
    """Summarise each of the design's phases that the data hold."""
    # A sample works these out afresh whenever it is asked, so they are fetched once for all phases.
    phases = sample.phases
    blocks = sample.blocks
    feedback = sample.feedback
    watched = sample.watched
    offered = sample.offered
    summaries = []
    for index, phase in enumerate(sample.design.phases):
        inside = phases == index
        rows_per_trial = sample.design.rows_per_showing(phase)
        if rows_per_trial > 1:  # each of a trial's ratings has a row of its own, and the last has the feedback
            inside &= inside.cumsum(axis=1) % rows_per_trial == 0
        if not inside.any():
            continue
        # From here on, arrays run over the phase's trials, person after person.
        _, person = np.unique(np.nonzero(inside)[0], return_inverse=True)
        responses = sample.responses[inside]
        block, ends_phase = _number_blocks(person, blocks[inside])
        kinds, counts = _count_kinds(sample, sample.slots[inside], feedback[inside], block)
        trials = np.bincount(person)
        met_criterion = stopped_right = np.array([], bool)
        if phase.until:
            accuracies = _block_accuracies(responses, feedback[inside], block)
            met_criterion, stopped_right = _check_criterion(phase.until, phase.blocks, accuracies, ends_phase)
        summary = PhaseSummary(
            phase=phase,
            trials=trials,
            shown=dict(zip(kinds, counts.sum(axis=0) / len(trials), strict=True)),
            block=_regular_block(kinds, counts, ends_phase),
            offered=_sets_offered(offered[inside], sample.design.outcomes),
            watched=float(watched[inside].mean()),
            answered=float((responses >= 0).mean()),
            met_criterion=met_criterion,
            stopped_right=stopped_right,
        )
        summaries.append(summary)
    return summaries


def _number_blocks(person: np.ndarray, logged_block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number everyone's blocks in one sequence.

    Return each trial's block, and for each block whether it is its person's last.
    """
    starts_block = (np.diff(person, prepend=-1) != 0) | (np.diff(logged_block, prepend=-1) != 0)
    person_of_block = person[starts_block]
    return starts_block.cumsum() - 1, np.diff(person_of_block, append=-1) != 0


def _count_kinds(
    sample: Sample, slots: np.ndarray, feedback: np.ndarray, block: np.ndarray
) -> tuple[list[TrialKind], np.ndarray]:
    """List the kinds of trial that were shown, and count them as blocks x kinds."""
    structure = sample.structure
    codes, kind_of_trial = np.unique(2 * slots + (feedback >= 0), return_inverse=True)
    kinds = []
    for code in codes:
        slot, had_feedback = divmod(code, 2)
        outcome = sample.design.outcomes[structure.feedback[slot]] if had_feedback else ""
        kinds.append((structure.items[slot], outcome))
    counts = np.bincount(block * len(kinds) + kind_of_trial, minlength=(block[-1] + 1) * len(kinds))
    return kinds, counts.reshape(-1, len(kinds))


def _regular_block(kinds: list[TrialKind], counts: np.ndarray, ends_phase: np.ndarray) -> dict[TrialKind, int] | None:
    """Give the contents of a block if all blocks were alike. A person's last block may be cut short."""
    fullest = counts[counts.sum(axis=1).argmax()]
    if (counts[~ends_phase] == fullest).all() and (counts[ends_phase] <= fullest).all():
        return dict(zip(kinds, fullest.tolist(), strict=True))
    return None


def _sets_offered(offered: np.ndarray, outcomes: tuple[str, ...]) -> list[tuple[str, ...]]:
    """List the distinct rows of trials x outcomes. Reading each row as a binary number makes that fast."""
    bits = 2 ** np.arange(len(outcomes))
    sets = []
    for code in np.unique(offered @ bits):
        sets.append(tuple(name for name, bit in zip(outcomes, bits, strict=True) if code & bit))
    return sets


def _block_accuracies(responses: np.ndarray, feedback: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Compute each block's accuracy. Shorter blocks are padded with trials that have no feedback, and do not count."""
    sizes = np.bincount(block)
    holds_trial = np.arange(sizes.max()) < sizes[:, None]
    right = np.zeros(holds_trial.shape, bool)
    right[holds_trial] = responses == feedback
    has_feedback = np.zeros(holds_trial.shape, bool)
    has_feedback[holds_trial] = feedback >= 0
    return block_accuracy(right, has_feedback)


def _check_criterion(
    criterion: Criterion, most_blocks: int, accuracies: np.ndarray, ends_phase: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Say whether each person met the criterion, and whether their training ended just where it should have."""
    blocks_done = np.diff(np.flatnonzero(ends_phase), prepend=-1)
    was_done = np.arange(blocks_done.max()) < blocks_done[:, None]
    by_person = np.full(was_done.shape, -np.inf)  # a block that was not done meets no criterion
    by_person[was_done] = accuracies
    met_after = criterion.met_after(by_person)
    blocks_due = np.where(met_after > 0, met_after, most_blocks)
    return met_after > 0, blocks_done == blocks_due


def departures(sample: Sample, summaries: list[PhaseSummary]) -> list[str]:
    """Say where the trials are not what the design would make. The length of a phase alone is no departure."""
    sentences = []
    for summary in summaries:
        where = f"In the {summary.phase.name} phase of {sample.name}"
        if not summary.phase.is_test:
            sentences += [f"{where}, {departure}" for departure in _training_departures(sample, summary)]
        stopped_wrong = (~summary.stopped_right).sum()
        if stopped_wrong:
            everyone = len(summary.stopped_right)
            sentences.append(f"{where}, {stopped_wrong} of {everyone} participants did not stop as the criterion says.")
    try:
        check_heights(sample)
    except InputError:  # its message names a participant, which a report must not
        sentences.append(
            f"For at least one participant, the tall bars are under half or over twice as high as {sample.design.name} "
            "says. Give heights in millimetres (mm), not in centimetres or pixels, or correct the design."
        )
    return sentences


def _training_departures(sample: Sample, summary: PhaseSummary) -> list[str]:
    """Report the kind of trial whose frequency is furthest from the design's, and any feedback that was withheld."""
    phase = summary.phase
    total = sum(item.count for item in phase.items)
    planned = {(sample.design.spell(item.cues), item.outcome or ""): item.count / total for item in phase.items}
    seen = {kind: summary.shown.get(kind, 0) / summary.trials.mean() for kind in planned | summary.shown}
    gaps = {kind: abs(seen[kind] - planned.get(kind, 0)) for kind in seen}
    worst = max(gaps, key=lambda kind: gaps[kind])

    tolerance = SHARE_TOLERANCE
    if phase.draw:  # drawn trials vary by chance, so allow four standard errors of a share
        largest_standard_error = 0.5 / np.sqrt(summary.trials.sum())
        tolerance += 4 * largest_standard_error
    found = []
    if gaps[worst] > tolerance:
        found.append(
            f"{trial_name(worst)} was {seen[worst]:.0%} of the trials, where the design has "
            f"{planned.get(worst, 0):.0%}. The results and the Method follow the trials."
        )
    withheld = [item for item, outcome in summary.shown if (item, outcome) not in planned]
    if withheld:
        found.append(f"some trials of {withheld[0]} log no feedback, and count as having had none.")
    return found


def trial_name(kind: TrialKind) -> str:
    """Write a kind of trial, such as ``I+PC → C``."""
    item, outcome = kind
    return f"{item} → {outcome}" if outcome else f"{item} with no feedback"
