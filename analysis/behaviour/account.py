"""What each phase really held, read from the trials, and where that departs from the design."""

from dataclasses import dataclass

import numpy as np

from ...experiment import InputError, Sample
from ...experiment.design.phases import Phase
from ...experiment.trials.quality import check_heights

NEAR = 0.03
"""An item's share of a phase may differ this much from the design's without remark."""


@dataclass(frozen=True)
class PhaseAccount:
    """One phase, over the people who reached it.

    Attributes
    ----------
    trials, blocks : each person's number of them
    shown : for each item and its feedback ("" for none), the mean showings a person
    block : the same for one block, if every block but a person's last held just that
    offered : each set of outcomes that was on offer
    watched, answered : the part of the trials that were only watched, and that had a response
    met, stopped_right : with a criterion, who met it, and whether each person's training ended as it says
    """

    phase: Phase
    trials: np.ndarray
    blocks: np.ndarray
    shown: dict[tuple[str, str], float]
    block: dict[tuple[str, str], int] | None
    offered: list[tuple[str, ...]]
    watched: float
    answered: float
    met: np.ndarray
    stopped_right: np.ndarray


def account(sample: Sample) -> list[PhaseAccount]:
    """The phases that the data hold."""
    design, phases, accounts = sample.design, sample.phases, []
    all_blocks, all_feedback, watched, offered = sample.blocks, sample.feedback, sample.watched, sample.offered
    for index, phase in enumerate(design.phases):
        inside = phases == index
        if not inside.any():
            continue
        person = np.unique(np.nonzero(inside)[0], return_inverse=True)[1]
        feedback, responses = all_feedback[inside], sample.responses[inside]
        starts = (np.diff(person, prepend=-1) != 0) | (np.diff(all_blocks[inside], prepend=-1) != 0)
        block, owner = starts.cumsum() - 1, person[starts]
        kinds, kind = np.unique(2 * sample.slots[inside] + (feedback >= 0), return_inverse=True)
        names = [
            (sample.structure.items[slot], design.outcomes[sample.structure.feedback[slot]] if taught else "")
            for slot, taught in zip(*np.divmod(kinds, 2), strict=True)
        ]
        counts = np.bincount(block * len(kinds) + kind, minlength=len(owner) * len(kinds)).reshape(len(owner), -1)
        fullest, last = counts[counts.sum(axis=1).argmax()], np.diff(owner, append=-1) != 0
        regular = (counts[~last] == fullest).all() and (counts[last] <= fullest).all()
        taught = np.bincount(block, feedback >= 0).clip(min=1)
        accuracies = np.split(
            np.bincount(block, (responses == feedback) & (feedback >= 0)) / taught, np.flatnonzero(last)[:-1] + 1
        )
        menus = np.unique(offered[inside] @ 2 ** np.arange(len(design.outcomes)))
        accounts.append(
            PhaseAccount(
                phase,
                np.bincount(person),
                np.bincount(owner),
                dict(zip(names, counts.sum(axis=0) / (person[-1] + 1), strict=True)),
                dict(zip(names, fullest.tolist(), strict=True)) if regular else None,
                [tuple(name for bit, name in enumerate(design.outcomes) if menu >> bit & 1) for menu in menus],
                float(watched[inside].mean()),
                float((responses >= 0).mean()),
                *_criterion(phase, accuracies),
            )
        )
    return accounts


def _criterion(phase: Phase, accuracies: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    met, right = [], []
    for own in map(list, accuracies if phase.until else ()):
        assert phase.until
        reached = int(phase.until.met_after(own))
        met.append(reached > 0)
        right.append(len(own) == (reached or phase.blocks))
    return np.array(met, bool), np.array(right, bool)


def departures(sample: Sample, accounts: list[PhaseAccount]) -> list[str]:
    """Where the trials are not what the design would make. The length of a phase alone is no departure."""
    design, found = sample.design, []
    for each in accounts:
        phase, where = each.phase, f"In the {each.phase.name} phase of {sample.name}"
        total = sum(item.count for item in phase.items)
        planned = {(design.spell(item.cues), item.outcome or ""): item.count / total for item in phase.items}
        seen = {key: each.shown.get(key, 0) / each.trials.mean() for key in planned | each.shown}
        worst = max(seen, key=lambda key: abs(seen[key] - planned.get(key, 0)))
        chance = 2 / np.sqrt(each.trials.sum()) if phase.draw else 0  # four standard errors at most
        if not phase.is_test and abs(seen[worst] - planned.get(worst, 0)) > NEAR + chance:
            found.append(
                f"{where}, {spelt(*worst)} was {seen[worst]:.0%} of the trials, where the design has "
                f"{planned.get(worst, 0):.0%}. The results and the Method follow the trials."
            )
        if not phase.is_test and (withheld := [item for item, outcome in each.shown if (item, outcome) not in planned]):
            found.append(f"{where}, some trials of {withheld[0]} log no feedback, and count as having had none.")
        if not each.stopped_right.all():
            wrong = (~each.stopped_right).sum()
            found.append(f"{where}, {wrong} of {len(each.met)} participants did not stop as the criterion says.")
    try:
        check_heights(sample)
    except InputError:  # its message names a participant, which a report must not
        found.append(
            f"For at least one participant, the tall bars are under half or over twice as high as {design.name} "
            "says. Give heights in millimetres (mm), not in centimetres or pixels, or correct the design."
        )
    return found


def spelt(item: str, outcome: str) -> str:
    return f"{item} → {outcome}" if outcome else f"{item} with no feedback"
