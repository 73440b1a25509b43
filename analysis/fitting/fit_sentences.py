"""The answer that a fit's report opens with, and its Results for a paper."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ...experiment import Design
from ...experiment.design.schema import any_has_bars
from ...experiment.errors import argument
from ...models import Model
from ...models.core.model_titles import all_in_prose, as_sentence, in_prose
from ..report.apa import listed, one, people, short, two
from .fit_findings import adequacy, findings, misfit_details
from .model_comparison import ModelComparison
from .population.population_tables import UNIDENTIFIED
from .ranking import BEHIND, TIES

MOST_NAMED_MODELS = 4
"""A sentence names up to this many models, and counts them if there are more."""
_MEANINGS = {
    "AIC": "a measure of misfit that charges for each free parameter",
    "held-out deviance": "the misfit to participants who were left out of the fit",
}
_ENCODING_MEANINGS = {
    "threshold": "A name alone means that a bar counts as present above a threshold.",
    "graded": "“Graded” scales a cue by its height.",
    "thermometer": "“Thermometer” makes each of Corner’s nodes a cue.",
}


def answer(comparison: ModelComparison) -> str:
    """Write the report's first paragraph: which model is best or why none is, and whether it reproduces the data."""
    return f"{_headline(comparison)} {adequacy(comparison)}".strip()


def ranking_measure(comparison: ModelComparison) -> str:
    """Name what the models are ranked by."""
    return "AIC" if comparison.held_out.empty else "held-out deviance"


def _headline(comparison: ModelComparison) -> str:
    rankable = [fit for fit in comparison.results.values() if fit.df > 0]
    if not rankable:
        return _none_ranked(comparison)
    if len(rankable) == 1:
        return _one_ranked(comparison)
    if not comparison.samples:
        return _ranked_by_bic(comparison)
    if comparison.winner:
        lead = _lead_over(comparison.final_ranking.iloc[1], comparison)
        winner = in_prose(comparison.winner)
        return f"Over {people(comparison.participant_count)}, {winner} predicts the responses best. It {lead}."
    return _undecided(comparison)


def _none_ranked(comparison: ModelComparison) -> str:
    if comparison.likelihood != "table":
        return (
            "No model is ranked, because none has fewer free parameters than there are independent choices to fit. "
            "Collect more choices, or fix some parameters."
        )
    advice = "Fix some parameters."
    if comparison.samples:
        advice = f"Fit single trials, with {argument('likelihood', 'population')}."
    return (
        f"No model is ranked, because none has fewer free parameters than the table of test choices has cells. {advice}"
    )


def _one_ranked(comparison: ModelComparison) -> str:
    data = people(comparison.participant_count) if comparison.samples else "the published counts"
    return f"Over {data}, {in_prose(comparison.order[0])} fits with {_leaders_fit(comparison)}."


def _ranked_by_bic(comparison: ModelComparison) -> str:
    first, second = comparison.order[:2]
    gap = comparison.results[second].bic - comparison.results[first].bic
    return as_sentence(
        f"{in_prose(first)} fits the published counts best, with {_leaders_fit(comparison)}. By BIC, which adds a "
        f"charge for each free parameter, {in_prose(second)} is {one(gap)} behind. Counts hold no single "
        "participants, so they cannot show whether that lead is reliable, and they name no winner."
    )


def _undecided(comparison: ModelComparison) -> str:
    leader = in_prose(comparison.order[0])
    rivals = comparison.final_ranking.iloc[1:]
    tied_rivals = rivals.loc[rivals["verdict"] != BEHIND]
    behind = all_in_prose(rivals.loc[rivals["verdict"] == BEHIND, "model"])
    tied = [leader, *all_in_prose(tied_rivals["model"])]
    among = f"between {listed(tied)}" if len(tied) <= MOST_NAMED_MODELS else f"among {len(tied)} models"
    text = f"Over {people(comparison.participant_count)}, the data do not decide {among}"
    if behind:
        others = listed(behind) if len(behind) <= MOST_NAMED_MODELS else f"{len(behind)} others"
        verb = "are" if len(behind) > 1 else "is"
        text += f", though {others} {verb} reliably behind"
    nearest = tied_rivals.iloc[0]
    lead = as_sentence(f"{leader} {_lead_over(nearest, comparison)}")
    return f"{text}. {lead}, which is {TIES[nearest['verdict']]}."


def _leaders_fit(comparison: ModelComparison) -> str:
    fit = comparison.results[comparison.order[0]]
    if comparison.likelihood == "table":
        return f"G²({fit.df:,}) = {one(fit.g2)} (the misfit to the counts, which is 0 for a perfect fit)"
    return f"a deviance (−2 log likelihood) of {one(fit.g2)}"


def _lead_over(rival: pd.Series, comparison: ModelComparison) -> str:
    """Say how far the first model is ahead of the one in this row of the ranking."""
    row = rival.to_dict()
    measure = ranking_measure(comparison)
    text = (
        f"leads {in_prose(row['model'])} in {measure} ({_MEANINGS[measure]}) by {two(row['behind_best'])} a participant"
    )
    if not pd.isna(row["ci_low"]):
        text += f", 95% CI [{two(row['ci_low'])}, {two(row['ci_high'])}]"
    return text


def results_paragraphs(comparison: ModelComparison) -> list[str]:
    """Write a paper's Modelling results: the comparison, the leading model's estimates, and how well it does."""
    opening = _headline(comparison)
    leader = comparison.order[0]
    distances = [
        f"{in_prose(row['model'])} {two(row['behind_best'])} [{two(row['ci_low'])}, {two(row['ci_high'])}]"
        for row in comparison.final_ranking.iloc[1:].to_dict("records")
    ]
    if len(distances) > 1:
        opening += f" The distances behind {in_prose(leader)}, with 95% CIs, were: {'; '.join(distances)}."
    paragraphs = [opening]

    parameters = comparison.parameters
    fitted = parameters.loc[(parameters["model"] == leader) & (parameters["status"] != "fixed")]
    if len(fitted):
        estimates = "; ".join(_estimate(row) for row in fitted.to_dict("records"))
        paragraphs.append(f"The estimates for {in_prose(leader)} were: {estimates}.")

    notes = [note.text for note in comparison.notes if note.key in ("no df", "unsettled") or note.model == leader]
    details = [*findings(comparison), adequacy(comparison), misfit_details(comparison), *notes]
    if any(details):
        paragraphs.append(" ".join(filter(None, details)))
    return paragraphs


def _estimate(row: Mapping[Any, Any]) -> str:
    """Write one row of the table of parameters. Where it has an SD, its value is a mean."""
    name = row["parameter"].replace("_", " ")
    if "sd" in row:
        name += ", M"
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
    extended = [model for model in models if not model.native_bars]
    if not extended or not any_has_bars(designs):
        return ""
    names = dict.fromkeys(in_prose(model.name) for model in extended)
    used = {model.encoding.kind for model in extended}
    meanings = [meaning for kind, meaning in _ENCODING_MEANINGS.items() if kind in used]
    extension = f"Putting {listed(names)} on bars is ibre’s extension, and no part of the original theory."
    return " ".join([extension, *meanings])
