"""What `fit` found, in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from scipy import stats

from ...experiment import Design
from ...experiment.design.schema import any_has_bars
from ...experiment.errors import argument
from ...models import Model
from ..behaviour.condition_labels import ConditionLabels, Conditions, conditions_of
from ..report.apa import listed, one, p_is, people, percent, share, short, two
from ..statistics import ALPHA
from .model_comparison import ModelComparison
from .population.population_tables import UNIDENTIFIED
from .ranking import BEHIND, TIES

MOST_NAMED_MODELS = 4
"""A sentence names up to this many models, and counts them if there are more."""
MOST_EXAMPLES = 3
_CHECKS_IN_WORDS = {
    "learning": "accuracy on {kind} in block {block} of {phase}",
    "mean": "the mean share of {level} on {item}",
    "spread": "the SD of people’s shares on {item}",
    "shares": "how many people have a share of {level} on {item}",
    "pattern": "how many people are {level} on {item}",
}


def findings(comparison: ModelComparison) -> list[str]:
    """List the report's findings. The first says what the data decide, and the rest are about the leading model."""
    leader = comparison.order[0]
    conditions = conditions_of(comparison.data)
    sentences = [
        headline(comparison),
        _rare_shares(comparison, leader, conditions),
        _misfits(comparison, leader, conditions),
        _condition_differences(comparison, leader, conditions),
    ]
    sentences += [note.text for note in comparison.notes if note.key == "no df" or note.model == leader]
    unsettled = [note.model for note in comparison.notes if note.key == "unsettled" and note.model != leader]
    if unsettled:
        sentences.append(f"The searches for {listed(unsettled)} have not settled, so better fits may exist.")
    return [sentence for sentence in sentences if sentence]


def headline(comparison: ModelComparison) -> str:
    """Write the first sentence of the report, which says which model is best, or why the data do not decide."""
    rankable = [fit for fit in comparison.results.values() if fit.df > 0]
    if not rankable:
        return _none_ranked(comparison)
    if len(rankable) == 1:
        return _one_ranked(comparison)
    if not comparison.samples:
        return _ranked_by_bic(comparison)
    if comparison.winner:
        lead = _lead_over(comparison.final_ranking.iloc[1], comparison)
        return f"Over {people(comparison.participant_count)}, {comparison.winner} predicts people best. It {lead}."
    return _undecided(comparison)


def ranking_measure(comparison: ModelComparison) -> str:
    """Name what the models are ranked by."""
    return "AIC" if comparison.held_out.empty else "held-out deviance"


def _none_ranked(comparison: ModelComparison) -> str:
    advice = "Fix some parameters."
    if comparison.samples:
        advice = f"Fit single trials, with {argument('likelihood', 'population')}."
    return (
        f"No model is ranked, because none has fewer free parameters than the table of test choices has cells. {advice}"
    )


def _one_ranked(comparison: ModelComparison) -> str:
    data = people(comparison.participant_count) if comparison.samples else "the published counts"
    text = f"Over {data}, {comparison.order[0]} fits with {_leaders_fit(comparison)}."
    if len(comparison.results) > 1:
        text += " No other model has degrees of freedom, so none is ranked against it."
    return text


def _ranked_by_bic(comparison: ModelComparison) -> str:
    first, second = comparison.order[:2]
    gap = comparison.results[second].bic - comparison.results[first].bic
    return (
        "Published counts hold no single participants, so they name no winner. By BIC, which takes every response "
        f"as independent, {first} comes first, with {_leaders_fit(comparison)}, and {second} is {one(gap)} behind."
    )


def _undecided(comparison: ModelComparison) -> str:
    leader = comparison.order[0]
    rivals = comparison.final_ranking.iloc[1:]
    tied_rivals = rivals.loc[rivals["verdict"] != BEHIND]
    behind = rivals.loc[rivals["verdict"] == BEHIND, "model"]
    tied = [leader, *tied_rivals["model"]]
    among = f"between {listed(tied)}" if len(tied) <= MOST_NAMED_MODELS else f"among {len(tied)} models"
    text = f"Over {people(comparison.participant_count)}, the data do not decide {among}"
    if len(behind):
        others = listed(behind) if len(behind) <= MOST_NAMED_MODELS else f"{len(behind)} others"
        verb = "are" if len(behind) > 1 else "is"
        text += f", though {others} {verb} reliably behind"
    nearest = tied_rivals.iloc[0]
    return f"{text}. The first, {leader}, {_lead_over(nearest, comparison)}, which is {TIES[nearest['verdict']]}."


def _leaders_fit(comparison: ModelComparison) -> str:
    fit = comparison.results[comparison.order[0]]
    if comparison.likelihood == "table":
        return f"G²({fit.df:,}) = {one(fit.g2)}"
    return f"a deviance of {one(fit.g2)}"


def _lead_over(rival: pd.Series, comparison: ModelComparison) -> str:
    """Say how far the first model is ahead of the one in this row of the ranking."""
    row = rival.to_dict()
    text = f"leads {row['model']} by {two(row['behind_best'])} a participant in {ranking_measure(comparison)}"
    if not pd.isna(row["ci_low"]):
        text += f", 95% CI [{two(row['ci_low'])}, {two(row['ci_high'])}]"
    return text


def _rare_shares(comparison: ModelComparison, model: str, conditions: Conditions) -> str:
    """Set the model's rare share beside people's, on each condition's first conflict item."""
    predictions = comparison.predictions.loc[comparison.predictions["model"] == model]
    clauses = []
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
            where = item.name + _in_condition(name, conditions)
            clauses.append(f"a {condition.share} of {predicted} on {where}, against people’s {observed}")
    if not clauses:
        return ""
    return f"The fit of {model} predicts {'; '.join(clauses)}."


def _in_condition(name: str, conditions: Conditions) -> str:
    return f" in {conditions[name].title}" if len(conditions) > 1 else ""


def _misfits(comparison: ModelComparison, model: str, conditions: Conditions) -> str:
    """Say where the model fails its predictive checks. Published counts have none, so their G2 is tested."""
    checks = comparison.model_checks
    if checks.empty:
        fit = comparison.results[model]
        if not comparison.samples and fit.df > 0 and stats.chi2.sf(fit.g2, fit.df) < ALPHA:
            return f"The G² of {model} is more than sampling error would give, so it misses part of the data."
        return ""
    checks = checks.loc[checks["model"] == model]
    failed = checks.loc[checks["misfit"]]
    if failed.empty:
        outside = sum((checks["observed"] < checks["low"]) | (checks["observed"] > checks["high"]))
        return (
            f"None of the {len(checks)} checks of {model} fails reliably. The data fall outside the model’s 95% range "
            f"on {outside} of them. About {ALPHA * len(checks):.0f} would be expected by chance."
        )
    examples = [_failed_check(row, conditions) for row in _worst_checks(failed).to_dict("records")]
    link = ", such as" if len(failed) > len(examples) else ":"
    return f"Studies simulated from {model} miss {len(failed)} of {len(checks)} checks{link} {'; '.join(examples)}."


def _worst_checks(failed: pd.DataFrame) -> pd.DataFrame:
    """Pick the largest miss of each kind of check. The bins of a histogram count only if nothing else fails."""
    misses = (failed["observed"] - failed["predicted"]).abs()
    worst_first = failed.iloc[misses.argsort()[::-1]]
    other_than_bins = worst_first.loc[worst_first["check"] != "shares"]
    if len(other_than_bins):
        worst_first = other_than_bins
    return worst_first.drop_duplicates("check").head(MOST_EXAMPLES)


def _failed_check(row: Mapping[Any, Any], conditions: Conditions) -> str:
    kind = outcome_kind(row["item"], conditions[row["design"]])
    what = _CHECKS_IN_WORDS[row["check"]].format(**row, kind=kind)
    where = _in_condition(row["design"], conditions)
    return f"{what}{where} ({share(row['predicted'])} against people’s {share(row['observed'])})"


def outcome_kind(kind: str, condition: ConditionLabels) -> str:
    """Name the outcomes of one learning curve, in the design's own words if it has any."""
    if condition.words:
        kind = {"C": condition.words.common, "R": condition.words.rare}.get(kind, kind)
    return f"{kind} outcomes"


def _condition_differences(comparison: ModelComparison, model: str, conditions: Conditions) -> str:
    differences = comparison.condition_differences
    if differences.empty:
        return ""
    reliable = differences.loc[(differences["model"] == model) & (differences["p_holm"] < ALPHA)].sort_values("p")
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


def cautions(comparison: ModelComparison) -> list[str]:
    """List the warnings that go above the findings."""
    warnings = comparison.estimator.cautions(comparison.participant_count)
    if comparison.estimator.quick and len(comparison.results) > 1:
        warnings.append("This was a quick search, which can stop short of the best fit. Do not rest a paper on it.")
    return warnings


def results_paragraphs(comparison: ModelComparison) -> list[str]:
    """Write a paper's Modelling results."""
    opening, *details = findings(comparison)
    leader = comparison.order[0]
    distances = [
        f"{row['model']} {two(row['behind_best'])} [{two(row['ci_low'])}, {two(row['ci_high'])}]"
        for row in comparison.final_ranking.iloc[1:].to_dict("records")
    ]
    if len(distances) > 1:
        opening += f" The distances behind {leader}, with 95% CIs, were: {'; '.join(distances)}."
    paragraphs = [opening]

    parameters = comparison.parameters
    fitted = parameters.loc[(parameters["model"] == leader) & (parameters["status"] != "fixed")]
    if len(fitted):
        estimates = "; ".join(_estimate(row) for row in fitted.to_dict("records"))
        paragraphs.append(f"The estimates for {leader} were: {estimates}.")
    if details:
        paragraphs.append(" ".join(details))
    return paragraphs


def _estimate(row: Mapping[Any, Any]) -> str:
    """Write one row of the table of parameters. Where it has an SD, its value is a mean."""
    name = f"{row['parameter']}, M" if "sd" in row else row["parameter"]
    text = f"{name} = {short(row['value'])}"
    if "ci_low" in row:
        text += f", 95% CI [{short(row['ci_low'])}, {short(row['ci_high'])}]"
    if "sd" in row:
        text += f", SD = {short(row['sd'])}"
    if row["status"] == UNIDENTIFIED:
        text += f" ({UNIDENTIFIED})"
    elif row["status"] != "free":
        text += f" (at its {row['status']})"
    return text


def extension_note(models: Iterable[Model], designs: Sequence[Design]) -> str:
    """Say that putting a present/absent model on bars is our own extension. The text is empty if none was."""
    extended = dict.fromkeys(model.name for model in models if not model.native_bars)
    if not extended or not any_has_bars(designs):
        return ""
    return (
        f"Putting {listed(extended)} on bars is ibre’s extension, and no part "
        "of the original theory. A name alone means that a bar counts as present above a threshold; “graded” scales a "
        "cue by its height, and “thermometer” makes each of Corner’s nodes a cue."
    )
