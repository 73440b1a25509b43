"""A second reading of Kalish's (2001) model, in which each bar has one node. It is inferred, and is not in the paper.

His text says ten nodes, and that stays the default. But his printed predictions behave as if a bar were simply
present above 55 mm in Experiments 1 and 2, and above 85 mm in Experiment 3. Those heights were found from the printed
predictions, and not from the data. Why they would differ between experiments is unknown.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...experiment import KALISH, Design
from ...models import Model, get_model
from ...models.core.encoding import Encoding
from ..fitting.likelihood import Target
from ..fitting.pooled_fits import PooledFit, fit_targets, published_targets
from ..fitting.search import SINGLE
from ..jobs import Runner
from ..published.printed_results import load_published
from . import kalish

PAPER = f"{kalish.PAPER}, one node (inferred)"
HEIGHTS_MM = (55.0, 55.0, 85.0)
"""The position of the node in Experiments 1, 2 and 3."""
HEIGHTS_IN_WORDS = "55 mm in Experiments 1 and 2 and 85 mm in Experiment 3"
ONE_NODE = "one node (inferred)"
TEN_NODES = "ten nodes (his text)"
RIVAL = "exit"
"""The model that fits his data best. It is fitted with the same heights, so that they do not favour Corner alone."""


@dataclass(frozen=True)
class OneNodeEncoding(Encoding):
    """An encoding for Kalish's three experiments alone. Its `nodes` hold one position for each experiment."""

    nodes: tuple[float, ...] = HEIGHTS_MM

    def positions(self, design: Design) -> np.ndarray:
        experiment = KALISH.index(design.name)
        return design.display.thresholds([self.nodes[experiment]])


def label_of(name: str) -> str:
    """Give the label under which a model with one node appears in tables."""
    return f"{name} (one node)"


def with_one_node(name: str) -> Model:
    """Give a model that sees each bar through one node.

    A shift between a bar's nodes is then the same as a shift between bars, and only the sum of their rates matters.
    So full Corner has its dimension shift fixed at 0, which leaves it five parameters.
    """
    model = get_model(name)
    if name == "corner":
        model = model.fixing({"dimension_shift": 0})
    return model.changed(name=label_of(name), encoding=OneNodeEncoding(model.encoding.kind))


def refit(seed: int, runner: Runner) -> dict[str, PooledFit]:
    """Fit Corner, with and without shifts, and the `RIVAL` to the data. Give the fits by the models' usual names."""
    names = [*kalish.PRINTED_PREFIXES, RIVAL]
    models = [with_one_node(name) for name in names]
    targets = published_targets(load_published(kalish.DATA_SET))
    fits = fit_targets(models, targets, seed=seed, effort=SINGLE, runner=runner)
    return dict(zip(names, fits, strict=True))


def fit_printed_predictions(
    fresh_targets: Sequence[Target], seed: int, runner: Runner
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit each reading to the predictions that he printed, with one parameter set for a form's three tables.

    The fits are scored on the trial orders of `fresh_targets`, which the search does not see.

    Returns
    -------
    predictions : has the columns form and reading, and those of `kalish.printed_beside_ours`
    gaps : a row for each form and reading, with the RMSE under each design's name, and the fitted parameters
    """
    targets = published_targets(load_published(kalish.DATA_SET))
    predictions = []
    gaps = []
    for form in kalish.PRINTED_PREFIXES:
        models = {ONE_NODE: with_one_node(form), TEN_NODES: get_model(form)}
        printed = [kalish.printed_as_data(form, target) for target in targets]
        fits = fit_targets(list(models.values()), printed, seed=seed, effort=SINGLE, runner=runner)
        for reading, fit in zip(models, fits, strict=True):
            errors = {}
            for target in fresh_targets:
                cells = kalish.printed_beside_ours(form, fit.model, fit.values, target)
                errors[target.sample.name] = kalish.rmse(cells)
                cells.insert(0, "form", form)
                cells.insert(1, "reading", reading)
                predictions.append(cells)
            gaps.append({"form": form, "reading": reading, **errors, **fit.parameters})
    return pd.concat(predictions, ignore_index=True), pd.DataFrame(gaps)
