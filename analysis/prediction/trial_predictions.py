"""The function `predict_trials`, which adds a model's probabilities to a study's trials."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from ...experiment import Dataset, Designs
from ...experiment.trials.dataset import WHOSE_PARAMETERS
from ...models import get_model
from ...models.core.choosing_people import DEFAULTS
from ...models.core.model import check_trained, predicted_columns
from ...models.core.registry import Named
from ..fitting.pooled_fits import published_targets
from ..jobs import Runner
from ..published.printed_results import Published
from ..sources import Source, load
from .parameter_sources import assign_parameters, check_encoding, runner_for


def predict_trials(
    data: Source,
    model: Named,
    parameters: Mapping[str, float] | None = None,
    *,
    population: str | Path | None = None,
    designs: Designs = (),
    include: Collection[str] = (),
    seed: int = 0,
    nodes: tuple[float, ...] | None = None,
    threshold_mm: float | None = None,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """Replay each participant's own trials, and give the model's probability of each outcome.

    Parameters
    ----------
    data : as for `load`. For a published table, the trials are the orders that its fits replay.
    model : a name, a file or a `Model`
    parameters : values for everyone
    population : a fit's folder or built-in people, from which each participant's own parameters are estimated.
        Without it, everyone has the model's defaults.
    designs, include : as for `load`
    seed : fixes every random step
    nodes, threshold_mm : how bars become inputs
    runner : the workers, and where finished work is kept

    Returns
    -------
    The trial table, with a ``p_<outcome>`` column for each outcome. Its ``attrs["whose_parameters"]`` says whose
    parameters were used. In a design with ratings, ``predicted_rating`` is the rated outcome's probability on the
    scale, which is our assumption.

    Examples
    --------
    >>> from ibre.models import simulate
    >>> trials = simulate("ibre-basic", "exit", participants=2, seed=1)
    >>> predicted = predict_trials(trials, "rescorla-wagner", {"learning_rate": 0.2})
    >>> predicted[["trial", "p_C", "p_R"]].head(1)  # nothing has been learned before the first trial
       trial  p_C  p_R
    0      1  0.5  0.5
    """
    check_encoding(population, nodes, threshold_mm)
    chosen = get_model(model, nodes=nodes, threshold_mm=threshold_mm)
    loaded = load(data, designs, include)
    dataset = loaded if isinstance(loaded, Dataset) else _replayed_trials(loaded)
    assigned = assign_parameters(
        dataset, chosen, parameters or {}, population or DEFAULTS, seed, runner_for(dataset, runner)
    )
    parts = []
    for sample, own in zip(dataset.samples, assigned.by_sample, strict=True):
        check_trained(sample)
        on_trials = assigned.source.probabilities(own.values, own.lapse, sample)
        parts.append(pd.DataFrame(predicted_columns(sample, on_trials)))
    probabilities = pd.concat(parts)
    table = dataset.trials.assign(**{str(name): column.to_numpy() for name, column in probabilities.items()})
    table = table.sort_index()
    table.attrs[WHOSE_PARAMETERS] = assigned.whose
    return table


def _replayed_trials(published: Published) -> Dataset:
    """Give the trial orders that fits to published tables replay, with each order as a participant."""
    tables = []
    for target in published_targets(published):
        table = target.sample.table()
        table["participant"] = table["design"] + " order " + table["participant"]
        tables.append(table)
    return Dataset.from_table(pd.concat(tables))
