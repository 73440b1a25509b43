"""What each response to a test item means, in a design that has pairs of common and rare outcomes.

Suppose that I1+PC1 is often followed by C1, that I1+PR1 is rarely followed by R1, and that a second set of cues
does the same for C2 and R2. On the test item PC1+PR1, the response C1 has the role C (its own set's common
outcome) and R1 has the role R. C2 and R2 have the roles Co and Ro, where "o" stands for the other set. On PC2+PR2
the sets change places, so the two items can be analysed together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from .phases import Item, Phase
from .schema import Design, OutcomePair

ROLES = ("C", "R", "Co", "Ro", "other")
"""An item's own common and rare outcome, those of the other set, and anything else."""

CueOutcomes = dict[str, set[str]]
"""For each cue that has been taught, the outcomes that followed it."""


@dataclass(frozen=True)
class ItemType:
    """Test items that are analysed together.

    Attributes
    ----------
    first, second : the roles that its statistical tests set against each other. The rare share is the share of
        `second`. Both are empty in a design without pairs.
    kind : ``conflict``, ``common predictor``, ``rare predictor`` or ``other``
    """

    name: str
    first: tuple[str, ...] = ()
    second: tuple[str, ...] = ()
    kind: str = "other"

    @property
    def comparison(self) -> str:
        """The two sides in words, such as ``C vs R``."""
        return f"{'+'.join(self.first)} vs {'+'.join(self.second)}"


def taught_before(design: Design, phase_index: int) -> CueOutcomes:
    """Find the outcomes that followed each cue, in the last training phase to teach it before a given phase.

    A test that comes before all training is scored by the first training that follows it.
    """
    taught: CueOutcomes = {}
    for index, phase in enumerate(design.phases):
        if index >= phase_index and taught:
            break
        if not phase.is_test:
            taught |= _taught_in(design, phase)
    return taught


def _taught_in(design: Design, phase: Phase) -> CueOutcomes:
    taught: CueOutcomes = {}
    for item in phase.items:
        if item.outcome:
            for cue in design.parse(item.cues):
                taught.setdefault(cue, set()).add(item.outcome)
    return taught


def outcome_roles(design: Design, item: Item, taught: CueOutcomes) -> dict[str, str]:
    """Give each outcome its role as a response to a test item. Without pairs, an outcome is its own role.

    An item's own pairs are those of its first trained cue, unless it names its own common and rare outcomes. If it
    has no trained cue, all pairs are its own.
    """
    if not design.pairs:
        return {outcome: outcome for outcome in design.outcomes}
    pairs_by_cue = []
    for cue in design.parse(item.cues):
        pairs = [pair for pair in design.pairs if _outcomes_of(pair) & taught.get(cue, set())]
        if pairs:
            pairs_by_cue.append(pairs)

    own_pairs: Sequence[OutcomePair] = design.pairs
    if item.common and item.rare:
        own_pairs = [OutcomePair(common=item.common, rare=item.rare)]
    elif pairs_by_cue:
        own_pairs = pairs_by_cue[0]

    roles = dict.fromkeys(design.outcomes, "other")
    for pair in _other_pairs(design, pairs_by_cue, own_pairs):
        roles |= {pair.common: "Co", pair.rare: "Ro"}
    for pair in own_pairs:
        roles |= {pair.common: "C", pair.rare: "R"}
    return roles


def _outcomes_of(pair: OutcomePair) -> set[str]:
    return {pair.common, pair.rare}


def _other_pairs(
    design: Design, pairs_by_cue: list[list[OutcomePair]], own_pairs: Sequence[OutcomePair]
) -> Sequence[OutcomePair]:
    """Find the first pair of an item's cues that is not its own. If there is none, every pair can be the other."""
    own_outcomes = [_outcomes_of(pair) for pair in own_pairs]
    for pairs in pairs_by_cue:
        for pair in pairs:
            if _outcomes_of(pair) not in own_outcomes:
                return [pair]
    return design.pairs


def item_type(design: Design, item: Item, name: str, taught: CueOutcomes) -> ItemType:
    """Work out which roles a test item sets against each other, and what kind of item it is."""
    if not design.pairs:
        return ItemType(name)
    heights = design.parse(item.cues)
    roles = outcome_roles(design, item, taught)
    roles_by_cue = []
    for cue in heights:
        if cue in taught:
            roles_by_cue.append({roles[outcome] for outcome in taught[cue]})
    first, second = _opposed_roles(roles_by_cue)

    all_cues_trained = 0 < len(roles_by_cue) == len(heights)
    usual_heights = all(height is None for height in heights.values())
    if all_cues_trained and usual_heights:
        return ItemType(name, first, second, _kind(roles_by_cue))
    return ItemType(name, first, second)


def _opposed_roles(roles_by_cue: list[set[str]]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Within one set, C is set against R. Across two sets, what one's cues predict is set against the other's."""
    own = _predicted_roles(roles_by_cue, ("C", "R"))
    other = _predicted_roles(roles_by_cue, ("Co", "Ro"))
    if not own or not other:
        return ("C",), ("R",)
    if own == ("R",) and other != ("Ro",):  # the rare side comes second
        return other, own
    return own, other


def _predicted_roles(roles_by_cue: list[set[str]], set_roles: tuple[str, str]) -> tuple[str, ...]:
    """Find the roles of one set on which its cues agree: both if they disagree, and none if it has no cue."""
    in_set = [roles.intersection(set_roles) for roles in roles_by_cue if not roles.isdisjoint(set_roles)]
    if not in_set:
        return ()
    agreed = set.intersection(*in_set)
    return tuple(role for role in set_roles if role in agreed) or set_roles


def _kind(roles_by_cue: list[set[str]]) -> str:
    """A conflict is two cues, of which one predicts only a common outcome and the other only a rare one."""
    if all(roles == {"C"} for roles in roles_by_cue):
        return "common predictor"
    if all(roles == {"R"} for roles in roles_by_cue):
        return "rare predictor"
    predicts_common = any(roles in ({"C"}, {"Co"}) for roles in roles_by_cue)
    predicts_rare = any(roles in ({"R"}, {"Ro"}) for roles in roles_by_cue)
    if len(roles_by_cue) == 2 and predicts_common and predicts_rare:
        return "conflict"
    return "other"
