"""The report of `reproduce`."""

from collections.abc import Iterable

import pandas as pd

from ...models import get_model
from ..behaviour.analysis import analyse
from ..fitting.fit import CORNER_FORMS
from ..fitting.fit_figures import prediction_pictures
from ..fitting.fit_report import FIT_COLUMNS, NESTED_COLUMNS, PARAMETER_COLUMNS
from ..fitting.fit_sentences import extension_note
from ..fitting.pooled_fits import ORDERS
from ..published.printed_results import PREFIX, load_published
from ..report.apa import listed, one, percent, share, whole
from ..report.page import Column, Report, ReportTable, Section, report_of
from . import kalish, kruschke, one_node
from .claims import NOT_REPRODUCED, PARTLY, REPRODUCED
from .reproduction import FRESH_ORDERS, Reproduction
from .reproduction_figures import agreement_picture, chen_picture, neglect_picture, readings_picture, verdict_picture
from .reproduction_sentences import best_of_each_family, conclusions

_CLAIM_COLUMNS = {"Claim": "claim", "Published": "published", "Ours": "ours", "Rule": "rule"}
_FRESH_FIT_COLUMNS = FIT_COLUMNS | {"Fresh G²": ("g2_fresh_orders", one), "Ended on a bound": "on_bounds"}
_VERDICT_ORDER = {NOT_REPRODUCED: 0, PARTLY: 1, REPRODUCED: 2}


@report_of.register
def reproduction_report(result: Reproduction) -> Report:
    """Build the page that sets the papers' results beside ours."""
    return Report(
        command="reproduce",
        title="The papers, reproduced",
        subtitle="Kalish (2001); Chen, Don and Livesey (2023); Kruschke (1996, 2001); Kruschke and Blair (2000)",
        findings=conclusions(result),
        sections=[
            _kruschke_section(result),
            Section("Chen et al.’s figures", [chen_picture(result.chen_participants)]),
            _corner_section(result),
            _one_node_section(result),
            _all_models_section(result),
            _claims_section(result.claims),
        ],
        tables=result.tables(),
        settings={"seed": result.seed},
        opening=verdict_picture(result.claims),
    )


def _kruschke_section(result: Reproduction) -> Section:
    gaps = ReportTable(
        f"Ours are means over {kruschke.ORDERS:,} trial orders. Beside a wide gap is how often a sample of as many "
        "orders as the experiment had people strays as far from that mean.",
        result.kruschke_gaps,
        {
            "Published fit": "title",
            "Largest gap": ("gap", lambda gap: share(gap, 3)),
            "People": ("people", whole),
            "Samples as far": ("as_far", percent),
        },
    )
    neglect = neglect_picture(result.kruschke_predictions)
    agreement = agreement_picture(result.kruschke_predictions, result.kruschke_gaps)
    return Section("ADIT and EXIT at their published parameters", [neglect, agreement, gaps])


def _corner_section(result: Reproduction) -> Section:
    fits = result.fits.loc[result.fits["model"].isin(CORNER_FORMS)]
    fits = fits.assign(printed=fits["model"].map(kalish.PRINTED_G2.get))
    parameters = result.parameters.loc[result.parameters["model"].isin(CORNER_FORMS)]
    node_columns: dict[str, Column] = {"Nodes at": "placement", "Count": ("nodes", whole)}
    for form in CORNER_FORMS:
        node_columns[form] = (form, one)

    blocks = [
        f"Each form has one set of parameters for the three experiments, replaying {ORDERS} fixed trial orders of "
        "each. The paper’s parameters (its Figure 1) and node positions are lost, so these are refits. They "
        "have ten nodes for each bar, as his text says.",
        ReportTable("The four nested forms of Corner.", fits, FIT_COLUMNS | {"Published G²": ("printed", one)}),
        ReportTable("Their likelihood-ratio tests.", result.nested_tests, NESTED_COLUMNS),
        ReportTable("G² with other nodes.", result.node_placement, node_columns),
        ReportTable("Their parameters, with the default nodes.", parameters, PARAMETER_COLUMNS, by="model"),
        _printed_tables(result.predictions),
    ]
    return Section("Kalish’s nested fits", blocks)


def _printed_tables(predictions: pd.DataFrame) -> ReportTable:
    """Lay out Kalish's Tables 3 to 5, with our predictions beside each of his."""
    observed = analyse(PREFIX + kalish.DATA_SET).transfer.set_index(["design", "item"])
    ours = predictions.set_index(["model", "design", "item", "role"])["predicted"].to_dict()
    roles = kalish.PRINTED_ROLES
    rows = []
    for printed in load_published(kalish.DATA_SET).table.to_dict("records"):
        design = printed["design"]
        item = printed["item"]
        row = {"design": design, "item": item}
        row["Observed"] = _shares_in_one_cell(observed.loc[(design, item), role] for role in roles)
        for form, prefix in kalish.PRINTED_PREFIXES.items():
            row[f"{form}, printed"] = _shares_in_one_cell(printed[prefix + role] for role in roles)
            row[f"{form}, ours"] = _shares_in_one_cell(ours[form, design, item, role] for role in roles)
        rows.append(row)

    table = pd.DataFrame(rows)
    columns: dict[str, Column] = {"Item": "item"}
    for heading in table.columns.drop(["design", "item"]):
        columns[heading] = (heading, str)  # with a format, the text is aligned as numbers are
    return ReportTable(
        "Tables 3–5 beside our predictions. Each cell gives C, R, Co and Ro.", table, columns, by="design"
    )


def _shares_in_one_cell(shares: Iterable[float]) -> str:
    return " ".join(share(value) for value in shares)


def _one_node_section(result: Reproduction) -> Section:
    gap_columns: dict[str, Column] = {"Reading": "reading"}
    for design, table in kalish.TABLE_NAMES.items():
        gap_columns[table] = (design, lambda error: share(error, 3))

    blocks = [
        f"Here each bar has one node, at {one_node.HEIGHTS_IN_WORDS}. This reading is not in the paper. We inferred it "
        "from his printed predictions after trying many others, so its match to them is no independent test. Why the "
        "height would differ in Experiment 3 is unknown. The ten nodes of his text stay the default.",
        readings_picture(result.kalish_predictions),
        ReportTable(
            "RMSE to his printed predictions. Each row is one parameter set, fitted to the predictions of all three "
            f"tables, and scored on {FRESH_ORDERS:,} other trial orders.",
            result.kalish_gaps,
            gap_columns,
            by="form",
        ),
        ReportTable(
            "The fits to his data. With one node, Corner’s two shifts are one parameter, given as value_shift. The "
            f"same heights are the thresholds of {one_node.RIVAL}, which is our extension. AIC and BIC do not count "
            "the heights as parameters.",
            result.one_node_fits,
            _FRESH_FIT_COLUMNS,
        ),
        _search_note(result.one_node_fits),
        ReportTable("Their parameters, with one node.", result.one_node_parameters, PARAMETER_COLUMNS, by="model"),
    ]
    return Section("Kalish’s model with one node (inferred)", blocks)


def _all_models_section(result: Reproduction) -> Section:
    designs = load_published(kalish.DATA_SET).designs
    ranked = result.fits.sort_values("bic")
    models = [get_model(label) for label in ranked["model"]]
    blocks = [
        extension_note(models, designs),
        *prediction_pictures(result.predictions, best_of_each_family(result.fits), designs),
        ReportTable(
            "Each model and encoding, best BIC first. The figures show the best of each family. Fresh G² is for the "
            f"same parameters on {FRESH_ORDERS:,} other trial orders. Corner has ten nodes here, and the section above "
            "has its fit with one.",
            ranked,
            _FRESH_FIT_COLUMNS,
        ),
        _search_note(ranked),
    ]
    return Section("New: these papers’ models on Kalish’s data", blocks)


def _search_note(fits: pd.DataFrame) -> str:
    text = "Each fit is one search, from no stored answer. The longer one of ibre fit can end lower"
    unsettled = list(fits.loc[~fits["settled"], "model"])
    if unsettled:
        text += f", above all where G² is jagged: {listed(unsettled)}"
    return f"{text}."


def _claims_section(claims: pd.DataFrame) -> Section:
    tables = []
    for paper, rows in claims.groupby("paper", sort=False):
        failures_first = rows.sort_values("verdict", key=lambda verdicts: verdicts.map(_VERDICT_ORDER), kind="stable")
        tables.append(ReportTable(f"The claims of {paper}, by verdict.", failures_first, _CLAIM_COLUMNS, by="verdict"))
    return Section("Every claim", tables)
