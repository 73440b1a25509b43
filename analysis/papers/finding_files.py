"""Reading findings. A finding is a file that names some designs, and says what people do in them.

docs/findings.md gives the keys of the file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from ...experiment import Design, InputError, load_designs, structure_of, unknown
from ...experiment.design.comparisons import Choices, ComparisonSide, Names, PlannedComparison
from ...experiment.design.phases import Label
from ...experiment.design.schema import any_has_bars, distinct
from ...experiment.design.selection import select, slots_of
from ...experiment.files import read_toml
from ...experiment.validation import FORMAT, Strict, validate
from ..published.printed_results import ALL

BUILT_IN = Path(__file__).with_name("findings")


class FindingFile(Strict):
    """What a finding's file states. In `attention`, a comparison's choice and against are cues, and not outcomes."""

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

    @property
    def all_comparisons(self) -> tuple[PlannedComparison, ...]:
        return self.comparisons + self.attention + self.absent

    @model_validator(mode="after")
    def _check_comparisons(self) -> Self:
        if not self.comparisons and not self.attention:
            raise ValueError("it needs comparisons or attention, to say what must come out")
        distinct("comparison", (comparison.name for comparison in self.all_comparisons))
        return self


@dataclass(frozen=True)
class MeasuredSide:
    """One side of a comparison, with the design that it is in. It measures either choices or attention."""

    design: Design
    side: ComparisonSide
    of_attention: bool

    def masks(self) -> tuple[np.ndarray, np.ndarray]:
        """Mark what counts for this side, and what counts against it.

        Each mask is slots x outcomes, or slots x cues for attention. A slot is one item of one phase.
        """
        if self.of_attention:
            return self._attention_masks()
        return select(structure_of(self.design), self.side)

    def slots(self) -> np.ndarray:
        """Mark the slots in which something counts for this side."""
        counts_for, _ = self.masks()
        return np.asarray(counts_for.any(axis=1))

    def _attention_masks(self) -> tuple[np.ndarray, np.ndarray]:
        structure = structure_of(self.design)
        slots = []
        for item in self.side.items:
            slots.extend(slots_of(structure, self.side, item))
        shown = np.zeros_like(structure.present)
        shown[slots] = structure.present[slots]

        attended = shown & self._cue_mask(self.side.choice)
        others = shown & ~attended
        if self.side.against:
            others = shown & self._cue_mask(self.side.against)

        shows_both = attended[slots].any(axis=1) & others[slots].any(axis=1)
        if (attended & others).any() or not shows_both.all():
            raise InputError("Each item must show a cue of choice, and a different one to set against it.")
        return attended, others

    def _cue_mask(self, names: Choices) -> np.ndarray:
        """Mark the named cues among the design's."""
        if isinstance(names, dict) or self.design.display.has_heights:
            raise InputError("Attention is compared in designs with words, with one list of cues for all the items.")
        cues = [cue.casefold() for cue in self.design.cues]
        for name in names:
            if name.casefold() not in cues:
                raise unknown("cue", name, self.design.cues)
        return np.isin(cues, [name.casefold() for name in names])


@dataclass(frozen=True)
class FindingComparison:
    """One comparison of a finding. Its effect is the first side's share, less the second side's or less chance.

    Attributes
    ----------
    sides : one or two
    chance : what a single side is set against; None for the share that guessing would give
    expected : whether people show the effect
    """

    name: str
    sides: tuple[MeasuredSide, ...]
    chance: float | None
    expected: bool


@dataclass(frozen=True)
class Finding:
    """What a finding's file states, with its designs loaded and its comparisons checked against them."""

    stated: FindingFile
    designs: tuple[Design, ...]
    comparisons: tuple[FindingComparison, ...]

    @property
    def id(self) -> str:
        return self.stated.id

    @property
    def has_bars(self) -> bool:
        return any_has_bars(self.designs)


def load_findings(names: Sequence[str | Path] = ()) -> list[Finding]:
    """Load findings by their ids, or by the paths of their files.

    ``all``, the default, stands for the built-in findings, in the order of their files.
    """
    findings: list[Finding] = []
    for name in names or [ALL]:
        findings += _findings_named(str(name))
    try:
        distinct("finding", (finding.id for finding in findings))
    except ValueError as error:
        raise InputError(f"The {error}. Give each once, and give each file its own id.") from None
    return findings


def _findings_named(name: str) -> list[Finding]:
    lower_case = name.lower()
    if lower_case.endswith(".toml"):
        return [_read_finding(Path(name))]
    built_in = _built_in_findings()
    if lower_case == ALL:
        return list(built_in.values())
    if lower_case not in built_in:
        raise unknown("finding", name, [*built_in, "or the path of a .toml file"])
    return [built_in[lower_case]]


@cache
def _built_in_findings() -> dict[str, Finding]:
    findings = [_read_finding(path) for path in sorted(BUILT_IN.glob("*.toml"))]
    return {finding.id: finding for finding in findings}


def _read_finding(path: Path) -> Finding:
    stated = validate(FindingFile, {"id": path.stem} | read_toml(path), path)
    designs = tuple(load_designs(stated.designs, path.parent))
    for design in designs:
        if design.has_criterion:
            raise InputError(f"{path}: {design.name} trains to a criterion. A finding needs a fixed number of blocks.")

    comparisons = []
    for comparison in stated.all_comparisons:
        try:
            sides = _measured_sides(comparison, designs, of_attention=comparison in stated.attention)
        except InputError as error:
            raise InputError(f"{path}, comparison {comparison.name}: {error}") from None
        expected = comparison not in stated.absent
        comparisons.append(FindingComparison(comparison.name, sides, comparison.chance, expected))
    return Finding(stated, designs, tuple(comparisons))


def _measured_sides(
    comparison: PlannedComparison, designs: Sequence[Design], of_attention: bool
) -> tuple[MeasuredSide, ...]:
    if comparison.measure or comparison.versus_difference or not comparison.choice:
        raise InputError("A finding compares shares, so it needs a choice, and takes no measure or versus_difference.")
    sides = tuple(MeasuredSide(_design_of(side, designs), side, of_attention) for side in comparison.sides)
    for side in sides:
        if structure_of(side.design).is_rated[side.slots()].any():
            raise InputError("A finding compares shares of choices, and these items are rated.")
        if not _has_trials(side):
            raise InputError("No trial counts for it. Check its phase and blocks.")
    return sides


def _design_of(side: ComparisonSide, designs: Sequence[Design]) -> Design:
    """Find the design that a side names as its condition. If there is only one design, it need not be named."""
    if not side.condition and len(designs) == 1:
        return designs[0]
    for design in designs:
        if design.name.casefold() == side.condition.casefold():
            return design
    names = ", ".join(design.name for design in designs)
    raise InputError(f"Its condition must name one of the designs: {names}.")


def _has_trials(measured: MeasuredSide) -> bool:
    """Say whether any trial counts for a side. A phase that is only watched has attention, but no choices."""
    first_block, last_block = measured.side.blocks or (1, 1)
    for index in structure_of(measured.design).phase[measured.slots()]:
        phase = measured.design.phases[index]
        has_such_blocks = max(first_block, 1) <= min(last_block, phase.blocks)
        if has_such_blocks and (measured.of_attention or not phase.watch):
            return True
    return False
