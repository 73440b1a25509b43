"""The report of `reproduce`."""

import pandas as pd
from scipy import stats

from ...models import get_model
from ..fitting.comparison import CORNER_FORMS
from ..fitting.fits import ORDERS
from ..published import load_published
from ..reproduce import Reproduction, chen, kalish
from ..reproduce.claims import NOT_REPRODUCED, PARTLY, REPRODUCED
from ..statistics import ALPHA
from ..study import analyse
from . import figures
from .document import Picture, Report, Section, Table
from .fit_report import FIT_COLUMNS, NESTED_COLUMNS, PARAMETER_COLUMNS, extension_note, prediction_pictures
from .words import listed, one, share, whole

_CLAIM_COLUMNS = {"Claim": "claim", "Published": "published", "Ours": "ours", "Rule": "rule"}


def reproduction_report(result: Reproduction) -> Report:
    ranked = result.fits.sort_values("bic")
    corner = result.fits["model"].isin(CORNER_FORMS)
    designs = load_published("kalish2001").designs
    order = {NOT_REPRODUCED: 0, PARTLY: 1, REPRODUCED: 2}
    claims = [
        Table(
            f"The claims of {paper}, by verdict.",
            rows.sort_values("verdict", key=lambda each: each.map(order), kind="stable"),
            _CLAIM_COLUMNS,
            by="verdict",
        )
        for paper, rows in result.claims.groupby("paper", sort=False)
    ]
    leaders = list(ranked.groupby(ranked["model"].map(_family), sort=False).head(1)["model"])
    nested = [
        f"Each form has one set of parameters for the three experiments, replaying {ORDERS} fixed trial "
        "orders of each. "
        "The paper’s parameters (its Figure 1) and node positions are lost, so these are refits.",
        Table(
            "The four nested forms of Corner.",
            result.fits.loc[corner].assign(printed=result.fits["model"].map(kalish.PRINTED_G2.get)),
            FIT_COLUMNS | {"Published G²": ("printed", one)},
        ),
        Table("Their likelihood-ratio tests.", result.nested_tests, NESTED_COLUMNS),
        Table(
            "G² with other nodes.",
            result.node_placement,
            {"Nodes at": "placement", "Count": ("nodes", whole)} | {name: (name, one) for name in CORNER_FORMS},
        ),
        Table(
            "Their parameters.",
            result.parameters.loc[result.parameters["model"].isin(CORNER_FORMS)],
            PARAMETER_COLUMNS,
            by="model",
        ),
        _printed_tables(result),
    ]
    sections = [
        Section(
            "New: every model on Kalish’s data",
            [
                extension_note([get_model(label) for label in ranked["model"]], designs),
                *prediction_pictures(result.predictions, leaders, designs),
                Table(
                    "Every model and encoding, best BIC first. The figures show the best of each family.",
                    ranked,
                    FIT_COLUMNS | {"Ended on a bound": "on_bounds"},
                ),
            ],
        ),
        Section("Chen et al.’s figures", [_chen_picture(result.chen_participants)]),
        Section("Kalish’s nested fits", nested),
        Section("Every claim", claims),
    ]
    tables = {name: table for name, table in vars(result).items() if isinstance(table, pd.DataFrame)}
    subtitle = "Kalish (2001); Chen, Don and Livesey (2023); Kruschke (1996, 2001)"
    return Report(
        "reproduce",
        "The papers, reproduced",
        subtitle,
        _findings(result, leaders),
        sections,
        tables,
        {"seed": result.seed},
    )


def _family(label: str) -> str:
    return type(get_model(label)).name


def _findings(result: Reproduction, leaders: list[str]) -> list[str]:
    claims, fits = result.claims, result.fits.set_index("model")
    counts = claims["verdict"].value_counts()
    g2, bic = fits["g2"].to_dict(), fits["bic"].to_dict()

    def ours(start: str) -> str:
        row = claims.loc[claims["claim"].str.startswith(start)].iloc[0]
        return f"{row['ours']} ({row['verdict']})"

    def tally(rows: pd.DataFrame) -> str:
        return f"{(rows['verdict'] == REPRODUCED).sum()} of {len(rows)}"

    short_of = claims.loc[(claims["paper"] == chen.PAPER) & (claims["verdict"] != REPRODUCED)].to_dict("records")
    best = leaders[0]
    adequate = [label for label in fits.index if stats.chi2.sf(g2[label], fits.loc[label, "df"]) > ALPHA]
    spans = {family: [g2[label] for label in g2 if label.partition(":")[0] == family] for family in ("exit", "novelty")}
    return [
        f"Of {len(claims)} claims, {counts.get(REPRODUCED, 0)} reproduce, {counts.get(PARTLY, 0)} partly, and "
        f"{counts.get(NOT_REPRODUCED, 0)} do not.",
        f"Kalish’s single-item chi-squares: {tally(claims.loc[claims['claim'].str.contains(': χ²')])} reproduce, "
        "with Yates’s "
        f"correction. His G² = 95.1 for full Corner: ours is {ours('G²(75)')}, and the predictions that he "
        "printed give "
        f"{ours('G² of corner,')}. Dimension against value shifts: {ours('Dimension shifts')}. The need for both: "
        f"{ours('Both kinds')}.",
        f"Chen et al.: {tally(claims.loc[claims['paper'] == chen.PAPER])} claims reproduce. "
        + " ".join(f"{row['claim']}: {row['ours']} ({row['verdict']})." for row in short_of),
        f"Kruschke’s printed predictions: ADIT {ours('The 36 printed predictions of ADIT')}, EXIT "
        f"{ours('The 36 printed predictions of EXIT')}.",
        f"New here: on Kalish’s three experiments, {best} fits best (G² = {one(g2[best])}). By BIC the best "
        "of the other "
        "families follow in this order: "
        f"{listed(f'{label} (G² = {one(g2[label])}, {one(bic[label] - bic[best])} behind)' for label in leaders[1:])}. "
        + " ".join(
            f"Over the three encodings, {family} ranges from {one(min(span))} to {one(max(span))}."
            for family, span in spans.items()
        )
        + (
            f" Only {listed(adequate)} fit within sampling error."
            if adequate
            else " No model fits within sampling error, so none is a full account."
        ),
    ]


def _printed_tables(result: Reproduction) -> Table:
    published, rows = load_published("kalish2001").table, []
    shares = analyse("published:kalish2001").transfer.set_index(["design", "item"])
    ours = result.predictions.set_index(["model", "design", "item", "role"])["predicted"]
    roles = ("C", "R", "Co", "Ro")
    for row in published.to_dict("records"):
        key = (row["design"], row["item"])
        cells = {"Observed": [shares.loc[key, role] for role in roles]}
        for name, prefix in kalish.PRINTED_COLUMNS.items():
            cells |= {
                f"{name}, printed": [row[prefix + role] for role in roles],
                f"{name}, ours": [ours[(name, *key, role)] for role in roles],
            }
        rows.append(
            {"design": key[0], "Item": key[1]} | {name: " ".join(map(share, values)) for name, values in cells.items()}
        )
    columns = {name: name if name == "Item" else (name, str) for name in rows[0] if name != "design"}
    return Table(
        "Tables 3–5 beside our predictions. Each cell gives C, R, Co and Ro.",
        pd.DataFrame(rows),
        columns,
        by="design",
    )


def _chen_picture(simulated: pd.DataFrame) -> Picture:
    figure, axes = figures.panels(list(chen.MEASURES), height=2.6)
    for ax, (name, (_, measures)) in zip(axes, chen.MEASURES.items(), strict=True):
        own = simulated.loc[simulated["figure"] == name]
        values = {
            measure.replace(" ", "\n"): own.loc[own["measure"] == measure, "value"].to_numpy() for measure in measures
        }
        label = {"Figure 2": "Accuracy", "Figure 4": "Accuracy, or rare share"}.get(name, "Rare share")
        figures.plot_distributions(ax, values, label)
    caption = (
        f"{chen.PARTICIPANTS:,} simulated participants in each design, with parameters drawn from the paper’s Table "
        "3. Diamonds are means. Figure 4 counts only the two outcomes of stage 2."
    )
    return Picture("chen_figures", figure, caption)
