"""The report of `findings`."""

import numpy as np

from ...experiment.wording import count_of
from ..published.printed_results import ALL, CITATIONS
from ..report.apa import listed, share, short, whole
from ..report.page import Picture, Report, ReportTable, Section, report_of
from .effects import MARGIN, SURE_ERRORS
from .findings_figure import findings_figure
from .findings_sentences import RIVALS, conclusions
from .scoreboard import Scoreboard

FEW_MODELS = 3
"""With more models than this, the page lists the misses only of the rivals, and of the models that were just fitted."""


@report_of.register
def findings_report(result: Scoreboard) -> Report:
    """Build the page that says which model shows which finding."""
    models = list(result.fits["model"])
    cautions = []
    if result.quick:
        cautions.append("This was a quick run, so new fits may not be the best, and shares are rough.")
    return Report(
        command="findings",
        title="Which theory explains what",
        subtitle=f"{count_of(len(models), 'model')} against {count_of(len(result.sources), 'finding')}",
        findings=conclusions(result),
        sections=[_method_section(result), _source_section(result), _fit_section(result), _miss_section(result)],
        tables=result.tables(),
        settings={"models": models, "sets": result.sets, "quick": result.quick, "seed": result.seed},
        cautions=cautions,
        opening=_opening_picture(result),
    )


def _opening_picture(result: Scoreboard) -> Picture:
    largest_error = result.findings["share_error"].fillna(0).to_numpy().max()
    caption = (
        f"Each model’s fit is one parameter set for all the published tables. Each number comes from {result.sets:,} "
        f"random sets, and the largest Monte Carlo standard error is {100 * largest_error:.1f} points."
    )
    return Picture("findings", findings_figure(result), caption)


def _method_section(result: Scoreboard) -> Section:
    paragraphs = [
        "A finding holds when each of its comparisons comes out as it did in people. A model shows an effect when "
        f"its mean over trial orders is more than {share(MARGIN)}, as a share of choices or of attention. Where "
        f"learning diverges, nothing holds. A close call is within {SURE_ERRORS} standard errors of the other verdict.",
        "The share of parameter space comes from sets drawn evenly between each parameter’s bounds, on its own "
        "scale. A large share means that the finding follows from the model, and a small one that it needs "
        "particular values. Shares depend on the bounds, and include sets that hardly learn, so they compare models "
        "only roughly.",
    ]
    extended = [model.label for model in result.models if not model.native_bars]
    if extended:
        paragraphs.append(f"Kalish’s tables have bars. Putting {listed(extended)} on bars is our extension.")
    return Section("How to read it", paragraphs)


def _source_section(result: Scoreboard) -> Section:
    sources = result.sources.copy()
    sources["note"] = np.where(sources["disputed"], "Disputed. ", "") + sources["note"]
    sources["source"] = sources["source"] + np.where(sources["second_hand"], " (second hand)", "")
    columns = {"Finding": "finding", "Claim": "claim", "In people": "observed", "Source": "source", "Note": "note"}
    return Section("The findings", [ReportTable("What each one says.", sources, columns)])


def _fit_section(result: Scoreboard) -> Section:
    values_by_model = {}
    for model, rows in result.parameters.groupby("model"):
        values = [f"{row['parameter']} {short(row['value'])}" for row in rows.to_dict("records")]
        values_by_model[model] = ", ".join(values)
    fits = result.fits.sort_values(["tables", "g2"], ascending=[False, True])
    fits["values"] = fits["model"].map(values_by_model.get)

    caption = f"Fits to the tables of {CITATIONS[ALL]}. Compare G² only between models that take the same tables."
    columns = {"Model": "model", "Tables": ("tables", whole), "G²": ("g2", whole), "Parameters": "values"}
    return Section("The fits", [ReportTable(caption, fits, columns)])


def _miss_section(result: Scoreboard) -> Section:
    missed = result.comparisons.loc[~result.comparisons["as_in_people"].astype(bool)]
    if len(result.models) > FEW_MODELS:
        just_fitted = result.fits.loc[~result.fits["stored"], "model"]
        missed = missed.loc[missed["model"].isin([*RIVALS, *just_fitted])]
    misses = ReportTable(
        "The comparisons that these models miss at their fits. comparisons.csv has every model’s.",
        missed.assign(people=np.where(missed["expected"], "show it", "do not show it")),
        {
            "Finding": "finding",
            "Comparison": "comparison",
            "People": "people",
            "Model’s effect": ("effect", lambda effect: share(effect, 3)),
        },
        by="model",
    )
    noted = result.findings.loc[result.findings["note"] != ""]
    notes = ReportTable(
        "Where a model has no verdict to give.", noted, {"Model": "model", "Note": "note"}, by="finding"
    )
    return Section("Where models miss", [misses, notes])
