"""Finds the trials and the responses that one side of a planned comparison counts."""

from contextlib import suppress

import numpy as np

from ..errors import InputError, unknown
from .comparisons import (
    ACCURACY,
    CHOICE,
    CONFIDENCE,
    CORRECT,
    RATING,
    RT_MS,
    Choices,
    ComparisonSide,
    PlannedComparison,
)
from .schema import Design
from .slots import Slots


def select(slots: Slots, side: ComparisonSide) -> tuple[np.ndarray, np.ndarray]:
    """Return two arrays of slots x outcomes: the responses that are the side's `choice`, and those `against` it.

    For a share, a side with no `against` sets its choice against every other outcome on offer. For ratings, these are
    the outcomes whose rating counts, and those whose rating is taken from it, if any. For response times and
    confidence, only the first array matters, and without a `choice` it holds every response.
    """
    measure = measure_of(slots, side)
    choice = np.zeros(slots.offered.shape, bool)
    against = np.zeros(slots.offered.shape, bool)
    for item in side.items:
        for slot in slots_of(slots, side, item):
            names = _names_for(side.choice, item)
            rivals = _names_for(side.against, item)
            if measure in (RATING, RT_MS, CONFIDENCE):
                choice[slot] = _measured_outcomes(slots, slot, names, measure)
                against[slot] = _named_outcomes(slots, slot, rivals)
            elif measure == ACCURACY:
                choice[slot], against[slot] = _right_and_wrong(slots, slot, names + rivals)
            else:
                choice[slot], against[slot] = _opposed_outcomes(slots, slot, names, rivals)
            if (choice[slot] & against[slot]).any():
                raise _not_opposed(slots, slot)
    if not choice.any():
        raise InputError("None of its items was taught with one likeliest outcome, so none has a right answer.")
    return choice, against


def measure_of(slots: Slots, side: ComparisonSide) -> str:
    """Name a side's measure, and check that its trials have it. By default it is whatever they ask for."""
    counted = side_slots(slots, side)
    is_rated = slots.is_rated[counted]
    measure = side.measure or (RATING if is_rated.any() else CHOICE)
    if measure == RT_MS:
        return measure
    if is_rated.any() and not is_rated.all():
        raise InputError("Some of its trials ask for a rating, and others for a choice. Say which with phase.")
    if is_rated.any() and measure != RATING:
        raise InputError(f'Its trials ask for ratings, so they have no {measure}. Use measure = "rating".')
    if measure == RATING and not is_rated.any():
        raise InputError("Its measure is a rating, but its trials ask for none. Check its phase, or give that a rate.")
    if len(np.unique(slots.scale[counted][is_rated], axis=0)) > 1:
        raise InputError("Its ratings are on different scales, so they cannot be averaged. Say which with phase.")
    return measure


def side_slots(slots: Slots, side: ComparisonSide) -> list[int]:
    """Find the slots of all of a side's items."""
    return sorted({slot for item in side.items for slot in slots_of(slots, side, item)})


def check_comparisons(slots: Slots) -> None:
    """Check that the design has the items, outcomes and measures that its comparisons name.

    A side that names another condition may be about another design, so it is checked later, with the data.
    """
    design = slots.design
    for comparison in design.comparisons:
        own_sides = [side for side in comparison.sides if side.condition.casefold() in ("", design.name.casefold())]
        try:
            for side in own_sides:
                select(slots, side)
            _check_scales(slots, comparison, own_sides)
        except InputError as error:
            raise InputError(f"Design {design.name}, comparison {comparison.name}: {error}") from None


def _check_scales(slots: Slots, comparison: PlannedComparison, sides: list[ComparisonSide]) -> None:
    """Check that the sides' scores are in one unit, and that `chance` is a score that they could have."""
    ranges = set()
    measures = set()
    for side in sides:
        measure = measure_of(slots, side)
        measures.add(measure)
        if measure == RATING:
            ranges.add(tuple(slots.scale[side_slots(slots, side)[0]]))
        elif measure in (CHOICE, ACCURACY):
            ranges.add((0, 1))
    if len(measures) > 1 or len(ranges) > 1:
        raise InputError("It sets a rating against a choice, or against a rating on another scale. Check its phases.")

    is_difference = RATING in measures and comparison.against
    if comparison.chance is not None and ranges and not is_difference:
        low, high = ranges.pop()
        if not low < comparison.chance < high:
            raise InputError(f"Its chance must be between {low:g} and {high:g}.")


def slots_of(slots: Slots, side: ComparisonSide, item: str) -> list[int]:
    """Find the slots of one of a side's items. Look in the phases that the side names, or else in the tests."""
    design = slots.design
    found = matching_slots(slots, slots_in_phases(slots, side.phase), item, side.phase)
    phase_names = [design.phases[index].name for index in np.unique(slots.phase[found])]
    if len(phase_names) > 1 and not side.phase and not design.pool_tests:
        raise InputError(f"{item} is tested in {' and '.join(phase_names)}. Say which with phase.")
    return found


def slots_in_phases(slots: Slots, names: tuple[str, ...]) -> list[int]:
    """List the slots of the phases that are named. With no names, take the tests, or a design's only phase."""
    design = slots.design
    if names:
        return np.flatnonzero(np.isin(slots.phase, _phase_indices(design, names))).tolist()
    if len(design.phases) == 1:
        return slots.in_phase(0).tolist()
    if not slots.is_test.any():
        phases = ", ".join(phase.name for phase in design.phases)
        raise InputError(f"The design has no test, so say which phase is meant with phase. It has: {phases}.")
    return np.flatnonzero(slots.is_test).tolist()


def matching_slots(slots: Slots, candidates: list[int], item: str, phases: tuple[str, ...]) -> list[int]:
    """Find an item among the `candidates`, which are the slots of `phases`.

    Take `item` as the name of a type. If no type has that name, take it as a list of cues.
    """
    found = [slot for slot in candidates if slots.labels[slot].casefold() == item.casefold()]
    if not found:
        with suppress(ValueError):
            spelt = slots.design.spell(item)
            found = [slot for slot in candidates if slots.items[slot] == spelt]
    if not found:
        description = f"item of {' or '.join(phases)}" if phases else "test item"
        raise unknown(description, item, dict.fromkeys(slots.labels[slot] for slot in candidates))
    return found


def _opposed_outcomes(
    slots: Slots, slot: int, names: tuple[str, ...], rivals: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray]:
    if not names:
        raise InputError(f"{slots.items[slot]} asks for a choice, so say which outcome is predicted, with choice.")
    choice = _named_outcomes(slots, slot, names)
    against = _named_outcomes(slots, slot, rivals) if rivals else slots.offered[slot] & ~choice
    if not against.any():
        raise _not_opposed(slots, slot)
    return choice, against


def _not_opposed(slots: Slots, slot: int) -> InputError:
    return InputError(f"On {slots.items[slot]}, choice and against must be different outcomes, with one on each side.")


def _right_and_wrong(slots: Slots, slot: int, names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """An item that has no right answer does not count towards accuracy."""
    if names:
        raise InputError("Accuracy is the share of right answers, so it takes no choice or against.")
    right = np.arange(len(slots.design.outcomes)) == slots.best[slot]
    return right, slots.offered[slot] & ~right & right.any()


def _measured_outcomes(slots: Slots, slot: int, names: tuple[str, ...], measure: str) -> np.ndarray:
    if names:
        return _named_outcomes(slots, slot, names)
    if measure == RATING and slots.rated[slot].sum() > 1:
        raise InputError(
            f"Each outcome is rated on {slots.items[slot]}, so say whose rating counts, with choice. An ANOVA can "
            'have "rated" as a factor instead.'
        )
    return slots.asked_about[slot]


def _phase_indices(design: Design, names: tuple[str, ...]) -> list[int]:
    index_of = {phase.name.casefold(): index for index, phase in enumerate(design.phases)}
    for name in names:
        if name.casefold() not in index_of:
            raise unknown("phase", name, (phase.name for phase in design.phases))
    return [index_of[name.casefold()] for name in names]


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
        if not (on_offer & slots.asked_about[slot]).any():
            raise InputError(f"{name} is not rated on {slots.items[slot]}. Check the outcome in its phase's rate.")
        named |= on_offer & slots.asked_about[slot]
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
