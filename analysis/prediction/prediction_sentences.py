"""Saying where the models agree, where they differ, and where a model disagrees with itself."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from ...experiment.design.comparisons import PlannedComparison
from ...models.core.model_titles import all_in_prose, as_sentence, in_prose
from ..behaviour.condition_labels import ConditionLabels, Conditions
from ..behaviour.inference import PAIRS_OF_CONDITIONS
from ..behaviour.measures import CHOICE_SHARE, Measure, measure_on
from ..behaviour.planned import PLANNED
from ..behaviour.score_wording import describe_measure, describe_trials
from ..report.apa import Row, listed
from .predicted_effects import ABOVE, BELOW, NO_EFFECT, STANDARD_ERRORS, possible_verdicts, verdicts_in

MOST_IN_HEADLINE = 3
"""With more paragraphs on effects than this, the first sentences only name the effects."""
_AGREE = "agree"
_DIFFER = "differ"
_OVERLAP = "neither clearly agree nor clearly differ"
_Verdicts = frozenset[str]
_VerdictsByPopulation = dict[str, _Verdicts]


@dataclass(frozen=True, eq=False)
class PredictedEffect:
    """One effect's rows of a table of effects, with the words for it.

    Attributes
    ----------
    name : what to call it in the middle of a sentence
    where : the condition that it is in, as in `` in Experiment 1``. It is empty if that goes without saying.
    title, measure : what a figure puts above it, and on the axis of its estimate
    phrases : for each verdict, what a model with that verdict predicts
    score : the kind of score that the estimate is, or is a difference of
    is_difference : whether it is such a difference
    """

    rows: pd.DataFrame
    name: str
    title: str
    measure: str
    phrases: Mapping[str, str]
    where: str = ""
    score: Measure = CHOICE_SHARE
    is_difference: bool = False

    @property
    def null(self) -> float:
        """What the estimate would be with no effect. A chance level may differ a little between simulations."""
        return float(np.mean(self.rows["null"]))

    def verdicts(self) -> dict[str, _VerdictsByPopulation]:
        """Give the verdicts that may hold, by model and then by population."""
        found: dict[str, _VerdictsByPopulation] = defaultdict(dict)
        for row in self.rows.to_dict("records"):
            found[row["model"]][row["population"]] = verdicts_in(row["verdict"])
        return dict(found)

    def inconsistent_models(self) -> list[str]:
        """List the models that disagree with themselves: no verdict may hold under all of their populations."""
        return [model for model, own in self.verdicts().items() if not frozenset.intersection(*own.values())]

    def relation(self) -> str:
        """Say whether the models agree, which needs one certain verdict throughout, or differ, or neither."""
        by_model = list(self.verdicts().values())
        every_verdict = {verdict for own in by_model for verdicts in own.values() for verdict in verdicts}
        if len(every_verdict) == 1:
            return _AGREE
        if any(_models_differ(first, second) for first, second in combinations(by_model, 2)):
            return _DIFFER
        return _OVERLAP

    def phrase(self, cases: Collection[_Verdicts]) -> str:
        """Say what is predicted in some cases that do not contradict each other, given the verdicts of each."""
        possible = frozenset().union(*cases)
        if len(possible) == 1:
            return self.phrases[min(possible)]
        for direction in (ABOVE, BELOW):
            if {direction} in cases:
                return f"{self.phrases[direction]}, though under some populations it may be negligible"
        directions = possible - {NO_EFFECT}
        if len(directions) > 1:
            return "nothing that this simulation can tell from no effect"
        return f"{self.phrases[NO_EFFECT]} (at most a hint of {self.phrases[min(directions)]})"


def _models_differ(first: _VerdictsByPopulation, second: _VerdictsByPopulation) -> bool:
    """Say whether two models have no verdict in common under some population.

    Models that share no population, as when one has only its defaults, are compared under every pair of theirs.
    """
    pairs = [(first[name], second[name]) for name in first if name in second]
    if not pairs:
        pairs = list(product(first.values(), second.values()))
    return any(one.isdisjoint(other) for one, other in pairs)


def effects_in(table: pd.DataFrame, conditions: Conditions) -> list[PredictedEffect]:
    """Split a table of effects into its effects, and choose the words for each."""
    if table.empty:
        return []
    effects = []
    for _, rows in table.groupby(["design", "effect", "family"], sort=False):
        first = rows.to_dict("records")[0]
        if first["family"] == PLANNED:
            effects.append(_planned_effect(rows, first, conditions))
        elif first["family"] == PAIRS_OF_CONDITIONS:
            effects.append(_contrast_effect(rows, first, conditions))
        else:
            effects.append(_conflict_effect(rows, first, conditions))
    return effects


def _planned_effect(rows: pd.DataFrame, row: Row, conditions: Conditions) -> PredictedEffect:
    design = conditions[row["first_condition"] or row["design"]].design
    designs = [design, *(condition.design for condition in conditions.values())]  # another design may state it
    comparison = next(found for design in designs for found in design.comparisons if found.name == row["effect"])
    condition = conditions[row["first_condition"] or row["design"]]
    name = row["effect"]
    where = _where(row, conditions)
    return PredictedEffect(
        rows,
        name=f"“{name}”",
        title=_capitalised(name) + where,
        measure=_axis_label(comparison, condition),
        phrases={ABOVE: "the planned effect", NO_EFFECT: "little or no effect", BELOW: "the reverse"},
        where=where,
        score=measure_on(condition.structure, comparison.first),
        is_difference=len(comparison.sides) > 1,
    )


def _axis_label(comparison: PlannedComparison, condition: ConditionLabels) -> str:
    """Say what a comparison's estimate is, such as ``Rating of “ill” on D, minus that on B``."""
    design = condition.design
    measures = [describe_measure(design, side, condition.words) for side in comparison.sides]
    scores = []
    for side, measure in zip(comparison.sides, measures, strict=True):
        subject = "that" if scores and measure == measures[0] else measure
        score = f"{subject} on {describe_trials(design, side)}"
        scores.append(f"{score} in {side.condition}" if side.condition else score)
    label = ", minus ".join(scores[:2])
    if len(scores) > 2:
        label += f", less ({' minus '.join(scores[2:])})"
    return _capitalised(label.removeprefix("the "))


def _conflict_effect(rows: pd.DataFrame, row: Row, conditions: Conditions) -> PredictedEffect:
    condition = conditions[row["design"]]
    item = row["effect"]
    phrases = {
        ABOVE: f"a preference for {condition.side(item, second=True)}",
        NO_EFFECT: "little or no preference",
        BELOW: f"a preference for {condition.side(item, second=False)}",
    }
    where = _where(row, conditions)
    return PredictedEffect(rows, item, item + where, _capitalised(condition.share), phrases, where)


def _contrast_effect(rows: pd.DataFrame, row: Row, conditions: Conditions) -> PredictedEffect:
    first = conditions[row["first_condition"]]
    second = conditions[row["second_condition"]]
    phrases = {
        ABOVE: f"a higher {first.share} in {first.title}",
        NO_EFFECT: "little or no difference",
        BELOW: f"a higher {first.share} in {second.title}",
    }
    name = f"the difference between {first.title} and {second.title}"
    measure = f"Difference in the {first.share} on conflict items"
    return PredictedEffect(rows, name, f"{first.heading} minus {second.heading}", measure, phrases, is_difference=True)


def _where(row: Row, conditions: Conditions) -> str:
    """Name an effect's condition, if there are several that it could be in."""
    if len(conditions) == 1 or row["design"] not in conditions:
        return ""
    return f" in {conditions[row['design']].title}"


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def agreement_findings(effects: list[PredictedEffect]) -> tuple[list[str], list[str]]:
    """Write the first sentences of the report, and the paragraphs that follow its main figure."""
    if not effects:
        return ["There are no planned comparisons or conflict items to judge, so here is how the models respond."], []
    # Effects of which the same is said share a paragraph.
    alike = defaultdict(list)
    for effect in effects:
        alike[_paragraph(effect, names="")].append(effect)
    paragraphs = [_paragraph(group[0], _names(group)) for group in alike.values()]
    has_one_model = len(effects[0].verdicts()) == 1
    if len(paragraphs) > MOST_IN_HEADLINE and not has_one_model:
        return [*_summary(effects), *_self_disagreement(effects)], paragraphs
    if any(effect.inconsistent_models() for effect in effects):  # the paragraphs say so
        return paragraphs, []
    return [*paragraphs, *_self_disagreement(effects)], []


def _names(effects: Iterable[PredictedEffect]) -> str:
    """Name some effects, and each of their conditions once."""
    by_condition = defaultdict(list)
    for effect in effects:
        by_condition[effect.where].append(effect.name)
    return ", and on ".join(listed(names) + where for where, names in by_condition.items())


def _summary(effects: list[PredictedEffect]) -> list[str]:
    """Name the effects on which the models agree, those on which they differ, and the rest."""
    sentences = []
    for relation in (_AGREE, _DIFFER, _OVERLAP):
        some = [effect for effect in effects if effect.relation() == relation]
        if len(some) == len(effects):
            sentences.append(f"The models {relation} on all {len(effects)} effects.")
        elif some:
            sentences.append(f"The models {relation} on {_names(some)}.")
    return sentences


def _self_disagreement(effects: list[PredictedEffect]) -> list[str]:
    """Name the effects on which each model disagrees with itself. With one population a model, there are none."""
    if all(len(own) == 1 for own in effects[0].verdicts().values()):
        return []
    by_model = defaultdict(list)
    for effect in effects:
        for model in effect.inconsistent_models():
            by_model[model].append(effect)
    sentences = [
        as_sentence(f"{in_prose(model)} disagrees with itself on {_names(own)}.") for model, own in by_model.items()
    ]
    return [" ".join(sentences) or "No model clearly disagrees with itself when its parameters come from other people."]


def _paragraph(effect: PredictedEffect, names: str) -> str:
    """Say what every model predicts for an effect, which is called by these `names`."""
    inconsistent = effect.inconsistent_models()
    by_model = effect.verdicts()
    models_by_phrase = defaultdict(list)
    for model, own in by_model.items():
        if model not in inconsistent:
            models_by_phrase[effect.phrase(own.values())].append(model)
    clauses = []
    for phrase, models in models_by_phrase.items():
        verb = "predicts" if len(models) == 1 else "predict"
        clauses.append(f"{listed(all_in_prose(models))} {verb} {phrase}")
    sentences = [_inconsistency(effect, model) for model in inconsistent]

    if len(by_model) == 1:
        return f"On {names}, {clauses[0]}." if clauses else f"On {names}, {sentences[0]}"
    opening = f"The models {effect.relation()} on {names}"
    if clauses:
        opening += f": {'; '.join(clauses)}"
    return " ".join([f"{opening}.", *map(as_sentence, sentences)])


def _inconsistency(effect: PredictedEffect, model: str) -> str:
    populations_by_phrase = defaultdict(list)
    for population, verdicts in effect.verdicts()[model].items():
        populations_by_phrase[effect.phrase([verdicts])].append(f"“{population}”")
    clauses = [f"under {listed(names)} it predicts {phrase}" for phrase, names in populations_by_phrase.items()]
    return f"{in_prose(model)} disagrees with itself: {'; '.join(clauses)}."


def variation_finding(effects: list[PredictedEffect], parameter: str) -> str:
    """Say for which models and effects the verdict depends on the varied parameter. `effects` hold every value."""
    by_model = defaultdict(list)
    for effect in effects:
        for model, rows in effect.rows.groupby("model", sort=False):
            if any(_verdict_changes(own) for _, own in rows.groupby("population")):
                by_model[model].append(effect)
    if not by_model:
        return f"Over these values of {parameter}, no effect clearly comes, goes or reverses."
    clauses = [f"{in_prose(model)} on {_names(own)}" for model, own in by_model.items()]
    return f"Over these values of {parameter}, an effect comes, goes or reverses for {'; and for '.join(clauses)}."


def _verdict_changes(rows: pd.DataFrame) -> bool:
    """Say whether the verdict is not the same at every value, and the change is more than the simulation's error."""
    if not frozenset.intersection(*map(verdicts_in, rows["verdict"])):
        return True
    measured = rows.dropna(subset="d").sort_values("d").to_dict("records")
    if not measured:
        return False
    lowest = measured[0]
    highest = measured[-1]
    crosses_a_boundary = possible_verdicts(lowest["d"], error=0) != possible_verdicts(highest["d"], error=0)
    margin = STANDARD_ERRORS * np.hypot(lowest["d_error"], highest["d_error"])
    return crosses_a_boundary and highest["d"] - lowest["d"] > margin
