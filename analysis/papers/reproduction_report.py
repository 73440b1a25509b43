"""The report of `reproduce`."""

import pandas as pd
from scipy import stats

from ...models import get_model
from ..behaviour.analysis import analyse
from ..fitting.fit import CORNER_FORMS
from ..fitting.fit_figures import prediction_pictures
from ..fitting.fit_report import FIT_COLUMNS, NESTED_COLUMNS, PARAMETER_COLUMNS
from ..fitting.fit_sentences import extension_note
from ..fitting.pooled_fits import ORDERS
from ..published.printed_results import load_published
from ..report.apa import listed, one, percent, share, whole
from ..report.page import Report, Section, Table, report_of
from ..statistics import ALPHA
from . import chen, kalish, kruschke
from .claims import NOT_REPRODUCED, PARTLY, REPRODUCED
from .reproduction import FRESH_ORDERS, Reproduction
from .reproduction_figures import agreement_picture, chen_picture, neglect_picture, verdict_picture

_CLAIM_COLUMNS = {"Claim": "claim", "Published": "published", "Ours": "ours", "Rule": "rule"}


@report_of.register
def reproduction_report(result: Reproduction) -> Report:
    ranked, claims = result.fits.sort_values("bic"), result.claims.set_index("key")
    leaders = list(ranked.groupby(ranked["model"].map(_family), sort=False).head(1)["model"])
    return Report(
        "reproduce",
        "The papers, reproduced",
        "Kalish (2001); Chen, Don and Livesey (2023); Kruschke (1996, 2001); Kruschke and Blair (2000)",
        [
            _headline(claims),
            *_kalish_sentences(claims),
            _chen_sentence(claims),
            _kruschke_sentence(claims, result.kruschke_gaps),
            _new_fits(result.fits, leaders),
            _new_highlighting(result.chen_participants),
        ],
        [
            _kruschke_section(result),
            Section("Chen et al.’s figures", [chen_picture(result.chen_participants)]),
            _nested_section(result),
            _new_section(result, ranked, leaders),
            _claims_section(result.claims),
        ],
        result.tables(),
        {"seed": result.seed},
        opening=verdict_picture(result.claims),
    )


def _family(label: str) -> str:
    return type(get_model(label)).name


def _kruschke_section(result: Reproduction) -> Section:
    gaps = Table(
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
    predictions = result.kruschke_predictions
    pictures = [neglect_picture(predictions), agreement_picture(predictions, result.kruschke_gaps)]
    return Section("ADIT and EXIT at their published parameters", [*pictures, gaps])


def _nested_section(result: Reproduction) -> Section:
    fits, parameters = (table.loc[table["model"].isin(CORNER_FORMS)] for table in (result.fits, result.parameters))
    blocks = [
        f"Each form has one set of parameters for the three experiments, replaying {ORDERS} fixed trial orders of "
        "each. The paper’s parameters (its Figure 1) and node positions are lost, so these are refits.",
        Table(
            "The four nested forms of Corner.",
            fits.assign(printed=fits["model"].map(kalish.PRINTED_G2.get)),
            FIT_COLUMNS | {"Published G²": ("printed", one)},
        ),
        Table("Their likelihood-ratio tests.", result.nested_tests, NESTED_COLUMNS),
        Table(
            "G² with other nodes.",
            result.node_placement,
            {"Nodes at": "placement", "Count": ("nodes", whole)} | {name: (name, one) for name in CORNER_FORMS},
        ),
        Table("Their parameters, with the default nodes.", parameters, PARAMETER_COLUMNS, by="model"),
        _printed_tables(result),
    ]
    return Section("Kalish’s nested fits", blocks)


def _new_section(result: Reproduction, ranked: pd.DataFrame, leaders: list[str]) -> Section:
    designs = load_published("kalish2001").designs
    blocks = [
        extension_note([get_model(label) for label in ranked["model"]], designs),
        *prediction_pictures(result.predictions, leaders, designs),
        Table(
            "Each model and encoding, best BIC first. The figures show the best of each family. Fresh G² is for the "
            f"same parameters on {FRESH_ORDERS:,} other trial orders.",
            ranked,
            FIT_COLUMNS | {"Fresh G²": ("g2_fresh_orders", one), "Ended on a bound": "on_bounds"},
        ),
        _search_note(list(ranked.loc[~ranked["settled"], "model"])),
    ]
    return Section("New: these papers’ models on Kalish’s data", blocks)


def _search_note(unsettled: list[str]) -> str:
    jagged = f", above all where G² is jagged: {listed(unsettled)}" if unsettled else ""
    return f"Each fit is one search, from no stored answer. The longer one of ibre fit can end lower{jagged}."


def _claims_section(claims: pd.DataFrame) -> Section:
    order = {NOT_REPRODUCED: 0, PARTLY: 1, REPRODUCED: 2}
    tables = [
        Table(
            f"The claims of {paper}, by verdict.",
            rows.sort_values("verdict", key=lambda each: each.map(order), kind="stable"),
            _CLAIM_COLUMNS,
            by="verdict",
        )
        for paper, rows in claims.groupby("paper", sort=False)
    ]
    return Section("Every claim", tables)


def _ours(claims: pd.DataFrame, key: str) -> str:
    return f"{claims.loc[key, 'ours']} ({claims.loc[key, 'verdict']})"


def _tally(claims: pd.DataFrame, kind: str = "") -> str:
    verdicts = claims.loc[claims.index.str.startswith(kind), "verdict"]
    return f"{(verdicts == REPRODUCED).sum()} of {len(verdicts)}"


def _headline(claims: pd.DataFrame) -> str:
    counts, failed = claims["verdict"].value_counts(), claims.loc[claims["verdict"] == NOT_REPRODUCED, "paper"]
    text = (
        f"Of {len(claims)} claims, {counts.get(REPRODUCED, 0)} reproduce, {counts.get(PARTLY, 0)} partly, and "
        f"{len(failed)} do not."
    )
    papers = [f"{paper} has {count}" for paper, count in failed.value_counts().items()]
    return f"{text} Of those that do not, {listed(papers)}." if papers else text


def _kalish_sentences(claims: pd.DataFrame) -> list[str]:
    return [
        f"Of Kalish’s single-item chi-squares, {_tally(claims, 'chi-square/')} reproduce, with Yates’s correction. He "
        f"reports G² = {kalish.PRINTED_G2['corner']} for full Corner. Our refit gives {_ours(claims, 'g2/corner')}, "
        f"and the predictions that he printed give {_ours(claims, 'printed-g2/corner')}.",
        f"He found that dimension shifts fit better than value shifts. We get {_ours(claims, 'dimension-beats-value')}"
        f". He found that both kinds are needed. Here {_ours(claims, 'both-shifts')}.",
    ]


def _chen_sentence(claims: pd.DataFrame) -> str:
    own = claims.loc[claims["paper"] == chen.PAPER]
    short = own.loc[own["verdict"] != REPRODUCED, "claim"]
    others = [f"For “{claim}” we get {_ours(claims, key)}." for key, claim in short.items()]
    return " ".join([f"Of Chen et al.’s claims, {_tally(own)} reproduce.", *others])


def _kruschke_sentence(claims: pd.DataFrame, gaps: pd.DataFrame) -> str:
    neglect = f"effect/{kruschke.NEGLECT}/base-rate neglect"
    wide = gaps.loc[gaps["gap"] > kruschke.CLOSE].to_dict("records")
    others = [
        f"For {row['title']}, the largest gap is {share(row['gap'], 3)}, and {percent(row['as_far'])} of samples of "
        f"{row['people']} trial orders stray as far."
        for row in wide
    ]
    text = (
        f"In base-rate neglect, ADIT’s printed rare share is {claims.loc[neglect, 'published']}, and ours is "
        f"{_ours(claims, neglect)}. At their published parameters, ADIT and EXIT give {_tally(claims, 'gap/')} tables "
        f"of printed predictions to within {share(kruschke.CLOSE, 3)}."
    )
    return " ".join([text, *others])


def _new_highlighting(people: pd.DataFrame) -> str:
    means = {name: rows.to_numpy().mean() for name, rows in people.groupby("measure")["value"]}
    return (
        "Also new: in Kruschke’s (2009) highlighting design, which Chen et al. did not try, the novelty model gives "
        f"the late outcome a share of {share(means['I'])} on I and {share(means['PE+PL'])} on PE+PL. Highlighting is "
        "a share below .5 on I, and above it on PE+PL."
    )


def _new_fits(fits: pd.DataFrame, leaders: list[str]) -> str:
    g2, bic, df, fresh = (fits.set_index("model")[name].to_dict() for name in ("g2", "bic", "df", "g2_fresh_orders"))
    lowest = min(fresh, key=lambda label: fresh[label])
    best, *others = leaders
    adequate = [label for label in g2 if stats.chi2.sf(g2[label], df[label]) > ALPHA]
    spans = {family: [g2[label] for label in g2 if label.partition(":")[0] == family] for family in ("exit", "novelty")}
    return (
        f"New here: on Kalish’s three experiments, {best} fits best by BIC, with G² = {one(g2[best])}. The best of "
        f"each other family is behind it by {listed(f'{one(bic[each] - bic[best])} ({each})' for each in others)}. "
        f"On fresh trial orders, the lowest G² is {one(fresh[lowest])} ({lowest}), and full Corner’s is "
        f"{one(fresh['corner'])}. Over the three encodings, G² runs "
        f"{listed(f'from {one(min(span))} to {one(max(span))} for {name}' for name, span in spans.items())}. "
        + (f"Only {listed(adequate)} fit" if adequate else "No model fits")
        + " within sampling error."
    )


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
        "Tables 3–5 beside our predictions. Each cell gives C, R, Co and Ro.", pd.DataFrame(rows), columns, by="design"
    )
