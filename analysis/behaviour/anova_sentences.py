"""Putting an analysis of variance into words: its verdict, and its paragraph of a paper's Results."""

import math
from collections.abc import Sequence

from ...experiment.design.phases import BLOCK
from ..report.apa import Row, apa, apa_f, listed, mean_and_sd, people
from ..statistics import ALPHA
from .anova_means import Levels, combinations_of, follow_up_table, follow_ups, means_of, reliable_effects
from .condition_labels import Conditions
from .planned_sentences import of_family
from .score_wording import describe_anova_measure
from .scored_anovas import ScoredAnova, effect_label

MOST_MEANS = 8
"""A sentence lists at most this many means. More are left to the tables."""
MOST_FOLLOW_UPS = 6
"""A paragraph gives at most this many of one effect's follow-up tests in full."""
_RELATIONS = {"above": "was above", "below": "was below", "untested": "could not be compared with"}


def anova_name(scored: ScoredAnova, conditions: Conditions) -> str:
    """Name an analysis, with its family, and with its design if it is about only one of several."""
    name = f"{of_family(scored.family, 'analysis of variance')} “{scored.anova.name}”"
    designs = {condition.design.name for condition in conditions.values()}
    if len(designs) > 1 and scored.design in designs:
        return f"{name} in “{scored.design}”"
    return name


def anova_measure(scored: ScoredAnova, conditions: Conditions) -> str:
    """Say what an analysis that was run measures, in the words of a design that states it."""
    own = [conditions[name] for name in dict.fromkeys(scored.conditions)]
    stating = next(condition for condition in own if scored.anova in condition.design.anovas)
    return describe_anova_measure(stating.design, scored.anova, stating.words)


def effect_name(effect: str) -> str:
    """Name an effect in a sentence.

    Examples
    --------
    >>> effect_name("block"), effect_name("group:block")
    ('main effect of block', 'group × block interaction')
    """
    if ":" in effect:
        return f"{effect_label(effect)} interaction"
    return f"main effect of {effect}"


def anova_verdict(scored: ScoredAnova) -> str:
    """Say which effects an analysis found, in words that can follow its name."""
    if scored.note or all(math.isnan(p) for p in scored.tests.p):
        return "could not be run"
    effects = reliable_effects(scored)
    main_effects = [effect for effect in effects if ":" not in effect]
    found = [f"the {effect_name(effect)}" for effect in effects if ":" in effect]
    if main_effects:
        noun = "a main effect" if len(main_effects) == 1 else "main effects"
        found.insert(0, f"{noun} of {listed(main_effects)}")
    if len(main_effects) > 1 and len(found) > 1:
        return f"shows {found[0]}, as well as {listed(found[1:])}"
    return f"shows {listed(found) or 'no reliable effect'}"


def anova_details(scored: ScoredAnova, conditions: Conditions) -> list[str]:
    """Write a short paragraph with the tests of an analysis's reliable effects, or none if it has none."""
    effects = reliable_effects(scored)
    rows = [row for row in scored.table.to_dict("records") if row["effect"] in effects]
    if not rows:
        return []
    tests = [f"the {effect_name(row['effect'])}, {apa_f(row)}" for row in rows]
    return [f"In the {anova_name(scored, conditions)}: {'; '.join(tests)}."]


def anova_remarks(scored: ScoredAnova) -> list[str]:
    """Say why an analysis could not be run, or whom and what it leaves out."""
    if scored.note:
        return [scored.note]
    remarks = []
    with_empty_cell = (~scored.analysed).sum() - scored.without_group
    if with_empty_cell:
        remarks.append(f"It leaves out {people(with_empty_cell)} who had no score in some cell.")
    if scored.without_group:
        remarks.append(f"It leaves out {people(scored.without_group)} who could not be placed in a group.")
    for factor, levels in scored.factors.items():
        if len(levels) == 1:
            remarks.append(f"These data have only one level of {factor}, so it is no factor here.")
    return remarks


def anova_results(scored: ScoredAnova, conditions: Conditions) -> str:
    """Write an analysis's paragraph of a paper's Results."""
    heading = f"The {anova_name(scored, conditions)}."
    if scored.note:
        return f"{heading} It could not be run. {scored.note}"
    sentences = [heading, _design_sentence(scored, conditions), *anova_remarks(scored), *_cell_sentence(scored)]
    rows = sorted(scored.table.to_dict("records"), key=lambda row: row["effect"].count(":"))
    for row in rows:
        sentences += _effect_sentences(scored, row)
    return " ".join(sentences)


def _design_sentence(scored: ScoredAnova, conditions: Conditions) -> str:
    within = scored.varying(scored.within)
    between = scored.varying(scored.between)
    sizes = " × ".join(str(len(scored.factors[factor])) for factor in (*between, *within))
    if len(within) + len(between) == 1:
        sizes = "one-way"
    roles = []
    kind = "mixed"
    if between:
        roles.append(f"{listed(_with_levels(scored, factor) for factor in between)} between participants")
    else:
        kind = "repeated-measures"
    if within:
        roles.append(f"{listed(_with_levels(scored, factor) for factor in within)} within participants")
    else:
        kind = "between-participants"
    return (
        f"We ran a {sizes} {kind} ANOVA on {anova_measure(scored, conditions)}, with {', and '.join(roles)} "
        f"(N = {scored.analysed.sum():,})."
    )


def _with_levels(scored: ScoredAnova, factor: str) -> str:
    levels = scored.factors[factor]
    if factor.casefold() == BLOCK:
        return f"{factor} ({levels[0]} to {levels[-1]})"
    return f"{factor} ({', '.join(levels)})"


def _level_name(factor: str, level: str) -> str:
    """A level that is a number means nothing without its factor."""
    return f"{factor} {level}" if level.isdigit() else f"“{level}”"


def _level_names(levels: Levels) -> str:
    names = [_level_name(factor, level) for factor, level in levels.items()]
    if len(names) < 2:
        return listed(names)
    return f"{names[0]} with {listed(names[1:])}"


def _listed_means(scored: ScoredAnova, factors: Sequence[str]) -> list[str]:
    means = []
    rows = means_of(scored, factors).to_dict("records")
    for levels, row in zip(combinations_of(scored, factors), rows, strict=True):
        means.append(f"{_level_names(levels)}, {mean_and_sd(row['mean'], row['sd'], scored.measure.write)}")
    return means


def _cell_sentence(scored: ScoredAnova) -> list[str]:
    """List the cells' means, if they are few."""
    factors = scored.varying(scored.factors)
    if len(combinations_of(scored, factors)) > MOST_MEANS:
        return []
    return [f"The means were: {'; '.join(_listed_means(scored, factors))}."]


def _effect_sentences(scored: ScoredAnova, row: Row) -> list[str]:
    effect = row["effect"]
    if math.isnan(row["f"]):
        return [f"The {effect_name(effect)} could not be tested. {row['note']}"]
    if row["p_corrected"] >= ALPHA:
        return [f"The {effect_name(effect)} was not reliable, {apa_f(row)}."]
    sentence = f"The {effect_name(effect)} was reliable, {apa_f(row)}"
    is_one_of_several_factors = len(scored.tests.effects) > 1
    if ":" not in effect and is_one_of_several_factors:
        means = _listed_means(scored, [effect])
        if effect.casefold() == BLOCK:
            means = [means[0], means[-1]]
        if len(means) <= MOST_MEANS:
            sentence += f" ({'; '.join(means)})"
    return [f"{sentence}.", *_follow_up_sentences(scored, effect)]


def _follow_up_sentences(scored: ScoredAnova, effect: str) -> list[str]:
    found = follow_ups(scored, effect)
    if not found:
        return []
    rows = follow_up_table(scored, effect).to_dict("records")
    if len(found) > MOST_FOLLOW_UPS:
        return [_follow_up_summary(scored, effect, rows)]
    sentences = []
    for follow_up, row in zip(found, rows, strict=True):
        first = _level_name(follow_up.factor, follow_up.first)
        second = _level_name(follow_up.factor, follow_up.second)
        relation = _RELATIONS.get(row["verdict"], "did not differ reliably from")
        where = f"For {_level_names(follow_up.at)}" if follow_up.at else "In a follow-up test"
        statistics = apa(row, "difference", scored.measure.write, symbol="difference")
        sentences.append(f"{where}, {first} {relation} {second}, {statistics}")
    return sentences


def _follow_up_summary(scored: ScoredAnova, effect: str, rows: Sequence[Row]) -> str:
    """Say which of many follow-up tests were reliable, and in which direction."""
    places: dict[str, list[str]] = {}
    for follow_up, row in zip(follow_ups(scored, effect), rows, strict=True):
        if row["verdict"] in ("above", "below"):
            first = _level_name(follow_up.factor, follow_up.first)
            second = _level_name(follow_up.factor, follow_up.second)
            places.setdefault(f"{first} {_RELATIONS[row['verdict']]} {second}", []).append(_level_names(follow_up.at))
    opening = f"In {len(rows)} follow-up tests with Holm’s correction"
    if not places:
        return f"{opening}, no single difference was reliable."
    clauses = [f"{finding} for {listed(where)}" if any(where) else finding for finding, where in places.items()]
    return f"{opening}, {'; '.join(clauses)}."
