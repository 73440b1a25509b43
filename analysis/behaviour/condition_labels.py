"""What to call each condition and its responses, in words that its trials bear out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...experiment import Dataset, Design, structure_of
from ...experiment.design.comparisons import CORRECT, Side
from ...experiment.design.roles import ItemType
from ...experiment.design.schema import BASE_RATE_ROLES, Pair
from ...experiment.design.structure import Structure
from ..report.apa import listed, titles
from ..sources import Data
from .base_rates import showings, unsupported


@dataclass(frozen=True)
class Condition:
    """`against` holds the items whose trials go against the words common and rare, with both frequencies."""

    title: str
    design: Design
    against: dict[str, tuple[float, float]]

    @cached_property
    def structure(self) -> Structure:
        return structure_of(self.design)

    @property
    def heading(self) -> str:
        """The title, to start a sentence with."""
        return "G" + self.title[1:] if self.title.startswith("group ") else self.title

    @property
    def words(self) -> Pair | None:
        """The words for the two roles, if there are any that hold."""
        return self.design.roles if self.design.pairs and not self.against else None

    @property
    def tests_base_rates(self) -> bool:
        return self.words == BASE_RATE_ROLES

    @property
    def share(self) -> str:
        """The name of an item's score."""
        return f"{self.words.rare} share" if self.words else "share of R"

    @property
    def difference(self) -> str:
        return f"{self.words.rare} minus {self.words.common}" if self.words else "R minus C"

    def has_plain_sides(self, item: str) -> bool:
        kind = self._type(item)
        return bool(self.words) and kind.first in (("C",), ("Co",)) and kind.second in (("R",), ("Ro",))

    def side(self, item: str, second: bool, short: bool = False) -> str:
        """One side of an item's test: by its role's word, or else by its outcomes or roles."""
        roles = self._type(item).second if second else self._type(item).first
        if self.words and self.has_plain_sides(item):
            word = self.words.rare if second else self.words.common
            return word if short else f"the {word} outcome"
        structure = self.structure
        own = structure.role[structure.type == structure.type_names.index(item), :-1]
        chosen = np.isin(own, [structure.roles.index(role) for role in roles])
        if self.words or (chosen != chosen[0]).any():
            return "+".join(roles)
        return " or ".join(f"“{name}”" for name in np.array(self.design.outcomes)[chosen[0]])

    def caution(self) -> str:
        """Says where the trials go against the design's words. Empty if they do not."""
        if not self.against:
            return ""
        item, (common, rare) = next(iter(self.against.items()))
        text = (
            f"In {self.title}, the trials go against the design’s pairs: for {item}, training gives the outcome "
            f"that it calls common (C) {common:.3g} times, and the one that it calls rare (R) {rare:.3g} times."
        )
        if rare > common:
            return (
                f"{text} Swap them in the design’s pairs. To analyse data with a corrected file, give it as the design."
            )
        return f"{text} So this report does not call them that. The design can give its own words, with roles."

    def _type(self, item: str) -> ItemType:
        return self.structure.types[self.structure.type_names.index(item)]


Conditions = Mapping[str, Condition]


def measured(side: Side) -> str:
    """What a side counts, such as ``o6 against o1 on B+H``."""

    def names(choices: tuple[str, ...] | dict[str, tuple[str, ...]], otherwise: str) -> str:
        if isinstance(choices, dict):
            return otherwise
        return " or ".join("the correct outcome" if name.casefold() == CORRECT else name for name in choices)

    against = f" against {names(side.against, 'its rival')}" if side.against else ""
    where = f" in {listed(side.phase)}" if side.phase else ""
    blocks = ", blocks {} to {}".format(*side.blocks) if side.blocks else ""
    return f"{names(side.choice, 'the predicted outcome')}{against} on {listed(side.items)}{where}{blocks}"


def preview(design: Design) -> list[str]:
    """What an analysis of the design will compare, to check before anyone is run."""
    structure, lines = structure_of(design), ["What the tests will compare:"]
    for each in design.comparisons:
        first, second = (
            side and measured(side) + (f" in {side.condition}" if side.condition else "")
            for side in (each.first, each.second)
        )
        bar = f"that of {second}" if second else each.chance or "chance"
        lines.append(f"  {each.name}: is the share of {first} above {bar}?")
    for kind in structure.types if design.pairs else ():
        lines.append(f"  {kind.name}: {kind.comparison}" + ("" if kind.kind == "other" else f" ({kind.kind})"))
    if len(lines) == 1:
        lines = ["The design has no comparisons or pairs, so a report will describe its choices and test nothing."]
    caution = Condition(design.name, design, unsupported(structure, structure.showings())).caution()
    return [*lines, caution] if caution else lines


def conditions_of(data: Data) -> dict[str, Condition]:
    """By each condition's name, as the tables have it."""
    names = titles(data.designs)
    if not isinstance(data, Dataset):
        structures = map(structure_of, data.designs)
        return {
            each.design.name: Condition(names[each.design.name], each.design, unsupported(each, each.showings()))
            for each in structures
        }
    found = {}
    for sample in data.samples:
        title = names[sample.design.name]
        if sample.name != sample.design.name:
            title = f"group {sample.group}" if len(names) == 1 else f"{title}, group {sample.group}"
        found[sample.name] = Condition(title, sample.design, unsupported(sample.structure, showings(sample)))
    return found
