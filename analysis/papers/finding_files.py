"""A published finding as data: designs, and what must come out in them. docs/findings.md gives the keys."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from ...experiment import Design, InputError, load_designs, structure_of, unknown
from ...experiment.design.comparisons import Names, PlannedComparison, Side
from ...experiment.design.phases import Label
from ...experiment.design.schema import distinct
from ...experiment.design.selection import select, slots_of
from ...experiment.files import FORMAT, Strict, read_toml, validate
from ..published.printed_results import ALL

BUILT_IN = Path(__file__).with_name("findings")


class FindingFile(Strict):
    """A finding's file. In `attention`, a comparison's choice and against are cues."""

    format: int = FORMAT
    id: Label
    claim: str = ""
    source: str = ""
    observed: str = ""
    note: str = ""
    disputed: bool = False
    second_hand: bool = False
    designs: Annotated[Names, Field(min_length=1)]
    comparisons: tuple[PlannedComparison, ...] = ()
    absent: tuple[PlannedComparison, ...] = ()
    attention: tuple[PlannedComparison, ...] = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.comparisons + self.attention:
            raise ValueError("it needs comparisons or attention, to say what must come out")
        distinct("comparison", (each.name for each in self.comparisons + self.absent + self.attention))
        return self


@dataclass(frozen=True)
class MeasuredSide:
    """One side of a comparison, in its design."""

    design: Design
    side: Side
    of_attention: bool

    def masks(self) -> tuple[np.ndarray, np.ndarray]:
        """What counts for it and against it, as slots x outcomes; or for attention, slots x cues."""
        structure, side = structure_of(self.design), self.side
        if not self.of_attention:
            return select(structure, side)
        slots = [slot for item in side.items for slot in slots_of(structure, side, item)]
        shown = structure.present & np.isin(np.arange(len(structure.present)), slots)[:, None]
        attended = shown & self._cues(side.choice)
        others = shown & (self._cues(side.against) if side.against else ~attended)
        if (attended & others).any() or not all(attended[each].any() and others[each].any() for each in slots):
            raise InputError("Each item must show a cue of choice, and a different one to set against it.")
        return attended, others

    def _cues(self, names: tuple[str, ...] | dict[str, tuple[str, ...]]) -> np.ndarray:
        if isinstance(names, dict) or self.design.display.has_heights:
            raise InputError("Attention is compared in designs with words, with one list of cues for all the items.")
        cues = [cue.casefold() for cue in self.design.cues]
        for name in (each for each in names if each.casefold() not in cues):
            raise unknown("cue", name, self.design.cues)
        return np.isin(cues, [name.casefold() for name in names])


@dataclass(frozen=True)
class FindingComparison:
    """One comparison of a finding. `expected` says whether people show it; `chance` is None for guessing's."""

    name: str
    scores: tuple[MeasuredSide, ...]
    chance: float | None
    expected: bool


@dataclass(frozen=True)
class Finding:
    stated: FindingFile
    designs: tuple[Design, ...]
    checks: tuple[FindingComparison, ...]

    @property
    def id(self) -> str:
        return self.stated.id


def load_findings(names: Sequence[str | Path] = ()) -> list[Finding]:
    """By id, or by the path of a file. ``all``, the default, is the built-in ones in the order of their files."""
    known = _built_in()
    found: list[Finding] = []
    for name in map(str, names or [ALL]):
        if name.lower().endswith(".toml"):
            found.append(_read(Path(name)))
        elif name.lower() in (ALL, *known):
            found += [each for each in known.values() if name.lower() in (ALL, each.id)]
        else:
            raise unknown("finding", name, [*known, "or the path of a .toml file"])
    try:
        distinct("finding", (each.id for each in found))
    except ValueError as error:
        raise InputError(f"The {error}. Give each once, and give each file its own id.") from None
    return found


@cache
def _built_in() -> dict[str, Finding]:
    return {each.id: each for each in map(_read, sorted(BUILT_IN.glob("*.toml")))}


def _read(path: Path) -> Finding:
    stated = validate(FindingFile, {"id": path.stem} | read_toml(path), path)
    designs = tuple(load_designs(stated.designs, path.parent))
    for design in (each for each in designs if each.has_criterion):
        raise InputError(f"{path}: {design.name} trains to a criterion. A finding needs a fixed number of blocks.")
    return Finding(stated, designs, tuple(_checks(stated, designs, path)))


def _checks(stated: FindingFile, designs: tuple[Design, ...], path: Path) -> Iterator[FindingComparison]:
    for comparison in stated.comparisons + stated.attention + stated.absent:
        try:
            sides = [side for side in (comparison.first, comparison.second) if side]
            scores = tuple(MeasuredSide(_design(side, designs), side, comparison in stated.attention) for side in sides)
            for score in scores:
                _check_trials(score)
        except InputError as error:
            raise InputError(f"{path}, comparison {comparison.name}: {error}") from None
        yield FindingComparison(comparison.name, scores, comparison.chance, comparison not in stated.absent)


def _design(side: Side, designs: tuple[Design, ...]) -> Design:
    for design in designs:
        if side.condition.casefold() == design.name.casefold() or (not side.condition and len(designs) == 1):
            return design
    raise InputError(f"Its condition must name one of the designs: {', '.join(each.name for each in designs)}.")


def _check_trials(score: MeasuredSide) -> None:
    phases = [score.design.phases[index] for index in structure_of(score.design).phase[score.masks()[0].any(axis=1)]]
    first, last = score.side.blocks or (1, 1)
    if not any(max(first, 1) <= min(last, phase.blocks) for phase in phases if score.of_attention or not phase.watch):
        raise InputError("No trial counts for it. Check its phase and blocks.")
