"""Putting the results of `analyse` into words: the findings that open its report, and a paper's Results."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ...experiment import Dataset
from ..published.printed_results import Published
from ..report.apa import Row, apa, apa_chi_square, degrees, listed, losses, p_is, people, percent, share, two, whole
from ..statistics import ALPHA
from .analysis import Analysis
from .condition_labels import ConditionLabels, Conditions
from .inference import NO_PREFERENCE, PAIRS_OF_CONDITIONS
from .planned_sentences import planned_details, planned_headline, planned_results, published_shares
from .pooled import BETWEEN_ALL

_NOTHING_PLANNED = "The design plans no comparison, so this report describes the choices and concludes nothing."
_WITHOUT_A_PREFERENCE = {
    "even": "the evidence was for an even split",
    "unclear": "there was no reliable preference",
    "untested": "no test was possible",
}
_CONTRAST_VERDICTS = {
    "above": "differed",
    "below": "differed",
    "even": "did not differ reliably",
    "unclear": "did not differ reliably",
    "untested": "could not be compared",
}


class _ItemVerdict(NamedTuple):
    """The verdict on one conflict item in one condition."""

    condition: ConditionLabels
    item: str
    verdict: str

    def in_words(self) -> str:
        if self.verdict in _WITHOUT_A_PREFERENCE:
            return _WITHOUT_A_PREFERENCE[self.verdict]
        preferred = self.condition.side(self.item, second=self.verdict == "above")
        return f"{preferred} was preferred"


def _verdict_of(row: Row, conditions: Conditions) -> _ItemVerdict:
    return _ItemVerdict(conditions[row["design"]], row["item"], row["verdict"])


def _family_rows(tests: pd.DataFrame, family: str) -> list[Row]:
    return [row for row in tests.to_dict("records") if row["family"] == family]


def _both_conditions(contrast: Row, conditions: Conditions) -> str:
    first = conditions[contrast["first_condition"]]
    second = conditions[contrast["second_condition"]]
    return f"{first.title} and {second.title}"


def findings(analysis: Analysis, conditions: Conditions) -> tuple[list[str], list[str]]:
    """Write the paragraphs of the report's headline, and those of the details that follow it."""
    verdicts = [_verdict_of(row, conditions) for row in _family_rows(analysis.choice_tests, "conflict")]
    headline = [*planned_headline(analysis, conditions), *_effect_headline(verdicts)]
    details = [
        *planned_details(analysis, conditions),
        *_conflict_details(analysis, conditions),
        *_contrast_details(analysis, conditions),
    ]
    if len(analysis.exclusions):
        details.append(_effect_of_exclusions(analysis, conditions))
    if isinstance(analysis.data, Dataset) and analysis.data.left_out:
        details.append("Some runs are not analysed. The reasons are under Who is counted.")
    return headline or [_NOTHING_PLANNED], details


def _effect_headline(verdicts: Sequence[_ItemVerdict]) -> list[str]:
    """Write one paragraph on the conflict items, or none if there is nothing to say.

    The inverse base-rate effect is named only for conditions whose trials gave a common and a rare outcome.
    """
    sentences = _base_rate_sentences([found for found in verdicts if found.condition.tests_base_rates])
    for found in verdicts:
        if not found.condition.tests_base_rates and not found.condition.design.comparisons:
            sentences.append(f"On {found.item} in {found.condition.title}, {found.in_words()}.")
    return [" ".join(sentences)] if sentences else []


def _base_rate_sentences(verdicts: Sequence[_ItemVerdict]) -> list[str]:
    if not verdicts:
        return []
    tested = dict.fromkeys(found.condition.title for found in verdicts if found.verdict != "untested")
    if not tested:
        return ["These data allow no test of the inverse base-rate effect."]
    shown = dict.fromkeys(found.condition.title for found in verdicts if found.verdict == "above")
    if not shown:
        return ["These data do not show a reliable inverse base-rate effect."]
    sentences = [f"The inverse base-rate effect appears in {listed(shown)}."]
    not_shown = [title for title in tested if title not in shown]
    if not_shown:
        sentences.append(f"It is not reliably shown in {listed(not_shown)}.")
    return sentences


def _conflict_details(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write a paragraph on each condition's conflict items, unless its own planned comparisons speak for it."""
    conflict_rows = _family_rows(analysis.choice_tests, "conflict")
    with_a_plan = {side.condition for planned in analysis.planned for side in planned.sides}
    paragraphs = []
    for name, condition in conditions.items():
        if name in with_a_plan and not condition.tests_base_rates:
            continue
        sentences = [_conflict_sentence(row, conditions) for row in conflict_rows if row["design"] == name]
        if sentences:
            paragraphs.append(f"{condition.heading}: {' '.join(sentences)}")
    return paragraphs


def _conflict_sentence(row: Row, conditions: Conditions) -> str:
    found = _verdict_of(row, conditions)
    opening = f"On {found.item}, {found.in_words()}"
    if found.verdict == "untested":
        return f"{opening}. {row['note']}"
    evidence = [f"{percent(row['rare_share'])} {found.condition.side(found.item, second=True, short=True)}"]
    if not math.isnan(row["t"]):
        evidence.append(f"95% CI {percent(row['ci_low'])} to {percent(row['ci_high'])}")
    evidence.append(f"corrected {p_is(row['p_holm'])}")
    return f"{opening} ({', '.join(evidence)}).{losses(row)}"


def _contrast_details(analysis: Analysis, conditions: Conditions) -> list[str]:
    tested = [row for row in _family_rows(analysis.contrasts, PAIRS_OF_CONDITIONS) if row["verdict"] != "untested"]
    if not tested:
        return []
    differing = []
    for row in tested:
        if row["p_holm"] < ALPHA:
            differing.append(f"{_both_conditions(row, conditions)} (corrected {p_is(row['p_holm'])})")
    if not differing:
        return ["No two conditions differed reliably on the conflict items."]
    return [f"The choices on conflict items differed between {'; and between '.join(differing)}."]


def _effect_of_exclusions(analysis: Analysis, conditions: Conditions) -> str:
    """Say how many people were excluded, and which conclusions would be different with everyone."""
    text = f"The exclusion rule left out {people(len(analysis.exclusions))}"
    analysed = {sample.name for sample in analysis.samples}
    emptied = [condition.title for name, condition in conditions.items() if name not in analysed]
    if emptied:
        text += f", which left nobody in {listed(emptied)}"

    changes = []
    for row in _changed_verdicts(analysis.comparisons, analysis.comparisons_everyone, "comparison"):
        holds = "holds" if row["verdict"] == "above" else "is not shown"
        changes.append(f"“{row['comparison']}” {holds} in {row['design']}")
    for row in _changed_verdicts(analysis.choice_tests, analysis.choice_tests_everyone, "item"):
        if row["family"] == "conflict":
            found = _verdict_of(row, conditions)
            changes.append(f"on {found.item} in {found.condition.title} {found.in_words()}")
    return f"{text}. With everyone included, {listed(changes) or 'the conclusions are the same'}."


def _changed_verdicts(kept: pd.DataFrame, everyone: pd.DataFrame, name_column: str) -> list[Row]:
    """Find the tests with `everyone` whose verdict is not the one that they had with the people `kept`."""
    verdicts = {(row["design"], row[name_column]): row["verdict"] for row in kept.to_dict("records")}
    rows = everyone.to_dict("records")
    return [row for row in rows if verdicts.get((row["design"], row[name_column])) != row["verdict"]]


def pooled_findings(analysis: Analysis, conditions: Conditions) -> tuple[list[str], list[str]]:
    """Write the headline and the details for published counts, where pooled tests are all that there is."""
    assert isinstance(analysis.data, Published)
    verdicts, test_paragraphs = _pooled_conflict_tests(analysis, conditions)
    for row in analysis.chi_square.to_dict("records"):
        if row["design"] == BETWEEN_ALL:
            test_paragraphs.append(f"Between the conditions, {apa_chi_square(row)}")
    if test_paragraphs:
        test_paragraphs.append("These tests pool each person’s responses, which makes p too small.")

    comparisons = published_shares(analysis.data, conditions)
    headline = _effect_headline(verdicts) or comparisons[:1] or ["These are the published shares of each response."]
    other_comparisons = [sentence for sentence in comparisons if sentence not in headline]
    return headline, [*other_comparisons, *test_paragraphs, "Published counts allow no test over participants."]


def _pooled_conflict_tests(analysis: Analysis, conditions: Conditions) -> tuple[list[_ItemVerdict], list[str]]:
    """Give the verdict of each conflict item's chi-square, and a paragraph of them for each condition."""
    tests = {(row["design"], row["item"]): row for row in analysis.chi_square.to_dict("records")}
    counts = {(row["design"], row["item"]): row for row in analysis.transfer.to_dict("records")}
    verdicts = []
    paragraphs = []
    for name, condition in conditions.items():
        sentences = []
        for index in condition.structure.of_kind("conflict"):
            item_type = condition.structure.types[index]
            item = item_type.name
            test = tests[name, item]
            rare_share = sum(counts[name, item][f"n_{role}"] for role in item_type.second) / test["n"]
            verdicts.append(_ItemVerdict(condition, item, _pooled_verdict(rare_share, test["p"])))
            rare_side = condition.side(item, second=True, short=True)
            sentences.append(f"On {item}, {percent(rare_share)} {rare_side}, {apa_chi_square(test)}")
        if sentences:
            paragraphs.append(f"{condition.heading}: {' '.join(sentences)}")
    return verdicts, paragraphs


def _pooled_verdict(rare_share: float, p: float) -> str:
    if p >= ALPHA:
        return "unclear"
    return "above" if rare_share > NO_PREFERENCE else "below"


def results_sentences(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Draft a paper's Results: the planned comparisons, each condition, and the tests between conditions."""
    paragraphs = planned_results(analysis, conditions)
    for name, tests in analysis.choice_tests.groupby("design", sort=False):
        condition = conditions[str(name)]
        conflict_first = sorted(tests.to_dict("records"), key=lambda row: row["family"] != "conflict")
        sentences = [_item_result(row, conditions) for row in conflict_first]
        sentences += _other_measure_results(analysis, str(name), condition)
        paragraphs.append(f"{condition.heading}. {' '.join(sentences)}")
    between = _between_condition_results(analysis, conditions)
    if between:
        paragraphs.append(" ".join(between))
    return paragraphs


def _item_result(row: Row, conditions: Conditions) -> str:
    found = _verdict_of(row, conditions)
    preference = found.in_words()
    if not found.condition.has_plain_sides(found.item):
        first = found.condition.side(found.item, second=False)
        second = found.condition.side(found.item, second=True)
        preference += f" (share of {second} against {first})"
    return f"On {found.item}, {preference}, {apa(row, 'rare_share')}{losses(row)}"


def _other_measure_results(analysis: Analysis, name: str, condition: ConditionLabels) -> list[str]:
    measures = (
        (analysis.predictor_accuracy, "accuracy", share),
        (analysis.response_time_tests, f"the time in ms of {condition.difference} choices", whole),
        (analysis.confidence_tests, f"confidence in {condition.difference} choices", two),
    )
    sentences = []
    for tests, measure, write in measures:
        for row in tests.loc[tests["design"] == name].to_dict("records"):
            sentences.append(f"For {measure} on {row['item']}, {apa(row, 'difference', write, symbol='difference')}")
    return sentences


def _between_condition_results(analysis: Analysis, conditions: Conditions) -> list[str]:
    sentences = []
    for row in analysis.omnibus.to_dict("records"):
        if not row["note"]:
            test = f"F({degrees(row['df1'])}, {degrees(row['df2'])}) = {two(row['f'])}, {p_is(row['p'])}"
            sentences.append(f"Over all conditions, the test of the share on {row['item']} gave {test}.")
    for row in _family_rows(analysis.contrasts, PAIRS_OF_CONDITIONS):
        conclusion = f"the shares of {_both_conditions(row, conditions)} {_CONTRAST_VERDICTS[row['verdict']]}"
        sentences.append(f"On {row['item']}, {conclusion}, {apa(row, 'difference', symbol='difference')}")
    return sentences
