"""The share of a model's parameter space in which a finding holds, estimated from random parameter sets."""

import math
from collections.abc import Sequence

import numpy as np

from ...experiment import derive_seed, stream
from ...models import Model
from ..statistics import wilson
from .effects import measure_effects
from .finding_files import Finding

BATCH_SIZE = 100
"""The most parameter sets that share trial orders."""


def shares_of_space(
    model: Model, findings: Sequence[Finding], sets: int, rounds: Sequence[int], seed: int
) -> list[dict[str, float]]:
    """Give `estimate_share` for each of the findings. `measure_effects` explains `findings` and `rounds`."""
    batches = np.array_split(draw_sets(model, sets, seed), math.ceil(sets / BATCH_SIZE))
    verdicts = []
    for number, values in enumerate(batches):
        effects = measure_effects(model, findings, values, rounds, derive_seed(seed, number))
        verdicts.append(effects.holds())

    shares = []
    for column in range(len(findings)):
        shares.append(estimate_share([holds[:, column] for holds in verdicts]))
    return shares


def draw_sets(model: Model, sets: int, seed: int) -> np.ndarray:
    """Draw sets x parameters. Each free parameter is drawn evenly between its bounds, on its own scale."""
    values = np.empty((sets, len(model.parameters)))
    for column, parameter in enumerate(model.parameters):
        if parameter in model.free:
            places = stream(seed, "space", parameter.name).random(sets)
            values[:, column] = parameter.from_unit(places)
        else:
            values[:, column] = model.fixed[parameter.name]
    return values


def estimate_share(batches: Sequence[np.ndarray]) -> dict[str, float]:
    """Estimate the share of sets in which a finding holds, with its standard error and 95% interval.

    Each batch says for each of its sets whether the finding holds. A batch's sets share trial orders, so they are not
    independent. If batches differ by more than the binomial error allows, their spread is taken as the error, and
    Wilson's interval uses the effective sample size that goes with it.
    """
    holds = np.concatenate(batches)
    variance = holds.var() / len(holds)
    if len(batches) > 1:
        batch_shares = [batch.mean() for batch in batches]
        variance = max(variance, np.var(batch_shares, ddof=1) / len(batches))

    share = holds.mean()
    effective_sets = holds.var() / variance if variance else len(holds)
    low, high = wilson(share * effective_sets, effective_sets)
    return {"share": share, "share_error": math.sqrt(variance), "ci_low": float(low), "ci_high": float(high)}
