"""Finds the trials and the responses that one side of a planned comparison counts."""

import numpy as np

from ..errors import InputError, unknown
from .comparisons import CORRECT, Choices, ComparisonSide
from .schema import Design
from .slots import Slots


def select(slots: Slots, side: ComparisonSide) -> tuple[np.ndarray, np.ndarray]:
    """Return two arrays of slots x outcomes: the responses that are the side's `choice`, and those `against` it.

    A side with no `against` sets its choice against every other outcome on offer.
    """
    choice = np.zeros(slots.offered.shape, bool)
    against = np.zeros(slots.offered.shape, bool)
    for item in side.items:
        for slot in slots_of(slots, side, item):
            choice[slot] = _named_outcomes(slots, slot, _names_for(side.choice, item))
            rivals = _names_for(side.against, item)
            if rivals:
                against[slot] = _named_outcomes(slots, slot, rivals)
            else:
                against[slot] = slots.offered[slot] & ~choice[slot]
            if (choice[slot] & against[slot]).any() or not against[slot].any():
                raise InputError(f"On {item}, choice and against must be different outcomes, with one on each side.")
    return choice, against


def check_comparisons(slots: Slots) -> None:
    """Check that the design has the items and outcomes that its comparisons name.

    A side that names another condition may be about another design, so it is checked later, with the data.
    """
    design = slots.design
    for comparison in design.comparisons:
        try:
            for side in (comparison.first, comparison.second):
                if side and side.condition.casefold() in ("", design.name.casefold()):
                    select(slots, side)
        except InputError as error:
            raise InputError(f"Design {design.name}, comparison {comparison.name}: {error}") from None


def slots_of(slots: Slots, side: ComparisonSide, item: str) -> list[int]:
    """Find the slots of one of a side's items. Look in the phases that the side names, or else in the tests."""
    design = slots.design
    if side.phase:
        candidates = np.flatnonzero(np.isin(slots.phase, _phase_indices(design, side.phase)))
        description = f"item of {' or '.join(side.phase)}"
    else:
        candidates = np.flatnonzero(slots.is_test)
        description = "test item"
    found = _matching_slots(slots, candidates.tolist(), item)
    if not found:
        raise unknown(description, item, dict.fromkeys(slots.labels[slot] for slot in candidates))
    phase_names = [design.phases[index].name for index in np.unique(slots.phase[found])]
    if len(phase_names) > 1 and not side.phase and not design.pool_tests:
        raise InputError(f"{item} is tested in {' and '.join(phase_names)}. Say which with phase.")
    return found


def _phase_indices(design: Design, names: tuple[str, ...]) -> list[int]:
    index_of = {phase.name.casefold(): index for index, phase in enumerate(design.phases)}
    for name in names:
        if name.casefold() not in index_of:
            raise unknown("phase", name, (phase.name for phase in design.phases))
    return [index_of[name.casefold()] for name in names]


def _matching_slots(slots: Slots, candidates: list[int], item: str) -> list[int]:
    """Take `item` as the name of a type. If no type has that name, take it as a list of cues."""
    of_type = [slot for slot in candidates if slots.labels[slot].casefold() == item.casefold()]
    if of_type:
        return of_type
    try:
        spelt = slots.design.spell(item)
    except ValueError:
        return []
    return [slot for slot in candidates if slots.items[slot] == spelt]


def _names_for(choices: Choices, item: str) -> tuple[str, ...]:
    if not isinstance(choices, dict):
        return choices
    if item not in choices:
        raise InputError(f"It lists outcomes item by item, but none for {item}. Add them.")
    return choices[item]


def _named_outcomes(slots: Slots, slot: int, names: tuple[str, ...]) -> np.ndarray:
    """Mark the outcomes on offer in a slot that any of `names` stands for."""
    meanings = _meanings(slots, slot)
    in_any_case = {name.casefold(): outcomes for name, outcomes in meanings.items()}
    named = np.zeros(len(slots.design.outcomes), bool)
    for name in names:
        if name.casefold() not in in_any_case:
            raise unknown("outcome or role", name, meanings)
        on_offer = in_any_case[name.casefold()] & slots.offered[slot]
        if not on_offer.any():
            raise InputError(f"No outcome on offer is {name} on {slots.items[slot]}.")
        named |= on_offer
    return named


def _meanings(slots: Slots, slot: int) -> dict[str, np.ndarray]:
    """Mark the outcomes that each possible name stands for in a slot. An outcome's own name overrides a role's."""
    design = slots.design
    outcomes = np.arange(len(design.outcomes))
    meanings = {CORRECT: outcomes == slots.best[slot]}
    if design.pairs and slots.is_test[slot]:
        for index, role in enumerate(slots.roles):
            meanings[role] = slots.role[slot, :-1] == index
        meanings |= {design.roles.common: meanings["C"], design.roles.rare: meanings["R"]}
    for index, name in enumerate(design.outcomes):
        meanings[name] = outcomes == index
    return meanings
