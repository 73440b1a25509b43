"""The analyses of variance that a design states: who takes part in each, their scores in its cells, and its tests."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from ...experiment import InputError, Sample
from ...experiment.design.anova_selection import BETWEEN_FACTORS, anova_side, anova_slots
from ...experiment.design.anovas import PlannedAnova
from ...experiment.design.phases import BLOCK, RATED
from ..mixed_anova import AnovaTable, mixed_anova
from ..report.apa import listed
from ..report.data_summary import titles
from .measures import CHOICE_SHARE, Measure, TrialCells, measure_on, score, trials_of
from .planned import PLANNED

FIGURES = ("f", "df1", "df2", "p", "epsilon", "p_corrected", "ges")
ANOVA_COLUMNS = ("anova", "design", "family", "measure", "effect", *FIGURES, "participants", "left_out", "note")

Factors = Mapping[str, Sequence[str]]
"""Each factor's levels, by the factor's name."""


def _no_people() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class ScoredAnova:
    """An analysis of variance, with the scores that it is run on.

    If it cannot be run on these data, `note` says why.

    Attributes
    ----------
    design : the design whose people it analyses, or several joined by "and"
    scores : participants x the levels of each factor `within`, with NaN for an empty cell. The participants are in
        the order of the samples. Someone who has no level of a factor `between` has NaN in every cell.
    groups : participants x the factors `between`, as indices of their levels
    conditions : the name of each participant's condition
    without_group : how many participants have no level of some factor `between`
    """

    anova: PlannedAnova
    design: str
    family: str = PLANNED
    note: str = ""
    measure: Measure = CHOICE_SHARE
    within: Factors = field(default_factory=dict)
    between: Factors = field(default_factory=dict)
    scores: np.ndarray = field(default_factory=_no_people)
    groups: np.ndarray = field(default_factory=_no_people)
    conditions: np.ndarray = field(default_factory=_no_people)
    without_group: int = 0

    @property
    def factors(self) -> Factors:
        return {**self.between, **self.within}

    def varying(self, factors: Iterable[str]) -> list[str]:
        """Keep those of some factors that have several levels in these data."""
        return [factor for factor in factors if len(self.factors[factor]) > 1]

    @cached_property
    def analysed(self) -> np.ndarray:
        """Whether each participant has a score in every cell."""
        return np.isfinite(self.scores.sum(axis=tuple(range(1, self.scores.ndim))))

    @cached_property
    def tests(self) -> AnovaTable:
        return mixed_anova(self.scores, self.groups, list(self.within), list(self.between))

    @cached_property
    def table(self) -> pd.DataFrame:
        """Its rows of anova.csv, with the `ANOVA_COLUMNS`. If it cannot be run, there is one row, with the note."""
        columns = {
            "anova": self.anova.name,
            "design": self.design,
            "family": self.family,
            "measure": self.anova.measure_name,
            "participants": self.analysed.sum(),
            "left_out": (~self.analysed).sum(),
        }
        if self.note:
            columns |= {"effect": [""], "note": self.note}
        else:
            columns |= {name: getattr(self.tests, name) for name in FIGURES}
            columns["effect"] = self.tests.effects
            columns["note"] = np.where(np.isnan(self.tests.f), "The scores do not vary, so there is no test.", "")
        return pd.DataFrame(columns).reindex(columns=list(ANOVA_COLUMNS))


def run_anovas(
    samples: Sequence[Sample], answers: pd.DataFrame | None = None, keep_missing: bool = False, family: str = PLANNED
) -> list[ScoredAnova]:
    """Score the participants for every design's analyses of variance.

    `answers` has a row for each participant and a column for each question. Its cells become the names of levels in a
    report, so it must hold only set answers, and no typed text.
    """
    if answers is None:
        answers = pd.DataFrame()
    found = {}
    for design in {sample.design.name: sample.design for sample in samples}.values():
        for anova in design.anovas:
            taking_part = _taking_part(anova, design.name, samples)
            designs = listed(dict.fromkeys(sample.design.name for sample in taking_part))
            key = (_outline(anova), designs)  # several designs may state the analysis of them all, and it counts once
            if key in found:
                continue
            unscored = ScoredAnova(anova, designs, family)
            try:
                found[key] = _scored(unscored, taking_part, answers, keep_missing)
            except InputError as error:
                found[key] = replace(unscored, note=str(error))
    return list(found.values())


def anova_tests(anovas: Sequence[ScoredAnova]) -> pd.DataFrame:
    """Make the table of every effect of every analysis, with the `ANOVA_COLUMNS`."""
    if not anovas:
        return pd.DataFrame(columns=list(ANOVA_COLUMNS))
    return pd.concat([scored.table for scored in anovas], ignore_index=True)


def effect_label(effect: str) -> str:
    """Write an effect as a paper does.

    Examples
    --------
    >>> effect_label("group:block")
    'group × block'
    """
    return effect.replace(":", " × ")


def _outline(anova: PlannedAnova) -> tuple:
    """Give what two designs must agree on to state the same analysis. Each may name its own items and phases."""
    return anova.name, anova.measure_name, anova.within, anova.between


def _as_stated_by(sample: Sample, anova: PlannedAnova) -> PlannedAnova | None:
    return next((own for own in sample.design.anovas if _outline(own) == _outline(anova)), None)


def _taking_part(anova: PlannedAnova, design: str, samples: Sequence[Sample]) -> list[Sample]:
    """Pick the design's own conditions, unless the analysis compares designs.

    Then it takes the designs that state it, or all of them if only one does. It compares designs if it says so, or if
    it compares groups and each design is one group.
    """
    between = [factor.casefold() for factor in anova.between]
    own = [sample for sample in samples if sample.design.name == design]
    each_design_is_one_group = len({sample.design.name for sample in samples}) == len(samples)
    if "design" not in between and not ("group" in between and each_design_is_one_group):
        return own
    stating = [sample for sample in samples if _as_stated_by(sample, anova)]
    return stating if len(stating) > len(own) else list(samples)


def _scored(unscored: ScoredAnova, samples: Sequence[Sample], answers: pd.DataFrame, keep_missing: bool) -> ScoredAnova:
    anova = unscored.anova
    stated = [_as_stated_by(sample, anova) or anova for sample in samples]
    pairs = list(zip(samples, stated, strict=True))
    measures = {measure_on(sample.structure, anova_side(sample.structure, own)) for sample, own in pairs}
    if len(measures) > 1:
        raise InputError("Its designs are not all on the same measure and scale.")
    measure = measures.pop()
    within, scores = _scores_in_cells(pairs, keep_missing and measure.is_proportion)

    between = {}
    groups = np.zeros((len(scores), len(anova.between)), int)
    for column, factor in enumerate(anova.between):
        level_of_person = _levels_between(factor, anova, samples, answers)
        between[factor] = [level for level in dict.fromkeys(level_of_person) if level]
        groups[:, column] = pd.Index(between[factor]).get_indexer(level_of_person)
    has_no_group = (groups < 0).any(axis=1)
    scores[has_no_group] = np.nan

    scored = replace(
        unscored,
        measure=measure,
        within=within,
        between=between,
        scores=scores,
        groups=groups.clip(min=0),
        conditions=np.repeat([sample.name for sample in samples], [len(sample) for sample in samples]),
        without_group=int(has_no_group.sum()),
    )
    return replace(scored, note=_obstacle(scored))


def _scores_in_cells(pairs: Sequence[tuple[Sample, PlannedAnova]], keep_missing: bool) -> tuple[Factors, np.ndarray]:
    """Find the levels within participants, and score everyone in each cell, as `ScoredAnova.scores` has it."""
    factors = pairs[0][1].within
    selections = [_trials_and_levels(sample, anova) for sample, anova in pairs]
    within = {}
    for factor in factors:
        levels = [level for _, by_factor in selections for level in by_factor[factor].categories]
        within[factor] = list(dict.fromkeys(levels))
        if factor.casefold() == BLOCK:
            within[factor].sort(key=int)
    shape = [len(levels) for levels in within.values()]

    scores = []
    for (sample, anova), (trials, by_factor) in zip(pairs, selections, strict=True):
        if not trials.any():
            raise InputError(f"The data of {sample.name} hold none of its trials.")
        indices = tuple(by_factor[factor].set_categories(within[factor]).codes for factor in factors)
        cell = np.ravel_multi_index(indices, shape) if factors else 0
        cells = TrialCells(sample, trials, cell, math.prod(shape))
        scores.append(score(cells, anova_side(sample.structure, anova)).proportions(keep_missing))
    everyone = np.concatenate(scores)
    return within, everyone.reshape(len(everyone), *shape)


def _trials_and_levels(sample: Sample, anova: PlannedAnova) -> tuple[np.ndarray, dict[str, pd.Categorical]]:
    """Mark the trials that an analysis counts, and give each of them its level of every factor within participants."""
    structure = sample.structure
    trials = trials_of(sample, anova_side(structure, anova)) & np.isin(sample.slots, anova_slots(structure, anova))
    by_factor = {}
    for factor in anova.within:
        if factor.casefold() == BLOCK:
            codes, blocks = pd.factorize(sample.blocks[trials])
            names = [str(block) for block in blocks]
        elif factor.casefold() == RATED and sample.rated is not None:
            codes = sample.rated[trials]
            names = list(sample.design.outcomes)
        else:
            code_of_slot, names = pd.factorize(structure.levels(factor))
            codes = code_of_slot[sample.slots[trials]]
        by_factor[factor] = pd.Categorical.from_codes(codes, pd.Index(names)).remove_unused_categories()
    return trials, by_factor


def _levels_between(factor: str, anova: PlannedAnova, samples: Sequence[Sample], answers: pd.DataFrame) -> list[str]:
    """Give each participant's level of a factor between participants, or "" if they have none.

    Where the data have no groups, each design is one.
    """
    wanted = factor.casefold()
    if wanted not in BETWEEN_FACTORS:
        return _answers_to(factor, samples, answers)
    design_titles = titles({sample.design.name: sample.design for sample in samples}.values())
    names = [design_titles[sample.design.name] for sample in samples]
    if wanted == "group":
        if any(sample.group for sample in samples):
            names = [sample.group for sample in samples]
        elif "design" in (name.casefold() for name in anova.between):
            names = ["everyone"] * len(samples)
    return np.repeat(names, [len(sample) for sample in samples]).tolist()


def _answers_to(question: str, samples: Sequence[Sample], answers: pd.DataFrame) -> list[str]:
    for name in answers:
        if str(name).casefold() == question.casefold():
            participants = np.concatenate([sample.participants for sample in samples])
            return answers[name].reindex(participants).fillna("").tolist()
    known = ", ".join([*BETWEEN_FACTORS, *map(str, answers)])
    raise InputError(f"The data hold no question named {question} that has set answers. It can compare by: {known}.")


def _obstacle(scored: ScoredAnova) -> str:
    """Say why an analysis cannot be run on its scores. The text is empty if it can."""
    if not scored.analysed.any():
        return "No participant has a score in every cell."
    if not scored.varying(scored.factors):
        return f"These data have only one level of {listed(scored.factors)}."
    filled = set(map(tuple, scored.groups[scored.analysed].tolist()))
    for group in product(*(range(len(levels)) for levels in scored.between.values())):
        if group not in filled:
            levels = zip(scored.between.items(), group, strict=True)
            described = listed(f"{factor} = {names[index]}" for (factor, names), index in levels)
            return f"No participant who can be analysed has {described}, and every group needs someone."
    if scored.analysed.sum() == len(filled):
        return "Some group needs two participants for a test."
    return ""
