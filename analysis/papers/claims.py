"""A paper's claim beside our value, with a verdict that follows from a stated rule."""

from dataclasses import dataclass

import numpy as np

REPRODUCED = "reproduced"
PARTLY = "partly"
NOT_REPRODUCED = "not reproduced"


@dataclass(frozen=True)
class Claim:
    """One row of the table of claims.

    Attributes
    ----------
    key : a name for programs. It gives the kind of claim and then, after slashes, what it is about.
    claim : the claim in words
    published, ours : the paper's value and ours, as the report shows them
    rule : how the `verdict` was reached
    """

    key: str
    claim: str
    published: str
    ours: str
    verdict: str
    rule: str


def judge(fully: bool | np.bool_, partly: bool | np.bool_ = False) -> str:
    """Give the verdict on a claim, from whether it meets its rule in full or only in part."""
    if fully:
        return REPRODUCED
    if partly:
        return PARTLY
    return NOT_REPRODUCED


def numerical_claim(
    key: str, claim: str, *, published: float, ours: float, within: float, partly_within: float = 0, places: int = 1
) -> Claim:
    """Judge a published number by how far ours is from it. Ours is shown with `places` decimal places."""
    gap = abs(ours - published)
    rule = f"within {within:g}"
    if partly_within > within:
        rule += f"; partly within {partly_within:g}"
    verdict = judge(fully=gap <= within, partly=gap <= partly_within)
    return Claim(key, claim, f"{published:g}", f"{ours:.{places}f}", verdict, rule)
