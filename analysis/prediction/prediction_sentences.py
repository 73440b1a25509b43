"""Saying where the models agree, where they differ, and where a model disagrees with itself."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ..behaviour.condition_labels import Conditions, describe_side
from ..behaviour.inference import PAIRS_OF_CONDITIONS
from ..behaviour.planned import FAMILY
from ..report.apa import Row, listed
from .predicted_effects import ABOVE, BELOW, NO_EFFECT, verdicts_in

MOST_IN_HEADLINE = 2
"""With more paragraphs on effects than this, the first sentences only name the effects."""
_LITTLE_OR_NONE = "little or no effect"
_AGREE = "agree"
_DIFFER = "differ"
_OVERLAP = "neither clearly agree nor clearly differ"
_Verdicts = frozenset[str]


@dataclass(frozen=True, eq=False)
class PredictedEffect:
    """One effect's rows of a table of effects, with the words for it.

    Attributes
    ----------
    name : what to call it in the middle of a sentence
    title, measure : what a figure puts above it, and on the axis of its estimate
    phrases : for each verdict, what a model with that verdict predicts
    """

    rows: pd.DataFrame
    name: str
    title: str
    measure: str
    phrases: Mapping[str, str]

    @property
    def null(self) -> float:
        """What the estimate would be with no effect. A chance level may differ a little between simulations."""
        return float(np.mean(self.rows["null"]))

    def phrase(self, verdicts: _Verdicts) -> str:
        """Say what a model predicts, if any of these verdicts may hold."""
        if len(verdicts) == 1:
            return self.phrases[min(verdicts)]
        directions = verdicts - {NO_EFFECT}
        if len(directions) == 1:
            return f"{self.phrases[min(directions)]}, though it may be negligible"
        return "nothing that can be told from this simulation"

    def verdicts(self) -> dict[str, dict[str, _Verdicts]]:
        """Give the verdicts that may hold, by model and then by population."""
        found: dict[str, dict[str, _Verdicts]] = defaultdict(dict)
        for row in self.rows.to_dict("records"):
            found[row["model"]][row["population"]] = verdicts_in(row["verdict"])
        return dict(found)

    def verdicts_by_model(self) -> dict[str, _Verdicts]:
        """Give the verdicts that may hold for each model under any of its populations."""
        return {model: frozenset().union(*own.values()) for model, own in self.verdicts().items()}

    def inconsistent_models(self) -> list[str]:
        """List the models that disagree with themselves: no verdict may hold under all of their populations."""
        return [model for model, own in self.verdicts().items() if not frozenset.intersection(*own.values())]

    def relation(self) -> str:
        """Say whether the models agree, which needs one certain verdict, or differ, which needs two to share none."""
        by_model = list(self.verdicts_by_model().values())
        if len(frozenset().union(*by_model)) == 1:
            return _AGREE
        if any(first.isdisjoint(second) for first, second in combinations(by_model, 2)):
            return _DIFFER
        return _OVERLAP


def effects_in(table: pd.DataFrame, conditions: Conditions) -> list[PredictedEffect]:
    """Split a table of effects into its effects, and choose the words for each."""
    if table.empty:
        return []
    effects = []
    for _, rows in table.groupby(["design", "effect", "family"], sort=False):
        first = rows.to_dict("records")[0]
        if first["family"] == FAMILY:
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
    measure = "Difference between shares" if comparison.versus else f"Share of {describe_side(comparison.first)}"
    name = f"“{row['effect']}”{_where(row, conditions)}"
    phrases = {ABOVE: "that effect", NO_EFFECT: _LITTLE_OR_NONE, BELOW: "the reverse"}
    return PredictedEffect(rows, name, name, measure, phrases)


def _conflict_effect(rows: pd.DataFrame, row: Row, conditions: Conditions) -> PredictedEffect:
    condition = conditions[row["design"]]
    item = row["effect"]
    phrases = {
        ABOVE: f"a preference for {condition.side(item, second=True)}",
        NO_EFFECT: "little or no preference",
        BELOW: f"a preference for {condition.side(item, second=False)}",
    }
    name = f"{item}{_where(row, conditions)}"
    return PredictedEffect(rows, name, name, _capitalised(condition.share), phrases)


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
    return PredictedEffect(rows, name, f"{first.title} minus {second.title}", measure, phrases)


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
        return ["There are no planned comparisons or conflict items to judge, so here are the models’ choices."], []
    # Effects of which the same is said share a paragraph.
    alike = defaultdict(list)
    for effect in effects:
        alike[_paragraph(effect, names="")].append(effect)
    paragraphs = [_paragraph(group[0], listed(effect.name for effect in group)) for group in alike.values()]
    has_one_model = len(effects[0].verdicts()) == 1
    if len(paragraphs) > MOST_IN_HEADLINE and not has_one_model:
        return [*_summary(effects), *_self_disagreement(effects)], paragraphs
    if any(effect.inconsistent_models() for effect in effects):  # the paragraphs say so
        return paragraphs, []
    return [*paragraphs, *_self_disagreement(effects)], []


def _summary(effects: list[PredictedEffect]) -> list[str]:
    """Name the effects on which the models agree, those on which they differ, and the rest."""
    sentences = []
    for relation in (_AGREE, _DIFFER, _OVERLAP):
        names = [effect.name for effect in effects if effect.relation() == relation]
        if names:
            sentences.append(f"The models {relation} on {listed(names)}.")
    return sentences


def _self_disagreement(effects: list[PredictedEffect]) -> list[str]:
    """Name the effects on which each model disagrees with itself. With one population a model, there are none."""
    if all(len(own) == 1 for own in effects[0].verdicts().values()):
        return []
    names_by_model = defaultdict(list)
    for effect in effects:
        for model in effect.inconsistent_models():
            names_by_model[model].append(effect.name)
    sentences = [f"{model} disagrees with itself on {listed(names)}." for model, names in names_by_model.items()]
    return [" ".join(sentences) or "No model clearly disagrees with itself from one population to another."]


def _paragraph(effect: PredictedEffect, names: str) -> str:
    """Say what every model predicts for an effect, which is called by these `names`."""
    inconsistent = effect.inconsistent_models()
    by_model = effect.verdicts_by_model()
    consistent = {model: verdicts for model, verdicts in by_model.items() if model not in inconsistent}
    clauses = []
    for verdicts, models in _grouped(consistent).items():
        verb = "predicts" if len(models) == 1 else "predict"
        clauses.append(f"{listed(models)} {verb} {effect.phrase(verdicts)}")
    sentences = [_inconsistency(effect, model) for model in inconsistent]

    if len(by_model) == 1:
        return f"On {names}, {clauses[0]}." if clauses else f"On {names}, {sentences[0]}"
    opening = f"The models {effect.relation()} on {names}"
    if clauses:
        opening += f": {'; '.join(clauses)}"
    return " ".join([f"{opening}.", *sentences])


def _inconsistency(effect: PredictedEffect, model: str) -> str:
    clauses = []
    for verdicts, populations in _grouped(effect.verdicts()[model]).items():
        clauses.append(f"under {listed(populations)}, {effect.phrase(verdicts)}")
    return f"{model} disagrees with itself, and predicts: {'; '.join(clauses)}."


def _grouped(verdicts_by_name: Mapping[str, _Verdicts]) -> dict[_Verdicts, list[str]]:
    """Collect the names that have the same verdicts."""
    groups = defaultdict(list)
    for name, verdicts in verdicts_by_name.items():
        groups[verdicts].append(name)
    return groups


def variation_finding(effects: list[PredictedEffect], parameter: str) -> str:
    """Say for which models and effects the verdict depends on the varied parameter. `effects` hold every value."""
    names_by_model = defaultdict(list)
    for effect in effects:
        for model, rows in effect.rows.groupby("model", sort=False):
            if any(_verdict_changes(own) for _, own in rows.groupby("population")):
                names_by_model[model].append(effect.name)
    if not names_by_model:
        return f"No verdict clearly changes over these values of {parameter}."
    clauses = [f"{model} on {listed(names)}" for model, names in names_by_model.items()]
    return f"Under at least one population, {parameter} changes the verdict of {'; and of '.join(clauses)}."


def _verdict_changes(rows: pd.DataFrame) -> bool:
    return not frozenset.intersection(*map(verdicts_in, rows["verdict"]))
