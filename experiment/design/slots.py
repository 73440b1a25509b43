"""A design as arrays over its slots. A slot is one item of one phase, with one outcome.

A trial is stored as the number of its slot, so indexing one of these arrays by many trials looks them all up at
once. Shorter sessions are padded with slot -1, and so each array over slots ends in a spare row. A missing
response is stored as -1, and so an array that is indexed by responses ends in a spare column.
"""

from collections import Counter

import numpy as np

from .phases import PHASE, TYPE
from .roles import ROLES, outcome_roles, taught_before
from .schema import Design

NO_OUTCOME = -1


class Slots:
    """What each slot of a design shows, offers and teaches.

    Attributes
    ----------
    items : each slot's item, in standard spelling
    labels : each slot's type as the file has it, or else its item
    phase : each slot's phase, as an index
    count : each slot's trials in a block, or its weight in a sampled block
    is_test, is_training, watched, is_rated : what kind of phase each slot is in
    is_choice_test : whether the slot is in a test that asks for choices
    first_alike : the first slot of the same phase and item. They differ only in their feedback.
    present : slots x cues, whether the item names the cue
    fixed_heights : slots x cues, each cue's value as `Display` defines it, and NaN where it is drawn
    offered : slots x outcomes, whether the outcome can be chosen
    rated : slots x outcomes, whether the outcome is rated
    asked_about : slots x outcomes, which is `rated` in a slot that is rated, and `offered` in any other
    scale : slots x 2, the ends of the rating scale, or NaN
    feedback : the outcome shown as feedback, or -1
    best : the outcome that the item was most often taught with, in this phase or else when it was last taught. It
        is -1 if the item was never taught, if outcomes tie, or if that outcome is not on offer.
    base_rates : each outcome's share of the feedback in the whole of training
    roles : what test responses are counted as: `ROLES` in a design with pairs, or else the outcomes
    role : slots x outcomes, an index into `roles`. It is ``len(roles)`` in training and for no response.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        phases = design.phases
        items = design.all_items
        self.items = [design.spell(item.cues) for item in items]
        self.labels = [item.type or spelt for item, spelt in zip(items, self.items, strict=True)]
        self.phase = np.array([index for index, phase in enumerate(phases) for _ in phase.items] + [-1])
        self.count = np.array([item.count for item in items] + [0])
        self.is_test = np.array([phase.is_test for phase in phases] + [False])[self.phase]
        self.is_training = (self.phase >= 0) & ~self.is_test
        self.watched = np.array([phase.watch for phase in phases] + [False])[self.phase]
        self.is_rated = np.array([phase.rate is not None for phase in phases] + [False])[self.phase]
        self.is_choice_test = self.is_test & ~self.is_rated
        self.first_alike = self._first_alike()

        cues_by_slot = [design.parse(item.cues) for item in items] + [{}]
        self.present = np.array([[cue in cues for cue in design.cues] for cues in cues_by_slot])
        self.fixed_heights = self._fixed_heights(cues_by_slot)

        self.offered = self._outcomes_by_slot([design.offered(phase) for phase in phases], padding=design.outcomes)
        self.rated = self._outcomes_by_slot([design.rated(phase) for phase in phases], padding=())
        self.asked_about = np.where(self.is_rated[:, None], self.rated, self.offered)
        no_scale = (np.nan, np.nan)
        scales = [phase.rate.scale if phase.rate else no_scale for phase in phases]
        self.scale = np.array([*scales, no_scale], float)[self.phase]
        feedback = [design.outcomes.index(item.outcome) if item.outcome else NO_OUTCOME for item in items]
        self.feedback = np.array([*feedback, NO_OUTCOME])
        self.best = self._best_outcomes()
        self.base_rates = self._base_rates()
        self.roles: tuple[str, ...] = ROLES if design.pairs else design.outcomes
        self.role = self._response_roles()

    def in_phase(self, index: int) -> np.ndarray:
        """List the slots of one phase, in the order of its items."""
        return np.flatnonzero(self.phase == index)

    def levels(self, factor: str) -> np.ndarray:
        """Give each slot's level of ``type``, ``phase`` or a factor of the items. It is "" where an item has none."""
        design = self.design
        wanted = factor.casefold()
        if wanted == TYPE:
            levels = self.labels
        elif wanted == PHASE:
            levels = [phase.name for phase in design.phases for _ in phase.items]
        else:
            spelt = next((name for name in design.factors if name.casefold() == wanted), factor)
            levels = [item.factors.get(spelt, "") for item in design.all_items]
        return np.array([*levels, ""], object)

    def showings(self) -> np.ndarray:
        """Count how often each slot comes in a whole session. Where blocks are sampled, this is an average."""
        repeats = [phase.blocks * phase.block_size / phase.total_count for phase in self.design.phases]
        return self.count * np.array(repeats)[self.phase]

    def _fixed_heights(self, cues_by_slot: list[dict[str, float | None]]) -> np.ndarray:
        heights = self.design.display.fixed_values(self.present, self.is_test)
        for slot, cues in enumerate(cues_by_slot):
            for cue, own_height in cues.items():
                if own_height is not None:
                    heights[slot, self.design.cues.index(cue)] = own_height
        heights[-1] = 0
        return heights

    def _first_alike(self) -> np.ndarray:
        first_slots: dict[tuple[int, str], int] = {}
        found = [first_slots.setdefault((self.phase[slot], item), slot) for slot, item in enumerate(self.items)]
        return np.array([*found, -1])

    def _outcomes_by_slot(self, by_phase: list[tuple[str, ...]], padding: tuple[str, ...]) -> np.ndarray:
        """Turn a list of outcomes for each phase into an array of slots x outcomes."""
        is_listed = [[outcome in listed for outcome in self.design.outcomes] for listed in (*by_phase, padding)]
        return np.array(is_listed)[self.phase]

    def _best_outcomes(self) -> np.ndarray:
        best = np.full(len(self.phase), NO_OUTCOME)
        last_taught: dict[str, int] = {}
        for index in range(len(self.design.phases)):
            slots = self.in_phase(index)
            last_taught |= self._commonest_feedback(slots)
            best[slots] = [last_taught.get(self.items[slot], NO_OUTCOME) for slot in slots]
        is_offered = self.offered[np.arange(len(best)), best]
        return np.where(is_offered, best, NO_OUTCOME)

    def _commonest_feedback(self, slots: np.ndarray) -> dict[str, int]:
        """Find the outcome that each item is most often taught with in these slots, or -1 if two tie."""
        counts_by_item: dict[str, Counter[int]] = {}
        for slot in slots:
            if self.feedback[slot] != NO_OUTCOME:
                counts = counts_by_item.setdefault(self.items[slot], Counter())
                # A phase lists an item only once with each outcome, so there is nothing to add to.
                counts[int(self.feedback[slot])] = int(self.count[slot])
        commonest = {}
        for item, counts in counts_by_item.items():
            most = max(counts.values())
            leaders = [outcome for outcome, count in counts.items() if count == most]
            commonest[item] = leaders[0] if len(leaders) == 1 else NO_OUTCOME
        return commonest

    def _base_rates(self) -> np.ndarray:
        taught = self.is_training & (self.feedback != NO_OUTCOME)
        shown = np.bincount(self.feedback[taught], self.showings()[taught], len(self.design.outcomes))
        return shown / shown.sum()

    def _response_roles(self) -> np.ndarray:
        design = self.design
        role = np.full((len(self.phase), len(design.outcomes) + 1), len(self.roles))
        for index, phase in enumerate(design.phases):
            if not phase.is_test:
                continue
            taught = taught_before(design, index)
            for slot, item in zip(self.in_phase(index), phase.items, strict=True):
                roles = outcome_roles(design, item, taught)
                role[slot, :-1] = [self.roles.index(roles[outcome]) for outcome in design.outcomes]
        return role
