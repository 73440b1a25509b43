"""Candidate test items for a design, and designs that test a chosen set of them."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from ...experiment import Design, InputError, structure_of, unknown
from ...experiment.arguments import several
from ...experiment.design.comparisons import PlannedComparison
from ...experiment.design.selection import select

MOST_CUES = 3
MAX_CANDIDATES = 800


class CandidateItems:
    """What a search may change in the designs' shared test.

    Attributes
    ----------
    kept, kept_types : the items that stay, as a design file has them, and how many types they are
    candidates : the items to choose from
    counts : the number of trials for each item that is chosen
    """

    def __init__(self, designs: Sequence[Design], keep: Sequence[str] | None, rng: np.random.Generator) -> None:
        _check_searchable(designs)
        design, structure = designs[0], structure_of(designs[0])
        names = _measuring_effect(design) if keep is None else several(keep)
        for name in set(names) - {*structure.type_names, "none"}:
            raise unknown("item type", name, [*structure.type_names, "none"])
        self.designs, self.kept = designs, kept_items(design, names)
        self.kept_types = len({item["type"] for item in self.kept})
        places = len(structure.types) - self.kept_types
        if not places:
            raise InputError("Every item type is kept, so there is nothing to search for. Name fewer with --keep.")
        spare = int(type_trials(design).sum()) - sum(item["count"] for item in self.kept)
        self.counts = [len(part) for part in np.array_split(range(spare), places)]
        taken = {text for item in self.kept for text in (design.spell(item["cues"]), item["type"])}
        self.candidates = [item for item in candidate_items(design, rng) if item not in taken]
        if len(self.candidates) < places:
            raise InputError(f"{design.name} has too few cues to offer {places} other test items.")

    def designs_for(self, picks: Sequence[int], counts: Sequence[int]) -> list[Design]:
        """The designs with these candidates in their test, and no comparisons."""
        items = [{"cues": self.candidates[pick], "count": count} for pick, count in zip(picks, counts, strict=True)]
        test = self.designs[0].phases[-1].model_dump() | {"blocks": 1, "items": [*self.kept, *items]}
        return [each.changed(phases=[*each.model_dump()["phases"][:-1], test], comparisons=[]) for each in self.designs]

    def finished(self, picks: Sequence[int]) -> list[Design]:
        """Under new names, with the comparisons that they can still make."""
        names = {each.name.casefold(): f"{each.name}-searched" for each in self.designs}
        return [
            new.changed(
                name=names[old.name.casefold()],
                title=f"{old.title or old.name}, searched test",
                comparisons=[_renamed(each.model_dump(), names) for each in old.comparisons if _holds(each, new)],
            )
            for old, new in zip(self.designs, self.designs_for(picks, self.counts), strict=True)
        ]


def candidate_items(design: Design, rng: np.random.Generator) -> list[str]:
    """Every set of up to three cues. A bar is tall, or one or two thirds of the way up from short.

    Past `MAX_CANDIDATES`, a random choice of them.
    """
    levels = ["", *(f"@{mm}" for mm in design.display.intermediate_heights)]
    items = [
        "+".join(cue + level for cue, level in zip(cues, heights, strict=True))
        for size in range(1, MOST_CUES + 1)
        for cues in combinations(design.cues, size)
        for heights in product(levels, repeat=size)
    ]
    return [items[index] for index in np.sort(rng.permutation(len(items))[:MAX_CANDIDATES])]


def kept_items(design: Design, kept: Sequence[str]) -> list[dict]:
    """The design's own test items of the `kept` types, and any that give feedback, with counts for the whole test."""
    structure, test = structure_of(design), design.phases[-1]
    names = [structure.type_names[kind] for kind in structure.type[structure.is_test]]
    return [
        item.model_dump() | {"count": item.count * test.blocks, "type": name}
        for item, name in zip(test.items, names, strict=True)
        if name in kept or item.outcome
    ]


def type_trials(design: Design) -> np.ndarray:
    """The number of test trials of each item type."""
    structure = structure_of(design)
    return np.bincount(structure.type[structure.is_test], structure.showings()[structure.is_test]).round().astype(int)


def _check_searchable(designs: Sequence[Design]) -> None:
    for design in designs:
        tests = [phase for phase in design.phases if phase.is_test]
        if tests != [design.phases[-1]]:
            has = f"the tests {', '.join(each.name for each in tests)}" if tests[1:] else "training after its test"
            raise InputError(f"The item search needs one test, as the last phase, but {design.name} has {has}.")
        if tests[0].until or tests[0].draw:
            raise InputError(f"The item search needs a test with fixed trials, but {design.name}’s has until or draw.")
    if len({(each.cues, each.outcomes, each.pairs, each.phases[-1], each.display.kind) for each in designs}) > 1:
        raise InputError("Designs that are searched together must have the same cues, outcomes, pairs and test.")


def _measuring_effect(design: Design) -> list[str]:
    """The first conflict item, and the test items of the first planned comparison."""
    structure = structure_of(design)
    kinds = structure.of_kind("conflict")[:1]
    for comparison in design.comparisons[:1]:
        for side in (comparison.first, comparison.second):
            if side and side.condition.casefold() in ("", design.name.casefold()):
                kinds += structure.type[select(structure, side)[0].any(axis=1) & structure.is_test].tolist()
    return [structure.type_names[kind] for kind in kinds]


def _holds(comparison: PlannedComparison, design: Design) -> bool:
    """The searched test is one block, so a comparison that picks blocks of it is lost too."""
    structure = structure_of(design)
    try:
        sides = [(side, select(structure, side)[0]) for side in (comparison.first, comparison.second) if side]
    except InputError:
        return False
    return not any(side.blocks and chosen[structure.is_test].any() for side, chosen in sides)


def _renamed(side: dict, names: dict[str, str]) -> dict:
    versus = {"versus": _renamed(side["versus"], names)} if side.get("versus") else {}
    return side | versus | {"condition": names.get(side["condition"].casefold(), side["condition"])}
