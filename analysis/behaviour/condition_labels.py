"""What reports call each condition and its responses.

The words "common" and "rare" are used only where the trials bear them out. Otherwise responses go by their roles
(C and R) or by the names of the outcomes.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...experiment import Dataset, Design, structure_of
from ...experiment.design.roles import ItemType
from ...experiment.design.schema import BASE_RATE_ROLES, OutcomePair
from ...experiment.design.structure import Structure
from ..report.data_summary import titles
from ..sources import Data
from .base_rates import Frequencies, contradictions, showings
from .plan_wording import planned_tests_table


@dataclass(frozen=True)
class ConditionLabels:
    """The words for one condition, which is a design or a group within one.

    Attributes
    ----------
    heading : what to call the condition in a figure, or before a paragraph
    title : what to call it in the middle of a sentence, where a design's own title needs quotation marks
    contradictions : the items whose trials go against the words common and rare, with both frequencies
    """

    heading: str
    title: str
    design: Design
    contradictions: Frequencies

    @cached_property
    def structure(self) -> Structure:
        return structure_of(self.design)

    @property
    def words(self) -> OutcomePair | None:
        """The design's words for the two roles, or None if it has no pairs or the trials contradict the words."""
        if not self.design.pairs or self.contradictions:
            return None
        return self.design.roles

    @property
    def tests_base_rates(self) -> bool:
        """Whether a preference for the second role may be called an inverse base-rate effect."""
        return self.words == BASE_RATE_ROLES

    @property
    def share(self) -> str:
        """The name of an item's score, such as ``rare share``."""
        return f"{self.words.rare} share" if self.words else "share of R"

    @property
    def difference(self) -> str:
        """The name of a difference between the roles, such as ``rare minus common``."""
        return f"{self.words.rare} minus {self.words.common}" if self.words else "R minus C"

    def has_plain_sides(self, item: str) -> bool:
        """Say whether an item's test sets one common outcome against one rare one, so that the words describe it."""
        item_type = self._item_type(item)
        return bool(self.words) and item_type.first in (("C",), ("Co",)) and item_type.second in (("R",), ("Ro",))

    def side(self, item: str, second: bool, short: bool = False) -> str:
        """Name the first or the `second` side of an item's test.

        The name is ``the rare outcome`` (or ``rare``, if `short`) where the words describe the side. Without words it
        lists the side's outcomes, if those are the same for every item of the type. Failing both, it lists the roles.
        """
        if self.words and self.has_plain_sides(item):
            word = self.words.rare if second else self.words.common
            return word if short else f"the {word} outcome"
        item_type = self._item_type(item)
        roles = item_type.second if second else item_type.first
        structure = self.structure
        slots = structure.type == structure.type_names.index(item)
        on_side = np.isin(structure.role[slots, :-1], [structure.roles.index(role) for role in roles])
        same_for_every_item = (on_side == on_side[0]).all()
        if self.words or not same_for_every_item:
            return "+".join(roles)
        outcomes = np.array(self.design.outcomes)[on_side[0]]
        return " or ".join(f"“{name}”" for name in outcomes)

    def caution(self) -> str:
        """Say where the trials go against the design's words. The text is empty if they do not."""
        if not self.contradictions:
            return ""
        item, (common, rare) = next(iter(self.contradictions.items()))
        problem = (
            f"In {self.title}, the trials go against the design’s pairs: for {item}, training gives the outcome "
            f"that it calls common (C) {common:.3g} times, and the one that it calls rare (R) {rare:.3g} times."
        )
        if rare > common:
            advice = "Swap them in the design’s pairs. To analyse data with a corrected file, give it as the design."
        else:
            advice = "So this report does not call them that. The design can give its own words, with roles."
        return f"{problem} {advice}"

    def _item_type(self, item: str) -> ItemType:
        return self.structure.types[self.structure.type_names.index(item)]


Conditions = Mapping[str, ConditionLabels]
"""The words for each condition, by the name that it has in the tables' design column."""


def conditions_of(data: Data) -> dict[str, ConditionLabels]:
    """Choose the words for each condition in the data."""
    design_titles = titles(data.designs)
    if not isinstance(data, Dataset):
        return {design.name: _from_design_alone(design_titles[design.name], design) for design in data.designs}
    conditions = {}
    for sample in data.samples:
        heading = design_titles[sample.design.name]
        title = f"“{heading}”"
        if sample.name != sample.design.name and len(design_titles) == 1:
            heading = f"Group {sample.group}"
            title = f"group {sample.group}"
        elif sample.name != sample.design.name:
            heading += f", group {sample.group}"
            title += f", group {sample.group}"
        against_design = contradictions(sample.structure, showings(sample))
        conditions[sample.name] = ConditionLabels(heading, title, sample.design, against_design)
    return conditions


def _from_design_alone(title: str, design: Design) -> ConditionLabels:
    """Choose the words where there are no trials, so that the design's own frequencies must stand in."""
    structure = structure_of(design)
    return ConditionLabels(title, f"“{title}”", design, contradictions(structure, structure.showings()))


def share_names(conditions: Iterable[ConditionLabels]) -> str:
    """Name the score of several conditions at once, such as ``rare share or late share``."""
    names = [condition.share for condition in conditions if condition.design.pairs]
    return " or ".join(dict.fromkeys(names))


def preview(design: Design) -> list[str]:
    """List what an analysis of the design will compare, so that it can be checked before anyone is run."""
    tests = [f"{test['name']}: {test['question']}" for test in planned_tests_table([design]).to_dict("records")]
    if design.pairs:
        for item_type in structure_of(design).types:
            kind = "" if item_type.kind == "other" else f" ({item_type.kind})"
            tests.append(f"{item_type.name}: {item_type.comparison}{kind}")
    if tests:
        lines = ["What the tests will compare:", *(f"  {test}" for test in tests)]
    else:
        lines = ["The design has no comparisons, ANOVAs or pairs, so a report will describe what people did."]
    caution = _from_design_alone(design.name, design).caution()
    if caution:
        lines.append(caution)
    return lines
