"""The predictions of ADIT and EXIT that Kruschke's papers printed, beside ours at the published parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import derive_seed, load_design, stream, structure_of
from ...experiment.files import read_toml
from ...models import get_model
from ..behaviour.planned import table_share
from ..published.printed_results import load_published
from .claims import Claim, judge

ORDERS = 8000
"""With this many trial orders, the choice of orders moves a prediction by only a few thousandths."""
ORDERS_AT_A_TIME = 1000
RESAMPLES = 2000
"""The samples of a paper's size that are drawn from those orders, to see how far such a sample can stray."""
SMALL_GAP = 0.015
"""A table of predictions is reproduced if none of our cells is further than this from the printed one."""
MODERATE_GAP = 0.05
"""It is partly reproduced if none is further than this."""
PRINTED_PLACES = 3
NEGLECT = "adit/kruschke1996-exp4"
"""The key of the fit that shows base-rate neglect."""

Simulations = Mapping[str, Mapping[str, Any]]
"""What `simulate_fit` gave for each published fit, by its key."""


@dataclass(frozen=True)
class PublishedFit:
    """The parameters that a paper gives for one model in one experiment.

    Attributes
    ----------
    name : the model as the report names it, such as "ADIT without shifts"
    model : the built-in model that takes the `parameters`
    prefix : how the names of its columns start in the design's published table
    people : how many took part in the experiment
    """

    name: str
    paper: str
    model: str
    design: str
    prefix: str
    people: int
    parameters: Mapping[str, float]

    @property
    def title(self) -> str:
        return f"{self.name} on {load_design(self.design).title}"

    def observed(self) -> np.ndarray:
        """Give the shares of people's choices that the paper printed, as item types x roles."""
        return load_published(self.design).printed(load_design(self.design))

    def printed(self) -> np.ndarray:
        """Give the model's predictions that the paper printed, as item types x roles."""
        return load_published(self.design).printed(load_design(self.design), self.prefix)


@cache
def published_fits() -> dict[str, PublishedFit]:
    """Load the fits by their keys. A key is ``model/design``, unless the fit is of a variant of the model."""
    stored = read_toml(Path(__file__).with_name("kruschke_fits.toml"))
    return {key: PublishedFit(**fields) for key, fields in stored.items()}


def shares_by_order(fit: PublishedFit, orders: int, seed: int) -> np.ndarray:
    """Compute the model's shares of choices in the test, as trial orders x item types x roles."""
    model = get_model(fit.model)
    sample = load_published(fit.design).sample(load_design(fit.design), orders, seed)
    structure = sample.structure
    is_test = structure.is_test[sample.slots]
    replay = model.bind(sample, is_test)
    probabilities, _ = replay(model.vector(fit.parameters))

    # The probabilities are test trials x outcomes. Each is added to the cell of its order, item type and role.
    slots = sample.slots[is_test]
    order = np.nonzero(is_test)[0][:, None]
    item_type = structure.type[slots, None]
    role = structure.role[slots, :-1]  # the last column is for no response
    shape = (orders, len(structure.types), len(structure.roles))
    cells = np.ravel_multi_index((order, item_type, role), shape)
    sums = np.bincount(cells.ravel(), weights=probabilities.ravel(), minlength=np.prod(shape)).reshape(shape)
    return sums / sums.sum(axis=2, keepdims=True)


def simulate_fit(key: str, seed: int) -> dict[str, Any]:
    """Simulate one published fit.

    A paper's predictions rest on its own participants' trial orders, so they may differ from ours by chance.

    Returns
    -------
    shares : our predictions, as lists of item types x roles
    as_far : how often a sample of the paper's size strays as far from them as the printed predictions do
    """
    fit = published_fits()[key]
    seeds = [derive_seed(seed, fit.design, start) for start in range(0, ORDERS, ORDERS_AT_A_TIME)]
    by_order = np.concatenate([shares_by_order(fit, ORDERS_AT_A_TIME, batch_seed) for batch_seed in seeds])
    ours = by_order.mean(axis=0)

    resamples = stream(seed, "samples", key).integers(len(by_order), size=(RESAMPLES, fit.people))
    chance_gaps = np.array([_largest_gap(by_order[orders].mean(axis=0), ours) for orders in resamples])
    is_as_far = chance_gaps >= _largest_gap(fit.printed(), ours)
    return {"shares": ours.tolist(), "as_far": is_as_far.mean()}


def _largest_gap(first: np.ndarray, second: np.ndarray) -> float:
    return float(abs(first - second).max())


def prediction_table(simulated: Simulations) -> pd.DataFrame:
    """List each printed prediction beside ours. Columns: fit, model, design, item, role, observed, printed, ours."""
    rows = []
    for key, simulation in simulated.items():
        fit = published_fits()[key]
        structure = structure_of(load_design(fit.design))
        observed = fit.observed()
        printed = fit.printed()
        for item_type, role in np.argwhere(structure.possible_roles()):
            row = {
                "fit": key,
                "model": fit.model,
                "design": fit.design,
                "item": structure.type_names[item_type],
                "role": structure.roles[role],
                "observed": observed[item_type, role],
                "printed": printed[item_type, role],
                "ours": simulation["shares"][item_type][role],
            }
            rows.append(row)
    return pd.DataFrame(rows)


def gap_table(predictions: pd.DataFrame, simulated: Simulations) -> pd.DataFrame:
    """Give each fit's largest gap between the printed predictions and ours.

    The columns are fit, title, cells, gap, people and as_far. The last is from `simulate_fit`, and is left empty
    where the gap is small.
    """
    rows = []
    for key, simulation in simulated.items():
        fit = published_fits()[key]
        cells = predictions.loc[predictions["fit"] == key]
        gap = round(_largest_gap(cells["ours"].to_numpy(), cells["printed"].to_numpy()), PRINTED_PLACES)
        as_far = simulation["as_far"] if gap > SMALL_GAP else np.nan
        rows.append((key, fit.title, len(cells), gap, fit.people, as_far))
    return pd.DataFrame(rows, columns=["fit", "title", "cells", "gap", "people", "as_far"])


def claims(gaps: pd.DataFrame, simulated: Simulations) -> dict[str, list[Claim]]:
    """Judge each table of printed predictions and the effects in it, and give the claims by paper."""
    by_paper: dict[str, list[Claim]] = {}
    for row in gaps.to_dict("records"):
        key = row["fit"]
        fit = published_fits()[key]
        of_this_paper = by_paper.setdefault(fit.paper, [])
        of_this_paper.append(_gap_claim(key, row["cells"], row["gap"]))
        is_variant = key != f"{fit.model}/{fit.design}"
        if not is_variant:
            of_this_paper += _effect_claims(key, np.array(simulated[key]["shares"]))
    return by_paper


def _gap_claim(key: str, cells: int, gap: float) -> Claim:
    return Claim(
        f"gap/{key}",
        f"The {cells} printed predictions of {published_fits()[key].title}",
        published="as printed",
        ours=f"largest gap of {gap:.3f}",
        verdict=judge(fully=gap <= SMALL_GAP, partly=gap <= MODERATE_GAP),
        rule=f"every cell within {SMALL_GAP:g}; partly within {MODERATE_GAP:g}",
    )


def _effect_claims(key: str, ours: np.ndarray) -> list[Claim]:
    """Judge whether each planned comparison of the design goes the same way in the printed predictions and in ours."""
    fit = published_fits()[key]
    structure = structure_of(load_design(fit.design))
    printed = fit.printed()
    found = []
    for comparison in structure.design.comparisons:
        sides = [side for side in (comparison.first, comparison.second) if side]
        printed_shares = [table_share(structure, printed, side) for side in sides]
        our_shares = [table_share(structure, ours, side) for side in sides]
        claim = Claim(
            f"effect/{key}/{comparison.name}",
            f"{fit.title}: {comparison.name}",
            published=_shares_text(printed_shares),
            ours=_shares_text(our_shares),
            verdict=judge(_shows_effect(printed_shares) == _shows_effect(our_shares)),
            rule="in the same order" if comparison.versus else "on the same side of .5",
        )
        found.append(claim)
    return found


def _shows_effect(shares: list[float]) -> bool:
    """Say whether the first share is above the second, or above one half if there is no second."""
    baseline = shares[1] if len(shares) == 2 else 0.5
    return shares[0] > baseline


def _shares_text(shares: list[float]) -> str:
    return " against ".join(f"{share:.2f}" for share in shares)
