"""Putting the choices on test items into words: for the top of the report of `analyse`, and for a paper's Results."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ..published.printed_results import Published
from ..report.apa import Row, apa, apa_chi_square, degrees, final_p, listed, losses, p_is, percent, share, two, whole
from ..statistics import ALPHA
from .analysis import Analysis
from .condition_labels import ConditionLabels, Conditions
from .inference import NO_PREFERENCE, PAIRS_OF_CONDITIONS
from .planned_sentences import published_shares
from .pooled import BETWEEN_ALL

_WITHOUT_A_PREFERENCE = {
    "even": "the evidence was for an even split",
    "unclear": "there was no reliable preference",
    "untested": "no test was possible",
}
_APPEARS = "the effect appears"
_FINDINGS = {
    "above": _APPEARS,
    "unclear": "it is not reliably shown",
    "even": "it is not reliably shown",
    "below": "the common outcome was preferred",
}
"""What each verdict on a conflict item means for the inverse base-rate effect."""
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


def conflict_headline(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write the paragraph of the report's headline on the conflict items, or none if there is nothing to say."""
    verdicts = [_verdict_of(row, conditions) for row in _family_rows(analysis.choice_tests, "conflict")]
    return _effect_headline(verdicts, conditions)


def _effect_headline(verdicts: Sequence[_ItemVerdict], conditions: Conditions) -> list[str]:
    """Write one paragraph on the conflict items, or none if there is nothing to say.

    The inverse base-rate effect is named only for conditions whose trials gave a common and a rare outcome.
    """
    sentences = _base_rate_sentences([found for found in verdicts if found.condition.tests_base_rates], conditions)
    for found in verdicts:
        if not found.condition.tests_base_rates and not found.condition.design.comparisons:
            where = f" in {found.condition.title}" if len(conditions) > 1 else ""
            sentences.append(f"On {found.item}{where}, {found.in_words()}.")
    return [" ".join(sentences)] if sentences else []


def _base_rate_sentences(verdicts: Sequence[_ItemVerdict], conditions: Conditions) -> list[str]:
    """Say where the effect appears and where it does not, item by item wherever a condition's items disagree."""
    if not verdicts:
        return []
    tested = [found for found in verdicts if found.verdict != "untested"]
    if not tested:
        return ["These data allow no test of the inverse base-rate effect."]
    if not any(found.verdict == "above" for found in tested):
        return ["These data do not show a reliable inverse base-rate effect."]
    if len(conditions) > 1:
        clauses = _findings_by_condition(tested)
    elif all(found.verdict == "above" for found in tested):
        clauses = [f"{_APPEARS} in these data"]
    else:
        clauses = _findings_by_item(tested)
    clauses[0] = clauses[0].replace(_APPEARS, "the inverse base-rate effect appears")
    return [f"{clause[0].upper()}{clause[1:]}." for clause in clauses]


def _findings_by_condition(verdicts: Sequence[_ItemVerdict]) -> list[str]:
    """List together the conditions that have one finding on all their items. Give each other one its own clause."""
    titles_by_finding: dict[str, list[str]] = {finding: [] for finding in _FINDINGS.values()}
    clauses = []
    for title in dict.fromkeys(found.condition.title for found in verdicts):
        own = [found for found in verdicts if found.condition.title == title]
        first, *others = _findings_by_item(own)
        if others:
            clauses.append(f"in {title}, {first}, but {', and '.join(others)}")
        else:
            titles_by_finding[_FINDINGS[own[0].verdict]].append(title)
    throughout = [f"{finding} in {listed(titles)}" for finding, titles in titles_by_finding.items() if titles]
    return sorted([*throughout, *clauses], key=lambda clause: _APPEARS not in clause)


def _findings_by_item(verdicts: Sequence[_ItemVerdict]) -> list[str]:
    """Give a clause for each finding in one condition, which names its items. Those that show the effect come first."""
    items_by_finding: dict[str, list[str]] = {finding: [] for finding in _FINDINGS.values()}
    for found in verdicts:
        items_by_finding[_FINDINGS[found.verdict]].append(found.item)
    return [f"{finding} on {listed(items)}" for finding, items in items_by_finding.items() if items]


def conflict_details(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write a paragraph on each condition's conflict items, unless its own comparisons speak for it."""
    conflict_rows = _family_rows(analysis.choice_tests, "conflict")
    with_a_plan = {side.condition for planned in analysis.planned for side in planned.sides}
    paragraphs = []
    for name, condition in conditions.items():
        if name in with_a_plan and not condition.tests_base_rates:
            continue
        sentences = [_conflict_sentence(row, analysis, conditions) for row in conflict_rows if row["design"] == name]
        if sentences:
            opening = f"{condition.heading}: " if len(conditions) > 1 else ""
            paragraphs.append(opening + " ".join(sentences))
    return [*paragraphs, *_contrast_details(analysis, conditions)]


def _as_preferred(row: Row, found: _ItemVerdict, analysis: Analysis) -> tuple[Row, bool]:
    """Restate an item's test as one of the first side's share, if that side was preferred.

    Also say whether the share is still the second side's. It must stay so where trials with no response count, since
    the two shares then add up to less than 1.
    """
    if found.verdict != "below" or analysis.rule.missing == "keep":
        return row, True
    mirrored = {
        "rare_share": 1 - row["rare_share"],
        "ci_low": 1 - row["ci_high"],
        "ci_high": 1 - row["ci_low"],
        "t": -row["t"],
        "d": -row["d"],
    }
    return {**row, **mirrored}, False


def _conflict_sentence(row: Row, analysis: Analysis, conditions: Conditions) -> str:
    found = _verdict_of(row, conditions)
    opening = f"On {found.item}, {found.in_words()}"
    if found.verdict == "untested":
        return f"{opening}. {row['note']}"
    row, is_second = _as_preferred(row, found, analysis)
    evidence = [f"{percent(row['rare_share'])} {found.condition.side(found.item, second=is_second, short=True)}"]
    if not math.isnan(row["t"]):
        evidence.append(f"95% CI {percent(row['ci_low'])} to {percent(row['ci_high'])}")
    evidence.append(final_p(row))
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


def conflict_verdicts(tests: pd.DataFrame, conditions: Conditions) -> list[str]:
    """Give the verdict on each conflict item as a clause, which can be set beside those of other participants."""
    clauses = []
    for row in _family_rows(tests, "conflict"):
        found = _verdict_of(row, conditions)
        where = f" in {found.condition.title}" if len(conditions) > 1 else ""
        clauses.append(f"on {found.item}{where} {found.in_words()}")
    return clauses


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
    headline = (
        _effect_headline(verdicts, conditions)
        or comparisons[:1]
        or ["These are the published shares of each response."]
    )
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


def item_results(analysis: Analysis, conditions: Conditions) -> list[str]:
    """Write the paragraphs of a paper's Results on each condition's test items, and on the tests between conditions."""
    paragraphs = []
    for name, tests in analysis.choice_tests.groupby("design", sort=False):
        condition = conditions[str(name)]
        conflict_first = sorted(tests.to_dict("records"), key=lambda row: row["family"] != "conflict")
        sentences = [_item_result(row, analysis, conditions) for row in conflict_first]
        sentences += _other_measure_results(analysis, str(name), condition)
        heading = f"Test items in {condition.title}" if len(conditions) > 1 else "Test items"
        paragraphs.append(f"{heading}. {' '.join(sentences)}")
    between = _between_condition_results(analysis, conditions)
    if between:
        paragraphs.append(" ".join(between))
    return paragraphs


def _item_result(row: Row, analysis: Analysis, conditions: Conditions) -> str:
    """Give an item's verdict and its test, and always say whose share the mean is."""
    found = _verdict_of(row, conditions)
    if math.isnan(row["rare_share"]):
        return f"On {found.item}, {found.in_words()}. {row['note']}"
    row, is_second = _as_preferred(row, found, analysis)
    counted = found.condition.side(found.item, second=is_second)
    whose = f"the share of {counted}"
    if not found.condition.has_plain_sides(found.item):
        whose += f" against {found.condition.side(found.item, second=not is_second)}"
    elif found.in_words().startswith(counted):
        whose = "its share"
    return f"On {found.item}, {found.in_words()}: {whose} was {apa(row, 'rare_share')}{losses(row)}"


def _other_measure_results(analysis: Analysis, name: str, condition: ConditionLabels) -> list[str]:
    measures = (
        (analysis.response_time_tests, f"Response time in ms, for {condition.difference} choices on", whole),
        (analysis.confidence_tests, f"Confidence, for {condition.difference} choices on", two),
    )
    sentences = []
    for row in analysis.predictor_accuracy.to_dict("records"):
        if row["design"] == name and row["participants"]:
            first, _, second = row["item"].partition(" vs ")
            accuracies = f"{share(row['common_accuracy'])} on {first} and {share(row['rare_accuracy'])} on {second}"
            sentences.append(f"Accuracy was {accuracies}, {apa(row, 'difference', symbol='difference')}")
    for tests, measure, write in measures:
        for row in tests.loc[tests["design"] == name].to_dict("records"):
            sentences.append(f"{measure} {row['item']}: {apa(row, 'difference', write, symbol='difference')}")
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
