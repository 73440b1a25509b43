"""All that follows from a design: the arrays over its slots, and the item types that its tests are analysed by."""

from functools import lru_cache

import numpy as np

from ..errors import InputError
from .anova_selection import check_anovas
from .phases import Item
from .roles import CueOutcomes, ItemType, item_type, taught_before
from .schema import Design
from .selection import check_comparisons
from .slots import Slots


class Structure(Slots):
    """A design's `Slots`, with the items of its choice tests grouped into types. Get one with `structure_of`.

    Attributes
    ----------
    types : the item types, in the order in which the tests first have them
    type_names : their names
    type : each slot's index among the types, and -1 in training and in a rated test
    """

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.types: list[ItemType] = []
        self.type_names: list[str] = []
        self.type = np.full(len(self.phase), -1)
        for index, phase in enumerate(design.phases):
            if phase.is_test and not phase.rate:
                taught = taught_before(design, index)
                for slot, item in zip(self.in_phase(index), phase.items, strict=True):
                    self._add_to_type(slot, item, taught)
        check_comparisons(self)
        check_anovas(self)

    def of_kind(self, kind: str) -> list[int]:
        """List the indices of the item types of one kind, such as ``conflict``."""
        return [index for index, found in enumerate(self.types) if found.kind == kind]

    def possible_roles(self) -> np.ndarray:
        """Return an array of types x roles, which says whether any response on offer has that role."""
        possible = np.zeros((len(self.types), len(self.roles)), bool)
        slots, outcomes = np.nonzero(self.offered & self.is_choice_test[:, None])
        possible[self.type[slots], self.role[slots, outcomes]] = True
        return possible

    def sides(self) -> np.ndarray:
        """Return an array of types x roles x 2, which says whether a role is on a type's first and second side."""
        sides = [[(role in found.first, role in found.second) for role in self.roles] for found in self.types]
        return np.array(sides, bool).reshape(len(self.types), len(self.roles), 2)

    def _add_to_type(self, slot: int, item: Item, taught: CueOutcomes) -> None:
        design = self.design
        phase_name = design.phases[self.phase[slot]].name
        name = self.labels[slot]
        if not design.pool_tests and self._is_in_several_tests(name):
            name = f"{name} ({phase_name})"
        found = item_type(design, item, name, taught)
        if name not in self.type_names:
            self.types.append(found)
            self.type_names.append(name)
        self.type[slot] = self.type_names.index(name)
        if self.types[self.type[slot]] != found:
            raise InputError(
                f"Design {design.name}: {phase_name} item {item.cues} is unlike the other items of type {name}. Give "
                "it its own type, or write the cue of its own set first."
            )

    def _is_in_several_tests(self, label: str) -> bool:
        tested = np.flatnonzero(self.is_choice_test)
        phases = {int(self.phase[slot]) for slot in tested if self.labels[slot] == label}
        return len(phases) > 1


@lru_cache(maxsize=256)
def structure_of(design: Design) -> Structure:
    """Work out a design's structure, once. This also checks its item types and its planned analyses."""
    return Structure(design)
