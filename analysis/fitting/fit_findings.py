"""What a fit's report says about the leading model: what it predicts, where it fails, and what needs attention."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from scipy import stats

from ...experiment.trials.response_kinds import RATING_ASSUMPTION
from ...models.core.model_titles import all_in_prose, as_sentence, in_prose
from ..behaviour.condition_labels import ConditionLabels, Conditions, conditions_of
from ..report.apa import listed, one, p_is, percent, share
from ..statistics import ALPHA
from .likelihood import POPULATION_LIKELIHOODS
from .model_comparison import ModelComparison

MOST_EXAMPLES = 3
_CHECKS_IN_WORDS = {
    "learning": "accuracy on {kind} in block {block} of {phase}",
    "mean": "the mean share of {level} responses on {item}",
    "spread": "the SD of participants’ shares on {item}",
    "shares": "the proportion of participants with a share of {level} on {item}",
    "pattern": "the proportion of participants whose share is above .5 on {pattern}",
}


def findings(comparison: ModelComparison) -> list[str]:
    """List the paragraphs that follow the report's answer. All but the planned checks are about the leading model."""
    conditions = conditions_of(comparison.data)
    predictions = [_rare_shares(comparison, conditions), _ratings(comparison, conditions)]
    paragraphs = [
        " ".join(filter(None, predictions)),
        _planned_misses(comparison, conditions),
        _condition_differences(comparison, conditions),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def cautions(comparison: ModelComparison) -> list[str]:
    """List what could change the report's answer. Lesser notes on each fit go with the diagnostics."""
    leader = comparison.order[0]
    warnings = comparison.estimator.cautions(comparison.participant_count)
    if comparison.estimator.quick and len(comparison.results) > 1:
        warnings.append("This was a quick search, which can stop short of the best fit. Do not rest a paper on it.")
    unsettled = all_in_prose(note.model for note in comparison.notes if note.key == "unsettled")
    if unsettled:
        warnings.append(f"The searches for {listed(unsettled)} have not settled, so better fits may exist.")
    unranked = all_in_prose(note.model for note in comparison.notes if note.key == "no df")
    if unranked and len(unranked) < len(comparison.results):
        warnings.append(f"These data are too few to test {listed(unranked)}, so the ranking leaves that out.")
    warnings += [note.text for note in comparison.notes if note.key == "diverged" and note.model == leader]
    return warnings


def adequacy(comparison: ModelComparison) -> str:
    """Say whether the leading model reproduces the data. Published counts have no checks, so their G2 is tested."""
    leader = comparison.order[0]
    checks = _leaders_rows(comparison.model_checks, comparison)
    if checks.empty:
        fit = comparison.results[leader]
        if comparison.samples or fit.df <= 0 or stats.chi2.sf(fit.g2, fit.df) >= ALPHA:
            return ""
        return (
            f"The misfit of {in_prose(leader)} is more than sampling error would give, so it misses part of the data."
        )
    missed = sum(checks["misfit"])
    if len(checks) == 1:
        verdict = "reliably misses" if missed else "is consistent with"
        return as_sentence(f"{in_prose(leader)} {verdict} the one statistic of the data that was checked.")
    verdict = f"reliably misses {missed} of the" if missed else "reliably misses none of the"
    return as_sentence(f"{in_prose(leader)} {verdict} {len(checks)} statistics of the data that were checked.")


def misfit_details(comparison: ModelComparison) -> str:
    """Give examples of the leading model's failed checks, or else say how many it comes near to failing."""
    checks = _leaders_rows(comparison.model_checks, comparison)
    if checks.empty:
        return ""
    model = in_prose(comparison.order[0])
    failed = checks.loc[checks["misfit"]]
    if failed.empty:
        outside = sum((checks["observed"] < checks["low"]) | (checks["observed"] > checks["high"]))
        return (
            f"The data fall outside the 95% range of {model} on {outside} of {len(checks)} statistics. About "
            f"{ALPHA * len(checks):.0f} would be expected by chance."
        )
    conditions = conditions_of(comparison.data)
    examples = [_failed_check(row, conditions) for row in _worst_checks(failed).to_dict("records")]
    verb = "include" if len(failed) > len(examples) else "are"
    return f"The misses of {model} {verb}: {'; '.join(examples)}."


def outcome_kind(kind: str, condition: ConditionLabels) -> str:
    """Name the outcomes of one learning curve, in the design's own words if it has any."""
    if condition.words:
        kind = {"C": condition.words.common, "R": condition.words.rare}.get(kind, kind)
    return f"{kind} outcomes"


def pattern_in_words(items: str, levels: str, condition: ConditionLabels) -> str:
    """Name a pattern by the items on which its share is high. `items` and `levels` are cells of a table of checks."""
    longest_first = sorted(condition.structure.type_names, key=len, reverse=True)  # a name may itself hold a comma
    names = re.findall("|".join(map(re.escape, longest_first)), items)
    high = [name for name, level in zip(names, levels.split(", "), strict=True) if level == "high"]
    if not high:
        return "none of the items"
    return listed(high) if len(high) == len(names) else f"{listed(high)} only"


def _leaders_rows(table: pd.DataFrame, comparison: ModelComparison) -> pd.DataFrame:
    return table if table.empty else table.loc[table["model"] == comparison.order[0]]


def _in_condition(name: str, conditions: Conditions) -> str:
    return f" in {conditions[name].title}" if len(conditions) > 1 else ""


def _rare_shares(comparison: ModelComparison, conditions: Conditions) -> str:
    """Set the model's rare share beside people's, on each condition's first conflict item."""
    predictions = _leaders_rows(comparison.predictions, comparison)
    sentences = []
    for name, condition in conditions.items():
        conflicts = [item for item in condition.structure.types if item.kind == "conflict"]
        if not conflicts:
            continue
        item = conflicts[0]
        rows = predictions.loc[(predictions["design"] == name) & (predictions["item"] == item.name)]
        rare = rows.loc[rows["role"].isin(item.second), ["observed", "predicted"]].sum()
        both = rows.loc[rows["role"].isin(item.first + item.second), ["observed", "predicted"]].sum()
        if both["observed"]:
            observed, predicted = map(percent, rare / both)
            sides = f"{condition.side(item.name, second=True)} over {condition.side(item.name, second=False)}"
            sentences.append(
                f"On {item.name}{_in_condition(name, conditions)}, participants chose {sides} {observed} of the "
                f"time, and {in_prose(comparison.order[0])} predicts {predicted}."
            )
    if not sentences:
        return ""
    pooling = "Each share counts everyone’s responses together."
    if comparison.likelihood in POPULATION_LIKELIHOODS:
        pooling += " The model’s is for new participants from its fitted population."
    opening = "The key test item is a conflict: it joins two cues that predicted different outcomes."
    return " ".join([opening, *sentences, pooling])


def _ratings(comparison: ModelComparison, conditions: Conditions) -> str:
    """Say how near the model's ratings are to people's, and name the item on which they are furthest."""
    ratings = _leaders_rows(comparison.predicted_ratings, comparison)
    if ratings.empty:
        return ""
    errors = (ratings["predicted"] - ratings["observed"]).abs() / (ratings["scale_high"] - ratings["scale_low"])
    worst = ratings.to_dict("records")[int(errors.to_numpy().argmax())]
    where = f"“{worst['item']}” in the phase “{worst['phase']}”{_in_condition(worst['design'], conditions)}"
    mean_error = percent(errors.to_numpy().mean())
    return (
        f"The ratings were not fitted. Those of {in_prose(comparison.order[0])} differ from the participants’ means "
        f"by {mean_error} of the scale on average. They differ most on {where}, where it predicts a "
        f"rating of {one(worst['predicted'])} for “{worst['rated']}” and participants gave {one(worst['observed'])}. "
        f"{RATING_ASSUMPTION}"
    )


def _planned_misses(comparison: ModelComparison, conditions: Conditions) -> str:
    """Say which models miss the items of the planned comparisons, since the study was made to measure those."""
    checks = comparison.model_checks
    if checks.empty:
        return ""
    failed = checks.loc[checks["planned"] & checks["misfit"]]
    sentences = []
    for model in comparison.order:
        misses = [_failed_check(row, conditions) for row in failed.loc[failed["model"] == model].to_dict("records")]
        if len(misses) > MOST_EXAMPLES:
            misses[MOST_EXAMPLES:] = [f"{len(misses) - MOST_EXAMPLES} more"]
        if misses:
            sentences.append(as_sentence(f"{in_prose(model)} reliably misses {listed(misses)}."))
    if sentences:
        sentences.insert(0, "A model should reproduce the items of the planned comparisons.")
    return " ".join(sentences)


def _worst_checks(failed: pd.DataFrame) -> pd.DataFrame:
    """Pick the largest miss of each kind of check. The bins of a histogram count only if nothing else fails."""
    misses = (failed["observed"] - failed["predicted"]).abs()
    worst_first = failed.iloc[misses.argsort()[::-1]]
    other_than_bins = worst_first.loc[worst_first["check"] != "shares"]
    if len(other_than_bins):
        worst_first = other_than_bins
    return worst_first.drop_duplicates("check").head(MOST_EXAMPLES)


def _failed_check(row: Mapping[Any, Any], conditions: Conditions) -> str:
    condition = conditions[row["design"]]
    pattern = pattern_in_words(row["item"], row["level"], condition) if row["check"] == "pattern" else ""
    what = _CHECKS_IN_WORDS[row["check"]].format(**row, kind=outcome_kind(row["item"], condition), pattern=pattern)
    where = _in_condition(row["design"], conditions)
    return f"{what}{where} ({share(row['predicted'])} predicted, {share(row['observed'])} observed)"


def _condition_differences(comparison: ModelComparison, conditions: Conditions) -> str:
    differences = _leaders_rows(comparison.condition_differences, comparison)
    if differences.empty:
        return ""
    model = in_prose(comparison.order[0])
    reliable = differences.loc[differences["p_holm"] < ALPHA].sort_values("p")
    if reliable.empty:
        return f"No parameter of {model} differs reliably between the conditions."
    clauses = []
    for row in reliable.head(MOST_EXAMPLES).to_dict("records"):
        direction = "higher" if row["difference"] > 0 else "lower"
        where = f"in {conditions[row['first']].title} than in {conditions[row['second']].title}"
        clauses.append(f"{row['parameter']} is {direction} {where} (Holm-corrected {p_is(row['p_holm'])})")
    text = f"In {model}, {'; '.join(clauses)}."
    if len(reliable) > MOST_EXAMPLES:
        text += f" The table has {len(reliable) - MOST_EXAMPLES} more differences."
    return text
