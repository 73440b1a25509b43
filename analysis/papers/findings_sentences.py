"""The conclusions with which the report of `findings` opens."""

import pandas as pd

from ...experiment.wording import count_of
from ..report.apa import listed, percent, share, whole
from .effects import MARGIN
from .scoreboard import Scoreboard

RIVALS = ("exit", "novelty")
"""The two accounts that the report sets against each other: error-driven attention, and novelty."""
RUNNERS_UP = 2
"""The first sentence names the models with the best total, and those with this many of the next totals."""
SMALLEST_OPPOSED_EFFECT = MARGIN / 2
"""Two effects of different signs are said to point opposite ways only if both are larger than this."""


def conclusions(result: Scoreboard) -> list[str]:
    """Write the paragraphs that say which models show the most, what few show, and where the rivals differ."""
    undisputed = result.undisputed()
    opening = [_totals_sentence(undisputed), *_best_fit_sentences(result.fits)]
    paragraphs = [" ".join(opening), *_rarely_shown_sentences(undisputed)]
    if set(RIVALS) <= set(undisputed.columns):
        paragraphs += _rival_finding_sentences(result)
        paragraphs += _opposed_effect_sentences(result)
    return paragraphs


def _totals_sentence(undisputed: pd.DataFrame) -> str:
    if len(undisputed) == 0:
        return "These findings are all disputed, so none counts for or against a model."
    totals = undisputed.sum()
    out_of = count_of(len(undisputed), "undisputed finding")
    if len(totals) > 1:
        return _ranking_sentence(totals, out_of)

    text = f"At its fit, {totals.index[0]} shows {totals.iloc[0]:.0f} of {out_of}"
    not_taken = undisputed.isna().to_numpy().sum()
    if not_taken:
        text += f", and cannot take {not_taken}"
    return f"{text}."


def _ranking_sentence(totals: pd.Series, out_of: str) -> str:
    models_by_total: dict[float, list] = {}
    for model, total in totals.items():
        models_by_total.setdefault(total, []).append(model)
    best_total, *lower_totals = sorted(models_by_total, reverse=True)

    best = models_by_total[best_total]
    verb = "shows" if len(best) == 1 else "show"
    text = f"With one parameter set each, {listed(best)} {verb} {best_total:.0f} of {out_of}."
    if lower_totals:
        behind = [f"{listed(models_by_total[total])} with {total:.0f}" for total in lower_totals[:RUNNERS_UP]]
        text += f" Next come {', and then '.join(behind)}."
    return text


def _best_fit_sentences(fits: pd.DataFrame) -> list[str]:
    """Name the two best fits. Only the models that take the most tables compete, since G2 is a sum over tables."""
    comparable = fits.loc[fits["tables"] == fits["tables"].max()]
    if len(comparable) < 2:
        return []
    best_two = comparable.sort_values("g2").head(2).to_dict("records")
    names = [f"{row['model']} (G² = {whole(row['g2'])})" for row in best_two]
    return [f"The closest to the published tables are {listed(names)}."]


def _rarely_shown_sentences(undisputed: pd.DataFrame) -> list[str]:
    """Name the findings that no model shows, and those that only one shows."""
    models_showing = undisputed.sum(axis=1)
    models_taking = undisputed.count(axis=1)
    never_shown = list(undisputed.loc[(models_showing == 0) & (models_taking > 0)].index)
    if len(undisputed.columns) == 1:
        return [f"It does not show {listed(never_shown)}."] if never_shown else []

    sentences = []
    if never_shown:
        sentences.append(f"No model here shows {listed(never_shown)} at its fit.")
    only_model = undisputed.loc[models_showing == 1].idxmax(axis=1)
    for model, own in only_model.groupby(only_model, sort=False):
        sentences.append(f"Only {model} shows {listed(own.index)}.")
    return sentences


def _rival_finding_sentences(result: Scoreboard) -> list[str]:
    """Name the findings that one of the rivals shows and the other does not."""
    holds = result.wide("holds")
    shares = result.wide("share")
    disputed = set(result.sources.loc[result.sources["disputed"], "finding"])
    sentences = []
    for model, rival in (RIVALS, RIVALS[::-1]):
        clauses = []
        for finding in holds.loc[(holds[model] == 1) & (holds[rival] == 0)].index:
            own_share = percent(shares.loc[finding, model])
            rival_share = percent(shares.loc[finding, rival])
            detail = f"{own_share} of its parameter space, against {rival_share}"
            if finding in disputed:
                detail = f"disputed; {detail}"
            clauses.append(f"{finding} ({detail})")
        if clauses:
            sentences.append(f"Unlike {rival}, {model} shows {listed(clauses)}.")
    return sentences or [f"At their fits, {listed(RIVALS)} show the same findings."]


def _opposed_effect_sentences(result: Scoreboard) -> list[str]:
    """Name the comparisons on which the rivals' effects have different signs."""
    effects = result.comparisons.pivot_table("effect", index=["finding", "comparison"], columns="model", sort=False)
    rival_effects = effects.reindex(columns=list(RIVALS))
    clauses = []
    for (finding, comparison), first, second in rival_effects.itertuples(name=None):
        signs_differ = first * second < 0
        if signs_differ and min(abs(first), abs(second)) > SMALLEST_OPPOSED_EFFECT:
            clauses.append(f"{finding}, “{comparison}” ({share(first, 3)} against {share(second, 3)})")
    if not clauses:
        return []
    return [f"The effects of {listed(RIVALS)} point opposite ways on: {'; '.join(clauses)}."]
