"""Candidate test items for a design, and designs that test a chosen set of them."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from ...experiment import Design, InputError, structure_of, unknown
from ...experiment.arguments import several
from ...experiment.design.comparisons import PlannedComparison
from ...experiment.design.selection import select
from ...experiment.errors import argument

MOST_CUES = 3
MOST_CANDIDATES = 800


class CandidateItems:
    """What a search may change in the test that the designs share. A `pick` is an index into `items`.

    Attributes
    ----------
    kept : the items that stay, as a design file has them
    kept_types : how many item types those are
    items : the items to choose from
    counts : the number of trials for each item that is chosen, so its length is the number to choose
    """

    def __init__(self, designs: Sequence[Design], keep: Sequence[str] | None, rng: np.random.Generator) -> None:
        _check_searchable(designs)
        design = designs[0]
        self.designs = designs
        self.kept = _kept_items(design, _types_to_keep(design, keep))
        self.kept_types = len({item["type"] for item in self.kept})

        places = len(structure_of(design).types) - self.kept_types
        if not places:
            raise InputError(
                f"Every item type is kept, so there is nothing to search for. Name fewer with {argument('keep')}."
            )
        spare_trials = int(trials_per_type(design).sum()) - sum(item["count"] for item in self.kept)
        self.counts = [len(part) for part in np.array_split(range(spare_trials), places)]

        taken = {design.spell(item["cues"]) for item in self.kept} | {item["type"] for item in self.kept}
        self.items = [item for item in _possible_items(design, rng) if item not in taken]
        if len(self.items) < places:
            raise InputError(f"{design.name} has too few cues to offer {places} other test items.")

    def designs_for(self, picks: Sequence[int], counts: Sequence[int]) -> list[Design]:
        """Give the designs with these candidates in their test, and with no comparisons."""
        picked = [{"cues": self.items[pick], "count": count} for pick, count in zip(picks, counts, strict=True)]
        test = self.designs[0].phases[-1].model_dump() | {"blocks": 1, "items": [*self.kept, *picked]}
        changed = []
        for design in self.designs:
            training = design.model_dump()["phases"][:-1]
            changed.append(design.changed(phases=[*training, test], comparisons=[]))
        return changed

    def finished_designs(self, picks: Sequence[int]) -> list[Design]:
        """Give the designs that test these candidates, under new names, with the comparisons that they can make."""
        new_names = {design.name.casefold(): f"{design.name}-searched" for design in self.designs}
        finished = []
        for old, new in zip(self.designs, self.designs_for(picks, self.counts), strict=True):
            possible = [comparison for comparison in old.comparisons if _can_be_made(comparison, new)]
            finished.append(
                new.changed(
                    name=new_names[old.name.casefold()],
                    title=f"{old.title or old.name}, searched test",
                    comparisons=[_with_new_names(comparison.model_dump(), new_names) for comparison in possible],
                )
            )
        return finished


def trials_per_type(design: Design) -> np.ndarray:
    """Count the test trials of each item type."""
    structure = structure_of(design)
    trials = np.bincount(structure.type[structure.is_test], weights=structure.showings()[structure.is_test])
    return trials.round().astype(int)


def _check_searchable(designs: Sequence[Design]) -> None:
    for design in designs:
        if not design.has_choice_test:
            raise InputError(f"The item search needs a test in which people choose, and {design.name} has none.")
        tests = [phase for phase in design.phases if phase.is_test]
        if tests != [design.phases[-1]]:
            fault = "training after its test"
            if len(tests) > 1:
                fault = f"the tests {', '.join(test.name for test in tests)}"
            raise InputError(f"The item search needs one test, as the last phase, but {design.name} has {fault}.")
        if tests[0].until or tests[0].draw:
            raise InputError(f"The item search needs a test with fixed trials, but {design.name}’s has until or draw.")
    shared = {
        (design.cues, design.outcomes, design.pairs, design.phases[-1], design.display.kind) for design in designs
    }
    if len(shared) > 1:
        raise InputError("Designs that are searched together must have the same cues, outcomes, pairs and test.")


def _types_to_keep(design: Design, keep: Sequence[str] | None) -> Sequence[str]:
    if keep is None:
        return _types_that_measure_the_effect(design)
    names = several(keep)
    known = [*structure_of(design).type_names, "none"]
    for name in names:
        if name not in known:
            raise unknown("item type", name, known)
    return names


def _types_that_measure_the_effect(design: Design) -> list[str]:
    """Name the first conflict item, and the test items of the first planned comparison."""
    structure = structure_of(design)
    types = structure.of_kind("conflict")[:1]
    if design.comparisons:
        comparison = design.comparisons[0]
        for side in comparison.sides:
            if side.condition.casefold() in ("", design.name.casefold()):
                counted, _ = select(structure, side)
                types += structure.type[counted.any(axis=1) & structure.is_test].tolist()
    return [structure.type_names[item_type] for item_type in types]


def _kept_items(design: Design, kept_types: Sequence[str]) -> list[dict]:
    """List the design's test items of these types, and any that give feedback, with counts for the whole test."""
    structure = structure_of(design)
    test = design.phases[-1]
    type_names = [structure.type_names[item_type] for item_type in structure.type[structure.is_test]]
    kept = []
    for item, type_name in zip(test.items, type_names, strict=True):
        if type_name in kept_types or item.outcome:
            kept.append(item.model_dump() | {"count": item.count * test.blocks, "type": type_name})
    return kept


def _possible_items(design: Design, rng: np.random.Generator) -> list[str]:
    """List every set of up to three cues, or a random `MOST_CANDIDATES` of them if there are more.

    A bar is tall, or else one or two thirds of the way up from short.
    """
    suffixes = ["", *(f"@{mm}" for mm in design.display.intermediate_heights)]
    items = []
    for size in range(1, MOST_CUES + 1):
        for cues in combinations(design.cues, size):
            for heights in product(suffixes, repeat=size):
                items.append("+".join(cue + height for cue, height in zip(cues, heights, strict=True)))
    chosen = np.sort(rng.permutation(len(items))[:MOST_CANDIDATES])
    return [items[index] for index in chosen]


def _can_be_made(comparison: PlannedComparison, design: Design) -> bool:
    """Say whether a searched design has a comparison's items. Its test is one block, so none can pick blocks of it."""
    structure = structure_of(design)
    for side in comparison.sides:
        try:
            counted, _ = select(structure, side)
        except InputError:
            return False
        if side.blocks and counted[structure.is_test].any():
            return False
    return True


def _with_new_names(side: dict, new_names: dict[str, str]) -> dict:
    """Rename the condition in a comparison, as a design file has it, and in the sides that it is set against."""
    renamed = side | {"condition": new_names.get(side["condition"].casefold(), side["condition"])}
    for key in ("versus", "versus_difference"):
        if side.get(key):
            renamed[key] = _with_new_names(side[key], new_names)
    return renamed
