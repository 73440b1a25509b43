"""Putting the statistics of training into words, for a paper's Results."""

from ..report.apa import Row, apa, listed, mean_and_sd, one, percent, share
from ..statistics import NEGLIGIBLE
from .analysis import Analysis
from .condition_labels import Conditions
from .training import ABOVE_CHANCE, BETWEEN_CONDITIONS, IMPROVEMENT, TRAINING

MOST_CONTRASTS = 6
"""With more pairs of conditions than this, their tests are left to the table."""
_RELATIONS = {"above": "above", "below": "below", "untested": "not tested against"}
_CHANGES = {"above": "rose", "below": "fell"}


def has_probabilistic_feedback(analysis: Analysis) -> bool:
    """Say whether being correct and matching the feedback ever came apart."""
    curves = analysis.learning_curves
    return bool(((curves["accuracy"] - curves["matches_feedback"]).abs() > NEGLIGIBLE).any())


def training_headline(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Say how accurate people were at the end of training, for a design that has no other answer to give."""
    if analysis.training.empty:
        return []
    last_phases = analysis.training.drop_duplicates("design", keep="last").to_dict("records")
    accuracies = []
    for row in last_phases:
        where = f" in {conditions[row['design']].title}" if len(conditions) > 1 else ""
        accuracies.append(f"{percent(row['last_block'])} correct{where}")
    return [f"In their last block of training, participants were {listed(accuracies)}."]


def training_results(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write the paragraph on training, or none if people made no choices with feedback."""
    if analysis.training.empty:
        return []
    sentences = ["Training."]
    is_probabilistic = has_probabilistic_feedback(analysis)
    if is_probabilistic:
        sentences.append("A choice counted as correct if it was the item’s likeliest outcome, whatever the feedback.")
    tests = analysis.training_tests.to_dict("records")
    for summary in analysis.training.to_dict("records"):
        sentences.append(_overall_sentence(summary, conditions, is_probabilistic))
        for test in tests:
            if (test["design"], test["phase"]) == (summary["design"], summary["phase"]):
                sentences.append(_test_sentence(test, summary))
    contrasts = [test for test in tests if test["test"] == BETWEEN_CONDITIONS]
    if len(contrasts) <= MOST_CONTRASTS:
        sentences += [_contrast_sentence(test, conditions) for test in contrasts]
    return [" ".join(sentences)]


def _over(phase: str) -> str:
    return "Over training" if phase.casefold() == TRAINING else f"Over the phase “{phase}”"


def _relation(test: Row) -> str:
    return _RELATIONS.get(test["verdict"], "not reliably different from")


def _mean(summary: Row, name: str) -> str:
    return mean_and_sd(summary[name], summary[f"{name}_sd"], share)


def _overall_sentence(summary: Row, conditions: Conditions, is_probabilistic: bool) -> str:
    sentence = _over(summary["phase"])
    if len(conditions) > 1:
        sentence += f" in {conditions[summary['design']].title}"
    sentence += f", the proportion correct was {_mean(summary, 'accuracy')}"
    if is_probabilistic:
        sentence += f", and the share of choices that matched the feedback was {share(summary['matches_feedback'])}"
    if summary["blocks_sd"] > 0:
        sentence += f". Participants took {one(summary['blocks'])} blocks on average (SD = {one(summary['blocks_sd'])})"
    return f"{sentence}."


def _test_sentence(test: Row, summary: Row) -> str:
    relation = _relation(test)
    if test["test"] == ABOVE_CHANCE:
        chance = share(summary["chance"])
        return f"In the last block, accuracy was {relation} the chance level of {chance}, {apa(test, 'estimate')}"
    statistics = apa(test, "estimate", symbol="difference")
    if test["test"] == IMPROVEMENT:
        first_block = f"the first block ({_mean(summary, 'first_block')})"
        if test["verdict"] in _CHANGES:
            return f"It {_CHANGES[test['verdict']]} from {first_block} to the last, {statistics}"
        return f"It was {relation} that in {first_block}, {statistics}"
    common, _, rare = test["test"].partition(" minus ")
    return f"Over the whole phase, accuracy for {common} outcomes was {relation} that for {rare} ones, {statistics}"


def _contrast_sentence(test: Row, conditions: Conditions) -> str:
    first = conditions[test["first_condition"]].title
    second = conditions[test["second_condition"]].title
    relation = _relation(test)
    statistics = apa(test, "estimate", symbol="difference")
    return f"{_over(test['phase'])}, accuracy in {first} was {relation} that in {second}, {statistics}"
