"""The conclusions with which the report of `reproduce` opens."""

import pandas as pd
from scipy import stats

from ...models import get_model
from ..report.apa import listed, one, percent, share
from ..statistics import ALPHA
from . import chen, kalish, kruschke
from .claims import NOT_REPRODUCED, PARTLY, REPRODUCED
from .findings_sentences import RIVALS
from .reproduction import Reproduction


def conclusions(result: Reproduction) -> list[str]:
    """Write the paragraphs that count the verdicts, go through the papers, and then give the two new results."""
    claims = result.claims.set_index("key")
    return [
        _verdict_counts(claims),
        _kalish_numbers(claims),
        _kalish_shifts(claims),
        _chen_claims(claims),
        _kruschke_claims(claims, result.kruschke_gaps),
        _new_fits(result.fits),
        _new_highlighting(result.chen_participants),
    ]


def best_of_each_family(fits: pd.DataFrame) -> list[str]:
    """Name the best of each model's forms and encodings by BIC, with the best of all first."""
    best_by_family: dict[str, str] = {}
    for label in fits.sort_values("bic")["model"]:
        family = type(get_model(label)).name
        best_by_family.setdefault(family, label)
    return list(best_by_family.values())


def _ours(claims: pd.DataFrame, key: str) -> str:
    """Write our value for a claim, with the verdict in brackets."""
    return f"{claims.loc[key, 'ours']} ({claims.loc[key, 'verdict']})"


def _of_kind(claims: pd.DataFrame, kind: str) -> pd.DataFrame:
    return claims.loc[claims.index.str.startswith(f"{kind}/")]


def _how_many_reproduce(claims: pd.DataFrame) -> str:
    reproduced = (claims["verdict"] == REPRODUCED).sum()
    return f"{reproduced} of {len(claims)}"


def _verdict_counts(claims: pd.DataFrame) -> str:
    counts = claims["verdict"].value_counts()
    failed = claims.loc[claims["verdict"] == NOT_REPRODUCED]
    text = (
        f"Of {len(claims)} claims, {counts.get(REPRODUCED, 0)} reproduce, {counts.get(PARTLY, 0)} partly, and "
        f"{len(failed)} do not."
    )
    if len(failed):
        by_paper = [f"{paper} has {count}" for paper, count in failed["paper"].value_counts().items()]
        text += f" Of those that do not, {listed(by_paper)}."
    return text


def _kalish_numbers(claims: pd.DataFrame) -> str:
    chi_squares = _how_many_reproduce(_of_kind(claims, "chi-square"))
    refitted = _ours(claims, "g2/corner")
    from_printed = _ours(claims, "printed-g2/corner")
    return (
        f"Of Kalish’s single-item chi-squares, {chi_squares} reproduce, with Yates’s correction. "
        f"He reports G² = {kalish.PRINTED_G2['corner']} for full Corner. "
        f"Our refit gives {refitted}, and the predictions that he printed give {from_printed}."
    )


def _kalish_shifts(claims: pd.DataFrame) -> str:
    dimension_against_value = _ours(claims, "dimension-beats-value")
    both_shifts = _ours(claims, "both-shifts")
    return (
        f"He found that dimension shifts fit better than value shifts. We get {dimension_against_value}. "
        f"He found that both kinds are needed. Here {both_shifts}."
    )


def _chen_claims(claims: pd.DataFrame) -> str:
    theirs = claims.loc[claims["paper"] == chen.PAPER]
    sentences = [f"Of Chen et al.’s claims, {_how_many_reproduce(theirs)} reproduce."]
    for key, claim in theirs.loc[theirs["verdict"] != REPRODUCED, "claim"].items():
        sentences.append(f"For “{claim}” we get {_ours(claims, key)}.")
    return " ".join(sentences)


def _kruschke_claims(claims: pd.DataFrame, gaps: pd.DataFrame) -> str:
    neglect = f"effect/{kruschke.NEGLECT}/base-rate neglect"
    printed_share = claims.loc[neglect, "published"]
    tables = _how_many_reproduce(_of_kind(claims, "gap"))
    sentences = [
        f"In base-rate neglect, ADIT’s printed rare share is {printed_share}, and ours is {_ours(claims, neglect)}.",
        f"At their published parameters, ADIT and EXIT give {tables} tables of printed predictions to within "
        f"{share(kruschke.SMALL_GAP, 3)}.",
    ]
    for row in gaps.loc[gaps["gap"] > kruschke.SMALL_GAP].to_dict("records"):
        sentences.append(
            f"For {row['title']}, the largest gap is {share(row['gap'], 3)}, and {percent(row['as_far'])} of samples "
            f"of {row['people']} trial orders stray as far."
        )
    return " ".join(sentences)


def _new_fits(fits: pd.DataFrame) -> str:
    """Say how all the models compare on Kalish's data, which no paper has done."""
    sentences = [_best_by_bic(fits), _best_on_fresh_orders(fits), _range_over_encodings(fits), _adequate_fits(fits)]
    return " ".join(sentences)


def _best_by_bic(fits: pd.DataFrame) -> str:
    by_model = fits.set_index("model")
    best, *others = best_of_each_family(fits)
    bic = by_model["bic"].to_dict()
    behind = [f"{one(bic[label] - bic[best])} ({label})" for label in others]
    return (
        f"New here: on Kalish’s three experiments, {best} fits best by BIC, with G² = {one(by_model.loc[best, 'g2'])}. "
        f"The best of each other family is behind it by {listed(behind)}."
    )


def _best_on_fresh_orders(fits: pd.DataFrame) -> str:
    g2 = dict(zip(fits["model"], fits["g2_fresh_orders"], strict=True))
    best = min(g2, key=lambda label: g2[label])
    return (
        f"On fresh trial orders, the lowest G² is {one(g2[best])} ({best}), and full Corner’s is {one(g2['corner'])}."
    )


def _range_over_encodings(fits: pd.DataFrame) -> str:
    without_encoding = fits["model"].str.partition(":")[0]
    ranges = []
    for name in RIVALS:
        g2 = fits.loc[without_encoding == name, "g2"]
        ranges.append(f"from {one(g2.min())} to {one(g2.max())} for {name}")
    return f"Over the three encodings, G² runs {listed(ranges)}."


def _adequate_fits(fits: pd.DataFrame) -> str:
    p = stats.chi2.sf(fits["g2"], fits["df"])
    adequate = list(fits.loc[p > ALPHA, "model"])
    if not adequate:
        return "No model fits within sampling error."
    return f"Only {listed(adequate)} fit within sampling error."


def _new_highlighting(participants: pd.DataFrame) -> str:
    means = {measure: values.to_numpy().mean() for measure, values in participants.groupby("measure")["value"]}
    return (
        "Also new: in Kruschke’s (2009) highlighting design, which Chen et al. did not try, the novelty model gives "
        f"the late outcome a share of {share(means['I'])} on I and {share(means['PE+PL'])} on PE+PL. Highlighting is "
        "a share below .5 on I, and above it on PE+PL."
    )
