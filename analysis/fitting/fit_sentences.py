"""What `fit` found, and how, in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from scipy import stats

from ...experiment import Design
from ...models import Model
from ..behaviour.condition_labels import Condition, conditions_of
from ..behaviour.method_section import exclusion_sentence
from ..report.apa import listed, one, p_is, people, percent, share, short, two
from ..statistics import ALPHA
from .fit_setup import NO_SCORED_RESPONSE as SILENT
from .model_comparison import ModelComparison as Comparison
from .pooled_fits import ORDERS
from .population.population_tables import UNIDENTIFIED
from .ranking import BEHIND, TIES
from .replicated_studies import uneven_phases

_SCORED = {
    "population": "each response, in training and at test",
    "population-test": "each test response",
    "table": "the table of test responses by item",
    "test-trials": "each test response",
    "all-trials": "each response, in training and at test",
}
_MATCHED = (
    " As training lasted longer for some people than for others, each simulated person was matched to the "
    "participant’s responses in the earlier blocks."
)
Conditions = Mapping[str, Condition]


def ranking_measure(comparison: Comparison) -> str:
    return "held-out deviance" if len(comparison.held_out) else "AIC"


def findings(comparison: Comparison) -> list[str]:
    """The first says what the data decide."""
    first, conditions = comparison.order[0], conditions_of(comparison.data)
    notes = [str(each) for each in comparison.notes if each.key == "no df" or each.model == first]
    rivals = [each.model for each in comparison.notes if each.key == "unsettled" and each.model != first]
    notes += [f"The searches for {listed(rivals)} have not settled, so better fits may exist."] * bool(rivals)
    details = [say(comparison, first, conditions) for say in (_rare_shares, _misfit, _differences)]
    return [_headline(comparison), *filter(None, details), *notes]


def _headline(comparison: Comparison) -> str:
    fits, ranking = comparison.fits.set_index("model"), comparison.decisive
    first, who = comparison.order[0], people(sum(map(len, comparison.samples)))
    best = comparison.results[first]
    fit = f"G²({best.df:,}) = {one(best.g2)}" if comparison.likelihood == "table" else f"a deviance of {one(best.g2)}"
    if best.df <= 0:
        advice = "Fit single trials, with --likelihood population." if comparison.samples else "Fix some parameters."
        return f"No model is ranked, because none has fewer free parameters than the table has cells. {advice}"
    if sum(each.df > 0 for each in comparison.results.values()) == 1:
        alone = " No other model has degrees of freedom, so none is ranked against it." * (len(fits) > 1)
        return f"Over {who if comparison.samples else 'the published counts'}, {first} fits with {fit}.{alone}"
    if not comparison.samples:
        second = comparison.order[1]
        return (
            "Published counts hold no single participants, so they name no winner. By BIC, which takes every response "
            f"as independent, {first} comes first, with {fit}, and {second} is "
            f"{one(fits.loc[second, 'bic'] - fits.loc[first, 'bic'])} behind."
        )
    rivals = ranking.iloc[1:]
    level, behind = rivals.loc[rivals["verdict"] != BEHIND], rivals.loc[rivals["verdict"] == BEHIND, "model"]
    nearest = (level if len(level) else rivals).iloc[0]
    lead = f"leads {nearest['model']} by {two(nearest['behind_best'])} a participant in {ranking_measure(comparison)}"
    lead += "" if pd.isna(nearest["ci_low"]) else f", 95% CI [{two(nearest['ci_low'])}, {two(nearest['ci_high'])}]"
    if comparison.winner:
        return f"Over {who}, {first} predicts people best. It {lead}."
    tied = [first, *level["model"]]
    among = f"between {listed(tied)}" if len(tied) <= 4 else f"among {len(tied)} models"
    rest = f"{listed(behind) if len(behind) <= 4 else f'{len(behind)} others'} {'are' if len(behind) > 1 else 'is'}"
    return (
        f"Over {who}, the data do not decide {among}{f', though {rest} reliably behind' * bool(len(behind))}. "
        f"The first, {first}, {lead}, which is {TIES[nearest['verdict']]}."
    )


def _rare_shares(comparison: Comparison, model: str, conditions: Conditions) -> str:
    predictions, said = comparison.predictions.loc[comparison.predictions["model"] == model], []
    for name, condition in conditions.items():
        kind = next((each for each in condition.structure.types if each.kind == "conflict"), None)
        if kind is not None:
            rows = predictions.loc[(predictions["design"] == name) & (predictions["item"] == kind.name)]
            rare, both = (
                rows.loc[rows["role"].isin(roles), ["observed", "predicted"]].sum()
                for roles in (kind.second, kind.first + kind.second)
            )
            if both["observed"]:
                observed, predicted = map(percent, rare / both)
                where = f"{kind.name}{_within(name, conditions)}"
                said.append(f"a {condition.share} of {predicted} on {where}, against people’s {observed}")
    return f"The fit of {model} predicts {'; '.join(said)}." if said else ""


def _within(name: str, conditions: Conditions) -> str:
    return f" in {conditions[name].title}" if len(conditions) > 1 else ""


def _misfit(comparison: Comparison, model: str, conditions: Conditions) -> str:
    fit, checks = comparison.results[model], comparison.model_checks
    if checks.empty:
        poor = not comparison.samples and fit.df > 0 and stats.chi2.sf(fit.g2, fit.df) < ALPHA
        return f"The G² of {model} is more than sampling error would give, so it misses part of the data." * bool(poor)
    checks = checks.loc[checks["model"] == model]
    failed = checks.loc[checks["misfit"]]
    if failed.empty:
        outside = sum((checks["observed"] < checks["low"]) | (checks["observed"] > checks["high"]))
        return (
            f"None of the {len(checks)} checks of {model} fails reliably. People lie outside the range of its "
            f"simulated studies in {outside}, where chance would give about {ALPHA * len(checks):.0f}."
        )
    worst = failed.iloc[(failed["observed"] - failed["predicted"]).abs().argsort()[::-1]]
    worst = worst.loc[worst["check"] != "shares"] if (worst["check"] != "shares").any() else worst
    said = [
        f"{_checked(row, conditions[row['design']])}{_within(row['design'], conditions)} "
        f"({share(row['predicted'])} against people’s {share(row['observed'])})"
        for row in worst.drop_duplicates("check").head(3).to_dict("records")
    ]
    which = ", such as" if len(failed) > len(said) else ":"
    return f"Studies simulated from {model} miss {len(failed)} of {len(checks)} checks{which} {'; '.join(said)}."


def outcome_kind(kind: str, condition: Condition) -> str:
    """What to call the outcomes of one learning curve."""
    words = {"C": condition.words.common, "R": condition.words.rare} if condition.words else {}
    return f"{words.get(kind, kind)} outcomes"


def _checked(row: Mapping[Any, Any], condition: Condition) -> str:
    """One row of `model_checks`, in words."""
    return {
        "learning": "accuracy on {kind} in block {block} of {phase}",
        "mean": "the mean share of {level} on {item}",
        "spread": "the SD of people’s shares on {item}",
        "shares": "how many people have a share of {level} on {item}",
        "pattern": "how many people are {level} on {item}",
    }[row["check"]].format(**row, kind=outcome_kind(row["item"], condition))


def _differences(comparison: Comparison, model: str, conditions: Conditions) -> str:
    if comparison.condition_differences.empty:
        return ""
    rows, names = comparison.condition_differences, {name: each.title for name, each in conditions.items()}
    rows = rows.loc[(rows["model"] == model) & (rows["p_holm"] < ALPHA)].sort_values("p")
    if rows.empty:
        return f"No parameter of {model} differs reliably between the conditions."
    said = [
        f"{row['parameter']} is {'higher' if row['difference'] > 0 else 'lower'} in {names[row['first']]} than in "
        f"{names[row['second']]} (Holm-corrected {p_is(row['p_holm'])})"
        for row in rows.head(3).to_dict("records")
    ]
    return f"In {model}, {'; '.join(said)}." + f" The table has {len(rows) - 3} more differences." * (len(rows) > 3)


def cautions(comparison: Comparison) -> list[str]:
    count, said = sum(map(len, comparison.samples)), []
    said += comparison.estimator.cautions(count)
    if comparison.estimator.quick and len(comparison.results) > 1:
        said.append("This was a quick search, which can stop short of the best fit. Do not rest a paper on it.")
    return said


def method_paragraphs(comparison: Comparison) -> list[str]:
    models = [each.model for each in comparison.results.values()]
    count, scored = sum(map(len, comparison.samples)), _SCORED[comparison.likelihood]
    what = f"{listed(model.label for model in models)} {'were' if len(models) > 1 else 'was'} fitted"
    if count:
        fitted = (
            f"Models. With ibre (seed {comparison.seed}), {what} to {people(count)}, by replaying each one’s own "
            f"trials and scoring {scored}. Watched and unanswered trials were learned from, but not scored."
        )
        silent = list(comparison.exclusions["reason"]).count(SILENT)
        fitted += f" {exclusion_sentence(comparison.rule, len(comparison.exclusions) - silent)}"
        fitted += f" The fit leaves out {people(silent)} with {SILENT}." * bool(silent)
    else:
        fitted = f"Models. With ibre (seed {comparison.seed}), {what} to {scored}, replaying {ORDERS} fixed trial "
        fitted += "orders for each design."
    held = [f"{name} at {value:g} in {model.label}" for model in models for name, value in model.fixed.items()]
    fitted += f" Parameters held were {listed(held)}." * bool(held)
    paragraphs = [
        f"{fitted} {extension_note(models, comparison.data.designs)}".strip(),
        f"Estimation. {comparison.estimator.describe_estimation(comparison.effort['bootstrap'])}",
    ]
    return [*paragraphs, _comparison_method(comparison)] if count > 1 else paragraphs


def _comparison_method(comparison: Comparison) -> str:
    if folds := comparison.effort["folds"]:
        score = f"their deviance when held out of the fit, in {folds} folds"
    else:
        score = f"their part of the AIC: their deviance, plus {comparison.estimator.wording.penalty}"
    ranked = (
        f"Participants were the observations. Each was scored by {score}. A model counted as behind the first only "
        "if the mean difference exceeded its paired 95% t margin, with Monte Carlo error and the disagreement "
        "between searches added. "
    )
    return (
        f"Evaluation. {ranked * (len(comparison.decisive) > 1)}Fits were checked by simulating studies on the "
        "participants’ own trials, and comparing learning curves, the means and spreads of people’s shares at test, "
        "and their patterns over test items, with Bonferroni’s correction."
    ) + _MATCHED * any(uneven_phases(each).any() for each in comparison.samples)


def results_paragraphs(comparison: Comparison) -> list[str]:
    headline, *rest = findings(comparison)
    first, rivals = comparison.order[0], comparison.decisive.iloc[1:]
    behind = [
        f"{row['model']} {two(row['behind_best'])} [{two(row['ci_low'])}, {two(row['ci_high'])}]"
        for row in rivals.to_dict("records")
    ]
    headline += f" The distances behind {first}, with 95% CIs, were: {'; '.join(behind)}." * (len(behind) > 1)
    rows = comparison.parameters
    rows = rows.loc[(rows["model"] == first) & (rows["status"] != "fixed")]
    estimates = [_estimate(row) for row in rows.to_dict("records")]
    return [
        headline,
        *[f"The estimates for {first} were: {'; '.join(estimates)}."] * bool(estimates),
        *[" ".join(rest)] * bool(rest),
    ]


def _estimate(row: Mapping[Any, Any]) -> str:
    text = f"{row['parameter']}{', M' if 'sd' in row else ''} = {short(row['value'])}"
    text += f", 95% CI [{short(row['ci_low'])}, {short(row['ci_high'])}]" if "ci_low" in row else ""
    text += f", SD = {short(row['sd'])}" if "sd" in row else ""
    status = row["status"]
    return text + ("" if status == "free" else f" ({status})" if status == UNIDENTIFIED else f" (at its {status})")


def extension_note(models: Iterable[Model], designs: Sequence[Design]) -> str:
    extended = [model for model in models if not model.native_bars]
    if not extended or not any(design.display.has_heights for design in designs):
        return ""
    return (
        f"Putting {listed(dict.fromkeys(model.name for model in extended))} on bars is ibre’s extension, and no part "
        "of the original theory. A name alone means that a bar counts as present above a threshold; “graded” scales a "
        "cue by its height, and “thermometer” makes each of Corner’s nodes a cue."
    )
