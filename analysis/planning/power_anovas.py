"""The power of each effect of a design's analyses of variance. A job's simulated studies are tested as one stack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np

from ...experiment import Design, Sample, structure_of
from ...experiment.design.anova_selection import BETWEEN_FACTORS, anova_slots
from ...experiment.design.anovas import PlannedAnova
from ...experiment.design.phases import BLOCK
from ..behaviour.scored_anovas import ScoredAnova, effect_label, run_anovas
from ..mixed_anova import mixed_anova
from ..statistics import ALPHA

ANOVA = "anova"
"""The family of an ANOVA's effects in the tables of `power`."""
GES = "ges"
"""Their measure there, which is generalised eta squared."""


class EffectCounts(TypedDict):
    """What some simulated studies came to on one effect of an ANOVA, as JSON data.

    Attributes
    ----------
    significant : at each size, how many studies had a corrected p below .05
    ges, noncentrality : the effect's size among all the job's participants together. The noncentrality of its F
        grows in step with their number, so the jobs' can be added up.
    """

    design: str
    item: str
    significant: list[int]
    studies: int
    ges: float
    noncentrality: float


@dataclass(frozen=True)
class AnovaScores:
    """The scores of simulated participants in one ANOVA. Every design has as many participants.

    Attributes
    ----------
    conditions : the designs that take part
    scores : designs x participants x the levels of each factor within participants
    groups : designs x the factors between participants, as indices of their levels
    """

    anova: PlannedAnova
    name: str
    conditions: list[str]
    scores: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, scored: ScoredAnova) -> "AnovaScores":
        conditions = list(dict.fromkeys(scored.conditions.tolist()))
        people = len(scored.scores) // len(conditions)
        scores = scored.scores.reshape(len(conditions), people, *scored.scores.shape[1:])
        return cls(scored.anova, scored.design, conditions, scores, scored.groups[::people])

    def joined(self, others: Sequence["AnovaScores"]) -> "AnovaScores":
        """Add the participants of some `others` after these."""
        return replace(self, scores=np.concatenate([part.scores for part in (self, *others)], axis=1))


def score_anovas(samples: Sequence[Sample]) -> list[AnovaScores]:
    """Score simulated participants for each ANOVA that can be planned for."""
    designs = [sample.design for sample in samples]
    scored_anovas = run_anovas(samples)
    return [AnovaScores.of(scored) for scored in scored_anovas if len(scored.scores) and not obstacle(scored, designs)]


def obstacle(scored: ScoredAnova, designs: Sequence[Design]) -> str:
    """Say why simulated people cannot stand in for real ones in an ANOVA. The text is empty if they can."""
    anova = scored.anova
    for factor in anova.between:
        if factor.casefold() not in BETWEEN_FACTORS:
            return f"Simulated people answer no questions, so they have no {factor}."
    if BLOCK not in (factor.casefold() for factor in anova.within):
        return ""
    for design in designs:
        if anova in design.anovas and _has_blocks_that_some_skip(design, anova):
            return "Its phase ends at a criterion, so some of its blocks may be empty. Limit its blocks."
    return ""


def _has_blocks_that_some_skip(design: Design, anova: PlannedAnova) -> bool:
    structure = structure_of(design)
    for index in np.unique(structure.phase[anova_slots(structure, anova)]):
        phase = design.phases[index]
        last_block = anova.blocks[1] if anova.blocks else phase.blocks
        if phase.until and min(last_block, phase.blocks) > phase.until.blocks:
            return True
    return False


def count_effects(
    anova: AnovaScores, kept: dict[str, np.ndarray], studies: int, sizes: Sequence[int]
) -> list[EffectCounts]:
    """Test each study at each size. `kept` says, for each design, whether each participant passes the rule."""
    largest = sizes[-1]
    within = anova.anova.within
    between = anova.anova.between
    scores = _by_study(anova.scores, studies)
    is_kept = _by_study(np.array([kept[condition] for condition in anova.conditions]), studies)
    groups = anova.groups.repeat(largest, axis=0)
    place_in_design = np.tile(np.arange(largest), len(anova.conditions))
    significant = []
    for size in sizes:
        tests = mixed_anova(scores, groups, within, between, included=is_kept & (place_in_design < size))
        significant.append((tests.p_corrected < ALPHA).sum(axis=0))

    everyone = scores.reshape(-1, *scores.shape[2:])
    pooled = mixed_anova(everyone, np.tile(groups, (studies, 1)), within, between, included=is_kept.ravel())
    noncentrality = pooled.epsilon * pooled.df1 * (pooled.f - 1)
    return [
        EffectCounts(
            design=anova.name,
            item=f"{anova.anova.name}: {effect_label(effect)}",
            significant=[int(counts[index]) for counts in significant],
            studies=studies,
            ges=float(pooled.ges[index]),
            noncentrality=float(noncentrality[index]),
        )
        for index, effect in enumerate(pooled.effects)
    ]


def _by_study(values: np.ndarray, studies: int) -> np.ndarray:
    """Turn designs x participants into studies x each study's participants, design by design. Later axes stay."""
    designs, _, *levels = values.shape
    split = values.reshape(designs, studies, -1, *levels)
    return split.swapaxes(0, 1).reshape(studies, -1, *levels)
