"""The report of `findings`."""

import numpy as np
import pandas as pd

from ..published.printed_results import ALL, CITATIONS
from ..report.apa import listed, percent, share, short, whole
from ..report.page import Picture, Report, Section, Table, report_of
from .effects import MARGIN, SURE
from .findings_figure import findings_figure
from .scoring import Scoreboard

_RIVALS = ("exit", "novelty")
"""Error-driven attention and novelty: the two accounts that the report sets against each other."""


@report_of.register
def findings_report(result: Scoreboard) -> Report:
    holds, counted = result.wide("holds"), result.counted()
    return Report(
        "findings",
        "Which theory explains what",
        f"{_count(len(holds.columns), 'model')} against {_count(len(holds), 'finding')}",
        [" ".join([*_headline(counted), *_best_fit(result.fits)]), *_hardest(counted), *_parting(result)],
        [Section("How to read it", _method(result)), _sources(result), _fits(result), _details(result)],
        result.tables(),
        {"models": list(holds.columns), "sets": result.sets, "quick": result.quick, "seed": result.seed},
        cautions=["This was a quick run, so new fits may not be the best, and shares are rough."] * result.quick,
        opening=Picture("findings", findings_figure(result), _caption(result)),
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _headline(counted: pd.DataFrame) -> list[str]:
    if not len(counted):
        return ["These findings are all disputed, so none counts for or against a model."]
    totals, findings = counted.sum(), _count(len(counted), "undisputed finding")
    if len(totals) == 1:
        untaken = int(counted.isna().sum().sum())
        but = f", and cannot take {untaken}" if untaken else ""
        return [f"At its fit, {totals.index[0]} shows {totals.iloc[0]:.0f} of {findings}{but}."]
    ranks = [
        (total, [name for name, own in totals.items() if own == total]) for total in sorted(set(totals), reverse=True)
    ]
    (most, best), *others = ranks
    text = f"With one parameter set each, {listed(best)} show{'s' * (len(best) == 1)} {most:.0f} of {findings}."
    behind = [f"{listed(names)} with {total:.0f}" for total, names in others[:2]]
    return [f"{text} Next come {', and then '.join(behind)}." if behind else text]


def _best_fit(fits: pd.DataFrame) -> list[str]:
    ranked = fits.loc[fits["tables"] == fits["tables"].max()].sort_values("g2").to_dict("records")
    if len(ranked) < 2:
        return []
    best, second = (f"{row['model']} (G² = {whole(row['g2'])})" for row in ranked[:2])
    return [f"The closest to the published tables are {best} and {second}."]


def _hardest(counted: pd.DataFrame) -> list[str]:
    if len(counted.columns) == 1:
        missed = list(counted.loc[counted.iloc[:, 0] == 0].index)
        return [f"It does not show {listed(missed)}."] if missed else []
    shown = counted.sum(axis=1)
    none = list(counted.loc[(shown == 0) & (counted.count(axis=1) > 0)].index)
    sentences = [f"No model here shows {listed(none)} at its fit."] if none else []
    alone = counted.loc[shown == 1].idxmax(axis=1)
    return sentences + [f"Only {model} shows {listed(own.index)}." for model, own in alone.groupby(alone, sort=False)]


def _parting(result: Scoreboard) -> list[str]:
    holds, shares = result.wide("holds"), result.wide("share")
    if not set(_RIVALS) <= set(holds.columns):
        return []
    disputed, sentences = set(result.sources.loc[result.sources["disputed"], "finding"]), []
    for one, other in (_RIVALS, _RIVALS[::-1]):
        own = [
            f"{name} ({'disputed; ' * (name in disputed)}{percent(shares.loc[name, one])} of its parameter space, "
            f"against {percent(shares.loc[name, other])})"
            for name in holds.loc[(holds[one] == 1) & (holds[other] == 0)].index
        ]
        sentences += [f"Unlike {other}, {one} shows {listed(own)}."] if own else []
    return [*(sentences or [f"At their fits, {listed(_RIVALS)} show the same findings."]), *_opposed(result)]


def _opposed(result: Scoreboard) -> list[str]:
    effects = result.comparisons.pivot_table("effect", ["finding", "comparison"], "model", sort=False)
    parts = [
        f"{finding}, “{name}” ({share(one, 3)} against {share(other, 3)})"
        for (finding, name), one, other in effects.reindex(columns=list(_RIVALS)).itertuples(name=None)
        if one * other < 0 and min(abs(one), abs(other)) > MARGIN / 2
    ]
    return [f"The effects of {listed(_RIVALS)} point opposite ways on: {'; '.join(parts)}."] if parts else []


def _caption(result: Scoreboard) -> str:
    errors = 100 * result.findings["share_error"].fillna(0).to_numpy()
    return (
        f"Each model’s fit is one parameter set for all the published tables. Each number comes from {result.sets:,} "
        f"random sets, and the largest Monte Carlo standard error is {errors.max():.1f} points."
    )


def _method(result: Scoreboard) -> list[str]:
    extended = [model.label for model in result.models if not model.native_bars]
    return [
        "A finding holds when each of its comparisons comes out as it did in people. A model shows an effect when "
        f"its mean over trial orders is more than {share(MARGIN)}, as a share of choices or of attention. Where "
        f"learning diverges, nothing holds. A close call is within {SURE} standard errors of the other verdict.",
        "The share of parameter space comes from sets drawn evenly between each parameter’s bounds, on its own "
        "scale. A large share means that the finding follows from the model, and a small one that it needs "
        "particular values. Shares depend on the bounds, and include sets that hardly learn, so they compare models "
        "only roughly.",
        f"Kalish’s tables have bars. Putting {listed(extended)} on bars is our extension." if extended else "",
    ]


def _sources(result: Scoreboard) -> Section:
    sources = result.sources
    notes = np.where(sources["disputed"], "Disputed. ", "") + sources["note"]
    cited = sources["source"] + np.where(sources["second_hand"], " (second hand)", "")
    columns = {"Finding": "finding", "Claim": "claim", "In people": "observed", "Source": "source", "Note": "note"}
    return Section("The findings", [Table("What each one says.", sources.assign(note=notes, source=cited), columns)])


def _fits(result: Scoreboard) -> Section:
    texts = {
        model: ", ".join(f"{row['parameter']} {short(row['value'])}" for row in rows.to_dict("records"))
        for model, rows in result.parameters.groupby("model")
    }
    fits = result.fits.sort_values(["tables", "g2"], ascending=[False, True])
    caption = f"Fits to the tables of {CITATIONS[ALL]}. Compare G² only between models that take the same tables."
    columns = {"Model": "model", "Tables": ("tables", whole), "G²": ("g2", whole), "Parameters": "values"}
    return Section("The fits", [Table(caption, fits.assign(values=fits["model"].map(texts.get)), columns)])


def _details(result: Scoreboard) -> Section:
    noted = result.findings.loc[result.findings["note"] != ""]
    missed = result.comparisons.loc[~result.comparisons["as_in_people"].astype(bool)]
    if len(result.models) > 3:
        missed = missed.loc[missed["model"].isin([*_RIVALS, *result.fits.loc[~result.fits["stored"], "model"]])]
    columns = {"Finding": "finding", "Comparison": "comparison", "People": "people"}
    tables = [
        Table(
            "The comparisons that these models miss at their fits. comparisons.csv has every model’s.",
            missed.assign(people=np.where(missed["expected"], "show it", "do not show it")),
            columns | {"Model’s effect": ("effect", lambda value: share(value, 3))},
            by="model",
        ),
        Table("Where a model has no verdict to give.", noted, {"Model": "model", "Note": "note"}, by="finding"),
    ]
    return Section("Where models miss", tables)
