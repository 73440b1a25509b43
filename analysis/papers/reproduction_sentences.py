"""The conclusions with which the report of `reproduce` opens."""

import pandas as pd
from scipy import stats

from ...models import get_model
from ..report.apa import listed, one, percent, share
from ..statistics import ALPHA
from . import chen, kalish, kruschke, one_node
from .claims import NOT_REPRODUCED, PARTLY, REPRODUCED
from .findings_sentences import RIVALS
from .one_node_claims import KEY_PREFIX
from .reproduction import Reproduction


def conclusions(result: Reproduction) -> list[str]:
    """Write the paragraphs that count the verdicts, go through the papers, and then give the new results."""
    claims = result.claims.set_index("key")
    return [
        _verdict_counts(claims),
        _kalish_numbers(claims),
        _kalish_shifts(claims),
        _one_node_reading(claims, result.kalish_gaps),
        _chen_claims(claims),
        _kruschke_claims(claims, result.kruschke_gaps),
        _new_fits(result.fits),
        _lead_over_corner(result.fits, result.one_node_fits),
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


def _verdict_counts(all_claims: pd.DataFrame) -> str:
    """Count the verdicts. Those with one node are counted apart, since they judge some of the same claims again."""
    is_inferred = all_claims["paper"] == one_node.PAPER
    claims = all_claims.loc[~is_inferred]
    counts = claims["verdict"].value_counts()
    failed = claims.loc[claims["verdict"] == NOT_REPRODUCED]
    text = (
        f"Of {len(claims)} claims, {counts.get(REPRODUCED, 0)} reproduce, {counts.get(PARTLY, 0)} partly, and "
        f"{len(failed)} do not."
    )
    if len(failed):
        by_paper = [f"{paper} has {count}" for paper, count in failed["paper"].value_counts().items()]
        text += f" Of those that do not, {listed(by_paper)}."
    inferred = _how_many_reproduce(all_claims.loc[is_inferred])
    return f"{text} Kalish’s model is also judged under a reading that we inferred, where {inferred} claims reproduce."


def _kalish_numbers(claims: pd.DataFrame) -> str:
    chi_squares = _how_many_reproduce(_of_kind(claims, "chi-square"))
    refitted = _ours(claims, "g2/corner")
    from_printed = _ours(claims, "printed-g2/corner")
    return (
        f"Of Kalish’s single-item chi-squares, {chi_squares} reproduce, with Yates’s correction. "
        f"He reports G² = {kalish.PRINTED_G2['corner']} for full Corner. "
        f"Our refit, with the ten nodes for each bar that his text gives, has {refitted}. "
        f"The predictions that he printed give {from_printed}."
    )


def _kalish_shifts(claims: pd.DataFrame) -> str:
    dimension_against_value = _ours(claims, "dimension-beats-value")
    both_shifts = _ours(claims, "both-shifts")
    return (
        f"He found that dimension shifts fit better than value shifts. We get {dimension_against_value}. "
        f"He found that both kinds are needed. Here {both_shifts}."
    )


def _one_node_reading(claims: pd.DataFrame, gaps: pd.DataFrame) -> str:
    with_one = _range_of_errors(gaps, one_node.ONE_NODE)
    with_ten = _range_of_errors(gaps, one_node.TEN_NODES)
    refitted = _ours(claims, f"{KEY_PREFIX}g2/corner")
    shifts_needed = _ours(claims, f"{KEY_PREFIX}shifts-needed")
    return (
        "From his printed predictions we inferred another reading, which is not in the paper: one node for each bar, "
        f"at {one_node.HEIGHTS_IN_WORDS}. Fitted to those predictions, it gives them back with an RMSE of {with_one}, "
        f"where ten nodes give {with_ten}. Fitted to his data, it has G² = {refitted}, against his "
        f"{kalish.PRINTED_G2['corner']}. For his claim that shifts are needed, it gives {shifts_needed}. But with one "
        "node the two shifts are one parameter, so it cannot show that both kinds are needed."
    )


def _range_of_errors(gaps: pd.DataFrame, reading: str) -> str:
    errors = gaps.loc[gaps["reading"] == reading, list(kalish.TABLE_NAMES)].to_numpy()
    return f"{share(errors.min(), 3)} to {share(errors.max(), 3)}"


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
        f"New here: on Kalish’s three experiments, with ten nodes for Corner, {best} fits best by BIC, with "
        f"G² = {one(by_model.loc[best, 'g2'])}. The best of each other family is behind it by {listed(behind)}."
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


def _lead_over_corner(fits: pd.DataFrame, one_node_fits: pd.DataFrame) -> str:
    """Say how far the comparison of Corner with its best rival depends on the reading of the nodes."""
    rival = one_node.RIVAL
    by_model = pd.concat([fits, one_node_fits]).set_index("model")
    g2 = by_model["g2"].map(one)
    parameters = by_model["free_parameters"]
    corner = one_node.label_of("corner")
    return (
        f"How {rival} compares with Corner depends on the nodes. Corner’s G² is {g2['corner']} with ten, and "
        f"{g2[corner]} with one, where it has {parameters[corner]} parameters and two inferred heights. "
        f"With {parameters[rival]} parameters, {rival} has {g2[rival]}, or {g2[one_node.label_of(rival)]} if those "
        "heights are its thresholds. Each figure is from one search, and a longer one can end lower, so a gap of a few "
        "points does not rank them."
    )


def _new_highlighting(participants: pd.DataFrame) -> str:
    means = {measure: values.to_numpy().mean() for measure, values in participants.groupby("measure")["value"]}
    return (
        "Also new: in Kruschke’s (2009) highlighting design, which Chen et al. did not try, the novelty model gives "
        f"the late outcome a share of {share(means['I'])} on I and {share(means['PE+PL'])} on PE+PL. Highlighting is "
        "a share below .5 on I, and above it on PE+PL."
    )
