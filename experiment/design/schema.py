"""A design: its cues, outcomes, phases and comparisons, as its TOML file states them."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from ..validation import FORMAT, Strict, any_case, validate
from .anovas import PlannedAnova
from .comparisons import PlannedComparison
from .display import Bars, Words
from .phases import TRIAL_FACTORS, Item, Label, Phase
from .toml_writer import design_toml

MAX_TRIALS = 5000
NO_CUE = "none"
"""How tables spell an item with no cue."""


class OutcomePair(Strict):
    """A common and a rare outcome, or the words for those two roles."""

    common: Label
    rare: Label


BASE_RATE_ROLES = OutcomePair(common="common", rare="rare")


class Design(Strict):
    """How to make an experiment's trials, and what to compare. docs/designs.md gives the meaning of each key.

    Records store a design by these fields, so a field cannot be renamed without a new format.
    """

    # A design of any earlier format is also valid in this one, so it is simply given the present number.
    format: Annotated[int, AfterValidator(lambda _: FORMAT)] = FORMAT
    name: Label
    title: str = ""
    procedure: str = ""
    cues: tuple[Label, ...] = Field(min_length=1, max_length=40)
    outcomes: tuple[Label, ...] = Field(min_length=2, max_length=20)
    pairs: tuple[OutcomePair, ...] = ()
    roles: OutcomePair = BASE_RATE_ROLES
    pool_tests: bool = False
    display: Annotated[Bars | Words, Field(discriminator="kind"), any_case("kind")]
    phases: tuple[Phase, ...] = Field(min_length=1, max_length=100)
    comparisons: tuple[PlannedComparison, ...] = Field(default=(), max_length=100)
    anovas: tuple[PlannedAnova, ...] = Field(default=(), max_length=100)

    def __hash__(self) -> int:
        return hash((self.name, self.length))

    @property
    def has_criterion(self) -> bool:
        """Whether a participant's responses can end some phase early."""
        return any(phase.until for phase in self.phases)

    @property
    def has_ratings(self) -> bool:
        """Whether some phase asks for ratings."""
        return any(phase.rate for phase in self.phases)

    @property
    def rates_several_outcomes(self) -> bool:
        """Whether some phase asks for a rating of each outcome, so that one showing takes several rows."""
        return any(self.rows_per_showing(phase) > 1 for phase in self.phases)

    @property
    def has_choice_test(self) -> bool:
        """Whether some test asks for choices."""
        return any(phase.is_test and not phase.rate for phase in self.phases)

    @property
    def length(self) -> int:
        """The number of trials in one session, counting each rating. With a criterion, it is the most there can be."""
        return sum(phase.blocks * self.rows_in_block(phase) for phase in self.phases)

    @property
    def factors(self) -> tuple[str, ...]:
        """The names of the factors that its items have."""
        return tuple(dict.fromkeys(name for item in self.all_items for name in item.factors))

    @property
    def all_items(self) -> list[Item]:
        """The items of every phase, in order."""
        return [item for phase in self.phases for item in phase.items]

    @property
    def tallest_mm(self) -> float:
        """The greatest height that a bar can have, counting heights that items give. It is 0 for words."""
        tallest = self.display.tallest_mm
        for item in self.all_items:
            for height in self.parse(item.cues).values():
                if height is not None:
                    tallest = max(tallest, height)
        return tallest

    def offered(self, phase: Phase) -> tuple[str, ...]:
        """List the outcomes that can be chosen in a phase, in the design's order."""
        on_offer = phase.outcomes or self.outcomes
        return tuple(name for name in self.outcomes if name in on_offer)

    def rated(self, phase: Phase) -> tuple[str, ...]:
        """List the outcomes that are rated each time that a phase shows an item. Without `rate`, there are none."""
        if phase.rate is None:
            return ()
        if phase.rate.outcome:
            return (phase.rate.outcome,)
        return self.offered(phase)

    def rows_per_showing(self, phase: Phase) -> int:
        """Count the rows of the trial table that one showing of an item takes. Each rating has its own."""
        return max(len(self.rated(phase)), 1)

    def rows_in_block(self, phase: Phase) -> int:
        """Count the rows of the trial table that one block of a phase takes."""
        return phase.block_size * self.rows_per_showing(phase)

    def parse(self, item: str) -> dict[str, float | None]:
        """Read an item's cues, in the order written. Each maps to the height that the item gives it, or to None.

        For example, ``PR1+PC1@55`` gives ``{"PR1": None, "PC1": 55.0}``. Letter case does not matter.
        """
        cue_named = {cue.casefold(): cue for cue in self.cues}
        whole = item.strip().casefold()
        if whole in ("", NO_CUE) and whole not in cue_named:
            return {}
        heights: dict[str, float | None] = {}
        for part in item.split("+"):
            name, at_sign, height = part.partition("@")
            cue = cue_named.get(name.strip().casefold())
            if cue is None or cue in heights:
                raise ValueError(f"item {item!r} must join different cues from {', '.join(self.cues)} with +")
            heights[cue] = self.display.read_height(height.strip()) if at_sign else None
            if at_sign and heights[cue] is None:
                raise ValueError(f"item {item!r}: @ needs bars, and a height in mm with at most one decimal")
        return heights

    def spell(self, item: str) -> str:
        """Give an item its standard spelling, in which its cues come in the design's order."""
        heights = self.parse(item)
        parts = []
        for cue in self.cues:
            if cue in heights:
                parts.append(cue if heights[cue] is None else f"{cue}@{heights[cue]:g}")
        return "+".join(parts) or NO_CUE

    def same_experiment(self, other: "Design") -> bool:
        """Say whether both designs make the same trials, whatever their names and their planned analyses."""
        return self._what_makes_trials() == other._what_makes_trials()

    def _what_makes_trials(self) -> tuple:
        phases = []
        for phase in self.phases:
            keys = phase.model_dump(exclude={"items", "outcomes", "test", "rate"})
            if phase.rate:
                keys["rate"] = (set(self.rated(phase)), phase.rate.scale, phase.rate.has_points)
            items = set()
            for item in phase.items:
                cues = frozenset(self.parse(item.cues).items())
                items.add((cues, item.outcome or "", item.count))
            phases.append((keys, phase.is_test, set(self.offered(phase)), items))
        return set(self.cues), self.display, phases

    def with_blocks(self, blocks: int) -> "Design":
        """Make the same design with another number of blocks in its first training phase."""
        phases = [phase.model_dump() for phase in self.phases]
        index = next(index for index, phase in enumerate(self.phases) if not phase.is_test)
        training = phases[index]
        training["blocks"] = blocks
        if training["until"] and training["until"]["blocks"] > blocks:  # the criterion could never be met
            training["until"] = None
        return self.changed(phases=phases)

    def changed(self, **keys: Any) -> "Design":
        """Make a checked copy, with these keys of the design file replaced."""
        return validate(Design, self.model_dump() | keys, f"Design {self.name}")

    def to_toml(self) -> str:
        """Return the text of a design file that reads back as this design. Keys at their defaults are left out."""
        return design_toml({"format": self.format} | self.model_dump(mode="json", exclude_defaults=True))

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Let a notebook show the design as its file."""
        printer.text(self.to_toml())

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_names()
        self._check_factors()
        if self.length > MAX_TRIALS:
            raise ValueError(f"{self.length} trials is past the limit of {MAX_TRIALS} a session")
        self._check_outcomes_exist()
        self._check_items()
        self._check_outcomes_are_trained()
        return self

    def _paired_outcomes(self) -> list[str]:
        return [outcome for pair in self.pairs for outcome in (pair.common, pair.rare)]

    def _outcomes_listed_in_phases(self) -> list[str]:
        return [outcome for phase in self.phases for outcome in phase.outcomes or ()]

    def _check_names(self) -> None:
        if any("+" in cue or "@" in cue for cue in self.cues):
            raise ValueError("a cue's name may not hold + or @")
        distinct("cue", self.cues)
        distinct("outcome", self.outcomes)
        distinct("phase", (phase.name for phase in self.phases))
        distinct("paired outcome", self._paired_outcomes())
        distinct("role", (self.roles.common, self.roles.rare))
        distinct("comparison", (comparison.name for comparison in self.comparisons))
        distinct("ANOVA", (anova.name for anova in self.anovas))

    def _check_factors(self) -> None:
        """Refuse names that a table of results could not tell apart, and what is probably a slip of letter case."""
        _check_one_spelling("factor", self.factors)
        for factor in self.factors:
            if factor.casefold() in (*TRIAL_FACTORS, "group", "design"):
                raise ValueError(f"{factor} already has a meaning in an analysis, so give that factor another name")
            if ":" in factor:
                raise ValueError(f"the factor {factor} may not hold a colon, which joins the factors of an interaction")
            levels = [item.factors[factor] for item in self.all_items if factor in item.factors]
            _check_one_spelling(f"level of {factor}", levels)

    def _check_outcomes_exist(self) -> None:
        names: list[str | None] = [*self._paired_outcomes(), *self._outcomes_listed_in_phases()]
        names += [phase.rate.outcome for phase in self.phases if phase.rate]
        for item in self.all_items:
            names += [item.outcome, item.common, item.rare]
        for name in names:
            if name and name not in self.outcomes:
                raise ValueError(f"{name!r} is not one of the outcomes {', '.join(self.outcomes)}")

    def _check_items(self) -> None:
        items = self.all_items
        if not self.pairs and any(item.common for item in items):
            raise ValueError("an item can name its common and rare outcomes only in a design with pairs")
        has_cue_named_none = any(cue.casefold() == NO_CUE for cue in self.cues)
        if has_cue_named_none and any(not item.cues.strip() for item in items):
            raise ValueError(f"{NO_CUE!r} stands for a trial with no cue, so give that cue another name")
        for phase in self.phases:
            distinct(f"{phase.name} item", (self._with_outcome(item) for item in phase.items))

    def _with_outcome(self, item: Item) -> str:
        cues = self.spell(item.cues)
        return f"{cues} → {item.outcome}" if item.outcome else cues

    def _check_outcomes_are_trained(self) -> None:
        trained = set()
        for phase in self.phases:
            if not phase.is_test:
                trained.update(item.outcome for item in phase.items if item.outcome)
        if not trained:
            raise ValueError("there must be a training phase, whose items have outcomes")
        listed = self._outcomes_listed_in_phases()
        for outcome in self.outcomes:
            if outcome not in trained and outcome not in listed:
                raise ValueError(f"outcome {outcome} is never trained. If you mean that, list it in a phase")


def any_has_bars(designs: Iterable[Design]) -> bool:
    """Say whether any of the designs shows its cues as bars."""
    return any(design.display.has_heights for design in designs)


def _check_one_spelling(kind: str, names: Iterable[str]) -> None:
    spellings: dict[str, str] = {}
    for name in names:
        first = spellings.setdefault(name.casefold(), name)
        if name != first:
            raise ValueError(f"a {kind} is spelt both {first} and {name}. Use one spelling")


def distinct(kind: str, names: Iterable[str]) -> None:
    """Raise a `ValueError` if a name comes twice, in any letter case. `kind` says what they are the names of."""
    seen: set[str] = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f"{kind} {name} is listed twice")
        seen.add(name.casefold())
