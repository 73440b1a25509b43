"""Finds the trials that a planned ANOVA counts, and checks its factors against the design."""

from itertools import product

import numpy as np

from ..errors import InputError, unknown
from .anovas import PlannedAnova
from .comparisons import ComparisonSide
from .phases import BLOCK, RATED, TRIAL_FACTORS
from .selection import matching_slots, select, slots_in_phases
from .slots import Slots

BETWEEN_FACTORS = ("group", "design")
"""Any other factor between participants is the name of a question, which only the data can confirm."""


def anova_slots(slots: Slots, anova: PlannedAnova) -> list[int]:
    """Find the slots that an ANOVA counts. An item that lacks one of its factors, such as a filler, is left out."""
    candidates = slots_in_phases(slots, anova.phase)
    if anova.item:
        named = [slot for item in anova.item for slot in matching_slots(slots, candidates, item, anova.phase)]
        candidates = sorted(set(named))
    for factor in anova.within:
        if factor.casefold() not in (BLOCK, RATED):
            levels = slots.levels(factor)
            candidates = [slot for slot in candidates if levels[slot]]
    return candidates


def anova_side(slots: Slots, anova: PlannedAnova) -> ComparisonSide:
    """State an ANOVA's trials and measure as one side of a comparison, so that both are scored in the same way.

    The side names whole items, so take only the trials of `anova_slots` from it.
    """
    counted = anova_slots(slots, anova)
    phases = [slots.design.phases[index] for index in np.unique(slots.phase[counted])]
    keys = {
        "item": anova.item or tuple(dict.fromkeys(slots.items[slot] for slot in counted)),
        "phase": tuple(phase.name for phase in phases),
        "blocks": anova.blocks,
    }
    if isinstance(anova.measure, str):
        keys["measure"] = anova.measure
        if RATED in (factor.casefold() for factor in anova.within):
            keys["choice"] = tuple(outcome for phase in phases for outcome in slots.design.rated(phase))
        return ComparisonSide.model_validate(keys)

    keys["choice"] = anova.measure.choice
    keys["against"] = anova.measure.against
    if isinstance(anova.measure.choice, dict) and not anova.item:
        keys["item"] = ()
    if anova.measure.weighted:
        keys["measure"] = anova.measure_name
    return ComparisonSide.model_validate(keys)


def check_anovas(slots: Slots) -> None:
    """Check that the design has the phases, items, outcomes and factors that its ANOVAs name."""
    for anova in slots.design.anovas:
        try:
            _check_factor_names(slots, anova)
            counted = anova_slots(slots, anova)
            if not counted:
                raise InputError(
                    f"None of its items has all of the factors {', '.join(anova.within)}. Check its phase."
                )
            _check_levels(slots, anova, counted)
            select(slots, anova_side(slots, anova))
        except InputError as error:
            raise InputError(f"Design {slots.design.name}, ANOVA {anova.name}: {error}") from None


def _check_factor_names(slots: Slots, anova: PlannedAnova) -> None:
    known = (*TRIAL_FACTORS, *slots.design.factors)
    varies_within = [name.casefold() for name in known]
    for factor in anova.within:
        if factor.casefold() in BETWEEN_FACTORS:
            raise InputError(f"A participant has only one {factor}, so list it in between, and not in within.")
        if factor.casefold() not in varies_within:
            raise unknown("factor within participants", factor, known)
    for factor in anova.between:
        if factor.casefold() in varies_within:
            raise InputError(f"Each participant has every {factor}, so list it in within, and not in between.")
        if factor.casefold() == "condition":
            raise InputError("To compare conditions, write group in between, or design if each has its own design.")


def _check_levels(slots: Slots, anova: PlannedAnova, counted: list[int]) -> None:
    """Refuse a factor with only one level, and factors of the items that are not fully crossed."""
    item_factors = []
    for factor in anova.within:
        if _count_levels(slots, anova, factor, counted) < 2:
            raise InputError(f"The factor {factor} has only one level on its trials, and it needs at least two.")
        if factor.casefold() not in (BLOCK, RATED):
            item_factors.append(factor)

    levels = [slots.levels(factor)[counted].tolist() for factor in item_factors]
    cells = set(zip(*levels, strict=True))
    for cell in product(*(dict.fromkeys(found) for found in levels)):
        if cell and cell not in cells:
            described = " and ".join(f"{factor} = {level}" for factor, level in zip(item_factors, cell, strict=True))
            raise InputError(f"No item has {described}. An ANOVA needs every combination of its factors' levels.")


def _count_levels(slots: Slots, anova: PlannedAnova, factor: str, counted: list[int]) -> int:
    if factor.casefold() == RATED:
        return int(slots.rated[counted].any(axis=0).sum())
    if factor.casefold() == BLOCK:
        most_blocks = max(slots.design.phases[index].blocks for index in slots.phase[counted])
        first, last = anova.blocks or (1, most_blocks)
        return min(last, most_blocks) - max(first, 1) + 1
    return len(set(slots.levels(factor)[counted]))
