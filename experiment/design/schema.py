"""A design: its cues, outcomes, phases and comparisons, as its TOML file states them."""

import math
import re
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from ..files import FORMAT, Strict, any_case, validate
from .comparisons import PlannedComparison
from .display import Bars, Words
from .phases import TEST, Label, Phase

MAX_TRIALS = 5000
NO_CUE = "none"
"""How tables spell an item with no cue."""


class Pair(Strict):
    """A common and a rare outcome, or the words for those two roles."""

    common: Label
    rare: Label


BASE_RATE_ROLES = Pair(common="common", rare="rare")


class Design(Strict):
    """How to make an experiment's trials, and what to compare. docs/designs.md gives the meaning of each key."""

    format: Annotated[int, AfterValidator(lambda _: FORMAT)] = FORMAT  # every earlier format is a part of this one
    name: Label
    title: str = ""
    procedure: str = ""
    cues: tuple[Label, ...] = Field(min_length=1, max_length=40)
    outcomes: tuple[Label, ...] = Field(min_length=2, max_length=20)
    pairs: tuple[Pair, ...] = ()
    roles: Pair = BASE_RATE_ROLES
    pool_tests: bool = False
    display: Annotated[Bars | Words, Field(discriminator="kind"), any_case("kind")]
    phases: tuple[Phase, ...] = Field(min_length=2, max_length=100)
    comparisons: tuple[PlannedComparison, ...] = Field(default=(), max_length=100)

    def __hash__(self) -> int:
        return hash((self.name, self.length))

    @property
    def has_criterion(self) -> bool:
        """Whether a person's responses can end some phase early."""
        return any(phase.until for phase in self.phases)

    @property
    def length(self) -> int:
        """Trials in one session. With a criterion, the most that there can be."""
        return sum(phase.blocks * phase.block_size for phase in self.phases)

    @property
    def tallest_mm(self) -> float:
        """The highest that a bar can reach; 0 for words."""
        own = (self.parse(item.cues).values() for phase in self.phases for item in phase.items)
        return max([self.display.tallest_mm, *(height or -math.inf for heights in own for height in heights)])

    def offered(self, phase: Phase) -> tuple[str, ...]:
        """The outcomes that can be chosen in a phase, in the design's order."""
        return tuple(name for name in self.outcomes if name in (phase.outcomes or self.outcomes))

    def parse(self, item: str) -> dict[str, float | None]:
        """The cues of an item such as ``PR1+PC1@55``, as written, each with its own height if it has one."""
        names = {cue.casefold(): cue for cue in self.cues}
        found: dict[str, float | None] = {}
        if item.strip().casefold() in {"", NO_CUE} - set(names):
            return found
        for part in item.split("+"):
            name, at, height = (piece.strip() for piece in part.partition("@"))
            cue = names.get(name.casefold())
            if cue is None or cue in found:
                raise ValueError(f"item {item!r} must join different cues from {', '.join(self.cues)} with +")
            if at and not (self.display.has_heights and re.fullmatch(r"\d{1,4}(\.\d)?", height)):
                raise ValueError(f"item {item!r}: @ needs bars, and a height in mm with at most one decimal")
            found[cue] = float(height) if at else None
        return found

    def spell(self, item: str) -> str:
        """The standard spelling of an item: its cues in the design's order."""
        found = self.parse(item)
        parts = (cue if found[cue] is None else f"{cue}@{found[cue]:g}" for cue in self.cues if cue in found)
        return "+".join(parts) or NO_CUE

    def same_experiment(self, other: "Design") -> bool:
        """Whether both make the same trials, whatever their names, labels and comparisons."""
        return self._experiment() == other._experiment()

    def _experiment(self) -> tuple:
        phases = [
            (
                phase.model_dump(exclude={"items", "outcomes", "test"}),
                phase.is_test,
                set(self.offered(phase)),
                {(frozenset(self.parse(item.cues).items()), item.outcome or "", item.count) for item in phase.items},
            )
            for phase in self.phases
        ]
        return set(self.cues), self.display, phases

    def with_blocks(self, blocks: int) -> "Design":
        """The same design with another number of blocks in its first training phase."""
        phases = list(self.model_dump()["phases"])
        first = phases[[phase.is_test for phase in self.phases].index(False)]
        first["blocks"] = blocks
        if first["until"] and first["until"]["blocks"] > blocks:  # it could never end early
            first["until"] = None
        return self.changed(phases=phases)

    def changed(self, **keys: Any) -> "Design":
        """A checked copy, with these keys of the design file replaced."""
        return validate(Design, self.model_dump() | keys, f"Design {self.name}")

    def to_toml(self) -> str:
        """Return the text of a design file that reads back as this design. Keys at their defaults are left out."""
        from .design_file import design_toml  # here, so that only the commands that write a design import tomlkit

        return design_toml({"format": self.format} | self.model_dump(mode="json", exclude_defaults=True))

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """A notebook shows its file."""
        printer.text(self.to_toml())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(set(cue) & set("+@") for cue in self.cues):
            raise ValueError("a cue's name may not hold + or @")
        paired = [outcome for pair in self.pairs for outcome in (pair.common, pair.rare)]
        distinct("cue", self.cues)
        distinct("outcome", self.outcomes)
        distinct("phase", (phase.name for phase in self.phases))
        distinct("paired outcome", paired)
        distinct("role", (self.roles.common, self.roles.rare))
        distinct("comparison", (each.name for each in self.comparisons))
        if not any(phase.is_test for phase in self.phases):
            raise ValueError(f"there must be a test: a phase named {TEST!r}, or one whose items have no outcome")
        if self.length > MAX_TRIALS:
            raise ValueError(f"{self.length} trials is past the limit of {MAX_TRIALS} a session")
        items = [item for phase in self.phases for item in phase.items]
        listed = [name for phase in self.phases for name in phase.outcomes or ()]
        for name in [*paired, *listed, *(name for item in items for name in (item.outcome, item.common, item.rare))]:
            if name and name not in self.outcomes:
                raise ValueError(f"{name!r} is not one of the outcomes {', '.join(self.outcomes)}")
        if not self.pairs and any(item.common for item in items):
            raise ValueError("an item can name its common and rare outcomes only in a design with pairs")
        if NO_CUE in map(str.casefold, self.cues) and not all(item.cues.strip() for item in items):
            raise ValueError(f"{NO_CUE!r} stands for a trial with no cue, so give that cue another name")
        for phase in self.phases:
            spelt = (self.spell(item.cues) + (f" → {item.outcome}" if item.outcome else "") for item in phase.items)
            distinct(f"{phase.name} item", spelt)
        trained = {item.outcome for phase in self.phases if not phase.is_test for item in phase.items}
        if not any(trained):
            raise ValueError("there must be a training phase, whose items have outcomes")
        if untrained := [outcome for outcome in self.outcomes if outcome not in (*trained, *listed)]:
            raise ValueError(f"outcome {untrained[0]} is never trained. If you mean that, list it in a phase")
        return self


def distinct(kind: str, names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f"{kind} {name} is listed twice")
        seen.add(name.casefold())
