"""The findings of `analyse` in words, and its tests as sentences for a paper."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...experiment import Dataset
from ..published.printed_results import Published
from ..report.apa import apa, apa_chi_square, degrees, listed, losses, p_is, people, percent, two, whole
from ..statistics import ALPHA
from .analysis import Analysis
from .condition_labels import Condition
from .planned_sentences import planned_details, planned_headline, planned_results, published_shares

Conditions = Mapping[str, Condition]
_NO_PREFERENCE = {
    "even": "the evidence was for an even split",
    "unclear": "there was no reliable preference",
    "untested": "no test was possible",
}


def findings(analysis: Analysis, conditions: Conditions) -> tuple[list[str], list[str]]:
    """The headline, and the details."""
    rows = _conflict(analysis.choice_tests)
    verdicts = [(conditions[row["design"]], row["item"], row["verdict"]) for row in rows]
    headline = [*planned_headline(analysis, conditions), *_effect(verdicts)]
    details = planned_details(analysis, conditions)
    planned = {side.condition for each in analysis.planned for side in each.sides}
    for name, condition in conditions.items():
        own = [_plainly(row, condition) for row in rows if row["design"] == name]
        if own and (condition.tests_base_rates or name not in planned):
            details.append(f"{condition.heading}: {' '.join(own)}")
    pairs = [row for row in _pairs(analysis) if row["verdict"] != "untested"]
    differing = [
        f"{_pair(row, conditions)} (corrected {p_is(row['p_holm'])})" for row in pairs if row["p_holm"] < ALPHA
    ]
    if differing:
        details.append(f"The choices on conflict items differed between {'; and between '.join(differing)}.")
    elif pairs:
        details.append("No two conditions differed reliably on the conflict items.")
    return headline or [_NOTHING_PLANNED], details + _who_counts(analysis, conditions)


_NOTHING_PLANNED = "The design plans no comparison, so this report describes the choices and concludes nothing."


def _conflict(tests: pd.DataFrame) -> list[dict]:
    return [row for row in tests.to_dict("records") if row["family"] == "conflict"]


def _pairs(analysis: Analysis) -> list[dict]:
    return [row for row in analysis.contrasts.to_dict("records") if row["family"] == "pairs of conditions"]


def _pair(row: Mapping[Any, Any], conditions: Conditions) -> str:
    return f"{conditions[row['first_condition']].title} and {conditions[row['second_condition']].title}"


def _effect(verdicts: list[tuple[Condition, str, str]]) -> list[str]:
    """The effect is named only for conditions whose trials gave a common and a rare outcome."""
    inverse = [(condition.title, verdict) for condition, _, verdict in verdicts if condition.tests_base_rates]
    shown = list(dict.fromkeys(title for title, verdict in inverse if verdict == "above"))
    others = list(dict.fromkeys(title for title, verdict in inverse if verdict != "untested" and title not in shown))
    sentences = []
    if shown:
        sentences.append(f"The inverse base-rate effect appears in {listed(shown)}.")
        sentences += [f"It is not reliably shown in {listed(others)}."] if others else []
    elif others:
        sentences.append("These data do not show a reliable inverse base-rate effect.")
    elif inverse:
        sentences.append("These data allow no test of the inverse base-rate effect.")
    sentences += [
        f"On {item} in {condition.title}, {_saying(verdict, condition, item)}."
        for condition, item, verdict in verdicts
        if not condition.tests_base_rates and not condition.design.comparisons
    ]
    return [" ".join(sentences)] if sentences else []


def _saying(verdict: str, condition: Condition, item: str) -> str:
    if verdict in _NO_PREFERENCE:
        return _NO_PREFERENCE[verdict]
    return f"{condition.side(item, second=verdict == 'above')} was preferred"


def _plainly(row: Mapping[Any, Any], condition: Condition) -> str:
    text = f"On {row['item']}, {_saying(row['verdict'], condition, row['item'])}"
    if row["verdict"] == "untested":
        return f"{text}. {row['note']}"
    interval = "" if math.isnan(row["t"]) else f", 95% CI {percent(row['ci_low'])} to {percent(row['ci_high'])}"
    chosen = f"{percent(row['rare_share'])} {condition.side(row['item'], second=True, short=True)}"
    return f"{text} ({chosen}{interval}, corrected {p_is(row['p_holm'])}).{losses(row)}"


def _who_counts(analysis: Analysis, conditions: Conditions) -> list[str]:
    found = []
    if len(analysis.exclusions):
        changed = []
        for kept, everyone, key in (
            (analysis.comparisons.to_dict("records"), analysis.comparisons_everyone.to_dict("records"), "comparison"),
            (_conflict(analysis.choice_tests), _conflict(analysis.choice_tests_everyone), "item"),
        ):
            verdicts = {(row["design"], row[key]): row["verdict"] for row in kept}
            for row in (each for each in everyone if verdicts.get((each["design"], each[key])) != each["verdict"]):
                if key == "item":
                    condition = conditions[row["design"]]
                    changed.append(f"on {row[key]} in {condition.title} {_saying(row['verdict'], condition, row[key])}")
                else:
                    holds = "holds" if row["verdict"] == "above" else "is not shown"
                    changed.append(f"“{row[key]}” {holds} in {row['design']}")
        analysed = {sample.name for sample in analysis.samples}
        emptied = [condition.title for name, condition in conditions.items() if name not in analysed]
        found.append(
            f"The exclusion rule left out {people(len(analysis.exclusions))}"
            + (f", which left nobody in {listed(emptied)}" if emptied else "")
            + f". With everyone included, {listed(changed) or 'the conclusions are the same'}."
        )
    if isinstance(analysis.data, Dataset) and analysis.data.left_out:
        found.append("Some runs are not analysed. The reasons are under Who is counted.")
    return found


def pooled_findings(analysis: Analysis, conditions: Conditions) -> tuple[list[str], list[str]]:
    """For published counts, where pooled tests are all that there is."""
    assert isinstance(analysis.data, Published)
    verdicts, found, planned = [], [], published_shares(analysis.data, conditions)
    tests = {(row["design"], row["item"]): row for row in analysis.chi_square.to_dict("records")}
    counts = {(row["design"], row["item"]): row for row in analysis.transfer.to_dict("records")}
    for name, condition in conditions.items():
        parts = []
        for kind in (each for each in condition.structure.types if each.kind == "conflict"):
            test = tests[name, kind.name]
            rare = sum(counts[name, kind.name][f"n_{role}"] for role in kind.second) / test["n"]
            verdict = "unclear" if test["p"] >= ALPHA else "above" if rare > 0.5 else "below"
            verdicts.append((condition, kind.name, verdict))
            chosen = f"{percent(rare)} {condition.side(kind.name, second=True, short=True)}"
            parts.append(f"On {kind.name}, {chosen}, {apa_chi_square(test)}")
        found += [f"{condition.heading}: {' '.join(parts)}"] if parts else []
    found += [
        f"Between the conditions, {apa_chi_square(row)}" for row in tests.values() if row["design"] == "between all"
    ]
    caveat = "These tests pool each person’s responses, which makes p too small."
    headline = _effect(verdicts) or planned[:1] or ["These are the published shares of each response."]
    return headline, [
        *(each for each in planned if each not in headline),
        *found,
        *([caveat] if found else []),
        "Published counts allow no test over participants.",
    ]


def results_sentences(analysis: Analysis, conditions: Conditions) -> list[str]:
    paragraphs = planned_results(analysis, conditions)
    for design, tests in analysis.choice_tests.groupby("design", sort=False):
        condition = conditions[str(design)]
        sentences = [
            f"On {row['item']}, {_preference(row, condition)}, {apa(row, 'rare_share')}{losses(row)}"
            for row in sorted(tests.to_dict("records"), key=lambda row: row["family"] != "conflict")
        ]
        for table, measure, write in (
            (analysis.predictor_accuracy, "accuracy", {}),
            (analysis.response_time_tests, f"the time in ms of {condition.difference} choices", {"write": whole}),
            (analysis.confidence_tests, f"confidence in {condition.difference} choices", {"write": two}),
        ):
            sentences += [
                f"For {measure} on {row['item']}, {apa(row, 'difference', symbol='difference', **write)}"
                for row in table.loc[table["design"] == design].to_dict("records")
            ]
        paragraphs.append(f"{condition.heading}. {' '.join(sentences)}")
    between = [
        f"Over all conditions, the test of the share on {row['item']} gave "
        f"F({degrees(row['df1'])}, {degrees(row['df2'])}) = {two(row['f'])}, {p_is(row['p'])}."
        for row in analysis.omnibus.to_dict("records")
        if not row["note"]
    ]
    sayings = {"above": "differed", "below": "differed", "untested": "could not be compared"}
    for row in _pairs(analysis):
        saying = sayings.get(row["verdict"], "did not differ reliably")
        test = apa(row, "difference", symbol="difference")
        between.append(f"On {row['item']}, the shares of {_pair(row, conditions)} {saying}, {test}")
    return [*paragraphs, *([" ".join(between)] if between else [])]


def _preference(row: Mapping[Any, Any], condition: Condition) -> str:
    saying = _saying(row["verdict"], condition, row["item"])
    if condition.has_plain_sides(row["item"]):
        return saying
    first, second = (condition.side(row["item"], second=each) for each in (False, True))
    return f"{saying} (share of {second} against {first})"
