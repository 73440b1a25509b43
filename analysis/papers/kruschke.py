"""ADIT's and EXIT's printed predictions, beside ours at the published parameters."""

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

ORDERS, AT_A_TIME = 8000, 1000
"""Enough that the choice of orders moves a prediction by only a few thousandths."""
CLOSE, LOOSE = 0.015, 0.05
SAMPLES = 2000
NEGLECT = "adit/kruschke1996-exp4"


@dataclass(frozen=True)
class PublishedFit:
    """`prefix` starts the names of its columns in the design's table."""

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


@cache
def published_fits() -> dict[str, PublishedFit]:
    return {
        key: PublishedFit(**each) for key, each in read_toml(Path(__file__).with_name("kruschke_fits.toml")).items()
    }


def shares_by_order(fit: PublishedFit, orders: int, seed: int) -> np.ndarray:
    """Trial orders x item types x roles."""
    sample, model = load_published(fit.design).sample(load_design(fit.design), orders, seed), get_model(fit.model)
    structure, wanted = sample.structure, sample.structure.is_test[sample.slots]
    slots, shape = sample.slots[wanted], (orders, len(structure.types), len(structure.roles))
    place = (np.nonzero(wanted)[0][:, None], structure.type[slots, None], structure.role[slots, :-1])
    chances = model.bind(sample, wanted)(model.vector(fit.parameters))[0]
    sums = np.bincount(np.ravel_multi_index(place, shape).ravel(), chances.ravel(), np.prod(shape)).reshape(shape)
    return sums / sums.sum(axis=2, keepdims=True)


def simulate_fit(key: str, seed: int) -> dict[str, Any]:
    """Our `shares`, and how often a sample of the paper's size is `as_far` from them as the printed ones are."""
    fit = published_fits()[key]
    seeds = [derive_seed(seed, fit.design, start) for start in range(0, ORDERS, AT_A_TIME)]
    each = np.concatenate([shares_by_order(fit, AT_A_TIME, own) for own in seeds])
    ours, printed = each.mean(axis=0), load_published(fit.design).printed(load_design(fit.design), fit.prefix)
    samples = stream(seed, "samples", key).integers(len(each), size=(SAMPLES, fit.people))
    strays = np.array([abs(each[people].mean(axis=0) - ours).max() for people in samples])
    return {"shares": ours.tolist(), "as_far": (strays >= abs(printed - ours).max()).mean()}


def prediction_table(simulated: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """Columns: fit, model, design, item, role, observed, printed, ours."""
    rows = []
    for key, result in simulated.items():
        fit = published_fits()[key]
        structure, (observed, printed) = structure_of(load_design(fit.design)), _printed(fit)
        for kind, role in np.argwhere(structure.possible_roles()):
            cell = (key, fit.model, fit.design, structure.type_names[kind], structure.roles[role])
            rows.append((*cell, observed[kind, role], printed[kind, role], result["shares"][kind][role]))
    return pd.DataFrame(rows, columns=["fit", "model", "design", "item", "role", "observed", "printed", "ours"])


def gap_table(predictions: pd.DataFrame, simulated: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """Columns: fit, title, cells, gap (the largest), people, and for a wide gap as_far (see `simulate_fit`)."""
    rows = []
    for key, result in simulated.items():
        fit, own = published_fits()[key], predictions.loc[predictions["fit"] == key]
        gap = round(max(abs(own["ours"] - own["printed"])), 3)  # as the predictions are printed
        rows.append((key, fit.title, len(own), gap, fit.people, result["as_far"] if gap > CLOSE else np.nan))
    return pd.DataFrame(rows, columns=["fit", "title", "cells", "gap", "people", "as_far"])


def claims(gaps: pd.DataFrame, simulated: Mapping[str, Mapping[str, Any]]) -> dict[str, list[Claim]]:
    """By paper."""
    found: dict[str, list[Claim]] = {}
    for row in gaps.to_dict("records"):
        key, fit = row["fit"], published_fits()[row["fit"]]
        claim = Claim(
            f"gap/{key}",
            f"The {row['cells']} printed predictions of {fit.title}",
            "as printed",
            f"largest gap of {row['gap']:.3f}",
            judge(row["gap"] <= CLOSE, row["gap"] <= LOOSE),
            f"every cell within {CLOSE:g}; partly within {LOOSE:g}",
        )
        whole_model = key == f"{fit.model}/{fit.design}"
        effects = _effect_claims(key, np.array(simulated[key]["shares"])) if whole_model else []
        found.setdefault(fit.paper, []).extend([claim, *effects])
    return found


def _effect_claims(key: str, ours: np.ndarray) -> list[Claim]:
    """Each planned comparison of the design, in the printed predictions and in ours."""
    fit, found = published_fits()[key], []
    structure = structure_of(load_design(fit.design))
    for comparison in structure.design.comparisons:
        sides = [side for side in (comparison.first, comparison.second) if side]
        both = [[table_share(structure, table, side) for side in sides] for table in (_printed(fit)[1], ours)]
        printed, own = (" against ".join(f"{value:.2f}" for value in shares) for shares in both)
        agrees = len({shares[0] > [*shares, 0.5][1] for shares in both}) == 1
        rule = "in the same order" if comparison.versus else "on the same side of .5"
        claim = f"{fit.title}: {comparison.name}"
        found.append(Claim(f"effect/{key}/{comparison.name}", claim, printed, own, judge(agrees), rule))
    return found


def _printed(fit: PublishedFit) -> tuple[np.ndarray, np.ndarray]:
    """People's shares, and the model's."""
    published, design = load_published(fit.design), load_design(fit.design)
    return published.printed(design), published.printed(design, fit.prefix)
